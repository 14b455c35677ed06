"""A search that may dig as well as walk.

A dug move goes to a cell beside the last one, a layer higher or up to a drop lower, that has a solid block
under it. It clears a box round the body at each end. A body that is wider than a block needs several columns,
so its stairs have treads as deep as its box reaches. A shape in the box is removed like any block, and only
one whose top is whole holds up a dug floor.
"""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import BlockLibrary, Variant
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell, cell_center, cell_towards, column_direction
from blocky_planet.grid.layout import Layout, shell_of_layer, shell_side
from blocky_planet.grid.sectors import NO_SECTOR, wrap
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.colliders.probes import PropArrays, props_obstruct
from blocky_planet.tactics.walking.floors import (
    BY_SHAPE,
    MOVES,
    RAISED,
    STEPS,
    UNEVEN,
    middle_of,
    pack,
    unpack,
    width_at,
)
from blocky_planet.tactics.walking.gait import Gait
from blocky_planet.tactics.walking.graph import (
    BY_PROP,
    MOST_RAISED,
    NOWHERE,
    Graph,
    can_have_floors,
    layer_of,
    node_for,
)
from blocky_planet.tactics.walking.poses import lift_of
from blocky_planet.tactics.walking.search import (
    FOUND,
    LAST,
    PAUSED,
    Aim,
    GraphSearch,
    note_expanded,
    push,
    reach,
    take_next,
)
from blocky_planet.util.arrays import Flags, Floats, Keys
from blocky_planet.util.vec3 import distance_between, length, load_row, plus, scaled, store_row
from blocky_planet.world.storage.table import MISSES, ChunkTable, read_block

WATER = -1.0
"""In place of the cost of a block. Only the feet may be in it."""
MOST_BLOCKS = 1 << 14
"""In the two boxes of the largest body."""
MOST_NODES_IN_STEP = 4 * 10
_SPARE = 0.02
# So many moves back, the search makes sure that it has not dug away what it is to stand on.
_RECENT = 10


class Digger(NamedTuple):
    """A body among a planet's blocks."""

    layout: Layout
    table: ChunkTable
    gait: Gait
    costs: Floats
    """Of removing each block id: 0 if it is not solid, infinity if it never breaks, or WATER."""
    tops: Floats
    """As `floor_heights` gives them."""
    blocks: Keys
    """The cells that the last move which was tried would clear."""


class Limits(NamedTuple):
    """A way must cost less than `cost`, and keep inside the ellipsoid whose long axis is `span`."""

    start: Triple
    span: float
    cost: float


def floor_heights(library: BlockLibrary) -> Floats:
    """For each block id, how high in its cell it has a level top as wide as that, or else 0."""

    def height(variant: Variant) -> float:
        if variant.model is None:
            return 1.0
        boxes = variant.model.boxes
        whole = [box for box in boxes if (*box.low[::2], *box.high[::2]) == (0, 0, 1, 1)]
        level = [box.high[1] for box in whole if not box.cut or box.cut[1] < 0]
        return max(level) if level and max(level) == max(box.high[1] for box in boxes) else 0.0

    heights: Floats = library.per_id(height, np.float64) * library.solid
    return heights


@inline
def _top_at(digger: Digger, cell: Cell) -> float:
    top: float = digger.tops[read_block(digger.layout, digger.table, cell)]
    return top


@inline
def _cost_at(digger: Digger, cell: Cell) -> float:
    cost: float = digger.costs[read_block(digger.layout, digger.table, cell)]
    return cost


@inline
def _is_held_up(digger: Digger, floor: int) -> bool:
    sector, shell, x, layer, z = unpack(floor)
    down = shell - shell_of_layer(digger.layout, layer - 1)
    return _top_at(digger, (sector, shell - down, x >> down, layer - 1, z >> down)) == 1


@inline
def _is_on_slab(digger: Digger, floor: int) -> bool:
    return 0 < _top_at(digger, unpack(floor)) < MOST_RAISED


@inner
def _box_of(layout: Layout, radius: float, floor: int) -> tuple[int, float]:
    """How many columns the body needs to each side of its own, and how wide one is."""
    width = min(width_at(layout, floor, 0, 0.5), width_at(layout, floor, 1, 0.5))
    return max(math.ceil((radius + _SPARE) / width - 0.5), 0), width


