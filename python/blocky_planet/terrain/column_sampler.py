"""Adds the preset's trees and caves to single columns of untouched terrain, without making its chunks.

The caves lack the crystal that lines them, and the trees are rough.
"""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import cell_towards, column_direction, corner_direction
from blocky_planet.grid.layout import Layout, shell_floor, shell_side
from blocky_planet.grid.sectors import wrap
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.terrain import Terrain
from blocky_planet.terrain.noise import fractal, ramp
from blocky_planet.terrain.surface import CROWN, CROWN_HEIGHT, GROUND, SurfaceSampler
from blocky_planet.terrain.version1 import tunnels
from blocky_planet.terrain.version1.carving import _SIDES, _WALLS, _capsule, _gap_to
from blocky_planet.terrain.version1.presets import SOIL_DEPTH, TerrainParameters
from blocky_planet.terrain.version1.relief import relief
from blocky_planet.terrain.version1.tunnels import FLOOR, HEART, KIND, SPIKE, SWELL, Caves, Cone
from blocky_planet.util.arrays import Blocks, Floats, Ints
from blocky_planet.util.vec3 import dot, length, plus, scaled

# Caves are listed for so many columns a side, and so many layers, at once.
_TILE, _BAND = 8, 32


class _Scratch(NamedTuple):
    shapes: Floats
    cubes: Ints
    mouths: Ints


def plain_rock_top(terrain: Terrain) -> int:
    """Under this radius all columns are alike, but for caves and for what a game adds."""
    return max(terrain.surface_bottom - SOIL_DEPTH, 0)


def raise_trees(terrain: Terrain, directions: Floats, layers: range, blocks: Blocks) -> None:
    """Fills each column up to its crown with the crown's block, which suits ice spikes and outcrops best."""
    samples = SurfaceSampler(terrain).sample(directions, exact_trees=True)
    heights = np.array(layers) - samples[:, GROUND, None]
    inside = (heights >= 0) & (heights < samples[:, CROWN_HEIGHT, None])
    np.copyto(blocks, samples[:, CROWN, None].astype(np.uint16), where=inside)


def cut_caves(terrain: Terrain, directions: Floats, floors: Ints, blocks: Blocks) -> None:
    """Carves caves in patches of columns, given as directions[patch, x, z] and blocks[patch, x, z].

    Each patch's layers start at its own floor, and it must lie within one sector.
    """
    if preset := terrain.preset:
        scratch = _Scratch(
            np.empty((tunnels.MOST_SHAPES, tunnels.SHAPE_LENGTH)),
            np.empty((tunnels.MOST_JUNCTIONS, 3), np.int64),
            np.zeros((tunnels.KEPT_MOUTHS, 2), np.int64),
        )
        _cut_caves(terrain.grid.layout, preset.parameters, preset.caves, directions, floors, scratch, blocks)


@inline
def _up(patch: Floats, x: int, z: int) -> Triple:
    return patch[x, z, 0], patch[x, z, 1], patch[x, z, 2]


