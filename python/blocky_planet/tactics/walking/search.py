"""Searches of the graph: a flood to many floors, and A* to one."""

import math
from typing import Any, NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel, unsigned
from blocky_planet.tactics.walking.floors import MOVES
from blocky_planet.tactics.walking.graph import (
    BY_PROP,
    GONE,
    NOWHERE,
    Graph,
    Nodes,
    PlainGraph,
    named_graph,
    want_chunk,
)
from blocky_planet.tactics.walking.snapping import snap
from blocky_planet.util.arrays import Flags, Floats, Floats32, Ints
from blocky_planet.util.heap import remove_first, sift_up
from blocky_planet.util.vec3 import distance_between, dot, load_row

# The flood's queue is a ring of buckets, and a deeper drop than they span waits in the last.
_BUCKETS, _BUCKETS_PER_METRE, _BUCKET_SIZE = 16, 2, 1 << 15
# The items of `counts`.
_SEEN, _QUEUED, _EXPANDED = range(3)


class GraphSearch(NamedTuple):
    """The buffers of a search. `seen` lists the nodes that must be reset before the next one."""

    walked: Floats32
    closed: Flags
    parents: Nodes
    seen: Nodes
    queue: Nodes
    priorities: Floats
    buckets: Nodes
    filled: Ints
    counts: Ints


def new_search(capacity: int, old: GraphSearch | None = None) -> GraphSearch:
    search = GraphSearch(
        np.full(capacity, np.inf, np.float32),
        np.zeros(capacity, np.bool_),
        np.empty(capacity, np.int32),
        np.empty(capacity + 1, np.int32),
        np.empty(capacity, np.int32),
        np.empty(capacity),
        np.empty(_BUCKETS * _BUCKET_SIZE, np.int32),
        np.zeros(_BUCKETS, np.int64),
        np.zeros(3, np.int64),
    )
    if old is not None:
        for name, kept in old._asdict().items():
            getattr(search, name)[: len(kept)] = kept
    return search


@kernel
def forget(search: GraphSearch) -> None:
    for index in range(search.counts[_SEEN]):
        search.walked[search.seen[index]], search.closed[search.seen[index]] = math.inf, False
    search.counts[_SEEN] = search.counts[_QUEUED] = search.counts[_EXPANDED] = 0


@inline
def _spread(graph: Graph, search: GraphSearch, node: int, ring: int, limit: float) -> None:
    """A node that is reached by a shorter way is opened again, so the order within a bucket is free."""
    walked = search.walked[node]
    for way in range(MOVES):
        target = unsigned(graph.moves[node, way])
        before, after = search.walked[target], walked + graph.costs[node, way]
        if after < before and after <= limit:
            search.walked[target] = after
            search.closed[target] = False
            bucket = unsigned(
                max(min(int(after * _BUCKETS_PER_METRE), ring + _BUCKETS - 1), ring) & _BUCKETS - 1
            )
            if search.filled[bucket] < _BUCKET_SIZE:
                search.buckets[unsigned(int(bucket) * _BUCKET_SIZE + search.filled[bucket])] = target
                search.filled[bucket] += 1
            if before == math.inf:
                search.seen[unsigned(search.counts[_SEEN])] = target
                search.counts[_SEEN] += 1


@inline
def _is_known(search: GraphSearch, node: int, ring: int) -> bool:
    return node == NOWHERE or bool(search.walked[node] * _BUCKETS_PER_METRE < ring + 1)


@kernel
def flood(
    plain_graph: PlainGraph,
    plain_search: tuple[Any, ...],
    origin: Triple,
    ends: Floats,
    limit: float,
    nodes: Ints,
    are_settled: bool,
    distances: Floats,
) -> bool:
    """The walk to each end. It stops once all are known.

    Unless `nodes` are settled already, it fills them in first, and returns False if that needs rays.
    """
    graph, search = named_graph(plain_graph), GraphSearch(*plain_search)
    if not (are_settled or snap(graph, origin, ends, limit, nodes)):
        return False
    start = nodes[0]
    for bucket in range(_BUCKETS):
        search.filled[bucket] = 0
    search.walked[start], search.seen[0], search.buckets[0] = 0.0, start, start
    search.counts[_SEEN] = search.filled[0] = 1
    known = 0
    for ring in range(int(limit * _BUCKETS_PER_METRE) + 1 if start != NOWHERE else 0):
        bucket, index = ring & _BUCKETS - 1, 0
        while index < search.filled[bucket]:
            node = unsigned(search.buckets[bucket * _BUCKET_SIZE + index])
            index += 1
            if not search.closed[node]:
                search.closed[node] = True
                if graph.states[node] >= BY_PROP:
                    _spread(graph, search, node, ring, limit)
                elif graph.states[node] == GONE:
                    want_chunk(graph, graph.floors[node])
        search.filled[bucket] = 0
        while known < len(nodes) and _is_known(search, nodes[known], ring):
            known += 1
        if known == len(nodes):
            break
    for row in range(len(ends)):
        node = nodes[row + 1]
        distance = max(search.walked[node], distance_between(origin, load_row(ends, row)))
        distances[row] = distance if node != NOWHERE and distance <= limit else math.inf
    forget(search)
    return True


@inline
def _push(search: GraphSearch, node: int, priority: float) -> None:
    sift_up(search.queue, search.priorities, None, search.counts[_QUEUED], node, priority)
    search.counts[_QUEUED] += 1


@inner
def _estimate(here: Triple, goal: Triple, greed: float) -> float:
    """The straight line, which no way beats; or with greed, a multiple of the way round the planet."""
    straight = distance_between(here, goal)
    if greed == 1:
        return straight
    radii = math.sqrt(dot(here, here) * dot(goal, goal))
    arc = math.acos(min(max(dot(here, goal) / radii, -1.0), 1.0)) * math.sqrt(dot(goal, goal))
    return greed * max(straight, arc)


@kernel
def find_way(graph: Graph, search: GraphSearch, start: int, goal: int, greed: float, budget: int) -> int:
    """A*, which goes on where it stopped if it wanted a chunk. It gives up after `budget` floors.

    Returns how many nodes the way has, or 0, and lists them from the goal back in `search.queue`.
    Once it has ended, the search is ready for the next.
    """
    if search.counts[_SEEN] == 0:
        search.walked[start], search.parents[start], search.seen[0] = 0.0, NOWHERE, start
        search.counts[_SEEN] = 1
        _push(search, start, 0.0)
    while 0 < search.counts[_QUEUED] < len(search.queue) - MOVES and search.counts[_EXPANDED] < budget:
        node = int(search.queue[0])
        if node == goal:
            count = 0
            while node != NOWHERE:
                search.queue[count], node = node, search.parents[node]
                count += 1
            forget(search)
            return count
        if graph.states[node] == GONE and want_chunk(graph, graph.floors[node]):
            return 0
        search.counts[_QUEUED] -= 1
        remove_first(search.queue, search.priorities, None, search.counts[_QUEUED])
        if search.closed[node] or graph.states[node] < BY_PROP:
            continue
        search.closed[node] = True
        search.counts[_EXPANDED] += 1
        for way in range(MOVES):
            target, walked = graph.moves[node, way], search.walked[node] + graph.costs[node, way]
            if walked < search.walked[target] and not search.closed[target]:
                if search.walked[target] == math.inf:
                    search.seen[search.counts[_SEEN]] = target
                    search.counts[_SEEN] += 1
                search.walked[target], search.parents[target] = walked, node
                left = _estimate(load_row(graph.middles, target), load_row(graph.middles, goal), greed)
                _push(search, target, walked + left)
    forget(search)
    return 0
