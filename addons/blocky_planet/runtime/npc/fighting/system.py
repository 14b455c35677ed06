"""Lets the fighters of a crowd think, a few in each step."""

from typing import Any

import numpy as np

from addons.blocky_planet.runtime.npc.crowd import Crowd, System
from blocky_planet.npcs.turns import TURN, list_due

# More than these wait for the next step, those first that have waited longest.
_MOST_THOUGHTS = 96


class Fighters(System):
    """A fighter costs nothing between its thoughts, of which it has a few in a second."""

    ORDER, TURN = 30, 1

    def __init__(self, crowd: Crowd) -> None:
        super().__init__(crowd)
        self.turns = crowd.roster.add_table(TURN, think_at=np.inf, moved_at=-np.inf)
        self.fighters: dict[int, Any] = {}
        self._listed = np.empty((2, 0), np.int64)

    def step(self, seconds: float) -> None:
        turns = self.turns.rows
        if self._listed.shape[1] != len(turns):
            self._listed = np.empty((2, len(turns)), np.int64)
        thinkers, movers = list_due(self.crowd.roster.bodies, turns, self.crowd.now, self._listed)
        due, turned = self._listed[0, :thinkers], self._listed[1, :movers].tolist()
        if thinkers > _MOST_THOUGHTS:
            due = due[np.argpartition(turns["think_at"][due], _MOST_THOUGHTS)[:_MOST_THOUGHTS]]
        # A signal may free any fighter.
        for row in due.tolist():
            if fighter := self.fighters.get(row):
                fighter.think()
        for row in turned:
            if fighter := self.fighters.get(row):
                fighter.announce()

    def restart(self) -> None:
        for fighter in list(self.fighters.values()):
            fighter.start_afresh()
