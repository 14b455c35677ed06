"""Copies of the chunks round some characters, so that their step never waits for the store's lock."""

from concurrent.futures import Future
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.blocks import BlockLibrary
from blocky_planet.grid.chunks import CHUNK_VOLUME
from blocky_planet.jit.decorators import inline
from blocky_planet.util.arrays import Ints, Keys
from blocky_planet.util.scheduler import Priority, TaskQueue
from blocky_planet.world.world import World

Codes = NDArray[np.uint16]
"""For each block: SPECIAL plus its id if it is shaped or climbable, or else SOLID or its level of water."""
SPECIAL, SOLID = 0x100, 0xFFFF
# Chunks of nothing but open air, or of nothing but solid blocks, share these rows.
OPEN_ROW, SOLID_ROW = 0, 1
_FIRST_ROWS = 512
_CHUNKS_IN_A_TASK = 24
# In steps. Every character asks again for its chunks more often than this.
_KEPT_UNUSED = 600
_TIDY_EVERY = 120


class Copies(NamedTuple):
    """`keys` is sorted. For each there is a row of `codes`, and the step in which it was last asked for."""

    keys: Keys
    rows: Ints
    used_in: Ints
    codes: Codes


@inline
def index_of_key(keys: Keys, key: int) -> int:
    """Returns -1 for a key that is not there."""
    low, high = 0, len(keys)
    while low < high:
        middle = (low + high) >> 1
        if keys[middle] < key:
            low = middle + 1
        else:
            high = middle
    return low if low < len(keys) and keys[low] == key else -1


def _codes_of(library: BlockLibrary) -> Codes:
    special = SPECIAL + np.arange(len(library.solid))
    plain = np.where(library.solid, SOLID, library.water_level.astype(np.int64))
    return np.where(library.shaped | library.climbable, special, plain).astype(np.uint16)


class BlockCopies:
    """Use it from one thread. A worker fetches the chunks that can wait."""

    def __init__(self, planet: World) -> None:
        self._planet, self._edits = planet, planet.changes.watch()
        self._codes = planet.library.derived(_codes_of)
        none, codes = np.empty(0, np.int64), np.empty((_FIRST_ROWS, CHUNK_VOLUME), np.uint16)
        codes[OPEN_ROW], codes[SOLID_ROW] = 0, SOLID
        self.copies = Copies(none, none, none, codes)
        self._free = list(range(_FIRST_ROWS - 1, SOLID_ROW, -1))
        self._worker = TaskQueue("blocks for characters", Priority.FRAME)
        self._wanted: dict[int, None] = {}
        self._task: tuple[Keys, Future[Codes]] | None = None
        self._edited_meanwhile: set[int] = set()
        self._step = self._tidied_in = 0

    def keep_up(self, step: int) -> bool:
        """Call it once in each step. Returns whether an edit has changed a copy."""
        self._step, has_changed = step, False
        if self._edits:
            edited = self._edits.take()
            if self._task:
                self._edited_meanwhile.update(edited.tolist())
            if has_changed := bool(len(held := edited[self._holds(edited)])):
                self.fetch_now(held)
        if self._task and self._task[1].done():
            (keys, done), self._task = self._task, None
            spoilt = np.array([key in self._edited_meanwhile for key in keys.tolist()])
            self._edited_meanwhile.clear()
            self.fetch_soon(keys[spoilt])
            is_new = ~(spoilt | self._holds(keys))
            self._put(keys[is_new], done.result()[is_new])
        if self._wanted and not self._task:
            self._start_task()
        if step - self._tidied_in >= _TIDY_EVERY:
            self._tidied_in = step
            self._keep_only(self.copies.used_in > step - _KEPT_UNUSED)
        return has_changed

    def fetch_now(self, keys: Keys) -> None:
        keys = np.unique(keys)
        self._put(keys, self._read(keys))

    def fetch_soon(self, keys: Keys) -> None:
        self._wanted |= dict.fromkeys(keys.tolist())

    def close(self) -> None:
        self._worker.close(cancel=True)

    def _start_task(self) -> None:
        wanted = np.array(list(self._wanted), np.int64)
        wanted = wanted[~self._holds(wanted)]
        keys, self._wanted = wanted[:_CHUNKS_IN_A_TASK], dict.fromkeys(wanted[_CHUNKS_IN_A_TASK:].tolist())
        if len(keys):
            self._task = keys, self._worker.submit(self._read, keys)

    def _read(self, keys: Keys) -> Codes:
        return self._codes.take(self._planet.store.read(keys))

    def _holds(self, keys: Keys) -> NDArray[np.bool_]:
        held = self.copies.keys
        return held.searchsorted(keys, "right") > held.searchsorted(keys)

    def _put(self, keys: Keys, codes: Codes) -> None:
        if len(old := keys[self._holds(keys)]):
            kept = np.ones(len(self.copies.keys), np.bool_)
            kept[self.copies.keys.searchsorted(old)] = False
            self._keep_only(kept)
        rows = np.where(codes.max(axis=1, initial=0) == 0, OPEN_ROW, SOLID_ROW)
        own = np.flatnonzero((rows == SOLID_ROW) & (codes.min(axis=1, initial=SOLID) < SOLID))
        pool = self.copies.codes
        while len(self._free) < len(own):
            self._free += range(2 * len(pool) - 1, len(pool) - 1, -1)
            smaller, pool = pool, np.empty((2 * len(pool), CHUNK_VOLUME), np.uint16)
            pool[: len(smaller)] = smaller
        rows[own] = [self._free.pop() for _ in range(len(own))]
        pool[rows[own]] = codes[own]
        added = keys, rows, np.full(len(keys), self._step)
        keys, rows, used_in = map(np.concatenate, zip(self.copies[:3], added, strict=True))
        order = keys.argsort(kind="stable")
        self.copies = Copies(keys[order], rows[order], used_in[order], pool)

    def _keep_only(self, kept: NDArray[np.bool_]) -> None:
        keys, rows, used_in, codes = self.copies
        self._free += rows[~kept & (rows > SOLID_ROW)].tolist()
        self.copies = Copies(keys[kept], rows[kept], used_in[kept], codes)
