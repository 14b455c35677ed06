"""The save of a system of planets."""

import threading
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

from blocky_planet.blocks import BlockType
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.saves import files, loading
from blocky_planet.saves.held_file import HeldFile, opening
from blocky_planet.saves.names import checked_name, no_such_planet
from blocky_planet.saves.reading import Contents
from blocky_planet.saves.schema import MAX_PLANET_ID, MAX_PLANETS, Summary
from blocky_planet.saves.shelf import Shelf, ShelvedPlanet
from blocky_planet.saves.tracking import entry_of
from blocky_planet.saves.writing import Writer
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain import TerrainFunction
from blocky_planet.world import Planet


class SystemFile(HeldFile):
    """Named planets and the file that keeps them, held against other games until `close`. Use `open`.

    Attributes:
        path: The file, with links followed.
        is_new: Whether there was no file to load. The first save makes it.
        was_single_planet: Whether the file was the save of one planet, which the first name claimed gets.
        state: The player's state as last saved; empty if there is none.
    """

    def __init__(self, path: Path, hold: files.Hold) -> None:
        self._shelf = Shelf()
        summary, planets = _read(path, self._shelf) if files.exists(path) else (None, [])
        checksums = {planet.entry.id: planet.checksums() for planet in planets}
        super().__init__(path, hold, Writer(path, summary, checksums))
        # In the order of their ids. Replaced and never changed, so that a save needs no lock to read it.
        self._planets = {planet.entry.name: planet for planet in planets}
        self.was_single_planet = None in self._planets
        self._last_id = max(checksums, default=0)
        self._forgotten: deque[ShelvedPlanet] = deque()
        self._changing = threading.Lock()

    @classmethod
    def open(cls, path: files.PathLike) -> Self:
        """Checks the whole file, if there is one. No planet is made until it is claimed."""
        path = files.real_path(path)
        with opening(path) as hold:
            return cls(path, hold)

    @property
    def names(self) -> tuple[str, ...]:
        """The planets in the file or claimed since, oldest first, without those that were forgotten."""
        return tuple(name for name in self._planets if name is not None)

    def has(self, name: str) -> bool:
        """Whether `claim` would give a stored planet rather than a new one."""
        with files.explained("look for a planet in", self.path):
            return not self._planets.keys().isdisjoint((checked_name(name), None))

    def claim(
        self,
        name: str,
        settings: PlanetSettings | None = None,
        *,
        blocks: Iterable[BlockType] = (),
        terrain: TerrainFunction | None = None,
    ) -> Planet:
        """The stored planet, whose own settings then count, or else a new one from `settings`."""
        with self._change("claim", name) as name:
            if single := self._planets.get(None):
                # For good, even if loading fails: or else the next claim, a moon's, would get this planet.
                single.entry = single.entry._replace(name=name)
                self._planets = {name: single}
            if name not in self._planets:
                return self._add(name, settings, blocks, terrain)
            shelved = self._planets[name]
            if shelved.is_claimed:
                raise BlockyPlanetError("it is claimed already; release it, or give each planet its own name")
            if not shelved.is_at_rest:
                with self._writing:
                    shelved.collect()
            restored = loading.restore(shelved.stored(), blocks, terrain)
            restored.warn_of_missing_blocks(f"{name!r} in {self.path}", stacklevel=2)
            shelved.follow(restored.planet)
            return restored.planet

    def release(self, name: str) -> None:
        """Ends a claim. The edits so far go into the next save, which then lets go of the planet."""
        with self._change("release", name) as name:
            shelved = self._named(name)
            if not shelved.is_claimed:
                raise BlockyPlanetError("it is not claimed")
            shelved.release()

    def forget(self, name: str) -> None:
        """Destroys a planet, claimed or not: the next save drops it, and its name is free at once."""
        with self._change("forget", name) as name:
            shelved = self._named(name)
            self._planets = {other: planet for other, planet in self._planets.items() if other != name}
            # A save under way may still need it, so the next one clears it.
            self._forgotten.append(shelved)

    def close(self) -> None:
        super().close()
        with self._changing:
            for shelved in (*self._planets.values(), *self._forgotten):
                shelved.abandon()

    @contextmanager
    def _change(self, verb: str, name: str) -> Iterator[str]:
        with files.explained(f"{verb} a planet in", self.path):
            name = checked_name(name)
        with self._changing, files.explained(f"{verb} {name!r} in", self.path):
            self._check_open()
            yield name

    def _named(self, name: str) -> ShelvedPlanet:
        if name not in self._planets:
            raise no_such_planet(name, self.names)
        return self._planets[name]

    def _add(
        self,
        name: str,
        settings: PlanetSettings | None,
        blocks: Iterable[BlockType],
        terrain: TerrainFunction | None,
    ) -> Planet:
        if len(self._planets) >= MAX_PLANETS:
            raise BlockyPlanetError(f"a save holds at most {MAX_PLANETS:,} planets; forget one first")
        if self._last_id >= MAX_PLANET_ID:
            raise BlockyPlanetError("it has run out of ids for planets")
        planet = Planet(settings, blocks=blocks, terrain=terrain)
        # The terrain function runs now, so that a broken one fails this claim, not every planet's save.
        shelved = ShelvedPlanet(self._shelf, entry_of(planet, self._last_id + 1, name))
        shelved.follow(planet)
        self._last_id += 1
        self._planets = self._planets | {name: shelved}
        return planet

    def _gather(self) -> list[ShelvedPlanet]:
        while self._forgotten:
            self._forgotten.pop().clear()
        planets = list(self._planets.values())
        for shelved in planets:
            shelved.collect()
        return planets


def _read(path: Path, shelf: Shelf) -> tuple[Summary, list[ShelvedPlanet]]:
    with files.transaction(path) as database:
        contents = Contents(database)
        planets = {entry.id: ShelvedPlanet(shelf, entry) for entry in contents.summary.planets}
        for row in contents.chunks():
            planets[row.planet].put(row)
    for planet in planets.values():
        planet.note_saved()
    return contents.summary, list(planets.values())
