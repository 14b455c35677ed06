"""Reads the sizes of NPCs and of threats from their nodes."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any, NamedTuple

from addons.blocky_planet.runtime.common.conversion import checked_point, triple
from addons.blocky_planet.runtime.common.shape_bounds import shape_bounds
from blocky_planet import BlockyPlanetError
from blocky_planet.tactics.body import HUMAN, LIMITS, Body, checked_body
from blocky_planet.tactics.query import Threat
from godot import (
    AABB,
    CharacterBody3D,
    CollisionObject3D,
    Node,
    Node3D,
    Object,
    RigidBody3D,
    StaticBody3D,
    Transform3D,
    Vector3,
)

_NO_HEIGHT = 1e-6
# A rigid body that leans more than this lies or tumbles, and looks from its middle.
_UPRIGHT = math.cos(math.radians(30))


class GlobalThreat(NamedTuple):
    """A Threat whose position is still global."""

    position: Vector3
    sizes: tuple[float, ...] = ()

    def within(self, source_from_global: Transform3D) -> Threat:
        return Threat(triple(source_from_global * self.position), *self.sizes)


def eye_at(position: Vector3, shell: float = 0.0) -> GlobalThreat:
    """A threat that looks from just there, whatever ground is below it."""
    return GlobalThreat(position, (_NO_HEIGHT, 0.0, shell))


def threats_of(given: Any) -> list[GlobalThreat]:
    """Takes a position or a node, or an array of those."""
    several = isinstance(given, Iterable) and not isinstance(given, Vector3 | str | GlobalThreat)
    threats = list(given) if several else [given]
    if several and threats and isinstance(threats[0], Real):
        threats = [threats]
    return [_threat_of(threat) for threat in threats]


def _threat_of(given: Any) -> GlobalThreat:
    if isinstance(given, GlobalThreat):
        return given
    is_node = given is None or isinstance(given, Object)
    return _of_node(given) if is_node else GlobalThreat(checked_point("threat_position", given))


def _of_node(node: Object | None) -> GlobalThreat:
    """A body is as high as its shapes are now, so a crouch counts. Any other node is just a position."""
    if not (node and isinstance(node, Node3D) and node.is_inside_tree()):
        given = repr(node) if node else "null, or a node that has been freed"
        raise BlockyPlanetError(f"threat_position must be a position or a Node3D in the scene, not {given}")
    place = node.global_transform
    if not (isinstance(node, CollisionObject3D) and (bounds := shape_bounds(node)) is not None):
        return GlobalThreat(checked_point("threat_position", place.origin))
    size = (bounds.size * place.basis.get_scale()).abs()
    if (
        isinstance(node, RigidBody3D)
        and place.basis.y.normalized().dot((node.get_gravity() or -place.basis.y).normalized()) > -_UPRIGHT
    ):
        return eye_at(checked_point("threat_position", place * bounds.get_center()), size.length() / 2)
    shell = math.hypot(size.x, size.z) / 2 if isinstance(node, StaticBody3D | RigidBody3D) else 0.0
    sizes = max(size.y, _NO_HEIGHT), min(size.x, size.z) / 2, shell
    return GlobalThreat(checked_point("threat_position", place * _sole_of(bounds)), sizes)


def _sole_of(bounds: AABB) -> Vector3:
    return bounds.get_center().replace(y=bounds.position.y)


def carrier_of(evaluator: Node) -> CollisionObject3D | None:
    """The body that an evaluator is on. A static body that is farther up is the level's, not the NPC's."""
    node = parent = evaluator.get_parent()
    while isinstance(node, Node3D) and not isinstance(node, CollisionObject3D):
        node = node.get_parent()
    is_its_own = isinstance(node, CharacterBody3D | RigidBody3D) or node == parent
    return node if isinstance(node, CollisionObject3D) and is_its_own else None


class Measures(NamedTuple):
    """What an NPC's body says of it."""

    body: Body = HUMAN
    carrier: CollisionObject3D | None = None
    sole: Vector3 = Vector3.ZERO
    """Its feet, in the carrier's space."""


def measure(evaluator: Node, before: Measures) -> Measures:
    """A body that has got lower since it was measured is taken to crouch, and keeps its height."""
    carrier = carrier_of(evaluator)
    if not (carrier and (bounds := shape_bounds(carrier)) is not None):
        return Measures()
    size = (bounds.size * carrier.global_basis.get_scale()).abs()
    height = max(size.y, before.body.height if carrier == before.carrier else 0)
    sizes = {"height": height, "radius": max(size.x, size.z) / 2}
    sizes["crouch_height"] = height * HUMAN.crouch_height / HUMAN.height
    # A PlanetCharacter has these, and so may a user's own script.
    for name in ("crouch_height", "step_height"):
        if isinstance(value := carrier.get(name), float | int) and math.isfinite(value):
            sizes[name] = value
    sizes = {
        name: round(min(max(value, LIMITS[name][0]), LIMITS[name][1]), 3) for name, value in sizes.items()
    }
    return Measures(checked_body(HUMAN.navigation_layers, **sizes), carrier, _sole_of(bounds))
