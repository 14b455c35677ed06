"""The columns of blocks round one character, and how an upright cylinder meets them.

Points are measured from the planet's centre along the global axes, and heights are distances from there.
A column is the wedge between four planes through the centre, with a bit for each of its solid layers.
The boxes of shaped blocks are listed beside the columns, as prisms.
"""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import FULL_WATER, BlockLibrary
from blocky_planet.character.swimming import SHINS
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell, cell_towards
from blocky_planet.grid.chunks import index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout, shell_floor, shell_side, wall_slope
from blocky_planet.grid.sectors import NO_SECTOR, wall_normal, wrap
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.npcs.motion.block_copies import SOLID, SOLID_ROW, SPECIAL, Copies, index_of_key
from blocky_planet.tactics.passage import barriers
from blocky_planet.tactics.prisms import (
    Prism,
    box_prism,
    gap_between,
    gap_to_sides,
    heights_near,
    is_ramp,
    load_prism,
    load_sides,
    store_prism,
)
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import dot, length, level, plus, scaled, store_row, unit

Axes = tuple[Triple, Triple, Triple]
"""A planet's own axes, in global space."""
ROUNDING = 1e-4
_MOST_RINGS = 4
MOST_COLUMNS = (2 * _MOST_RINGS + 1) ** 2
# The columns next to one may be this much narrower.
_NARROWING = 0.85
_MOST_PUSHES = 12
_LAST_BIT = 62
MOST_PRISMS = 512
# The columns of a block's traits: the rows of its solid boxes, and what it is like.
_FIRST_BOX, _END_BOX, _IS_FULL, _IS_THIN, _IS_CLIMBABLE = range(5)
# A body rests this much too high on a ramp, so that the slope is never a wall to it.
_OVER_RAMP = 0.01

Span = tuple[float, float]
"""From one height to another."""


class Ground(NamedTuple):
    """A planet's blocks, and room for the columns and the prisms of one patch."""

    layout: Layout
    copies: Copies
    traits: Ints
    boxes: Floats
    axes: Axes
    walls: Floats
    solid: Ints
    prisms: Floats


class Patch(NamedTuple):
    """Each column has four outward normals in `walls`. Bit 0 of its `solid` is the layer `base`.

    A prism's marks say whether it is a barrier's.
    """

    walls: Floats
    solid: Ints
    size: int
    base: int
    prisms: Floats
    prism_count: int
    has_ladder: bool


def traits_of(library: BlockLibrary) -> Ints:
    spans = library.tables.boxes.spans * library.solid[:, None]
    return np.column_stack([spans, library.full, barriers(library), library.climbable])


@inline
def _out_of_planet(axes: Axes, vector: Triple) -> Triple:
    return plus(plus(scaled(axes[0], vector[0]), axes[1], vector[1]), axes[2], vector[2])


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
    return _out_of_planet(
        ground.axes, scaled(wall_normal(sector, face & 2, slope), 1.0 if face & 1 else -1.0)
    )


@inner
def _row_of(ground: Ground, key: int) -> int:
    """A chunk that has not been copied counts as solid."""
    index = index_of_key(ground.copies.keys, key)
    return ground.copies.rows[index] if index >= 0 else SOLID_ROW


@inner
def _add_boxes(ground: Ground, cell: Cell, block: int, count: int) -> int:
    axes = ground.axes
    for row in range(ground.traits[block, _FIRST_BOX], ground.traits[block, _END_BOX]):
        if count < MOST_PRISMS:
            own = box_prism(ground.layout, cell, ground.boxes, row, ground.traits[block, _IS_THIN])
            sides = (
                _out_of_planet(axes, own.sides[0]),
                _out_of_planet(axes, own.sides[1]),
                _out_of_planet(axes, own.sides[2]),
                _out_of_planet(axes, own.sides[3]),
            )
            lean = _out_of_planet(axes, own.lean)
            store_prism(
                ground.prisms, count, Prism(sides, own.bottom, own.top, own.marks, lean, own.run, own.offset)
            )
        count += 1
    return count


