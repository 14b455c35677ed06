"""Cuts the caves' shapes out of a chunk."""

from blocky_planet.arrays import Blocks, Floats, Ints
from blocky_planet.blocks import AIR
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import column_direction, corner_direction
from blocky_planet.grid.chunks import CHUNK, chunk_size, first_cell
from blocky_planet.grid.layout import Layout, shell_of_layer, shell_side
from blocky_planet.grid.sectors import dot, moved, scaled, wrap
from blocky_planet.jit import inline, inner
from blocky_planet.terrain.noise import Field, chance, fractal, mix, ramp
from blocky_planet.terrain.version1.presets import SOIL_DEPTH, World
from blocky_planet.terrain.version1.relief import relief
from blocky_planet.terrain.version1.rock import GROUND, SEAL
from blocky_planet.terrain.version1.tunnels import (
    END,
    END_RADIUS,
    FLOOR,
    HEART,
    KIND,
    LINING,
    SPIKE,
    START,
    START_RADIUS,
    SWELL,
    length,
)

_WALLS = Field(138.48, 1)
# Noise is sampled at every fourth block, and only in chunks that hold a cave.
LATTICE_SIDE = 5
UNKNOWN_SEAL = -1
_SIDES = ((0, 0), (1, 0), (-1, 0), (0, 1), (0, -1))


@inline
def gap_to(shape: Floats, point: Triple) -> float:
    """How far a point is outside a shape, before noise widens that."""
    start = shape[START], shape[START + 1], shape[START + 2]
    along = moved((shape[END], shape[END + 1], shape[END + 2]), start, -1.0)
    offset = moved(point, start, -1.0)
    share = min(max(dot(offset, along) / (dot(along, along) + 1e-9), 0.0), 1.0)
    radius: float = shape[START_RADIUS] + share * (shape[END_RADIUS] - shape[START_RADIUS])
    return length(moved(offset, along, -share)) - radius


@inner
def is_near_cave(shapes: Floats, point: Triple) -> bool:
    """Whether the block round a point may have been cut away."""
    for index in range(len(shapes)):  # noqa: SIM110
        if gap_to(shapes[index], point) < SWELL:
            return True
    return False


@inner
def _sample_lattice(layout: Layout, world: World, key: int, lattice: Floats) -> None:
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    side = shell_side(layout, shell)
    for x in range(LATTICE_SIDE):
        for z in range(LATTICE_SIDE):
            up = corner_direction(
                layout, sector, shell, min(first_x + 4 * x, side), min(first_z + 4 * z, side)
            )
            for y in range(LATTICE_SIDE):
                lattice[x, z, y] = fractal(world.noise, scaled(up, floor + 4.0 * y), 0.13, _WALLS)


@inner
def _wall_noise(lattice: Floats, x: int, z: int, y: int) -> float:
    total = 0.0
    for corner in range(8):
        high_x, high_z, high_y = corner >> 2, corner >> 1 & 1, corner & 1
        # In eighths of a lattice step, from the opposite corner to the block's centre.
        weight = abs(2 * (x & 3) - 7 + 8 * high_x) * abs(2 * (z & 3) - 7 + 8 * high_z)
        weight *= abs(2 * (y & 3) - 7 + 8 * high_y)
        total += weight * lattice[(x >> 2) + high_x, (z >> 2) + high_z, (y >> 2) + high_y]
    return total / 512


@inner
def _seal(layout: Layout, world: World, place: tuple[int, int, int, int]) -> int:
    """The layer from which a column holds back the sea, in itself or beside it."""
    sector, shell, x, z = place
    lowest = world.sea_level
    if world.climate.lunar or shell != shell_of_layer(layout, world.sea_level):
        return lowest
    for step_x, step_z in _SIDES:
        other, other_x, other_z = wrap(sector, shell_side(layout, shell), x + step_x, z + step_z)
        height = relief(world, column_direction(layout, other, shell, other_x, other_z))[0]
        if height < 0:
            lowest = min(lowest, world.sea_level + height - 1)
    return lowest


@inner
def carve(
    layout: Layout, world: World, key: int, shapes: Floats, columns: Ints, lattice: Floats, blocks: Blocks
) -> None:
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    size_x, size_y, size_z = chunk_size(layout, key)
    luck, crystal = mix(mix(world.noise.seed, key), 3), world.palette.crystal
    is_sampled = False
    for x in range(size_x):
        for z in range(size_z):
            up = column_direction(layout, sector, shell, first_x + x, first_z + z)
            column, run = columns[x << 4 | z], x << 8 | z << 4
            for kind in range(HEART + 1):
                for index in range(len(shapes)):
                    shape = shapes[index]
                    if shape[KIND] != kind or gap_to(shape, scaled(up, floor + 8.0)) > CHUNK / 2 + 4:
                        continue
                    for y in range(min(size_y, column[GROUND] - floor)):
                        layer = floor + y
                        gap = max(gap_to(shape, scaled(up, layer + 0.5)), 4 * (shape[FLOOR] - layer - 0.5))
                        if gap >= SWELL + LINING:
                            continue
                        if kind in (SPIKE, HEART):
                            blocks[run + y] = crystal if gap < 0 else blocks[run + y]
                            continue
                        if world.sea_level - world.deepest - 1 <= layer < world.sea_level:
                            if column[SEAL] == UNKNOWN_SEAL:
                                column[SEAL] = _seal(layout, world, (sector, shell, first_x + x, first_z + z))
                            if layer >= column[SEAL]:
                                continue
                        if not is_sampled:
                            _sample_lattice(layout, world, key, lattice)
                            is_sampled = True
                        noise = _wall_noise(lattice, x, z, y)
                        gap -= SWELL * ramp(noise, -0.35, 0.35)
                        if gap < 0:
                            blocks[run + y] = AIR
                        elif gap < LINING and blocks[run + y] != AIR and layer < column[GROUND] - SOIL_DEPTH:
                            glitter = 0.004 + 0.2 * ramp(-noise, 0.25, 0.45)
                            blocks[run + y] = crystal if chance(luck, run + y) < glitter else blocks[run + y]
