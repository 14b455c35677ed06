"""What covers a column and grows on it, from its latitude, height and moisture."""

from typing import NamedTuple

from blocky_planet.blocks import AIR
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import column_direction
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.terrain.noise import Field, chance, fractal, mix, ramp
from blocky_planet.terrain.simplex import stay_out_of_line
from blocky_planet.terrain.version1.biome_rules import KEEP, Column, Conditions, apply_biomes
from blocky_planet.terrain.version1.presets import (
    CACTUS,
    ICE_SPIKE,
    NO_TREE,
    OAK,
    OUTCROP,
    PALM,
    PINE,
    Palette,
    TerrainParameters,
)
from blocky_planet.terrain.version1.relief import DESERT_MOISTURE, relief
from blocky_planet.terrain.version1.rock import bedrock
from blocky_planet.util.arrays import Floats

_ROUGHNESS = Field(69.24, 2, row=4)
_ICE_EDGE = Field(86.55, 1, row=5)

# Cold is the sine of the latitude, shifted by the climate, height and noise.
_ARCTIC = 0.883
_TAIGA = 0.62
# Shares of the highest peak.
_ROCK_LINE = 0.48
_SNOW_LINE = 0.68
# °C where cold is 0, and the fall for each unit of it. Water freezes where the arctic begins.
_HEAT, _COOLING = 30.0, 34.0
# In the order of BUILT_IN_BIOMES.
_OCEAN, _FROZEN_OCEAN, _BEACH, _DESERT, _MESA, _PLAINS, _FOREST, _PINEWOOD, _TUNDRA = range(9)
_ICE_CAP, _MOUNTAINS, _MARE, _HIGHLANDS = range(9, 13)


class Land(NamedTuple):
    """The shape of a column, before anything covers it.

    Built-in biomes go by `height`, and the game's by `true_height`. These differ only on ground that a
    terrain function made, which `is_bare`: the built-in biomes lay nothing on it.
    """

    height: int
    true_height: int
    moisture: float
    is_wet: bool
    is_bare: bool


class _Weather(NamedTuple):
    height: int
    altitude: float
    cold: float
    moisture: float
    roughness: float


@inline
def _tree(kind: int, density: float, luck: int) -> int:
    return kind if chance(luck, 1) < density else NO_TREE


@inline
def _meadow_plant(palette: Palette, weather: _Weather, luck: int) -> int:
    """Flowers gather in drifts of one colour."""
    draw = chance(luck, 2)
    if draw < 0.004 + 0.09 * ramp(abs(weather.roughness), 0.25, 0.45):
        return palette.red_flower if weather.roughness > 0 else palette.yellow_flower
    return palette.tall_grass if draw > 0.89 else AIR


@inline
def _land(world: TerrainParameters, weather: _Weather, luck: int) -> Column:
    palette, climate = world.palette, world.climate
    height, altitude, cold, moisture, roughness = weather
    ground = world.sea_level + height
    if climate.mesas and altitude > 0.7 * _ROCK_LINE:
        return Column(ground, bedrock(world, ground - 1), palette.sandstone, AIR, NO_TREE, _MESA)
    if altitude > _ROCK_LINE:
        cover = palette.snow if cold > _ARCTIC + 0.1 or altitude > _SNOW_LINE else palette.stone
        return Column(ground, cover, palette.stone, AIR, NO_TREE, _MOUNTAINS)
    forest = ramp(moisture, 0.0, 0.22)
    if cold > _ARCTIC + 0.3:
        spike = _tree(ICE_SPIKE, climate.spikes * ramp(roughness, 0.05, 0.35), luck)
        return Column(ground, palette.snow, palette.snow, AIR, spike, _ICE_CAP)
    if cold > _ARCTIC:
        cover = palette.snow if cold > _ARCTIC + 0.06 else palette.snowy_grass
        density = (0.04 + 0.5 * forest) * (1 - ramp(cold, _ARCTIC, _ARCTIC + 0.3))
        return Column(ground, cover, palette.dirt, AIR, _tree(PINE, density, luck), _TUNDRA)
    if height < 1.2 + 2 * roughness and height < 0.2 * world.highest:
        shore = palette.gravel if cold > _ARCTIC - 0.06 else palette.sand
        palms = climate.palms * (1 - ramp(cold, 0.25, 0.45)) if height > 0 else 0.0
        return Column(ground, shore, shore, AIR, _tree(PALM, palms, luck), _BEACH)
    if moisture + ramp(cold, _TAIGA - 0.15, _ARCTIC) < DESERT_MOISTURE:
        bush = palette.dead_bush if chance(luck, 2) < 0.012 else AIR
        return Column(ground, palette.sand, palette.sandstone, bush, _tree(CACTUS, 0.11, luck), _DESERT)
    kind = PINE if cold + 0.5 * altitude + 0.3 * chance(luck, 3) > _TAIGA + 0.3 else OAK
    if kind == OAK and chance(luck, 4) < 2 * (climate.palms - 0.1):
        kind = PALM
    plant = _meadow_plant(palette, weather, luck)
    biome = _PLAINS if forest < 0.5 else _PINEWOOD if cold + 0.5 * altitude > _TAIGA + 0.15 else _FOREST
    return Column(ground, palette.grass, palette.dirt, plant, _tree(kind, 0.025 + 0.7 * forest, luck), biome)


