"""Which NPCs need Python's attention in a step."""

import numpy as np

from blocky_planet.jit.decorators import kernel
from blocky_planet.npcs.roster import Rows
from blocky_planet.util.arrays import Ints
from blocky_planet.util.vec3 import length, level, load

TURN = np.dtype(
    [("think_at", np.float64), ("moved_at", np.float64), ("is_on", np.bool_), ("is_moving", np.bool_)],
    align=True,
)
_WALKING_SPEED = 0.5
# A far body is moved only every few steps, and any body may falter.
_SECONDS_TO_STOP = 0.15


@kernel
def list_due(bodies: Rows, turns: Rows, now: float, listed: Ints) -> tuple[int, int]:
    """Lists and counts those whose time has come, and in a second row those that start or stop."""
    thinkers = movers = 0
    for row in range(len(turns)):
        turn, body = turns[row], bodies[row]
        if not turn.is_on:
            continue
        if turn.think_at <= now:
            listed[0, thinkers] = row
            thinkers += 1
        if length(level(load(body.velocity), load(body.up))) > _WALKING_SPEED:
            turn.moved_at = now
        if turn.is_moving != (now - turn.moved_at < _SECONDS_TO_STOP):
            turn.is_moving, listed[1, movers] = not turn.is_moving, row
            movers += 1
    return thinkers, movers
