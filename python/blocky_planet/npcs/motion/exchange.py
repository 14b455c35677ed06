"""Packs what passes between the rows and the nodes. The addon's GDScript uses the same layouts."""

import math

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.npcs.motion.characters import (
    LEAVES,
    NO_SITE,
    ON_BLOCKS,
    ON_FLOOR,
    UNKNOWN,
    WALL,
    Character,
    Characters,
    is_due,
)
from blocky_planet.npcs.motion.controls import is_zero
from blocky_planet.npcs.motion.on_blocks import LONGEST_MOVE, travel_of
from blocky_planet.util.arrays import Floats, Floats32, Ints
from blocky_planet.util.vec3 import distance_between, dot, length, load, load_row, plus, store, store_row

# A change is a slot, these bits, a layer, a mask, and then a position, a forward and a velocity.
CHANGE_SIZE = 13
_CAN_PROCESS, _SWITCHED_ON, _SOLID, _ONE_SHAPE, _MOVED, _TURNED, _PUSHED, _TILTED = (1 << n for n in range(8))
# A look is (slot, these bits, radius), a centre, and the two halves of a mask. The answer has the bits of
# what it found.
LOOK_SIZE = 3
PROPS_NEAR, PROPS_AHEAD, MOVERS_NEAR = 1, 2, 4
# A write is (slot, its contacts and these bits, the body at its wall), a position, an up, a forward, a
# velocity, a real velocity, a wall's normal, and (sole, radius, height).
WRITE_SIZE = 8
_TELLS_CONTACTS, _SLIDES = 8, 16

# In metres. The engine's own rounding moves a character that stands by less than this.
_JITTER = 1e-4
# As a share of a position.
_ROUNDING = 1e-6
_LOOK_SLACK, _HYSTERESIS = 0.5, 0.5
# With nothing ahead, it may go this much further before it looks again.
_CLEAR_WAY = 1.5
# Most steps have no look, since asking the engine at all costs as much as several looks.
_STEPS_BETWEEN_LOOKS, _STEPS_BETWEEN_ROUNDS = 20, 4
# The engine is told again once a normal has turned by 2 or 10 degrees, or the velocity has changed so much.
_FLOOR_TURN, _WALL_TURN = math.cos(math.radians(2)), math.cos(math.radians(10))
_SPEED_CHANGE, _DRIVEN_SPEED_CHANGE = 0.25, 2.0
# From this far, a driven character is written in every other step, and from twice as far in every fourth.
_FAR, _MOST_LAG = 40.0, 0.5


@inner
def _adopt_position(me: Character, position: Triple) -> None:
    # Under a parent, a script that only turns a node rounds its position anew.
    is_rounding = distance_between(position, load(me.written_at)) < _JITTER + _ROUNDING * length(position)
    if not is_rounding:
        # A script may have called move_and_slide itself.
        me.told_contacts = UNKNOWN
    elif me.mode == ON_BLOCKS and me.is_unwritten:
        return
    me.is_stirred |= not distance_between(position, load(me.position)) < _JITTER
    store(me.position, position)
    store(me.written_at, position)


@kernel
def adopt(rows: Characters, changes: Floats, step: int) -> None:
    """Takes over what scripts and the engine have done to the nodes, and finds who must step itself again."""
    for index in range(len(changes)):
        change = changes[index]
        me, bits = rows[int(change[0])], int(change[1])
        me.can_process, me.is_switched_on = bits & _CAN_PROCESS != 0, bits & _SWITCHED_ON != 0
        me.is_solid, me.has_one_shape = bits & _SOLID != 0, bits & _ONE_SHAPE != 0
        if me.mode == ON_BLOCKS and (me.mask != int(change[3]) or not me.has_one_shape) and me.can_process:
            me.events |= LEAVES
        me.layer, me.mask = int(change[2]), int(change[3])
        if bits & _MOVED:
            _adopt_position(me, (change[4], change[5], change[6]))
        if bits & _TURNED:
            store(me.forward, (change[7], change[8], change[9]))
        if bits & _PUSHED:
            store(me.velocity, (change[10], change[11], change[12]))
        if bits & _TILTED and me.mode >= ON_FLOOR:
            me.is_stirred = True
            if me.mode == ON_FLOOR and me.site == NO_SITE:
                me.events |= LEAVES
    for slot in range(len(rows)):
        me = rows[slot]
        if not me.can_process:
            me.called_in, me.last_offset = step, me.offset
        elif me.mode >= ON_FLOOR and (
            not me.is_switched_on or (me.needs_calling and me.called_in < step - 1)
        ):
            me.events |= LEAVES


def radius_to_enter(standing_height: float, step_height: float) -> float:
    """No prop may be so near the middle of one that is to be ON_BLOCKS. It is more than makes one leave."""
    return standing_height / 2 + step_height + _LOOK_SLACK + _HYSTERESIS


