"""What each kind of block does in a collapse, and the limits on a piece."""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR, Attachment, BlockLibrary, Look, Variant
from blocky_planet.blocks.states import SIDES
from blocky_planet.collapse.codes import DOWN, NONE
from blocky_planet.util.arrays import Blocks, Flags, Ints

CAUSE = "collapse"
MAX_BLOCKS = 8192
MAX_SPAN = 96.0
"""In metres: in height, and along each of the planet's axes."""
MAX_RECORD_BYTES = 2 << 20
WATER_DENSITY = 1000.0
# On a small planet, what is wider than this many radii is its crust.
_SPAN_IN_RADII = 1.5


class Rules(NamedTuple):
    """By id.

    A block that `holds` sticks to its neighbours. Foliage does, but unlike the rest it `bears` no load.
    A falling block may take a cell that is `free`. `mount` is the way to what a fixture is fixed on, or NONE.
    """

    holds: Flags
    bears: Flags
    free: Flags
    is_water: Flags
    slides: Flags
    mount: Ints
    turns: Blocks


def rules_of(library: BlockLibrary) -> Rules:
    is_liquid = library.per_id(lambda it: it.block.look == Look.LIQUID, np.bool_)
    free = is_liquid | library.plant
    free[AIR] = True
    holds = library.solid | ~(free | (library.attachment != Attachment.NONE))
    is_foliage = library.per_id(
        lambda it: it.block.material == "plant" and it.block.look == Look.CUTOUT, np.bool_
    )
    mount = library.per_id(_mount, np.int64, NONE)
    slides = library.slides & holds
    return Rules(holds, holds & ~is_foliage, free, library.water_level > 0, slides, mount, library.turns)


def span_on(radius: int) -> float:
    return float(math.floor(min(MAX_SPAN, _SPAN_IN_RADII * radius)))


def _mount(variant: Variant) -> int:
    if variant.block.attachment == Attachment.WALL:
        return (SIDES.index(variant.state.get("facing", "north")) + 2) % 4
    return DOWN if variant.block.attachment == Attachment.GROUND else NONE
