"""Lines of fire from a place to the first threat: over the cover, or from a step to either side."""

from typing import NamedTuple

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.tactics import body as human
from blocky_planet.tactics.body import crouched, side_step, standing
from blocky_planet.tactics.generation.probes import is_clear
from blocky_planet.tactics.points import Fire
from blocky_planet.tactics.query.case import Case
from blocky_planet.tactics.query.outline import MARGIN, THIN_MARGIN
from blocky_planet.tactics.query.sliding import stand_at
from blocky_planet.tactics.query.threats import GROUND_WITHIN, count_parts, heading, part_of
from blocky_planet.tactics.scene import Scene, is_blocked, up_at
from blocky_planet.tactics.stops import EITHER, SOLID
from blocky_planet.util.vec3 import (
    cross,
    distance_between,
    dot,
    length,
    level,
    load,
    load_row,
    minus,
    plus,
    scaled,
    unit,
)

BLOCKED, NPC_IN_THE_WAY, BARELY_CLEAR, CLEAR = range(4)

_LEFT, _RIGHT, _OVER = int(Fire.LEFT), int(Fire.RIGHT), int(Fire.OVER)
_CROUCHED = int(Fire.LEFT_CROUCHED | Fire.RIGHT_CROUCHED)
_STANDING_SIDES = int(Fire.LEFT_STANDING), int(Fire.RIGHT_STANDING)
_CROUCHED_SIDES = int(Fire.LEFT_CROUCHED), int(Fire.RIGHT_CROUCHED)
# The ways to take an aimed shot, best first: those that a point has, and then those square to the threat.
_WAYS = (*_STANDING_SIDES, _OVER, *_CROUCHED_SIDES, _OVER, *(_STANDING_SIDES + _CROUCHED_SIDES) * 2)
_KNOWN_WAYS, _SHORT_WAYS = 5, 10
LONG_STEP = 1.45
_NPC_CLEARANCE = human.RADIUS + 0.15
_NPC_SPHERES = 5
# Positions this close to the threat's, seen from above, are the threat itself.
_SAME_NPC = 0.5


class Line(NamedTuple):
    """A line of fire, how clear it is, and the Fire flag of the way to take it."""

    quality: int
    way: int
    peek: Triple
    muzzle: Triple
    target: Triple


@inline
def _hits_npc(scene: Scene, case: Case, muzzle: Triple, target: Triple) -> bool:
    reach, threat = distance_between(muzzle, target), case.threats[0]
    direction = unit(minus(target, muzzle), (1.0, 0.0, 0.0))
    for npc in range(len(case.npcs)):
        feet = load_row(case.npcs, npc)
        up, from_threat = up_at(scene, feet), minus(feet, load(threat.eye))
        if length(level(from_threat, up)) < _SAME_NPC and abs(dot(from_threat, up)) < max(
            GROUND_WITHIN, threat.height
        ):
            continue
        for sphere in range(1, _NPC_SPHERES + 1):
            center = minus(plus(feet, up, human.HEIGHT * sphere / (_NPC_SPHERES + 1)), muzzle)
            nearest = min(max(dot(center, direction), 0.0), reach)
            if length(plus(center, direction, -nearest)) < _NPC_CLEARANCE:
                return True
    return False


@inline
def _short_of(case: Case, muzzle: Triple, target: Triple) -> Triple:
    """A line ends before the threat's own collider."""
    shell = min(case.threats[0].shell, distance_between(muzzle, target))
    return plus(target, unit(minus(muzzle, target), (0.0, 0.0, 0.0)), shell)


@inner
def sees_target(scene: Scene, case: Case, muzzle: Triple) -> bool:
    for part in range(count_parts(case.threats[0])):
        if not is_blocked(
            scene, EITHER, muzzle, _short_of(case, muzzle, part_of(case.threats[0], part, muzzle))
        ):
            return True
    return False


@inner
def _quality(scene: Scene, case: Case, muzzle: Triple, target: Triple) -> int:
    """Tests the line itself, and three round it."""
    end, up = _short_of(case, muzzle, target), up_at(scene, muzzle)
    if is_blocked(scene, EITHER, muzzle, end):
        return BLOCKED
    side, quality = cross(heading(muzzle, target, up), up), CLEAR
    for across in range(-1, 2):
        shift = plus(scaled(side, 1.0 * across), up, -1.0 if across else 1.0)
        while True:
            margin = MARGIN if quality == CLEAR else THIN_MARGIN
            if not is_blocked(scene, EITHER, plus(muzzle, shift, margin), plus(end, shift, margin)):
                break
            if quality == BARELY_CLEAR:
                return BLOCKED
            quality = BARELY_CLEAR
    return NPC_IN_THE_WAY if _hits_npc(scene, case, muzzle, target) else quality


@inner
def find_line(
    scene: Scene, case: Case, feet: Triple, facing: Triple, known: int, may_improvise: bool
) -> Line:
    """The first clear line, or else the best. `known` has the ways that a point has, square to its facing."""
    body, threat, up = case.body, case.threats[0], up_at(scene, feet)
    chest = plus(feet, up, crouched(body, human.CROUCHED_CHEST))
    best = Line(BLOCKED, 0, feet, plus(feet, up, standing(body, human.MUZZLE_STANDING)), load(threat.eye))
    for option in range(len(_WAYS) if may_improvise else _KNOWN_WAYS):
        way = _WAYS[option] & int(case.rules[0].ways_to_fire)
        # With no cover to keep to, a place beside this one is a candidate of its own.
        if not (way & known if option < _KNOWN_WAYS else way and (way == _OVER or case.rules[0].hidden)):
            continue
        peek = feet
        if way != _OVER:
            ahead = facing if option < _KNOWN_WAYS else heading(feet, load(threat.eye), up)
            sideways = scaled(cross(ahead, up), -1.0 if way & _LEFT else 1.0)
            step = side_step(body) * (1.0 if option < _SHORT_WAYS else LONG_STEP)
            if not is_clear(scene, SOLID, chest, sideways, step):
                continue
            peek, can_stand = stand_at(scene, body, plus(feet, sideways, step))
            if not can_stand:
                continue
        height = (
            crouched(body, human.MUZZLE_CROUCHED)
            if way & _CROUCHED
            else standing(body, human.MUZZLE_STANDING)
        )
        muzzle = plus(peek, up_at(scene, peek), height)
        for part in range(count_parts(threat)):
            target = part_of(threat, part, muzzle)
            quality = _quality(scene, case, muzzle, target)
            if quality > best.quality:
                best = Line(quality, way, peek, muzzle, target)
            if quality == CLEAR:
                return best
    return best
