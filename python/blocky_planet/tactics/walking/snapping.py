"""Finds the floor from which each end of a walk is reached. It is never one beyond a wall."""

import math

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import cell_towards
from blocky_planet.grid.layout import Layout, index_at_slope, shell_of_layer, shell_side, wall_slope
from blocky_planet.grid.sectors import NO_SECTOR, into_sector, sector_of, wrap
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.colliders.probes import trace_props
from blocky_planet.tactics.scene import Scene, trace, up_at
from blocky_planet.tactics.stops import SOLID
from blocky_planet.tactics.walking.floors import AFLOAT, BY_SHAPE, RAISED, unpack
from blocky_planet.tactics.walking.graph import (
    BY_PROP,
    NOWHERE,
    OPEN,
    Graph,
    can_have_floors,
    layer_of,
    node_in,
    node_towards,
)
from blocky_planet.tactics.walking.poses import lift_of
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import cross, distance_between, dot, length, load_row, minus, plus, scaled, unit

SNAP = 2.0
UNSETTLED = -1
"""In place of a node: only rays can tell which floor this point belongs to."""
# Enough of the narrowest blocks to span SNAP.
_SNAP_COLUMNS = 4
_BORDER = 0.004
# Floors are looked for from this high, which sees out of a hole one block deep.
_EYE = 0.6
# A point inside something looks out from the nearest free place, at growing distances along six axes.
_FIRST_NUDGE, _NUDGE_GROWTH = 0.052, 1.5
_ASKEW = (0.36, 0.8011, 0.4782)


@inner
def _node_under(graph: Graph, point: Triple) -> int:
    """The floor that a point is on, or that it is up to a hop above."""
    for down in range(2 + graph.gait.lift):
        node = node_towards(graph, point, layer_of(point) - down)
        if node != NOWHERE:
            lift = lift_of(graph.sides[node])
            return node if lift <= down <= lift + 1 or (down <= 1 and lift <= graph.gait.step) else NOWHERE
    return NOWHERE


@inline
def _index_near(layout: Layout, shell: int, slope: float, guess: int) -> int:
    for index in range(max(guess - 1, 0), min(guess + 2, shell_side(layout, shell))):
        if wall_slope(layout, shell, index) <= slope < wall_slope(layout, shell, index + 1):
            return index
    return index_at_slope(layout, shell, slope)


@inline
def point_of(start: Triple, ends: Floats, row: int) -> Triple:
    """Row 0 is the start, and the ends follow."""
    return load_row(ends, row - 1) if row else start


@inner
def snap(graph: Graph, start: Triple, ends: Floats, limit: float, nodes: Ints) -> bool:
    """Fills in the node of the start and of each end within the limit. Returns whether all are settled."""
    layout, are_settled = graph.layout, True
    # Places on a grid follow each other, so most are on the last one's floor or beside it.
    last, last_node = (NO_SECTOR, 0, 0, 0, 0), NOWHERE
    for row in range(len(nodes)):
        point, nodes[row] = point_of(start, ends, row), NOWHERE
        offset = minus(point, start)
        if not dot(offset, offset) <= limit * limit:
            continue
        layer, node = layer_of(point), NOWHERE
        if can_have_floors(layout, layer):
            sector, shell = sector_of(point), shell_of_layer(layout, layer)
            x, up, z = into_sector(sector, point)
            column = _index_near(layout, shell, x / up, last[2]), _index_near(layout, shell, z / up, last[4])
            cell = sector, shell, column[0], layer, column[1]
            if cell != last:
                last, last_node = cell, node_in(graph, cell)
            node = last_node
        if node == NOWHERE or lift_of(graph.sides[node]):
            node = _node_under(graph, point)
        nodes[row] = node if graph.states[node] == OPEN else UNSETTLED
        are_settled &= graph.states[node] == OPEN
    return are_settled


@kernel
def own_floor(graph: Graph, point: Triple) -> tuple[int, int, Triple]:
    """The node under a point, its state, and the point lowered onto it."""
    node = _node_under(graph, point)
    if node == NOWHERE:
        return node, int(graph.states[node]), point
    layer = unpack(graph.floors[node])[3]
    feet = scaled(point, layer / length(point))
    inwards = scaled(minus(load_row(graph.middles, node), feet), _BORDER)
    # On the very border, rounding could give the point to the next floor.
    is_on_border = node_towards(graph, minus(feet, inwards), layer) != node
    feet = plus(feet, inwards) if is_on_border else feet
    return node, int(graph.states[node]), scaled(feet, 1 + (graph.sides[node] >> RAISED) / 1000 / layer)


@kernel
def floor_afloat(graph: Graph, point: Triple, lowest: int, highest: int) -> int:
    """The highest floor in a range of layers of a point's column that is afloat, or NOWHERE."""
    for layer in range(highest, lowest - 1, -1):
        node = node_towards(graph, point, layer)
        if graph.sides[node] & AFLOAT and graph.states[node] >= BY_PROP:
            return node
    return NOWHERE


def room_for_near_floors() -> Ints:
    return np.empty((2 * int(SNAP) + 1) * (2 * _SNAP_COLUMNS + 1) ** 2, np.int64)


