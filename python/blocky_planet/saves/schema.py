"""The tables of a save, and the checksums that tie its rows together."""

import hashlib
from collections.abc import Iterable
from typing import NamedTuple

APPLICATION_ID = b"BkPl"
FORMAT_VERSION = 1
PLANET_ID = 1
MAX_STATE_BYTES = 16 << 20
_CHECKSUM_BYTES = 16

# Saves are checked against this very text, so not even a space of it may change.
TABLES = (
    "CREATE TABLE game (id INTEGER PRIMARY KEY, state TEXT, checksum BLOB)",
    "CREATE TABLE planets (id INTEGER PRIMARY KEY, settings TEXT, terrain TEXT)",
    "CREATE TABLE chunks (planet INTEGER, sector INTEGER, shell INTEGER, x INTEGER, y INTEGER, z INTEGER, "
    "names TEXT, blocks BLOB, checksum BLOB)",
    "CREATE UNIQUE INDEX chunk_places ON chunks (planet, sector, shell, x, y, z)",
)


class DamageError(Exception):
    """What is wrong inside a save. It reaches users as a BlockyPlanetError that names the file."""


class Summary(NamedTuple):
    """All of a save but its chunks, which `chunks_checksum` stands for."""

    settings: str
    terrain: str
    state: str
    chunks_checksum: int

    def checksum(self) -> bytes:
        text = "\n".join((self.settings, self.terrain, self.state, ""))
        return checksum_of(text.encode() + self.chunks_checksum.to_bytes(_CHECKSUM_BYTES))


def checksum_of(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()[:_CHECKSUM_BYTES]


def toggled(total: int, checksums: Iterable[bytes]) -> int:
    """Adds checksums to a total, or takes them out: with XOR, a save need not visit unchanged chunks."""
    for checksum in checksums:
        total ^= int.from_bytes(checksum)
    return total
