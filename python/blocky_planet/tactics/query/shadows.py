"""Candidates that are not stored: places to stand that lie in the threats' shadow, or that have a shot."""

from typing import Any

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics import body as human
from blocky_planet.tactics.body import crouched, side_step, standing
from blocky_planet.tactics.ground import Ground
from blocky_planet.tactics.query.case import (
    CANDIDATE,
    FACING,
    IMPROVISED,
    STEADINESS,
    UNREACHED,
    UNTESTED,
    Candidates,
    Case,
    PackedCase,
    packed,
    unpacked,
)
from blocky_planet.tactics.query.outline import SIDE_STEP
from blocky_planet.tactics.query.prefilter import IN_RUNNING, note_walk, settle, weigh
from blocky_planet.tactics.query.shots import LONG_STEP, sees_target
from blocky_planet.tactics.query.threats import heading
from blocky_planet.tactics.query.trial import is_faced, may_allow_way, verdict_on_claims
from blocky_planet.tactics.scene import Scene, is_blocked, is_waiting, up_at
from blocky_planet.tactics.zones import effect_at
from blocky_planet.util.arrays import Floats, Ints, empty_rows
from blocky_planet.util.vec3 import cross, distance_between, load, load_row, plus

# A planet's store is locked for one slice at a time.
_SLICE = 512
_ONE_STEP = 1.0
_READ, _KEPT, _NEW = range(3)

Limits = tuple[float, float, float]
"""The radius and the walk within which places have been seen already, and the longest walk."""


def candidates_among(
    ground: Ground, case: Case, places: Floats, walks: Floats, limits: Limits
) -> tuple[Candidates, int]:
    """Of the places that are new and were reached, those that a few rays do not rule out, and of how many.

    A glance gives no walks, and its candidates are still to be reached.
    """
    if len(zones := case.zones):
        reaches = zones["radius"] + np.linalg.norm(zones["half_size"], axis=1) + case.rules["max_distance"][0]
        case = case._replace(zones=zones[np.linalg.norm(zones["center"] - case.start, axis=1) <= reaches])
    candidates, counts = empty_rows(len(places), CANDIDATE), np.zeros(3, np.int64)
    while counts[_READ] < len(places):
        ground.run(_keep_likely, packed(case), (places, walks), limits, candidates, counts)
    return candidates[: counts[_KEPT]], int(counts[_NEW])


@inline
def _may_hide(scene: Scene, case: Case, feet: Triple, up: Triple, is_thorough: bool) -> bool:
    """Whether the head is hidden, or may be after a step towards an obstacle."""
    body, kind = case.body, int(case.rules[0].shield)
    head = plus(feet, up, body.height if case.rules[0].standing else body.crouch_height)
    for threat in range(len(case.threats)):
        eye = load(case.threats[threat].eye)
        if not is_blocked(scene, kind, eye, head):
            ahead = plus(head, heading(feet, eye, up), _ONE_STEP)
            return is_thorough and threat == 0 and is_blocked(scene, kind, ahead, head)
    return True


@inline
def _may_shoot(scene: Scene, case: Case, feet: Triple, up: Triple) -> bool:
    body = case.body
    muzzle = plus(feet, up, standing(body, human.MUZZLE_STANDING))
    if sees_target(scene, case, muzzle):
        return True
    side = cross(heading(feet, load(case.threats[0].eye), up), up)
    for way in range(4 if case.rules[0].hidden else 0):
        step = side_step(body) * (LONG_STEP if way & 1 else -LONG_STEP)
        start = muzzle if way < 2 else plus(feet, up, crouched(body, human.MUZZLE_CROUCHED))
        if sees_target(scene, case, plus(start, side, step)):
            return True
    return False


@inline
def _lower_the_bound(scene: Scene, case: Case, candidate: Any, up: Triple) -> None:
    """Few of these places are tried, so it pays to know which can have no full score."""
    rules, feet, eye = case.rules[0], load(candidate.position), load(case.threats[0].eye)
    share = 1 / len(case.threats)
    if rules.facing_weight and not is_faced(scene, case, feet, eye):
        candidate.parts[FACING] -= share
        head, aside = plus(feet, up, case.body.crouch_height), cross(heading(feet, eye, up), up)
        for step in (-SIDE_STEP, SIDE_STEP):
            if rules.steadiness_weight and not is_blocked(
                scene, int(rules.shield), plus(eye, aside, step), head
            ):
                candidate.parts[STEADINESS] -= share
                return


@kernel
def _keep_likely(
    scene: Scene,
    given: PackedCase,
    flooded: tuple[Floats, Floats],
    limits: Limits,
    candidates: Candidates,
    counts: Ints,
) -> None:
    case, (places, walks), (searched, walked, limit) = unpacked(given), flooded, limits
    for row in range(counts[_READ], min(counts[_READ] + _SLICE, len(places))):
        feet, candidate = load_row(places, row), candidates[counts[_KEPT]]
        is_kept = is_new = distance_between(feet, case.start) > searched
        if len(walks):
            is_kept = is_new = walks[row] <= limit and (is_new or walks[row] > walked)
        if is_kept:
            is_forbidden, candidate.weight, candidate.tags = effect_at(case.zones, feet)
            up, candidate.detour = up_at(scene, feet), 0.0
            is_kept = (
                not is_forbidden
                and weigh(case, candidate, feet) == IN_RUNNING
                and (not case.rules[0].hidden or _may_hide(scene, case, feet, up, len(walks) > 0))
                and (not case.rules[0].line_of_fire or _may_shoot(scene, case, feet, up))
                and may_allow_way(scene, case, feet)
                and verdict_on_claims(case, 0, feet) == IN_RUNNING
            )
            if is_kept:
                _lower_the_bound(scene, case, candidate, up)
                candidate.id, candidate.row, candidate.is_as_stored = 0, IMPROVISED, False
                candidate.state, candidate.has_moved = UNTESTED if len(walks) else UNREACHED, False
                settle(case, candidate, IN_RUNNING)
                if len(walks):
                    note_walk(case.rules[0], candidate, walks[row])
            if is_waiting(scene):
                return
        counts[_READ], counts[_KEPT] = row + 1, counts[_KEPT] + is_kept
        counts[_NEW] += is_new
