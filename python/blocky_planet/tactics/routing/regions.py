"""The coarse level of a long search. A region is floors of one chunk that can all be reached from each other.

It is named by one of its nodes. A search steps from the floor at which it entered a region straight to each
floor that the region leads to, so it is never wrong about what can be reached.
"""

import math
from typing import NamedTuple

from blocky_planet.grid.chunks import key_of_cell
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics.walking.floors import AFLOAT, CROUCHED, MOVES, unpack
from blocky_planet.tactics.walking.graph import BY_PROP, NOWHERE, SLOW_GOING, Graph, Nodes
from blocky_planet.tactics.walking.search import (
    FOUND,
    LAST,
    PAUSED,
    Aim,
    GraphSearch,
    note_expanded,
    note_seen,
    reach,
    take_next,
)
from blocky_planet.util.arrays import Flags, Ints
from blocky_planet.util.vec3 import distance_between, load_row

_SLOW = AFLOAT | CROUCHED
# In place of a walk, for a node that is closed only as the name of its region.
_SEEN_ONLY = 1e30


class Regions(NamedTuple):
    """A row for each node. Those of a node that is no floor mean nothing."""

    labels: Nodes
    """The region that it is in."""
    borders: Nodes
    """Leads from a region's own node through all those of its floors that have a move out of it."""


@inline
def _root(labels: Nodes, node: int) -> int:
    while labels[node] != node:
        labels[node] = labels[labels[node]]
        node = int(labels[node])
    return node


@inline
def _is_in(graph: Graph, node: int, key: int) -> bool:
    return bool(
        graph.states[node] >= BY_PROP and key_of_cell(graph.layout, unpack(graph.floors[node])) == key
    )


@inline
def _leads_to(graph: Graph, node: int, target: int) -> bool:
    is_open = False
    for way in range(MOVES):
        is_open |= graph.moves[node, way] == target and graph.costs[node, way] < math.inf
    return is_open


@kernel
def find_regions(graph: Graph, regions: Regions, key: int, nodes: Ints, found: Ints) -> int:
    """Labels the floors of a chunk, lists its regions, and returns how many there are."""
    labels, borders = regions
    for node in nodes:
        labels[node], borders[node] = node, NOWHERE
    for node in nodes:
        for way in range(MOVES if graph.states[node] >= BY_PROP else 0):
            target = int(graph.moves[node, way])
            if target > node and graph.costs[node, way] < math.inf and _is_in(graph, target, key):
                own, other = _root(labels, node), _root(labels, target)
                is_alike = not (graph.sides[node] ^ graph.sides[target]) & _SLOW
                if own != other and is_alike and _leads_to(graph, target, node):
                    labels[max(own, other)] = min(own, other)
    count = 0
    for node in nodes:
        labels[node] = _root(labels, node)
    for node in nodes:
        region = labels[node]
        if region == node:
            found[count] = node
            count += graph.states[node] >= BY_PROP
            continue
        for way in range(MOVES):
            target = int(graph.moves[node, way])
            if graph.costs[node, way] < math.inf and not (
                labels[target] == region and _is_in(graph, target, key)
            ):
                borders[node], borders[region] = borders[region], node
                break
    return count


@inline
def _is_among(ordered: Ints, item: int) -> bool:
    low, high = 0, len(ordered)
    while low < high:
        middle = (low + high) >> 1
        if ordered[middle] < item:
            low = middle + 1
        else:
            high = middle
    return low < len(ordered) and bool(ordered[low] == item)


@kernel
def cross_regions(
    graph: Graph, search: GraphSearch, aim: Aim, steps: int, regions: Regions, known: Ints
) -> int:
    """Like `find_way`. It ends in the goal's region, or in one of the `known`, which are in order."""
    labels, borders = regions
    for _ in range(steps):
        entry = take_next(graph, search, aim)
        if entry < 0:
            return entry
        region = int(labels[entry])
        if graph.states[entry] < BY_PROP or search.closed[region]:
            continue
        if (aim.goal != NOWHERE and region == labels[aim.goal]) or _is_among(known, region):
            search.counts[LAST] = entry
            return FOUND
        note_expanded(graph, search, aim, entry)
        note_seen(search, region)
        search.closed[region] = True
        search.walked[region] = min(search.walked[region], _SEEN_ONLY)
        here, rate = load_row(graph.middles, entry), SLOW_GOING if graph.sides[entry] & _SLOW else 1.0
        node = region
        while node != NOWHERE:
            inside = search.walked[entry] + rate * distance_between(here, load_row(graph.middles, node))
            for way in range(MOVES):
                target, walked = int(graph.moves[node, way]), inside + graph.costs[node, way]
                is_done = graph.states[target] >= BY_PROP and search.closed[labels[target]]
                if walked < search.walked[target] and not is_done:
                    reach(graph, search, aim, entry, target, walked)
            node = int(borders[node])
    return PAUSED


@kernel
def mark_ways_in(graph: Graph, regions: Regions, among: Ints, marked: Flags) -> None:
    """Marks those regions among some from which one that is marked can be reached."""
    labels, borders = regions
    has_grown = True
    while has_grown:
        has_grown = False
        for region in among:
            node = region
            while node != NOWHERE and not marked[region]:
                for way in range(MOVES):
                    target = graph.moves[node, way]
                    if graph.costs[node, way] < math.inf and graph.states[target] >= BY_PROP:
                        marked[region] |= marked[labels[target]]
                has_grown |= marked[region]
                node = int(borders[node])
