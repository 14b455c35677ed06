"""Follows a level's colliders for cover. For the main thread only."""

import math
from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import NamedTuple

import numpy as np

from addons.blocky_planet.runtime.common.groups import (
    DEBRIS_GROUP,
    NPC_GROUP,
    PIECE_GROUP,
    PLANET_GROUP,
    SCATTER_PREVIEW_GROUP,
)
from addons.blocky_planet.runtime.common.lookup import nearest_in, system_round
from addons.blocky_planet.runtime.common.places import planet_with
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from addons.blocky_planet.runtime.cover.collider_shapes import Outline, outline_of, placed_shapes, transformed
from addons.blocky_planet.runtime.cover.source_space import SourceSpace, is_unmoved
from addons.blocky_planet.runtime.cover.tree_listener import listen
from addons.blocky_planet.runtime.cover.visible_meshes import Visible
from blocky_planet.checks import Triple
from blocky_planet.tactics.colliders import Prop, PropSet
from blocky_planet.tactics.colliders.props import DEFAULT_MATERIAL
from blocky_planet.tactics.stops import STOPS_ALL, stops_of
from godot import (
    CollisionObject3D,
    CollisionShape3D,
    CSGShape3D,
    GridMap,
    MeshInstance3D,
    Node,
    Node3D,
    PhysicsServer3D,
    RigidBody3D,
    StaticBody3D,
    Transform3D,
    push_warning,
)

_Body = StaticBody3D | RigidBody3D | CSGShape3D | GridMap | MeshInstance3D

# Godot announces neither a move nor a new size, so each poll looks at the next few bodies.
_BODIES_A_POLL = 24
_SHAPES_A_POLL = 8
_NEW_BODIES_A_POLL, _MOST_POLLS_HELD = 32, 30
_RESTING_SPEED = 0.05


class Layers(NamedTuple):
    """A CoverMap's three masks."""

    solid: int = 1
    see_through: int = 0
    shoot_through: int = 0

    def stops(self, layers: int) -> int:
        """What a collider on these layers stops."""
        solid, see_through, shoot_through = (bool(layers & mask) for mask in self)
        if not (solid or see_through or shoot_through):
            return 0
        return stops_of(solid=solid, sight=not see_through, bullets=not shoot_through)


class _Snapshot(NamedTuple):
    """The properties of a body that are cheap to compare."""

    place: Transform3D
    material: object
    health: object
    mesh: int
    """CSG makes a new mesh whenever it changes."""
    stops: int
    slack: float

    def matches(self, other: "_Snapshot | None") -> bool:
        if other is None or self[1:-1] != other[1:-1]:
            return False
        return is_unmoved(self.place, other.place, self.slack + other.slack)


@dataclass
class _Watched:
    node: _Body
    snapshot: _Snapshot | None = None
    """The last snapshot, or None if the body gave no cover then."""
    moves: int = 0
    """How many snapshots in a row have found the body somewhere new."""
    props: dict[tuple[int, Transform3D], Prop] = field(default_factory=dict)
    """The key is a hash of the shape, and the shape's transform in the body."""
    is_mesh: bool = False
    """Whether its visible meshes stand in for the shapes that it lacks."""
    may_move: bool = False
    """Whether the navigation mesh has been read since the last snapshot."""


