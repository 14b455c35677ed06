"""Chooses each NPC's velocity among samples round the one that it wants, by their times to collision.

NPCs decide one after another, so each sees what the others have just chosen, and none dances with another.
The ground is felt only in a direction that would be the best so far.
"""

import math
from typing import Any

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.npcs.roster import NOBODY, Rows
from blocky_planet.npcs.steering.agents import FOLLOWING, ZERO, is_under_way
from blocky_planet.npcs.steering.footing import (
    casual_step,
    forget_room,
    known_room,
    meets_ledge,
    room_towards,
    speed_in,
)
from blocky_planet.npcs.steering.neighbours import find_neighbours
from blocky_planet.npcs.steering.right_of_way import can_give_way, give_way, look_round
from blocky_planet.tactics.scene import Scene, is_waiting
from blocky_planet.util.vec3 import cross, dot, length, load, plus, scaled, store, unit

# Right comes before left, so that two who meet head on pass on the same hand.
_ANGLES = np.radians([0, *(side * it for it in (7, 15, 25, 37, 52, 70, 90, 115) for side in (1, -1))])
_TURNS = np.stack([np.cos(_ANGLES), np.sin(_ANGLES)], axis=1)
_SHARES = (1.0, 0.55, 0.22)
_MARGIN, _CLOSE_MARGIN = 0.12, 0.05
_HORIZON, _CLOSE_HORIZON = 1.0, 0.35
# A sample that makes no headway costs 1.
_SIDEWAYS_COST, _LEFT_COST, _CHANGE_COST, _COLLISION_COST, _PRESSING_COST = 0.15, 0.08, 0.15, 0.35, 6.0
_MOST_IMPATIENCE = 0.5
_WALLED_SECONDS = 0.6
# It goes sideways no faster than it can stop in this distance.
_SKID = 0.25


@inline
def _prepare(agents: Rows, bodies: Rows, row: int, near: Rows, count: int, speed: float) -> bool:
    """Puts the neighbours in the axes of its wish. Returns whether any in its way is about to leave it."""
    agent, is_let_by = agents[row], False
    ahead = load(agent.wish)
    right = cross(ahead, load(bodies[row].up))
    # What would happen past its goal, or past the place that it steps aside to, does not matter.
    run = agent.remaining if agent.yields_to == NOBODY else agent.lane_length
    for index in range(count):
        neighbour = near[index]
        other, offset = agents[neighbour.row], load(neighbour.offset)
        velocity = load(bodies[neighbour.row].velocity)
        if is_under_way(other) and other.stalled_for < 0.2:
            velocity = load(other.velocity)
        neighbour.x, neighbour.y = dot(offset, ahead), dot(offset, right)
        neighbour.speed_x, neighbour.speed_y = dot(velocity, ahead), dot(velocity, right)
        gives_way = can_give_way(other) and agent.rank < other.rank
        is_close = gives_way or run < 1 or agent.is_committed
        neighbour.reach = neighbour.distance - neighbour.gap + (_CLOSE_MARGIN if is_close else _MARGIN)
        neighbour.horizon = min(_CLOSE_HORIZON if gives_way else _HORIZON, run / speed)
        # It is for those behind to keep clear.
        if neighbour.x < 0:
            neighbour.speed_x = neighbour.speed_y = 0.0
        is_let_by = is_let_by or (other.yields_to == row and other.is_in_lane)
    return is_let_by


@inline
def _danger(near: Rows, count: int, x: float, y: float, speed: float) -> float:
    worst = pressing = 0.0
    for index in range(count):
        it = near[index]
        closing_x, closing_y = x - it.speed_x, y - it.speed_y
        closing = closing_x * it.x + closing_y * it.y
        if closing <= 0:
            continue
        clear = it.distance * it.distance - it.reach * it.reach
        if clear <= 0:
            pressing += min(closing, max(x * it.x + y * it.y, 0.0)) / (it.distance * speed)
            continue
        square = closing_x * closing_x + closing_y * closing_y
        root = closing * closing - square * clear
        if root > 0:
            seconds = (closing - math.sqrt(root)) / square
            # A glancing meeting is the lesser evil.
            force = min(0.3 + math.sqrt(root) / (it.reach * speed), 1.0)
            worst = max(worst, force * (1 / (seconds + 0.08) - 1 / (it.horizon + 0.08)))
    return _COLLISION_COST * worst + _PRESSING_COST * pressing


