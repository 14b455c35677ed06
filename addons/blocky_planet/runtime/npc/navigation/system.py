"""Steers all the navigators of a crowd, and drives those whose bodies are PlanetCharacters."""

from typing import Any

import numpy as np

from addons.blocky_planet.runtime.character.batch import CharacterBatch
from addons.blocky_planet.runtime.common.conversion import pose_of
from addons.blocky_planet.runtime.npc.crowd import Crowd, System
from addons.blocky_planet.runtime.npc.navigation.digging import Digging
from addons.blocky_planet.runtime.npc.navigation.doors import open_doors
from blocky_planet.npcs.steering import Notice, Steering
from blocky_planet.npcs.steering.results import gather_drives, take_readings
from blocky_planet.util.arrays import Floats, Ints
from godot import Transform3D

# Measuring a body costs more than asking for its route.
_MEASURES_IN_A_STEP = 2


class Navigation(System):
    ORDER = 50

    def __init__(self, crowd: Crowd) -> None:
        super().__init__(crowd)
        self.navigators: dict[int, Any] = {}
        """Their runtimes, by row."""
        self.steering = Steering(crowd.roster, lambda row: self.navigators[row].abilities())
        self.waits: dict[Any, float] = {}
        """When each navigator that pauses on its patrol goes on."""
        self.measures_left = 0
        self._next_wait = 0.0
        self._axes = Transform3D(), np.eye(3)
        self._unplaced: dict[Any, None] = {}
        self._digging = Digging(crowd, self.steering)
        self._batch: CharacterBatch | None = None
        self._slots: dict[int, int] = {}
        self._characters: tuple[Ints, Ints, tuple[Ints, Floats, Floats, Ints]] | None = None

    def add(self, row: int, navigator: Any, character: Any) -> None:
        self.navigators[row] = navigator
        if character:
            self._batch = CharacterBatch.of(character)
            self._slots[row], self._characters = self._batch.slot_of(character), None
            self.crowd.roster.bodies["is_sized"][row] = True

    def remove(self, row: int) -> None:
        navigator = self.navigators.pop(row)
        self.waits.pop(navigator, None)
        self._unplaced.pop(navigator, None)
        self.steering.remove(row)
        if self._slots.pop(row, None) is not None:
            self._characters = None
            self.crowd.roster.bodies["is_sized"][row] = False

    def place_soon(self, navigator: Any) -> None:
        """Has it give its order in the next step, when there is a ground to give it in."""
        self._unplaced[navigator] = None

    def wait(self, navigator: Any, seconds: float) -> None:
        self.waits[navigator] = until = self.crowd.now + seconds
        self._next_wait = min(self._next_wait, until)

    def step(self, seconds: float) -> None:
        crowd = self.crowd
        if not self.navigators:
            return
        unplaced, self._unplaced = self._unplaced, {}
        for navigator in unplaced:
            navigator.give_order()
        self.measures_left = _MEASURES_IN_A_STEP
        self._end_waits()
        self._read_characters()
        notices = self.steering.step(crowd.ground, crowd.changes, crowd.now, seconds)
        self._drive_characters()
        # A signal may free any NPC, or the map.
        for row, notice, navigator in [(*it, self.navigators[it[0]]) for it in notices]:
            if (row, navigator) in self.navigators.items():
                if notice is Notice.STRIKE:
                    self._digging.strike(row, navigator.node)
                elif notice is Notice.DOOR:
                    open_doors(crowd, self.steering, row, navigator.node)
                else:
                    navigator.announce(notice)

    def forget(self, row: int) -> None:
        for follower in np.flatnonzero(self.steering.agents["leader"] == row).tolist():
            self.navigators[follower].lose_target()

    def restart(self) -> None:
        self.steering.close()
        self._digging = Digging(self.crowd, self.steering)
        for navigator in self.navigators.values():
            navigator.put_order_by()
            self.place_soon(navigator)

    def close(self) -> None:
        self.steering.close()

    def _end_waits(self) -> None:
        if (now := self.crowd.now) < self._next_wait:
            return
        for navigator in [it for it, until in self.waits.items() if until <= now]:
            del self.waits[navigator]
            navigator.go_to_next_stop()
        self._next_wait = min(self.waits.values(), default=np.inf)

    def _read_characters(self) -> None:
        if not (self._batch and (count := len(self._slots))):
            return
        if self._characters is None:
            rows, slots = (np.fromiter(it, np.int64) for it in (self._slots, self._slots.values()))
            drives = np.empty_like(rows), np.empty((count, 3)), np.empty((count, 3)), np.empty_like(rows)
            self._characters = rows, slots, drives
        rows, slots, _ = self._characters
        take_readings(self.steering.agents, self.crowd.roster.bodies, rows, self._batch.read(slots))

    def _drive_characters(self) -> None:
        if self._batch and self._characters:
            rows, slots, drives = self._characters
            if (space := self.crowd.global_from_source) != self._axes[0]:
                self._axes = space, pose_of(space)[:3].T.copy()
            axes = self._axes[1]
            if count := gather_drives(
                self.steering.agents, self.crowd.roster.bodies, rows, slots, axes, drives
            ):
                driven, velocities, facings, actions = drives
                self._batch.drive(driven[:count], velocities[:count], facings[:count], actions[:count])
