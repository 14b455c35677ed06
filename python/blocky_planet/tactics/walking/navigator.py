"""Paths and floods over the surface, for callers that wait for the answer."""

import math
import threading
from collections.abc import Callable
from typing import Any

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.tactics.walking import graph, search
from blocky_planet.tactics.walking.graph import NOWHERE
from blocky_planet.tactics.walking.graph_cache import GraphCache
from blocky_planet.tactics.walking.surface import WalkableSurface
from blocky_planet.util.arrays import Floats

# Up to this far, paths are the shortest. Beyond it, that would search most of a round planet.
EXACT_WITHIN = 64.0
_GREED = 1.5
# How many floors a search may visit before it gives up.
_BUDGET, _BUDGET_PER_METRE, _LARGEST_BUDGET = 20_000, 400, 300_000
_NO_PAUSE = 1 << 62


class Navigator:
    """Finds paths and walking distances on a planet.

    Safe to use from any thread, but it serves one call at a time.
    """

    _cache: GraphCache
    _search: search.GraphSearch
    _plain: tuple[Any, ...]
    """The graph, and it and the search as plain tuples."""

    def __init__(self, surface: WalkableSurface, run: Callable[..., Any]) -> None:
        """`run` calls a kernel with the planet's `Scene`."""
        self._surface, self._run_in_scene = surface, run
        self._lock = threading.Lock()
        self._start_afresh()

    def path(self, start: Triple, end: Triple) -> Floats | None:
        with self._lock:
            self._catch_up()
            cache = self._cache
            (source, first), (goal, last) = cache.floor_at(start), cache.floor_at(end)
            if NOWHERE in (source, goal):
                return None
            straight = math.dist(first, last)
            greed = 1.0 if straight <= EXACT_WITHIN else _GREED
            budget = min(_BUDGET + int(_BUDGET_PER_METRE * straight), _LARGEST_BUDGET)
            x, y, z = cache.graph.middles[goal].tolist()
            aim = search.Aim(goal, (x, y, z), greed, budget)
            try:
                search.begin(self._fitted_search(), source)
                outcome = cache.run(
                    lambda: search.find_way(cache.graph, self._fitted_search(), aim, _NO_PAUSE)
                )
                way = search.way_found(self._search)
            finally:
                search.forget(self._search)
            return cache.smoothed(way, first, last) if outcome == search.FOUND else None

    def distances(self, start: Triple, ends: Floats, limit: float) -> Floats:
        nodes, distances = np.empty(len(ends) + 1, np.int64), np.empty(len(ends))
        with self._lock:
            self._catch_up()
            cache = self._cache
            if not cache.run(self._flood, start, ends, limit, nodes, False, distances):
                cache.run(self._flood, start, ends, limit, cache.settled(start, ends, nodes), True, distances)
        return distances

    def is_clear(self, path: Floats) -> bool:
        with self._lock:
            self._catch_up()
            return self._cache.allows(path)

    def _flood(self, *arguments: Any) -> bool:
        if self._plain[0] is not (now := self._cache.graph):
            self._plain = now, graph.plain_graph(now), tuple(self._fitted_search())
        return search.flood(self._plain[1], self._plain[2], *arguments)

    def _fitted_search(self) -> search.GraphSearch:
        if len(self._search.walked) < (capacity := len(self._cache.graph.floors)):
            self._search = search.new_search(capacity, self._search)
        return self._search

    def _catch_up(self) -> None:
        if self._surface.is_unchanged():
            return
        dropped = self._surface.take_dropped()
        if dropped is None:
            self._start_afresh()
        self._cache.drop(list(dropped or ()))

    def _start_afresh(self) -> None:
        self._cache = GraphCache(self._surface, self._run_in_scene)
        self._search = search.new_search(len(self._cache.graph.floors))
        self._plain = (None,)
