"""Finds the shaped blocks in gathered boxes, and bends their models to their cells."""

import numpy as np

from blocky_planet.blocks import BlockLibrary
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell, corner_direction
from blocky_planet.grid.chunks import chunk_size, first_cell
from blocky_planet.grid.facing import EDGE_TURNS
from blocky_planet.grid.layout import Layout, shell_floor, shell_side
from blocky_planet.grid.sectors import NO_SECTOR, wrap
from blocky_planet.jit.decorators import inline, inner, kernel, unsigned
from blocky_planet.meshing.gather import LID, LID_SIDE, PADDED, has_lid
from blocky_planet.util.arrays import Blocks, Ints, Keys, collect
from blocky_planet.util.vec3 import plus, scaled

# A row of a list of shapes is the chunk's number, the block's index in its box, and from CELL on its cell.
CHUNK_NUMBER, INDEX, CELL = range(3)
# By face of a cell: the step in a box to the block beyond it, and that block's face on this side.
FACE_STEPS = np.array([PADDED, PADDED * PADDED, -PADDED, -PADDED * PADDED, 1, -1])
OPPOSITE = np.array([2, 3, 0, 1, 5, 4])
Edges = tuple[Triple, Triple, Triple, Triple]
_NOWHERE = NO_SECTOR, 0, 0, 0, 0


class ShapeFinder:
    """Lists the shaped blocks in batches of boxes."""

    def __init__(self, library: BlockLibrary, layout: Layout) -> None:
        self._layout, self._turns = layout, library.turns
        self._ids = library.derived(shaped_ids)

    def find(self, keys: Keys, boxes: Blocks) -> tuple[Ints, Blocks]:
        """Returns the list, and the boxes with other sectors' shapes turned to each chunk's own axes."""
        shapes = collect(
            lambda found: _list_shapes(self._layout, self._ids, keys, boxes, found), 256, CELL + 5
        )
        if len(shapes):
            turns = EDGE_TURNS[shapes[:, CELL], keys[shapes[:, CHUNK_NUMBER]] >> 56]
            if turns.any():
                boxes, places = boxes.copy(), (shapes[:, CHUNK_NUMBER], shapes[:, INDEX])
                boxes[places] = self._turns[turns, boxes[places]]
        return shapes, boxes


def shaped_ids(library: BlockLibrary) -> tuple[int, int]:
    """The first shaped id, and the one after the last."""
    return int(library.shaped.argmax()), int(library.shaped.argmax() + library.shaped.sum())


@inline
def place_of(index: int) -> tuple[int, int, int]:
    """The x, y and z in its chunk of a block of a box. They are -1 in the padding before it."""
    return index // (PADDED * PADDED) - 1, index % PADDED - 1, index // PADDED % PADDED - 1


@inline
def is_within(place: tuple[int, int, int], size: tuple[int, int, int]) -> bool:
    return 0 <= place[0] < size[0] and 0 <= place[1] < size[1] and 0 <= place[2] < size[2]


@inner
def _cell_in_box(layout: Layout, key: int, index: int) -> Cell:
    """Its sector is NO_SECTOR in the parts of a box that this chunk leaves unused."""
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    size_x, size_y, size_z = chunk_size(layout, key)
    x, y, z = place_of(index)
    finer = int(index >= LID)
    if finer:
        x, y, z = (index - LID) // LID_SIDE - 1, size_y, (index - LID) % LID_SIDE - 1
    if x > size_x << finer or y > size_y or z > size_z << finer or floor + y < 0:
        return _NOWHERE
    shell += finer
    sector, x, z = wrap(sector, shell_side(layout, shell), (first_x << finer) + x, (first_z << finer) + z)
    if floor + y < shell_floor(layout, shell):
        return sector, shell - 1, x >> 1, floor + y, z >> 1
    if floor + y >= shell_side(layout, shell):
        return sector, shell + 1, 2 * x, floor + y, 2 * z
    return sector, shell, x, floor + y, z


@kernel
def _list_shapes(layout: Layout, ids: tuple[int, int], keys: Keys, boxes: Blocks, found: Ints) -> int:
    """Returns how many there are, even if `found` is too short."""
    first, span, count = np.uint16(ids[0]), ids[1] - ids[0], 0
    for chunk in range(len(keys)):
        box, length = boxes[chunk], LID + LID_SIDE**2 * has_lid(layout, keys[chunk])
        # Most boxes have none, so that is found first, in a loop that vectorises.
        nearest = np.uint16(0xFFFF)
        for index in range(length):
            nearest = min(nearest, np.uint16(box[unsigned(index)] - first))
        for index in range(length if nearest < span else 0):
            if ids[0] <= box[index] < ids[1]:
                cell = _cell_in_box(layout, keys[chunk], index)
                if cell[0] != NO_SECTOR and count < len(found):
                    found[count, CHUNK_NUMBER], found[count, INDEX] = chunk, index
                    for item in range(5):
                        found[count, CELL + item] = cell[item]
                count += cell[0] != NO_SECTOR
    return count


@inner
def edges_of(layout: Layout, cell: Cell) -> Edges:
    """The directions of a cell's four upright edges."""
    sector, shell, x, _, z = cell
    return (
        corner_direction(layout, sector, shell, x, z),
        corner_direction(layout, sector, shell, x + 1, z),
        corner_direction(layout, sector, shell, x, z + 1),
        corner_direction(layout, sector, shell, x + 1, z + 1),
    )


@inline
def bent(edges: Edges, layer: int, origin: Triple, point: Triple) -> Triple:
    """Places a point of the unit cell between the corners, so that a shape's edges lie on those of cubes."""
    x, y, z = point
    near, far = plus(scaled(edges[0], 1 - x), edges[1], x), plus(scaled(edges[2], 1 - x), edges[3], x)
    return plus(scaled(plus(scaled(near, 1 - z), far, z), layer + y), origin, -1.0)
