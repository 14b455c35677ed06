"""Finds the ground under the mouse, on a planet or on a flat level."""

from collections.abc import Iterator
from typing import NamedTuple

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.runtime.surroundings import PLANET_GROUP
from godot import Camera3D, EditorInterface, Node3D, PhysicsRayQueryParameters3D, Vector2, Vector3

_REACH = 40_000.0


class Spot(NamedTuple):
    """A point on the ground, in global space."""

    position: Vector3
    normal: Vector3
    up: Vector3
    planet: BlockyPlanet | None


def edited_planets() -> list[BlockyPlanet]:
    nodes = EditorInterface.get_base_control().get_tree().get_nodes_in_group(PLANET_GROUP)
    return [node for node in nodes if isinstance(node, BlockyPlanet)]


def pick(camera: Camera3D, mouse: Vector2) -> Spot | None:
    return cast(camera.project_ray_origin(mouse), camera.project_ray_normal(mouse))


def cast(origin: Vector3, direction: Vector3, reach: float = _REACH) -> Spot | None:
    """The first block or collider of the edited scene along a ray."""
    return min(
        _hits(origin, direction, reach), key=lambda spot: origin.distance_to(spot.position), default=None
    )


def _hits(origin: Vector3, direction: Vector3, reach: float) -> Iterator[Spot]:
    planets = edited_planets()
    for planet in planets:
        if hit := planet.raycast(origin, direction, reach):
            yield _spot(hit["position"], hit["normal"], planet)
    if isinstance(root := EditorInterface.get_edited_scene_root(), Node3D):
        ray = PhysicsRayQueryParameters3D.create(origin, origin + direction * reach)
        if found := root.get_world_3d().direct_space_state.intersect_ray(ray):
            position = found["position"]
            nearest = min(planets, key=lambda it: it.global_position.distance_to(position), default=None)
            yield _spot(position, found["normal"], nearest)


def _spot(position: Vector3, normal: Vector3, planet: BlockyPlanet | None) -> Spot:
    return Spot(
        position, normal, planet.global_position.direction_to(position) if planet else Vector3.UP, planet
    )
