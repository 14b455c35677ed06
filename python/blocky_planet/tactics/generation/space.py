"""Rows of vectors, and the cubic regions by which cover is made."""

import math
from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.util.arrays import Flags, Floats, Ints, Keys
from blocky_planet.util.vec3_rows import dots, lengths_of

Sphere = tuple[Triple, float]

REGION = 16.0
REGION_DIAGONAL = REGION * math.sqrt(3)
# Levels are built on round numbers. A point on a border could be rounded to either side of it.
_REGION_ORIGIN = -0.0137
_KEY_SHIFTS = np.array([42, 21, 0])
_KEY_BIAS = 1 << 20


def level(vectors: Floats, ups: Floats) -> Floats:
    """Unit vectors square to up, or zero where a vector is upright."""
    flat = vectors - ups * dots(vectors, ups)[:, None]
    return flat / np.maximum(lengths_of(flat), 1e-9)[:, None]


def compass(forwards: Floats, ups: Floats, count: int) -> Floats:
    """(rows, count, 3): evenly spaced level directions, from forward and turning to the right."""
    angles = np.arange(count)[:, None] * math.tau / count
    directions: Floats = forwards[:, None] * np.cos(angles) + np.cross(forwards, ups)[:, None] * np.sin(
        angles
    )
    return directions


def any_level(ups: Floats) -> Floats:
    return level(np.eye(3)[np.abs(ups).argmin(axis=1)], ups)


def _indices(positions: Floats) -> Ints:
    return np.floor((positions - _REGION_ORIGIN) / REGION).astype(np.int64)


def _keys(indices: Ints) -> Keys:
    keys: Keys = (indices + _KEY_BIAS) @ (1 << _KEY_SHIFTS)
    return keys


def region_of(positions: Floats) -> Keys:
    return _keys(_indices(positions))


def region_centers(keys: Keys) -> Floats:
    indices = (keys[:, None] >> _KEY_SHIFTS & 2 * _KEY_BIAS - 1) - _KEY_BIAS
    centers: Floats = (indices + 0.5) * REGION + _REGION_ORIGIN
    return centers


def regions_touching(center: Floats, radius: float) -> Keys:
    low, high = _indices(center - radius), _indices(center + radius)
    keys = _keys(np.indices((high - low + 1).tolist()).reshape(3, -1).T + low)
    return keys[touches(keys, center, radius)]


def touches(keys: Keys, center: Floats, radius: float) -> Flags:
    return lengths_of(np.maximum(np.abs(region_centers(keys) - center) - REGION / 2, 0)) <= radius


def lies_within(keys: Keys, center: Floats, radius: float) -> Flags:
    return lengths_of(np.abs(region_centers(keys) - center) + REGION / 2) <= radius


def outside_by(box: Floats, positions: Floats) -> Floats:
    """The most that each position is outside a box along any axis. It is negative inside."""
    x, y, z = np.maximum(box[0] - positions, positions - box[1]).T
    most: Floats = np.maximum(np.maximum(x, y), z)
    return most


class Area(NamedTuple):
    """A sphere, or the part of it that is in some regions."""

    center: Floats
    radius: float
    regions: Keys | None = None

    @classmethod
    def of_regions(cls, keys: Keys) -> Self:
        centers = region_centers(keys)
        middle = (centers.min(axis=0) + centers.max(axis=0)) / 2
        return cls(middle, float(lengths_of(np.abs(centers - middle) + REGION / 2).max()), keys)

    def box(self, margin: float) -> Floats | None:
        """The lowest and highest corner of all that is within a margin of its regions, if it has any."""
        if self.regions is None:
            return None
        centers, reach = region_centers(self.regions), REGION / 2 + margin
        return np.array([centers.min(axis=0) - reach, centers.max(axis=0) + reach])

    def holds(self, positions: Floats) -> Flags:
        inside = lengths_of(positions - self.center) <= self.radius
        if self.regions is not None:
            # np.isin would sort the positions' keys too.
            own, keys = np.sort(self.regions), region_of(positions)
            inside &= own.take(np.searchsorted(own, keys), mode="clip") == keys
        return inside

    def is_near(self, positions: Floats, margins: Floats | float) -> Flags:
        """True for all that are within their margin of the area, and for some more."""
        near: Flags = lengths_of(positions - self.center) <= self.radius + margins
        if (box := self.box(0.0)) is not None:
            near &= outside_by(box, positions) <= margins
        return near

    @classmethod
    def batches(cls, keys: Keys, regions_wide: int) -> list[Self]:
        """Regions, in cubes that workers can take one each."""
        if not len(keys):
            return []
        indices = _indices(region_centers(keys))
        cubes = _keys((indices - indices.min(axis=0)) // regions_wide)
        return [cls.of_regions(keys[cubes == cube]) for cube in np.unique(cubes)]


def merged(spheres: Iterable[Area]) -> list[Area]:
    """Replaces two spheres by one round both, wherever that spans no more ground than they do."""
    kept: list[Area] = []
    for sphere in spheres:
        for index, other in enumerate(kept):
            both = _round_both(sphere, other)
            if both.radius**2 <= sphere.radius**2 + other.radius**2:
                kept[index] = both
                break
        else:
            kept.append(sphere)
    return kept


def _round_both(first: Area, second: Area) -> Area:
    small, large = (first, second) if first.radius < second.radius else (second, first)
    apart = math.dist(small.center, large.center)
    if apart + small.radius <= large.radius:
        return large
    radius = (apart + small.radius + large.radius) / 2
    return Area(large.center + (small.center - large.center) * (radius - large.radius) / apart, radius)
