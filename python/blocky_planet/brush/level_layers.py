"""What a level's designer has put on a planet's terrain: the brush's blocks, and then each structure's.

A save keeps these layers beside its blocks. So a later version of the level can be merged in: a block that
differs from the old layers is the player's, and stays.
"""

import hashlib
import json
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace

import numpy as np

from blocky_planet.blocks import BlockLibrary
from blocky_planet.brush import places as placing
from blocky_planet.brush.layer import BrushLayer
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid.chunks import CHUNK_VOLUME
from blocky_planet.settings import PlanetSettings
from blocky_planet.structures import Structure
from blocky_planet.structures.overlay import ID_MASK
from blocky_planet.structures.placing import data_of_placing, overlay_of, warn_of_lacking_blocks
from blocky_planet.util.arrays import Blocks, Floats, Ints, Keys
from blocky_planet.world import World
from blocky_planet.world.editing.shapes import Edit
from blocky_planet.world.records import Spot

MAX_BYTES = 12 << 20
_BRUSH = "brush:"
_INDEX = np.dtype("<u2")
_CHUNK_BYTES = CHUNK_VOLUME * _INDEX.itemsize
_ANKLE = 0.01


@dataclass(frozen=True, eq=False)
class LevelLayer:
    """The blocks of the brush, or of one structure.

    Attributes:
        source: What made it, such as a node's path. A new layer replaces the one of its source, unless "".
        digest: Of all that decides its blocks.
        chunks: By key, packed indices into `names`, counted from 1. It has no block where the index is 0.
    """

    source: str
    digest: str
    names: tuple[str, ...]
    chunks: dict[int, bytes]

    def paint(self, library: BlockLibrary, keys: Keys, blocks: Blocks) -> None:
        # A block type that is gone cannot be laid, nor be told from the player's work.
        known = np.array([False, *map(library.knows, self.names)])
        ids = np.array([0, *(library.nearest_id(name) if library.knows(name) else 0 for name in self.names)])
        for row, key in enumerate(keys.tolist()):
            if packed := self.chunks.get(key):
                indices = np.frombuffer(zlib.decompress(packed), _INDEX)
                np.copyto(blocks[row], ids[indices], where=known[indices], casting="unsafe")


@dataclass(frozen=True)
class Placement:
    """A structure, and where its origin goes: at a point, or with `on_ground`, on the ground that way."""

    structure: Structure
    point: tuple[float, ...]
    turns: int
    on_ground: bool
    clears_air: bool

    def digest(self) -> str:
        cells, palette, origin, _, data = self.structure.contents
        point = [round(part, 2) + 0.0 for part in self.point]
        options = (
            point,
            self.turns,
            self.on_ground,
            self.clears_air,
            cells.shape,
            origin,
            palette,
            *sorted(data.items()),
        )
        return _digest(json.dumps(options).encode(), cells.astype(_INDEX).tobytes())


