"""What steering keeps for each NPC. Vectors are in the space of the level's ground."""

import math
from typing import Any

import numpy as np

from blocky_planet.jit.decorators import inline
from blocky_planet.npcs.roster import NOBODY
from blocky_planet.tactics.body import STEP_UP

IDLE, WAITING, FOLLOWING, STEPPING = range(4)
"""An agent's mode. It waits for a route, follows one, or steps straight to its goal."""
SEARCH, ARRIVED, HALTED, STALLED, STRAYED, CHANGED, STRIKE, LINK, DISPLACED, DOOR = (
    1 << bit for bit in range(10)
)
"""What kernels tell Python of an agent."""
JUMP, CROUCH, ASCEND, DESCEND = 1, 2, 4, 8
"""The bits of its actions. The last two are for ladders, and with both it steps off one."""
SECTORS = 24
ZERO = (0.0, 0.0, 0.0)
CROUCHED_STEP = 0.45


def _columns(kind: Any, names: str, *shape: int) -> list[tuple[Any, ...]]:
    return [(name, kind, shape) for name in names.split()]


AGENT = np.dtype(
    [
        # What is read of every agent in every step comes first, in one line of the cache.
        *_columns(np.bool_, "is_active avoids holds_position running crouching is_due is_aside is_dodging"),
        *_columns(np.int64, "mode events actions leader yields_to"),  # `leader` is the row that it follows
        # Its body. One that `glides` has no physics. It walks up to `climb`, and hops up to `step_height`.
        *_columns(np.bool_, "glides is_swimming is_crouched body_runs body_crouches"),
        *_columns(np.float64, "walk_speed run_speed crouch_speed swim_speed braking climb step_height"),
        # Its order. `planned_goal` is where the goal was at the last search. An errand is a walk back `home`.
        *_columns(np.float64, "goal planned_goal home", 3),
        *_columns(np.float64, "stop_distance next_search_at next_check_at"),
        *_columns(np.bool_, "is_fresh wants_search is_searching is_errand has_arrived retries is_suspect"),
        # Its route, as indices of waypoints.
        *_columns(np.int64, "first next last"),
        *_columns(np.bool_, "reaches_goal is_provisional"),
        *_columns(np.float64, "remaining least_remaining travelled stalled_for complained_at next_strike_at"),
        # How it would go if it were alone, and how far the route ahead rises and drops.
        *_columns(np.float64, "preferred", 3),
        *_columns(np.float64, "aim_distance rise drop"),
        ("next_door_at", np.float64),
        *_columns(np.bool_, "is_off_path is_committed is_digging must_crouch"),
        # The right of way. A lower ticket has it, and `rank` is the ticket with which it presses on others.
        *_columns(np.float64, "wish", 3),
        *_columns(np.float64, "ticket ticket_until rank lane_length cornered_for waited_for awake_until"),
        *_columns(np.bool_, "is_in_lane is_queueing is_touching hops"),
        # Its last decision, and the room that it found in each direction from one place.
        *_columns(np.float64, "dodge probed_from", 3),
        *_columns(np.float64, "share probed_at walled_until"),
        ("room", np.float32, (SECTORS,)),
        # The results. A glider's velocity rises and falls with its route, by `lift`.
        *_columns(np.float64, "velocity facing", 3),
        ("lift", np.float64),
    ],
    align=True,
)
DEFAULTS = {
    "avoids": True,
    "leader": NOBODY,
    "yields_to": NOBODY,
    "ticket": math.inf,
    "rank": math.inf,
    "share": 1.0,
    "braking": 25.0,
    "climb": STEP_UP,
    "step_height": STEP_UP,
    **dict.fromkeys(("walk_speed", "run_speed", "crouch_speed", "swim_speed"), 4.5),
}


@inline
def is_under_way(agent: Any) -> bool:
    return bool(agent.is_active and agent.mode >= FOLLOWING)


@inline
def top_speed(agent: Any) -> float:
    runs = agent.running or agent.body_runs
    if agent.is_swimming:
        return float(agent.swim_speed * (1.5 if runs else 1.0))
    if agent.is_crouched:
        return float(agent.crouch_speed)
    return float(agent.run_speed if runs else agent.walk_speed)
