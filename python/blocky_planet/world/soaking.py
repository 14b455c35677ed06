"""The water in the cells of shaped blocks.

None is stored, so a shape keeps its id under water. Its level follows from the water blocks nearby: a search
lists the shapes through which water could come, and then hands levels on through those.
"""

from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np

from blocky_planet.blocks import FULL_WATER
from blocky_planet.blocks.models import BOTTOM, TOP
from blocky_planet.grid.cells import Cell, cell_beside
from blocky_planet.grid.facing import EDGE_TURNS
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.util.arrays import Ints
from blocky_planet.world.columns import cell_above, cell_below, count_above
from blocky_planet.world.storage.table import ChunkTable, home_slot, read_block
from blocky_planet.world.water_rules import DIVIDER, SEA_DEPTH, SHAPE, WALL, Rules, rules_of
from blocky_planet.world.world import World

# Water passes so many shapes in a row. That is within light's reach, so meshes follow as they do for light.
MOST_SHAPES_IN_A_ROW = 13
# A cell's inlets are its four sides, in the order of its faces, and then the blocks over it.
SIDE_STEPS = ((0, 1), (1, 0), (0, -1), (-1, 0))
# The columns of a node after its cell, and the items of `counts`.
_BLOCK, _DEPTH, _LEVEL, _NEXT_LEVEL, _SLOT = range(5, 10)
NODES, _LINKS, _IS_FULL = range(3)
# numba's `int` keeps a number's width, and each width would compile the functions that get it again.
_wide = cast(Callable[[object], int], np.int64)


class Soak(NamedTuple):
    """Room for a search. `slots` finds a cell's node, and a link is a node, its source, a way and a sill."""

    nodes: Ints
    slots: Ints
    links: Ints
    counts: Ints


def with_soak(work: Callable[[Soak], object], size: int = 256) -> None:
    """Calls `work` with ever more room, until that is enough."""
    nodes, links = np.empty((size, _SLOT + 1), np.int64), np.empty((8 * size, 4), np.int64)
    work(soak := Soak(nodes, np.zeros(2 * size, np.int64), links, np.zeros(3, np.int64)))
    if soak.counts[_IS_FULL]:
        with_soak(work, 8 * size)


def rules_for(planet: World, sea: bool | None = None) -> Rules:
    has_sea = planet.terrain.has_sea if sea is None else sea
    return planet.library.derived(rules_of)._replace(sea_top=planet.settings.radius - 1 if has_sea else -1)


def water_levels(planet: World, cells: Ints, *, patient: bool = False) -> Ints:
    """How high water stands in each of (n, 5) cells, in eighths, whether it is a block or round a shape."""
    rules, layout, levels = rules_for(planet), planet.grid.layout, np.empty(len(cells), np.int64)

    def work(soak: Soak) -> None:
        planet.store.run(
            lambda table: _find_levels(layout, table, rules, soak, cells, levels), patient=patient
        )

    with_soak(work, 256 << (len(cells) >> 7).bit_length())
    return levels


@inner
def clear(soak: Soak) -> None:
    for node in range(soak.counts[NODES]):
        soak.slots[soak.nodes[node, _SLOT]] = 0
    soak.counts[NODES] = soak.counts[_LINKS] = 0


@inline
def _block_in(layout: Layout, table: ChunkTable, cell: Cell) -> int:
    return _wide(read_block(layout, table, cell))


@inline
def _cell_of(rows: Ints, row: int) -> Cell:
    return rows[row, 0], rows[row, 1], rows[row, 2], rows[row, 3], rows[row, 4]


@inner
def _node_of(soak: Soak, cell: Cell, block: int, depth: int) -> int:
    """Adds the cell if it is new."""
    slot = home_slot(soak.slots, cell[0] << 48 | cell[2] << 32 | cell[4] << 16 | cell[3])
    while soak.slots[slot]:
        if _cell_of(soak.nodes, soak.slots[slot] - 1) == cell:
            return int(soak.slots[slot] - 1)
        slot = (slot + 1) & (len(soak.slots) - 1)
    node = int(soak.counts[NODES])
    if node == len(soak.nodes):
        soak.counts[_IS_FULL] = 1
        return 0
    row = soak.nodes[node]
    row[0], row[1], row[2], row[3], row[4] = cell
    row[_BLOCK], row[_DEPTH], row[_LEVEL], row[_NEXT_LEVEL], row[_SLOT] = block, depth, 0, 0, slot
    soak.slots[slot] = soak.counts[NODES] = node + 1
    return node


@inner
def _inlet(
    layout: Layout, table: ChunkTable, rules: Rules, cell: Cell, block: int, way: int
) -> tuple[Cell, int, int]:
    """The cell and the block that lie one way, and the higher of the two sills in between."""
    if way >= TOP:
        other, face, back = cell_above(layout, cell, way - TOP), TOP, BOTTOM
    else:
        other = cell_beside(layout, cell, SIDE_STEPS[way][0], SIDE_STEPS[way][1])
        face, back = way, (way + 2 + EDGE_TURNS[cell[0], other[0]]) & 3
    found = _block_in(layout, table, other)
    return other, found, _wide(max(rules.sills[block, face], rules.sills[found, back]))


@inline
def _is_source(rules: Rules, cell: Cell, block: int, level: int) -> bool:
    """Outside the sea, even a full shape hands water on as flowing water does."""
    return level == FULL_WATER and (rules.levels[block] > 0 or 0 <= rules.sea_top - cell[3] < SEA_DEPTH)


