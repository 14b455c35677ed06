"""The first terrain: continents, seas, beaches, hills, mountains and polar caps.

A seed must give the same blocks on every machine and in every release. So this uses only arithmetic that
IEEE 754 fixes to the last bit, and a change to its output belongs in a new version.
"""

import math
from typing import NamedTuple

import numpy as np
from opensimplex.internals import _init, _noise3

from blocky_planet.arrays import Blocks, Floats, Ints, Keys
from blocky_planet.blocks import AIR, BlockLibrary
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import column_direction
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, KEY_Y_MASK, chunk_size, first_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.jit import inner, kernel
from blocky_planet.settings import PlanetSettings

_SOIL_DEPTH = 4
# The cosine of the angle from a pole within which it is arctic: 28 degrees.
_ARCTIC = 0.883
# Shares of the highest peak.
_ROCK_LINE = 0.48
_SNOW_LINE = 0.68


class _Field(NamedTuple):
    """One use of the noise. Its shift makes it unrelated to the others."""

    shift: float
    octaves: int


_CONTINENTS = _Field(0.0, 4)
_HILLS = _Field(17.31, 2)
_RANGES = _Field(34.62, 1)
_RIDGES = _Field(51.93, 3)
_ROUGHNESS = _Field(69.24, 2)
_ICE_EDGE = _Field(86.55, 1)


class _Palette(NamedTuple):
    stone: int
    dirt: int
    grass: int
    sand: int
    water: int
    snow: int
    snowy_grass: int
    ice: int


class _Shape(NamedTuple):
    """Heights are in metres from sea level. A frequency is noise cells for each radian."""

    permutation: Ints
    gradients: Ints
    sea_level: int
    deepest: int
    highest: int
    hill_height: float
    continent_frequency: float
    mountain_frequency: float
    hill_frequency: float


