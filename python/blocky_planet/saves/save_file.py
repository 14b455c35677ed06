"""The save of a single planet: a system of one."""

from collections.abc import Iterable
from contextlib import ExitStack
from typing import Self

from blocky_planet.blocks import BlockType
from blocky_planet.planet import Planet
from blocky_planet.save_format import files, names
from blocky_planet.save_format.schema import LONE
from blocky_planet.saves.session import SaveSession
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain import TerrainSource


class SaveFile(SaveSession):
    """A planet and the file that keeps it. Make one with `open`."""

    planet: Planet

    @classmethod
    def open(
        cls,
        path: files.PathLike,
        settings: PlanetSettings | None = None,
        *,
        blocks: Iterable[BlockType] = (),
        terrain: TerrainSource | None = None,
    ) -> Self:
        """Loads the file, whose own settings then count, or else starts a new planet from `settings`."""
        with ExitStack() as on_failure:
            on_failure.callback((save := cls(path)).close)
            with files.explained("open", save.path):
                if not save.is_new and (stored := list(save.staging.planets)) != [LONE]:
                    raise names.not_a_single_planet(stored)
                save.planet = save._claim(LONE, save.path, settings, blocks, terrain)
            on_failure.pop_all()
        return save

    @property
    def terrain_changed(self) -> bool:
        """Whether the file was saved with other terrain than the planet has now."""
        return bool(self.staging.terrain_changed)
