"""The node through which an NPC sees, hears and remembers."""

from functools import cached_property

from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, watch_warnings, watched
from addons.blocky_planet.runtime.npc.fighting.warnings import perception_warnings
from addons.blocky_planet.runtime.npc.senses.perceiver import Perceiver
from blocky_planet import BlockyPlanetError
from godot import Node, Node3D, PackedStringArray, Vector3, export, exposed, signal

_CHANGED = "runtime.apply_settings"


@exposed(tool=True, global_name=True, icon="../icons/npc_perception.svg")
class NpcPerception(Node):
    """The eyes, ears and memory of the NPC that is its parent, which looks along that body's -Z.

    It knows only what it has seen or heard, or what its squad has, and keeps the four most pressing enemies
    in mind.
    """

    enemy_groups = export(
        PackedStringArray,
        PackedStringArray(["player"]),
        doc="Nodes in these groups are its enemies. Take the dead out of their groups.",
        changed=_CHANGED,
    )
    squad = export(
        Node3D,
        doc="The NpcSquad that it shares knowledge with. If empty, the one that it is under.",
        changed="runtime.choose_squad",
    )
    cover_map = export(
        Node3D, doc="A CoverMap. If empty, that of its planet, or of the scene.", changed="runtime.join_soon"
    )
    sight_range = bounded(
        40.0, "Senses", (0, 150), "m", "How far it sees.", limits=(0, 1000), changed=_CHANGED
    )
    field_of_view = bounded(
        140.0,
        "Senses",
        (0, 360),
        "°",
        "From side to side. It senses all round within 1.5 m.",
        hard=True,
        changed=_CHANGED,
    )
    notice_time = bounded(
        0.8,
        "Senses",
        (0, 5),
        "s",
        "To notice an enemy at sight_range. Close by it takes a quarter.",
        changed=_CHANGED,
    )
    hearing = bounded(
        1.0, "Senses", (0, 4), "", "Multiplies how far noises carry. 0 is deaf.", changed=_CHANGED
    )
    memory = bounded(
        20.0, "Senses", (0, 120), "s", "How long a last known position takes to fade.", changed=_CHANGED
    )
    debug_draw = export(
        bool,
        group="Debugging",
        doc="In the game, draws its view, whom it sees, where it last knew of others, and noises.",
        changed=_CHANGED,
    )
    target_seen = signal(target=Node3D, doc="An enemy has come into sight.")
    target_lost = signal(
        target=Node3D, doc="An enemy has gone out of sight. It is null if it has been freed."
    )
    target_forgotten = signal(target=Node3D, doc="An enemy has faded from memory, or is one no longer.")
    target_changed = signal(target=Node3D, doc="get_target() has changed, perhaps to null.")
    noise_heard = signal(
        position=Vector3, doc="It heard a blast, digging or a noise. Shots count once a second."
    )

    runtime = cached_property(Perceiver)

    def get_target(self) -> Node3D | None:
        """The most pressing enemy that it knows of, or null. One in sight and near comes first."""
        return self.runtime.target()

    def get_known_enemies(self) -> list[Node3D]:
        """All that it sees or remembers."""
        return self.runtime.known()

    def can_see(self, enemy: Node3D | None = None) -> bool:
        """Whether it saw an enemy, or else its target, at its last look. It looks five times a second."""
        contact = self.runtime.contact_with(enemy or self.get_target())
        return contact is not None and bool(contact["is_seen"])

    def get_last_known_position(self, enemy: Node3D | None = None) -> Vector3:
        """Where the feet of an enemy, or of its target, were last sensed. Vector3.INF if it does not know."""
        runtime = self.runtime
        contact = runtime.contact_with(enemy or self.get_target())
        return (
            runtime.crowd.to_global(contact["feet"]) if runtime.crowd and contact is not None else Vector3.INF
        )

    def get_certainty(self, enemy: Node3D | None = None) -> float:
        """1 for an enemy in sight. It fades to 0 as `memory` passes."""
        runtime = self.runtime
        if (contact := runtime.contact_with(enemy or self.get_target())) is None or not runtime.crowd:
            return 0.0
        age = runtime.crowd.now - float(contact["sensed_at"])
        return 1.0 if contact["is_seen"] else max(1 - age / max(self.memory, 1e-9), 0.0)

    def get_suppression(self) -> float:
        """From 0 to 1. Each enemy shot that passes within 1.6 m adds to it, and it dies away in seconds."""
        return float(self.runtime.mind["suppression"]) if self.runtime.crowd else 0.0

    def notice(self, enemy: Node3D) -> None:
        """Tells it where an enemy is now, as an alarm would. A node in none of enemy_groups is ignored."""
        if not (isinstance(enemy, Node3D) and enemy and enemy.is_inside_tree()):
            raise BlockyPlanetError(f"notice takes a Node3D that is in the scene, not {enemy!r}")
        self.runtime.notice(enemy)

    def forget_all(self) -> None:
        """Clears its memory. Its squad may remind it."""
        self.runtime.forget_all()

    def _notification(self, what: int) -> None:
        self.runtime.notify(what)

    def _ready(self) -> None:
        self.set_process(IN_EDITOR)

    def _process(self, delta: float) -> None:
        if IN_EDITOR:
            watch_warnings(self)

    @watched
    def _get_configuration_warnings(self) -> list[str]:
        return perception_warnings(self)