@kernel
def list_looks(rows: Characters, step: int, seconds: float, looks: Floats32) -> int:
    """Lists the spheres in which the engine must be asked for other bodies before this step."""
    count = 0
    for slot in range(len(rows)):
        me = rows[slot]
        if not is_due(me):
            continue
        position, travel = load(me.position), min(travel_of(me, step, seconds), LONGEST_MOVE)
        is_its_turn = (step + _STEPS_BETWEEN_ROUNDS * slot) % _STEPS_BETWEEN_LOOKS == 0
        is_old = is_its_turn or step - me.looked_in > _STEPS_BETWEEN_LOOKS
        radius = me.standing_height / 2 + max(me.step_height, me.radius) + _LOOK_SLACK + travel
        wanted = 0
        if me.mode == ON_BLOCKS:
            slack = _LOOK_SLACK + (0.0 if me.has_props_ahead else _CLEAR_WAY)
            if is_old or not distance_between(position, load(me.looked_from)) < slack:
                wanted = PROPS_NEAR | PROPS_AHEAD
        elif is_old:
            radius += _HYSTERESIS
            wanted = MOVERS_NEAR * is_zero(load(me.wish)) | PROPS_NEAR * me.fits_the_kernel
            me.has_moving_company, me.looked_in = True, step
        if wanted and length(position) < math.inf:
            store_row(looks, LOOK_SIZE * count, (1.0 * slot, 1.0 * wanted, radius))
            middle = plus(position, load(me.up), me.sole + me.standing_height / 2)
            store_row(looks, LOOK_SIZE * count + 1, middle)
            store_row(looks, LOOK_SIZE * count + 2, (1.0 * (me.mask >> 16), 1.0 * (me.mask & 0xFFFF), 0.0))
            store(me.looked_from, position)
            me.looked_in, count = step, count + 1
    return count


@kernel
def note_answers(rows: Characters, looks: Floats32, answers: Ints) -> bool:
    """Returns whether any character has props ahead."""
    has_props_ahead = False
    for index in range(len(answers)):
        me, wanted = rows[int(looks[LOOK_SIZE * index, 0])], int(looks[LOOK_SIZE * index, 1])
        if wanted & MOVERS_NEAR:
            me.has_moving_company = answers[index] & MOVERS_NEAR != 0
        if wanted & PROPS_NEAR and (answers[index] & PROPS_NEAR != 0) == (me.mode == ON_BLOCKS):
            me.events |= LEAVES
        me.has_props_ahead = answers[index] == PROPS_AHEAD
        has_props_ahead |= me.has_props_ahead
    return has_props_ahead


@inner
def _has_new_contacts(me: Character) -> bool:
    if me.contacts != me.told_contacts or dot(load(me.up), load(me.told_up)) < _FLOOR_TURN:
        return True
    is_turned = dot(load(me.wall_normal), load(me.told_wall_normal)) < _WALL_TURN
    if me.contacts & WALL and (is_turned or me.wall_body != me.told_wall_body):
        return True
    change = distance_between(load(me.real_velocity), load(me.told_velocity))
    if length(load(me.real_velocity)) < _JITTER < change:
        return True
    if not me.was_driven:
        return change > _SPEED_CHANGE
    # A driver changes its mind all the time, so the engine is told only of a pace that has been reached.
    has_reached_pace = distance_between(load(me.real_velocity), load(me.drive_velocity)) < _SPEED_CHANGE
    return has_reached_pace and change > _DRIVEN_SPEED_CHANGE


@inner
def _steps_between_writes(position: Triple, eyes: Floats) -> int:
    """An eye is a position, and how much it magnifies."""
    distance = math.inf if len(eyes) else 0.0
    for eye in range(len(eyes)):
        distance = min(distance, distance_between(position, load_row(eyes, eye)) / eyes[eye, 3])
    return 1 if not distance > _FAR else 2 if distance < 2 * _FAR else 4


@kernel
def list_writes(rows: Characters, step: int, eyes: Floats, writes: Floats32) -> tuple[int, bool]:
    """Lists the rows whose nodes are to be brought up to date. Also returns whether any row has events."""
    count, has_events = 0, False
    for slot in range(len(rows)):
        me = rows[slot]
        has_events |= me.events != 0
        if me.mode < ON_FLOOR or not me.is_unwritten:
            continue
        position, bits = load(me.position), _SLIDES
        if me.mode == ON_BLOCKS:
            is_urgent = me.events or not distance_between(position, load(me.written_at)) < _MOST_LAG
            if me.was_driven and not is_urgent and (step + slot) % _steps_between_writes(position, eyes):
                continue
            bits = 0
            if _has_new_contacts(me):
                bits, me.told_contacts, me.told_wall_body = _TELLS_CONTACTS, me.contacts, me.wall_body
                store(me.told_up, load(me.up))
                store(me.told_wall_normal, load(me.wall_normal))
                store(me.told_velocity, load(me.real_velocity))
        first = WRITE_SIZE * count
        store_row(writes, first, (1.0 * slot, 1.0 * (bits | me.contacts), 1.0 * me.wall_body))
        store_row(writes, first + 1, position)
        store_row(writes, first + 2, load(me.up))
        store_row(writes, first + 3, load(me.forward))
        store_row(writes, first + 4, load(me.velocity))
        store_row(writes, first + 5, load(me.real_velocity))
        store_row(writes, first + 6, load(me.wall_normal))
        store_row(writes, first + 7, (me.sole, me.radius, me.height))
        store(me.written_at, position)
        me.is_unwritten, count = False, count + 1
    return count, has_events
