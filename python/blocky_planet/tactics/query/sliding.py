"""Moves a place along its wall, round its pillar or up to its obstacle, until a body fits and is hidden."""

import math

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.tactics import body as human
from blocky_planet.tactics.body import Body, crouched, half_width
from blocky_planet.tactics.generation.probes import STEEPEST_FLOOR, find_floor
from blocky_planet.tactics.query.outline import MARGIN
from blocky_planet.tactics.query.threats import heading
from blocky_planet.tactics.scene import Scene, fits, is_blocked, trace, up_at
from blocky_planet.util.vec3 import cross, distance_between, dot, minus, plus, scaled, unit

# Stored points are about 2 m apart, so each answers for this much of its wall to either side.
_STRIDE, _STRIDES = 0.4, 3
_BISECTIONS = 3
_NEAR = 3.0
# A threat's step to the side moves the edge of a near obstacle's shadow by less than this.
_PADDING = 0.15
_LEAST_SLANT = 0.3
_PUSH, _LONGEST_PUSH = 0.1, 0.9
_GAP = 0.05
_HUG_REACH = 1.5


@inner
def stand_at(scene: Scene, body: Body, place: Triple) -> tuple[Triple, bool]:
    """The floor within half a step of a place, and whether the body can stand on it."""
    up = up_at(scene, place)
    feet, is_found, normal = find_floor(scene, place, up)
    return feet, is_found and dot(normal, up) >= STEEPEST_FLOOR and fits(scene, body, feet)


@inner
def make_room(scene: Scene, body: Body, place: Triple, away: Triple) -> tuple[Triple, bool]:
    """Backs away from an obstacle until the body fits."""
    for push in range(int((body.radius + _LONGEST_PUSH) / _PUSH)):
        feet, can_stand = stand_at(scene, body, plus(place, away, push * _PUSH))
        if can_stand:
            return feet, True
    return place, False


@inner
def hug(scene: Scene, body: Body, kind: int, feet: Triple, eye: Triple) -> tuple[Triple, bool]:
    """Steps up to the obstacle that lies towards an eye, where its shadow is highest."""
    up = up_at(scene, feet)
    ahead = heading(feet, eye, up)
    chest = plus(feet, up, crouched(body, human.CROUCHED_CHEST))
    hit = trace(scene, kind, chest, ahead, _HUG_REACH + body.radius)
    advance = hit.distance - (body.radius + _GAP) / max(-dot(hit.normal, ahead), _LEAST_SLANT)
    if not _GAP < advance < math.inf:
        return feet, False
    return make_room(scene, body, plus(feet, ahead, advance), scaled(ahead, -1.0))


@inner
def _is_shaded(scene: Scene, kind: int, head: Triple, eye: Triple) -> bool:
    """Looks only at what is near, since a short ray costs little."""
    reach = min(_NEAR, distance_between(head, eye))
    return is_blocked(scene, kind, plus(head, unit(minus(eye, head), (0.0, 0.0, 0.0)), reach), head)


@inline
def _edge(scene: Scene, kind: int, line: tuple[Triple, Triple, Triple], inside: float, most: float) -> float:
    """Goes along a line from an offset in the shade to where that ends, or by `most`, which has a sign."""
    head, along, eye = line
    stride, start = math.copysign(min(_STRIDE, abs(most) / 2), most), inside
    while _is_shaded(scene, kind, plus(head, along, inside + stride), eye):
        inside += stride
        if abs(inside - start) >= abs(most):
            return inside
    for _ in range(_BISECTIONS):
        stride /= 2
        if _is_shaded(scene, kind, plus(head, along, inside + stride), eye):
            inside += stride
    return inside + stride / 2


@inner
def slide(
    scene: Scene, body: Body, kind: int, outline: tuple[Triple, float], along: Triple, eye: Triple
) -> tuple[Triple, bool]:
    """Slides along a line to the nearest place that is well inside a shadow, or to a narrow one's middle.

    `outline` is the feet, and the height to hide. It fails if that is where the feet are already.
    """
    feet, height = outline
    up = up_at(scene, feet)
    ahead = heading(feet, eye, up)
    slant = abs(dot(along, cross(ahead, up)))
    if slant < _LEAST_SLANT:
        return feet, False
    head, room = plus(feet, up, height), (half_width(body) + MARGIN + _PADDING) / slant
    for taken in range(2 * _STRIDES + 1):
        offset = (taken + 1) // 2 * (_STRIDE if taken & 1 else -_STRIDE) * (body.radius / human.RADIUS)
        if _is_shaded(scene, kind, plus(head, along, offset), eye):
            low = _edge(scene, kind, (head, along, eye), offset, -2 * room)
            high = _edge(scene, kind, (head, along, eye), offset, 2 * room)
            shift = (low + high) / 2 if high - low < 2 * room else min(max(0.0, low + room), high - room)
            if abs(shift) < _GAP / 2 or (high - low) * slant < 2 * half_width(body) - _GAP:
                return feet, False
            return make_room(scene, body, plus(feet, along, shift), scaled(ahead, -1.0))
    return feet, False
