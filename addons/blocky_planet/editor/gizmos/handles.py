"""The handles that move a node over the ground, and that size a hint's ball, line or box."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from addons.blocky_planet.editor.gizmos.figures import Placeable, extent_of
from addons.blocky_planet.editor.placement import dragging, landing
from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.runtime.placement.ground_probe import GroundProbe
from godot import Basis, Camera3D, EditorInterface, Geometry3D, Transform3D, Vector2, Vector3

_STEP, _FARTHEST = 0.05, 4096.0
_SHORTEST = 0.1


class Handle(NamedTuple):
    """One dot to drag."""

    name: str
    position: Vector3
    """In global space."""
    changes: tuple[str, ...]
    """The properties that a drag sets. The editor shows the first."""
    drag: Callable[[Any, Camera3D, Vector2], None]


def handles_of(node: Placeable) -> list[Handle]:
    handles = [Handle("Position", node.global_position, ("position", "transform"), dragging.slide)]
    if not isinstance(node, CoverHint):
        return handles
    place, half, is_area = _place_of(node), extent_of(node) / 2, node.mode != CoverHint.Mode.ADD
    if node.shape == CoverHint.Shape.BOX:
        for side in Vector3.LEFT, Vector3.RIGHT, Vector3.FORWARD, Vector3.BACK, Vector3.UP:
            handles.append(
                Handle("Size", place * (side * half), ("size", "transform"), partial(_drag_face, side))
            )
    elif node.shape == CoverHint.Shape.LINE:
        for sign in -1, 1:
            handles.append(
                Handle("Length", place * (half * sign), ("length", "transform"), partial(_drag_end, sign))
            )
        if is_area:
            handles.append(Handle("Width", place * (Vector3.BACK * node.width / 2), ("width",), _drag_width))
    elif is_area:
        handles.append(Handle("Radius", place * (Vector3.RIGHT * node.radius), ("radius",), _drag_radius))
    return handles


def _place_of(hint: CoverHint) -> Transform3D:
    return hint.global_transform.orthonormalized()


def _metres_along(start: Vector3, direction: Vector3, camera: Camera3D, mouse: Vector2) -> float:
    eye = camera.project_ray_origin(mouse)
    ray_end = eye + camera.project_ray_normal(mouse) * (eye.distance_to(start) + _FARTHEST)
    nearest = Geometry3D.get_closest_points_between_segments(
        start, start + direction * _FARTHEST, eye, ray_end
    )
    return float(round(nearest[0].distance_to(start) / _STEP) * _STEP)


def _drag_radius(hint: CoverHint, camera: Camera3D, mouse: Vector2) -> None:
    hint.radius = _metres_along(hint.global_position, _place_of(hint).basis.x, camera, mouse)


def _drag_width(hint: CoverHint, camera: Camera3D, mouse: Vector2) -> None:
    hint.width = 2 * _metres_along(hint.global_position, _place_of(hint).basis.z, camera, mouse)


def _drag_face(side: Vector3, hint: CoverHint, camera: Camera3D, mouse: Vector2) -> None:
    """The opposite face stays where it is. The top moves the bottom too, so the node stays on the ground."""
    direction, axis = _place_of(hint).basis * side, side.abs()
    if side == Vector3.UP:
        extent = max(2 * _metres_along(hint.global_position, direction, camera, mouse), _SHORTEST)
    else:
        opposite = hint.global_position - direction * extent_of(hint).dot(axis) / 2
        extent = max(_metres_along(opposite, direction, camera, mouse), _SHORTEST)
        hint.global_position = opposite + direction * extent / 2
    hint.size = hint.size * (Vector3.ONE - axis) + axis * extent / hint.global_basis.get_scale().abs().dot(
        axis
    )


def _drag_end(sign: int, hint: CoverHint, camera: Camera3D, mouse: Vector2) -> None:
    """The end goes to the ground under the mouse, or to the foot of a wall, and the other end stays."""
    spot, _ = landing.aim(GroundProbe(EditorInterface.get_edited_scene_root(), hint), camera, mouse)
    if not spot:
        return
    other = _place_of(hint) * (extent_of(hint) * -sign / 2)
    span, scale = (spot.position - other) * sign, hint.global_basis.get_scale().abs()
    if span.slide(spot.up).length() > _SHORTEST:
        back = span.cross(spot.up).normalized()
        basis = Basis(span.normalized(), back.cross(span.normalized()), back)
        hint.global_transform = Transform3D(basis, other.lerp(spot.position, 0.5)).scaled_local(scale)
        hint.length = span.length() / scale.x
