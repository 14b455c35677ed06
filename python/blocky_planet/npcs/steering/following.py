"""Works out how each NPC would go if it were alone, and notices when it arrives, strays or stalls."""

import math
from typing import Any

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.npcs.roster import NOBODY, Rows
from blocky_planet.npcs.steering.agents import (
    ARRIVED,
    ASCEND,
    CHANGED,
    CROUCH,
    CROUCHED_STEP,
    DESCEND,
    DISPLACED,
    DOOR,
    FOLLOWING,
    HALTED,
    IDLE,
    JUMP,
    LINK,
    SEARCH,
    STALLED,
    STEPPING,
    STRAYED,
    STRIKE,
    ZERO,
    top_speed,
)
from blocky_planet.npcs.steering.waypoints import distance_to_leg
from blocky_planet.tactics.routing.route import Move
from blocky_planet.util.vec3 import (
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

STRIKE_SECONDS = 0.25
"""Between a digger's blows."""
_CROUCHED, _SWUM, _LINKED, _OPENED, _CLIMBED = map(
    int, (Move.CROUCH, Move.SWIM, Move.LINK, Move.OPEN, Move.CLIMB)
)
_DECISIONS_A_SECOND = 15
_EXACT = 0.008
# A body that can get no nearer than this to its goal, as when that is by a wall, has arrived.
_NEAR_ENOUGH = 0.35
_ON_THE_PATH, _BY_THE_PATH, _OFF_THE_PATH = 0.2, 1.5, 5.0
_SAME_FLOOR, _OFF_A_LADDER = 1.25, 0.15
# How far it may swing wide at a corner.
_SWING = 0.15
_DIGGING_REACH = 1.3
# It opens a door from this far before the leg that leads through it.
_DOOR_REACH, _SECONDS_BETWEEN_DOORS = 0.9, 0.15
_KEPT_FROM_A_LEADER, _LEADER_SLACK = 0.4, 0.3
_SECONDS_TO_HOP, _SECONDS_TO_HALT, _SECONDS_TO_COMPLAIN = 0.45, 0.4, 1.0


@inline
def _flat_distance(a: Triple, b: Triple, up: Triple) -> float:
    return length(level(minus(a, b), up))


@inline
def _is_fixed(waypoint: Any) -> bool:
    """Whether the leg to it must be made from its very start, as a link or a ladder must."""
    return waypoint.move in (_LINKED, _CLIMBED)


@inline
def _stopping_speed(agent: Any, distance: float, seconds: float) -> float:
    """Near the end the speed falls with the distance, so that a body that lags does not overshoot."""
    gain = min(0.5 / seconds, max(agent.braking, 4.0))
    return float(min(math.sqrt(2 * agent.braking * distance), distance * gain))


@inline
def _note_progress(agent: Any, remaining: float, seconds: float) -> None:
    agent.remaining = remaining
    agent.stalled_for += seconds
    if agent.least_remaining < 0 or agent.yields_to != NOBODY:
        agent.least_remaining = remaining
    elif remaining < agent.least_remaining - min(0.08 * top_speed(agent), 0.2 * remaining, 0.2):
        agent.least_remaining, agent.stalled_for, agent.complained_at = remaining, 0.0, 0.0


@inline
def _is_at_rest(agent: Any, body: Any, distance: float) -> bool:
    speed = length(level(load(body.velocity), load(body.up)))
    return bool(distance < _EXACT and speed * speed < 2 * agent.braking * _EXACT)


@inline
def _step_straight(agent: Any, body: Any, seconds: float) -> None:
    up, way = load(body.up), minus(load(agent.goal), load(body.feet))
    distance = length(level(way, up))
    _note_progress(agent, distance, seconds)
    if _is_at_rest(agent, body, distance):
        agent.events |= ARRIVED
    elif agent.stalled_for > _SECONDS_TO_HALT:
        agent.events |= HALTED
    else:
        speed = min(top_speed(agent), _stopping_speed(agent, distance, seconds))
        store(agent.preferred, scaled(unit(level(way, up), ZERO), speed))
        agent.aim_distance, agent.is_committed, agent.is_off_path = distance, True, False
        agent.lift = dot(way, up) * speed / max(distance, _EXACT)


@inline
def _has_passed(agent: Any, body: Any, waypoints: Rows, seconds: float) -> bool:
    """One that others have pushed aside need not go back to touch a waypoint."""
    up, feet, at = load(body.up), load(body.feet), agent.next
    start, end = load(waypoints[at - 1].position), load(waypoints[at].position)
    distance, leg = _flat_distance(feet, end, up), level(minus(end, start), up)
    if distance > _BY_THE_PATH + agent.is_dodging * _BY_THE_PATH:
        return False
    is_afloat = agent.is_swimming or waypoints[at].move == _SWUM
    is_a_shaft = length(leg) < 0.3 < distance_between(start, end)
    if abs(dot(minus(feet, end), up)) > (
        2 * _SAME_FLOOR if is_afloat else 0.5 if is_a_shaft else _SAME_FLOOR
    ):
        return False
    if waypoints[at].move == _CLIMBED and abs(dot(minus(feet, end), up)) > _OFF_A_LADDER:
        return False
    if distance < max(0.08, 1.2 * top_speed(agent) * seconds):
        return True
    if _is_fixed(waypoints[at + 1]) or waypoints[at].move == _CLIMBED or is_a_shaft:
        return bool(distance < body.radius)
    is_nearer = distance_to_leg(waypoints, at + 1, feet) < distance_to_leg(waypoints, at, feet) - 0.05
    return bool(is_nearer or dot(minus(feet, end), leg) >= 0)


@inline
def _choose_leg(agent: Any, body: Any, waypoints: Rows, seconds: float) -> None:
    feet, at = load(body.feet), agent.next
    while agent.next < agent.last and not waypoints[agent.next].is_shut:
        if not _has_passed(agent, body, waypoints, seconds):
            break
        agent.next += 1
        if waypoints[agent.next].move == _LINKED:
            agent.events |= LINK
            return
    if agent.next != at:
        agent.is_due = agent.is_due or agent.is_off_path
    elif at - 1 > agent.first and not (_is_fixed(waypoints[at]) or _is_fixed(waypoints[at - 1])):
        start = load(waypoints[at - 1].position)
        is_behind = dot(minus(feet, start), minus(load(waypoints[at].position), start)) < 0
        if is_behind and distance_to_leg(waypoints, at - 1, feet) < distance_between(feet, start) - 0.5:
            agent.next -= 1


@inline
def _dig(agent: Any, body: Any, waypoints: Rows, now: float, seconds: float) -> None:
    """Several may dig from round the start of one leg."""
    way = minus(load(waypoints[agent.next - 1].position), load(body.feet))
    flat = level(way, load(body.up))
    agent.aim_distance, agent.is_digging = length(flat), length(way) < _DIGGING_REACH + body.radius
    if not (agent.is_digging and agent.is_touching):
        speed = min(top_speed(agent), _stopping_speed(agent, max(length(flat) - 0.1, 0.0), seconds))
        store(agent.preferred, scaled(unit(flat, ZERO), speed))
    if agent.is_digging:
        agent.stalled_for = agent.complained_at = 0.0
        if now >= agent.next_strike_at:
            # The first blow, too, takes its time.
            agent.events |= STRIKE if now < agent.next_strike_at + STRIKE_SECONDS else 0
            agent.next_strike_at = now + STRIKE_SECONDS - seconds / 2


@inline
def _try_doors(agent: Any, waypoints: Rows, distance: float, now: float) -> None:
    """It keeps trying on its way through, since another may shut the door."""
    is_next = distance < _DOOR_REACH and waypoints[min(agent.next + 1, agent.last)].move == _OPENED
    if (is_next or waypoints[agent.next].move == _OPENED) and now >= agent.next_door_at:
        agent.events |= DOOR
        agent.next_door_at = now + _SECONDS_BETWEEN_DOORS


@inline
def _aim(agent: Any, waypoints: Rows, nearest: Triple, ahead: float, beyond: float) -> Triple:
    """A point so far ahead on the route, and no more than `beyond` past the next waypoint."""
    point, at = nearest, agent.next
    ahead = min(ahead, distance_between(point, load(waypoints[at].position)) + beyond)
    while True:
        end = load(waypoints[at].position)
        span = distance_between(point, end)
        if span >= ahead:
            return plus(point, minus(end, point), ahead / max(span, 1e-9))
        if at == agent.last or waypoints[at + 1].is_shut or _is_fixed(waypoints[at + 1]):
            return end
        point, ahead, at = end, ahead - span, at + 1


@inline
def _speed_for_corner(agent: Any, body: Any, waypoints: Rows, distance: float, seconds: float) -> float:
    up, at = load(body.up), agent.next
    end, after = load(waypoints[at].position), waypoints[at + 1]
    if after.is_shut or dot(minus(load(body.feet), end), up) > _SAME_FLOOR:
        return _stopping_speed(agent, distance, seconds)
    before = unit(level(minus(end, load(waypoints[at - 1].position)), up), ZERO)
    turn = distance_between(before, unit(level(minus(load(after.position), end), up), ZERO))
    return math.sqrt(4 * agent.braking * _SWING / max(turn * turn, 1e-6) + 2 * agent.braking * distance)


@inline
def _choose_posture(agent: Any, body: Any, waypoints: Rows, distance: float) -> None:
    """A crouched body takes no high steps, so one that may stand up does so for them."""
    up, feet, at = load(body.up), load(body.feet), agent.next
    start, end, after = waypoints[at - 1], waypoints[at], waypoints[min(at + 1, agent.last)]
    rise, is_near = dot(minus(load(end.position), feet), up), distance < body.radius + 1.2
    further = dot(minus(load(after.position), feet), up) if is_near else rise
    agent.rise, agent.drop = max(rise, further), max(-rise, -further)
    if agent.is_swimming or end.move == _SWUM or (is_near and after.move == _SWUM):
        agent.drop = math.inf
    agent.must_crouch = (
        end.move == _CROUCHED
        or (after.move == _CROUCHED and is_near and abs(rise) < CROUCHED_STEP)
        or (
            start.move == _CROUCHED
            and abs(rise) < CROUCHED_STEP
            and distance_between(load(start.position), feet) < body.radius + 0.5
        )
    )
    if agent.must_crouch:
        agent.actions |= CROUCH
    elif abs(rise) > CROUCHED_STEP and (agent.is_off_path or abs(rise) > 0.5 * distance):
        agent.actions &= ~CROUCH


@inline
def _has_ended(agent: Any, body: Any, drift: float, slack: float, stop: float) -> bool:
    """Whether it stands at its route's end. It has arrived only if that is still where it should go."""
    is_there = (
        (stop > 0 and agent.remaining <= stop)
        or _is_at_rest(agent, body, agent.remaining)
        or (agent.remaining < _NEAR_ENOUGH and agent.stalled_for > _SECONDS_TO_HALT)
    )
    if not is_there:
        return False
    if not (agent.is_searching or agent.is_provisional or agent.wants_search):
        agent.wants_search = drift > slack
        agent.events |= 0 if agent.wants_search else ARRIVED
    agent.complained_at = agent.stalled_for
    return True


@inner
def _follow_route(agent: Any, body: Any, waypoints: Rows, stop: float, now: float, seconds: float) -> None:
    _choose_leg(agent, body, waypoints, seconds)
    up, feet, waypoint = load(body.up), load(body.feet), waypoints[agent.next]
    start, end = load(waypoints[agent.next - 1].position), load(waypoint.position)
    leg, distance = minus(end, start), _flat_distance(feet, end, up)
    flat = level(leg, up)
    share = (
        min(max(dot(minus(feet, start), flat) / dot(flat, flat), 0.0), 1.0) if length(flat) > 0.01 else 1.0
    )
    nearest = plus(start, leg, share)
    aside, height = _flat_distance(feet, nearest, up), dot(minus(feet, end), up)
    agent.is_off_path, agent.is_committed = aside > _ON_THE_PATH, _is_fixed(waypoint)
    is_afloat = agent.is_swimming or waypoint.move == _SWUM
    slack = max(_EXACT, stop / 4, _LEADER_SLACK * (agent.leader != NOBODY))
    drift = 0.0 if agent.is_errand else distance_between(load(agent.goal), load(agent.planned_goal))
    # What is on another floor, or behind blocks, is not reached yet.
    to_climb = max(abs(height) - (2 * _SAME_FLOOR if is_afloat else 0.5), 0.0) + waypoint.is_shut * (1 + stop)
    _note_progress(agent, math.hypot(distance, to_climb) + waypoint.remaining, seconds)
    if drift > max(slack, _LEADER_SLACK, agent.remaining / 4) and not agent.is_searching:
        agent.wants_search = True
    _choose_posture(agent, body, waypoints, distance)
    if _has_ended(agent, body, drift, slack, stop):
        return

    if waypoint.is_shut:
        _dig(agent, body, waypoints, now, seconds)
    else:
        _try_doors(agent, waypoints, math.hypot(distance, to_climb), now)
        is_walled = now < agent.walled_until
        ahead = 0.3 if is_walled else 0.6 + 2 * top_speed(agent) * seconds + 4 * aside
        beyond = 0.0 if is_walled or agent.is_committed else 3 * max(aside - _ON_THE_PATH, 0.0)
        way = level(minus(_aim(agent, waypoints, nearest, ahead, beyond), feet), up)
        speed = max(top_speed(agent), agent.run_speed * agent.is_committed)
        if agent.next == agent.last or (agent.is_committed and height > _SAME_FLOOR):
            speed = min(speed, _stopping_speed(agent, distance, seconds))
        else:
            speed = min(speed, _speed_for_corner(agent, body, waypoints, distance, seconds))
        speed = min(
            speed, _stopping_speed(agent, max(agent.remaining - stop + 0.05 * (stop > 0), 0.0), seconds)
        )
        store(agent.preferred, scaled(unit(way, ZERO), speed))
        agent.aim_distance = max(length(way), distance)
        agent.lift = min(
            max(dot(minus(nearest, feet), up) / (2 * seconds), -2 * top_speed(agent)), 2 * top_speed(agent)
        )

    if waypoint.move == _CLIMBED:
        is_climbing = height < -_OFF_A_LADDER
        agent.actions |= DESCEND if dot(leg, up) < 0 else ASCEND if is_climbing else ASCEND | DESCEND
        # A new route would begin at the ladder's foot.
        if agent.stalled_for < _SECONDS_TO_HALT:
            agent.next_search_at = max(agent.next_search_at, now + 2 * seconds)
    elif (
        agent.is_committed and share * length(flat) < 0.5 and (length(flat) > 1 or dot(leg, up) > agent.climb)
    ):
        agent.actions |= JUMP
    is_held_back = agent.is_touching or agent.is_dodging or agent.share < 1
    if agent.stalled_for - seconds < _SECONDS_TO_HOP <= agent.stalled_for and not is_held_back:
        agent.actions |= JUMP
    below, above = min(-dot(leg, up), 0.0) - height, height - max(-dot(leg, up), 0.0)
    is_lost = aside > _OFF_THE_PATH or (below > 2.5 and not is_afloat) or above > 3.5
    if is_lost and not (agent.is_searching or agent.wants_search or agent.yields_to != NOBODY):
        agent.events |= STRAYED
    elif agent.stalled_for > agent.complained_at + _SECONDS_TO_COMPLAIN:
        agent.events |= STALLED
        agent.complained_at = agent.stalled_for


@inline
def _rest(agent: Any, body: Any, stop: float, now: float) -> None:
    """It sets out again after a leader that has moved, and goes home once it has let others by."""
    goal = load(agent.goal)
    if agent.leader != NOBODY:
        has_moved = distance_between(goal, load(agent.planned_goal)) > 2 * _LEADER_SLACK
        if has_moved and distance_between(goal, load(body.feet)) > stop + _LEADER_SLACK:
            agent.wants_search = agent.wants_search or not agent.is_searching
    if agent.is_aside and now > agent.awake_until:
        agent.is_aside = False
        agent.events |= DISPLACED


@kernel
def follow_routes(agents: Rows, bodies: Rows, waypoints: Rows, now: float, seconds: float) -> int:
    """Returns how many agents are due to decide how they avoid others. Each is so in a few of the steps."""
    due = 0
    for row in range(len(agents)):
        agent, body = agents[row], bodies[row]
        if not (agent.is_active and body.is_here):
            agent.is_due = False
            continue
        stop = agent.stop_distance
        if agent.leader != NOBODY:
            leader = bodies[agent.leader]
            store(agent.goal, load(leader.feet) if leader.is_here else load(agent.goal))
            stop = max(stop, (body.radius + leader.radius + _KEPT_FROM_A_LEADER) * leader.is_solid)
        if agent.is_fresh:
            agent.is_fresh, agent.is_dodging, agent.is_aside, agent.share = False, False, False, 1.0
            agent.least_remaining, agent.stalled_for, agent.complained_at = -1.0, 0.0, 0.0
        store(agent.preferred, ZERO)
        agent.actions = CROUCH if agent.crouching or agent.body_crouches else 0
        agent.lift, agent.is_digging, agent.is_committed, agent.must_crouch = 0.0, False, False, False
        if agent.mode == FOLLOWING:
            agent.travelled += length(load(body.velocity)) * seconds
            stop *= agent.reaches_goal and not (agent.is_errand or agent.is_provisional)
            _follow_route(agent, body, waypoints, stop, now, seconds)
        elif agent.mode == STEPPING:
            _step_straight(agent, body, seconds)
        elif agent.mode == IDLE:
            _rest(agent, body, stop, now)
        if agent.wants_search and now >= agent.next_search_at:
            agent.events |= SEARCH
        elif agent.is_suspect and now >= agent.next_check_at and not agent.is_searching:
            agent.events |= CHANGED
        if agent.mode >= FOLLOWING or now < agent.awake_until:
            phase = now * _DECISIONS_A_SECOND + row * 0.618
            agent.is_due = agent.is_due or int(phase) != int(phase + seconds * _DECISIONS_A_SECOND)
        else:
            agent.is_due = agent.is_dodging = agent.hops = False
            agent.yields_to, agent.ticket, agent.rank = NOBODY, math.inf, math.inf
        if agent.yields_to != NOBODY:
            is_cornered = agent.is_in_lane and length(load(body.velocity)) < 0.2 * top_speed(agent)
            agent.cornered_for = max(agent.cornered_for + (seconds if is_cornered else -seconds), 0.0)
            # It soon tires of waiting for one that gets nowhere.
            is_in_vain = agents[agent.yields_to].stalled_for > _SECONDS_TO_COMPLAIN
            agent.waited_for += seconds * (not agent.is_in_lane) * (4 if is_in_vain else 1)
        elif agent.stalled_for == 0:
            agent.cornered_for = agent.waited_for = 0.0
        due += agent.is_due
    return due
