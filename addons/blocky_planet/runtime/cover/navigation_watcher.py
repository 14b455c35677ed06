"""Follows the regions and links of a navigation map. For the main thread only."""

import math
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.common.groups import COVER_MAP_GROUP
from addons.blocky_planet.runtime.cover.navigation_meshes import is_baked, navigation_map_of, read_region
from addons.blocky_planet.runtime.cover.source_space import SourceSpace, is_unmoved
from addons.blocky_planet.runtime.cover.tree_listener import listen
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.navmesh import Link, Navigation, Region
from blocky_planet.util.arrays import Flags, Floats
from godot import NavigationLink3D, NavigationRegion3D, NavigationServer3D, Node, Transform3D, push_warning

_Part = NavigationRegion3D | NavigationLink3D

# Godot announces only that something on the map has changed, and not even that for a disabled region.
_PARTS_A_POLL, _PARTS_AFTER_A_CHANGE = 2, 32
_MOST_TILT = math.cos(math.radians(45))
# Regions that are farther apart than this, with no link between them, are separate levels.
_APART = 4.0


class _Snapshot(NamedTuple):
    """The properties of a region or a link that are cheap to compare."""

    place: Transform3D
    layers: int
    details: tuple[object, ...]


@dataclass
class _Watched:
    node: _Part
    on_baked: Callable[[], None] | None = None
    snapshot: _Snapshot | None = None
    """None if it was no part of the level then."""
    moves: int = 0
    is_read: bool = False
    made: Region | Link | None = None


