"""Shortest walks over a WalkMesh. Z is up here.

The search steps between a few points on each portal, since middles alone mislead on a baked mesh's long, thin
triangles. The walk is then pulled tight.
"""

import math
import threading
from typing import Any, NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.colliders.geometry import corner
from blocky_planet.tactics.navmesh.floors import Floors
from blocky_planet.tactics.navmesh.laying import laid
from blocky_planet.tactics.navmesh.locating import LOOSE_REACH, REACH, Site, locate, site_of, turned
from blocky_planet.tactics.navmesh.mesh import STOPS, Graph, WalkMesh
from blocky_planet.tactics.navmesh.tightening import LINK, TURN, cross_mesh, pull_tight
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.heap import remove_first, sift_up
from blocky_planet.util.vec3 import distance_between, load_row, store_row

# The search's walks are longer than the tight ones, so a flood goes a little past its limit.
_SLACK = 1.25
# Up to this many ends, a search aimed at each costs less than one flood.
_FEW_ENDS = 8
# What the search notes of each stop. The rest means nothing unless the stamp is this search's.
_STAMP, _PARENT, _ENTERED = range(3)
# And of each end: its triangle, the next end in that, and the last stop on the way to it.
_HOME, _NEXT_END, _LAST_STOP = range(3)


class _Scratch(NamedTuple):
    """Kept between searches, and never cleared, so that a search costs no more on a large level."""

    stamp: Ints
    costs: Floats
    notes: Ints
    heap: Ints
    heap_keys: Floats
    heap_places: Ints
    """-1 unless the stop is in the heap."""
    first_ends: Ints
    """For each triangle, 1 more than the first end in it. It is all 0 between searches."""
    gates: Floats
    points: Floats
    marks: Ints
    homes: Ints


class _Ends(NamedTuple):
    points: Floats
    """On the mesh."""
    notes: Ints
    lengths: Floats


class Pathfinder:
    """Finds walks on one mesh, from any thread. It takes places in the source's space."""

    def __init__(self, mesh: WalkMesh, floors: Floors, body: Body, probe: Body) -> None:
        self._mesh, self._local = mesh, threading.local()
        farthest = float(mesh.traits[:, REACH].max(initial=0))
        props = tuple(floors.props.arrays)
        site = (*mesh.tree, mesh.triangles), mesh.traits, farthest, props, floors.axes, tuple(probe)
        self._arrays, self._body = (site, tuple(mesh.graph)), tuple(body)

    def path(self, start: Triple, end: Triple) -> Floats | None:
        lengths, count = self._search(start, np.array([end]), math.inf, True)
        if lengths[0] == math.inf:
            return None
        walk = tuple(column[:count][::-1].copy() for column in self._local.scratch[-3:])
        return laid(self._arrays, self._body, walk, lengths[0], (start, end))

    def lengths(self, start: Triple, ends: Floats, limit: float) -> Floats:
        return self._search(start, ends, limit, False)[0]

    def _search(self, start: Triple, ends: Floats, limit: float, is_loose: bool) -> tuple[Floats, int]:
        try:
            scratch = self._local.scratch
        except AttributeError:
            scratch = self._local.scratch = tuple(_new_scratch(self._mesh))
        found = np.empty(ends.shape), np.empty(ends.shape, np.int64), np.empty(len(ends))
        return found[2], _walk(self._arrays, scratch, start, ends, limit, is_loose, found)


def _new_scratch(mesh: WalkMesh) -> _Scratch:
    """The system gives memory only to the parts of these that get used."""
    stops = len(mesh.graph.stops)
    return _Scratch(
        stamp=np.zeros(1, np.int64),
        costs=np.empty(stops),
        notes=np.zeros((stops, 3), np.int64),
        heap=np.empty(stops, np.int64),
        heap_keys=np.empty(stops),
        heap_places=np.empty(stops, np.int64),
        first_ends=np.zeros(len(mesh.triangles), np.int64),
        gates=np.empty((stops + 2, 2, 3)),
        points=np.empty((stops + 2, 3)),
        marks=np.empty(stops + 2, np.int64),
        homes=np.empty(stops + 2, np.int64),
    )


