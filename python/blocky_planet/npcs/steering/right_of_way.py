"""Decides who gives way when NPCs block one another.

One that is held up takes a ticket, and the oldest ticket has the right of way. Whoever stands in its lane
steps aside, or backs off until there is room to, and presses on others with that same ticket. Those that go
its way share the ticket, so a queue passes a doorway together. One that is cornered, or has waited long,
takes the right of way for itself.
"""

import math
from typing import Any

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.npcs.roster import NOBODY, Rows
from blocky_planet.npcs.steering.agents import (
    FOLLOWING,
    HALTED,
    IDLE,
    STEPPING,
    ZERO,
    is_under_way,
    top_speed,
)
from blocky_planet.npcs.steering.footing import known_room
from blocky_planet.tactics.scene import Scene
from blocky_planet.util.vec3 import (
    cross,
    distance_between,
    dot,
    length,
    level,
    load,
    minus,
    plus,
    scaled,
    store,
    unit,
)

TOUCHING = 0.25
"""Bodies with a smaller gap hold each other up."""
_SECONDS_TO_GATHER, _SECONDS_TO_PRESS, _SECONDS_TO_BE_WEDGED = 0.25, 0.3, 0.8
_ELBOW_ROOM = 0.2
_TICKET_SECONDS, _AWAKE_SECONDS = 1.0, 0.8
_MOST_CORNERED, _MOST_WAITED = 2.0, 12.0
# A ticket is a time, in units so short that those of one queue stay together.
_UNITS_A_SECOND, _MOST_ROWS = 10_000, 1 << 16
_LANE_LENGTH, _LANE_MARGIN, _WAITING_RANGE = 1.2, 0.12, 3.0
# Ways out of a lane, the best first, as angles from its direction towards the side that one is on.
_EXITS = tuple(math.radians(it) for it in (90, 60, 120, 35, 145, -90, -60, -35))
_RETREATS = tuple(math.radians(it) for it in (0, 25, -25, 50, -50, 90, -90, 180))


@inline
def _signed(ticket: float, row: int) -> float:
    """Its fraction is its holder's row, since neither of two with the same ticket would give way."""
    return math.floor(ticket) + row / _MOST_ROWS if ticket < math.inf else ticket


@inline
def _is_in_lane(agent: Any, body: Any, offset: Triple, width: float) -> bool:
    """`offset` leads from the agent to the other, and `width` is their two radii."""
    along = dot(offset, load(agent.wish))
    beyond = max(along - agent.lane_length, 0.0)
    across = dot(offset, cross(load(agent.wish), load(body.up)))
    return bool(along > 0.2 * width and math.hypot(across, beyond) < width + _LANE_MARGIN)


@inline
def _is_wedged(agent: Any, offset: Triple, width: float) -> bool:
    """Two that squeeze into a doorway side by side jam it, though neither is in the other's lane."""
    is_beside = length(offset) < width + _ELBOW_ROOM and dot(offset, load(agent.wish)) > -width / 2
    return bool(is_beside and agent.stalled_for > _SECONDS_TO_BE_WEDGED and agent.yields_to == NOBODY)


@inline
def _shares_goal(agent: Any, other: Any, width: float) -> bool:
    return bool(other.has_arrived and distance_between(load(agent.goal), load(other.goal)) < width)


@inline
def can_give_way(agent: Any) -> bool:
    is_fixed = (
        agent.mode == STEPPING or agent.is_committed or (agent.holds_position and agent.mode != FOLLOWING)
    )
    return bool(agent.is_active and agent.avoids and not is_fixed)


