"""Finds the visible meshes that stand in for colliders on a level that has none."""

from collections.abc import Iterator

from godot import (
    Camera3D,
    CollisionObject3D,
    CSGShape3D,
    GridMap,
    MeshInstance3D,
    NavigationAgent3D,
    NavigationMesh,
    NavigationRegion3D,
    Node,
    PathFollow3D,
    Skeleton3D,
    StaticBody3D,
)

Visible = MeshInstance3D | CSGShape3D | GridMap


def parses_meshes(region: NavigationRegion3D) -> bool:
    kind = region.navigation_mesh.geometry_parsed_geometry_type
    return bool(kind != NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS)


def bare_meshes(region: NavigationRegion3D) -> list[Visible]:
    """What the region's mesh is parsed from, less characters, moving things and what has a collider."""
    mesh = region.navigation_mesh
    mode = mesh.geometry_source_geometry_mode
    if mode == NavigationMesh.SOURCE_GEOMETRY_ROOT_NODE_CHILDREN:
        return list(_bare_under(region, recursive=True))
    roots = region.get_tree().get_nodes_in_group(mesh.geometry_source_group_name)
    recursive = mode == NavigationMesh.SOURCE_GEOMETRY_GROUPS_WITH_CHILDREN
    return [
        it
        for root in roots
        if not _has_body(root.get_parent())
        for it in _bare_under(root, recursive=recursive)
    ]


def _bare_under(root: Node, *, recursive: bool) -> Iterator[Visible]:
    waiting = [root]
    while waiting:
        node = waiting.pop()
        children = list(node.get_children())
        if _has_body(node) or isinstance(node, Skeleton3D | PathFollow3D | Camera3D):
            continue
        if node != root and any(map(_marks_a_character, children)):
            continue
        if _is_bare(node, children):
            assert isinstance(node, Visible)
            yield node
        waiting += children if recursive else ()


def _has_body(node: Node | None) -> bool:
    """A static body with no shapes is only a holder."""
    is_empty = isinstance(node, StaticBody3D) and not len(node.get_shape_owners())
    return isinstance(node, CollisionObject3D) and not is_empty


def _marks_a_character(child: Node) -> bool:
    return isinstance(child, NavigationAgent3D | Skeleton3D) or child.has_method("find_cover")


def _is_bare(node: Node, children: list[Node]) -> bool:
    if isinstance(node, MeshInstance3D):
        return not (node.skin or any(isinstance(it, StaticBody3D) and _has_body(it) for it in children))
    if isinstance(node, CSGShape3D):
        return node.is_root_shape() and not node.use_collision
    library = node.mesh_library if isinstance(node, GridMap) else None
    return bool(library and not all(len(library.get_item_shapes(item)) for item in library.get_item_list()))
