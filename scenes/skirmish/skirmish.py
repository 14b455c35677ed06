"""One node that sets up a whole fight, on whatever its cover map has as a source."""

from collections.abc import Sequence
from functools import partial
from random import Random
from typing import Any, NamedTuple

from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.nodes.npc_gun import NpcGun
from addons.blocky_planet.nodes.npc_squad import NpcSquad
from addons.blocky_planet.npcs.soldier import Soldier
from addons.blocky_planet.runtime.common.building import add
from godot import (
    Color,
    Marker3D,
    Node,
    Node3D,
    PackedStringArray,
    Timer,
    Vector3,
    export,
    exposed,
    load,
    signal,
)
from scenes.skirmish.calls import Calls
from scenes.skirmish.grenade import CRATER_RADIUS, Grenade, damage_at, mark_for

PLAYER_GROUP = "player"
TRACER_COLORS = Color(0.45, 0.9, 1.0), Color(1.0, 0.8, 0.2)
_COLORS = Color("2f74e8"), Color("e0382e")
_SQUAD_SIZE = 5


class Team(NamedTuple):
    """Where one of a fight's two sides starts, and how it fights."""

    spawns: Sequence[Vector3]
    """A global feet position for each member."""
    uses_cover: bool = True
    order: int = NpcSquad.Order.AUTOMATIC
    is_player: bool = False
    """Then it gets no soldiers. Its members put themselves in the group `player`."""


