"""Decides which tiles of a scatter are shown, has a worker find their spots, and follows edits."""

import math
from concurrent.futures import Future
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.chunks import CHUNK, KEY_Y_MASK
from blocky_planet.scatter.field import ScatterField, Spots
from blocky_planet.util.arrays import Flags
from blocky_planet.util.scheduler import Priority, TaskQueue

MIN_DISTANCE, MAX_DISTANCE = 8.0, 512.0
# In metres: how far a viewer moves before a new plan, and how much farther than `distance` a tile stays.
_STRIDE, _LINGERING = 2.0, 8.0
# From the middle of a chunk to its corner, with room for a stride.
_CHUNK_RADIUS = 16.0
_TILES_PER_TASK = 8


class TileChange(NamedTuple):
    """Which of a tile's things still have their ground. With no `spots`, it goes."""

    tile: int
    spots: Spots | None
    grounded: Flags


class ScatterStreamer:
    """For one thread. Each frame calls `look_from`, and then `next_change` while there is time."""

    def __init__(self, field: ScatterField, distance: float) -> None:
        self.field, self._distance = field, distance
        self._edits = field.planet.changes.watch()
        self._worker = TaskQueue("scatter", Priority.LOADING)
        self._task: Future[dict[int, Spots]] | None = None
        self._viewers: list[Triple] = []
        self._loaded: dict[int, Spots] = {}
        self._tiles_on: dict[int, set[int]] = {}
        self._kept: set[int] = set()
        # Dicts serve as sets that keep their order.
        self._missing: dict[int, None] = {}
        self._arrived: dict[int, None] = {}
        self._stale: dict[int, None] = {}
        self._leaving: dict[int, None] = {}

    @property
    def is_busy(self) -> bool:
        return bool(self._missing or self._arrived or self._stale or self._leaving or self._edits)

    def look_from(self, viewers: list[Triple]) -> None:
        old = self._viewers
        if len(viewers) == len(old) and max(map(math.dist, viewers, old), default=0) < _STRIDE:
            return
        self._viewers, distances = viewers, self._distances(viewers)
        self._kept = set(distances)
        wanted = (tile for tile, distance in distances.items() if distance <= 0 and tile not in self._loaded)
        self._missing = dict.fromkeys(sorted(wanted, key=distances.__getitem__))
        self._leaving = dict.fromkeys(self._loaded.keys() - self._kept)

    def refresh(self) -> None:
        """Has every tile looked at again."""
        self._stale.update(dict.fromkeys(self._loaded))

    def next_change(self) -> TileChange | None:
        """Edits come first. None means that there is nothing to do yet."""
        for key in self._edits.take().tolist() if self._edits else ():
            self._stale.update(dict.fromkeys(self._tiles_on.get(key, ())))
        self._keep_worker_busy()
        if self._leaving and not self._stale:
            return self._drop(self._leaving.popitem()[0])
        if (tile := next(iter(self._stale or self._arrived), None)) is None:
            return None
        self._stale.pop(tile, None)
        self._arrived.pop(tile, None)
        return TileChange(tile, self._loaded[tile], self.field.grounded(self._loaded[tile]))

    def close(self) -> None:
        self._worker.close(cancel=True)

    def _distances(self, viewers: list[Triple]) -> dict[int, float]:
        """Of the tiles that may stay, by how much each is out of range."""
        planet = self.field.planet
        sea_level, (lowest, highest) = planet.settings.radius, planet.terrain.ground_limits
        spare_bits = self.field.side // CHUNK - 1
        mask, found = ~(spare_bits << 32 | spare_bits << 16 | KEY_Y_MASK), dict[int, float]()
        for viewer in viewers:
            radius = math.hypot(*viewer)
            gap = max(lowest - radius, radius - highest, 0)
            if gap > self._distance + _LINGERING:
                continue
            x, y, z = (
                (part * sea_level / radius for part in viewer) if radius else (0.0, 1.0 * sea_level, 0.0)
            )
            reach = math.sqrt(max(self._distance**2 - gap**2, 0)) + _CHUNK_RADIUS
            keys = planet.grid.chunks_near((x, y, z), reach + _LINGERING, (sea_level, sea_level + 1))
            beyond = planet.grid.chunk_distances(keys, (x, y, z), sea_level) - reach
            for key, distance in zip(keys.tolist(), beyond.tolist(), strict=True):
                if distance <= found.get(key & mask, _LINGERING):
                    found[key & mask] = distance
        return found

    def _keep_worker_busy(self) -> None:
        if self._task and self._task.done():
            task, self._task = self._task, None
            for tile, spots in task.result().items():
                self._missing.pop(tile, None)
                if tile in self._kept and tile not in self._loaded:
                    self._add(tile, spots)
        if self._missing and not self._task:
            self._task = self._worker.submit(self._find, list(self._missing)[:_TILES_PER_TASK])

    def _find(self, tiles: list[int]) -> dict[int, Spots]:
        return {tile: self.field.spots_of(tile) for tile in tiles}

    def _add(self, tile: int, spots: Spots) -> None:
        self._loaded[tile] = spots
        if len(spots.numbers):
            self._arrived[tile] = None
        for key in set(spots.keys.ravel().tolist()):
            self._tiles_on.setdefault(key, set()).add(tile)

    def _drop(self, tile: int) -> TileChange:
        self._arrived.pop(tile, None)
        for key in set(self._loaded.pop(tile).keys.ravel().tolist()):
            self._tiles_on[key].discard(tile)
            if not self._tiles_on[key]:
                del self._tiles_on[key]
        return TileChange(tile, None, np.empty(0, np.bool_))
