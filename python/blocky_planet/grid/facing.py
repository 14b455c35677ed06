"""Which way a cell's sides point. Each sector has its own axes, so that changes over an edge."""

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.bending import cell_axes
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.layout import Layout
from blocky_planet.grid.sectors import AXES
from blocky_planet.util.vec3 import cross, level, plus, unit


def _turns_over_edge(start: int, end: int) -> int:
    right, up, _ = AXES[start]
    if AXES[end, 1] @ up != 0:
        return 0
    folded = right - (right @ AXES[end, 1]) * (AXES[end, 1] + up)
    x, _, z = AXES[end] @ folded
    return [(1, 0), (0, -1), (-1, 0), (0, 1)].index((x, z))


EDGE_TURNS = np.array([[_turns_over_edge(start, end) for end in range(6)] for start in range(6)])
"""[from, to]: the quarter turns anticlockwise that a block needs to point the same way in the next sector."""


def upright_frame(layout: Layout, cell: Cell) -> tuple[Triple, Triple, Triple]:
    """Right, up and back, of unit length and at right angles. A skewed cell's sides are equally far off."""
    right, up, back = cell_axes(layout, cell)
    right = unit(level(plus(unit(right, right), cross(up, unit(back, back))), up), right)
    return right, up, cross(right, up)
