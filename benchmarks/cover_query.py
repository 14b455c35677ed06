"""The time of the nearest-cover query on the default planet, with 10,000 points stored and with 100,000."""

from collections.abc import Callable

import numpy as np

from benchmarks.figures import Figure, best_seconds
from blocky_planet import Planet
from blocky_planet.tactics.generation import CoverSettings
from blocky_planet.tactics.generation.pipeline import checked_sphere, find_points
from blocky_planet.tactics.points import Points
from blocky_planet.tactics.query import CoverSearch, Querier, Query, Sight
from blocky_planet.tactics.store import CoverStore
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.util.arrays import Floats

_QUERIES = 200
_NPC_SPREAD = 15.0
_THREAT_RANGE = 10.0, 30.0
_BAKED_RADIUS = _NPC_SPREAD + Query().max_distance


def _filled_store(points: Points, count: int) -> CoverStore:
    """The cover that the queries can reach is real. The rest is copies of it, side by side."""
    store = CoverStore()
    for tile in range(-(-count // len(points))):
        copies = points[: count - len(store)].copy()
        copies["position"] += np.array([tile % 16, 0, tile // 16]) * 2 * _BAKED_RADIUS
        store.add(copies)
    return store


def _placements(places: Floats, center: Floats) -> list[tuple[Querier, list[tuple[float, float, float]]]]:
    random, placements = np.random.default_rng(0), []
    for npc in random.choice(places[np.linalg.norm(places - center, axis=1) < _NPC_SPREAD], _QUERIES):
        ranges = np.linalg.norm(places - npc, axis=1)
        threat = random.choice(places[(ranges > _THREAT_RANGE[0]) & (ranges < _THREAT_RANGE[1])])
        placements.append((Querier(tuple(npc.tolist())), [tuple(threat.tolist())]))
    return placements


def measure() -> list[Figure]:
    """The mean over seeded places for the NPC and the threat, rays and floods included."""
    planet = Planet()
    x, y, z = planet.spawn_point((0, 1, 0))
    ground, center, query = PlanetGround(planet), (x, y, z), Query()
    points, _ = find_points(ground, checked_sphere(center, _BAKED_RADIUS), CoverSettings())
    placements = _placements(ground.standing_places(center, _BAKED_RADIUS, 1.0), np.array(center))

    def ask_all(store: CoverStore) -> Callable[[], object]:
        return lambda: [
            CoverSearch(store.nearby(npc.position, query.max_distance), Sight(ground, threats), query, npc)
            .run()
            .choice
            for npc, threats in placements
        ]

    tasks = [ask_all(_filled_store(points, count)) for count in (10_000, 100_000)]
    few, many = (seconds / _QUERIES * 1e6 for seconds in best_seconds(tasks, rounds=5))
    return [
        Figure("cover_query_us", "A cover query among 10,000 points", few, 1.0, "µs"),
        Figure("cover_query_100k_vs_10k", "The same among 100,000 points, against 10,000", many, few, "µs"),
    ]
