"""Chooses the velocities of the characters that the engine moves over plain floors."""

import math

from blocky_planet.character import walking
from blocky_planet.jit.decorators import kernel
from blocky_planet.npcs.motion import controls
from blocky_planet.npcs.motion.characters import LEAVES, ON_FLOOR, Characters, is_due
from blocky_planet.npcs.motion.controls import is_zero, limited
from blocky_planet.util.vec3 import dot, load, plus, store

# One that rests is moved once in so many steps, in case its floor has gone.
_STEPS_OF_REST = 12


@kernel
def step_on_floors(rows: Characters, step: int, seconds: float) -> None:
    """Marks as unwritten those that need a move. One that does more than stand or walk leaves."""
    for slot in range(len(rows)):
        me = rows[slot]
        if me.mode != ON_FLOOR or not is_due(me):
            continue
        wish, velocity, up = controls.wish_of(me, step), load(me.velocity), load(me.up)
        is_moving = not (is_zero(wish) and is_zero(velocity))
        takes_off = me.thrusting or controls.wants_to_jump(me) or dot(velocity, up) > walking.THROWN
        if (
            takes_off
            or controls.is_sent_up_or_down(me, step)
            or controls.wants_to_crouch(me, step) != me.is_crouched
            or (me.is_crouched and is_moving)
        ):
            me.events |= LEAVES
            continue
        controls.settle(me, seconds)
        has_turned = controls.turn_to_face(me, step, seconds)
        is_probed = me.has_moving_company or (step + slot) % _STEPS_OF_REST == 0
        if is_moving or has_turned or is_probed or me.is_stirred:
            gait = walking.Gait(controls.pace_of(me, step), me.acceleration)
            velocity = plus(controls.steer(velocity, up, wish, gait, seconds), load(me.pull), seconds)
            store(me.velocity, limited(velocity, me.max_speed))
            store(me.wish, wish)
            me.is_unwritten = True
        me.is_stirred, me.jump_asked_ago = False, math.inf
