"""Chooses how a character moves in each physics step: on foot, climbing, swimming, flying or weightless."""

import math
from typing import Any, NamedTuple

from addons.blocky_planet.runtime.character.ladders import Ladders
from addons.blocky_planet.runtime.character.nearby_blocks import NearbyBlocks
from addons.blocky_planet.runtime.character.platforms import Platforms
from addons.blocky_planet.runtime.character.ramps import Ramps
from addons.blocky_planet.runtime.character.shape import CharacterShape
from addons.blocky_planet.runtime.character.steps import Steps
from addons.blocky_planet.runtime.common.conversion import triple
from blocky_planet.character import flight, swimming, walking
from blocky_planet.character.gravity import WEIGHTLESS_RADIUS
from blocky_planet.character.swimming import AFLOAT
from blocky_planet.character.walking import CROUCHED_STEP
from blocky_planet.checks import Triple
from blocky_planet.util.vec3 import dot, level, move_towards, plus, scaled
from godot import Vector3

_NO_PULL = (0.0, 0.0, 0.0)
# A ladder may end a block short of its floor, as under a hatch.
_OVER_A_LADDER = 1.2


class Drive(NamedTuple):
    """What a driver wants of a character for one step, in place of its own controls."""

    velocity: Triple
    facing: Triple
    crouches: bool
    ascends: bool = False
    descends: bool = False
    """A driven character takes a ladder only if one of these is set. With both, it steps off."""


class Situation(NamedTuple):
    """What the motor needs to know for one physics step."""

    up: Triple
    wish: Triple
    pull: Triple
    from_center: float
    seconds: float
    outwards: Triple | None = None
    """Away from the planet that has it."""
    height_in_system: float | None = None
    """Above that planet's highest terrain, if it is one of a system."""
    drive: Drive | None = None


