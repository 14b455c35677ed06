"""Proposes places to start at, from the generator alone, so that no chunk is made for the search."""

import math
from collections.abc import Iterator

import numpy as np

from blocky_planet.arrays import Floats
from blocky_planet.checks import Triple
from blocky_planet.terrain import Terrain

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
    """Directions in which the untouched ground is above the sea, in ever wider circles round one."""
    reach = _FIRST_REACH / sea_level
    while True:
        directions = _spiral(np.array(direction), min(reach, math.pi))
        yield from directions[terrain.ground_radii(directions) > sea_level]
        if reach >= math.pi:
            return
        reach *= 3
