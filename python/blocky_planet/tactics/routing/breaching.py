"""Decides where digging beats walking, and fells pillars that no stairs lead up."""

import math
import time

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.tactics.routing import digging
from blocky_planet.tactics.routing.ends import End
from blocky_planet.tactics.routing.graph import RouteGraph
from blocky_planet.tactics.routing.legs import blocks_between, holds, route_of
from blocky_planet.tactics.routing.route import Move, Route, Steps, joined, route_along
from blocky_planet.tactics.routing.searches import Searcher, Way
from blocky_planet.tactics.walking.floors import LOWEST_LAYER
from blocky_planet.tactics.walking.graph import NOWHERE, Nodes
from blocky_planet.tactics.walking.search import FOUND, SPENT, Aim
from blocky_planet.util.vec3 import angle_between, length, scaled
from blocky_planet.util.vec3_rows import lengths_of, units_of

# Up to this far, the cheapest way is looked for among those that stray no farther than the detour.
_EXACT_WITHIN, _DETOUR, _BUDGET = 96.0, 48.0, 25_000
_FAR_GREED, _SHORT_CUT_BUDGET_PER_METRE = 1.5, 30
# Points of toughness in a metre of tunnel: through stone, and then for a large body or the hardest blocks.
_TUNNELS, _GREEDY_BUDGET = (6.0, 80.0), 10_000
# A long walk that is no more than this many times the straight line is left as it is.
_DIRECT_ENOUGH = 1.3
# Of a long walk that falls short, so many floors at the end are planned again.
_LAST_FLOORS = 32
# The breach that a dearer search has found is offered to others, until a better one may have come up.
_WORTH_SHARING, _BREACH_SECONDS, _MOST_BREACHES = 3000, 10.0, 16
_HIGHEST_PILLAR, _BESIDE_PILLAR = 32.0, 2.5


def dig_nearby(
    searcher: Searcher, source: int, goal: End, cost: float, dig_cost: float, budget: int
) -> Steps[Way]:
    """Looks for the cheapest way, among those that cost less than `cost`."""
    graph, aim = searcher.graph, _aim(searcher.graph, goal, 1.0, budget)
    start = graph.middle(source)
    limits = digging.Limits(start, math.dist(start, aim.point) + _DETOUR, cost - 0.01)
    return searcher.by_digging(source, aim, limits, dig_cost)


def with_digging(searcher: Searcher, walk: Way, cost: float, goal: End, dig_cost: float) -> Steps[Way]:
    """A way that is cheaper than a walk, or that gets farther. Failing that, the walk."""
    graph, source = searcher.graph, int(walk.nodes[0])
    gap = math.dist(graph.middle(source), goal.feet)
    if walk.outcome == FOUND:
        metres = lengths_of(np.diff(graph.graph.middles[walk.nodes], axis=0)).sum()
        if gap > _EXACT_WITHIN and metres < _DIRECT_ENOUGH * _arc(graph.middle(source), goal.feet):
            return walk
        way, _ = yield from _dig(searcher, source, goal, cost, dig_cost)
        return way if way.outcome == FOUND else walk
    cell = _aim(graph, goal, 1.0, 0).goal
    if goal.node == NOWHERE and blocks_between(graph, goal.feet, goal.feet) is None:
        return walk
    if rest := (yield from _rest_of_breach(graph, (cell, dig_cost))):
        entry = int(rest.nodes[0])
        approach = yield from searcher.through_regions(source, End(entry, graph.middle(entry)))
        if approach.outcome == FOUND:
            return _after(approach.nodes[:-1], rest)
    # Those whose walks end in one region are stopped by the same thing.
    failure, shared = ("no breach", cell, int(graph.regions.labels[walk.nodes[-1]])), graph.shared
    if failure in shared:
        return walk
    first = 0 if gap <= _EXACT_WITHIN / 2 else max(len(walk.nodes) - _LAST_FLOORS, 0)
    way, expanded = yield from _dig(searcher, int(walk.nodes[first]), goal, math.inf, dig_cost)
    if way.outcome != FOUND and not _gains(graph, way, walk, goal):
        if graph.shared is shared:
            graph.share(failure, True)
        return walk
    if way.outcome == FOUND and expanded > _WORTH_SHARING:
        graph.breaches[cell, dig_cost] = way, time.monotonic()
        graph.breaches = dict([*graph.breaches.items()][-_MOST_BREACHES:])
    return _after(walk.nodes[:first], way)


def _rest_of_breach(graph: RouteGraph, key: tuple[int, float]) -> Steps[Way | None]:
    """A shared breach from the first place where there is still something to dig, if it can all be made.

    It outlasts edits, since those who dig it make them all the time.
    """
    way, found_at = graph.breaches.get(key, (None, 0.0))
    if way is None or time.monotonic() > found_at + _BREACH_SECONDS:
        return None
    for leg in np.flatnonzero(way.dug).tolist():
        start, end = graph.middle(way.nodes[leg - 1]), graph.middle(way.nodes[leg])
        if blocks_between(graph, start, end) != []:
            rest = Way(way.nodes[leg - 1 :], FOUND, way.dug[leg - 1 :])
            route = yield from route_of(graph, rest, start, None)
            return rest if (yield from holds(graph, route, 1, None)) else None
        yield
    return None


