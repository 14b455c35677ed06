"""Draws the routes and desired velocities of the navigators that ask for it."""

import numpy as np

from addons.blocky_planet.runtime.npc.crowd import Crowd, System
from addons.blocky_planet.runtime.npc.debug_lines import DebugLines
from addons.blocky_planet.runtime.npc.navigation.system import Navigation
from blocky_planet.npcs.roster import NOBODY
from blocky_planet.npcs.steering.agents import FOLLOWING, IDLE
from blocky_planet.tactics.routing import Move
from godot import Color

_MOVES = {
    Move.WALK: Color(0.3, 1.0, 1.0),
    Move.CROUCH: Color(1.0, 0.9, 0.2),
    Move.SWIM: Color(0.1, 0.2, 1.0),
    Move.DIG: Color(1.0, 0.5, 0.1),
    Move.LINK: Color(0.8, 0.4, 1.0),
    Move.CLIMB: Color(1.0, 0.5, 0.8),
    Move.OPEN: Color(0.3, 1.0, 0.3),
}
_VELOCITY, _TROUBLE = Color(1.0, 1.0, 1.0), Color(1.0, 0.2, 0.2)
_LIFT, _SECONDS_AHEAD = 0.05, 0.4


class NavigationView(System):
    ORDER = 90

    def __init__(self, crowd: Crowd) -> None:
        super().__init__(crowd)
        self.rows: set[int] = set()
        self._steering, self._lines = crowd.system(Navigation).steering, crowd.system(DebugLines)

    def step(self, seconds: float) -> None:
        for row in self.rows:
            self._draw(row)

    def _draw(self, row: int) -> None:
        agent, bodies, lines = self._steering.agents[row], self.crowd.roster.bodies, self._lines
        feet, up = bodies["feet"][row], bodies["up"][row]
        waist = feet + up * bodies["height"][row] / 2
        if agent["yields_to"] != NOBODY:
            lines.add(waist, bodies["feet"][agent["yields_to"]] + waist - feet, _TROUBLE)
        if agent["velocity"].any():
            way = agent["velocity"] * _SECONDS_AHEAD
            barb = np.cross(way, up) * 0.08
            lines.add(
                np.array([waist, waist + way * 0.85 + barb, waist + way * 0.85 - barb]),
                waist + way,
                _VELOCITY,
            )
        if agent["mode"] != IDLE:
            color = _MOVES[Move.WALK] if self._steering.orders[row].is_reachable else _TROUBLE
            goal = agent["home" if agent["is_errand"] else "goal"]
            lines.add_ring(goal + up * _LIFT, up, max(agent["stop_distance"], bodies["radius"][row]), color)
        if agent["mode"] == FOLLOWING:
            ahead = self._steering.waypoints.rows[agent["next"] : agent["last"] + 1]
            points = np.concatenate([feet[None], ahead["position"]]) + up * _LIFT
            for move in np.unique(ahead["move"]).tolist():
                legs = ahead["move"] == move
                lines.add(points[:-1][legs], points[1:][legs], _MOVES[move])
