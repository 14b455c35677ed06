"""Steps, ledges and edges, found by casting a character's own shape. They need no planet."""

import math
from collections.abc import Callable

from addons.blocky_planet.runtime.character.shape import CharacterShape
from addons.blocky_planet.runtime.common.kinematic import leap
from blocky_planet.character import walking
from blocky_planet.character.walking import LEAST_PUSH, MOST_OVERHANG, STEP_GAP, STEP_ONTO
from godot import (
    Basis,
    CharacterBody3D,
    KinematicCollision3D,
    PhysicsRayQueryParameters3D,
    Transform3D,
    Vector3,
)

_CONTACTS = 4
_NUDGES = 2
_LEAST_SNAP = 0.05
# A turn may press it this far into a wall, which then pushes it back out.
_DEEPEST_TURN = 0.08


class Steps:
    """Takes a character up and down steps, and keeps it from walking off edges."""

    def __init__(self, body: CharacterBody3D, shape: CharacterShape) -> None:
        self._body, self._shape = body, shape
        self._hit, self._ray = KinematicCollision3D(), PhysicsRayQueryParameters3D()
        self._ray.exclude = [body.get_rid()]
        self.offset = self.last_offset = self._offset_speed = 0.0

    @property
    def easing(self) -> tuple[float, float, float]:
        """The offset, what it was a step ago, and its speed."""
        return self.offset, self.last_offset, self._offset_speed

    @easing.setter
    def easing(self, state: tuple[float, float, float]) -> None:
        self.offset, self.last_offset, self._offset_speed = state

    def settle(self, seconds: float) -> None:
        self.last_offset = self.offset
        if self.offset:
            self.offset, self._offset_speed = walking.settle(self.offset, self._offset_speed, seconds)

    def forget(self) -> None:
        self.offset = self.last_offset = self._offset_speed = 0.0

    def move_to(self, position: Vector3) -> None:
        """Moves the character at once, and sets the offset that makes the move look gradual."""
        body, most = self._body, self._shape.standing_height
        rise = (position - body.global_position).dot(body.up_direction)
        self.offset = min(max(self.offset - rise, -most), most)
        body.global_position = position
        if body.is_on_wall() and body.get_platform_velocity().is_zero_approx():
            # Only a move makes Godot forget the wall, and scripts take is_on_wall to mean that it is stuck.
            body.velocity = Vector3.ZERO
            body.move_and_slide()
        body.apply_floor_snap()
        leap(body)

    def hide_snap(self, moved: Vector3, seconds: float) -> None:
        """Smooths the sudden move with which Godot itself takes a character down a low step."""
        body = self._body
        if (drop := -moved.dot(body.up_direction)) > _LEAST_SNAP:
            off_the_slope = (body.get_platform_velocity() * seconds - moved).dot(body.get_floor_normal())
            if off_the_slope > _LEAST_SNAP:
                self.offset += min(drop, off_the_slope)

    def ledge(
        self, push: Vector3, unspent: Vector3, most: float, is_barred: Callable[[Vector3], bool] | None = None
    ) -> Vector3 | None:
        """Returns the place on top of the wall that the character has just met, if it is low and has room.

        `is_barred` is asked about a point just inside that top.
        """
        body, up = self._body, self._body.up_direction
        start, into_wall = body.global_position, -body.get_wall_normal().slide(up).normalized()
        if most <= 0 or push.normalized().dot(into_wall) < LEAST_PUSH:
            return None
        raised, _ = self._cast(start, up * (most + STEP_GAP))
        least = self._shape.radius * STEP_ONTO
        over, _ = self._cast(raised, unspent + into_wall * max(least - unspent.dot(into_wall), 0.0))
        if (over - raised).dot(into_wall) < least / 2:
            return None
        top, has_hit = self._cast(over, -up * (raised - start).dot(up))
        if not (has_hit and self._hit_a_floor()):
            return None
        height = (self._hit.get_position() - start).dot(up) - self._shape.sole
        is_somebody = isinstance(self._hit.get_collider(), CharacterBody3D)
        if height > most + STEP_GAP or is_somebody:
            return None
        return (
            None if is_barred and is_barred(self._hit.get_position() + (into_wall - up) * STEP_GAP) else top
        )

    def floor_below(self, most: float) -> Vector3 | None:
        """Returns where the character would stand at the foot of the step that it has just left."""
        start, up = self._body.global_position, self._body.up_direction
        foot, has_hit = self._cast(start, -up * most)
        for _ in range(_NUDGES):
            if not has_hit or self._hit_a_floor():
                break
            # Its round foot is still over the edge, or the step's side leans out.
            outwards = self._hit.get_normal().slide(up)
            nudge = outwards.normalized() * (self._shape.radius * (1 - outwards.length()) + STEP_GAP)
            start = self._cast(start, nudge)[0]
            foot, has_hit = self._cast(start, -up * most)
        return foot if has_hit and self._hit_a_floor() else None

    def short_of_the_edge(self, stride: Vector3, drop: float) -> Vector3:
        """Returns the part of a stride that stays on the ground. The rest turns along the edge."""
        start, up = self._body.global_position, self._body.up_direction
        goal = start + stride
        if self.free_distance(goal + up * (self._shape.sole + drop), -up, 2 * drop) < 2 * drop:
            return stride
        _, has_hit = self._cast(goal + up * self._shape.radius / 2, -up * drop)
        if not has_hit:
            return Vector3.ZERO
        overhang = (goal - self._hit.get_position()).slide(up)
        excess = overhang - overhang.limit_length(self._shape.radius * MOST_OVERHANG)
        return (stride - excess).limit_length(stride.length())

    def free_distance(self, origin: Vector3, way: Vector3, most: float) -> float:
        body, ray = self._body, self._ray
        ray.from_, ray.to, ray.collision_mask = origin, origin + way * most, body.collision_mask
        hit = body.get_world_3d().direct_space_state.intersect_ray(ray)
        return origin.distance_to(hit["position"]) if hit else most

    def has_room_to_turn(self, basis: Basis) -> bool:
        place = Transform3D(basis, self._body.global_position)
        if not self._body.test_move(place, Vector3.ZERO, self._hit, self._body.safe_margin, True):
            return True
        return self._hit.get_depth() < STEP_GAP and self._hit.get_travel().length() < _DEEPEST_TURN

    def _cast(self, start: Vector3, motion: Vector3) -> tuple[Vector3, bool]:
        place = Transform3D(self._body.global_basis, start)
        has_hit = self._body.test_move(place, motion, self._hit, self._body.safe_margin, False, _CONTACTS)
        return start + self._hit.get_travel(), has_hit

    def _hit_a_floor(self) -> bool:
        up, least = self._body.up_direction, math.cos(self._body.floor_max_angle + 0.01)
        return any(
            self._hit.get_normal(index).dot(up) >= least for index in range(self._hit.get_collision_count())
        )
