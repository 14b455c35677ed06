"""The straight legs of a path: making them long, and checking that they can still be walked.

A leg keeps off the floors whose `sides` have any of the bits that are `barred`. Only one with nothing
barred may lead through a shut door, or along a ladder.
"""

import math

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import cell_towards
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics import body
from blocky_planet.tactics.walking.floors import (
    BY_SHAPE,
    LOWEST_LAYER,
    MOVES,
    ON_PROP,
    OPENS,
    RAISED,
    UNEVEN,
    pack,
    unpack,
)
from blocky_planet.tactics.walking.graph import (
    GONE,
    IN_PROP,
    NOWHERE,
    OPEN,
    Graph,
    Nodes,
    layer_of,
    node_towards,
    want_chunk,
)
from blocky_planet.tactics.walking.poses import lift_of
from blocky_planet.tactics.walking.shapes import feet_on
from blocky_planet.tactics.walking.walls import Walls, can_cross, lift_over, touched_at
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3 import cross, distance_between, dot, length, load_row, plus, scaled, store_row

_SAMPLE = 0.1
# How far the middle of a leg may sink under the round ground.
_SAG = 0.08
# Checking allows more than planning, so that a fresh path is always clear.
_PLANNED_SLACK, _CHECKED_SHARE = 0.01, 0.6
# The same for a wide body. Its radius was rounded up, so an end that touches a wall needs some too.
_WIDE_SLACK, _END_SLACK = 0.1, 0.06
# No move from a floor to the next is longer, and those need no check of the sides.
_LONGEST_MOVE, _LONGEST_WIDE_MOVE = 3.0, 4.5
_ON_THE_FLOOR, _ACROSS_A_RAMP = 0.2, 0.75
_LEVEL = _SAG + 0.02


@inline
def _between(start: Triple, end: Triple, share: float) -> Triple:
    return plus(scaled(start, 1 - share), end, share)


@inline
def _height_over(graph: Graph, node: int, point: Triple) -> float:
    sides: int = graph.sides[node]
    return length(point) - unpack(graph.floors[node])[3] - (sides >> RAISED) / 1000


@inner
def _is_level_strip(
    graph: Graph, start: Triple, end: Triple, clearance: float, least_state: int, barred: int
) -> bool:
    """Whether there are floors at one height all along a leg, and so far to each side."""
    normal = cross(start, end)
    aside = scaled(normal, clearance / max(math.sqrt(dot(normal, normal)), 1e-12))
    samples, layer = int(distance_between(start, end) / _SAMPLE) + 1, layer_of(start)
    for sample in range(samples + 1):
        middle = _between(start, end, sample / samples)
        for lane in range(-1, 2):
            node = node_towards(graph, plus(middle, aside, 1.0 * lane), layer)
            if graph.states[node] < least_state or graph.sides[node] & (barred | UNEVEN):
                return False
            if graph.sides[node] & BY_SHAPE and abs(_height_over(graph, node, end)) > _LEVEL:
                return False
    return True


@inner
def _step_towards(graph: Graph, node: int, point: Triple, barred: int) -> int:
    """The floor, or else the one a move away, that a point is over."""
    for way in range(-1, MOVES):
        target = node if way < 0 else int(graph.moves[node, way])
        floor = graph.floors[target]
        if target != NOWHERE and pack(cell_towards(graph.layout, point, unpack(floor)[3])) == floor:
            if graph.states[target] != GONE:
                is_shut = way >= 0 and graph.sides[node] >> OPENS + way & 1 != 0
                return NOWHERE if is_shut or graph.sides[target] & barred else target
            want_chunk(graph, floor)
    return NOWHERE


@inner
def _move_by_shapes(graph: Graph, node: int, end: Triple, barred: int) -> int:
    """The floor on which a leg ends, if that is at most one move, and begins or ends near shapes."""
    found, least = NOWHERE, math.inf
    for way in range(-1, MOVES):
        target = node if way < 0 else int(graph.moves[node, way])
        floor, sides = graph.floors[target], graph.sides[target]
        if target == NOWHERE or not (graph.sides[node] | sides) & BY_SHAPE:
            continue
        if pack(cell_towards(graph.layout, end, unpack(floor)[3])) != floor:
            continue
        if graph.states[target] == GONE:
            want_chunk(graph, floor)
            continue
        is_shut = way >= 0 and barred != 0 and graph.sides[node] >> OPENS + way & 1 != 0
        is_cut = way >= 0 and graph.costs[node, way] == math.inf
        miss = abs(_height_over(graph, target, end) - lift_of(sides))
        most = _ACROSS_A_RAMP + lift_of(sides) if sides & UNEVEN else _ON_THE_FLOOR
        if not (is_shut or is_cut or sides & barred) and miss < min(most, least):
            found, least = target, miss
    return found


@inner
def _follow(graph: Graph, node: int, start: Triple, end: Triple, barred: int) -> int:
    """The floor on which a straight walk from a floor ends, if there are moves all the way."""
    # A single move may brush a floor that is too narrow to stand on, so it is taken whole.
    is_one_move = _step_towards(graph, node, end, barred) != NOWHERE
    samples = 1 if is_one_move else int(distance_between(start, end) / _SAMPLE) + 1
    for sample in range(1, samples + 1):
        node = _step_towards(graph, node, _between(start, end, sample / samples), barred)
    return node


@inline
def _footing(graph: Graph) -> float:
    """How much floor a body needs to each side. A wide one may overhang, and is kept off walls by a sweep."""
    return min(graph.gait.radius, body.RADIUS)


@inline
def _clears_walls(walls: Walls, start: Triple, end: Triple, slack: float) -> bool:
    """For a level leg. The floors alone keep a narrow body off walls."""
    level = layer_of(start)
    return not walls.gait.is_wide or (
        layer_of(end) == level and can_cross(walls, start, end, (level, level), walls.gait.radius - slack)
    )


