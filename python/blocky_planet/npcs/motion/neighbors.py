"""Finds the characters round one, and keeps it out of them."""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.npcs.motion.characters import FREE, NOBODY, ON_BLOCKS, Character, Characters
from blocky_planet.npcs.motion.columns import ROUNDING, at_height
from blocky_planet.npcs.motion.controls import is_zero, limited
from blocky_planet.util.arrays import Ints
from blocky_planet.util.vec3 import cross, dot, length, level, load, minus, plus, scaled, store, unit

NEIGHBOR = np.dtype(
    [("slot", "i8"), ("direction", "f8", 3), ("low", "f8"), ("high", "f8"), ("apart", "f8"), ("yields", "?")],
    align=True,
)
MOST_NEIGHBORS = 48
_CELL = 4.0
_FARTHEST = 1e9
_MARGIN = 0.004
# Bodies count as above each other if they overlap by less than this.
_SLIGHT = 0.02
# A push that is more direct than this cosine is turned aside, so that two who meet head on pass.
_HEAD_ON = 0.9
# In m/s: how fast one makes way, and how fast those that start inside each other part.
_SHOVING_SPEED, _PARTING_SPEED = 1.5, 3.0
MOST_NUDGE = 0.05
# One that has been jammed for so long veers to the right, at this rate and up to this angle, in radians.
PATIENCE, _VEERING_RATE, _MOST_VEER = 0.3, 3.0, 1.6
# It is jammed while it shoves, and makes less than this share of its pace.
_LEAST_HEADWAY = 0.25
_GOLDEN_ANGLE = 2.39996


class Buckets(NamedTuple):
    """A spatial hash. The length of `firsts` is a power of two. The others have an item for each row."""

    firsts: Ints
    nexts: Ints
    cells: Ints


class Neighbors(NamedTuple):
    rows: Characters
    size: int


@inline
def _index(coordinate: float) -> int:
    return math.floor(coordinate / _CELL)


@inline
def _cell(x: int, y: int, z: int) -> int:
    return (x & 0xFFFFF) << 40 | (y & 0xFFFFF) << 20 | z & 0xFFFFF


@inline
def _bucket(buckets: Buckets, cell: int) -> int:
    return ((cell ^ cell >> 29) * 0x2545F4914F6CDD1D >> 36) & (len(buckets.firsts) - 1)


@inner
def fill_buckets(rows: Characters, buckets: Buckets) -> float:
    """Returns how far from its position any of them may reach by the end of this step."""
    for bucket in range(len(buckets.firsts)):
        buckets.firsts[bucket] = NOBODY
    reach = 0.0
    for slot in range(len(rows)):
        it = rows[slot]
        if it.mode != FREE and it.is_solid and length(load(it.position)) < _FARTHEST:
            cell = _cell(_index(it.position[0]), _index(it.position[1]), _index(it.position[2]))
            bucket = _bucket(buckets, cell)
            buckets.cells[slot], buckets.nexts[slot] = cell, buckets.firsts[bucket]
            buckets.firsts[bucket] = slot
            reach = max(reach, min(abs(it.sole) + it.standing_height + it.radius, 2 * _CELL))
    return reach


@inner
def find_neighbors(
    rows: Characters, buckets: Buckets, slot: int, center: Triple, reaches: Triple, found: Characters
) -> Neighbors:
    """`reaches` is how far others reach, the room that it needs round it, and the length of its move."""
    me, size = rows[slot], 0
    here, up, span = load(me.position), load(me.up), reaches[0] + reaches[2]
    for x in range(_index(here[0] - span), _index(here[0] + span) + 1):
        for y in range(_index(here[1] - span), _index(here[1] + span) + 1):
            for z in range(_index(here[2] - span), _index(here[2] + span) + 1):
                cell = _cell(x, y, z)
                other = buckets.firsts[_bucket(buckets, cell)]
                while other != NOBODY:
                    it = rows[other]
                    if other != slot and buckets.cells[other] == cell and me.mask & it.layer:
                        aside, apart = level(minus(load(it.position), here), up), me.radius + it.radius
                        if dot(aside, aside) < (apart + reaches[1]) ** 2 and size < len(found):
                            _describe(it, center, found[size])
                            found[size].slot, found[size].apart = other, apart + _MARGIN
                            size += 1
                    other = buckets.nexts[other]
    return Neighbors(found, size)


