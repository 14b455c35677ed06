"""Cuts convex holes in triangles. Z is up here.

A hole is some rows of (x, y, limit). A point is outside it where x and y weigh up to more than a limit.
"""

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.colliders.geometry import area_vectors
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import dot, load_row, minus, plus, store_row

SMALLEST_AREA = 1e-9
"""Twice that of the smallest triangle that is kept."""
_SLIVER = 1e-7
# Each side of a hole may give a piece one more corner, so one that has many is halved first.
_MOST_CORNERS, _MANY_CORNERS = 40, 20
_CORNERS, _NEXT_PAIR = range(2)


def carved(
    floor: Floats, holes: Floats, hole_of_pair: Ints, floor_of_pair: Ints, *, keeps_inside: bool = False
) -> tuple[Floats, Ints]:
    """The triangles that are left, and which each came from. They need not meet corner to corner.

    A triangle is cut by the holes that it is paired with. With `keeps_inside`, it is only divided.
    """
    if not len(hole_of_pair):
        return floor, np.arange(len(floor))
    order = np.argsort(floor_of_pair, kind="stable")
    pairs = np.searchsorted(floor_of_pair[order], np.arange(len(floor) + 1)), hole_of_pair[order]
    depth, room = 256, len(floor) + 8 * len(order)
    while True:
        stack = np.empty((depth, _MOST_CORNERS, 3)), np.empty((depth, 2), np.int64)
        pieces, origins = np.empty((room, 3, 3)), np.empty(room, np.int64)
        work = np.empty((3, _MOST_CORNERS, 3))
        count = _carve(floor, holes, pairs, keeps_inside, stack, work, pieces, origins)
        if 0 <= count <= room:
            kept = area_vectors(pieces[:count])[:, 2] > SMALLEST_AREA
            return pieces[:count][kept], origins[:count][kept]
        depth, room = (depth * 4, room) if count < 0 else (depth, count)


@inner
def clip(source: Floats, count: int, normal: Triple, limit: float, target: Floats) -> int:
    """Keeps what lies beyond the limit along the normal, and returns how many corners that has."""
    kept = 0
    for at in range(count):
        start, end = load_row(source, at), load_row(source, (at + 1) % count)
        before, after = dot(start, normal) - limit, dot(end, normal) - limit
        if before >= 0 and kept < len(target):
            store_row(target, kept, start)
            kept += 1
        if before * after < 0 and kept < len(target):
            store_row(target, kept, plus(start, minus(end, start), before / (before - after)))
            kept += 1
    return kept


@inline
def extent(polygon: Floats, count: int, x: float, y: float) -> tuple[float, float]:
    """The least and the most that a polygon reaches in a level direction."""
    least, most = np.inf, -np.inf
    for at in range(count):
        reach = polygon[at, 0] * x + polygon[at, 1] * y
        least, most = min(least, reach), max(most, reach)
    return least, most


@inner
def is_outside(polygon: Floats, count: int, hole: Floats) -> bool:
    """Whether one side of the hole has all of the polygon beyond it."""
    for side in range(len(hole)):
        if extent(polygon, count, hole[side, 0], hole[side, 1])[0] > hole[side, 2] - _SLIVER:
            return True
    return False


@inner
def _copy(source: Floats, first: int, count: int, target: Floats) -> None:
    for at in range(count):
        store_row(target, at, load_row(source, first + at))


@inner
def _subtract(
    work: Floats, count: int, hole: Floats, keeps_inside: bool, stack: tuple[Floats, Ints], top: int
) -> int:
    """Pushes the pieces of the first polygon in `work`, and returns the new top, or -1 if the hole misses."""
    polygons, states = stack
    rest = 0
    for side in range(len(hole)):
        x, y, limit = load_row(hole, side)
        least, most = extent(work[rest], count, x, y)
        if least > limit - _SLIVER:
            return -1
        if most > limit + _SLIVER:
            states[top, _CORNERS] = clip(work[rest], count, (x, y, 0.0), limit, polygons[top])
            count = clip(work[rest], count, (-x, -y, 0.0), -limit, work[1 + rest % 2])
            top, rest = top + 1, 1 + rest % 2
    if keeps_inside:
        _copy(work[rest], 0, count, polygons[top])
        states[top, _CORNERS] = count
        top += 1
    return top


@kernel
def _carve(
    floor: Floats,
    holes: Floats,
    pairs: tuple[Ints, Ints],
    keeps_inside: bool,
    stack: tuple[Floats, Ints],
    work: Floats,
    pieces: Floats,
    origins: Ints,
) -> int:
    """Counts every piece, and writes those that fit. It returns -1 if the stack is too small."""
    (first_pairs, hole_of_pair), (polygons, states), polygon, total = pairs, stack, work[0], 0
    for index in range(len(floor)):
        _copy(floor[index], 0, 3, polygons[0])
        states[0, _CORNERS], states[0, _NEXT_PAIR], top = 3, first_pairs[index], 1
        while top:
            top -= 1
            count, pair, new_top = states[top, _CORNERS], states[top, _NEXT_PAIR], -1
            if top + holes.shape[1] + 2 > len(polygons):
                return -1
            _copy(polygons[top], 0, count, polygon)
            if count > _MANY_CORNERS:
                half, new_top = count // 2, top + 2
                _copy(polygon, half, count - half, polygons[top + 1])
                store_row(polygons[top + 1], count - half, load_row(polygon, 0))
                states[top, _CORNERS], states[top + 1, _CORNERS] = half + 1, count - half + 1
            while new_top < 0 and pair < first_pairs[index + 1]:
                hole, pair = holes[hole_of_pair[pair]], pair + 1
                if not is_outside(polygon, count, hole):
                    new_top = _subtract(work, count, hole, keeps_inside, stack, top)
            while top < new_top:
                states[top, _NEXT_PAIR], top = pair, top + 1
            for at in range(2, count if new_top < 0 else 0):
                if total < len(pieces):
                    store_row(pieces[total], 0, load_row(polygon, 0))
                    store_row(pieces[total], 1, load_row(polygon, at - 1))
                    store_row(pieces[total], 2, load_row(polygon, at))
                    origins[total] = index
                total += 1
    return total
