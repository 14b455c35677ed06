"""Kernels that paint into copies of chunks, and note the box of blocks that they changed in each."""

import math

import numpy as np

from blocky_planet.arrays import Blocks, Ints, Keys
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell, column_direction
from blocky_planet.grid.chunks import CHUNK, chunk_size, first_cell, index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.grid.sectors import dot, moved
from blocky_planet.jit import inline, kernel

WHOLE_CHUNK = (0, 0, 0, CHUNK - 1, CHUNK - 1, CHUNK - 1)


def empty_boxes(count: int) -> Ints:
    """For each chunk, a lowest (x, y, z) that is above the highest."""
    return np.full((count, 6), (CHUNK, CHUNK, CHUNK, -1, -1, -1), np.int64)


@inline
def _paint(blocks: Blocks, box: Ints, index: int, block: int) -> int:
    """Returns 1 if that changed the block."""
    if blocks[index] == block:
        return 0
    blocks[index] = block
    x, y, z = index >> 8, index & 15, index >> 4 & 15
    box[0], box[1], box[2] = min(box[0], x), min(box[1], y), min(box[2], z)
    box[3], box[4], box[5] = max(box[3], x), max(box[4], y), max(box[5], z)
    return 1


@kernel
def key_of(layout: Layout, cell: Cell) -> int:
    return key_of_cell(layout, cell)


@kernel
def paint_cell(layout: Layout, cell: Cell, block: int, blocks: Blocks, boxes: Ints) -> int:
    return _paint(blocks[0], boxes[0], index_of_cell(layout, cell), block)


@kernel
def paint_ball(
    layout: Layout, ball: tuple[Triple, float], block: int, keys: Keys, blocks: Blocks, boxes: Ints
) -> int:
    """Paints the blocks whose centres are in a ball. One square root finds those of a whole column."""
    center, radius = ball
    changed = 0
    for chunk in range(len(keys)):
        sector, shell, first_x, floor, first_z = first_cell(layout, keys[chunk])
        size_x, size_y, size_z = chunk_size(layout, keys[chunk])
        for x in range(size_x):
            for z in range(size_z):
                up = column_direction(layout, sector, shell, first_x + x, first_z + z)
                along = dot(center, up)
                aside = moved(center, up, -along)
                # The slack keeps a block whose centre is exactly on the ball's surface.
                spare = (radius + 1e-9) ** 2 - dot(aside, aside)
                if spare < 0:
                    continue
                middle, reach = along - floor - 0.5, math.sqrt(spare)
                for y in range(
                    max(0, math.ceil(middle - reach)), min(size_y, math.floor(middle + reach) + 1)
                ):
                    changed += _paint(blocks[chunk], boxes[chunk], x << 8 | z << 4 | y, block)
    return changed
