"""Keeps one NpcNavigator's order, and hands it to whichever crowd the NPC is in."""

import math
from collections.abc import Sequence
from enum import Enum, auto
from typing import Any

from addons.blocky_planet.resources.npc_profile import abilities_of
from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.common.groups import CHARACTER_GROUP, NPC_GROUP
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from addons.blocky_planet.runtime.cover.bodies import GlobalThreat, Measures, measure, threats_of
from addons.blocky_planet.runtime.npc.crowd import Crowd
from addons.blocky_planet.runtime.npc.member import Member
from addons.blocky_planet.runtime.npc.navigation.debug_view import NavigationView
from addons.blocky_planet.runtime.npc.navigation.patrol import stops_of
from addons.blocky_planet.runtime.npc.navigation.system import Navigation
from blocky_planet.npcs.roster import NOBODY
from blocky_planet.npcs.steering import Notice, Order, Outcome
from blocky_planet.npcs.steering.agents import FOLLOWING
from blocky_planet.tactics.query import Threat
from blocky_planet.tactics.query.sight import check_threat_count
from blocky_planet.tactics.routing import Abilities
from godot import CharacterBody3D, Node, RigidBody3D, Vector3

_COMING_AND_GOING = Node.NOTIFICATION_ENTER_TREE, Node.NOTIFICATION_EXIT_TREE
_SECONDS_BETWEEN_MEASURES = 5.0
# What is taken of a body whose script is unknown, in m/s² and m.
_BRAKING, _CLIMB = 8.0, 0.1
_LEAST_BRAKING = 0.5


class Kind(Enum):
    NONE = auto()
    GO = auto()
    STEP = auto()
    FOLLOW = auto()
    PATROL = auto()


def _evaluator_of(body: Node) -> Any:
    return next((it for it in body.get_children() if it.has_method("find_cover")), None)


