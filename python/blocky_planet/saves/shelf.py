"""A running game's own copy of a system's planets, packed as in the file.

Planets are claimed from it and saved from it, so none depends on the file staying where it was.
"""

import itertools
import sys
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.saves.chunk_rows import Checksums, ChunkRow, Place
from blocky_planet.saves.loading import Stored
from blocky_planet.saves.schema import Entry
from blocky_planet.saves.tracking import Tracker
from blocky_planet.world import Planet
from blocky_planet.world.spill import Spill

_CHUNKS_PER_BATCH = 128


class Shelf:
    """One spill for all planets, so that a thousand asteroids do not take a thousand files."""

    def __init__(self) -> None:
        self.spill = Spill()
        self.page_numbers = itertools.count()


class _Chunk(NamedTuple):
    page_number: int
    names: str
    checksum: bytes


class _Claim(Tracker):
    is_released = False


class ShelvedPlanet:
    """A writer's `Source`. Its chunks change only in `put`, `collect` and `clear`, which take turns."""

    def __init__(self, shelf: Shelf, entry: Entry) -> None:
        self.entry = entry
        self._shelf = shelf
        self._chunks: dict[Place, _Chunk] = {}
        self._due: set[Place] = set()
        self._claim: _Claim | None = None

    @property
    def is_claimed(self) -> bool:
        claim = self._claim
        return claim is not None and not claim.is_released

    @property
    def is_at_rest(self) -> bool:
        """Whether the shelf has every edit, and none can come."""
        return self._claim is None

    def follow(self, planet: Planet) -> None:
        self._claim = _Claim(planet, self.entry)

    def release(self) -> None:
        """The next `collect` is the last."""
        if claim := self._claim:
            claim.is_released = True

    def abandon(self) -> None:
        """Lets go of the planet in play, with the edits that were not collected."""
        self._claim = None

    def collect(self) -> None:
        """Copies in what was edited in play."""
        if claim := self._claim:
            # Read first: edits may still come before a release during the copy.
            is_last = claim.is_released
            for rows in claim.rows(whole=False):
                for row in rows:
                    self.put(row)
            claim.note_saved()
            if is_last:
                self._claim = None

    def put(self, row: ChunkRow) -> None:
        old = self._chunks.get(row.place)
        if old is None or old.checksum != row.checksum:
            number = old.page_number if old else next(self._shelf.page_numbers)
            self._shelf.spill.put(np.array([number]), [row.packed])
            self._chunks[row.place] = _Chunk(number, sys.intern(row.names), row.checksum)
            self._due.add(row.place)

    def clear(self) -> None:
        self.abandon()
        self._shelf.spill.drop(chunk.page_number for chunk in self._chunks.values())
        self._chunks.clear()

    def checksums(self) -> Checksums:
        return {place: chunk.checksum for place, chunk in self._chunks.items()}

    def stored(self) -> Stored:
        return Stored(self.entry, {chunk.names for chunk in self._chunks.values()}, self._read(self._chunks))

    def rows(self, *, whole: bool) -> Iterator[list[ChunkRow]]:
        rows = self._read(sorted(self._chunks if whole else self._due))
        while batch := list(itertools.islice(rows, _CHUNKS_PER_BATCH)):
            yield batch

    def note_saved(self) -> None:
        self._due.clear()

    def _read(self, places: Iterable[Place]) -> Iterator[ChunkRow]:
        for place in places:
            number, names, checksum = self._chunks[place]
            try:
                packed = self._shelf.spill.page(number)
            except BlockyPlanetError:
                raise BlockyPlanetError(
                    f"the game's own copy of chunk {place} of the planet {self.entry.name!r} cannot be read "
                    "back from the disk. Any save of it is as it was"
                ) from None
            yield ChunkRow(self.entry.id, place, names, packed, checksum)
