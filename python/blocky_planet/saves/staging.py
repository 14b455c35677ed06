"""A running game's own copy of the planets of a save, packed as in the file.

Planets are loaded from it and saved from it, so none depends on the file staying where it was.
"""

import itertools
import sys
import threading
from collections import deque
from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import BlockType
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.planet import Planet
from blocky_planet.save_format import loading
from blocky_planet.save_format.chunk_rows import Checksums, ChunkRow, Place
from blocky_planet.save_format.documents import parse_settings
from blocky_planet.save_format.fingerprint import fingerprint_text
from blocky_planet.save_format.reading import Contents
from blocky_planet.save_format.schema import MAX_PLANET_ID, MAX_PLANETS, Entry
from blocky_planet.save_format.tracking import Tracker, entry_of
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain import TerrainSource
from blocky_planet.world.storage.page_file import PageFile

_CHUNKS_PER_BATCH = 128


class ChunkStaging:
    """Planets by name. Change it from one thread at a time; a save may run on another meanwhile.

    Attributes:
        planets: In the order of their ids. It is replaced and never changed, so a save needs no lock for it.
        turn: Held by whoever copies chunks in, or writes them out.
        terrain_changed: The names of the planets that were loaded with other terrain than they had.
    """

    def __init__(self, contents: Contents | None = None) -> None:
        self.turn = threading.RLock()
        self.terrain_changed: list[str] = []
        self._pages = _Pages()
        self._dropped: deque[StagedPlanet] = deque()
        entries = contents.summary.planets if contents else ()
        by_id = {entry.id: StagedPlanet(self._pages, entry) for entry in entries}
        for row in contents.chunks() if contents else ():
            by_id[row.planet].put(row)
        for staged in by_id.values():
            staged.note_saved()
        self.planets = {staged.entry.name: staged for staged in by_id.values()}
        self._last_id = max(by_id, default=0)

    def load(
        self, name: str, blocks: Iterable[BlockType], terrain: TerrainSource | None
    ) -> loading.Restored[Planet]:
        """Makes a planet with all the edits so far, and follows it."""
        staged = self.planets[name]
        if staged.is_claimed:
            raise BlockyPlanetError("it is claimed already; release it, or give each planet its own name")
        if not staged.is_at_rest:
            with self.turn:
                staged.collect()
        restored = loading.restore(Planet, staged.stored(), blocks, terrain)
        if restored.terrain_changed:
            fingerprint = fingerprint_text(restored.planet)
            # Between two saves, so that the first with the new terrain knows to make a backup.
            with self.turn:
                staged.entry = staged.entry._replace(terrain=fingerprint)
                self.terrain_changed.append(name)
        staged.follow(restored.planet, is_new=False)
        return restored

    def add(self, name: str, planet: Planet) -> None:
        """Follows a planet, with the edits that it has already. It replaces any other of that name."""
        if len(self.planets) >= MAX_PLANETS and name not in self.planets:
            raise BlockyPlanetError(f"a save holds at most {MAX_PLANETS:,} planets; forget one first")
        if self._last_id >= MAX_PLANET_ID:
            raise BlockyPlanetError("it has run out of ids for planets")
        # The terrain function runs now, so that a broken one fails this call, not every planet's save.
        staged = StagedPlanet(self._pages, entry_of(planet, self._last_id + 1, name))
        staged.follow(planet, is_new=True)
        self._last_id += 1
        self._replace(name, {name: staged})

    def drop(self, name: str) -> None:
        self._replace(name, {})

    def rename(self, name: str, free_name: str) -> None:
        with self.turn:
            staged = self.planets[name]
            staged.entry = staged.entry._replace(name=free_name)
            self.planets = {it.entry.name: it for it in self.planets.values()}

    def settings_of(self, name: str) -> PlanetSettings:
        return parse_settings(self.planets[name].entry.settings)

    def set_layers(self, name: str, layers: bytes) -> None:
        staged = self.planets[name]
        staged.entry = staged.entry._replace(layers=layers)

    def gather(self) -> list["StagedPlanet"]:
        """The planets of the save that is about to be written. Hold `turn` until it is."""
        while self._dropped:
            self._dropped.pop().clear()
        planets = list(self.planets.values())
        for staged in planets:
            staged.collect()
        return planets

    def abandon(self) -> None:
        for staged in (*self.planets.values(), *self._dropped):
            staged.abandon()

    def _replace(self, name: str, added: dict[str, "StagedPlanet"]) -> None:
        old = self.planets.get(name)
        self.planets = {other: staged for other, staged in self.planets.items() if other != name} | added
        if old:
            # A save under way may still need it, so the next one clears it.
            self._dropped.append(old)


class _Pages:
    """One page file for all planets, so that a thousand asteroids do not take a thousand files."""

    def __init__(self) -> None:
        self.spill = PageFile()
        self.numbers = itertools.count()


class _Chunk(NamedTuple):
    page_number: int
    names: str
    checksum: bytes
    records: str


class _Claim(Tracker):
    is_released = False


class StagedPlanet:
    """A writer's `Source`. Its chunks change only in `put`, `collect` and `clear`, which take turns."""

    def __init__(self, pages: _Pages, entry: Entry) -> None:
        self.entry = entry
        self._pages = pages
        self._chunks: dict[Place, _Chunk] = {}
        self._due: set[Place] = set()
        self._claim: _Claim | None = None

    @property
    def is_claimed(self) -> bool:
        claim = self._claim
        return claim is not None and not claim.is_released

    @property
    def is_at_rest(self) -> bool:
        """Whether it has every edit, and none can come."""
        return self._claim is None

    def follow(self, planet: Planet, *, is_new: bool) -> None:
        self._claim = _Claim(planet, self.entry, is_new=is_new)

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
            number = old.page_number if old else next(self._pages.numbers)
            self._pages.spill.put(np.array([number]), [row.packed])
            self._chunks[row.place] = _Chunk(number, sys.intern(row.names), row.checksum, row.records)
            self._due.add(row.place)

    def clear(self) -> None:
        self.abandon()
        self._pages.spill.drop(chunk.page_number for chunk in self._chunks.values())
        self._chunks.clear()

    def checksums(self) -> Checksums:
        return {place: chunk.checksum for place, chunk in self._chunks.items()}

    def stored(self) -> loading.Stored:
        block_lists = {chunk.names for chunk in self._chunks.values()}
        return loading.Stored(self.entry, block_lists, self._read(self._chunks))

    def rows(self, *, whole: bool) -> Iterator[list[ChunkRow]]:
        rows = self._read(sorted(self._chunks if whole else self._due))
        while batch := list(itertools.islice(rows, _CHUNKS_PER_BATCH)):
            yield batch

    def note_saved(self) -> None:
        self._due.clear()

    def _read(self, places: Iterable[Place]) -> Iterator[ChunkRow]:
        for place in places:
            number, names, checksum, records = self._chunks[place]
            try:
                packed = self._pages.spill.page(number)
            except BlockyPlanetError:
                raise BlockyPlanetError(
                    f"the game's own copy of chunk {place} of the planet {self.entry.name!r} cannot be read "
                    "back from the disk. Any save of it is as it was"
                ) from None
            yield ChunkRow(self.entry.id, place, names, packed, checksum, records)
