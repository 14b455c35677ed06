"""Proposes places on open ground for a player to start at."""

import math
from collections.abc import Iterator
from functools import lru_cache

import numpy as np

from blocky_planet.blocks import AIR, BlockLibrary
from blocky_planet.checks import Triple
from blocky_planet.grid.chunks import CHUNK
from blocky_planet.terrain import Terrain
from blocky_planet.util.arrays import Flags, Floats

_GOLDEN_ANGLE = math.pi * (3 - math.sqrt(5))
_SAMPLES = 1024
_FIRST_REACH = 48.0


def _spiral(up: Floats, reach: float) -> Floats:
    """Evenly spread unit vectors within an angle of `up`, nearest first."""
    east = np.cross(up, (1.0, 0.0, 0.0) if abs(up[1]) > 0.9 else (0.0, 1.0, 0.0))
    east /= np.linalg.norm(east)
    steps = np.arange(_SAMPLES)[:, None]
    heights = 1 - (1 - math.cos(reach)) * steps / _SAMPLES
    around = np.cos(steps * _GOLDEN_ANGLE) * east + np.sin(steps * _GOLDEN_ANGLE) * np.cross(up, east)
    spiral: Floats = heights * up + np.sqrt(1 - heights**2) * around
    return spiral


def dry_directions(terrain: Terrain, sea_level: int, direction: Triple) -> Iterator[Floats]:
    """Directions of untouched, open ground above sea level, in ever wider circles round one."""
    reach = _FIRST_REACH / sea_level
    ground = _OpenGround(terrain, sea_level)
    while True:
        directions = _spiral(np.array(direction), min(reach, math.pi))
        yield from filter(ground.is_open, directions[terrain.ground_radii(directions) > sea_level])
        if reach >= math.pi:
            return
        reach *= 3


def _not_of_trees(library: BlockLibrary) -> Flags:
    return library.per_id(lambda it: it.block.material not in ("wood", "plant"), np.bool_)


class _OpenGround:
    """Tells bare ground from trees and cave mouths, without filling the planet's store."""

    def __init__(self, terrain: Terrain, sea_level: int) -> None:
        self._terrain = terrain
        self._sea_level = sea_level
        self._chunk = lru_cache(64)(lambda key: terrain.generate(np.array([key], np.int64))[0])
        library = terrain.library
        self._is_ground = library.solid & library.derived(_not_of_trees)

    def is_open(self, direction: Floats) -> bool:
        grid, library = self._terrain.grid, self._terrain.library
        middle = grid.center(grid.address_at(direction * (self._sea_level + 0.5)))
        up = middle / np.linalg.norm(middle)
        ground = int(self._terrain.ground_radii(up[None])[0])
        if ground <= self._sea_level or not self._is_ground[self._block(up * (ground - 0.5))]:
            return False
        above = (self._block(up * (layer + 0.5)) for layer in range(ground, self._terrain.top))
        return all(block == AIR or library.plant[block] for block in above)

    def _block(self, position: Floats) -> int:
        sector, shell, (chunk_x, chunk_y, chunk_z), (x, y, z) = self._terrain.grid.address_at(position)
        key = sector << 56 | shell << 48 | chunk_x << 32 | chunk_z << 16 | chunk_y
        return int(self._chunk(key).reshape(CHUNK, CHUNK, CHUNK)[x, z, y])
