"""Carries the state of bodies to the crowd, and its decisions to those bodies and to Python."""

from blocky_planet.jit.decorators import kernel
from blocky_planet.npcs.roster import NOBODY, Rows
from blocky_planet.npcs.steering.agents import CHANGED, IDLE, JUMP, SEARCH, ZERO
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import (
    dot,
    length,
    level,
    load,
    load_row,
    minus,
    plus,
    scaled,
    store,
    store_row,
    unit,
)

# It does not turn round for the last few centimetres, or to shuffle in a queue.
_LEAST_SPEED_TO_FACE = 0.6


@kernel
def settle(agents: Rows, bodies: Rows, waypoints: Rows, first: int, most_searches: int, events: Ints) -> int:
    """Sets velocities and facings, and lists the rows that have events, with those. Returns how many.

    It lists only so many searches, from the row `first` on. The others ask again in the next step.
    """
    count = 0
    for turn in range(len(agents)):
        row = (first + turn) % len(agents)
        agent, body = agents[row], bodies[row]
        if not agent.is_active:
            continue
        velocity = load(agent.dodge) if agent.is_dodging else scaled(load(agent.preferred), agent.share)
        if agent.is_dodging and agent.yields_to == NOBODY:
            # It may have had to slow down since it decided.
            velocity = scaled(velocity, min(length(load(agent.preferred)) / max(length(velocity), 1e-9), 1.0))
        feet, up, facing = load(body.feet), load(body.up), ZERO
        if body.has_look:
            facing = minus(load(body.look), feet)
        elif agent.is_digging:
            facing = minus(load(waypoints[agent.next].position), feet)
        elif length(velocity) > min(_LEAST_SPEED_TO_FACE, agent.walk_speed / 4):
            facing = velocity
        store(agent.facing, unit(level(facing, up), ZERO))
        store(agent.velocity, plus(velocity, up, agent.lift) if agent.glides else velocity)
        agent.actions |= JUMP * agent.hops
        if agent.events & (SEARCH | CHANGED):
            most_searches -= 1
            agent.events &= ~(SEARCH | CHANGED) if most_searches < 0 else -1
        if agent.events:
            events[count, 0], events[count, 1], agent.events = row, agent.events, 0
            count += 1
    return count


@kernel
def take_readings(agents: Rows, bodies: Rows, rows: Ints, readings: Rows) -> None:
    """Notes the state and the settings of the character in each of these rows."""
    for index in range(len(rows)):
        agent, reading = agents[rows[index]], readings[index]
        bodies[rows[index]].height, agent.climb = reading.height, reading.step_height
        agent.walk_speed, agent.run_speed = reading.walk_speed, reading.run_speed
        agent.crouch_speed, agent.swim_speed = reading.crouch_speed, reading.swim_speed
        agent.is_swimming, agent.is_crouched = reading.is_swimming, reading.is_crouched
        agent.body_runs, agent.body_crouches = reading.running, reading.crouching


@kernel
def gather_drives(
    agents: Rows,
    bodies: Rows,
    rows: Ints,
    slots: Ints,
    axes: Floats,
    drives: tuple[Ints, Floats, Floats, Ints],
) -> int:
    """Lists the slot, velocity, facing and actions of those rows that have something to do, in other axes."""
    driven, velocities, facings, actions = drives
    count, x, y, z = 0, load_row(axes, 0), load_row(axes, 1), load_row(axes, 2)
    for index in range(len(rows)):
        agent = agents[rows[index]]
        is_busy = agent.mode != IDLE or agent.is_aside or agent.crouching or bodies[rows[index]].has_look
        if agent.is_active and is_busy:
            velocity, facing = load(agent.velocity), load(agent.facing)
            store_row(velocities, count, (dot(x, velocity), dot(y, velocity), dot(z, velocity)))
            store_row(facings, count, (dot(x, facing), dot(y, facing), dot(z, facing)))
            driven[count], actions[count] = slots[index], agent.actions
            count += 1
    return count
