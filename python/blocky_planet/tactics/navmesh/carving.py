"""Cuts holes in a navigation mesh for props that it was not baked with. Z is up here."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics.colliders.geometry import area_vector, area_vectors, corner
from blocky_planet.tactics.colliders.tree import Tree, bounds_of, overlapping
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import dot, load_row, minus, plus, store_row

# A steep face between these heights is in the way. They allow for a baked mesh's error on stairs and slopes.
_LOWEST, _HIGHEST = 0.7, 1.3
_STEEP = 0.7
_CLEARANCE = 0.45
# A concave prop that is wider than this may have room inside, so each of its faces gets a hole of its own.
_WIDEST_LUMP = 3.0
_SLIVER = 1e-7


class Hole(NamedTuple):
    """The footprint of a prop that is cut out of a navigation mesh."""

    sides: Floats
    """Four rows of (x, y, limit). A point is outside where x and y weigh up to more than the limit."""
    bounds: Floats
    """A box round the floor that it takes."""


def holes_for(triangles: Floats, convex: bool, floor: Floats, floor_tree: Tree) -> list[Hole]:
    """Returns the holes to cut for a prop. There are none if the mesh already goes round it."""
    normals = area_vectors(triangles)
    steep = np.abs(normals[:, 2]) < _STEEP * np.linalg.norm(normals, axis=1)
    faces, normals = triangles[steep], normals[steep]
    boxes = bounds_of(faces)
    boxes[:, :, 2] -= _HIGHEST, _LOWEST
    face_of_pair, floor_of_pair = overlapping(floor_tree, boxes)
    heights = np.full(len(face_of_pair), np.nan)
    _find_intrusions(faces, face_of_pair, floor, floor_of_pair, heights, np.empty((2, 16, 3)))
    face_of_pair, heights = face_of_pair[np.isfinite(heights)], heights[np.isfinite(heights)]
    if not len(heights):
        return []
    if convex or np.ptp(faces[..., :2], axis=(0, 1)).max() < _WIDEST_LUMP:
        return [_hole(triangles, normals, heights)]
    return [
        _hole(faces[face, None], normals[face, None], heights[face_of_pair == face])
        for face in np.unique(face_of_pair)
    ]


def _hole(triangles: Floats, normals: Floats, floors: Floats) -> Hole:
    """The smallest rectangle, square to one of the faces, round the part that an NPC would walk into."""
    starts, steps = triangles.reshape(-1, 3), (np.roll(triangles, -1, axis=1) - triangles).reshape(-1, 3)
    low, high = floors.min() + _LOWEST / 2, floors.max() + _HIGHEST + _LOWEST / 2
    parts = [starts[(starts[:, 2] >= low) & (starts[:, 2] <= high)]]
    for height in low, high:
        cut = (starts[:, 2] < height) != (starts[:, 2] + steps[:, 2] < height)
        parts.append(starts[cut] + steps[cut] * ((height - starts[cut, 2:]) / steps[cut, 2:]))
    points = np.concatenate(parts)[:, :2]
    largest = np.argsort(-np.linalg.norm(normals, axis=1), kind="stable")[:32]
    angles = np.arctan2(normals[largest, 1], normals[largest, 0])[:, None] + np.arange(4) * np.pi / 2
    outwards = np.stack([np.cos(angles), np.sin(angles)], axis=-1)
    limits = (outwards @ points.T).max(axis=2) + _CLEARANCE
    best = np.round((limits[:, 0] + limits[:, 2]) * (limits[:, 1] + limits[:, 3]), 3).argmin()
    middles = outwards[best] * limits[best, :, None]
    corners = middles + np.roll(middles, 1, axis=0)
    bounds = [
        (*corners.min(axis=0), floors.min() - _LOWEST / 2),
        (*corners.max(axis=0), floors.max() + _LOWEST / 2),
    ]
    return Hole(np.column_stack([outwards[best], limits[best]]), np.array(bounds))


def carved(floor: Floats, floor_tree: Tree, holes: list[Hole]) -> Floats:
    """The triangles that are left. They need not meet corner to corner."""
    if not holes:
        return floor
    bounds, sides = np.array([hole.bounds for hole in holes]), [hole.sides.tolist() for hole in holes]
    hole_of_pair, floor_of_pair = overlapping(floor_tree, bounds)
    touched, pieces = np.unique(floor_of_pair), []
    waiting = [(floor[index].tolist(), hole_of_pair[floor_of_pair == index]) for index in touched]
    while waiting:
        polygon, near = waiting.pop()
        if len(near) > 1:
            # Each part looks only at the holes near it, or a large triangle would cost their number squared.
            plan, boxes = np.array(polygon)[:, :2], bounds[near, :, :2]
            near = near[((boxes[:, 0] < plan.max(axis=0)) & (boxes[:, 1] > plan.min(axis=0))).all(axis=1)]
        if len(near):
            waiting += [(part, near[1:]) for part in _outside(polygon, sides[near[0]])]
        else:
            pieces.append(polygon)
    return np.concatenate([np.delete(floor, touched, axis=0), fans(pieces)])


def fans(polygons: Iterable[list[Triple]]) -> Floats:
    """Convex polygons as triangles."""
    corners = [(each[0], each[at - 1], each[at]) for each in polygons for at in range(2, len(each))]
    return np.array(corners, np.float64).reshape(-1, 3, 3)


def _outside(polygon: list[Triple], sides: list[Triple]) -> list[list[Triple]]:
    parts, rest = [], polygon
    for x, y, limit in sides:
        beyond = [point[0] * x + point[1] * y - limit for point in rest]
        if min(beyond) > -_SLIVER:
            return [polygon]
        if max(beyond) > _SLIVER:
            parts.append(_clipped(rest, beyond))
            rest = _clipped(rest, [-value for value in beyond])
    return parts


def _clipped(polygon: list[Triple], values: list[float]) -> list[Triple]:
    """The part where the values, one for each corner, are not negative."""
    kept = []
    for at, (x, y, z) in enumerate(polygon):
        if values[at - 1] * values[at] < 0:
            share, (to_x, to_y, to_z) = values[at] / (values[at] - values[at - 1]), polygon[at - 1]
            kept.append((x + (to_x - x) * share, y + (to_y - y) * share, z + (to_z - z) * share))
        if values[at] >= 0:
            kept.append((x, y, z))
    return kept


@inline
def _clip(source: Floats, count: int, normal: Triple, limit: float, target: Floats) -> int:
    """Keeps what lies beyond the limit along the normal, and returns how many corners that has."""
    kept = 0
    for at in range(count):
        start, end = load_row(source, at), load_row(source, (at + 1) % count)
        before, after = dot(start, normal) - limit, dot(end, normal) - limit
        if before >= 0:
            store_row(target, kept, start)
            kept += 1
        if before * after < 0:
            store_row(target, kept, plus(start, minus(end, start), before / (before - after)))
            kept += 1
    return kept


@kernel
def _find_intrusions(
    faces: Floats, face_of_pair: Ints, floor: Floats, floor_of_pair: Ints, heights: Floats, scratch: Floats
) -> None:
    """Where a face enters the space above a floor triangle, writes the floor's height there."""
    for pair in range(len(heights)):
        index = floor_of_pair[pair]
        slope = area_vector(floor, index)
        slope = slope[0] / slope[2], slope[1] / slope[2], 1.0
        level = dot(slope, corner(floor, index, 0))
        count = 3
        for at in range(3):
            store_row(scratch[0], at, corner(faces, face_of_pair[pair], at))
        for side in range(5):
            if side < 3:
                start, end = corner(floor, index, side), corner(floor, index, (side + 1) % 3)
                normal = start[1] - end[1], end[0] - start[0], 0.0
                limit = dot(normal, start)
            elif side == 3:
                normal, limit = slope, level + _LOWEST
            else:
                normal, limit = (-slope[0], -slope[1], -1.0), -level - _HIGHEST
            count = _clip(scratch[side % 2], count, normal, limit, scratch[1 - side % 2])
        if count:
            heights[pair] = level - slope[0] * scratch[1, 0, 0] - slope[1] * scratch[1, 0, 1]
