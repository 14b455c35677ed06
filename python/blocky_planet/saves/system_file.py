"""The save of a system of planets."""

import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Self

from blocky_planet.blocks import BlockType
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.planet import Planet
from blocky_planet.save_format import files
from blocky_planet.save_format.names import checked_name, no_such_planet
from blocky_planet.save_format.schema import LONE
from blocky_planet.saves.session import SaveSession
from blocky_planet.saves.staging import StagedPlanet
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain import TerrainSource


class SystemFile(SaveSession):
    """Named planets and the file that keeps them. Make one with `open`.

    Attributes:
        was_single_planet: Whether the file was the save of one planet, which the first name claimed gets.
    """

    def __init__(self, path: files.PathLike) -> None:
        super().__init__(path)
        self.was_single_planet = LONE in self.staging.planets
        self._changing = threading.Lock()

    @classmethod
    def open(cls, path: files.PathLike) -> Self:
        """Checks the whole file, if there is one. No planet is made until it is claimed."""
        return cls(path)

    @property
    def names(self) -> tuple[str, ...]:
        """The planets in the file or claimed since, oldest first, without those that were forgotten."""
        return tuple(name for name in self.staging.planets if name != LONE)

    @property
    def terrain_changed(self) -> tuple[str, ...]:
        """The planets that were claimed with other terrain than they were saved with."""
        return tuple(dict.fromkeys(self.staging.terrain_changed))

    def has(self, name: str) -> bool:
        """Whether `claim` would give a stored planet rather than a new one."""
        with files.explained("look for a planet in", self.path):
            return not self.staging.planets.keys().isdisjoint((checked_name(name), LONE))

    def claim(
        self,
        name: str,
        settings: PlanetSettings | None = None,
        *,
        blocks: Iterable[BlockType] = (),
        terrain: TerrainSource | None = None,
    ) -> Planet:
        """The stored planet, whose own settings then count, or else a new one from `settings`."""
        with self._change("claim", name) as name:
            if LONE in self.staging.planets and name not in self.staging.planets:
                # The name stays even if loading fails, or else the next claim would get this planet.
                self.staging.rename(LONE, name)
            return self._claim(name, f"{name!r} in {self.path}", settings, blocks, terrain)

    def release(self, name: str) -> None:
        """Ends a claim. The edits so far go into the next save, which then lets go of the planet."""
        with self._change("release", name) as name:
            staged = self._named(name)
            if not staged.is_claimed:
                raise BlockyPlanetError("it is not claimed")
            staged.release()

    def forget(self, name: str) -> None:
        """Destroys a planet, claimed or not: the next save drops it, and its name is free at once."""
        with self._change("forget", name) as name:
            self._named(name)
            self.staging.drop(name)

    @contextmanager
    def _change(self, verb: str, name: str) -> Iterator[str]:
        with files.explained(f"{verb} a planet in", self.path):
            name = checked_name(name)
        with self._changing, files.explained(f"{verb} {name!r} in", self.path):
            self._check_open()
            yield name

    def _named(self, name: str) -> StagedPlanet:
        if name not in self.staging.planets:
            raise no_such_planet(name, self.names)
        return self.staging.planets[name]
