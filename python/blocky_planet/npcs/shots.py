"""Traces hitscan shots against a level and the bodies on it."""

import math

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.npcs.roster import NOBODY, Rows
from blocky_planet.tactics.scene import Scene, is_waiting, trace
from blocky_planet.tactics.stops import BULLETS
from blocky_planet.util.vec3 import TINY, dot, load, minus, plus, store

LEVEL = -2
SHOT = np.dtype(
    [
        ("start", np.float64, 3),
        ("direction", np.float64, 3),  # of length 1
        ("reach", np.float64),
        ("shooter", np.int64),
        ("passed", np.float64),  # it goes through the bodies that it meets within this distance
        ("victim", np.int64),  # a row, LEVEL or NOBODY
        ("distance", np.float64),
        ("end", np.float64, 3),
        ("is_traced", np.bool_),
    ],
    align=True,
)


def new_shot(start: Triple, direction: Triple, reach: float, shooter: int) -> tuple[object, ...]:
    """A row for an array of SHOT."""
    return start, direction, reach, shooter, -1.0, NOBODY, reach, start, False


@inline
def _to_ball(offset: Triple, direction: Triple, radius: float) -> float:
    """`offset` runs from the ray's start to the ball's middle."""
    along = dot(offset, direction)
    inside = radius * radius - dot(offset, offset) + along * along
    return along - math.sqrt(inside) if inside >= 0 and along >= 0 else math.inf


@inline
def _to_capsule(feet: Triple, up: Triple, height: float, radius: float, direction: Triple) -> float:
    """From a ray's start at the origin. It is 0 if that is inside."""
    radius = min(radius, height / 2)
    base, spine = plus(feet, up, radius), height - 2 * radius
    nearest = plus(base, up, min(max(-dot(base, up), 0.0), spine))
    if dot(nearest, nearest) <= radius * radius:
        return 0.0
    distance = min(_to_ball(base, direction, radius), _to_ball(plus(base, up, spine), direction, radius))
    # Seen from above, its side is a circle.
    climb, rise = dot(direction, up), dot(base, up)
    slope, along = 1 - climb * climb, dot(base, direction) - climb * rise
    inside = along * along - slope * (dot(base, base) - rise * rise - radius * radius)
    if slope > TINY and inside >= 0:
        to_side = (along - math.sqrt(inside)) / slope
        if to_side >= 0 and 0 <= to_side * climb - rise <= spine:
            distance = min(distance, to_side)
    return distance


@kernel
def trace_shots(scene: Scene, bodies: Rows, shots: Rows) -> None:
    """Finds the victim, the distance and the end of each shot that is not traced yet.

    A body is a capsule. One that is not solid is hit only while somebody watches for it.
    """
    for shot in shots:
        if shot.is_traced:
            continue
        start, direction = load(shot.start), load(shot.direction)
        to_level = trace(scene, BULLETS, start, direction, shot.reach).distance
        if is_waiting(scene):
            continue
        victim, distance = (LEVEL, to_level) if to_level <= shot.reach else (NOBODY, shot.reach)
        for row in range(len(bodies)):
            body = bodies[row]
            feet = minus(load(body.feet), start)
            along, size = dot(feet, direction), body.height + body.radius
            if dot(feet, feet) - along * along > size * size:
                continue
            if body.is_here and (body.is_solid or body.groups != 0) and row != shot.shooter:
                to_body = _to_capsule(feet, load(body.up), body.height, body.radius, direction)
                if shot.passed < to_body < distance:
                    victim, distance = row, to_body
        shot.victim, shot.distance, shot.is_traced = victim, distance, True
        store(shot.end, plus(start, direction, distance))
