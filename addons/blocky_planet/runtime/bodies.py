"""One moving body, and the chunks that it needs colliders in."""

import math

from blocky_planet.checks import Triple
from blocky_planet.grid import Grid
from godot import CharacterBody3D, PhysicsServer3D, RigidBody3D, Transform3D, Vector3

# A character's camera would have colliders built this far, all at once. These come ahead of time.
_CAMERA_REACH = 8.0
# Colliders are made this much further out than needed, so most steps have nothing to check.
_SLACK = 2.0
_LEAST_SLACK = 0.3
_LOOK_AHEAD_SECONDS = 0.6
_LOOK_AHEAD_STRIDE = 8.0
_LOOK_AHEAD_STRIDES = 12
_STEPS_BETWEEN_MEASURING = 60
MAX_GROUND_RADIUS = 64.0
FAR_FROM_BLOCKS = MAX_GROUND_RADIUS + _LOOK_AHEAD_STRIDES * _LOOK_AHEAD_STRIDE


def _bounding_radius(node: RigidBody3D | CharacterBody3D) -> float:
    radius = 0.0
    for owner in node.get_shape_owners():
        transform = node.shape_owner_get_transform(owner)
        for index in range(node.shape_owner_get_shape_count(owner)):
            box = transform * node.shape_owner_get_shape(owner, index).get_debug_mesh().get_aabb()
            radius = max(radius, box.position.abs().max(box.end.abs()).length())
    return radius


class TrackedBody:
    """`needed` must have colliders before it moves again. `ahead` should have them soon, nearest first.

    Of those needed, it can itself reach only the `touched`.
    """

    def __init__(self, node: RigidBody3D | CharacterBody3D) -> None:
        self.node = node
        self.needed: list[int] = []
        self.touched: list[int] = []
        self.ahead: list[int] = []
        self._size = 0.0
        self._shape_count = -1
        self._steps = 0
        self._covered: tuple[Triple, float] = (0.0, 0.0, 0.0), 0.0

    def look_around(self, grid: Grid, planet_from_world: Transform3D, step_seconds: float) -> bool:
        """Returns whether the chunks that it needs were worked out anew."""
        position, velocity = planet_from_world * self.node.global_position, self._velocity()
        speed = velocity.length()
        if not (position.is_finite() and math.isfinite(speed)):
            return False
        if position.length() > grid.ceiling + FAR_FROM_BLOCKS:
            was_near, self._covered = bool(self._covered[1]), ((0.0, 0.0, 0.0), 0.0)
            self.needed, self.touched, self.ahead = [], [], []
            return was_near
        center = position.x, position.y, position.z
        own_radius = min(self._reach() + 2 * speed * step_seconds, MAX_GROUND_RADIUS)
        has_camera = isinstance(self.node, CharacterBody3D)
        radius = min(own_radius + has_camera * _CAMERA_REACH, MAX_GROUND_RADIUS)
        if math.dist(center, self._covered[0]) + radius < self._covered[1]:
            return False
        self._covered = center, radius + _SLACK
        self.needed = grid.chunks_near(*self._covered).tolist()
        self.touched = grid.chunks_near(center, own_radius + _SLACK).tolist() if has_camera else self.needed
        heading = (planet_from_world.basis * velocity).normalized()
        strides = min(math.ceil(speed * _LOOK_AHEAD_SECONDS / _LOOK_AHEAD_STRIDE), _LOOK_AHEAD_STRIDES)
        stride = min(speed * _LOOK_AHEAD_SECONDS, _LOOK_AHEAD_STRIDE)
        self.ahead = []
        for count in range(1, strides + 1):
            point = position + heading * (count * stride)
            self.ahead += grid.chunks_near((point.x, point.y, point.z), radius + 2 * _SLACK).tolist()
        return True

    def touched_now(self, grid: Grid, planet_from_world: Transform3D, step_seconds: float) -> list[int]:
        """Fewer than `touched`, but good for one step only."""
        position, speed = planet_from_world * self.node.global_position, self._velocity().length()
        radius = self._size + 2 * speed * step_seconds + _LEAST_SLACK
        if not (position.is_finite() and radius < MAX_GROUND_RADIUS):
            return self.touched
        keys: list[int] = grid.chunks_near((position.x, position.y, position.z), radius).tolist()
        return keys

    def set_swept(self, swept: bool) -> None:
        """A collider has no thickness, so a fast body would step through it. The node's own setting stays."""
        if isinstance(self.node, RigidBody3D):
            enabled = swept or self.node.continuous_cd
            PhysicsServer3D.body_set_enable_continuous_collision_detection(self.node.get_rid(), enabled)

    def wake(self) -> None:
        if isinstance(self.node, RigidBody3D):
            self.node.sleeping = False

    def _velocity(self) -> Vector3:
        if isinstance(self.node, CharacterBody3D):
            return self.node.velocity
        # The node's own copy lacks any impulse from this frame.
        state = PhysicsServer3D.BODY_STATE_LINEAR_VELOCITY
        velocity: Vector3 = PhysicsServer3D.body_get_state(self.node.get_rid(), state)
        return velocity

    def _reach(self) -> float:
        """Nothing announces a change of shape, so the body is measured again now and then."""
        shape_count = PhysicsServer3D.body_get_shape_count(self.node.get_rid())
        self._steps += 1
        if shape_count != self._shape_count or self._steps % _STEPS_BETWEEN_MEASURING == 0:
            self._size, self._shape_count = _bounding_radius(self.node), shape_count
        return self._size
