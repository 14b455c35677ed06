"""A few convex hulls that together are the shape of a piece."""

import math

import numpy as np
from numpy.typing import NDArray

from blocky_planet.blocks import BlockLibrary, Variant
from blocky_planet.checks import Triple
from blocky_planet.collapse.codes import cell_of
from blocky_planet.collapse.piece import Piece
from blocky_planet.collapse.rules import rules_of
from blocky_planet.grid.bending import from_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import dot, load_row, minus, store_row

MAX_HULLS = 32
# A piece is this much thinner than its cells, so that it slips out of the place that it had.
_INSET = 0.03
# A hull is straight, and so is this many metres off the curve of a piece at most.
_MOST_SAG = 0.05
# As a share of the mass. With less wood or stone than this, a piece's foliage is its body too.
_LEAST_FRAME = 0.25
_UNGROUPED = -1
_DIRECTIONS = np.delete(np.indices((3, 3, 3)).reshape(3, -1).T - 1.0, 13, axis=0)
Groups = NDArray[np.int16]


def hulls_of(piece: Piece) -> list[Floats]:
    """The corners of each, in the piece's own space. An intricate piece gets coarser ones."""
    rules = piece.library.derived(rules_of)
    # A crown gives way, so that its tree comes to lie on the ground.
    bodily = rules.bears[piece.ids]
    if piece.masses @ bodily < _LEAST_FRAME * piece.mass:
        bodily = rules.holds[piece.ids] | (not rules.holds[piece.ids].any())
    offsets = piece.offsets[bodily] - piece.offsets[bodily].min(axis=0)
    widest = max(int(math.sqrt(8 * _MOST_SAG * piece.cells[0, 3])), 2)
    while True:
        groups = np.zeros(offsets.max(axis=0) + 1, np.int16)
        groups[*offsets.T] = _UNGROUPED
        if (count := _group(groups, widest)) <= MAX_HULLS:
            break
        offsets >>= 1
    blocks = np.column_stack([piece.codes[bodily], piece.ids[bodily], groups[*offsets.T] - 1])
    reaches, corners = np.full((count, len(_DIRECTIONS)), -np.inf), np.empty((count, len(_DIRECTIONS), 3))
    axes, (x, y, z) = piece.start.axes, piece.start.center.tolist()
    bounds = piece.library.derived(_bounds_of)
    _find_corners(piece.layout, blocks, bounds, (x, y, z), _DIRECTIONS @ axes, reaches, corners)
    return [np.array([*{*map(tuple, hull)}]) for hull in (corners @ axes.T).tolist()]


def _bounds_of(library: BlockLibrary) -> Floats:
    """By id, the low and the high corner of the box round it."""

    def bounds(variant: Variant) -> Floats:
        boxes = variant.model.boxes if variant.model else ()
        low = np.min([box.low for box in boxes] or [(0, 0, 0)], axis=0)
        high = np.max([box.high for box in boxes] or [(1, 1, 1)], axis=0)
        inset = np.minimum(_INSET, (high - low) / 4)
        return np.array([low + inset, high - inset])

    return library.per_id(bounds, np.float64)


@inner
def _claim(groups: Groups, low: tuple[int, int, int], high: tuple[int, int, int], group: int) -> bool:
    """Gives a box of cells to a group, if all of them are to be had."""
    for is_sure in (False, True):
        for x in range(low[0], high[0]):
            for y in range(low[1], high[1]):
                for z in range(low[2], high[2]):
                    if is_sure:
                        groups[x, y, z] = group
                    elif groups[x, y, z] != _UNGROUPED:
                        return False
    return True


@kernel
def _group(groups: Groups, widest: int) -> int:
    """Numbers boxes from 1, each grown as far as it goes. It gives up at one too many."""
    count, (size_x, size_y, size_z) = 0, groups.shape
    for x in range(size_x):
        for y in range(size_y):
            for z in range(size_z):
                if groups[x, y, z] != _UNGROUPED:
                    continue
                count += 1
                if count > MAX_HULLS:
                    return count
                groups[x, y, z], end_x, end_y, end_z = count, x + 1, y + 1, z + 1
                last_x, last_z = min(size_x, x + widest), min(size_z, z + widest)
                while end_y < size_y and _claim(groups, (x, end_y, z), (end_x, end_y + 1, end_z), count):
                    end_y += 1
                while end_z < last_z and _claim(groups, (x, y, end_z), (end_x, end_y, end_z + 1), count):
                    end_z += 1
                while end_x < last_x and _claim(groups, (end_x, y, z), (end_x + 1, end_y, end_z), count):
                    end_x += 1
    return count


@kernel
def _find_corners(
    layout: Layout,
    blocks: Ints,
    bounds: Floats,
    center: Triple,
    ways: Floats,
    reaches: Floats,
    corners: Floats,
) -> None:
    """Finds each group's furthest corner in each way. `blocks` has rows of code, id and group."""
    for row in range(len(blocks)):
        box, group = bounds[blocks[row, 1]], blocks[row, 2]
        for corner in range(8):
            local = box[corner & 1, 0], box[corner >> 1 & 1, 1], box[corner >> 2, 2]
            point = minus(from_cell(layout, cell_of(blocks[row, 0]), local), center)
            for way in range(len(ways)):
                reach = dot(point, load_row(ways, way))
                if reach > reaches[group, way]:
                    reaches[group, way] = reach
                    store_row(corners[group], way, point)
