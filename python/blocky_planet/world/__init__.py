"""A planet's blocks: storage, edits and rays."""

from blocky_planet.world.planet import Planet, RayHit

__all__ = ["Planet", "RayHit"]
