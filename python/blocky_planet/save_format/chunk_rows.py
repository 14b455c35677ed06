"""Turns chunks into rows of a save and back. A row lists its own block names, so it needs no library."""

import json
import re
import zlib
from typing import Any, NamedTuple

import numpy as np

from blocky_planet.blocks import BlockLibrary
from blocky_planet.blocks.states import FULL_NAME
from blocky_planet.grid import Grid
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME
from blocky_planet.save_format.documents import parse
from blocky_planet.save_format.schema import PLANET_ID, DamageError, checksum_of
from blocky_planet.util.arrays import Blocks, Keys
from blocky_planet.world.records import is_label

Place = tuple[int, int, int, int, int]
"""A chunk's sector, shell, x, y and z."""
Checksums = dict[Place, bytes]

_KEY_SHIFTS = np.array([56, 48, 32, 0, 16])
_INDEX = np.dtype("<u2")
_UNPACKED_BYTES = CHUNK_VOLUME * _INDEX.itemsize
_NAMES = re.compile(rf"{FULL_NAME.pattern}(?: {FULL_NAME.pattern}){{0,4095}}")


class ChunkRow(NamedTuple):
    """One edited chunk, as a row of a save's table."""

    planet: int
    place: Place
    names: str
    packed: bytes
    checksum: bytes
    records: str = ""


def place_of(key: int) -> Place:
    return key >> 56, key >> 48 & 0xFF, key >> 32 & 0xFFFF, key & 0xFFFF, key >> 16 & 0xFFFF


def keys_of(places: list[Place]) -> Keys:
    keys: Keys = (np.array(places, np.int64) << _KEY_SHIFTS).sum(axis=1)
    return keys


def size_at(grid: Grid, place: Place) -> tuple[int, int, int]:
    """How many of a chunk's blocks along x, y and z are inside its shell."""
    _, shell, x, y, z = place
    floor, side = grid.shell_radii(shell)
    return min(CHUNK, side - x * CHUNK), min(CHUNK, side - floor - y * CHUNK), min(CHUNK, side - z * CHUNK)


def checked_place(grid: Grid, numbers: Any) -> Place:
    if isinstance(numbers, list) and len(numbers) == 5 and all(type(n) is int and n >= 0 for n in numbers):
        sector, shell, x, y, z = numbers
        place = sector, shell, x, y, z
        if sector < 6 and shell < grid.shell_count and min(size_at(grid, place)) > 0:
            return place
    raise DamageError("a chunk lies outside the planet")


def split_names(names: object) -> list[str]:
    if not (isinstance(names, str) and _NAMES.fullmatch(names)):
        raise DamageError("a chunk's block names are not valid")
    return names.split()


class ChunkPacker:
    """Equal blocks give an equal checksum, whichever library numbers them."""

    def __init__(self, library: BlockLibrary, planet: int = PLANET_ID) -> None:
        self._planet, self._names = planet, library.names

    def pack(self, place: Place, blocks: Blocks, records: dict[str, str] | None = None) -> ChunkRow:
        used = sorted(np.flatnonzero(np.bincount(blocks)).tolist(), key=self._names.__getitem__)
        index_of = np.zeros(len(self._names), _INDEX)
        index_of[used] = np.arange(len(used))
        names, indices = " ".join(map(self._names.__getitem__, used)), index_of.take(blocks).tobytes()
        text = json.dumps(records, sort_keys=True, separators=(",", ":")) if records else ""
        checksum = _checksum(self._planet, place, names, indices + text.encode())
        return ChunkRow(self._planet, place, names, zlib.compress(indices, 3), checksum, text)


def records_of(row: ChunkRow) -> dict[str, str]:
    records: dict[str, str] = parse(row.records, f"records of chunk {row.place}", dict) if row.records else {}
    if not all(is_label(label) and isinstance(text, str) for label, text in records.items()):
        raise DamageError(f"its records of chunk {row.place} cannot be read")
    return records


def check_blocks(row: ChunkRow) -> None:
    names = split_names(row.names)
    unpacker = zlib.decompressobj()
    try:
        indices = unpacker.decompress(row.packed, _UNPACKED_BYTES + 1)
    except (zlib.error, TypeError):
        indices = b""
    if len(indices) != _UNPACKED_BYTES or not unpacker.eof:
        raise DamageError(f"the blocks of chunk {row.place} cannot be unpacked")
    body = indices + row.records.encode() if isinstance(row.records, str) else b""
    if _checksum(row.planet, row.place, row.names, body) != row.checksum:
        raise DamageError(f"chunk {row.place} does not match its checksum")
    if np.frombuffer(indices, _INDEX).max() >= len(names):
        raise DamageError(f"chunk {row.place} has a block with no name")
    records_of(row)


def _checksum(planet: int, place: Place, names: str, body: bytes) -> bytes:
    heading = " ".join(map(str, (planet, *place, names)))
    return checksum_of(f"{heading}\n".encode() + body)
