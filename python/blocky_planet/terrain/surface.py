"""What untouched terrain looks like from above, along any directions, without making its chunks."""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR
from blocky_planet.grid.cells import cell_towards
from blocky_planet.grid.layout import Layout, shell_side
from blocky_planet.jit.decorators import kernel
from blocky_planet.terrain import Terrain
from blocky_planet.terrain.additions import ExtendedTerrain
from blocky_planet.terrain.changed import ChangedPreset
from blocky_planet.terrain.noise import mix
from blocky_planet.terrain.version1.biomes import survey
from blocky_planet.terrain.version1.presets import NO_TREE, TerrainParameters
from blocky_planet.terrain.version1.species import SIZES, TREE_REACH, Species
from blocky_planet.util.arrays import Blocks, Flags, Floats, Ints

# The items of a sample. GROUND is the radius of the top of the COVER block. LEVEL is that of the water over
# it, or GROUND again. CROWN is the top block of a tree, or air, and CROWN_HEIGHT is measured from GROUND.
GROUND, COVER, LEVEL, CROWN, CROWN_HEIGHT, SAMPLE_LENGTH = range(6)
# As in version1/trees.py: each square plot of columns has one site for a tree.
_PLOT = 5
_NO_CROWNS = np.empty((0, 0, 0, 2), np.int64)
# In blocks. Where trees are inexact, a narrower structure would fall between the samples.
_NARROWEST_FROM_AFAR = 8


class Kinds(NamedTuple):
    """Flags, by block id, for the blocks that are solid and for those that are water."""

    solid: Flags
    water: Flags


class SurfaceSampler:
    """Samples the height and the top block of untouched terrain."""

    def __init__(self, terrain: Terrain) -> None:
        self._terrain = terrain
        self._crowns = _crowns_from_above(terrain.preset.species) if terrain.preset else _NO_CROWNS
        self.kinds = Kinds(terrain.library.solid, terrain.library.water_level > 0)

    def sample(self, directions: Floats, *, exact_trees: bool) -> Ints:
        """A sample for each unit vector. Inexact trees cost nothing, and are right only on average."""
        terrain, samples = self._terrain, np.zeros((len(directions), SAMPLE_LENGTH), np.int64)
        ground = terrain.ground if isinstance(terrain, ExtendedTerrain) else terrain
        if preset := ground.preset:
            _sample(
                preset.grid.layout,
                preset.parameters,
                preset.biomes,
                self._crowns,
                directions,
                exact_trees,
                samples,
            )
        if isinstance(ground, ChangedPreset):
            self._change(ground, directions, samples)
        elif not preset:
            self._look_down(ground.columns(directions, _surface_of(ground)), ground, samples)
        if isinstance(terrain, ExtendedTerrain):
            self._extend(terrain, directions, exact_trees, samples)
        return samples

    def _look_down(self, columns: Blocks, terrain: Terrain, samples: Ints) -> None:
        find_tops(self.kinds, columns, terrain.surface_bottom, samples)
        close_pits(terrain.surface_bottom, terrain.core_block, samples)

    def _change(self, terrain: ChangedPreset, directions: Floats, samples: Ints) -> None:
        """The function sees the top block of each tree too, so that it can fell or recolour those."""
        layers, trees = _surface_of(terrain), np.flatnonzero(samples[:, CROWN])
        tops = samples[trees, GROUND] + samples[trees, CROWN_HEIGHT]
        places = trees, np.minimum(tops, layers.stop) - 1 - layers.start
        columns = terrain.preset.columns(directions, layers)
        columns[places] = samples[trees, CROWN]
        terrain.function.paint(directions, layers, columns)
        crowns, columns[places], samples[:] = columns[places], AIR, 0
        self._look_down(columns, terrain, samples)
        heights = tops - samples[trees, LEVEL]
        stands = (heights > 0) & self.kinds.solid[crowns]
        samples[trees, CROWN], samples[trees, CROWN_HEIGHT] = crowns * stands, heights * stands

    def _extend(self, terrain: ExtendedTerrain, directions: Floats, is_fine: bool, samples: Ints) -> None:
        covers = samples[:, COVER, None].astype(np.uint16)
        terrain.sow_in_surface(directions, samples[:, GROUND] - 1, covers)
        samples[:, COVER] = np.where(self.kinds.solid[covers[:, 0]], covers[:, 0], samples[:, COVER])
        layers, tops = _surface_of(terrain), np.zeros_like(samples)
        floors = np.full(len(directions), layers.start)
        built = terrain.structures_along(
            directions, floors, len(layers), 0 if is_fine else _NARROWEST_FROM_AFAR
        )
        find_tops(self.kinds, built, layers.start, tops)
        shows = tops[:, GROUND] >= samples[:, GROUND]
        tops[:, LEVEL] = np.maximum(tops[:, LEVEL], samples[:, LEVEL])
        samples[shows] = tops[shows]


