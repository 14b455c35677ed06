"""The few shapes of ray that every stage is made of. Each function casts for a whole batch of points."""

import numpy as np

from blocky_planet.tactics import body
from blocky_planet.tactics.ground import Caster
from blocky_planet.tactics.hits import Hits
from blocky_planet.tactics.points import Fire, Points
from blocky_planet.util.arrays import Flags, Floats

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
        ("standing", np.bool_),
        ("material", np.int32),
        ("health", np.float32),
        ("fire", np.uint8),
        ("peeks", np.float64, (2, 3)),  # left, then right
        ("ledge", np.bool_),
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
    spots["position"], spots["up"] = positions, ups
    turn(spots, facings)
    return spots


def turn(spots: Spots, facings: Floats) -> None:
    spots["facing"], spots["right"] = facings, np.cross(facings, spots["up"])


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


def above(spots: Spots, heights: Floats | tuple[float, ...]) -> Floats:
    """(spots, heights, 3), from heights that all share, or a row of them for each."""
    raised: Floats = spots["position"][:, None] + spots["up"][:, None] * np.asarray(heights)[..., None]
    return raised


def head_heights(spots: Spots) -> Floats:
    return np.where(spots["standing"], body.STANDING_HEAD, body.CROUCHED_HEAD)


def are_shielded(caster: Caster, spots: Spots, origins: Floats) -> Flags:
    """Whether each spot's obstacle is also in front of each origin in its row."""
    lengths = spots["depth"][:, None] + _ROUGHNESS
    return np.isfinite(cast(caster, origins, spots["facing"][:, None], lengths).distances)


def find_floor(caster: Caster, feet: Floats, ups: Floats) -> tuple[Floats, Flags]:
    """The floor within half a step of each place, and whether there is one. If not, the place itself."""
    drops = cast(caster, feet + ups * _FLOOR_RANGE, -ups, 2 * _FLOOR_RANGE).distances
    found = np.isfinite(drops) & (drops > 0)
    return feet + ups * np.where(found, _FLOOR_RANGE - drops, 0)[..., None], found


def find_rim(caster: Caster, spots: Spots, origins: Floats, along: Floats, steps: Floats) -> Floats:
    """Measures from each origin to its obstacle's rim. The distance is infinite past the last step.

    Rays at even steps find the first gap, and one ray back from inside that gap finds the rim itself.
    """
    shielded = are_shielded(caster, spots, origins[:, None] + along[:, None] * steps[:, None])
    rows = np.flatnonzero(~shielded.all(axis=1))
    gaps, step = steps[shielded[rows].argmin(axis=1)], steps[1] - steps[0]
    inwards = spots["facing"][rows] * (spots["depth"][rows, None] + _SKIN)
    back = cast(caster, origins[rows] + along[rows] * gaps[:, None] + inwards, -along[rows], step).distances
    rims = np.full(len(spots), np.inf)
    rims[rows] = gaps - np.where(np.isfinite(back), back, step / 2)
    return rims


def fires_round(points: Points) -> Flags:
    """Whether each point or spot has a side to fire from."""
    flags: Flags = points["fire"] & int(Fire.LEFT | Fire.RIGHT) != 0
    return flags
