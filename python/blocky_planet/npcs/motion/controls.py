"""What a character's controls, or its driver, ask of it. The arithmetic is that of `character`."""

import math

from blocky_planet.character import gravity, swimming, walking
from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.npcs.motion.characters import ASCEND, CROUCH, DESCEND, Character
from blocky_planet.util.vec3 import cross, dot, length, level, load, plus, scaled, store, unit

ZERO = 0.0, 0.0, 0.0
_ASKEW = 0.36, 0.8011, 0.4782
# In radians. An eased turn would never end, and so the character would never rest.
_LEAST_TURN = 1e-3

steer, jump, share_of_turn = inner(walking.steer), inner(walking.jump), inner(walking.share_of_turn)
drag, rising_speed = inner(swimming.drag), inner(swimming.rising_speed)
stroke_for, share_of_pull = inner(swimming.stroke_for), inner(gravity.share_of_pull)
_settle = inner(walking.settle)


@inline
def is_zero(vector: Triple) -> bool:
    return dot(vector, vector) < 1e-12


@inline
def limited(vector: Triple, most: float) -> Triple:
    size = length(vector)
    return scaled(vector, most / size) if size > most else vector


@inner
def stand_upright(me: Character, up: Triple) -> None:
    store(me.up, up)
    store(me.forward, unit(level(load(me.forward), up), unit(level(_ASKEW, up), _ASKEW)))


@inner
def wish_of(me: Character, step: int) -> Triple:
    """Where it wants to go along the ground, no longer than 1."""
    up, forward = load(me.up), load(me.forward)
    if me.driven_in == step:
        return unit(level(load(me.drive_velocity), up), ZERO)
    return limited(plus(scaled(cross(forward, up), me.move_input[0]), forward, me.move_input[1]), 1.0)


@inner
def pace_of(me: Character, step: int) -> float:
    """The speed that a wish of length 1 stands for."""
    pace: float = me.walk_speed
    if me.driven_in == step:
        pace = length(level(load(me.drive_velocity), load(me.up)))
    elif me.is_swimming:
        pace = me.swim_speed * (swimming.SPRINT if me.running else 1.0)
    elif me.is_crouched:
        pace = me.crouch_speed
    elif me.running:
        pace = me.run_speed
    return pace


@inline
def wants_to_crouch(me: Character, step: int) -> bool:
    return me.actions & CROUCH != 0 if me.driven_in == step else me.crouching  # type: ignore[no-any-return]


@inline
def wants_to_jump(me: Character) -> bool:
    return me.jump_asked_ago <= me.jump_grace  # type: ignore[no-any-return]


@inner
def turn_to_face(me: Character, step: int, seconds: float) -> bool:
    """Returns whether it has turned."""
    if me.driven_in != step:
        return False
    facing, forward = load(me.drive_facing), load(me.forward)
    right = cross(forward, load(me.up))
    if is_zero(level(facing, load(me.up))):
        return False
    bearing = math.atan2(dot(facing, right), dot(facing, forward))
    if abs(bearing) < _LEAST_TURN:
        return False
    turn = bearing * share_of_turn(seconds)
    store(me.forward, plus(scaled(forward, math.cos(turn)), right, math.sin(turn)))
    return True


@inner
def is_sent_up_or_down(me: Character, step: int) -> bool:
    """Whether its driver wants it on a ladder, which only its own motor climbs."""
    return me.driven_in == step and me.actions & (ASCEND | DESCEND) != 0  # type: ignore[no-any-return]


@inner
def settle(me: Character, seconds: float) -> None:
    me.last_offset = me.offset
    if me.offset != -me.hover:
        left, me.offset_speed = _settle(me.offset + me.hover, me.offset_speed, seconds)
        me.offset = left - me.hover
