"""The first terrain: continents, biomes, trees, ores and caves.

A seed must give the same blocks on every machine and in every release. So this uses only arithmetic that
IEEE 754 fixes to the last bit, and a change to its output belongs in a new version. Each chunk is a function
of its key alone.
"""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR, BlockLibrary
from blocky_planet.grid import Grid
from blocky_planet.grid.cells import corner_direction
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, KEY_Y_MASK, chunk_size, first_cell
from blocky_planet.grid.layout import Layout, shell_side
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain.noise import BATCH_ROOM, POINTS, begin_batch, in_batch
from blocky_planet.terrain.rules import TerrainRules
from blocky_planet.terrain.simplex import read_point
from blocky_planet.terrain.version1.biomes import survey_towards
from blocky_planet.terrain.version1.carving import (
    CARVING_ROOM,
    UNKNOWN_SEAL,
    carve,
    is_near_cave,
    list_directions,
)
from blocky_planet.terrain.version1.columns import fill_columns
from blocky_planet.terrain.version1.presets import SOIL_DEPTH, TerrainParameters, with_noise
from blocky_planet.terrain.version1.relief import relief
from blocky_planet.terrain.version1.rock import (
    ABOVE,
    COVER,
    GROUND,
    SEAL,
    SOIL,
    fill_rock,
    lay_surface,
    sow_ores,
)
from blocky_planet.terrain.version1.species import TREE_HEIGHT, Species, plan_species
from blocky_planet.terrain.version1.surveying import Survey, Surveyor
from blocky_planet.terrain.version1.trees import (
    MOST_TREES,
    TREE_LENGTH,
    WIDEST_SEARCH,
    build_trees,
    find_trees,
)
from blocky_planet.terrain.version1.tunnels import (
    KEPT_MOUTHS,
    MOST_JUNCTIONS,
    MOST_SHAPES,
    SHAPE_LENGTH,
    Caves,
    Cone,
    list_caves,
    list_entrances,
    plan_caves,
)
from blocky_planet.util.arrays import Blocks, Floats, Ints, Keys
from blocky_planet.util.vec3 import length, plus, scaled

NO_CLEARINGS = np.empty((0, 6))


class _Scratch(NamedTuple):
    columns: Ints
    cubes: Ints
    shapes: Floats
    trees: Ints
    carving: Floats
    noise: Floats
    mouths: Ints


class TerrainVersion1:
    """See `Terrain`."""

    bottom = 0
    is_custom = False
    is_layered = True

    def __init__(
        self, settings: PlanetSettings, grid: Grid, library: BlockLibrary, rules: TerrainRules
    ) -> None:
        self.grid, self.library, self.rules = grid, library, rules
        self.surveyor = Surveyor(settings, grid, library, rules)
        self.parameters = world = self.surveyor.parameters
        self.biomes = self.surveyor.biomes
        floors = (grid.shell_radii(shell)[0] for shell in range(grid.shell_count))
        self.caves = plan_caves(world, max(floor for floor in floors if floor <= settings.radius))
        self.species = plan_species(library, rules)
        self.surface_bottom = self.caves.surface_bottom
        self.ground_limits = settings.radius - world.deepest, settings.radius + world.highest
        # Only a game's own biomes have plants on the peaks.
        self.top = settings.radius + max(world.highest + bool(rules.biomes), world.tree_line + TREE_HEIGHT)
        self.core_block = world.palette.stone
        self.has_sea = not world.climate.lunar

    @property
    def preset(self) -> "TerrainVersion1":
        return self

    def generate(self, keys: Keys, clearings: Floats = NO_CLEARINGS) -> Blocks:
        """No tree grows in the `clearings`, which trees.py describes."""
        blocks = np.empty((len(keys), CHUNK_VOLUME), np.uint16)
        scratch = _Scratch(
            np.empty((CHUNK * CHUNK, SEAL + 1), np.int64),
            np.empty((MOST_JUNCTIONS, 3), np.int64),
            np.empty((MOST_SHAPES, SHAPE_LENGTH)),
            np.empty((MOST_TREES, TREE_LENGTH), np.int64),
            np.empty(CARVING_ROOM),
            np.empty(BATCH_ROOM),
            np.zeros((KEPT_MOUTHS, 2), np.int64),
        )
        _generate(
            self.grid.layout,
            self.parameters,
            self.caves,
            self.species,
            (keys, self.biomes, clearings),
            scratch,
            blocks,
        )
        return blocks

    def ground_radii(self, directions: Floats) -> Ints:
        radii = np.empty(len(directions), np.int64)
        _find_ground_radii(self.parameters, directions, radii)
        return radii

    def survey(self, directions: Floats) -> Survey:
        return self.surveyor.of_preset(directions)

    def columns(self, directions: Floats, layers: range, *, ores: bool = False) -> Blocks:
        blocks = np.empty((len(directions), len(layers)), np.uint16)
        fill_columns(self.grid.layout, self.parameters, self.biomes, directions, layers.start, ores, blocks)
        return blocks


