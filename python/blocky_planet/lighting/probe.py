"""The light at single blocks, for games to ask about."""

import threading
import weakref
from functools import lru_cache

import numpy as np

from blocky_planet.arrays import Blocks
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import BlockAddress
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, chunk_key
from blocky_planet.lighting.field import FIRST_SLOT, GLOW_SHIFT, SKY_BYTE
from blocky_planet.lighting.solver import LightSolver
from blocky_planet.world import Planet

_KEPT_CHUNKS = 256
_pack_key = chunk_key.py_func  # type: ignore[attr-defined]


class _Probe:
    """Keeps the light of the chunks that were last asked about, until the next edit."""

    def __init__(self, planet: Planet) -> None:
        self._lock = threading.Lock()
        self._stale = planet.changes.watch()
        solver = LightSolver(planet)

        @lru_cache(_KEPT_CHUNKS)
        def chunk_light(key: int) -> Blocks:
            field = solver.solve(np.array([key], np.int64))
            start = (FIRST_SLOT + int(field.keys.searchsorted(key))) * CHUNK_VOLUME
            return field.light[start : start + CHUNK_VOLUME].reshape(CHUNK, CHUNK, CHUNK).copy()

        self._chunk_light = chunk_light

    def read(self, key: int, x: int, y: int, z: int) -> int:
        with self._lock:
            if self._stale:
                self._stale.take()
                self._chunk_light.cache_clear()
            return int(self._chunk_light(key)[x, z, y])


_probes: weakref.WeakKeyDictionary[Planet, _Probe] = weakref.WeakKeyDictionary()


def light_at(planet: Planet, address: BlockAddress) -> tuple[int, int]:
    """The sky light and the block light in a block, each from 0 to 15. Any thread may call it.

    Sky light takes no account of the time of day. An opaque block has no light but its own.
    """
    if not isinstance(planet, Planet):
        raise BlockyPlanetError(f"planet must be a Planet, not {planet!r}")
    sector, shell, chunk, block = planet.grid.address_of(planet.grid.cell_of(address))
    probe = _probes.get(planet) or _probes.setdefault(planet, _Probe(planet))
    light = probe.read(_pack_key(sector, shell, *chunk), *block)
    return light & SKY_BYTE, light >> GLOW_SHIFT
