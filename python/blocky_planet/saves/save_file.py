"""The save of a single planet."""

from collections.abc import Iterable
from pathlib import Path
from typing import Self

from blocky_planet.blocks import BlockType
from blocky_planet.saves import files, loading
from blocky_planet.saves.held_file import HeldFile, opening
from blocky_planet.saves.reading import Contents
from blocky_planet.saves.schema import PLANET_ID
from blocky_planet.saves.tracking import Tracker
from blocky_planet.saves.writing import Writer
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain import TerrainFunction
from blocky_planet.world import Planet


class SaveFile(HeldFile):
    """A planet and the file that keeps it, held against other games until `close`. Make one with `open`.

    Attributes:
        path: The file, with links followed.
        planet: The planet to play on.
        is_new: Whether there was no file to load. The first save makes it.
        state: The player's state as last saved; empty if there is none.
    """

    def __init__(self, path: Path, hold: files.Hold, writer: Writer, planet: Planet) -> None:
        super().__init__(path, hold, writer)
        self.planet = planet
        self._tracker = Tracker(planet, writer.saved.planets[0] if writer.saved else None)

    @classmethod
    def open(
        cls,
        path: files.PathLike,
        settings: PlanetSettings | None = None,
        *,
        blocks: Iterable[BlockType] = (),
        terrain: TerrainFunction | None = None,
    ) -> Self:
        """Loads the file, whose own settings then count, or else starts a new planet from `settings`."""
        path = files.real_path(path)
        with opening(path) as hold:
            if not files.exists(path):
                return cls(path, hold, Writer(path), Planet(settings, blocks=blocks, terrain=terrain))
            restored, summary = loading.load(path, None, blocks, terrain)
            return cls(path, hold, Writer(path, summary, {PLANET_ID: restored.checksums}), restored.planet)

    def _gather(self) -> list[Tracker]:
        return [self._tracker]


def save_planet(planet: Planet, path: files.PathLike) -> None:
    """Writes a new save, or replaces a sound one of a single planet that no game holds."""
    path = files.real_path(path)
    with files.explained("save", path):
        files.exists(path)
        hold = files.Hold(path)
        try:
            hold.take()
            if files.exists(path):
                _check_replaceable(path)
            Writer(path).write_whole([Tracker(planet)], "{}")
        finally:
            hold.release()


def _check_replaceable(path: Path) -> None:
    with files.transaction(path) as database:
        contents = Contents(database)
        contents.entry(name=None)
        for _ in contents.chunks():
            pass
