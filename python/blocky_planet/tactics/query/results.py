"""What a search gives: a candidate as a whole point, with how to stand and shoot there."""

from typing import Any, NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inner
from blocky_planet.tactics.body import half_width
from blocky_planet.tactics.generation.scan import describe
from blocky_planet.tactics.points import Fire, Points
from blocky_planet.tactics.query.case import IMPROVISED, RECKLESS, Case
from blocky_planet.tactics.query.outline import BARELY_HIDDEN, HIDDEN, exposure, grade
from blocky_planet.tactics.query.shots import BARELY_CLEAR, find_line
from blocky_planet.tactics.query.trial import survey
from blocky_planet.tactics.scene import Scene
from blocky_planet.util.vec3 import load, minus, plus, store

_LEFT, _RIGHT = int(Fire.LEFT), int(Fire.RIGHT)
# A body of which more than this is seen stands in the open.
_IN_THE_OPEN = 0.5


class Shot(NamedTuple):
    """One line of fire: the way of firing, where the NPC stands for it, and the two ends of the line."""

    side: str
    peek: Triple
    muzzle: Triple
    target: Triple


class Choice(NamedTuple):
    """A point that passed, where the NPC is to stand on it, and how to stand and shoot there."""

    point: np.void
    score: float
    crouch: bool
    exposure: float
    shot: Shot | None
    is_improvised: bool
    is_reckless: bool
    """Whether the way there runs past a threat."""


class Score(NamedTuple):
    """One part of a point's score, which is the sum of each weight times its value."""

    name: str
    weight: float
    value: float


Stance = tuple[bool, float, int, Triple, Triple, Triple]
"""Whether to crouch, the exposure, and a shot's Fire flag (0 for none), peek, muzzle and target."""
_NOWHERE = 0.0, 0.0, 0.0
NO_STANCE = False, -1.0, 0, _NOWHERE, _NOWHERE, _NOWHERE


def shot_of(stance: Stance) -> Shot | None:
    _, seen, way, peek, muzzle, target = stance
    side = "left" if way & _LEFT else "right" if way & _RIGHT else "over"
    return Shot("open" if seen > _IN_THE_OPEN else side, peek, muzzle, target) if way else None


@inner
def complete(scene: Scene, case: Case, points: Points, candidate: Any, spot: Any, result: Points) -> Stance:
    """Writes a candidate's point as the result's one row."""
    point, body, kind = result[0], case.body, int(case.rules[0].shield)
    feet, may_stand = load(candidate.position), True
    if candidate.is_as_stored:
        result[0] = points[candidate.row]
        shift, may_stand = minus(feet, load(point.position)), point.standing
        store(point.position, feet)
        store(point.peek_left, plus(load(point.peek_left), shift))
        store(point.peek_right, plus(load(point.peek_right), shift))
    else:
        is_beside = survey(scene, case, feet, spot)
        describe(scene, body, spot, point)
        point.id, point.hinted, point.weight, point.tags = (
            candidate.id,
            False,
            candidate.weight,
            candidate.tags,
        )
        point.height *= is_beside

    # Standing is worth no loss of safety, so it must be hidden as well as the crouch was.
    hiding = candidate.tiers % RECKLESS if case.rules[0].hidden else BARELY_HIDDEN
    stands, seen = may_stand or case.rules[0].standing != 0, 0.0
    for threat in range(len(case.threats) if not (case.rules[0].standing and case.rules[0].hidden) else 0):
        eye, outline = load(case.threats[threat].eye), (feet, half_width(body), body.height)
        stands = stands and grade(scene, kind, eye, outline, 0.0)[0] <= min(hiding, BARELY_HIDDEN)
    for threat in range(len(case.threats) if hiding != HIDDEN else 0):
        outline = feet, half_width(body), body.height if stands else body.crouch_height
        seen = max(seen, exposure(scene, kind, load(case.threats[threat].eye), outline))
    point.standing = stands

    # A place that was made for its shot is where that shot is taken from.
    is_for_shot = (
        candidate.row == IMPROVISED and not case.rules[0].hidden and not case.rules[0].fire_from_side
    )
    line = find_line(
        scene, case, feet, load(point.facing), 0 if is_for_shot else int(point.fire), not point.hinted
    )
    if line.quality >= BARELY_CLEAR:
        point.fire |= line.way
        if line.way & (_LEFT | _RIGHT):
            store(point.peek_left if line.way & _LEFT else point.peek_right, line.peek)
    return (
        not stands,
        seen,
        line.way if line.quality >= BARELY_CLEAR else 0,
        line.peek,
        line.muzzle,
        line.target,
    )
