"""Finds cover on any `Ground`, and keeps a store of it up to date."""

from blocky_planet.tactics.generation.field import CoverField
from blocky_planet.tactics.generation.hints import Hint
from blocky_planet.tactics.generation.pipeline import Bake, generate
from blocky_planet.tactics.generation.settings import CoverSettings
from blocky_planet.tactics.generation.watcher import PlanetWatcher

__all__ = ["Bake", "CoverField", "CoverSettings", "Hint", "PlanetWatcher", "generate", "warm_up"]


def warm_up() -> None:
    """Nothing to compile: the stages are numpy round the ground's own kernels."""
