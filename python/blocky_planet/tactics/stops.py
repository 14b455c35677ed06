"""The kinds of ray, and which of them an obstacle stops."""

from typing import cast

import numpy as np

# They are numpy's integers, since numba compiles a function anew for each plain constant that it is given.
SOLID, SIGHT, BULLETS, BOTH, EITHER = KINDS = cast(list[int], list(np.arange(5)))
"""A SOLID ray stops where a body would. BOTH stops only at what blocks sight and stops bullets too."""


def stops_of(*, solid: bool = True, sight: bool = True, bullets: bool = True) -> int:
    """A bit for each kind of ray that an obstacle stops."""
    stopped = solid, sight, bullets, sight and bullets, sight or bullets
    return sum(bool(is_stopped) << kind for kind, is_stopped in enumerate(stopped))


STOPS_ALL = stops_of()
