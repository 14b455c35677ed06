"""Gravity from the mass of a planet's blocks."""

from blocky_planet.mass.field import MassField, block_mass

__all__ = ["MassField", "block_mass"]
