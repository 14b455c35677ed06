"""Boxes of cells, through which one kernel serves both whole chunks and single columns.

A box lies in one sector and shell. Its block (x, y, z) is at START + (x << 8) + (z << 4) + y in a flat array.
"""

from functools import partial

import numpy as np

from blocky_planet.grid import Grid
from blocky_planet.grid.cells import cell_towards
from blocky_planet.grid.chunks import CHUNK_VOLUME, chunk_size, first_cell
from blocky_planet.grid.layout import Layout, shell_side
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.util.arrays import Floats, Ints, Keys, collect, plain_floats
from blocky_planet.util.vec3 import load_row

SECTOR, SHELL, X, LAYER, Z, SIZE_X, SIZE_Y, SIZE_Z, START, _BOX_LENGTH = range(10)


def chunk_boxes(grid: Grid, keys: Keys) -> Ints:
    boxes = np.empty((len(keys), _BOX_LENGTH), np.int64)
    _list_chunks(grid.layout, keys, boxes)
    return boxes


def column_boxes(grid: Grid, directions: Floats, floors: Ints, height: int) -> Ints:
    """For an array of (directions, height). A column has a box in each shell that it passes."""
    fill = partial(_list_columns, grid.layout, plain_floats(directions), floors.astype(np.int64), height)
    return collect(fill, 2 * len(directions), _BOX_LENGTH)


@inline
def place_in(box: Ints, x: int, layer: int, z: int) -> int:
    """The index of a cell that lies in a box."""
    return int(box[START] + (x - box[X] << 8) + (z - box[Z] << 4) + layer - box[LAYER])


@kernel
def _list_chunks(layout: Layout, keys: Keys, boxes: Ints) -> None:
    for index in range(len(keys)):
        box = boxes[index]
        box[SECTOR], box[SHELL], box[X], box[LAYER], box[Z] = first_cell(layout, keys[index])
        box[SIZE_X], box[SIZE_Y], box[SIZE_Z] = chunk_size(layout, keys[index])
        box[START] = index * CHUNK_VOLUME


@kernel
def _list_columns(layout: Layout, directions: Floats, floors: Ints, height: int, boxes: Ints) -> int:
    count, ceiling = 0, shell_side(layout, layout.shell_count - 1)
    for index in range(len(directions)):
        layer, roof = max(floors[index], 0), min(floors[index] + height, ceiling)
        while layer < roof:
            cell = cell_towards(layout, load_row(directions, index), layer)
            end = min(roof, shell_side(layout, cell[1]))
            if count < len(boxes):
                box = boxes[count]
                box[SECTOR], box[SHELL], box[X], box[LAYER], box[Z] = cell
                box[SIZE_X], box[SIZE_Y], box[SIZE_Z] = 1, end - layer, 1
                box[START] = index * height + layer - floors[index]
            count += 1
            layer = end
    return count
