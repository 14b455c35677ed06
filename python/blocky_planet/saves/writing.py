"""Writes a planet: whole to a new file that takes the old one's place, or its changes in one transaction."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, suppress
from pathlib import Path

import numpy as np

from blocky_planet.arrays import Blocks, Keys
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.saves import files, reading, schema
from blocky_planet.saves.chunk_rows import ChunkPacker, Place, place_of
from blocky_planet.saves.documents import settings_text
from blocky_planet.saves.fingerprint import fingerprint_text
from blocky_planet.saves.schema import PLANET_ID, Summary
from blocky_planet.world import Planet

# Copying this many holds the planet's lock for a fraction of a millisecond.
_CHUNKS_PER_BATCH = 128
_CATCH_UP_ROUNDS = 4


def save_planet(planet: Planet, path: files.PathLike) -> None:
    """Writes a new save, or replaces a sound one that no game holds."""
    path = files.real_path(path)
    with files.explained("save", path):
        files.exists(path)
        hold = files.Hold(path)
        try:
            hold.take()
            if files.exists(path):
                reading.verify(path)
            Writer(planet, path).write_whole("{}")
        finally:
            hold.release()


class Writer:
    """Knows what a file holds of a planet, and what is still due. For one thread at a time."""

    def __init__(self, planet: Planet, path: Path, loaded: reading.Loaded | None = None) -> None:
        self._planet = planet
        self._path = path
        self._packer = ChunkPacker(planet.library)
        self._stale = planet.changes.watch()
        self._due = np.empty(0, np.int64)
        self._saved = loaded.summary if loaded else None
        self._checksums = loaded.checksums if loaded else {}
        # A commit that reports a failure may have reached the disk all the same.
        self._attempts: set[bytes] = set()

    def write(self, state: str) -> None:
        """Brings the file up to date. It is made anew if it is gone."""
        if files.exists(self._path):
            with files.transaction(self._path, writing=True) as database:
                (found,) = database.execute("SELECT (SELECT checksum FROM game)").fetchone()
                if self._saved and found == self._saved.checksum():
                    self._write_changes(database, self._saved, state)
                    return
            if found not in self._attempts:
                raise BlockyPlanetError("something else has changed it since this game opened it")
        self.write_whole(state)

    def write_whole(self, state: str) -> None:
        if files.exists(self._path) and not os.access(self._path, os.W_OK):
            raise BlockyPlanetError("the file is read-only")
        files.roll_back(self._path)
        terrain = self._saved.terrain if self._saved else fingerprint_text(self._planet)
        summary = Summary(settings_text(self._planet.settings), terrain, state, 0)
        self._due = self._planet.store.edited_keys()
        partial = files.beside(self._path, "partial")
        try:
            with closing(files.connect(partial, "rwc")) as database:
                _create(database, summary)
                summary, written = self._fill(database, summary, {})
                database.execute("COMMIT")
            files.move_into_place(partial, self._path)
        finally:
            with suppress(OSError):
                partial.unlink()
        self._checksums = {}
        self._note_saved(summary, written)

    def _write_changes(self, database: sqlite3.Connection, saved: Summary, state: str) -> None:
        summary, written = self._fill(database, saved._replace(state=state), self._checksums)
        if summary != saved:
            database.execute("COMMIT")
        self._note_saved(summary, written)

    def _note_saved(self, summary: Summary, written: dict[Place, bytes]) -> None:
        self._saved, self._due = summary, self._due[:0]
        self._checksums.update(written)
        self._attempts.clear()

    def _fill(
        self, database: sqlite3.Connection, summary: Summary, held: dict[Place, bytes]
    ) -> tuple[Summary, dict[Place, bytes]]:
        """Writes the state, and the due chunks that differ from those `held` in the file."""
        written: dict[Place, bytes] = {}
        for keys, blocks in self._due_batches():
            rows = map(self._packer.pack, map(place_of, keys.tolist()), blocks)
            changed = [row for row in rows if row.checksum != written.get(row.place, held.get(row.place))]
            database.executemany(
                "INSERT OR REPLACE INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                [(PLANET_ID, *row.place, row.names, row.packed, row.checksum) for row in changed],
            )
            written.update({row.place: row.checksum for row in changed})
        replaced = [held[place] for place in written if place in held]
        total = schema.toggled(summary.chunks_checksum, [*replaced, *written.values()])
        summary = summary._replace(chunks_checksum=total)
        self._attempts.add(summary.checksum())
        database.execute("INSERT OR REPLACE INTO game VALUES (1, ?, ?)", (summary.state, summary.checksum()))
        return summary, written

    def _due_batches(self) -> Iterator[tuple[Keys, Blocks]]:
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
                last = store.read(keys) if is_quick else None
            if last is not None:
                yield keys, last
                return
            for start in range(0, len(keys), _CHUNKS_PER_BATCH):
                batch = keys[start : start + _CHUNKS_PER_BATCH]
                yield batch, store.read(batch)


def _create(database: sqlite3.Connection, summary: Summary) -> None:
    # Nothing reads this file until it is whole, so it needs no journal.
    database.execute("PRAGMA journal_mode=OFF")
    database.execute("PRAGMA fullfsync=ON")
    database.execute("BEGIN")
    database.execute(f"PRAGMA application_id={int.from_bytes(schema.APPLICATION_ID)}")
    database.execute(f"PRAGMA user_version={schema.FORMAT_VERSION}")
    for table in schema.TABLES:
        database.execute(table)
    database.execute("INSERT INTO planets VALUES (?, ?, ?)", (PLANET_ID, summary.settings, summary.terrain))
