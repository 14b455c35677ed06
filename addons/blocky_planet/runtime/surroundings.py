"""Finds the gravity and the planets round a node, and carries vectors to and from the core."""

from typing import Any

import numpy as np

from blocky_planet import checks
from blocky_planet.arrays import Floats
from blocky_planet.checks import Triple
from blocky_planet.motion.frame import Frame
from godot import Basis, Node, Node3D, Transform3D, Vector3

GRAVITY_GROUP, PLANET_GROUP = "radial_gravities", "blocky_planets"
SYSTEM_GROUP, ORBIT_GROUP, CAMERA_GROUP = "planet_systems", "planet_orbits", "physical_cameras"
_SURELY_NEAR = 1e11
DEBRIS_GROUP = "impact_debris"


def triple(vector: Vector3) -> Triple:
    return vector.x, vector.y, vector.z


def checked_point(name: str, value: Any) -> Vector3:
    """Quick for what nearly every caller passes."""
    if type(value) is Vector3 and value.length() < _SURELY_NEAR:
        return value
    return Vector3(*checks.point(name, value))


def pose_of(transform: Transform3D) -> Floats:
    """Its three axes and its origin, as rows."""
    basis = transform.basis
    return np.array([triple(basis.x), triple(basis.y), triple(basis.z), triple(transform.origin)])


def basis_of(frame: Frame) -> Basis:
    return Basis(Vector3(*frame.right), Vector3(*frame.up), -Vector3(*frame.forward))


def frame_of(basis: Basis) -> Frame:
    square = basis.orthonormalized()
    return Frame(triple(square.y), triple(-square.z))


def members_of(group: str, node: Node3D) -> list[Any]:
    """The nodes of a group that share this node's world."""
    world = node.get_world_3d()
    return [member for member in node.get_tree().get_nodes_in_group(group) if member.get_world_3d() == world]


def system_above(node: Node) -> Any:
    """The PlanetSystem that a node is under, or None."""
    above = node.get_parent() if node.is_inside_tree() else None
    while above and not above.is_in_group(SYSTEM_GROUP):
        above = above.get_parent()
    return above


def system_round(node: Node3D) -> Any:
    """The PlanetSystem of a node's world, or None."""
    return next(iter(members_of(SYSTEM_GROUP, node)), None)


def ruling_gravity(node: Node3D, position: Vector3, planet: Node | None = None) -> Any:
    """The RadialGravity at a point, or None. The highest priority wins, then the nearest.

    Of those in a system, only that of `planet` counts: by default, the planet that has the point.
    """
    best, best_rank = None, None
    for source in members_of(GRAVITY_GROUP, node):
        distance = source.global_position.distance_to(position)
        rank = source.priority, -distance
        if system := source._system:
            planet = planet or system.planet_at(position)
        is_in_reach = source.get_parent() == planet if system else distance <= source.reach
        if is_in_reach and (best_rank is None or rank > best_rank):
            best, best_rank = source, rank
    return best
