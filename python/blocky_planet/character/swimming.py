"""How water carries a character. Depths are of its feet, under the surface."""

import math

from blocky_planet.checks import Triple
from blocky_planet.util.vec3 import plus

# As shares of its height. One block of water is waded, and it floats with its head out.
SWIMMING_DEPTH, FLOATING_DEPTH = 0.6, 0.72
# A character that is within this of its floating depth is at the surface.
AFLOAT = 0.3
# Water counts from this far over the feet: near the centre a block's flat collider lies so far under its top.
SHINS = 0.45
SPRINT = 1.5
_LEAST_CLIMB = 0.05
_DRAG_RATE = 6.0
_SURFACING_RATE = 2.0
_IDLE_SHARE_OF_SPEED = 0.5


def rising_speed(under_floating: float, stroke: float, speed: float) -> float:
    """`stroke` is 1 to swim up, -1 to dive, and 0 to drift up to the surface."""
    if stroke:
        return stroke * speed
    return min(under_floating * _SURFACING_RATE, speed * _IDLE_SHARE_OF_SPEED)


def stroke_for(climb: float, under_floating: float, speed: float) -> float:
    """The stroke that rises at `climb` m/s. At the surface it only floats."""
    if speed <= 0 or abs(climb) < _LEAST_CLIMB or (climb > 0 and under_floating < AFLOAT):
        return 0.0
    return climb / speed


def drag(velocity: Triple, goal: Triple, seconds: float) -> Triple:
    return plus(goal, plus(velocity, goal, -1), math.exp(-_DRAG_RATE * seconds))