@inner
def _offer(
    layout: Layout, table: ChunkTable, rules: Rules, inlet: tuple[Cell, int, int], way: int, level: int
) -> int:
    """What a neighbour with some level gives a cell. That is FULL_WATER if it is a source."""
    other, block, sill = inlet
    offer = min(level, FULL_WATER - 1)
    if _is_source(rules, other, block, level):
        return FULL_WATER * (offer > sill)
    if way < TOP and offer > 0:
        under = _block_in(layout, table, cell_below(layout, other)) if other[3] else -1
        has_floor = (
            under < 0
            or rules.levels[under] == DIVIDER
            or rules.sills[under, TOP]
            or rules.sills[block, BOTTOM]
        )
        offer = offer - 1 if has_floor else 0
    return offer * (offer > sill)


@inner
def level_in(layout: Layout, table: ChunkTable, rules: Rules, soak: Soak, cell: Cell) -> int:
    """A shape is dry until the next `solve` after it was first asked about."""
    block = _block_in(layout, table, cell)
    if rules.levels[block] >= WALL:
        return max(_wide(rules.levels[block]), 0)
    if rules.levels[block] == SHAPE:
        return int(soak.nodes[_node_of(soak, cell, block, 0), _LEVEL])
    # A divider is as wet as its driest side.
    lowest = FULL_WATER + 1
    for way in range(TOP):
        other, found, _ = _inlet(layout, table, rules, cell, block, way)
        if rules.levels[found] == SHAPE:
            lowest = min(lowest, soak.nodes[_node_of(soak, other, found, 0), _LEVEL])
        elif rules.levels[found] >= 0:
            lowest = min(lowest, rules.levels[found])
    return lowest % (FULL_WATER + 1)


@inner
def inflow(layout: Layout, table: ChunkTable, rules: Rules, soak: Soak, cell: Cell) -> tuple[int, int]:
    """The level that its neighbours give an open cell, and a bit for each way that has a source."""
    level = sources = 0
    for way in range(TOP + count_above(layout, cell)):
        inlet = _inlet(layout, table, rules, cell, 0, way)
        if rules.levels[inlet[1]] != DIVIDER:
            offer = _offer(layout, table, rules, inlet, way, level_in(layout, table, rules, soak, inlet[0]))
            level = max(level, min(offer, FULL_WATER - 1))
            sources |= (offer == FULL_WATER) << min(way, TOP)
    return level, sources


@inner
def _link_nodes(layout: Layout, table: ChunkTable, rules: Rules, soak: Soak) -> None:
    """Gives each node what blocks of water offer it, and links it to the shapes round it, breadth first."""
    nodes, node = soak.nodes, 0
    while node < soak.counts[NODES]:
        cell, depth = _cell_of(nodes, node), nodes[node, _DEPTH] + 1
        for way in range(TOP + count_above(layout, cell)):
            other, block, sill = inlet = _inlet(layout, table, rules, cell, nodes[node, _BLOCK], way)
            if rules.levels[block] > 0:
                offer = _offer(layout, table, rules, inlet, way, _wide(rules.levels[block]))
                nodes[node, _LEVEL] = nodes[node, _NEXT_LEVEL] = max(nodes[node, _LEVEL], offer)
            elif rules.levels[block] == SHAPE and sill < FULL_WATER and depth < MOST_SHAPES_IN_A_ROW:
                link = soak.links[soak.counts[_LINKS]]
                link[0], link[1], link[2], link[3] = node, _node_of(soak, other, block, depth), way, sill
                soak.counts[_LINKS] += 1
        node += 1


@inner
def solve(layout: Layout, table: ChunkTable, rules: Rules, soak: Soak) -> None:
    """Each round moves water by one shape, so a level does not depend on what else was asked about."""
    _link_nodes(layout, table, rules, soak)
    nodes, links = soak.nodes, soak.links
    for _ in range(MOST_SHAPES_IN_A_ROW - 1):
        has_risen = False
        for link in range(soak.counts[_LINKS]):
            node, source, way = links[link, 0], links[link, 1], links[link, 2]
            if nodes[source, _LEVEL] > nodes[node, _NEXT_LEVEL]:
                inlet = _cell_of(nodes, source), nodes[source, _BLOCK], links[link, 3]
                offer = _offer(layout, table, rules, inlet, way, nodes[source, _LEVEL])
                # The sea fills shapes from above, and along its top.
                offer -= offer == FULL_WATER and way < TOP and nodes[node, 3] != rules.sea_top
                has_risen |= offer > nodes[node, _NEXT_LEVEL]
                nodes[node, _NEXT_LEVEL] = max(nodes[node, _NEXT_LEVEL], offer)
        if not has_risen:
            break
        for node in range(soak.counts[NODES]):
            nodes[node, _LEVEL] = nodes[node, _NEXT_LEVEL]


@kernel
def _find_levels(
    layout: Layout, table: ChunkTable, rules: Rules, soak: Soak, cells: Ints, levels: Ints
) -> None:
    clear(soak)
    for is_solved in (False, True):
        for row in range(len(cells)):
            levels[row] = level_in(layout, table, rules, soak, _cell_of(cells, row))
        if not is_solved:
            solve(layout, table, rules, soak)
