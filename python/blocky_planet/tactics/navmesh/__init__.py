"""Cover's second source: an ordinary level, with a navigation mesh and colliders."""

from blocky_planet.tactics.navmesh.ground import LevelGround

__all__ = ["LevelGround"]
