"""Searches of the graph: a flood to many floors, and A* to one."""

import math
from typing import Any, NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel, unsigned
from blocky_planet.tactics.walking.floors import AFLOAT, MOVES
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
# The items of `counts`. LAST is the goal once that is found, and until then the node that is nearest to it.
_SEEN, QUEUED, EXPANDED, LAST = range(4)
# The items of `nearest`: that node's score, the priority at which patience ends, and the present one.
_SCORE, _LAST_PRIORITY, _PRIORITY = range(3)
# Of two floors that are about as near to a goal, this picks the one with the shorter walk.
_WALK_WEIGHT = 0.05

FOUND, PAUSED, SPENT, ENDED = range(-1, -5, -1)
"""How a search stands. SPENT is out of budget, and ENDED is out of floors or of patience."""
ANY_DRY = -1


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
    nearest: Floats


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
        np.zeros(4, np.int64),
        np.zeros(3),
    )
    if old is not None:
        # A flood is never paused, so its buckets hold nothing to keep.
        for name, kept in old._replace(buckets=old.buckets[:0])._asdict().items():
            getattr(search, name)[: len(kept)] = kept
    return search


@kernel
def forget(search: GraphSearch) -> None:
    for index in range(search.counts[_SEEN]):
        search.walked[search.seen[index]], search.closed[search.seen[index]] = math.inf, False
    search.counts[_SEEN] = search.counts[QUEUED] = search.counts[EXPANDED] = 0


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


class Aim(NamedTuple):
    """What a search by A* looks for. On the way, it notes the floor that is nearest to `point`."""

    goal: int
    """A node, ANY_DRY, or NOWHERE to look only for that nearest floor."""
    point: Triple
    greed: float
    """With 1, it finds the shortest way. With more, it is quicker."""
    budget: int
    """How many nodes it may expand."""
    patience: float = math.inf
    """It stops when it has looked this many metres, and twice the gap that is left, for a nearer floor."""


@inline
def push(search: GraphSearch, node: int, priority: float) -> None:
    """A full queue drops the node. It has room for every node, so that takes very many repeats."""
    if search.counts[QUEUED] < len(search.queue):
        sift_up(search.queue, search.priorities, None, search.counts[QUEUED], node, priority)
        search.counts[QUEUED] += 1


@inline
def _estimate(here: Triple, goal: Triple, greed: float) -> float:
    """The straight line, which no way beats; or with greed, a multiple of the way round the planet."""
    straight = distance_between(here, goal)
    if greed == 1:
        return straight
    radii = max(math.sqrt(dot(here, here) * dot(goal, goal)), 1e-9)
    arc = math.acos(min(max(dot(here, goal) / radii, -1.0), 1.0)) * math.sqrt(dot(goal, goal))
    return greed * max(straight, arc)


@inline
def note_seen(search: GraphSearch, node: int) -> None:
    """Call it before a node is first given a finite `walked`, or is closed."""
    if search.walked[node] == math.inf:
        search.seen[search.counts[_SEEN]] = node
        search.counts[_SEEN] += 1


@inner
def reach(graph: Graph, search: GraphSearch, aim: Aim, parent: int, node: int, walked: float) -> None:
    """Queues a node to which a shorter way has been found."""
    note_seen(search, node)
    search.walked[node], search.parents[node] = walked, parent
    push(search, node, walked + _estimate(load_row(graph.middles, node), aim.point, aim.greed))


@inner
def take_next(graph: Graph, search: GraphSearch, aim: Aim) -> int:
    """Takes the first node from the queue, or returns why not: PAUSED for a chunk, SPENT or ENDED."""
    if search.counts[QUEUED] == 0 or search.priorities[0] > search.nearest[_LAST_PRIORITY]:
        return ENDED
    if search.counts[EXPANDED] >= aim.budget:
        return SPENT
    node = int(search.queue[0])
    if graph.states[node] == GONE and want_chunk(graph, graph.floors[node]):
        return PAUSED
    search.nearest[_PRIORITY] = search.priorities[0]
    search.counts[QUEUED] -= 1
    remove_first(search.queue, search.priorities, None, search.counts[QUEUED])
    return node


@inline
def note_expanded(graph: Graph, search: GraphSearch, aim: Aim, node: int) -> None:
    search.counts[EXPANDED] += 1
    gap = distance_between(load_row(graph.middles, node), aim.point)
    score = gap + _WALK_WEIGHT * search.walked[node]
    if score < search.nearest[_SCORE]:
        search.counts[LAST], search.nearest[_SCORE] = node, score
        search.nearest[_LAST_PRIORITY] = search.nearest[_PRIORITY] + aim.patience + 2 * gap


@kernel
def begin(search: GraphSearch, start: int) -> None:
    forget(search)
    note_seen(search, start)
    search.walked[start], search.parents[start], search.counts[LAST] = 0.0, NOWHERE, start
    search.nearest[_SCORE] = search.nearest[_LAST_PRIORITY] = math.inf
    push(search, start, 0.0)


@kernel
def find_way(graph: Graph, search: GraphSearch, aim: Aim, steps: int) -> int:
    """Goes on with an A* search for so many steps. Returns FOUND, PAUSED, SPENT or ENDED."""
    for _ in range(steps):
        node = take_next(graph, search, aim)
        if node < 0:
            return node
        if search.closed[node] or graph.states[node] < BY_PROP:
            continue
        if node == aim.goal or (aim.goal == ANY_DRY and not graph.sides[node] & AFLOAT):
            search.counts[LAST] = node
            return FOUND
        search.closed[node] = True
        note_expanded(graph, search, aim, node)
        for way in range(MOVES):
            target, walked = int(graph.moves[node, way]), search.walked[node] + graph.costs[node, way]
            if walked < search.walked[target] and not search.closed[target]:
                reach(graph, search, aim, node, target, float(walked))
    return PAUSED


@kernel
def _trace_back(search: GraphSearch) -> int:
    count, node = 0, search.counts[LAST]
    while node != NOWHERE:
        search.queue[count], node = node, search.parents[node]
        count += 1
    return count


def way_found(search: GraphSearch) -> Nodes:
    """The nodes from the start to the goal, or else to the nearest floor. This ends the search."""
    return search.queue[: _trace_back(search)][::-1].copy()
