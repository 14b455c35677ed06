"""How a body walks on blocks. Bodies of nearly one size walk alike, and so share what was surveyed."""

import math
from functools import lru_cache
from typing import NamedTuple

from blocky_planet.tactics.body import RADIUS, Body, checked_body

# Sizes from the engine are float32, so a round one may be a hair too large or too small.
_HAIR = 1e-4
_NARROWEST_BLOCK = 0.5
_MOST_LIFT = 8


class Gait(NamedTuple):
    """A body as blocks see it. All but its radius and its height, which only props feel, count blocks."""

    radius: float
    height: float
    headroom: int
    step: int
    drop: int
    lift: int
    """How far above the floor under its middle a wide body may rest, on the blocks beside it."""
    is_wide: bool
    """Whether it may reach past the block that it stands on."""

    @property
    def body(self) -> Body:
        return Body(self.height, self.radius)


@lru_cache(maxsize=1024)
def gait_of(body: Body) -> Gait:
    """Rounds the radius up to 5 cm, and the height to 20 cm."""
    body = checked_body(**body._asdict())
    radius, height = math.ceil(body.radius * 20 - _HAIR) / 20, math.ceil(body.height * 5 - _HAIR) / 5
    step, drop, is_wide = int(body.step_height + _HAIR), int(body.max_drop + _HAIR), radius > RADIUS
    lift = min(max(drop, step * math.ceil(radius / _NARROWEST_BLOCK)), _MOST_LIFT) if is_wide else 0
    return Gait(radius, height, math.ceil(height), step, drop, lift, is_wide)
