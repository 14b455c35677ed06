"""Joins an NPC's node to the crowd of its map."""

from typing import Any

from addons.blocky_planet.runtime.common.groups import COVER_MAP_GROUP, NPC_PART_GROUP
from addons.blocky_planet.runtime.common.lookup import members_of
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, NO_MAP
from addons.blocky_planet.runtime.cover.map_choice import default_map
from addons.blocky_planet.runtime.npc.crowd import Crowd
from blocky_planet.npcs.roster import NOBODY
from godot import Callable, Node, Node3D, push_warning

_PAUSES = (
    *(Node.NOTIFICATION_PAUSED, Node.NOTIFICATION_UNPAUSED),
    *(Node.NOTIFICATION_DISABLED, Node.NOTIFICATION_ENABLED),
)


class Member:
    """The base of an NPC node's `runtime`. The node hands it every notification, and has a `cover_map`.

    It joins once the frame's other nodes are in the scene, or sooner by `join`.
    """

    def __init__(self, node: Any) -> None:
        self.node = node
        self.crowd: Crowd | None = None
        self.row = NOBODY
        """The row of the node's body."""
        self._is_in_tree = self._has_warned = False

    def on_join(self, crowd: Crowd) -> None:
        """`row` is set."""

    def on_leave(self, crowd: Crowd) -> None:
        """`row` is still set."""

    def on_pause(self, crowd: Crowd, is_running: bool) -> None:
        """The node's process mode has stopped or started it. It is also called after `on_join`."""

    @property
    def body(self) -> Any:
        """The node's parent, if that is a Node3D."""
        return parent if isinstance(parent := self.node.get_parent(), Node3D) else None

    def notify(self, what: int) -> None:
        if IN_EDITOR:
            return
        if what == Node.NOTIFICATION_ENTER_TREE:
            self._is_in_tree = True
            self.node.add_to_group(NPC_PART_GROUP)
            self.join_soon()
        elif what == Node.NOTIFICATION_EXIT_TREE:
            self._is_in_tree = False
            self._move_to(None)
        elif what in _PAUSES and self.crowd:
            self.on_pause(self.crowd, self.node.can_process())

    def join_soon(self) -> None:
        Callable(self._join_or_warn).call_deferred()

    def join(self) -> Crowd | None:
        """Joins now if it has not yet, and if there is a map."""
        if not self.crowd:
            self.choose_map()
        return self.crowd

    def check_map(self) -> None:
        if self.node.get_tree().get_node_count_in_group(COVER_MAP_GROUP) > 1:
            self.choose_map()

    def choose_map(self) -> None:
        """All the nodes of a body use the map that any of them names."""
        if not (self._is_in_tree and (body := self.body)):
            return
        named = (it.get("cover_map") for it in body.get_children())
        chosen = next((it for it in named if isinstance(it, Node) and it.is_in_group(COVER_MAP_GROUP)), None)
        chosen = chosen or default_map(body, self.crowd and self.crowd.map)
        self._move_to(Crowd.of(chosen) if chosen and chosen.is_inside_tree() else None)

    def lose_crowd(self) -> None:
        self._move_to(None)
        self._has_warned = True  # The level is most likely being changed.
        self.join_soon()

    def _join_or_warn(self) -> None:
        if not (self._is_in_tree and self.node):
            return
        self.choose_map()
        if not (self.crowd or self._has_warned):
            self._has_warned = True
            problem = "Add a CoverMap to the scene." if self.body else "Make it a child of the NPC's body."
            push_warning(f"The {type(self.node).__name__} '{self.node.name}' does nothing. {problem}")

    def _move_to(self, crowd: Crowd | None) -> None:
        if crowd is self.crowd:
            return
        if old := self.crowd:
            self.on_leave(old)
            del old.members[self]
            old.bodies.release(self.row)
        self.crowd, self.row = crowd, crowd.bodies.hold(self.body) if crowd else NOBODY
        if crowd:
            crowd.members[self] = None
            self.on_join(crowd)
            self.on_pause(crowd, self.node.can_process())


def placement_warnings(node: Any) -> list[str]:
    """What any NPC node may have wrong. An NPC's own scene uses the map of the level that it is put in."""
    if not isinstance(body := node.get_parent(), Node3D):
        return ["It acts for its parent. Make it a child of the NPC's body."]
    if node.cover_map and not node.cover_map.is_in_group(COVER_MAP_GROUP):
        return [f"{node.cover_map.name} is not a CoverMap. Set Cover Map to one, or clear it."]
    if body.owner and not members_of(COVER_MAP_GROUP, body):
        return [NO_MAP]
    return []
