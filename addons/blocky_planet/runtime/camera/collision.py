"""Asks physics and the planets where there is room for a camera."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from addons.blocky_planet.runtime.common import lookup
from addons.blocky_planet.runtime.common.groups import PLANET_GROUP
from blocky_planet import BlockyPlanetError
from godot import (
    RID,
    Node3D,
    PhysicsRayQueryParameters3D,
    PhysicsShapeQueryParameters3D,
    SphereShape3D,
    Transform3D,
    Vector3,
)

# A long sweep goes piece by piece, so that no collider is built beyond the first wall.
_PIECE = 10.0
_PRECISION, _REFINEMENTS = 0.003, 2
_POINT_RADIUS = 0.005
_MOST_CONTACTS, _MOST_PUSHES, _MOST_SPHERES, _MOST_OBSTACLES = 16, 5, 64, 16
_SHARES_TO_TRY = (1.0, 0.75, 0.5, 0.3, 0.15)
# This direction is unlikely to be parallel to any wall or floor of a level.
_ACROSS = Vector3(0.76, 0.07, 0.65) * 32


class _Planet(NamedTuple):
    node: Any
    center: Vector3
    ceiling: float


def _is_in_a_block(planet: Any, point: Vector3) -> bool:
    library = planet.core.library
    block = planet.runtime.data().block_cache.id_at(planet.to_core(point))
    return bool(library.full[block] or (library.solid[block] and planet.raycast(point, Vector3.UP, 0.0)))


class CameraCollision:
    """Answers a camera's collision queries, from physics and from planets' blocks.

    Call `refresh` before each round of queries. Distances are along a unit direction.
    """

    def __init__(self, camera: Node3D, on_new_planet: Callable[[Any], None]) -> None:
        self._camera, self._on_new_planet = camera, on_new_planet
        self._ray, self._shape_query = PhysicsRayQueryParameters3D(), PhysicsShapeQueryParameters3D()
        self._ray.hit_back_faces = False
        self._spheres: dict[float, SphereShape3D] = {}
        self._filter: tuple[int, list[RID]] | None = None
        self._known: list[Any] = []
        self._planets: list[_Planet] = []
        self._prepared: list[tuple[Vector3, float]] = []

    def refresh(self, mask: int, ignored: list[RID]) -> None:
        self._space = self._camera.get_world_3d().direct_space_state
        if self._filter != (mask, ignored):
            self._filter = mask, ignored
            for query in (self._ray, self._shape_query):
                query.collision_mask, query.exclude = mask, ignored
        nodes = lookup.members_of(PLANET_GROUP, self._camera)
        self._planets, self._prepared = [], []
        for node in nodes:
            if node not in self._known:
                self._on_new_planet(node)
            try:
                if mask & node.collision_layer:
                    self._planets.append(_Planet(node, node.global_position, node.get_ceiling()))
            except BlockyPlanetError:
                continue  # The planet could not be made, and has logged the reason.
        self._known = nodes

    def prepare_colliders(self, center: Vector3, radius: float) -> None:
        """Has the planets build their colliders in a sphere, with this frame's edits applied."""
        if self._planets and all(center.distance_to(at) + radius > size for at, size in self._prepared):
            self._prepared.append((center, radius))
            for planet in self._planets:
                if center.distance_to(planet.center) - radius < planet.ceiling:
                    planet.node.prepare_ground(center, radius)

    def fits(self, center: Vector3, radius: float) -> bool:
        """Whether a sphere touches nothing. Meshes are hollow, so check `is_inside` too."""
        self.prepare_colliders(center, min(radius, _PIECE))
        return not self._space.intersect_shape(self._sphere_query(center, radius), 1)

    def is_inside(self, point: Vector3) -> bool:
        for node, center, ceiling in self._planets:
            if point.distance_to(center) < ceiling and _is_in_a_block(node, point):
                return True
        return not self.fits(point, _POINT_RADIUS) or self._is_in_a_mesh(point)

    def first_face(self, start: Vector3, end: Vector3) -> Vector3 | None:
        """The point where a segment first enters a collider, ignoring any that it starts in."""
        hit = self._cast(start, end)
        return hit["position"] if hit else None

    def settle(self, point: Vector3, radius: float) -> tuple[Vector3, float]:
        """Fits a sphere near an open point, by pushing it off the walls and shrinking it if need be."""
        self.prepare_colliders(point, 3 * radius)
        for share in _SHARES_TO_TRY:
            center = point
            for _ in range(_MOST_PUSHES):
                query = self._sphere_query(center, radius * share)
                contacts = list(self._space.collide_shape(query, _MOST_CONTACTS))
                if not contacts:
                    return center, radius * share
                pushes = (wall - own for own, wall in zip(contacts[::2], contacts[1::2], strict=True))
                push = max(pushes, key=Vector3.length_squared)
                pushed = center + push + push.normalized() * _PRECISION
                if self._cast(center, pushed):
                    break
                center = pushed
        return point, radius * _SHARES_TO_TRY[-1]

    def sweep(self, start: Vector3, direction: Vector3, length: float, radius: float) -> float:
        """How far a sphere can move. It must fit at the start, since Godot ignores contacts there."""
        if not math.isfinite(length):  # A Vector3's length overflows long before its components do.
            return 0.0
        done = 0.0
        while done < length:
            point = start + direction * done
            to_blocks = min((point.distance_to(at) - top for _, at, top in self._planets), default=math.inf)
            piece = min(length - done, max(_PIECE, to_blocks - radius))
            if piece <= _PIECE:
                self.prepare_colliders(point + direction * (piece / 2), piece / 2 + radius)
            free = self._sweep_piece(point, direction, piece, radius)
            if free < piece:
                return done + free
            if done + piece >= length - _PRECISION:
                break
            done += piece - radius
        return length

    def farthest_room(self, start: Vector3, direction: Vector3, length: float, radius: float) -> float:
        """Like `sweep`, but it may end beyond obstacles, wherever the sphere is in the open."""
        nearest = self.sweep(start, direction, length, radius)
        if nearest == length:
            return length
        if self._is_open(start + direction * length, start, radius):
            return length
        for end in (length, *reversed(self._entries(start, direction, length))):
            exit_point = self.first_face(start + direction * (end - _PRECISION), start)
            if exit_point is not None:
                middle = (start.distance_to(exit_point) + end) / 2
                point = start + direction * middle
                if middle > nearest and self._is_open(point, start, radius):
                    return middle + self.sweep(point, direction, end - middle, radius)
        return nearest

    def _sweep_piece(self, start: Vector3, direction: Vector3, length: float, radius: float) -> float:
        """GodotPhysics bisects a cast only eight times, which would show as steps, so this refines it."""
        low, high = 0.0, length
        for attempt in range(1 + _REFINEMENTS):
            query = self._sphere_query(start + direction * low, radius)
            query.motion = direction * (high - low)
            safe, unsafe = self._space.cast_motion(query)
            query.motion = Vector3.ZERO
            if safe == 1:
                return low if attempt else length
            low, high = low + (high - low) * safe, low + (high - low) * unsafe
            if high - low < _PRECISION:
                break
        return low

    def _entries(self, start: Vector3, direction: Vector3, length: float) -> list[float]:
        for piece in range(min(math.ceil(length / _PIECE), _MOST_OBSTACLES)):
            size = min(length - piece * _PIECE, _PIECE)
            self.prepare_colliders(start + direction * (piece * _PIECE + size / 2), size / 2)
        entries: list[float] = []
        point, end = start, start + direction * length
        while len(entries) < _MOST_OBSTACLES and (face := self.first_face(point, end)) is not None:
            entries.append(start.distance_to(face))
            if entries[-1] + 4 * _PRECISION >= length:
                break
            point = face + direction * (3 * _PRECISION)
        return entries

    def _is_open(self, point: Vector3, seen_from: Vector3, radius: float) -> bool:
        """A point behind a face that the ray never comes out of, such as a terrain's, counts as solid."""
        if not self.fits(point, radius) or self.is_inside(point):
            return False
        last_exit = self.first_face(point, seen_from)
        start = seen_from if last_exit is None else last_exit.move_toward(point, _PRECISION)
        return not self._cast(start, point)

    def _is_in_a_mesh(self, point: Vector3) -> bool:
        """Whether the nearest faces on both sides of a point are back faces of the same body."""
        bodies = []
        for reach in (_ACROSS, -_ACROSS):
            face = self.first_face(point, point + reach)
            hit = self._cast(point + reach if face is None else face.move_toward(point, _PRECISION), point)
            if not hit:
                return False
            bodies.append(hit["collider"])
        # A planet's colliders have gaps where none was asked for, and its blocks have answered already.
        return bodies[0] == bodies[1] and bodies[0] not in self._known

    def _cast(self, start: Vector3, end: Vector3) -> Any:
        if start == end:
            return None
        self._ray.from_, self._ray.to = start, end
        return self._space.intersect_ray(self._ray)

    def _sphere_query(self, center: Vector3, radius: float) -> PhysicsShapeQueryParameters3D:
        if radius not in self._spheres:
            if len(self._spheres) >= _MOST_SPHERES:
                self._spheres.clear()
            self._spheres[radius] = SphereShape3D()
            self._spheres[radius].radius = radius
        self._shape_query.shape, self._shape_query.transform = (
            self._spheres[radius],
            Transform3D.IDENTITY.translated(center),
        )
        return self._shape_query
