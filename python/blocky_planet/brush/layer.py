"""The blocks that the brush has set, and their stored form. docs/guide/brush.md describes that."""

import json
import zlib
from dataclasses import asdict, dataclass, field

import numpy as np

from blocky_planet.blocks import BlockLibrary
from blocky_planet.brush import places as placing
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import Grid
from blocky_planet.settings import PlanetSettings
from blocky_planet.util.arrays import Flags, Ints

FORMAT = 1
MAX_BLOCKS = 2_000_000
_BYTES_PER_BLOCK = 10
_MOST_BYTES = MAX_BLOCKS * _BYTES_PER_BLOCK + (1 << 20)


def _nothing() -> Ints:
    return np.empty(0, np.int64)


@dataclass(frozen=True, eq=False)
class BrushLayer:
    """A set of blocks that the brush has put on a planet's terrain.

    `settings` are those of the planet that it was drawn on. `places` rise; `kinds` index `names`.
    """

    settings: PlanetSettings
    names: tuple[str, ...] = ()
    places: Ints = field(default_factory=_nothing)
    kinds: Ints = field(default_factory=_nothing)

    def __len__(self) -> int:
        return len(self.places)

    def with_blocks(self, places: Ints, name: str) -> "BrushLayer":
        others = self.without(places)
        names = tuple(dict.fromkeys((*others.names, name)))
        merged, firsts = np.unique(np.concatenate([others.places, places]), return_index=True)
        if len(merged) > MAX_BLOCKS:
            raise BlockyPlanetError(f"the brush can set at most {MAX_BLOCKS:,} blocks on one planet")
        kinds = np.concatenate([others.kinds, np.full(len(places), names.index(name))])
        return BrushLayer(self.settings, names, merged, kinds[firsts])

    def without(self, places: Ints) -> "BrushLayer":
        return self.only(~np.isin(self.places, places))

    def only(self, kept: Flags) -> "BrushLayer":
        used, kinds = np.unique(self.kinds[kept], return_inverse=True)
        return BrushLayer(self.settings, tuple(self.names[kind] for kind in used), self.places[kept], kinds)

    def known_to(self, library: BlockLibrary) -> tuple[Ints, Ints]:
        """The places and ids of the blocks that a library has."""
        known = [library.nearest_id(name) if library.knows(name) else -1 for name in self.names]
        ids = np.array(known, np.int64)[self.kinds]
        return self.places[ids >= 0], ids[ids >= 0]

    def fits(self, settings: PlanetSettings) -> bool:
        """Whether its places mean the same on such a planet."""
        return (self.settings.radius, self.settings.projection) == (settings.radius, settings.projection)


def encode(layer: BrushLayer) -> bytes:
    header = {"settings": asdict(layer.settings), "names": layer.names, "count": len(layer)}
    steps = np.diff(layer.places, prepend=0)
    parts = json.dumps(header).encode(), b"\n", steps.astype("<i8").tobytes(), layer.kinds.astype("<u2")
    return zlib.compress(b"".join(map(bytes, parts)))


def decode(version: int, data: bytes) -> BrushLayer:
    if version > FORMAT:
        raise BlockyPlanetError(
            f"it has format {version}, and this release reads only up to {FORMAT}: update Blocky Planet"
        )
    try:
        if version < 1:
            raise ValueError("it states no format")
        return _parse(_inflate(data))
    except BlockyPlanetError as error:
        raise BlockyPlanetError(f"its settings are refused ({error})") from None
    except (zlib.error, ValueError, KeyError, TypeError, RecursionError) as error:
        raise BlockyPlanetError(f"it is damaged ({error}): restore it from version control") from None


def _inflate(data: bytes) -> bytes:
    stream = zlib.decompressobj()
    plain = stream.decompress(data, _MOST_BYTES)
    if not stream.eof or stream.unused_data:
        raise ValueError("its data is cut short or too long")
    return plain


def _parse(plain: bytes) -> BrushLayer:
    line, _, body = plain.partition(b"\n")
    header = json.loads(line)
    names, count = header["names"], header["count"]
    if not (isinstance(names, list) and all(isinstance(name, str) for name in names)):
        raise ValueError("its block names are not a list of words")
    if type(count) is not int or len(body) != count * _BYTES_PER_BLOCK:
        raise ValueError("it does not hold as many blocks as it states")
    settings = PlanetSettings(**header["settings"])
    places = np.frombuffer(body, "<i8", count).cumsum()
    kinds = np.frombuffer(body, "<u2", count, 8 * count).astype(np.int64)
    is_sound = (np.diff(places) > 0).all() and (kinds < len(names)).all()
    if not (is_sound and placing.exist(Grid(settings), places).all()):
        raise ValueError("it lists blocks that cannot be")
    return BrushLayer(settings, tuple(names), places, kinds)
