"""The hash table through which kernels find a chunk's blocks, and the kernels that change it."""

from typing import NamedTuple

from blocky_planet.blocks import AIR
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, first_cell, index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.util.arrays import Blocks, Floats, Ints, Keys

# The columns of an entry.
KEY, ROW, LAST_USED, VERSION = range(4)
COLUMNS = 4
VACANT = -1
# The VERSION of a chunk that was never edited. Each edit raises it to an even number.
GENERATED = 0
# The bit of a VERSION which says that the page file has these very blocks.
SPILLED = 1
# As a row: the chunk has to be generated, or paged in, first.
MISSING = -1
# The items of `counts`.
CLOCK, ENTRIES, FREE_ROWS, MISSES, EDITED_ENTRIES = range(5)


class ChunkTable(NamedTuple):
    """Open addressing over `entries`, each of which names a row of `pool`.

    The first `uniform_rows` rows each hold nothing but the block with that id, once a uniform chunk needs
    it, and all such chunks share them. Chunks wholly under `bottom` or over `top` need no entry unless they
    were edited. An edited chunk keeps its entry while it is paged out.
    Kernels note the chunks that they lacked in `misses`, and are run again once those are there.
    `box_spans` and `boxes` are the library's, so that whatever reads blocks knows their shapes too.
    """

    entries: Ints
    pool: Blocks
    free_rows: Ints
    misses: Keys
    counts: Ints
    uniform_rows: int
    bottom: int
    top: int
    core_block: int
    box_spans: Ints
    boxes: Floats


@inline
def home_slot(entries: Ints, key: int) -> int:
    return ((key ^ key >> 29) * 0x2545F4914F6CDD1D >> 36) & (len(entries) - 1)


@inline
def _slot_of(entries: Ints, key: int) -> int:
    """The key's entry, or the vacant one where it belongs."""
    last = len(entries) - 1
    slot = home_slot(entries, key)
    while entries[slot, KEY] != key and entries[slot, KEY] != VACANT:
        slot = (slot + 1) & last
    return slot


@inner
def find_row(layout: Layout, table: ChunkTable, key: int) -> int:
    """The row of the pool that holds a chunk, or MISSING."""
    slot = _slot_of(table.entries, key)
    if table.entries[slot, KEY] == key:
        table.entries[slot, LAST_USED] = table.counts[CLOCK]
        row: int = table.entries[slot, ROW]
        if row != MISSING:
            return row
    else:
        floor = first_cell(layout, key)[3]
        if floor >= table.top:
            return AIR
        if min(floor + CHUNK, layout.core_side << (key >> 48 & 0xFF)) <= table.bottom:
            return table.core_block
    if table.counts[MISSES] < len(table.misses):
        table.misses[table.counts[MISSES]] = key
        table.counts[MISSES] += 1
    return MISSING


@kernel
def read_block(layout: Layout, table: ChunkTable, cell: Cell) -> int:
    """Returns air if the chunk is missing, and the store then runs the kernel again."""
    row = find_row(layout, table, key_of_cell(layout, cell))
    return int(table.pool[max(row, AIR), index_of_cell(layout, cell)])


@kernel
def read_chunks(layout: Layout, table: ChunkTable, keys: Keys, blocks: Blocks) -> None:
    for chunk in range(len(keys)):
        source, target = table.pool[max(find_row(layout, table, keys[chunk]), AIR)], blocks[chunk]
        for index in range(CHUNK_VOLUME):
            target[index] = source[index]


@kernel
def write_chunks(table: ChunkTable, keys: Keys, blocks: Blocks, edited: bool) -> None:
    """Stores chunks, for which there must be room. A generated chunk never replaces one that is there."""
    for chunk in range(len(keys)):
        entry = table.entries[_slot_of(table.entries, keys[chunk])]
        if entry[KEY] == VACANT:
            table.counts[ENTRIES] += 1
            entry[VERSION] = GENERATED
        elif not edited:
            continue
        elif entry[ROW] >= table.uniform_rows:
            table.free_rows[table.counts[FREE_ROWS]] = entry[ROW]
            table.counts[FREE_ROWS] += 1
        source = blocks[chunk]
        differences = 0
        for index in range(CHUNK_VOLUME):
            differences |= source[index] ^ source[0]
        entry[KEY], entry[ROW] = keys[chunk], source[0]
        entry[LAST_USED] = table.counts[CLOCK]
        if edited:
            table.counts[EDITED_ENTRIES] += entry[VERSION] == GENERATED
            entry[VERSION] = (entry[VERSION] | SPILLED) + 1
        if differences:
            table.counts[FREE_ROWS] -= 1
            entry[ROW] = table.free_rows[table.counts[FREE_ROWS]]
        target = table.pool[entry[ROW]]
        if differences or target[0] != source[0]:
            for index in range(CHUNK_VOLUME):
                target[index] = source[index]


@kernel
def rehash(kept: Ints, entries: Ints) -> None:
    for index in range(len(kept)):
        slot = _slot_of(entries, kept[index, KEY])
        for column in range(COLUMNS):
            entries[slot, column] = kept[index, column]


@kernel
def look_up(entries: Ints, keys: Keys, found: Ints) -> None:
    """Copies each key's entry. One that has none gets VACANT in every column."""
    for index in range(len(keys)):
        slot = _slot_of(entries, keys[index])
        for column in range(COLUMNS):
            found[index, column] = entries[slot, column]


@kernel
def remove(entries: Ints, keys: Keys) -> None:
    """Removes entries. It closes each gap by moving later entries back, so that no search ends early."""
    last = len(entries) - 1
    for key in keys:
        gap = _slot_of(entries, key)
        slot = (gap + 1) & last
        while entries[slot, KEY] != VACANT:
            if (slot - home_slot(entries, entries[slot, KEY])) & last >= (slot - gap) & last:
                for column in range(COLUMNS):
                    entries[gap, column] = entries[slot, column]
                gap = slot
            slot = (slot + 1) & last
        for column in range(COLUMNS):
            entries[gap, column] = VACANT
