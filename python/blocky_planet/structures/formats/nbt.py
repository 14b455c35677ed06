"""NBT, the container of Minecraft's formats.

Reading is lazy: a tag becomes a Python object only when it is asked for, so that what a reader has no use for
takes no memory and counts against no limit. nbtlib cannot do that, and only writes.
"""

import gzip
import io
import struct
import zlib
from collections.abc import Iterator
from typing import Any, TypeVar

import nbtlib
import numpy as np

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats import nbt_walk as walk
from blocky_planet.structures.formats.contents import MAX_BYTES, MAX_ITEMS
from blocky_planet.structures.formats.nbt_walk import Bytes
from blocky_planet.util.arrays import Ints

GZIP_MAGIC = b"\x1f\x8b"
COMPOUND_MAGIC = b"\x0a"
# Minecraft's own limit.
MAX_DEPTH = 512
_ITEMS_AT_ONCE, _BYTES_AT_ONCE = 1 << 15, 1 << 20
_NUMBERS = dict(zip(range(walk.BYTE, walk.DOUBLE + 1), (">b", ">h", ">i", ">q", ">f", ">d"), strict=True))
_ARRAYS = {walk.BYTE_ARRAY: "u1", walk.INT_ARRAY: ">i4", walk.LONG_ARRAY: ">u8"}
_FAULTS = {
    walk.CUT_OFF: "it is cut off: it ends in the middle of a tag",
    walk.NEGATIVE_LENGTH: "it is damaged: an array has a negative length",
    walk.UNKNOWN_TYPE: "it is damaged: a tag has a type that NBT lacks",
    walk.TOO_DEEP: f"its tags are nested deeper than the limit of {MAX_DEPTH}",
}
_Value = TypeVar("_Value")


class _Source:
    """A file's unpacked bytes. Opening its root checks all of them, so the rest of the reading is safe."""

    def __init__(self, data: Bytes) -> None:
        self.data, self.view = data, data.data
        self.stack = np.empty((MAX_DEPTH, 2), np.int64)
        self._tags = 0

    def count(self, tags: int) -> None:
        self._tags += tags
        if self._tags > MAX_ITEMS:
            raise BlockyPlanetError(f"its header and palettes have more than the limit of {MAX_ITEMS:,} tags")

    def members(self, at: int, room: int = 16) -> dict[str, tuple[int, int]]:
        rows = np.empty((room, 2), np.int64)
        count = walk.list_members(self.data, at, rows, self.stack)
        if count < 0:
            raise BlockyPlanetError(_FAULTS[count])
        if room < count <= MAX_ITEMS:
            return self.members(at, count)
        self.count(count + 1)
        return {self._text(start + 3, at): (self.view[start], at) for start, at in rows[:count].tolist()}

    def value(self, kind: int, at: int) -> Any:
        if kind in _NUMBERS:
            return struct.unpack_from(_NUMBERS[kind], self.view, at)[0]
        if kind in _ARRAYS:
            return np.frombuffer(self.view, _ARRAYS[kind], self.value(walk.INT, at), at + 4)
        if kind == walk.STRING:
            return self._text(at + 2, at + 2 + (self.value(walk.SHORT, at) & 0xFFFF))
        return List(self, at) if kind == walk.LIST else Compound(self, at)

    def _text(self, start: int, end: int) -> str:
        return str(self.view[start:end], "utf-8", "replace")


class Compound:
    """Tags by name. An array is a numpy array, and one of bytes or longs is unsigned."""

    def __init__(self, source: _Source, at: int) -> None:
        self._source, self._members = source, source.members(at)

    def __contains__(self, name: str) -> bool:
        return name in self._members

    def __iter__(self) -> Iterator[str]:
        return iter(self._members)

    def __len__(self) -> int:
        return len(self._members)

    def get(self, name: str, kind: type[_Value]) -> _Value | None:
        """None if it is missing or of another type."""
        value = self._source.value(*self._members[name]) if name in self else None
        return value if isinstance(value, kind) else None

    def need(self, name: str, kind: type[_Value]) -> _Value:
        if (value := self.get(name, kind)) is None:
            raise self._fault(name)
        return value

    def array(self, name: str, item_size: int) -> np.ndarray[Any, Any]:
        array = self.need(name, np.ndarray)
        if array.itemsize != item_size:
            raise self._fault(name)
        return array

    def point(self, name: str) -> list[int] | None:
        """Three whole numbers, from an array, a list or a compound of x, y and z."""
        value, parts = self.get(name, object), []
        if isinstance(value, Compound):
            parts = [value.get(axis, object) for axis in "xyz"]
        elif isinstance(value, List | np.ndarray) and len(value) == 3:
            parts = list(value) if isinstance(value, List) else value.tolist()
        numbers = [part for part in parts if isinstance(part, int)]
        return numbers if len(numbers) == 3 else None

    def need_point(self, name: str) -> list[int]:
        if (point := self.point(name)) is None:
            raise self._fault(name)
        return point

    def _fault(self, name: str) -> BlockyPlanetError:
        fault = "is of the wrong type" if name in self else "is missing"
        return BlockyPlanetError(f"it is damaged: its {name[:64]} tag {fault}")


