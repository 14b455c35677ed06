"""How much room a body takes up, for water and blasts to push on."""

import math
from typing import NamedTuple

from addons.blocky_planet.runtime.common.shape_bounds import active_owners
from addons.blocky_planet.runtime.planet.collision.tracked import bounds_of
from godot import (
    AABB,
    BoxShape3D,
    CapsuleShape3D,
    CollisionObject3D,
    CylinderShape3D,
    SeparationRayShape3D,
    Shape3D,
    SphereShape3D,
)

VOLUME_META = "volume"
# Of the box round a hull or a mesh.
_USUAL_SHARE = 0.6


class Bulk(NamedTuple):
    """The box round a body's shapes, in its own space, and their volume."""

    box: AABB
    volume: float


def bulk_of(body: CollisionObject3D) -> Bulk:
    box, volume = None, 0.0
    for owner in active_owners(body):
        place = body.shape_owner_get_transform(owner)
        for index in range(body.shape_owner_get_shape_count(owner)):
            if not isinstance(shape := body.shape_owner_get_shape(owner, index), SeparationRayShape3D):
                own = bounds_of(shape)
                box = place * own if box is None else box.merge(place * own)
                volume += own.get_volume() * _filled_share(shape) * abs(place.basis.determinant())
    if box is None:
        return Bulk(AABB(), 0.0)
    given = body.get_meta(VOLUME_META, False)
    is_given = type(given) in (int, float) and 0 <= given < math.inf
    # Shapes may overlap.
    return Bulk(box, float(given) if is_given else min(volume, box.get_volume()))


def _filled_share(shape: Shape3D) -> float:
    if isinstance(shape, BoxShape3D):
        return 1.0
    if isinstance(shape, SphereShape3D):
        return math.pi / 6
    if isinstance(shape, CylinderShape3D):
        return math.pi / 4
    if isinstance(shape, CapsuleShape3D):
        return math.pi / 4 * (1 - 2 * shape.radius / (3 * max(shape.height, 1e-6)))
    return _USUAL_SHARE
