"""Follows a level's colliders for cover, and reads its navigation mesh. For the main thread only."""

import math
import weakref
from collections import deque
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from addons.blocky_planet.runtime.common.groups import DEBRIS_GROUP, PLANET_GROUP
from addons.blocky_planet.runtime.common.lookup import nearest_in, system_round
from addons.blocky_planet.runtime.common.places import planet_with
from addons.blocky_planet.runtime.cover.collider_shapes import Outline, outline_of, placed_shapes, transformed
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.colliders import Prop, PropSet
from blocky_planet.tactics.colliders.props import DEFAULT_MATERIAL
from blocky_planet.tactics.navmesh import LevelGround
from godot import (
    CollisionShape3D,
    CSGShape3D,
    GridMap,
    NavigationMesh,
    NavigationRegion3D,
    Node,
    Node3D,
    RigidBody3D,
    StaticBody3D,
    Transform3D,
    push_warning,
)

_Body = StaticBody3D | RigidBody3D | CSGShape3D | GridMap

# Godot announces neither a move nor a new size, so each poll looks at the next few bodies.
_BODIES_A_POLL = 24
_SHAPES_A_POLL = 8
_UNMOVED = 0.005
# Far from the origin, rounding alone moves a body by up to this share of the distance.
_ROUNDING = 1e-6
_RESTING_SPEED = 0.05


class _Snapshot(NamedTuple):
    """The properties of a body that are cheap to compare."""

    place: Transform3D
    material: object
    health: object
    mesh: int
    """CSG makes a new mesh whenever it changes."""
    slack: float

    def matches(self, other: "_Snapshot | None") -> bool:
        if other is None or self[1:-1] != other[1:-1]:
            return False
        if self.place == other.place:
            return True
        mine, theirs = self.place.basis, other.place.basis
        turn = max((mine.x - theirs.x).length(), (mine.y - theirs.y).length(), (mine.z - theirs.z).length())
        shift = self.place.origin.distance_to(other.place.origin)
        return turn < _UNMOVED / 4 and shift < _UNMOVED + self.slack + other.slack


@dataclass
class _Watched:
    node: _Body
    snapshot: _Snapshot | None = None
    """The last snapshot, or None if the body gave no cover then."""
    moves: int = 0
    """How many snapshots in a row have found the body somewhere new."""
    props: dict[tuple[int, Transform3D], Prop] = field(default_factory=dict)
    """The key is a hash of the shape, and the shape's transform in the body."""


