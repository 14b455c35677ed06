"""Takes a MagicaVoxel file apart: its models, its colours and materials, and the nodes of its scene."""

import itertools
import math
import struct
import zlib
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats.contents import MAX_FRAME, MAX_ITEMS, MAX_VOLUME, check_size
from blocky_planet.util.arrays import Ints

VOX_MAGIC = b"VOX "
_VERSIONS = range(150, 201)
_OLD_MATERIALS = {2: "glass", 3: "lamp"}

Attributes = dict[bytes, bytes]


class Model(NamedTuple):
    """Each of `voxels` is (x, y, z, colour), with z up."""

    size: Ints
    voxels: NDArray[np.uint8] | NDArray[np.uint16]


class Keyframe(NamedTuple):
    """A transform's attributes or a shape's model, from a frame on."""

    frame: int
    attributes: Attributes
    model: int | None = None


class Node(NamedTuple):
    """A transform, a group or a shape. Its keyframes are in order."""

    hidden: bool
    children: tuple[int, ...] = ()
    layer: int | None = None
    keyframes: tuple[Keyframe, ...] = ()
    loops: bool = False


def _default_colors() -> NDArray[np.uint8]:
    """A cube of six levels without its black, then ramps of red, green, blue and grey."""
    cube = list(itertools.product(range(255, -1, -51), repeat=3))[:-1]
    levels = [level for level in range(238, 0, -17) if level % 51]
    ramps = [np.outer(levels, hue) for hue in ((1, 0, 0), (0, 1, 0), (0, 0, 1), (1, 1, 1))]
    return np.concatenate([cube, *ramps]).astype(np.uint8)


@dataclass
class VoxFile:
    """The parsed contents of a MagicaVoxel file.

    `colors[0]` is colour 1. `materials` has the block for each colour that glows or lets light through.
    """

    models: list[Model] = field(default_factory=list)
    colors: NDArray[np.uint8] = field(default_factory=_default_colors)
    materials: dict[int, str] = field(default_factory=dict)
    nodes: dict[int, Node] = field(default_factory=dict)
    hidden_layers: set[int] = field(default_factory=set)
    is_animation: bool = False


class _Reader:
    """Reads fields up to `end`: that of the file, or of one chunk."""

    def __init__(self, data: bytes) -> None:
        self._data = memoryview(data)
        self._fields = 0
        self.position, self.end = 0, len(data)

    def take(self, size: int) -> memoryview:
        self._count(1)
        if size < 0 or self.position + size > self.end:
            if size >= 0 and self.end == len(self._data):
                raise BlockyPlanetError("it is cut off: it ends in the middle of a chunk")
            raise BlockyPlanetError("it is damaged: a chunk is too short for what it claims to hold")
        self.position += size
        return self._data[self.position - size : self.position]

    def numbers(self, count: int) -> tuple[int, ...]:
        data = self.take(4 * count)
        self._count(count)
        return struct.unpack(f"<{count}i", data)

    def number(self) -> int:
        return int.from_bytes(self.take(4), "little", signed=True)

    def attributes(self) -> Attributes:
        return {self._text(): self._text() for _ in range(self.number())}

    def _text(self) -> bytes:
        return bytes(self.take(self.number())[:256])

    def _count(self, fields: int) -> None:
        self._fields += fields
        if self._fields > MAX_ITEMS:
            raise BlockyPlanetError(f"it has more than the limit of {MAX_ITEMS:,} fields")


def is_slab6(data: bytes) -> bool:
    """That format has the same extension: three sides, a byte for each voxel, and 256 colours."""
    return len(data) > 12 and len(data) == 12 + math.prod(struct.unpack_from("<3I", data)) + 768


def read_chunks(data: bytes) -> VoxFile:
    reader, file = _Reader(data), VoxFile()
    reader.take(len(VOX_MAGIC))
    if (version := reader.number()) not in _VERSIONS:
        raise BlockyPlanetError(f".vox version {version} is not supported, only 150 to 200")
    if bytes(reader.take(4)) != b"MAIN":
        raise BlockyPlanetError("it is damaged: it does not begin with a MAIN chunk")
    reader.position, end = _chunk_extent(reader)[1:]
    size, previous, stranger = None, b"", ""
    sizes = unpacked = 0
    while reader.position < end:
        kind = bytes(reader.take(4))
        reader.position, reader.end, following = _chunk_extent(reader)
        if kind == b"SIZE":
            size = reader.numbers(3)
        elif kind == b"XYZI":
            file.models.append(_read_model(reader, size))
        elif kind == b"TDCZ":
            size = reader.numbers(3)
            check_size(size)
            check_voxel_count(unpacked := unpacked + math.prod(size))
            file.models.append(_read_packed_model(reader, size))
        elif not _read_other(reader, kind, file) and previous == b"SIZE" and kind.isalnum():
            stranger = stranger or kind.decode()
        sizes += kind == b"SIZE"
        reader.position, reader.end, previous = following, len(data), kind
    if stranger and len(file.models) < sizes:
        raise BlockyPlanetError(f"its voxels are in {stranger} chunks, a variant that is not supported")
    return file


