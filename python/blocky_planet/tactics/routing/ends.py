"""Finds the floors that the start and the goal of a route on a planet stand for."""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.tactics.routing.graph import RouteGraph
from blocky_planet.tactics.routing.route import HOVER, LONGEST_FALL, NEAR_ENOUGH
from blocky_planet.tactics.walking.floors import LOWEST_LAYER
from blocky_planet.tactics.walking.graph import NOWHERE
from blocky_planet.tactics.walking.snapping import floor_afloat
from blocky_planet.util.vec3 import length, scaled

_ANKLE = 0.1
_PLUMB = 0.05
_DEEPEST_DIVE = 64
_HIGHEST_GOAL = 12.0


class End(NamedTuple):
    """One end of a route."""

    node: int
    """NOWHERE if the body has no floor for it."""
    feet: Triple
    is_exact: bool = True
    """False if the floor is only the nearest to it."""


def start_at(graph: RouteGraph, point: Triple) -> End:
    """A body that is under water comes up, and one that is in the air comes down."""
    node, feet = graph.floor_at(point)
    if node == NOWHERE and graph.surface.gait.swims and is_in_water(graph, point):
        layer = int(length(point))
        node = graph.run(lambda: floor_afloat(graph.graph, point, layer, layer + _DEEPEST_DIVE))
        feet = graph.feet_on(node) if node != NOWHERE else feet
    return _below(graph, point, LONGEST_FALL) if node == NOWHERE else End(node, feet)


def goal_at(graph: RouteGraph, point: Triple) -> End:
    node, feet = graph.floor_at(point)
    if node != NOWHERE and (math.dist(feet, point) <= NEAR_ENOUGH or _is_plumb(feet, point)):
        return End(node, feet)
    below = _below(graph, point, HOVER)
    if below.node != NOWHERE:
        return below
    return End(node, feet, False) if node != NOWHERE else End(NOWHERE, _lowered(graph, below.feet))


def is_in_water(graph: RouteGraph, point: Triple) -> bool:
    planet, height = graph.ground.planet, length(point)
    if not LOWEST_LAYER < height < planet.grid.ceiling - 1:
        return False
    name = planet.get_block(planet.grid.address_at(scaled(point, 1 + _ANKLE / height)))
    return bool(planet.library.water_level[planet.library.id_of(name)])


def _lowered(graph: RouteGraph, point: Triple) -> Triple:
    """From high in the sky, half of the planet is about as near, and a search would spread over it all."""
    height = length(point)
    top = min(height, graph.ground.planet.editor.empty_above + 1.0)
    if top <= LOWEST_LAYER:
        return point
    up = np.array([point]) / height
    gap = float(graph.ground.cast(up * top, -up, np.array([min(top, LONGEST_FALL)])).distances[0])
    lowered = top - gap + _HIGHEST_GOAL if gap < math.inf else top
    return scaled(point, lowered / height) if lowered < height else point


def _is_plumb(feet: Triple, point: Triple) -> bool:
    return math.dist(scaled(feet, length(point) / length(feet)), point) < _PLUMB


def _below(graph: RouteGraph, point: Triple, depth: float) -> End:
    """With no floor for the body there, its feet are still on whatever is below the point."""
    height = length(point)
    if not LOWEST_LAYER < height < graph.surface.grid.ceiling + depth:
        return End(NOWHERE, point)
    up = np.array([point]) / height
    gap = float(graph.ground.cast(up * (height + _ANKLE), -up, np.array([depth + _ANKLE])).distances[0])
    bottom = max(height + _ANKLE - min(gap, depth + _ANKLE), LOWEST_LAYER)
    if graph.surface.gait.swims:
        afloat = graph.run(lambda: floor_afloat(graph.graph, point, int(bottom + 0.5), int(height + 0.5)))
        if afloat != NOWHERE:
            return End(*graph.floor_at(scaled(point, length(graph.middle(afloat)) / height)))
    if not 0 < gap < math.inf:
        return End(NOWHERE, point)
    below = scaled(point, bottom / height)
    node, feet = graph.floor_at(below)
    return End(node, feet, math.dist(feet, below) <= NEAR_ENOUGH)
