"""Stages 2 to 4 for one spot. Each fills in what it learns, and says whether the spot passes.

Heights are a HUMAN's, and are scaled to the body, since queries test places for other bodies too.
"""

import math
from typing import Any

from blocky_planet.jit.decorators import inline, inner
from blocky_planet.tactics import body as human
from blocky_planet.tactics.body import Body, crouched, half_width, side_step, standing
from blocky_planet.tactics.generation.probes import (
    FIRE_RANGE,
    REACH,
    STEEPEST_FLOOR,
    above,
    find_floor,
    is_clear,
    is_shielded,
    turn,
)
from blocky_planet.tactics.points import Fire
from blocky_planet.tactics.scene import Scene, trace
from blocky_planet.tactics.stops import EITHER, SOLID
from blocky_planet.util.vec3 import dot, level, load, plus, scaled, store, store_row, unit

_MOST_SKEW = math.cos(math.radians(30))
_CREASE = human.ARM + 0.01
_OVER = int(Fire.OVER)
_CROUCHED_FIRE = int(Fire.LEFT_CROUCHED), int(Fire.RIGHT_CROUCHED)
_STANDING_FIRE = int(Fire.LEFT_STANDING), int(Fire.RIGHT_STANDING)


@inline
def head_height(body: Body, spot: Any) -> float:
    return standing(body, human.STANDING_HEAD) if spot.standing else body.crouch_height


@inner
def find_obstacle(scene: Scene, body: Body, spot: Any, may_turn: bool, least_depth: float) -> bool:
    """Stage 2: is there a floor, and a wall on either side? A spot that may turn is squared to that wall."""
    up, facing, reach = load(spot.up), load(spot.facing), REACH + body.radius - human.RADIUS
    feet, is_on_floor, _ = find_floor(scene, load(spot.position), up)
    store(spot.position, feet)
    spot.depth = reach
    for turns in range(1 + int(may_turn)):
        heading = scaled(facing, 1.0 - 2 * turns)
        hit = trace(scene, spot.kind, above(spot, crouched(body, human.CROUCHED_CHEST)), heading, reach)
        if hit.distance == math.inf or dot(hit.normal, up) >= STEEPEST_FLOOR:
            continue
        if hit.distance <= least_depth:
            return False
        spot.depth, spot.material, spot.health = hit.distance, hit.material, hit.health
        if may_turn:
            squared = unit(level(scaled(hit.normal, -1.0), up), (0.0, 0.0, 0.0))
            is_near = dot(squared, heading) > _MOST_SKEW
            turn(spot, squared if is_near else heading)
            spot.depth *= dot(squared, heading) if is_near else 1.0
            # The wall's own edge has a better spot than one that had to turn round.
            spot.rank -= 1e4 * turns
        return is_on_floor
    return False


@inner
def measure_stance(scene: Scene, body: Body, spot: Any) -> bool:
    """Stage 3: does the obstacle hide a crouching NPC's head, and a standing one's?"""
    is_high_enough = is_shielded(scene, spot, above(spot, body.crouch_height))
    spot.standing = (
        is_high_enough
        and is_shielded(scene, spot, above(spot, standing(body, human.STANDING_HEAD)))
        and is_shielded(scene, spot, above(spot, standing(body, human.STANDING_CHEST)))
    )
    return is_high_enough


@inner
def avoids_kinks(scene: Scene, spot: Any) -> bool:
    """The start of stage 4. Most of a landscape is low creases, so two rays drop those before the rest."""
    chest, right = above(spot, human.CROUCHED_CHEST), load(spot.right)
    return bool(spot.standing) or (
        is_clear(scene, SOLID, chest, right, _CREASE)
        and is_clear(scene, SOLID, chest, scaled(right, -1.0), _CREASE)
    )


@inner
def avoids_hillsides(scene: Scene, spot: Any) -> bool:
    """Most low cover in a landscape cannot be fired over. Two rays drop it before `try_sides` would."""
    muzzle = above(spot, human.MUZZLE_STANDING)
    return (
        bool(spot.standing)
        or is_clear(scene, EITHER, muzzle, load(spot.facing), FIRE_RANGE)
        or is_shielded(scene, spot, muzzle)
    )


@inner
def hides_shoulders(scene: Scene, spot: Any) -> bool:
    """Whether the obstacle is as wide as an NPC. Where only its lower part is, one must crouch."""
    is_wide_enough = True
    for side in (-human.HALF_WIDTH, human.HALF_WIDTH):
        is_wide_enough = is_wide_enough and is_shielded(scene, spot, above(spot, human.CROUCHED_HEAD, side))
        spot.standing = spot.standing and is_shielded(scene, spot, above(spot, human.STANDING_CHEST, side))
    return is_wide_enough


@inner
def try_sides(scene: Scene, body: Body, spot: Any) -> bool:
    """Stage 4: steps out to each side, and notes every way to fire. False cover fails."""
    feet, up, facing, step = load(spot.position), load(spot.up), load(spot.facing), side_step(body)
    chest_height, muzzle_height = crouched(body, human.CROUCHED_CHEST), standing(body, human.MUZZLE_STANDING)
    chest, head = above(spot, chest_height), above(spot, standing(body, human.STANDING_HEAD))
    fire, is_in_crease, is_on_ledge, has_room = 0, False, False, True
    for side in range(2):
        sideways = scaled(load(spot.right), 2.0 * side - 1)
        low_room = trace(scene, SOLID, chest, sideways, step + body.radius).distance
        high_room = trace(scene, SOLID, head, sideways, step + body.radius).distance
        peek, has_floor, _ = find_floor(scene, plus(feet, sideways, step), up)
        ways = 0
        if has_floor and low_room == math.inf:
            if is_clear(
                scene, EITHER, plus(peek, up, crouched(body, human.MUZZLE_CROUCHED)), facing, FIRE_RANGE
            ):
                ways = _CROUCHED_FIRE[side]
            # Standing up beside low cover, behind more of it, is firing over it and not round it.
            may_stand = high_room == math.inf and (ways != 0 or spot.standing)
            if may_stand and is_clear(scene, EITHER, plus(peek, up, muzzle_height), facing, FIRE_RANGE):
                ways |= _STANDING_FIRE[side]
        store_row(spot.peeks, side, peek if ways else feet)
        fire |= ways
        is_in_crease |= low_room < _CREASE
        is_on_ledge |= not has_floor and low_room > step
        has_room &= min(low_room, high_room) > half_width(body)
    has_headroom = is_clear(scene, SOLID, chest, up, body.height - chest_height)
    fires_over = (
        has_headroom
        and not spot.standing
        and is_clear(scene, EITHER, above(spot, muzzle_height), facing, FIRE_RANGE)
    )
    spot.fire, spot.ledge, spot.fits = fire | _OVER * fires_over, is_on_ledge, has_headroom and has_room
    if spot.standing:
        return bool(spot.fits) and (fire != 0 or not (is_in_crease or is_on_ledge))
    # Low cover that cannot be fired over is a hillside, and a low crease is a kink in a terrace.
    # A wall between the muzzle and the top of the head cannot be fired over either, but it is sheer.
    is_wall = fires_over or (not is_in_crease and is_shielded(scene, spot, above(spot, muzzle_height)))
    return bool(spot.fits) and is_wall and not is_in_crease and (fire != 0 or not is_on_ledge)
