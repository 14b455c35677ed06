"""Steps all the NPCs of one CoverMap together."""

from typing import Any, ClassVar, TypeVar, cast

import numpy as np

from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.npc.bodies import Bodies
from blocky_planet.checks import Triple
from blocky_planet.npcs.roster import Roster
from blocky_planet.tactics.generation.space import Sphere
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.walking import PlanetGround
from godot import Engine, Node, Transform3D, Vector3

# Before any body, so that a script finds its desired velocity fresh.
_PRIORITY = -100
_SHORTEST_STEP = 1e-6
_TURNS_A_SECOND = 30


class System:
    """One kind of work that is done for the whole crowd at once. Those of a lower ORDER step first."""

    ORDER: ClassVar[int]
    TURN: ClassVar[int | None] = None
    """With 0 or 1, it steps only 30 times a second, by turns with those of the other number."""

    def __init__(self, crowd: "Crowd") -> None:
        self.crowd = crowd

    def step(self, seconds: float) -> None:
        """Is called only while the crowd has a ground and time passes."""

    def forget(self, row: int) -> None:
        """A body is about to lose its row."""

    def restart(self) -> None:
        """The crowd has another ground than in its last step, perhaps in another space."""

    def close(self) -> None:
        """The crowd is at its end."""


_System = TypeVar("_System", bound=System)


class Crowd(Node):
    """A map's internal child. It lasts from the first NPC node's joining until the map leaves the scene."""

    ground: PlanetGround | LevelGround
    """Systems may use it while they step. At other times, ask `has_ground` first."""

    def __init__(self, cover_map: Any) -> None:
        self.name, self.process_physics_priority = "Crowd", _PRIORITY
        self.map, self.roster = cover_map, Roster()
        self.now = 0.0
        """In seconds of the game's time."""
        self.changes: list[Sphere] = []
        """Where the ground has changed since the last step."""
        self.members: dict[Any, None] = {}
        self.has_ground = self._is_in_step = False
        self.global_from_source = self.source_from_global = Transform3D()
        self._systems: dict[type[System], System] = {}
        self._steps = 0
        self._to_check: list[Any] = []
        self._level_up: Triple = 0.0, 1.0, 0.0
        self._new_changes: list[Sphere] = []
        self.bodies = Bodies(cover_map, self.roster, self._forget)
        cover_map.runtime.level_listeners.append(self._note_changes)

    @staticmethod
    def of(cover_map: Any) -> "Crowd":
        if not (crowd := cover_map.runtime.crowd):
            crowd = cover_map.runtime.crowd = Crowd(cover_map)
            # The map may be busy with its own children.
            crowd.call_deferred("_attach")
        return cast(Crowd, crowd)

    def system(self, kind: type[_System]) -> _System:
        """The crowd's one system of that class, which is made when it is first asked for."""
        if kind not in self._systems:
            made = kind(self)  # It may ask for others.
            self._systems[kind] = made
            self._systems = dict(sorted(self._systems.items(), key=lambda item: item[0].ORDER))
        return cast(_System, self._systems[kind])

    def is_stepping(self) -> bool:
        """False before its first step, and while it is paused or has no ground."""
        return self.has_ground and self.is_inside_tree() and self.can_process()

    def to_source(self, position: Vector3) -> Triple:
        return triple(self.map.global_from_source.affine_inverse() * position)

    def to_global(self, point: Any) -> Vector3:
        """Takes a tuple or an array."""
        global_from_source = self.global_from_source if self._is_in_step else self.map.global_from_source
        position: Vector3 = global_from_source * Vector3(*map(float, point))
        return position

    def close(self) -> None:
        """The map calls it as it leaves the scene."""
        self.map.runtime.crowd = None
        self.map.runtime.level_listeners.remove(self._note_changes)
        for member in list(self.members):
            member.lose_crowd()
        for system in self._systems.values():
            system.close()
        self._systems, self.has_ground = {}, False
        del self.bodies
        self.set_physics_process(False)
        self.queue_free()

    def _attach(self) -> None:
        if not self.is_queued_for_deletion():
            self.map.add_child(self, False, self.INTERNAL_MODE_BACK)

    def _physics_process(self, delta: float) -> None:
        if self.is_queued_for_deletion() or delta < _SHORTEST_STEP or not self._find_ground():
            return
        self.now += delta
        self.changes, self._new_changes = self._new_changes, []
        self.global_from_source = self.map.global_from_source
        self.source_from_global = self.global_from_source.affine_inverse()
        self.bodies.update(self.source_from_global, self._level_up, delta)
        self._is_in_step, self._steps = True, self._steps + 1
        period = max(Engine.physics_ticks_per_second // _TURNS_A_SECOND, 1)
        try:
            for system in list(self._systems.values()):
                # A signal may have taken the map out of the scene.
                if self.has_ground and system.TURN is None:
                    system.step(delta)
                elif self.has_ground and self._steps % period == (system.TURN or 0) * (period // 2):
                    system.step(delta * period)
        finally:
            self._is_in_step = False
        self._check_next_member()

    def _find_ground(self) -> bool:
        source = self.map.runtime.source
        ground = source.ground if source and source.is_current() else self.map.ground
        self.has_ground = ground is not None
        if self.has_ground and ground is not vars(self).get("ground"):
            is_first, self.ground = "ground" not in vars(self), ground
            x, y, z = ground.up_at(np.zeros((1, 3)))[0].tolist()
            self._level_up = (0.0, 0.0, 0.0) if isinstance(ground, PlanetGround) else (x, y, z)
            for system in () if is_first else list(self._systems.values()):
                system.restart()
        return self.has_ground

    def _check_next_member(self) -> None:
        """An NPC may have gone to another map's planet."""
        self._to_check = self._to_check or list(self.members)
        if self._to_check and (member := self._to_check.pop()) in self.members:
            member.check_map()

    def _note_changes(self, changes: list[Sphere]) -> None:
        self._new_changes += changes

    def _forget(self, row: int) -> None:
        for system in self._systems.values():
            system.forget(row)
