"""Cover as it is saved in a scene, or in a file beside one."""

from collections.abc import Sequence

import numpy as np

from blocky_planet import BlockyPlanetError
from blocky_planet.tactics.generation.space import Sphere
from blocky_planet.tactics.points import POINT, Points, new_points
from blocky_planet.tactics.store import CoverStore
from godot import (
    PackedFloat32Array,
    PackedFloat64Array,
    PackedInt64Array,
    PackedStringArray,
    PackedVector3Array,
    Resource,
    Vector3,
    export,
    exposed,
)

FORMAT = 1
_FIELDS = tuple(name for name in POINT.names or () if name != "id")
_PACKED = {"float64": PackedFloat64Array, "float32": PackedFloat32Array}


@exposed(tool=True, global_name=True, icon="../icons/cover_map.svg")
class BakedCover(Resource):
    """What CoverMap.bake() found, in the space of its source. It is not meant to be edited."""

    # The default is no format, so that every file states its own.
    format = export(int, 0, hidden=True, doc="The version of this layout.")
    center = export(Vector3, unit="m", doc="Of the sphere that was baked.")
    radius = export(float, unit="m", hidden=True, doc="Of that sphere. Infinite for a whole level.")
    more_centers = export(PackedVector3Array, doc="Of further spheres of that radius, round hints.")
    in_metres = export(bool, hidden=True, doc="If not, its points are in the units of a scaled region.")
    materials = export(PackedStringArray, doc="What the column `material` counts in.")
    tags = export(PackedStringArray, doc="What the bits of the column `tags` stand for.")
    columns = export(dict, doc="For each property of a point, a packed array of all points' values.")
    stage_counts = export(dict, doc="How many candidates each stage dropped.")
    fingerprint = export(str, doc="Of the level, hints and settings that it was made from.")
    hints_fingerprint = export(str, doc="Of the hints alone, which is quick to compare. It may be empty.")


def pack(store: CoverStore, spheres: Sequence[Sphere]) -> BakedCover:
    """Packs a store's points into a resource. The spheres must all have the same radius."""
    baked, points, (center, radius) = BakedCover(), store.all(), spheres[0]
    baked.format, baked.center, baked.radius = FORMAT, Vector3(*center), radius
    baked.more_centers = PackedVector3Array([Vector3(*other) for other, _ in spheres[1:]])
    baked.materials, baked.tags = PackedStringArray(store.materials), PackedStringArray(store.tags)
    for name in _FIELDS:
        column = points[name].ravel()
        baked.columns[name] = _PACKED.get(column.dtype.name, PackedInt64Array)(column)
    return baked


def spheres_of(baked: BakedCover) -> list[Sphere]:
    return [((center.x, center.y, center.z), baked.radius) for center in (baked.center, *baked.more_centers)]


def check_format(baked: BakedCover) -> None:
    if baked.format > FORMAT:
        raise BlockyPlanetError(f"it has format {baked.format}, and this version reads only up to {FORMAT}")


def unpack(baked: BakedCover) -> Points:
    check_format(baked)
    try:
        points = new_points(len(baked.columns["weight"]))
        for name in _FIELDS:
            points[name] = np.asarray(baked.columns[name]).reshape(points[name].shape)
    except (KeyError, TypeError, ValueError) as error:
        raise BlockyPlanetError(f"it is damaged ({error})") from None
    return points
