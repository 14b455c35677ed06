"""The character node."""

import math
from functools import cached_property, partial
from typing import Any

from addons.blocky_planet.runtime.character import gravity_sample
from addons.blocky_planet.runtime.character.batch import CharacterBatch
from addons.blocky_planet.runtime.character.batch_step import SHORTEST_STEP
from addons.blocky_planet.runtime.character.motor import Drive, Motor, Situation
from addons.blocky_planet.runtime.character.nearby_blocks import out_of_the_ground
from addons.blocky_planet.runtime.character.seat import Batching, Seat
from addons.blocky_planet.runtime.common import lookup
from addons.blocky_planet.runtime.common.conversion import basis_of, checked_point, frame_of, triple
from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.groups import CAMERA_GROUP, CHARACTER_GROUP, PLANET_GROUP
from addons.blocky_planet.runtime.common.kinematic import leap
from addons.blocky_planet.runtime.common.viewports import camera_following
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, watch_warnings, watched
from blocky_planet import checks
from blocky_planet.character import gravity, walking
from blocky_planet.checks import Triple
from blocky_planet.util.frame import Frame
from blocky_planet.util.vec3 import dot, level, plus, unit
from godot import (
    Basis,
    CharacterBody3D,
    Engine,
    Node3D,
    Transform3D,
    Vector2,
    Vector3,
    export,
    exposed,
    signal,
)

_GROUND_NEEDED_RADIUS = 10.0
# Areas learn this late that a kinematic body has moved into them.
_STEPS_TO_BE_FOUND = 2
_BLOCKS_TO_RISE_ON_ARRIVAL, _BLOCKS_TO_RISE_WHEN_BURIED = 8, 128
# Walking round even the smallest planet leaves it less tilted than this.
_COSINE_OF_A_TUMBLE = math.cos(math.radians(15))
_setting = partial(bounded, changed="_note_settings")


def _switch(name: str, doc: str) -> Any:
    """A control that is on or off. The character's batch keeps a copy."""
    stored = f"_is_{name}"

    def read(self: "PlanetCharacter") -> bool:
        return bool(self.__dict__.get(stored))

    def write(self: "PlanetCharacter", value: bool) -> None:
        if bool(value) != self.__dict__.get(stored, False):
            self.__dict__[stored] = bool(value)
            if seat := self._seat():
                seat.row[name] = bool(value)

    return property(read, write, doc=doc)


