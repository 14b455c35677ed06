"""Colliders as triangles. They are all of an ordinary level's obstacles, and the props on a planet."""

from blocky_planet.tactics.colliders.props import Prop, PropSet

__all__ = ["Prop", "PropSet"]
