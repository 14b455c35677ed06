"""A planet's pull, and how a body rights itself in it."""

import math

from blocky_planet.checks import Triple
from blocky_planet.motion.frame import Frame
from blocky_planet.motion.triples import angle_between, scaled

# The share of the remaining tilt that goes each second, as an exponential rate.
_RIGHTING_RATE = 14.0
# Metres from the centre. Closer in, down swings about with every small move, so it is heeded less and less.
_CALM_RADIUS, WEIGHTLESS_RADIUS = 1.5, 8.0


def share_of_pull(distance: float, radius: float) -> float:
    """1 from the radius outwards, and falling evenly to 0 at the centre, as inside a uniform ball."""
    return 1.0 if distance >= radius else distance / radius


def acceleration(from_center: Triple, radius: float, strength: float) -> Triple:
    distance = math.hypot(*from_center)
    return scaled(from_center, -strength * share_of_pull(distance, radius) / distance if distance else 0.0)


def right_up(frame: Frame, up: Triple, distance: float, turn_speed: float, seconds: float) -> Frame:
    """One step of turning upright, at no more than `turn_speed` radians a second."""
    heed = min(max((distance - _CALM_RADIUS) / (WEIGHTLESS_RADIUS - _CALM_RADIUS), 0.0), 1.0)
    eased = angle_between(frame.up, up) * -math.expm1(-_RIGHTING_RATE * seconds)
    return frame.tilted_towards(up, min(eased, turn_speed * seconds) * heed)
