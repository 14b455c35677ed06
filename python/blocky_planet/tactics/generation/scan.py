"""Stage 5 for one spot, and the rest of what is stored with a point. Only survivors cost this many rays."""

import math
from typing import Any

from blocky_planet.jit.decorators import inner
from blocky_planet.tactics import body as human
from blocky_planet.tactics.body import Body, half_width, standing
from blocky_planet.tactics.generation.probes import FIRE_RANGE, above, find_rim, is_clear, is_shielded
from blocky_planet.tactics.generation.spot_tests import head_height
from blocky_planet.tactics.points import OPENNESS_DIRECTIONS, Fire, Place
from blocky_planet.tactics.scene import Scene, trace
from blocky_planet.tactics.stops import EITHER, SIGHT, SOLID
from blocky_planet.util.vec3 import load, load_row, plus, scaled, store

OPENNESS_RANGE = 8.0
_SCAN_SIZE, _SCAN_MARGIN = 5, 0.2
_HEIGHT_STEP, _HEIGHT_STEPS = 0.27, 5
_BLIND_MUZZLE = 2.1
_BALCONY_OUT, _BALCONY_DROP = 1.6, 1.9
_OVER, _BLIND, _SIDES = int(Fire.OVER), int(Fire.BLIND), int(Fire.LEFT | Fire.RIGHT)
_WALL, _CORNER, _LEDGE, _BALCONY = map(int, (Place.WALL, Place.CORNER, Place.LEDGE, Place.BALCONY))


@inner
def measure_protection(scene: Scene, body: Body, spot: Any) -> None:
    """The blocked share of an even grid of rays over the NPC, in the tallest stance that is hidden."""
    blocked = 0
    for row in range(1, _SCAN_SIZE + 1):
        for column in range(_SCAN_SIZE):
            across = (half_width(body) + _SCAN_MARGIN) * (2 * column / (_SCAN_SIZE - 1) - 1)
            blocked += is_shielded(
                scene, spot, above(spot, head_height(body, spot) * row / _SCAN_SIZE, across)
            )
    spot.protection = blocked / _SCAN_SIZE**2


@inner
def describe(scene: Scene, body: Body, spot: Any, point: Any) -> None:
    """Fills in a point, but for what comes from hints. Its material is the ground's."""
    up, facing = load(spot.up), load(spot.facing)
    store(point.position, load(spot.position))
    store(point.facing, facing)
    store(point.up, up)
    store(point.peek_left, load_row(spot.peeks, 0))
    store(point.peek_right, load_row(spot.peeks, 1))
    point.id, point.standing, point.protection = spot.id, spot.standing, spot.protection
    point.material, point.health = spot.material, spot.health
    step = standing(body, _HEIGHT_STEP)
    rim = find_rim(scene, spot, above(spot, body.crouch_height), up, step, _HEIGHT_STEPS)
    point.height = body.crouch_height + min(rim, step * _HEIGHT_STEPS)
    for direction in range(OPENNESS_DIRECTIONS):
        angle = math.tau * direction / OPENNESS_DIRECTIONS
        heading = plus(scaled(facing, math.cos(angle)), load(spot.right), math.sin(angle))
        for stance in range(2):
            eye = above(spot, standing(body, human.STANDING_HEAD) if stance else body.crouch_height)
            point.openness[stance, direction] = trace(scene, SIGHT, eye, heading, OPENNESS_RANGE).distance

    aimed_height, blind_height = standing(body, human.MUZZLE_STANDING), standing(body, _BLIND_MUZZLE)
    muzzle = above(spot, aimed_height)
    fires_blind = spot.fire != 0 or (
        is_clear(scene, SOLID, muzzle, up, blind_height - aimed_height)
        and is_clear(scene, EITHER, above(spot, blind_height), facing, FIRE_RANGE)
    )
    point.fire = spot.fire | _BLIND * fires_blind
    beyond = plus(muzzle, facing, spot.depth + _BALCONY_OUT)
    if spot.fire & _OVER and is_clear(scene, SOLID, beyond, scaled(up, -1.0), aimed_height + _BALCONY_DROP):
        point.place = _BALCONY
    else:
        point.place = _LEDGE if spot.ledge else _CORNER if spot.fire & _SIDES else _WALL
