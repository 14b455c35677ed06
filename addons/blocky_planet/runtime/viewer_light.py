"""The voxel light where a moving camera is, at no risk of stalling a frame."""

import math
from concurrent.futures import Future
from typing import Any

from blocky_planet.blocks import MAX_LIGHT
from blocky_planet.lighting import known_light_at, light_at
from godot import Vector3

_LONGEST_STEP = 8.0


class ViewerLight:
    def __init__(self) -> None:
        self._levels = MAX_LIGHT, 0
        self._point = math.inf, 0.0, 0.0
        self._finding: Future[Any] | None = None

    def levels_at(self, node: Any, eye: Vector3) -> tuple[int, int]:
        """Sky and block light. In a chunk whose light a worker is still finding, it gives the last answer."""
        planet, last, point = node.core, self._point, node.to_core(eye)
        self._point = point
        if math.hypot(*point) >= planet.grid.ceiling:
            self._levels = MAX_LIGHT, 0
            return self._levels
        address = planet.grid.address_at(point)
        if math.dist(point, last) > _LONGEST_STEP:
            self._levels = light_at(planet, address)
        elif known := known_light_at(planet, address):
            self._levels = known
        elif not self._finding or self._finding.done():
            self._finding = node._world().in_background(lambda: light_at(planet, address))
        return self._levels
