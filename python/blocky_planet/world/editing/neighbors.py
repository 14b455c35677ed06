"""What an edit does to the blocks beside it: fences join up, and things lose their wall or other half."""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR, Attachment, BlockLibrary, Variant
from blocky_planet.blocks.states import SIDES
from blocky_planet.grid.cells import Cell, cell_beside
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, chunk_size, first_cell, index_of_cell, key_of_cell
from blocky_planet.grid.facing import EDGE_TURNS
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.jit.simd import differing
from blocky_planet.util.arrays import Blocks, Flags, Ints, Keys
from blocky_planet.world.columns import cell_above, cell_below, count_above
from blocky_planet.world.storage.table import ChunkTable, find_row, read_block

# The ways to a neighbour. The first four are those of SIDES.
_UP, _DOWN, _NONE = 4, 5, -1
_STEPS = ((0, -1), (1, 0), (0, 1), (-1, 0))
# Where a fence's upper rail meets each side of a cell.
_RAIL_ENDS = ((0.5, 0.8, 0.0), (1.0, 0.8, 0.5), (0.5, 0.8, 1.0), (0.0, 0.8, 0.5))
# The columns of `Rules.traits`.
_JOINS, _OFFERS, _HOLD, _KIND, _SOLID = range(5)


class Rules(NamedTuple):
    """By id. A block `reacts` if it joins, or is held by a wall or its other half.

    `arms[side, id]` is the same block with an arm that way, and `arms[4, id]` with none.
    """

    reacts: Flags
    traits: Ints
    arms: Blocks


def rules_of(library: BlockLibrary) -> Rules:
    def traits(variant: Variant) -> tuple[int, int, int]:
        return "north" in variant.state, _offers(variant), _hold(variant)

    own = library.per_id(traits, np.int64, (0, 0, _NONE))
    arms = np.array([*(library.with_state({side: "true"}) for side in SIDES), library.unjoined])
    reacts = (own[:, _JOINS] != 0) | (own[:, _HOLD] != _NONE)
    return Rules(reacts, np.column_stack([own, library.kinds, library.solid]), arms)


def _offers(variant: Variant) -> int:
    """A bit for each side on which a fence can join it."""
    block, model = variant.block, variant.model
    if "north" in variant.state or model is None:
        return 15 * (block.solid and block.material != "plant")
    if block.attachment != Attachment.NONE or "part" in variant.state:
        return 0
    return sum(any(box.holds(end) for box in model.boxes) << side for side, end in enumerate(_RAIL_ENDS))


def _hold(variant: Variant) -> int:
    if "part" in variant.state:
        return _UP if variant.state["part"] == "lower" else _DOWN
    if variant.block.attachment == Attachment.WALL:
        return (SIDES.index(variant.state.get("facing", "north")) + 2) % 4
    return _NONE


@inline
def _count_towards(layout: Layout, cell: Cell, way: int) -> int:
    return count_above(layout, cell) if way == _UP else int(way < _UP or cell[3] > 0)


@inner
def _towards(layout: Layout, cell: Cell, way: int, which: int) -> Cell:
    if way < _UP:
        return cell_beside(layout, cell, _STEPS[way][0], _STEPS[way][1])
    return cell_above(layout, cell, which) if way == _UP else cell_below(layout, cell)


@inline
def _way_back(cell: Cell, way: int, other: Cell) -> int:
    return (way + 2 - EDGE_TURNS[cell[0], other[0]]) & 3 if way < _UP else way ^ 1


@inline
def _note(layout: Layout, cell: Cell, found: Ints, count: int) -> int:
    if count < len(found):
        found[count, 0], found[count, 1] = key_of_cell(layout, cell), index_of_cell(layout, cell)
    return count + 1


