"""Plans and checks routes on a planet."""

import math
import weakref
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.tactics.routing import breaching, legs
from blocky_planet.tactics.routing.ends import End, goal_at, start_at
from blocky_planet.tactics.routing.graph import Gaits, RouteGraph, gaits_of
from blocky_planet.tactics.routing.route import Abilities, Route, Steps, joined
from blocky_planet.tactics.routing.router import Lane, NotQuickError
from blocky_planet.tactics.routing.searches import MOST_NODES, Searcher, Way
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.tactics.walking.graph import NOWHERE
from blocky_planet.tactics.walking.navigator import EXACT_WITHIN
from blocky_planet.tactics.walking.search import ANY_DRY, FOUND, SPENT, Aim
from blocky_planet.util.vec3 import level, plus, unit
from blocky_planet.util.vec3_rows import lengths_of

_MOST_GAITS = 16
_ASKEW = (0.36, 0.8011, 0.4782)
_QUICK_BUDGET, _ASHORE_BUDGET = 4000, 100_000
# So the nearest shore wins, unless one on the goal's side is almost as near.
_ASHORE_GREED = 0.5
# A search that has run out of budget goes on from its end, if that is this much nearer to the goal.
_PROGRESS = 32.0
# How often a route is planned again because the ground changed under its search.
_RETRIES = 3
_FIRST_FLOORS, _FEWEST_FIRST_FLOORS, _FIRST_GREED, _FIRST_BUDGET = 24, 4, 1.5, 100


class _Stamp(NamedTuple):
    """A route held at this version of a graph."""

    graph: "weakref.ref[RouteGraph]"
    version: int


