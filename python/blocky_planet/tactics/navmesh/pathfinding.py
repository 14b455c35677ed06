"""Shortest walks over a WalkMesh. Z is up here.

The search steps between a few points on each portal, since middles alone mislead on a baked mesh's long, thin
triangles. A funnel then pulls the walk tight within the triangles that the search went through.
"""

from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.colliders.geometry import corner, nearest_on_triangle
from blocky_planet.tactics.colliders.tree import COUNT, FIRST, SKIP, is_near
from blocky_planet.tactics.navmesh.mesh import WalkMesh
from blocky_planet.util.arrays import Flags, Floats, Ints
from blocky_planet.util.heap import remove_first, sift_up
from blocky_planet.util.vec3 import distance_between, load_row, minus, plus, store_row

_REACH = 2.0
_STOPS = 7
"""Points on each portal. Stop s of portal p is numbered p * _STOPS + s."""
# The search's walks are longer than the tight ones, so a flood goes a little past its limit.
_SLACK = 1.25


class _Graph(NamedTuple):
    portals: Floats
    portal_triangles: Ints
    exits: Ints
    first_exits: Ints


class _Search(NamedTuple):
    """A row for each stop."""

    costs: Floats
    parents: Ints
    entered: Ints
    """The triangle on the far side of its portal."""
    heap: Ints
    heap_keys: Floats
    heap_places: Ints
    """-1 unless it is in the heap."""


def route(mesh: WalkMesh, start: Floats, end: Floats) -> tuple[Floats, Flags] | None:
    """The ends and a point on each portal between, and whether the walk turns at each."""
    lengths, points, turns = _walks(mesh, start, end[None], np.inf, aimed=True)
    return (points[::-1], turns[::-1]) if np.isfinite(lengths[0]) else None


def route_lengths(mesh: WalkMesh, start: Floats, ends: Floats, limit: float) -> Floats:
    lengths = _walks(mesh, start, ends, limit * _SLACK + _REACH, aimed=len(ends) == 1)[0]
    return np.where(lengths <= limit, lengths, np.inf)


def _walks(
    mesh: WalkMesh, start: Floats, ends: Floats, limit: float, aimed: bool
) -> tuple[Floats, Floats, Flags]:
    """The length of each walk, and the points of the last one from its end to its start."""
    places = np.concatenate([start[None], ends])
    homes = np.full(len(places), -1, np.int64)
    _locate(*mesh.tree, mesh.triangles, places, homes)
    graph = _Graph(mesh.portals, mesh.portal_triangles, mesh.exits, mesh.first_exits)
    stops, most = len(mesh.portals) * _STOPS, len(mesh.portals) * _STOPS + 2
    parents, entered, heap = np.empty((3, stops), np.int64)
    search = _Search(
        np.full(stops, np.inf), parents, entered, heap, np.empty(stops), np.full(stops, -1, np.int64)
    )
    lengths, points, turns = np.full(len(ends), np.inf), np.empty((most, 3)), np.empty(most, np.bool_)
    count = 0
    if homes[0] >= 0 and (homes[1:] >= 0).any():
        _spread(graph, search, places, homes, float(limit), aimed)
        count = _trace(graph, search, places, homes, np.empty((most, 2, 3)), points, turns, lengths)
    return lengths, points[:count], turns[:count]


@kernel
def _locate(boxes: Floats, links: Ints, order: Ints, triangles: Floats, places: Floats, homes: Ints) -> None:
    """Moves each place to the nearest triangle within reach."""
    for index in range(len(places)):
        place, reach, node = load_row(places, index), _REACH, 0
        while node < len(links):
            if not is_near(boxes, node, place, reach):
                node = links[node, SKIP]
                continue
            if links[node, COUNT]:
                triangle = order[links[node, FIRST]]
                nearest = nearest_on_triangle(triangles, triangle, place)
                if distance_between(nearest, place) <= reach:
                    reach, homes[index] = distance_between(nearest, place), triangle
                    store_row(places, index, nearest)
            node += 1


