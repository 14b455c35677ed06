"""Reads a level's colliders as triangles."""

from collections.abc import Iterator
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from addons.blocky_planet.runtime.common.conversion import pose_of, triple
from blocky_planet.tactics.colliders import shapes
from blocky_planet.util.arrays import Floats
from godot import (
    BoxShape3D,
    CapsuleShape3D,
    CollisionObject3D,
    ConcavePolygonShape3D,
    ConvexPolygonShape3D,
    CSGShape3D,
    CylinderShape3D,
    GridMap,
    HeightMapShape3D,
    Mesh,
    MeshInstance3D,
    Shape3D,
    SphereShape3D,
    Transform3D,
    Vector3,
    WorldBoundaryShape3D,
    is_instance_id_valid,
)

Collider = CollisionObject3D | CSGShape3D | GridMap | MeshInstance3D

# As wide as Jolt makes a world boundary.
_BOUNDARY_SIZE = 2000.0
_LARGE = 200


class Outline(NamedTuple):
    """A shape's triangles. They are anticlockwise from outside, which is the opposite of Godot's."""

    triangles: Floats
    convex: bool = True
    two_sided: bool = False


_large_outlines: dict[int, tuple[Outline, int]] = {}


def placed_shapes(node: Collider, with_meshes: bool) -> Iterator[tuple[Shape3D | Mesh, Transform3D]]:
    """The shapes that are switched on, each with its place in the node. Meshes may stand in for shapes."""
    if isinstance(node, MeshInstance3D):
        yield node.mesh, Transform3D.IDENTITY
    elif isinstance(node, CSGShape3D):
        yield node.bake_collision_shape(), Transform3D.IDENTITY
    elif isinstance(node, GridMap):
        yield from _cells(node, with_meshes)
    else:
        for owner in node.get_shape_owners():
            if not node.is_shape_owner_disabled(owner):
                for index in range(node.shape_owner_get_shape_count(owner)):
                    yield node.shape_owner_get_shape(owner, index), node.shape_owner_get_transform(owner)


def _cells(grid: GridMap, with_meshes: bool) -> Iterator[tuple[Shape3D | Mesh, Transform3D]]:
    library = grid.mesh_library
    for item in library.get_item_list() if library else ():
        parts = list(library.get_item_shapes(item))
        if with_meshes and not parts:
            parts = [library.get_item_mesh(item), library.get_item_mesh_transform(item)]
        for cell in grid.get_used_cells_by_item(item) if parts else ():
            basis = grid.get_cell_item_basis(cell).scaled(Vector3.ONE * grid.cell_scale)
            place = Transform3D(basis, grid.map_to_local(cell))
            for shape, offset in zip(parts[::2], parts[1::2], strict=True):
                yield shape, place * offset


def outline_of(shape: Shape3D | Mesh) -> tuple[Outline, int]:
    """A shape's outline and its hash. A large one is cached until the shape changes or is freed."""
    key = shape.get_instance_id()
    if key in _large_outlines:
        return _large_outlines[key]
    outline = _read(shape)
    result = outline, hash((outline.triangles.tobytes(), outline[1:]))
    if len(outline.triangles) > _LARGE:
        for freed in [other for other in _large_outlines if not is_instance_id_valid(other)]:
            del _large_outlines[freed]
        _large_outlines[key] = result
        shape.changed.connect(partial(_forget, key), Shape3D.CONNECT_ONE_SHOT)
    return result


def _forget(key: int) -> None:
    _large_outlines.pop(key, None)


def _read(shape: Shape3D | Mesh) -> Outline:
    if isinstance(shape, Mesh):
        return Outline(np.asarray(shape.get_faces(), np.float64).reshape(-1, 3, 3)[:, ::-1], False, True)
    if isinstance(shape, BoxShape3D):
        return Outline(shapes.box(triple(shape.size)))
    if isinstance(shape, SphereShape3D):
        return Outline(shapes.capsule(shape.radius, 2 * shape.radius))
    if isinstance(shape, CapsuleShape3D):
        return Outline(shapes.capsule(shape.radius, shape.height))
    if isinstance(shape, CylinderShape3D):
        return Outline(shapes.cylinder(shape.radius, shape.height))
    if isinstance(shape, ConvexPolygonShape3D):
        return Outline(_hull(np.asarray(shape.points, np.float64).tobytes()))
    if isinstance(shape, ConcavePolygonShape3D):
        faces = np.asarray(shape.get_faces(), np.float64).reshape(-1, 3)
        return Outline(
            faces[: len(faces) // 3 * 3].reshape(-1, 3, 3)[:, ::-1], False, shape.backface_collision
        )
    if isinstance(shape, HeightMapShape3D):
        heights = np.asarray(shape.map_data, np.float64).reshape(shape.map_depth, shape.map_width)
        return Outline(shapes.height_map(heights), False, True)
    if isinstance(shape, WorldBoundaryShape3D):
        plane = shape.plane.normalized()
        normal = np.array(triple(plane.normal))
        axes = np.linalg.svd(normal[None])[2]
        axes[2] = np.cross(axes[0], axes[1])
        return Outline(shapes.box((_BOUNDARY_SIZE,) * 3) @ axes + normal * (plane.d - _BOUNDARY_SIZE / 2))
    return Outline(np.empty((0, 3, 3)))


@lru_cache(maxsize=1024)
def _hull(points: bytes) -> Floats:
    return shapes.convex_hull(np.frombuffer(points).reshape(-1, 3))


def transformed(triangles: Floats, transform: Transform3D) -> Floats:
    pose = pose_of(transform)
    moved: Floats = triangles @ pose[:3] + pose[3]
    return moved[:, ::-1] if transform.basis.determinant() < 0 else moved
