"""Reads a save, trusting nothing in it and never changing it."""

import itertools
import sqlite3
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from blocky_planet.arrays import Blocks
from blocky_planet.blocks import MAX_BLOCK_TYPES, STANDARD_BLOCKS, BlockType
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import Grid
from blocky_planet.saves import documents, files, fingerprint
from blocky_planet.saves.chunk_rows import ChunkRow, Place, checked_place, keys_of, split_names, unpack
from blocky_planet.saves.schema import PLANET_ID, DamageError, Summary, toggled
from blocky_planet.terrain import TerrainFunction
from blocky_planet.world import Planet
from blocky_planet.world.spill import page_of

_CHUNKS_PER_BATCH = 256


class Loaded(NamedTuple):
    planet: Planet
    summary: Summary
    checksums: dict[Place, bytes]


def load_planet(
    path: files.PathLike, *, blocks: Iterable[BlockType] = (), terrain: TerrainFunction | None = None
) -> Planet:
    """Reads a save, even one that a running game holds."""
    path = files.real_path(path)
    with files.explained("load", path):
        return load(path, blocks, terrain).planet


def load(path: Path, blocks: Iterable[BlockType], terrain: TerrainFunction | None) -> Loaded:
    types = list(blocks)
    known = STANDARD_BLOCKS.extended(types).names
    with files.transaction(path) as database:
        contents = _Contents(database)
        fingerprint.check_kind(contents.samples, has_function=terrain is not None)
        missing = sorted(contents.block_names().difference(known))
        types += [BlockType(name, side="missing") for name in missing]
        planet = Planet(contents.settings, blocks=types, terrain=terrain)
        fingerprint.check_terrain(contents.samples, planet)
        checksums = _restore(planet, contents.chunks())
    if missing:
        warnings.warn(
            f"{path} has blocks that this game does not define: {', '.join(missing)}. "
            "They are kept under their names, and drawn as a checkerboard.",
            stacklevel=3,
        )
    return Loaded(planet, contents.summary, checksums)


def verify(path: Path) -> None:
    """Reads all of a save, only to raise if it is not a sound one."""
    with files.transaction(path) as database:
        for _ in _Contents(database).chunks():
            pass


def _restore(planet: Planet, chunks: Iterator[tuple[ChunkRow, list[str], Blocks]]) -> dict[Place, bytes]:
    """Each chunk is checked, but goes to the planet's spill as it is packed, and stays there until needed.

    Reading the save itself on need would lose edits if it were deleted, replaced or saved over meanwhile.
    """
    checksums = {}
    while batch := list(itertools.islice(chunks, _CHUNKS_PER_BATCH)):
        keys = keys_of([row.place for row, _, _ in batch])
        pages = [page_of([*map(planet.library.id_of, names)], row.packed) for row, names, _ in batch]
        planet.store.adopt(keys, pages)
        planet.editor.raise_top_over(keys[[names != ["air"] for _, names, _ in batch]])
        checksums.update({row.place: row.checksum for row, _, _ in batch})
    return checksums


class _Contents:
    """An open save. All but the insides of its chunks is checked at once."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise DamageError("it fails SQLite's integrity check")
        self.summary = self._read_summary()
        documents.parse(self.summary.state, "state", dict)
        self.settings = documents.parse_settings(self.summary.settings)
        self._grid = Grid(self.settings)
        self.samples = fingerprint.parse_fingerprint(self.summary.terrain, self._grid)

    def block_names(self) -> set[str]:
        found: set[str] = set()
        for (names,) in self._database.execute("SELECT names FROM chunks"):
            found.update(split_names(names))
            if len(found) > MAX_BLOCK_TYPES + 1:
                raise BlockyPlanetError(f"it has more than the {MAX_BLOCK_TYPES} block types of a planet")
        return found

    def chunks(self) -> Iterator[tuple[ChunkRow, list[str], Blocks]]:
        rows = self._database.execute(
            "SELECT planet, sector, shell, x, y, z, names, blocks, checksum FROM chunks"
        )
        for planet, *place, names, packed, checksum in rows:
            if planet != PLANET_ID:
                raise DamageError("a chunk belongs to no planet")
            row = ChunkRow(checked_place(self._grid, place), names, packed, checksum)
            yield row, *unpack(row)

    def _read_summary(self) -> Summary:
        planets = self._database.execute("SELECT id, settings, terrain FROM planets LIMIT 2").fetchall()
        games = self._database.execute("SELECT state, checksum FROM game LIMIT 2").fetchall()
        if len(planets) != 1 or len(games) != 1 or planets[0][0] != PLANET_ID:
            raise DamageError("it does not hold one game on one planet")
        (_, settings, terrain), (state, checksum) = planets[0], games[0]
        if not all(isinstance(text, str) for text in (settings, terrain, state)):
            raise DamageError("its settings or state are not text")
        # The cast and cut keep a wrong kind of value harmless, until its own chunk's check refuses it.
        rows = self._database.execute("SELECT ifnull(substr(CAST(checksum AS BLOB), 1, 16), x'') FROM chunks")
        summary = Summary(settings, terrain, state, toggled(0, (value for (value,) in rows)))
        if summary.checksum() != checksum:
            raise DamageError("its settings, state and chunks do not match their checksum")
        return summary
