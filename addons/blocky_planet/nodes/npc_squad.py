"""The node that makes NPCs fight together."""

from functools import cached_property
from typing import Any

from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, watch_warnings, watched
from addons.blocky_planet.runtime.npc.fighting import squad
from addons.blocky_planet.runtime.npc.fighting.debug_view import FightView
from addons.blocky_planet.runtime.npc.fighting.warnings import squad_warnings
from blocky_planet import BlockyPlanetError
from godot import Area3D, Node3D, PackedStringArray, export, exposed, signal


@exposed(tool=True, global_name=True, icon="../icons/npc_squad.svg")
class NpcSquad(Node3D):
    """Has NPCs share what they know, keep apart, and move by turns under each other's covering fire.

    Its members are the NPCs under it, and those that name it as their squad. A disabled NPC counts as lost.
    """

    Order = squad.Order

    order = export(
        squad.Order,
        doc="Automatic holds at first, advances from afar, flanks from near, searches, and retreats.",
    )
    spacing = bounded(2.5, "", (0, 10), "m", "How far apart its members take cover, where they can.")
    retreat_losses = bounded(
        0.7, "", (0.05, 1), "", "The share of its members whose loss in a fight makes it retreat.", hard=True
    )
    area = export(
        Area3D, group="Direction", doc="Its members go there, take cover only there, and stay there."
    )
    retreat_area = export(
        Area3D, group="Direction", doc="Where it retreats to. If empty, away from the enemy."
    )
    cover_tags = export(
        PackedStringArray, group="Direction", doc="Cover with these hint tags is tried first, in this order."
    )
    debug_draw = export(
        bool,
        group="Debugging",
        doc="In the game, shows its action, and who covers in red and who moves in white.",
        changed="_show_view",
    )
    action_changed = signal(action=int, doc="get_action() has changed.")
    member_called = signal(
        member=Node3D,
        call=str,
        doc="For a voice line. The call is advancing, flanking, covering, retreating or searching.",
    )

    @cached_property
    def runtime(self) -> list[Any]:
        """Its part in each crowd that it has members in."""
        return []

    def get_members(self) -> list[Node3D]:
        """The bodies of those that are in play."""
        return [member.body for part in self.runtime for member in part.members]

    def get_action(self) -> int:
        """The Order that it is carrying out, which is never AUTOMATIC."""
        return int(self.runtime[0].doing if self.runtime else self.order or squad.Order.HOLD)

    def notice(self, enemy: Node3D) -> None:
        """Tells all its members where an enemy is now."""
        if not (isinstance(enemy, Node3D) and enemy and enemy.is_inside_tree()):
            raise BlockyPlanetError(f"notice takes a Node3D that is in the scene, not {enemy!r}")
        for part in self.runtime:
            for member in part.members:
                member.notice(enemy)
        if not self.runtime:
            self.call_deferred("_notice_late", enemy)

    def _show_view(self) -> None:
        for part in self.runtime if self.debug_draw else ():
            part.crowd.system(FightView)

    def _notice_late(self, enemy: Node3D) -> None:
        """Members join at the end of the frame in which they enter the scene."""
        if self.runtime and enemy and enemy.is_inside_tree():
            self.notice(enemy)

    def _notification(self, what: int) -> None:
        if what == self.NOTIFICATION_PREDELETE:
            for member in [member for part in self.runtime for member in part.members]:
                member.leave_squad()

    def _ready(self) -> None:
        self.set_process(IN_EDITOR)

    def _process(self, delta: float) -> None:
        if IN_EDITOR:
            watch_warnings(self)

    @watched
    def _get_configuration_warnings(self) -> list[str]:
        return squad_warnings(self)
