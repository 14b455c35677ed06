"""Cuts the caves' shapes out of a chunk."""

import math

from blocky_planet.arrays import Blocks, Floats, Ints
from blocky_planet.blocks import AIR
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import column_direction, corner_direction
from blocky_planet.grid.chunks import CHUNK, chunk_size, first_cell
from blocky_planet.grid.layout import Layout, shell_of_layer, shell_side
from blocky_planet.grid.sectors import dot, moved, scaled, wrap
from blocky_planet.jit import inline, inner, unsigned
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
    ROOM,
    SPIKE,
    START,
    START_RADIUS,
    SWELL,
    TUNNEL,
    length,
)

_WALLS = Field(138.48, 1)
# Noise is sampled at every fourth block, and only beside a cave's wall.
_LATTICE_SIDE = 5
_COLUMNS = CHUNK * CHUNK
# The working room has that lattice, then by column the x, y and z of up, and the two ends of a span.
_UP = _LATTICE_SIDE**3
_LOW, _HIGH, CARVING_ROOM = (_UP + part * _COLUMNS for part in (3, 4, 5))
# Far more than rounding can amount to, so that no short cut changes a block.
_SLACK = 1e-3
_LEAST_GLITTER, _MORE_GLITTER = 0.004, 0.2
_UNTOUCHED = -1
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
def _sample_wall(layout: Layout, world: World, key: int, x: int, z: int, y: int) -> float:
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    side = shell_side(layout, shell)
    up = corner_direction(layout, sector, shell, min(first_x + 4 * x, side), min(first_z + 4 * z, side))
    return fractal(world.noise, scaled(up, floor + 4.0 * y), 0.13, _WALLS)


@inline
def _wall_noise(layout: Layout, world: World, key: int, lattice: Floats, block: int) -> float:
    x, z, y = block >> 8, block >> 4 & 15, block & 15
    total = 0.0
    for corner in range(8):
        high_x, high_z, high_y = corner >> 2, corner >> 1 & 1, corner & 1
        at_x, at_z, at_y = (x >> 2) + high_x, (z >> 2) + high_z, (y >> 2) + high_y
        point = unsigned((at_x * _LATTICE_SIDE + at_z) * _LATTICE_SIDE + at_y)
        if math.isnan(lattice[point]):
            lattice[point] = _sample_wall(layout, world, key, at_x, at_z, at_y)
        # In eighths of a lattice step, from the opposite corner to the block's centre.
        weight = abs(2 * (x & 3) - 7 + 8 * high_x) * abs(2 * (z & 3) - 7 + 8 * high_z)
        weight *= abs(2 * (y & 3) - 7 + 8 * high_y)
        total += weight * lattice[point]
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
def _find_spans(shape: Floats, room: Floats) -> None:
    """Notes for each column two radii outside which a shape cannot affect it, and errs on the wide side.

    Most columns miss most shapes. This finds them with no branch, so it vectorises.
    """
    start, end = (
        (shape[START], shape[START + 1], shape[START + 2]),
        (shape[END], shape[END + 1], shape[END + 2]),
    )
    along = moved(end, start, -1.0)
    reach = max(shape[START_RADIUS], shape[END_RADIUS]) + _SLACK
    if shape[KIND] == ROOM or shape[KIND] == TUNNEL:
        reach += SWELL + LINING
    for column in range(_COLUMNS):
        up = room[_UP + column], room[_UP + _COLUMNS + column], room[_UP + 2 * _COLUMNS + column]
        height, rise = dot(start, up), dot(along, up)
        # Seen down the column, which is then a point.
        offset, run = moved(start, up, -height), moved(along, up, -rise)
        nearest = moved(offset, run, min(max(-dot(offset, run) / (dot(run, run) + 1e-12), 0.0), 1.0))
        spare = reach * reach - dot(nearest, nearest)
        half = math.sqrt(max(spare, 0.0))
        room[_LOW + column] = height + min(rise, 0.0) - half
        room[_HIGH + column] = height + max(rise, 0.0) + half if spare > 0 else -math.inf


@inline
def _cut(layout: Layout, world: World, key: int, room: Floats, place: tuple[int, float, bool]) -> int:
    """What a room or tunnel makes of a block: air, crystal or _UNTOUCHED. Noise is its last resort.

    `place` is the block's index, its gap to the shape, and whether it is deep enough for crystal.
    """
    block, gap, is_deep = place
    if gap < 0:
        return AIR
    draw = chance(mix(mix(world.noise.seed, key), 3), block) if is_deep else 1.0
    if gap > SWELL + _SLACK and draw > _LEAST_GLITTER + _MORE_GLITTER + _SLACK:
        return _UNTOUCHED
    noise = _wall_noise(layout, world, key, room, block)
    gap -= SWELL * ramp(noise, -0.35, 0.35)
    if gap < 0:
        return AIR
    glitters = gap < LINING and draw < _LEAST_GLITTER + _MORE_GLITTER * ramp(-noise, 0.25, 0.45)
    return world.palette.crystal if glitters else _UNTOUCHED


@inner
def _carve_shape(
    layout: Layout, world: World, key: int, shape: Floats, columns: Ints, room: Floats, blocks: Blocks
) -> None:
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    size_x, size_y, size_z = chunk_size(layout, key)
    is_crystal = shape[KIND] == SPIKE or shape[KIND] == HEART
    _find_spans(shape, room)
    for index in range(_COLUMNS):
        if room[_HIGH + index] < floor or index >> 4 >= size_x or index & 15 >= size_z:
            continue
        up = room[_UP + index], room[_UP + _COLUMNS + index], room[_UP + 2 * _COLUMNS + index]
        column = columns[index]
        roof = min(floor + size_y, column[GROUND], int(room[_HIGH + index] + 0.5))
        for layer in range(max(floor, int(room[_LOW + index] + 0.5)), roof):
            block = index * CHUNK + layer - floor
            if blocks[unsigned(block)] == AIR and not is_crystal:
                continue
            gap = max(gap_to(shape, scaled(up, layer + 0.5)), 4 * (shape[FLOOR] - layer - 0.5))
            if gap >= (0.0 if is_crystal else SWELL + LINING):
                continue
            if is_crystal:
                blocks[unsigned(block)] = world.palette.crystal
                continue
            if world.sea_level - world.deepest - 1 <= layer < world.sea_level:
                if column[SEAL] == UNKNOWN_SEAL:
                    place = sector, shell, first_x + (index >> 4), first_z + (index & 15)
                    column[SEAL] = _seal(layout, world, place)
                if layer >= column[SEAL]:
                    continue
            made = _cut(layout, world, key, room, (block, gap, layer < column[GROUND] - SOIL_DEPTH))
            if made != _UNTOUCHED:
                blocks[unsigned(block)] = made


@inner
def carve(
    layout: Layout, world: World, key: int, shapes: Floats, columns: Ints, room: Floats, blocks: Blocks
) -> None:
    """`room` is CARVING_ROOM numbers to work in."""
    sector, shell, first_x, _, first_z = first_cell(layout, key)
    size_x, _, size_z = chunk_size(layout, key)
    for point in range(_UP):
        room[point] = math.nan
    for index in range(_COLUMNS if len(shapes) else 0):
        x, z = first_x + min(index >> 4, size_x - 1), first_z + min(index & 15, size_z - 1)
        up = column_direction(layout, sector, shell, x, z)
        for axis in range(3):
            room[_UP + axis * _COLUMNS + index] = up[axis]
    for kind in range(HEART + 1):
        for index in range(len(shapes)):
            if shapes[index, KIND] == kind:
                _carve_shape(layout, world, key, shapes[index], columns, room, blocks)