@inner
def _describe(it: Character, center: Triple, neighbor: Character) -> None:
    from_center = minus(load(it.position), center)
    store(neighbor.direction, from_center)
    neighbor.low = length(from_center) + it.sole + _SLIGHT
    neighbor.high = neighbor.low + it.height - 2 * _SLIGHT
    # One that a script has left standing holds its ground.
    is_willing = it.was_driven or it.move_input[0] != 0 or it.move_input[1] != 0
    neighbor.yields = it.mode == ON_BLOCKS and it.can_process and is_willing


@inner
def _from_neighbor(neighbor: Character, point: Triple) -> Triple:
    return minus(point, at_height(load(neighbor.direction), length(point)))


@inner
def is_crowded(near: Neighbors, start: Triple, point: Triple, height: float) -> bool:
    """Whether a move from `start` to `point` would end further inside somebody."""
    sole = length(point)
    for index in range(near.size):
        it = near.rows[index]
        if it.low < sole + height and sole < it.high:
            least = min(it.apart - _MARGIN / 2, length(_from_neighbor(it, start)) - ROUNDING)
            if length(_from_neighbor(it, point)) < least:
                return True
    return False


@inner
def keep_apart(
    rows: Characters, slot: int, near: Neighbors, start: Triple, goal: Triple, seconds: float
) -> tuple[Triple, Triple, int]:
    """Slides a move round the neighbours, and asks those in the way to give way.

    Returns where it ends, the normal of the last one that it met, and one who did not yield.
    """
    me, sole = rows[slot], length(start)
    up, normal, firm = load(me.up), (0.0, 0.0, 0.0), NOBODY
    # It slides off those under it before it comes down on them.
    low = sole + min(dot(load(me.velocity), up), 0.0) * (2 * me.radius / _PARTING_SPEED)
    for index in range(near.size):
        it = near.rows[index]
        if not (it.low < sole + me.height and low < it.high):
            continue
        away = _from_neighbor(it, goal)
        least = min(it.apart, length(_from_neighbor(it, start)) + min(_PARTING_SPEED * seconds, MOST_NUDGE))
        depth = least - length(away)
        if depth < ROUNDING:
            continue
        forward, angle = load(me.forward), _GOLDEN_ANGLE * slot
        anywhere = plus(scaled(forward, math.cos(angle)), cross(forward, up), math.sin(angle))
        normal = unit(level(away, up), anywhere)
        heading = unit(minus(goal, start), (0.0, 0.0, 0.0))
        goal = plus(goal, normal, depth)
        if not it.yields:
            firm = it.slot
        elif not is_zero(load(me.wish)):
            other, me.has_shoved = rows[it.slot], True
            if other.mask & me.layer:
                shove = plus(load(other.shove), normal, -depth)
                store(other.shove, limited(shove, min(_SHOVING_SPEED * seconds, MOST_NUDGE)))
            if dot(heading, normal) < -_HEAD_ON:
                right = cross(up, normal)
                goal = plus(goal, right, math.copysign(min(depth, MOST_NUDGE), dot(heading, right) + 0.02))
        goal = at_height(goal, sole)
    return goal, normal, firm


@inner
def veered(me: Character, wish: Triple) -> Triple:
    """If all in a jam veer the same way, it turns like a roundabout and comes apart."""
    if me.seconds_jammed <= PATIENCE:
        return wish
    angle = (me.seconds_jammed - PATIENCE) * _VEERING_RATE
    return plus(scaled(wish, math.cos(angle)), cross(wish, load(me.up)), math.sin(angle))


@inner
def note_headway(me: Character, pace: float, seconds: float) -> None:
    wish = load(me.wish)
    is_jammed = me.has_shoved and dot(load(me.real_velocity), wish) < _LEAST_HEADWAY * pace * dot(wish, wish)
    longer = me.seconds_jammed + (seconds if is_jammed else -seconds)
    me.seconds_jammed = 0.0 if is_zero(wish) else min(max(longer, 0.0), PATIENCE + _MOST_VEER / _VEERING_RATE)
    me.has_shoved = False
