"""The columns of blocks round one character, and how an upright cylinder meets them.

Points are measured from the planet's centre along the global axes, and heights are distances from there.
A column is the wedge between four planes through the centre, with a bit for each of its solid layers.
"""

import math
from typing import NamedTuple

from blocky_planet.blocks import FULL_WATER
from blocky_planet.character.swimming import SHINS
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell, cell_towards
from blocky_planet.grid.chunks import index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout, shell_floor, shell_side, wall_slope
from blocky_planet.grid.sectors import NO_SECTOR, wall_normal, wrap
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.npcs.motion.block_copies import SOLID, SOLID_ROW, Copies, index_of_key
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import dot, length, level, load_row, plus, scaled, store_row, unit

Axes = tuple[Triple, Triple, Triple]
"""A planet's own axes, in global space."""
ROUNDING = 1e-4
_MOST_RINGS = 4
MOST_COLUMNS = (2 * _MOST_RINGS + 1) ** 2
# The columns next to one may be this much narrower.
_NARROWING = 0.85
_MOST_PUSHES = 12
_LAST_BIT = 62


class Ground(NamedTuple):
    """A planet's blocks, and room for the columns of one patch."""

    layout: Layout
    copies: Copies
    axes: Axes
    walls: Floats
    solid: Ints


class Patch(NamedTuple):
    """Each column has four outward normals in `walls`. Bit 0 of its `solid` is the layer `base`."""

    walls: Floats
    solid: Ints
    size: int
    base: int


@inline
def into_planet(axes: Axes, vector: Triple) -> Triple:
    return dot(vector, axes[0]), dot(vector, axes[1]), dot(vector, axes[2])


@inline
def at_height(point: Triple, height: float) -> Triple:
    return scaled(point, height / length(point))


@inner
def _wall(ground: Ground, cell: Cell, face: int) -> Triple:
    """A face's outward normal. The faces are low x, high x, low z and high z."""
    sector, shell, x, _, z = cell
    slope = wall_slope(ground.layout, shell, (x if face < 2 else z) + (face & 1))
    own, axes = scaled(wall_normal(sector, face & 2, slope), 1.0 if face & 1 else -1.0), ground.axes
    return plus(plus(scaled(axes[0], own[0]), axes[1], own[1]), axes[2], own[2])


@inner
def _row_of(ground: Ground, key: int) -> int:
    """A chunk that has not been copied counts as solid."""
    index = index_of_key(ground.copies.keys, key)
    return ground.copies.rows[index] if index >= 0 else SOLID_ROW


@inner
def _solid_layers(ground: Ground, top: Cell, base: int) -> int:
    sector, shell, x, highest, z = top
    solid, last_key, row = 0, -1, 0
    for layer in range(highest, base - 1, -1):
        if layer < shell_floor(ground.layout, shell):
            shell, x, z = shell - 1, x >> 1, z >> 1
        cell = sector, shell, x, layer, z
        key = key_of_cell(ground.layout, cell)
        if key != last_key:
            last_key, row = key, _row_of(ground, key)
        if ground.copies.codes[row, index_of_cell(ground.layout, cell)] == SOLID:
            solid |= 1 << (layer - base)
    return solid


@inner
def _gap_to(walls: Floats, column: int, point: Triple) -> tuple[float, Triple]:
    """How far outside a column a point is, and the way out. The walls need not meet squarely."""
    normal_x, normal_z = load_row(walls, 4 * column), load_row(walls, 4 * column + 2)
    if dot(load_row(walls, 4 * column + 1), point) > dot(normal_x, point):
        normal_x = load_row(walls, 4 * column + 1)
    if dot(load_row(walls, 4 * column + 3), point) > dot(normal_z, point):
        normal_z = load_row(walls, 4 * column + 3)
    gap_x, gap_z, cosine = dot(normal_x, point), dot(normal_z, point), dot(normal_x, normal_z)
    along_x, along_z = gap_x - cosine * gap_z, gap_z - cosine * gap_x
    if along_x > 0 and along_z > 0:
        from_edge = scaled(plus(scaled(normal_x, along_x), normal_z, along_z), 1 / (1 - cosine * cosine))
        return length(from_edge), unit(from_edge, normal_x)
    return (gap_x, normal_x) if gap_x > gap_z else (gap_z, normal_z)