@kernel
def _walk(
    arrays: Any, buffers: Any, start: Triple, places: Floats, limit: float, is_loose: bool, found: Any
) -> int:
    """Writes the length of each walk, and returns how many points the last has, from its end to its start."""
    site, graph, scratch = site_of(arrays[0]), Graph(*arrays[1]), _Scratch(*buffers)
    # A literal True would have `locate` compiled twice.
    home, here = locate(site, turned(site.axes, start), len(places) >= 0)
    count, batch = 0, 1 if len(places) <= _FEW_ENDS else len(places)
    for first in range(0, len(places), batch):
        rows = slice(first, first + batch)
        ends = _Ends(found[0][rows], found[1][rows], found[2][rows])
        count = _walk_to(site, graph, scratch, home, here, places[rows], limit, is_loose, ends)
    return count


@inline
def _walk_to(
    site: Site,
    graph: Graph,
    scratch: _Scratch,
    home: int,
    here: Triple,
    places: Floats,
    limit: float,
    is_loose: bool,
    ends: _Ends,
) -> int:
    waiting, count = 0, 0
    for end in range(len(places)):
        place = turned(site.axes, load_row(places, end))
        ends.notes[end, _HOME], ends.lengths[end] = -1, np.inf
        if home < 0 or not distance_between(place, here) <= limit + 2 * LOOSE_REACH:
            continue
        triangle, point = locate(site, place, is_loose)
        if triangle < 0 or graph.islands[triangle] != graph.islands[home]:
            continue
        store_row(ends.points, end, point)
        # A length needs no search where the way is straight. A path does, for its points.
        crossed = -1 if is_loose else cross_mesh(graph, site.mesh[3], home, here, point, scratch.points)
        if crossed >= 0:
            ends.lengths[end] = _length_through(here, scratch.points, crossed, point)
        else:
            ends.notes[end, _HOME], ends.notes[end, _NEXT_END] = triangle, scratch.first_ends[triangle] - 1
            scratch.first_ends[triangle], waiting = end + 1, waiting + 1
    if waiting:
        _spread(graph, scratch, ends, home, here, waiting, limit * _SLACK + LOOSE_REACH)
    for end in range(len(places)):
        is_searched, length = ends.notes[end, _HOME] >= 0, ends.lengths[end]
        if is_searched:
            scratch.first_ends[ends.notes[end, _HOME]] = 0
        if length < np.inf:
            point, place = load_row(ends.points, end), turned(site.axes, load_row(places, end))
            if is_searched:
                length, count = _trace(graph, scratch, here, point, ends.notes[end, _LAST_STOP])
                scratch.homes[0], scratch.homes[count - 1] = ends.notes[end, _HOME], home
            length += math.sqrt((place[0] - point[0]) ** 2 + (place[1] - point[1]) ** 2)
            ends.lengths[end] = length if length <= limit else np.inf
    return count


@inline
def _length_through(start: Triple, points: Floats, count: int, end: Triple) -> float:
    length = 0.0
    for index in range(count):
        length, start = length + distance_between(start, load_row(points, index)), load_row(points, index)
    return length + distance_between(start, end)


@inline
def _box_round(ends: _Ends) -> tuple[Triple, Triple]:
    low, high = (np.inf, np.inf, np.inf), (-np.inf, -np.inf, -np.inf)
    for end in range(len(ends.points)):
        if ends.notes[end, _HOME] >= 0:
            x, y, z = load_row(ends.points, end)
            low = min(low[0], x), min(low[1], y), min(low[2], z)
            high = max(high[0], x), max(high[1], y), max(high[2], z)
    return low, high


@inline
def _distance_to_box(point: Triple, low: Triple, high: Triple) -> float:
    x, y, z = point
    inside = min(max(x, low[0]), high[0]), min(max(y, low[1]), high[1]), min(max(z, low[2]), high[2])
    return distance_between(point, inside)


