"""Finds the current cameras of a world, of which split screen has several."""

from functools import lru_cache
from typing import Any

from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from godot import Camera3D, Engine, Node, SceneTree, World3D

# The engine keeps every viewport in this group.
_VIEWPORT_GROUP = "_viewports"


def other_cameras(node: Node) -> list[Camera3D]:
    """The current cameras of the viewports that show a node's world, but for its own viewport's."""
    tree = node.get_tree()
    if IN_EDITOR or tree.get_node_count_in_group(_VIEWPORT_GROUP) == 1:
        return []
    own = node.get_viewport()
    world = own.find_world_3d()
    return [it for it in _all_cameras(tree) if it.get_viewport() != own and it.get_world_3d() == world]


def main_camera(node: Node) -> Camera3D | None:
    """That of the node's own viewport, or else the first that shows its world."""
    return node.get_viewport().get_camera_3d() or next(iter(other_cameras(node)), None)


def camera_following(node: Node) -> Camera3D | None:
    """The current camera whose `target` the node is. That of its own viewport comes first."""
    camera: Camera3D | None = node.get_viewport().get_camera_3d()
    if camera and camera.get("target") == node:
        return camera
    camera = _followers(Engine.get_process_frames()).get(node.get_instance_id())
    return (
        camera
        if camera and camera.is_inside_tree() and camera.current and camera.get("target") == node
        else None
    )


def cameras_of(tree: SceneTree, world: World3D) -> list[Camera3D]:
    """The current cameras of all the viewports that show a world."""
    return [camera for camera in _all_cameras(tree) if camera.get_world_3d() == world]


def _all_cameras(tree: SceneTree) -> list[Camera3D]:
    viewports: Any = tree.get_nodes_in_group(_VIEWPORT_GROUP)
    return [camera for viewport in viewports if (camera := viewport.get_camera_3d())]


@lru_cache(maxsize=1)
def _followers(frame: int) -> dict[int, Camera3D]:
    """By their targets' ids. It is made once a frame, since every character of a crowd asks."""
    tree: Any = Engine.get_main_loop()
    targets = ((camera.get("target"), camera) for camera in reversed(_all_cameras(tree)))
    return {
        target.get_instance_id(): camera for target, camera in targets if isinstance(target, Node) and target
    }
