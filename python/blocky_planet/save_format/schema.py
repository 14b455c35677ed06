"""The tables of a save, and the checksums that tie its rows together."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

from blocky_planet.errors import BlockyPlanetError

APPLICATION_ID = b"BkPl"
FORMAT = 3
"""The one that is written. The earlier ones are only read."""
PLANET_ID, LONE = 1, ""
"""The id and the name of a planet that was saved by itself."""
MAX_PLANET_ID = 2**63 - 1
MAX_PLANETS = 1024
MAX_STATE_BYTES = 16 << 20
_CHECKSUM_BYTES = 16

# Saves are checked against this very text, so not even a space of it may change.
_GAME_TABLE = "CREATE TABLE game (id INTEGER PRIMARY KEY, state TEXT, checksum BLOB)"
_CHUNK_TABLE = (
    "CREATE TABLE chunks (planet INTEGER, sector INTEGER, shell INTEGER, x INTEGER, y INTEGER, z INTEGER, "
    "names TEXT, blocks BLOB, checksum BLOB{})"
)
_CHUNK_INDEX = "CREATE UNIQUE INDEX chunk_places ON chunks (planet, sector, shell, x, y, z)"
_PLANET_TABLES = {
    1: "CREATE TABLE planets (id INTEGER PRIMARY KEY, settings TEXT, terrain TEXT)",
    2: "CREATE TABLE planets (id INTEGER PRIMARY KEY, name TEXT, settings TEXT, terrain TEXT)",
    3: "CREATE TABLE planets (id INTEGER PRIMARY KEY, name TEXT, settings TEXT, terrain TEXT, layers BLOB)",
}
TABLES = {
    version: (_GAME_TABLE, planets, _CHUNK_TABLE.format(", records TEXT" * (version > 2)), _CHUNK_INDEX)
    for version, planets in _PLANET_TABLES.items()
}


class DamageError(Exception):
    """What is wrong inside a save. It reaches users as a BlockyPlanetError that names the file."""


class ConflictError(BlockyPlanetError):
    """The file is no longer this game's to write: another holds it, or has changed it."""


class Entry(NamedTuple):
    """A row of `planets`."""

    id: int
    name: str
    settings: str
    terrain: str
    layers: bytes = b""

    def text(self, version: int) -> str:
        # With its length, a name that holds line feeds cannot pass for other rows.
        heading = f"{self.id} {len(self.name.encode())} {self.name}\n" if version > 1 else ""
        layers = f"{checksum_of(self.layers).hex()}\n" if version > 2 else ""
        return f"{heading}{self.settings}\n{self.terrain}\n{layers}"


class Summary(NamedTuple):
    """All of a save but its chunks, which `chunks_checksum` stands for."""

    planets: tuple[Entry, ...]
    state: str
    chunks_checksum: int = 0
    format: int = FORMAT

    def checksum(self) -> bytes:
        text = "".join(entry.text(self.format) for entry in self.planets) + f"{self.state}\n"
        return checksum_of(text.encode() + self.chunks_checksum.to_bytes(_CHECKSUM_BYTES))


def checksum_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:_CHECKSUM_BYTES]


def toggled(total: int, checksums: Iterable[bytes]) -> int:
    """Adds checksums to a total, or takes them out: with XOR, a save need not visit unchanged chunks."""
    for checksum in checksums:
        total ^= int.from_bytes(checksum)
    return total
