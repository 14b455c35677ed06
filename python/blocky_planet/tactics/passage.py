"""What a block's shape means to a body that walks: which ones fence it in, and which are doors."""

from functools import lru_cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from blocky_planet.blocks import BlockLibrary, BlockModel
from blocky_planet.util.arrays import Blocks, Flags

# A model is looked at from above, in sixteenths. To be a floor it needs a square of more than half its cell.
_SAMPLES, _FLOOR_SAMPLES = 16, 9
_HIGHEST_KERB = 0.5


@lru_cache(maxsize=1024)
def _is_barrier(model: BlockModel | None) -> bool:
    if model is None or max(box.high[1] for box in model.boxes) <= _HIGHEST_KERB:
        return False
    covered = np.zeros((_SAMPLES, _SAMPLES), np.bool_)
    for box in model.boxes:
        x, _, z, end_x, _, end_z = (round(_SAMPLES * it) for it in (*box.low, *box.high))
        covered[x:end_x, z:end_z] = True
    return not sliding_window_view(covered, (_FLOOR_SAMPLES, _FLOOR_SAMPLES)).all(axis=(2, 3)).any()


def _barriers(library: BlockLibrary) -> Flags:
    found: Flags = library.solid & library.per_id(lambda it: _is_barrier(it.model), np.bool_)
    return found


def _opened(library: BlockLibrary) -> Blocks:
    switches = library.per_id(lambda it: set(it.type.states.get("open", ())) == {"false", "true"}, np.bool_)
    is_shut = switches & library.per_id(lambda it: it.state.get("open") == "false", np.bool_)
    opened = np.zeros(len(is_shut), np.uint16)
    thin = barriers(library)
    for block in np.flatnonzero(is_shut & (thin | library.full)).tolist():
        variant = library.variant_of(block)
        other = library.id_of(variant.type.full_name({**variant.state, "open": "true"}))
        if not library.solid[other] or (thin[other] and library.variant_of(other).model != variant.model):
            opened[block] = other
    return opened


def barriers(library: BlockLibrary) -> Flags:
    """Flags the solid blocks that are tall and thin, as a fence is. No body walks up onto one."""
    return library.derived(_barriers)


def opened_doors(library: BlockLibrary) -> Blocks:
    """For each shut door, the id of one that has its shape when it is open. Other blocks have 0.

    A door is a barrier or a cube whose state `open` moves it aside. A trapdoor is a floor, and so is none.
    """
    return library.derived(_opened)
