"""The chunks that are in memory: the table's arrays, and their upkeep."""

import numpy as np

from blocky_planet.grid.chunks import CHUNK_VOLUME
from blocky_planet.terrain import Terrain
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world.storage import table as tables
from blocky_planet.world.storage.table import (
    COLUMNS,
    EDITED_ENTRIES,
    ENTRIES,
    FREE_ROWS,
    GENERATED,
    KEY,
    LAST_USED,
    MISSING,
    ROW,
    SPILLED,
    VACANT,
    VERSION,
)

CHUNK_BYTES = 2 * CHUNK_VOLUME
# Copying or writing so many chunks takes a fraction of a millisecond.
CHUNKS_PER_LOCK = 64
# A uniform chunk has an entry and no row, so this many generated entries weigh as much as a row.
ENTRIES_PER_ROW = 2
_MOST_MISSES = 4096


def new_rows(count: int, touched: range = range(0)) -> Blocks:
    """Rows take no memory until they are first written, and that write can take milliseconds."""
    rows = np.zeros((count, CHUNK_VOLUME), np.uint16)
    rows[touched.start : touched.stop] = 0
    return rows


class ChunkPool:
    """Allocates and reuses the rows of memory that hold chunks.

    For one thread at a time. No call takes long if room was made first, except when the entries double.

    A row is first `claim`ed, so that its memory can be touched with no lock held, and then `offer`ed.
    """

    def __init__(self, terrain: Terrain, rows: int) -> None:
        block_count = len(terrain.library.names)
        pool = new_rows(block_count + rows)
        pool[terrain.core_block] = terrain.core_block
        entries, misses = np.empty((0, COLUMNS), np.int64), np.empty(_MOST_MISSES, np.int64)
        self.counts = np.zeros(EDITED_ENTRIES + 1, np.int64)
        limits = terrain.bottom, terrain.top, terrain.core_block, *terrain.library.tables.boxes
        self.table = tables.ChunkTable(
            entries, pool, np.empty(len(pool), np.int64), misses, self.counts, block_count, *limits
        )
        self.claimed_rows = self._offered_rows = block_count
        self._larger: Blocks | None = None
        self._copied_rows = 0
        self._make_entries(rows // 2)
        # Loads its kernels now, rather than in the middle of play.
        self.drop(entries)

    @property
    def free_rows(self) -> int:
        return int(self.counts[FREE_ROWS])

    @property
    def used_rows(self) -> int:
        return self._offered_rows - self.table.uniform_rows - self.free_rows

    @property
    def load(self) -> int:
        """The number of rows that count against the store's capacity."""
        return max(self.used_rows, int(self.counts[ENTRIES] - self.counts[EDITED_ENTRIES]) // ENTRIES_PER_ROW)

    def look_up(self, keys: Keys) -> Ints:
        found = np.empty((len(keys), COLUMNS), np.int64)
        tables.look_up(self.table.entries, np.ascontiguousarray(keys), found)
        return found

    def unchanged(self, entries: Ints) -> Ints:
        """Returns those of some copied entries that have been neither used nor written since the copy."""
        same: Ints = entries[
            (self.look_up(entries[:, KEY]) == entries).all(axis=1) & (entries[:, KEY] != VACANT)
        ]
        return same

    def claim(self, count: int) -> range:
        """Reserves `count` rows that have never been used, or none if the pool has to grow first."""
        first = self.claimed_rows
        if first + count <= len(self.table.pool):
            self.claimed_rows += count
        return range(first, self.claimed_rows)

    def offer(self, rows: range) -> None:
        self._offered_rows += len(rows)
        self._free(np.arange(rows.start, rows.stop))

    def move_into(self, larger: Blocks) -> bool:
        """Copies a few more rows, and returns whether the pool is now at least that large."""
        pool = self.table.pool
        if len(pool) >= len(larger):
            return True
        if self._larger is None:
            self._larger, self._copied_rows = larger, self.table.uniform_rows
        part = slice(self._copied_rows, min(self._copied_rows + CHUNKS_PER_LOCK, self.claimed_rows))
        self._larger[part], self._copied_rows = pool[part], part.stop
        if part.stop == self.claimed_rows:
            self._copy_uniform_rows(self._larger)
            free_rows = np.resize(self.table.free_rows, len(self._larger))
            self.table, self._larger = self.table._replace(pool=self._larger, free_rows=free_rows), None
        return False

    def write(self, keys: Keys, blocks: Blocks, *, edited: bool) -> None:
        if (lacking := len(keys) - self.free_rows) > 0:
            if self.claimed_rows + lacking > len(self.table.pool):
                larger = new_rows(2 * len(self.table.pool) + lacking)
                while not self.move_into(larger):
                    pass
            self.offer(self.claim(lacking))
        self._make_entries(len(keys))
        tables.write_chunks(self.table, keys, blocks, edited)
        if self._larger is not None:
            rows = np.maximum(self.look_up(keys)[:, ROW], 0)
            self._larger[rows] = self.table.pool[rows]

    def page_in(self, paged_out: Ints, blocks: Blocks) -> None:
        """Gives entries their blocks back, except those that have moved on since they were looked up."""
        now = self.look_up(paged_out[:, KEY])
        waiting = (now[:, ROW] == MISSING) & (now[:, VERSION] == paged_out[:, VERSION])
        keys = paged_out[waiting, KEY]
        self.write(keys, blocks[waiting], edited=True)
        written = self.look_up(keys)
        written[:, VERSION] = paged_out[waiting, VERSION]
        tables.rehash(written, self.table.entries)

    def add_paged_out(self, keys: Keys) -> None:
        """Adds entries for chunks that are in the page file, and have no entry yet."""
        added = np.empty((len(keys), COLUMNS), np.int64)
        added[:, KEY], added[:, ROW], added[:, LAST_USED], added[:, VERSION] = keys, MISSING, 0, SPILLED
        self._make_entries(len(keys))
        tables.rehash(added, self.table.entries)
        self.counts[[ENTRIES, EDITED_ENTRIES]] += len(keys)

    def drop(self, chosen: Ints) -> None:
        """Frees the rows of entries unused since they were copied. Edited ones must be paged out."""
        chosen = self.unchanged(chosen)
        self._free(chosen[chosen[:, ROW] >= self.table.uniform_rows, ROW])
        is_generated = chosen[:, VERSION] == GENERATED
        tables.remove(self.table.entries, chosen[is_generated, KEY])
        self.counts[ENTRIES] -= np.count_nonzero(is_generated)
        edited = chosen[~is_generated]
        edited[:, ROW] = MISSING
        edited[:, VERSION] |= SPILLED
        tables.rehash(edited, self.table.entries)

    def renew_if_empty(self) -> None:
        """Swaps the pool for one whose rows have never been written, and so take no memory."""
        if not self.used_rows and self.claimed_rows == self._offered_rows:
            pool, uniform_rows = new_rows(len(self.table.pool)), self.table.uniform_rows
            self._copy_uniform_rows(pool)
            self.table, self._larger = self.table._replace(pool=pool), None
            self.claimed_rows = self._offered_rows = uniform_rows
            self.counts[FREE_ROWS] = 0

    def _copy_uniform_rows(self, pool: Blocks) -> None:
        """Only those in use, since a planet has thousands of ids and few of them ever fill a chunk."""
        rows = self.table.entries[:, ROW]
        used = np.unique(
            np.append(rows[(rows > 0) & (rows < self.table.uniform_rows)], self.table.core_block)
        )
        pool[used] = used[:, None]

    def _free(self, rows: Ints) -> None:
        self.table.free_rows[self.free_rows : self.free_rows + len(rows)] = rows
        self.counts[FREE_ROWS] += len(rows)

    def _make_entries(self, room: int) -> None:
        needed = 2 * (int(self.counts[ENTRIES]) + room)
        old = self.table.entries
        if needed >= len(old):
            entries = np.full((1 << needed.bit_length(), COLUMNS), VACANT, np.int64)
            tables.rehash(np.compress(old[:, KEY] != VACANT, old, axis=0), entries)
            self.table = self.table._replace(entries=entries)


def least_used(entries: Ints, uniform_rows: int, kept_load: int) -> Ints:
    """The entries to drop, oldest first, so that the rest make no more than that load."""
    entries = np.compress((entries[:, VERSION] == GENERATED) | (entries[:, ROW] >= uniform_rows), entries, 0)
    entries = entries[np.argsort(-entries[:, LAST_USED])]
    rows, generated = np.cumsum(entries[:, ROW] >= uniform_rows), np.cumsum(entries[:, VERSION] == GENERATED)
    surplus: Ints = entries[(rows > kept_load) | (generated > kept_load * ENTRIES_PER_ROW)]
    return surplus[::-1]