class NavigationWatcher:
    """Keeps `navigation` up to date with the map of the space's node, in that space.

    It leaves out regions with another up, those that keep moving, and separate levels with their own map.
    """

    def __init__(self, space: SourceSpace) -> None:
        self._space, self._root = space, space.node.get_viewport()
        self._map, self._source_key = navigation_map_of(space.node), space.node.get_instance_id()
        self._watched: dict[int, _Watched] = {}
        self._announced: dict[int, _Part] = {}
        self._to_check: deque[int] = deque()
        self._iteration, self._hurried = -1, 0
        self._settings: tuple[float, float] = (0.0, 0.0)
        self._other_sources: list[int] = []
        self._has_changed = False
        self._fresh: list[_Watched] = []
        self.navigation = Navigation()
        self.bounds: Floats = np.empty((0, 2, 3))
        """Of each region."""
        for kind in "NavigationRegion3D", "NavigationLink3D":
            for node in self._root.find_children("*", kind, True, False):
                self.announce(node)
        self.announce(space.node)
        self.poll()
        listen(self._root.get_tree(), self.announce)

    @property
    def has_news(self) -> bool:
        """Whether a region or a link has come, gone or been baked since the last poll."""
        return bool(self._announced)

    def announce(self, node: Node) -> None:
        if isinstance(node, _Part):
            self._announced[node.get_instance_id()] = node

    def poll(self, *, is_extra: bool = False, checks_all: bool = False) -> None:
        if not (self._root and self._root.is_inside_tree()):
            return
        self._read_settings()
        source_from_world = self._space.transform.affine_inverse()
        announced, self._announced = self._announced, {}
        for key, node in announced.items():
            self._watched.setdefault(key, _Watched(node)).is_read = False
        count = min(_PARTS_AFTER_A_CHANGE if self._hurried > 0 else _PARTS_A_POLL, len(self._watched))
        self._hurried -= count
        if len(self._to_check) < count:
            self._to_check.extend(self._watched)
        keys = list(self._watched) if checks_all else [self._to_check.popleft() for _ in range(count)]
        for key in dict.fromkeys([*announced, *keys]):
            self._update(key, source_from_world, is_extra)
        if self._has_changed:
            self._has_changed = False
            self._publish()

    def take_fresh(self) -> list[tuple[NavigationRegion3D, Region]]:
        """The level's regions that were read anew since the last call."""
        fresh, self._fresh = self._fresh, []
        return [
            (it.node, it.made)
            for it in fresh
            if isinstance(it.node, NavigationRegion3D)
            and it.node
            and isinstance(it.made, Region)
            and it.made in self.navigation.regions
        ]

    def close(self) -> None:
        for key in list(self._watched):
            self._forget(key)

    def _read_settings(self) -> None:
        server, source = NavigationServer3D, self._space.node
        if self._space.is_anchored:
            self._map = navigation_map_of(source)
        if (iteration := server.map_get_iteration_id(self._map)) != self._iteration:
            self._iteration, self._hurried = iteration, len(self._watched) + _PARTS_AFTER_A_CHANGE
            margin = server.map_get_edge_connection_margin(self._map)
            margin *= server.map_get_use_edge_connections(self._map)
            settings = margin, server.map_get_link_connection_radius(self._map)
            self._has_changed |= settings != self._settings
            self._settings = settings
        maps = self._root.get_tree().get_nodes_in_group(COVER_MAP_GROUP)
        sources = [it.runtime.source_node().get_instance_id() for it in maps] if len(maps) > 1 else []
        self._has_changed |= sources != self._other_sources
        self._other_sources = sources

    def _forget(self, key: int) -> None:
        watched = self._watched.pop(key)
        self._has_changed |= watched.made is not None
        if watched.on_baked and isinstance(watched.node, NavigationRegion3D) and watched.node:
            watched.node.navigation_mesh_changed.disconnect(watched.on_baked)

    def _update(self, key: int, source_from_world: Transform3D, is_extra: bool) -> None:
        if (watched := self._watched.get(key)) is None:
            return
        node, last = watched.node, watched.snapshot
        if not (node and node.is_inside_tree()):
            self._forget(key)
            return
        if isinstance(node, NavigationRegion3D) and not watched.on_baked:
            watched.on_baked = partial(self.announce, node)
            node.navigation_mesh_changed.connect(watched.on_baked)
        # Its mesh may be empty meanwhile, and its cover should not go for that.
        if watched.made and isinstance(node, NavigationRegion3D) and node.is_baking():
            return
        snapshot = self._take_snapshot(node, key, source_from_world)
        moved = bool(snapshot and last and not is_unmoved(snapshot.place, last.place, self._space.slack * 2))
        is_same = bool(snapshot and last and not moved and snapshot[1:] == last[1:])
        if is_same and watched.is_read and (is_extra or watched.moves <= 1):
            watched.moves *= is_extra
            return
        watched.snapshot, watched.moves = snapshot, watched.moves + 1 if moved else 0
        # As with a collider, the cover round a region that keeps moving would be redone in every frame.
        made = self._read(watched, snapshot) if snapshot and watched.moves <= 1 else None
        self._has_changed |= made is not watched.made
        watched.made, watched.is_read = made, True

    def _take_snapshot(self, node: _Part, key: int, source_from_world: Transform3D) -> _Snapshot | None:
        is_source = key == self._source_key
        if not (is_source or (node.enabled and node.get_navigation_map() == self._map)):
            return None
        place = self._space.place_of(node) if is_source else source_from_world * node.global_transform
        if not (place.is_finite() and place.basis.determinant()):
            return None
        details: tuple[object, ...]
        if isinstance(node, NavigationLink3D):
            details = node.start_position, node.end_position, node.bidirectional
        elif is_baked(node) and place.basis.y.normalized().y > _MOST_TILT:
            details = node.navigation_mesh.get_polygon_count(), self._margin_of(node)
        else:
            return None
        return _Snapshot(place, node.navigation_layers, details)

    def _margin_of(self, region: NavigationRegion3D) -> float:
        return self._settings[0] if region.use_edge_connections else 0.0

    def _read(self, watched: _Watched, snapshot: _Snapshot) -> Region | Link | None:
        node, (place, layers, _) = watched.node, snapshot
        if isinstance(node, NavigationLink3D):
            start, end = triple(place * node.start_position), triple(place * node.end_position)
            return Link(start, end, node.bidirectional, layers) if np.isfinite([start, end]).all() else None
        self._fresh.append(watched)
        try:
            return read_region(node.navigation_mesh, place, layers, self._margin_of(node))
        except BlockyPlanetError as error:
            push_warning(f"{node.name} gives no cover, since {error}.")
            return None

    def _publish(self) -> None:
        parts = {key: it.made for key, it in self._watched.items() if it.made is not None}
        others = [key in self._other_sources and key != self._source_key for key in parts]
        if any(others) and self._source_key in parts:
            bounds = np.array(
                [it.bounds if isinstance(it, Region) else np.sort(it[:2], 0) for it in parts.values()]
            )
            is_source = np.array([key == self._source_key for key in parts])
            is_own = _joined_to(is_source, bounds) | ~_joined_to(np.array(others), bounds)
            parts = {
                key: part for (key, part), own in zip(parts.items(), is_own.tolist(), strict=True) if own
            }
        regions = tuple(part for part in parts.values() if isinstance(part, Region))
        navigation = Navigation(
            regions, tuple(it for it in parts.values() if isinstance(it, Link)), self._settings[1]
        )
        if navigation != self.navigation:
            self.navigation = navigation
            self.bounds = np.array([region.bounds for region in regions]).reshape(-1, 2, 3)


def _joined_to(seeds: Flags, bounds: Floats) -> Flags:
    """The boxes that a chain of near ones leads to from the seeds."""
    reached, newest = seeds.copy(), seeds
    while newest.any():
        lows, highs = bounds[newest, None, 0] - _APART, bounds[newest, None, 1] + _APART
        newest = ((lows <= bounds[:, 1]) & (highs >= bounds[:, 0])).all(axis=2).any(axis=0) & ~reached
        reached |= newest
    return reached
