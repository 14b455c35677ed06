"""The cells that edits have disturbed: a bit for each, in a record of its chunk, until they were looked at.

Being records, marks are saved and undone with the edit that made them.
"""

import base64
import zlib

import numpy as np
from numpy.typing import NDArray

from blocky_planet.collapse.codes import NONE, UP, WAYS, CodeMap, block_at, clear, code_of, get, neighbor, put
from blocky_planet.collapse.rules import Rules
from blocky_planet.grid.chunks import CHUNK_VOLUME, chunk_size, first_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world.editing.differences import KEEP
from blocky_planet.world.records import ChunkRecords, Records
from blocky_planet.world.storage.table import ChunkTable, find_row

LABEL = "disturbed"
BYTES = CHUNK_VOLUME // 8
RIM_ROOM = 2 * CHUNK_VOLUME
Bits = NDArray[np.uint8]


def packed(data: bytes) -> str:
    return base64.b64encode(zlib.compress(data, 1)).decode()


def unpacked(text: str, most: int) -> bytes:
    """Raises ValueError for a damaged text."""
    try:
        return zlib.decompressobj().decompress(base64.b64decode(text), most)
    except zlib.error as error:
        raise ValueError(error) from None


def text_of(bits: Bits) -> str | None:
    return packed(bits.tobytes()) if bits.any() else None


def bits_of(text: str | None) -> Bits:
    """Damaged marks count as none."""
    try:
        data = unpacked(text, BYTES) if text else b""
    except ValueError:
        data = b""
    return np.frombuffer(bytearray(data.ljust(BYTES, b"\0")), np.uint8)


def bits_at(indices: Ints) -> Bits:
    return np.packbits(np.bincount(indices, minlength=CHUNK_VOLUME) > 0, bitorder="little")


def marks_for(records: ChunkRecords, rules: Rules, keys: Keys, old: Blocks, new: Blocks) -> Records:
    """Adds the cells of an edit that hold less than they did, or that got sand, to those marked already."""
    bits, counts = np.zeros((len(keys), BYTES), np.uint8), np.zeros(len(keys), np.int64)
    _mark(rules, old, new, bits, counts)
    return {
        (key, LABEL): text_of(bits[row] | bits_of(records.get(key, LABEL)))
        for row, key in enumerate(keys.tolist())
        if counts[row]
    }


@kernel
def _mark(rules: Rules, old: Blocks, new: Blocks, bits: Bits, counts: Ints) -> None:
    for chunk in range(len(old)):
        for index in range(CHUNK_VOLUME):
            was, now = old[chunk, index], new[chunk, index]
            if was != KEEP and (
                rules.holds[was] > rules.holds[now]
                or rules.bears[was] > rules.bears[now]
                or rules.slides[now]
            ):
                bits[chunk, index >> 3] |= 1 << (index & 7)
                counts[chunk] += 1


@inline
def is_marked(bits: Bits, index: int) -> bool:
    return bool(bits[index >> 3] >> (index & 7) & 1)


@inner
def _note(seen: CodeMap, code: int, found: Ints) -> None:
    if get(seen, code) == NONE and seen.state[1] < len(found):
        found[seen.state[1]] = code
        put(seen, code, seen.state[1])


@kernel
def find_rim(
    layout: Layout, table: ChunkTable, rules: Rules, key: int, bits: Bits, seen: CodeMap, found: Ints
) -> int:
    """Lists the blocks in and round a chunk's marked cells, and sand that could slide down into those."""
    clear(seen)
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    size_x, size_y, size_z = chunk_size(layout, key)
    blocks = table.pool[max(find_row(layout, table, key), 0)]
    for index in range(CHUNK_VOLUME):
        x, z, y = index >> 8, index >> 4 & 15, index & 15
        if not (is_marked(bits, index) and x < size_x and y < size_y and z < size_z):
            continue
        # Most cells of a large hole have nothing but air round them.
        if 0 < x < size_x - 1 and 0 < y < size_y - 1 and 0 < z < size_z - 1:
            around = blocks[index]
            for step in (1, 16, 256):
                around |= blocks[index - step] | blocks[index + step]
            if not around:
                continue
        code = code_of((sector, shell, first_x + x, floor + y, first_z + z))
        if rules.holds[blocks[index]]:
            _note(seen, code, found)
        for way in range(0 if rules.bears[blocks[index]] else WAYS):
            other = neighbor(layout, code, way)
            if other == NONE or not rules.holds[block_at(layout, table, other)]:
                continue
            _note(seen, other, found)
            for way_up in range(UP, UP + 4 * (way < UP)):
                above = neighbor(layout, other, way_up)
                if above != NONE and rules.slides[block_at(layout, table, above)]:
                    _note(seen, above, found)
    return int(seen.state[1])
