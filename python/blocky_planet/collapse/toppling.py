"""Starts a slender piece tipping. Without that, a felled tree would only drop by a block."""

import math

import numpy as np

from blocky_planet.collapse.piece import Motion, Piece
from blocky_planet.util.arrays import Floats
from blocky_planet.world import World
from blocky_planet.world.inside import are_solid

# It topples if its centre is this many times as high as its foot is wide, and at least this high.
_SLENDER, _LEAST_HEIGHT = 0.75, 1.25
_SPIN = 0.5
_BEARINGS = np.arange(8) * math.tau / 8
# Its upper half is tried at these shares of its height, and at these angles.
_SHARES, _TILTS = np.linspace(0.5, 1.0, 6), np.radians([15, 30, 45, 60, 75])
# A straight fall lands as a straighter row of blocks.
_DIAGONAL_COST = 0.05


def toppling(planet: World, piece: Piece, pull: float, people: Floats) -> Motion:
    """It goes where there is most room, and away from people. The piece must have left the planet."""
    start, foot = piece.start, piece.points[piece.offsets[:, 1] == piece.offsets[:, 1].min()]
    height, width = 0.5 - foot[:, 1].mean(), np.ptp(foot[:, ::2], axis=0).max() + 1
    if height < max(_SLENDER * width, _LEAST_HEIGHT):
        return start
    right, up, back = start.axes
    ways = np.outer(np.cos(_BEARINGS), right) + np.outer(np.sin(_BEARINGS), back)
    base, length = start.center - up * height, height + piece.points[:, 1].max()
    tilted = ways[:, None] * np.sin(_TILTS)[:, None] + np.outer(np.cos(_TILTS), up)
    swept = base + tilted[:, :, None] * (length * _SHARES)[:, None]
    costs = are_solid(planet, swept.reshape(-1, 3)).reshape(len(ways), -1).mean(axis=1)
    costs += _DIAGONAL_COST * (
        np.arange(len(ways)) % 2 + np.random.default_rng(piece.codes[0]).random(len(ways))
    )
    gaps = np.linalg.norm(people - base, axis=1)
    if len(people) and 0 < gaps.min() < 2 * length:
        costs += ways @ (people[gaps.argmin()] - base) / gaps.min() / 2
    way, rate = ways[costs.argmin()], _SPIN * math.sqrt(pull / height)
    # The foot stays where it is.
    return start._replace(velocity=way * rate * height, spin=np.cross(up, way) * rate)
