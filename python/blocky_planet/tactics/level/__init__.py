"""Cover's second source: an ordinary level, with a navigation mesh and colliders."""

from blocky_planet.tactics.level.ground import LevelGround
from blocky_planet.tactics.level.props import Prop, PropSet
from blocky_planet.tactics.level.warmup import warm_up

__all__ = ["LevelGround", "Prop", "PropSet", "warm_up"]
