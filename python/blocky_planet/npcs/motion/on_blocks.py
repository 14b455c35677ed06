"""One step of all the characters on a planet's blocks. It chooses as a character's own motor does."""

import math
from typing import NamedTuple

from blocky_planet.character import swimming, walking
from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.npcs.motion import controls
from blocky_planet.npcs.motion.characters import (
    FLOOR,
    JUMPED,
    LANDED,
    LEAVES,
    ON_FLOOR,
    RESHAPED,
    SPLASHED,
    WALL,
    Character,
    Characters,
    is_due,
)
from blocky_planet.npcs.motion.columns import (
    Ground,
    Patch,
    at_height,
    is_climbable_at,
    nearest_solid,
    water_depth,
)
from blocky_planet.npcs.motion.controls import ZERO, is_zero, limited
from blocky_planet.npcs.motion.neighbors import Buckets, fill_buckets, find_neighbors, note_headway, veered
from blocky_planet.npcs.motion.sliding import Intent, has_room, make_fit, patch_round, slide
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3 import (
    distance_between,
    dot,
    length,
    level,
    load,
    load_row,
    minus,
    plus,
    scaled,
    store,
    unit,
)

# In metres. Whatever goes further in one step is left to the engine.
LONGEST_MOVE = 8.0
_STILL = 1e-6
# Others may be shoved, or step aside, by this much while one moves.
_OTHERS_MOVE = 0.5


class Site(NamedTuple):
    """A planet that stands still, and its pull. Characters stay between two heights, and out of spheres."""

    number: int
    center: Triple
    sea_level: float
    strength: float
    falls_off: bool
    lowest: float
    highest: float
    spheres: Floats


@inner
def travel_of(me: Character, step: int, seconds: float) -> float:
    """About the furthest that it can move by itself in this step."""
    speed = max(length(load(me.velocity)), controls.pace_of(me, step)) + length(load(me.pull)) * seconds
    if controls.wants_to_jump(me):
        speed += length(controls.jump(ZERO, load(me.up), load(me.pull), me.jump_height))
    return min(speed, me.max_speed) * seconds


@inner
def is_within(site: Site, position: Triple) -> bool:
    for sphere in range(len(site.spheres)):
        if distance_between(position, load_row(site.spheres, sphere)) < site.spheres[sphere, 3]:
            return False
    return site.lowest < distance_between(position, site.center) < site.highest


@inline
def _under_floating(me: Character, depth: float) -> float:
    return depth - me.standing_height * swimming.FLOATING_DEPTH  # type: ignore[no-any-return]


@inner
def _choose_state(me: Character, patch: Patch, point: Triple, depth: float, step: int) -> None:
    was_swimming, me.is_swimming = me.is_swimming, depth > me.standing_height * swimming.SWIMMING_DEPTH
    if me.is_swimming and not was_swimming:
        me.events, me.splash_speed = me.events | SPLASHED, length(load(me.velocity))
    wants_down = controls.wants_to_crouch(me, step) and not me.is_swimming
    if wants_down != me.is_crouched and (wants_down or has_room(patch, me, point, me.standing_height)):
        me.is_crouched, me.events = wants_down, me.events | RESHAPED
        me.height = min(me.crouch_height, me.standing_height) if wants_down else me.standing_height


@inner
def _takes_off(me: Character, depth: float) -> bool:
    if me.is_swimming:
        me.can_jump, me.seconds_aloft = _under_floating(me, depth) < swimming.AFLOAT, 0.0
    elif me.is_on_floor:
        me.can_jump = True
    if not (me.can_jump and controls.wants_to_jump(me)) or me.seconds_aloft > me.jump_grace:
        return False
    # Still in the water from the last jump.
    if me.is_swimming and dot(load(me.velocity), load(me.up)) > me.swim_speed:
        return False
    me.can_jump, me.jump_asked_ago = False, math.inf
    return True


@inner
def _controlled(me: Character, depth: float, step: int, seconds: float) -> tuple[Triple, Triple]:
    """Returns the velocity that the controls give, and the pull that is still to act on it."""
    velocity, up, wish, pace = load(me.velocity), load(me.up), load(me.wish), controls.pace_of(me, step)
    if me.left_to_climb:
        rise = 0.0 if is_zero(wish) else min(walking.CLIMBING_SPEED * seconds, me.left_to_climb)
        me.left_to_climb = me.left_to_climb - rise if rise else 0.0
        return plus(scaled(wish, me.swim_speed), up, rise / seconds), ZERO
    if me.is_swimming:
        under, stroke, speed = _under_floating(me, depth), -1.0 if me.descending else 0.0, pace
        if me.driven_in == step:
            speed = me.swim_speed
            stroke = controls.stroke_for(dot(load(me.drive_velocity), up), under, speed)
        goal = plus(scaled(wish, pace), up, controls.rising_speed(under, stroke, speed))
        return controls.drag(velocity, goal, seconds), ZERO
    gait = walking.Gait(pace, me.acceleration if me.is_on_floor else me.air_acceleration)
    return controls.steer(velocity, up, wish, gait, seconds), load(me.pull)


