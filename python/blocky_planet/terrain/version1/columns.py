"""The blocks along single columns, with no plants, trees or caves."""

from blocky_planet.blocks import AIR
from blocky_planet.grid.cells import Cell, cell_towards
from blocky_planet.grid.chunks import key_of_cell
from blocky_planet.grid.layout import Layout, shell_floor
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.terrain.noise import mix
from blocky_planet.terrain.version1.biomes import survey_towards
from blocky_planet.terrain.version1.presets import SOIL_DEPTH, TerrainParameters
from blocky_planet.terrain.version1.rock import _VEIN_FRINGE, _VEIN_HEART, _ore, bedrock
from blocky_planet.util.arrays import Blocks, Floats


@inline
def _ore_at(layout: Layout, world: TerrainParameters, cell: Cell) -> int:
    """Returns the ore that `sow_ores` puts in one block of rock, or else air."""
    _, shell, x, layer, z = cell
    y = (layer - shell_floor(layout, shell)) & 15
    cube = (x >> 2 & 3) << 4 | (z >> 2 & 3) << 2 | y >> 2
    luck = mix(mix(mix(world.noise.seed, key_of_cell(layout, cell)), 1), cube)
    ore = _ore(world, layer - (y & 3) + 3, luck)
    if ore == AIR:
        return AIR
    vein = _VEIN_HEART & (mix(luck, 1) | mix(luck, 2)) | _VEIN_FRINGE & mix(luck, 3) & mix(luck, 4)
    return ore if vein >> ((x & 3) << 4 | (z & 3) << 2 | y & 3) & 1 else AIR


@kernel
def fill_columns(
    layout: Layout,
    world: TerrainParameters,
    biomes: Floats,
    directions: Floats,
    floor: int,
    ores: bool,
    blocks: Blocks,
) -> None:
    sea = 0 if world.climate.lunar else world.sea_level
    for index in range(len(directions)):
        up = directions[index, 0], directions[index, 1], directions[index, 2]
        sector, shell, x, _, z = cell_towards(layout, up, world.sea_level)
        column = survey_towards(world, biomes, (sector, shell, x, z), up)
        has_soil = not (world.climate.mesas and column.soil == world.palette.sandstone)
        _, shell, x, _, z = cell_towards(layout, up, floor)
        for y in range(blocks.shape[1]):
            layer, block = floor + y, AIR
            if layer < column.ground - (SOIL_DEPTH if has_soil else 1):
                ore = _ore_at(layout, world, (sector, shell, x, layer, z)) if ores else AIR
                block = bedrock(world, layer) if ore == AIR else ore
            elif layer < column.ground:
                block = column.cover if layer == column.ground - 1 else column.soil
            elif layer < sea:
                block = column.above if layer == sea - 1 else world.palette.water
            blocks[index, y] = block