class ColliderWatcher:
    """Keeps `props` up to date with the colliders at rest under `root`, in the source's space.

    It leaves out debris, falling pieces and, in a system, the colliders of other planets.
    """

    def __init__(self, space: SourceSpace, layers: Layers, root: Node) -> None:
        self._space, self._root = space, root
        self._watched: dict[int, _Watched] = {}
        self._to_check: deque[int] = deque()
        self._to_read: deque[int] = deque()
        self._allowance = self._polls_held = 0
        self._stops = cache(layers.stops)
        self._announced: dict[int, _Body] = {}
        self._changed: list[list[Prop]] = []
        self._planet: Node3D | None = None
        self._has_meshes = False
        self.props = PropSet()
        for node in root, *root.find_children("*", "Node3D", True, False):
            self.announce(node)
        self.poll(reads_all=True)
        listen(root.get_tree(), self.announce)

    @property
    def has_news(self) -> bool:
        """Whether bodies have come or gone that `props` does not show yet."""
        return bool(self._announced)

    def colliders_alone(self) -> PropSet:
        if not self._has_meshes:
            return self.props
        return PropSet(prop for it in self._watched.values() if not it.is_mesh for prop in it.props.values())

    def add_meshes(self, nodes: Iterable[Visible]) -> None:
        """Takes these for colliders from the next poll on, each until it moves."""
        for node in nodes:
            watched = self._watched.setdefault(key := node.get_instance_id(), _Watched(node))
            watched.is_mesh = watched.may_move = self._has_meshes = True
            self._announced[key] = node

    def poll(self, *, reads_all: bool = False) -> list[tuple[Triple, float]]:
        """Spheres round what has changed. Many new bodies take several polls, and show when all are read."""
        if not (self._root and (self._announced or self._watched)):
            return []
        source_from_world, source = self._space.transform.affine_inverse(), self._space.node
        if self._space.is_anchored:
            self._planet = planet_with(source) if system_round(source) else None
        announced, allowance = set(), math.inf if reads_all else _NEW_BODIES_A_POLL
        while self._announced and allowance > 0:
            key = next(iter(self._announced))
            self._watched.setdefault(key, _Watched(self._announced.pop(key)))
            self._update(key, source_from_world, read=True)
            announced.add(key)
            allowance -= key in self._watched
        self._to_check = self._to_check or deque(self._watched)
        for _ in range(min(_BODIES_A_POLL, len(self._to_check))):
            if (key := self._to_check.popleft()) not in announced:
                self._update(key, source_from_world, read=False)
        self._read_next()
        self._polls_held = self._polls_held + 1 if self._announced else 0
        if not self._changed or self._polls_held % _MOST_POLLS_HELD:
            return []
        changed, self._changed = self._changed, []
        self.props = PropSet(prop for watched in self._watched.values() for prop in watched.props.values())
        return _spheres_round(changed)

    def announce(self, node: Node) -> None:
        """Has the next poll read the body of a node that has entered or left the tree."""
        if isinstance(node, CollisionShape3D):
            node = node.get_parent()
        while isinstance(node, CSGShape3D) and isinstance(node.get_parent(), CSGShape3D):
            node = node.get_parent()
        if isinstance(node, MeshInstance3D) and node.get_instance_id() not in self._watched:
            return
        if not isinstance(node, _Body) or _is_chunk(node) or node.is_in_group(DEBRIS_GROUP):
            return
        # What a scatter shows in the editor follows the camera, so no bake may rest on it.
        if IN_EDITOR and nearest_in(SCATTER_PREVIEW_GROUP, node):
            return
        if self._is_under_root(node) and not node.is_in_group(PIECE_GROUP):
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
        snapshot = self._take_snapshot(watched, source_from_world)
        may_move, watched.may_move = watched.may_move, False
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
        if moved and watched.is_mesh and not may_move:
            # A mesh that moves may be anything, such as a character.
            watched.is_mesh = False
            snapshot = self._take_snapshot(watched, source_from_world)
        watched.snapshot, watched.moves = snapshot, watched.moves + 1 if moved else 0
        self._replace(watched, {})
        # A body that keeps moving gives no cover, or the cover round it would be redone in every frame.
        if watched.moves <= 1:
            self._read(watched)

    def _take_snapshot(self, watched: _Watched, source_from_world: Transform3D) -> _Snapshot | None:
        node = watched.node
        if isinstance(node, MeshInstance3D) or (isinstance(node, CSGShape3D) and not node.use_collision):
            stops = 0
        else:
            stops = self._stops(node.collision_layer)
        if watched.is_mesh and not stops and node.is_visible_in_tree():
            stops = STOPS_ALL
        if not stops or node.is_queued_for_deletion():
            return None
        if isinstance(node, CSGShape3D) and not node.is_root_shape():
            return None
        if (isinstance(node, RigidBody3D) and not _is_resting(node)) or node.is_in_group(NPC_GROUP):
            return None
        # Godot takes a disabled body out of physics, unless its disable mode keeps it there.
        if isinstance(node, CollisionObject3D) and not (
            node.can_process() or PhysicsServer3D.body_get_space(node.get_rid()).is_valid()
        ):
            return None
        place = source_from_world * node.global_transform
        material, health = (
            node.get_meta("cover_material", DEFAULT_MATERIAL),
            node.get_meta("cover_health", math.inf),
        )
        meshes = node.get_meshes() if isinstance(node, CSGShape3D) else ()
        mesh = meshes[1].get_instance_id() if meshes else 0
        return (
            _Snapshot(place, material, health, mesh, stops, self._space.slack) if place.is_finite() else None
        )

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
        for shape, place in placed_shapes(watched.node, watched.is_mesh):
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
                stops=snapshot.stops,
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


def _spheres_round(groups: list[list[Prop]]) -> list[tuple[Triple, float]]:
    """One for each group of props, but none that lies within the largest."""
    corners = np.array([prop.tree.boxes[0] for props in groups for prop in props])
    firsts = np.cumsum([0, *map(len, groups[:-1])])
    lows, highs = np.minimum.reduceat(corners[:, 0], firsts), np.maximum.reduceat(corners[:, 1], firsts)
    centers, radii = (lows + highs) / 2, np.linalg.norm(highs - lows, axis=1) / 2
    largest = radii.argmax()
    kept = np.linalg.norm(centers - centers[largest], axis=1) + radii > radii[largest]
    kept[largest] = True
    spheres = zip(centers[kept].tolist(), radii[kept].tolist(), strict=True)
    return list(dict.fromkeys(((x, y, z), radius) for (x, y, z), radius in spheres))
