"""Characters as the rows of one array. All vectors are in global space."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from blocky_planet.jit.decorators import inline

# Who moves a character. One that is UNDECIDED has just arrived. A kernel moves one that is ON_BLOCKS. For one
# that is ON_FLOOR, a kernel chooses the velocity and the engine moves it. One ON_ITS_OWN steps itself.
FREE, UNDECIDED, ON_ITS_OWN, ON_FLOOR, ON_BLOCKS = range(5)
# The bits of `actions`. The last two are for ladders, and with both it steps off one.
JUMP, CROUCH, ASCEND, DESCEND = 1, 2, 4, 8
# The bits of `events`. With LEAVES, the row has not been stepped, and the character must step itself.
JUMPED, LANDED, SPLASHED, RESHAPED, LEAVES = 1, 2, 4, 8, 16
# The bits of `contacts`.
FLOOR, WALL, CEILING = 1, 2, 4
UNKNOWN = NOBODY = NO_SITE = -1
LONG_AGO = -(2**40)

SETTINGS = (
    *("walk_speed", "run_speed", "crouch_speed", "swim_speed", "acceleration", "air_acceleration"),
    *("max_speed", "jump_height", "jump_grace", "step_height", "crouch_height"),
)
SWITCHES = "running", "crouching", "thrusting", "descending"


def _columns(kind: Any, *names: str) -> list[tuple[str, Any]]:
    return [(name, kind) for name in names]


_VECTOR = np.float64, 3
CHARACTER = np.dtype(
    [
        *_columns(np.int64, "mode", "site", "layer", "mask", "events"),
        *_columns(_VECTOR, "position", "up", "forward", "velocity", "pull"),
        # Its shape. The sole is so far above its position.
        *_columns(np.float64, "radius", "sole", "height", "standing_height"),
        # Its controls. A drive counts only in the step `driven_in`.
        *_columns(np.float64, *SETTINGS),
        ("move_input", np.float64, 2),
        *_columns(_VECTOR, "drive_velocity", "drive_facing", "wish"),
        *_columns(np.int64, "actions", "driven_in"),
        # What a step leaves for the next. `shove` is the move by which others ask it to make way.
        *_columns(np.float64, "jump_asked_ago", "seconds_aloft", "left_to_climb", "seconds_jammed"),
        *_columns(np.float64, "offset", "last_offset", "offset_speed", "landing_speed", "splash_speed"),
        ("shove", *_VECTOR),
        # On a ramp, its rim holds it so far above the slope under its middle. The offset hides that.
        ("hover", np.float64),
        # What it touched in its last step, and what the engine was last told of that.
        *_columns(np.int64, "contacts", "wall_body", "told_contacts", "told_wall_body"),
        *_columns(_VECTOR, "wall_normal", "real_velocity", "told_wall_normal", "told_velocity", "told_up"),
        # Where and when it was last written to its node, looked for props, and asked for blocks.
        *_columns(_VECTOR, "written_at", "looked_from", "surveyed_from"),
        *_columns(np.int64, "looked_in", "warned_in", "surveyed_in"),
        # A script that overrides the step must have asked for it in the last one.
        ("called_in", np.int64),
        *_columns(np.bool_, "needs_calling", "can_process", "is_switched_on", "is_solid", "has_one_shape"),
        *_columns(np.bool_, *SWITCHES, "was_driven", "is_on_floor", "is_swimming", "is_crouched", "can_jump"),
        # One that is stirred may not rest. One that is unwritten differs from its node.
        *_columns(
            np.bool_,
            "is_stirred",
            "is_unwritten",
            "has_shoved",
            "has_props_ahead",
            "fits_the_kernel",
            "has_moving_company",
        ),
    ],
    align=True,
)
Characters = NDArray[Any]
Character = Any
"""One row."""


def new_characters(count: int) -> Characters:
    rows = np.zeros(count, CHARACTER)
    rows["site"], rows["jump_asked_ago"] = NO_SITE, np.inf
    rows["driven_in"] = rows["looked_in"] = rows["warned_in"] = rows["surveyed_in"] = LONG_AGO
    rows["surveyed_from"] = np.inf
    return rows


@inline
def is_due(me: Character) -> bool:
    """Whether a kernel is to step it now."""
    return me.mode >= ON_FLOOR and me.can_process and not me.events & LEAVES
