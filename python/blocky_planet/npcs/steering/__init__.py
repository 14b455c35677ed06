"""Takes a crowd along its routes, and round one another."""

from blocky_planet.npcs.steering.orders import Notice, Order, Outcome, Steering

__all__ = ["Notice", "Order", "Outcome", "Steering"]
