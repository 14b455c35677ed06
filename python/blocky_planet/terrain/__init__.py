"""What an untouched planet is made of. Each version of the generator is one self-contained module."""

from collections.abc import Callable
from typing import Any, Protocol

from blocky_planet.arrays import Blocks, Floats, Ints, Keys
from blocky_planet.blocks import BlockLibrary
from blocky_planet.grid import Grid
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain.version1 import TerrainVersion1

__all__ = ["Terrain", "TerrainFunction", "make_terrain"]

TerrainFunction = Callable[..., Any]


class Terrain(Protocol):
    """A generator. Its methods are pure, and are called from several threads at once."""

    bottom: int
    """Every layer under this radius is `core_block`."""
    top: int
    """Every layer from this radius up is air."""
    core_block: int
    surface_bottom: int
    """No untouched block under this radius sees the sky."""
    is_custom: bool
    """Whether a user's function makes it."""
    has_sea: bool

    def generate(self, keys: Keys) -> Blocks:
        """The blocks of each chunk, (chunks, 4096). Sorted keys share their columns' work."""

    def ground_radii(self, directions: Floats) -> Ints:
        """The radius of the top of the ground along each unit vector, under any water or ice."""


def make_terrain(
    settings: PlanetSettings, grid: Grid, library: BlockLibrary, function: TerrainFunction | None
) -> Terrain:
    return TerrainVersion1(settings, grid.layout, library)
