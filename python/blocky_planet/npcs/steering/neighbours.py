"""A spatial hash of the bodies that must be walked round."""

import math
from typing import Any, NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.npcs.roster import NOBODY, Rows
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import dot, length, load, minus, plus, scaled, store, unit

NEIGHBOUR = np.dtype(
    [
        ("row", np.int64),
        ("offset", np.float64, 3),  # level, from the agent
        ("distance", np.float64),
        ("gap", np.float64),  # between the two bodies
        # For the choice of a velocity, in the axes of the agent's wish.
        *((name, np.float64) for name in ("x", "y", "speed_x", "speed_y", "reach", "horizon")),
    ],
    align=True,
)
MOST_NEIGHBOURS = 8
RANGE = 3.5
"""The widest gap across which one body heeds another."""
# Anything wider is part of the level.
_WIDEST = 4.0


class Hash(NamedTuple):
    """Each bucket is a list of rows, linked by `nexts`. `spots` repeats the feet, to be read quickly."""

    heads: Ints
    nexts: Ints
    spots: Floats


def new_hash(capacity: int) -> Hash:
    """The capacity is a power of 2."""
    return Hash(np.empty(2 * capacity, np.int64), np.empty(capacity, np.int64), np.empty((capacity, 3)))


@inline
def _bucket(heads: Ints, x: int, y: int, z: int) -> int:
    return (x * 73856093 + y * 19349663 + z * 83492791) & len(heads) - 1


@inline
def _cell(point: Triple, size: float) -> tuple[int, int, int]:
    return math.floor(point[0] / size), math.floor(point[1] / size), math.floor(point[2] / size)


@inline
def _is_obstacle(agent: Any, body: Any) -> bool:
    return bool(body.is_here and (body.is_solid or agent.is_active) and body.radius <= _WIDEST)


@kernel
def fill_hash(agents: Rows, bodies: Rows, buffers: Any) -> float:
    """Returns the size of a cell. It is twice the reach of a search, which so meets eight cells."""
    heads, nexts, spots = buffers
    widest = 0.0
    for row in range(len(bodies)):
        if _is_obstacle(agents[row], bodies[row]):
            widest = max(widest, bodies[row].radius)
    size = 2 * (RANGE + 2 * widest)
    for bucket in range(len(heads)):
        heads[bucket] = NOBODY
    for row in range(len(bodies)):
        if _is_obstacle(agents[row], bodies[row]):
            feet = load(bodies[row].feet)
            x, y, z = _cell(feet, size)
            bucket = _bucket(heads, x, y, z)
            nexts[row], heads[bucket] = heads[bucket], row
            spots[row, 0], spots[row, 1], spots[row, 2] = feet
    return size


@inner
def find_neighbours(bodies: Rows, row: int, buffers: Any, size: float, near: Rows) -> int:
    """Fills `near` with the nearest bodies at about its height, nearest first, and returns how many."""
    heads, nexts, spots = buffers
    body, count = bodies[row], 0
    feet, up = load(body.feet), load(body.up)
    x, y, z = _cell(plus(feet, (1.0, 1.0, 1.0), -size / 2), size)
    for corner in range(8):
        other = heads[_bucket(heads, x + (corner & 1), y + (corner >> 1 & 1), z + (corner >> 2))]
        while other != NOBODY:
            found, other = other, nexts[other]
            offset = minus((spots[found, 0], spots[found, 1], spots[found, 2]), feet)
            if found == row or dot(offset, offset) > size * size / 4:
                continue
            rise = dot(offset, up)
            offset = plus(offset, up, -rise)
            distance = length(offset)
            gap = distance - body.radius - bodies[found].radius
            if gap > (RANGE if count < len(near) else near[count - 1].gap):
                continue
            # On stairs, those that are a little way off may yet be met.
            if not -bodies[found].height - max(gap, 0.0) / 2 < rise < body.height + max(gap, 0.0) / 2:
                continue
            place, is_known = count, False
            for index in range(count):
                # Two of the cells may share a bucket.
                is_known = is_known or near[index].row == found
                place = min(place, index if gap < near[index].gap else count)
            if is_known or place == len(near):
                continue
            count = min(count + 1, len(near))
            for index in range(count - 1, place, -1):
                near[index] = near[index - 1]
            if distance < 1e-3:
                # Two in one place part in opposite directions.
                distance, forward = 1e-3, load(bodies[min(row, found)].forward)
                offset = scaled(unit(forward, up), distance if row < found else -distance)
            near[place].row, near[place].distance, near[place].gap = found, distance, gap
            store(near[place].offset, offset)
    return count
