"""Reads a save, trusting nothing in it and never changing it."""

import sqlite3
from collections.abc import Iterator

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import Grid
from blocky_planet.saves import documents, files, fingerprint, names
from blocky_planet.saves.chunk_rows import ChunkRow, check_blocks, checked_place
from blocky_planet.saves.schema import (
    MAX_PLANET_ID,
    MAX_PLANETS,
    PLANET_ID,
    SINGLE_FORMAT,
    DamageError,
    Entry,
    Summary,
    toggled,
)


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
        """The planet of that name. A single planet has none, and answers to any."""
        for entry in self.summary.planets:
            if entry.name in (None, name):
                return entry
        found = [entry.name for entry in self.summary.planets if entry.name]
        if name is not None:
            raise names.no_such_planet(name, found)
        raise BlockyPlanetError(
            f"it is the save of a whole system, which holds {names.listed(found)}. Open it with SystemFile, "
            "read one planet with Planet.load(path, name=...), or use another path for a single planet"
        )

    def block_lists(self, planet: int) -> Iterator[object]:
        """The `names` of each of a planet's chunks, unchecked."""
        rows = self._database.execute("SELECT names FROM chunks WHERE +planet = ?", (planet,))
        return (block_names for (block_names,) in rows)

    def chunks(self) -> Iterator[ChunkRow]:
        """Those of every planet, each checked."""
        rows = self._database.execute(
            "SELECT planet, sector, shell, x, y, z, names, blocks, checksum FROM chunks"
        )
        for planet, *place, block_names, packed, checksum in rows:
            if planet not in self._grids:
                raise DamageError("a chunk belongs to no planet")
            row = ChunkRow(planet, checked_place(self._grids[planet], place), block_names, packed, checksum)
            check_blocks(row)
            yield row

    def _read_summary(self) -> Summary:
        is_single = files.format_of(self._database) == SINGLE_FORMAT
        planets = self._read_single_planet() if is_single else self._read_named_planets()
        games = self._database.execute("SELECT state, checksum FROM game LIMIT 2").fetchall()
        if len(games) != 1:
            raise DamageError("it does not hold one game")
        state, checksum = games[0]
        texts = [state, *(text for entry in planets for text in (entry.settings, entry.terrain))]
        if not all(isinstance(text, str) for text in texts):
            raise DamageError("its settings or state are not text")
        # The cast and cut keep a wrong kind of value harmless, until its own chunk's check refuses it.
        rows = self._database.execute("SELECT ifnull(substr(CAST(checksum AS BLOB), 1, 16), x'') FROM chunks")
        summary = Summary(tuple(planets), state, toggled(0, (value for (value,) in rows)))
        if summary.checksum() != checksum:
            raise DamageError("its settings, state and chunks do not match their checksum")
        return summary

    def _read_single_planet(self) -> list[Entry]:
        rows = self._database.execute("SELECT id, NULL, settings, terrain FROM planets LIMIT 2").fetchall()
        if [row[0] for row in rows] != [PLANET_ID]:
            raise DamageError("it does not hold one game on one planet")
        return [Entry(*rows[0])]

    def _read_named_planets(self) -> list[Entry]:
        if self._database.execute("SELECT count(*) FROM planets").fetchone()[0] > MAX_PLANETS:
            raise DamageError(f"it has more than the {MAX_PLANETS:,} planets that a save can hold")
        rows = self._database.execute("SELECT id, name, settings, terrain FROM planets ORDER BY id")
        planets = [Entry(*row) for row in rows]
        try:
            distinct = {names.checked_name(entry.name) for entry in planets}
        except BlockyPlanetError:
            raise DamageError("a planet's name is not valid") from None
        if len(distinct) != len(planets):
            raise DamageError("two planets have the same name")
        if not all(0 < entry.id <= MAX_PLANET_ID for entry in planets):
            raise DamageError("a planet's id is not valid")
        return planets
