"""Adds a game's ores and structures to any ground.

As with the presets, each block is a function of its place alone, by arithmetic that is the same on every
machine. Saves rest on that, so the output for given rules never changes.
"""

import numpy as np

from blocky_planet.blocks import AIR
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain.additions.boxes import chunk_boxes, column_boxes
from blocky_planet.terrain.additions.ores import Sower
from blocky_planet.terrain.additions.plans import plan_structures
from blocky_planet.terrain.additions.sites import SiteFinder
from blocky_planet.terrain.additions.stamping import stamp
from blocky_planet.terrain.names import lucks_of
from blocky_planet.terrain.protocol import Ground
from blocky_planet.terrain.version1 import TerrainVersion1
from blocky_planet.terrain.version1.surveying import Survey
from blocky_planet.util.arrays import Blocks, Floats, Ints, Keys


class ExtendedTerrain:
    """See `Terrain`. Its structures are no part of its ground."""

    is_layered = False

    def __init__(self, settings: PlanetSettings, ground: Ground) -> None:
        self.ground, self.grid, self.library, self.rules = ground, ground.grid, ground.library, ground.rules
        self.core_block, self.is_custom, self.has_sea = ground.core_block, ground.is_custom, ground.has_sea
        self.ground_limits = ground.ground_limits
        lucks = lucks_of(settings.seed, "ore", (ore.block for ore in self.rules.ores))
        self._sowers = [Sower(ground, ore, luck) for ore, luck in zip(self.rules.ores, lucks, strict=True)]
        self._plans = plans = plan_structures(settings.seed, ground)
        self._finder = SiteFinder(ground, plans, settings.radius)
        self.top = min(max([ground.top, *(plan.layers.stop for plan in plans)]), self.grid.ceiling - 1)
        self.surface_bottom = min([ground.surface_bottom, *(plan.lowest_in_view for plan in plans)])
        spans = [plan.layers for plan in plans] + [sower.layers for sower in self._sowers]
        self.bottom = min([ground.bottom, *(span.start for span in spans)])

    @property
    def preset(self) -> TerrainVersion1 | None:
        return self.ground.preset

    def generate(self, keys: Keys) -> Blocks:
        boxes = chunk_boxes(self.grid, keys)
        sites = self._finder.near(boxes, has_trees=bool(self.preset))
        blocks = self.ground.generate(keys, self._finder.clearings(sites))
        for sower in self._sowers:
            sower.sow(boxes, blocks)
        stamp(self.grid, self._plans, sites, boxes, blocks)
        return blocks

    def ground_radii(self, directions: Floats) -> Ints:
        return self.ground.ground_radii(directions)

    def survey(self, directions: Floats) -> Survey:
        return self.ground.survey(directions)

    def columns(self, directions: Floats, layers: range, *, ores: bool = False) -> Blocks:
        blocks = self.ground.columns(directions, layers, ores=ores)
        boxes = column_boxes(self.grid, directions, np.full(len(directions), layers.start), len(layers))
        for sower in self._sowers:
            sower.sow(boxes, blocks)
        stamp(self.grid, self._plans, self._finder.near(boxes), boxes, blocks)
        return blocks

    def sow_in_surface(self, directions: Floats, layers: Ints, blocks: Blocks) -> None:
        """Adds the ores to the top block of the ground in each direction, (directions, 1)."""
        for sower in self._sowers:
            if sower.ore.depth[0] == 0:
                sower.sow(column_boxes(self.grid, directions, layers, 1), blocks)

    def structures_along(self, directions: Floats, floors: Ints, height: int, narrowest: int = 0) -> Blocks:
        """Columns, each from its own floor, with nothing but the structures that are at least so wide."""
        blocks = np.full((len(directions), height if self._plans else 0), AIR, np.uint16)
        if self._plans:
            boxes = column_boxes(self.grid, directions, floors, height)
            stamp(self.grid, self._plans, self._finder.near(boxes, narrowest=narrowest), boxes, blocks)
        return blocks