@inner
def _note_round(
    layout: Layout,
    table: ChunkTable,
    rules: Rules,
    cell: Cell,
    change: tuple[int, int],
    found: Ints,
    count: int,
) -> int:
    old, new = change
    traits = rules.traits
    if traits[new, _JOINS]:
        count = _note(layout, cell, found, count)
    was_wall = traits[old, _SOLID] > traits[new, _SOLID]
    was_half = traits[old, _HOLD] >= _UP and (
        traits[old, _KIND] != traits[new, _KIND] or traits[old, _HOLD] != traits[new, _HOLD]
    )
    for way in range(6 if was_half else 4):
        for which in range(_count_towards(layout, cell, way)):
            other = _towards(layout, cell, way, which)
            block = read_block(layout, table, other)
            is_held = traits[block, _HOLD] == _way_back(cell, way, other)
            if (way < _UP and traits[block, _JOINS]) or (is_held and (was_wall or way >= _UP)):
                count = _note(layout, other, found, count)
    return count


@inner
def _is_near_any(layout: Layout, table: ChunkTable, rules: Rules, foot: Cell) -> bool:
    """Whether a block that reacts is beside a column, in another chunk. Few are, and this is quick."""
    found, own = False, key_of_cell(layout, foot)
    for way in range(4):
        beside = _towards(layout, foot, way, 0)
        if key_of_cell(layout, beside) != own:
            row, run = (
                max(find_row(layout, table, key_of_cell(layout, beside)), AIR),
                index_of_cell(layout, beside),
            )
            for y in range(CHUNK):
                found |= rules.reacts[table.pool[row, run + y]]
    return found


@kernel
def find_disturbed(
    layout: Layout, table: ChunkTable, rules: Rules, keys: Keys, painted: tuple[Blocks, Blocks], found: Ints
) -> int:
    """Lists, with repeats, the (key, index) of blocks that may have to follow a painting of the table.

    Returns how many there are, even if `found` is too short.
    """
    count = 0
    for chunk in range(len(keys)):
        sector, shell, first_x, floor, first_z = first_cell(layout, keys[chunk])
        size_x, size_y, size_z = chunk_size(layout, keys[chunk])
        old, new = painted[0][chunk], painted[1][chunk]
        has_any = False
        for index in range(CHUNK_VOLUME):
            has_any |= rules.reacts[old[index]] | rules.reacts[new[index]]
        for x in range(size_x):
            for z in range(size_z):
                foot, run = (sector, shell, first_x + x, floor, first_z + z), x << 8 | z << 4
                is_rim = not (0 < x < size_x - 1 and 0 < z < size_z - 1)
                if has_any or (
                    is_rim and differing(old, run, new, run) != 0 and _is_near_any(layout, table, rules, foot)
                ):
                    for y in range(size_y):
                        if old[run + y] != new[run + y]:
                            cell = sector, shell, first_x + x, floor + y, first_z + z
                            change = int(old[run + y]), int(new[run + y])
                            count = _note_round(layout, table, rules, cell, change, found, count)
    return count


@inner
def _settled(layout: Layout, table: ChunkTable, rules: Rules, cell: Cell, block: int) -> int:
    traits = rules.traits
    hold = traits[block, _HOLD]
    if hold != _NONE:
        is_held = False
        for which in range(_count_towards(layout, cell, hold)):
            other = read_block(layout, table, _towards(layout, cell, hold, which))
            is_half = traits[other, _KIND] == traits[block, _KIND] and traits[other, _HOLD] == hold ^ 1
            is_held |= is_half if hold >= _UP else traits[other, _SOLID] != 0
        if not is_held:
            return AIR
    if not traits[block, _JOINS]:
        return block
    joined = rules.arms[4, block]
    for way in range(4):
        beside = _towards(layout, cell, way, 0)
        if traits[read_block(layout, table, beside), _OFFERS] >> _way_back(cell, way, beside) & 1:
            joined = rules.arms[way, joined]
    return int(joined)


@kernel
def settle(layout: Layout, table: ChunkTable, rules: Rules, spots: Ints, out: Ints) -> None:
    """Gives each (key, index) the id that it has, and the id that its neighbours call for."""
    for row in range(len(spots)):
        sector, shell, x, floor, z = first_cell(layout, spots[row, 0])
        index = spots[row, 1]
        cell = sector, shell, x + (index >> 8), floor + (index & 15), z + (index >> 4 & 15)
        out[row, 0] = read_block(layout, table, cell)
        out[row, 1] = _settled(layout, table, rules, cell, out[row, 0])
