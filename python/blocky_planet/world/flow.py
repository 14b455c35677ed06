"""Kernels that work out water's next step in whole chunks. They only read the table."""

from blocky_planet.blocks import FULL_WATER
from blocky_planet.grid.cells import Cell, cell_beside
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, chunk_size, first_cell, index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout, shell_side
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world import soaking
from blocky_planet.world.columns import cell_above, cell_below, count_above
from blocky_planet.world.soaking import SIDE_STEPS, Soak
from blocky_planet.world.storage.table import (
    GENERATED,
    MISSES,
    MISSING,
    VERSION,
    ChunkTable,
    _slot_of,
    find_row,
    read_block,
)
from blocky_planet.world.water_rules import SEA_DEPTH, SHAPE, WALL, Levels, Rules

POCKET_DEPTH = 8
DRY, WET, UNKNOWN = range(3)


@inline
def _is_edited(table: ChunkTable, key: int) -> bool:
    return bool(table.entries[_slot_of(table.entries, key), VERSION] > GENERATED)


@inner
def _known_row(layout: Layout, table: ChunkTable, key: int) -> int:
    """Like `find_row`. It asks for edits to be paged in, but for no terrain."""
    misses = table.counts[MISSES]
    row = find_row(layout, table, key)
    if row == MISSING and not _is_edited(table, key):
        table.counts[MISSES] = misses
    return row


@inner
def _holds_any(table: ChunkTable, row: int, ids: tuple[int, int]) -> bool:
    blocks, found = table.pool[row], False
    for index in range(1 if row < table.uniform_rows else CHUNK_VOLUME):
        found |= (blocks[index] >= ids[0]) & (blocks[index] <= ids[1])
    return found


@inner
def _wetness(layout: Layout, table: ChunkTable, rules: Rules, cell: Cell) -> int:
    """Whether a cell's chunk may hold water, in blocks or round shapes."""
    row = _known_row(layout, table, key_of_cell(layout, cell))
    if row == MISSING:
        return UNKNOWN
    return WET if _holds_any(table, row, rules.waters) or _holds_any(table, row, rules.shapes) else DRY


@kernel
def box_shapes(layout: Layout, table: ChunkTable, rules: Rules, keys: Keys, boxes: Ints) -> None:
    """Gives each chunk the lowest and the highest (x, y, z) of its shapes. With none, the highest are -1."""
    for chunk in range(len(keys)):
        box, row = boxes[chunk], _known_row(layout, table, keys[chunk])
        size = chunk_size(layout, keys[chunk])
        for axis in range(3):
            box[axis], box[3 + axis] = CHUNK, -1
        for index in range(CHUNK_VOLUME if row != MISSING and _holds_any(table, row, rules.shapes) else 0):
            if rules.levels[table.pool[row, index]] < WALL:
                for axis, place in enumerate((index >> 8, index & 15, index >> 4 & 15)):
                    inside = min(place, size[axis] - 1)
                    box[axis], box[3 + axis] = min(box[axis], inside), max(box[3 + axis], inside)


@kernel
def screen(layout: Layout, table: ChunkTable, rules: Rules, keys: Keys, states: Ints) -> None:
    """Says which chunks have water in or next to them, and which need more terrain before they can flow."""
    for chunk in range(len(keys)):
        first = first_cell(layout, keys[chunk])
        sector, shell, first_x, floor, first_z = first
        size_x, size_y, size_z = chunk_size(layout, keys[chunk])
        seen = 1 << _wetness(layout, table, rules, first)
        # Over a sector's edge or a shell's top, one face can touch several chunks: one at each corner.
        for corner in range(4):
            far_x, far_z = corner & 1, corner >> 1
            x, z = first_x + far_x * (size_x - 1), first_z + far_z * (size_z - 1)
            top = sector, shell, x, floor + size_y - 1, z
            seen |= 1 << _wetness(layout, table, rules, cell_beside(layout, top, 2 * far_x - 1, 0))
            seen |= 1 << _wetness(layout, table, rules, cell_beside(layout, top, 0, 2 * far_z - 1))
            if count_above(layout, top):
                seen |= 1 << _wetness(layout, table, rules, cell_above(layout, top, corner))
        wet, lacking = seen >> WET & 1, seen >> UNKNOWN & 1
        # Untouched water is at rest beside untouched ground, so a dry chunk needs more only if edited.
        if lacking and (wet or _is_edited(table, keys[chunk])):
            states[chunk] = UNKNOWN
        else:
            states[chunk] = WET if wet else DRY


@inner
def _load_column(layout: Layout, table: ChunkTable, rules: Rules, foot: Cell, size: int, out: Levels) -> None:
    """The level of the block under a chunk's column, those in it, and the highest or SHAPE of those on it."""
    out[0] = rules.levels[read_block(layout, table, cell_below(layout, foot))] if foot[3] else WALL
    blocks = table.pool[max(find_row(layout, table, key_of_cell(layout, foot)), 0)]
    start = index_of_cell(layout, foot)
    for y in range(size):
        out[y + 1] = rules.levels[blocks[start + y]]
    top = foot[0], foot[1], foot[2], foot[3] + size - 1, foot[4]
    highest = 0
    for which in range(count_above(layout, top)):
        level = rules.levels[read_block(layout, table, cell_above(layout, top, which))]
        highest = SHAPE if min(level, highest) == SHAPE else max(highest, level)
    out[size + 1] = highest


