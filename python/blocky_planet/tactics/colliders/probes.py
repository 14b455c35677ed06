"""Rays and bodies against a set of props, one at a time, for kernels."""

import math
from typing import NamedTuple

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.tactics.body import Body, standing
from blocky_planet.tactics.colliders.geometry import area_vector, corner, nearest_on_triangle
from blocky_planet.tactics.colliders.tree import COUNT, FIRST, SKIP, is_near
from blocky_planet.tactics.stops import SOLID
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import cross, distance_between, dot, minus, plus, scaled, unit

# The columns of a set's table of props.
NODE, NODES, TRIANGLE, CLOSED, TWO_SIDED, MATERIAL, STOPS = COLUMNS = range(7)
# No level has an edge that lines up with this.
_ASKEW = (0.36, 0.8011, 0.4782)
_SEAM = 1e-9
# A body is a stack of spheres, which starts high enough to clear slopes and stairs.
_KNEE, _KNEE_PER_RADIUS = 0.25, 0.45
_SPHERES_APART = 0.8
_RING = 8

_Mesh = tuple[Floats, Ints, Floats]


class PropArrays(NamedTuple):
    """A tree over the props, a row of `table` and `health` for each, and their own trees and triangles."""

    top_boxes: Floats
    top_links: Ints
    table: Ints
    health: Floats
    mesh: _Mesh


@inline
def _inverse(direction: Triple) -> Triple:
    """Inverts a direction. Zero gives a large number, since infinity could make a NaN in the box test."""
    x, y, z = direction
    return 1 / x if x else 1e300, 1 / y if y else 1e300, 1 / z if z else 1e300


@inline
def _enters(boxes: Floats, node: int, origin: Triple, inverse: Triple, length: float) -> bool:
    enter, leave = 0.0, length
    for axis in range(3):
        low = (boxes[node, 0, axis] - origin[axis]) * inverse[axis]
        high = (boxes[node, 1, axis] - origin[axis]) * inverse[axis]
        enter, leave = max(enter, min(low, high)), min(leave, max(low, high))
    return enter <= leave


@inline
def _meets(triangles: Floats, index: int, origin: Triple, direction: Triple, backs: bool) -> float:
    """Möller and Trumbore's test, with triangles a hair too large so that no ray slips between two."""
    first = corner(triangles, index, 0)
    side, other_side = minus(corner(triangles, index, 1), first), minus(corner(triangles, index, 2), first)
    across = cross(direction, other_side)
    facing = dot(side, across)
    if not (abs(facing) if backs else facing) > 1e-14:
        return math.inf
    offset = minus(origin, first)
    turned = cross(offset, side)
    u, v = dot(offset, across) / facing, dot(direction, turned) / facing
    reach = dot(other_side, turned) / facing
    return reach if u >= -_SEAM and v >= -_SEAM and u + v <= 1 + _SEAM and reach >= -1e-7 else math.inf


@inner
def _first_hit(
    table: Ints, prop: int, mesh: _Mesh, origin: Triple, direction: Triple, length: float, backs: bool
) -> tuple[float, int]:
    """The distance and the triangle, which is -1 for a miss."""
    boxes, links, triangles = mesh
    inverse, root = _inverse(direction), table[prop, NODE]
    node, found = root, -1
    while node < root + table[prop, NODES]:
        if not _enters(boxes, node, origin, inverse, length):
            node = root + links[node, SKIP]
            continue
        first = table[prop, TRIANGLE] + links[node, FIRST]
        for index in range(first, first + links[node, COUNT]):
            reach = _meets(triangles, index, origin, direction, backs)
            if reach <= length and reach < math.inf:
                length, found = max(reach, 0.0), index
        node += 1
    return length, found


@inline
def _contains(table: Ints, prop: int, mesh: _Mesh, point: Triple) -> bool:
    """Tests whether a point is in a closed prop. From there, a ray first meets the back of a triangle."""
    is_closed = table[prop, CLOSED] != 0
    if not (is_closed and is_near(mesh[0], table[prop, NODE], point, 0.0)):
        return False
    reach, index = _first_hit(table, prop, mesh, point, _ASKEW, math.inf, is_closed)
    return index >= 0 and reach > 1e-7 and dot(area_vector(mesh[2], index), _ASKEW) > 0


