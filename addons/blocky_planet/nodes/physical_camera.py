"""The third-person camera node."""

import math
from enum import IntEnum

from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.runtime import surroundings
from addons.blocky_planet.runtime.options import bounded
from addons.blocky_planet.runtime.surroundings import triple
from addons.blocky_planet.runtime.warning_watch import IN_EDITOR
from blocky_planet import BlockyPlanetError, checks
from blocky_planet.motion import camera_rig
from godot import (
    PROPERTY_HINT_LAYERS_3D_PHYSICS,
    Basis,
    Camera3D,
    CharacterBody3D,
    CollisionObject3D,
    Engine,
    Node3D,
    PhysicsRayQueryParameters3D,
    RigidBody3D,
    Transform3D,
    Vector2,
    Vector3,
    export,
    exposed,
)

# Metres kept from a wall, so that the near plane stays in front of it.
_WALL_MARGIN = 0.1
_AFTER_OTHER_NODES = 100


@exposed(tool=True, global_name=True, icon="../icons/physical_camera.svg")
class PhysicalCamera(Camera3D):
    """A third-person camera that works under any up direction, and stays out of walls.

    It reads no input: set look_input from a stick, or call look() for the mouse.
    """

    class FollowMode(IntEnum):
        TRANSLATE = 0
        """Moves with the target, and keeps its direction."""
        ROTATE = 1
        """Trails the target, as if on a leash."""

    Easing = camera_rig.Easing

    target = export(Node3D, doc="The node to follow.", changed="_forget_target")
    offset = export(
        Vector3,
        Vector3(0, 1.6, 0),
        unit="m",
        doc="From the target to the point looked at: right, along the local up, and back.",
        check=lambda offset: checks.point("offset", offset),
    )
    ideal_distance = export(float, 5.0, **bounded("", 0, 30, "m", "From the point looked at, when at rest."))
    follow_mode = export(
        FollowMode, doc="Translate moves with the target. Rotate trails it, as if on a leash."
    )
    collision_mask = export(
        int, 1, hint=PROPERTY_HINT_LAYERS_3D_PHYSICS, doc="The layers that the camera stays in front of."
    )
    min_pitch = export(
        float,
        -85.0,
        **bounded("Look", -90, 90, "°", "Furthest look down.", hard=True),
        changed="update_configuration_warnings",
    )
    max_pitch = export(
        float,
        70.0,
        **bounded("Look", -90, 90, "°", "Furthest look up.", hard=True),
        changed="update_configuration_warnings",
    )
    yaw_speed = export(float, 180.0, **bounded("Look", 0, 720, "°/s", "Turning at full look_input."))
    pitch_speed = export(float, 120.0, **bounded("Look", 0, 720, "°/s", "Tilting at full look_input."))
    speed_threshold = export(
        float, 2.0, **bounded("Bounce", 0, 20, "m/s", "Target speed, along the view, that starts the bounce.")
    )
    bounce_duration = export(float, 0.8, **bounded("Bounce", 0, 5, "s", "Time to stretch fully."))
    bounce_distance = export(float, 0.8, **bounded("Bounce", 0, 10, "m", "How far it stretches or shrinks."))
    bounce_easing = export(Easing, Easing.SMOOTH, group="Bounce", doc="The curve of the stretch.")

    def __init__(self) -> None:
        self._rig = camera_rig.CameraRig()
        self._ray = PhysicsRayQueryParameters3D()
        self._look_input = Vector2.ZERO
        self._accumulator = 0.0
        self._followed: Node3D | None = None
        self._is_aimed = False
        self._snapped_in_frame = -1
        self._last_position = Vector3.ZERO

    @property
    def look_input(self) -> Vector2:
        """A stick's push, from -1 to 1: x turns right and y looks up."""
        return self._look_input

    @look_input.setter
    def look_input(self, value: Vector2) -> None:
        self._look_input = Vector2(*checks.pair("look_input", value))

    def look(self, degrees: Vector2) -> None:
        """Turns right by x and up by y."""
        right, upwards = checks.pair("degrees", degrees)
        self._take_first_aim()
        self._rig.turn(math.radians(right), math.radians(upwards))
        self._hold_pitch()

    def get_direction(self) -> Vector3:
        """Where it looks, with every look() so far."""
        self._take_first_aim()
        return Vector3(*self._rig.direction)

    def get_look_at_point(self) -> Vector3:
        """The target's position plus the offset; short of that if a wall is in between."""
        origin = self._target_transform().origin
        point = Vector3(*self._rig.offset_point(triple(origin), triple(self.offset)))
        middle = origin + Vector3(*self._rig.frame.up) * self.offset.y / 2
        return self._cast(middle, (point - middle).normalized(), middle.distance_to(point))

    def snap(self) -> None:
        """Goes straight to its place behind the target, with no bounce and no trailing."""
        self._target()
        self._accumulator, self._snapped_in_frame = 0.0, Engine.get_process_frames()
        self._rig.placed_at(None)
        self._follow(0.0)

    def update_camera(self, sphere_radius: float, camera_direction: Vector3) -> None:
        """Looks along a direction from that far behind the look-at point, or from what is in the way."""
        radius = checks.number("sphere_radius", sphere_radius, 0, 1e6)
        direction = checks.unit_vector("camera_direction", camera_direction)
        self._turn_upright(self._target())
        self._rig.aim(direction)
        self._place(radius)

    def _get_configuration_warnings(self) -> list[str]:
        warnings = []
        if not self.target:
            warnings.append("It has nothing to follow. Set Target to a PlanetCharacter or another Node3D.")
        elif self.target == self or self.is_ancestor_of(self.target):
            warnings.append(
                "It would chase itself. Set Target to a node that is not the camera or its child."
            )
        if self.min_pitch > self.max_pitch:
            warnings.append("Min Pitch is above Max Pitch. Swap them.")
        return warnings

    def _enter_tree(self) -> None:
        if IN_EDITOR:
            return
        # It moves every drawn frame, after its target, which is interpolated already.
        self.physics_interpolation_mode = self.PHYSICS_INTERPOLATION_MODE_OFF
        self.process_priority = self.process_priority or _AFTER_OTHER_NODES

    def _process(self, delta: float) -> None:
        if not IN_EDITOR and self.target and self.target.is_inside_tree():
            self._follow(delta)

    def _follow(self, delta: float) -> None:
        target, rig = self._target(), self._rig
        position = self._target_transform().origin
        if target != self._followed:
            self._begin_following(target, position)
        self._turn_upright(target)
        if self.follow_mode == self.FollowMode.ROTATE:
            rig.trail(triple(position), triple(self.offset))
        self.look(self._look_input * Vector2(self.yaw_speed, self.pitch_speed) * delta)

        speed = self._velocity_of(target, position, delta).dot(Vector3(*rig.direction))
        self._last_position, duration = position, self.bounce_duration
        self._accumulator = camera_rig.accumulate(
            self._accumulator, speed, self.speed_threshold, duration, delta
        )
        stretch = camera_rig.ease(self._accumulator / duration, self.bounce_easing) if duration else 0.0
        self._place(max(self.ideal_distance + self.bounce_distance * stretch, 0.0))

    def _place(self, radius: float) -> None:
        back, up = -Vector3(*self._rig.direction), Vector3(*self._rig.picture_up)
        look_at = self.get_look_at_point()
        eye = self._cast(look_at, back, radius)
        self.global_transform = Transform3D(Basis(up.cross(back), up, back), eye)
        # A wall can push the look-at point aside. That must not count as the target having moved.
        origin = triple(self._target_transform().origin)
        unhindered = Vector3(*self._rig.offset_point(origin, triple(self.offset)))
        self._rig.placed_at(triple(eye + unhindered - look_at))

    def _cast(self, origin: Vector3, direction: Vector3, length: float) -> Vector3:
        """The end of a ray, or a point on it just before what it hits."""
        target, ray = self._target(), self._ray
        ray.from_, ray.to, ray.collision_mask = origin, origin + direction * length, self.collision_mask
        ray.exclude = [target.get_rid()] if isinstance(target, CollisionObject3D) else []
        hit = self.get_world_3d().direct_space_state.intersect_ray(ray) if length else None
        if not hit:
            return ray.to
        margin = _WALL_MARGIN / max(abs(direction.dot(hit["normal"])), 0.25)
        return origin + direction * max(origin.distance_to(hit["position"]) - margin, 0.0)

    def _target(self) -> Node3D:
        if not (self.target and self.target.is_inside_tree() and self.is_inside_tree()):
            raise BlockyPlanetError("the PhysicalCamera needs a target, and both must be in the scene tree")
        return self.target

    def _target_transform(self) -> Transform3D:
        """As it is drawn. In the frame of a teleport, that is still the old place."""
        if self._snapped_in_frame == Engine.get_process_frames():
            return self._target().global_transform
        return self._target().get_global_transform_interpolated()

    def _begin_following(self, target: Node3D, position: Vector3) -> None:
        self._followed, self._last_position = target, position
        if isinstance(target, PlanetCharacter) and not target.teleported.is_connected(self.snap):
            target.teleported.connect(self.snap)

    def _forget_target(self) -> None:
        if isinstance(self._followed, PlanetCharacter) and self._followed:
            self._followed.teleported.disconnect(self.snap)
        self._followed = None
        self._rig.placed_at(None)
        self.update_configuration_warnings()

    def _take_first_aim(self) -> None:
        """It starts out pointing as it was placed, carried over to the target's up."""
        if not self._is_aimed:
            self._is_aimed = True
            self._rig.aim(
                triple(-(self.global_basis if self.is_inside_tree() else self.basis).z.normalized())
            )

    def _turn_upright(self, target: Node3D) -> None:
        self._take_first_aim()
        up = Vector3.UP
        if isinstance(target, PlanetCharacter):
            up = self._target_transform().basis.y
        elif source := surroundings.ruling_gravity(self, target.global_position):
            up = target.global_position - source.global_position
        elif isinstance(target, CharacterBody3D):
            up = target.up_direction
        if not up.is_zero_approx():
            self._rig.frame = self._rig.frame.tilted_towards(triple(up.normalized()))

    def _hold_pitch(self) -> None:
        self._rig.hold_pitch(*map(math.radians, sorted((self.min_pitch, self.max_pitch))))

    def _velocity_of(self, target: Node3D, position: Vector3, delta: float) -> Vector3:
        if isinstance(target, CharacterBody3D):
            return target.velocity
        if isinstance(target, RigidBody3D):
            return target.linear_velocity
        return (position - self._last_position) / delta if delta else Vector3.ZERO
