"""The height of the ground: continents, hills, mountains, dunes, mesas and craters."""

import math

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.terrain.noise import Field, chance, fractal, mix, ramp
from blocky_planet.terrain.simplex import stay_out_of_line
from blocky_planet.terrain.version1.presets import TerrainParameters
from blocky_planet.util.vec3 import dot, plus, scaled

_CONTINENTS = Field(0.0, 4, row=0)
_HILLS = Field(17.31, 2, row=1)
_RANGES = Field(34.62, 1, row=2)
_RIDGES = Field(51.93, 3, row=3)
_MOISTURE = Field(103.86, 2, row=6)
_DUNES = Field(121.17, 1, row=7)

DESERT_MOISTURE = -0.2
_MESA_STEP = 6.0
# The spacing of each size of crater, in metres.
_CRATER_SPACINGS = (150.0, 36.0, 15.0)


@inner
def _crater_height(world: TerrainParameters, up: Triple, spacing: float) -> float:
    """Bowls with raised rims, one to each cube of a lattice whose random point is near the surface."""
    point, height = scaled(up, world.sea_level / spacing), 0.0
    for cube in range(27):
        x = math.floor(point[0]) + cube // 9 - 1
        y = math.floor(point[1]) + cube // 3 % 3 - 1
        z = math.floor(point[2]) + cube % 3 - 1
        luck = mix(mix(mix(mix(world.noise.seed, int(spacing)), x), y), z)
        center = x + chance(luck, 0), y + chance(luck, 1), z + chance(luck, 2)
        distance = math.sqrt(dot(center, center))
        if abs(distance - world.sea_level / spacing) > 0.35:
            continue
        offset = plus(point, center, -world.sea_level / spacing / distance)
        radius = 0.2 + 0.22 * chance(luck, 3)
        out = math.sqrt(dot(offset, offset)) / radius
        profile = 0.13 * (1 - ramp(out, 1.0, 1.5)) - 0.46 * (1 - ramp(out, 0.4, 1.0))
        height += profile * radius * spacing
    return height


@inner
def _lunar_relief(world: TerrainParameters, up: Triple) -> tuple[float, float]:
    highlands = fractal(world.noise, up, 0.8 * world.continent_frequency, _MOISTURE)
    height = 1.5 + world.hill_height * highlands
    for spacing in _CRATER_SPACINGS:
        if spacing < world.sea_level:
            height += _crater_height(world, up, spacing)
    return height, highlands


@inline
def damp_air(world: TerrainParameters, up: Triple) -> float:
    """The moisture before the preset and the coast have their say. It is less towards the equator."""
    return fractal(world.noise, up, world.moisture_frequency, _MOISTURE) + 0.3 * (abs(up[1]) - 0.35)


@inline
def _earthly_relief(world: TerrainParameters, up: Triple) -> tuple[float, float]:
    noise, climate = world.noise, world.climate
    land = fractal(noise, up, world.continent_frequency, _CONTINENTS) + climate.land
    hills = fractal(noise, up, world.hill_frequency, _HILLS)
    if land < 0:
        depth = world.deepest * (0.9 * -land + 0.55 * ramp(-land, 0.04, 0.35))
        return hills * world.hill_height * 0.4 * ramp(-land, 0.0, 0.2) - depth, 0.0

    # On a dry planet, only the shores of its few lakes are green.
    moisture = damp_air(world, up)
    moisture += climate.wetness + max(-climate.wetness, 0.0) * (1 - ramp(land, 0.03, 0.17))
    inland = ramp(land, 0.01, 0.22)
    height = world.hill_height * (1.3 * land + (hills + 0.4) * inland)
    dunes = inland * (1 - ramp(moisture, DESERT_MOISTURE - 0.15, DESERT_MOISTURE))
    if dunes > 0:
        crest = 1 - 2.2 * abs(fractal(noise, up, world.sea_level / 26, _DUNES))
        height += dunes * (0.3 * world.hill_height * crest - 0.45 * height)
    ranges = fractal(noise, up, 1.4 * world.continent_frequency, _RANGES)
    mountains = ramp(land, 0.05, 0.3) * ramp(ranges, -0.08, 0.32)
    if mountains > 0:
        ridge = 1 - 1.7 * abs(fractal(noise, up, world.mountain_frequency, _RIDGES))
        rise = mountains * world.highest * 0.66 * climate.peaks * max(ridge, 0.0) * ridge
        if climate.mesas:
            steps = math.floor(rise / _MESA_STEP)
            rise = _MESA_STEP * (steps + ramp(rise / _MESA_STEP - steps, 0.55, 0.85))
        height += rise
    return height, moisture


@inner
def relief(world: TerrainParameters, up: Triple) -> tuple[int, float]:
    """The ground's height above sea level, and the moisture that helped to shape it."""
    stay_out_of_line()
    height, moisture = _lunar_relief(world, up) if world.climate.lunar else _earthly_relief(world, up)
    return min(max(math.floor(height + 0.75), -world.deepest), world.highest), moisture
