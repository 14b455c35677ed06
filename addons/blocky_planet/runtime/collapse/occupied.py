"""Finds the cells of a planet that characters are in."""

from typing import Any

import numpy as np

from addons.blocky_planet.runtime.common.conversion import pose_of
from addons.blocky_planet.runtime.common.groups import CHARACTER_GROUP
from addons.blocky_planet.runtime.common.shape_bounds import shape_bounds
from blocky_planet.collapse.occupancy import NOBODY, cells_in_boxes
from blocky_planet.grid.layout import Layout
from blocky_planet.util.arrays import Floats, Ints
from godot import Basis, PackedVector3Array, Transform3D, Vector3

_MARGIN = 0.04


def occupied_cells(node: Any, layout: Layout, bodies: Any, points: Floats, reach: float) -> Ints:
    """Of the characters that are over or under some points of the planet, give or take `reach`."""
    characters = bodies.characters_by(PackedVector3Array(points), reach)
    boxes = [box for box in map(_box_round, characters) if box is not None]
    if not boxes:
        return NOBODY
    planet_from_world = node.global_transform.affine_inverse()
    return cells_in_boxes(layout, np.array([pose_of(planet_from_world * box) for box in boxes]))


def _box_round(character: Any) -> Transform3D | None:
    """As three edges from a corner. It is a little clear of the floor."""
    if character.is_in_group(CHARACTER_GROUP):
        feet, head, radius = character.runtime.capsule()
        place = Transform3D(character.global_basis.orthonormalized(), feet)
        corner, size = Vector3(-radius, 0, -radius), Vector3(2 * radius, feet.distance_to(head), 2 * radius)
    elif (bounds := shape_bounds(character)) is not None:
        place, corner, size = character.global_transform, bounds.position, bounds.size
    else:
        return None
    edges = Basis.from_scale(size + Vector3(2, 0, 2) * _MARGIN)
    return place * Transform3D(edges, corner + Vector3(-1, 1, -1) * _MARGIN)
