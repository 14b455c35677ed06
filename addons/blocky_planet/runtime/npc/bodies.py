"""Keeps a roster in step with the scene's nodes."""

import math
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.character.batch import CharacterBatch
from addons.blocky_planet.runtime.common.groups import CHARACTER_GROUP
from addons.blocky_planet.runtime.common.shape_bounds import shape_bounds
from addons.blocky_planet.runtime.cover.tree_listener import listen
from blocky_planet.checks import Triple
from blocky_planet.npcs.roster import NOBODY, Roster, place_bodies
from blocky_planet.tactics.body import HEIGHT, RADIUS
from godot import (
    CharacterBody3D,
    CollisionObject3D,
    Node,
    Node3D,
    PhysicsBody3D,
    RigidBody3D,
    StaticBody3D,
    Transform3D,
    Vector3,
    load,
)

_READER = "res://addons/blocky_planet/runtime/npc/body_reader.gd"
# Godot announces no change of shape.
_MEASURED_IN_A_STEP = 2
_LEAST_SIZE = 0.05


class Bodies:
    """Gives a row to every CharacterBody3D of a world, and to any other node while a system holds it."""

    def __init__(self, cover_map: Any, roster: Roster, forget: Callable[[int], None]) -> None:
        """`forget` is called with each row before it is freed."""
        self._world, self._roster, self._forget = cover_map.get_world_3d(), roster, forget
        self.reader = load(_READER).new()
        self._rows: dict[int, int] = {}
        self._holds: Counter[int] = Counter()
        self._to_measure: list[int] = []
        self._shapeless: set[int] = set()
        self._next_layer = 0
        self._map = cover_map
        self._batch: CharacterBatch | None = None
        self._slots = roster.add_table(np.dtype([("slot", np.int64)]), slot=NOBODY)
        self._level_up: Triple = 0.0, 1.0, 0.0
        self.nodes: dict[int, Any] = {}
        """By row."""
        tree = cover_map.get_tree()
        for node in tree.root.find_children("*", "CharacterBody3D", True, False):
            self._notice(node)
        listen(tree, self._notice, self._drop)

    def row_of(self, node: Node | None) -> int:
        return self._rows.get(node.get_instance_id(), NOBODY) if node else NOBODY

    def hold(self, node: Node3D) -> int:
        """The row of a node that is in the scene. It lasts until `release`, or until the node leaves."""
        if (row := self.row_of(node)) == NOBODY:
            row = self._rows[node.get_instance_id()] = self._roster.add()
            self.nodes[row] = node
            if node.is_in_group(CHARACTER_GROUP):
                self._batch = CharacterBatch.of(node)
                self._slots.rows["slot"][row] = self._batch.slot_of(node)
            self.measure(row)
            self._to_measure.append(row)  # It may get its shapes in _ready.
            self.read_now(row)
        self._holds[row] += 1
        return row

    def release(self, row: int) -> None:
        self._holds[row] -= 1
        if self._holds[row] <= 0:
            self._drop(self.nodes[row])

    def update(self, source_from_global: Transform3D, level_up: Triple, seconds: float) -> None:
        self._level_up, bodies = level_up, self._roster.bodies
        if not self._to_measure:
            self._to_measure = np.flatnonzero(bodies["is_here"] & ~bodies["is_sized"]).tolist()
        for row in self._to_measure[-_MEASURED_IN_A_STEP:]:
            if row in self.nodes:
                self.measure(row)
        del self._to_measure[-_MEASURED_IN_A_STEP:]
        self._next_layer = (self._next_layer + 1) % len(bodies)
        if self._next_layer in self.nodes:
            self.read_layer(self._next_layer)
        self._read(source_from_global, 0, len(bodies), seconds)

    def read_now(self, row: int) -> None:
        self._read(self._map.global_from_source.affine_inverse(), row, row + 1, 0.0)

    def measure(self, row: int) -> None:
        """A node with no shapes counts as a person who stands at its origin."""
        node, body = self.nodes[row], self._roster.bodies[row]
        bounds = shape_bounds(node) if isinstance(node, CollisionObject3D) else None
        height, radius, sole = HEIGHT, RADIUS, Vector3.ZERO
        if bounds is not None:
            size = (bounds.size * node.global_basis.get_scale()).abs()
            height, radius = max(size.y, _LEAST_SIZE), max(size.x, size.z, _LEAST_SIZE) / 2
            sole = bounds.get_center().replace(y=bounds.position.y)
        # A guess must not outlast the arrival of the real shape.
        if row in self._shapeless and bounds is not None:
            body["tallest"] = height
        (self._shapeless.add if bounds is None else self._shapeless.discard)(row)
        body["height"], body["radius"] = height, radius
        body["shell"] = radius * math.sqrt(2) if isinstance(node, StaticBody3D | RigidBody3D) else 0.0
        self.reader.assign(row, node, sole)
        self.read_layer(row)

    def read_layer(self, row: int) -> None:
        """A body on no layer, as the dead often are, stops neither others nor shots."""
        node = self.nodes[row]
        self._roster.bodies["is_solid"][row] = isinstance(node, PhysicsBody3D) and node.collision_layer != 0

    def _read(self, source_from_global: Transform3D, first: int, end: int, seconds: float) -> None:
        readings = np.asarray(self.reader.read(source_from_global, first, end))
        # A node that is read by itself may have just been moved.
        if self._batch and seconds:
            self._batch.catch_up(self._slots.rows["slot"][first:end], source_from_global, readings)
        place_bodies(self._roster.bodies, first, readings, self._level_up, seconds)

    def _notice(self, node: Node) -> None:
        if isinstance(node, CharacterBody3D) and node.is_inside_tree() and node.get_world_3d() == self._world:
            self.hold(node)

    def _drop(self, node: Node) -> None:
        if (row := self._rows.pop(node.get_instance_id(), NOBODY)) != NOBODY:
            self._forget(row)
            self.reader.assign(row, None, Vector3.ZERO)
            self._roster.remove(row)
            del self.nodes[row], self._holds[row]
