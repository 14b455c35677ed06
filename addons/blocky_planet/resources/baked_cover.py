"""Cover as it is saved with a scene."""

import numpy as np

from blocky_planet import BlockyPlanetError
from blocky_planet.checks import Triple
from blocky_planet.tactics.points import POINT, Points, new_points
from blocky_planet.tactics.store import CoverStore
from godot import PackedFloat64Array, PackedInt64Array, PackedStringArray, Resource, Vector3, export, exposed

FORMAT = 1
_FIELDS = tuple(name for name in POINT.names or () if name != "id")


@exposed(global_name=True, icon="../icons/cover_map.svg")
class BakedCover(Resource):
    """What CoverMap.bake() found, in the space of its source. It is not meant to be edited."""

    # The default is no format, so that every file states its own.
    format = export(int, 0, doc="The version of this layout.")
    center = export(Vector3, unit="m", doc="Of the sphere that was baked.")
    radius = export(float, unit="m", doc="Of that sphere. Infinite for a whole level.")
    materials = export(PackedStringArray, doc="What the column `material` counts in.")
    tags = export(PackedStringArray, doc="What the bits of the column `tags` stand for.")
    columns = export(dict, doc="For each property of a point, a packed array of all points' values.")


def pack(store: CoverStore, center: Triple, radius: float) -> BakedCover:
    baked, points = BakedCover(), store.near(center, radius)
    baked.format, baked.center, baked.radius = FORMAT, Vector3(*center), radius
    baked.materials, baked.tags = PackedStringArray(store.materials), PackedStringArray(store.tags)
    for name in _FIELDS:
        is_real = points[name].dtype.kind == "f"
        baked.columns[name] = (PackedFloat64Array if is_real else PackedInt64Array)(points[name].ravel())
    return baked


def unpack(baked: BakedCover) -> Points:
    if baked.format > FORMAT:
        raise BlockyPlanetError(f"it has format {baked.format}, and this version reads only up to {FORMAT}")
    try:
        points = new_points(len(baked.columns["weight"]))
        for name in _FIELDS:
            points[name] = np.asarray(baked.columns[name]).reshape(points[name].shape)
    except (KeyError, TypeError, ValueError) as error:
        raise BlockyPlanetError(f"it is damaged ({error})") from None
    return points
