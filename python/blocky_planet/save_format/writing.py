"""Writes a save: whole to a new file that takes the old one's place, or its changes in one transaction."""

import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import Protocol

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.save_format import files, schema
from blocky_planet.save_format.chunk_rows import Checksums, ChunkRow
from blocky_planet.save_format.reading import Contents
from blocky_planet.save_format.schema import ConflictError, Entry, Summary
from blocky_planet.save_format.tracking import Tracker, entry_of
from blocky_planet.world import World

ChecksumsByPlanet = dict[int, Checksums]


class Source(Protocol):
    """A planet to be written."""

    @property
    def entry(self) -> Entry: ...

    def rows(self, *, whole: bool) -> Iterator[list[ChunkRow]]:
        """Yields all edited chunks, or those that may have changed since `note_saved`. Later rows win."""

    def note_saved(self) -> None: ...


class Writer:
    """Knows what a file holds. For one thread at a time. Sources come in the order of their ids."""

    def __init__(
        self, path: Path, saved: Summary | None = None, checksums: ChecksumsByPlanet | None = None
    ) -> None:
        self.saved = saved
        self._path = path
        self._checksums = checksums or {}
        # A commit that reports a failure may have reached the disk all the same.
        self._attempts: set[bytes] = set()

    def write(self, sources: Sequence[Source], state: str) -> None:
        """Brings the file up to date. It is made anew if it is gone, or of an earlier format."""
        if files.exists(self._path):
            with files.transaction(self._path, writing=True) as database:
                (found,) = database.execute("SELECT (SELECT checksum FROM game)").fetchone()
                if self.saved and found == self.saved.checksum():
                    if self.saved.format == schema.FORMAT:
                        self._write_changes(database, sources, self.saved, _summary_of(sources, state))
                        return
                elif found not in self._attempts:
                    raise ConflictError("something else has changed it since this game opened it")
        self.write_whole(sources, state)

    def write_whole(self, sources: Sequence[Source], state: str) -> None:
        if files.exists(self._path) and not os.access(self._path, os.W_OK):
            raise BlockyPlanetError("the file is read-only")
        files.roll_back(self._path)
        summary = _summary_of(sources, state)
        partial = files.beside(self._path, "partial")
        try:
            with closing(files.connect(partial, "rwc")) as database:
                _create(database, summary)
                summary, written = self._fill(database, sources, summary, whole=True)
                database.execute("COMMIT")
            files.move_into_place(partial, self._path)
        finally:
            with suppress(OSError):
                partial.unlink()
        self._checksums = {}
        self._note_saved(sources, summary, written)

    def _write_changes(
        self, database: sqlite3.Connection, sources: Sequence[Source], saved: Summary, wanted: Summary
    ) -> None:
        total = saved.chunks_checksum
        for dropped in {entry.id for entry in saved.planets} - {entry.id for entry in wanted.planets}:
            database.execute("DELETE FROM planets WHERE id = ?", (dropped,))
            database.execute("DELETE FROM chunks WHERE planet = ?", (dropped,))
            total = schema.toggled(total, self._checksums[dropped].values())
        _put_planets(database, sorted(set(wanted.planets).difference(saved.planets)))
        summary, written = self._fill(database, sources, wanted._replace(chunks_checksum=total), whole=False)
        if summary != saved:
            database.execute("COMMIT")
        self._note_saved(sources, summary, written)

    def _fill(
        self, database: sqlite3.Connection, sources: Sequence[Source], summary: Summary, *, whole: bool
    ) -> tuple[Summary, ChecksumsByPlanet]:
        """Writes the chunks and the state."""
        total, written = summary.chunks_checksum, {}
        for source in sources:
            held = {} if whole else self._checksums.get(source.entry.id, {})
            new = written[source.entry.id] = _insert_chunks(database, source.rows(whole=whole), held)
            total = schema.toggled(total, [*(held[place] for place in new if place in held), *new.values()])
        summary = summary._replace(chunks_checksum=total)
        checksum = summary.checksum()
        self._attempts.add(checksum)
        database.execute("INSERT OR REPLACE INTO game VALUES (1, ?, ?)", (summary.state, checksum))
        return summary, written

    def _note_saved(self, sources: Sequence[Source], summary: Summary, written: ChecksumsByPlanet) -> None:
        self.saved = summary
        self._checksums = {planet: self._checksums.get(planet, {}) for planet in written}
        for planet, checksums in written.items():
            self._checksums[planet].update(checksums)
        self._attempts.clear()
        for source in sources:
            source.note_saved()


def _summary_of(sources: Sequence[Source], state: str) -> Summary:
    return Summary(tuple(source.entry for source in sources), state)


def _insert_chunks(
    database: sqlite3.Connection, batches: Iterator[list[ChunkRow]], held: Checksums
) -> Checksums:
    """Writes the rows that differ from those `held` in the file."""
    written: Checksums = {}
    for rows in batches:
        changed = [row for row in rows if row.checksum != written.get(row.place, held.get(row.place))]
        database.executemany(
            "INSERT OR REPLACE INTO chunks VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [(row.planet, *row.place, row.names, row.packed, row.checksum, row.records) for row in changed],
        )
        written.update({row.place: row.checksum for row in changed})
    return written


def _put_planets(database: sqlite3.Connection, entries: Iterable[Entry]) -> None:
    database.executemany("INSERT OR REPLACE INTO planets VALUES (?, ?, ?, ?, ?)", entries)


def _create(database: sqlite3.Connection, summary: Summary) -> None:
    # Nothing reads this file until it is whole, so it needs no journal.
    database.execute("PRAGMA journal_mode=OFF")
    database.execute("PRAGMA fullfsync=ON")
    database.execute("BEGIN")
    database.execute(f"PRAGMA application_id={int.from_bytes(schema.APPLICATION_ID)}")
    database.execute(f"PRAGMA user_version={summary.format}")
    for table in schema.TABLES[summary.format]:
        database.execute(table)
    _put_planets(database, summary.planets)


def save_planet(planet: World, path: files.PathLike) -> None:
    """Writes a new save, or replaces a sound one of a single planet that no game holds."""
    path = files.real_path(path)
    with files.explained("save", path):
        files.exists(path)
        lock = files.SaveLock(path)
        try:
            lock.take()
            if files.exists(path):
                with files.transaction(path) as database:
                    contents = Contents(database)
                    contents.entry(name=None)
                    contents.check_chunks()
            Writer(path).write_whole([Tracker(planet, entry_of(planet))], "{}")
        finally:
            lock.release()
