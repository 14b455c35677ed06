"""The shape of the grid: projection, addresses, neighbours and the walk of a ray."""

from blocky_planet.grid.address import BlockAddress, Direction
from blocky_planet.grid.grid import Grid

__all__ = ["BlockAddress", "Direction", "Grid"]
