"""Light through shaped blocks, which stop it only at the faces that they cover.

While light spreads, those blocks are set aside: they count as opaque, and keep their light elsewhere. So the
vector code needs to know nothing of them, and they trade light with their neighbours one block at a time.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.blocks.models import BOTTOM, EAST, NORTH, SOUTH, TOP, WEST
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.lighting import field as fields
from blocky_planet.lighting.field import FIRST_SLOT, Field
from blocky_planet.lighting.sources import HAS_WALLS, Marks
from blocky_planet.lighting.spread import hand_on_all, pass_on, wake, weakened
from blocky_planet.util.arrays import Blocks, Ints

# In the order of `columns_beside`.
_SIDES = (WEST, EAST, NORTH, SOUTH)
_FIRST_OVER = 5


class Aside(NamedTuple):
    """By block of the field: its closed faces, 0 between calls, and its light. `blocks` is a list."""

    walls: NDArray[np.uint8]
    light: Blocks
    blocks: NDArray[np.int32]


def new_aside(size: int) -> Aside:
    return Aside(np.zeros(size, np.uint8), np.empty(size, np.uint16), np.empty(size, np.int32))


@kernel
def set_aside(field: Field, marks: Marks, walls: Ints, aside: Aside) -> int:
    """Returns how many blocks it has listed."""
    count = 0
    for slot in range(FIRST_SLOT, FIRST_SLOT + len(field.keys)):
        if marks.flags[slot] & HAS_WALLS:
            for block in range(slot * CHUNK_VOLUME, (slot + 1) * CHUNK_VOLUME):
                if walls[marks.ids[block]] and field.clear[block >> 4] >> (block & 15) & 1:
                    aside.walls[block], aside.light[block] = walls[marks.ids[block]], field.light[block]
                    aside.blocks[count], field.light[block] = block, 0
                    field.clear[block >> 4] ^= 1 << (block & 15)
                    count += 1
    return count


@inner
def _neighbor(links: Ints, block: int, way: int) -> tuple[int, int, int]:
    """The block that lies one way, the face towards it, and its face back. Ways are sides, under and over."""
    column, y = block >> 4, block & 15
    if way < len(_SIDES):
        other, back = fields.columns_beside(links, column)[way], way ^ 1
        if other >> 8 != column >> 8:  # Another sector may lie turned.
            for side, beside in enumerate(fields.columns_beside(links, other)):
                back = side if beside == column else back
        return other * CHUNK + y, _SIDES[way], _SIDES[back]
    if way < _FIRST_OVER:
        under = fields.column_under(links, column) * CHUNK + links[column >> 8, fields.UNDER_Y]
        return block - 1 if y else under, BOTTOM, TOP
    is_top = y + 1 == links[column >> 8, fields.SIZE_Y]
    return fields.column_over(links, column, way - _FIRST_OVER) * CHUNK if is_top else block + 1, TOP, BOTTOM


@kernel
def spread_through_shapes(field: Field, aside: Aside, count: int, step: int) -> None:
    """Finishes the spreading of light, and puts back the blocks that were set aside."""
    links, has_gained = field.links, True
    while has_gained:
        has_gained, tail = False, 0
        for listed in range(count):
            block = int(aside.blocks[listed])
            is_top = (block & 15) + 1 == links[block >> 12, fields.SIZE_Y]
            for way in range(_FIRST_OVER + (fields.count_over(links, block >> 4) if is_top else 1)):
                other, face, back = _neighbor(links, block, way)
                if (aside.walls[block] >> face | aside.walls[other] >> back) & 1:
                    continue
                offered = weakened(aside.light[other] if aside.walls[other] else field.light[other], step)
                own = fields.brighter(int(aside.light[block]), offered)
                has_gained |= own != aside.light[block]
                aside.light[block] = own
                if other >> 12 >= FIRST_SLOT and field.clear[other >> 4] >> (other & 15) & 1:
                    tail = wake(field, other >> 4, tail, pass_on(field, own, other, step))
        has_gained |= tail > 0
        hand_on_all(field, tail, step)
    for listed in range(count):
        block = int(aside.blocks[listed])
        field.light[block], aside.walls[block] = aside.light[block], 0
        field.clear[block >> 4] |= 1 << (block & 15)
