"""Finds a way over a planet's floors: directly if it is short, and otherwise through regions first."""

import math
import time
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from blocky_planet.tactics.colliders import PropSet
from blocky_planet.tactics.routing import digging
from blocky_planet.tactics.routing.ends import End
from blocky_planet.tactics.routing.graph import RouteGraph
from blocky_planet.tactics.routing.regions import cross_regions, mark_ways_in
from blocky_planet.tactics.routing.route import Steps
from blocky_planet.tactics.walking import search
from blocky_planet.tactics.walking.graph import NOWHERE, Nodes
from blocky_planet.tactics.walking.navigator import EXACT_WITHIN
from blocky_planet.tactics.walking.search import ENDED, FOUND, PAUSED, SPENT, Aim
from blocky_planet.util.arrays import Flags, Ints
from blocky_planet.util.vec3_rows import lengths_of

MOST_NODES = 400_000
"""No route is begun on a larger graph, and a coarse search stops at twice that."""
PATIENCE = 32.0

# The steps of each kind of search between two pauses.
_FLOOR_STEPS, _REGION_STEPS, _DIG_STEPS = 4096, 4096, 256
# Long enough for a thread that waits for the planet's store to wake and take it.
_TURN_SECONDS = 1e-4
_FINE_GREED, _FINE_BUDGET, _NEAREST_BUDGET = 1.15, 40_000, 12_000
# The fine search aims this far along the coarse way, and keeps only a share, which rounds the corners.
_WINDOW, _LAST_WINDOW, _KEPT_SHARE = 56.0, 96.0, 0.6
_CHUNKS_IN_STEP = 2
_MOST_GUIDED = 4096
# Goals with no floor that are in one such cube share their ways.
_CUBE = 8.0


class _Pass(NamedTuple):
    """One try of the coarse search. If it fails, so many chunks may show that the goal is shut in."""

    greed: float
    regions: int
    regions_per_metre: float
    chunks: int


_PASSES = _Pass(1.25, 24, 0.3, 128), _Pass(1.25, 300, 1.0, 800), _Pass(3.0, 3000, 0.0, 0)
_MOST_REGIONS = 3000


class Way(NamedTuple):
    """Floors that follow each other. `outcome` is FOUND if the last is the goal's."""

    nodes: Nodes
    outcome: int
    dug: Flags | None = None
    """Whether a dug move leads to each."""


@dataclass
class _Guide:
    """The coarse ways that have been found to one goal. A later search ends as soon as it meets one."""

    onward: dict[int, Way] = field(default_factory=dict)
    """For each region on them, the entries that follow it."""
    regions: Ints = field(default_factory=lambda: np.empty(0, np.int64))


