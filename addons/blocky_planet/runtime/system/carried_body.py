"""One node that a system carries along with the planet that pulls it most."""

import math

from addons.blocky_planet.runtime.common.kinematic import leap
from addons.blocky_planet.runtime.gravity.pulled_body import PulledBody
from godot import (
    CharacterBody3D,
    Node,
    Node3D,
    RigidBody3D,
    Transform3D,
    Vector3,
)

# Far from the origin, rounding and its correction shift a standing character by this share of the distance.
_ROUNDING, _LEAST_ROUNDING = 5e-7, 1e-4
_LONGEST_STEP = 16.0
# Beyond this, positions are rounded to 2 mm or worse, and what stands on the ground would shake.
PARKING_DISTANCE = 16_384.0


class CarriedBody:
    """Keeps one node in its place on a moving planet.

    The node's velocity is relative to the planet's ground, along the scene's axes.

    Its place on the planet is kept apart from its place in the scene, which is rounded anew in each step.

    Attributes:
        body: That planet in the orrery, or -1 until one is chosen.
        outside: All that it feels but that planet's pull.
        is_batched: Whether it is a character that a kernel steps on the planet that stands still. Then it
            needs nothing, unless that planet moves.
    """

    def __init__(self, node: Node3D, loose: PulledBody | None = None) -> None:
        self.node, self.loose = node, loose
        self.local = self._seen = Transform3D.IDENTITY
        self._was_asleep = self.is_batched = False
        self._mode_before_parking: int | None = None
        self.forget()

    def forget(self) -> None:
        self.body, self.outside, self.rivalry, self.freedom = -1, Vector3.ZERO, 0.0, 0.0

    def place(self) -> Transform3D:
        return self.node.global_transform

    def velocity(self) -> Vector3:
        if self.loose:
            return self.loose.velocities()[0]
        return self.node.velocity if isinstance(self.node, CharacterBody3D) else Vector3.ZERO

    def set_velocity(self, velocity: Vector3) -> None:
        if self.loose:
            self.loose.node.linear_velocity = velocity
        elif isinstance(self.node, CharacterBody3D):
            self.node.velocity = velocity

    def board(self, body: int, planet: Transform3D) -> None:
        self.body, self._seen = body, self.place()
        self.local = Transform3D(planet.basis.transposed() * self._seen.basis, self._seen.origin * planet)

    def note_moves(self, planet: Transform3D, seconds: float) -> bool:
        """Notes how the node has moved by itself. Returns False for a jump, perhaps to another planet."""
        now, seen = self.place(), self._seen
        self._was_asleep = bool(self.loose and self.loose.is_asleep())
        if now == seen:
            return True
        moved, speed = now.origin - seen.origin, self.velocity().length()
        if not moved.length() <= _LONGEST_STEP + 2 * speed * seconds:
            return False
        if not speed and moved.length() < _LEAST_ROUNDING + _ROUNDING * now.origin.length():
            moved = Vector3.ZERO
        origin = self.local.origin + moved * planet.basis
        self.local, self._seen = Transform3D(planet.basis.transposed() * now.basis, origin), now
        return True

    def note_place(self, planet: Transform3D) -> None:
        """Reads the node's place afresh. On still ground, adding up its moves would only gather rounding."""
        self.local = Transform3D(self.local.basis, self._seen.origin * planet)

    def carry(self, before: Transform3D, planet: Transform3D) -> None:
        node, turn = self.node, planet.basis * before.basis.transposed()
        node.global_transform = planet * self.local
        self._seen = node.global_transform
        if isinstance(node, CharacterBody3D):
            node.velocity, node.up_direction = turn * node.velocity, turn * node.up_direction
            leap(node)
        elif isinstance(node, RigidBody3D) and node.freeze:
            leap(node)
        elif loose := self.loose:
            linear, angular = loose.velocities()
            node.force_update_transform()
            if self._was_asleep:
                loose.put_to_sleep()
            else:
                loose.node.linear_velocity, loose.node.angular_velocity = turn * linear, turn * angular

    def set_parked(self, is_parked: bool) -> None:
        if is_parked and self._mode_before_parking is None:
            self._mode_before_parking, self.node.process_mode = (
                self.node.process_mode,
                Node.PROCESS_MODE_DISABLED,
            )
        elif not is_parked and self._mode_before_parking is not None:
            self.node.process_mode, self._mode_before_parking = self._mode_before_parking, None

    def let_go(self) -> None:
        if self.node:
            self.set_parked(False)

    def is_finite(self) -> bool:
        return self.place().origin.is_finite() and math.isfinite(self.velocity().length())
