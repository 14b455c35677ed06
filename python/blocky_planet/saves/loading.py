"""Makes a planet from what a save holds of it."""

import itertools
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from blocky_planet.blocks import MAX_BLOCK_TYPES, STANDARD_BLOCKS, BlockType
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import Grid
from blocky_planet.saves import documents, files, fingerprint
from blocky_planet.saves.chunk_rows import Checksums, ChunkRow, keys_of, split_names
from blocky_planet.saves.names import checked_name
from blocky_planet.saves.reading import Contents
from blocky_planet.saves.schema import Entry, Summary
from blocky_planet.terrain import TerrainFunction
from blocky_planet.world import Planet
from blocky_planet.world.spill import page_of

_CHUNKS_PER_BATCH = 256


class Stored(NamedTuple):
    """A planet as rows. `block_lists` is the `names` of each, which is needed before any chunk."""

    entry: Entry
    block_lists: Iterable[object]
    chunks: Iterator[ChunkRow]


class Restored(NamedTuple):
    planet: Planet
    checksums: Checksums
    missing_blocks: list[str]

    def warn_of_missing_blocks(self, source: object, stacklevel: int) -> None:
        if self.missing_blocks:
            warnings.warn(
                f"{source} has blocks that this game does not define: {', '.join(self.missing_blocks)}. "
                "They are kept under their names, and drawn as a checkerboard.",
                stacklevel=stacklevel + 1,
            )


def load_planet(
    path: files.PathLike,
    *,
    name: str | None = None,
    blocks: Iterable[BlockType] = (),
    terrain: TerrainFunction | None = None,
) -> Planet:
    """Reads a save, even one that a running game holds. `name` picks a planet from a system's."""
    path = files.real_path(path)
    with files.explained("load", path):
        restored, _ = load(path, None if name is None else checked_name(name), blocks, terrain)
    return restored.planet


def load(
    path: Path, name: str | None, blocks: Iterable[BlockType], terrain: TerrainFunction | None
) -> tuple[Restored, Summary]:
    with files.transaction(path) as database:
        contents = Contents(database)
        entry = contents.entry(name)
        chunks = (row for row in contents.chunks() if row.planet == entry.id)
        restored = restore(Stored(entry, contents.block_lists(entry.id), chunks), blocks, terrain)
    restored.warn_of_missing_blocks(path, stacklevel=3)
    return restored, contents.summary


def restore(stored: Stored, blocks: Iterable[BlockType], terrain: TerrainFunction | None) -> Restored:
    types = list(blocks)
    known = STANDARD_BLOCKS.extended(types).names
    settings = documents.parse_settings(stored.entry.settings)
    samples = fingerprint.parse_fingerprint(stored.entry.terrain, Grid(settings))
    fingerprint.check_kind(samples, has_function=terrain is not None)
    missing = sorted(_block_names(stored.block_lists).difference(known))
    types += [BlockType(name, side="missing") for name in missing]
    planet = Planet(settings, blocks=types, terrain=terrain)
    fingerprint.check_terrain(samples, planet)
    return Restored(planet, _adopt(planet, stored.chunks), missing)


def _block_names(block_lists: Iterable[object]) -> set[str]:
    found: set[str] = set()
    for names in block_lists:
        found.update(split_names(names))
        if len(found) > MAX_BLOCK_TYPES + 1:
            raise BlockyPlanetError(f"it has more than the {MAX_BLOCK_TYPES} block types of a planet")
    return found


def _adopt(planet: Planet, chunks: Iterator[ChunkRow]) -> Checksums:
    """Each chunk goes to the planet's spill as it is packed, and stays there until needed.

    Reading the save itself on need would lose edits if it were deleted, replaced or saved over meanwhile.
    """
    checksums = {}
    while batch := list(itertools.islice(chunks, _CHUNKS_PER_BATCH)):
        keys = keys_of([row.place for row in batch])
        pages = [page_of([*map(planet.library.id_of, row.names.split())], row.packed) for row in batch]
        planet.store.adopt(keys, pages)
        planet.editor.raise_top_over(keys[[row.names != "air" for row in batch]])
        checksums.update({row.place: row.checksum for row in batch})
    return checksums