@exposed(tool=True, global_name=True, icon="../icons/planet_character.svg")
class PlanetCharacter(CharacterBody3D):
    """Walks, climbs, crouches, swims and flies, upright wherever it stands. Its origin is at its feet.

    It reads no input: set move_input, running, crouching, thrusting and descending, and call jump(). With no
    collision shape of its own it gets a capsule 1.8 m tall.
    """

    Batching = Batching

    view = export(
        Node3D,
        doc="move_input is relative to this node. Default: the current camera, if that follows us.",
        changed="_note_settings",
    )
    batching = export(
        Batching,
        doc="Whether it is stepped together with others, which is much faster. Automatic does so once an "
        "NpcNavigator steers it or its world has 8 characters. One with a view or a camera is never batched.",
        changed="_note_settings",
    )
    walk_speed = _setting(4.5, "Walking", (0, 20), "m/s", "Speed on the ground.")
    run_speed = _setting(8.0, "Walking", (0, 30), "m/s", "Speed while running is set.")
    crouch_speed = _setting(2.25, "Walking", (0, 10), "m/s", "Speed while crouched.")
    swim_speed = _setting(3.0, "Walking", (0, 20), "m/s", "Speed in water. Running adds half.")
    climb_speed = _setting(3.0, "Walking", (0, 20), "m/s", "Speed on ladders. With 0, it climbs none.")
    acceleration = _setting(50.0, "Walking", (0, 200), "m/s²", "Starting and stopping.")
    jump_height = _setting(1.3, "Walking", (0, 10), "m", "Whatever the gravity.")
    jump_grace = _setting(
        0.12, "Walking", (0, 0.5), "s", "A jump counts this long after an edge or before landing."
    )
    step_height = _setting(
        1.05, "Walking", (0, 2), "m", "The highest step that it walks up and down. 0 is none."
    )
    crouch_height = _setting(
        0.85, "Walking", (0.2, 2), "m", "Its height while crouched. Under 0.9 m, one block hides it."
    )
    air_acceleration = _setting(20.0, "Air", (0, 100), "m/s²", "Steering and braking in the air.")
    thrust = _setting(14.0, "Air", (0, 100), "m/s²", "Climb, on top of cancelling gravity.")
    max_speed = _setting(80.0, "Air", (1, 200), "m/s", "Limit for flying and falling.")
    reaches_orbit = export(
        bool,
        False,
        group="Air",
        doc="High above the terrain, lets flight pass max_speed as far as an orbit needs.",
    )
    righting_speed = _setting(200.0, "Air", (1, 720), "°/s", "The fastest that its up turns.")
    teleported = signal(doc="Emitted after teleport(), so that cameras can follow at once.")
    jumped = signal(doc="Emitted as a jump leaves the ground.")
    landed = signal(speed=float, doc="Emitted on touching down, with the downward speed in m/s.")
    entered_water = signal(speed=float, doc="Emitted as it starts to swim, with its speed in m/s.")

    running = _switch("running", "Whether it sprints.")
    crouching = _switch("crouching", "Whether it wants to crouch. Crouched, it does not walk off edges.")
    thrusting = _switch("thrusting", "Whether it climbs, and flies until it lands. In water, it swims up.")
    descending = _switch(
        "descending",
        "Whether it dives, or in flight brakes and comes down softly. With thrusting too, it hovers.",
    )
    faces_view = False
    """Whether it strafes, facing where its view does instead of where it goes."""
    _move_input = Vector2.ZERO
    _thrust_direction = Vector3.ZERO
    _has_arrived = False
    _has_shape = False
    _steps_here = 0
    # The motor is made on first use, since a subclass's __init__ need not call ours.
    runtime = cached_property(Motor)

    @property
    def move_input(self) -> Vector2:
        """x is right and y is forward. Longer than 1 counts as 1."""
        return self._move_input

    @move_input.setter
    def move_input(self, value: Vector2) -> None:
        if type(value) is not Vector2 or value != self._move_input:
            pair = checks.pair("move_input", value)
            self._move_input = Vector2(*pair)
            if seat := self._seat():
                seat.row["move_input"] = pair

    @property
    def thrust_direction(self) -> Vector3:
        """In flight, thrusting pushes along this global direction. Zero is up."""
        return self._thrust_direction

    @thrust_direction.setter
    def thrust_direction(self, value: Vector3) -> None:
        self._thrust_direction = checked_point("thrust_direction", value)

    def jump(self) -> None:
        """Jumps if it is on the ground or afloat, or was or will be within jump_grace."""
        if (seat := self._seat()) and seat.is_batched:
            seat.row["jump_asked_ago"] = 0.0
        else:
            self.runtime.ask_to_jump()

    def is_crouched(self) -> bool:
        """Under a low roof, it stays so after crouching ends."""
        return self.runtime.shape.is_crouched

    def is_swimming(self) -> bool:
        """Whether it is in water too deep to wade."""
        seat = self._seat()
        return bool(seat.row["is_swimming"]) if seat and seat.is_batched else self.runtime.is_swimming

    def is_climbing(self) -> bool:
        """Whether it is on a ladder, or on another block that is climbable."""
        return self.runtime.is_climbing

    def is_flying(self) -> bool:
        """Whether it has thrusted since it last stood or swam, or drifts at a planet's centre."""
        return self.runtime.is_flying or self.runtime.is_weightless

    def get_height(self) -> float:
        """Its shape's height now."""
        return self.runtime.shape.height

    def get_step_offset(self) -> float:
        """Metres along its up to add to whatever shows it, so that steps look smooth."""
        motor = self.runtime
        offset: float
        last_offset: float
        if (seat := motor.seat) and seat.is_batched:
            batch = seat.batch
            offset, last_offset = batch.offsets[seat.slot], batch.last_offsets[seat.slot]
        else:
            offset, last_offset, _ = motor.steps.easing
        if offset == last_offset or Engine.is_in_physics_frame():
            return offset
        share = (
            Engine.get_physics_interpolation_fraction() if self.is_physics_interpolated_and_enabled() else 1.0
        )
        return last_offset + (offset - last_offset) * share

    def teleport(self, position: Vector3) -> None:
        """Puts its feet at a global point, upright and at rest. It ducks, or rises out of blocks."""
        self._teleport(checked_point("position", position), _BLOCKS_TO_RISE_ON_ARRIVAL)

    @watched
    def _get_configuration_warnings(self) -> list[str]:
        warnings = []
        has_planet = lookup.members_of(PLANET_GROUP, self)
        if has_planet and not lookup.dominant_gravity(self, self.global_position):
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
            self.add_to_group(CHARACTER_GROUP)
            CharacterBatch.of(self).slot_of(self)
        elif not self.get_shape_owners():
            self.create_shape_owner(self)  # stops Godot's warning of a missing shape

    def _exit_tree(self) -> None:
        if "runtime" in vars(self):
            self.runtime.platforms.forget()
            self.runtime.ramps.forget()

    def _physics_process(self, delta: float) -> None:
        if IN_EDITOR:
            watch_warnings(self)
            return
        motor, step = self.runtime, Engine.get_physics_frames()
        if not motor.seat:
            CharacterBatch.of(self).slot_of(self)
        seat: Seat = motor.seat
        if seat.is_batched or seat.stepped_in == step:
            seat.row["called_in"] = step
            return
        if not self._has_shape:
            self._has_shape = True
            motor.shape.provide()
        if not self._has_arrived:
            self._arrive_at(self.global_position, _BLOCKS_TO_RISE_ON_ARRIVAL)
        drive = seat.take_drive(step)
        if seat.decide(step):
            return
        self._step_itself(drive, delta)
        # A signal may have taken it out of the tree.
        if motor.seat is seat:
            seat.note_state()
            seat.offer(step)

    def _seat(self) -> Seat | None:
        motor: Motor | None = self.__dict__.get("runtime")
        return motor.seat if motor else None

    def _note_settings(self) -> None:
        if seat := self._seat():
            seat.note_settings()

    def _step_itself(self, drive: Drive | None, delta: float) -> None:
        motor = self.runtime
        if motor.blocks.look(self.global_position, motor.shape.height):
            aside = motor.blocks.out_aside(self.global_position, motor.shape.height, motor.shape.radius)
            self._teleport(aside, _BLOCKS_TO_RISE_WHEN_BURIED)
            if not motor.seat or motor.seat.decide(Engine.get_physics_frames()):
                return
        if delta < SHORTEST_STEP:
            motor.pause()
            return
        motor.platforms.before_moving()
        turn = motor.platforms.ride_round(delta) if self._steps_here else 0.0
        self._steps_here += 1
        felt = gravity_sample.felt_by(self, is_new_here=self._steps_here <= _STEPS_TO_BE_FOUND)
        frame = frame_of(self.global_basis)
        if felt.up and not motor.is_weightless:
            frame = self._righted(frame, felt.up, felt.from_center, felt.turning, delta)
        if turn:
            frame = self._turned_with_floor(frame, turn)
        if drive:
            wish = unit(level(drive.velocity, frame.up), (0.0, 0.0, 0.0))
            if any(drive.facing):
                frame = frame.turned_right(frame.bearing_of(drive.facing) * walking.share_of_turn(delta))
        else:
            wish, frame = self._wish_and_facing(frame, delta)
        self.global_basis, self.up_direction = basis_of(frame), Vector3(*frame.up)
        motor.step(
            Situation(
                frame.up, wish, felt.pull, felt.from_center, delta, felt.up, felt.height_in_system, drive
            )
        )

    def _righted(self, frame: Frame, up: Triple, from_center: float, haste: float, delta: float) -> Frame:
        """Tumbling in a narrow shaft would swing its head through the wall."""
        righted = gravity.right_up(frame, up, from_center, math.radians(self.righting_speed) * haste, delta)
        is_slight = dot(frame.up, up) > _COSINE_OF_A_TUMBLE
        return righted if is_slight or self.runtime.steps.has_room_to_turn(basis_of(righted)) else frame

    def _turned_with_floor(self, frame: Frame, turn: float) -> Frame:
        """Where it faces as its camera does, the camera must turn too."""
        view: Any = self._view()
        if self.faces_view and view and view.is_in_group(CAMERA_GROUP) and view.get("target") == self:
            here, about_up = self.global_position, Basis(Vector3(*frame.up), turn)
            view.runtime.carry(Transform3D(about_up, here - about_up * here))
        return frame.turned_right(-turn)

    def _view(self) -> Node3D | None:
        return self.view or camera_following(self)

    def _wish_and_facing(self, frame: Frame, delta: float) -> tuple[Triple, Frame]:
        """With a view it turns to face where it goes. Without one, the input is relative to itself."""
        if not (view := self._view()):
            return walking.wish_direction(frame, *self._move_input), frame
        # Taken from its right, which stays level even when it looks straight down.
        seen_from = frame.facing(triple(Vector3(*frame.up).cross(view.global_basis.x)))
        wish = walking.wish_direction(seen_from, *self._move_input)
        facing = seen_from.forward if self.faces_view else wish
        turn = frame.bearing_of(facing) * walking.share_of_turn(delta) if any(facing) else 0.0
        if self.runtime.is_weightless:
            # Forward is where the view looks, up and down as well.
            tilt = plus(triple(-view.global_basis.z.normalized()), seen_from.forward, -1)
            wish = plus(wish, tilt, dot(wish, seen_from.forward))
        return wish, frame.turned_right(turn)

    def _teleport(self, position: Vector3, most_blocks: int) -> None:
        self._arrive_at(position, most_blocks)
        self.velocity = Vector3.ZERO
        self.runtime.come_to_rest()
        self.teleported.emit()

    def _duck_under_roof(self, planet: Node3D, feet: Vector3, up: Vector3) -> None:
        """A player who was saved in a low tunnel must not come back on top of the hill."""
        shape = self.runtime.shape

        def fits(height: float) -> bool:
            return out_of_the_ground(planet, feet, up, height, 1) == feet

        if not (shape.is_crouched or fits(shape.height)) and fits(self.crouch_height):
            shape.provide()
            shape.crouch(self.crouch_height)

    def _arrive_at(self, position: Vector3, most_blocks: int) -> None:
        if seat := self._seat():
            seat.start_over()
        frame = frame_of(self.global_basis)
        frame = frame.tilted_towards(gravity_sample.felt_at(self, position).up or frame.up)
        for planet in lookup.members_of(PLANET_GROUP, self):
            if most_blocks == _BLOCKS_TO_RISE_ON_ARRIVAL:
                self._duck_under_roof(planet, position, Vector3(*frame.up))
            position = out_of_the_ground(planet, position, Vector3(*frame.up), self.get_height(), most_blocks)
            if not seat or seat.needs_colliders:
                planet.prepare_ground(position, _GROUND_NEEDED_RADIUS)
        self.global_transform = Transform3D(basis_of(frame), position)
        self.up_direction = Vector3(*frame.up)
        self.reset_physics_interpolation()
        leap(self)
        gravity_sample.note_arrival(self)
        self.runtime.blocks.choose_planet(position)
        self._has_arrived, self._steps_here = True, 0
