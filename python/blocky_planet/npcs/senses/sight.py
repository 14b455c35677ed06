"""Looking: a few rays for each NPC, several times a second."""

import math
from typing import Any

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.npcs.roster import NOBODY, Rows
from blocky_planet.npcs.senses.knowledge import CONTACTS, is_enemy, learn, make_room, slot_of
from blocky_planet.tactics.body import CROUCHED_HEAD, HEIGHT, MUZZLE_CROUCHED, MUZZLE_STANDING, STANDING_HEAD
from blocky_planet.tactics.scene import Scene, is_blocked, is_waiting
from blocky_planet.tactics.stops import BULLETS, SIGHT
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import (
    cross,
    distance_between,
    dot,
    length,
    level,
    load,
    minus,
    plus,
    store,
    unit,
)

LOOK_SECONDS = 0.2
ALL_ROUND = 1.5
"""It senses an enemy this near even behind its back."""
STRANGERS = 3
"""How many enemies that it does not yet know of it casts rays at in one look."""
MOST_LOOKS = 96
"""In one step. In a larger crowd, each looks less often."""

_EYE = STANDING_HEAD / HEIGHT
# The chest, the head, the shoulders, the hips and the shins, as shares of a body's radius and height.
_PARTS = np.array([(0, 0.67), (0, _EYE), (-0.7, 0.72), (0.7, 0.72), (0, 0.45), (0, 0.2)])
_MAIN_PARTS = 2
_QUICKEST_NOTICE = 0.25
_CROUCHED = 0.75
_NOTHING = (math.nan, 0.0, 0.0)


@inline
def muzzle_height(height: float, tallest: float) -> float:
    if height < _CROUCHED * tallest:
        return min(MUZZLE_CROUCHED * tallest / HEIGHT, height * MUZZLE_CROUCHED / CROUCHED_HEAD)
    return height * MUZZLE_STANDING / HEIGHT


@inline
def _is_in_view(mind: Any, body: Any, other: Any) -> bool:
    way = minus(load(other.feet), load(body.feet))
    distance = length(way)
    if distance > mind.sight_range:
        return False
    flat = level(way, load(body.up))
    return bool(
        distance < ALL_ROUND or dot(flat, load(body.forward)) >= mind.least_cosine * length(flat) - 1e-9
    )


@inner
def _reaches(scene: Scene, kind: int, start: Triple, end: Triple, shell: float) -> bool:
    """The ray ends short of an enemy that is itself one of the level's colliders."""
    back = unit(minus(start, end), (0.0, 0.0, 0.0))
    return not is_blocked(scene, kind, start, plus(end, back, min(shell, distance_between(start, end))))


@inner
def _part_in_sight(scene: Scene, body: Any, other: Any, turn: int, muzzle: Triple) -> tuple[Triple, bool]:
    """The first part that shows, and can be shot from the muzzle if there is one; and whether it can be.

    Of the smaller parts, it tries only the one whose turn it is, or all if the turn is negative.
    """
    first = _NOTHING
    eye, up = plus(load(body.feet), load(body.up), body.height * _EYE), load(other.up)
    side = unit(cross(minus(load(other.feet), eye), up), (0.0, 0.0, 0.0))
    for part in range(len(_PARTS)):
        if turn < 0 or part < _MAIN_PARTS or part == _MAIN_PARTS + turn % (len(_PARTS) - _MAIN_PARTS):
            point = plus(load(other.feet), up, other.height * _PARTS[part, 1])
            point = plus(point, side, other.radius * _PARTS[part, 0])
            if _reaches(scene, SIGHT, eye, point, other.shell):
                if math.isnan(muzzle[0]):
                    return point, False
                if _reaches(scene, BULLETS, muzzle, point, other.shell):
                    return point, True
                first = point if math.isnan(first[0]) else first
    return first, False


@inline
def _list_strangers(bodies: Rows, mind: Any, contacts: Rows, row: int, listed: Ints) -> None:
    """The nearest in view, and others by turns, since the nearest may be behind a wall."""
    body, nearest, count = bodies[row], math.inf, 0
    for who in range(len(bodies)):
        other = bodies[who]
        if who == row or not (is_enemy(mind, other) and _is_in_view(mind, body, other)):
            continue
        if slot_of(contacts, row, who) == NOBODY:
            listed[CONTACTS + STRANGERS + count] = who
            count += 1
            distance = distance_between(load(other.feet), load(body.feet))
            if distance < nearest:
                nearest, listed[CONTACTS] = distance, who
    for place in range(1, min(STRANGERS, count + 1)):
        who = listed[CONTACTS + STRANGERS + (mind.looks * (STRANGERS - 1) + place) % count]
        listed[CONTACTS + place] = NOBODY if who == listed[CONTACTS] else who


