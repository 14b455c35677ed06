"""The cells that characters are in, which nothing may fall into."""

import math

import numpy as np

from blocky_planet.collapse.codes import code_of
from blocky_planet.grid.cells import cell_at
from blocky_planet.grid.grid import sorted_unique
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import kernel
from blocky_planet.util.arrays import Floats, Ints, collect, plain_floats
from blocky_planet.util.vec3 import length, load_row, plus

NOBODY = np.empty(0, np.int64)
# Less than half the width of the narrowest cell.
_SPACING = 0.25
_MOST_STEPS = 32


def cells_in_boxes(layout: Layout, boxes: Floats) -> Ints:
    """Sorted codes. Each box is three edges and the corner that they start from, as rows."""
    boxes = plain_floats(boxes[np.isfinite(boxes).all(axis=(1, 2))])
    return sorted_unique(collect(lambda codes: _sample(layout, boxes, codes), 128 * len(boxes)))


@kernel
def _sample(layout: Layout, boxes: Floats, codes: Ints) -> int:
    count = 0
    for box in range(len(boxes)):
        rows = boxes[box]
        right, up, back = load_row(rows, 0), load_row(rows, 1), load_row(rows, 2)
        across = min(math.ceil(max(length(right), length(back)) / _SPACING) + 1, _MOST_STEPS)
        high = min(math.ceil(length(up) / _SPACING) + 1, _MOST_STEPS)
        for column in range((across + 1) ** 2):
            foot = plus(load_row(rows, 3), right, column // (across + 1) / across)
            foot, last = plus(foot, back, column % (across + 1) / across), -1
            for step in range(high + 1):
                code = code_of(cell_at(layout, plus(foot, up, step / high)))
                if code != last and count < len(codes):
                    codes[count] = code
                count, last = count + (code != last), code
    return count
