"""A game's own biomes, as a table that the survey of each column goes through."""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR, BlockLibrary
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.terrain.names import block_id, lucks_of
from blocky_planet.terrain.noise import Field, chance, fractal_alone, sample_fractal
from blocky_planet.terrain.rules import BUILT_IN_BIOMES, MOST_PLANTS, TREES, Biome, TerrainRules
from blocky_planet.terrain.simplex import Tables, stay_out_of_line
from blocky_planet.terrain.version1.presets import NO_TREE, TerrainParameters
from blocky_planet.util.arrays import Floats

KEEP = -2
"""In place of a block or a tree: the biome leaves it as it was."""
# The items of a row. Each range takes two, and each plant its block and the sum of the shares so far.
_NUMBER, _WITHIN, _TEMPERATURE, _MOISTURE, _HEIGHT = 0, 1, 2, 4, 6
_FREQUENCY, _SHIFT, _LEVEL, _COVER, _SOIL, _TREE, _DENSITY, _FIRST_KIND, _PLANT_COUNT, _PLANTS = range(8, 18)
_ROW_LENGTH = _PLANTS + 2 * MOST_PLANTS
_BUILT_IN, _KINDS = len(BUILT_IN_BIOMES), len(TREES)
_DRY_LAND = [name for name in BUILT_IN_BIOMES if not name.endswith("ocean")]
_PATCH_OCTAVES, _PATCH_SAMPLES = 2, 16
# How far a column's own luck moves the noise at a patch's border.
_FRAY = 0.03


class Column(NamedTuple):
    """The ground, the soil and the plants of one column of terrain.

    `ground` is a radius. `above` is the plant on dry ground, or the top block of the sea.

    `tree` is what would grow here, if the column were the site of one.
    """

    ground: int
    cover: int
    soil: int
    above: int
    tree: int
    biome: int


class Conditions(NamedTuple):
    """What a biome may ask of a column."""

    temperature: float
    moisture: float
    height: int
    is_wet: bool


def recolouring(rules: TerrainRules) -> list[Biome]:
    """The biomes that need trees of their own. Each gets a whole set of kinds, after the built-in set."""
    return [biome for biome in rules.biomes if biome.trunk or biome.leaves]


def plan_biomes(world: TerrainParameters, library: BlockLibrary, rules: TerrainRules) -> Floats:
    """Changes to built-in biomes come first, so that a new biome keeps what they made."""
    biomes = sorted(rules.biomes, key=lambda biome: not biome.is_built_in)
    table = np.zeros((len(biomes), _ROW_LENGTH))
    for row, biome in zip(table, biomes, strict=True):
        where, own_trees = f"the biome {biome.name!r}", recolouring(rules)
        within = [biome.name] if biome.is_built_in else set(biome.within or _DRY_LAND)
        row[_NUMBER] = rules.biome_names.index(biome.name)
        row[_WITHIN] = sum(1 << BUILT_IN_BIOMES.index(name) for name in within)
        row[_TEMPERATURE:_FREQUENCY] = *biome.temperature, *biome.moisture, *biome.height
        if biome.coverage < 1:
            row[_FREQUENCY:_COVER] = _plan_patches(world, biome)
        row[_COVER], row[_SOIL] = (_ground(library, name, where) for name in (biome.surface, biome.soil))
        row[_TREE] = TREES.index(biome.tree) if biome.tree in TREES else NO_TREE if biome.tree else KEEP
        row[_DENSITY] = biome.tree_density
        row[_FIRST_KIND] = _KINDS * (1 + own_trees.index(biome)) if biome in own_trees else KEEP
        row[_PLANT_COUNT], total = KEEP if biome.plants is None else len(biome.plants), 0.0
        for index, (name, share) in enumerate((biome.plants or {}).items()):
            total += share
            row[_PLANTS + 2 * index : _PLANTS + 2 * index + 2] = block_id(library, name, where), total
    return table


def _ground(library: BlockLibrary, name: str | None, where: str) -> int:
    if name is None:
        return KEEP
    if not library.solid[block := block_id(library, name, where)]:
        raise BlockyPlanetError(f"the surface and soil of {where} must be solid blocks, unlike {name!r}")
    return block


def _plan_patches(world: TerrainParameters, biome: Biome) -> tuple[float, float, float]:
    """The noise's frequency and shift, and the level that it passes on the wanted share of the land."""
    shift = 200 + lucks_of(0, "biome", [biome.name])[0] % 4099 * 0.061
    points = np.indices((_PATCH_SAMPLES,) * 3).reshape(3, -1).T * np.array([1.37, 1.61, 1.83])
    values = np.empty(len(points))
    sample_fractal(world.noise, np.ascontiguousarray(points), 1.0, Field(shift, _PATCH_OCTAVES), values)
    level = np.append(np.sort(values), np.inf)[int((1 - biome.coverage) * len(values))]
    return world.sea_level / biome.patch_size, shift, level


@inline
def _is_between(row: Floats, item: int, value: float) -> bool:
    return bool(row[item] <= value <= row[item + 1])


@inline
def _fits(tables: Tables, row: Floats, conditions: Conditions, up: Triple, luck: int) -> bool:
    if not (
        _is_between(row, _TEMPERATURE, conditions.temperature)
        and _is_between(row, _MOISTURE, conditions.moisture)
        and _is_between(row, _HEIGHT, float(conditions.height))
    ):
        return False
    if row[_FREQUENCY] == 0:
        return True
    noise = fractal_alone(tables, up, row[_FREQUENCY], Field(row[_SHIFT], _PATCH_OCTAVES, 0))
    return bool(noise + _FRAY * (chance(luck, 0) - 0.5) >= row[_LEVEL])


@inline
def _plant(row: Floats, draw: float) -> int:
    for index in range(int(row[_PLANT_COUNT])):
        if draw < row[_PLANTS + 2 * index + 1]:
            return int(row[_PLANTS + 2 * index])
    return AIR


@inner
def apply_biomes(
    biomes: Floats, tables: Tables, column: Column, conditions: Conditions, up: Triple, luck: int
) -> Column:
    stay_out_of_line()
    ground, cover, soil, above, tree, biome = column
    first_kind = 0
    for index in range(len(biomes)):
        row = biomes[index]
        if not (int(row[_WITHIN]) >> biome & 1 and _fits(tables, row, conditions, up, luck)):
            continue
        cover = cover if row[_COVER] == KEEP else int(row[_COVER])
        soil = soil if row[_SOIL] == KEEP else int(row[_SOIL])
        first_kind = first_kind if row[_FIRST_KIND] == KEEP else int(row[_FIRST_KIND])
        if not conditions.is_wet and row[_PLANT_COUNT] != KEEP:
            above = _plant(row, chance(luck, 2))
        if not conditions.is_wet and row[_TREE] != KEEP:
            tree = int(row[_TREE]) if chance(luck, 1) < row[_DENSITY] else NO_TREE
        biome = int(row[_NUMBER])
        if biome >= _BUILT_IN:
            break
    return Column(ground, cover, soil, above, tree if tree == NO_TREE else tree + first_kind, biome)