@inner
def _clear_box(
    digger: Digger, floor: int, layers: tuple[int, int], other: int, count: int
) -> tuple[float, int]:
    """Lists the blocks in a floor's box from the top down, but for those in the box of the `other` floor."""
    layout, radius, total = digger.layout, digger.gait.radius, 0.0
    span = _box_of(layout, radius, floor)[0]
    sector, shell, x, own_layer, z = unpack(floor)
    other_sector, other_shell, other_x, other_layer, other_z = unpack(other)
    other_span = (
        _box_of(layout, radius, other)[0]
        if other != floor and (other_sector, other_shell) == (sector, shell)
        else -1
    )
    for layer in range(layers[1] - 1, layers[0] - 1, -1):
        up = shell_of_layer(layout, layer) - shell
        for column in range((2 * span + 1) ** 2 if shell + up < layout.shell_count else 0):
            near_x, near_z = x - span + column // (2 * span + 1), z - span + column % (2 * span + 1)
            if layer >= other_layer and max(abs(near_x - other_x), abs(near_z - other_z)) <= other_span:
                continue
            near_sector, near_x, near_z = wrap(sector, shell_side(layout, shell), near_x, near_z)
            for part in range(1 << 2 * up if near_sector != NO_SECTOR else 0):
                part_x, part_z = (near_x << up) + (part >> up), (near_z << up) + (part & (1 << up) - 1)
                cell = near_sector, shell + up, part_x, layer, part_z
                cost = _cost_at(digger, cell)
                is_too_wet = cost == WATER and (layer > own_layer or digger.gait.headroom == 1)
                if is_too_wet or cost == math.inf or count == len(digger.blocks):
                    return math.inf, count
                if cost > 0:
                    digger.blocks[count] = pack(cell)
                    total, count = total + cost, count + 1
    return total, count


@inner
def _clear_move(
    digger: Digger, start: int, end: int, is_dug_out: bool, is_on_slab: bool
) -> tuple[float, int]:
    """The cost and the number of the blocks in a move's way. `is_dug_out` says that the start has none."""
    first, last, headroom = unpack(start)[3], unpack(end)[3], digger.gait.headroom
    # A body that stands on a slab keeps that, and needs more room over its head.
    first += is_on_slab
    top = max(first, last) + headroom
    # A literal count would have `_clear_box` compiled twice.
    at_start, count = _clear_box(digger, start, (first + headroom * is_dug_out, top), start, min(first, 0))
    at_end, count = _clear_box(digger, end, (last, top), start, count)
    return at_start + at_end, count


@kernel
def list_blocks(digger: Digger, start: Triple, end: Triple, middles: Floats) -> int:
    """Lists the blocks in the way of a dug leg and returns how many, or -1 if it cannot be made."""
    layout = digger.layout
    if not (can_have_floors(layout, layer_of(start)) and can_have_floors(layout, layer_of(end))):
        return -1
    first, last = (
        pack(cell_towards(layout, start, layer_of(start))),
        pack(cell_towards(layout, end, layer_of(end))),
    )
    cost, count = _clear_move(digger, first, last, len(middles) < 0, _is_on_slab(digger, first))
    for row in range(count):
        store_row(middles, row, cell_center(layout, unpack(digger.blocks[row])))
    return count if cost < math.inf and _is_held_up(digger, last) else -1


@kernel
def node_at(graph: Graph, feet: Triple) -> int:
    """The node of the cell that feet are in, whether or not that is a floor. There must be room for one."""
    if not can_have_floors(graph.layout, layer_of(feet)):
        return NOWHERE
    return node_for(graph, pack(cell_towards(graph.layout, feet, layer_of(feet))))


@inner
def _are_stacked(layout: Layout, radius: float, floor: int, other: int) -> bool:
    """Whether the box of the lower of two floors reaches into the column of the upper."""
    lower, upper = (floor, other) if unpack(floor)[3] < unpack(other)[3] else (other, floor)
    (sector, _, x, layer, z), (span, width) = unpack(lower), _box_of(layout, radius, lower)
    cell = cell_towards(layout, middle_of(layout, upper), layer)
    if cell[0] == sector:
        return max(abs(cell[2] - x), abs(cell[4] - z)) <= span
    return distance_between(middle_of(layout, pack(cell)), middle_of(layout, lower)) < 1.5 * span * width


@inner
def _undermines(
    graph: Graph, search: GraphSearch, aim: Aim, dug: Flags, node: int, end: int, is_dug: bool
) -> bool:
    """Whether a move from a node clears what holds up an earlier floor, or ends on what has been cleared.

    A search keeps one way to each floor. So that some way can enter the goal, none digs just over or under
    it, and the last move may take the lid that the way has walked over.
    """
    goal, headroom = graph.floors[aim.goal], graph.gait.headroom
    above_goal = unpack(end)[3] - unpack(goal)[3]
    is_by_goal = above_goal != 0 and -headroom - 1 <= above_goal <= headroom + graph.gait.drop
    if is_dug and is_by_goal and _are_stacked(graph.layout, graph.gait.radius, goal, end):
        return True
    may_take_lid = False
    layer = after = unpack(end)[3]
    top = max(layer + (end != goal), unpack(graph.floors[node])[3]) + headroom
    for _ in range(_RECENT):
        is_dug |= dug[node]
        parent, own = int(search.parents[node]), unpack(graph.floors[node])[3]
        own_top = max(own, after, unpack(graph.floors[parent])[3]) + headroom
        is_near = (layer < own <= top and (dug[node] or not may_take_lid)) or own < layer <= own_top
        if is_dug and is_near and _are_stacked(graph.layout, graph.gait.radius, graph.floors[node], end):
            return True
        node, after, may_take_lid = parent, own, end == goal
        if node == NOWHERE:
            break
    return False


