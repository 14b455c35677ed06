"""Sky light and block light, worked out from the blocks alone."""

from blocky_planet.lighting.probe import light_at

__all__ = ["light_at"]
