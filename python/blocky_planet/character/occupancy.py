"""Whether a body reaches into a block. Positions are from the planet's centre."""

import math
from collections.abc import Sequence

from blocky_planet.checks import Triple
from blocky_planet.util.vec3 import cross, dot, plus, scaled, unit

# A body that leans on a block's face is not in it.
_TOUCH = 0.03
_BALLS = 12


def capsule_enters_block(feet: Triple, head: Triple, radius: float, corners: Sequence[Triple]) -> bool:
    """`corners` are a block's or a box's, in the order of `Grid.corners`. The capsule is a row of balls."""
    floor, roof, ring = math.hypot(*corners[0]), math.hypot(*corners[4]), corners[4:]
    walls = []
    for side in range(4):
        normal = unit(cross(ring[side], ring[(side + 1) % 4]), feet)
        walls.append(scaled(normal, -math.copysign(1, dot(normal, ring[(side + 2) % 4]))))
    length = math.dist(feet, head)
    radius, axis = min(radius, length / 2), unit(plus(head, feet, -1), feet)
    for ball in range(_BALLS):
        center = plus(feet, axis, radius + (length - 2 * radius) * ball / (_BALLS - 1))
        height, outside = math.hypot(*center) - floor, [dot(center, wall) for wall in walls]
        gaps = max(-height, height - (roof - floor), 0.0), max(*outside[0::2], 0.0), max(*outside[1::2], 0.0)
        if math.hypot(*gaps) <= max(radius - _TOUCH, 0.0):
            return True
    return False
