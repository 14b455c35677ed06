from typing import Any

import numpy as np

from addons.blocky_planet.nodes.cover_map import CoverMap
from godot import Basis, Node, Quaternion, RigidBody3D, Vector3, exposed, signal

CRATER_RADIUS = 2.0
_HURT_RADIUS, _DAMAGE = 4.0, 90.0
_FLIGHT_SECONDS, _HAND_HEIGHT = 1.6, 2.0
_NEAREST_THROW, _FURTHEST_THROW = 7.0, 28.0
_DAMPING_ON_THE_GROUND = 8.0


@exposed
class Grenade(RigidBody3D):
    """It flies in an arc, hardly bounces, and goes off when its fuse ends."""

    burst = signal(position=Vector3)

    def throw(self, thrower: Any, mark: Vector3) -> None:
        self._up: Vector3 = thrower.up_direction
        self.global_position = thrower.global_position + self._up * _HAND_HEIGHT
        self.reset_physics_interpolation()
        self.get_node("Trail").emitting = True
        self.linear_velocity = _velocity(thrower, self.global_position, mark)

    def _on_body_entered(self, _body: Node) -> None:
        self.linear_damp = _DAMPING_ON_THE_GROUND

    def _on_fuse_timeout(self) -> None:
        self.get_node("Shell").hide()
        self.get_node("Trail").emitting, self.gravity_scale, self.linear_velocity = False, 0.0, Vector3.ZERO
        fireball = self.get_node("Fireball")
        fireball.global_basis, fireball.emitting = Basis(Quaternion(Vector3.UP, self._up)), True
        self.burst.emit(self.global_position)


def mark_for(soldier: Any) -> Vector3 | None:
    """Where its target was last known to be, if it hides within a throw of that and has room to throw."""
    if soldier.get_node("NpcCoverBehavior").get_state() != "hiding":
        return None
    mark: Vector3 = soldier.get_node("NpcPerception").get_last_known_position()
    hand = soldier.global_position + soldier.up_direction * _HAND_HEIGHT
    if not _NEAREST_THROW < mark.distance_to(hand) < _FURTHEST_THROW:
        return None
    hit = soldier.get_node("NpcGun").intersect_shot(hand, hand + _velocity(soldier, hand, mark))
    return None if hit and hit["position"].distance_to(hand) < _NEAREST_THROW else mark


def _velocity(thrower: Any, start: Vector3, mark: Vector3) -> Vector3:
    velocity: Vector3 = (mark - start) / _FLIGHT_SECONDS - thrower.get_gravity() * (_FLIGHT_SECONDS / 2)
    return velocity


def damage_at(body: Any, burst: Vector3, cover_map: CoverMap) -> float:
    """What a burst does to a character, friend or foe. A wall in between stops it."""
    chest = body.global_position + body.up_direction * (body.get_height() * 0.6)
    if not 0 < (distance := chest.distance_to(burst)) < _HURT_RADIUS or not (ground := cover_map.ground):
        return 0.0
    start, end = (np.array([tuple(it * cover_map.global_from_source)]) for it in (chest, burst))
    is_sheltered = (
        ground.cast(start, (end - start) / distance, np.array([distance - 0.2])).distances[0] < np.inf
    )
    return 0.0 if is_sheltered else float(_DAMAGE * (1 - distance / _HURT_RADIUS))
