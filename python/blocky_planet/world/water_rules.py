"""What each block is to water, as tables by id."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.blocks import AIR, FLOWING_WATER, FULL_WATER, BlockBox, BlockLibrary, Variant
from blocky_planet.util.arrays import Blocks

Levels = NDArray[np.int8]

# As levels: a cube that water cannot enter, a shape that parts its cell as a pane does, and any other shape.
WALL, DIVIDER, SHAPE = -1, -2, -3
SEA_DEPTH = 64
_GRAIN = 16
# What stands this high across its cell parts it.
_DIVIDER_HEIGHT = 12


class Rules(NamedTuple):
    """`levels` is by block id, and `ids` by level. `sea_top` is the sea's top layer, or else -1.

    Water passes a block's face only if it is higher than `sills[id, face]`. `waters` and `shapes` are the
    first and the last of those ids.
    """

    levels: Levels
    sills: Levels
    ids: Blocks
    waters: tuple[int, int]
    shapes: tuple[int, int]
    ice: int
    sea_top: int = -1


def rules_of(library: BlockLibrary) -> Rules:
    ids = np.array([AIR, *map(library.id_of, (*FLOWING_WATER, "water"))], np.uint16)
    traits = library.per_id(_traits, np.int8)
    traits[ids] = 0
    traits[ids, 0] = np.arange(len(ids))
    shapes = np.flatnonzero(library.shaped).tolist() or [len(traits)]
    waters, ice = (int(ids[1:].min()), int(ids.max())), library.id_of("ice")
    return Rules(traits[:, 0].copy(), traits[:, 1:].copy(), ids, waters, (shapes[0], shapes[-1]), ice)


def _traits(variant: Variant) -> tuple[int, ...]:
    """A level and six sills. A shape that bullets pass, such as a fence, is no more tight to water."""
    block = variant.block
    if block.model is None:
        return (0,) * 7 if block.plant else (WALL, *[FULL_WATER] * 6)
    assert variant.model
    return _traits_of(variant.model.boxes) if block.solid and block.stops_bullets else (SHAPE, *[0] * 6)


@lru_cache(maxsize=1024)
def _traits_of(boxes: tuple[BlockBox, ...]) -> tuple[int, ...]:
    solid, middles = np.zeros((_GRAIN,) * 3, np.bool_), (np.arange(_GRAIN) + 0.5) / _GRAIN
    for box in boxes:
        # Rounded outwards, so that the thinnest sheet counts.
        x, y, z = (
            slice(int(low * _GRAIN + 1e-3), -int(-high * _GRAIN // 1.00001))
            for low, high in zip(box.low, box.high, strict=True)
        )
        a, b, c, limit = box.cut or (0, 0, 0, 0)
        solid[x, y, z] |= a * middles[x, None, None] + b * middles[y, None] + c * middles[z] <= limit + 1e-6
    sides = solid[:, :, -1], solid[-1].T, solid[:, :, 0], solid[0].T
    sills = [int(side.all(axis=0).cumprod().sum()) * FULL_WATER // _GRAIN for side in sides]
    flats = [FULL_WATER * bool(solid[:, y].all()) for y in (-1, 0)]
    return (DIVIDER if _is_parted(~solid[:, :_DIVIDER_HEIGHT]) else SHAPE, *sills, *flats)


def _is_parted(free: NDArray[np.bool_]) -> bool:
    """Floods one large number, which has a bit for each free spot and zeros between the rows."""
    padded = np.zeros((_GRAIN, _GRAIN + 1, _GRAIN + 1), np.bool_)
    padded[:, : free.shape[1], :_GRAIN] = free
    spots = int.from_bytes(np.packbits(padded, bitorder="little").tobytes(), "little")
    reached, before = spots & -spots, 0
    while reached != before:
        before = reached
        for step in (1, _GRAIN + 1, (_GRAIN + 1) ** 2):
            reached |= (reached << step | reached >> step) & spots
    return reached != spots