@inline
def _weather(world: TerrainParameters, up: Triple, land: Land, luck: int) -> _Weather:
    height, moisture = land.height, land.moisture
    roughness = fractal(world.noise, up, 1.5 * world.hill_frequency, _ROUGHNESS)
    altitude = height / max(world.highest, 24) + 0.14 * roughness
    cold = world.climate.zones * abs(up[1]) - world.climate.warmth + 0.06 * roughness
    if abs(cold - _ARCTIC) < 0.2:
        edge = 1 - ramp(abs(cold - _ARCTIC), 0.1, 0.2)
        cold += 0.1 * edge * fractal(world.noise, up, 3.0, _ICE_EDGE)
    # Each column's own luck frays the borders, so that biomes run into each other.
    fray = chance(luck, 0) - 0.5 if height >= 0 else 0.0
    return _Weather(height, altitude + 0.03 * fray, cold + 0.025 * fray, moisture + 0.05 * fray, roughness)


@inline
def _built_in(world: TerrainParameters, weather: _Weather, is_wet: bool, luck: int) -> Column:
    palette, ground = world.palette, world.sea_level + weather.height
    if world.climate.lunar:
        is_mare = weather.height < -1 or weather.moisture < -0.34
        cover = palette.basalt if is_mare else palette.clay if weather.height > 2 else palette.stone
        outcrop = _tree(OUTCROP, 0.08 if is_mare else 0.0, luck)
        return Column(ground, cover, palette.stone, AIR, outcrop, _MARE if is_mare else _HIGHLANDS)
    if not is_wet:
        return _land(world, weather, luck)
    bed = palette.sand
    if weather.cold > _ARCTIC - 0.06:
        bed = palette.gravel
    elif weather.height < -4 and abs(weather.roughness) > 0.36:
        bed = palette.clay
    if weather.cold > _ARCTIC + 0.01:
        return Column(ground, bed, bed, palette.ice, NO_TREE, _FROZEN_OCEAN)
    return Column(ground, bed, bed, palette.water, NO_TREE, _OCEAN)


@inline
def cover_land(
    world: TerrainParameters, biomes: Floats, place: tuple[int, int, int, int], up: Triple, land: Land
) -> tuple[Column, Conditions]:
    sector, _, x, z = place
    luck = mix(mix(world.noise.seed, sector), x << 20 | z)
    weather = _weather(world, up, land, luck)
    column = _built_in(world, weather, land.is_wet, luck)
    moisture = min(max(0.5 + weather.moisture, 0.0), 1.0)
    conditions = Conditions(_HEAT - _COOLING * weather.cold, moisture, land.true_height, land.is_wet)
    if land.is_bare:
        column = Column(column.ground, KEEP, KEEP, KEEP, NO_TREE, column.biome)
    if len(biomes):
        column = apply_biomes(
            biomes, (world.noise.permutation, world.noise.gradients), column, conditions, up, luck
        )
    return column, conditions


@inline
def preset_land(world: TerrainParameters, up: Triple) -> Land:
    height, moisture = relief(world, up)
    return Land(height, height, moisture, height < 0 and not world.climate.lunar, False)


@inline
def survey(
    layout: Layout, world: TerrainParameters, biomes: Floats, place: tuple[int, int, int, int]
) -> Column:
    """The column at (sector, shell, x, z). `biomes` is the table of biome_rules.py."""
    return survey_towards(world, biomes, place, column_direction(layout, *place))


@inner
def survey_towards(
    world: TerrainParameters, biomes: Floats, place: tuple[int, int, int, int], up: Triple
) -> Column:
    """Does the work of `survey` for a caller that already has the column's direction."""
    stay_out_of_line()
    return cover_land(world, biomes, place, up, preset_land(world, up))[0]