@inner
def _read_column(ground: Ground, top: Cell, base: int, count: int) -> tuple[int, int, bool]:
    """Its solid layers, the count of prisms with its own, and whether it has a ladder."""
    sector, shell, x, highest, z = top
    solid, last_key, row, has_ladder = 0, -1, 0, False
    for layer in range(highest, base - 1, -1):
        if layer < shell_floor(ground.layout, shell):
            shell, x, z = shell - 1, x >> 1, z >> 1
        cell = sector, shell, x, layer, z
        key = key_of_cell(ground.layout, cell)
        if key != last_key:
            last_key, row = key, _row_of(ground, key)
        code = int(ground.copies.codes[row, index_of_cell(ground.layout, cell)])
        if code == SOLID:
            solid |= 1 << (layer - base)
        elif code >= SPECIAL:
            solid |= ground.traits[code - SPECIAL, _IS_FULL] << (layer - base)
            has_ladder |= ground.traits[code - SPECIAL, _IS_CLIMBABLE] != 0
            count = _add_boxes(ground, cell, code - SPECIAL, count)
    return solid, count, has_ladder


@inner
def _gap_to(walls: Floats, column: int, point: Triple) -> tuple[float, Triple]:
    return gap_to_sides(load_sides(walls, 4 * column), point)


@inner
def gather(ground: Ground, point: Triple, reach: float, base: int, top: int) -> Patch:
    """The columns within reach of a point, as fine as at the layer `top`, or none if they are too many."""
    own = cell_towards(ground.layout, into_planet(ground.axes, point), top)
    sector, shell, x, _, z = own
    width_x = -dot(plus(_wall(ground, own, 0), _wall(ground, own, 1)), point)
    width_z = -dot(plus(_wall(ground, own, 2), _wall(ground, own, 3)), point)
    rings, size = int(reach / (_NARROWING * min(width_x, width_z))) + 1, 0
    if rings > _MOST_RINGS:
        return Patch(ground.walls, ground.solid, size, base, ground.prisms, 0, False)
    # A literal count would have `_read_column` compiled twice.
    side, count, has_ladder = shell_side(ground.layout, shell), min(rings, 0), False
    for near_x in range(x - rings, x + rings + 1):
        for near_z in range(z - rings, z + rings + 1):
            its_sector, its_x, its_z = wrap(sector, side, near_x, near_z)
            if its_sector == NO_SECTOR:
                continue
            cell = its_sector, shell, its_x, top, its_z
            for face in range(4):
                store_row(ground.walls, 4 * size + face, _wall(ground, cell, face))
            if _gap_to(ground.walls, size, point)[0] < reach:
                ground.solid[size], count, is_climbable = _read_column(ground, cell, base, count)
                size, has_ladder = size + 1, has_ladder or is_climbable
    if count > MOST_PRISMS:
        size = count = 0
    return Patch(ground.walls, ground.solid, size, base, ground.prisms, count, has_ladder)


@inner
def _code_at(ground: Ground, direction: Triple, layer: int) -> int:
    cell = cell_towards(ground.layout, direction, layer)
    row = _row_of(ground, key_of_cell(ground.layout, cell))
    return int(ground.copies.codes[row, index_of_cell(ground.layout, cell)])


@inner
def is_climbable_at(ground: Ground, point: Triple) -> bool:
    code = _code_at(ground, into_planet(ground.axes, point), int(length(point)))
    return SPECIAL <= code < SOLID and bool(ground.traits[code - SPECIAL, _IS_CLIMBABLE])


@inline
def _is_open(ground: Ground, block: int) -> bool:
    traits = ground.traits
    return bool(traits[block, _FIRST_BOX] == traits[block, _END_BOX] and not traits[block, _IS_FULL])


@inner
def water_depth(ground: Ground, point: Triple, most: float) -> float:
    """How far a point is under the surface, counted up to `most`."""
    height, direction = length(point), into_planet(ground.axes, point)
    layer, surface = int(height + SHINS), height
    while layer < height + most:
        code = _code_at(ground, direction, layer)
        if 0 < code < SPECIAL:
            surface = max(layer + code / FULL_WATER, height)
        # Water over a ladder fills it, and so does water over the slab that it stands on.
        elif not (SPECIAL <= code < SOLID and (layer <= height + SHINS or _is_open(ground, code - SPECIAL))):
            break
        layer += 1
    return surface - height


