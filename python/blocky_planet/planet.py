"""The planet that users make. It joins the world's blocks to the layers for structures and saves."""

from collections.abc import Iterable

from blocky_planet.blocks import BlockType
from blocky_planet.collapse import finish_saved_falls
from blocky_planet.grid import BlockAddress
from blocky_planet.save_format import files, loading, writing
from blocky_planet.save_format.names import checked_name
from blocky_planet.save_format.reading import Contents
from blocky_planet.structures import Structure, copying, placing
from blocky_planet.terrain import TerrainSource
from blocky_planet.world import World


class Planet(World):
    """A round world of blocks that can be edited, built on, saved and loaded."""

    def place(self, structure: Structure, address: BlockAddress, turns: int = 0, *, air: bool = False) -> int:
        """Builds a structure with its origin at a block, and returns how many blocks that changed."""
        return placing.place(self, structure, address, turns, air=air)

    def copy(self, first: BlockAddress, second: BlockAddress) -> Structure:
        """Returns the blocks of the box that has these two in opposite corners."""
        return copying.copy(self, first, second)

    def save(self, path: files.PathLike) -> None:
        """Writes the planet to one file. If that fails, the file is as it was."""
        writing.save_planet(self, path)

    @staticmethod
    def load(
        path: files.PathLike,
        *,
        name: str | None = None,
        blocks: Iterable[BlockType] = (),
        terrain: TerrainSource | None = None,
    ) -> "Planet":
        """Reads a save, even one that a running game holds. `name` picks a planet from a system's save."""
        path = files.real_path(path)
        with files.explained("load", path):
            name = None if name is None else checked_name(name)
            with files.transaction(path) as database:
                contents = Contents(database)
                entry = contents.entry(name)
                loading.check_terrain_kind(entry, terrain)
                chunks = (row for row in contents.chunks() if row.planet == entry.id)
                stored = loading.Stored(entry, contents.block_lists(entry.id), chunks)
                restored = loading.restore(Planet, stored, blocks, terrain)
        restored.warn(path, stacklevel=2)
        finish_saved_falls(restored.planet)
        return restored.planet
