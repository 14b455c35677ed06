"""Lets the engine walk a character over a planet's ramps, which are steep where blocks are narrow."""

import math
from typing import Any

from addons.blocky_planet.runtime.character.nearby_blocks import NearbyBlocks
from addons.blocky_planet.runtime.character.shape import CharacterShape
from blocky_planet.tactics.prisms import STEEPEST

_STEEPEST_ANGLE, _SLOPING = math.atan(STEEPEST), math.radians(20)
# A round foot is this far over a ramp at most.
_OVER, _SKIN = 0.35, 0.05


class Ramps:
    """It changes two of the body's settings while that is on a ramp, and puts them back afterwards."""

    def __init__(self, body: Any, shape: CharacterShape, blocks: NearbyBlocks) -> None:
        self._body, self._shape, self._blocks = body, shape, blocks
        self._usual: tuple[float, bool] | None = None

    @property
    def is_on_one(self) -> bool:
        return self._usual is not None

    def after_moving(self, is_walking: bool) -> None:
        body, up = self._body, self._body.up_direction
        is_on_wall, is_on_floor = body.is_on_wall(), body.is_on_floor()
        is_uneven = is_on_wall or (body.get_floor_angle(up) > _SLOPING if is_on_floor else is_walking)
        if not (self._blocks.planet and (is_uneven or self.is_on_one)):
            self.forget()
            return
        feet = body.global_position + up * self._shape.sole
        points = [feet + up * _SKIN, feet - up * _OVER]
        if is_on_wall or is_on_floor:
            outwards = (body.get_wall_normal() if is_on_wall else body.get_floor_normal()).slide(up)
            points.append(points[0] - outwards.normalized() * (self._shape.radius + _SKIN))
        if not any(map(self._blocks.is_ramp, points)):
            self.forget()
        elif not self.is_on_one:
            self._usual = body.floor_max_angle, body.floor_constant_speed
            body.floor_max_angle, body.floor_constant_speed = max(body.floor_max_angle, _STEEPEST_ANGLE), True
            if is_walking:
                body.apply_floor_snap()

    def forget(self) -> None:
        if self._usual:
            self._body.floor_max_angle, self._body.floor_constant_speed = self._usual
            self._usual = None
