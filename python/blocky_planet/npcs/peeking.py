"""What an NPC in cover can do about a target that has moved: whether it is sheltered, and how to fire."""

import math

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.tactics import body as human
from blocky_planet.tactics.body import Body, crouched, side_step, standing
from blocky_planet.tactics.query.shots import LONG_STEP
from blocky_planet.tactics.query.sliding import stand_at
from blocky_planet.tactics.query.threats import heading
from blocky_planet.tactics.scene import Scene, is_blocked, up_at
from blocky_planet.tactics.stops import BULLETS, EITHER, SOLID
from blocky_planet.util.vec3 import cross, distance_between, dot, minus, plus, unit

NO_WAY, OVER, LEFT, RIGHT = range(4)
EXPOSED, CROUCHED, STANDING = range(3)
Target = tuple[Triple, float, float]
"""Its feet, its height, and the shell of its own collider."""

_STRIDES = 8
# It goes this far past the first place with a shot, so that the target can move a little.
_SPARE = 0.12
_CHEST, _HEAD, _SHOULDER = 0.67, 0.9, 0.4
_LEVEL, _DEPTH_OF_COVER = 0.3, 1.5
# A crouching person's reach over cover.
_BLIND_HEIGHTS = (1.15, 1.35, 1.55)


@inner
def _has_line(scene: Scene, muzzle: Triple, target: Target, part: float) -> bool:
    feet, height, shell = target
    aim = plus(feet, up_at(scene, feet), height * part)
    return not is_blocked(scene, EITHER, muzzle, plus(aim, unit(minus(muzzle, aim), (0.0, 0.0, 0.0)), shell))


@inner
def _step_out(
    scene: Scene, body: Body, way: tuple[Triple, Triple], target: Target, aim: tuple[float, float]
) -> tuple[float, Triple]:
    """The shortest step from a place in a direction that has a line, for a muzzle's height and a part."""
    (home, sideways), (height, part) = way, aim
    up = up_at(scene, home)
    for stride in range(1, _STRIDES + 1):
        step = side_step(body) * LONG_STEP * stride / _STRIDES
        if _has_line(scene, plus(plus(home, sideways, step), up, height), target, part):
            knee = plus(home, up, crouched(body, human.CROUCHED_CHEST))
            feet, has_room = stand_at(scene, body, plus(home, sideways, step + _SPARE))
            is_open = has_room and not is_blocked(scene, SOLID, knee, plus(knee, sideways, step + _SPARE))
            if is_open and abs(dot(minus(feet, home), up)) < _LEVEL:
                return step, feet
    return math.inf, home


@kernel
def choose_peek(scene: Scene, body: Body, home: Triple, target: Target) -> tuple[int, Triple, bool]:
    """The way to fire, the place for the feet, and whether it stays crouched there."""
    up = up_at(scene, home)
    right = cross(heading(home, target[0], up), up)
    high = standing(body, human.MUZZLE_STANDING)
    low = min(crouched(body, human.MUZZLE_CROUCHED), standing(body, human.MUZZLE_CROUCHED))
    for part in (_CHEST, _HEAD):
        if _has_line(scene, plus(home, up, high), target, part):
            return OVER, home, False
        for height in (high, low):
            to_left, left_feet = _step_out(
                scene, body, (home, minus((0.0, 0.0, 0.0), right)), target, (height, part)
            )
            to_right, right_feet = _step_out(scene, body, (home, right), target, (height, part))
            if to_left < to_right:
                return LEFT, left_feet, height < high
            if to_right < math.inf:
                return RIGHT, right_feet, height < high
    return NO_WAY, home, False


@kernel
def blind_muzzle_height(scene: Scene, body: Body, home: Triple, target: Target) -> float:
    """How high a crouching NPC must hold its gun to fire over its cover, or 0 if it cannot."""
    for height in _BLIND_HEIGHTS:
        if _has_line(scene, plus(home, up_at(scene, home), standing(body, height)), target, _CHEST):
            return standing(body, height)
    return 0.0


@kernel
def can_suppress(scene: Scene, muzzle: Triple, aim: Triple) -> bool:
    """Whether a shot would get at least as far as the cover of somebody who hides there."""
    short = min(_DEPTH_OF_COVER, distance_between(muzzle, aim) / 2)
    return not is_blocked(scene, BULLETS, muzzle, plus(aim, unit(minus(muzzle, aim), (0.0, 0.0, 0.0)), short))


@kernel
def shelter_from(scene: Scene, body: Body, home: Triple, target: Target, kind: int) -> int:
    """In which stance a place keeps rays of a kind from a body's head, chest and shoulders."""
    up, (feet, height, shell) = up_at(scene, home), target
    eye = plus(feet, up_at(scene, feet), height * human.STANDING_HEAD / human.HEIGHT)
    eye = plus(eye, unit(minus(home, eye), up), shell)
    side = cross(heading(home, feet, up), up)
    for top, shelter in ((body.crouch_height, EXPOSED), (body.height, CROUCHED)):
        for across, share in ((0.0, _HEAD), (0.0, _CHEST), (-_SHOULDER, _CHEST), (_SHOULDER, _CHEST)):
            if not is_blocked(
                scene, kind, eye, plus(plus(home, up, top * share), side, across * body.radius)
            ):
                return shelter
    return STANDING
