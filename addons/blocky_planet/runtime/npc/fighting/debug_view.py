"""Draws what fighters and squads are doing, and mean to do."""

from typing import Any

import numpy as np

from addons.blocky_planet.runtime.npc.crowd import System
from addons.blocky_planet.runtime.npc.debug_lines import DebugLines
from addons.blocky_planet.runtime.npc.fighting.squads import Squads
from addons.blocky_planet.runtime.npc.fighting.system import Fighters
from godot import Color

_COVER, _SQUAD, _MOVING, _COVERING = (
    Color(0.2, 1, 0.3),
    Color(0.4, 0.75, 1),
    Color(1, 1, 1),
    Color(1, 0.2, 0.15),
)


class FightView(System):
    """A fighter shows its state, cover and peek. A squad shows its action, and a line to each member."""

    ORDER = 90

    def step(self, seconds: float) -> None:
        for fighter in self.crowd.system(Fighters).fighters.values():
            if fighter.node.debug_draw and fighter.node.can_process():
                self._draw_fighter(self.crowd.system(DebugLines), fighter)
        for squad in self.crowd.system(Squads).squads.values():
            if squad.node and squad.node.debug_draw and squad.members:
                self._draw_squad(self.crowd.system(DebugLines), squad)

    def _draw_fighter(self, lines: DebugLines, fighter: Any) -> None:
        body = self.crowd.roster.bodies[fighter.row]
        up, rounds = body["up"], f" ({fighter.rounds})" if fighter.node.magazine_size else ""
        lines.add_text(body["feet"] + up * (body["height"] + 0.3), fighter.state.replace("_", " ") + rounds)
        if spot := fighter.spot:
            lines.add_ring(np.array(spot.home), up, 0.4, _COVER)
            lines.add(body["feet"], np.array(spot.home), _COVER)
            if way := spot.planned:
                lines.add(
                    np.array([spot.home, way.feet]),
                    np.array([way.feet, way.feet + up * body["tallest"] / 2]),
                    _COVER,
                )

    def _draw_squad(self, lines: DebugLines, squad: Any) -> None:
        bodies = self.crowd.roster.bodies[[member.row for member in squad.members]]
        hub = bodies["feet"].mean(axis=0) + bodies["up"][0] * 4
        lines.add_text(hub, f"squad: {squad.doing.name.lower()}")
        for member, body in zip(squad.members, bodies, strict=True):
            is_covering = member.fighter and member.fighter.tactics.is_covering
            color = _MOVING if member.fighter in squad.movers else _COVERING if is_covering else _SQUAD
            lines.add(hub, body["feet"] + body["up"] * body["height"], color)