def check_voxel_count(count: int) -> None:
    if count > MAX_VOLUME:
        raise BlockyPlanetError(f"its scene has more than the limit of {MAX_VOLUME:,} voxels")


def _chunk_extent(reader: _Reader) -> tuple[int, int, int]:
    """Returns where a chunk's content begins, where its children begin, and where they end."""
    content, children = reader.numbers(2)
    start = reader.position
    reader.take(content)
    reader.take(children)
    return start, start + content, reader.position


def _read_model(reader: _Reader, size: tuple[int, ...] | None) -> Model:
    if size is None:
        raise BlockyPlanetError("it is damaged: a model has no SIZE chunk")
    voxels = np.frombuffer(reader.take(4 * reader.number()), np.uint8).reshape(-1, 4)
    if len(voxels):
        check_size(size)
        if any(voxels[:, axis].max() >= np.int64(size[axis]) for axis in range(3)):
            raise BlockyPlanetError("it is damaged: a voxel lies outside its model")
    return Model(np.array(size), voxels)


def _read_packed_model(reader: _Reader, size: tuple[int, ...]) -> Model:
    """Teardown's kind: a colour for every cell of the box, compressed."""
    volume = math.prod(size)
    try:
        colors = zlib.decompressobj().decompress(reader.take(reader.end - reader.position), volume)
    except zlib.error as error:
        raise BlockyPlanetError(f"its compressed data is damaged ({error})") from None
    if len(colors) < volume:
        raise BlockyPlanetError("it is damaged: a model has fewer voxels than its size calls for")
    layers = np.frombuffer(colors, np.uint8).reshape(size[::-1])
    voxels, first = np.empty((np.count_nonzero(layers), 4), np.uint16), 0
    for z, layer in enumerate(layers):
        y, x = np.nonzero(layer)
        voxels[first : first + len(x)] = np.column_stack([x, y, np.full(len(x), z), layer[y, x]])
        first += len(x)
    return Model(np.array(size), voxels)


def _read_other(reader: _Reader, kind: bytes, file: VoxFile) -> bool:
    """Returns whether it knows the chunk. Cameras and the like are passed over."""
    if kind == b"RGBA":
        file.colors = np.frombuffer(reader.take(4 * 255), np.uint8).reshape(-1, 4)[:, :3]
    elif kind == b"PACK":
        file.is_animation = True
    elif kind in (b"MATL", b"MATT"):
        color = reader.number()
        block = _material(reader.attributes()) if kind == b"MATL" else _OLD_MATERIALS.get(reader.number())
        if block:
            file.materials[color] = block
    elif kind == b"LAYR":
        layer = reader.number()
        if reader.attributes().get(b"_hidden") == b"1":
            file.hidden_layers.add(layer)
    elif kind in (b"nTRN", b"nGRP", b"nSHP"):
        number = reader.number()
        file.nodes[number] = _read_node(reader, kind)
    else:
        return False
    return True


def _material(attributes: Attributes) -> str | None:
    """A material keeps the values of its earlier types, so only a blend goes by them."""

    def strength(name: bytes, default: float = 0.0) -> float:
        try:
            return float(attributes.get(name, default))
        except ValueError:
            return default

    kind = attributes.get(b"_type")
    if kind in (b"_glass", b"_media") or (kind == b"_blend" and strength(b"_trans", strength(b"_alpha")) > 0):
        return "glass"
    return "lamp" if kind in (b"_emit", b"_blend") and strength(b"_emit", kind == b"_emit") > 0 else None


def _read_node(reader: _Reader, kind: bytes) -> Node:
    attributes = reader.attributes()
    node = Node(attributes.get(b"_hidden") == b"1", loops=attributes.get(b"_loop") == b"1")
    if kind == b"nGRP":
        return node._replace(children=reader.numbers(reader.number()))
    if kind == b"nSHP":
        keyframes = [_read_keyframe(reader, reader.number()) for _ in range(reader.number())]
    else:
        child, _, layer, count = reader.numbers(4)
        keyframes = [_read_keyframe(reader) for _ in range(count)]
        node = node._replace(children=(child,), layer=layer)
    # Of several for one frame, the first counts.
    by_frame = {keyframe.frame: keyframe for keyframe in reversed(keyframes)}
    return node._replace(keyframes=tuple(by_frame[frame] for frame in sorted(by_frame)))


def _read_keyframe(reader: _Reader, model: int | None = None) -> Keyframe:
    attributes = reader.attributes()
    frame = attributes.get(b"_f", b"0")
    if not frame.isdigit() or int(frame) > MAX_FRAME:
        raise BlockyPlanetError(f"it is damaged: {frame.decode('latin-1')!r} is not a frame's number")
    return Keyframe(int(frame), attributes, model)
