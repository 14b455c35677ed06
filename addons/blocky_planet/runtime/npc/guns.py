"""Traces all the shots of a step together, and tells the guns and their victims."""

import math
from random import Random
from typing import Any, NamedTuple

import numpy as np

from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.npc.crowd import Crowd, System
from addons.blocky_planet.runtime.npc.member import Member
from addons.blocky_planet.runtime.npc.parts import part_of
from addons.blocky_planet.runtime.npc.senses.system import Senses
from addons.blocky_planet.runtime.npc.shot_effects import ShotEffects
from blocky_planet.checks import Triple
from blocky_planet.npcs.roster import NOBODY, Rows
from blocky_planet.npcs.shots import LEVEL, SHOT, new_shot, trace_shots
from blocky_planet.util.vec3 import minus, plus, unit
from godot import CollisionObject3D, Node, Node3D, Vector3

_FORWARD = (0.0, 0.0, -1.0)


def body_of(gun: Node) -> Any:
    """The nearest ancestor that is a physics body or has NPC nodes, or else the parent. It may be None."""
    parent = node = gun.get_parent()
    while isinstance(node, Node3D):
        if isinstance(node, CollisionObject3D) or part_of(node, "NpcPerception"):
            return node
        node = node.get_parent()
    return parent if isinstance(parent, Node3D) else None


class GunRuntime(Member):
    """One gun's link to its body's other nodes, and to the crowd."""

    def __init__(self, node: Any) -> None:
        super().__init__(node)
        self.random = Random(node.seed or None)
        self._behavior: Any = None
        self._perception: Any = None

    @property
    def body(self) -> Any:
        return body_of(self.node)

    def reseed(self) -> None:
        self.random.seed(self.node.seed or None)

    def tell_range(self) -> None:
        if self._behavior:
            self._behavior.runtime.apply_settings()

    def on_join(self, crowd: Crowd) -> None:
        self._body = self.body
        self._body.child_order_changed.connect(self._find_parts)
        self._find_parts()

    def on_leave(self, crowd: Crowd) -> None:
        self._body.child_order_changed.disconnect(self._find_parts)
        self._listen_to(None)
        crowd.system(Guns).cancel(self)

    def shoot(self, muzzle: Vector3, target: Vector3, spread: float) -> None:
        if not (crowd := self.join()):
            return
        node, to_source = self.node, crowd.map.global_from_source.affine_inverse()
        start, gauss = triple(to_source * muzzle), self.random.gauss
        aim = unit(minus(triple(to_source * target), start), _FORWARD)
        direction = unit(plus(aim, (gauss(), gauss(), gauss()), math.radians(node.spread) * spread), aim)
        look = None
        if node.shows_shots:
            is_placed = node.position or node.get_parent() != self._body
            color = node.tracer_color
            look = (
                triple(to_source * node.global_position) if is_placed else start,
                (color.r, color.g, color.b),
            )
        crowd.system(Guns).add(_Order(self, new_shot(start, direction, node.max_range, self.row), look))
        node.fired.emit(muzzle)

    def intersect(self, muzzle: Vector3, target: Vector3) -> dict[str, Any]:
        if not ((crowd := self.join()) and (ground := crowd.map.ground)):
            return {}
        start = crowd.to_source(muzzle)
        direction = unit(minus(crowd.to_source(target), start), _FORWARD)
        shots = np.array([new_shot(start, direction, self.node.max_range, self.row)], SHOT)
        crowd.system(Guns).trace(ground, shots, [self])
        if (victim := int(shots["victim"][0])) == NOBODY:
            return {}
        return {"position": crowd.to_global(shots["end"][0]), "body": crowd.bodies.nodes.get(victim)}

    def spares(self, body: Node) -> bool:
        if self.node.friendly_fire or not self._perception:
            return False
        return not any(body.is_in_group(group) for group in self._perception.enemy_groups)

    def _find_parts(self) -> None:
        self._perception = part_of(self._body, "NpcPerception")
        self._listen_to(part_of(self._body, "NpcCoverBehavior"))

    def _listen_to(self, behavior: Any) -> None:
        if behavior is not self._behavior:
            if self._behavior:
                self._behavior.fired.disconnect(self._on_fired)
                self._behavior.runtime.guns.remove(self.node)
                self._behavior.runtime.apply_settings()
            if behavior:
                behavior.fired.connect(self._on_fired)
                behavior.runtime.guns.append(self.node)
                behavior.runtime.apply_settings()
            self._behavior = behavior

    def _on_fired(self, muzzle: Vector3, target: Vector3, spread: float) -> None:
        # Another handler of the signal may have taken the NPC out of the scene.
        if self.node and self.node.is_inside_tree() and self.node.can_process():
            self.node.shoot(muzzle, target, spread)


class _Order(NamedTuple):
    gun: GunRuntime
    shot: tuple[object, ...]
    look: tuple[Triple, Triple] | None
    """Where its barrel ends and the colour of its tracer, if it is drawn."""


class Guns(System):
    """Holds the shots that were fired since the last step."""

    ORDER = 40

    def __init__(self, crowd: Crowd) -> None:
        super().__init__(crowd)
        self._orders: list[_Order] = []
        self._effects = crowd.system(ShotEffects)

    def add(self, order: _Order) -> None:
        self._orders.append(order)

    def cancel(self, gun: GunRuntime) -> None:
        self._orders = [order for order in self._orders if order.gun is not gun]

    def trace(self, ground: Any, shots: Rows, guns: list[GunRuntime]) -> None:
        """A shot that meets a friend is traced again from there."""
        nodes, is_done = self.crowd.bodies.nodes, False
        while not is_done:
            ground.run(trace_shots, self.crowd.roster.bodies, shots)
            is_done = True
            for index, victim in enumerate(shots["victim"].tolist()):
                if victim >= 0 and guns[index].spares(nodes[victim]):
                    shot = shots[index]
                    shot["passed"], shot["is_traced"], is_done = shot["distance"], False, False

    def step(self, seconds: float) -> None:
        if not self._orders:
            return
        crowd, orders, self._orders = self.crowd, self._orders, []
        shots = np.array([order.shot for order in orders], SHOT)
        self.trace(crowd.ground, shots, [order.gun for order in orders])
        if shown := [index for index, order in enumerate(orders) if order.look]:
            looks = np.array([orders[index].look for index in shown]).reshape(-1, 3)
            self._effects.add(shots if len(shown) == len(shots) else shots[shown], looks)
        crowd.system(Senses).report_shots(shots["start"], shots["end"], shots["shooter"])
        self._announce(orders, shots)

    def restart(self) -> None:
        self._orders = []

    def _announce(self, orders: list[_Order], shots: Rows) -> None:
        """Any handler may free a gun or a victim, so nodes are looked up first, and checked at each use."""
        nodes, to_global = self.crowd.bodies.nodes, self.crowd.global_from_source
        rows = zip(
            orders, shots["victim"].tolist(), shots["end"].tolist(), shots["direction"].tolist(), strict=True
        )
        hits = [
            (order.gun.node, nodes[order.gun.row], nodes.get(row), row, end, direction)
            for order, row, end, direction in rows
            if row != NOBODY
        ]
        for gun, shooter, victim, row, end, direction in hits:
            if gun and row == LEVEL:
                gun.level_hit.emit(to_global * Vector3(*end), to_global.basis * Vector3(*direction))
            elif gun and victim:
                gun.hit.emit(victim, to_global * Vector3(*end))
                if gun and victim and victim.has_method("take_damage"):
                    victim.call("take_damage", gun.damage, shooter or None)
