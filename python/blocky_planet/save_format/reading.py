"""Reads a save, trusting nothing in it and never changing it."""

import sqlite3
from collections.abc import Iterator
from typing import NamedTuple

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import Grid
from blocky_planet.save_format import documents, files, fingerprint, names
from blocky_planet.save_format.chunk_rows import ChunkRow, check_blocks, checked_place
from blocky_planet.save_format.schema import (
    LONE,
    MAX_PLANET_ID,
    MAX_PLANETS,
    PLANET_ID,
    DamageError,
    Entry,
    Summary,
    toggled,
)
from blocky_planet.settings import PlanetSettings

# Each format's planets, as the columns of the newest.
_PLANET_COLUMNS = {
    1: "id, '', settings, terrain, x''",
    2: "id, name, settings, terrain, x''",
    3: "id, name, settings, terrain, layers",
}


class Contents:
    """An open save. All but the insides of its chunks is checked at once."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        if database.execute("PRAGMA integrity_check(1)").fetchone() != ("ok",):
            raise DamageError("it fails SQLite's integrity check")
        self.summary = self._read_summary()
        documents.parse(self.summary.state, "state", dict)
        self._grids: dict[int, Grid] = {}
        for entry in self.summary.planets:
            self._grids[entry.id] = Grid(documents.parse_settings(entry.settings))
            fingerprint.parse_fingerprint(entry.terrain, self._grids[entry.id])

    def entry(self, name: str | None) -> Entry:
        """The planet of that name. A single planet answers to any."""
        planets = self.summary.planets
        found = [entry.name for entry in planets]
        if found == [LONE]:
            return planets[0]
        if name is None:
            raise names.not_a_single_planet(found)
        if name not in found:
            raise names.no_such_planet(name, found)
        return planets[found.index(name)]

    def block_lists(self, planet: int) -> Iterator[object]:
        """The `names` of each of a planet's chunks, unchecked."""
        rows = self._database.execute("SELECT names FROM chunks WHERE +planet = ?", (planet,))
        return (block_names for (block_names,) in rows)

    def chunks(self) -> Iterator[ChunkRow]:
        """Yields the chunks of every planet, and checks each one."""
        records = "records" if self.summary.format > 2 else "''"
        rows = self._database.execute(
            f"SELECT planet, sector, shell, x, y, z, names, blocks, checksum, {records} FROM chunks"
        )
        for planet, *place, block_names, packed, checksum, texts in rows:
            if planet not in self._grids:
                raise DamageError("a chunk belongs to no planet")
            row = ChunkRow(
                planet, checked_place(self._grids[planet], place), block_names, packed, checksum, texts
            )
            check_blocks(row)
            yield row

    def check_chunks(self) -> None:
        for _ in self.chunks():
            pass

    def _read_summary(self) -> Summary:
        version = files.format_of(self._database)
        planets = self._read_planets(version)
        games = self._database.execute("SELECT state, checksum FROM game LIMIT 2").fetchall()
        if len(games) != 1:
            raise DamageError("it does not hold one game")
        state, checksum = games[0]
        texts = [state, *(text for entry in planets for text in (entry.settings, entry.terrain))]
        if not all(isinstance(text, str) for text in texts):
            raise DamageError("its settings or state are not text")
        # The cast and cut keep a wrong kind of value harmless, until its own chunk's check refuses it.
        rows = self._database.execute("SELECT ifnull(substr(CAST(checksum AS BLOB), 1, 16), x'') FROM chunks")
        summary = Summary(tuple(planets), state, toggled(0, (value for (value,) in rows)), version)
        if summary.checksum() != checksum:
            raise DamageError("its settings, state and chunks do not match their checksum")
        return summary

    def _read_planets(self, version: int) -> list[Entry]:
        if self._database.execute("SELECT count(*) FROM planets").fetchone()[0] > MAX_PLANETS:
            raise DamageError(f"it has more than the {MAX_PLANETS:,} planets that a save can hold")
        rows = self._database.execute(f"SELECT {_PLANET_COLUMNS[version]} FROM planets ORDER BY id")
        planets = [Entry(*row) for row in rows]
        if version == 1 and [entry.id for entry in planets] != [PLANET_ID]:
            raise DamageError("it does not hold one game on one planet")
        try:
            distinct = {LONE if entry.name == LONE else names.checked_name(entry.name) for entry in planets}
        except BlockyPlanetError:
            raise DamageError("a planet's name is not valid") from None
        if len(distinct) != len(planets):
            raise DamageError("two planets have the same name")
        if not all(0 < entry.id <= MAX_PLANET_ID for entry in planets):
            raise DamageError("a planet's id is not valid")
        if not all(isinstance(entry.layers, bytes) for entry in planets):
            raise DamageError("a planet's layers are not bytes")
        return planets


class Overview(NamedTuple):
    """What a menu shows of a save. A single planet's name is ""."""

    state: documents.State
    planets: dict[str, PlanetSettings]


def read_overview(path: files.PathLike) -> Overview:
    """Unpacks no chunk and makes no planet. It also reads a save that a running game holds."""
    path = files.real_path(path)
    with files.explained("read", path), files.transaction(path) as database:
        summary = Contents(database).summary
    return Overview(
        documents.parse(summary.state, "state", dict),
        {entry.name: documents.parse_settings(entry.settings) for entry in summary.planets},
    )
