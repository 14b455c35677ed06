"""Turns a piece's blocks on the grid, so that no two of them share a cell and their states turn too."""

import itertools
import math

import numpy as np

from blocky_planet.blocks import BlockLibrary
from blocky_planet.blocks.states import SIDES
from blocky_planet.util.arrays import Blocks, Floats, Ints

# A slant that moves no block further than this is left out, so that walls stay straight.
_MOST_STRAIGHTENING = 0.8
_SIGNED = [
    np.eye(3, dtype=np.int64)[[*order]] * signs
    for order in itertools.permutations(range(3))
    for signs in itertools.product((1, -1), repeat=3)
]
_QUARTER_TURNS = np.array([matrix for matrix in _SIGNED if np.linalg.det(matrix) > 0])
_FACINGS = dict(zip(SIDES, ((0, 0, -1), (1, 0, 0), (0, 0, 1), (-1, 0, 0)), strict=True))
_FACING_OF = {way: name for name, way in _FACINGS.items()}


def nearest_quarter_turns(rotation: Floats) -> Ints:
    """The nearest of the 24 rotations that take a cube to itself."""
    nearest: Ints = _QUARTER_TURNS[(_QUARTER_TURNS * rotation).sum(axis=(1, 2)).argmax()]
    return nearest


def turned_offsets(offsets: Ints, rotation: Floats) -> Ints:
    """Quarter turns, then the rest as a turn about each axis. Three rounded shears make one of those."""
    whole = nearest_quarter_turns(rotation)
    rest, turned = rotation @ whole.T, offsets @ whole.T
    about_z = math.atan2(rest[1, 0], rest[1, 1])
    about_x = math.asin(min(max(-rest[1, 2], -1.0), 1.0))
    about_y = math.atan2(rest[0, 2], rest[2, 2])
    for angle, first, second in ((about_z, 0, 1), (about_x, 1, 2), (about_y, 2, 0)):
        if abs(angle) * np.hypot(turned[:, first], turned[:, second]).max() > _MOST_STRAIGHTENING:
            outer = first, second, -math.tan(angle / 2)
            for moved, along, slope in (outer, (second, first, math.sin(angle)), outer):
                turned[:, moved] += np.rint(slope * turned[:, along]).astype(np.int64)
    return turned


def turned_ids(library: BlockLibrary, ids: Blocks, whole: Ints) -> Blocks:
    """Fences lose their arms, and get those that they need when they are placed."""
    used, kinds = np.unique(library.unjoined[ids], return_inverse=True)
    turned: Blocks = np.array([_turned_id(library, block, whole) for block in used.tolist()], np.uint16)[
        kinds
    ]
    return turned


def _turned_id(library: BlockLibrary, block: int, whole: Ints) -> int:
    """Stairs are the same with their back and their base swapped, so most ways up have an exact match."""
    state = library.state_of(block)
    if "axis" in state:
        state["axis"] = "xyz"[int(np.abs(whole[:, "xyz".index(state["axis"])]).argmax())]
    base = whole[:, 1] * (1 if state.get("half") == "top" else -1)
    if "facing" in state:
        front = whole @ _FACINGS[state["facing"]]
        front, base = (base, front) if front[1] else (front, base)
        state["facing"] = _FACING_OF[tuple(front.tolist())]
    if "half" in state:
        state["half"] = "top" if base[1] > 0 else "bottom"
    return library.id_with(library.plain_name(block), state)
