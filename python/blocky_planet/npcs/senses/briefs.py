"""Ends a step of the senses: picks each NPC's target, and sums up what Python needs in plain rows."""

import math
from typing import Any, NamedTuple

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.npcs.roster import NOBODY, Rows
from blocky_planet.npcs.senses.knowledge import CHEST, CONTACTS, is_enemy, remoteness_of
from blocky_planet.npcs.senses.sight import muzzle_height
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import distance_between, load, plus, store

DUCKS_AT = 0.65
"""The suppression at which an NPC wants its head down."""
HEARD, URGENT = 1, 2
"""Flags of news. It is urgent if it may change what the NPC does."""
NEWS_SIZE = 3 + CONTACTS
"""A row, its target, its flags, and for each contact NOBODY or else twice its row, plus 1 if it is seen."""

# These scale how far off an enemy seems, when a target is picked.
_KEPT, _FAVOURED, _MENACING = 0.7, 0.6, 0.5
_MENACE_SECONDS, _CALMING_SECONDS = 2.0, 3.5
# Any enemy in sight comes before one that is not, unless that is this near.
_UPON_IT, _OUT_OF_SIGHT = 5.0, 1e4
_URGENT_MOVE = 1.5
# In seconds. Its aim trails a runner, who is so harder to hit.
_AIM_LAG = 0.06


class Brief(NamedTuple):
    """An NPC's target, and its own place. With no target, only `suppression` and `feet` mean anything."""

    target: int
    has_shot: bool
    suppression: float
    age: float
    """Of its knowledge of the target."""
    target_feet: Triple
    target_sizes: Triple
    """Its full height, its radius and its shell."""
    aim: Triple
    """What shows of a target in sight, and else the last known place of its chest, as if it stood."""
    feet: Triple
    up: Triple
    muzzle_height: float


BRIEF_SIZE = 20


def brief_of(briefs: Floats, row: int) -> Brief:
    it = tuple(briefs[row].tolist())
    return Brief(
        int(it[0]), it[1] > 0, it[2], it[3], it[4:7], it[7:10], it[10:13], it[13:16], it[16:19], it[19]
    )


@inline
def _choose_target(bodies: Rows, mind: Any, contacts: Rows, row: int, now: float) -> int:
    """Forgets what is stale, and returns the slot of the most pressing of the rest."""
    best, least, here = NOBODY, math.inf, load(bodies[row].feet)
    for slot in range(CONTACTS):
        contact = contacts[row, slot]
        if contact.who == NOBODY:
            continue
        has_faded = not contact.is_seen and now - contact.sensed_at > mind.memory
        if has_faded or not is_enemy(mind, bodies[contact.who]):
            contact.who = NOBODY
        elif contact.awareness >= 1:
            remoteness = remoteness_of(contact, here, now)
            remoteness *= _KEPT if contact.who == mind.target else 1.0
            remoteness *= _FAVOURED if contact.who == mind.favourite else 1.0
            if contact.who == mind.menace and now - mind.menaced_at < _MENACE_SECONDS:
                remoteness *= _MENACING
            if not contact.is_seen and (
                distance_between(load(contact.feet), here) > _UPON_IT or now - contact.sensed_at > 1
            ):
                remoteness += _OUT_OF_SIGHT
            if remoteness < least:
                best, least = slot, remoteness
    return best


@inline
def _note_target(bodies: Rows, mind: Any, contact: Any, row: int, brief: Floats) -> None:
    other = bodies[contact.who]
    aim = plus(load(contact.feet), load(other.up), other.tallest * CHEST)
    if contact.is_seen:
        aim = plus(plus(load(other.feet), load(contact.aim)), load(other.velocity), -_AIM_LAG)
    store(brief[4:7], load(contact.feet))
    store(brief[7:10], (other.tallest, other.radius, other.shell))
    store(brief[10:13], aim)
    if mind.faces_target:
        store(bodies[row].look, aim)
        bodies[row].has_look = True


@inline
def _settle(bodies: Rows, mind: Any, contacts: Rows, row: int, now: float, brief: Floats) -> bool:
    """Returns whether the NPC has urgent news."""
    slot, body = _choose_target(bodies, mind, contacts, row, now), bodies[row]
    contact = contacts[row, max(slot, 0)]
    mind.target = NOBODY if slot == NOBODY else contact.who
    is_urgent = mind.target != brief[0]
    if is_urgent or not contact.is_seen:
        mind.has_shot = False
    if slot != NOBODY:
        if is_urgent and contact.is_seen:
            mind.look_at = now  # It needs a look to know if it has a shot.
        if is_urgent or distance_between(load(contact.feet), load(mind.told_feet)) > _URGENT_MOVE:
            is_urgent = True
            store(mind.told_feet, load(contact.feet))
        _note_target(bodies, mind, contact, row, brief)
    is_urgent |= mind.has_shot != (brief[1] > 0) or mind.suppression > DUCKS_AT >= brief[2]
    brief[0], brief[1], brief[2], brief[3] = (
        mind.target,
        mind.has_shot,
        mind.suppression,
        now - contact.sensed_at,
    )
    store(brief[13:16], load(body.feet))
    store(brief[16:19], load(body.up))
    brief[19] = muzzle_height(body.height, body.tallest)
    return bool(is_urgent or (mind.has_new_noise and slot == NOBODY))


@kernel
def settle(tables: tuple[Rows, Rows, Rows], briefs: Floats, clock: tuple[float, float], news: Ints) -> int:
    """Takes the bodies, minds and contacts, and (now, seconds). Returns the count of its rows of news."""
    (bodies, minds, contacts), (now, seconds) = tables, clock
    calming, count = math.exp(-seconds / _CALMING_SECONDS), 0
    for row in range(len(minds)):
        mind = minds[row]
        if not mind.is_on:
            continue
        mind.suppression *= calming
        flags = URGENT * _settle(bodies, mind, contacts, row, now, briefs[row]) + HEARD * mind.has_new_noise
        has_changed, mind.has_new_noise = False, False
        for slot in range(CONTACTS):
            contact = contacts[row, slot]
            is_known = contact.who != NOBODY and contact.awareness >= 1
            code = news[count, 3 + slot] = 2 * contact.who + contact.is_seen if is_known else NOBODY
            has_changed, contact.told = has_changed or code != contact.told, code
        if flags or has_changed:
            news[count, 0], news[count, 1], news[count, 2] = row, mind.target, flags
            count += 1
    return count
