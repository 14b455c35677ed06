"""Walking on a planet: rays, the walkable surface and its edges, paths and floods."""

from blocky_planet.tactics.walking.planet_ground import PlanetGround, warm_up

__all__ = ["PlanetGround", "warm_up"]