@inline
def _position(portals: Floats, stop: int) -> Triple:
    right = corner(portals, stop // _STOPS, 0)
    share = 0.005 + 0.99 * (stop % _STOPS) / (_STOPS - 1)
    return plus(right, minus(corner(portals, stop // _STOPS, 1), right), share)


@kernel
def _spread(graph: _Graph, search: _Search, places: Floats, homes: Ints, limit: float, aimed: bool) -> None:
    """Searches from the first place, by A* to the second if `aimed`, or else by Dijkstra's algorithm."""
    stop, triangle, here, cost, size = -1, homes[0], load_row(places, 0), 0.0, 0
    while not (aimed and triangle == homes[1]):
        for index in range(graph.first_exits[triangle], graph.first_exits[triangle + 1]):
            portal = graph.exits[index]
            if portal == stop // _STOPS:
                continue
            beyond = graph.portal_triangles[portal, 0] + graph.portal_triangles[portal, 1] - triangle
            for onward in range(portal * _STOPS, (portal + 1) * _STOPS):
                there = _position(graph.portals, onward)
                total = cost + distance_between(here, there)
                if total >= search.costs[onward] - 1e-9:
                    continue
                search.costs[onward], search.parents[onward], search.entered[onward] = total, stop, beyond
                place = search.heap_places[onward]
                if place < 0:
                    place, size = size, size + 1
                estimate = total + (distance_between(there, load_row(places, 1)) if aimed else 0.0)
                sift_up(search.heap, search.heap_keys, search.heap_places, place, onward, estimate)
        if size == 0 or search.heap_keys[0] > limit:
            return
        stop = search.heap[0]
        size -= 1
        remove_first(search.heap, search.heap_keys, search.heap_places, size)
        triangle, here, cost = search.entered[stop], _position(graph.portals, stop), search.costs[stop]


@inline
def _leftness(apex: Triple, toward: Triple, point: Triple) -> float:
    return (toward[0] - apex[0]) * (point[1] - apex[1]) - (toward[1] - apex[1]) * (point[0] - apex[0])


@inner
def _next_turn(gates: Floats, count: int, at: int, apex: Triple) -> tuple[int, Triple]:
    """Narrows a funnel from the apex, gate by gate, until one side crosses the other."""
    right, left, right_at, left_at = apex, apex, at, at
    for gate in range(at + 1, count):
        new_right, new_left = corner(gates, gate, 0), corner(gates, gate, 1)
        detour = (
            distance_between(apex, new_right)
            + distance_between(apex, new_left)
            - distance_between(new_right, new_left)
        )
        if left_at == at and gate < count - 1 and detour < 1e-9:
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
def _pull_tight(gates: Floats, count: int, points: Floats, turns: Flags) -> float:
    """Finds where the walk passes each gate, and returns its length. The first and last gate are points."""
    at, apex, length = 0, corner(gates, 0, 0), 0.0
    store_row(points, 0, apex)
    turns[0] = True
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
            turns[gate] = gate == turn_at
            length += distance_between(load_row(points, gate - 1), crossing)
        at, apex = turn_at, turn
    return length


@kernel
def _trace(
    graph: _Graph,
    search: _Search,
    places: Floats,
    homes: Ints,
    gates: Floats,
    points: Floats,
    turns: Flags,
    lengths: Floats,
) -> int:
    """Follows the search back from each end, and returns how many points the last walk has."""
    count = 0
    for end in range(1, len(places)):
        home, stop, least = homes[end], -1, np.inf
        if home < 0:
            continue
        if home != homes[0]:
            for index in range(graph.first_exits[home], graph.first_exits[home + 1]):
                for last in range(graph.exits[index] * _STOPS, (graph.exits[index] + 1) * _STOPS):
                    cost = search.costs[last] + distance_between(
                        _position(graph.portals, last), load_row(places, end)
                    )
                    if cost < least and search.entered[last] == home:
                        stop, least = last, cost
            if stop < 0:
                continue
        for side in range(2):
            store_row(gates[0], side, load_row(places, end))
        count = 1
        while stop >= 0:
            portal = stop // _STOPS
            swapped = int(graph.portal_triangles[portal, 0] != search.entered[stop])
            for side in range(2):
                store_row(gates[count], side, corner(graph.portals, portal, side ^ swapped))
            stop, count = search.parents[stop], count + 1
        for side in range(2):
            store_row(gates[count], side, load_row(places, 0))
        count += 1
        lengths[end - 1] = _pull_tight(gates, count, points, turns)
    return count
