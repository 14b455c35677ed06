"""The few shapes of ray that every stage is made of, and the spots that they are cast from."""

import math
from typing import Any

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.tactics.ground import Caster
from blocky_planet.tactics.hits import Hits
from blocky_planet.tactics.points import Fire, Points
from blocky_planet.tactics.scene import Scene, trace
from blocky_planet.tactics.stops import BOTH, SOLID
from blocky_planet.util.arrays import Flags, Floats
from blocky_planet.util.vec3 import cross, load, plus, scaled, store

STEEPEST_FLOOR = math.cos(math.radians(45))
REACH = 1.1
"""How far from a point its obstacle may be."""
FIRE_RANGE = 3.0
"""How far a line of fire must be clear. Queries check the rest of it."""
_ROUGHNESS = 0.55
_FLOOR_RANGE = 0.6
_SKIN = 0.02

SPOT = np.dtype(
    [
        ("position", np.float64, 3),
        ("facing", np.float64, 3),
        ("up", np.float64, 3),
        ("right", np.float64, 3),
        ("depth", np.float64),  # to the obstacle
        ("kind", np.int64),  # of the rays that the obstacle must stop
        ("protection", np.float64),
        ("standing", np.bool_),
        ("material", np.int32),
        ("health", np.float32),
        ("fire", np.uint8),
        ("peeks", np.float64, (2, 3)),  # left, then right
        ("ledge", np.bool_),
        ("on_ring", np.bool_),  # whether its obstacle is round, and so has no ends
        ("fits", np.bool_),  # whether there is room for an NPC
        ("rank", np.float64),  # settles which of two equal neighbours stays
        ("counted", np.bool_),  # false in the margin round an area, which another area counts
        ("id", np.int64),
    ],
    align=True,
)
Spots = Points
"""An array of SPOT: points on their way through the stages."""


def new_spots(positions: Floats, facings: Floats, ups: Floats) -> Spots:
    spots = np.zeros(len(positions), SPOT)
    spots["position"], spots["up"], spots["kind"] = positions, ups, BOTH
    spots["facing"], spots["right"] = facings, np.cross(facings, ups)
    return spots


def cast(caster: Caster, origins: Floats, directions: Floats, lengths: Floats | float) -> Hits:
    """Like `Caster.cast`, but directions and lengths are broadcast to origins of any shape."""
    shape = origins.shape[:-1]
    if not origins.size:
        return Hits(np.empty(shape), np.empty(origins.shape), np.empty(shape, np.int64), np.empty(shape))
    headings, reaches = np.empty(origins.shape), np.empty(shape)
    headings[...], reaches[...] = directions, lengths
    hits = caster.cast(np.ascontiguousarray(origins).reshape(-1, 3), headings.reshape(-1, 3), reaches.ravel())
    return Hits(
        hits.distances.reshape(shape),
        hits.normals.reshape(origins.shape),
        hits.materials.reshape(shape),
        hits.health.reshape(shape),
    )


@inline
def turn(spot: Any, facing: Triple) -> None:
    store(spot.facing, facing)
    store(spot.right, cross(facing, load(spot.up)))


@inline
def above(spot: Any, height: float, rightwards: float = 0.0) -> Triple:
    return plus(plus(load(spot.position), load(spot.up), height), load(spot.right), rightwards)


@inline
def is_clear(scene: Scene, kind: int, origin: Triple, direction: Triple, reach: float) -> bool:
    return trace(scene, kind, origin, direction, reach).distance == math.inf


@inline
def is_shielded(scene: Scene, spot: Any, origin: Triple) -> bool:
    """Whether a spot's obstacle is in front of another origin too."""
    return not is_clear(scene, spot.kind, origin, load(spot.facing), spot.depth + _ROUGHNESS)


@inner
def find_floor(scene: Scene, feet: Triple, up: Triple) -> tuple[Triple, bool, Triple]:
    """The floor within half a step of a place, or else the place; whether there is one; and its normal."""
    hit = trace(scene, SOLID, plus(feet, up, _FLOOR_RANGE), scaled(up, -1.0), 2 * _FLOOR_RANGE)
    is_found = 0 < hit.distance < math.inf
    return plus(feet, up, _FLOOR_RANGE - hit.distance if is_found else 0.0), is_found, hit.normal


@inner
def find_rim(scene: Scene, spot: Any, origin: Triple, along: Triple, step: float, steps: int) -> float:
    """Measures from an origin to its obstacle's rim. The distance is infinite past the last step.

    Rays at even steps find the first gap, and one ray back from inside that gap finds the rim itself.
    """
    for taken in range(1, steps + 1):
        gap = plus(origin, along, taken * step)
        if not is_shielded(scene, spot, gap):
            inside = plus(gap, load(spot.facing), spot.depth + _SKIN)
            back = trace(scene, spot.kind, inside, scaled(along, -1.0), step).distance
            return taken * step - (back if back < math.inf else step / 2)
    return math.inf


def fires_round(points: Points) -> Flags:
    """Whether each point or spot has a side to fire from."""
    flags: Flags = points["fire"] & int(Fire.LEFT | Fire.RIGHT) != 0
    return flags
