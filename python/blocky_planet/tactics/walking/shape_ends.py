"""Finds the floor from which a point near shaped blocks is reached. A ray would slip through a fence."""

import math

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import cell_towards
from blocky_planet.grid.layout import shell_side
from blocky_planet.grid.sectors import NO_SECTOR, wrap
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.tactics.walking.floors import AFLOAT, BY_SHAPE, ON_PROP, pack, unpack
from blocky_planet.tactics.walking.graph import IN_PROP, NOWHERE, Graph, can_have_floors, layer_of, node_in
from blocky_planet.tactics.walking.shape_floors import base_of, stance_at
from blocky_planet.tactics.walking.shapes import feet_on
from blocky_planet.tactics.walking.snapping import UNSETTLED, point_of
from blocky_planet.tactics.walking.solids import FREE_WAY, OPENED, Room, gather, swept_radius, way_between
from blocky_planet.tactics.walking.walls import Walls, direction_to
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import distance_between, length, scaled, store_row

# A point stands for the floor that is no farther than this above or below it.
_OVER, _UNDER = 0.3, 1.5
_THINNEST = 0.02
_LEAST_CLIMB = 0.5


@inner
def _floor_for(walls: Walls, room: Room, graph: Graph, point: Triple) -> tuple[int, Triple]:
    """The node and the place for the feet. It is UNSETTLED if no shape is near, or if props may decide."""
    layout, gait, height = walls.layout, walls.gait, length(point)
    if not can_have_floors(layout, layer_of(point)):
        return UNSETTLED, point
    solids = gather(
        walls,
        room,
        point,
        gait.radius + 1,
        int(height - _UNDER) - 1,
        int(height + gait.height) + gait.lift + 3,
    )
    # A point may be nearer to a wall than a body could stand.
    radius, base = swept_radius(gait), 0.0
    while solids.has_shapes and radius >= _THINNEST:
        base = stance_at(
            solids, walls, direction_to(point), (height - _UNDER, height + _OVER), radius, int(OPENED)
        ).base
        if base:
            break
        radius /= 2
    if not base:
        return UNSETTLED, point
    feet, found, least = scaled(point, base / height), NOWHERE, math.inf
    across = 5 if gait.is_wide else 3
    for index in range(3 * across * across):
        # Its own column comes first.
        layer, column = (
            layer_of(feet) + (0, 1, -1)[index % 3],
            (index // 3 + across * across // 2) % across**2,
        )
        if not can_have_floors(layout, layer) or least == 0:
            continue
        sector, shell, x, _, z = cell_towards(layout, feet, layer)
        x, z = x + column // across - across // 2, z + column % across - across // 2
        sector, x, z = wrap(sector, shell_side(layout, shell), x, z)
        node = NOWHERE if sector == NO_SECTOR else node_in(graph, (sector, shell, x, layer, z))
        floor, sides = graph.floors[node], graph.sides[node]
        if node == NOWHERE:
            continue
        if graph.states[node] == IN_PROP or sides & ON_PROP:
            found = UNSETTLED if found == NOWHERE else found
            continue
        goal = (
            base_of(walls, floor, sides) if sides & BY_SHAPE else feet_on(layout, floor, sides, gait.radius)
        )
        distance = distance_between(feet, goal) if index >= 3 else 0.0
        if (
            distance < least
            and way_between(walls, room, feet, goal, radius, max(gait.climb, _LEAST_CLIMB)) == FREE_WAY
        ):
            found, least = node, distance
    if least == math.inf:
        return found, point
    floor, sides = graph.floors[found], graph.sides[found]
    is_over_it = pack(cell_towards(layout, feet, unpack(floor)[3])) == floor
    is_stuck = gait.is_wide and radius < swept_radius(gait)
    return found, feet if is_over_it and not (is_stuck or sides & AFLOAT) else feet_on(
        layout, floor, sides, gait.radius
    )


@kernel
def settle_by_shapes(
    walls: Walls,
    room: Room,
    graph: Graph,
    start: Triple,
    ends: Floats,
    nodes: Ints,
    settled: Ints,
    feet: Floats,
) -> None:
    """Copies `nodes` to `settled`, with the floor of each UNSETTLED point that is near shapes."""
    for row in range(len(nodes)):
        settled[row] = nodes[row]
        if nodes[row] == UNSETTLED:
            settled[row], place = _floor_for(walls, room, graph, point_of(start, ends, row))
            store_row(feet, row, place)
