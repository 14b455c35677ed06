"""The cameras and viewers of a world, as far as they decide how its characters are stepped."""

import math
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.common.viewports import cameras_of
from blocky_planet.util.arrays import Floats
from godot import Camera3D, Node, SceneTree, World3D

_USUAL_VIEW = math.tan(math.radians(75 / 2))


def followed_ids(tree: SceneTree, world: World3D) -> set[int]:
    """The ids of the current cameras' targets, and of the ancestors of those and of the cameras."""
    ids = set()
    for camera in cameras_of(tree, world):
        for node in camera, camera.get("target"):
            while isinstance(node, Node) and node:
                ids.add(node.get_instance_id())
                node = node.get_parent()
    return ids


def eyes_on(tree: SceneTree, world: World3D, planets: list[Any]) -> Floats:
    """For each camera and viewer, its position and how much it magnifies. With no camera there are none."""
    eyes = [(*triple(it.global_position), _magnification(it)) for it in cameras_of(tree, world)]
    for planet in planets if eyes else ():
        viewers = planet.viewer, *planet.runtime.added_viewers
        eyes += ((*triple(it.global_position), 1.0) for it in viewers if it and it.is_inside_tree())
    return np.array(eyes, np.float64).reshape(-1, 4)


def _magnification(camera: Camera3D) -> float:
    if camera.projection != Camera3D.PROJECTION_PERSPECTIVE:
        return math.inf
    return max(_USUAL_VIEW / math.tan(math.radians(camera.fov / 2)), 1.0)
