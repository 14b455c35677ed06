"""Draws the lines of a crowd's debug views."""

import numpy as np

from addons.blocky_planet.runtime.common.building import add, add_surface, configured, unlit_material
from addons.blocky_planet.runtime.npc.crowd import Crowd, System
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3_rows import lengths_of, units_of
from godot import (
    ArrayMesh,
    BaseMaterial3D,
    Color,
    Label3D,
    MeshInstance3D,
    Node,
    PackedColorArray,
    Vector3,
)

# As a share of its distance from the camera. Godot's own lines are one pixel wide, and get lost.
_HALF_WIDTH = 0.0018


def _ribbons(ends: Floats, eye: Floats) -> Floats:
    """Two triangles that face the eye, for each pair of ends."""
    ends, rays = ends.reshape(-1, 2, 3), ends.reshape(-1, 2, 3) - eye
    across = units_of(np.cross(rays[:, 0], rays[:, 1]))[:, None] * lengths_of(rays)[..., None] * _HALF_WIDTH
    corners = np.concatenate([ends - across, ends + across], axis=1)
    return corners[:, [0, 1, 2, 2, 1, 3]].reshape(-1, 3)


class DebugLines(System):
    """Shows, until the next step, what the other systems have added in this one."""

    ORDER = 100

    def __init__(self, crowd: Crowd) -> None:
        super().__init__(crowd)
        self._points: list[Floats] = []
        self._colors: list[Floats] = []
        self._labels: list[Label3D] = []
        self._labels_used = 0
        material = unlit_material(no_depth_test=True, transparency=BaseMaterial3D.TRANSPARENCY_ALPHA)
        material.cull_mode = BaseMaterial3D.CULL_DISABLED
        self._mesh, self._view = ArrayMesh(), MeshInstance3D()
        self._view.mesh, self._view.material_override = self._mesh, material
        self._view.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
        self._view.cast_shadow = MeshInstance3D.SHADOW_CASTING_SETTING_OFF
        crowd.add_child(self._view)

    def add(self, starts: Floats, ends: Floats, color: Color) -> None:
        """Takes rows of points in the source's space."""
        self._points.append(points := np.stack(np.broadcast_arrays(starts, ends), axis=-2).reshape(-1, 3))
        self._colors.append(np.tile((color.r, color.g, color.b, color.a), (len(points), 1)))

    def add_ring(self, center: Floats, up: Floats, radius: float, color: Color) -> None:
        east = np.cross(up, np.eye(3)[np.abs(up).argmin()])
        east *= radius / np.linalg.norm(east)
        angles = np.linspace(0, 2 * np.pi, 25)[:, None]
        ring = center + east * np.cos(angles) + np.cross(up, east) * np.sin(angles)
        self.add(ring[:-1], ring[1:], color)

    def add_text(self, position: Floats, text: str) -> None:
        if self._labels_used == len(self._labels):
            look = {"billboard": BaseMaterial3D.BILLBOARD_ENABLED, "no_depth_test": True, "fixed_size": True}
            self._labels.append(add(self._view, Label3D(), pixel_size=0.0007, **look))
        configured(
            self._labels[self._labels_used], text=text, position=Vector3(*position.tolist()), visible=True
        )
        self._labels_used += 1

    def step(self, seconds: float) -> None:
        for label in self._labels[self._labels_used :]:
            label.hide()
        self._labels_used = 0
        self._view.global_transform = self.crowd.global_from_source
        self._mesh.clear_surfaces()
        if sum(map(len, self._points)) and (camera := self.crowd.get_viewport().get_camera_3d()):
            eye = np.array(self.crowd.to_source(camera.global_position))
            colors = PackedColorArray(np.repeat(np.concatenate(self._colors), 3, axis=0))
            add_surface(self._mesh, vertex=_ribbons(np.concatenate(self._points), eye), color=colors)
        self._points, self._colors = [], []
