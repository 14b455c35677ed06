"""What the hints' zones make of a batch of points."""

import numpy as np

from blocky_planet.jit.decorators import kernel
from blocky_planet.tactics.points import Points
from blocky_planet.tactics.zones import Zones, effect_at
from blocky_planet.util.arrays import Flags, Floats, Ints
from blocky_planet.util.vec3 import load_row


@kernel
def _find_effects(zones: Zones, positions: Floats, forbidden: Flags, weights: Floats, tags: Ints) -> None:
    for row in range(len(positions)):
        forbidden[row], weights[row], tags[row] = effect_at(zones, load_row(positions, row))


def effects(zones: Zones, positions: Floats) -> tuple[Flags, Floats, Ints]:
    """Whether each place is forbidden, and the weight and tags that it gets."""
    count = len(positions)
    found = np.empty(count, np.bool_), np.empty(count), np.empty(count, np.int64)
    _find_effects(zones, np.array(positions, np.float64, order="C"), *found)
    return found


def weigh(points: Points, zones: Zones) -> Flags:
    """Puts the zones' weights and tags on top of those that the points have, and flags the forbidden."""
    forbidden, weights, tags = effects(zones, points["position"])
    points["weight"] *= weights
    points["tags"] |= tags
    return forbidden