class List:
    """Tags of one type."""

    def __init__(self, source: _Source, at: int) -> None:
        self._source, self._first, self._kind = source, at + 5, source.view[at]
        self._count: int = max(source.value(walk.INT, at + 1), 0) if self._kind != walk.END else 0

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[Any]:
        for starts in self._starts():
            for at in starts.tolist():
                self._source.count(1)
                yield self._source.value(self._kind, at)

    def batches(self) -> Iterator["Batch"]:
        """Its compounds, many at a time. Reading them so counts against no limit."""
        if self._kind == walk.COMPOUND:
            yield from (Batch(self._source, starts) for starts in self._starts())

    def _starts(self) -> Iterator[Ints]:
        at = self._first
        for first in range(0, self._count, _ITEMS_AT_ONCE):
            starts = np.empty(min(_ITEMS_AT_ONCE, self._count - first), np.int64)
            at = walk.list_items(self._source.data, at, self._kind, starts, self._source.stack)
            yield starts


class Batch:
    """Some compounds, whose members are read as columns."""

    def __init__(self, source: _Source, starts: Ints) -> None:
        self._source, self._starts = source, starts

    def __len__(self) -> int:
        return len(self._starts)

    def where(self, name: str, text: str) -> "Batch":
        return Batch(self._source, self._starts[self._find(walk.STRING, name, _string(text)) >= 0])

    def compounds(self, name: str) -> "Batch":
        return Batch(self._source, _found(name, self._find(walk.COMPOUND, name)))

    def numbers(self, name: str) -> Ints:
        return self._ints(_found(name, self._find(walk.INT, name)), 1)[:, 0]

    def points(self, name: str) -> Ints:
        listed = self._find(walk.LIST, name, struct.pack(">bi", walk.INT, 3))
        if (listed < 0).any():
            listed = np.maximum(listed, self._find(walk.INT_ARRAY, name, struct.pack(">i", 3)))
        return self._ints(_found(name, listed), 3)

    def byte_strings(self, name: str) -> Iterator[bytes]:
        for at in _found(name, self._find(walk.BYTE_ARRAY, name)).tolist():
            yield self._source.value(walk.BYTE_ARRAY, at).tobytes()

    def _find(self, kind: int, name: str, value_head: bytes = b"") -> Ints:
        head = np.frombuffer(bytearray([kind]) + _string(name) + value_head, np.uint8)
        values = np.empty(len(self), np.int64)
        walk.find_member(self._source.data, self._starts, head, values, self._source.stack)
        return values

    def _ints(self, starts: Ints, count: int) -> Ints:
        packed: Bytes = self._source.data[starts[:, None] + np.arange(4 * count)]
        return packed.view(">i4").astype(np.int64)


def _found(name: str, values: Ints) -> Ints:
    if (values < 0).any():
        raise BlockyPlanetError(f"it is damaged: a block's {name} tag is missing or of the wrong type")
    return values


def _string(text: str) -> bytes:
    return len(text.encode()).to_bytes(2) + text.encode()


def _unpack(data: bytes) -> Bytes:
    """Measures first and keeps nothing, so that a bomb takes no memory."""
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(data)) as stream:
            size = stream.seek(MAX_BYTES + 1)
            if size > MAX_BYTES:
                raise BlockyPlanetError(f"it unpacks to more than the limit of {MAX_BYTES >> 20} MiB")
            stream.seek(0)
            unpacked = np.empty(size, np.uint8)
            for first in range(0, size, _BYTES_AT_ONCE):
                stream.readinto(unpacked[first : first + _BYTES_AT_ONCE].data)
            return unpacked
    except EOFError:
        raise BlockyPlanetError("it is cut off: its compressed data ends early") from None
    except (OSError, zlib.error) as error:
        raise BlockyPlanetError(f"its compressed data is damaged ({error})") from None


def read_nbt(data: bytes) -> Compound:
    """The root compound, compressed or not."""
    source = _Source(_unpack(data) if data.startswith(GZIP_MAGIC) else np.frombuffer(data, np.uint8).copy())
    head = source.data[:8].tobytes()
    if not head.startswith(COMPOUND_MAGIC):
        raise BlockyPlanetError("it is not a Minecraft build: it holds no NBT")
    try:
        return Compound(source, 3 + int.from_bytes(head[1:3]))
    except BlockyPlanetError:
        # A root with no name, and then a short name whose length has its low byte first.
        if len(head) == 8 and head[1:3] == b"\0\0" and head[4] and not head[5] and head[6:].isalpha():
            raise BlockyPlanetError(
                "it is in the NBT of Minecraft's Bedrock Edition, a variant that is not supported"
            ) from None
        raise


def write_nbt(root: dict[str, Any]) -> bytes:
    stream = io.BytesIO()
    nbtlib.File(root).write(stream)
    if stream.tell() > MAX_BYTES:
        raise BlockyPlanetError(f"it would unpack to more than the limit of {MAX_BYTES >> 20} MiB")
    return gzip.compress(stream.getbuffer(), compresslevel=6, mtime=0)
