"""Threats: where each looks from, and the parts of one that can be aimed at."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics import body
from blocky_planet.tactics.scene import Scene, trace, up_at
from blocky_planet.tactics.stops import SOLID
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3 import cross, level, load, load_row, minus, plus, scaled, store, unit

GROUND_WITHIN = 2.0
THREAT = np.dtype(
    [
        ("feet", np.float64, 3),
        ("eye", np.float64, 3),
        ("up", np.float64, 3),
        ("height", np.float64),  # 0 if nothing but its eye is known
        ("radius", np.float64),
        ("shell", np.float64),
    ]
)
Threats = NDArray[Any]
"""An array of THREAT."""

# What is lower than this is the lip of a step, or a second floor in the same place. Nobody is under it.
_LOWEST_CEILING, _BELOW_CEILING = 0.45, 0.05
# Feet are often a little inside the floor, and on a slope or a step they may be well inside.
_LIFT, _HIGH_LIFT = 0.1, 1.0
_EYE_SHARE = body.STANDING_HEAD / body.HEIGHT
# The chest, the head, the shoulders, the hips and the shins, as shares of a body's radius and height.
_PARTS = np.array([(0, 0.67), (0, _EYE_SHARE), (-0.6, 0.7), (0.6, 0.7), (0, 0.45), (0, 0.2)])
_ASKEW = (0.36, 0.8011, 0.4782)


class Threat(NamedTuple):
    """With a height, its position is its feet. With none, it is a HUMAN's feet or eyes."""

    position: Triple
    height: float = 0.0
    radius: float = 0.0
    shell: float = 0.0
    """If it is itself one of the level's colliders, how far that reaches from its middle."""


@inline
def _rise_to_eye(scene: Scene, position: Triple, up: Triple) -> tuple[float, float]:
    """To the floor, and to standing height but under any ceiling. A threat with no floor is its own eye."""
    lifted, down = plus(position, up, _LIFT), scaled(up, -1.0)
    drop = trace(scene, SOLID, lifted, down, _LIFT + GROUND_WITHIN).distance
    if 0 < drop < math.inf:
        floor = _LIFT - drop
        room = trace(scene, SOLID, plus(position, up, floor + _LOWEST_CEILING), up, body.HEIGHT).distance
        return floor, floor + min(body.STANDING_HEAD, _LOWEST_CEILING + (room or math.inf) - _BELOW_CEILING)
    if drop == 0:
        drop = trace(scene, SOLID, plus(position, up, _HIGH_LIFT), down, _HIGH_LIFT).distance
        if 0 < drop < math.inf:
            return _HIGH_LIFT - drop, _HIGH_LIFT - drop + body.STANDING_HEAD
    return 0.0, 0.0


@kernel
def place_threats(scene: Scene, given: Floats, threats: Threats) -> None:
    """Each given row has a Threat's numbers."""
    for row in range(len(given)):
        threat, position = threats[row], load_row(given, row)
        threat.height, threat.radius, threat.shell = given[row, 3], given[row, 4], given[row, 5]
        up, to_feet, to_eye = up_at(scene, position), 0.0, threat.height * _EYE_SHARE
        if threat.height == 0:
            to_feet, to_eye = _rise_to_eye(scene, position, up)
        store(threat.up, up)
        store(threat.feet, plus(position, up, to_feet))
        store(threat.eye, plus(position, up, to_eye))


@inline
def heading(start: Triple, end: Triple, up: Triple) -> Triple:
    """The level direction from one point to another. Straight up or down, it is any."""
    return unit(level(minus(end, start), up), unit(cross(up, _ASKEW), (1.0, 0.0, 0.0)))


@inline
def count_parts(threat: Any) -> int:
    return len(_PARTS) if threat.height else 1


@inline
def part_of(threat: Any, part: int, seen_from: Triple) -> Triple:
    if not threat.height:
        return load(threat.eye)
    feet, up = load(threat.feet), load(threat.up)
    side = cross(heading(seen_from, feet, up), up)
    return plus(plus(feet, up, threat.height * _PARTS[part, 1]), side, threat.radius * _PARTS[part, 0])
