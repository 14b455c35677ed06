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
    """A body as blocks see it. Its whole numbers count blocks, and the others are metres."""

    radius: float
    height: float
    headroom: int
    step: int
    drop: int
    lift: int
    """How far above the floor under its middle a wide body may rest, on the blocks beside it."""
    is_wide: bool
    """Whether it may reach past the block that it stands on."""
    climb: float
    """The highest prop or shaped block that it steps onto."""
    fall: float
    """The deepest drop that it takes among shaped blocks."""
    swims: bool = False
    """If so, it has floors in deep water too, in the lowest layer from which its head is out."""
    bank: int = 0
    """From such a floor to the surface. Its steps out of the water are that much higher."""
    afloat: float = 0.0
    """How far above such a floor its feet are. It is less than half a layer either way."""
    opens_doors: bool = False
    climbs_ladders: bool = False

    @property
    def body(self) -> Body:
        return Body(self.height, self.radius)


@lru_cache(maxsize=1024)
def gait_of(body: Body) -> Gait:
    """Rounds the radius up to 5 cm, the height up to 20 cm, and a step or drop under 1 m down to 25 cm."""
    body = checked_body(**body._asdict())
    radius, height = math.ceil(body.radius * 20 - _HAIR) / 20, math.ceil(body.height * 5 - _HAIR) / 5
    step, drop, is_wide = int(body.step_height + _HAIR), int(body.max_drop + _HAIR), radius > RADIUS
    lift = min(max(drop, step * math.ceil(radius / _NARROWEST_BLOCK)), _MOST_LIFT) if is_wide else 0
    climb = float(step) or int(body.step_height * 4 + _HAIR) / 4
    fall = float(drop) or int(body.max_drop * 4 + _HAIR) / 4
    return Gait(radius, height, math.ceil(height), step, drop, lift, is_wide, climb, fall)
