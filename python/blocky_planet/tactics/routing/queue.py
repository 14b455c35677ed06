"""Plans and checks the routes of many NPCs on a worker."""

from collections.abc import Sequence
from concurrent.futures import Future

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.query.routes import sheltered_path
from blocky_planet.tactics.query.sight import Sight
from blocky_planet.tactics.query.threats import Threat
from blocky_planet.tactics.routing.route import Abilities, Route, walked
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.util.scheduler import Priority, TaskQueue


class RouteQueue:
    """All the work is done on workers. Call the methods from one thread. A key names one NPC."""

    def __init__(self, ground: PlanetGround | LevelGround) -> None:
        self._ground, self._tasks = ground, TaskQueue("routes", Priority.COVER)
        self._searches: dict[int, Future[Route | None]] = {}
        self._checks: dict[int, Future[bool]] = {}

    def request(
        self,
        key: int,
        start: Triple,
        goal: Triple,
        abilities: Abilities,
        threats: Sequence[Threat] = (),
        clearance: float = 4.0,
    ) -> None:
        """Replaces the key's earlier request and check. Given threats, the way keeps out of their sight."""
        self.cancel(key)
        self._searches[key] = self._tasks.submit(self._plan, start, goal, abilities, threats, clearance)

    def cancel(self, key: int) -> None:
        for futures in self._searches, self._checks:
            if future := futures.pop(key, None):
                future.cancel()

    def poll(self) -> list[tuple[int, Route | None]]:
        """The routes that are ready. None means that there is no floor for the start.

        A long search may first give a route that `is_provisional`, and the whole one in a later call. That
        one begins where the request did, so the NPC should join it at the leg that it is nearest to.
        """
        done = [key for key, future in self._searches.items() if future.done()]
        return [(key, self._searches.pop(key).result()) for key in done]

    def check(self, key: int, route: Route, next_point: int, abilities: Abilities) -> None:
        """Asks whether the route can still be followed, from the leg that ends at `next_point` on."""
        rest = route.points[max(next_point - 1, 0) :]
        self._checks[key] = self._tasks.submit(self._ground.is_clear, rest, abilities.body)

    def poll_broken(self) -> list[int]:
        """The keys whose checks have failed since the last call."""
        done = [key for key, future in self._checks.items() if future.done()]
        return [key for key in done if not self._checks.pop(key).result()]

    def close(self) -> None:
        self._tasks.close(cancel=True)
        self._searches, self._checks = {}, {}

    def _plan(
        self, start: Triple, goal: Triple, abilities: Abilities, threats: Sequence[Threat], clearance: float
    ) -> Route | None:
        ground, body = self._ground, abilities.body
        if threats:
            path = sheltered_path(Sight(ground, threats), body, start, goal, clearance)
        else:
            path = ground.path(start, goal, body)
        if path is not None:
            return walked(path)
        path = ground.path(start, start, body)
        return None if path is None else walked(np.array(path[:1]), False)
