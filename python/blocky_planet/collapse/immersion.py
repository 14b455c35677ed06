"""How much of a body is under water."""

import math

import numpy as np
from numpy.typing import NDArray

from blocky_planet.blocks import FULL_WATER
from blocky_planet.grid.cells import cell_towards
from blocky_planet.grid.layout import Layout, shell_side
from blocky_planet.jit.decorators import kernel
from blocky_planet.util.arrays import Floats, plain_floats
from blocky_planet.util.vec3 import length, load_row
from blocky_planet.world import World
from blocky_planet.world.storage.table import MISSES, ChunkTable, read_block

_LOWEST, _HIGHEST = 0.1, 64.0


def wet_shares(planet: World, middles: Floats, heights: Floats, *, fetches: bool = True) -> Floats:
    """The share of each upright line that is in water. Unless it `fetches`, what is not in memory is dry."""
    lines = plain_floats(middles), np.clip(heights, _LOWEST, _HIGHEST)
    layout, levels, shares = planet.grid.layout, planet.library.water_level, np.zeros(len(middles))
    planet.store.run(lambda table: _measure(layout, table, levels, lines, fetches, shares))
    return shares


@kernel
def _measure(
    layout: Layout,
    table: ChunkTable,
    levels: NDArray[np.uint8],
    lines: tuple[Floats, Floats],
    fetches: bool,
    shares: Floats,
) -> None:
    ceiling = shell_side(layout, layout.shell_count - 1)
    for line in range(len(shares)):
        middle, height = load_row(lines[0], line), lines[1][line]
        low = length(middle) - height / 2
        shares[line], is_under_water = 0.0, False
        if not low < ceiling:
            continue
        # From above, since water with more on top fills its cell, or that of a shape.
        for layer in range(min(math.floor(low + height) + 1, ceiling - 1), max(math.floor(low), 0) - 1, -1):
            block = read_block(layout, table, cell_towards(layout, middle, layer))
            is_shape = table.box_spans[block, 0] < table.box_spans[block, 1]
            level = FULL_WATER if is_shape and is_under_water else int(levels[block])
            surface = layer + (1.0 if level and is_under_water else level / FULL_WATER)
            shares[line] += max(min(surface, low + height) - max(1.0 * layer, low), 0.0) / height
            is_under_water = level > 0
    table.counts[MISSES] *= fetches