@inner
def gather(ground: Ground, point: Triple, reach: float, base: int, top: int) -> Patch:
    """The columns within reach of a point, as fine as at the layer `top`, or none if they are too many."""
    own = cell_towards(ground.layout, into_planet(ground.axes, point), top)
    sector, shell, x, _, z = own
    width_x = -dot(plus(_wall(ground, own, 0), _wall(ground, own, 1)), point)
    width_z = -dot(plus(_wall(ground, own, 2), _wall(ground, own, 3)), point)
    rings, size = int(reach / (_NARROWING * min(width_x, width_z))) + 1, 0
    if rings > _MOST_RINGS:
        return Patch(ground.walls, ground.solid, size, base)
    side = shell_side(ground.layout, shell)
    for near_x in range(x - rings, x + rings + 1):
        for near_z in range(z - rings, z + rings + 1):
            its_sector, its_x, its_z = wrap(sector, side, near_x, near_z)
            if its_sector == NO_SECTOR:
                continue
            cell = its_sector, shell, its_x, top, its_z
            for face in range(4):
                store_row(ground.walls, 4 * size + face, _wall(ground, cell, face))
            if _gap_to(ground.walls, size, point)[0] < reach:
                ground.solid[size] = _solid_layers(ground, cell, base)
                size += 1
    return Patch(ground.walls, ground.solid, size, base)


@inner
def water_depth(ground: Ground, point: Triple, most: float) -> float:
    """How far a point is under the surface, counted up to `most`."""
    height, direction = length(point), into_planet(ground.axes, point)
    layer, surface = int(height + SHINS), height
    while layer < height + most:
        cell = cell_towards(ground.layout, direction, layer)
        row = _row_of(ground, key_of_cell(ground.layout, cell))
        code = ground.copies.codes[row, index_of_cell(ground.layout, cell)]
        if code == 0 or code == SOLID:
            break
        layer, surface = layer + 1, max(layer + code / FULL_WATER, height)
    return surface - height


@inner
def layers_between(patch: Patch, low: float, high: float) -> int:
    first = min(max(int(low + ROUNDING) - patch.base, 0), _LAST_BIT)
    end = min(max(math.ceil(high - ROUNDING) - patch.base, 0), _LAST_BIT)
    return ((1 << end) - 1) & ~((1 << first) - 1)


@inner
def nearest_solid(patch: Patch, point: Triple, layers: int) -> tuple[float, Triple]:
    """The gap to the nearest column that is solid in any of some layers, and the level way from it."""
    least, way = math.inf, (0.0, 0.0, 0.0)
    for column in range(patch.size):
        if patch.solid[column] & layers:
            gap, normal = _gap_to(patch.walls, column, point)
            if gap < least:
                least, way = gap, normal
    if least < math.inf:
        way = unit(level(way, unit(point, way)), way)
    return least, way


@inner
def push_out(patch: Patch, point: Triple, radius: float, layers: int) -> tuple[Triple, Triple, bool]:
    """Clears a disc of some layers. Returns its place, the first wall's normal or zero, and if it fits."""
    height, first = length(point), (0.0, 0.0, 0.0)
    for push in range(_MOST_PUSHES):
        gap, way = nearest_solid(patch, point, layers)
        if gap > radius - ROUNDING:
            return point, first, True
        if push == 0:
            first = way
        point = at_height(plus(point, way, radius - gap), height)
    return point, first, False


@inner
def floor_and_roof(patch: Patch, point: Triple, radius: float, height: float) -> tuple[float, float]:
    """The heights of what is under and over a cylinder that stands at a point. They may be infinite."""
    solid = 0
    for column in range(patch.size):
        if patch.solid[column] & ~solid and _gap_to(patch.walls, column, point)[0] < radius:
            solid |= patch.solid[column]
    sole, floor, roof = length(point), -math.inf, math.inf
    for layer in range(int(sole + ROUNDING) - 1, patch.base - 1, -1):
        if solid >> (layer - patch.base) & 1:
            floor = layer + 1.0
            break
    first = math.ceil(sole + height - ROUNDING)
    above = solid >> min(max(first - patch.base, 0), _LAST_BIT)
    if above:
        while not above & 1:
            above, first = above >> 1, first + 1
        roof = 1.0 * first
    return floor, roof
