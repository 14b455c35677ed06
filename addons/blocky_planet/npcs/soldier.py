"""The root of soldier.tscn."""

from typing import Any

from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.runtime.character.step_offsets import StepOffsets
from addons.blocky_planet.runtime.common.export_options import bounded
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR, watched
from blocky_planet import checks
from godot import Color, Node, Node3D, PackedStringArray, export, exposed, signal

# Metadata, since a duplicate of the dead comes to life, and must know it too.
_LIVING_LAYER = "_living_layer"
_DEATH_CRY_RADIUS = 8.0
_MIND = ("NpcCoverBehavior", "NpcPerception", "NpcNavigator")


@exposed(tool=True, icon="../icons/planet_character.svg")
class Soldier(PlanetCharacter):
    """An enemy that patrols, takes cover and shoots. This holds its health, and sets up its children."""

    max_health = bounded(100.0, "", (1, 500), "", "It starts with this much.", limits=(1e-6, 1e9))
    color = export(Color, Color("e0382e"), doc="Of the model's material named Uniform.", changed="_paint")
    team = export(str, "enemies", doc="The group that it is in while it lives.", changed="_join_team")
    enemy_groups = export(
        PackedStringArray,
        PackedStringArray(["player"]),
        doc="It fights the nodes that are in any of these groups.",
        changed="_hand_on",
    )
    patrol_route = export(
        Node3D,
        doc="A Path3D, or a node whose children are the stops. With none it stands guard.",
        changed="_hand_on",
    )
    hurt = signal(amount=float, attacker=Node, doc="It has lost health.")
    died = signal(attacker=Node, doc="It lies there until you free it or call revive().")

    _lost = 0.0
    _group = ""
    _is_set_up = False

    def get_health(self) -> float:
        """From max_health down to 0."""
        return max(self.max_health - self._lost, 0.0)

    def is_alive(self) -> bool:
        """False from its death until revive()."""
        return self._lost < self.max_health

    def take_damage(self, amount: float, attacker: Node | None = None) -> None:
        """An NpcGun calls this, and so can your own weapons. A hit tells it where the attacker is."""
        amount = checks.number("amount", amount, 0, 1e30)
        if not (amount and self.is_alive()):
            return
        self._lost += amount
        self.get_node("Figure").flash()
        if self.is_alive():
            self.get_node("NpcCoverBehavior").take_hit(attacker if isinstance(attacker, Node3D) else None)
            self.hurt.emit(amount, attacker)
            return
        if crowd := self.get_node("NpcPerception").runtime.crowd:
            crowd.map.make_noise(self.global_position, _DEATH_CRY_RADIUS, self)
        self.set_meta(_LIVING_LAYER, self.collision_layer)
        self._lost, self.collision_layer = float("inf"), 0
        self._set_alive(False)
        self.hurt.emit(amount, attacker)
        self.died.emit(attacker)

    def revive(self) -> None:
        """Restores its health. If it was dead, it gets up and starts afresh. Call teleport() to move it."""
        self._lost = 0.0
        if self.has_meta(_LIVING_LAYER):
            self.collision_layer = self.get_meta(_LIVING_LAYER)
            self.remove_meta(_LIVING_LAYER)
            self._set_alive(True)

    def _enter_tree(self) -> None:
        super()._enter_tree()
        if not IN_EDITOR and (figure := self.get_node_or_null("Figure")) and figure.get_child_count():
            StepOffsets.follow(self, figure)

    def _ready(self) -> None:
        if not all(map(self.has_node, (*_MIND, "Figure"))):
            return
        self._is_set_up = True
        self.patrol_route = self.patrol_route or self.get_node("NpcNavigator").patrol_route
        self._paint()
        self._join_team()
        if self.has_meta(_LIVING_LAYER) and self.is_alive():
            self.revive()

    @watched
    def _get_configuration_warnings(self) -> list[str]:
        """The editor does not show an instance's children, so it gives their warnings as its own."""
        parts = [self.get_node_or_null(name) for name in _MIND]
        if not all(parts):
            return [
                "It lacks its children. Add the scene addons/blocky_planet/npcs/soldier.tscn, not its script."
            ]
        warnings = list(super()._get_configuration_warnings())
        for part in parts if self.owner else ():
            warnings += part._get_configuration_warnings()
        return list(dict.fromkeys(warnings))

    def _hand_on(self) -> None:
        if not self._is_set_up:
            return
        wanted: dict[tuple[str, str], Any] = {
            ("NpcPerception", "enemy_groups"): self.enemy_groups,
            ("NpcNavigator", "patrol_route"): self.patrol_route,
        }
        for (child, name), value in wanted.items():
            if getattr(part := self.get_node(child), name) != value:
                setattr(part, name, value)

    def _paint(self) -> None:
        if self._is_set_up:
            self.get_node("Figure").paint(self.color)

    def _join_team(self) -> None:
        if self._is_set_up:
            if self._group:
                self.remove_from_group(self._group)
            self._group = self.team if self.is_alive() else ""
            if self._group:
                self.add_to_group(self._group)

    def _set_alive(self, is_alive: bool) -> None:
        """The body itself goes on, so that it falls when the ground goes."""
        self._join_team()
        self.get_node("Figure").set_alive(is_alive)
        for name in _MIND:
            self.get_node(name).process_mode = (
                self.PROCESS_MODE_INHERIT if is_alive else self.PROCESS_MODE_DISABLED
            )
        member = self.get_node("NpcNavigator").runtime
        if member.crowd:  # It would find out only after some steps.
            member.crowd.bodies.read_layer(member.row)