@inner
def _cone_round(layout: Layout, key: int, margin: int, low: float, high: float) -> Cone:
    """Holds a chunk's columns, and `margin` more on each side."""
    sector, shell, x, _, z = first_cell(layout, key)
    size_x, _, size_z = chunk_size(layout, key)
    axis = corner_direction(layout, sector, shell + 1, 2 * x + size_x, 2 * z + size_z)
    spread = 0.0
    for corner in range(4):
        up = corner_direction(layout, sector, shell, x + (corner & 1) * size_x, z + (corner >> 1) * size_z)
        spread = max(spread, length(plus(up, axis, -1.0)))
    # No column is wider than 2 / side radians, and a tree's root may be in the coarser shell below.
    return Cone(axis, spread + 4.0 * margin / shell_side(layout, shell), low, high)


@inner
def _survey_columns(
    layout: Layout, world: TerrainParameters, biomes: Floats, key: int, entrances: Floats, scratch: _Scratch
) -> None:
    sector, shell, first_x, _, first_z = first_cell(layout, key)
    size_x, _, size_z = chunk_size(layout, key)
    room = scratch.noise
    list_directions(layout, key, room, POINTS)
    begin_batch(room)
    for index in range(CHUNK * CHUNK):
        # Columns past the sector's edge repeat the last one, so a uniform chunk stays uniform.
        x, z = first_x + min(index >> 4, size_x - 1), first_z + min(index & 15, size_z - 1)
        batched = with_noise(world, in_batch(world.noise, room, index))
        up, column = read_point(room, POINTS + index), scratch.columns[index]
        found = survey_towards(batched, biomes, (sector, shell, x, z), up)
        column[GROUND], column[COVER], column[SOIL], column[ABOVE], _, _ = found
        column[SEAL] = UNKNOWN_SEAL
        if (found.ground >= world.sea_level or world.climate.lunar) and found.above != AIR:
            soil = scaled(up, found.ground - 0.5)
            column[ABOVE] = AIR if is_near_cave(entrances, soil) else found.above


@kernel
def _generate(
    layout: Layout,
    world: TerrainParameters,
    caves: Caves,
    species: Species,
    wanted: tuple[Keys, Floats, Floats],
    scratch: _Scratch,
    blocks: Blocks,
) -> None:
    """Fills chunks. It works out entrances, columns and trees once for each stack of chunks."""
    keys, biomes, clearings = wanted
    columns, shapes = scratch.columns, scratch.shapes
    entered = surveyed = -1
    entrances = trees = highest_ground = 0
    for chunk in range(len(keys)):
        key, stack = keys[chunk], keys[chunk] | KEY_Y_MASK
        floor = first_cell(layout, key)[3]
        roof = floor + chunk_size(layout, key)[1]
        top_level = caves.lowest_radius + caves.top_level * caves.level_spacing
        if roof + CHUNK < top_level:
            entered, entrances = -1, 0
        elif entered != stack:
            cone = _cone_round(layout, key, WIDEST_SEARCH, 0.0, np.inf)
            entered, entrances = (
                stack,
                list_entrances(world, caves, shapes, (scratch.cubes, scratch.mouths), cone),
            )

        is_deep = roof <= world.sea_level - world.deepest - SOIL_DEPTH
        if is_deep:
            surveyed, highest_ground = -1, world.sea_level
            for index in range(CHUNK * CHUNK):
                columns[index, GROUND] = world.sea_level
        elif surveyed != stack:
            _survey_columns(layout, world, biomes, key, shapes[:entrances], scratch)
            trees = find_trees(layout, world, biomes, key, shapes[:entrances], clearings, scratch.trees)
            surveyed, highest_ground = stack, 0
            for index in range(CHUNK * CHUNK):
                highest_ground = max(highest_ground, columns[index, GROUND])

        if floor < highest_ground:
            fill_rock(world, floor, blocks[chunk])
            sow_ores(world, key, floor, blocks[chunk])
        if not is_deep:
            lay_surface(world, columns, floor, blocks[chunk])
            build_trees(layout, world, species, key, scratch.trees[:trees], blocks[chunk])
        if floor < highest_ground:
            cone = _cone_round(layout, key, 0, float(floor), float(roof))
            count = list_caves(world, caves, shapes, entrances, scratch.cubes, cone)
            carve(
                layout, world, key, shapes[:count], columns, (scratch.carving, scratch.noise), blocks[chunk]
            )


@kernel
def _find_ground_radii(world: TerrainParameters, directions: Floats, radii: Ints) -> None:
    for index in range(len(directions)):
        up = directions[index, 0], directions[index, 1], directions[index, 2]
        radii[index] = world.sea_level + relief(world, up)[0]
