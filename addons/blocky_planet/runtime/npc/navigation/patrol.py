"""Reads the stops of a patrol from its node."""

from godot import Node, Node3D, Path3D, Vector3


def stops_of(route: Node | None) -> list[Vector3]:
    """The global points of a Path3D's curve, or else the places of a node's children."""
    if not (route and route.is_inside_tree()):
        return []
    if isinstance(route, Path3D):
        curve, place = route.curve, route.global_transform
        return (
            [place * curve.get_point_position(index) for index in range(curve.point_count)] if curve else []
        )
    return [child.global_position for child in route.get_children() if isinstance(child, Node3D)]
