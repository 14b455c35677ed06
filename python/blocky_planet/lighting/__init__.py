"""Sky light and block light, worked out from the blocks alone."""

from blocky_planet.lighting.probe import known_light_at, light_at, light_color_at

__all__ = ["known_light_at", "light_at", "light_color_at"]