@inner
def _plan_move(me: Character, depth: float, step: int, seconds: float) -> tuple[Intent, Triple]:
    """Sets the velocity to move at. Also returns the half of the pull that comes after the move."""
    up, was_climbing, jumps = load(me.up), me.left_to_climb > 0, _takes_off(me, depth)
    velocity, pull = _controlled(me, depth, step, seconds)
    if jumps:
        velocity, pull = controls.jump(velocity, up, load(me.pull), me.jump_height), load(me.pull)
        me.events |= JUMPED
    is_thrown = dot(velocity, up) > walking.THROWN
    is_walking = me.is_on_floor and not (jumps or me.is_swimming or was_climbing or is_thrown)
    half_step = ZERO if me.is_on_floor and not jumps else scaled(pull, seconds / 2)
    me.landing_speed = max(-dot(velocity, up), 0.0)
    store(me.velocity, minus(limited(plus(velocity, pull, seconds), me.max_speed), half_step))
    most = min(me.step_height, walking.CROUCHED_STEP) if me.is_crouched else me.step_height
    can_climb = depth > 0 and _under_floating(me, depth) < swimming.AFLOAT and not me.descending
    return Intent(is_walking, most, depth + most if can_climb else 0.0, seconds), half_step


@inner
def _end_move(me: Character, half_step: Triple, was_climbing: bool, seconds: float) -> None:
    if was_climbing:
        store(me.velocity, level(load(me.velocity), load(me.up)))
    if me.is_on_floor:
        if me.seconds_aloft > walking.SHORTEST_FALL_SECONDS and not me.is_swimming:
            me.events |= LANDED
        me.seconds_aloft, me.contacts = 0.0, me.contacts | FLOOR
    else:
        me.seconds_aloft += seconds
        store(me.velocity, plus(load(me.velocity), half_step))


@inner
def _may_rest(me: Character, step: int) -> bool:
    is_asked = controls.wants_to_jump(me) or controls.wants_to_crouch(me, step) != me.is_crouched
    is_moved = not (is_zero(load(me.wish)) and is_zero(load(me.velocity)) and is_zero(load(me.shove)))
    return me.is_on_floor and not (me.is_stirred or me.is_swimming or is_asked or is_moved)


@inner
def _is_on_dry_land(ground: Ground, me: Character, point: Triple) -> bool:
    """For one that the engine moves, which knows nothing of water or of being buried."""
    sole, patch = length(point), patch_round(ground, me, point, 0.0)
    trunk = sole + min(swimming.SHINS, me.height / 2), sole + me.height - 0.1
    return nearest_solid(patch, point, trunk)[0] > 0 and water_depth(ground, point, 1.0) == 0


@inner
def _may_climb(ground: Ground, me: Character, point: Triple) -> bool:
    """Whether it is at a ladder, and in the air or pushing at the wall. Only its own motor climbs."""
    wish, shins = load(me.wish), at_height(point, length(point) + walking.GRIP_HEIGHT)
    is_pushing = me.contacts & WALL != 0 and dot(unit(wish, ZERO), load(me.wall_normal)) < -walking.GRIP_PUSH
    ahead = plus(shins, load(me.wall_normal), -me.radius - walking.GRIP_REACH)
    if me.is_swimming or (me.is_on_floor and not is_pushing):
        return False
    return is_climbable_at(ground, shins) or (is_pushing and is_climbable_at(ground, ahead))


@inner
def step_on_blocks(
    rows: Characters,
    site: Site,
    ground: Ground,
    buckets: Buckets,
    neighbors: Characters,
    step: int,
    seconds: float,
) -> None:
    """Moves the site's characters that are ON_BLOCKS. For those ON_FLOOR it only finds the pull."""
    others_reach = fill_buckets(rows, buckets) + _OTHERS_MOVE
    for slot in range(len(rows)):
        me = rows[slot]
        if me.site != site.number or not is_due(me):
            continue
        start, travel = load(me.position), travel_of(me, step, seconds)
        if (
            me.thrusting
            or controls.is_sent_up_or_down(me, step)
            or not (is_within(site, start) and travel < LONGEST_MOVE)
        ):
            me.events |= LEAVES
            continue
        from_center = minus(start, site.center)
        distance, up = length(from_center), unit(from_center, ZERO)
        point = at_height(from_center, distance + me.sole)
        share = controls.share_of_pull(distance, site.sea_level, site.falls_off)
        store(me.pull, scaled(up, -site.strength * share))
        controls.stand_upright(me, up)
        if me.mode == ON_FLOOR:
            if me.is_stirred and not _is_on_dry_land(ground, me, point):
                me.events |= LEAVES
            continue

        controls.settle(me, seconds)
        store(me.wish, veered(me, controls.wish_of(me, step)))
        me.is_unwritten |= controls.turn_to_face(me, step, seconds)
        if _may_rest(me, step):
            me.jump_asked_ago = math.inf
            continue
        depth = water_depth(ground, point, me.height + 2)
        patch = patch_round(ground, me, point, depth)
        fits = patch.size > 0
        if fits and not has_room(patch, me, point, me.height):
            point, fits = make_fit(patch, me, point)
            patch = patch_round(ground, me, point, depth)
        if not fits or (patch.has_ladder and me.driven_in != step and _may_climb(ground, me, point)):
            me.events |= LEAVES
            continue

        was_climbing = me.left_to_climb > 0
        _choose_state(me, patch, point, depth, step)
        intent, half_step = _plan_move(me, depth, step, seconds)
        reaches = others_reach, travel + _OTHERS_MOVE, travel
        near = find_neighbors(rows, buckets, slot, site.center, reaches, neighbors)
        point = slide(rows, slot, ground, patch, near, point, intent)
        _end_move(me, half_step, was_climbing, seconds)
        note_headway(me, controls.pace_of(me, step), seconds)
        me.jump_asked_ago += seconds
        store(me.position, plus(site.center, at_height(point, length(point) - me.sole)))
        me.is_stirred, me.is_unwritten = distance_between(start, load(me.position)) > _STILL, True
