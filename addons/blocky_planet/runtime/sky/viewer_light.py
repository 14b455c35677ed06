"""Gives an Environment the light and the water of the place where the camera is."""

import math
from concurrent.futures import Future
from typing import Any

from addons.blocky_planet.runtime.sky import air
from addons.blocky_planet.runtime.sky.shaders import Lit
from blocky_planet.blocks import MAX_LIGHT
from blocky_planet.lighting import known_light_at, light_at, light_color_at
from godot import Environment, RenderingServer, Vector3

_LONGEST_STEP = 8.0
_WATER_FOG = Vector3(0.015, 0.17, 0.34)
_EYE_ADAPTATION_RATE = 6.0
# Changes in light that are too small to see.
_DAYLIGHT_DIGITS, _SETTLED = 3, 1e-4


class ViewerLight:
    """Adapts the ambient light and the fog as the camera goes into caves and under water."""

    def __init__(self) -> None:
        self.is_under_water = False
        self._ambient: Vector3 | None = None
        self._settled_in: object = None
        self._levels, self._lamp_color = (MAX_LIGHT, 0), air.LAMP_COLOR
        self._point = math.inf, 0.0, 0.0
        self._finding: Future[Any] | None = None

    def shine(
        self, environment: Environment, lit: Lit, eye: Vector3, daylight: float, seconds: float
    ) -> None:
        sky_level, lamp_level = self._levels_at(lit.planet, eye)
        self.is_under_water = lit.planet.is_in_water(eye)
        state = (
            environment,
            lit.air,
            sky_level,
            lamp_level,
            self._lamp_color,
            round(daylight, _DAYLIGHT_DIGITS),
            self.is_under_water,
        )
        if state == self._settled_in:
            return
        sky, lamp = air.brightness(sky_level / MAX_LIGHT), air.brightness(lamp_level / MAX_LIGHT)
        from_sky = air.NIGHT_AMBIENT.lerp(lit.air.day_ambient, daylight) * sky
        ambient = air.CAVE_AMBIENT + from_sky + self._lamp_color * lamp * (1 - 0.8 * daylight * sky)
        eased = -math.expm1(-_EYE_ADAPTATION_RATE * seconds)
        self._ambient = ambient if self._ambient is None else self._ambient.lerp(ambient, eased)
        self._settled_in = state if self._ambient.distance_to(ambient) < _SETTLED else None
        # Compatibility adds sunlight in sRGB, where the same ambient light would bleach a lit face.
        is_bleached = RenderingServer.get_current_rendering_method() == "gl_compatibility"
        environment.ambient_light_color = air.to_color(
            self._ambient * (1 - 0.6 * is_bleached * daylight * sky)
        )
        environment.fog_enabled = self.is_under_water
        environment.fog_light_color = air.to_color(_WATER_FOG * (0.06 + 0.94 * daylight * math.sqrt(sky)))

    def _levels_at(self, node: Any, eye: Vector3) -> tuple[int, int]:
        """Returns the sky light and the block light, or the last answer while a chunk is being lit."""
        planet, last, point = node.core, self._point, node.to_core(eye)
        self._point = point
        if math.hypot(*point) >= planet.grid.ceiling:
            self._levels = MAX_LIGHT, 0
            return self._levels
        address = planet.grid.address_at(point)
        has_jumped = math.dist(point, last) > _LONGEST_STEP
        if levels := light_at(planet, address) if has_jumped else known_light_at(planet, address):
            self._levels = levels
            if levels[1]:
                self._lamp_color = Vector3(*light_color_at(planet, address)) * max(air.LAMP_COLOR)
        elif not self._finding or self._finding.done():
            self._finding = node.runtime.data().in_background(lambda: light_at(planet, address))
        return self._levels
