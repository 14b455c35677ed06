"""The rigid body of one falling piece."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from addons.blocky_planet.runtime.common.building import add, configured
from addons.blocky_planet.runtime.common.conversion import pose_of, triple
from addons.blocky_planet.runtime.common.groups import PIECE_GROUP
from addons.blocky_planet.runtime.common.lookup import dominant_gravity
from addons.blocky_planet.runtime.gravity.areas import combined
from addons.blocky_planet.runtime.gravity.bulk import VOLUME_META
from addons.blocky_planet.runtime.gravity.pulled_body import PulledBody
from blocky_planet.collapse.piece import Motion, Piece
from blocky_planet.meshing import ChunkMesh
from blocky_planet.util.arrays import Floats
from godot import (
    Area3D,
    ArrayMesh,
    Basis,
    ConvexPolygonShape3D,
    MeshInstance3D,
    Node3D,
    PackedVector3Array,
    PhysicsPointQueryParameters3D,
    RigidBody3D,
    Transform3D,
    Vector3,
)

EARTH_PULL, _WEAKEST_PULL = 9.8, 0.2
_RESTING_SPEED, _RESTING_SECONDS = 0.35, 0.3
# Under Earth's pull. One that rolls or shakes for longer lands where it is.
_LONGEST_FALL = 15.0
_SOFTEST_BLOW = 4.0


class Figure(NamedTuple):
    """What a worker prepares for a body: its meshes in the planet's space, and its hulls in its own."""

    meshes: list[ChunkMesh]
    hulls: list[Floats]


def pull_at(planet: Any, position: Vector3) -> float | None:
    """The strength of the gravity at a point, or None if the scene gives it none but Godot's default."""
    if source := dominant_gravity(planet, position):
        return float(source.runtime.pull_at(position).length())
    query = PhysicsPointQueryParameters3D()
    query.position, query.collide_with_areas, query.collide_with_bodies = position, True, False
    found = (hit["collider"] for hit in planet.get_world_3d().direct_space_state.intersect_point(query))
    areas = [area for area in found if isinstance(area, Area3D) and area.gravity_space_override]
    return combined(sorted(areas, key=lambda area: -area.priority), position)[0].length() if areas else None


class PieceBody:
    """Makes the node, and keeps `piece.motion` up to date with it."""

    def __init__(
        self,
        planet: Any,
        parent: Node3D,
        piece: Piece,
        figure: Figure,
        upload: Callable[[ChunkMesh], ArrayMesh],
    ) -> None:
        self._planet, self.piece = planet, piece
        self.seconds = self._still_seconds = 0.0
        self._is_shattered = False
        node = self.node = RigidBody3D()
        node.name, node.mass, node.transform = "Piece", piece.mass, _transform_of(piece.motion)
        node.center_of_mass_mode = RigidBody3D.CENTER_OF_MASS_MODE_CUSTOM
        node.inertia = Vector3(*piece.inertia.tolist())
        node.collision_layer = planet.collision_layer
        node.collision_mask = planet.collision_layer | planet.collision_mask
        node.linear_velocity = planet.global_basis * Vector3(*piece.motion.velocity.tolist())
        node.angular_velocity = planet.global_basis * Vector3(*piece.motion.spin.tolist())
        node.set_meta(VOLUME_META, piece.volume)
        node.set_meta("block_count", len(piece.ids))
        node.add_to_group(PIECE_GROUP)
        owner = node.create_shape_owner(node)
        for hull in figure.hulls:
            node.shape_owner_add_shape(
                owner, configured(ConvexPolygonShape3D(), points=PackedVector3Array(hull))
            )
        axes = _transform_of(piece.start).basis.transposed()
        for chunk in figure.meshes:
            place = Transform3D(axes, axes * Vector3(*(chunk.origin - piece.start.center).tolist()))
            add(node, MeshInstance3D(), mesh=upload(chunk), transform=place)
        pull = pull_at(planet, planet.to_global(node.position))
        self._pulls_itself = pull is None
        self.pull = EARTH_PULL if pull is None else max(pull, _WEAKEST_PULL)
        node.gravity_scale = 0.0 if self._pulls_itself else 1.0
        parent.add_child(node, True)
        self._server = PulledBody(node)
        self.read_motion()

    def read_motion(self) -> None:
        """A change that is read here is no blow."""
        node, placed = self.node, self._planet.global_transform
        pose = pose_of(placed.affine_inverse() * node.global_transform.orthonormalized())
        speeds = np.array([triple(it * placed.basis) for it in self._server.velocities()])
        if np.isfinite(pose).all() and np.isfinite(speeds).all():
            self.piece.motion = Motion(pose[:3], pose[3], speeds[0], speeds[1])
        if self._pulls_itself:
            node.constant_force = node.global_position.direction_to(placed.origin) * (self.pull * node.mass)

    def follow(self, seconds: float) -> bool:
        """Returns whether it is time to land. A game may have freed the node, or a system parked it."""
        node, piece, before = self.node, self.piece, self.piece.motion
        if not (node and node.is_inside_tree() and node.can_process()):
            return True
        self.read_motion()
        now, damage = piece.motion, self._planet.collapse_damage
        change = math.dist(now.velocity, before.velocity) + math.dist(now.spin, before.spin) * piece.radius
        if change * damage > _SOFTEST_BLOW and change > 2 * self.pull * seconds:
            piece.strike(before, now, damage)
            self._is_shattered = bool(piece.masses @ piece.broken() > piece.mass / 2)
        is_still = math.hypot(*now.velocity) + math.hypot(*now.spin) * piece.radius < _RESTING_SPEED
        self._still_seconds = self._still_seconds + seconds if is_still else 0.0
        self.seconds += seconds
        # Under a weak pull, the start of a fall is as slow as rest.
        has_rested = self._still_seconds > max(_RESTING_SECONDS, 3 * _RESTING_SPEED / self.pull)
        is_overdue = self.seconds > _LONGEST_FALL * math.sqrt(EARTH_PULL / self.pull)
        return has_rested or is_overdue or self._is_shattered

    def hold_still(self) -> None:
        if self.node:
            self.node.freeze = True

    def leave_physics(self) -> None:
        """It must not meet the blocks that take its place in this very step."""
        if self.node:
            self.node.collision_layer = self.node.collision_mask = 0
            self.node.remove_from_group(PIECE_GROUP)

    def free(self) -> None:
        self.leave_physics()
        if self.node:
            self.node.visible = False
            self.node.queue_free()


def _transform_of(motion: Motion) -> Transform3D:
    basis = Basis(*(Vector3(*axis) for axis in motion.axes.tolist()))
    return Transform3D(basis.orthonormalized(), Vector3(*motion.center.tolist()))