class Searcher:
    """Runs searches one after another in the buffers of one lane."""

    def __init__(self, graph: RouteGraph, lane: int) -> None:
        self.graph, self._lane = graph, lane

    @property
    def expanded(self) -> int:
        """How many nodes the last search took."""
        return int(self._buffers.counts[search.EXPANDED])

    def aim_at(self, goal: End, greed: float, budget: int, patience: float = PATIENCE) -> Aim:
        if goal.node == NOWHERE:
            return Aim(NOWHERE, goal.feet, greed, budget, patience)
        return Aim(goal.node, self.graph.middle(goal.node), greed, budget)

    def over_floors(self, source: int, aim: Aim) -> Steps[Way]:
        graph = self.graph
        return self._search(source, lambda: search.find_way(graph.graph, self._buffers, aim, _FLOOR_STEPS))

    def by_digging(self, source: int, aim: Aim, limits: digging.Limits, dig_cost: float) -> Steps[Way]:
        graph, props = self.graph, (self.graph.surface.props or PropSet()).arrays

        def step() -> int:
            graph.reserve(_DIG_STEPS * digging.MOST_NODES_IN_STEP)
            buffers, dug = graph.search_in(self._lane)
            arguments = props, graph.graph, buffers, aim, _DIG_STEPS, limits, dug
            outcome = graph.with_digger(dig_cost, digging.dig_way, *arguments)
            time.sleep(_TURN_SECONDS)
            return outcome

        graph.search_in(self._lane)[1][source] = False
        way = yield from self._search(source, step)
        return way._replace(dug=graph.search_in(self._lane)[1][way.nodes])

    def through_regions(self, source: int, goal: End) -> Steps[Way]:
        """Goes to the goal, or else as near as it can. If its outcome is SPENT, there may be more to find."""
        graph = self.graph
        entries, outcome, _ = yield from self._coarse_way(source, goal)
        is_short = math.dist(graph.middle(source), goal.feet) <= EXACT_WITHIN
        along = np.cumsum([0.0, *lengths_of(np.diff(graph.graph.middles[entries], axis=0))])
        parts: list[Nodes] = []
        at = 0
        while along[-1] - along[at] > _LAST_WINDOW:
            ahead = max(int(np.searchsorted(along, along[at] + _WINDOW)), at + 1)
            entry = End(int(entries[ahead]), goal.feet)
            part = yield from self.over_floors(source, self.aim_at(entry, _FINE_GREED, _FINE_BUDGET))
            if part.outcome != FOUND:  # The ground has changed.
                return Way(np.concatenate([*parts, part.nodes]), SPENT)
            kept = int(_KEPT_SHARE * (len(part.nodes) - 1))
            parts.append(part.nodes[:kept])
            source = int(part.nodes[kept])
            at = max(int(np.searchsorted(along, along[at] + _KEPT_SHARE * _WINDOW)), at + 1)
        if outcome == FOUND:
            aim = self.aim_at(goal, 1.0 if is_short else _FINE_GREED, _FINE_BUDGET)
        else:
            gain = math.dist(graph.middle(source), goal.feet) - math.dist(
                graph.middle(entries[-1]), goal.feet
            )
            patience = PATIENCE + max(float(along[-1] - along[at]) - gain, 0.0)
            aim = Aim(NOWHERE, goal.feet, 1.0, _NEAREST_BUDGET, patience)
        last = yield from self.over_floors(source, aim)
        return Way(np.concatenate([*parts, last.nodes]), last.outcome if outcome == FOUND else outcome)

    @property
    def _buffers(self) -> search.GraphSearch:
        return self.graph.search_in(self._lane)[0]

    def _search(self, source: int, step: Callable[[], int], most_nodes: float = math.inf) -> Steps[Way]:
        search.begin(self._buffers, source)
        while (outcome := step()) == PAUSED:
            if self.graph.size > most_nodes:
                outcome = SPENT
                self.graph.take_wanted()
                break
            self.graph.add(self.graph.take_wanted())
            yield
        return Way(search.way_found(self._buffers), outcome)

    def _coarse_way(self, source: int, goal: End) -> Steps[Way]:
        """The floor at which it enters each region."""
        gap = math.dist(self.graph.middle(source), goal.feet)
        if goal.node != NOWHERE and (yield from self._is_shut_out(source, goal.node, 0)):
            goal = End(NOWHERE, goal.feet)
        for greed, regions, per_metre, chunks in _PASSES:
            aim = self.aim_at(
                goal, greed, min(regions + int(per_metre * gap), _MOST_REGIONS), greed * PATIENCE
            )
            way, is_final = yield from self._guided(source, aim, keeps_any=not chunks)
            if is_final:
                break
            if goal.node != NOWHERE and (yield from self._is_shut_out(source, goal.node, chunks)):
                goal = End(NOWHERE, goal.feet)
        return way

    def _guided(self, source: int, aim: Aim, *, keeps_any: bool) -> Steps[tuple[Way, bool]]:
        """One coarse search, which uses the ways of earlier ones and adds its own. Says if it is final."""
        graph, shared = self.graph, self.graph.shared
        key: Hashable = "guide", tuple(math.floor(it / _CUBE) for it in aim.point)
        if aim.goal != NOWHERE:
            key = "guide", int(graph.regions.labels[aim.goal])
        guide: _Guide = shared.get(key) or _Guide()
        known, onward = guide.regions, guide.onward.copy()

        def step() -> int:
            # Regions get new numbers when the ground changes.
            usable = known if graph.shared is shared else known[:0]
            return cross_regions(graph.graph, self._buffers, aim, _REGION_STEPS, graph.regions, usable)

        way = yield from self._search(source, step, 2 * MOST_NODES)
        if way.outcome == SPENT and not (keeps_any or graph.size > 2 * MOST_NODES):
            return way, False
        regions = graph.regions.labels[way.nodes].tolist()
        # One who is shut in must lead nobody else in.
        is_shut_in = way.outcome == ENDED and not self._buffers.counts[search.QUEUED]
        if way.outcome == FOUND and graph.shared is shared and (rest := onward.get(regions[-1])):
            way = Way(np.concatenate([way.nodes, rest.nodes]), rest.outcome)
        if graph.shared is shared and not is_shut_in and len(onward) < _MOST_GUIDED:
            for index, region in enumerate(regions):
                guide.onward.setdefault(region, Way(way.nodes[index + 1 :], way.outcome))
            guide.regions = np.sort(np.fromiter(guide.onward, np.int64))
            graph.share(key, guide)
        return way, True

    def _is_shut_out(self, source: int, goal: int, most_chunks: int) -> Steps[bool]:
        """Searches back from the goal, through at most so many chunks, for all that leads to it."""
        graph = self.graph
        tried, inside = graph.shared.get(("inside", int(graph.regions.labels[goal])), (0, None))
        if inside is None and tried < most_chunks:
            inside = yield from self._regions_leading_to(goal, most_chunks)
            graph.share(("inside", int(graph.regions.labels[goal])), (most_chunks, inside))
        return inside is not None and int(graph.regions.labels[source]) not in inside

    def _regions_leading_to(self, goal: int, most_chunks: int) -> Steps[set[int] | None]:
        graph, grid = self.graph, self.graph.surface.grid
        holding = grid.chunks_near(graph.middle(goal), 0.0)
        while len(around := grid.chunks_around(holding)) <= most_chunks:
            keys = around.tolist()
            while missing := [key for key in keys if key not in graph.chunks]:
                for first in range(0, len(missing), _CHUNKS_IN_STEP):
                    graph.add(
                        [key for key in missing[first : first + _CHUNKS_IN_STEP] if key not in graph.chunks]
                    )
                    yield
            lists = [graph.regions_in[key] for key in keys]
            among, marked = np.concatenate(lists), np.zeros(len(graph.graph.floors), np.bool_)
            marked[graph.regions.labels[goal]] = True
            mark_ways_in(graph.graph, graph.regions, among, marked)
            more = np.union1d(holding, np.repeat(around, list(map(len, lists)))[marked[among]])
            if len(more) == len(holding):
                return set(among[marked[among]].tolist())
            holding = more
            yield
        return None
