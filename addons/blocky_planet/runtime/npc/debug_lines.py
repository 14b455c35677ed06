"""Draws the lines of a crowd's debug views."""

import numpy as np

from addons.blocky_planet.runtime.common.building import add, configured, unlit_material
from addons.blocky_planet.runtime.npc.crowd import Crowd, System
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3_rows import lengths_of, units_of
from godot import (
    BaseMaterial3D,
    BoxMesh,
    Color,
    Label3D,
    MultiMesh,
    MultiMeshInstance3D,
    Node,
    Vector3,
)

# As a share of its distance from the camera. Godot's own lines are one pixel wide, and get lost.
_WIDTH = 0.003
_ASKEW = (0.36, 0.8011, 0.4782)


def _rods(ends: Floats, colors: Floats, eye: Floats) -> Floats:
    """A MultiMesh's rows, which stretch a unit box between each pair of ends."""
    middles, along = (ends[::2] + ends[1::2]) / 2, ends[1::2] - ends[::2]
    across, widths = units_of(np.cross(along, _ASKEW)), lengths_of(middles - eye)[:, None] * _WIDTH
    axes = across * widths, along, np.cross(across, units_of(along)) * widths, middles
    return np.hstack([np.stack(axes, axis=2).reshape(-1, 12), colors[::2]])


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
        self._rods = configured(
            MultiMesh(), transform_format=MultiMesh.TRANSFORM_3D, use_colors=True, mesh=BoxMesh()
        )
        self._view = configured(MultiMeshInstance3D(), multimesh=self._rods, material_override=material)
        self._view.physics_interpolation_mode = Node.PHYSICS_INTERPOLATION_MODE_OFF
        self._view.cast_shadow = MultiMeshInstance3D.SHADOW_CASTING_SETTING_OFF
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
        rows = np.empty((0, 16))
        if self._points and (camera := self.crowd.get_viewport().get_camera_3d()):
            eye = np.array(self.crowd.to_source(camera.global_position))
            rows = _rods(np.concatenate(self._points), np.concatenate(self._colors), eye)
        if len(rows) > self._rods.instance_count:
            self._rods.instance_count = 2 * len(rows)
        if len(rows):
            self._rods.buffer = np.resize(rows, self._rods.instance_count * 16).astype(np.float32)
        self._rods.visible_instance_count = len(rows)
        self._points, self._colors = [], []
