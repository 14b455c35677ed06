"""Turns a collider's steps of one block into slopes, by moving its vertices up and down.

Four columns meet at a vertex. Where their floors lie at heights that follow one another, the vertices at all
those heights move to the mean. So the riser of a step closes up, and that of a higher wall stays. A move
depends only on the blocks round the vertex, so every chunk makes the same one, and no crack opens.
"""

import math

from blocky_planet.grid.cells import corner_direction
from blocky_planet.grid.chunks import chunk_origin, first_cell, index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout, index_at_slope, shell_of_layer, shell_side
from blocky_planet.grid.sectors import NO_SECTOR, into_sector, wrap
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.util.arrays import Flags, Floats32, Ints, Keys
from blocky_planet.util.vec3 import length, plus, scaled, store_row
from blocky_planet.world.storage.table import ChunkTable, find_row

# Four columns have floors at most this far from the vertex's own. A floor needs two clear blocks over it.
_REACH = 3
_LAYERS = 2 * _REACH + 3


@inner
def _column_bits(
    layout: Layout, table: ChunkTable, kinds: tuple[Flags, Flags], column: tuple[int, int, int], lowest: int
) -> tuple[int, int]:
    """Bits for the solid blocks from a layer up, and for the solid shapes. `column` is of the top shell."""
    sector, x, z = column
    solid = shapes = 0
    top, key, row = layout.shell_count - 1, -1, 0
    shell = shell_of_layer(layout, lowest)
    for layer in range(max(lowest, 0), min(lowest + _LAYERS, shell_side(layout, top))):
        shell += layer == shell_side(layout, shell)
        cell = sector, shell, x >> top - shell, layer, z >> top - shell
        if key_of_cell(layout, cell) != key:
            key = key_of_cell(layout, cell)
            row = max(find_row(layout, table, key), 0)
        block = table.pool[row, index_of_cell(layout, cell)]
        solid |= kinds[0][block] << layer - lowest
        shapes |= (kinds[0][block] & kinds[1][block]) << layer - lowest
    return solid, shapes


@inner
def _height_at(
    layout: Layout, table: ChunkTable, kinds: tuple[Flags, Flags], corner: tuple[int, int, int], radius: int
) -> float:
    """The radius that a vertex moves to, or NaN if it stays. Those that touch a shape hold it in place."""
    sector, x, z = corner
    counts = heights = pinned = 0
    for which in range(4):
        column = wrap(sector, shell_side(layout, layout.shell_count - 1), x - (which & 1), z - (which >> 1))
        if column[0] != NO_SECTOR:
            solid, shapes = _column_bits(layout, table, kinds, column, radius - _REACH - 1)
            floors = solid & ~(solid >> 1 | solid >> 2) & (1 << 2 * _REACH + 1) - 1
            heights |= floors
            pinned |= shapes | shapes >> 1
            for height in range(2 * _REACH + 1):
                counts += (floors >> height & 1) << 4 * height
    low = high = _REACH
    while low > 0 and heights >> low - 1 & 1:
        low -= 1
    while heights >> high + 1 & 1:
        high += 1
    if not heights >> _REACH & 1 or low == high or pinned >> low & (2 << high - low) - 1:
        return math.nan
    count = total = 0
    for height in range(low, high + 1):
        count += counts >> 4 * height & 15
        total += (counts >> 4 * height & 15) * (radius + height - _REACH)
    return total / count


@inline
def _nearest_wall(layout: Layout, shell: int, slope: float) -> int:
    return (index_at_slope(layout, shell + 1, slope) + 1) >> 1


@kernel
def smooth_steps(
    layout: Layout,
    table: ChunkTable,
    kinds: tuple[Flags, Flags],
    chunks: tuple[Keys, Ints],
    positions: Floats32,
    moved: Floats32,
) -> None:
    """`kinds` is `solid` and `shaped`, and `chunks` is keys and counts of quads. `moved` is a copy."""
    first, top = 0, layout.shell_count - 1
    for chunk in range(len(chunks[0])):
        key, count = chunks[0][chunk], 4 * chunks[1][chunk]
        sector, origin = key >> 56, chunk_origin(layout, key)
        # The top of a shell has the vertices of the next.
        shell = min(first_cell(layout, key)[1] + 1, top)
        for vertex in range(first, first + count):
            point = 1.0 * positions[vertex, 0], 1.0 * positions[vertex, 1], 1.0 * positions[vertex, 2]
            x, up, z = into_sector(sector, plus(origin, point, 1.0))
            radius = int(length((x, up, z)) + 0.5)
            if radius > 0:
                wall_x = _nearest_wall(layout, shell, x / up) << top - shell
                wall_z = _nearest_wall(layout, shell, z / up) << top - shell
                height = _height_at(layout, table, kinds, (sector, wall_x, wall_z), radius)
                if not math.isnan(height):
                    direction = corner_direction(layout, sector, top, wall_x, wall_z)
                    store_row(moved, vertex, plus(scaled(direction, height), origin, -1.0))
        first += count
