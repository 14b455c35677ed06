"""Finds navigation regions, and reads their meshes."""

import numpy as np

from addons.blocky_planet.runtime.common.conversion import pose_of
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.navmesh import Agent, Region
from blocky_planet.tactics.navmesh.navigation import Polygons
from godot import RID, NavigationMesh, NavigationRegion3D, Node3D, Transform3D, var_to_bytes


def read_region(mesh: NavigationMesh, place: Transform3D, layers: int, margin: float) -> Region:
    pose = pose_of(place)
    x, y, z = np.linalg.norm(pose[:3], axis=1).tolist()
    narrowest, stretch = min(x, z), max(x, z) / min(x, z)
    agent = Agent(mesh.agent_radius * narrowest, mesh.agent_height * y, mesh.agent_max_climb * y, stretch)
    vertices = np.asarray(mesh.get_vertices(), np.float64).reshape(-1, 3) @ pose[:3] + pose[3]
    return Region(vertices, _polygons(mesh), layers, agent, margin)


def _polygons(mesh: NavigationMesh) -> Polygons:
    """Godot's serialiser copies them in one call. Each array in that starts with a type and a size."""
    words = np.frombuffer(bytes(var_to_bytes(mesh.get("polygons"))), "<i4")[2:].astype(np.int64)
    # A baked mesh has only triangles.
    if len(words) % 5 == 0 and (words[1::5] == 3).all():
        return words.reshape(-1, 5)[:, 2:]
    numbers, polygons, at = words.tolist(), [], 0
    while at < len(numbers):
        polygons.append(numbers[at + 2 : at + 2 + numbers[at + 1]])
        at += 2 + numbers[at + 1]
    return polygons


def navigation_map_of(node: Node3D) -> RID:
    """A region's map, or that of any other node's world."""
    if isinstance(node, NavigationRegion3D):
        return node.get_navigation_map()
    return node.get_world_3d().navigation_map


def is_baked(region: NavigationRegion3D) -> bool:
    return bool((mesh := region.navigation_mesh) and mesh.get_polygon_count())


def baked_regions_round(node: Node3D) -> list[NavigationRegion3D]:
    """The enabled regions of a node's navigation map that have polygons."""
    navigation_map = navigation_map_of(node)
    regions = node.get_viewport().find_children("*", "NavigationRegion3D", True, False)
    return [it for it in regions if it.enabled and is_baked(it) and it.get_navigation_map() == navigation_map]


def missing_mesh(node: Node3D | None) -> BlockyPlanetError:
    """Says what to do about a source that gives no navigation mesh."""
    if not (isinstance(node, NavigationRegion3D) and node and node.is_inside_tree()):
        return BlockyPlanetError("Set its source to a BlockyPlanet or a NavigationRegion3D in the scene.")
    if not node.navigation_mesh:
        return BlockyPlanetError(
            f"{node.name} has no navigation mesh. Give it a NavigationMesh, and bake that."
        )
    return BlockyPlanetError(
        f"The navigation mesh of {node.name} is empty. Put the level's floor under that node, "
        "and press Bake NavigationMesh."
    )