@inner
def look_round(agents: Rows, bodies: Rows, row: int, near: Rows, count: int, end: Triple, now: float) -> None:
    """Notes who holds it up. It halts by one that stands where its route ends, or that has halted so."""
    agent, is_blocked = agents[row], False
    agent.is_touching, agent.is_queueing = False, agent.yields_to != NOBODY
    for index in range(count):
        neighbour = near[index]
        if neighbour.gap > TOUCHING:
            break
        other, width = agents[neighbour.row], neighbour.distance - neighbour.gap
        agent.is_touching = True
        agent.is_queueing = agent.is_queueing or is_under_way(other) or other.yields_to != NOBODY
        if agent.mode != FOLLOWING or neighbour.row == agent.leader:
            continue
        is_blocked = is_blocked or dot(load(neighbour.offset), load(agent.preferred)) > 0
        is_settled = not other.is_active or (other.mode == IDLE and not other.is_aside)
        stands = is_settled and length(load(bodies[neighbour.row].velocity)) < 0.3
        if stands and not (agent.is_provisional or agent.is_searching or agent.is_digging):
            is_taken = distance_between(load(bodies[neighbour.row].feet), end) < width - 0.01
            is_crowded = agent.stalled_for > _SECONDS_TO_GATHER and _shares_goal(agent, other, width)
            if is_crowded or (is_taken and agent.remaining < 2 * width + TOUCHING):
                agent.events |= HALTED
    if is_blocked and agent.stalled_for > _SECONDS_TO_PRESS and not agent.is_errand:
        agent.ticket = min(agent.ticket, _signed(now * _UNITS_A_SECOND, row))
        agent.ticket_until = now + _TICKET_SECONDS
    elif now > agent.ticket_until:
        agent.ticket = math.inf


@inline
def _senior_of(agents: Rows, bodies: Rows, row: int, near: Rows, count: int) -> int:
    """The row that it must give way to, if any. It also takes the tickets of those that go its way."""
    agent, body, senior, rank = agents[row], bodies[row], NOBODY, math.inf
    heading = unit(load(agent.preferred), ZERO)
    for index in range(count):
        neighbour = near[index]
        other, offset = agents[neighbour.row], load(neighbour.offset)
        if not (other.is_active and other.rank < math.inf) or other.yields_to == row:
            continue
        width, accord = neighbour.distance - neighbour.gap, dot(heading, load(other.wish))
        is_pressed = _is_in_lane(other, bodies[neighbour.row], scaled(offset, -1.0), width)
        is_against = neighbour.gap < TOUCHING and dot(offset, heading) > 0.2 * width
        is_wedged = _is_wedged(other, scaled(offset, -1.0), width) and other.rank < agent.ticket
        if (is_pressed and (accord < 0.1 or is_against)) or (is_wedged and not is_pressed):
            if other.rank < rank and not (agent.mode == IDLE and _shares_goal(other, agent, width)):
                senior, rank = neighbour.row, other.rank
        elif accord > 0.5 and neighbour.gap < 4 * body.radius and other.yields_to == NOBODY:
            # The head of a queue goes first.
            shared = _signed(other.ticket + (-1 if is_pressed else 3), row)
            if shared < agent.ticket and not agent.is_errand:
                agent.ticket, agent.ticket_until = shared, max(agent.ticket_until, other.ticket_until)
    return senior if rank < agent.ticket else NOBODY


@inline
def _still_waits(agents: Rows, bodies: Rows, row: int) -> bool:
    """Whether the one that it has stepped aside for is yet to pass."""
    agent = agents[row]
    if agent.yields_to == NOBODY:
        return False
    other, body = agents[agent.yields_to], bodies[agent.yields_to]
    offset = level(minus(load(bodies[row].feet), load(body.feet)), load(body.up))
    width = body.radius + bodies[row].radius
    is_ahead = (
        dot(offset, load(other.wish)) > -width / 2 * (other.stalled_for > 0.1)
        and length(offset) < width + _WAITING_RANGE
    )
    return bool(other.is_active and other.rank < agent.ticket and other.yields_to != row and is_ahead)


@inline
def _room_among(agents: Rows, near: Rows, count: int, direction: Triple, rank: float) -> float:
    """How far it can go before it meets one that would not give way to this rank."""
    room = math.inf
    for index in range(count):
        neighbour = near[index]
        other, along = agents[neighbour.row], dot(load(neighbour.offset), direction)
        depth = (neighbour.distance - neighbour.gap) ** 2 - neighbour.distance**2 + along * along
        if along > 0 and depth > 0 and not (can_give_way(other) and rank < min(other.rank, other.ticket)):
            room = min(room, along - math.sqrt(depth))
    return room


