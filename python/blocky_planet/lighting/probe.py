"""The light at single blocks, for games to ask about."""

import threading
import weakref

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import BlockAddress
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, chunk_key
from blocky_planet.lighting.colors import LAMP_COLOR, WEIGHTS
from blocky_planet.lighting.field import FIRST_SLOT, GLOW_SHIFT, SKY_BYTE
from blocky_planet.lighting.solver import LightSolver
from blocky_planet.util.arrays import Blocks
from blocky_planet.world import World

_KEPT_CHUNKS = 256
_pack_key = chunk_key.py_func  # type: ignore[attr-defined]


class _Probe:
    """Keeps the light of the chunks that were last asked about, and any colours, until the next edit."""

    def __init__(self, planet: World) -> None:
        self._lock = threading.Lock()
        self._stale = planet.changes.watch()
        self._solver = LightSolver(planet)
        self._chunks: dict[int, Blocks] = {}

    def find(self, key: int) -> Blocks:
        with self._lock:
            if self._stale:
                self._chunks = {}
                self._stale.take()
            if key not in self._chunks:
                if len(self._chunks) >= _KEPT_CHUNKS:
                    del self._chunks[next(iter(self._chunks))]
                field = self._solver.solve(np.array([key], np.int64))
                start = (FIRST_SLOT + int(field.keys.searchsorted(key))) * CHUNK_VOLUME
                arrays = [
                    it[start : start + CHUNK_VOLUME] for it in (field.light, *self._solver.colors) if len(it)
                ]
                self._chunks[key] = np.stack(arrays, axis=1).reshape(CHUNK, CHUNK, CHUNK, -1)
            return self._chunks[key]

    def known(self, key: int) -> Blocks | None:
        return None if self._stale else self._chunks.get(key)


_probes: weakref.WeakKeyDictionary[World, _Probe] = weakref.WeakKeyDictionary()


def light_at(planet: World, address: BlockAddress) -> tuple[int, int]:
    """The sky light and the block light in a block, each from 0 to 15. Any thread may call it.

    Sky light takes no account of the time of day. An opaque block has no light but its own.
    """
    return _levels(_light_of(planet, address))


def light_color_at(planet: World, address: BlockAddress) -> Triple:
    """The colour of the block light in a block, in linear red, green and blue. It is black if there is none.

    The highest of the three is 1.
    """
    light = _light_of(planet, address)
    weights = WEIGHTS[light[1:].view(np.uint8)] if len(light) > 1 else np.array([0, 0, 0, _levels(light)[1]])
    color = weights[:3] + weights[3] * np.divide(LAMP_COLOR, max(LAMP_COLOR))
    red, green, blue = (color / (color.max() or 1)).tolist()
    return red, green, blue


def known_light_at(planet: World, address: BlockAddress) -> tuple[int, int] | None:
    """Returns the result of `light_at` if it is cached, or else None."""
    sector, shell, chunk, block = address
    probe = _probes.get(planet)
    light = probe.known(_pack_key(sector, shell, *chunk)) if probe else None
    return None if light is None else _levels(light[block[0], block[2], block[1]])


def _light_of(planet: World, address: BlockAddress) -> Blocks:
    if not isinstance(planet, World):
        raise BlockyPlanetError(f"planet must be a Planet, not {planet!r}")
    sector, shell, chunk, (x, y, z) = planet.grid.address_of(planet.grid.cell_of(address))
    probe = _probes.get(planet) or _probes.setdefault(planet, _Probe(planet))
    light: Blocks = probe.find(_pack_key(sector, shell, *chunk))[x, z, y]
    return light


def _levels(light: Blocks) -> tuple[int, int]:
    levels = int(light[0])
    return levels & SKY_BYTE, levels >> GLOW_SHIFT
