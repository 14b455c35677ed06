"""What a character stands on, where that can move: turntables and loose bodies."""

from addons.blocky_planet.runtime.common.kinematic import leap
from godot import (
    CharacterBody3D,
    KinematicCollision3D,
    PhysicalBone3D,
    PhysicsBody3D,
    PhysicsServer3D,
    RigidBody3D,
    Vector3,
)

# The cosine from up of the flattest contact that presses down on a body.
_LEAST_PRESSING = 0.2
# Going down over an edge, Godot snaps to it and reports no contact.
_STEPS_WITHOUT_CONTACT = 8
_LOOSE = RigidBody3D, PhysicalBone3D
_STILL = 0.1
_UNDERFOOT = 0.2


class Platforms:
    """Lets a character stand on turning floors and on loose bodies.

    To physics a character is infinitely heavy, so it would squeeze a loose body out from under its feet.

    Between the character's own moves, such a body therefore does not collide with it.
    """

    def __init__(self, body: CharacterBody3D) -> None:
        self._body = body
        self._underfoot: dict[PhysicsBody3D, int] = {}
        self._spared: list[PhysicsBody3D] = []
        self._hit = KinematicCollision3D()
        self._was_paused = False
        self._layers: tuple[int, int] | None = None

    def is_idle(self) -> bool:
        """Whether the character is on nothing that moves or is loose."""
        body = self._body
        is_riding = any(body.get_platform_velocity()) or any(body.get_platform_angular_velocity())
        return not (self._underfoot or self._spared or self._was_paused or is_riding)

    def note_pause(self) -> None:
        self._was_paused = True

    def before_moving(self) -> None:
        self._stop_sparing()
        if self._was_paused:
            # The engine has given platforms a speed of zero over zero, so it rides none in this step.
            body, self._was_paused = self._body, False
            self._layers = body.platform_floor_layers, body.platform_wall_layers
            body.platform_floor_layers = body.platform_wall_layers = 0

    def after_moving(self) -> None:
        body, up = self._body, self._body.up_direction
        if self._layers:
            (body.platform_floor_layers, body.platform_wall_layers), self._layers = self._layers, None
        if self._underfoot:
            self._underfoot = {it: steps - 1 for it, steps in self._underfoot.items() if steps and it}
        for slide in range(body.get_slide_collision_count()):
            hit = body.get_slide_collision(slide)
            for index in range(hit.get_collision_count()):
                other = hit.get_collider(index)
                if isinstance(other, _LOOSE) and hit.get_normal(index).dot(up) > _LEAST_PRESSING:
                    self._underfoot[other] = _STEPS_WITHOUT_CONTACT
        for loose in self._underfoot:
            if isinstance(loose, RigidBody3D) and loose.contact_monitor and _is_still(loose):
                leap(body)  # It must go on reporting the contact, and one with no velocity does no harm.
            else:
                PhysicsServer3D.body_add_collision_exception(loose.get_rid(), body.get_rid())
                self._spared.append(loose)

    def forget(self) -> None:
        self._stop_sparing()
        self._underfoot.clear()

    def ride_round(self, seconds: float) -> float:
        """Keeps the character in place on a turning floor, and returns the turn, in radians to the left."""
        body = self._body
        spin = body.get_platform_angular_velocity()
        if spin.is_zero_approx() or not body.is_on_floor() or self._layers:
            return 0.0
        up, hit = body.up_direction, self._hit
        if not body.test_move(body.global_transform, -up * _UNDERFOOT, hit, body.safe_margin, True):
            return 0.0
        floor = PhysicsServer3D.body_get_direct_state(hit.get_collider_rid())
        if not (floor and floor.collision_layer & body.platform_floor_layers):
            return 0.0
        # Godot moves it along the tangent, so it would spiral off.
        spin, arm = (
            floor.angular_velocity,
            body.global_position - floor.transform.origin - floor.center_of_mass,
        )
        inwards: Vector3 = spin.cross(spin.cross(arm)) * (seconds**2 / 2)
        body.global_position += inwards.slide(up)
        return spin.dot(up) * seconds

    def _stop_sparing(self) -> None:
        for loose in self._spared:
            if loose:
                PhysicsServer3D.body_remove_collision_exception(loose.get_rid(), self._body.get_rid())
        self._spared.clear()


def _is_still(body: RigidBody3D) -> bool:
    return body.linear_velocity.length() < _STILL and body.angular_velocity.length() < _STILL