class NavigatorRuntime(Member):
    """An order is pending until there is a crowd with a ground, in whose space it is then kept."""

    def __init__(self, node: Any) -> None:
        super().__init__(node)
        self.kind, self.is_pending = Kind.NONE, False
        self.order = Order()
        self._system: Navigation | None = None
        self._position = Vector3.ZERO
        self._threats: Sequence[Threat | GlobalThreat] = ()
        self._leader = NOBODY
        self._stop = -1
        self._is_character = self._floats = self._is_drawn = False
        self._measures, self._measured_at = Measures(), -math.inf
        self._evaluator: Any = None

    @property
    def agent(self) -> Any:
        """Its row of the crowd's steering, or None."""
        return self._system.steering.agents[self.row] if self._system else None

    @property
    def is_finished(self) -> bool:
        return not self.is_pending and self.order.outcome is not Outcome.UNDER_WAY

    def go_to(self, position: Vector3, threats: Any = ()) -> None:
        """Threats may also be the core's, in the source's space."""
        if isinstance(threats, Threat):
            threats = [threats]
        elif not (isinstance(threats, list | tuple) and all(type(it) is Threat for it in threats)):
            threats = threats_of(threats)
        if threats:
            check_threat_count(len(threats))
        self._threats = threats
        self._take(Kind.GO, position)

    def step_to(self, position: Vector3) -> None:
        self._take(Kind.STEP, position)

    def stop(self) -> None:
        self._take(Kind.NONE, self._position)

    def resume_patrol(self) -> None:
        if self.kind is not Kind.PATROL and self.node.patrol_route:
            self._stop = -1
            self._take(Kind.PATROL, self._position)

    def on_target_position_set(self) -> None:
        self._threats = ()
        self._take(Kind.GO, self.node.target_position)

    def on_target_set(self) -> None:
        if target := self.node.target:
            if not (self.crowd and self._leader == self.crowd.bodies.row_of(target) != NOBODY):
                self._take(Kind.FOLLOW, self._position)
        elif self.kind is Kind.FOLLOW:
            self.stop()

    def on_patrol_route_set(self) -> None:
        """In a scene's file, a target comes before a patrol."""
        if self.kind is Kind.PATROL:
            self.stop()
        if self.kind is Kind.NONE or self.node.is_inside_tree():
            self.resume_patrol()

    def on_profile_set(self) -> None:
        if self._system:
            self._system.steering.search_again(self.row)

    def set_flag(self, name: str, value: bool) -> None:
        if self._system:
            self._system.steering.agents[name][self.row] = value

    def apply_settings(self) -> None:
        node, agent = self.node, self.agent
        if not (self.crowd and self._system):
            return
        agent["avoids"], agent["stop_distance"] = node.avoidance_enabled, node.target_desired_distance
        agent["running"], agent["crouching"] = node.running, node.crouching
        agent["holds_position"] = node.holds_position
        if not self._is_character:
            agent["walk_speed"] = agent["run_speed"] = agent["swim_speed"] = agent["crouch_speed"] = (
                node.max_speed
            )
        self._show(self.crowd, node.debug_draw)

    def abilities(self) -> Abilities:
        """Godot announces no change of shape, so the body is measured now and then, before a search."""
        assert self.crowd and self._system
        if self._system.measures_left and self.crowd.now > self._measured_at + _SECONDS_BETWEEN_MEASURES:
            self._system.measures_left -= 1
            self._measured_at = self.crowd.now
            self._measure(self.crowd)
        profile = self.node.profile or (self._evaluator.profile if self._evaluator else None)
        abilities = abilities_of(profile, self._measures.body, floats=self._floats)
        return abilities._replace(can_climb=self._is_character and self.body.climb_speed > 0)

    def goal(self) -> Vector3:
        """Where it should get to, as the planet has it now."""
        if self.crowd and self._system and not self.is_pending and self.order.outcome is not Outcome.NONE:
            return self.crowd.to_global(self.agent["goal"])
        return self._position

    def next_point(self) -> Vector3 | None:
        if not (self.crowd and self._system) or self.is_pending:
            return None
        if (agent := self.agent)["mode"] == FOLLOWING:
            return self.crowd.to_global(self._system.steering.waypoints.rows["position"][agent["next"]])
        return self.goal() if self.order.is_step and not self.is_finished else None

    def vector(self, name: str) -> Vector3:
        """One of its agent's, in global axes."""
        if not (self.crowd and self._system):
            return Vector3.ZERO
        given = self._system.steering.agents[name][self.row].tolist()
        return self.crowd.global_from_source.basis * Vector3(*given)

    def notify(self, what: int) -> None:
        """The group keeps the map from taking the NPC's own collider for an obstacle."""
        super().notify(what)
        if what in _COMING_AND_GOING and not IN_EDITOR and (body := self.body):
            if what == Node.NOTIFICATION_ENTER_TREE:
                body.add_to_group(NPC_GROUP)
            elif not _evaluator_of(body):
                body.remove_from_group(NPC_GROUP)

    def on_join(self, crowd: Crowd) -> None:
        system, body = crowd.system(Navigation), self.body
        if self.row in system.navigators:
            crowd.map.runtime.warn(f"'{body.name}' has two NpcNavigators, and the second does nothing.")
            return
        self._system, self._is_character = system, body.is_in_group(CHARACTER_GROUP)
        self.order, self._measured_at = system.steering.add(self.row), -math.inf
        system.add(self.row, self, body if self._is_character else None)
        agent, glides = self.agent, not isinstance(body, CharacterBody3D | RigidBody3D)
        agent["glides"], agent["braking"], agent["climb"] = glides, _BRAKING, math.inf if glides else _CLIMB
        self._floats = glides or self._is_character
        self._measure(crowd)
        self.apply_settings()
        if self.is_pending:
            system.place_soon(self)

    def on_leave(self, crowd: Crowd) -> None:
        if system := self._system:
            self.put_order_by()
            self._show(crowd, False)
            system.remove(self.row)
        self._system = None

    def on_pause(self, crowd: Crowd, is_running: bool) -> None:
        if self._system:
            agent = self.agent
            agent["is_active"], agent["velocity"], agent["actions"] = is_running, 0.0, 0

    def put_order_by(self) -> None:
        """Takes an unfinished order back into global space, as the ground's own is about to change."""
        assert self.crowd and self._system
        if not self.is_pending and (self.kind in (Kind.FOLLOW, Kind.PATROL) or not self.is_finished):
            self._position = self.crowd.global_from_source * Vector3(*self.order.goal)
            self.is_pending, self._threats = True, ()
        self._system.steering.stop(self.row)
        self._system.waits.pop(self, None)
        self._release_leader()

    def give_order(self) -> None:
        crowd, system = self.crowd, self._system
        if not (self.is_pending and crowd and system):
            return
        self.is_pending, steering = False, system.steering
        if self.kind is Kind.PATROL:
            self._head_for_stop(0)
        elif self.kind is Kind.FOLLOW:
            if (target := self.node.target) and target.is_inside_tree():
                self._leader = crowd.bodies.hold(target)
                steering.follow(self.row, self._leader)
            elif target:
                self.is_pending = True
                system.place_soon(self)
            else:
                steering.go_to(self.row, tuple(crowd.roster.bodies["feet"][self.row].tolist()))
        else:
            space = crowd.map.global_from_source.affine_inverse()
            if self.kind is Kind.STEP:
                steering.step_to(self.row, triple(space * self._position))
            else:
                threats = [it if isinstance(it, Threat) else it.within(space) for it in self._threats]
                steering.go_to(self.row, triple(space * self._position), threats)

    def lose_target(self) -> None:
        """It goes on to where the target left the scene, and follows again if that was only reparented."""
        assert self._system
        self._leader, goal = NOBODY, tuple(self.agent["goal"].tolist())
        self._system.steering.go_to(self.row, goal)
        self.node.call_deferred("_find_target_again")

    def go_to_next_stop(self) -> None:
        if self.kind is Kind.PATROL:
            self._head_for_stop(1)

    def announce(self, notice: Notice) -> None:
        node, crowd, system = self.node, self.crowd, self._system
        assert crowd and system
        if notice is Notice.ROUTED:
            node.path_changed.emit()
        elif notice is Notice.STUCK:
            node.stuck.emit()
        elif notice is Notice.LINK and (agent := self.agent)["mode"] == FOLLOWING:
            ends = system.steering.waypoints.rows["position"][agent["next"] - 1 : agent["next"] + 1]
            node.link_reached.emit(*map(crowd.to_global, ends))
        elif notice is Notice.FINISHED and self.is_finished and self.kind is not Kind.NONE:
            if self.kind is Kind.PATROL:
                system.wait(self, node.patrol_wait)
            if self.order.outcome is Outcome.REACHED:
                node.target_reached.emit()
            # An order that was given in answer to that has yet to finish.
            if node and self.is_finished:
                node.navigation_finished.emit()

    def _take(self, kind: Kind, position: Vector3) -> None:
        properties, system = vars(self.node), self._system
        if kind is Kind.GO or kind is Kind.STEP:
            properties["target_position"] = position
        if self.kind is Kind.FOLLOW and kind is not Kind.FOLLOW and not IN_EDITOR:
            properties["target"] = None
        self.kind, self._position, self.is_pending = kind, position, kind is not Kind.NONE
        if not (system and self.crowd):
            return
        system.waits.pop(self, None)
        if kind is Kind.NONE or self._leader != NOBODY:
            system.steering.stop(self.row)
            self._release_leader()
        if self.crowd.has_ground:
            self.give_order()
        else:
            system.place_soon(self)

    def _measure(self, crowd: Crowd) -> None:
        self._measures, self._evaluator = measure(self.node, self._measures), _evaluator_of(self.body)
        if self._is_character:
            # Half of what it can do is kept in hand.
            self.agent["braking"] = max(self.body.acceleration / 2, _LEAST_BRAKING)
            crowd.roster.bodies["radius"][self.row] = self._measures.body.radius

    def _release_leader(self) -> None:
        leader, self._leader = self._leader, NOBODY
        if self.crowd and leader != NOBODY:
            self.crowd.bodies.release(leader)

    def _head_for_stop(self, ahead: int) -> None:
        """A patrol begins at the nearest stop. The route is read anew each time, since it may move."""
        assert self.crowd and self._system
        if not (stops := stops_of(self.node.patrol_route)):
            self._system.steering.stop(self.row)
            self._system.wait(self, 1.0)
            return
        if self._stop < 0:
            here = self.body.global_position
            self._stop = min(range(len(stops)), key=lambda index: stops[index].distance_to(here))
        else:
            self._stop = (self._stop + ahead) % len(stops)
        self._system.steering.go_to(self.row, self.crowd.to_source(stops[self._stop]))

    def _show(self, crowd: Crowd, is_drawn: bool) -> None:
        if is_drawn != self._is_drawn:
            self._is_drawn, rows = is_drawn, crowd.system(NavigationView).rows
            (rows.add if is_drawn else rows.discard)(self.row)