@inline
def _cell_beside(layout: Layout, floor: int, side: int, columns: int, layer: int) -> int:
    """-1 if there is none."""
    sector, shell, x, _, z = unpack(floor)
    x, z = x + columns * STEPS[side][0], z + columns * STEPS[side][1]
    sector, x, z = wrap(sector, shell_side(layout, shell), x, z)
    if sector == NO_SECTOR or not can_have_floors(layout, layer):
        return -1
    if shell_of_layer(layout, layer) == shell:
        return pack((sector, shell, x, layer, z))
    # In a finer shell, this picks a column on the near side.
    column = plus(middle_of(layout, floor), column_direction(layout, sector, shell, x, z), 9.0 * layer)
    return pack(cell_towards(layout, column, layer))


@inline
def _meets_prop(props: PropArrays, gait: Gait, start: Triple, end: Triple) -> bool:
    body, height = Body(gait.height, gait.radius, 0.0, 0.0, 0.0, 0), max(length(start), length(end))
    for share in (0.35, 0.7, 1.0):
        place = plus(scaled(start, 1 - share), end, share)
        up = scaled(place, 1 / length(place))
        if props_obstruct(props, body, end if share == 1 else scaled(up, height), up):
            return True
    return False


@inline
def _is_within(limits: Limits, aim: Aim, feet: Triple, walked: float) -> bool:
    left = distance_between(feet, aim.point)
    return walked + left < limits.cost and distance_between(limits.start, feet) + left < limits.span


@kernel
def dig_way(
    digger: Digger,
    props: PropArrays,
    graph: Graph,
    search: GraphSearch,
    aim: Aim,
    steps: int,
    limits: Limits,
    dug: Flags,
) -> int:
    """Like `find_way`. `dug` says of each node whether a dug move leads to it."""
    # Literal flags would have `_undermines` compiled twice.
    gait, by_digging = graph.gait, steps > 0
    for _ in range(steps):
        node = take_next(graph, search, aim)
        if node < 0:
            return node
        is_lifted = graph.states[node] >= BY_PROP and lift_of(graph.sides[node]) > 0
        # A body that is lifted, or on a shape, would rest on blocks that it has dug away.
        sides = graph.sides[node]
        is_on_shape = sides & BY_SHAPE != 0 and (sides & UNEVEN != 0 or sides >> RAISED != 0)
        is_floor = graph.states[node] >= BY_PROP and not (dug[node] and (is_lifted or is_on_shape))
        if search.closed[node] or not (is_floor or dug[node]):
            continue
        if node == aim.goal:
            search.counts[LAST] = node
            return FOUND
        floor, here = graph.floors[node], load_row(graph.middles, node)
        span = _box_of(graph.layout, gait.radius, floor)[0]
        is_on_slab = is_on_shape and not dug[node] and _is_on_slab(digger, floor)
        for way in range(MOVES if is_floor else 0):
            target, walked = int(graph.moves[node, way]), float(search.walked[node] + graph.costs[node, way])
            if walked < search.walked[target] and not search.closed[target]:
                there = load_row(graph.middles, target)
                if _is_within(limits, aim, there, walked) and not _undermines(
                    graph, search, aim, dug, node, graph.floors[target], not by_digging
                ):
                    dug[target] = False
                    reach(graph, search, aim, node, target, walked)
        for side in range(0 if is_floor and is_lifted else 4):
            for rise in range(min(gait.step, 1), -gait.drop - 1, -1):
                end = _cell_beside(
                    graph.layout, floor, side, span + 1 if rise else 1, unpack(floor)[3] + rise
                )
                # It drops into a hollow, but digs no shaft.
                if (
                    end < 0
                    or not _is_held_up(digger, end)
                    or (rise < -1 and _cost_at(digger, unpack(end)) > 0)
                ):
                    continue
                cost, count = _clear_move(digger, floor, end, dug[node], is_on_slab)
                there = middle_of(graph.layout, end)
                walked = search.walked[node] + distance_between(here, there) + cost
                is_plain_walk = count == 0 and is_floor and not dug[node]
                if digger.table.counts[MISSES] or is_plain_walk or not _is_within(limits, aim, there, walked):
                    continue
                target = node_for(graph, end)
                if not walked < search.walked[target] - 1e-3 or search.closed[target]:
                    continue
                if _undermines(graph, search, aim, dug, node, end, by_digging):
                    continue
                if not (len(props.table) and _meets_prop(props, gait, here, there)):
                    dug[target] = True
                    reach(graph, search, aim, node, target, walked)
        if digger.table.counts[MISSES]:
            push(search, node, 0.0)
            return PAUSED
        search.closed[node] = True
        note_expanded(graph, search, aim, node)
    return PAUSED
