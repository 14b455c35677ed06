"""Keeps a level's walkable surface up to date on a worker, and says where its edges have changed."""

import threading
from concurrent.futures import Future
from itertools import product

import numpy as np

from blocky_planet.tactics.body import Body
from blocky_planet.tactics.generation.space import region_of
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.navmesh.surface import Surface
from blocky_planet.util.arrays import Floats, Keys
from blocky_planet.util.scheduler import Priority, TaskQueue

NO_REGIONS: Keys = np.empty(0, np.int64)
# A point is within this of the edge that it came from.
_AROUND = np.array(list(product((-2.5, 2.5), repeat=3)))
# Levels are built on round numbers, so edges are rounded at others.
_STEP, _STEP_ORIGIN = 0.02, 0.0073


class LevelWatcher:
    """For the main thread, which it spares from waiting for the surface.

    The first regions that it gives are all of the level's, unless the level's cover `is_known`.
    """

    def __init__(self, ground: LevelGround, *, is_known: bool) -> None:
        self.ground, self._tasks = ground, TaskQueue("level", Priority.COVER, 2)
        self._navigation = ground.navigation if is_known else None
        self._surface: Surface | None = None
        self._future: Future[tuple[Surface, Keys]] | None = None
        self._failed_on: object = None
        self._expected: list[Body] = []
        self._fitting: Future[None] | None = None
        ground.hurried_thread = threading.get_ident()
        self._start()

    @property
    def is_busy(self) -> bool:
        return self._is_behind or bool(self._fitting)

    @property
    def _is_behind(self) -> bool:
        level = self.ground.navigation, self.ground.props
        return not self.ground.is_current(self._surface) and self._failed_on != level

    def expect(self, body: Body) -> None:
        """Has the mesh fitted to a body before it is asked for."""
        self._expected.append(body)

    def poll(self) -> Keys:
        """The regions of space where the navigation meshes have changed. What props change is left out."""
        keys = self._take() if self._future and self._future.done() else NO_REGIONS
        self._start()
        if self._fitting and self._fitting.done():
            fitting, self._fitting = self._fitting, None
            fitting.result()
        if self._surface and not self._fitting and (self._expected or self._surface.earlier):
            bodies, self._expected = [*self._surface.earlier.copy(), *self._expected], []
            self._fitting = self._tasks.submit(self._fit, bodies)
        return keys

    def wait(self) -> Keys:
        """Like `poll`, but it first waits for any change of the navigation meshes to be worked in."""
        keys = NO_REGIONS
        while self._navigation is not self.ground.navigation and self._is_behind:
            self._start()
            keys = np.union1d(keys, self._take())
        return keys

    def close(self) -> None:
        self.ground.hurried_thread = None
        self._tasks.close(cancel=True)

    def _start(self) -> None:
        if not self._future and self._is_behind:
            self._future = self._tasks.submit(self._renew)

    def _take(self) -> Keys:
        future, self._future = self._future, None
        assert future is not None
        try:
            self._surface, keys = future.result()
        except Exception:
            # The error is raised once, not in every frame. The next change tries again.
            self._failed_on = self.ground.navigation, self.ground.props
            raise
        self._navigation = self._surface.navigation
        return keys

    def _fit(self, bodies: list[Body]) -> None:
        for body in bodies:
            if not self._tasks.is_closed:
                self.ground.current_surface().walk_for(body)

    def _renew(self) -> tuple[Surface, Keys]:
        surface = self.ground.current_surface()
        if surface.navigation is self._navigation:
            return surface, NO_REGIONS
        places = _unmatched(surface.edges, self._surface.edges if self._surface else surface.edges[:0])
        return surface, np.unique(region_of((places[:, None] + _AROUND).reshape(-1, 3)))


def _unmatched(edges: Floats, others: Floats) -> Floats:
    """The starts of the edges that are in one list alone."""
    both = np.concatenate([edges, others])
    rows = np.floor((both.reshape(-1, 6) - _STEP_ORIGIN) / _STEP).astype(np.int64).view("V48").ravel()
    mine, theirs = rows[: len(edges)], rows[len(edges) :]
    return np.asarray(both[~np.concatenate([np.isin(mine, theirs), np.isin(theirs, mine)]), 0])
