"""Follows the edits to a planet in play, and packs the chunks that a save still lacks."""

from collections.abc import Iterator

import numpy as np

from blocky_planet.save_format.chunk_rows import ChunkPacker, ChunkRow, place_of
from blocky_planet.save_format.documents import settings_text
from blocky_planet.save_format.fingerprint import fingerprint_text
from blocky_planet.save_format.schema import LONE, PLANET_ID, Entry
from blocky_planet.util.arrays import Blocks, Keys
from blocky_planet.world import World

# Copying this many holds the planet's lock for a fraction of a millisecond.
_CHUNKS_PER_BATCH = 128
_CATCH_UP_ROUNDS = 4
_Batch = tuple[Keys, Blocks, list[dict[str, str]]]


def entry_of(planet: World, planet_id: int = PLANET_ID, name: str = LONE) -> Entry:
    return Entry(planet_id, name, settings_text(planet.settings), fingerprint_text(planet))


class Tracker:
    """A writer's `Source`, for one thread at a time. `is_new` says that the save has none of its chunks."""

    def __init__(self, planet: World, entry: Entry, *, is_new: bool = False) -> None:
        self.entry = entry
        self._planet = planet
        self._packer = ChunkPacker(planet.library, entry.id)
        self._stale = planet.changes.watch(records=True)
        self._due = planet.store.edited_keys() if is_new else np.empty(0, np.int64)

    def rows(self, *, whole: bool) -> Iterator[list[ChunkRow]]:
        if whole:
            self._due = self._planet.store.edited_keys()
        for keys, blocks, records in self._due_batches():
            yield [*map(self._packer.pack, map(place_of, keys.tolist()), blocks, records)]

    def note_saved(self) -> None:
        self._due = self._due[:0]

    def _due_batches(self) -> Iterator[_Batch]:
        """Copies of the due chunks, then of those that were edited meanwhile.

        Once the rest is one batch in memory, it is copied under the same lock, so the file shows one moment.
        """
        store, left_over = self._planet.store, self._due
        for _ in range(_CATCH_UP_ROUNDS):
            with store.lock:
                # The feed also names the untouched neighbours of an edit.
                stale = store.edited_among(self._stale.take())
                keys = np.union1d(left_over, stale)
                self._due, left_over = np.union1d(self._due, stale), left_over[:0]
                is_quick = len(keys) <= _CHUNKS_PER_BATCH and store.holds(keys)
                last = self._copy(keys) if is_quick else None
            if last is not None:
                yield last
                return
            for start in range(0, len(keys), _CHUNKS_PER_BATCH):
                yield self._copy(keys[start : start + _CHUNKS_PER_BATCH])

    def _copy(self, keys: Keys) -> _Batch:
        """Pages the chunks in first, and then reads blocks and records at one moment."""
        store, records = self._planet.store, self._planet.records
        if not store.holds(keys):
            store.read(keys)
        with store.lock:
            return keys, store.read(keys), [*map(records.of_chunk, keys.tolist())]
