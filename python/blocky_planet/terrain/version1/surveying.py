"""The ground, biome and climate along any directions, without making chunks."""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import BlockLibrary
from blocky_planet.grid import Grid
from blocky_planet.grid.cells import cell_towards, column_direction
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import kernel
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain.noise import ALONE, BATCH_ROOM, POINTS, begin_batch, in_batch
from blocky_planet.terrain.rules import TerrainRules
from blocky_planet.terrain.simplex import BATCH, read_point, write_point
from blocky_planet.terrain.version1.biome_rules import plan_biomes
from blocky_planet.terrain.version1.biomes import Land, cover_land, preset_land
from blocky_planet.terrain.version1.presets import TerrainParameters, plan_world, with_noise
from blocky_planet.terrain.version1.relief import damp_air
from blocky_planet.util.arrays import Flags, Floats, Ints, plain_floats
from blocky_planet.util.vec3 import load_row

# With fewer columns than this, a batch of noise costs more than it saves.
_SMALLEST_BATCH = 48
# Ground this high is no beach.
_INLAND = 4
_NO_GROUND = np.empty((0, 3), np.int64)


class Survey(NamedTuple):
    """An item for each direction.

    Attributes:
        ground: The radius of the top of the ground.
        biome: An index into the rules' `biome_names`.
        is_wet: Whether water lies on the ground.
        temperature: In °C.
        moisture: From 0 to 1.
        blocks: The biome's surface, soil and plant, (3, directions).
    """

    ground: Ints
    biome: Ints
    is_wet: Flags
    temperature: Floats
    moisture: Floats
    blocks: Ints


class Surveyor:
    """Each direction counts as the middle of its column at sea level, so that it agrees with the blocks."""

    def __init__(
        self, settings: PlanetSettings, grid: Grid, library: BlockLibrary, rules: TerrainRules
    ) -> None:
        self.parameters = plan_world(settings, library)
        self.biomes = plan_biomes(self.parameters, library, rules)
        self._layout = grid.layout

    def of_preset(self, directions: Floats) -> Survey:
        return self._survey(directions, _NO_GROUND)

    def of_ground(self, directions: Floats, ground: Ints, is_wet: Flags, *, has_sea: bool) -> Survey:
        """For ground that is not the preset's. Its `blocks` are KEEP where no biome of the game sets them."""
        heights = ground - self.parameters.sea_level
        is_inland = ~is_wet & ((heights < 0) | (not has_sea))
        seeming = np.where(is_inland, np.maximum(heights, _INLAND), heights)
        return self._survey(directions, np.stack([seeming, heights, is_wet], axis=1))._replace(ground=ground)

    def _survey(self, directions: Floats, own_ground: Ints) -> Survey:
        found, climate = np.empty((6, len(directions)), np.int64), np.empty((2, len(directions)))
        scratch = np.empty(BATCH_ROOM), np.empty((BATCH, 4), np.int64)
        _survey(
            self._layout,
            self.parameters,
            self.biomes,
            plain_floats(directions),
            own_ground,
            scratch,
            found,
            climate,
        )
        return Survey(found[0], found[1], found[2] > 0, climate[0], climate[1], found[3:])


@kernel
def _survey(
    layout: Layout,
    world: TerrainParameters,
    biomes: Floats,
    directions: Floats,
    own_ground: Ints,
    scratch: tuple[Floats, Ints],
    found: Ints,
    climate: Floats,
) -> None:
    room, places = scratch
    for first in range(0, len(directions), BATCH):
        count = min(BATCH, len(directions) - first)
        for member in range(count):
            sector, shell, x, _, z = cell_towards(
                layout, load_row(directions, first + member), world.sea_level
            )
            places[member, 0], places[member, 1], places[member, 2], places[member, 3] = sector, shell, x, z
            write_point(room, POINTS + member, column_direction(layout, sector, shell, x, z))
        for member in range(count, BATCH):
            write_point(room, POINTS + member, read_point(room, POINTS))
        begin_batch(room)
        for member in range(count):
            index, up = first + member, read_point(room, POINTS + member)
            batched = with_noise(
                world, in_batch(world.noise, room, member if count >= _SMALLEST_BATCH else ALONE)
            )
            if len(own_ground):
                own, moisture = own_ground[index], damp_air(batched, up) + world.climate.wetness
                land = Land(own[0], own[1], moisture, own[2] > 0, True)
            else:
                land = preset_land(batched, up)
            place = places[member, 0], places[member, 1], places[member, 2], places[member, 3]
            column, conditions = cover_land(batched, biomes, place, up, land)
            found[0, index], found[1, index], found[2, index] = column.ground, column.biome, land.is_wet
            found[3, index], found[4, index], found[5, index] = column.cover, column.soil, column.above
            climate[0, index], climate[1, index] = conditions.temperature, conditions.moisture