class Motor:
    """Turns a character's controls and gravity into a velocity, and moves the character."""

    def __init__(self, body: Any) -> None:
        """`body` is the PlanetCharacter, whose controls and settings it reads."""
        self._body, self.shape, self.blocks = body, CharacterShape(body), NearbyBlocks(body)
        self.steps, self.platforms = Steps(body, self.shape), Platforms(body)
        self.ladders, self.ramps = (
            Ladders(body, self.shape, self.blocks),
            Ramps(body, self.shape, self.blocks),
        )
        self.is_swimming = False
        self.seat: Any = None
        """Its place in its world's batch, while it is in the tree."""
        self.come_to_rest()

    def come_to_rest(self) -> None:
        self.is_flying = self.is_weightless = self._can_jump = self._has_moved_here = False
        self._jump_asked_ago = math.inf
        self._seconds_aloft = self._left_to_climb = 0.0
        self.steps.forget()
        self.platforms.forget()
        self.ladders.let_go()
        self.ramps.forget()

    @property
    def is_climbing(self) -> bool:
        return self.ladders.into is not None

    def capsule(self) -> tuple[Vector3, Vector3, float]:
        """The character's feet, the top of its head and its radius, for a planet's is_occupied."""
        shape, up = self.shape, self._body.global_basis.y
        if not (self.seat and self.seat.is_batched):
            shape.measure()
        feet = self._body.global_position + up * shape.sole
        return feet, feet + up * shape.height, shape.radius

    def ask_to_jump(self) -> None:
        self._jump_asked_ago = 0.0

    def can_walk_plainly(self) -> bool:
        """Whether it stands on a dry floor, with nothing to do but walk."""
        body = self._body
        is_busy = self.blocks.water_depth or self._jump_asked_ago <= body.jump_grace or body.is_on_wall()
        is_busy = is_busy or self.ramps.is_on_one
        is_creeping = self.shape.is_crouched and not body.velocity.is_zero_approx()
        return bool(self._has_moved_here and body.is_on_floor() and not (is_busy or is_creeping))

    def save_to(self, row: Any) -> None:
        """Hands its state to a batch."""
        row["is_on_floor"], row["can_jump"] = (
            self._body.is_on_floor() and self._has_moved_here,
            self._can_jump,
        )
        row["jump_asked_ago"], row["seconds_aloft"] = self._jump_asked_ago, self._seconds_aloft
        row["left_to_climb"], row["hover"] = self._left_to_climb, 0.0
        self.ramps.forget()
        row["offset"], row["last_offset"], row["offset_speed"] = self.steps.easing

    def load_from(self, row: Any) -> None:
        self._has_moved_here = bool(row["is_on_floor"])
        self.is_swimming, self._can_jump = bool(row["is_swimming"]), bool(row["can_jump"])
        self._jump_asked_ago, self._seconds_aloft = float(row["jump_asked_ago"]), float(row["seconds_aloft"])
        self._left_to_climb = float(row["left_to_climb"])
        self.steps.easing = float(row["offset"]), float(row["last_offset"]), float(row["offset_speed"])

    def pause(self) -> None:
        """Is called in place of `step` when no time passes."""
        self.steps.settle(0.0)
        self.platforms.note_pause()

    def step(self, now: Situation) -> None:
        body = self._body
        velocity, on_floor = triple(body.velocity), body.is_on_floor() and self._has_moved_here
        self._has_moved_here, was_climbing = True, self._left_to_climb > 0
        self.steps.settle(now.seconds)
        self.shape.measure_now_and_then()
        self._choose_state(now, velocity, on_floor)
        now = self._with_ladders(now, on_floor)
        if jumps := self._takes_off(on_floor, now.seconds):
            self.ladders.let_go(jumps=self.is_climbing)
        was_climbing = was_climbing or self.is_climbing
        velocity, pull = self._controlled(now, velocity, on_floor)
        if jumps:
            velocity, pull = walking.jump(velocity, now.up, now.pull, body.jump_height), now.pull
        is_lifted = jumps or body.thrusting or was_climbing or dot(velocity, now.up) > walking.THROWN
        is_walking = on_floor and not (is_lifted or self.is_swimming)
        if is_walking and self.shape.is_crouched:
            velocity = self._kept_from_edges(now, velocity)

        after = Vector3(*plus(velocity, pull, now.seconds)).limit_length(self._speed_limit(now))
        # Moving at the step's mean velocity makes a jump as high at any tick rate.
        half_step = Vector3.ZERO if on_floor and not jumps else Vector3(*pull) * now.seconds / 2
        start, body.velocity = body.global_position, after - half_step
        body.move_and_slide()
        if was_climbing:
            body.velocity = body.velocity.slide(body.up_direction)
        self._end_step(now, start, velocity, half_step, is_walking=is_walking)
        if jumps:
            body.jumped.emit()

    def finish_walk(self, now: Situation, start: Vector3, velocity: Triple) -> None:
        """Does the rest of a step in which a batch has had the engine move it over a floor."""
        self._end_step(now, start, velocity, Vector3.ZERO, is_walking=True)

    def _end_step(
        self, now: Situation, start: Vector3, velocity: Triple, half_step: Vector3, *, is_walking: bool
    ) -> None:
        body = self._body
        self.ramps.after_moving(is_walking)
        self._take_steps(now, start, level(velocity, now.up), is_walking)
        self.platforms.after_moving()
        if not body.is_on_floor():
            body.velocity += half_step
            self._seconds_aloft += now.seconds
        else:
            has_fallen, self._seconds_aloft = self._seconds_aloft > walking.SHORTEST_FALL_SECONDS, 0.0
            self.is_flying = False
            if has_fallen and not self.is_swimming:
                body.landed.emit(max(-dot(velocity, now.up), 0.0))

    def _choose_state(self, now: Situation, velocity: Triple, on_floor: bool) -> None:
        body, shape, was_swimming = self._body, self.shape, self.is_swimming
        self.is_swimming = self.blocks.water_depth > shape.standing_height * swimming.SWIMMING_DEPTH
        self.is_flying = not (on_floor or self.is_swimming) and (self.is_flying or body.thrusting)
        # A fall carries on through the centre, unless the character fights it.
        self.is_weightless = (
            now.from_center < WEIGHTLESS_RADIUS
            and not (on_floor or self.is_swimming)
            and (self.is_weightless or body.descending or math.hypot(*velocity) <= body.run_speed)
        )
        crouches = now.drive.crouches if now.drive else body.crouching
        wants_down = crouches and not (self.is_swimming or self.is_flying or self.is_weightless)
        if wants_down and not shape.is_crouched:
            shape.crouch(body.crouch_height)
        elif shape.is_crouched and not wants_down:
            shape.stand_if_there_is_room()
        if self.is_swimming and not was_swimming:
            body.entered_water.emit(math.hypot(*velocity))

    def _with_ladders(self, now: Situation, on_floor: bool) -> Situation:
        """Takes hold of a ladder or lets go. On one, a driver's order stands for a push."""
        body, ladders, drive = self._body, self.ladders, now.drive
        is_busy = (
            self.is_swimming or self.is_flying or self.is_weightless or body.thrusting or self._left_to_climb
        )
        if (
            is_busy
            or not (self.blocks.planet and body.climb_speed)
            or (drive and not (drive.ascends or drive.descends))
        ):
            ladders.let_go()
            return now
        ladders.take_hold(now.wish, on_floor, now.seconds, is_sent_up=bool(drive and not drive.descends))
        if drive and ladders.into is not None and drive.ascends != drive.descends:
            return now._replace(wish=triple(ladders.into * float(drive.ascends)))
        return now

    def _takes_off(self, on_floor: bool, seconds: float) -> bool:
        if self.is_swimming:
            self._can_jump, self._seconds_aloft = self._under_floating() < AFLOAT, 0.0
        elif self.is_climbing:
            self._can_jump, self._seconds_aloft = True, 0.0
        elif on_floor or self.is_flying:
            self._can_jump = on_floor
        asked_ago, self._jump_asked_ago = self._jump_asked_ago, self._jump_asked_ago + seconds
        if not self._can_jump or max(asked_ago, self._seconds_aloft) > self._body.jump_grace:
            return False
        # Still in the water from the last jump.
        if self.is_swimming and self._body.velocity.dot(self._body.up_direction) > self._body.swim_speed:
            return False
        self._can_jump, self._jump_asked_ago = False, math.inf
        return True

    def _controlled(self, now: Situation, velocity: Triple, on_floor: bool) -> tuple[Triple, Triple]:
        """Returns the velocity that the controls give, and the pull that is still to act on it."""
        body = self._body
        stroke = float(bool(body.thrusting)) - bool(body.descending)
        if self._left_to_climb:
            return self._climb(now), _NO_PULL
        if self.is_climbing:
            return self.ladders.velocity(now.wish), _NO_PULL
        if self.is_swimming and not (stroke > 0 and self._under_floating() < AFLOAT):
            pace = speed = body.swim_speed * (swimming.SPRINT if body.running else 1.0)
            if now.drive:
                pace, speed = math.hypot(*level(now.drive.velocity, now.up)), body.swim_speed
                stroke = swimming.stroke_for(dot(now.drive.velocity, now.up), self._under_floating(), speed)
            rising = swimming.rising_speed(self._under_floating(), stroke, speed)
            return swimming.drag(
                velocity, plus(scaled(now.wish, pace), now.up, rising), now.seconds
            ), _NO_PULL
        if self.is_weightless:
            goal = scaled(plus(now.wish, now.up, stroke), self._pace())
            return move_towards(velocity, goal, body.air_acceleration * now.seconds), _NO_PULL
        if self.is_flying:
            # Its own up lags behind at speed, and would lead it off the level.
            up = now.outwards or now.up
            now = now._replace(up=up, wish=level(now.wish, up))
            if body.descending:
                return self._assisted(now, velocity), _NO_PULL
        # In flight nothing brakes, so that an orbit lasts.
        if any(now.wish) or not self.is_flying:
            speed = self._speed_limit(now) if self.is_flying else self._pace()
            if now.drive and not self.is_flying:
                speed = math.hypot(*level(now.drive.velocity, now.up))
            gait = walking.Gait(speed, body.acceleration if on_floor else body.air_acceleration)
            velocity = walking.steer(velocity, now.up, now.wish, gait, now.seconds)
        if body.thrusting:
            heading = triple(body.thrust_direction.normalized()) if self.is_flying else _NO_PULL
            heading = heading if any(heading) else now.up
            velocity = walking.thrust(velocity, heading, now.pull, body.thrust, now.seconds)
        return velocity, now.pull

    def _assisted(self, now: Situation, velocity: Triple) -> Triple:
        body, sinking = self._body, 0.0
        brakes = body.air_acceleration
        if not body.thrusting:
            most = min(flight.braking_distance(body.max_speed, brakes), now.from_center)
            feet, down = body.global_position, -Vector3(*now.up)
            clearance = self.blocks.clearance(feet, down, self.steps.free_distance(feet, down, most))
            speed_to_lose = math.hypot(*level(velocity, now.up)) - body.run_speed
            sinking = flight.sinking_speed(clearance, brakes, speed_to_lose)
        gait = walking.Gait(self._speed_limit(now) if body.running else body.run_speed, brakes)
        velocity = walking.steer(velocity, now.up, now.wish, gait, now.seconds)
        return flight.hold_climb(velocity, now.up, -sinking, brakes, now.from_center, now.seconds)

    def _climb(self, now: Situation) -> Triple:
        """Returns the velocity that climbs off a ladder or out of water, while the character pushes."""
        rise = min(walking.CLIMBING_SPEED * now.seconds, self._left_to_climb) if any(now.wish) else 0.0
        self._left_to_climb = self._left_to_climb - rise if rise else 0.0
        return plus(scaled(now.wish, self._body.swim_speed), now.up, rise / now.seconds)

    def _take_steps(self, now: Situation, start: Vector3, along_ground: Triple, is_walking: bool) -> None:
        body, steps, depth = self._body, self.steps, self.blocks.water_depth
        most = min(body.step_height, CROUCHED_STEP) if self.shape.is_crouched else body.step_height
        place = None
        if (is_walking or depth or self.ladders.is_at_top) and any(now.wish) and body.is_on_wall():
            push, up = Vector3(*now.wish), body.up_direction
            unspent = Vector3(*along_ground) * now.seconds - (body.global_position - start).slide(up)
            place = steps.ledge(push, unspent, most, self.blocks.is_barrier) if is_walking else None
            is_afloat = depth and self._under_floating() < AFLOAT
            is_at_top = self.ladders.is_at_top
            if place is None and (is_afloat or is_at_top) and not (self._left_to_climb or body.descending):
                reach = (_OVER_A_LADDER, None) if is_at_top else (depth + most, self.blocks.is_barrier)
                bank = steps.ledge(push, unspent, *reach)
                if bank is not None:
                    self._left_to_climb = (bank - body.global_position).dot(
                        up
                    ) + walking.CLIMB_OVER * self.shape.radius
        if place is None and is_walking and most and any(along_ground) and not body.is_on_floor():
            place = steps.floor_below(most)
        if place is not None:
            steps.move_to(place)
            body.velocity = Vector3(*along_ground)
        elif is_walking and body.is_on_floor():
            steps.hide_snap(body.global_position - start, now.seconds)

    def _kept_from_edges(self, now: Situation, velocity: Triple) -> Triple:
        stride = Vector3(*level(velocity, now.up)) * now.seconds
        if stride.is_zero_approx():
            return velocity
        return triple(self.steps.short_of_the_edge(stride, CROUCHED_STEP) / now.seconds)

    def _under_floating(self) -> float:
        return self.blocks.water_depth - self.shape.standing_height * swimming.FLOATING_DEPTH

    def _pace(self) -> float:
        body = self._body
        return float(
            body.crouch_speed
            if self.shape.is_crouched
            else body.run_speed
            if body.running
            else body.walk_speed
        )

    def _speed_limit(self, now: Situation) -> float:
        usual: float = self._body.max_speed
        if now.height_in_system is not None:
            return flight.speed_limit_in_space(usual, now.height_in_system)
        if not (self.is_flying and self._body.reaches_orbit and self.blocks.planet):
            return usual
        planet = self.blocks.planet
        from_center = planet.global_position.distance_to(self._body.global_position)
        return flight.speed_limit(
            usual, math.hypot(*now.pull), from_center, from_center - planet.get_terrain_top()
        )
