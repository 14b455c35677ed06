"""The one way in which meshes, colliders and every other consumer learn of edits."""

import threading
import weakref
from collections.abc import Callable
from contextvars import ContextVar
from typing import TYPE_CHECKING, TypeVar

import numpy as np

from blocky_planet.util.arrays import Keys

if TYPE_CHECKING:
    from blocky_planet.world.editing.events import BlockEdit

Listener = Callable[["BlockEdit"], None]
_Result = TypeVar("_Result")
_edits_are_urgent = ContextVar("edits_are_urgent", default=True)


def without_urgency(work: Callable[[], _Result]) -> _Result:
    """Calls `work`, and publishes the edits that it makes as not urgent. Every other edit is urgent."""
    token = _edits_are_urgent.set(False)
    try:
        return work()
    finally:
        _edits_are_urgent.reset(token)


class StaleChunks:
    """One consumer's list of the chunks that edits have changed or touched since it last looked.

    `is_urgent` says whether any of those edits is urgent, which means that it should show in the next frame.
    """

    def __init__(self, solid_only: bool = False, records: bool = False) -> None:
        self.solid_only, self.hears_of_records = solid_only, records
        self._lock = threading.Lock()
        self._keys: set[int] = set()
        self.is_urgent = False

    def __bool__(self) -> bool:
        return bool(self._keys)

    def add(self, keys: list[int], *, urgent: bool) -> None:
        with self._lock:
            self._keys.update(keys)
            self.is_urgent |= urgent

    def take(self) -> Keys:
        """Empties the list. The keys are sorted, and never only a part of a small edit or of a slice."""
        with self._lock:
            keys, self._keys, self.is_urgent = self._keys, set(), False
        return np.array(sorted(keys), np.int64)


class ChangeFeed:
    """Tells every watcher of each edit. A watcher that is dropped is forgotten."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._watchers: weakref.WeakSet[StaleChunks] = weakref.WeakSet()
        self.listeners: tuple[Listener, ...] = ()

    def listen(self, listener: Listener) -> None:
        """It is called with every edit's blocks once that has ended, on the thread that made the edit."""
        with self._lock:
            self.listeners += (listener,)

    def unlisten(self, listener: Listener) -> None:
        with self._lock:
            self.listeners = tuple(other for other in self.listeners if other != listener)

    def watch(self, *, solid_only: bool = False, records: bool = False) -> StaleChunks:
        """Adds a watcher. With `solid_only`, it hears only of edits that change what is solid.

        With `records`, it hears of changes to a chunk's records too.
        """
        watcher = StaleChunks(solid_only, records)
        with self._lock:
            self._watchers.add(watcher)
        return watcher

    def publish(self, keys: Keys, *, reshaped: bool = True) -> None:
        stale, urgent = keys.tolist(), _edits_are_urgent.get()
        with self._lock:
            for watcher in self._watchers:
                if reshaped or not watcher.solid_only:
                    watcher.add(stale, urgent=urgent)

    def publish_records(self, keys: Keys) -> None:
        with self._lock:
            for watcher in self._watchers:
                if watcher.hears_of_records:
                    watcher.add(keys.tolist(), urgent=False)
