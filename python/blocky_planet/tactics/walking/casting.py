"""A planet's blocks as a scene for kernels, and batches of rays through it."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np

from blocky_planet.blocks import BlockLibrary, Variant
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.jit.decorators import kernel
from blocky_planet.tactics.colliders.probes import PropArrays
from blocky_planet.tactics.hits import Hits
from blocky_planet.tactics.scene import Scene, is_waiting, trace
from blocky_planet.tactics.stops import KINDS, SOLID, stops_of
from blocky_planet.util.arrays import Flags, Floats, Ints
from blocky_planet.util.vec3 import load_row, store_row
from blocky_planet.world import World
from blocky_planet.world.storage.table import ChunkTable

_Result = TypeVar("_Result")
# The store is locked for one slice at a time.
_SLICE = 512
_FARTHEST = 1e12
_RADIAL = (0.0, 0.0, 0.0)


@kernel
def _cast(scene: Scene, rays: tuple[Floats, Floats, Floats], first: int, done: Flags, hits: Hits) -> bool:
    """Casts a slice of the rays, and returns whether they were fit to. Checking in numpy costs far more."""
    origins, directions, lengths = rays
    for ray in range(first, min(first + _SLICE, len(lengths))):
        for axis in range(3):
            if not (abs(origins[ray, axis]) < _FARTHEST and abs(directions[ray, axis]) < 2):
                return False
        if math.isnan(lengths[ray]):
            return False
        if not done[ray]:
            hit = trace(scene, SOLID, load_row(origins, ray), load_row(directions, ray), lengths[ray])
            hits.distances[ray], hits.materials[ray], hits.health[ray] = (
                hit.distance,
                hit.material,
                hit.health,
            )
            store_row(hits.normals, ray, hit.normal)
            done[ray] = not is_waiting(scene)
    return True


def _stops_by_kind(library: BlockLibrary) -> Flags:
    def stops(variant: Variant) -> int:
        block = variant.block
        return stops_of(solid=block.solid, sight=block.blocks_sight, bullets=block.stops_bullets)

    found: Flags = library.per_id(stops, np.int64) >> np.array(KINDS)[:, None] & 1 == 1
    return found


class BlockScene:
    """Runs kernels on a planet's blocks and some props."""

    def __init__(self, planet: World) -> None:
        self._planet = planet
        self._last: tuple[Any, ...] = None, None, None, None
        library = planet.library
        self._layout, self._toughness = tuple(planet.grid.layout), library.toughness
        self.materials = list(dict.fromkeys(block.material for block in library.types.values()))
        self._material_of = library.per_id(lambda it: self.materials.index(it.block.material), np.int64)
        self._stops = library.derived(_stops_by_kind)

    def run(
        self, props: tuple[PropArrays, Ints], function: Callable[..., _Result], *arguments: Any
    ) -> _Result:
        def read(table: ChunkTable) -> _Result:
            # The top of an empty planet is 0, which would mean a level with no blocks.
            top, (last_table, last_props, last_top, scene) = self._planet.editor.empty_above or 1, self._last
            if not (table is last_table and props is last_props and top == last_top):
                materials = self._material_of, self._toughness, props[1]
                scene = Scene((self._layout, tuple(table), self._stops), top, props[0], materials, _RADIAL)
                self._last = table, props, top, scene
            return function(scene, *arguments)

        return self._planet.store.run(read)

    def cast(
        self, props: tuple[PropArrays, Ints], origins: Floats, directions: Floats, lengths: Floats
    ) -> Hits:
        count = len(origins)
        if directions.shape != origins.shape or lengths.shape != (count,):
            raise BlockyPlanetError("each ray needs one origin, one direction and one length")
        hits = Hits(np.empty(count), np.empty((count, 3)), np.empty(count, np.int64), np.empty(count))
        done = np.zeros(count, np.bool_)
        for first in range(0, count, _SLICE):
            if not self.run(props, _cast, (origins, directions, lengths), first, done, hits):
                raise BlockyPlanetError("a ray needs a finite origin, a unit direction and a length")
        return hits
