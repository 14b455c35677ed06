"""Compiles this package's kernels."""

import numpy as np

from blocky_planet.tactics.choosing.query import Query
from blocky_planet.tactics.choosing.search import Asker, Search
from blocky_planet.tactics.choosing.sight import Sight
from blocky_planet.tactics.level import LevelGround, PropSet
from blocky_planet.tactics.points import new_points
from blocky_planet.tactics.store import CoverStore


def warm_up() -> None:
    """One query that finds a point runs them all."""
    floor = np.array([(0.0, 0.0, 0.0), (4.0, 0.0, 0.0), (0.0, 0.0, 4.0)])
    ground = LevelGround(floor, [[0, 1, 2]], (0.0, 1.0, 0.0), PropSet([]))
    store = CoverStore()
    store.add(new_points(1))
    Search(store, Sight(ground, [(2.0, 0.0, 0.0)]), Query(hidden=False, reachable=False), Asker((0, 0, 0)))
