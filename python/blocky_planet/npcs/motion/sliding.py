"""Moves one character by its velocity: along walls, up and down steps, and round other characters.

A stride is shorter than the character's radius, so nothing can be passed through. Like a capsule, it
stands on an edge only while its middle is near enough, and else slips off.
"""

import math
from typing import NamedTuple

from blocky_planet.character import walking
from blocky_planet.character.walking import LEAST_PUSH, MOST_OVERHANG, STEP_GAP, STEP_ONTO
from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.npcs.motion.characters import CEILING, NOBODY, WALL, Character, Characters
from blocky_planet.npcs.motion.columns import (
    ROUNDING,
    Ground,
    Patch,
    at_height,
    floor_and_roof,
    gather,
    is_borne,
    nearest_solid,
    next_level,
    push_out,
    ramp_under,
)
from blocky_planet.npcs.motion.controls import ZERO, is_zero, limited, stand_upright
from blocky_planet.npcs.motion.neighbors import PATIENCE, Neighbors, is_crowded, keep_apart
from blocky_planet.tactics.prisms import STEEPEST
from blocky_planet.util.vec3 import (
    distance_between,
    dot,
    length,
    level,
    load,
    minus,
    plus,
    scaled,
    store,
    unit,
)

# It keeps this far from walls, and what is no further in than this is not under or over it.
_SKIN = 0.001
_LONGEST_STRIDE, _STRIDE_PER_RADIUS, _LONGEST_DROP = 0.2, 0.8, 1.0
# The most by which a stride, with all that pushes it, may move a character.
_LEEWAY = 0.35
# As a share of its radius: a capsule meets an edge at 45 degrees there.
_FOOT = 0.7
# Even with no step_height, it keeps to a floor that falls away by this much.
_SNAP = 0.2
# A collider is flat, and so lies under its block's curved top.
_MOST_SAG = 0.3
_ROUNDS = 3


class Intent(NamedTuple):
    """`step` is the highest that it may step, and `bank` the highest that it may climb out of water."""

    is_walking: bool
    step: float
    bank: float
    seconds: float


@inline
def patch_reach(me: Character) -> float:
    return (1 + STEP_ONTO) * me.radius + _LEEWAY  # type: ignore[no-any-return]


@inline
def depth_of_patch(me: Character) -> float:
    return me.step_height + _LONGEST_DROP + 0.1  # type: ignore[no-any-return]


@inner
def patch_round(ground: Ground, me: Character, point: Triple, depth: float) -> Patch:
    """`depth` is that of the water, out of which it may climb."""
    sole = length(point)
    top = sole + me.standing_height + max(me.step_height + min(depth, me.standing_height), _LONGEST_DROP)
    return gather(ground, point, patch_reach(me), int(sole - depth_of_patch(me)), int(top + 0.1))


@inner
def _clear_of_walls(patch: Patch, me: Character, point: Triple) -> tuple[Triple, Triple, bool]:
    sole = length(point)
    return push_out(patch, point, me.radius + _SKIN, (sole, sole + me.height))


@inner
def has_room(patch: Patch, me: Character, point: Triple, height: float) -> bool:
    sole = length(point)
    gap = nearest_solid(patch, point, (sole, sole + height))[0]
    return gap >= me.radius - _SKIN  # type: ignore[no-any-return]


@inner
def make_fit(patch: Patch, me: Character, point: Triple) -> tuple[Triple, bool]:
    """Frees a character that the engine, a script or an edit has left slightly in the blocks."""
    sole = length(point)
    # A capsule stands lower on a ramp than a cylinder does.
    ramp = ramp_under(patch, point, me.radius, sole + STEEPEST * me.radius)[0]
    top = next_level(patch, point, me.radius, sole - 2 * ROUNDING)
    while top - sole < _MOST_SAG or top <= ramp:
        lifted, _, fits = _clear_of_walls(patch, me, at_height(point, top))
        is_held = is_borne(patch, lifted, _FOOT * me.radius, me.radius)
        if fits and is_held and distance_between(lifted, at_height(point, top)) < me.radius:
            return lifted, True
        top = next_level(patch, point, me.radius, top)
    aside, _, fits = _clear_of_walls(patch, me, point)
    return aside, fits and distance_between(aside, point) < me.radius


