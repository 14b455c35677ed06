"""Cover's second source: an ordinary level, with navigation meshes and colliders."""

from blocky_planet.tactics.navmesh.ground import LevelGround
from blocky_planet.tactics.navmesh.navigation import Agent, Link, Navigation, Region

__all__ = ["Agent", "LevelGround", "Link", "Navigation", "Region"]
