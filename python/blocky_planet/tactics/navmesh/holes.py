"""The holes that a navigation mesh needs for props that it was not baked with. Z is up here."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from blocky_planet.jit.decorators import kernel
from blocky_planet.tactics.colliders.geometry import area_vector, area_vectors, corner
from blocky_planet.tactics.colliders.props import Prop
from blocky_planet.tactics.colliders.tree import Tree, bounds_of, overlapping
from blocky_planet.tactics.navmesh.carving import clip
from blocky_planet.tactics.navmesh.floors import STEEP
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import dot, store_row

# A steep face between these heights is in the way. They allow for a baked mesh's error on stairs and slopes.
_LOWEST, _HIGHEST = 0.7, 1.3
_CLEARANCE = 0.45
# A concave prop that is wider than this may have room inside, so each of its faces gets a hole of its own.
_WIDEST_LUMP = 3.0


class Hole(NamedTuple):
    """The footprint of a prop that is cut out of a navigation mesh."""

    sides: Floats
    """Four rows of (x, y, limit). A point is outside where x and y weigh up to more than the limit."""
    bounds: Floats
    """A box round the floor that it takes."""


def holes_for(props: Sequence[Prop], axes: Floats, floor: Floats, floor_tree: Tree) -> dict[Prop, list[Hole]]:
    """Returns the holes to cut for each prop. There are none if the mesh already goes round it."""
    holes: dict[Prop, list[Hole]] = {prop: [] for prop in props}
    if not props:
        return holes
    triangles = np.concatenate([prop.triangles for prop in props]) @ axes.T
    firsts = np.cumsum([0, *(len(prop.triangles) for prop in props)])
    normals = area_vectors(triangles)
    is_steep = np.abs(normals[:, 2]) < STEEP * np.linalg.norm(normals, axis=1)
    boxes = bounds_of(triangles[is_steep])
    boxes[:, :, 2] -= _HIGHEST, _LOWEST
    face_of_pair, floor_of_pair = overlapping(floor_tree, boxes)
    face_of_pair, heights = np.flatnonzero(is_steep)[face_of_pair], np.full(len(face_of_pair), np.nan)
    _find_intrusions(triangles, face_of_pair, floor, floor_of_pair, heights, np.empty((2, 16, 3)))
    face_of_pair, heights = face_of_pair[np.isfinite(heights)], heights[np.isfinite(heights)]
    first_pairs = np.searchsorted(face_of_pair, firsts)
    for index in np.flatnonzero(np.diff(first_pairs)).tolist():
        own, pairs = slice(*firsts[index : index + 2]), slice(*first_pairs[index : index + 2])
        prop, steep, faces, floors = props[index], is_steep[own], face_of_pair[pairs], heights[pairs]
        if prop.convex or np.ptp(triangles[own][steep, :, :2], axis=(0, 1)).max() < _WIDEST_LUMP:
            holes[prop] = [_hole(triangles[own], normals[own][steep], floors)]
        else:
            holes[prop] = [
                _hole(triangles[face, None], normals[face, None], floors[faces == face])
                for face in np.unique(faces)
            ]
    return holes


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
            count = clip(scratch[side % 2], count, normal, limit, scratch[1 - side % 2])
        if count:
            heights[pair] = level - slope[0] * scratch[1, 0, 0] - slope[1] * scratch[1, 0, 1]