@inner
def _ledge(patch: Patch, me: Character, start: Triple, over: Triple, most: float) -> tuple[Triple, bool]:
    """The place at `over` on top of the wall that it has met at `start`, if that is low and has room."""
    sole = length(start)
    roof = floor_and_roof(patch, start, me.radius - _SKIN, me.height)[1]
    top = next_level(patch, over, me.radius, sole)
    while top <= sole + most + STEP_GAP and top + me.height <= roof + ROUNDING:
        place, _, fits = _clear_of_walls(patch, me, at_height(over, top))
        is_near = distance_between(place, at_height(over, top)) < STEP_ONTO * me.radius - _SKIN
        if fits and is_near and is_borne(patch, place, _FOOT * me.radius, me.radius):
            return place, True
        top = next_level(patch, over, me.radius, top)
    return start, False


@inner
def _short_of_the_edge(patch: Patch, me: Character, start: Triple, goal: Triple) -> Triple:
    sole = length(start)
    underfoot = sole - walking.CROUCHED_STEP, sole
    most = max(MOST_OVERHANG * me.radius, nearest_solid(patch, start, underfoot)[0])
    overhang, way = nearest_solid(patch, goal, underfoot)
    return at_height(plus(goal, way, most - overhang), sole) if most < overhang < math.inf else goal


@inner
def _hide_step(me: Character, rise: float) -> None:
    me.offset = min(max(me.offset - rise, -me.standing_height), me.standing_height)


@inner
def _take_wall(
    patch: Patch, me: Character, met_at: Triple, goal: Triple, normal: Triple, intent: Intent
) -> Triple:
    """Returns the place on the wall that it steps onto, or else zero. In water, it may begin to climb."""
    if dot(unit(load(me.wish), ZERO), normal) > -LEAST_PUSH:
        return ZERO
    # The part of the stride that is left points into the wall.
    over = plus(met_at, normal, -max(dot(minus(met_at, goal), normal), STEP_ONTO * me.radius))
    if intent.is_walking and me.is_on_floor:
        place, is_there = _ledge(patch, me, met_at, over, intent.step)
        if is_there:
            return place
    if intent.bank > 0 and not me.left_to_climb:
        place, is_there = _ledge(patch, me, met_at, over, intent.bank)
        if is_there:
            me.left_to_climb = length(place) - length(met_at) + walking.CLIMB_OVER * me.radius
    return ZERO


@inner
def _move_along(
    rows: Characters, slot: int, patch: Patch, near: Neighbors, start: Triple, intent: Intent
) -> Triple:
    me, sole, seconds = rows[slot], length(start), intent.seconds
    up, velocity, shove = load(me.up), load(me.velocity), load(me.shove)
    along_ground = level(velocity, up)
    store(me.shove, ZERO)
    goal = at_height(plus(plus(start, along_ground, seconds), shove), sole)
    if patch.prism_count:
        # A ramp lifts it, and so is no wall.
        highest = sole + STEEPEST * distance_between(start, goal) + STEP_GAP
        roof = floor_and_roof(patch, start, me.radius - _SKIN, me.height)[1]
        ramp = ramp_under(patch, goal, me.radius - _SKIN, min(highest, roof - me.height))[0]
        if ramp > sole:
            start, goal, sole = at_height(start, ramp), at_height(goal, ramp), ramp
    # Nobody is shoved over an edge, or veers over one.
    is_unwilling = is_zero(along_ground) or me.seconds_jammed > PATIENCE
    keeps_to_edges = intent.is_walking and me.is_on_floor and (me.is_crouched or is_unwilling)
    point, met, is_held = goal, ZERO, False
    for attempt in range(_ROUNDS):
        wanted, body_normal, firm = keep_apart(rows, slot, near, start, point, seconds)
        if not is_zero(body_normal):
            met = body_normal
        if firm != NOBODY:
            me.contacts, me.wall_body = me.contacts | WALL, firm
            store(me.wall_normal, body_normal)
        if keeps_to_edges:
            wanted = _short_of_the_edge(patch, me, start, wanted)
        point, wall_normal, fits = _clear_of_walls(patch, me, wanted)
        if not is_zero(wall_normal):
            top = _take_wall(patch, me, point, wanted, wall_normal, intent) if fits and attempt == 0 else ZERO
            if not (is_zero(top) or is_crowded(near, start, top, me.height)):
                _hide_step(me, length(top) - sole)
                store(me.real_velocity, plus(load(me.real_velocity), along_ground, seconds))
                return top
            met, me.contacts, me.wall_body = wall_normal, me.contacts | WALL, NOBODY
            store(me.wall_normal, wall_normal)
        is_held = not fits or distance_between(point, start) > _LEEWAY
        if is_held or not is_crowded(near, start, point, me.height):
            break
        is_held = True
    if is_held:
        point = start
    moved = minus(point, start)
    store(me.real_velocity, plus(load(me.real_velocity), moved))
    if distance_between(point, goal) > ROUNDING / 10:
        left = limited(scaled(level(moved, up), 1 / seconds), length(along_ground))
        left = plus(left, met, -min(dot(left, met), 0.0))
        store(me.velocity, plus(left, up, dot(velocity, up)))
    return point