@inner
def _spread(
    graph: Graph, scratch: _Scratch, ends: _Ends, triangle: int, here: Triple, waiting: int, limit: float
) -> None:
    """Searches by A* towards the box round the ends, until no end can be reached any sooner."""
    costs, notes, heap, keys, heap_places = scratch[1:6]
    scratch.stamp[0] += 1
    stamp, (low, high) = scratch.stamp[0], _box_round(ends)
    stop, cost, size = -1, 0.0, 0
    while True:
        end, was_waiting = scratch.first_ends[triangle] - 1, waiting
        while end >= 0:
            total = cost + distance_between(here, load_row(ends.points, end))
            if total < ends.lengths[end] - 1e-9:
                waiting -= ends.lengths[end] == np.inf
                ends.lengths[end], ends.notes[end, _LAST_STOP] = total, stop
            end = ends.notes[end, _NEXT_END]
        if was_waiting and not waiting:
            longest = 0.0
            for end in range(len(ends.lengths)):
                longest = max(longest, ends.lengths[end]) if ends.notes[end, _HOME] >= 0 else longest
            limit = min(limit, longest - 1e-9)
        for index in range(graph.first_exits[triangle], graph.first_exits[triangle + 1]):
            portal, side = graph.exits[index] >> 1, graph.exits[index] & 1
            if portal == stop // STOPS:
                continue
            first, last, origin, spent = portal * STOPS, (portal + 1) * STOPS, here, cost
            if portal >= graph.first_link:
                first, last, origin = first + side, first + side + 1, corner(graph.portals, portal, side)
                spent += distance_between(here, origin)
            for onward in range(first, last):
                if notes[onward, _STAMP] != stamp:
                    notes[onward, _STAMP], costs[onward], heap_places[onward] = stamp, np.inf, -1
                there = load_row(graph.stops, onward)
                total = spent + distance_between(origin, there)
                if total >= costs[onward] - 1e-9:
                    continue
                estimate, place = total + _distance_to_box(there, low, high), heap_places[onward]
                if estimate > limit:
                    continue
                costs[onward], notes[onward, _PARENT] = total, stop
                notes[onward, _ENTERED] = graph.portal_triangles[portal, 1 - side]
                if place < 0:
                    place, size = size, size + 1
                sift_up(heap, keys, heap_places, place, onward, estimate)
        if size == 0 or keys[0] > limit:
            return
        stop = heap[0]
        size -= 1
        remove_first(heap, keys, heap_places, size)
        triangle, here, cost = notes[stop, _ENTERED], load_row(graph.stops, stop), costs[stop]


@inline
def _set_gate(gates: Floats, gate: int, right: Triple, left: Triple) -> int:
    for axis in range(3):
        gates[gate, 0, axis], gates[gate, 1, axis] = right[axis], left[axis]
    return gate + 1


@inner
def _trace(graph: Graph, scratch: _Scratch, start: Triple, end: Triple, stop: int) -> tuple[float, int]:
    """Follows the search back from an end, and returns the walk's length and how many points it has."""
    gates, points, marks = scratch[7:10]
    first, count, length = 0, _set_gate(gates, 0, end, end), 0.0
    marks[0] = TURN
    while stop >= 0:
        portal = stop // STOPS
        side = int(graph.portal_triangles[portal, 0] != scratch.notes[stop, _ENTERED])
        one, other = corner(graph.portals, portal, side), corner(graph.portals, portal, 1 - side)
        scratch.homes[count] = scratch.notes[stop, _ENTERED]
        if portal >= graph.first_link:
            count = _set_gate(gates, count, one, one)
            length += pull_tight(gates, first, count, points, marks) + distance_between(one, other)
            first, marks[count], one = count, LINK, other
        count, stop = _set_gate(gates, count, one, other), scratch.notes[stop, _PARENT]
    count = _set_gate(gates, count, start, start)
    return length + pull_tight(gates, first, count, points, marks), count
