"""Turns a way over a planet's floors into the legs of a route, and checks that those can still be made."""

import math
from itertools import pairwise

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import kernel
from blocky_planet.tactics.routing import digging
from blocky_planet.tactics.routing.graph import RouteGraph
from blocky_planet.tactics.routing.route import Move, Route, Steps, joined, route_along, runs_of
from blocky_planet.tactics.routing.searches import Way
from blocky_planet.tactics.walking.floors import AFLOAT, CROUCHED, LOW, MOVES, OPENS
from blocky_planet.tactics.walking.graph import Graph, Nodes
from blocky_planet.tactics.walking.obstacles import overlap
from blocky_planet.tactics.walking.surface import WalkableSurface
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3_rows import lengths_of, units_of

_WALK, _CROUCH, _SWIM, _OPEN, _CLIMB = map(int, (Move.WALK, Move.CROUCH, Move.SWIM, Move.OPEN, Move.CLIMB))
# The floors that each kind of leg keeps off.
_BARRED = {
    Move.WALK: AFLOAT | CROUCHED,
    Move.CROUCH: AFLOAT,
    Move.SWIM: CROUCHED,
    Move.OPEN: 0,
    Move.CLIMB: 0,
}
# Between two pauses. A wide body's legs are swept through the blocks, with the planet's store locked.
_FLOORS_IN_STEP, _WIDE_FLOORS_IN_STEP, _LEGS_IN_STEP = 128, 24, 24
# No block of a dug move is wider than this.
_WIDEST_BLOCK = 1.6
_LEG_MARGIN = 1.0


@kernel
def _describe(graph: Graph, nodes: Nodes, moves: Ints) -> float:
    total = 0.0
    for row in range(len(moves)):
        node, target, cost, flags = nodes[row], nodes[row + 1], math.inf, 0
        for way in range(MOVES):
            if graph.moves[node, way] == target and graph.costs[node, way] < cost:
                cost, flags = graph.costs[node, way], graph.sides[node] >> way
        kinds = graph.sides[node] | graph.sides[target]
        if flags >> OPENS & 1:
            moves[row] = _CLIMB if flags >> LOW & 1 else _OPEN
        else:
            moves[row] = (
                _SWIM if kinds & AFLOAT else _CROUCH if flags >> LOW & 1 or kinds & CROUCHED else _WALK
            )
        total += cost
    return total


def describe(graph: RouteGraph, nodes: Nodes) -> tuple[Ints, float]:
    """The `Move` from each floor to the next if nothing is dug, and the cost of them all."""
    moves = np.empty(len(nodes) - 1, np.int64)
    return moves, _describe(graph.graph, nodes, moves)


def route_of(graph: RouteGraph, way: Way, first: Triple, last: Triple | None) -> Steps[Route]:
    """It begins at `first`, and ends at `last` or else on the last floor. Both are places on those floors."""
    nodes, (moves, _) = way.nodes, describe(graph, way.nodes)
    if way.dug is not None:
        moves[way.dug[1:]] = Move.DIG
    if not len(moves):
        move = describe(graph, nodes[[0, 0]])[0][0]
        return route_along(np.array([first] if last is None else [first, last]), move)
    pieces: list[Route] = []
    planned: set[Triple] = set()
    for start, end in runs_of(moves, _WIDE_FLOORS_IN_STEP if graph.surface.gait.is_wide else _FLOORS_IN_STEP):
        move, place = Move(moves[start]), last if end == len(moves) else None
        if move == Move.DIG:
            pieces.append((yield from _dug(graph, nodes[start + 1 : end + 1], first, planned)))
            first = graph.middle(nodes[end])
            if place is not None and math.dist(first, place) > 1e-6:
                pieces.append(route_along(np.array([first, place])))
        else:
            place = place or graph.feet_on(nodes[end])
            points = graph.smoothed(
                nodes[start : end + 1], first, place, _BARRED[move], _surface(graph, move)
            )
            if pieces and math.dist(first, points[0]) > 1e-6:  # A wide body must first get clear of a wall.
                points = np.vstack([first, points])
            pieces.append(route_along(points, move))
            first = _triple(points[-1])
        yield
    return joined(pieces)


def holds(graph: RouteGraph, route: Route, next_point: int, changes: Floats | None) -> Steps[bool]:
    """Whether the legs from that to `next_point` on can be made. It tries those in the boxes, or else all."""
    first = max(next_point, 1)
    points, moves, gait = route.points[first - 1 :], route.moves[first:].copy(), graph.surface.gait
    if not len(moves):
        return True
    if len(route.digs) or (moves == Move.DIG).any():
        # The step out of a breach begins on a floor that may not be there yet.
        strides = lengths_of(np.diff(units_of(points), axis=0)) * lengths_of(points[1:])
        is_short = strides < 2 * gait.radius * gait.is_wide + _WIDEST_BLOCK
        moves[(route.moves[first - 1 : -1] == Move.DIG) & (moves == Move.WALK) & is_short] = Move.DIG
    if not gait.swims:  # It was in the water already.
        moves[moves == Move.SWIM] = -1
    if changes is not None:
        margin = gait.radius + _LEG_MARGIN
        lows, highs = np.minimum(points[:-1], points[1:]), np.maximum(points[:-1], points[1:])
        moves[~overlap(np.stack([lows - margin, highs + margin], axis=1), changes).any(axis=1)] = -1
    for start, end in runs_of(moves, _LEGS_IN_STEP):
        if moves[start] < 0:
            continue
        path, move = np.array(points[start : end + 1], np.float64), Move(moves[start])
        if move == Move.DIG:
            is_open = _can_be_dug(graph, path, set(map(_triple, route.digs)))
        else:
            is_open = graph.allows(path, _BARRED[move], _surface(graph, move))
        if not is_open:
            return False
        yield
    return True


def _surface(graph: RouteGraph, move: Move) -> WalkableSurface | None:
    return graph.low if move == Move.CROUCH else None


def _triple(row: Floats) -> Triple:
    x, y, z = row.tolist()
    return x, y, z


def blocks_between(graph: RouteGraph, start: Triple, end: Triple) -> list[Triple] | None:
    """The middles of the blocks in the way of a dug leg, or None if it cannot be made."""
    middles = np.empty((digging.MOST_BLOCKS, 3))
    count = graph.with_digger(1.0, digging.list_blocks, start, end, middles)
    return None if count < 0 else list(map(_triple, middles[:count]))


def _dug(graph: RouteGraph, nodes: Nodes, first: Triple, planned: set[Triple]) -> Steps[Route]:
    """The dug legs to some cells. A block is listed only if it is not `planned` already."""
    points = [first, *map(graph.middle, nodes.tolist())]
    moves, digs, dig_legs = [Move.WALK], [], []
    for leg in range(1, len(points)):
        blocks = dict.fromkeys(blocks_between(graph, points[leg - 1], points[leg]) or ())
        new = [block for block in blocks if block not in planned]
        planned.update(new)
        digs += new
        dig_legs += [leg] * len(new)
        is_step_out = not (new or graph.surface.gait.is_wide) and moves[-1] == Move.DIG
        moves.append(Move.WALK if is_step_out else Move.DIG)
        yield
    columns = np.array(points), np.array(moves, np.int64)
    return Route(*columns, True, np.array(digs).reshape(-1, 3), np.array(dig_legs, np.int64))


def _can_be_dug(graph: RouteGraph, path: Floats, planned: set[Triple]) -> bool:
    for start, end in pairwise(map(_triple, path)):
        blocks = [] if start == end else blocks_between(graph, start, end)
        if blocks is None or not planned.issuperset(blocks):
            return False
    return True