@inner
def _is_under_open_sea(layout: Layout, table: ChunkTable, rules: Rules, cell: Cell) -> bool:
    """Whether there are only sources over a cell, up to the sea's top layer, which may be frozen."""
    while cell[3] < rules.sea_top:
        cell = cell_above(layout, cell, 0)
        block = read_block(layout, table, cell)
        if rules.levels[block] != FULL_WATER and not (block == rules.ice and cell[3] == rules.sea_top):
            return False
    return True


@inner
def _is_in_pocket(layout: Layout, table: ChunkTable, rules: Rules, cell: Cell, step: tuple[int, int]) -> bool:
    """Whether sources lead one way to open sea, with a wall a short way behind."""
    reach = min(POCKET_DEPTH, shell_side(layout, cell[1]))
    for ahead in range(1, reach + 1):
        other = cell_beside(layout, cell, step[0] * ahead, step[1] * ahead)
        if rules.levels[read_block(layout, table, other)] != FULL_WATER:
            return False
        if _is_under_open_sea(layout, table, rules, other):
            for behind in range(1, reach - ahead + 2):
                other = cell_beside(layout, cell, -step[0] * behind, -step[1] * behind)
                if rules.levels[read_block(layout, table, other)] <= WALL:
                    return True
            return False
    return False


@inner
def _joins_sea(layout: Layout, table: ChunkTable, rules: Rules, cell: Cell, sources: int) -> bool:
    """`sources` has a bit for each side that has one, and then one for above."""
    if not 0 <= rules.sea_top - cell[3] < SEA_DEPTH:
        return False
    if cell[3] == rules.sea_top:
        return sources & 15 != 0
    if _is_under_open_sea(layout, table, rules, cell):
        return True
    for side in range(4):
        if sources >> side & 1 and _is_in_pocket(layout, table, rules, cell, SIDE_STEPS[side]):
            return True
    return False


@inline
def _inflow(around: Levels, x: int, y: int, z: int) -> tuple[int, int]:
    """The level that its neighbours give a block, and the bits of those that are sources."""
    above = int(around[x, z, y + 1])
    level, sources = min(max(above, 0), FULL_WATER - 1), 16 if above == FULL_WATER else 0
    for side in range(4):
        beside_x, beside_z = x + SIDE_STEPS[side][0], z + SIDE_STEPS[side][1]
        beside = int(around[beside_x, beside_z, y])
        if beside == FULL_WATER:
            level, sources = FULL_WATER - 1, sources | 1 << side
        elif beside > level and around[beside_x, beside_z, y - 1] <= WALL:
            level = beside - 1
    return level, sources


@inline
def _is_near_shape(around: Levels, x: int, y: int, z: int) -> bool:
    """Whether a block's inflow may depend on one: over it, beside it, or under those beside it."""
    lowest = around[x, z, y + 1]
    for step_x, step_z in SIDE_STEPS:
        lowest = min(lowest, around[x + step_x, z + step_z, y], around[x + step_x, z + step_z, y - 1])
    return bool(lowest == SHAPE)


@inner
def _flow_chunk(
    layout: Layout,
    table: ChunkTable,
    rules: Rules,
    key: int,
    room: tuple[Levels, Soak],
    out: tuple[Blocks, Blocks],
) -> None:
    (around, soak), (before, after) = room, out
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    size_x, size_y, size_z = chunk_size(layout, key)
    for x in range(size_x):
        for z in range(size_z):
            for y in range(size_y):
                old = around[x + 1, z + 1, y + 1]
                if old <= WALL or old == FULL_WATER:
                    continue
                cell, index = (sector, shell, first_x + x, floor + y, first_z + z), x << 8 | z << 4 | y
                if _is_near_shape(around, x + 1, y + 1, z + 1):
                    level, sources = soaking.inflow(layout, table, rules, soak, cell)
                else:
                    level, sources = _inflow(around, x + 1, y + 1, z + 1)
                if sources and _joins_sea(layout, table, rules, cell, sources):
                    level = FULL_WATER
                after[index] = rules.ids[level] if level != old else before[index]


@kernel
def flow(
    layout: Layout,
    table: ChunkTable,
    rules: Rules,
    keys: Keys,
    room: tuple[Levels, Soak],
    out: tuple[Blocks, Blocks],
) -> None:
    """Fills `out` with the chunks as they are and as they will be. The levels in `room` are 18 cubed."""
    (around, soak), (before, after) = room, out
    for chunk in range(len(keys)):
        first = first_cell(layout, keys[chunk])
        size_x, size_y, size_z = chunk_size(layout, keys[chunk])
        blocks = table.pool[max(find_row(layout, table, keys[chunk]), 0)]
        for index in range(CHUNK_VOLUME):
            before[chunk, index] = after[chunk, index] = blocks[index]
        for x in range(-1, size_x + 1):
            for z in range(-1, size_z + 1):
                if 0 <= x < size_x or 0 <= z < size_z:
                    _load_column(
                        layout, table, rules, cell_beside(layout, first, x, z), size_y, around[x + 1, z + 1]
                    )
        # The first pass finds the shapes that matter, and takes them to be dry.
        soaking.clear(soak)
        _flow_chunk(layout, table, rules, keys[chunk], room, (before[chunk], after[chunk]))
        if soak.counts[soaking.NODES]:
            soaking.solve(layout, table, rules, soak)
            _flow_chunk(layout, table, rules, keys[chunk], room, (before[chunk], after[chunk]))
