"""What each NPC knows of its enemies. It learns only by seeing, by hearing, and from its squad."""

import math
from typing import Any

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.npcs.roster import NOBODY, Roster, Rows, Table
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
        ("told", np.int64),  # what the last news said of this slot
        ("is_seen", np.bool_),
    ],
    align=True,
)
MIND = np.dtype(
    [
        ("enemy_groups", np.int64),
        ("sight_range", np.float64),
        ("reach", np.float64),  # of its weapon
        ("least_cosine", np.float64),  # of the level angle from its forward, for what it can see
        ("notice_time", np.float64),
        ("hearing", np.float64),
        ("memory", np.float64),
        ("next_mate", np.int64),  # a squad is a ring of rows
        ("favourite", np.int64),  # the enemy that its squad would have it shoot at
        ("target", np.int64),
        ("told_feet", np.float64, 3),  # where its target was at the last urgent news
        ("menace", np.int64),  # the enemy that last shot at it
        ("menaced_at", np.float64),
        ("look_at", np.float64),
        ("looked_at", np.float64),
        ("looks", np.int64),
        ("suppression", np.float64),
        ("noise", np.float64, 3),
        ("noise_at", np.float64),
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
_KEPT = 0.7
CHEST = 0.67


def add_tables(roster: Roster) -> tuple[Table, Table]:
    """The minds, and the contacts of each."""
    rows = {
        "next_mate": NOBODY,
        "favourite": NOBODY,
        "target": NOBODY,
        "menace": NOBODY,
        "noise_at": -math.inf,
    }
    return roster.add_table(MIND, **rows), roster.add_table(
        np.dtype((CONTACT, CONTACTS)), who=NOBODY, told=NOBODY
    )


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
def remoteness_of(contact: Any, here: Triple, now: float) -> float:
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
        remoteness = math.inf if contact.who == NOBODY else remoteness_of(contact, here, now)
        if remoteness > worst:
            slot, worst = other, remoteness
    if slot != NOBODY:
        contact = contacts[row, slot]
        contact.who, contact.sensed_at, contact.awareness, contact.is_seen = who, -math.inf, 0.0, False
        store(contact.aim, plus((0.0, 0.0, 0.0), load(bodies[who].up), bodies[who].tallest * CHEST))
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