@inner
def _slip_off(patch: Patch, me: Character, near: Neighbors, point: Triple, floor: float) -> Triple:
    """Moves it clear of an edge that is only under its rim, unless it is making for that edge."""
    gap, way = nearest_solid(patch, point, (floor - 1, floor))
    if gap < _FOOT * me.radius or dot(load(me.wish), way) < 0:
        return point
    clear, _, fits = push_out(patch, point, me.radius + _SKIN, (floor - 1, length(point) + me.height))
    is_near = distance_between(clear, point) < STEP_ONTO * me.radius
    return clear if fits and is_near and not is_crowded(near, point, clear, me.height) else point


@inner
def _move_upright(patch: Patch, me: Character, near: Neighbors, point: Triple, intent: Intent) -> Triple:
    sole, up, velocity = length(point), load(me.up), load(me.velocity)
    along_ground, climb = level(velocity, up), dot(velocity, up)
    is_walking = intent.is_walking and me.is_on_floor
    # In the air it goes straight, while the ground curves away.
    wanted = sole if is_walking else length(plus(scaled(up, sole), velocity, intent.seconds))
    floor, roof = floor_and_roof(patch, point, me.radius - _SKIN, me.height)
    if wanted < floor + ROUNDING and not (is_walking and me.is_crouched):
        slipped = _slip_off(patch, me, near, point, floor)
        if slipped != point:
            point = slipped
            floor, roof = floor_and_roof(patch, point, me.radius - _SKIN, me.height)
    ramp, under_middle = (
        ramp_under(patch, point, me.radius - _SKIN, floor) if patch.prism_count else (0.0, 0.0)
    )
    slope = STEEPEST * length(along_ground) * intent.seconds if ramp > floor - STEP_GAP else 0.0
    if is_walking:
        me.is_on_floor = sole - floor <= max(
            0.0 if is_zero(along_ground) else max(intent.step + ROUNDING, slope), _SNAP
        )
        if me.is_on_floor and sole - floor > STEP_GAP + slope:
            _hide_step(me, floor - sole)
    else:
        me.is_on_floor = climb <= 0 and wanted < floor + ROUNDING
    if me.is_on_floor:
        wanted = floor
        store(me.velocity, along_ground)
    elif wanted + me.height > roof:
        wanted, me.contacts = max(roof - me.height, floor), me.contacts | CEILING
        store(me.velocity, plus(along_ground, up, min(climb, 0.0)))
    wanted, me.hover = (
        max(wanted, floor),
        ramp - under_middle if me.is_on_floor and ramp > floor - STEP_GAP else 0.0,
    )
    if not is_walking:
        store(me.real_velocity, plus(load(me.real_velocity), up, wanted - sole))
    return at_height(point, wanted)


@inner
def slide(
    rows: Characters, slot: int, ground: Ground, patch: Patch, near: Neighbors, point: Triple, intent: Intent
) -> Triple:
    """Takes the patch round `point`, and returns where the move ends."""
    me, seconds = rows[slot], intent.seconds
    velocity, up = load(me.velocity), load(me.up)
    longest = min(_LONGEST_STRIDE, _STRIDE_PER_RADIUS * me.radius)
    needed = max(length(level(velocity, up)) / longest, abs(dot(velocity, up)) / _LONGEST_DROP) * seconds
    strides = max(math.ceil(needed), 1)
    each = Intent(intent.is_walking, intent.step, intent.bank, seconds / strides)
    me.contacts, me.wall_body = 0, NOBODY
    store(me.real_velocity, ZERO)
    for stride in range(strides):
        if stride:
            patch = patch_round(ground, me, point, intent.bank)
            if not patch.size:
                break
        along = _move_along(rows, slot, patch, near, point, each)
        # Among shapes, it may have risen by a ramp instead.
        has_stepped_up = length(along) > length(point) + STEP_GAP and not patch.prism_count
        point = along if has_stepped_up else _move_upright(patch, me, near, along, each)
        stand_upright(me, unit(point, up))
        if me.is_on_floor:
            store(me.velocity, level(load(me.velocity), load(me.up)))
    store(me.real_velocity, scaled(load(me.real_velocity), 1 / seconds))
    return point
