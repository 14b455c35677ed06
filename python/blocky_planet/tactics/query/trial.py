"""Tries candidates with rays, best first. One that is seen where it stands may slide to where it is not."""

import math
from typing import Any

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.tactics import body as human
from blocky_planet.tactics.body import crouched, half_width, standing
from blocky_planet.tactics.claims import OFFERED, RESERVED, Claim, rival_claim
from blocky_planet.tactics.generation.probes import REACH, STEEPEST_FLOOR, turn
from blocky_planet.tactics.generation.scan import measure_protection
from blocky_planet.tactics.generation.spot_tests import find_obstacle, measure_stance, try_sides
from blocky_planet.tactics.points import Fire, Points
from blocky_planet.tactics.query.case import (
    FACING,
    IMPROVISED,
    PROTECTION,
    RECKLESS,
    STEADINESS,
    Candidates,
    Case,
)
from blocky_planet.tactics.query.outline import BARELY_HIDDEN, SEEN, grade, holds_aside
from blocky_planet.tactics.query.prefilter import IN_RUNNING, fail, settle, verdict_on_fire, weigh
from blocky_planet.tactics.query.rules import Verdict
from blocky_planet.tactics.query.shots import BARELY_CLEAR, BLOCKED, find_line
from blocky_planet.tactics.query.sliding import hug, make_room, slide, stand_at
from blocky_planet.tactics.query.threats import heading
from blocky_planet.tactics.scene import Scene, fits, is_blocked, trace, up_at
from blocky_planet.tactics.stops import SOLID
from blocky_planet.tactics.zones import effect_at
from blocky_planet.util.vec3 import (
    cross,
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

_NEAR_OBSTACLE, _OBSTACLE_REACH = 1.5, 3.0
# A point whose wall is behind it gains nothing by sliding.
_LEAST_FACING = -0.35
# An NPC that is near a threat already may come this much nearer still.
NEARER = 0.75
_STEP, _LEVEL = 1.6, 0.05
_SIDES = int(Fire.LEFT | Fire.RIGHT)
_IMPROVISED_IDS = 1 << 48
_WORTH_SLIDING = Verdict.EXPOSED.value, Verdict.NO_ROOM.value, IN_RUNNING
_FIRST, _ALONG_OR_UP, _ACROSS = range(3)


@inline
def improvised_id(position: Triple) -> int:
    """It is the same whenever the place is found again, and is far above any id that a store gives."""
    mixed = 0
    for value in position:
        mixed = (mixed ^ math.floor(value * 50 + 0.37)) * 0x2545F4914F6CDD1D
    return _IMPROVISED_IDS | mixed >> 16 & _IMPROVISED_IDS - 1


@inline
def verdict_on_claims(case: Case, point_id: int, feet: Triple) -> int:
    rival = rival_claim(case.claims, Claim(case.holder, point_id, feet, case.body.radius))
    if rival == RESERVED and case.rules[0].unreserved:
        return Verdict.RESERVED.value
    return Verdict.JUST_OFFERED.value if rival == OFFERED else IN_RUNNING


@inline
def may_allow_way(scene: Scene, case: Case, feet: Triple) -> bool:
    """If the way must be straight, whether nothing stands on it at the height of the chest."""
    if not case.rules[0].straight_way:
        return True
    chest = standing(case.body, human.STANDING_CHEST)
    start, end = plus(case.start, up_at(scene, case.start), chest), plus(feet, up_at(scene, feet), chest)
    return not is_blocked(scene, SOLID, start, end)


@inner
def _allows_way(scene: Scene, case: Case, end: Triple) -> bool:
    """If the way must be straight, whether the body has a floor and room all along it, with no high step."""
    if not case.rules[0].straight_way:
        return True
    feet, body = case.start, case.body
    steps = int(distance_between(feet, end) / body.radius) + 1
    for left in range(steps, 0, -1):
        up = up_at(scene, feet)
        ahead, can_stand = stand_at(scene, body, plus(feet, level(minus(end, feet), up), 1 / left))
        # A slope may rise as much as it runs.
        rise, run = dot(minus(ahead, feet), up), length(level(minus(ahead, feet), up))
        if not can_stand or (left < steps and abs(rise) > run + _LEVEL):
            return False
        feet = ahead
    return distance_between(feet, end) < body.radius


@inline
def _clearance(case: Case, threat: Any) -> float:
    """How far a way must keep from a threat's feet."""
    return min(case.rules[0].threat_clearance, NEARER * distance_between(case.start, load(threat.feet)))


@inline
def _distance_to_leg(point: Triple, start: Triple, end: Triple) -> float:
    leg = minus(end, start)
    share = min(max(dot(minus(point, start), leg) / max(dot(leg, leg), 1e-12), 0.0), 1.0)
    return distance_between(plus(start, leg, share), point)


@inner
def survey(scene: Scene, case: Case, feet: Triple, spot: Any) -> bool:
    """Runs the stages of generation on a place, facing what hides it. Returns whether that is beside it."""
    body, up, eye = case.body, up_at(scene, feet), load(case.threats[0].eye)
    ahead, chest = heading(feet, eye, up), plus(feet, up, crouched(body, human.CROUCHED_CHEST))
    store(spot.position, feet)
    store(spot.up, up)
    spot.kind = int(case.rules[0].shield)
    hit = trace(scene, spot.kind, chest, ahead, _OBSTACLE_REACH)
    is_wall = 0 < hit.distance < math.inf and dot(hit.normal, up) < STEEPEST_FLOOR
    is_beside = False
    for is_square in (True, False):
        if not is_beside and (is_wall or not is_square):
            turn(spot, unit(level(scaled(hit.normal, -1.0), up), ahead) if is_square else ahead)
            is_beside = find_obstacle(scene, body, spot, False, 0.0)
    store(spot.position, feet)
    if not is_beside:
        hit = trace(scene, spot.kind, chest, unit(minus(eye, chest), ahead), distance_between(eye, chest))
        spot.material, spot.health = (hit.material, hit.health) if hit.distance < math.inf else (-1, math.inf)
    is_beside = measure_stance(scene, body, spot) and is_beside
    try_sides(scene, body, spot)
    measure_protection(scene, body, spot)
    return is_beside


@inner
def is_faced(scene: Scene, case: Case, feet: Triple, eye: Triple) -> bool:
    """Whether an obstacle close by lies towards an eye."""
    head = plus(feet, up_at(scene, feet), crouched(case.body, human.MUZZLE_CROUCHED))
    reach = _NEAR_OBSTACLE + case.body.radius - human.RADIUS
    near = plus(head, unit(minus(eye, head), (0.0, 0.0, 0.0)), reach)
    return is_blocked(scene, int(case.rules[0].shield), near, head)


@inline
def _hide(scene: Scene, case: Case, candidate: Any) -> tuple[int, int]:
    """Grades the hiding. Gives the verdict, and the threat from which the place hides worst."""
    rules, body, feet = case.rules[0], case.body, load(candidate.position)
    kind, worst, worst_grade = int(rules.shield), 0, -1
    outline = feet, half_width(body), body.height if rules.standing else body.crouch_height
    for index in range(len(case.threats) if rules.hidden else 0):
        graded = grade(scene, kind, load(case.threats[index].eye), outline, rules.max_exposure)[0]
        if graded == SEEN:
            return Verdict.EXPOSED.value, index
        if graded > worst_grade:
            worst, worst_grade = index, graded
    candidate.tiers = max(worst_grade, 0)
    faced, steady = 0, 0
    for index in range(len(case.threats)):
        eye = load(case.threats[index].eye)
        faced += rules.facing_weight != 0 and is_faced(scene, case, feet, eye)
        if not rules.steadiness_weight or holds_aside(scene, kind, eye, outline):
            steady += 1
        elif worst_grade <= 0:
            worst = index
    candidate.parts[FACING], candidate.parts[STEADINESS] = (
        faced / len(case.threats),
        steady / len(case.threats),
    )
    return IN_RUNNING, worst


@inline
def _shoot(scene: Scene, case: Case, points: Points, candidate: Any, spot: Any) -> int:
    """The conditions and scores that need the place's properties."""
    rules, feet = case.rules[0], load(candidate.position)
    facing, fire, is_hinted = (0.0, 0.0, 0.0), 0, False
    if candidate.is_as_stored:
        point = points[candidate.row]
        facing, fire, is_hinted = load(point.facing), int(point.fire), bool(point.hinted)
        candidate.parts[PROTECTION] = point.protection
    elif rules.protection_weight or rules.fire_over or rules.fire_from_side:
        survey(scene, case, feet, spot)
        facing, fire, candidate.parts[PROTECTION] = load(spot.facing), int(spot.fire), spot.protection
        if verdict_on_fire(rules, fire) != IN_RUNNING:
            return verdict_on_fire(rules, fire)
    if rules.line_of_fire:
        quality = find_line(scene, case, feet, facing, fire, not is_hinted).quality
        if quality < BARELY_CLEAR:
            return Verdict.NO_LINE_OF_FIRE.value if quality == BLOCKED else Verdict.NPC_IN_THE_WAY.value
        if quality == BARELY_CLEAR:
            candidate.tiers = max(candidate.tiers, BARELY_HIDDEN)
    return IN_RUNNING


@inline
def _mind_the_way(case: Case, candidate: Any) -> None:
    """A straight way past a threat is reckless. Any other is safe if it is too short to come near one."""
    feet, is_reckless = load(candidate.position), False
    candidate.safe_walk = math.inf
    for index in range(len(case.threats) if case.rules[0].threat_clearance else 0):
        threat, least = load(case.threats[index].feet), _clearance(case, case.threats[index])
        is_reckless |= _distance_to_leg(threat, case.start, feet) < least
        by_threat = distance_between(case.start, threat) + distance_between(threat, feet) - 2 * least
        candidate.safe_walk = min(candidate.safe_walk, by_threat)
    if is_reckless:
        candidate.tiers, candidate.safe_walk = candidate.tiers + RECKLESS, math.inf


@inline
def _judge(scene: Scene, case: Case, points: Points, candidate: Any, feet: Triple, spot: Any) -> int:
    """Judges a candidate at one place, and returns the threat to slide away from."""
    verdict, threat = weigh(case, candidate, feet), 0
    if candidate.row == IMPROVISED:
        candidate.id = improvised_id(feet)
    if verdict == IN_RUNNING:
        verdict = verdict_on_claims(case, candidate.id, feet)
    if verdict == IN_RUNNING:
        verdict, threat = _hide(scene, case, candidate)
    if verdict == IN_RUNNING:
        verdict = _shoot(scene, case, points, candidate, spot)
    if verdict == IN_RUNNING and not _allows_way(scene, case, feet):
        verdict = Verdict.NO_STRAIGHT_WAY.value
    if verdict == IN_RUNNING:
        _mind_the_way(case, candidate)
    settle(case, candidate, verdict)
    return threat


@inline
def _is_a_step(scene: Scene, case: Case, start: Triple, end: Triple) -> bool:
    """Whether a slide surely needs no flood. On a level, only the navigation mesh can say."""
    if not (scene.top and abs(length(start) - length(end)) < _LEVEL and distance_between(start, end) < _STEP):
        return False
    up, knee = up_at(scene, start), crouched(case.body, human.CROUCHED_CHEST)
    middle, has_room = stand_at(scene, case.body, scaled(plus(start, end), 0.5))
    is_level = has_room and abs(length(middle) - length(end)) < _LEVEL
    return is_level and not is_blocked(scene, SOLID, plus(start, up, knee), plus(end, up, knee))


@inline
def _is_hopeless(scene: Scene, case: Case, points: Points, candidate: Any) -> bool:
    """One or two rays rule out most stored points: those whose wall is behind them, or is looked over."""
    if not (case.rules[0].hidden and candidate.is_as_stored):
        return False
    point, kind, eye = points[candidate.row], int(case.rules[0].shield), load(case.threats[0].eye)
    head = plus(load(point.position), load(point.up), case.body.crouch_height)
    if is_blocked(scene, kind, eye, head):
        return False
    ahead = heading(head, eye, load(point.up))
    return dot(load(point.facing), ahead) <= _LEAST_FACING or is_blocked(
        scene, kind, plus(head, ahead, REACH), head
    )


@inner
def try_places(
    scene: Scene,
    case: Case,
    points: Points,
    candidates: Candidates,
    index: int,
    trials: Candidates,
    spot: Any,
) -> None:
    """Leaves the best of a candidate's places in the first row of `trials`."""
    body, kind, row = case.body, int(case.rules[0].shield), candidates[index].row
    base = load(candidates[index].position)
    up, eye = up_at(scene, base), load(case.threats[0].eye)
    facing = heading(base, eye, up) if row == IMPROVISED else load(points[row].facing)
    is_hinted = row != IMPROVISED and points[row].hinted
    height = body.height if case.rules[0].standing else body.crouch_height
    best, current = trials[0], trials[1]
    trials[0] = candidates[index]
    if _is_hopeless(scene, case, points, best):
        fail(best, Verdict.EXPOSED.value)
        return
    fail(best, Verdict.NO_ROOM.value)
    for attempt in range(_ACROSS + 1):
        feet, is_new = base, True
        if attempt == _FIRST:
            if not fits(scene, body, base):
                feet, is_new = make_room(scene, body, base, scaled(facing, -1.0))
        elif attempt == _ALONG_OR_UP and row == IMPROVISED:
            feet, is_new = hug(scene, body, kind, base, eye)
        elif attempt == _ACROSS and row != IMPROVISED and not points[row].fire & _SIDES:
            break
        else:
            ahead = facing if attempt == _ALONG_OR_UP else heading(base, eye, up)
            feet, is_new = slide(scene, body, kind, (base, height), cross(ahead, up), eye)
        has_moved = distance_between(feet, load(candidates[index].position)) > 0
        if is_new and not (has_moved and not is_hinted and effect_at(case.zones, feet)[0]):
            trials[1] = candidates[index]
            current.has_moved = has_moved and not _is_a_step(
                scene, case, load(candidates[index].position), feet
            )
            current.is_as_stored = current.is_as_stored and (is_hinted or not has_moved)
            eye = load(case.threats[_judge(scene, case, points, current, feet, spot)].eye)
            if attempt == _FIRST or current.merit > best.merit:
                trials[0] = trials[1]
            if attempt == _FIRST or row == IMPROVISED:
                base = feet
        is_flawless = (
            best.verdict == IN_RUNNING and best.tiers % RECKLESS == 0 and best.parts[STEADINESS] == 1
        )
        may_slide = (
            case.rules[0].hidden and not is_hinted and dot(facing, heading(base, eye, up)) > _LEAST_FACING
        )
        if is_flawless or not may_slide or best.verdict not in _WORTH_SLIDING:
            break
