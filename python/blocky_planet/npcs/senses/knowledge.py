"""What each NPC knows of its enemies. It learns only by seeing, by hearing, and from its squad."""

import math
from typing import Any

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.npcs.roster import NOBODY, Roster, Rows, Table
from blocky_planet.util.arrays import Ints
from blocky_planet.util.vec3 import distance_between, load, plus, store

CONTACTS = 4
"""How many enemies one NPC keeps in mind."""
CONTACT = np.dtype(
    [
        ("who", np.int64),
        ("feet", np.float64, 3),  # the last known position
        ("aim", np.float64, 3),  # from its feet to the part that last showed
        ("sensed_at", np.float64),
        ("awareness", np.float64),  # under 1, it has been glimpsed but not yet noticed
        ("is_seen", np.bool_),
    ],
    align=True,
)
MIND = np.dtype(
    [
        ("enemy_groups", np.int64),
        ("sight_range", np.float64),
        ("least_cosine", np.float64),  # of the level angle from its forward, for what it can see
        ("notice_time", np.float64),
        ("hearing", np.float64),
        ("memory", np.float64),
        ("next_mate", np.int64),  # a squad is a ring of rows
        ("favourite", np.int64),  # the enemy that its squad would have it shoot at
        ("target", np.int64),
        ("slot", np.int64),  # of its target, among its contacts
        ("look_at", np.float64),
        ("looked_at", np.float64),
        ("looks", np.int64),
        ("suppression", np.float64),
        ("noise", np.float64, 3),
        ("noise_at", np.float64),
        ("signature", np.int64),  # changes with anything that is worth a signal
        ("is_on", np.bool_),
        ("has_shot", np.bool_),
        ("has_new_noise", np.bool_),
        ("faces_target", np.bool_),
    ],
    align=True,
)

# An enemy out of sight counts as this many metres farther, and more for each second since it was sensed.
_UNSEEN, _PER_SECOND = 12.0, 4.0
# A new enemy takes another's place only if it is this much more pressing, or the two would swap for ever.
_KEPT, _FAVOURED = 0.7, 0.6
_CALMING_SECONDS = 2.0
_CHEST = 0.67


def add_tables(roster: Roster) -> tuple[Table, Table]:
    """The minds, and the contacts of each."""
    rows = {"next_mate": NOBODY, "favourite": NOBODY, "target": NOBODY, "noise_at": -math.inf}
    return roster.add_table(MIND, **rows), roster.add_table(np.dtype((CONTACT, CONTACTS)), who=NOBODY)


@inline
def is_enemy(mind: Any, body: Any) -> bool:
    return bool(body.is_here and body.groups & mind.enemy_groups != 0)


@inline
def slot_of(contacts: Rows, row: int, who: int) -> int:
    for slot in range(CONTACTS):
        if contacts[row, slot].who == who:
            return slot
    return NOBODY


@inline
def _remoteness(distance: float, is_seen: bool, age: float) -> float:
    return distance if is_seen else distance + _UNSEEN + _PER_SECOND * age


@inline
def _remoteness_of(contact: Any, here: Triple, now: float) -> float:
    return _remoteness(distance_between(load(contact.feet), here), contact.is_seen, now - contact.sensed_at)


@inner
def make_room(
    bodies: Rows, contacts: Rows, row: int, who: int, news: tuple[Triple, bool, float, float]
) -> int:
    """The enemy's slot, or NOBODY if others press more. `news` is where it was, if seen, when, and now."""
    feet, is_seen, sensed_at, now = news
    slot, here = slot_of(contacts, row, who), load(bodies[row].feet)
    if slot != NOBODY:
        return slot
    worst = _remoteness(distance_between(feet, here), is_seen, now - sensed_at) / _KEPT
    for other in range(CONTACTS):
        contact = contacts[row, other]
        remoteness = math.inf if contact.who == NOBODY else _remoteness_of(contact, here, now)
        if remoteness > worst:
            slot, worst = other, remoteness
    if slot != NOBODY:
        contact = contacts[row, slot]
        contact.who, contact.sensed_at, contact.awareness, contact.is_seen = who, -math.inf, 0.0, False
        store(contact.aim, plus((0.0, 0.0, 0.0), load(bodies[who].up), bodies[who].tallest * _CHEST))
    return slot


@inner
def learn(bodies: Rows, contacts: Rows, row: int, who: int, news: tuple[Triple, float, float]) -> None:
    """Tells an NPC of an enemy that it need not see. `news` is where that was, when, and the time now."""
    feet, sensed_at, now = news
    slot = make_room(bodies, contacts, row, who, (feet, False, sensed_at, now))
    if slot != NOBODY:
        contact = contacts[row, slot]
        contact.awareness = 1.0
        if sensed_at > contact.sensed_at:
            contact.sensed_at = sensed_at
            store(contact.feet, feet)


@kernel
def tell(bodies: Rows, contacts: Rows, row: int, who: int, now: float) -> None:
    """Gives an NPC the place where somebody is now, even if it has to forget another for that."""
    if slot_of(contacts, row, who) == NOBODY:
        make_room(bodies, contacts, row, who, (load(bodies[row].feet), True, now, now))
    learn(bodies, contacts, row, who, (load(bodies[who].feet), now, now))


@inline
def _choose_target(bodies: Rows, mind: Any, contacts: Rows, row: int, now: float) -> int:
    """Forgets what is stale, picks the most pressing of the rest, and returns the signature of it all."""
    best, least, signature = NOBODY, math.inf, 0
    for slot in range(CONTACTS):
        contact = contacts[row, slot]
        if contact.who == NOBODY:
            continue
        has_faded = not contact.is_seen and now - contact.sensed_at > mind.memory
        if has_faded or not is_enemy(mind, bodies[contact.who]):
            contact.who = NOBODY
        elif contact.awareness >= 1:
            signature += (2 * contact.who + 1 + contact.is_seen) * (contact.who + 7919) ** 2
            remoteness = _remoteness_of(contact, load(bodies[row].feet), now)
            remoteness *= _KEPT if contact.who == mind.target else 1.0
            remoteness *= _FAVOURED if contact.who == mind.favourite else 1.0
            if remoteness < least:
                best, least = slot, remoteness
    target = NOBODY if best == NOBODY else contacts[row, best].who
    mind.has_shot = mind.has_shot and target == mind.target and contacts[row, max(best, 0)].is_seen
    mind.target, mind.slot = target, best
    return int(signature * 8191 + 2 * (target + 1) + mind.has_shot)


@kernel
def settle(bodies: Rows, minds: Rows, contacts: Rows, clock: tuple[float, float], changed: Ints) -> int:
    """Ends a step of (now, seconds). Lists the NPCs that have news, and returns how many there are."""
    now, seconds = clock
    calming, count = math.exp(-seconds / _CALMING_SECONDS), 0
    for row in range(len(minds)):
        mind, body = minds[row], bodies[row]
        if not mind.is_on:
            continue
        mind.suppression *= calming
        signature = _choose_target(bodies, mind, contacts, row, now)
        if mind.faces_target and mind.target != NOBODY:
            contact = contacts[row, mind.slot]
            feet = load(bodies[contact.who].feet) if contact.is_seen else load(contact.feet)
            store(body.look, plus(feet, load(contact.aim)))
            body.has_look = True
        if signature != mind.signature or mind.has_new_noise:
            mind.signature, changed[count] = signature, row
            count += 1
    return count
