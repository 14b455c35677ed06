"""A planet's pull, and how a body rights itself in it."""

import math

from blocky_planet.checks import Triple
from blocky_planet.util.frame import Frame
from blocky_planet.util.vec3 import angle_between, scaled

# The share of the remaining tilt that goes each second, as an exponential rate.
_RIGHTING_RATE = 14.0
# Metres from the centre. Closer in, down swings about with every small move, so it is heeded less and less.
_CALM_RADIUS, WEIGHTLESS_RADIUS = 1.5, 8.0
_SLOWING_IN_SPACE = 0.5


def share_of_pull(distance: float, radius: float, inverse_square: bool = False) -> float:
    """Returns the share of the surface's gravity. It falls to 0 at the centre, as in a uniform ball."""
    if distance < radius:
        return distance / radius
    return (radius / distance) ** 2 if inverse_square and radius > 0 else 1.0


def acceleration(
    from_center: Triple, radius: float, strength: float, *, inverse_square: bool = False
) -> Triple:
    distance = math.hypot(*from_center)
    pull = strength * share_of_pull(distance, radius, inverse_square=inverse_square)
    return scaled(from_center, -pull / distance if distance else 0.0)


def share_of_turning(rivalry: float, freedom: float) -> float:
    """Between two planets, turning over starts from rest at the handover, and is gentle in open space."""
    return (1 - rivalry) ** 2 * (1 - _SLOWING_IN_SPACE * freedom)


def right_up(frame: Frame, up: Triple, distance: float, turn_speed: float, seconds: float) -> Frame:
    """One step of turning upright, at no more than `turn_speed` radians a second."""
    heed = min(max((distance - _CALM_RADIUS) / (WEIGHTLESS_RADIUS - _CALM_RADIUS), 0.0), 1.0)
    eased = angle_between(frame.up, up) * -math.expm1(-_RIGHTING_RATE * seconds)
    return frame.tilted_towards(up, min(eased, turn_speed * seconds) * heed)