@inline
def _layers_in(patch: Patch, span: Span) -> int:
    low, high = span
    first = min(max(int(low + ROUNDING) - patch.base, 0), _LAST_BIT)
    end = min(max(math.ceil(high - ROUNDING) - patch.base, 0), _LAST_BIT)
    return ((1 << end) - 1) & ~((1 << first) - 1)


@inner
def nearest_solid(patch: Patch, point: Triple, span: Span) -> tuple[float, Triple]:
    """The gap to the nearest thing that is solid anywhere in a span, and the level way from it."""
    least, way, layers = math.inf, (0.0, 0.0, 0.0), _layers_in(patch, span)
    for column in range(patch.size):
        if patch.solid[column] & layers:
            gap, normal = _gap_to(patch.walls, column, point)
            if gap < least:
                least, way = gap, normal
    for index in range(patch.prism_count):
        gap, normal = gap_between(
            load_prism(patch.prisms, index), point, span[0] + ROUNDING, span[1] - ROUNDING
        )
        if gap < least:
            least, way = gap, normal
    if least < math.inf:
        way = unit(level(way, unit(point, way)), way)
    return least, way


@inner
def push_out(patch: Patch, point: Triple, radius: float, span: Span) -> tuple[Triple, Triple, bool]:
    """Clears a disc of a span. Returns its place, the first wall's normal or zero, and if it fits."""
    height, first = length(point), (0.0, 0.0, 0.0)
    for push in range(_MOST_PUSHES):
        gap, way = nearest_solid(patch, point, span)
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
    for index in range(patch.prism_count):
        bottom, top = _heights_under(load_prism(patch.prisms, index), point, radius)
        # A body that has been pushed up a ramp is still on it.
        if bottom < top <= sole + ROUNDING or (bottom < sole < top < sole + 4 * _OVER_RAMP):
            floor = max(floor, top)
        elif top > bottom >= sole + height - ROUNDING - 4 * _OVER_RAMP:
            roof = min(roof, max(bottom, sole + height))
    return floor, roof


@inner
def _heights_under(prism: Prism, point: Triple, radius: float) -> Span:
    """A prism's bottom and top over a disc. If they do not overlap, both are 0."""
    if gap_to_sides(prism.sides, point)[0] >= radius:
        return 0.0, 0.0
    bottom, top = heights_near(prism, point, radius + _OVER_RAMP * is_ramp(prism))
    return (bottom, top) if bottom < top else (0.0, 0.0)


@inner
def ramp_under(patch: Patch, point: Triple, radius: float, highest: float) -> tuple[float, float]:
    """The top of the highest ramp under a disc, up to a height, and that ramp's height under its middle."""
    found, under_middle = 0.0, 0.0
    for index in range(patch.prism_count):
        prism = load_prism(patch.prisms, index)
        if is_ramp(prism) and not prism.marks:
            top, middle = (
                _heights_under(prism, point, radius)[1],
                max(heights_near(prism, point, 0.0)[1], prism.bottom),
            )
            if found < top <= highest:
                found, under_middle = top, middle
    return found, under_middle


@inner
def next_level(patch: Patch, point: Triple, radius: float, height: float) -> float:
    """The next height above this one at which a disc may find a floor."""
    found = int(height + ROUNDING) + 1.0
    for index in range(patch.prism_count):
        top = _heights_under(load_prism(patch.prisms, index), point, radius)[1]
        if height + ROUNDING < top < found:
            found = top
    return found


@inner
def is_borne(patch: Patch, point: Triple, foot: float, radius: float) -> bool:
    """Whether a body stands on something that reaches under its foot, and is no barrier."""
    sole = length(point)
    layer = int(sole + ROUNDING) - 1
    for column in range(patch.size if sole < layer + 1 + ROUNDING and layer >= patch.base else 0):
        if patch.solid[column] >> layer - patch.base & 1 and _gap_to(patch.walls, column, point)[0] < foot:
            return True
    for index in range(patch.prism_count):
        prism = load_prism(patch.prisms, index)
        top = _heights_under(prism, point, radius)[1]
        is_floor = not prism.marks and (is_ramp(prism) or top == prism.top)
        is_level = abs(top - sole) < (radius if is_ramp(prism) else ROUNDING)
        if is_floor and is_level and gap_to_sides(prism.sides, point)[0] < foot:
            return True
    return False
