"""Keeps the chunks that are in use. The rest are generated again, or paged in if they were edited."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from blocky_planet.grid import Grid
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, KEY_Y_MASK
from blocky_planet.terrain import Terrain
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.util.scheduler import Priority, TaskQueue
from blocky_planet.world.storage import table as tables
from blocky_planet.world.storage.page_file import PageFile, pack
from blocky_planet.world.storage.pool import CHUNKS_PER_LOCK, ChunkPool, least_used, new_rows
from blocky_planet.world.storage.table import (
    CLOCK,
    GENERATED,
    KEY,
    LAST_USED,
    MISSES,
    MISSING,
    ROW,
    SPILLED,
    VERSION,
)

_Result = TypeVar("_Result")

# Chunks with blocks of their own, at 8 KiB each.
CACHED_CHUNKS = 8192
# Shares of the capacity: where a trim starts in the background, and what it keeps.
_TRIM_AT, _TRIM_TO = 7 / 8, 3 / 4
# Rows that are kept free for those who write with the lock held, and so cannot wait for the pool to grow.
_SPARE_ROWS = 128
# Room in the pool for the calls that are under way when the store is full.
_HEADROOM_ROWS = 4096
# Long enough for a thread that waits for the lock to wake and take it.
_TURN_SECONDS = 1e-4
# A worker takes so many tasks at a time, so that another that needs the same chunks can help with the rest.
_MOST_CLAIMED = 32
# As the height in a key, it stands for all the chunks of the surface in that column.
_WHOLE_STACK = KEY_Y_MASK


def _slices(items: NDArray[Any]) -> Iterator[NDArray[Any]]:
    return (items[start : start + CHUNKS_PER_LOCK] for start in range(0, len(items), CHUNKS_PER_LOCK))


class ChunkStore:
    """Gives access to all of a planet's chunks, wherever they are kept.

    Safe to use from any thread. Hold `lock` to make several calls see, or make, one state.

    It goes over its capacity only by the chunks that the calls under way have used.
    """

    def __init__(self, grid: Grid, terrain: Terrain, capacity: int = CACHED_CHUNKS) -> None:
        self.lock = threading.RLock()
        self._is_locked_here: Callable[[], bool] = self.lock._is_owned  # type: ignore[attr-defined]
        self._fetched = threading.Condition(self.lock)
        self._grid = grid
        self._terrain = terrain
        self._capacity = capacity
        self._pool = ChunkPool(terrain, capacity + _HEADROOM_ROWS)
        self._spill = PageFile()
        self._under_way: set[int] = set()
        # The clock at the start of each call that lacks chunks. All that was used since then stays.
        self._waiting_since: list[int] = []
        self._trimming = threading.Lock()
        self._paging = TaskQueue("paging", Priority.FRAME)
        # Per shell, the chunks of a column that the terrain's surface can pass through.
        self._stacks = np.zeros((grid.shell_count, 2), np.int64)
        for shell in range(grid.shell_count):
            floor, roof = grid.shell_radii(shell)
            low, high = max(terrain.surface_bottom, floor) - floor, min(terrain.top, roof) - floor
            self._stacks[shell] = (low // CHUNK, (high - 1) // CHUNK) if low < high else (0, -1)

    def set_capacity(self, capacity: int) -> None:
        # Now, while there may be little to copy.
        self._grow(self._pool.table.uniform_rows + capacity + _HEADROOM_ROWS)
        self._capacity = capacity
        self._keep_to_capacity()

    def run(self, reader: Callable[[tables.ChunkTable], _Result], *, patient: bool = False) -> _Result:
        """Calls `reader` until it has found every chunk that it looked for, fetching them in between.

        A patient caller waits for chunks that another thread is fetching; others would rather repeat them.
        """
        pool, counts, since = self._pool, self._pool.counts, 0
        try:
            while True:
                with self.lock:
                    counts[CLOCK] += 1
                    counts[MISSES] = 0
                    result = reader(pool.table)
                    if not counts[MISSES]:
                        return result
                    if not since:
                        self._waiting_since.append(since := int(counts[CLOCK]))
                    tasks = self._tasks_for(pool.table.misses[: counts[MISSES]])
                    claimed = tasks - self._under_way
                    if patient and not claimed:
                        self._fetched.wait_for(lambda: tasks.isdisjoint(self._under_way))  # noqa: B023
                        continue
                    if patient and len(claimed) > _MOST_CLAIMED:
                        claimed = set(sorted(claimed)[:_MOST_CLAIMED])
                    self._under_way |= claimed
                try:
                    self._fetch(claimed if patient else tasks)
                finally:
                    with self.lock:
                        self._under_way -= claimed
                        self._fetched.notify_all()
        finally:
            if since:
                with self.lock:
                    self._waiting_since.remove(since)
                self._keep_to_capacity()

    def read(self, keys: Keys) -> Blocks:
        """A copy of each chunk's blocks."""
        blocks = np.empty((len(keys), CHUNK_VOLUME), np.uint16)
        self.run(lambda table: tables.read_chunks(self._grid.layout, table, keys, blocks))
        return blocks

    def write(self, keys: Keys, blocks: Blocks, *, edited: bool = True) -> None:
        """Stores chunks. To change many at once, a caller should `reserve` room and then hold the lock."""
        for some_keys, some_blocks in zip(_slices(keys), _slices(blocks), strict=True):
            (self.reserve if edited else self._make_rows)(len(some_keys))
            with self.lock:
                self._pool.write(some_keys, some_blocks, edited=edited)

    def reserve(self, count: int) -> None:
        """Does the slow part of making room for a write, unless this thread holds the lock."""
        self._keep_to_capacity()
        self._make_rows(count)

    def adopt(self, keys: Keys, pages: Sequence[bytes]) -> None:
        """Takes edited chunks, packed, that nothing has asked for yet. They start out paged out."""
        self._spill.put(keys, pages)
        with self.lock:
            self._pool.add_paged_out(keys)

    def edited_keys(self) -> Keys:
        """Returns the sorted keys of all edited chunks, including those that are paged out."""
        with self.lock:
            entries = self._pool.table.entries
            keys = entries[:, KEY][entries[:, VERSION] > GENERATED]
        return np.sort(keys)

    def edited_among(self, keys: Keys) -> Keys:
        with self.lock:
            return keys[self._pool.look_up(keys)[:, VERSION] > GENERATED]

    def holds(self, keys: Keys) -> bool:
        """Whether all of these edited chunks are in memory."""
        with self.lock:
            return bool((self._pool.look_up(keys)[:, ROW] != MISSING).all())

    def release(self) -> None:
        """Pages everything out, and hands the memory back to the system. It can still be used."""
        self._trim(capacity=0)
        with self.lock:
            self._pool.renew_if_empty()

    def wait_for_paging(self) -> None:
        """Returns once the store has no task on a worker, until it is used again."""
        self._paging.wait()

    def _tasks_for(self, keys: Keys) -> set[int]:
        """A deep chunk is a task of its own. Those of the surface come in stacks, which share their noise."""
        stacks, heights = self._stacks[keys >> 48 & 0xFF], keys & KEY_Y_MASK
        in_stack = (stacks[:, 0] <= heights) & (heights <= stacks[:, 1])
        in_stack &= self._pool.look_up(keys)[:, VERSION] <= GENERATED
        return set(np.where(in_stack, keys | _WHOLE_STACK, keys).tolist())

    def _fetch(self, tasks: set[int]) -> None:
        chosen = np.array(list(tasks), np.int64)
        with self.lock:
            found = self._pool.look_up(chosen)
        is_edited = found[:, VERSION] > GENERATED
        for paged_out in _slices(found[is_edited & (found[:, ROW] == MISSING)]):
            blocks = self._spill.read(paged_out[:, KEY])
            self._make_rows(len(blocks))
            with self.lock:
                self._pool.page_in(paged_out, blocks)
        if not is_edited.all():
            self._generate(chosen[~is_edited])

    def _generate(self, chosen: Keys) -> None:
        is_stack = chosen & KEY_Y_MASK == _WHOLE_STACK
        bases = chosen[is_stack] & ~KEY_Y_MASK
        stacks, heights = self._stacks[bases >> 48 & 0xFF], np.arange(self._stacks.max() + 1)
        stacked = (bases[:, None] + heights)[(heights >= stacks[:, :1]) & (heights <= stacks[:, 1:])]
        keys = np.sort(np.concatenate([chosen[~is_stack], stacked]))
        self.write(keys, self._terrain.generate(keys), edited=False)

    def _make_rows(self, count: int) -> None:
        pool = self._pool
        while pool.free_rows < count + _SPARE_ROWS and not self._is_locked_here():
            with self.lock:
                rows, blocks = pool.claim(_SPARE_ROWS), pool.table.pool
            if not rows:
                self._grow(len(blocks) * 3 // 2)
                continue
            blocks[rows.start : rows.stop] = 0
            with self.lock:
                pool.offer(rows)

    def _grow(self, rows: int) -> None:
        """A few rows at a time, with the lock free in between."""
        # Kept until the end, because freeing it takes milliseconds too.
        outgrown = self._pool.table.pool
        if rows <= len(outgrown):
            return
        larger = new_rows(rows, range(self._pool.table.uniform_rows, self._pool.claimed_rows))
        while True:
            with self.lock:
                if self._pool.move_into(larger):
                    return
            time.sleep(_TURN_SECONDS)

    def _keep_to_capacity(self) -> None:
        """A worker trims the store, so that a frame need not. A caller that outruns the worker helps it."""
        load = self._pool.load
        if load > self._capacity and not self._is_locked_here():
            self._trim(self._capacity)
        elif load > self._capacity * _TRIM_AT:
            # No task can start while Python is shutting down.
            with self.lock, suppress(RuntimeError):
                if not self._paging.is_busy:
                    # Nobody reads this future, so the callback has its error logged.
                    self._paging.submit(self._trim, self._capacity).add_done_callback(Future.result)

    def _trim(self, capacity: int) -> None:
        """Drops the chunks that were used longest ago, once the page file has those that were edited."""
        with self._trimming:
            with self.lock:
                if self._pool.load <= capacity * _TRIM_AT:
                    return
                entries, uniform_rows = self._pool.table.entries, self._pool.table.uniform_rows
                self._pool.counts[CLOCK] += 1
                in_use_since = min(self._waiting_since, default=self._pool.counts[CLOCK])
            # Read with no lock, so it may be torn. An entry counts only if it proves to be the same later.
            chosen = least_used(entries.copy(), uniform_rows, int(capacity * _TRIM_TO))
            chosen = chosen[np.sort(np.unique(chosen[:, KEY], return_index=True)[1])]
            for some in _slices(chosen[chosen[:, LAST_USED] < in_use_since]):
                self._page_out(some)

    def _page_out(self, chosen: Ints) -> None:
        with self.lock:
            chosen = self._pool.unchanged(chosen)
            versions = chosen[:, VERSION]
            unspilled = chosen[(versions > GENERATED) & (versions & SPILLED == 0)]
            blocks = self._pool.table.pool[unspilled[:, ROW]]
        self._spill.put(unspilled[:, KEY], [*map(pack, blocks)])
        with self.lock:
            self._pool.drop(chosen)
