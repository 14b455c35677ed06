"""The size of a body's collision shapes."""

from godot import AABB, CollisionObject3D


def active_owners(body: CollisionObject3D) -> list[int]:
    return [owner for owner in body.get_shape_owners() if not body.is_shape_owner_disabled(owner)]


def shape_bounds(body: CollisionObject3D) -> AABB | None:
    """A box round the shapes that are switched on, in the body's own space."""
    bounds = None
    for owner in active_owners(body):
        for index in range(body.shape_owner_get_shape_count(owner)):
            shape = body.shape_owner_get_shape(owner, index)
            box: AABB = body.shape_owner_get_transform(owner) * shape.get_debug_mesh().get_aabb()
            bounds = box if bounds is None else bounds.merge(box)
    return bounds
