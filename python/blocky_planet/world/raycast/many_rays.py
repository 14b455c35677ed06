"""Casts as many rays as a user likes in one call."""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blocky_planet import checks
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import kernel
from blocky_planet.util.arrays import Flags, Floats, Ints, plain_floats
from blocky_planet.world.raycast.rays import HIT, NEW, RayBatch, advance_rays
from blocky_planet.world.storage.store import ChunkStore
from blocky_planet.world.storage.table import ChunkTable

# The store is locked for one slice at a time.
_SLICE = 2048
_FARTHEST = 1e12


class RayHits(NamedTuple):
    """A row for each ray. One that missed has an infinite distance, and zeros for its position and normal."""

    positions: Floats
    normals: Floats
    distances: Floats


def _numbers(name: str, values: ArrayLike) -> Floats:
    try:
        array = np.asarray(values)
    except (TypeError, ValueError):
        array = np.asarray(None)
    if array.dtype.kind not in "fiu":
        raise BlockyPlanetError(f"{name} must hold only numbers, in rows of one length")
    return array.astype(np.float64, copy=False)


def checked_rays(
    origins: ArrayLike, directions: ArrayLike, max_distances: ArrayLike
) -> tuple[Floats, Floats, Floats]:
    """Arrays with a row for each ray. A single origin, direction or distance serves them all."""
    starts, headings = _vectors("origins", origins), _vectors("directions", directions)
    reaches = np.atleast_1d(_numbers("max_distances", max_distances))
    if reaches.ndim != 1:
        raise BlockyPlanetError(f"max_distances must have the shape (rays,), not {reaches.shape}")
    counts = {len(starts), len(headings), len(reaches)} - {1}
    if len(counts) > 1:
        raise BlockyPlanetError(
            f"there are {len(starts)} origins, {len(headings)} directions and {len(reaches)} distances;"
            " give one of each for every ray, or one for all"
        )
    count = max(counts, default=1)
    return _rows(starts, count), _rows(headings, count), _rows(reaches, count)


def _vectors(name: str, values: ArrayLike) -> Floats:
    array = _numbers(name, values)
    if array.shape not in ((0,), (3,)) and array.shape[1:] != (3,):
        raise BlockyPlanetError(f"{name} must have the shape (rays, 3), not {array.shape}")
    return array.reshape(-1, 3)


def _rows(array: Floats, count: int) -> Floats:
    return plain_floats(array if len(array) == count else array.repeat(count, axis=0))


@kernel
def _normalize(origins: Floats, directions: Floats, reaches: Floats, units: Floats) -> int:
    """Returns the first ray that is unfit to cast, or -1."""
    for ray in range(len(reaches)):
        x, y, z = origins[ray, 0], origins[ray, 1], origins[ray, 2]
        is_fit = x * x + y * y + z * z <= _FARTHEST * _FARTHEST and reaches[ray] >= 0
        x, y, z = directions[ray, 0], directions[ray, 1], directions[ray, 2]
        largest = max(abs(x), max(abs(y), abs(z)))
        x, y, z = x / largest, y / largest, z / largest
        length = math.sqrt(x * x + y * y + z * z)
        if not (is_fit and length >= 1):
            return ray
        units[ray, 0], units[ray, 1], units[ray, 2] = x / length, y / length, z / length
    return -1


@kernel
def _finish(rays: RayBatch, positions: Floats) -> None:
    for ray in range(len(positions)):
        is_hit, distance = rays.states[ray] == HIT, rays.distances[ray]
        for axis in range(3):
            position = rays.origins[ray, axis] + rays.directions[ray, axis] * distance
            positions[ray, axis] = position if is_hit else 0.0
            rays.normals[ray, axis] = rays.normals[ray, axis] if is_hit else 0.0
        rays.distances[ray] = distance if is_hit else math.inf


@kernel
def _transform(vectors: Floats, rows: Floats, is_shifted: Flags, results: Floats) -> None:
    for index in range(len(vectors)):
        x, y, z = vectors[index, 0], vectors[index, 1], vectors[index, 2]
        for axis in range(3):
            turned = x * rows[0, axis] + y * rows[1, axis] + z * rows[2, axis]
            results[index, axis] = turned + is_shifted[index] * rows[3, axis]


def transformed(vectors: Floats, rows: Floats, is_shifted: Flags | bool) -> Floats:
    """`rows` are three axes and an origin. numpy is slow along rows of three."""
    results = np.empty_like(vectors)
    _transform(vectors, rows, np.full(len(vectors), is_shifted), results)
    return results


def cast_many(
    store: ChunkStore,
    layout: Layout,
    stops: Flags,
    top: int,
    rays: tuple[Floats, Floats, Floats],
    *,
    as_cubes: bool = False,
) -> RayHits:
    """`rays` is from `checked_rays`, and the rest is as for `advance_rays`. `as_cubes` ignores shapes."""
    no_boxes = np.zeros((len(stops), 2), np.int64) if as_cubes else None

    def advance(batch: RayBatch, table: ChunkTable) -> None:
        advance_rays(
            layout, table if no_boxes is None else table._replace(box_spans=no_boxes), stops, top, batch
        )

    origins, directions, reaches = rays
    count = len(reaches)
    units = np.empty((count, 3))
    if (unfit := _normalize(origins, directions, reaches, units)) >= 0:
        checks.unit_vector(f"the direction of ray {unfit}", directions[unfit].tolist())
        checks.number(f"the distance of ray {unfit}", reaches[unfit].item(), 0, math.inf)
        raise BlockyPlanetError(
            f"the origin of ray {unfit} must be within {_FARTHEST:g} m of the planet,"
            f" not {origins[unfit].tolist()}"
        )
    hits = RayHits(np.empty((count, 3)), np.empty((count, 3)), np.empty(count))
    states: Ints = np.full(count, NEW, np.int64)
    cells = np.empty((min(count, _SLICE), 2, 5), np.int64)
    for first in range(0, count, _SLICE):
        part = slice(first, first + _SLICE)
        batch = RayBatch(
            origins[part],
            units[part],
            reaches[part],
            states[part],
            cells,
            hits.distances[part],
            hits.normals[part],
        )
        store.run(partial(advance, batch))
        _finish(batch, hits.positions[part])
    return hits
