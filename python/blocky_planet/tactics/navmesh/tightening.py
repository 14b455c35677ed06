"""Pulls a walk tight. Z is up here.

A funnel does so within the triangles that a search went through. That can leave a bend at a corner of
triangles in open ground, so a path is then also tried for short cuts.
"""

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.tactics.colliders.geometry import corner
from blocky_planet.tactics.navmesh.locating import nearest_in_plan
from blocky_planet.tactics.navmesh.mesh import Graph
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import distance_between, load_row, minus, plus, store_row

STRAIGHT, TURN, LINK = range(3)
"""What a walk does at a point. At LINK, it takes a link to the next one."""

_MOST_TURNS_CUT = 6
_SAME_FLOOR = 0.5


@inline
def _leftness(apex: Triple, toward: Triple, point: Triple) -> float:
    return (toward[0] - apex[0]) * (point[1] - apex[1]) - (toward[1] - apex[1]) * (point[0] - apex[0])


@inline
def _lies_between(point: Triple, right: Triple, left: Triple) -> bool:
    """In plan, since the two sides of a seam need not be at one height."""
    inwards = (right[0] - point[0]) * (left[0] - point[0]) + (right[1] - point[1]) * (left[1] - point[1])
    return inwards <= 1e-12 and abs(_leftness(point, right, left)) < 1e-7


@inner
def _next_turn(gates: Floats, count: int, at: int, apex: Triple) -> tuple[int, Triple]:
    """Narrows a funnel from the apex, gate by gate, until one side crosses the other."""
    right, left, right_at, left_at = apex, apex, at, at
    for gate in range(at + 1, count):
        new_right, new_left = corner(gates, gate, 0), corner(gates, gate, 1)
        if left_at == at and gate < count - 1 and _lies_between(apex, new_right, new_left):
            continue  # The apex lies on this gate, which so limits nothing.
        if _leftness(apex, left, new_right) > 0:
            return left_at, left
        if _leftness(apex, right, new_left) < 0:
            return right_at, right
        if _leftness(apex, right, new_right) >= 0:
            right, right_at = new_right, gate
        if _leftness(apex, left, new_left) <= 0:
            left, left_at = new_left, gate
    return count - 1, corner(gates, count - 1, 0)


@inner
def pull_tight(gates: Floats, at: int, count: int, points: Floats, marks: Ints) -> float:
    """Finds where the walk passes each gate from `at` on, and its length. The outer two gates are points."""
    apex, length = corner(gates, at, 0), 0.0
    store_row(points, at, apex)
    while at < count - 1:
        turn_at, turn = _next_turn(gates, count, at, apex)
        for gate in range(at + 1, turn_at + 1):
            right, left = corner(gates, gate, 0), corner(gates, gate, 1)
            before, after = _leftness(apex, turn, right), _leftness(apex, turn, left)
            crossing = load_row(points, gate - 1)
            if gate == turn_at:
                crossing = turn
            elif after - before > 1e-9:
                crossing = plus(right, minus(left, right), min(max(before / (before - after), 0.0), 1.0))
            store_row(points, gate, crossing)
            marks[gate] = TURN if gate == turn_at else STRAIGHT
            length += distance_between(load_row(points, gate - 1), crossing)
        at, apex = turn_at, turn
    return length


@inner
def cross_mesh(
    graph: Graph, triangles: Floats, triangle: int, start: Triple, end: Triple, crossings: Floats
) -> int:
    """Follows a straight line over the mesh. Returns how many portals it crosses, or -1 if it leaves it."""
    for count in range(len(crossings)):
        nearest, squared = nearest_in_plan(triangles, triangle, end)
        if squared < 1e-12:
            return count if abs(nearest[2] - end[2]) < _SAME_FLOOR else -1
        beyond = -1
        for index in range(graph.first_exits[triangle], graph.first_exits[triangle + 1]):
            portal, side = graph.exits[index] >> 1, graph.exits[index] & 1
            right, left = corner(graph.portals, portal, side), corner(graph.portals, portal, 1 - side)
            before, after = _leftness(start, end, right), _leftness(start, end, left)
            is_crossed = (
                before < 1e-9 and after > -1e-9 and after > before and _leftness(right, left, end) < 0
            )
            if is_crossed and portal < graph.first_link:
                beyond = graph.portal_triangles[portal, 1 - side]
                store_row(crossings, count, plus(right, minus(left, right), before / (before - after)))
        if beyond < 0:
            break
        triangle = beyond
    return -1


@inner
def cut_short(
    graph: Graph, triangles: Floats, walk: tuple[Floats, Ints, Ints], cut: tuple[Floats, Ints]
) -> int:
    """From each turn, goes straight to the farthest of the next few that it can.

    A walk is its points, what it does at each, and the triangle in which it goes on from there.
    """
    (points, marks, homes), (new_points, new_marks), at, count = walk, cut, 0, 0
    while at < len(points):
        store_row(new_points, count, load_row(points, at))
        new_marks[count], count = marks[at], count + 1
        last, turns = at, 0
        while (
            marks[at] == TURN and marks[last] != LINK and last < len(points) - 1 and turns <= _MOST_TURNS_CUT
        ):
            last += 1
            turns += marks[last] != STRAIGHT
        # What is left of the walk must still fit.
        crossings, crossed = new_points[count : len(new_points) - len(points) + at], -1
        while turns > 1 and crossed < 0:
            if marks[last] != STRAIGHT:
                start, end = load_row(points, at), load_row(points, last)
                crossed, turns = cross_mesh(graph, triangles, homes[at], start, end, crossings), turns - 1
            last -= crossed < 0
        for _ in range(crossed):
            new_marks[count], count = STRAIGHT, count + 1
        at = last if crossed >= 0 else at + 1
    return count
