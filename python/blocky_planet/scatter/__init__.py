"""Spreads things that are not blocks over a planet's surface, and remembers which of them were taken."""

from blocky_planet.scatter.field import ScatterField, Spots
from blocky_planet.scatter.rule import ScatterRule, Water
from blocky_planet.scatter.streamer import ScatterStreamer, TileChange

__all__ = ["ScatterField", "ScatterRule", "ScatterStreamer", "Spots", "TileChange", "Water"]
