"""A planet's blocks: storage, edits and rays."""

from blocky_planet.world.many_rays import RayHits
from blocky_planet.world.planet import Planet, RayHit

__all__ = ["Planet", "RayHit", "RayHits"]
