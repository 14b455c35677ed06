"""Reads single blocks from copies of their chunks, so that frequent asking seldom waits for the store."""

import math

import numpy as np

from blocky_planet.blocks import AIR
from blocky_planet.checks import Triple
from blocky_planet.grid import cells
from blocky_planet.grid.chunks import index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import kernel
from blocky_planet.util.arrays import Blocks
from blocky_planet.world.soaking import water_levels
from blocky_planet.world.world import World

_KEPT_CHUNKS = 32


@kernel
def _locate(layout: Layout, point: Triple) -> tuple[int, int]:
    cell = cells.cell_at(layout, point)
    return key_of_cell(layout, cell), index_of_cell(layout, cell)


class BlockCache:
    """Use it from one thread. The planet may be edited from any."""

    def __init__(self, planet: World) -> None:
        self._planet = planet
        self._stale = planet.changes.watch()
        self._chunks: dict[int, Blocks] = {}

    def block_at(self, point: Triple) -> str:
        return self._planet.library.plain_name(self.id_at(point))

    def water_at(self, point: Triple) -> int:
        """How high water stands in the cell round a point, in eighths."""
        block, planet = self.id_at(point), self._planet
        if not planet.library.shaped[block]:
            return int(planet.library.water_level[block])
        return int(water_levels(planet, np.array([cells.cell_at(planet.grid.layout, point)]))[0])

    def id_at(self, point: Triple) -> int:
        """Above the ceiling that is air."""
        planet = self._planet
        if math.hypot(*point) >= planet.grid.ceiling:
            return AIR
        if self._stale:
            for key in self._chunks.keys() & self._stale.take().tolist():
                del self._chunks[key]
        key, index = _locate(planet.grid.layout, point)
        if key not in self._chunks:
            if len(self._chunks) >= _KEPT_CHUNKS:
                del self._chunks[next(iter(self._chunks))]
            self._chunks[key] = planet.store.read(np.array([key], np.int64))[0]
        return int(self._chunks[key].item(index))
