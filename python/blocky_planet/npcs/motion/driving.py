"""What a driver, such as the steering of a crowd, tells characters and learns of them."""

import math

import numpy as np

from blocky_planet.jit.decorators import kernel
from blocky_planet.npcs.motion.characters import FREE, JUMP, ON_BLOCKS, Characters
from blocky_planet.util.arrays import Floats, Floats32, Ints
from blocky_planet.util.vec3 import dot, length, load, load_row, plus, store

_NUMBERS = "height", "walk_speed", "run_speed", "crouch_speed", "swim_speed", "step_height", "jump_height"
_FLAGS = "is_on_floor", "is_swimming", "is_crouched", "running", "crouching"
READING = np.dtype([(it, np.float64) for it in _NUMBERS] + [(it, np.bool_) for it in _FLAGS], align=True)


@kernel
def drive(
    rows: Characters, slots: Ints, velocities: Floats, facings: Floats, actions: Ints, step: int
) -> bool:
    """Returns whether all the drives were sound. It leaves out those that were not."""
    are_sound = True
    for index in range(len(slots)):
        slot, velocity, facing = slots[index], load_row(velocities, index), load_row(facings, index)
        if not (
            0 <= slot < len(rows) and rows[slot].mode != FREE and length(velocity) + length(facing) < math.inf
        ):
            are_sound = False
            continue
        me = rows[slot]
        store(me.drive_velocity, velocity)
        store(me.drive_facing, facing)
        me.actions, me.driven_in, me.was_driven = actions[index], step, True
        if me.actions & JUMP:
            me.jump_asked_ago = 0.0
    return are_sound


@kernel
def read(rows: Characters, slots: Ints, readings: Characters) -> bool:
    """Returns whether all the slots exist."""
    for index in range(len(slots)):
        if not 0 <= slots[index] < len(rows):
            return False
        me, it = rows[slots[index]], readings[index]
        it.height, it.step_height, it.jump_height = me.height, me.step_height, me.jump_height
        it.walk_speed, it.run_speed = me.walk_speed, me.run_speed
        it.crouch_speed, it.swim_speed = me.crouch_speed, me.swim_speed
        it.is_on_floor, it.is_swimming, it.is_crouched = me.is_on_floor, me.is_swimming, me.is_crouched
        it.running, it.crouching = me.running, me.crouching
    return True


@kernel
def catch_up(rows: Characters, slots: Ints, pose: Floats, readings: Floats32) -> None:
    """Corrects readings of feet and forwards from nodes that lag behind their rows.

    `slots` has one for each pair of readings, or -1. `pose` leads from global space to that of the readings.
    """
    for index in range(min(len(slots), len(readings) // 2)):
        if slots[index] < 0:
            continue
        me = rows[slots[index]]
        if me.mode == ON_BLOCKS and me.is_unwritten:
            for axis in range(3):
                along = pose[0, axis], pose[1, axis], pose[2, axis]
                feet = plus(load(me.position), load(me.up), me.sole)
                readings[2 * index, axis] = dot(feet, along) + pose[3, axis]
                readings[2 * index + 1, axis] = dot(load(me.forward), along)