class TerrainVersion1:
    """See `Terrain`."""

    def __init__(self, settings: PlanetSettings, layout: Layout, library: BlockLibrary) -> None:
        radius = settings.radius
        # These shares of the radius keep the ground inside the shell that holds sea level.
        deepest, highest = min(max(radius // 9, 2), 40), min(radius // 5, 88)
        permutation, gradients = _init(settings.seed)
        self._layout = layout
        self._palette = _Palette(*map(library.id_of, _Palette._fields))
        self._shape = _Shape(
            permutation,
            gradients,
            radius,
            deepest,
            highest,
            hill_height=min(highest / 3.6, 14.0),
            continent_frequency=max(1.7, radius / 600),
            mountain_frequency=max(2.5, radius / (1.6 * highest)),
            hill_frequency=max(3.0, radius / 30),
        )
        self.bottom = radius - deepest - _SOIL_DEPTH
        self.surface_bottom = self.bottom
        self.is_custom = False
        self.has_sea = True
        self.top = radius + highest
        self.core_block = self._palette.stone

    def generate(self, keys: Keys) -> Blocks:
        blocks = np.empty((len(keys), CHUNK_VOLUME), np.uint16)
        columns = np.empty((CHUNK * CHUNK, 4), np.int64)
        _generate(self._layout, self._shape, self._palette, keys, columns, blocks)
        return blocks

    def ground_radii(self, directions: Floats) -> Ints:
        radii = np.empty(len(directions), np.int64)
        _find_ground_radii(self._shape, directions, radii)
        return radii


@inner
def _noise(shape: _Shape, up: Triple, frequency: float, field: _Field) -> float:
    """Fractal noise on the sphere, mostly within 0.6 of zero."""
    total, weight = 0.0, 0.75
    for octave in range(field.octaves):
        shift = field.shift + 5.77 * octave
        x, y, z = up[0] * frequency + shift, up[1] * frequency - shift, up[2] * frequency + 0.5 * shift
        total += weight * _noise3(x, y, z, shape.permutation, shape.gradients)
        frequency *= 2.03
        weight *= 0.47
    return total


@inner
def _ramp(value: float, low: float, high: float) -> float:
    """Rises smoothly from 0 at `low` to 1 at `high`."""
    share = min(max((value - low) / (high - low), 0.0), 1.0)
    return share * share * (3 - 2 * share)


@inner
def _ground_height(shape: _Shape, up: Triple) -> int:
    land = _noise(shape, up, shape.continent_frequency, _CONTINENTS) - 0.025
    hills = _noise(shape, up, shape.hill_frequency, _HILLS)
    if land < 0:
        depth = shape.deepest * (0.9 * -land + 0.55 * _ramp(-land, 0.04, 0.35))
        height = hills * shape.hill_height * 0.4 * _ramp(-land, 0.0, 0.2) - depth
    else:
        height = shape.hill_height * (1.3 * land + (hills + 0.4) * _ramp(land, 0.01, 0.22))
        ranges = _noise(shape, up, 1.4 * shape.continent_frequency, _RANGES)
        mountains = _ramp(land, 0.05, 0.3) * _ramp(ranges, -0.08, 0.32)
        if mountains > 0:
            ridge = 1 - 1.7 * abs(_noise(shape, up, shape.mountain_frequency, _RIDGES))
            height += mountains * shape.highest * 0.66 * max(ridge, 0.0) * ridge
    return min(max(math.floor(height + 0.75), -shape.deepest), shape.highest)


@inner
def _survey(shape: _Shape, palette: _Palette, up: Triple) -> tuple[int, int, int, int]:
    """A column's ground radius, its top block, the soil under that, and the top block of its sea."""
    height = _ground_height(shape, up)
    roughness = _noise(shape, up, 1.5 * shape.hill_frequency, _ROUGHNESS)
    polar = abs(up[1]) - _ARCTIC + 0.06 * roughness
    if abs(polar) < 0.12:
        polar += 0.1 * _noise(shape, up, 3.0, _ICE_EDGE)
    altitude = height / max(shape.highest, 24) + 0.14 * roughness
    cover, soil = palette.grass, palette.dirt
    if height < 0:
        cover = palette.sand
    elif altitude > _ROCK_LINE:
        cover = palette.snow if polar > 0 or altitude > _SNOW_LINE else palette.stone
        soil = palette.stone
    elif polar > 0:
        cover = palette.snow if polar > 0.03 else palette.snowy_grass
    elif height < 1.2 + 2 * roughness and height < 0.2 * shape.highest:
        cover, soil = palette.sand, palette.sand
    return shape.sea_level + height, cover, soil, palette.ice if polar > 0.01 else palette.water


@kernel
def _generate(
    layout: Layout, shape: _Shape, palette: _Palette, keys: Keys, columns: Ints, blocks: Blocks
) -> None:
    for chunk in range(len(keys)):
        sector, shell, first_x, floor, first_z = first_cell(layout, keys[chunk])
        size_x, _, size_z = chunk_size(layout, keys[chunk])
        surveyed = chunk > 0 and keys[chunk] | KEY_Y_MASK == keys[chunk - 1] | KEY_Y_MASK
        for index in range(CHUNK * CHUNK):
            column = columns[index]
            if not surveyed:
                # Columns past the sector's edge repeat the last one, so a uniform chunk stays uniform.
                x, z = first_x + min(index >> 4, size_x - 1), first_z + min(index & 15, size_z - 1)
                up = column_direction(layout, sector, shell, x, z)
                column[0], column[1], column[2], column[3] = _survey(shape, palette, up)
            ground, sea = column[0] - floor, shape.sea_level - floor
            cover, soil, sea_cover = column[1], column[2], column[3]
            for y in range(CHUNK):
                earth = palette.stone if y < ground - _SOIL_DEPTH else soil if y < ground - 1 else cover
                above = palette.water if y < sea - 1 else sea_cover if y < sea else AIR
                blocks[chunk, index * CHUNK + y] = earth if y < ground else above


@kernel
def _find_ground_radii(shape: _Shape, directions: Floats, radii: Ints) -> None:
    for index in range(len(directions)):
        up = directions[index, 0], directions[index, 1], directions[index, 2]
        radii[index] = shape.sea_level + _ground_height(shape, up)