@inline
def _has_friend_in_the_way(bodies: Rows, mind: Any, row: int, muzzle: Triple, aim: Triple) -> bool:
    reach, way = distance_between(muzzle, aim), unit(minus(aim, muzzle), (0.0, 0.0, 0.0))
    for who in range(len(bodies)):
        other = bodies[who]
        if other.is_here and other.is_solid and who != row and not is_enemy(mind, other):
            along = dot(minus(load(other.feet), muzzle), way)
            if 0 < along < reach:
                offset = minus(plus(muzzle, way, along), load(other.feet))
                is_level = 0 < dot(offset, load(other.up)) < other.height
                if is_level and length(level(offset, load(other.up))) < other.radius:
                    return True
    return False


@inline
def _take_in(bodies: Rows, mind: Any, contacts: Rows, sighting: tuple[int, int, Triple], now: float) -> None:
    row, who, part = sighting
    feet, is_seen = load(bodies[who].feet), not math.isnan(part[0])
    slot = (
        make_room(bodies, contacts, row, who, (feet, True, now, now))
        if is_seen
        else slot_of(contacts, row, who)
    )
    if slot == NOBODY:
        return
    contact, seconds = contacts[row, slot], min(now - mind.looked_at, 2 * LOOK_SECONDS)
    contact.is_seen = is_seen
    if is_seen:
        contact.sensed_at = now
        store(contact.feet, feet)
        store(contact.aim, minus(part, feet))
        farness = max(
            distance_between(feet, load(bodies[row].feet)) / (mind.sight_range + 1e-9), _QUICKEST_NOTICE
        )
        contact.awareness = min(
            contact.awareness + (seconds + 1e-6) / (mind.notice_time * farness + 1e-9), 1.0
        )
    elif contact.awareness < 1:
        contact.awareness -= seconds
        contact.who = who if contact.awareness > 0 else NOBODY


@inline
def _share(bodies: Rows, minds: Rows, contacts: Rows, row: int, now: float) -> None:
    mate = minds[row].next_mate
    while mate not in (NOBODY, row):
        for slot in range(CONTACTS):
            contact = contacts[row, slot]
            is_news = contact.who != NOBODY and contact.awareness >= 1 and minds[mate].is_on
            if (
                is_news
                and now - contact.sensed_at < minds[mate].memory
                and is_enemy(minds[mate], bodies[contact.who])
            ):
                learn(bodies, contacts, mate, contact.who, (load(contact.feet), contact.sensed_at, now))
        mate = minds[mate].next_mate


@inner
def _look(
    scene: Scene, tables: tuple[Rows, Rows, Rows], row: int, now: float, room: tuple[Ints, Floats]
) -> None:
    """It keeps nothing if a ray has to wait for a chunk."""
    (bodies, minds, contacts), (listed, parts) = tables, room
    mind, body, has_shot = minds[row], bodies[row], False
    for index in range(CONTACTS + STRANGERS):
        listed[index] = contacts[row, index].who if index < CONTACTS else NOBODY
    _list_strangers(bodies, mind, contacts, row, listed)
    for index in range(CONTACTS + STRANGERS):
        who, part = listed[index], _NOTHING
        if who != NOBODY and _is_in_view(mind, body, bodies[who]):
            # What it saw at its last look must not flicker out of sight.
            is_known = index < CONTACTS and (who == mind.target or contacts[row, index].is_seen)
            muzzle = plus(load(body.feet), load(body.up), muzzle_height(body.height, body.tallest))
            is_in_range = (
                who == mind.target and distance_between(load(bodies[who].feet), load(body.feet)) <= mind.reach
            )
            part, has_line = _part_in_sight(
                scene, body, bodies[who], -1 if is_known else mind.looks, muzzle if is_in_range else _NOTHING
            )
            if has_line:
                has_shot = not _has_friend_in_the_way(bodies, mind, row, muzzle, part)
        store(parts[index], part)
    if is_waiting(scene):
        return
    for index in range(CONTACTS + STRANGERS):
        if listed[index] != NOBODY:
            _take_in(bodies, mind, contacts, (row, listed[index], load(parts[index])), now)
    _share(bodies, minds, contacts, row, now)
    mind.has_shot, mind.looked_at, mind.look_at, mind.looks = (
        has_shot,
        now,
        now + LOOK_SECONDS - 1e-6,
        mind.looks + 1,
    )


@kernel
def look(
    scene: Scene, tables: tuple[Rows, Rows, Rows], due: Ints, now: float, room: tuple[Ints, Floats]
) -> None:
    """Takes the bodies, minds and contacts, and `new_room`."""
    for index in range(len(due)):
        if tables[1][due[index]].look_at <= now and not is_waiting(scene):
            _look(scene, tables, due[index], now, room)


def due_to_look(minds: Rows, now: float) -> Ints:
    """Those who have waited longest."""
    due = np.flatnonzero((minds["look_at"] <= now) & minds["is_on"])
    return (
        due
        if len(due) <= MOST_LOOKS
        else due[np.argpartition(minds["look_at"][due], MOST_LOOKS)[:MOST_LOOKS]]
    )


def new_room(capacity: int) -> tuple[Ints, Floats]:
    return np.empty(CONTACTS + STRANGERS + capacity, np.int64), np.empty((CONTACTS + STRANGERS, 3))
