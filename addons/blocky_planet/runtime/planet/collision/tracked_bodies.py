"""The kinds of body that the ground holds up: what each needs, and how it is moved out of blocks."""

import math

from addons.blocky_planet.runtime.common.groups import CHARACTER_GROUP
from addons.blocky_planet.runtime.common.kinematic import leap
from addons.blocky_planet.runtime.gravity.pulled_soft_body import PulledSoftBody
from addons.blocky_planet.runtime.planet.collision.tracked import (
    MAX_GROUND_RADIUS,
    Step,
    Tracked,
    chunks_near,
    shape_boxes,
)
from godot import (
    AABB,
    Basis,
    PhysicalBone3D,
    PhysicsServer3D,
    RigidBody3D,
    SoftBody3D,
    Transform3D,
    Vector3,
    VehicleWheel3D,
)

# A character's camera would have colliders built this far, all at once. These come ahead of time.
_CAMERA_REACH = 8.0
_SLACK, _LEAST_SLACK = 2.0, 0.3
_LOOK_AHEAD_SECONDS = 0.6
_LOOK_AHEAD_STRIDE = 8.0
_LOOK_AHEAD_STRIDES = 12
_FAR_FROM_BLOCKS = MAX_GROUND_RADIUS + _LOOK_AHEAD_STRIDES * _LOOK_AHEAD_STRIDE
_MOST_PARTS, _MOST_POINTS = 8, 32
_POINT = Basis.from_scale(Vector3.ONE * 0.05)
_VELOCITY = PhysicsServer3D.BODY_STATE_LINEAR_VELOCITY


class TrackedBody(Tracked):
    """Tracks a physics body.

    This base class serves an AnimatableBody3D, whose next move is guessed from its earlier ones, and which is
    never pushed.
    """

    _further = 0.0
    _boxes: list[AABB] | None = None

    def can_be_pushed(self, *, is_built_over: bool) -> bool:
        return False

    def group(self) -> int:
        """Returns an id that is shared by the bodies that are pushed out together."""
        return int(self.node.get_instance_id())

    def parts(self) -> list[Transform3D]:
        """Returns a global box round each of the largest shapes, as a centre and three half axes."""
        if self._boxes is None:
            self._boxes = sorted(shape_boxes(self.node, solid_only=True), key=AABB.get_volume)[-_MOST_PARTS:]
        place = self.node.global_transform
        return [place * Transform3D(Basis.from_scale(box.size / 2), box.get_center()) for box in self._boxes]

    def push(self, move: Vector3) -> None:
        self.node.global_position += move
        leap(self.node)
        self.node.force_update_transform()
        self.node.reset_physics_interpolation()
        self.wake()

    def _measure(self) -> float:
        self._boxes = None
        return super()._measure()

    def _position(self) -> Vector3:
        position: Vector3 = self.node.global_position
        return position

    def _velocity(self) -> Vector3:
        return Vector3.ZERO

    def _stride(self, step: Step, seen: Vector3) -> Vector3:
        """Guesses the body's next move. A script may move a body with no regard to its velocity."""
        return max(step.planet_from_world.basis * self._velocity() * step.seconds, seen, key=Vector3.length)

    def _find_needs(self, step: Step) -> None:
        position = step.planet_from_world * self._position()
        stride = self._stride(step, self._move_anchor(position, step))
        length = stride.length()
        if self._is_out_of_range(step, _FAR_FROM_BLOCKS) or not math.isfinite(length):
            return
        own_radius = min(self._size + 2 * length + step.leeway, MAX_GROUND_RADIUS)
        radius = min(own_radius + self._further, MAX_GROUND_RADIUS)
        self._slack = _SLACK + 2 * self._velocity().length() * step.seconds
        self.needed = chunks_near(step, position, radius + _SLACK)
        self.touched = chunks_near(step, position, own_radius + _SLACK) if self._further else self.needed
        way = length / step.seconds * _LOOK_AHEAD_SECONDS if step.seconds else 0.0
        pace = stride.normalized() * min(way, _LOOK_AHEAD_STRIDE)
        for count in range(1, math.ceil(min(way / _LOOK_AHEAD_STRIDE, _LOOK_AHEAD_STRIDES)) + 1):
            self.ahead += chunks_near(step, position + pace * count, radius + 2 * _SLACK)


class TrackedCharacter(TrackedBody):
    """Tracks a CharacterBody3D, and prepares the ground for a camera that follows it."""

    def _find_needs(self, step: Step) -> None:
        # No camera follows one of a crowd.
        seat = self.node.is_in_group(CHARACTER_GROUP) and self.node.runtime.seat
        self._further = 0.0 if seat and seat.wants_batching() else _CAMERA_REACH
        super()._find_needs(step)

    def is_covered(self, planet_from_world: Transform3D, seconds: float) -> bool:
        node = self.node
        moved: float = (planet_from_world * node.global_position).distance_to(self._anchor)
        return bool(moved + 2 * seconds * node.velocity.length() < self._slack)

    def touched_now(self, step: Step) -> list[int]:
        position = step.planet_from_world * self._position()
        radius = self._size + 2 * self._velocity().length() * step.seconds + _LEAST_SLACK
        is_sound = position.is_finite() and radius < MAX_GROUND_RADIUS
        return chunks_near(step, position, radius) if is_sound else self.touched

    def can_be_pushed(self, *, is_built_over: bool) -> bool:
        """A body with no velocity is where its script wants it, and a PlanetCharacter frees itself."""
        node = self.node
        is_free = (is_built_over or node.velocity != Vector3.ZERO) and node.can_process()
        return bool(is_free and not node.is_in_group(CHARACTER_GROUP))

    def _velocity(self) -> Vector3:
        velocity: Vector3 = self.node.velocity
        return velocity