@inline
def _way_out(
    scene: Scene, agents: Rows, bodies: Rows, row: int, near: Rows, count: int, now: float
) -> Triple:
    agent, body = agents[row], bodies[row]
    senior, up = bodies[agent.yields_to], load(body.up)
    axis = unit(level(load(agents[agent.yields_to].wish), up), ZERO)
    side = cross(axis, up)
    across = dot(minus(load(body.feet), load(senior.feet)), side)
    side, width = scaled(side, 1.0 if across > 0 else -1.0), body.radius + senior.radius + _LANE_MARGIN
    # It would rather go where nobody stands, and then where those who do must give way too.
    for choice in range(2 * len(_EXITS) + len(_RETREATS)):
        is_exit = choice < 2 * len(_EXITS)
        angle = _EXITS[choice % len(_EXITS)] if is_exit else _RETREATS[choice - 2 * len(_EXITS)]
        direction, sine = plus(scaled(axis, math.cos(angle)), side, math.sin(angle)), math.sin(angle)
        needed = max((width - math.copysign(across, sine)) / abs(sine), _ELBOW_ROOM) if is_exit else 0.1
        if (
            _room_among(agents, near, count, direction, math.inf if choice < len(_EXITS) else agent.rank)
            < needed
        ):
            continue
        if needed < 5 * body.radius and known_room(scene, agent, body, direction, now) >= needed:
            agent.lane_length = min(needed + 0.1, _LANE_LENGTH) if is_exit else _LANE_LENGTH
            return direction
    return ZERO


@inner
def give_way(
    scene: Scene, agents: Rows, bodies: Rows, row: int, near: Rows, count: int, now: float
) -> Triple:
    """Returns the velocity that it wants, and sets the wish and the rank that others go by."""
    agent, body, senior = agents[row], bodies[row], NOBODY
    is_moved_by_others = agent.mode == IDLE and not agent.is_aside and length(load(body.velocity)) > 0.3
    if can_give_way(agent) and not is_moved_by_others:
        senior = _senior_of(agents, bodies, row, near, count)
        agent.is_in_lane = senior != NOBODY
        if senior == NOBODY and _still_waits(agents, bodies, row):
            senior = agent.yields_to
    is_fed_up = agent.cornered_for > _MOST_CORNERED + row % 5 * 0.2 or agent.waited_for > _MOST_WAITED
    if senior != NOBODY and is_fed_up and agent.mode == FOLLOWING and not agent.is_errand:
        agent.ticket, agent.ticket_until = _signed(agents[senior].rank - 100, row), now + _TICKET_SECONDS
        agent.cornered_for, agent.waited_for, senior = 0.0, 0.0, NOBODY
    agent.yields_to, wanted = senior, load(agent.preferred)
    if senior == NOBODY:
        agent.rank, agent.lane_length = agent.ticket, min(agent.aim_distance, _LANE_LENGTH + 2 * body.radius)
    else:
        agents[senior].ticket_until = now + _TICKET_SECONDS
        agent.rank, wanted = _signed(agents[senior].rank + 1, row), ZERO
        agent.ticket_until, agent.awake_until = now + _TICKET_SECONDS, now + _AWAKE_SECONDS
        if agent.is_in_lane:
            speed = min(top_speed(agent), agent.walk_speed)
            wanted = scaled(_way_out(scene, agents, bodies, row, near, count, now), 0.8 * speed)
            if agent.mode == IDLE and not agent.is_aside:
                agent.is_aside = True
                store(agent.home, load(body.feet))
    store(agent.wish, unit(wanted, ZERO))
    if agent.rank < math.inf:
        for index in range(count):
            neighbour = near[index]
            offset, width = load(neighbour.offset), neighbour.distance - neighbour.gap
            if _is_in_lane(agent, body, offset, width) or _is_wedged(agent, offset, width):
                agents[neighbour.row].awake_until = now + _AWAKE_SECONDS
    return wanted
