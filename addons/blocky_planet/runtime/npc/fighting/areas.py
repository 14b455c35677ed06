"""The ground that a designer has marked with an Area3D."""

from typing import Any

import numpy as np

from addons.blocky_planet.runtime.common.conversion import pose_of
from addons.blocky_planet.runtime.common.shape_bounds import active_owners
from blocky_planet.util.arrays import Flags, Floats
from godot import Area3D, CapsuleShape3D, CylinderShape3D, SphereShape3D, Transform3D

# Designers put an area on the ground or a little over it, and feet are on the ground.
_SLACK = 1.0
_GOLDEN_ANGLE = 2.39996


class MarkedArea:
    """An area's shapes as they are now, in the source's space. Any but a round shape counts as its box."""

    def __init__(self, area: Area3D, source_from_global: Transform3D) -> None:
        self._parts: list[tuple[Floats, Floats, Floats, list[int]]] = []
        for owner in active_owners(area):
            place = source_from_global * area.global_transform * area.shape_owner_get_transform(owner)
            for index in range(area.shape_owner_get_shape_count(owner)):
                shape: Any = area.shape_owner_get_shape(owner, index)
                box, is_tube = (
                    shape.get_debug_mesh().get_aabb(),
                    isinstance(shape, CylinderShape3D | CapsuleShape3D),
                )
                round_axes = [0, 1, 2] if isinstance(shape, SphereShape3D) else [0, 2] if is_tube else []
                pose, half = pose_of(place.translated_local(box.get_center())), np.array(tuple(box.size / 2))
                half[1] += _SLACK
                self._parts.append(
                    (pose[3], pose[:3] * half[:, None], np.linalg.pinv(pose[:3] * half[:, None]), round_axes)
                )

    def __bool__(self) -> bool:
        return bool(self._parts)

    def contains(self, points: Floats) -> Flags:
        inside = np.zeros(len(points), np.bool_)
        for center, _, inverse, round_axes in self._parts:
            local = (points - center) @ inverse
            inside |= (np.abs(local).max(axis=1) <= 1) & ((local[:, round_axes] ** 2).sum(axis=1) <= 1)
        return inside

    def place_for(self, rank: int, count: int) -> Floats:
        """Spreads a number of members over the middle of the shapes."""
        center, axes, _, _ = self._parts[rank % len(self._parts)]
        reach, angle = 0.6 * np.sqrt(rank / max(count - 1, 1)), rank * _GOLDEN_ANGLE
        return np.asarray(center + reach * (axes[0] * np.cos(angle) + axes[2] * np.sin(angle)))
