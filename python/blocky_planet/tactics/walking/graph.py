"""The floors that searches have come to so far, numbered, with the moves between them.

A kernel that reaches a chunk which is not in the graph yet notes it in `wanted`, and is called again.
"""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell, cell_towards
from blocky_planet.grid.chunks import key_of_cell
from blocky_planet.grid.layout import Layout, shell_side
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.walking.floors import (
    AFLOAT,
    BRINK,
    CROUCHED,
    LOW,
    LOWEST_LAYER,
    MOVES,
    NO_MOVE,
    OPENS,
    middle_of,
    pack,
    unpack,
)
from blocky_planet.tactics.walking.gait import Gait
from blocky_planet.util.arrays import Flags, Floats, Floats32, Ints, Keys
from blocky_planet.util.vec3 import distance_between, dot, load_row, store_row

Nodes = NDArray[np.int32]

NOWHERE = 0
# A node's state. A GONE one is no floor any more, unless its chunk is still to be added. One that is UNEVEN
# counts as BY_PROP, since a body cannot stand just anywhere on that either.
GONE, IN_PROP, BY_PROP, OPEN = range(4)
# The items of `counts`.
NODES, WANTED = range(2)
# A chunk has a node too, under its key and this bit, to say whether it has been added.
_CHUNK = 1 << 62
_MOST_WANTED = 256
SLOW_GOING = 2.5
"""What a metre costs afloat, crouched, or along the brink of a prop."""
_DOOR_COST = 2.0
MOST_RAISED = 0.51
"""Feet belong to the layer that they are no farther above than this, so the top of a slab is in its cell."""


class Ways(NamedTuple):
    """A chunk's `Survey` as the graph takes it, with each floor's state and the moves that are cut."""

    floors: Keys
    sides: Ints
    moves: Keys
    states: NDArray[np.uint8]
    cut: Flags


class Graph(NamedTuple):
    """The navigation graph of a planet, in the arrays that the search kernels read.

    `slots` is a hash table of nodes. A move that is missing, or that is cut, has an infinite cost.
    """

    layout: Layout
    gait: Gait
    slots: Nodes
    floors: Keys
    states: NDArray[np.uint8]
    sides: Ints
    middles: Floats
    moves: Nodes
    costs: Floats32
    wanted: Keys
    counts: Ints


PlainGraph = tuple[tuple[Any, ...], tuple[Any, ...], tuple[Any, ...]]
"""A Graph as plain tuples, which cost a kernel's call far less than named ones."""


def plain_graph(graph: Graph) -> PlainGraph:
    return tuple(graph.layout), tuple(graph.gait), graph[2:]


@inline
def named_graph(graph: PlainGraph) -> Graph:
    return Graph(Layout(*graph[0]), Gait(*graph[1]), *graph[2])


def new_graph(layout: Layout, gait: Gait, capacity: int, old: Graph | None = None) -> Graph:
    """`capacity` is a power of two."""
    graph = Graph(
        layout,
        gait,
        np.zeros(2 * capacity, np.int32),
        np.zeros(capacity, np.int64),
        np.zeros(capacity, np.uint8),
        np.zeros(capacity, np.int64),
        np.zeros((capacity, 3)),
        np.zeros((capacity, MOVES), np.int32),
        np.zeros((capacity, MOVES), np.float32),
        np.zeros(_MOST_WANTED, np.int64),
        np.array([NOWHERE + 1, 0]),
    )
    if old is not None:
        for name in Graph._fields[3:]:
            getattr(graph, name)[: len(getattr(old, name))] = getattr(old, name)
    _rehash(graph.slots, graph.floors, graph.counts[NODES])
    return graph


@inline
def _slot_of(slots: Nodes, floors: Keys, floor: int) -> int:
    last = len(slots) - 1
    slot = ((floor ^ floor >> 29) * 0x2545F4914F6CDD1D >> 36) & last
    while slots[slot] != NOWHERE and floors[slots[slot]] != floor:
        slot = (slot + 1) & last
    return slot


@kernel
def _rehash(slots: Nodes, floors: Keys, count: int) -> None:
    for node in range(NOWHERE + 1, count):
        slots[_slot_of(slots, floors, floors[node])] = node


@inline
def node_for(graph: Graph, floor: int) -> int:
    """The node of a cell. If it has none, it gets one that is GONE, for which there must be room."""
    slot = _slot_of(graph.slots, graph.floors, floor)
    if graph.slots[slot] == NOWHERE:
        node = graph.slots[slot] = graph.counts[NODES]
        graph.counts[NODES] += 1
        graph.floors[node] = floor
        if floor < _CHUNK:
            store_row(graph.middles, node, middle_of(graph.layout, floor))
    return int(graph.slots[slot])


@kernel
def add_chunk(graph: Graph, key: int, ways: Ways, nodes: Ints) -> None:
    """Fills `nodes` with those of the floors, and last the chunk's. There must be room for them all."""
    for row in range(len(nodes)):
        nodes[row] = node_for(graph, ways.floors[row] if row < len(ways.floors) else key | _CHUNK)
    graph.states[nodes[-1]] = OPEN
    for row in range(len(ways.floors)):
        node = nodes[row]
        graph.states[node] = ways.states[row]
        graph.sides[node] = ways.sides[row]
        for way in range(MOVES):
            target, cost = NOWHERE, math.inf
            if ways.moves[row, way] != NO_MOVE:
                target = node_for(graph, ways.moves[row, way])
                if not ways.cut[row, way]:
                    cost = distance_between(load_row(graph.middles, node), load_row(graph.middles, target))
                if ways.sides[row] & (AFLOAT | CROUCHED | BRINK | 1 << LOW + way):
                    cost *= SLOW_GOING
                cost += _DOOR_COST * (ways.sides[row] >> OPENS + way & 1)
            graph.moves[node, way], graph.costs[node, way] = target, cost


@inner
def want_chunk(graph: Graph, floor: int) -> bool:
    """Asks for the chunk of a floor, and returns True, unless it has been added."""
    key = key_of_cell(graph.layout, unpack(floor))
    if graph.states[graph.slots[_slot_of(graph.slots, graph.floors, key | _CHUNK)]] != GONE:
        return False
    for index in range(graph.counts[WANTED]):
        if graph.wanted[index] == key:
            return True
    if graph.counts[WANTED] < _MOST_WANTED:
        graph.wanted[graph.counts[WANTED]] = key
        graph.counts[WANTED] += 1
    return True


@inner
def node_in(graph: Graph, cell: Cell) -> int:
    node = int(graph.slots[_slot_of(graph.slots, graph.floors, pack(cell))])
    if graph.states[node] != GONE:
        return node
    want_chunk(graph, pack(cell))
    return NOWHERE


@inline
def can_have_floors(layout: Layout, layer: int) -> bool:
    return LOWEST_LAYER <= layer < shell_side(layout, layout.shell_count - 1)


@inline
def layer_of(point: Triple) -> int:
    return int(math.sqrt(dot(point, point)) + (1 - MOST_RAISED))


@inner
def node_towards(graph: Graph, direction: Triple, layer: int) -> int:
    if not can_have_floors(graph.layout, layer):
        return NOWHERE
    return node_in(graph, cell_towards(graph.layout, direction, layer))