@inline
def _gap_to(graph: Graph, node: int, point: Triple) -> float:
    """Measures from a point to a floor, which counts as a disc a metre wide."""
    rise = length(point) - unpack(graph.floors[node])[3]
    across = math.sqrt(max(0.0, distance_between(point, load_row(graph.middles, node)) ** 2 - rise * rise))
    return math.hypot(rise, max(0.0, across - 0.5))


@inner
def _list_floors_near(graph: Graph, point: Triple, nodes: Ints) -> int:
    """Lists the floors within SNAP of a point that props leave free, and returns how many."""
    count, height = 0, length(point)
    for layer in range(math.ceil(height - SNAP), math.floor(height + SNAP) + 1):
        if not can_have_floors(graph.layout, layer):
            continue
        sector, shell, x, _, z = cell_towards(graph.layout, point, layer)
        for near_x in range(x - _SNAP_COLUMNS, x + _SNAP_COLUMNS + 1):
            for near_z in range(z - _SNAP_COLUMNS, z + _SNAP_COLUMNS + 1):
                other, other_x, other_z = wrap(sector, shell_side(graph.layout, shell), near_x, near_z)
                if other == NO_SECTOR:
                    continue
                node = node_in(graph, (other, shell, other_x, layer, other_z))
                if graph.states[node] >= BY_PROP and _gap_to(graph, node, point) <= SNAP:
                    nodes[count] = node
                    count += 1
    return count


@inline
def _eye_height(graph: Graph) -> float:
    return min(_EYE, graph.gait.height / 3)


@inline
def _eye_over(scene: Scene, graph: Graph, node: int) -> Triple:
    middle, sides = load_row(graph.middles, node), graph.sides[node]
    raised = (sides >> RAISED) / 1000 if sides & BY_SHAPE else 0.0
    return plus(middle, up_at(scene, middle), raised + _eye_height(graph))


@inner
def _prop_hides(scene: Scene, eye: Triple, target: Triple) -> bool:
    """It looks both ways, since a prop may have one side only."""
    reach, direction = distance_between(eye, target), unit(minus(target, eye), _ASKEW)
    return (
        trace_props(scene.props, SOLID, eye, direction, reach)[2] >= 0
        or trace_props(scene.props, SOLID, target, scaled(direction, -1.0), reach)[2] >= 0
    )


@inline
def _sees(scene: Scene, eye: Triple, target: Triple) -> bool:
    hit = trace(scene, SOLID, eye, unit(minus(target, eye), _ASKEW), distance_between(eye, target))
    return hit.distance == math.inf and not _prop_hides(scene, eye, target)


@inner
def _nearest_seen(scene: Scene, graph: Graph, point: Triple, near: Ints, count: int) -> int:
    up = up_at(scene, point)
    east = unit(cross(up, _ASKEW), (1.0, 0.0, 0.0))
    axes = up, east, cross(up, east)
    nearest, least, nudge, farthest = NOWHERE, math.inf, 0.0, SNAP
    while nudge <= farthest and nearest == NOWHERE:
        for way in range(6 if nudge else 1):
            free = plus(plus(point, up, 0.01), axes[way >> 1], -nudge if way & 1 else nudge)
            room = trace(scene, SOLID, free, up, 2 * _EYE).distance
            if room == 0:
                continue
            farthest = min(farthest, nudge * _NUDGE_GROWTH)
            eye = plus(free, up, min(_eye_height(graph), room / 2))
            for index in range(count):
                node = near[index]
                middle = load_row(graph.middles, node)
                distance = distance_between(point, plus(middle, up, 1.0 * lift_of(graph.sides[node])))
                if distance < least and _sees(scene, eye, _eye_over(scene, graph, node)):
                    nearest, least = node, distance
        nudge = nudge * _NUDGE_GROWTH if nudge else _FIRST_NUDGE
    return nearest


@kernel
def settle(
    scene: Scene, graph: Graph, start: Triple, ends: Floats, nodes: Ints, near: Ints, settled: Ints
) -> None:
    """Copies `nodes` to `settled`, with the nearest free floor in sight for each that is UNSETTLED."""
    for row in range(len(nodes)):
        settled[row] = nodes[row]
        if nodes[row] == UNSETTLED:
            point = point_of(start, ends, row)
            own = settled[row] = _node_under(graph, point)
            eye = plus(point, up_at(scene, point), _eye_height(graph))
            if graph.states[own] < BY_PROP or _prop_hides(scene, eye, _eye_over(scene, graph, own)):
                count = _list_floors_near(graph, point, near)
                settled[row] = _nearest_seen(scene, graph, point, near, count) if count else NOWHERE


@kernel
def find_neighbours(graph: Graph, own: int, point: Triple, near: Ints) -> int:
    """Lists the free and near ones of a floor and those a level move from it, and returns how many."""
    count = 0
    for way in range(-1, graph.moves.shape[1]):
        node = own if way < 0 else int(graph.moves[own, way])
        if node != NOWHERE and unpack(graph.floors[node])[3] == unpack(graph.floors[own])[3]:
            near[count] = node = node_in(graph, unpack(graph.floors[node]))
            count += graph.states[node] >= BY_PROP and _gap_to(graph, node, point) <= SNAP
    return count