class LevelLayers:
    """Lays a level's layers on a planet, and updates them without undoing a player's edits.

    For one thread. What it lays cannot be undone, since it is no work of the player's.

    Args:
        stored: What `encode` gave, for a planet that was loaded. It is empty if the save has no record.
        make_bare: Makes the same planet with no edits.
    """

    def __init__(self, planet: World, stored: bytes | None, make_bare: Callable[[], World]) -> None:
        self._planet, self._make_bare = planet, make_bare
        self._layers = _decode(stored) if stored else []
        self._encoded = stored or None
        # With no record, all that is known is that an unedited chunk has nothing of the level.
        self._unrecorded = planet.store.edited_keys() if stored == b"" else None

    def lay_brush_layer(self, brush: BrushLayer) -> int:
        """Returns how many blocks changed."""
        library = self._planet.library
        places, ids = brush.known_to(library)
        keys, indices = placing.locate(self._planet.grid, places)
        used, kinds = np.unique(ids, return_inverse=True)
        names = tuple(library.names[it] for it in used.tolist())
        digest = _digest(" ".join(names).encode(), places.tobytes(), kinds.astype(np.int64).tobytes())
        old = self._brush()
        if (old.digest == digest) if old else not len(places):
            return 0
        new = LevelLayer(
            _brush_source(brush.settings), digest, names, dict(_packed(keys, indices, kinds + 1))
        )
        layers = [new, *(layer for layer in self._layers if layer is not old)]
        return self._merge(layers, [new, old], spared=self._unrecorded)

    def is_drawn_for(self, settings: PlanetSettings) -> bool:
        """Whether brush edits for such terrain belong here, rather than on another version of the planet."""
        old = self._brush()
        return settings == self._planet.settings or bool(old and old.source == _brush_source(settings))

    def lay_structure(self, placement: Placement, source: str, *, overwrites: bool) -> int:
        """Builds it unless that was done before, and returns how many blocks changed.

        Unless it `overwrites`, it leaves the player's blocks alone.
        """
        digest = placement.digest()
        for index, layer in enumerate(self._layers):
            if layer.digest == digest:
                if source and layer.source != source:
                    self._layers[index], self._encoded = replace(layer, source=source), None
                return 0
        old = next((layer for layer in self._layers if source and layer.source == source), None)
        others = [layer for layer in self._layers if layer is not old]
        is_bare_needed = placement.on_ground and not overwrites
        new, data = _layer_of(
            self._bare(others) if is_bare_needed else self._planet, placement, source, digest
        )
        layers = [new if layer is old else layer for layer in self._layers] if old else [*others, new]
        if self._was_built_unrecorded(new):
            self._layers, self._encoded = layers, None
            return 0
        return self._merge(layers, [new, old], forced=new if overwrites else None, data=data)

    def encode(self) -> bytes:
        """Past `MAX_BYTES`, the largest layers keep only their digests, and their blocks are the player's."""
        if self._encoded is None:
            room, kept = MAX_BYTES, set()
            for layer in sorted(self._layers, key=_size):
                if (room := room - _size(layer)) >= 0:
                    kept.add(layer)
            self._encoded = _encode([it if it in kept else replace(it, chunks={}) for it in self._layers])
        return self._encoded

    def _brush(self) -> LevelLayer | None:
        return next((layer for layer in self._layers[:1] if layer.source.startswith(_BRUSH)), None)

    def _bare(self, layers: Sequence[LevelLayer]) -> World:
        """The level as its designer sees it."""
        bare = self._make_bare()
        of_bare: LevelLayers = LevelLayers(bare, None, self._make_bare)
        of_bare._merge(list(layers), layers)
        return bare

    def _was_built_unrecorded(self, layer: LevelLayer) -> bool:
        if self._unrecorded is None:
            return False
        unedited = np.setdiff1d(_keys_of([layer]), self._unrecorded)
        before = self._stacked(self._layers, self._planet.terrain.generate(unedited), unedited)
        return np.array_equal(before, self._stacked([layer], before, unedited))

    def _merge(
        self,
        layers: list[LevelLayer],
        changed: Iterable[LevelLayer | None],
        forced: LevelLayer | None = None,
        spared: Keys | None = None,
        data: Mapping[Spot, tuple[int, str]] | None = None,
    ) -> int:
        """`data` has a kind and a text. Only a block that is newly laid gets it, so no chest fills again."""
        planet, old_layers = self._planet, self._layers
        keys = np.setdiff1d(_keys_of(changed), np.empty(0, np.int64) if spared is None else spared)
        is_water, unjoined = planet.library.water_level > 0, planet.library.unjoined

        def paint(some: Keys, blocks: Blocks) -> None:
            terrain = planet.terrain.generate(some)
            before, after = (self._stacked(it, terrain, some) for it in (old_layers, layers))
            is_untouched = unjoined[blocks] == unjoined[before]
            is_untouched |= is_water[blocks] & ~planet.library.solid[before]
            np.copyto(blocks, after, where=is_untouched & (before != after))
            if forced:
                forced.paint(planet.library, some, blocks)

        planet.editor.raise_top_over(keys)
        data = data or {}
        lacking = [spot for spot, (kind, _) in data.items() if forced or _kind_at(planet, spot) != kind]
        count = planet.editor.apply(Edit(lambda: keys, paint, 0, "level"), recorded=False)
        planet.editor.lay_data({it: data[it][1] for it in lacking if _kind_at(planet, it) == data[it][0]})
        self._layers, self._encoded = layers, None
        return count

    def _stacked(self, layers: Iterable[LevelLayer], terrain: Blocks, keys: Keys) -> Blocks:
        blocks = terrain.copy()
        for layer in layers:
            if not layer.chunks.keys().isdisjoint(keys.tolist()):
                layer.paint(self._planet.library, keys, blocks)
        return blocks


