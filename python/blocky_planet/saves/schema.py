"""The tables of a save, and the checksums that tie its rows together."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

APPLICATION_ID = b"BkPl"
SINGLE_FORMAT, SYSTEM_FORMAT = 1, 2
NEWEST_FORMAT = SYSTEM_FORMAT
PLANET_ID = 1
"""The id of a single planet."""
MAX_PLANET_ID = 2**63 - 1
MAX_PLANETS = 1024
MAX_STATE_BYTES = 16 << 20
_CHECKSUM_BYTES = 16

# Saves are checked against this very text, so not even a space of it may change.
_SHARED_TABLES = (
    "CREATE TABLE game (id INTEGER PRIMARY KEY, state TEXT, checksum BLOB)",
    "CREATE TABLE chunks (planet INTEGER, sector INTEGER, shell INTEGER, x INTEGER, y INTEGER, z INTEGER, "
    "names TEXT, blocks BLOB, checksum BLOB)",
    "CREATE UNIQUE INDEX chunk_places ON chunks (planet, sector, shell, x, y, z)",
)
_PLANET_TABLES = {
    SINGLE_FORMAT: "CREATE TABLE planets (id INTEGER PRIMARY KEY, settings TEXT, terrain TEXT)",
    SYSTEM_FORMAT: "CREATE TABLE planets (id INTEGER PRIMARY KEY, name TEXT, settings TEXT, terrain TEXT)",
}
TABLES = {
    version: (_SHARED_TABLES[0], planets, *_SHARED_TABLES[1:]) for version, planets in _PLANET_TABLES.items()
}


class DamageError(Exception):
    """What is wrong inside a save. It reaches users as a BlockyPlanetError that names the file."""


class Entry(NamedTuple):
    """A row of `planets`. A single planet has no name."""

    id: int
    name: str | None
    settings: str
    terrain: str

    def text(self) -> str:
        # With its length, a name that holds line feeds cannot pass for other rows.
        heading = "" if self.name is None else f"{self.id} {len(self.name.encode())} {self.name}\n"
        return f"{heading}{self.settings}\n{self.terrain}\n"


class Summary(NamedTuple):
    """All of a save but its chunks, which `chunks_checksum` stands for."""

    planets: tuple[Entry, ...]
    state: str
    chunks_checksum: int

    @property
    def format(self) -> int:
        return SINGLE_FORMAT if self.planets and self.planets[0].name is None else SYSTEM_FORMAT

    def checksum(self) -> bytes:
        text = "".join(entry.text() for entry in self.planets) + f"{self.state}\n"
        return checksum_of(text.encode() + self.chunks_checksum.to_bytes(_CHECKSUM_BYTES))


def checksum_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:_CHECKSUM_BYTES]


def toggled(total: int, checksums: Iterable[bytes]) -> int:
    """Adds checksums to a total, or takes them out: with XOR, a save need not visit unchanged chunks."""
    for checksum in checksums:
        total ^= int.from_bytes(checksum)
    return total
