"""Sees each NPC's order through: asks for its routes, answers the kernels' events, and ends it."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from itertools import islice
from typing import Any

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.npcs.roster import NOBODY, Roster, Rows
from blocky_planet.npcs.steering import agents as flags
from blocky_planet.npcs.steering.agents import AGENT, DEFAULTS, FOLLOWING, IDLE, STEPPING, WAITING, ZERO
from blocky_planet.npcs.steering.avoidance import avoid
from blocky_planet.npcs.steering.following import follow_routes
from blocky_planet.npcs.steering.neighbours import MOST_NEIGHBOURS, NEIGHBOUR, fill_hash, new_hash
from blocky_planet.npcs.steering.results import settle
from blocky_planet.npcs.steering.waypoints import Waypoints, suspect_routes
from blocky_planet.tactics.generation.space import Sphere
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.query import Threat
from blocky_planet.tactics.routing import Abilities, Route, RouteQueue
from blocky_planet.tactics.walking import PlanetGround

# A whole crowd may get its orders at once, and no frame should show it.
_MOST_IN_A_STEP, _MANY_ORDERS = 8, 24
_SAME_PLACE, _ONLY_MOVED = 0.005, 2.0
_SECONDS_BETWEEN_SEARCHES, _SECONDS_BETWEEN_CHECKS, _SECONDS_BETWEEN_RETRIES = 0.25, 0.3, 1.5
_MOST_SEARCHES_WITH_NO_FLOOR = 8
# One that has got as near as it could sets out again to get this much nearer.
_WORTH_A_WALK = 1.0
# Setbacks add up where they are this near in place and time. Waiting in a queue counts for less.
_SAME_SPOT, _SETBACK_SECONDS, _QUEUEING = 1.5, 600.0, 0.125
_SETBACKS_TO_BE_STUCK, _SETBACKS_TO_GIVE_UP = 3.0, 7.0


class Outcome(Enum):
    """How an order stands."""

    NONE = auto()
    UNDER_WAY = auto()
    REACHED = auto()
    UNREACHABLE = auto()
    """It is at the nearest approach."""
    HALTED = auto()
    """Others stand where it should, or something has stopped its step."""
    STUCK = auto()


class Notice(Enum):
    """What `Steering.step` tells of a row."""

    ROUTED = auto()
    STUCK = auto()
    STRIKE = auto()
    LINK = auto()
    DOOR = auto()
    FINISHED = auto()


@dataclass(slots=True)
class Order:
    """What one NPC was last told."""

    goal: Triple = ZERO
    """A leader's place is in the agent's row instead."""
    is_step: bool = False
    leader: int = NOBODY
    threats: Sequence[Threat] = ()
    outcome: Outcome = Outcome.NONE
    route: Route | None = None
    abilities: Abilities = field(default_factory=Abilities)
    is_reachable: bool = True
    setbacks: list[tuple[Triple, float, float]] = field(default_factory=list)
    """The place, the time and the weight of each."""
    searches_with_no_floor: int = 0
    ended: tuple[Triple, float] = ZERO, 0.0
    """Where and when."""


class Steering:
    """Steers rows of a roster. Giving an order only notes it, and `step` does the work."""

    def __init__(self, roster: Roster, abilities_of: Callable[[int], Abilities]) -> None:
        self._roster, self._abilities_of = roster, abilities_of
        self._table = roster.add_table(AGENT, **DEFAULTS)
        self.waypoints = Waypoints()
        self.orders: dict[int, Order] = {}
        self.search_count = 0
        self._queue: RouteQueue | None = None
        self._answers: dict[int, Route | None] = {}
        self._notices: dict[tuple[int, Notice], None] = {}
        self._near = np.zeros(MOST_NEIGHBOURS, NEIGHBOUR)
        self._hash: tuple[Any, ...] = ()
        self._events = np.empty((0, 2), np.int64)
        self._now, self._first_row = 0.0, 0
        self._new_orders, self._is_spared = 0, False

    @property
    def agents(self) -> Rows:
        return self._table.rows

    def add(self, row: int) -> Order:
        self.orders[row] = Order()
        self.agents["is_active"][row] = True
        return self.orders[row]

    def remove(self, row: int) -> None:
        self.stop(row)
        self._table.clear(row)
        del self.orders[row]
        self._notices.pop((row, Notice.FINISHED), None)

    def go_to(self, row: int, goal: Triple, threats: Sequence[Threat] = ()) -> None:
        """A goal near the last one has only moved, and gets a new search when that matters."""
        order, agent = self.orders[row], self._table.rows[row]
        is_alike = not order.is_step and order.leader == NOBODY and bool(threats) == bool(order.threats)
        is_alike = is_alike and order.outcome is not Outcome.NONE
        is_alike = is_alike and math.dist(goal, order.goal) < _ONLY_MOVED + agent["remaining"] / 4
        is_under_way = order.outcome is Outcome.UNDER_WAY
        if is_alike and not is_under_way and self._would_end_here(row, goal):
            self._notices[row, Notice.FINISHED] = None
        elif not (is_alike and is_under_way):
            self._begin(row, WAITING)
            agent["wants_search"], agent["planned_goal"] = True, goal
            if not is_alike:
                agent["next_search_at"] = 0.0
        order.goal, order.threats, agent["goal"] = goal, threats, goal

    def step_to(self, row: int, goal: Triple) -> None:
        order = self._begin(row, STEPPING)
        order.goal, order.is_step, self._table.rows["goal"][row] = goal, True, goal

    def follow(self, row: int, leader: int) -> None:
        """The order lasts: it ends whenever the NPC has caught up, and goes on when the leader does."""
        order, agent = self._begin(row, WAITING), self._table.rows[row]
        order.leader = agent["leader"] = leader
        agent["goal"], agent["wants_search"] = self._roster.bodies["feet"][leader], True

    def stop(self, row: int) -> None:
        if self.orders[row].outcome is not Outcome.NONE:
            self._begin(row, IDLE).outcome = Outcome.NONE

    def search_again(self, row: int) -> None:
        agent = self.agents[row]
        agent["wants_search"] = (
            agent["wants_search"] or agent["mode"] in (WAITING, FOLLOWING) or agent["retries"]
        )

    def close(self) -> None:
        """Call it also when there is another ground."""
        if self._queue:
            self._queue.close()
        self._queue, self._answers = None, {}

    def step(
        self, ground: PlanetGround | LevelGround, changes: list[Sphere], now: float, seconds: float
    ) -> list[tuple[int, Notice]]:
        """The bodies must have been placed. Each agent's velocity, facing and actions are then fresh."""
        self._now, agents, bodies = now, self.agents, self._roster.bodies
        queue = self._queue = self._queue or RouteQueue(ground)
        if len(self._events) != len(agents):
            self._hash, self._events = tuple(new_hash(len(agents))), np.empty((len(agents), 2), np.int64)
        self._take_answers(queue)
        waypoints = self.waypoints.rows
        if changes:
            spheres = np.array([(*center, radius) for center, radius in changes], np.float64)
            suspect_routes(agents, bodies, waypoints, spheres)
        if follow_routes(agents, bodies, waypoints, now, seconds):
            size = fill_hash(agents, bodies, self._hash)
            ground.run(avoid, agents, bodies, waypoints, self._hash, size, self._near, now)
        # A frame that has had many new orders has done enough, but the next must not be spared too.
        self._is_spared, self._new_orders = self._new_orders > _MANY_ORDERS and not self._is_spared, 0
        most = 0 if self._is_spared else _MOST_IN_A_STEP
        count = settle(agents, bodies, waypoints, self._first_row, most, self._events)
        for row, events in self._events[:count].tolist():
            self._handle(queue, row, events)
        notices, self._notices = list(self._notices), {}
        return notices

    def _begin(self, row: int, mode: int) -> Order:
        order, agent = self.orders[row], self._table.rows[row]
        self._drop_search(row)
        self._new_orders += mode == WAITING
        order.outcome, order.route, order.is_reachable, order.is_step = Outcome.UNDER_WAY, None, True, False
        order.leader, order.threats, order.setbacks, order.searches_with_no_floor = NOBODY, (), [], 0
        agent["mode"], agent["leader"], agent["is_fresh"] = mode, NOBODY, True
        agent["is_errand"] = agent["has_arrived"] = agent["retries"] = False
        return order

    def _drop_search(self, row: int) -> None:
        agent = self._table.rows[row]
        agent["is_searching"] = agent["wants_search"] = False
        self._answers.pop(row, None)
        if self._queue:
            self._queue.cancel(row)

    def _feet_of(self, row: int) -> Triple:
        x, y, z = self._roster.bodies["feet"][row].tolist()
        return x, y, z

    def _would_end_here(self, row: int, goal: Triple) -> bool:
        """Whether an order would end just as the last did, so that it needs no search."""
        order, agent = self.orders[row], self.agents[row]
        if math.dist(goal, agent["planned_goal"].tolist()) > max(_SAME_PLACE, agent["stop_distance"] / 4):
            return False
        place, time = order.ended
        if order.outcome in (Outcome.HALTED, Outcome.STUCK):
            return self._now < time + _SECONDS_BETWEEN_RETRIES
        return bool(agent["is_aside"] or agent["is_errand"]) or math.dist(place, self._feet_of(row)) < 0.1

    def _take_answers(self, queue: RouteQueue) -> None:
        self._answers.update(queue.poll())
        for row in queue.poll_broken():
            if self.agents["mode"][row] == FOLLOWING:
                self.agents["mode"][row], self.agents["wants_search"][row] = WAITING, True
        for row in list(islice(self._answers, _MOST_IN_A_STEP)):
            route = self._answers.pop(row)
            self.agents["is_searching"][row] = bool(route and route.is_provisional)
            if route:
                self._set_out(row, route)
            else:
                self._look_for_a_floor(row)

    def _set_out(self, row: int, route: Route) -> None:
        order, agent = self.orders[row], self.agents[row]
        if not agent["is_errand"]:
            goal = agent["goal"].tolist()
            gain = math.dist(self._feet_of(row), goal) - math.dist(route.points[-1].tolist(), goal)
            is_retry = order.outcome is not Outcome.UNDER_WAY
            if is_retry and route.is_provisional:
                return
            if is_retry and not (route.reaches_goal or len(route.digs) or gain > _WORTH_A_WALK):
                order.outcome, order.is_reachable, agent["retries"] = Outcome.UNREACHABLE, False, True
                return
            order.outcome, order.is_reachable, agent["has_arrived"] = (
                Outcome.UNDER_WAY,
                route.reaches_goal,
                False,
            )
            # Another's breach may be nearer than its own.
            agent["retries"] = not route.reaches_goal or len(route.digs) > 0
            self._notices[row, Notice.ROUTED] = None
        order.route, order.searches_with_no_floor = route, 0
        agent["reaches_goal"], agent["is_provisional"] = route.reaches_goal, route.is_provisional
        agent["is_aside"] = False
        self.waypoints.lay(self.agents, self._roster.bodies, row, route)

    def _look_for_a_floor(self, row: int) -> None:
        """It may be in the air, or its level may be loading."""
        order, agent, body = self.orders[row], self.agents[row], self._roster.bodies[row]
        if order.outcome is not Outcome.UNDER_WAY and not agent["is_errand"]:
            return
        order.searches_with_no_floor += 1
        is_falling = abs(body["velocity"] @ body["up"]) > 1
        if order.searches_with_no_floor < _MOST_SEARCHES_WITH_NO_FLOOR * (8 if is_falling else 1):
            agent["wants_search"] = True
        else:
            order.is_reachable = order.is_reachable and bool(agent["is_errand"])
            self._end(row, Outcome.UNREACHABLE)

    def _handle(self, queue: RouteQueue, row: int, events: int) -> None:
        order, agent = self.orders[row], self.agents[row]
        if events & flags.ARRIVED:
            is_near = math.dist(self._feet_of(row), agent["goal"].tolist()) <= agent["stop_distance"]
            self._end(row, Outcome.REACHED if order.is_reachable or is_near else Outcome.UNREACHABLE)
            return
        if events & flags.HALTED:
            self._end(row, Outcome.HALTED if order.is_reachable else Outcome.UNREACHABLE)
            return
        if events & flags.SEARCH:
            self._search(queue, row)
        elif events & flags.CHANGED:
            self._review(queue, row)
        if events & flags.STRIKE:
            self._notices[row, Notice.STRIKE] = None
        if events & flags.DOOR:
            self._notices[row, Notice.DOOR] = None
        if events & flags.LINK:
            self._notices[row, Notice.LINK] = None
        if events & flags.DISPLACED and order.leader == NOBODY and not agent["is_searching"]:
            agent["mode"], agent["is_errand"], agent["is_fresh"], agent["wants_search"] = (
                WAITING,
                True,
                True,
                True,
            )
            order.setbacks, order.searches_with_no_floor = [], 0
        if events & (flags.STALLED | flags.STRAYED):
            self._note_setback(row, bool(events & flags.STRAYED))

    def _search(self, queue: RouteQueue, row: int) -> None:
        order, agent = self.orders[row], self.agents[row]
        order.abilities = self._abilities_of(row)
        goal, threats = agent["goal"], order.threats
        if agent["is_errand"]:
            goal, threats = agent["home"], ()
        else:
            agent["planned_goal"] = goal
        agent["wants_search"], agent["is_searching"], agent["is_suspect"] = False, True, False
        agent["travelled"], agent["step_height"] = 0.0, order.abilities.body.step_height
        agent["next_search_at"] = self._now + _SECONDS_BETWEEN_SEARCHES
        self._answers.pop(row, None)
        queue.request(row, self._feet_of(row), tuple(goal.tolist()), order.abilities, threats)
        self.search_count, self._first_row = self.search_count + 1, row + 1

    def _review(self, queue: RouteQueue, row: int) -> None:
        """The ground has changed. A route that was the best to be had may now be bettered."""
        order, agent = self.orders[row], self.agents[row]
        agent["is_suspect"], agent["next_check_at"] = False, self._now + _SECONDS_BETWEEN_CHECKS
        if agent["retries"] and not agent["is_errand"]:
            agent["next_check_at"] = self._now + _SECONDS_BETWEEN_RETRIES
            self._search(queue, row)
        elif agent["mode"] == FOLLOWING and order.route:
            queue.check(row, order.route, int(agent["next"] - agent["first"]), order.abilities)
            self._first_row = row + 1

    def _note_setback(self, row: int, has_strayed: bool) -> None:
        """Counting by place also ends an order whose route keeps leading into the same mishap."""
        order, agent, feet = self.orders[row], self.agents[row], self._feet_of(row)
        order.setbacks = [it for it in order.setbacks if it[1] > self._now - _SETBACK_SECONDS]
        before = sum(weight for place, _, weight in order.setbacks if math.dist(place, feet) < _SAME_SPOT)
        weight = _QUEUEING if agent["is_queueing"] and not has_strayed else 1.0
        order.setbacks.append((feet, self._now, weight))
        if before < _SETBACKS_TO_BE_STUCK <= before + weight and not agent["is_errand"]:
            self._notices[row, Notice.STUCK] = None
        if before + weight >= _SETBACKS_TO_GIVE_UP:
            self._end(row, Outcome.STUCK)
        elif has_strayed:
            agent["mode"], agent["wants_search"] = WAITING, True
        elif agent["yields_to"] == NOBODY and (agent["is_off_path"] or not agent["is_touching"]):
            agent["wants_search"] = agent["wants_search"] or not agent["is_searching"]

    def _end(self, row: int, outcome: Outcome) -> None:
        order, agent = self.orders[row], self.agents[row]
        self._drop_search(row)
        agent["mode"], agent["is_fresh"], agent["velocity"], agent["remaining"] = IDLE, True, ZERO, 0.0
        order.setbacks = []
        if agent["is_errand"]:
            agent["is_errand"] = False
            return
        order.outcome, order.ended = outcome, (self._feet_of(row), self._now)
        agent["has_arrived"] = outcome is not Outcome.STUCK
        agent["retries"] = outcome in (Outcome.UNREACHABLE, Outcome.STUCK)
        self._notices[row, Notice.FINISHED] = None
