"""Routes for NPCs, planned in the background: they crouch, swim and dig, and go as near as they can."""

from blocky_planet.tactics.routing.queue import RouteQueue
from blocky_planet.tactics.routing.route import Abilities, Move, Route

__all__ = ["Abilities", "Move", "Route", "RouteQueue"]
