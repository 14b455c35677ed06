"""What undo and redo remember: the old ids of the blocks that each edit changed."""

import threading
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import islice

import numpy as np

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid.chunks import CHUNK_VOLUME
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world.editing.differences import KEEP
from blocky_planet.world.records import BlockData, Records

MAX_HISTORY_BYTES = 64 << 20
_OVERHEAD_BYTES, _SPOT_BYTES = 800, 200
# A sequel is compared with no more steps than these. To join a later step than it need is always safe.
_MOST_STEPS_PASSED = 64


class Patch:
    """Blocks to put into some chunks, as runs of equal ids. Most are `KEEP`.

    `data` and `records` go in with them.
    """

    def __init__(self, keys: Keys, blocks: Blocks, data: BlockData | None = None) -> None:
        self.keys, self.data = keys, data or {}
        self.records: Records = {}
        self.pack(blocks)

    def pack(self, blocks: Blocks) -> None:
        flat = blocks.ravel()
        ends = np.append(np.flatnonzero(flat[1:] != flat[:-1]), len(flat) - 1)
        self._ids, self._lengths = flat[ends], np.diff(ends, prepend=-1).astype(np.int32)
        self.size = self.keys.nbytes + self._ids.nbytes + self._lengths.nbytes + _OVERHEAD_BYTES
        self.size += _size_of(self.data) + _size_of(self.records)

    def keep_records(self, records: Records) -> None:
        self.records = records
        self.size += _size_of(records)

    def changes_any(self, keys: Keys, indices: Ints) -> bool:
        """Whether it puts a block at any of these spots."""
        rows = np.minimum(self.keys.searchsorted(keys), len(self.keys) - 1)
        shared = self.keys[rows] == keys
        places = rows[shared] * CHUNK_VOLUME + indices[shared]
        return bool((self._ids[self._lengths.cumsum().searchsorted(places, "right")] != KEEP).any())

    def unpack(self) -> Blocks:
        return np.repeat(self._ids, self._lengths).reshape(-1, CHUNK_VOLUME)

    def paint(self, keys: Keys, blocks: Blocks) -> None:
        """`keys` are all of its own."""
        wanted = self.unpack()
        np.copyto(blocks, wanted, where=wanted != KEEP)

    def take_over(self, earlier: "Patch") -> None:
        """Makes the blocks that both hold this one's alone to restore, to what they were before either."""
        _, mine, theirs = np.intersect1d(self.keys, earlier.keys, assume_unique=True, return_indices=True)
        own, other = self.unpack(), earlier.unpack()
        shared = (own[mine] != KEEP) & (other[theirs] != KEEP)
        own[mine] = np.where(shared, other[theirs], own[mine])
        other[theirs] = np.where(shared, KEEP, other[theirs])
        for spot in self.data.keys() & earlier.data.keys():
            self.data[spot] = earlier.data.pop(spot)
        for place in self.records.keys() & earlier.records.keys():
            self.records[place] = earlier.records.pop(place)
        self.pack(own)
        earlier.pack(other)


def _size_of(texts: BlockData | Records) -> int:
    return sum(len(text or "") + _SPOT_BYTES for text in texts.values())


class Step:
    """The patches that one undo applies. It holds none once it has outgrown the history."""

    def __init__(self, size: int = 0) -> None:
        self.patches: list[Patch] = []
        self.size = size


