"""Lifts and slows the rigid bodies that are in a planet's water."""

import math
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.common.conversion import pose_of
from addons.blocky_planet.runtime.common.groups import PIECE_GROUP
from addons.blocky_planet.runtime.common.lookup import dominant_gravity
from addons.blocky_planet.runtime.gravity.bulk import bulk_of
from addons.blocky_planet.runtime.gravity.pulled_body import RESTING_SPEED, RestTimer
from blocky_planet import Planet
from blocky_planet.collapse.immersion import wet_shares
from blocky_planet.collapse.rules import WATER_DENSITY
from blocky_planet.util.arrays import Floats
from godot import PhysicsServer3D, RigidBody3D, Vector3, instance_from_id

# Godot's default body weighs as little as a balloon. It floats as if it had a quarter of water's density.
_MOST_LIFT = 4.0
# The share of their speed that bodies lose in a second, as a rate.
_DRAG, _SPIN_DRAG = 5.0, 3.0
# A body is followed once there is water within this many metres over or under its origin.
_NEAR = 2.0
_STEPS_TO_DRY = 30
_NOTICEABLE_SHARE = 0.02
# GodotPhysics puts a body that was woken straight back to sleep, unless it moves.
_WAKING_SPEED = 0.5
_EIGHTHS = np.indices((2, 2, 2)).reshape(3, -1).T / 2 + 0.25


class _Floater:
    """A body, taken as the eight corners of its box, each with an eighth of its volume."""

    def __init__(self, node: RigidBody3D) -> None:
        box, self.volume = bulk_of(node)
        self.node, self.rest = node, RestTimer()
        self.edges = np.array(tuple(box.size)) / 2
        self.points = tuple(box.position) + _EIGHTHS * 2 * self.edges
        self.share, self.dry_steps = 0.0, 0

    def wake(self, center: Vector3) -> None:
        self.node.sleeping = False
        self.node.linear_velocity = center.direction_to(self.node.global_position) * _WAKING_SPEED

    def is_here(self) -> bool:
        return bool(self.node) and self.node.is_inside_tree()


class Buoyancy:
    """`bodies` is the planet's body_list.gd. It steps only while a body that is awake is in or near water."""

    def __init__(self, node: Any, planet: Planet, bodies: Any) -> None:
        self._node, self._planet, self._tree = node, planet, node.get_tree()
        self._awake: dict[int, _Floater] = {}
        self._asleep: dict[int, _Floater] = {}
        self._is_stepping = False
        bodies.connect("looked", self._look)

    def close(self) -> None:
        self._awake.clear()
        self._asleep.clear()
        self._follow_steps()

    def _look(self, ids: Any, points: Any, is_after_edit: bool) -> None:
        if not self._node.buoyancy:
            return
        points = np.asarray(points, np.float64)
        is_near = wet_shares(self._planet, points, np.full(len(points), 2 * _NEAR), fetches=False) > 0
        near, new = np.asarray(ids)[is_near].tolist(), {}
        for identity in near:
            if identity not in self._awake and identity not in self._asleep:
                new[identity] = _Floater(instance_from_id(identity))
        self._asleep = {key: it for key, it in (self._asleep | new).items() if it.is_here()}
        if is_after_edit and (sleepers := [*self._asleep.values()]):
            for floater, shares in zip(sleepers, self._measure(sleepers)[1], strict=True):
                if abs(shares.mean() - floater.share) > _NOTICEABLE_SHARE:
                    floater.wake(self._node.global_position)
        for identity in [key for key, it in self._asleep.items() if not it.node.sleeping]:
            self._awake[identity] = self._asleep.pop(identity)
        self._follow_steps()

    def _follow_steps(self) -> None:
        if self._is_stepping != bool(self._awake):
            self._is_stepping, steps = bool(self._awake), self._tree.physics_frame
            (steps.connect if self._awake else steps.disconnect)(self._step)

    def _step(self) -> None:
        node = self._node
        for identity, floater in [*self._awake.items()]:
            if not (floater.is_here() and node.buoyancy) or floater.dry_steps > _STEPS_TO_DRY:
                del self._awake[identity]
            elif floater.node.sleeping:
                self._asleep[identity] = self._awake.pop(identity)
        self._follow_steps()
        seconds, floaters = node.get_physics_process_delta_time(), [*self._awake.values()]
        if not (floaters and seconds and node.can_process()):
            return
        arms, shares = self._measure(floaters)
        means, moments = shares.mean(axis=1), (arms * shares[..., None]).mean(axis=1)
        for floater, share, moment in zip(floaters, means.tolist(), moments.tolist(), strict=True):
            floater.share, floater.dry_steps = share, 0 if share else floater.dry_steps + 1
            if share and floater.volume:
                self._lift(floater, node.global_basis * Vector3(*moment) / share, seconds)

    def _measure(self, floaters: list[_Floater]) -> tuple[Floats, Floats]:
        """For each eighth of each body: the way to it from the body's origin, and its share in water."""
        planet_from_world = self._node.global_transform.affine_inverse()
        poses = np.array([pose_of(planet_from_world * it.node.global_transform) for it in floaters])
        axes, origins = poses[:, :3], poses[:, 3]
        arms = np.array([it.points for it in floaters]) @ axes
        ups = origins / np.maximum(np.linalg.norm(origins, axis=1, keepdims=True), 1e-6)
        heights = (np.abs(axes @ ups[..., None])[..., 0] * [it.edges for it in floaters]).sum(axis=1)
        shares = wet_shares(self._planet, (arms + origins[:, None]).reshape(-1, 3), heights.repeat(8))
        return arms, shares.reshape(-1, 8)

    def _lift(self, floater: _Floater, arm: Vector3, seconds: float) -> None:
        body = floater.node
        if body.freeze or body.custom_integrator or not body.can_process():
            return
        if not (state := PhysicsServer3D.body_get_direct_state(body.get_rid())):
            return
        pull, velocity, spin = _pull_on(body, state), state.linear_velocity, state.angular_velocity
        is_slow = velocity.length() < RESTING_SPEED and spin.length() < RESTING_SPEED
        if floater.rest.is_due(is_slow, pull, seconds) and body.can_sleep:
            body.sleeping = True
            return
        lift = min(WATER_DENSITY * self._node.buoyancy * floater.volume / body.mass, _MOST_LIFT)
        wetness = floater.share * max(lift, 1.0) * seconds
        state.linear_velocity = velocity * math.exp(-_DRAG * wetness)
        state.angular_velocity = spin * math.exp(-_SPIN_DRAG * wetness)
        state.apply_force(pull * (-lift * floater.share * body.mass), arm)


def _pull_on(body: RigidBody3D, state: Any) -> Vector3:
    """The engine does not know of the pull on a body that is in no gravity area."""
    pull: Vector3 = state.total_gravity
    if pull:
        return pull
    if source := dominant_gravity(body, body.global_position):
        return source.runtime.pull_at(body.global_position) * body.gravity_scale  # type: ignore[no-any-return]
    return body.constant_force / body.mass if body.is_in_group(PIECE_GROUP) else pull
