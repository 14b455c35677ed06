"""Joins an NpcPerception to its crowd's senses, and turns changes of its knowledge into signals."""

import math
from itertools import cycle
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.npc.crowd import Crowd
from addons.blocky_planet.runtime.npc.fighting.debug_view import FightView
from addons.blocky_planet.runtime.npc.fighting.squads import Squads
from addons.blocky_planet.runtime.npc.member import Member
from addons.blocky_planet.runtime.npc.senses.debug_view import SensesView
from addons.blocky_planet.runtime.npc.senses.system import Senses
from blocky_planet import BlockyPlanetError
from blocky_planet.npcs.roster import NOBODY
from blocky_planet.npcs.senses.briefs import HEARD, URGENT
from blocky_planet.npcs.senses.knowledge import tell
from blocky_planet.npcs.senses.sight import LOOK_SECONDS
from godot import Node3D, push_error

_STAGGER = cycle(np.linspace(0, LOOK_SECONDS, 12, endpoint=False).tolist())


class Perceiver(Member):
    """`mind` and `contacts` are views of its rows, good until the roster next grows."""

    senses: Senses

    def __init__(self, node: Any) -> None:
        super().__init__(node)
        self.fighter: Any = None
        """Is told of its news too."""
        self._known: dict[Node3D, bool] = {}
        """The enemies that signals have told of, and whether each is seen."""
        self._target: Node3D | None = None
        self._untold: list[Node3D] = []

    @property
    def mind(self) -> Any:
        return self.senses.minds.rows[self.row]

    @property
    def contacts(self) -> Any:
        return self.senses.contacts.rows[self.row]

    def on_join(self, crowd: Crowd) -> None:
        self.senses = crowd.system(Senses)
        self.senses.perceivers[self.row] = self
        self.mind["look_at"] = crowd.now + next(_STAGGER)
        self.mind["looked_at"], self.senses.briefs.rows[self.row, 0] = crowd.now, NOBODY
        self.apply_settings()
        untold, self._untold = self._untold, []
        for enemy in untold:
            self.notice(enemy)

    def on_leave(self, crowd: Crowd) -> None:
        self.leave_squad()
        self.senses.perceivers.pop(self.row, None)
        self.senses.minds.clear(self.row)
        self.senses.contacts.clear(self.row)
        self._known, self._target = {}, None

    def on_pause(self, crowd: Crowd, is_running: bool) -> None:
        self.mind["is_on"] = is_running
        if not (is_running or self.node.get_tree().paused):
            self.forget_all()
            self.mind["suppression"] = 0
            self._known, self._target = {}, None
        self.choose_squad()

    def apply_settings(self) -> None:
        if not (crowd := self.crowd):
            return
        node, mind = self.node, self.mind
        for name in ("sight_range", "notice_time", "hearing", "memory"):
            mind[name] = getattr(node, name)
        mind["least_cosine"] = math.cos(math.radians(node.field_of_view / 2))
        try:
            mind["enemy_groups"] = self.senses.groups.mask_of(node.enemy_groups)
        except BlockyPlanetError as error:
            push_error(f"The NpcPerception '{node.name}' cannot watch {list(node.enemy_groups)}: {error}.")
        if node.debug_draw:
            crowd.system(SensesView)

    def choose_squad(self) -> None:
        if self.crowd:
            is_active = self.node.can_process() or self.node.get_tree().paused
            self.crowd.system(Squads).place(self, squad := Squads.squad_of(self.body) if is_active else None)
            if squad and squad.debug_draw:
                self.crowd.system(FightView)

    def leave_squad(self) -> None:
        if self.crowd:
            self.crowd.system(Squads).place(self, None)

    def contact_with(self, enemy: Node3D | None) -> Any:
        """None unless it has noticed that node."""
        if not self.crowd or (row := self.crowd.bodies.row_of(enemy)) == NOBODY:
            return None
        return next((it for it in self.contacts if it["who"] == row and it["awareness"] >= 1), None)

    def known(self) -> list[Node3D]:
        if not self.crowd:
            return []
        noticed = (it for it in self.contacts if it["who"] >= 0 and it["awareness"] >= 1)
        return [self.crowd.bodies.nodes[int(it["who"])] for it in noticed]

    def target(self) -> Node3D | None:
        return self.crowd.bodies.nodes.get(int(self.mind["target"])) if self.crowd else None

    def notice(self, enemy: Node3D) -> None:
        """Anybody but an enemy is ignored."""
        if not (crowd := self.crowd):
            self._untold = [*self._untold[-3:], enemy]
            return
        row = crowd.bodies.row_of(enemy)
        if row == NOBODY or not crowd.roster.bodies["groups"][row]:
            self.senses.groups.update(reads_all=True)
            row = crowd.bodies.row_of(enemy)
        if row not in (NOBODY, self.row) and crowd.roster.bodies["groups"][row] & self.mind["enemy_groups"]:
            crowd.bodies.read_now(row)
            tell(crowd.roster.bodies, self.senses.contacts.rows, self.row, row, crowd.now)
            if self.mind["target"] == NOBODY and row in self.contacts["who"]:
                self.mind["target"] = row

    def forget_all(self) -> None:
        self._untold = []
        if self.crowd:
            self.contacts["who"] = self.mind["target"] = self.senses.briefs.rows[self.row, 0] = NOBODY

    def take_news(self, target_row: int, flags: int, *codes: int) -> list[tuple[Any, Any]]:
        """Returns the signals to emit, each with its value."""
        assert self.crowd
        node, nodes, before = self.node, self.crowd.bodies.nodes, self._known
        known = {nodes[code >> 1]: code & 1 == 1 for code in codes if code >= 0}
        signals: list[tuple[Any, Any]] = []
        if known != before:
            self._known = known
            for enemy, was_seen in before.items():
                if was_seen and not known.get(enemy):
                    signals.append((node.target_lost, enemy))
                if enemy not in known:
                    signals.append((node.target_forgotten, enemy))
            signals += [
                (node.target_seen, it) for it, is_seen in known.items() if is_seen and not before.get(it)
            ]
        if (target := nodes.get(target_row)) is not self._target:
            self._target = target
            signals.append((node.target_changed, target))
        if flags & HEARD:
            signals.append((node.noise_heard, self.crowd.to_global(self.mind["noise"].tolist())))
        if flags & URGENT and self.fighter:
            self.fighter.on_news(has_heard=bool(flags & HEARD))
        return signals
