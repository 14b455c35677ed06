"""The mark of a cover point: a shield that points to its obstacle, and an arrow for each way to fire.

Shapes are in the point's own frame, where X is the NPC's right and -Z its facing.
"""

from collections.abc import Iterator
from functools import cache
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from addons.blocky_planet.runtime.common.building import add, add_surface, configured, unlit_material
from blocky_planet.checks import Triple
from blocky_planet.tactics import body, palette
from blocky_planet.tactics.palette import Rgb
from blocky_planet.tactics.points import Fire, Points
from blocky_planet.util.arrays import Floats, Floats32
from godot import (
    ArrayMesh,
    MultiMesh,
    MultiMeshInstance3D,
    Node3D,
    PackedColorArray,
    PackedFloat32Array,
    PackedVector3Array,
)

_OUTLINE, _BOLD = 0.022, 0.035
_LIGHT = np.array([0.48, 0.8, 0.36])
_CORNERS = np.array(list(product((0, 1), (-1, 1), (-1, 1))))
_QUADS = np.array([(0, 1, 3, 2), (4, 5, 7, 6), (0, 1, 5, 4), (2, 3, 7, 6), (0, 2, 6, 4), (1, 3, 7, 5)])
_TRIANGLES = _QUADS[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
_TIERS = (0.04, body.CROUCHED_HEAD), (body.CROUCHED_HEAD + 0.07, body.STANDING_HEAD)
_SHAFT, _HEAD = (0.025, 0.025), (0.1, 0.1)
_DRAWN_FIRE = int(Fire.LEFT | Fire.RIGHT | Fire.OVER)


class Mark(NamedTuple):
    """All that decides how a point looks."""

    standing: bool
    fire: int = 0
    verdict: Rgb | None = None
    """A query's colour for it. Such a mark is a little larger, to hide a plain one in the same place."""


Batches = dict[Mark, Floats32]
"""For each mark, the buffer of a MultiMesh."""


class _Block(NamedTuple):
    """A bar that may taper. Its sizes are half its width and half its height."""

    start: ArrayLike
    end: ArrayLike
    start_size: tuple[float, float]
    end_size: tuple[float, float]

    def triangles(self, margin: float) -> tuple[Floats, Floats]:
        """They are clockwise from outside, as Godot's front faces are. Also returns their normals."""
        ends = np.array([self.start, self.end], np.float64)
        along = (ends[1] - ends[0]) / np.linalg.norm(ends[1] - ends[0])
        side = np.cross(along, (0, 1, 0)) if abs(along[1]) < 0.99 else np.array([1.0, 0, 0])
        side /= np.linalg.norm(side)
        ends += np.outer((-margin, margin), along)
        sizes = np.array([self.start_size, self.end_size])[_CORNERS[:, 0]] + margin
        corners = ends[_CORNERS[:, 0]] + (sizes * _CORNERS[:, 1:]) @ np.array([side, np.cross(side, along)])
        triangles = corners[_TRIANGLES]
        normals = np.cross(triangles[:, 2] - triangles[:, 0], triangles[:, 1] - triangles[:, 0])
        is_inwards = (normals * (triangles.mean(axis=1) - corners.mean(axis=0))).sum(axis=1) < 0
        triangles[is_inwards] = triangles[is_inwards, ::-1]
        return triangles, normals / np.maximum(np.linalg.norm(normals, axis=1, keepdims=True), 1e-12)


def _shield(standing: bool) -> Iterator[_Block]:
    """It stands on a plate, which is where the NPC's feet go."""
    yield _Block((0, 0.08, 0.25), (0, 0.08, -0.07), (0.2, 0.02), (0.28, 0.02))
    for (low, high), side in product(_TIERS[: 1 + standing], (-1, 1)):
        middle, size = (low + high) / 2, (0.025, (high - low) / 2)
        yield _Block((0, middle, -0.25), (side * 0.28, middle, -0.07), size, size)


def _arrows(fire: int) -> Iterator[_Block]:
    bends: list[tuple[Triple, Triple]] = []
    if fire & Fire.OVER:
        bends.append(((0, body.CROUCHED_HEAD, -0.2), (0, body.MUZZLE_STANDING - 0.15, -0.2)))
    for side, ways, crouched in (-1, Fire.LEFT, Fire.LEFT_CROUCHED), (1, Fire.RIGHT, Fire.RIGHT_CROUCHED):
        if fire & ways:
            height = body.MUZZLE_CROUCHED if fire & crouched else body.MUZZLE_STANDING
            bends.append(((side * 0.28, height, -0.07), (side * 0.75, height, -0.07)))
    for start, (x, y, z) in bends:
        yield _Block(start, (x, y, z), _SHAFT, _SHAFT)
        yield _Block((x, y, z + _SHAFT[0]), (x, y, z - 0.35), _SHAFT, _SHAFT)
        yield _Block((x, y, z - 0.35), (x, y, z - 0.7), _HEAD, (0, 0))


@cache
def shape_of(mark: Mark) -> tuple[Floats, Floats]:
    """Vertices and their colours. The shading is in the colours, so it is the same in any light."""
    color, margin = mark.verdict or palette.of_cover(mark.standing), _BOLD if mark.verdict else 0
    blocks = [(it, color) for it in _shield(mark.standing)] + [
        (it, palette.FIRE) for it in _arrows(mark.fire)
    ]
    vertices, colors = [], []
    for block, paint in blocks:
        triangles, normals = block.triangles(margin)
        # Only the far side of a larger, inside-out copy shows, which makes an outline.
        vertices += [triangles, block.triangles(margin + _OUTLINE)[0][:, ::-1]]
        colors += [np.outer(0.78 + 0.22 * np.abs(normals @ _LIGHT), paint), np.tile(palette.OUTLINE, (12, 1))]
    rgb = np.repeat(np.concatenate(colors), 3, axis=0)
    return np.concatenate(vertices).reshape(-1, 3), np.column_stack([rgb, np.ones(len(rgb))])


def beam_mesh() -> ArrayMesh:
    """A white, outlined cube of 1 m, for instances to colour and to stretch along Z."""
    core, outline = (
        _Block((0, 0, -0.5), (0, 0, 0.5), (half, half), (half, half)).triangles(0)[0] for half in (0.5, 0.75)
    )
    colors = np.repeat([(1, 1, 1, 1), (*palette.OUTLINE, 1)], core.size // 3, axis=0)
    vertices = PackedVector3Array(np.concatenate([core, outline[:, ::-1]]).reshape(-1, 3))
    return add_surface(ArrayMesh(), vertex=vertices, color=PackedColorArray(colors))


def batches_of(points: Points, verdict: Rgb | None = None) -> Batches:
    """With a verdict, the marks have its colour and no arrows. Any thread may call this."""
    facings, ups = points["facing"], points["up"]
    places = np.stack([np.cross(facings, ups), ups, -facings, points["position"]], axis=2).astype(np.float32)
    kinds = (points["fire"] & (0 if verdict else _DRAWN_FIRE)).astype(np.int64) * 2 + points["standing"]
    return {
        Mark(bool(kind & 1), kind >> 1, verdict): places[kinds == kind].ravel()
        for kind in np.unique(kinds).tolist()
    }


class MarkMeshes:
    """Makes each mark's mesh once."""

    def __init__(self) -> None:
        self._meshes: dict[Mark, ArrayMesh] = {}
        self._material = unlit_material(disable_fog=True)

    def mesh(self, mark: Mark) -> ArrayMesh:
        if mark not in self._meshes:
            vertices, colors = shape_of(mark)
            arrays = {"vertex": PackedVector3Array(vertices), "color": PackedColorArray(colors)}
            self._meshes[mark] = add_surface(
                ArrayMesh(), ArrayMesh.PRIMITIVE_TRIANGLES, self._material, **arrays
            )
        return self._meshes[mark]


class Marks:
    """Draws thousands of marks under a node, with one MultiMesh for each look."""

    def __init__(self, parent: Node3D) -> None:
        self._parent, self._meshes = parent, MarkMeshes()
        self.drawn: dict[Mark, MultiMesh] = {}

    def show(self, batches: Batches) -> None:
        for mark in batches.keys() - self.drawn:
            mesh = self._meshes.mesh(mark)
            self.drawn[mark] = configured(MultiMesh(), transform_format=MultiMesh.TRANSFORM_3D, mesh=mesh)
            view = add(self._parent, MultiMeshInstance3D(), multimesh=self.drawn[mark])
            view.cast_shadow = MultiMeshInstance3D.SHADOW_CASTING_SETTING_OFF
        for mark, instances in self.drawn.items():
            instances.instance_count = len(batches.get(mark, ())) // 12
            if mark in batches:
                instances.buffer = PackedFloat32Array(batches[mark])