@inline
def _room_ahead(scene: Scene, agent: Any, body: Any, now: float) -> float:
    """A route is trusted. From beside it, the way back may be barred."""
    if agent.yields_to != NOBODY:
        return known_room(scene, agent, body, load(agent.wish), now)
    if agent.is_committed or not agent.is_off_path:
        return math.inf
    step = casual_step(scene, agent)
    rise = step if agent.must_crouch else max(step, min(agent.rise, agent.step_height))
    room = room_towards(scene, body, load(agent.wish), rise, max(step, agent.drop))
    if room > min(agent.aim_distance, agent.remaining) - 0.1:
        return math.inf
    if room < 0.5:
        agent.walled_until = now + _WALLED_SECONDS
    return room


@inner
def _choose(
    scene: Scene, agents: Rows, bodies: Rows, row: int, near: Rows, count: int, speed: float, now: float
) -> tuple[Triple, float]:
    """Returns the velocity, and its share of the wanted one if it goes that way, or else -1."""
    agent, body = agents[row], bodies[row]
    is_let_by = _prepare(agents, bodies, row, near, count, speed)
    ahead = load(agent.wish)
    right = cross(ahead, load(body.up))
    fastest = speed_in(agent, _room_ahead(scene, agent, body, now)) / speed
    swerve = math.sqrt(2 * agent.braking * _SKID) / speed
    if now < agent.walled_until and agent.is_off_path:
        fastest = min(fastest, swerve)
    if fastest >= 1 and _danger(near, count, speed, 0.0, speed) == 0:
        return scaled(ahead, speed), 1.0
    last_x, last_y = dot(load(agent.velocity), ahead) / speed, dot(load(agent.velocity), right) / speed
    # The longer it is held up, the more it prefers going round to standing.
    impatience = 0.0 if is_let_by or agent.is_queueing else min(2 * agent.stalled_for, _MOST_IMPATIENCE)
    best, best_turn, best_share = 1 + impatience + _CHANGE_COST * math.hypot(last_x, last_y), 0, 0.0
    for turn in range(1 if agent.is_committed else len(_TURNS)):
        cosine, sine = _TURNS[turn, 0], _TURNS[turn, 1]
        for pace in _SHARES:
            share = min(pace, fastest if turn == 0 else swerve / abs(sine))
            x, y = cosine * share, sine * share
            cost = 1 - x + impatience * (1 - share) + _SIDEWAYS_COST * abs(y) + _LEFT_COST * max(-y, 0.0)
            cost += _CHANGE_COST * math.sqrt((x - last_x) ** 2 + (y - last_y) ** 2)
            if cost >= best:
                continue
            cost += _danger(near, count, x * speed, y * speed, speed)
            if cost >= best:
                continue
            direction = plus(scaled(ahead, cosine), right, sine)
            if turn == 0 or share * speed <= speed_in(agent, known_room(scene, agent, body, direction, now)):
                best, best_turn, best_share = cost, turn, share
    direction = plus(scaled(ahead, _TURNS[best_turn, 0]), right, _TURNS[best_turn, 1])
    return scaled(direction, best_share * speed), best_share if best_turn == 0 else -1.0


@kernel
def avoid(
    scene: Scene,
    agents: Rows,
    bodies: Rows,
    waypoints: Rows,
    buffers: Any,
    size: float,
    near: Rows,
    now: float,
) -> None:
    """Decides for each agent that is due. If it is run again, it goes on where it had to wait."""
    for row in range(len(agents)):
        agent, body = agents[row], bodies[row]
        if not agent.is_due:
            continue
        count = find_neighbours(bodies, row, buffers, size, near) if agent.avoids else 0
        end = load(waypoints[agent.last].position) if agent.mode == FOLLOWING else load(agent.goal)
        look_round(agents, bodies, row, near, count, end, now)
        velocity = give_way(scene, agents, bodies, row, near, count, now)
        speed, share, hops = length(velocity), 1.0, False
        if speed > 0.05:
            velocity, share = _choose(scene, agents, bodies, row, near, count, speed, now)
            if agent.climb < agent.step_height - 0.1 and (agent.rise > agent.climb or agent.is_off_path):
                reach = min(body.radius + 0.15 + 0.15 * speed, agent.aim_distance + body.radius / 2)
                hops = meets_ledge(scene, agent, body, unit(velocity, load(agent.wish)), reach)
        if is_waiting(scene):
            forget_room(agent)
            return
        agent.is_due, agent.hops, agent.share = False, hops, share
        agent.is_dodging = share < 0 or agent.yields_to != NOBODY
        store(agent.dodge, velocity if agent.is_dodging else ZERO)