def felling(searcher: Searcher, start: End, goal: End) -> Steps[Route | None]:
    """The route to the foot of the pillar that a goal stands on, which then digs it from the top down."""
    graph, height = searcher.graph, length(goal.feet)
    planet, top = graph.ground.planet, round(height)
    if not LOWEST_LAYER < top < planet.grid.ceiling:
        return None
    up = np.array(goal.feet) / height
    east = units_of(np.cross(up, np.eye(3)[np.abs(up).argmin()]))
    origins = np.array([east, -east, np.cross(up, east), np.cross(east, up)]) * _BESIDE_PILLAR + goal.feet
    depths = graph.ground.cast(
        origins, -units_of(origins), np.full(4, min(_HIGHEST_PILLAR, top - 1.0))
    ).distances
    if not np.isfinite(depths).any() or (depth := float(depths[np.isfinite(depths)].max())) < 1:
        return None
    way = yield from searcher.through_regions(start.node, End(NOWHERE, scaled(goal.feet, 1 - depth / height)))
    feet = graph.middle(way.nodes[-1])
    foot = round(length(feet))
    if math.dist(scaled(goal.feet, foot / height), feet) > _BESIDE_PILLAR + graph.surface.gait.radius:
        return None
    middles = []
    for layer in range(top - 1, foot - 1, -1):
        address = planet.grid.address_at(scaled(goal.feet, (layer + 0.5) / length(goal.feet)))
        block = planet.library.id_of(planet.get_block(address))
        if not planet.library.solid[block] or planet.library.toughness[block] == math.inf:
            break
        middles.append(planet.grid.center(address))
    if not middles:
        return None
    route = yield from route_of(graph, way, start.feet, None)
    last = route_along(route.points[[-1, -1]], Move.DIG, False)
    return joined([route, last._replace(digs=np.array(middles), dig_legs=np.ones(len(middles), np.int64))])


def _dig(searcher: Searcher, source: int, goal: End, cost: float, dig_cost: float) -> Steps[tuple[Way, int]]:
    """Returns a way, and how many nodes that took. Deep in rock the cheapest costs too much to find."""
    graph, start = searcher.graph, searcher.graph.middle(source)
    anywhere = digging.Limits(start, math.inf, cost - 0.01)
    gap, is_needed = math.dist(start, goal.feet), cost == math.inf
    if gap <= _EXACT_WITHIN:
        way = yield from dig_nearby(searcher, source, goal, cost, dig_cost, _BUDGET)
    else:
        budget = _BUDGET if is_needed else min(int(_SHORT_CUT_BUDGET_PER_METRE * gap), _BUDGET // 4)
        way = yield from searcher.by_digging(
            source, _aim(graph, goal, _FAR_GREED, budget), anywhere, dig_cost
        )
    expanded = searcher.expanded
    for tunnel in _TUNNELS if is_needed else _TUNNELS[: gap <= _EXACT_WITHIN]:
        # The first search may have ended only because it kept near.
        if way.outcome == FOUND or (way.outcome != SPENT and not (is_needed and tunnel == _TUNNELS[0])):
            break
        aim = _aim(graph, goal, _FAR_GREED + tunnel * dig_cost, _GREEDY_BUDGET)
        way = yield from searcher.by_digging(source, aim, anywhere, dig_cost)
        expanded += searcher.expanded
    return way, expanded


def _aim(graph: RouteGraph, goal: End, greed: float, budget: int) -> Aim:
    """A goal with no floor for this body is in a cell that it may dig out."""
    graph.reserve(1)
    node = goal.node if goal.node != NOWHERE else digging.node_at(graph.graph, goal.feet)
    return Aim(node, goal.feet if node == NOWHERE else graph.middle(node), greed, budget)


def _gains(graph: RouteGraph, way: Way, walk: Way, goal: End) -> bool:
    """Whether a way that is not whole has broken out, and leads over open ground much nearer the goal."""
    left, left_by_walk = (math.dist(graph.middle(it.nodes[-1]), goal.feet) for it in (way, walk))
    return way.outcome == SPENT and way.dug is not None and not way.dug[-1] and left < left_by_walk - _DETOUR


def _after(walked: Nodes, way: Way) -> Way:
    dug = np.zeros(len(walked) + len(way.nodes), np.bool_)
    dug[len(walked) :] = False if way.dug is None else way.dug
    return Way(np.concatenate([walked, way.nodes]), way.outcome, dug)


def _arc(start: Triple, end: Triple) -> float:
    return max(angle_between(start, end) * length(start), math.dist(start, end))
