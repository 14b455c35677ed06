"""A rigid body under a gravity that no area can give."""

from godot import PhysicsServer3D, RigidBody3D, Vector3

# As Jolt has them. Its own test cannot serve, since each force starts that anew.
_RESTING_SPEED, _RESTING_SPIN, _SECONDS_TO_SLEEP = 0.03, 0.1, 0.5
# On a weak planet, a body at the top of its flight is slow for longer.
_SPEEDS_TO_TELL_FROM_A_FALL = 4.0


class PulledBody:
    """It changes the physics server alone, so that the node's properties stay as its user set them."""

    def __init__(self, node: RigidBody3D) -> None:
        self.node, self._rid = node, node.get_rid()
        self._scale: float | None = None
        self._seconds_at_rest = 0.0

    def is_asleep(self) -> bool:
        return bool(PhysicsServer3D.body_get_state(self._rid, PhysicsServer3D.BODY_STATE_SLEEPING))

    def velocities(self) -> tuple[Vector3, Vector3]:
        """The node's own copies lack any impulse from this step."""
        return (
            PhysicsServer3D.body_get_state(self._rid, PhysicsServer3D.BODY_STATE_LINEAR_VELOCITY),
            PhysicsServer3D.body_get_state(self._rid, PhysicsServer3D.BODY_STATE_ANGULAR_VELOCITY),
        )

    def pull(self, acceleration: Vector3, seconds: float) -> None:
        """Call it in each physics step in which it is awake."""
        node = self.node
        if self._scale != node.gravity_scale:  # Setting that gave it back to the server.
            self._scale = node.gravity_scale
            self._set_scale(0.0)
        linear, angular = self.velocities()
        is_slow = linear.length() < _RESTING_SPEED and angular.length() < _RESTING_SPIN
        self._seconds_at_rest = self._seconds_at_rest + seconds if is_slow else 0.0
        gained = self._seconds_at_rest * acceleration.length()
        is_held = gained > _SPEEDS_TO_TELL_FROM_A_FALL * _RESTING_SPEED
        if node.can_sleep and is_held and self._seconds_at_rest > _SECONDS_TO_SLEEP:
            self.put_to_sleep()
            # Once it is woken, a few steps must show whether it is still held.
            self._seconds_at_rest = _SECONDS_TO_SLEEP / 2
        else:
            node.apply_central_force(acceleration * (node.mass * node.gravity_scale))

    def put_to_sleep(self) -> None:
        self.node.sleeping = True

    def let_go(self) -> None:
        if self.node and self._scale is not None:
            self._set_scale(self.node.gravity_scale)

    def _set_scale(self, scale: float) -> None:
        PhysicsServer3D.body_set_param(self._rid, PhysicsServer3D.BODY_PARAM_GRAVITY_SCALE, scale)
