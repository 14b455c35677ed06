"""The areas that hints prefer, avoid or forbid. Each is a box with rounded edges.

A ball is such a box of no size, and a line is one that has only a length.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.util.vec3 import dot, load, load_row, minus

ZONE = np.dtype(
    [
        ("center", np.float64, 3),
        ("axes", np.float64, (3, 3)),  # unit rows, square to each other
        ("half_size", np.float64, 3),
        ("radius", np.float64),  # how far the zone reaches beyond its box
        ("factor", np.float64),  # multiplies the weights in it
        ("tags", np.int64),
        ("forbids", np.bool_),
    ],
    align=True,
)
Zones = NDArray[Any]
"""An array of ZONE."""


def new_zones(count: int) -> Zones:
    zones = np.zeros(count, ZONE)
    zones["axes"], zones["factor"] = np.eye(3), 1
    return zones


@inline
def comes_within(zone: Any, position: Triple, reach: float) -> bool:
    offset, squared = minus(position, load(zone.center)), 0.0
    for axis in range(3):
        beyond = max(abs(dot(offset, load_row(zone.axes, axis))) - zone.half_size[axis], 0.0)
        squared += beyond * beyond
    return bool(squared <= (zone.radius + reach) ** 2)


@inner
def effect_at(zones: Zones, position: Triple) -> tuple[bool, float, int]:
    """Whether a place is forbidden, and the weight and tags that it gets."""
    is_forbidden, weight, tags = False, 1.0, 0
    for row in range(len(zones)):
        zone = zones[row]
        if comes_within(zone, position, 0.0):
            is_forbidden, weight, tags = is_forbidden or zone.forbids, weight * zone.factor, tags | zone.tags
    return is_forbidden, weight, tags
