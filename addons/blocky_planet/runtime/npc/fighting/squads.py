"""Who is in which NpcSquad."""

from typing import Any

from addons.blocky_planet.runtime.npc.crowd import Crowd, System
from addons.blocky_planet.runtime.npc.fighting.squad import Squad
from addons.blocky_planet.runtime.npc.parts import is_a
from blocky_planet.npcs.roster import NOBODY

_SECONDS_BETWEEN_THOUGHTS = 0.4


class Squads(System):
    """Keeps a `Squad` for each NpcSquad that has members in the crowd, and lets them think by turns."""

    ORDER, TURN = 20, 0

    def __init__(self, crowd: Crowd) -> None:
        super().__init__(crowd)
        self.squads: dict[int, Squad] = {}
        self._squad_with: dict[Any, Squad] = {}
        self._waiting: list[Squad] = []
        self._allowance = 0.0

    @staticmethod
    def squad_of(body: Any) -> Any:
        """The NpcSquad that any of a body's nodes names, or else the one that it is under."""
        for child in body.get_children():
            if is_a(named := child.get("squad"), "NpcSquad"):
                return named
        while body and not is_a(body, "NpcSquad"):
            body = body.get_parent()
        return body

    def squad_with(self, perceiver: Any) -> Squad | None:
        return self._squad_with.get(perceiver)

    def place(self, perceiver: Any, node: Any) -> None:
        old = self._squad_with.get(perceiver)
        if (old.node if old else None) is node:
            return
        if old:
            del self._squad_with[perceiver]
            old.members.remove(perceiver)
            perceiver.mind["next_mate"] = perceiver.mind["favourite"] = NOBODY
            old.join_up()
        squad = None
        if node:
            key = node.get_instance_id()
            squad = self._squad_with[perceiver] = self.squads[key] = self.squads.get(key) or Squad(
                node, self.crowd
            )
            squad.members.append(perceiver)
            squad.join_up()
        if perceiver.fighter:
            perceiver.fighter.squad, perceiver.fighter.tactics.is_covering = squad, False

    def step(self, seconds: float) -> None:
        self._allowance += len(self.squads) * seconds / _SECONDS_BETWEEN_THOUGHTS
        for _ in range(min(int(self._allowance), len(self.squads))):
            self._waiting = self._waiting or list(self.squads.values())
            if self._waiting:
                self._tend(self._waiting.pop())
        self._allowance %= 1

    def _tend(self, squad: Squad) -> None:
        if not squad.members:
            self.squads = {key: it for key, it in self.squads.items() if it is not squad}
        elif squad.node.is_inside_tree() and squad.node.can_process():
            squad.think()