@inline
def _is_shortcut(walls: Walls, graph: Graph, start: Triple, end: Triple, barred: int) -> bool:
    return (
        _is_level_strip(graph, start, end, _footing(graph) - _PLANNED_SLACK, OPEN, barred)
        and _follow(graph, node_towards(graph, start, layer_of(start)), start, end, barred) != NOWHERE
        and _clears_walls(walls, start, end, 0.0)
    )


@kernel
def smooth(
    walls: Walls, graph: Graph, way: Nodes, first: Triple, last: Triple, barred: int, points: Floats
) -> int:
    """Fills `points`, which has two more rows than the way, with a path. Returns how many it has.

    Only level stretches are straightened, so every step and drop stays a short leg of its own.
    """
    final = len(way) + 1
    for row in range(1, final):
        node = way[row - 1]
        feet = feet_on(graph.layout, graph.floors[node], graph.sides[node], graph.gait.radius)
        store_row(points, row, feet)
    for row, beside, end in ((0, 1, first), (final, final - 1, last)):
        feet = load_row(points, beside)
        is_checked = graph.sides[way[beside - 1]] & BY_SHAPE != 0
        store_row(points, row, end if is_checked or _clears_walls(walls, end, feet, _END_SLACK) else feet)
    count, row = 1, 0
    while row < final:
        start, reach = load_row(points, row), row + 1
        layer = layer_of(start)
        while (
            reach < final
            and layer_of(load_row(points, reach)) == layer_of(load_row(points, reach + 1)) == layer
        ):
            if distance_between(start, load_row(points, reach + 1)) ** 2 > 8 * _SAG * layer:
                break
            reach += 1
        while reach > row + 1 and not _is_shortcut(walls, graph, start, load_row(points, reach), barred):
            reach -= 1
        row = reach
        store_row(points, count, load_row(points, row))
        count += distance_between(start, load_row(points, row)) > 1e-6
    return max(count, 2)


@inline
def _first_floor(graph: Graph, point: Triple) -> int:
    """Looks down and up by turns, since a straight line up or down a step cuts through its corner."""
    gait, layer = graph.gait, layer_of(point)
    highest = max(gait.drop, gait.step)
    above, below = max(2, highest if gait.is_wide else (highest + 1) // 2), max(4, highest + 1 + gait.lift)
    covered = NOWHERE
    for turn in range(2 * below + 1):
        # 0, -1, 1, 2, -2, -3, 3, 4, -4 and so on.
        rise = (turn + 1) // 2 * (1 if turn & 2 else -1)
        node = node_towards(graph, point, layer + rise) if rise <= above else NOWHERE
        if node == NOWHERE:
            continue
        if covered != NOWHERE:
            return node if graph.sides[node] & ON_PROP else covered
        # A point that is well above a covered floor is on the prop.
        if graph.states[node] != IN_PROP or _height_over(graph, node, point) < _ON_THE_FLOOR:
            return node
        covered = node
    return covered


@inner
def _wide_body_passes(walls: Walls, start: Triple, end: Triple, floor: int, is_under_way: bool) -> bool:
    """Whether it can make a leg, and rests at the end of it, which is over a floor at that layer."""
    gait, first, last = walls.gait, layer_of(start), layer_of(end)
    radius, lift = gait.radius - _WIDE_SLACK, last - floor
    if not (0 <= lift <= gait.lift and first >= LOWEST_LAYER):
        return False
    if lift and not touched_at(walls, end, floor, gait.radius + _WIDE_SLACK) >> lift - 1 & 1:
        return False
    if is_under_way:
        first += max(lift_over(gait, touched_at(walls, start, first, radius)), 0)
        # `Walls` reads no more layers than one move can span.
        first = min(max(first, last - gait.step - gait.bank - gait.lift), last + gait.drop + 1)
    elif not -gait.drop <= last - first <= gait.step + gait.bank:
        return False
    return can_cross(walls, start, end, (first, last), radius)


@kernel
def blocks_allow(walls: Walls, graph: Graph, path: Floats, barred: int) -> bool:
    """Walks the path from floor to floor. It may begin in the air, in the middle of a hop or a drop."""
    node, is_wide = _first_floor(graph, load_row(path, 0)), graph.gait.is_wide
    for row in range(1, len(path)):
        start, end = load_row(path, row - 1), load_row(path, row)
        span, kinds = distance_between(start, end), graph.sides[node]
        moved = _move_by_shapes(graph, node, end, barred)
        if moved != NOWHERE:
            node = moved
            continue
        node = _follow(graph, node, start, end, barred)
        if node == NOWHERE or (
            graph.sides[node] & BY_SHAPE and abs(_height_over(graph, node, end)) > _ON_THE_FLOOR
        ):
            return False
        floor = unpack(graph.floors[node])[3]
        if (kinds | graph.sides[node]) & ON_PROP:
            # A ramp may pass from one layer into the next within a column.
            if abs(_height_over(graph, node, end)) > _ACROSS_A_RAMP:
                return False
        elif not (
            _wide_body_passes(walls, start, end, floor, row == 1) if is_wide else floor == layer_of(end)
        ):
            return False
        if span > (_LONGEST_WIDE_MOVE if is_wide else _LONGEST_MOVE) and layer_of(start) == layer_of(end):
            inner_start, inner_end = _between(start, end, 1 / span), _between(end, start, 0.5 / span)
            if not _is_level_strip(
                graph, inner_start, inner_end, _footing(graph) * _CHECKED_SHARE, IN_PROP, barred
            ):
                return False
    return node != NOWHERE
