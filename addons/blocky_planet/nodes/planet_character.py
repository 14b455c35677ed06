"""The character node."""

import math
from typing import Any

from addons.blocky_planet.runtime import surroundings
from addons.blocky_planet.runtime.options import bounded
from addons.blocky_planet.runtime.surroundings import triple
from addons.blocky_planet.runtime.warning_watch import IN_EDITOR, watch_warnings
from blocky_planet import checks
from blocky_planet.checks import Triple
from blocky_planet.motion import gravity, walking
from blocky_planet.motion.frame import Frame
from blocky_planet.motion.triples import plus, scaled, unit
from godot import (
    Basis,
    CapsuleShape3D,
    CharacterBody3D,
    Node3D,
    Transform3D,
    Vector2,
    Vector3,
    export,
    exposed,
    signal,
)

_BODY_RADIUS, _BODY_HEIGHT = 0.3, 1.8
_GROUND_NEEDED_RADIUS = 10.0
_FACING_RATE = 14.0
_MOST_BLOCKS_TO_RISE = 8


@exposed(tool=True, global_name=True, icon="../icons/planet_character.svg")
class PlanetCharacter(CharacterBody3D):
    """Walks, runs, jumps and flies, upright wherever it stands. Its origin is at its feet.

    It reads no input: set move_input, running and thrusting, and call jump(). With no collision shape of its
    own it gets a capsule 1.8 m tall.
    """

    view = export(
        Node3D, doc="move_input is relative to this node. Default: the current camera, if that follows us."
    )
    walk_speed = export(float, 4.5, **bounded("Walking", 0, 20, "m/s", "Speed on the ground."))
    run_speed = export(float, 8.0, **bounded("Walking", 0, 30, "m/s", "Speed while running is set."))
    acceleration = export(float, 50.0, **bounded("Walking", 0, 200, "m/s²", "Starting and stopping."))
    jump_height = export(float, 1.3, **bounded("Walking", 0, 10, "m", "Whatever the gravity."))
    air_acceleration = export(float, 20.0, **bounded("Air", 0, 100, "m/s²", "Steering in the air."))
    thrust = export(float, 14.0, **bounded("Air", 0, 100, "m/s²", "Climb, on top of cancelling gravity."))
    max_speed = export(float, 80.0, **bounded("Air", 1, 200, "m/s", "Limit for flying and falling."))
    righting_speed = export(float, 200.0, **bounded("Air", 1, 720, "°/s", "The fastest that its up turns."))
    teleported = signal(doc="Emitted after teleport(), so that cameras can follow at once.")
    jumped = signal(doc="Emitted as a jump leaves the ground.")
    landed = signal(speed=float, doc="Emitted on touching down, with the downward speed in m/s.")
    entered_water = signal(speed=float, doc="Emitted as it starts to swim, with its speed in m/s.")

    running = False
    """Whether it goes at run_speed."""
    thrusting = False
    """Whether it climbs, and flies until it lands."""
    crouching = descending = faces_view = False
    _move_input = Vector2.ZERO
    _wants_to_jump = False
    _is_flying = False
    _has_arrived = False
    _has_shape = False

    @property
    def move_input(self) -> Vector2:
        """x is right and y is forward. Longer than 1 counts as 1."""
        return self._move_input

    @move_input.setter
    def move_input(self, value: Vector2) -> None:
        self._move_input = Vector2(*checks.pair("move_input", value))

    def jump(self) -> None:
        """Jumps in the next physics step, if it is on the ground then."""
        self._wants_to_jump = True

    def is_crouched(self) -> bool:
        return False

    def is_swimming(self) -> bool:
        return False

    def is_flying(self) -> bool:
        return self._is_flying

    def get_height(self) -> float:
        return _BODY_HEIGHT

    def get_step_offset(self) -> float:
        return 0.0

    def teleport(self, position: Vector3) -> None:
        """Puts its feet at a global point, upright and at rest. If that is inside a planet, then above it."""
        self._arrive_at(Vector3(*checks.point("position", position)))
        self.velocity, self._is_flying = Vector3.ZERO, False
        self.teleported.emit()

    def _get_configuration_warnings(self) -> list[str]:
        if not self.is_inside_tree():
            return []
        warnings = []
        has_planet = surroundings.members_of(surroundings.PLANET_GROUP, self)
        if has_planet and not surroundings.ruling_gravity(self, self.global_position):
            warnings.append(
                "No RadialGravity reaches it, so it will fall off the planet. "
                "Add one as a child of the BlockyPlanet, or raise its Reach."
            )
        if not self.global_basis.get_scale().is_equal_approx(Vector3.ONE):
            warnings.append("It loses its scale in play. Reset Scale, and resize its mesh and shape instead.")
        return warnings

    def _enter_tree(self) -> None:
        if not IN_EDITOR:
            self.floor_snap_length = max(self.floor_snap_length, 0.2)
        elif not self.get_shape_owners():
            self.create_shape_owner(self)  # stops Godot's warning of a missing shape

    def _physics_process(self, delta: float) -> None:
        if IN_EDITOR:
            watch_warnings(self)
            return
        if not self._has_arrived:
            self._arrive_at(self.global_position)
        if not self._has_shape:
            self._ensure_shape()
        pull, up, from_center = self._gravity_at(self.global_position)
        frame = surroundings.frame_of(self.global_basis)
        frame = gravity.right_up(frame, up or frame.up, from_center, math.radians(self.righting_speed), delta)
        wish, frame = self._wish_and_facing(frame, delta)
        self.global_basis, self.up_direction = surroundings.basis_of(frame), Vector3(*frame.up)

        before = self._controlled_velocity(frame.up, wish, pull, delta)
        after = Vector3(*plus(before, pull, delta)).limit_length(self.max_speed)
        # Moving at the step's mean velocity makes a jump as high at any tick rate.
        half_step = (
            Vector3.ZERO if self.is_on_floor() and not self._wants_to_jump else Vector3(*pull) * delta / 2
        )
        self._wants_to_jump = False
        self.velocity = after - half_step
        self.move_and_slide()
        if not self.is_on_floor():
            self.velocity += half_step

    def _controlled_velocity(self, up: Triple, wish: Triple, pull: Triple, delta: float) -> Triple:
        velocity, on_floor = triple(self.velocity), self.is_on_floor()
        self._is_flying = not on_floor and (self._is_flying or self.thrusting)
        speed = self.max_speed if self._is_flying else self.run_speed if self.running else self.walk_speed
        # In flight nothing brakes, so that an orbit lasts.
        if any(wish) or not self._is_flying:
            gait = walking.Gait(speed, self.acceleration if on_floor else self.air_acceleration)
            velocity = walking.steer(velocity, up, wish, gait, delta)
        if on_floor and self._wants_to_jump:
            return walking.jump(velocity, up, pull, self.jump_height)
        return walking.thrust(velocity, up, pull, self.thrust, delta) if self.thrusting else velocity

    def _wish_and_facing(self, frame: Frame, delta: float) -> tuple[Triple, Frame]:
        """With a view it turns to face where it goes. Without one, the input is relative to itself."""
        camera = self.get_viewport().get_camera_3d()
        view = self.view or (camera if camera and camera.get("target") == self else None)
        if not view:
            return walking.wish_direction(frame, *self._move_input), frame
        # Taken from its right, which stays level even when it looks straight down.
        seen_from = frame.facing(triple(Vector3(*frame.up).cross(view.global_basis.x)))
        wish = walking.wish_direction(seen_from, *self._move_input)
        turn = frame.bearing_of(wish) * -math.expm1(-_FACING_RATE * delta) if any(wish) else 0.0
        return wish, frame.turned_right(turn)

    def _gravity_at(self, position: Vector3) -> tuple[Triple, Triple | None, float]:
        """The pull, the up that it implies if any, and the distance to the centre that it comes from."""
        source = surroundings.ruling_gravity(self, position)
        pull = triple(source.gravity_at(position) if source else self.get_gravity())
        up = unit(scaled(pull, -1), pull) if math.hypot(*pull) > 1e-5 else None
        return pull, up, source.global_position.distance_to(position) if source else math.inf

    def _arrive_at(self, position: Vector3) -> None:
        frame = surroundings.frame_of(self.global_basis)
        frame = frame.tilted_towards(self._gravity_at(position)[1] or frame.up)
        for planet in surroundings.members_of(surroundings.PLANET_GROUP, self):
            position = _out_of_the_ground(planet, position, Vector3(*frame.up))
            planet.prepare_ground(position, _GROUND_NEEDED_RADIUS)
        self.global_transform = Transform3D(surroundings.basis_of(frame), position)
        self.up_direction = Vector3(*frame.up)
        self.reset_physics_interpolation()
        self._has_arrived = True

    def _ensure_shape(self) -> None:
        self._has_shape = True
        if not self.get_shape_owners():
            capsule = CapsuleShape3D()
            capsule.radius, capsule.height = _BODY_RADIUS, _BODY_HEIGHT
            owner = self.create_shape_owner(self)
            self.shape_owner_add_shape(owner, capsule)
            self.shape_owner_set_transform(owner, Transform3D(Basis(), Vector3.UP * _BODY_HEIGHT / 2))


def _out_of_the_ground(planet: Any, feet: Vector3, up: Vector3) -> Vector3:
    """A collider is only a skin, and a body behind it would fall for ever."""
    for rise in range(_MOST_BLOCKS_TO_RISE):
        ankles = feet + up * (rise + 0.1)
        if not planet.raycast(ankles, up, _BODY_HEIGHT - 0.2):
            floor = planet.raycast(ankles, -up, 1.1) if rise else {}
            return floor["position"] if floor else feet + up * rise
    surface: Vector3 = planet.surface_point(up)
    return surface
