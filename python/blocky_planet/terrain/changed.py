"""The preset's terrain, as a user's function changes it."""

import numpy as np

from blocky_planet.grid.chunks import CHUNK
from blocky_planet.terrain.custom import blocks_at, tops_of
from blocky_planet.terrain.function import CheckedFunction, in_stacks, trial_directions
from blocky_planet.terrain.points import Source
from blocky_planet.terrain.rules import MAX_HEIGHT
from blocky_planet.terrain.version1 import NO_CLEARINGS, TerrainVersion1
from blocky_planet.terrain.version1.surveying import Survey
from blocky_planet.util.arrays import Blocks, Floats, Ints, Keys

_TRIAL_COLUMNS = 1021


class ChangedPreset:
    """See `Terrain`. Its biomes are the preset's, whatever the function does."""

    bottom = 0
    is_custom = is_layered = False

    def __init__(self, preset: TerrainVersion1) -> None:
        self.preset, self.core_block = preset, preset.core_block
        self.grid, self.library, self.rules = preset.grid, preset.library, preset.rules
        assert self.rules.function
        radius = preset.parameters.sea_level
        lowest, highest = getattr(self.rules.function, "terrain_heights", (-radius, preset.top - radius))
        asked = range(max(radius + lowest, 0), min(radius + highest, self.grid.ceiling - 1))
        source = Source(preset.surveyor, self.library, self.rules.biome_names)
        self.function = CheckedFunction(self.rules.function, source, asked)
        self.top = max(preset.top, asked.stop)
        # All over `surface_bottom` is drawn from afar, so that sinks only as far as the function digs.
        self.surface_bottom = max(radius - MAX_HEIGHT, 0)
        ground, columns = self._find_ground(trial_directions(_TRIAL_COLUMNS))
        is_dug = ground.min() < preset.ground_limits[0]
        self.surface_bottom = min(preset.surface_bottom, max(int(ground.min()) - CHUNK * bool(is_dug), 0))
        self.ground_limits = self.surface_bottom, self.top
        self.has_sea = bool(self.library.water_level[columns].any())

    def generate(self, keys: Keys, clearings: Floats = NO_CLEARINGS) -> Blocks:
        def fill(stacks: Keys, directions: Floats, layers: range) -> Blocks:
            chunks = self.preset.generate(stacks.ravel(), clearings).reshape(*stacks.shape, -1, CHUNK)
            columns = np.ascontiguousarray(chunks.swapaxes(1, 2)).reshape(len(directions), len(layers))
            self.function.paint(directions, layers, columns)
            return columns

        return in_stacks(self.grid, keys, fill)

    def ground_radii(self, directions: Floats) -> Ints:
        return self._find_ground(directions)[0]

    def survey(self, directions: Floats) -> Survey:
        survey, (ground, columns) = self.preset.survey(directions), self._find_ground(directions)
        above = blocks_at(columns, range(self.surface_bottom, self.top), ground)
        # Only the sea's ice is solid and lies on the ground.
        return survey._replace(
            ground=ground, is_wet=(self.library.water_level > 0)[above] | self.library.solid[above]
        )

    def columns(self, directions: Floats, layers: range, *, ores: bool = False) -> Blocks:
        blocks = self.preset.columns(directions, layers, ores=ores)
        self.function.paint(directions, layers, blocks)
        return blocks

    def _find_ground(self, directions: Floats) -> tuple[Ints, Blocks]:
        layers = range(self.surface_bottom, self.top)
        columns = self.preset.columns(directions, layers)
        is_ice = columns == self.preset.parameters.palette.ice
        is_ice &= np.array(layers) >= self.preset.ground_radii(directions)[:, None]
        self.function.paint(directions, layers, columns)
        is_ice &= columns == self.preset.parameters.palette.ice
        return tops_of(self.library.solid[columns] & ~is_ice, layers), columns
