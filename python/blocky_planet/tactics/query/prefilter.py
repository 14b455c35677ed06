"""The conditions and scores that need no ray. They give every point the best score that it could have."""

import math
from typing import Any

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics.points import Fire, Points
from blocky_planet.tactics.query.case import (
    DISTANCE,
    FACING,
    FAILED,
    FLANK,
    HINT,
    PROTECTION,
    RANGE,
    STEADINESS,
    TIER,
    UNREACHED,
    Candidates,
    Case,
    PackedCase,
    unpacked,
)
from blocky_planet.tactics.query.rules import Move, Need, Verdict
from blocky_planet.util.arrays import Ints
from blocky_planet.util.vec3 import cross, distance_between, dot, length, level, load, minus, store

IN_RUNNING = int(Verdict.OUTSCORED)
_OVER, _SIDES = int(Fire.OVER), int(Fire.LEFT | Fire.RIGHT)
_CLOSER, _FARTHER = float(Move.CLOSER), float(Move.FARTHER)
_REQUIRED, _FORBIDDEN = float(Need.REQUIRED), float(Need.FORBIDDEN)
# An advance or a retreat of less than this is not worth leaving cover for.
_LEAST_MOVE = 2.0


@inline
def verdict_on_fire(rules: Any, fire: int) -> int:
    if rules.fire_over == _REQUIRED and not fire & _OVER:
        return Verdict.CANNOT_FIRE_OVER.value
    if rules.fire_over == _FORBIDDEN and fire & _OVER:
        return Verdict.CAN_FIRE_OVER.value
    if rules.fire_from_side and not fire & _SIDES:
        return Verdict.CANNOT_FIRE_FROM_SIDE.value
    return IN_RUNNING


@inline
def _verdict_on_kind(rules: Any, point: Any) -> int:
    if rules.standing and not point.standing:
        return Verdict.TOO_LOW.value
    verdict = verdict_on_fire(rules, point.fire)
    if verdict == IN_RUNNING and rules.line_of_fire and not point.fire & (_SIDES | _OVER):
        return Verdict.CANNOT_FIRE.value
    return verdict


@inline
def weigh(case: Case, candidate: Any, position: Triple) -> int:
    """Puts a candidate at a position, and gives the verdict of the conditions that depend on that."""
    rules, target = case.rules[0], case.threats[0]
    store(candidate.position, position)
    straight = distance_between(position, case.start)
    candidate.walk = straight + candidate.detour
    if straight > rules.max_distance:
        return Verdict.TOO_FAR.value
    if candidate.tags & case.required_tags != case.required_tags or candidate.tags & case.excluded_tags:
        return Verdict.WRONG_TAGS.value
    from_target, npc_from_target = minus(position, load(target.eye)), minus(case.start, load(target.eye))
    distance = length(from_target)
    gain = length(npc_from_target) - distance
    if distance > rules.max_threat_distance:
        return Verdict.THREAT_TOO_FAR.value
    if (rules.move == _CLOSER and gain < _LEAST_MOVE) or (rules.move == _FARTHER and gain > -_LEAST_MOVE):
        return Verdict.WRONG_WAY.value
    flank = 0.0
    if rules.min_flank_angle or rules.flank_weight:
        here, there = level(npc_from_target, load(target.up)), level(from_target, load(target.up))
        flank = math.atan2(length(cross(here, there)), dot(here, there))
        if flank < rules.min_flank_angle:
            return Verdict.NOT_FLANKING.value
    for threat in range(len(case.threats) if rules.min_threat_distance else 0):
        if distance_between(load(case.threats[threat].eye), position) < rules.min_threat_distance:
            return Verdict.THREAT_TOO_NEAR.value
    parts = candidate.parts
    parts[DISTANCE] = 1 - candidate.walk / rules.max_distance
    parts[RANGE] = 1 - abs(distance - rules.preferred_range) / rules.max_distance
    parts[FLANK], parts[HINT] = min(flank / (math.pi / 2), 1.0), candidate.weight - 1
    parts[PROTECTION] = parts[FACING] = parts[STEADINESS] = 1.0
    candidate.tiers = 0
    return IN_RUNNING


@inline
def fail(candidate: Any, verdict: int) -> None:
    candidate.verdict, candidate.state, candidate.merit = verdict, FAILED, -math.inf


@inline
def settle(case: Case, candidate: Any, verdict: int) -> None:
    """Notes a verdict, and adds up the score of a candidate that is still in the running."""
    if verdict != IN_RUNNING:
        fail(candidate, verdict)
        return
    rules, parts = case.rules[0], candidate.parts
    score = rules.distance_weight * parts[DISTANCE] + rules.protection_weight * parts[PROTECTION]
    score += rules.facing_weight * parts[FACING] + rules.range_weight * parts[RANGE]
    score += rules.flank_weight * parts[FLANK] + rules.hint_weight * parts[HINT]
    score += rules.steadiness_weight * parts[STEADINESS] + case.dear_weight
    # A last resort gets no path, so all of its way counts as seen.
    score -= rules.exposure_weight * (1 - parts[DISTANCE]) * (candidate.tiers > 0)
    candidate.verdict, candidate.merit = verdict, score - TIER * candidate.tiers


@inline
def note_walk(rules: Any, candidate: Any, walk: float) -> None:
    """Scores a candidate by what a flood has found."""
    straight = candidate.walk - candidate.detour
    candidate.detour, share = max(walk - straight, 0.0), candidate.parts[DISTANCE]
    candidate.walk, candidate.has_moved = straight + candidate.detour, False
    candidate.parts[DISTANCE] = 1 - candidate.walk / rules.max_distance
    weight = rules.distance_weight + rules.exposure_weight * (candidate.tiers > 0)
    candidate.merit += weight * (candidate.parts[DISTANCE] - share)


@inline
def _sift_one(case: Case, point: Any, candidate: Any) -> None:
    candidate.state, candidate.detour, candidate.has_moved = UNREACHED, 0.0, False
    candidate.id, candidate.weight, candidate.tags = point.id, point.weight, point.tags
    candidate.is_as_stored = case.is_human_sized or point.hinted
    verdict = weigh(case, candidate, load(point.position))
    if verdict == IN_RUNNING and candidate.is_as_stored:
        verdict, candidate.parts[PROTECTION] = _verdict_on_kind(case.rules[0], point), point.protection
    settle(case, candidate, verdict)


@kernel
def sift(packed: PackedCase, points: Points, rows: Ints, candidates: Candidates) -> int:
    """Makes a candidate of each stored point in range, and returns how many there are."""
    case, count = unpacked(packed), 0
    for index in range(len(rows)):
        point = points[rows[index]]
        if distance_between(load(point.position), case.start) <= case.rules[0].max_distance:
            candidates[count].row = rows[index]
            _sift_one(case, point, candidates[count])
            count += 1
    return count