@kernel
def _cut_caves(
    layout: Layout,
    world: TerrainParameters,
    caves: Caves,
    directions: Floats,
    floors: Ints,
    scratch: _Scratch,
    blocks: Blocks,
) -> None:
    side, shapes = blocks.shape[1], scratch.shapes
    tiles = (side + _TILE - 1) // _TILE
    for task in range(len(floors) * tiles * tiles):
        patch, first_x, first_z = task // tiles**2, task // tiles % tiles * _TILE, task % tiles * _TILE
        end_x, end_z = min(first_x + _TILE, side), min(first_z + _TILE, side)
        ups, floor, roof = directions[patch], floors[patch], floors[patch] + blocks.shape[3]
        axis, spread = _up(ups, (first_x + end_x) // 2, (first_z + end_z) // 2), 0.0
        for x in range(first_x, end_x):
            for z in range(first_z, end_z):
                spread = max(spread, length(plus(_up(ups, x, z), axis, -1.0)))
        cone = Cone(axis, spread, float(floor), float(roof))
        entrances = tunnels.list_entrances(world, caves, shapes, (scratch.cubes, scratch.mouths), cone)
        for low in range(floor, roof, _BAND):
            high = min(low + _BAND, roof)
            cone = Cone(axis, spread, float(low), float(high))
            count = tunnels.list_caves(world, caves, shapes, entrances, scratch.cubes, cone)
            for kind in range(HEART + 1):
                for index in range(count):
                    if shapes[index, KIND] != kind:
                        continue
                    for x in range(first_x, end_x):
                        for z in range(first_z, end_z):
                            up, column = _up(ups, x, z), blocks[patch, x, z]
                            _cut_shape(layout, world, shapes[index], up, (floor, low, high), column)


@inner
def _swell(layout: Layout, world: TerrainParameters, up: Triple, layer: int) -> float:
    """How far noise widens a cave at one block. As in version1/carving.py, it is blended from a lattice."""
    sector, shell, x, _, z = cell_towards(layout, up, layer)
    side, y, noise = shell_side(layout, shell), layer - shell_floor(layout, shell), 0.0
    for corner in range(8):
        step_x, step_y, step_z = (
            4 * (corner >> 2) - x % 4,
            4 * (corner >> 1 & 1) - y % 4,
            4 * (corner & 1) - z % 4,
        )
        weight = (4 - abs(step_x - 0.5)) * (4 - abs(step_y - 0.5)) * (4 - abs(step_z - 0.5)) / 64
        direction = corner_direction(layout, sector, shell, min(x + step_x, side), min(z + step_z, side))
        noise += weight * fractal(world.noise, scaled(direction, float(layer + step_y)), 0.13, _WALLS)
    return SWELL * ramp(noise, -0.35, 0.35)


@inner
def _holds_back_the_sea(layout: Layout, world: TerrainParameters, up: Triple, layer: int) -> bool:
    """Whether a block is at or above the sea's bed, in its own column or one beside it."""
    if world.climate.lunar or not -world.deepest - 1 <= layer - world.sea_level < 0:
        return False
    sector, shell, x, _, z = cell_towards(layout, up, layer)
    for step_x, step_z in _SIDES:
        other, other_x, other_z = wrap(sector, shell_side(layout, shell), x + step_x, z + step_z)
        height = relief(world, column_direction(layout, other, shell, other_x, other_z))[0]
        if height < 0 and layer >= world.sea_level + height - 1:
            return True
    return False


@inline
def _cut_shape(
    layout: Layout,
    world: TerrainParameters,
    shape: Floats,
    up: Triple,
    layers: tuple[int, int, int],
    column: Blocks,
) -> None:
    """`layers` holds the column's floor, then the range to cut."""
    floor, low, high = layers
    capsule = start, along, start_radius, end_radius = _capsule(shape)
    middle = plus(start, along, 0.5)
    height, reach = dot(middle, up), length(along) / 2 + max(start_radius, end_radius) + SWELL
    spare = reach * reach - (dot(middle, middle) - height * height)
    if spare <= 0:
        return
    half = math.sqrt(spare)
    for layer in range(max(int(height - half), low), min(int(height + half) + 1, high)):
        gap = max(_gap_to(capsule, scaled(up, layer + 0.5)), 4 * (shape[FLOOR] - layer - 0.5))
        if gap >= SWELL or column[layer - floor] == world.palette.water:
            continue
        if shape[KIND] == SPIKE or shape[KIND] == HEART:
            if gap < 0:
                column[layer - floor] = world.palette.crystal
        elif column[layer - floor] != AIR:
            is_inside = gap < 0 or gap < _swell(layout, world, up, layer)
            if is_inside and not _holds_back_the_sea(layout, world, up, layer):
                column[layer - floor] = AIR
