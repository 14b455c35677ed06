"""Terrain from a user's function over arrays, in place of the preset."""

import numpy as np

from blocky_planet.blocks import AIR, BlockLibrary
from blocky_planet.grid import Grid
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain.function import CheckedFunction, in_stacks, trial_directions
from blocky_planet.terrain.points import Source
from blocky_planet.terrain.rules import TerrainRules
from blocky_planet.terrain.version1 import NO_CLEARINGS
from blocky_planet.terrain.version1.biome_rules import KEEP
from blocky_planet.terrain.version1.presets import SOIL_DEPTH
from blocky_planet.terrain.version1.species import tree_parts
from blocky_planet.terrain.version1.surveying import Survey, Surveyor
from blocky_planet.util.arrays import Blocks, Flags, Floats, Ints, Keys

_DEFAULT_HEIGHTS = (-32, 48)
_TRIAL_COLUMNS = 509


def tops_of(is_ground: Flags, layers: range) -> Ints:
    """The radius of the top of each column's highest ground. Under the layers, all is ground."""
    radii: Ints = np.where(
        is_ground.any(axis=1), layers.stop - is_ground[:, ::-1].argmax(axis=1), layers.start
    )
    return radii


def blocks_at(columns: Blocks, layers: range, radii: Ints) -> Blocks:
    """One block of each column. Above the layers, all is air."""
    found = columns[np.arange(len(columns)), np.minimum(radii, layers.stop - 1) - layers.start]
    return np.where(radii < layers.stop, found, AIR).astype(np.uint16)


class CustomTerrain:
    """See `Terrain`."""

    is_custom = is_layered = True
    preset = None

    def __init__(
        self, settings: PlanetSettings, grid: Grid, library: BlockLibrary, rules: TerrainRules
    ) -> None:
        assert rules.function
        self.grid, self.library, self.rules = grid, library, rules
        self._surveyor = Surveyor(settings, grid, library, rules)
        for biome in rules.biomes:
            tree_parts(library, 0, 0, biome)  # Refuses unknown blocks, even if no tree needs them.
        lowest, highest = getattr(rules.function, "terrain_heights", _DEFAULT_HEIGHTS)
        # Rays need a layer of air under the ceiling.
        self.top = min(max(settings.radius + highest, 1), grid.ceiling - 1)
        first_layer = min(max(settings.radius + lowest, 0), self.top - 1)
        source = Source(self._surveyor, library, rules.biome_names)
        self._function = CheckedFunction(rules.function, source, range(first_layer, self.top))
        # The stone's own top may be in view.
        self.bottom = self.surface_bottom = max(first_layer - 1, 0)
        self.ground_limits, self._layers = (self.bottom, self.top), range(self.bottom, self.top)
        self.core_block = library.id_of("stone")
        trial = self._bare_columns(trial_directions(_TRIAL_COLUMNS), self._layers)
        self.has_sea = bool(library.water_level[trial].any())

    def generate(self, keys: Keys, clearings: Floats = NO_CLEARINGS) -> Blocks:
        return in_stacks(self.grid, keys, lambda _, directions, layers: self.columns(directions, layers))

    def ground_radii(self, directions: Floats) -> Ints:
        return tops_of(self.library.solid[self._bare_columns(directions, self._layers)], self._layers)

    def survey(self, directions: Floats) -> Survey:
        return self._survey(directions, self._bare_columns(directions, self._layers))

    def columns(self, directions: Floats, layers: range, *, ores: bool = False) -> Blocks:
        shared = range(max(layers.start, self.bottom), min(layers.stop, self.top))
        if not (self.rules.biomes and shared):
            return self._bare_columns(directions, layers)
        # A biome lies on the highest ground, so the function is asked for all its layers.
        whole, blocks = self._bare_columns(directions, self._layers), self._blank(directions, layers)
        self._lay_biomes(self._survey(directions, whole), whole)
        source = whole[:, shared.start - self.bottom : shared.stop - self.bottom]
        blocks[:, shared.start - layers.start : shared.stop - layers.start] = source
        return blocks

    def _blank(self, directions: Floats, layers: range) -> Blocks:
        blocks = np.full((len(directions), len(layers)), AIR, np.uint16)
        blocks[:, : max(self._function.layers.start - layers.start, 0)] = self.core_block
        return blocks

    def _bare_columns(self, directions: Floats, layers: range) -> Blocks:
        blocks = self._blank(directions, layers)
        self._function.paint(directions, layers, blocks)
        return blocks

    def _survey(self, directions: Floats, columns: Blocks) -> Survey:
        ground = tops_of(self.library.solid[columns], self._layers)
        is_wet = self.library.water_level[blocks_at(columns, self._layers, ground)] > 0
        return self._surveyor.of_ground(directions, ground, is_wet, has_sea=self.has_sea)

    def _lay_biomes(self, survey: Survey, columns: Blocks) -> None:
        cover, soil, plant = survey.blocks
        for depth, blocks in enumerate((plant, cover, *[soil] * (SOIL_DEPTH - 1)), -1):
            radii, painted = survey.ground - 1 - depth, self._function.layers
            rows = np.flatnonzero((blocks != KEEP) & (radii >= painted.start) & (radii < painted.stop))
            places = rows, radii[rows] - self.bottom
            old = columns[places]
            fits = (old == AIR) | self.library.plant[old] if depth < 0 else self.library.solid[old]
            columns[places] = np.where(fits, blocks[rows], old)