class PlanetRouter:
    """Implements `Router`."""

    def __init__(self, ground: PlanetGround) -> None:
        self._ground = ground
        self._graphs: dict[Gaits, RouteGraph] = {}

    def plan(self, start: Triple, goal: Triple, abilities: Abilities, lane: Lane) -> Steps[Route | None]:
        """A very long route is made in stages, each of which may have a new graph. So memory is bounded."""
        pieces: list[Route] = []
        retries = _RETRIES
        while True:
            graph = self._graph_for(abilities)
            version, source, target = graph.version, start_at(graph, start), goal_at(graph, goal)
            if source.node != NOWHERE:
                piece, goes_on = yield from self._stage(graph, source, target, abilities.dig_cost, lane)
            elif not (pieces or abilities.can_swim) and (
                ashore := (yield from self._ashore(start, goal, abilities, lane))
            ):
                piece, goes_on = ashore, True
            else:
                return joined(pieces)._replace(reaches_goal=False) if pieces else None
            graph.catch_up()
            if graph.version != version and retries:
                is_sound = yield from legs.holds(graph, piece, 1, graph.changes_since(version))
                # An edit at the goal may have hidden it from the search.
                if not is_sound or (
                    not piece.reaches_goal and target.node != NOWHERE and not graph.is_floor(target.node)
                ):
                    retries -= 1
                    continue
            pieces.append(piece)
            if not goes_on:
                return joined(pieces)
            x, y, z = piece.points[-1].tolist()
            start = x, y, z

    def set_out(self, start: Triple, goal: Triple, abilities: Abilities) -> Steps[Route | None]:
        graph = self._graph_for(abilities)
        if (source := start_at(graph, start)).node == NOWHERE:
            return None
        # The straight line to the far side of a planet leads into the ground.
        up = unit(source.feet, (0.0, 1.0, 0.0))
        ahead = plus(source.feet, unit(level(goal, up), unit(level(_ASKEW, up), up)), 2.0 * _FIRST_FLOORS)
        aim = Aim(NOWHERE, ahead, _FIRST_GREED, _FIRST_BUDGET)
        searcher = Searcher(graph, Lane.QUICK)
        nodes = (yield from searcher.over_floors(source.node, aim)).nodes[:_FIRST_FLOORS]
        is_one_way = np.diff(lengths_of(graph.graph.middles[nodes])) < -graph.surface.gait.step - 0.5
        if is_one_way.any():
            back = searcher.aim_at(source, _FIRST_GREED, _QUICK_BUDGET // 2)
            if (yield from searcher.over_floors(int(nodes[-1]), back)).outcome != FOUND:
                nodes = nodes[: is_one_way.argmax() + 1]
        if len(nodes) < _FEWEST_FIRST_FLOORS:
            return None
        return (yield from legs.route_of(graph, Way(nodes, FOUND), source.feet, None))

    def check(self, route: Route, next_point: int, abilities: Abilities, stamp: object) -> Steps[object]:
        graph = self._graph_for(abilities)
        now = _Stamp(weakref.ref(graph), graph.version)
        changes = None
        if isinstance(stamp, _Stamp) and stamp.graph() is graph:
            changes = graph.changes_since(stamp.version)
        return now if (yield from legs.holds(graph, route, next_point, changes)) else None

    def _graph_for(self, abilities: Abilities) -> RouteGraph:
        """Those least lately used give way. A job that is under way keeps its own."""
        gaits, graphs = gaits_of(abilities), self._graphs
        graph = graphs.pop(gaits, None)
        if graph is None or graph.size > MOST_NODES:
            graph = RouteGraph(self._ground, gaits)
        while len(graphs) >= _MOST_GAITS or sum(other.size for other in graphs.values()) > MOST_NODES:
            del graphs[next(iter(graphs))]
        graphs[gaits] = graph
        graph.catch_up()
        return graph

    def _stage(
        self, graph: RouteGraph, start: End, goal: End, dig_cost: float, lane: Lane
    ) -> Steps[tuple[Route, bool]]:
        """Returns a route, and whether another stage should follow it."""
        searcher, gap = Searcher(graph, lane), math.dist(start.feet, goal.feet)
        if lane == Lane.QUICK:
            way = yield from _quick_way(searcher, start, goal, dig_cost)
        else:
            way = yield from searcher.through_regions(start.node, goal)
        is_far_along = math.dist(graph.middle(way.nodes[-1]), goal.feet) < gap - _PROGRESS
        if dig_cost and lane != Lane.QUICK and not (way.outcome == SPENT and is_far_along):
            cost = legs.describe(graph, way.nodes)[1]
            way = yield from breaching.with_digging(searcher, way, cost, goal, dig_cost)
            is_far_along = math.dist(graph.middle(way.nodes[-1]), goal.feet) < gap - _PROGRESS
        is_found, goes_on = way.outcome == FOUND, way.outcome == SPENT and is_far_along
        # A goal that had to be dug out may be in the middle of a block.
        last = goal.feet if is_found and goal.node != NOWHERE else None
        route = yield from legs.route_of(graph, way, start.feet, last)
        route = route._replace(reaches_goal=is_found and (goal.is_exact or goal.node == NOWHERE))
        if dig_cost and not (is_found or goes_on):
            route = (yield from breaching.felling(searcher, start, goal)) or route
        return route, goes_on

    def _ashore(self, start: Triple, goal: Triple, abilities: Abilities, lane: Lane) -> Steps[Route | None]:
        """The way out of deep water for a body that would never have gone in."""
        graph = self._graph_for(abilities._replace(can_swim=True))
        if (source := start_at(graph, start)).node == NOWHERE:
            return None
        aim = Aim(ANY_DRY, goal, _ASHORE_GREED, _QUICK_BUDGET if lane == Lane.QUICK else _ASHORE_BUDGET)
        way = yield from Searcher(graph, lane).over_floors(source.node, aim)
        if way.outcome == SPENT and lane == Lane.QUICK:
            raise NotQuickError
        return (yield from legs.route_of(graph, way, source.feet, None))


def _quick_way(searcher: Searcher, start: End, goal: End, dig_cost: float) -> Steps[Way]:
    if math.dist(start.feet, goal.feet) > EXACT_WITHIN:
        raise NotQuickError
    way = yield from searcher.over_floors(start.node, searcher.aim_at(goal, 1.0, _QUICK_BUDGET))
    if way.outcome == SPENT or (dig_cost and way.outcome != FOUND):
        raise NotQuickError
    if not dig_cost:
        return way
    cost = legs.describe(searcher.graph, way.nodes)[1]
    dug = yield from breaching.dig_nearby(searcher, start.node, goal, cost, dig_cost, _QUICK_BUDGET)
    if dug.outcome == SPENT:
        raise NotQuickError
    return dug if dug.outcome == FOUND else way
