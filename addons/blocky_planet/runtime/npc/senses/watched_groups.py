"""Follows the scene's groups in which NPCs look for enemies."""

from collections.abc import Iterable

import numpy as np

from addons.blocky_planet.runtime.npc.crowd import Crowd
from blocky_planet import BlockyPlanetError
from godot import Node3D, instance_from_id

MOST_GROUPS = 63
# Godot announces no change to a group. One that keeps its size is read again after this long.
_SECONDS_BETWEEN_READINGS = 0.25


class _Group:
    def __init__(self, bit: int) -> None:
        self.bit, self.count, self.read_at = bit, -1, 0.0
        self.ids: set[int] = set()
        self.rows: dict[int, int] = {}


class WatchedGroups:
    """Gives each such group a bit, and each of its nodes a row that has the bit."""

    def __init__(self, crowd: Crowd) -> None:
        self._crowd = crowd
        self._groups: dict[str, _Group] = {}

    def mask_of(self, names: Iterable[str]) -> int:
        names = {name for name in names if name}
        if len(names | self._groups.keys()) > MOST_GROUPS:
            raise BlockyPlanetError(
                f"the NPCs of one CoverMap can have {MOST_GROUPS} enemy_groups between them"
            )
        for name in sorted(names - self._groups.keys()):
            self._groups[name] = _Group(1 << len(self._groups))
        return sum(self._groups[name].bit for name in names)

    def update(self, *, reads_all: bool = False) -> None:
        crowd = self._crowd
        tree = crowd.map.get_tree()
        for name, group in self._groups.items():
            count = tree.get_node_count_in_group(name)
            if reads_all or count != group.count or crowd.now > group.read_at + _SECONDS_BETWEEN_READINGS:
                group.count, group.read_at = count, crowd.now
                self._read(group, set(np.asarray(crowd.bodies.reader.ids_in_group(tree, name)).tolist()))

    def forget(self, row: int) -> None:
        """A node that comes back in the same step must be found anew."""
        identity = self._crowd.bodies.nodes[row].get_instance_id()
        for group in self._groups.values():
            if group.rows.pop(identity, None) is not None:
                group.ids.discard(identity)
                group.count = -1

    def _read(self, group: _Group, ids: set[int]) -> None:
        crowd, gone, new = self._crowd, group.ids - ids, ids - group.ids
        group.ids = ids
        for identity in gone & group.rows.keys():
            row = group.rows.pop(identity)
            crowd.roster.bodies["groups"][row] &= ~group.bit
            crowd.bodies.release(row)
        for identity in sorted(new):
            node = instance_from_id(identity)
            if isinstance(node, Node3D) and node.get_world_3d() == crowd.map.get_world_3d():
                row = group.rows[identity] = crowd.bodies.hold(node)
                crowd.roster.bodies["groups"][row] |= group.bit
