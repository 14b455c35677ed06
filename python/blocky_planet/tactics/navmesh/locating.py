"""Finds the triangle that a place belongs to. Z is up here, except in the props."""

import math
from typing import Any, NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.colliders.geometry import area_vector, corner, nearest_on_triangle
from blocky_planet.tactics.colliders.probes import PropArrays, props_obstruct, trace_props
from blocky_planet.tactics.colliders.tree import COUNT, FIRST, SKIP, Tree
from blocky_planet.tactics.navmesh.floors import ABOVE, ASIDE, BELOW
from blocky_planet.tactics.stops import SOLID
from blocky_planet.util.arrays import Floats, Ints, plain_floats
from blocky_planet.util.vec3 import distance_between, dot, load_row, minus, plus, scaled, store_row, unit

LOOSE_REACH = 2.0
MESH_ERROR = 1.2
"""The most that a lowered mesh lies above or below its floor."""
REACH, CLIMB, HAS_FLOOR = TRAITS = range(3)
"""For each triangle: how far off it an end may lie, its region's highest step, and 1 if it has colliders."""

_DOWN = (0.0, 0.0, -1.0)
_SAME_FLOOR = 0.15
_STRIDE = 0.2
_STEEPEST = 0.6
_KNEE = 0.3
_MOST_TRIES = 6
# Among triangles that are near in plan, height counts for little, since a mesh is rough.
_HEIGHT_WEIGHT = 0.2

Triangles = tuple[Floats, Ints, Ints, Floats]
"""A tree's three arrays, and the triangles."""


class Site(NamedTuple):
    """A mesh among its props, for one body."""

    mesh: Triangles
    traits: Floats
    farthest: float
    """The largest REACH."""
    props: PropArrays
    axes: Floats
    probe: Body
    """What must fit all the way from the mesh to a place beside it, with the body's own steps."""


@inline
def site_of(plain: Any) -> Site:
    """From plain tuples, since a named one takes microseconds to pass to a kernel."""
    mesh, traits, farthest, props, axes, probe = plain
    return Site(mesh, traits, farthest, PropArrays(*props), axes, Body(*probe))


def nearest_points(
    tree: Tree, triangles: Floats, places: Floats, reach: float, height: float = 0.0
) -> tuple[Ints, Floats]:
    """The nearest triangle within reach of each place, or -1, and the point on it.

    With a `height`, the reach is measured in plan, to what is no more than that above or below.
    """
    homes, points = np.empty(len(places), np.int64), plain_floats(places).copy()
    _find_nearest((*tree, triangles), float(reach), float(height), points, homes)
    return homes, points


@kernel
def _find_nearest(mesh: Triangles, reach: float, height: float, points: Floats, homes: Ints) -> None:
    for index in range(len(points)):
        homes[index], point, _ = _nearest(mesh, load_row(points, index), reach, height, -1.0)
        store_row(points, index, point)


@inline
def turned(axes: Floats, vector: Triple) -> Triple:
    """From the source's space to that where Z is up."""
    return dot(load_row(axes, 0), vector), dot(load_row(axes, 1), vector), dot(load_row(axes, 2), vector)


@inline
def turned_back(axes: Floats, vector: Triple) -> Triple:
    east = scaled(load_row(axes, 0), vector[0])
    return plus(plus(east, load_row(axes, 1), vector[1]), load_row(axes, 2), vector[2])


@inline
def is_beside(boxes: Floats, node: int, place: Triple, reach: float, height: float) -> bool:
    return bool(
        boxes[node, 0, 0] - reach <= place[0] <= boxes[node, 1, 0] + reach
        and boxes[node, 0, 1] - reach <= place[1] <= boxes[node, 1, 1] + reach
        and boxes[node, 0, 2] - height <= place[2] <= boxes[node, 1, 2] + height
    )


@inline
def nearest_in_plan(triangles: Floats, index: int, place: Triple) -> tuple[Triple, float]:
    """The point, and its squared distance in plan."""
    nearest, least = place, np.inf
    for side in range(3):
        start = corner(triangles, index, side)
        edge, offset = minus(corner(triangles, index, (side + 1) % 3), start), minus(place, start)
        if edge[0] * offset[1] - edge[1] * offset[0] < 0:
            share = (offset[0] * edge[0] + offset[1] * edge[1]) / (edge[0] * edge[0] + edge[1] * edge[1])
            point = plus(start, edge, min(max(share, 0.0), 1.0))
            squared = (point[0] - place[0]) ** 2 + (point[1] - place[1]) ** 2
            if squared < least:
                nearest, least = point, squared
    if least < np.inf:
        return nearest, least
    normal = area_vector(triangles, index)
    rise = dot(minus(corner(triangles, index, 0), place), normal) / normal[2]
    return (place[0], place[1], place[2] + rise), 0.0