@inner
def trace_props(
    props: PropArrays, kind: int, origin: Triple, direction: Triple, length: float
) -> tuple[float, Triple, int]:
    """The distance, the normal and the prop, which is -1 for a miss. A ray from inside a prop hits at 0."""
    top_boxes, top_links, table, _, mesh = props
    inverse = _inverse(direction)
    node, struck, normal = 0, -1, direction
    while node < len(top_links):
        if not _enters(top_boxes, node, origin, inverse, length):
            node = top_links[node, SKIP]
            continue
        prop = top_links[node, FIRST]
        if top_links[node, COUNT] and table[prop, STOPS] >> kind & 1:
            if _contains(table, prop, mesh, origin):
                return 0.0, scaled(direction, -1.0), prop
            length, index = _first_hit(
                table, prop, mesh, origin, direction, length, table[prop, TWO_SIDED] != 0
            )
            if index >= 0:
                struck, normal = prop, area_vector(mesh[2], index)
        node += 1
    scale = math.copysign(1 / math.sqrt(dot(normal, normal)), -dot(normal, direction))
    return length, scaled(normal, scale), struck


@inner
def props_block(props: PropArrays, kind: int, origin: Triple, direction: Triple, length: float) -> bool:
    """Stops at any hit. As in Godot, a ray passes out of a prop that it starts in."""
    top_boxes, top_links, table, _, (boxes, links, triangles) = props
    inverse, top = _inverse(direction), 0
    while top < len(top_links):
        if not _enters(top_boxes, top, origin, inverse, length):
            top = top_links[top, SKIP]
            continue
        prop = top_links[top, FIRST]
        if top_links[top, COUNT] and table[prop, STOPS] >> kind & 1:
            node = root = table[prop, NODE]
            backs = table[prop, TWO_SIDED] != 0
            while node < root + table[prop, NODES]:
                if node != root and not _enters(boxes, node, origin, inverse, length):
                    node = root + links[node, SKIP]
                    continue
                first = table[prop, TRIANGLE] + links[node, FIRST]
                for index in range(first, first + links[node, COUNT]):
                    if _meets(triangles, index, origin, direction, backs) <= length:
                        return True
                node += 1
        top += 1
    return False


@inline
def _touches(table: Ints, prop: int, mesh: _Mesh, center: Triple, radius: float) -> bool:
    boxes, links, triangles = mesh
    node = root = table[prop, NODE]
    while node < root + table[prop, NODES]:
        if not is_near(boxes, node, center, radius):
            node = root + links[node, SKIP]
            continue
        first = table[prop, TRIANGLE] + links[node, FIRST]
        for index in range(first, first + links[node, COUNT]):
            if distance_between(nearest_on_triangle(triangles, index, center), center) < radius:
                return True
        node += 1
    return _contains(table, prop, mesh, center)


@inner
def _touch_sphere(props: PropArrays, center: Triple, radius: float) -> bool:
    top_boxes, top_links, table, _, mesh = props
    node = 0
    while node < len(top_links):
        if not is_near(top_boxes, node, center, radius):
            node = top_links[node, SKIP]
            continue
        prop = top_links[node, FIRST]
        is_solid_leaf = top_links[node, COUNT] != 0 and table[prop, STOPS] >> SOLID & 1 != 0
        if is_solid_leaf and _touches(table, prop, mesh, center, radius):
            return True
        node += 1
    return False


@inner
def props_obstruct(props: PropArrays, body: Body, feet: Triple, up: Triple) -> bool:
    """Whether a body that stands here overlaps a solid prop."""
    knee = min(max(standing(body, _KNEE), _KNEE_PER_RADIUS * body.radius), body.height / 4)
    radius = min(body.radius, (body.height - knee) / 2)
    lowest, span = knee + radius, body.height - knee - 2 * radius
    gaps = math.ceil(span / (radius * _SPHERES_APART) - 1e-9)
    for sphere in range(gaps + 1):
        if _touch_sphere(props, plus(feet, up, lowest + span * sphere / max(gaps, 1)), radius):
            return True
    # A squat body is wider than any sphere that it holds.
    east = unit(cross(up, _ASKEW), (1.0, 0.0, 0.0))
    for sphere in range(_RING if radius < body.radius else 0):
        angle = math.tau * sphere / _RING
        outwards = plus(scaled(east, math.cos(angle)), cross(up, east), math.sin(angle))
        if _touch_sphere(props, plus(plus(feet, up, lowest), outwards, body.radius - radius), radius):
            return True
    return False
