"""The places that a seed proposes in a tile, before the ground has its say.

Saves name what was taken by its number, so a seed's places and numbers never change.
"""

import math
from typing import NamedTuple

from blocky_planet.grid.cells import cell_towards, column_direction, corner_direction
from blocky_planet.grid.chunks import first_cell, index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout, shell_side, wall_slope
from blocky_planet.grid.sectors import direction_of
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.terrain.noise import chance, mix
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import cross, dot, length, load_row, minus, plus, scaled, store_row

# The rows of a proposal: unit vectors to its column's middle, to itself and along the ground, then six draws.
MIDDLE, UP, RIGHT, DRAWS, PROPOSAL_ROWS = 0, 1, 2, 3, 5
# In m², at sea level.
LARGEST_COLUMN = 3.0
# The share of a block's width that is left free at each side, so that a thing's foot is on its own block.
_MARGIN = 0.15


class Sowing(NamedTuple):
    """`density` is for 1 m². A tile has `side` x `side` columns."""

    luck: int
    density: float
    sea_level: int
    side: int


@inline
def _slope_within(layout: Layout, shell: int, index: int, draw: float) -> float:
    low, high = wall_slope(layout, shell, index), wall_slope(layout, shell, index + 1)
    return low + (high - low) * (_MARGIN + (1 - 2 * _MARGIN) * draw)


@kernel
def propose(layout: Layout, sowing: Sowing, tile: int, numbers: Ints, proposals: Floats) -> int:
    """Returns how many there are, even if the arrays are too short. `tile` is the key of its first chunk."""
    sector, shell, first_x, _, first_z = first_cell(layout, tile)
    side, count = shell_side(layout, shell), 0
    for x in range(first_x, min(first_x + sowing.side, side)):
        for z in range(first_z, min(first_z + sowing.side, side)):
            column_luck = mix(mix(sowing.luck, sector), x << 20 | z)
            if chance(column_luck, 0) >= sowing.density * LARGEST_COLUMN:
                continue
            corner = corner_direction(layout, sector, shell, x, z)
            right = minus(corner_direction(layout, sector, shell, x + 1, z), corner)
            back = minus(corner_direction(layout, sector, shell, x, z + 1), corner)
            area = length(cross(right, back)) * sowing.sea_level * sowing.sea_level
            for slot in range(math.ceil(sowing.density * area - chance(column_luck, 0))):
                if count < len(numbers):
                    luck, proposal = mix(column_luck, slot + 1), proposals[count]
                    slope_x = _slope_within(layout, shell, x, chance(luck, 6))
                    up = direction_of(sector, slope_x, _slope_within(layout, shell, z, chance(luck, 7)))
                    level = plus(right, up, -dot(right, up))
                    numbers[count] = (x & 0xFF) << 12 | (z & 0xFF) << 4 | slot
                    store_row(proposal, MIDDLE, column_direction(layout, sector, shell, x, z))
                    store_row(proposal, UP, up)
                    store_row(proposal, RIGHT, scaled(level, 1 / length(level)))
                    for draw in range(6):
                        proposal[DRAWS + draw // 3, draw % 3] = chance(luck, draw)
                count += 1
    return count


@kernel
def locate(layout: Layout, directions: Floats, ground: Ints, keys: Ints, indices: Ints) -> None:
    """Fills row 0 with the block under each top of the ground, and row 1 with the block over it."""
    for index in range(len(directions)):
        for row in range(2):
            cell = cell_towards(layout, load_row(directions, index), ground[index] - 1 + row)
            keys[row, index], indices[row, index] = key_of_cell(layout, cell), index_of_cell(layout, cell)
