"""Paths and floods over the surface, through a graph that grows as far as they reach."""

import math
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.tactics.walking import graph, path_smoothing, search, shapes, snapping
from blocky_planet.tactics.walking.floors import MOVES
from blocky_planet.tactics.walking.graph import GONE, NODES, NOWHERE, OPEN, WANTED
from blocky_planet.tactics.walking.obstacles import props_allow
from blocky_planet.tactics.walking.poses import NO_POSE
from blocky_planet.tactics.walking.surface import Tile, WalkableSurface
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3_rows import lengths_of

_Result = TypeVar("_Result")

_FIRST_CAPACITY = 1 << 13
_NO_ENDS = np.empty((0, 3))
# Up to this far, paths are the shortest. Beyond it, that would search most of a round planet.
_EXACT_WITHIN = 64.0
_GREED = 1.5
# How many floors a search may visit before it gives up.
_BUDGET, _BUDGET_PER_METRE, _LARGEST_BUDGET = 20_000, 400, 300_000


class Navigator:
    """Finds paths and walking distances on a planet.

    Safe to use from any thread, but it serves one call at a time.
    """

    _graph: graph.Graph
    _search: search.GraphSearch
    _plain: tuple[Any, ...]
    """The graph, and it and the search as plain tuples."""

    def __init__(self, surface: WalkableSurface, run: Callable[..., Any]) -> None:
        """`run` calls a kernel with the planet's `Scene`."""
        self._surface, self._run_in_scene = surface, run
        self._lock = threading.Lock()
        self._near = snapping.room_for_near_floors()
        self._start_afresh()

    def path(self, start: Triple, end: Triple) -> Floats | None:
        with self._lock:
            self._catch_up()
            (source, first), (goal, last) = self._floor_at(start), self._floor_at(end)
            if NOWHERE in (source, goal):
                return None
            straight = math.dist(first, last)
            greed = 1.0 if straight <= _EXACT_WITHIN else _GREED
            budget = min(_BUDGET + int(_BUDGET_PER_METRE * straight), _LARGEST_BUDGET)
            try:
                count = self._run(
                    lambda: search.find_way(self._graph, self._search, source, goal, greed, budget)
                )
            except BaseException:
                search.forget(self._search)
                raise
            if not count:
                return None
            way, points = self._search.queue[:count].copy(), np.empty((count + 2, 3))
            with_walls = self._surface.with_walls
            count = self._run(
                lambda: with_walls(path_smoothing.smooth, self._graph, way, first, last, points)
            )
        return points[:count]

    def distances(self, start: Triple, ends: Floats, limit: float) -> Floats:
        nodes, distances = np.empty(len(ends) + 1, np.int64), np.empty(len(ends))
        with self._lock:
            self._catch_up()
            if not self._run(self._flood, start, ends, limit, nodes, False, distances):
                self._run(self._flood, start, ends, limit, self._settled(start, ends, nodes), True, distances)
        return distances

    def _flood(self, *arguments: Any) -> bool:
        if self._plain[0] is not self._graph:
            self._plain = self._graph, graph.plain_graph(self._graph), tuple(self._search)
        return search.flood(self._plain[1], self._plain[2], *arguments)

    def is_clear(self, path: Floats) -> bool:
        with self._lock:
            self._catch_up()
            return self._allows(path)

    def _allows(self, path: Floats) -> bool:
        surface, props = self._surface, self._surface.props_if_any
        return self._run(lambda: surface.with_walls(path_smoothing.blocks_allow, self._graph, path)) and (
            props is None or props_allow(props.arrays, surface.gait, path)
        )

    def _settled(self, start: Triple, ends: Floats, nodes: Ints) -> Ints:
        settled = np.empty_like(nodes)
        arguments = start, ends, nodes, self._near, settled
        self._run(lambda: self._run_in_scene(snapping.settle, self._graph, *arguments))
        return settled

    def _floor_at(self, point: Triple) -> tuple[int, Triple]:
        """The node from which a point is reached, and the place for the feet."""
        own, state, feet = self._run(lambda: snapping.own_floor(self._graph, point))
        if state == OPEN:
            return own, feet
        if own != NOWHERE:
            # The nearest floor may be on the other side of a thin prop.
            near = self._near[
                : self._run(lambda: snapping.find_neighbours(self._graph, own, point, self._near))
            ]
            for node in near[
                np.argsort(lengths_of(self._graph.middles[near] - point), kind="stable")
            ].tolist():
                if self._allows(np.array([self._feet_on(node), feet])):
                    return node, feet
        (node,) = self._settled(point, _NO_ENDS, np.array([snapping.UNSETTLED])).tolist()
        return node, point if node == NOWHERE else self._feet_on(node)

    def _feet_on(self, node: int) -> Triple:
        floor, sides = int(self._graph.floors[node]), int(self._graph.sides[node])
        return shapes.feet_on(self._graph.layout, floor, sides, self._graph.gait.radius)

    def _run(self, step: Callable[..., _Result], *arguments: Any) -> _Result:
        """Calls a kernel until it wants no more chunks."""
        while True:
            self._graph.counts[WANTED] = 0
            result = step(*arguments)
            if not self._graph.counts[WANTED]:
                return result
            keys = self._graph.wanted[: self._graph.counts[WANTED]].tolist()
            for key, tile in zip(keys, self._surface.tiles(keys), strict=True):
                self._add(key, tile)

    def _add(self, key: int, tile: Tile) -> None:
        count = len(tile.survey.floors)
        needed = int(self._graph.counts[NODES]) + count * (1 + MOVES) + 1
        if needed > len(self._graph.floors):
            capacity = 1 << needed.bit_length()
            self._graph = graph.new_graph(self._surface.layout, self._surface.gait, capacity, self._graph)
            self._search = search.new_search(capacity, self._search)
        nothing = np.zeros(count, np.bool_)
        covered, touched, cut = tile.obstacles or (nothing, nothing, np.zeros((count, MOVES), np.bool_))
        if tile.poses is not None:
            cut = cut | (tile.poses[:, :MOVES] == NO_POSE)
        nodes = self._nodes[key] = np.empty(count + 1, np.int64)
        graph.add_chunk(self._graph, key, tile.survey, (covered, touched, cut), nodes)

    def _catch_up(self) -> None:
        if self._surface.is_unchanged():
            return
        dropped = self._surface.take_dropped()
        if dropped is None:
            self._start_afresh()
        for key in dropped or ():
            if key in self._nodes:
                self._graph.states[self._nodes.pop(key)] = GONE

    def _start_afresh(self) -> None:
        self._graph = graph.new_graph(self._surface.layout, self._surface.gait, _FIRST_CAPACITY)
        self._search = search.new_search(_FIRST_CAPACITY)
        self._nodes: dict[int, Ints] = {}
        self._plain = (None,)
