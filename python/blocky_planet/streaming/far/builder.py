"""The work of the far terrain's worker."""

import math

import numpy as np

from blocky_planet.grid.chunks import CHUNK
from blocky_planet.lighting.colors import LINEAR
from blocky_planet.streaming.far.edits import EditedSurface
from blocky_planet.streaming.far.patches import (
    BORDER,
    CELLS,
    TEXELS,
    Patch,
    Style,
    make_patch,
    sample_directions,
)
from blocky_planet.streaming.far.tree import unpack
from blocky_planet.terrain.surface import SurfaceSampler
from blocky_planet.util.arrays import Floats, Keys
from blocky_planet.world import World

# In metres. The finest texels are no wider than the first, and trees stand in their places up to the second.
_FINEST_TEXEL, _TREE_TEXEL = 2.0, 4.0


class PatchBuilder:
    """Builds patches of far terrain, with the planet's edits in them."""

    def __init__(self, planet: World, colors: Floats) -> None:
        self._planet = planet
        self._sampler = SurfaceSampler(planet.terrain)
        self.edits = EditedSurface(planet, self._sampler.kinds)
        self._widest_texel = planet.settings.radius * math.pi / 2 / TEXELS
        self.last_level = max(math.ceil(math.log2(self._widest_texel / _FINEST_TEXEL)), 0)
        # A skirt must reach under any neighbour, even the flat cells of a whole sector.
        hem = planet.terrain.surface_bottom * math.cos(math.pi / 2 / CELLS) - 1
        self._style, self._untinted, self._color_count = Style(colors, hem), colors, 0

    def build(self, key: int, layer: int) -> Patch:
        is_coarse = self._widest_texel / (1 << unpack(key)[0]) > _TREE_TEXEL
        directions = sample_directions(key)
        samples = self._sampler.sample(directions, exact_trees=not is_coarse)
        self.edits.apply(directions, samples)
        if (library := self._planet.library).color_count != self._color_count:
            self._color_count = library.color_count
            self._style = self._style._replace(colors=self._untinted * LINEAR[library.tints])
        return make_patch(key, layer, self._style, samples, is_coarse=is_coarse)

    def outdate(self, chunks: Keys, patches: Keys) -> Keys:
        """Takes note of changed chunks, and returns those of some patches that may show them."""
        stacks = self.edits.note(chunks)
        grid = self._planet.grid
        slopes = grid.layout.walls[::4]  # Those of the shell of sea level.
        levels = patches[:, None] >> 40
        touches = patches[:, None] >> 32 & 0xFF == stacks >> 56
        for patch_shift, chunk_shift in ((16, 32), (0, 16)):
            first = (stacks >> chunk_shift & 0xFFFF) * CHUNK
            low, high = (
                (np.arctan(slopes.take(wall, mode="clip")) * (2 / math.pi) + 0.5) * (1 << levels)
                for wall in (first, first + CHUNK)
            )
            start = patches[:, None] >> patch_shift & 0xFFFF
            touches &= (high > start - BORDER / TEXELS) & (low < start + 1 + BORDER / TEXELS)
        return np.compress(touches.any(axis=1), patches)
