"""Bends the unit cell, in which models are given, onto a cell of the grid.

x and z run evenly through the slopes between the cell's walls, and y through its radii. So a box's sides are
planes through the centre and its top is a sphere, as a whole block's are.
"""

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.layout import Layout, wall_slope
from blocky_planet.grid.sectors import direction_of, into_sector
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.util.vec3 import cross, length, minus, plus, scaled, unit

_UP = (0.0, 1.0, 0.0)


@inline
def slope_within(layout: Layout, shell: int, index: int, share: float) -> float:
    low = wall_slope(layout, shell, index)
    return low + share * (wall_slope(layout, shell, index + 1) - low)


@inner
def from_cell(layout: Layout, cell: Cell, local: Triple) -> Triple:
    sector, shell, x, layer, z = cell
    slope_x, slope_z = slope_within(layout, shell, x, local[0]), slope_within(layout, shell, z, local[2])
    return scaled(direction_of(sector, slope_x, slope_z), layer + local[1])


@inner
def to_cell(layout: Layout, cell: Cell, point: Triple) -> Triple:
    """The reverse of `from_cell`, for a point in or near the cell."""
    sector, shell, x, layer, z = cell
    across_x, up, across_z = into_sector(sector, point)
    up = max(up, 1e-12)
    low_x, low_z = wall_slope(layout, shell, x), wall_slope(layout, shell, z)
    return (
        (across_x / up - low_x) / (wall_slope(layout, shell, x + 1) - low_x),
        length(point) - layer,
        (across_z / up - low_z) / (wall_slope(layout, shell, z + 1) - low_z),
    )


@kernel
def cell_axes(layout: Layout, cell: Cell) -> tuple[Triple, Triple, Triple]:
    """The unit cell's three edges, through the cell's middle. Near a sector's corner they are skewed."""
    right = minus(from_cell(layout, cell, (1.0, 0.5, 0.5)), from_cell(layout, cell, (0.0, 0.5, 0.5)))
    back = minus(from_cell(layout, cell, (0.5, 0.5, 1.0)), from_cell(layout, cell, (0.5, 0.5, 0.0)))
    return right, unit(from_cell(layout, cell, (0.5, 0.5, 0.5)), _UP), back


@inner
def bent_normal(axes: tuple[Triple, Triple, Triple], normal: Triple) -> Triple:
    """The unit normal, on the planet, of a plane of the unit cell. `axes` are from `cell_axes`."""
    right, up, back = axes
    bent = plus(scaled(cross(up, back), normal[0]), cross(back, right), normal[1])
    return unit(plus(bent, cross(right, up), normal[2]), up)
