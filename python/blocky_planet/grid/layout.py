"""The few numbers that fix a planet's grid, in the form that kernels take."""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.jit.decorators import inline
from blocky_planet.util.arrays import Floats

# Blocks along a sector's side for each metre of radius, if they are to be a metre wide: sqrt(4 pi / 6).
_SIDE_PER_RADIUS = math.sqrt(2 * math.pi / 3)
# Doubling these reaches any side within 12%, and keeps the innermost shell small.
_CORE_SIDES = (1, 3, 5, 7)


class Layout(NamedTuple):
    """Shell `s` has `core_side << s` blocks a side, and ends at that same radius.

    `walls` holds the slope of every wall between blocks, from -1 to 1, at twice the resolution of the top
    shell. It is all that kernels know of the projection.
    """

    core_side: int
    shell_count: int
    walls: Floats


def plan_layout(radius: int, projection: str) -> Layout:
    """The grid whose blocks at sea level are nearest to a metre wide, with one more shell above that."""
    ideal_side = radius * _SIDE_PER_RADIUS
    choices = [(core_side, shell) for core_side in _CORE_SIDES for shell in range(16)]
    core_side, sea_shell = min(choices, key=lambda choice: abs(ideal_side / (choice[0] << choice[1]) - 1))
    shell_count = sea_shell + 2
    steps = core_side << shell_count
    walls = np.arange(-steps, steps + 1, 2) / steps
    if projection == "equiangular":
        walls = _tangent(walls * (math.pi / 4))
        walls[0], walls[-1] = -1.0, 1.0
    return Layout(core_side, shell_count, walls)


def _tangent(angles: Floats) -> Floats:
    """Lambert's continued fraction. Unlike a maths library's, its last bit is the same on every machine."""
    tail = np.zeros_like(angles)
    for odd in range(23, 1, -2):
        tail = angles * angles / (odd - tail)
    return angles / (1 - tail)


@inline
def shell_side(layout: Layout, shell: int) -> int:
    """Blocks along each side of a sector, which is also the radius at which the shell ends."""
    return layout.core_side << shell


@inline
def shell_floor(layout: Layout, shell: int) -> int:
    return layout.core_side << (shell - 1) if shell > 0 else 0


@inline
def shell_of_layer(layout: Layout, layer: int) -> int:
    """`shell_count` or more for a layer above the ceiling."""
    shell = 0
    while layer >= shell_side(layout, shell):
        shell += 1
    return shell


@inline
def wall_slope(layout: Layout, shell: int, index: int) -> float:
    """The slope of the wall before block `index`. One shell up, odd indices give the middles of blocks."""
    slope: float = layout.walls[index << (layout.shell_count - shell)]
    return slope


@inline
def index_at_slope(layout: Layout, shell: int, slope: float) -> int:
    """The block between whose walls a slope lies. The table decides, so it never disagrees with the walls."""
    side, size = shell_side(layout, shell), abs(slope) if abs(slope) < 1 else 1.0
    # This is near an arc tangent, which finds an equiangular grid's wall. Other grids need the search.
    angle = math.copysign(size + size * (1 - size) * (0.3116 + 0.0844 * size), slope)
    guess = int((angle + 1) * 0.5 * side + 0.5)
    low, high = max(guess - 1, 0), min(guess + 1, side)
    if not wall_slope(layout, shell, low) <= slope < wall_slope(layout, shell, high):
        low, high = 0, side
    while high - low > 1:
        middle = (low + high) >> 1
        if slope >= wall_slope(layout, shell, middle):
            low = middle
        else:
            high = middle
    return low
