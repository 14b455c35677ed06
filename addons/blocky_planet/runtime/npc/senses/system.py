"""Has all the NPCs of a crowd look and listen."""

from typing import Any

import numpy as np

from addons.blocky_planet.runtime.common.groups import PLANET_GROUP
from addons.blocky_planet.runtime.npc.crowd import Crowd, System
from addons.blocky_planet.runtime.npc.senses.watched_groups import WatchedGroups
from blocky_planet.checks import Triple
from blocky_planet.npcs.roster import NOBODY
from blocky_planet.npcs.senses.briefs import BRIEF_SIZE, NEWS_SIZE, settle
from blocky_planet.npcs.senses.hearing import NOISE, hear
from blocky_planet.npcs.senses.knowledge import add_tables
from blocky_planet.npcs.senses.sight import due_to_look, look, new_room
from blocky_planet.util.arrays import Floats, Ints
from godot import Node3D, Vector3

SHOT_RADIUS = 40.0
_DIG_RADIUS, _BLAST_RADIUS, _RADIUS_PER_METRE_OF_HOLE = 12.0, 40.0, 5.0


class Senses(System):
    """Holds what every NPC knows, and tells each perceiver when that has changed."""

    ORDER, TURN = 10, 0

    def __init__(self, crowd: Crowd) -> None:
        super().__init__(crowd)
        self.minds, self.contacts = add_tables(crowd.roster)
        self.briefs = crowd.roster.add_table(np.dtype((np.float64, BRIEF_SIZE)))
        self.groups = WatchedGroups(crowd)
        self.perceivers: dict[int, Any] = {}
        self._noises: list[tuple[Any, Any, float, int, bool]] = []
        self._room, self._news = new_room(0), np.empty(0, np.int64)
        self._planet: Any = None

    def make_noise(self, position: Triple, radius: float, source: int = NOBODY) -> None:
        if self.perceivers and self.crowd.is_stepping():
            self._noises.append((position, position, radius, source, False))

    def report_shot(self, start: Triple, end: Triple, shooter: int) -> None:
        if self.perceivers and self.crowd.is_stepping():
            self._noises.append((start, end, SHOT_RADIUS, shooter, True))

    def report_shots(self, starts: Floats, ends: Floats, shooter_rows: Ints) -> None:
        if self.perceivers and self.crowd.is_stepping():
            shots = zip(starts.tolist(), ends.tolist(), shooter_rows.tolist(), strict=True)
            self._noises += [(start, end, SHOT_RADIUS, shooter, True) for start, end, shooter in shots]

    def step(self, seconds: float) -> None:
        crowd = self.crowd
        if not self.perceivers:
            return
        if not self._planet:
            self._listen_to(crowd.map.runtime.source_node())
        self.groups.update()
        tables = bodies, minds, _ = crowd.roster.bodies, self.minds.rows, self.contacts.rows
        if len(self._news) != len(bodies):
            self._room, self._news = new_room(len(bodies)), np.empty((len(bodies), NEWS_SIZE), np.int64)
        if self._noises:
            noises, self._noises = np.array(self._noises, NOISE), []
            hear(*tables, noises, crowd.now)
        if len(due := due_to_look(minds, crowd.now)):
            crowd.ground.run(look, tables, due, crowd.now, self._room)
        count = settle(tables, self.briefs.rows, (crowd.now, seconds), self._news)
        # A signal may free anybody, and give the row to another, so all are read before any is told.
        perceivers = self.perceivers
        told = [
            (perceivers[row], perceivers[row].take_news(*rest)) for row, *rest in self._news[:count].tolist()
        ]
        for perceiver, signals in told:
            for signal, value in signals:
                if perceiver.node:
                    signal.emit(None if isinstance(value, Node3D) and not value else value)

    def forget(self, row: int) -> None:
        self.groups.forget(row)
        self._noises = [(*it[:3], NOBODY, it[4]) if it[3] == row else it for it in self._noises]
        minds, contacts = self.minds.rows, self.contacts.rows
        is_it = contacts["who"] == row
        # The next news must differ from the last, even if the row has gone to another enemy by then.
        contacts["who"][is_it], contacts["told"][is_it] = NOBODY, 2 * NOBODY
        for name in ("target", "favourite", "menace"):
            minds[name][minds[name] == row] = NOBODY

    def restart(self) -> None:
        self.contacts.rows["who"], self.minds.rows["target"], self._noises = NOBODY, NOBODY, []
        self.close()

    def close(self) -> None:
        if self._planet and self._planet.is_in_group(PLANET_GROUP):
            self._planet.runtime.dig_listeners.remove(self._hear_digging)
        self._planet = None

    def _listen_to(self, source: Any) -> None:
        self._planet = source
        if source.is_in_group(PLANET_GROUP):
            source.runtime.dig_listeners.append(self._hear_digging)

    def _hear_digging(self, center: Vector3, radius: float, is_blast: bool) -> None:
        heard_within = (_BLAST_RADIUS if is_blast else _DIG_RADIUS) + _RADIUS_PER_METRE_OF_HOLE * radius
        self.make_noise(self.crowd.to_source(center), heard_within)