def origin_of(planet: World, point: Iterable[float], *, on_ground: bool) -> Floats:
    """A point inside the block that takes a structure's origin, however the given one was rounded."""
    found = np.array(point, np.float64)
    if on_ground and not found.any():
        raise BlockyPlanetError("it is at the planet's centre, so on_ground has no way to look: move it")
    found = planet.surface_point(found) if on_ground else found
    lifted: Floats = found * (1 + _ANKLE / max(float(np.linalg.norm(found)), 1.0))
    return lifted


def _layer_of(
    planet: World, placement: Placement, source: str, digest: str
) -> tuple[LevelLayer, dict[Spot, tuple[int, str]]]:
    address = planet.grid.address_at(origin_of(planet, placement.point, on_ground=placement.on_ground))
    overlay = overlay_of(planet, placement.structure, address, placement.turns, air=placement.clears_air)
    warn_of_lacking_blocks(planet.library, placement.structure)
    used = np.unique(np.unique(overlay.marks[overlay.marks > 0]) & ID_MASK)
    chunks = {
        key: _pack(np.where(marks, used.searchsorted(marks & ID_MASK) + 1, 0))
        for key, marks in zip(overlay.keys.tolist(), overlay.marks, strict=True)
    }
    texts = data_of_placing(planet, placement.structure, address, placement.turns, overlay)
    marks = dict(zip(overlay.keys.tolist(), overlay.marks, strict=True))
    data = {
        (key, index): (planet.library.kinds.item(marks[key][index] & ID_MASK), text)
        for (key, index), text in texts.items()
    }
    return LevelLayer(source, digest, tuple(planet.library.names[it] for it in used.tolist()), chunks), data


def _kind_at(planet: World, spot: Spot) -> int:
    return int(planet.library.kinds[planet.store.read(np.array(spot[:1]))[0, spot[1]]])


def _brush_source(settings: PlanetSettings) -> str:
    return _BRUSH + json.dumps(asdict(settings))


def _digest(*parts: bytes) -> str:
    return hashlib.sha256(b"\n".join(parts)).hexdigest()[:32]


def _keys_of(layers: Iterable[LevelLayer | None]) -> Keys:
    return np.array(sorted({key for layer in layers if layer for key in layer.chunks}), np.int64)


def _size(layer: LevelLayer) -> int:
    return sum(len(packed) + 32 for packed in layer.chunks.values())


def _pack(indices: Ints) -> bytes:
    return zlib.compress(indices.astype(_INDEX).tobytes(), 3)


def _packed(keys: Keys, indices: Ints, values: Ints) -> Iterator[tuple[int, bytes]]:
    order = np.argsort(keys, kind="stable")
    chunks, starts = np.unique(keys[order], return_index=True)
    for key, rows in zip(chunks.tolist(), np.split(order, starts)[1:], strict=True):
        chunk = np.zeros(CHUNK_VOLUME, np.int64)
        chunk[indices[rows]] = values[rows]
        yield key, _pack(chunk)


def _encode(layers: Sequence[LevelLayer]) -> bytes:
    header = [
        [it.source, it.digest, it.names, [[key, len(packed)] for key, packed in it.chunks.items()]]
        for it in layers
    ]
    body = (packed for layer in layers for packed in layer.chunks.values())
    return b"".join([json.dumps(header, separators=(",", ":")).encode(), b"\n", *body])


def _decode(data: bytes) -> list[LevelLayer]:
    line, _, body = data.partition(b"\n")
    layers, start = [], 0
    try:
        for source, digest, names, sizes in json.loads(line):
            if not all(isinstance(text, str) for text in (source, digest, *names)):
                raise ValueError("a name is not text")
            chunks = {}
            for key, size in sizes:
                chunks[int(key)], start = body[start : start + size], start + size
                indices = zlib.decompressobj().decompress(chunks[key], _CHUNK_BYTES + 1)
                if len(indices) != _CHUNK_BYTES or np.frombuffer(indices, _INDEX).max() > len(names):
                    raise ValueError("a chunk is not valid")
            layers.append(LevelLayer(source, digest, tuple(names), chunks))
    except (zlib.error, ValueError, TypeError, LookupError, OverflowError, RecursionError) as error:
        raise BlockyPlanetError(f"its record of the level is damaged ({error})") from None
    return layers