@inner
def _nearest(
    mesh: Triangles, place: Triple, reach: float, height: float, beyond: float
) -> tuple[int, Triple, float]:
    """The nearest triangle that is farther than `beyond`, the point on it, and how far that is."""
    boxes, links, order, triangles = mesh
    home, nearest, least, node = -1, place, np.inf, 0
    while node < len(links):
        if not is_beside(boxes, node, place, reach, height if height else reach):
            node = links[node, SKIP]
            continue
        if links[node, COUNT]:
            triangle = order[links[node, FIRST]]
            if height:
                point, squared = nearest_in_plan(triangles, triangle, place)
                rise = abs(point[2] - place[2])
                is_near = squared <= reach * reach and rise <= height
                distance = math.sqrt(squared + (_HEIGHT_WEIGHT * rise) ** 2)
            else:
                point = nearest_on_triangle(triangles, triangle, place)
                distance = distance_between(point, place)
                is_near = distance <= reach
            if is_near and beyond < distance < least:
                home, nearest, least, reach = triangle, point, distance, min(reach, distance)
        node += 1
    return home, nearest, least


@inner
def _cast(site: Site, origin: Triple, direction: Triple, length: float) -> tuple[float, float]:
    """The distance, which is infinite for a miss, and the upward part of the normal."""
    distance, normal, prop = trace_props(
        site.props,
        SOLID,
        turned_back(site.axes, plus(origin, ASIDE)),
        turned_back(site.axes, direction),
        length,
    )
    return distance if prop >= 0 else np.inf, dot(normal, load_row(site.axes, 2))


@inline
def dropped(site: Site, point: Triple) -> tuple[Triple, bool]:
    """The floor under a point of the mesh, or else the point, and whether there is one."""
    gap = _cast(site, plus(point, _DOWN, -ABOVE), _DOWN, ABOVE + BELOW)[0]
    return (plus(point, _DOWN, gap - ABOVE), True) if 0 < gap < np.inf else (point, False)


@inner
def _wall_between(site: Site, start: Triple, end: Triple) -> float:
    """How far from the start a wall is, at a height that is above both places."""
    height = max(start[2], end[2]) + min(site.probe.height / 2, 0.5)
    way = end[0] - start[0], end[1] - start[1], 0.0
    return _cast(site, (start[0], start[1], height), unit(way, _DOWN), math.hypot(way[0], way[1]))[0]


@inner
def leads_to(site: Site, probe: Body, home: int, start: Triple, feet: Triple) -> bool:
    """Whether the body can walk straight from a point of the mesh to a place beside it."""
    way, climb = minus(feet, start), site.traits[home, CLIMB]
    distance, has_floor = math.hypot(way[0], way[1]), site.traits[home, HAS_FLOOR] > 0
    if not has_floor and distance > 1e-3 and abs(way[2]) > ABOVE:
        return False
    floor, is_found = dropped(site, start)
    first = height = floor[2] if has_floor and is_found else feet[2]
    strides = math.ceil(distance / _STRIDE - 1e-3)
    for stride in range(1, strides + 1):
        x, y, _ = plus(start, way, stride / strides)
        if has_floor:
            above = climb + _STRIDE
            gap, upness = _cast(site, (x, y, height + above), _DOWN, 2 * above)
            if not (0 < gap < np.inf and upness > _STEEPEST):
                return False
            rise, slope = above - gap, _STRIDE * math.sqrt(max(1 - upness * upness, 0.0)) / upness + 0.01
            if not -min(probe.max_drop, climb) - slope <= rise <= min(probe.step_height, climb) + slope:
                return False
            height += rise
        lifted = turned_back(site.axes, (x, y, height + _SAME_FLOOR))
        if stride < strides and props_obstruct(site.props, probe, lifted, load_row(site.axes, 2)):
            return False
    if abs(height - feet[2]) > _SAME_FLOOR:
        return False
    start = start[0], start[1], first
    return strides == 0 or min(_wall_between(site, start, feet), _wall_between(site, feet, start)) == np.inf


@inner
def locate(site: Site, place: Triple, is_loose: bool) -> tuple[int, Triple]:
    """The triangle from which a place can be walked to, or -1, and the point where that walk starts.

    A loose place may instead go to any floor nearby, up or down a ledge, but not through a wall.
    """
    home, point, _ = _nearest(site.mesh, place, 1e-6, _SAME_FLOOR, -1.0)
    if home >= 0:
        return home, point
    gap = _cast(site, plus(place, _DOWN, -_KNEE), _DOWN, _KNEE + LOOSE_REACH)[0]
    feet, distance = plus(place, _DOWN, gap - _KNEE) if 0 < gap < np.inf else place, -1.0
    for _ in range(_MOST_TRIES):
        home, point, distance = _nearest(site.mesh, feet, site.farthest, MESH_ERROR, distance + 1e-9)
        if home < 0:
            break
        is_near = math.hypot(point[0] - feet[0], point[1] - feet[1]) <= site.traits[home, REACH]
        if is_near and leads_to(site, site.probe, home, point, feet):
            return home, point
    distance = -1.0
    for _ in range(_MOST_TRIES if is_loose else 0):
        home, point, distance = _nearest(site.mesh, place, LOOSE_REACH, 0.0, distance + 1e-9)
        if home < 0 or not 0 < _wall_between(site, place, point) < np.inf:
            return home, point
    return -1, place
