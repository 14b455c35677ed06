"""The routes of a whole crowd, in one array that kernels read."""

import math
from typing import Any

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.npcs.roster import Rows
from blocky_planet.npcs.steering.agents import FOLLOWING
from blocky_planet.tactics.routing.route import Route
from blocky_planet.util.arrays import Floats, Ints, enumerate_groups, plain_floats
from blocky_planet.util.vec3 import distance_between, dot, load, load_row, minus, plus, store

WAYPOINT = np.dtype(
    [
        ("position", np.float64, 3),
        ("remaining", np.float64),  # from here to the route's end
        ("move", np.int64),
        ("is_shut", np.bool_),  # whether blocks must be dug out of the leg that ends here
    ],
    align=True,
)
_FIRST_CAPACITY = 1024
# A change may reach a body's head or side from this far.
_NEAR_A_ROUTE = 3.0
# The way round an obstacle seldom leads farther than this.
_DETOUR = 32.0


class Waypoints:
    """Each new route goes at the end. When that is reached, the routes in use move to a new array."""

    def __init__(self) -> None:
        self.rows: Rows = np.zeros(_FIRST_CAPACITY, WAYPOINT)
        self._used = 0

    def lay(self, agents: Rows, bodies: Rows, row: int, route: Route) -> None:
        """Puts an agent on a route, at the nearest leg that it can have got to since it asked."""
        # A route of one point is a leg of no length.
        count = max(len(route.points), 2)
        if self._used + count > len(self.rows):
            self._compact(agents, count)
        first, self._used = self._used, self._used + count
        moves, shut = (np.array(it, np.int64) for it in (route.moves, route.dig_legs))
        _lay(agents, bodies, row, self.rows, first, (plain_floats(route.points), moves, shut))

    def _compact(self, agents: Rows, more: int) -> None:
        live = np.flatnonzero(agents["mode"] == FOLLOWING)
        firsts = agents["first"][live]
        counts = agents["last"][live] - firsts + 1
        routes, places = enumerate_groups(counts)
        kept, self._used = self.rows[firsts[routes] + places], len(routes)
        self.rows = np.zeros(max(3 * (self._used + more), _FIRST_CAPACITY), WAYPOINT)
        self.rows[: self._used] = kept
        for name in "first", "next", "last":
            agents[name][live] += counts.cumsum() - counts - firsts


@inline
def distance_to_leg(waypoints: Rows, end: int, point: Triple) -> float:
    start = load(waypoints[end - 1].position)
    leg = minus(load(waypoints[end].position), start)
    share = min(max(dot(minus(point, start), leg) / max(dot(leg, leg), 1e-12), 0.0), 1.0)
    return distance_between(plus(start, leg, share), point)


@kernel
def _lay(
    agents: Rows, bodies: Rows, row: int, waypoints: Rows, first: int, route: tuple[Floats, Ints, Ints]
) -> None:
    (points, moves, shut), agent = route, agents[row]
    count, remaining = max(len(points), 2), 0.0
    for index in range(count - 1, -1, -1):
        waypoint, given = waypoints[first + index], min(index, len(points) - 1)
        remaining += distance_between(
            load_row(points, given), load_row(points, min(index + 1, len(points) - 1))
        )
        store(waypoint.position, load_row(points, given))
        waypoint.remaining, waypoint.move, waypoint.is_shut = remaining, moves[given], False
    for index in shut:
        waypoints[first + max(index, 1)].is_shut = True
    agent.mode, agent.first, agent.last, nearest = FOLLOWING, first, first + count - 1, math.inf
    for end in range(first + 1, first + count):
        if remaining - waypoints[end - 1].remaining > 2 * agent.travelled:
            break
        distance = distance_to_leg(waypoints, end, load(bodies[row].feet))
        if distance < nearest - 0.01:
            agent.next, nearest = end, distance
        if waypoints[end].is_shut:
            break
    agent.least_remaining, agent.is_due = -1.0, True


@inline
def _is_affected(agent: Any, feet: Triple, waypoints: Rows, center: Triple, radius: float) -> bool:
    if agent.retries:
        reach = radius + distance_between(feet, load(agent.goal)) + _DETOUR
        if distance_between(center, load(agent.goal)) < reach:
            return True
    if agent.mode != FOLLOWING or distance_between(center, feet) > radius + agent.remaining + _DETOUR:
        return False
    end = agent.next
    while end <= agent.last and distance_to_leg(waypoints, end, center) > radius + _NEAR_A_ROUTE:
        end += 1
    return bool(end <= agent.last)


@kernel
def suspect_routes(agents: Rows, bodies: Rows, waypoints: Rows, spheres: Floats) -> None:
    """Marks the agents for which changes to the ground may matter. A sphere is a centre and a radius."""
    for row in range(len(agents)):
        agent, feet = agents[row], load(bodies[row].feet)
        for sphere in range(len(spheres)):
            # A search that is under way may have seen the old ground.
            agent.is_suspect = (
                agent.is_suspect
                or agent.is_searching
                or _is_affected(agent, feet, waypoints, load_row(spheres, sphere), spheres[sphere, 3])
            )