class TrackedRigidBody(TrackedBody):
    """Tracks a RigidBody3D, and keeps it from passing through the ground at speed."""

    def __init__(self, node: RigidBody3D | PhysicalBone3D) -> None:
        super().__init__(node)
        self._rid, self._is_swept = node.get_rid(), False

    def is_covered(self, planet_from_world: Transform3D, seconds: float) -> bool:
        moved: float = (planet_from_world * self.node.global_position).distance_to(self._anchor)
        return moved + 2 * seconds * self._velocity().length() < self._slack

    def note_ground(self, has_ground: bool) -> None:
        """Turns on continuous collision detection near the ground, in the physics server alone.

        A collider has no thickness, so a fast body would step through it.
        """
        if has_ground or self._is_swept:
            self._is_swept = has_ground
            enabled = has_ground or getattr(self.node, "continuous_cd", False)
            PhysicsServer3D.body_set_enable_continuous_collision_detection(self._rid, enabled)

    def wake(self) -> None:
        self.node.sleeping = False

    def can_be_pushed(self, *, is_built_over: bool) -> bool:
        return bool(self.node.can_process() and not self.node.freeze)

    def _measure(self) -> float:
        wheels = (child for child in self.node.get_children() if isinstance(child, VehicleWheel3D))
        rays = (it.position.length() + it.wheel_rest_length + it.wheel_radius for it in wheels)
        return max(super()._measure(), max(rays, default=0.0))

    def _velocity(self) -> Vector3:
        # The node's own copy lacks any impulse from this frame.
        velocity: Vector3 = PhysicsServer3D.body_get_state(self._rid, _VELOCITY)
        return velocity

    def _stride(self, step: Step, seen: Vector3) -> Vector3:
        return super()._stride(step, seen if getattr(self.node, "freeze", False) else Vector3.ZERO)


class TrackedBone(TrackedRigidBody):
    """Tracks a PhysicalBone3D. The bones of one ragdoll are pushed out of blocks together."""

    def wants_ground(self, layer: int) -> bool:
        return bool(self.node.is_simulating_physics() and self.node.collision_mask & layer)

    def wake(self) -> None:
        if self.node.is_simulating_physics():
            PhysicsServer3D.body_set_state(self._rid, PhysicsServer3D.BODY_STATE_SLEEPING, False)

    def can_be_pushed(self, *, is_built_over: bool) -> bool:
        return bool(self.node.can_process() and self.node.is_simulating_physics())

    def group(self) -> int:
        return int(self.node.get_parent().get_instance_id())


class TrackedSoftBody(TrackedBody):
    """Tracks a SoftBody3D by the box round its points, since its node stays at the origin."""

    # It has no velocity to be read, and may gather speed between looks.
    _further = _SLACK

    def __init__(self, node: SoftBody3D) -> None:
        super().__init__(node)
        self._soft = PulledSoftBody(node)

    def wants_ground(self, layer: int) -> bool:
        return super().wants_ground(layer) and self._soft.is_simulated()

    def is_covered(self, planet_from_world: Transform3D, seconds: float) -> bool:
        if not self._soft.is_simulated():
            return False
        box = self._bounds()
        moved = (planet_from_world * box.get_center()).distance_to(self._anchor)
        return moved + box.size.length() / 2 - self._size < self._slack

    def check_size(self) -> None:
        """Does nothing, since `is_covered` checks the size."""

    def wake(self) -> None:
        if self.node.is_inside_tree() and self._soft.is_simulated():
            self._soft.wake()

    def can_be_pushed(self, *, is_built_over: bool) -> bool:
        return self._soft.is_simulated() and not len(self.node.get("pinned_points"))

    def points(self) -> list[Vector3]:
        return list(map(self.node.get_point_transform, self._soft.points))

    def parts(self) -> list[Transform3D]:
        points = self.points()
        return [Transform3D(_POINT, point) for point in points[:: math.ceil(len(points) / _MOST_POINTS)]]

    def push(self, move: Vector3) -> None:
        for point, place in zip(self._soft.points, self.points(), strict=True):
            PhysicsServer3D.soft_body_move_point(self._soft.rid, point, place + move)

    def _bounds(self) -> AABB:
        return PhysicsServer3D.soft_body_get_bounds(self._soft.rid)

    def _position(self) -> Vector3:
        return self._bounds().get_center()

    def _measure(self) -> float:
        return 0.0

    def _find_needs(self, step: Step) -> None:
        self._size = self._bounds().size.length() / 2
        super()._find_needs(step)
        self.touched = self.needed
