"""How a character's velocity answers to its controls. Kernels compile these functions too."""

import math
from typing import NamedTuple

from blocky_planet.checks import Triple
from blocky_planet.util.frame import Frame
from blocky_planet.util.vec3 import dot, length, level, minus, plus, scaled

# A jump still pushes off where there is next to no gravity.
_WEAKEST_JUMP_GRAVITY = 1.0
_SETTLING_RATE, _SETTLED = 20.0, 1e-4
_FACING_RATE = 14.0
# A crouched character takes stairs and slabs, but neither climbs its cover nor drops off a block.
CROUCHED_STEP = 0.55
STEP_GAP = 0.02
# A push that meets a wall at a shallower angle than this sine slides along it.
LEAST_PUSH = 0.25
# As shares of its radius. A round foot stands on an edge only while its middle is near enough.
STEP_ONTO, MOST_OVERHANG, CLIMB_OVER = 0.5, 0.4, 0.25
CLIMBING_SPEED = 4.0
# It holds a ladder that is this far above its feet and from its side, and pushes at it by this cosine.
GRIP_HEIGHT, GRIP_REACH, GRIP_PUSH = 0.1, 0.15, 0.5
SHORTEST_FALL_SECONDS = 0.1
# In m/s. A character that a script sends upwards faster than this leaves the floor.
THROWN = 1.0


class Gait(NamedTuple):
    """A character's top speed, and how quickly it gets there."""

    speed: float
    acceleration: float


def wish_direction(view: Frame, right: float, forward: float) -> Triple:
    """The stick's push along the ground, no longer than 1."""
    size = max(math.hypot(right, forward), 1.0)
    return plus(scaled(view.right, right / size), view.forward, forward / size)


def share_of_turn(seconds: float) -> float:
    """How much of the angle to where it should face a character turns in one step."""
    return -math.expm1(-_FACING_RATE * seconds)


def steer(velocity: Triple, up: Triple, wish: Triple, gait: Gait, seconds: float) -> Triple:
    """Brings the level part of the velocity towards the wished one."""
    along_ground, most = scaled(wish, gait.speed), gait.acceleration * seconds
    change = minus(along_ground, level(velocity, up))
    size = length(change)
    if size > most:
        along_ground = plus(level(velocity, up), change, most / size)
    return plus(along_ground, up, dot(velocity, up))


def jump(velocity: Triple, up: Triple, gravity: Triple, height: float) -> Triple:
    pull = max(length(gravity), _WEAKEST_JUMP_GRAVITY)
    return plus(level(velocity, up), up, math.sqrt(2 * pull * height))


def thrust(velocity: Triple, up: Triple, gravity: Triple, climb: float, seconds: float) -> Triple:
    """Cancels gravity and adds `climb`, so that it lifts off from any planet."""
    return plus(plus(velocity, gravity, -seconds), up, climb * seconds)


def settle(offset: float, speed: float, seconds: float) -> tuple[float, float]:
    """One exact step of a critically damped spring, which hides a step's jolt."""
    push, fade = speed + _SETTLING_RATE * offset, math.exp(-_SETTLING_RATE * seconds)
    offset, speed = (offset + push * seconds) * fade, (speed - _SETTLING_RATE * push * seconds) * fade
    return (0.0, 0.0) if abs(offset) < _SETTLED else (offset, speed)
