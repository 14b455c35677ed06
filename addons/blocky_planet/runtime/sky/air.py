"""The air of each preset, and the numbers that the shaders take for it."""

from typing import NamedTuple

from blocky_planet.lighting import colors
from godot import Color, Vector3

NIGHT_AMBIENT = Vector3(0.055, 0.09, 0.19)
CAVE_AMBIENT = Vector3(0.02, 0.021, 0.028)
LAMP_COLOR = Vector3(*colors.LAMP_COLOR)


class Air(NamedTuple):
    """The density and the colours of a planet's atmosphere."""

    density: float
    zenith: Color
    horizon: Color
    dusk: Color

    @property
    def day_ambient(self) -> Vector3:
        """Shadows take a little of the sky's colour, and are deeper where there is no air."""
        share = min(self.density, 1.0)
        return (Vector3.ONE * 0.23 + linear(self.zenith.lerp(self.horizon, 0.5)) * 0.26 * share) * (
            0.7 + 0.3 * share
        )


PRESET_AIR = {
    "earth": Air(1.0, Color(0.24, 0.5, 0.93), Color(0.72, 0.86, 1.0), Color(1.0, 0.6, 0.34)),
    "desert": Air(1.1, Color(0.33, 0.56, 0.82), Color(0.98, 0.86, 0.68), Color(1.0, 0.5, 0.25)),
    "ice": Air(1.0, Color(0.3, 0.5, 0.84), Color(0.84, 0.93, 0.98), Color(1.0, 0.66, 0.62)),
    "ocean": Air(1.1, Color(0.15, 0.53, 0.95), Color(0.7, 0.93, 0.98), Color(1.0, 0.62, 0.42)),
    "moon": Air(0.0, Color.BLACK, Color.BLACK, Color.WHITE),
}


def linear(color: Color) -> Vector3:
    converted = color.srgb_to_linear()
    return Vector3(converted.r, converted.g, converted.b)


def to_color(light: Vector3) -> Color:
    return Color(light.x, light.y, light.z).linear_to_srgb()


def brightness(level: float) -> float:
    """Returns the brightness of a voxel light level from 0 to 1. The shaders use the same curve."""
    return level * level * (0.35 + 0.65 * level)