@exposed
class Skirmish(Node3D):
    """Puts squads of the addon's soldiers in a level, with a score, call-outs, grenades and respawning."""

    cover_map = export(CoverMap)
    seed = export(int, 0, doc="The same seed gives the same aim.")
    respawn_seconds = export(float, 6.0, range=(0, 60), unit="s", doc="With 0, the fallen stay down.")
    grenade_seconds = export(float, 9.0, range=(0, 60), unit="s", doc="Between a team's grenades. 0 is none.")
    has_models = export(bool, True, doc="Without, the soldiers are unseen and silent, for benchmarks.")
    called_out = signal(soldier=Node3D, text=str)
    fired = signal(position=Vector3, doc="A shot left a muzzle there.")
    level_shot = signal(position=Vector3, direction=Vector3, doc="The scene decides what that breaks.")
    exploded = signal(position=Vector3, radius=float, doc="The scene makes the crater.")

    is_on = False

    def begin(self, teams: Sequence[Team]) -> None:
        self.end()
        source = self.map.source or self.map.get_parent()
        self.losses, self._random = [0, 0], Random(self.seed)
        self.teams: list[list[Soldier]] = [[], []]
        self._groups = [PLAYER_GROUP if it.is_player else f"team_{side}" for side, it in enumerate(teams)]
        # Places go with the source, which may be a moving planet. Bodies are carried along by themselves.
        self._places, self._parts = add(source, Node3D(), name="SkirmishPlaces"), add(self, Node3D())
        self._routes = [self._lay_routes(teams[side], teams[1 - side]) for side in range(2)]
        self.calls = add(self._parts, Calls())
        self.calls.called.connect(self.called_out.emit)
        for side, team in enumerate(teams):
            if not team.is_player:
                self._raise_team(side, team)
        self.is_on = True

    def end(self) -> None:
        if self.is_on:
            self.is_on = False
            self._parts.free()
            if self._places:  # It goes with the source.
                self._places.free()

    def _exit_tree(self) -> None:
        if self.is_on and self._places:
            self._places.queue_free()

    @property
    def map(self) -> CoverMap:
        assert self.cover_map, "the Skirmish needs a cover_map"
        return self.cover_map

    @property
    def soldiers(self) -> list[Soldier]:
        return self.teams[0] + self.teams[1]

    def enlist(self, gun: NpcGun, side: int) -> None:
        gun.tracer_color, gun.seed = TRACER_COLORS[side], self._random.randrange(1, 10**9)
        gun.fired.connect(self.fired.emit)
        gun.level_hit.connect(self.level_shot.emit)

    def put_at_start(self, body: Any, side: int, index: int) -> None:
        """It faces the other side."""
        enemy_side, start = (stop.global_position for stop in self._routes[side][index].get_children())
        body.teleport(start)
        body.look_at(body.global_position + (enemy_side - start).slide(body.up_direction), body.up_direction)

    def _lay_routes(self, team: Team, enemies: Team) -> list[Node3D]:
        """Soldiers know only what they sense, so each patrols to the other side until it meets anyone."""
        routes = [add(self._places, Node3D()) for _ in team.spawns]
        for index, (route, spawn) in enumerate(zip(routes, team.spawns, strict=True)):
            for stop in enemies.spawns[index * len(enemies.spawns) // len(routes)], spawn:
                add(route, Marker3D()).global_position = stop
        return routes

    def _raise_team(self, side: int, team: Team) -> None:
        scene = load("res://addons/blocky_planet/npcs/soldier.tscn")
        for index, route in enumerate(self._routes[side]):
            if index % _SQUAD_SIZE == 0:
                squad = add(self._parts, NpcSquad(), order=team.order)
                squad.member_called.connect(self.calls.on_squad_call)
            soldier = scene.instantiate()
            soldier.color, soldier.team, soldier.patrol_route = _COLORS[side], self._groups[side], route
            soldier.enemy_groups = PackedStringArray([self._groups[1 - side]])
            behavior = soldier.get_node("NpcCoverBehavior")
            behavior.cover_map, behavior.uses_cover = self.map, team.uses_cover
            if self.has_models:
                self.calls.listen_to(soldier)
            else:
                behavior.animation_tree = None
                for part in soldier.get_node("Figure").get_children():
                    part.free()
            self.enlist(soldier.get_node("NpcGun"), side)
            soldier.died.connect(partial(self._on_died, side, index))
            self.teams[side].append(add(squad, soldier, position=squad.to_local(team.spawns[index])))
            self.put_at_start(soldier, side, index)
        if self.grenade_seconds:
            self._after(self.grenade_seconds / 2, partial(self._throw_grenade, side))

    def _on_died(self, side: int, index: int, _attacker: Node | None) -> None:
        self.losses[side] += 1
        place = self.teams[side][index].global_position
        if self.has_models and (friends := [it for it in self.teams[side] if it.is_alive()]):
            self.calls.say(min(friends, key=lambda it: it.global_position.distance_to(place)), "Man down!")
        if self.respawn_seconds:
            self._after(self.respawn_seconds, partial(self._respawn, side, index))

    def _respawn(self, side: int, index: int) -> None:
        self.teams[side][index].revive()
        self.put_at_start(self.teams[side][index], side, index)

    def _throw_grenade(self, side: int) -> None:
        for soldier in self._random.sample(self.teams[side], len(self.teams[side])):
            if (mark := mark_for(soldier)) is not None:
                self.calls.say(soldier, "Grenade!")
                grenade: Grenade = add(self._parts, load("res://scenes/skirmish/grenade.tscn").instantiate())
                grenade.burst.connect(self._explode)
                grenade.throw(soldier, mark + Vector3(*(self._random.gauss() for _ in range(3))))
                self._after(self.grenade_seconds, partial(self._throw_grenade, side))
                return
        self._after(0.5, partial(self._throw_grenade, side))

    def _explode(self, position: Vector3) -> None:
        for body in (*self.soldiers, *self.get_tree().get_nodes_in_group(PLAYER_GROUP)):
            if damage := damage_at(body, position, self.map):
                body.take_damage(damage, None)
        self.exploded.emit(position, CRATER_RADIUS)

    def _after(self, seconds: float, action: Any) -> None:
        """The timer ends with the fight."""
        timer = add(self._parts, Timer(), wait_time=seconds, one_shot=True, autostart=True)
        timer.timeout.connect(timer.queue_free)
        timer.timeout.connect(action)
