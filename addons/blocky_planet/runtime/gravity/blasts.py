"""The push that a blast gives to bodies."""

from typing import Any, NamedTuple

from addons.blocky_planet.runtime.gravity.bulk import bulk_of
from godot import PhysicsServer3D, Vector3

_REACH_IN_RADII = 2.0
# In N s for each unit of power, on a square metre at the centre.
_IMPULSE = 100.0
# Nothing outruns the blast's own wind, so each square metre counts as this many kilograms more.
_WIND_MASS = 80.0
_FASTEST = 50.0
# Bodies are thrown a little upwards, or the ground would stop them at once.
_LIFT = 0.4
_LARGEST_BODY = 64.0
_VELOCITY = PhysicsServer3D.BODY_STATE_LINEAR_VELOCITY


class Blast(NamedTuple):
    """`center` is in the planet's space."""

    center: Vector3
    radius: float
    power: float

    @property
    def reach(self) -> float:
        """No body whose origin is further away feels it."""
        return _REACH_IN_RADII * self.radius + min(_LARGEST_BODY, 8 + 4 * self.radius)

    def push(self, planet: Any, body: Any) -> None:
        """The push falls evenly to nothing at twice the radius, measured to the near side of the body."""
        place, center, (box, volume) = body.global_transform, planet.to_global(self.center), bulk_of(body)
        local = place.affine_inverse() * center
        gap = local.distance_to(local.clamp(box.position, box.end))
        if not (volume and gap < _REACH_IN_RADII * self.radius):
            return
        area = volume ** (2 / 3)
        speed = min(_IMPULSE * self.power * area / (body.mass + _WIND_MASS * area), _FASTEST)
        speed *= 1 - gap / (_REACH_IN_RADII * self.radius)
        middle = place * box.get_center()
        way = center.direction_to(middle) + planet.global_position.direction_to(middle) * _LIFT
        # Not an impulse, since GodotPhysics takes a new body for one of 1 kg until its first step.
        velocity = PhysicsServer3D.body_get_state(body.get_rid(), _VELOCITY)
        PhysicsServer3D.body_set_state(body.get_rid(), _VELOCITY, velocity + way.normalized() * speed)
