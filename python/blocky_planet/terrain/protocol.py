"""What every kind of terrain offers."""

from typing import Protocol

from blocky_planet.blocks import BlockLibrary
from blocky_planet.grid import Grid
from blocky_planet.terrain.rules import TerrainRules
from blocky_planet.terrain.version1 import TerrainVersion1
from blocky_planet.terrain.version1.surveying import Survey
from blocky_planet.util.arrays import Blocks, Floats, Ints, Keys


class Terrain(Protocol):
    """A generator. Its methods are pure, and are called from several threads at once."""

    grid: Grid
    library: BlockLibrary
    rules: TerrainRules
    bottom: int
    """Every layer under this radius is `core_block`. It is 0 if caves reach the centre."""
    surface_bottom: int
    """No untouched block under this radius sees the sky."""
    top: int
    """Every layer from this radius up is air."""
    ground_limits: tuple[int, int]
    """The least and the most that `ground_radii` can give."""
    core_block: int
    is_custom: bool
    """Whether a user's function makes it, in place of the preset."""
    is_layered: bool
    """Whether all its `columns` are alike under the soil."""
    has_sea: bool

    @property
    def preset(self) -> TerrainVersion1 | None:
        """The built-in terrain whose trees and caves it has."""

    def generate(self, keys: Keys) -> Blocks:
        """The blocks of each chunk, (chunks, 4096). Sorted keys share their columns' work."""

    def ground_radii(self, directions: Floats) -> Ints:
        """The radius of the top of the ground along each unit vector, under any sea, ice or tree."""

    def survey(self, directions: Floats) -> Survey:
        """The ground, biome and climate along each unit vector."""

    def columns(self, directions: Floats, layers: range, *, ores: bool = False) -> Blocks:
        """The blocks along each unit vector, (columns, layers), without the preset's plants, trees and caves.

        For the preset's `ores`, the layers must lie in one shell.
        """


class Ground(Terrain, Protocol):
    """Terrain that ores and structures can be added to."""

    def generate(self, keys: Keys, clearings: Floats = ...) -> Blocks:
        """None of the preset's trees grows in the `clearings`."""
