"""Keeps edited chunks for good, and generated ones for as long as they are in use."""

import threading
from collections.abc import Callable
from typing import TypeVar

import numpy as np

from blocky_planet.arrays import Blocks, Ints, Keys
from blocky_planet.grid import Grid
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, KEY_Y_MASK
from blocky_planet.grid.grid import sorted_unique
from blocky_planet.terrain import Terrain
from blocky_planet.world import table as tables
from blocky_planet.world.table import CLOCK, EDITED, ENTRIES, FREE_ROWS, KEY, LAST_USED, MISSES, ROW, VACANT

_Result = TypeVar("_Result")

# About two thirds of these are mixed, and take 8 KiB each.
CACHED_CHUNKS = 12_000
# As the height in a key, it stands for all the chunks of the surface in that column.
_WHOLE_STACK = KEY_Y_MASK


class ChunkStore:
    """Safe to use from any thread. Hold `lock` to make several calls see, or make, one state."""

    def __init__(self, grid: Grid, terrain: Terrain, block_count: int, capacity: int = CACHED_CHUNKS) -> None:
        self.lock = threading.RLock()
        self._generated = threading.Condition(self.lock)
        self._grid = grid
        self._terrain = terrain
        self._capacity = capacity
        self._trim_at = capacity
        self._under_way: set[int] = set()
        # Per shell, the chunks of a column that the terrain's surface can pass through.
        self._stacks = np.zeros((grid.shell_count, 2), np.int64)
        for shell in range(grid.shell_count):
            floor, roof = grid.shell_radii(shell)
            low, high = max(terrain.surface_bottom, floor) - floor, min(terrain.top, roof) - floor
            self._stacks[shell] = (low // CHUNK, (high - 1) // CHUNK) if low < high else (0, -1)
        # Rows take no memory until they are written, and growing the pool would copy it.
        pool = np.empty((block_count + capacity, CHUNK_VOLUME), np.uint16)
        pool[:block_count] = np.arange(block_count)[:, None]
        nothing = np.empty((0, 3), np.int64)
        misses, counts = np.empty(4096, np.int64), np.zeros(4, np.int64)
        self._table = tables.ChunkTable(
            nothing,
            pool,
            misses,
            misses,
            counts,
            block_count,
            terrain.bottom,
            terrain.top,
            terrain.core_block,
        )
        self._rebuild(nothing, room=0)

    def run(self, reader: Callable[[tables.ChunkTable], _Result], *, patient: bool = False) -> _Result:
        """Calls `reader` until it has found every chunk that it looked for, generating them in between.

        A patient caller waits for chunks that another thread is generating; others would rather repeat them.
        """
        with self.lock:
            self._table.counts[CLOCK] += 1
            if self._table.counts[ENTRIES] > self._trim_at:
                self._trim()
        while True:
            with self.lock:
                counts = self._table.counts
                counts[MISSES] = 0
                result = reader(self._table)
                if not counts[MISSES]:
                    return result
                tasks = self._tasks_for(self._table.misses[: counts[MISSES]])
                claimed = tasks - self._under_way
                if patient and not claimed:
                    self._generated.wait_for(lambda: tasks.isdisjoint(self._under_way))  # noqa: B023
                    continue
                self._under_way |= claimed
            try:
                self._generate(claimed if patient else tasks)
            finally:
                with self.lock:
                    self._under_way -= claimed
                    self._generated.notify_all()

    def read(self, keys: Keys) -> Blocks:
        """A copy of each chunk's blocks."""
        blocks = np.empty((len(keys), CHUNK_VOLUME), np.uint16)
        self.run(lambda table: tables.read_chunks(self._grid.layout, table, keys, blocks))
        return blocks

    def write(self, keys: Keys, blocks: Blocks, *, edited: bool = True) -> None:
        with self.lock:
            counts = self._table.counts
            if counts[FREE_ROWS] < len(keys) or 2 * (counts[ENTRIES] + len(keys)) > len(self._table.entries):
                self._rebuild(self._entries(), room=len(keys))
            tables.write_chunks(self._table, keys, blocks, edited)

    def edited_keys(self) -> Keys:
        with self.lock:
            entries = self._entries()
        return sorted_unique(entries[entries[:, LAST_USED] == EDITED, KEY])

    def stored_chunks(self) -> int:
        """How many chunks have blocks of their own in memory."""
        with self.lock:
            return len(self._table.pool) - self._table.uniform_rows - int(self._table.counts[FREE_ROWS])

    def _tasks_for(self, keys: Keys) -> set[int]:
        """A deep chunk is a task of its own. Those of the surface come in stacks, which share their noise."""
        stacks, heights = self._stacks[keys >> 48 & 0xFF], keys & KEY_Y_MASK
        in_stack = (stacks[:, 0] <= heights) & (heights <= stacks[:, 1])
        return set(np.where(in_stack, keys | _WHOLE_STACK, keys).tolist())

    def _generate(self, tasks: set[int]) -> None:
        chosen = np.array(list(tasks), np.int64)
        is_stack = chosen & KEY_Y_MASK == _WHOLE_STACK
        bases = chosen[is_stack] & ~KEY_Y_MASK
        stacks, heights = self._stacks[bases >> 48 & 0xFF], np.arange(self._stacks.max() + 1)
        stacked = (bases[:, None] + heights)[(heights >= stacks[:, :1]) & (heights <= stacks[:, 1:])]
        keys = np.sort(np.concatenate([chosen[~is_stack], stacked]))
        self.write(keys, self._terrain.generate(keys), edited=False)

    def _entries(self) -> Ints:
        entries = self._table.entries
        return np.compress(entries[:, KEY] != VACANT, entries, axis=0)

    def _trim(self) -> None:
        """Drops the generated chunks that were used longest ago."""
        entries = self._entries()
        edited = int(np.count_nonzero(entries[:, LAST_USED] == EDITED))
        newest_first = np.argsort(-entries[:, LAST_USED])
        self._rebuild(entries[newest_first[: edited + self._capacity // 2]], room=0)
        self._trim_at = edited + self._capacity

    def _rebuild(self, kept: Ints, room: int) -> None:
        """Makes a table of just these entries, with room for so many more."""
        pool, uniform_rows = self._table.pool, self._table.uniform_rows
        rows_needed = uniform_rows + int(np.count_nonzero(kept[:, ROW] >= uniform_rows)) + room
        if rows_needed > len(pool):
            pool = np.empty((2 * rows_needed, CHUNK_VOLUME), np.uint16)
            pool[: len(self._table.pool)] = self._table.pool
        is_free = np.arange(len(pool)) >= uniform_rows
        is_free[kept[:, ROW]] = False
        # Low rows are handed out first, so that the pool's far end stays untouched.
        free = np.flatnonzero(is_free)[::-1]
        free_rows = np.empty(len(pool), np.int64)
        free_rows[: len(free)] = free
        slots = 1 << (2 * max(self._capacity, len(kept) + room)).bit_length()
        entries = np.full((slots, 3), VACANT, np.int64)
        tables.rehash(kept, entries)
        self._table.counts[ENTRIES], self._table.counts[FREE_ROWS] = len(kept), len(free)
        self._table = self._table._replace(entries=entries, pool=pool, free_rows=free_rows)