class History:
    """The undo and redo stacks of one planet."""

    def __init__(self, max_bytes: int = MAX_HISTORY_BYTES) -> None:
        self.max_bytes = max_bytes
        self._lock = threading.Lock()
        self._replaying = threading.Lock()
        self._done: deque[Step] = deque()
        self._undone: deque[Step] = deque()
        self._size = 0
        # By thread: the step that it is adding to, and which of its patches hold each chunk.
        self._open: dict[int, tuple[Step, dict[int, list[Patch]]]] = {}

    @contextmanager
    def step(self) -> Iterator[None]:
        """Groups all that this thread records into one undo step. An inner step joins the outer one."""
        if threading.get_ident() in self._open:
            yield
            return
        with self._recording(self._done, Step(), is_new=True):
            yield

    @contextmanager
    def replay(self, *, undo: bool) -> Iterator[Step | None]:
        """Gives the step that takes back the last edit, or the last undo, and records its opposite."""
        if threading.get_ident() in self._open:
            raise BlockyPlanetError("undo and redo cannot be part of a group of edits")
        source, target = (self._done, self._undone) if undo else (self._undone, self._done)
        with self._replaying:
            with self._lock:
                step = source.pop() if source else None
                self._size -= step.size if step else 0
            if step is None:
                yield None
                return
            # It has a size, and so is kept, even if water has left nothing to take back.
            with self._recording(target, Step(_OVERHEAD_BYTES), is_new=False):
                try:
                    yield step
                except BaseException:
                    # Patches can be applied twice, so the next try finishes the job.
                    with self._lock:
                        source.append(step)
                        self._size += step.size
                    raise

    @property
    def is_quiet(self) -> bool:
        """Whether no edit, group of edits, undo or redo is under way."""
        return not (self._open or self._replaying.locked())

    @contextmanager
    def sequel(self, near: tuple[Keys, Ints]) -> Iterator[bool]:
        """Adds what this thread records to the last step that it depends on, and makes no step of its own.

        It depends on a step that changed one of its records, or a block at one of the spots `near`.
        Hold the store's lock. This gives False, and nothing may be recorded, unless the history is quiet.
        """
        if self._open or not self._replaying.acquire(blocking=False):
            yield False
            return
        sequel = Step()
        try:
            with self._lock:
                self._open[threading.get_ident()] = sequel, {}
            yield True
        finally:
            with self._lock:
                del self._open[threading.get_ident()]
                if sequel.size:
                    self._join(sequel, near)
            self._replaying.release()

    def _join(self, sequel: Step, near: tuple[Keys, Ints]) -> None:
        """Later steps change none of the same things, so it is as if the sequel had come before them."""
        records, keys = {it for patch in sequel.patches for it in patch.records}, set(near[0].tolist())

        def last_related(steps: deque[Step]) -> Step | None:
            for passed, step in enumerate(islice(reversed(steps), _MOST_STEPS_PASSED + 1)):
                if passed == _MOST_STEPS_PASSED or any(
                    not records.isdisjoint(patch.records)
                    or (not keys.isdisjoint(patch.keys.tolist()) and patch.changes_any(*near))
                    for patch in reversed(step.patches)
                ):
                    return step
            return None

        if last_related(self._undone):
            self._size -= sum(undone.size for undone in self._undone)
            self._undone.clear()
        if step := last_related(self._done):
            step.patches += sequel.patches
            step.size += sequel.size
            self._size += sequel.size
            self._forget(self._done, self._undone)

    def set_limit(self, max_bytes: int) -> None:
        with self._lock:
            self.max_bytes = max_bytes
            self._forget(self._undone, self._done)

    def clear(self) -> None:
        with self._lock:
            self._done.clear()
            self._undone.clear()
            self._size = 0

    def record(self, patch: Patch) -> None:
        """Call it in the order in which the store was written."""
        keys = patch.keys.tolist()
        with self._lock:
            step, holders = self._open[threading.get_ident()]
            for other, others in self._open.values():
                if other is not step:
                    # That step may end after this one, and so be undone first, though it came here first.
                    overlapping = {earlier for key in others.keys() & keys for earlier in others[key]}
                    for earlier in sorted(overlapping, key=other.patches.index, reverse=True):
                        patch.take_over(earlier)
            step.size += patch.size
            step.patches.append(patch)
            for key in keys:
                holders.setdefault(key, []).append(patch)
            if step.size > self.max_bytes:
                step.patches.clear()
                holders.clear()

    @contextmanager
    def _recording(self, stack: deque[Step], step: Step, *, is_new: bool) -> Iterator[None]:
        with self._lock:
            self._open[threading.get_ident()] = step, {}
        try:
            yield
        finally:
            with self._lock:
                del self._open[threading.get_ident()]
                if step.size:
                    self._push(stack, step, is_new)

    def _push(self, stack: deque[Step], step: Step, is_new: bool) -> None:
        if is_new:
            self._size -= sum(undone.size for undone in self._undone)
            self._undone.clear()
        stack.append(step)
        self._size += step.size
        # The steps furthest from the present go first. One that is too large takes all beyond it along.
        other = self._undone if stack is self._done else self._done
        self._forget(*((stack,) if step.size > self.max_bytes else (other, stack)))

    def _forget(self, *stacks: deque[Step]) -> None:
        for steps in stacks:
            while steps and self._size > self.max_bytes:
                self._size -= steps.popleft().size