def _surface_of(terrain: Terrain) -> range:
    return range(terrain.surface_bottom, terrain.top)


def close_pits(floor: int, block: int, samples: Ints) -> None:
    """Gives a bottom to the samples in which `find_tops` found none."""
    is_open = samples[:, COVER] == AIR
    samples[is_open, GROUND], samples[is_open, COVER] = floor, block
    np.maximum(samples[:, LEVEL], samples[:, GROUND], out=samples[:, LEVEL])


@kernel
def find_tops(kinds: Kinds, columns: Blocks, floor: int, samples: Ints) -> int:
    """Looks down some layers of columns, and counts the samples that still lack a COVER. They start as 0."""
    lacking = 0
    for index in range(len(columns)):
        sample, y = samples[index], columns.shape[1]
        while sample[COVER] == AIR and y > 0:
            block = columns[index, y - 1]
            if kinds.solid[block] or kinds.water[block]:
                sample[LEVEL] = max(sample[LEVEL], floor + y)
            if kinds.solid[block]:
                sample[GROUND], sample[COVER] = floor + y, block
            y -= 1
        lacking += sample[COVER] == AIR
    return lacking


def _crowns_from_above(species: Species) -> Ints:
    """[shape, x, z] holds a height and a block."""
    width = 2 * TREE_REACH + 1
    crowns = np.zeros((len(species.starts) - 1, width, width, 2), np.int64)
    shapes = np.repeat(np.arange(len(crowns)), np.diff(species.starts))
    upwards = np.argsort(species.parts[:, 1], kind="stable")
    x, y, z, block, _ = species.parts[upwards].T
    crowns[shapes[upwards], x + TREE_REACH, z + TREE_REACH] = np.stack([y + 1, block], axis=1)
    return crowns


@kernel
def _sample(
    layout: Layout,
    world: TerrainParameters,
    biomes: Floats,
    crowns: Ints,
    directions: Floats,
    exact_trees: bool,
    samples: Ints,
) -> None:
    for index in range(len(directions)):
        up = directions[index, 0], directions[index, 1], directions[index, 2]
        sector, shell, x, _, z = cell_towards(layout, up, world.sea_level)
        column, sample = survey(layout, world, biomes, (sector, shell, x, z)), samples[index]
        sample[GROUND], sample[COVER], sample[LEVEL] = column.ground, column.cover, column.ground
        if column.ground < world.sea_level and not world.climate.lunar:
            sample[LEVEL] = world.sea_level
            if column.above == world.palette.ice:
                sample[GROUND], sample[COVER] = world.sea_level, column.above
            continue
        last, sector_luck = shell_side(layout, shell) - 1, mix(mix(world.noise.seed, 4), sector)
        for plot_x in range(max(x - TREE_REACH, 0) // _PLOT, min(x + TREE_REACH, last) // _PLOT + 1):
            for plot_z in range(max(z - TREE_REACH, 0) // _PLOT, min(z + TREE_REACH, last) // _PLOT + 1):
                luck = mix(sector_luck, plot_x << 20 | plot_z)
                root_x, root_z = plot_x * _PLOT + (luck & 3), plot_z * _PLOT + (luck >> 2 & 3)
                if max(abs(x - root_x), abs(z - root_z)) > TREE_REACH or max(root_x, root_z) > last:
                    continue
                site = (
                    survey(layout, world, biomes, (sector, shell, root_x, root_z)) if exact_trees else column
                )
                if site.tree == NO_TREE or site.ground > world.sea_level + world.tree_line:
                    continue
                shape = site.tree * SIZES + (luck >> 4) % SIZES
                crown = crowns[shape, x - root_x + TREE_REACH, z - root_z + TREE_REACH]
                height = site.ground + crown[0] - column.ground
                if crown[1] != AIR and height > sample[CROWN_HEIGHT]:
                    sample[CROWN], sample[CROWN_HEIGHT] = crown[1], height
