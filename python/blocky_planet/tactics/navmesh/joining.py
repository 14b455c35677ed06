"""Finds where triangles join, and where the mesh ends. Z is up, and they are anticlockwise from above."""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics.colliders.geometry import corner
from blocky_planet.tactics.colliders.tree import COUNT, FIRST, SKIP, bounds_of, build_tree
from blocky_planet.util.arrays import Flags, Floats, Ints
from blocky_planet.util.vec3 import minus, plus

# Sides join where they overlap, since neither holes nor hand-made meshes meet corner to corner.
_GAP = 1e-4
_STEP = 0.3
_OPPOSED, _ROUGHLY_OPPOSED = -0.999, -0.5
# Godot takes vertices for one if they share a cell of about this size.
_SAME_VERTEX = 0.02


class Origins(NamedTuple):
    """For each triangle: the number of its region, that region's margin, and the baked triangle it is in."""

    regions: Ints
    margins: Floats
    baked: Floats


class Joins(NamedTuple):
    """The portals between triangles, and the rest of their sides."""

    portals: Floats
    """The right and left end of each, on leaving the first of its triangles."""
    triangles: Ints
    boundary: Floats
    """Start and end of each edge, with the mesh on its left."""


def join(triangles: Floats, origins: Origins) -> Joins:
    sides = _sides_of(triangles).reshape(-1, 2, 3)
    side, other, spans = _shared_spans(sides, _GAP, _STEP, _OPPOSED)
    inside = (origins.regions[side // 3] == origins.regions[other // 3]) & (side // 3 != other // 3)
    side, other, spans = side[inside], other[inside], spans[inside]
    once = side < other
    portals, pairs = _parts(sides, side[once], spans[once]), np.column_stack([side[once], other[once]]) // 3
    owners, free_spans = _unshared_spans(sides, side, spans)
    free = _parts(sides, owners, free_spans)
    if not len(free) or origins.regions[0] == origins.regions[-1]:
        return Joins(portals, pairs, free)
    seams = _seams(free, owners // 3, origins)
    return Joins(
        np.concatenate([portals, seams.portals]), np.concatenate([pairs, seams.triangles]), seams.boundary
    )


def _seams(edges: Floats, triangles: Ints, origins: Origins) -> Joins:
    """Joins the edges of different regions. Each region was lowered by itself, so heights are rough here."""
    reach = max(float(origins.margins.max()), 2 * _SAME_VERTEX) + _GAP
    edge, other, spans = _shared_spans(edges, reach, reach + 1, _ROUGHLY_OPPOSED)
    first, second = triangles[edge], triangles[other]
    joined = origins.regions[first] != origins.regions[second]
    first, second = first[joined], second[joined]
    margins = np.minimum(origins.margins[first], origins.margins[second])
    joined[joined.copy()] = _does_godot_join(origins.baked[first], origins.baked[second], margins)
    edge, other, spans = edge[joined], other[joined], spans[joined]
    once = np.unique(np.minimum(edge, other) * len(edges) + np.maximum(edge, other), return_index=True)[1]
    pairs = np.column_stack([triangles[edge[once]], triangles[other[once]]])
    return Joins(
        _parts(edges, edge[once], spans[once]), pairs, _parts(edges, *_unshared_spans(edges, edge, spans))
    )


def _does_godot_join(first: Floats, second: Floats, margins: Floats) -> Flags:
    """Whether two triangles have a side in common, or two sides that overlap within the margin."""
    mine, theirs = _sides_of(first)[:, :, None], _sides_of(second)[:, None, :, ::-1]
    is_shared = np.abs(mine - theirs).max(axis=(3, 4), initial=0) < _SAME_VERTEX
    apart = np.minimum(_distance_alongside(mine, theirs), _distance_alongside(theirs, mine))
    is_near = (apart <= margins[:, None, None] + _GAP) & (margins[:, None, None] > 0)
    return np.asarray((is_shared | is_near).any(axis=(1, 2)))


def _distance_alongside(sides: Floats, others: Floats) -> Floats:
    """The most that the other side is from each side where it runs beside that, or infinity if nowhere."""
    starts, steps = sides[..., :1, :], np.diff(sides, axis=-2)
    shares = ((others - starts) * steps).sum(axis=-1) / (steps * steps).sum(axis=-1)
    within = shares.clip(0, 1)
    overlaps = np.diff(within)[..., 0] > 1e-6
    along = (within - shares[..., :1]) / np.where(overlaps[..., None], np.diff(shares), 1)
    beside = others[..., :1, :] + np.diff(others, axis=-2) * along[..., None]
    distances = np.linalg.norm(beside - starts - steps * within[..., None], axis=-1).max(axis=-1)
    return np.where(overlaps, distances, np.inf)


def _sides_of(triangles: Floats) -> Floats:
    return np.stack([triangles, np.roll(triangles, -1, axis=1)], axis=2)


def _parts(sides: Floats, side: Ints, spans: Floats) -> Floats:
    """A span is from and to, as shares of a side's length."""
    return np.asarray(sides[side, :1] + (sides[side, 1:] - sides[side, :1]) * spans[:, :, None])


def _shared_spans(sides: Floats, gap: float, step: float, cosine: float) -> tuple[Ints, Ints, Floats]:
    """Each two sides that run against each other within a gap and a step, and the first one's span."""
    tree, room = build_tree(bounds_of(sides)), 2 * len(sides)
    while True:
        pairs, spans = np.empty((room, 2), np.int64), np.empty((room, 2))
        if (count := _find_spans(*tree, sides, (gap, step, cosine), pairs, spans)) <= room:
            return pairs[:count, 0], pairs[:count, 1], spans[:count]
        room = count


def _unshared_spans(sides: Floats, side: Ints, spans: Floats) -> tuple[Ints, Floats]:
    """Lays the sides along one line, with the space between them counted as shared, and finds the gaps."""
    places = 2.0 * np.arange(-1, len(sides))
    shared = np.concatenate([spans + 2.0 * side[:, None], places[:, None] + (1, 2)])
    shared = shared[np.argsort(shared[:, 0])]
    gaps = np.column_stack([np.maximum.accumulate(shared[:-1, 1]), shared[1:, 0]])
    owner = (gaps[:, 1] // 2).astype(np.int64)
    lengths = np.linalg.norm(sides[:, 1, :2] - sides[:, 0, :2], axis=1)
    wide = np.diff(gaps)[:, 0] * lengths[owner] > 10 * _GAP
    return owner[wide], gaps[wide] - 2.0 * owner[wide, None]


@inline
def _level_dot(first: Triple, second: Triple) -> float:
    return first[0] * second[0] + first[1] * second[1]


@inline
def _span(sides: Floats, side: int, other: int, limits: Triple) -> tuple[float, float]:
    """It is empty if the two do not join."""
    gap, step, cosine = limits
    start, other_start, other_end = corner(sides, side, 0), corner(sides, other, 0), corner(sides, other, 1)
    along, against = minus(corner(sides, side, 1), start), minus(other_end, other_start)
    squared, other_squared = _level_dot(along, along), _level_dot(against, against)
    if not _level_dot(along, against) < cosine * math.sqrt(squared * other_squared):
        return 0.0, 0.0
    first = max(_level_dot(minus(other_end, start), along) / squared, 0.0)
    last = min(_level_dot(minus(other_start, start), along) / squared, 1.0)
    for share in first, last:
        offset = minus(plus(start, along, share), other_start)
        apart = plus(offset, against, -_level_dot(offset, against) / other_squared)
        if _level_dot(apart, apart) >= gap * gap or abs(apart[2]) >= step:
            return 0.0, 0.0
    return (first, last) if (last - first) * math.sqrt(squared) > _GAP else (0.0, 0.0)


@kernel
def _find_spans(
    boxes: Floats, links: Ints, order: Ints, sides: Floats, limits: Triple, pairs: Ints, spans: Floats
) -> int:
    """Counts every pair, and writes those that fit."""
    count = 0
    for side in range(len(sides)):
        start, end, node = corner(sides, side, 0), corner(sides, side, 1), 0
        while node < len(links):
            touches = True
            for axis in range(3):
                reach = limits[axis // 2]
                touches &= boxes[node, 0, axis] - reach <= max(start[axis], end[axis])
                touches &= boxes[node, 1, axis] + reach >= min(start[axis], end[axis])
            if touches and links[node, COUNT]:
                other = order[links[node, FIRST]]
                first, last = _span(sides, side, other, limits)
                if last > first and count < len(pairs):
                    pairs[count, 0], pairs[count, 1] = side, other
                    spans[count, 0], spans[count, 1] = first, last
                count += last > first
            node = node + 1 if touches else links[node, SKIP]
    return count