class ColliderWatcher:
    """Keeps `props` up to date with the colliders at rest under `root`, in the space of `source`.

    It leaves out debris and, in a system, the colliders of other planets.
    """

    def __init__(self, source: Node3D, collision_mask: int, root: Node) -> None:
        self._source, self._mask, self._root = source, collision_mask, root
        self._watched: dict[int, _Watched] = {}
        self._to_check: deque[int] = deque()
        self._to_read: deque[int] = deque()
        self._allowance = 0
        self._announced: dict[int, _Body] = {}
        self._changed: list[list[Prop]] = []
        self._planet: Node3D | None = None
        self._slack = 0.0
        self.props = PropSet()
        for node in root, *root.find_children("*", "Node3D", True, False):
            self.announce(node)
        self.poll()
        self._listen()

    def poll(self) -> list[tuple[Triple, float]]:
        """Spheres round what has changed since the last call."""
        if not (self._source and self._source.is_inside_tree() and self._root):
            return []
        source_from_world = self._source.global_transform.affine_inverse()
        if not (self._announced or self._watched):
            return []
        self._slack = _ROUNDING * source_from_world.origin.length()
        self._planet = planet_with(self._source) if system_round(self._source) else None
        announced, self._announced = self._announced, {}
        for key, node in announced.items():
            self._watched.setdefault(key, _Watched(node))
            self._update(key, source_from_world, read=True)
        self._to_check = self._to_check or deque(self._watched)
        for _ in range(min(_BODIES_A_POLL, len(self._to_check))):
            if (key := self._to_check.popleft()) not in announced:
                self._update(key, source_from_world, read=False)
        self._read_next()
        if not self._changed:
            return []
        changed, self._changed = self._changed, []
        self.props = PropSet(prop for watched in self._watched.values() for prop in watched.props.values())
        return list(dict.fromkeys(map(_sphere_round, changed)))

    def _listen(self) -> None:
        """The tree does not keep the watcher alive, and stops calling once it has gone."""
        tree, reference = self._root.get_tree(), weakref.ref(self)

        def announce(node: Node) -> None:
            if (watcher := reference()) is not None:
                watcher.announce(node)
            # A node that removes another as it leaves makes the signal call twice.
            elif tree.node_added.is_connected(announce):
                tree.node_added.disconnect(announce)
                tree.node_removed.disconnect(announce)

        tree.node_added.connect(announce)
        tree.node_removed.connect(announce)

    def announce(self, node: Node) -> None:
        """Has the next poll read the body of a node that has entered or left the tree."""
        if isinstance(node, CollisionShape3D):
            node = node.get_parent()
        while isinstance(node, CSGShape3D) and isinstance(node.get_parent(), CSGShape3D):
            node = node.get_parent()
        if not isinstance(node, _Body) or _is_chunk(node) or node.is_in_group(DEBRIS_GROUP):
            return
        if self._is_under_root(node):
            self._announced[node.get_instance_id()] = node

    def _is_under_root(self, node: Node) -> bool:
        return bool(self._root) and (node == self._root or self._root.is_ancestor_of(node))

    def _update(self, key: int, source_from_world: Transform3D, read: bool) -> None:
        if (watched := self._watched.get(key)) is None:
            return
        node = watched.node
        if not (node and node.is_inside_tree()) or (read and not self._is_under_root(node)):
            self._replace(self._watched.pop(key), {})
            return
        snapshot = self._take_snapshot(node, source_from_world)
        if snapshot is not None and snapshot.matches(watched.snapshot):
            if read or watched.moves > 1:
                self._read(watched)
            watched.moves = 0
            return
        # Finding a body's planet costs more than a snapshot, so it is done only after a change.
        if snapshot and self._planet and planet_with(node) != self._planet:
            snapshot = None
        moved = (
            snapshot
            and watched.snapshot
            and not snapshot.matches(snapshot._replace(place=watched.snapshot.place))
        )
        watched.snapshot, watched.moves = snapshot, watched.moves + 1 if moved else 0
        self._replace(watched, {})
        # A body that keeps moving gives no cover, or the cover round it would be redone in every frame.
        if watched.moves <= 1:
            self._read(watched)

    def _take_snapshot(self, node: _Body, source_from_world: Transform3D) -> _Snapshot | None:
        if not node.collision_layer & self._mask or node.is_queued_for_deletion():
            return None
        if isinstance(node, CSGShape3D) and not (node.use_collision and node.is_root_shape()):
            return None
        if isinstance(node, RigidBody3D) and not _is_resting(node):
            return None
        place = source_from_world * node.global_transform
        material, health = (
            node.get_meta("cover_material", DEFAULT_MATERIAL),
            node.get_meta("cover_health", math.inf),
        )
        meshes = node.get_meshes() if isinstance(node, CSGShape3D) else ()
        mesh = meshes[1].get_instance_id() if meshes else 0
        return _Snapshot(place, material, health, mesh, self._slack) if place.is_finite() else None

    def _read_next(self) -> None:
        """A body with many shapes uses up the allowance of many polls."""
        self._allowance = min(self._allowance + _SHAPES_A_POLL, _SHAPES_A_POLL)
        self._to_read = self._to_read or deque(self._watched)
        if self._allowance > 0 and self._to_read:
            watched = self._watched.get(self._to_read.popleft())
            if watched and watched.node and watched.moves <= 1 and not isinstance(watched.node, CSGShape3D):
                self._read(watched)
                self._allowance -= len(watched.props)

    def _read(self, watched: _Watched) -> None:
        """Makes props for the shapes that have none yet."""
        if (snapshot := watched.snapshot) is None:
            return
        outlines: dict[int, tuple[Outline, int]] = {}
        props = {}
        for shape, place in placed_shapes(watched.node):
            if not shape:
                continue
            if shape.get_instance_id() not in outlines:
                outlines[shape.get_instance_id()] = outline_of(shape)
            (triangles, convex, two_sided), digest = outlines[shape.get_instance_id()]
            props[digest, place] = watched.props.get((digest, place)) or Prop(
                transformed(triangles, snapshot.place * place),
                str(snapshot.material),
                _health(watched.node, snapshot.health),
                convex=convex,
                two_sided=two_sided,
            )
        self._replace(watched, props)

    def _replace(self, watched: _Watched, props: dict[tuple[int, Transform3D], Prop]) -> None:
        for these, others in (watched.props, props), (props, watched.props):
            if changed := [prop for key, prop in these.items() if key not in others and len(prop.triangles)]:
                self._changed.append(changed)
        watched.props = props


def _is_chunk(node: _Body) -> bool:
    """Whether a body is a planet's own collider. Those have no children, unlike props on the planet."""
    is_bare = isinstance(node, StaticBody3D) and not node.get_child_count()
    return is_bare and bool(nearest_in(PLANET_GROUP, node))


def _is_resting(node: RigidBody3D) -> bool:
    return (
        node.freeze
        or node.sleeping
        or (
            not node.can_sleep
            and max(node.linear_velocity.length(), node.angular_velocity.length()) < _RESTING_SPEED
        )
    )


def _health(node: Node, value: object) -> float:
    if isinstance(value, int | float):
        return float(value)
    push_warning(f"The metadata cover_health of {node.name} must be a number, not {value!r}.")
    return math.inf


def _sphere_round(props: list[Prop]) -> tuple[Triple, float]:
    corners = np.concatenate([prop.tree.boxes[0] for prop in props])
    low, high = corners.min(axis=0), corners.max(axis=0)
    x, y, z = ((low + high) / 2).tolist()
    return (x, y, z), math.dist(low, high) / 2


def baked_mesh(region: NavigationRegion3D) -> NavigationMesh:
    """The region's navigation mesh. If there is none, the error says what to do."""
    mesh = region.navigation_mesh
    if not mesh:
        raise BlockyPlanetError(
            f"{region.name} has no navigation mesh. Give it a NavigationMesh, and bake that."
        )
    if not mesh.get_polygon_count():
        raise BlockyPlanetError(
            f"The navigation mesh of {region.name} is empty. Put the level's floor under that node, "
            "and press Bake NavigationMesh."
        )
    return mesh


def navigation_ground(region: NavigationRegion3D, props: PropSet) -> LevelGround:
    """The region's ground in its own space, where Y is up."""
    mesh = baked_mesh(region)
    polygons = [list(mesh.get_polygon(index)) for index in range(mesh.get_polygon_count())]
    return LevelGround(np.asarray(mesh.get_vertices(), np.float64), polygons, (0.0, 1.0, 0.0), props)
