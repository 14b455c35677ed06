"""A body among the true shapes of blocks: where it rests, and whether it can walk from place to place.

The body is an upright cylinder, so on stairs and ramps it rests on its rim, above the floor under its middle.
"""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks.tables import HIGH, LOW
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell, cell_towards
from blocky_planet.grid.layout import shell_floor, shell_of_layer, shell_side
from blocky_planet.grid.sectors import NO_SECTOR, wrap
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.tactics.prisms import (
    PRISM_ROWS,
    STEEPEST,
    Prism,
    box_prism,
    cube_prism,
    gap_between,
    gap_to_sides,
    heights_near,
    is_cut,
    is_ramp,
    load_prism,
    store_prism,
)
from blocky_planet.tactics.walking.floors import (
    LADDER_KIND,
    SOLID_KIND,
    THIN_KIND,
    layers,
    opened_id,
    pack,
    read_layers,
    width_at,
)
from blocky_planet.tactics.walking.gait import Gait
from blocky_planet.tactics.walking.walls import Walls
from blocky_planet.util.arrays import Floats, Keys
from blocky_planet.util.vec3 import distance_between, dot, length, minus, plus, scaled
from blocky_planet.world.storage.table import read_block

HAIR = 0.002
# A prism's marks. A door is there twice, SHUT and OPENED. One that FILLS its column is as wide as that.
THIN, WATER, SHUT, OPENED, FILLS = (1 << bit for bit in range(5))
# What a body rests on.
NO_FOOTING, FLAT, RAMP, DEEP_WATER = range(4)
NO_WAY, FREE_WAY, WAY_BY_DOOR = range(3)
# The columns of `spans`.
BOTTOM, TOP, FOOTING, GAP, MARKS = range(5)
_MOST_PRISMS = 4096
_STRIDE = 0.1
# A body slides round a corner that it only brushes.
_BRUSH, _OPPOSITE = 0.04, -0.8
# A floor may fall away by this much from any body.
_LEAST_FALL = _STRIDE * STEEPEST + 0.02


class Room(NamedTuple):
    """Buffers. `cells` has the block of each prism, and `spans` a row for each that was last touched."""

    prisms: Floats
    cells: Keys
    spans: Floats


class Solids(NamedTuple):
    """The prisms round a place. `marks` has those of them all."""

    room: Room
    size: int
    marks: int
    has_shapes: bool


def new_room() -> Room:
    prisms, spans = np.empty((PRISM_ROWS * _MOST_PRISMS, 3)), np.empty((_MOST_PRISMS, MARKS + 1))
    return Room(prisms, np.empty(_MOST_PRISMS, np.int64), spans)


@inline
def most_lift(gait: Gait) -> float:
    """How far above the floor under its middle a body may rest."""
    return max(1.0 * gait.lift, 0.25 + 2 * gait.radius) if gait.is_wide else 0.75


@inline
def swept_radius(gait: Gait) -> float:
    return gait.radius - min(_BRUSH, gait.radius / 5)


@inner
def _add(room: Room, size: int, prism: Prism, cell: Cell) -> int:
    if size == _MOST_PRISMS:
        return size
    store_prism(room.prisms, size, prism)
    room.cells[size] = pack(cell)
    return size + 1


@inner
def _add_block(walls: Walls, room: Room, size: int, cell: Cell, block: int, marks: int) -> int:
    kind, boxes = walls.kinds[block], walls.table.boxes
    first, end = walls.table.box_spans[block, 0], walls.table.box_spans[block, 1]
    if not kind & SOLID_KIND or kind & LADDER_KIND:
        return size
    if first == end:
        return _add(room, size, cube_prism(walls.layout, cell, marks | FILLS), cell)
    for row in range(first, end):
        area = (boxes[row, HIGH] - boxes[row, LOW]) * (boxes[row, HIGH + 2] - boxes[row, LOW + 2])
        own = marks | THIN * (kind & THIN_KIND != 0) | FILLS * (area == 1)
        size = _add(room, size, box_prism(walls.layout, cell, boxes, row, own), cell)
    return size


@inline
def _add_runs(room: Room, size: int, cube: Prism, bottom: Cell, bits: int, marks: int) -> int:
    """A prism for each run of layers."""
    layer = bottom[3]
    while bits:
        start = layer
        while bits & 1:
            bits, layer = bits >> 1, layer + 1
        if layer > start:
            run = Prism(cube.sides, 1.0 * start, 1.0 * layer, marks, cube.lean, 0.0, 0.0)
            size = _add(room, size, run, (bottom[0], bottom[1], bottom[2], start, bottom[4]))
        bits, layer = bits >> 1, layer + 1
    return size


@inner
def gather(walls: Walls, room: Room, center: Triple, reach: float, low: int, high: int) -> Solids:
    """Lists at least the prisms within so many metres, from layer `low` to just under `high`."""
    layout, gait, has_shapes, marks, low = walls.layout, walls.gait, False, 0, max(low, 1)
    # A literal would have the helpers compiled twice.
    size = min(low, 0)
    for shell in range(
        shell_of_layer(layout, low), min(shell_of_layer(layout, high - 1) + 1, layout.shell_count)
    ):
        side, lowest = shell_side(layout, shell), max(low, shell_floor(layout, shell))
        count, own = min(high, side) - lowest, cell_towards(layout, center, lowest)
        # Blocks a little way off may be narrower.
        width = 0.85 * min(width_at(layout, pack(own), 0, 0.5), width_at(layout, pack(own), 1, 0.5))
        span = min(math.ceil(reach / width), side - 1)
        for column in range((2 * span + 1) ** 2):
            x, z = own[2] - span + column // (2 * span + 1), own[4] - span + column % (2 * span + 1)
            sector, x, z = wrap(own[0], side, x, z)
            if sector == NO_SECTOR:
                continue
            bottom = sector, shell, x, lowest, z
            cube = cube_prism(layout, bottom, FILLS)
            if gap_to_sides(cube.sides, center)[0] > reach:
                continue
            full, wet, shaped = read_layers(layout, walls.table, walls.kinds, bottom, count + gait.bank)
            deep = wet & wet >> gait.headroom - 1 if gait.swims else 0
            size = _add_runs(room, size, cube, bottom, full & layers(count), FILLS)
            size = _add_runs(room, size, cube, bottom, deep & layers(count), FILLS | WATER)
            for bit in range(count if shaped else 0):
                if shaped >> bit & 1:
                    cell, has_shapes = (sector, shell, x, lowest + bit, z), True
                    block = read_block(layout, walls.table, cell)
                    opened = opened_id(walls.kinds[block])
                    marks |= SHUT * (opened != 0)
                    size = _add_block(walls, room, size, cell, block, SHUT * (opened != 0))
                    size = _add_block(walls, room, size, cell, opened, OPENED * (opened != 0))
    # With too many to list, there is nothing to stand on.
    return Solids(room, size if size < _MOST_PRISMS else 0, marks, has_shapes)


@inner
def touch(solids: Solids, point: Triple, radius: float, skipped: int) -> int:
    """Lists the spans of the prisms that a disc overlaps, but for those with some marks. Returns how many."""
    spans, count = solids.room.spans, 0
    for index in range(solids.size):
        prism = load_prism(solids.room.prisms, index)
        gap = math.inf if prism.marks & skipped else gap_to_sides(prism.sides, point)[0]
        # The very middle of stairs is on the edge of the upper step.
        if gap >= max(radius - HAIR / 2, HAIR):
            continue
        bottom, top = heights_near(prism, point, radius)
        footing = RAMP if is_ramp(prism) else DEEP_WATER if prism.marks & WATER else FLAT
        if prism.marks & THIN or (top < prism.top and not is_ramp(prism)):
            footing = NO_FOOTING
        spans[count, BOTTOM], spans[count, TOP], spans[count, FOOTING] = bottom, top, footing
        spans[count, GAP], spans[count, MARKS] = gap, prism.marks & ~(FILLS * is_cut(prism))
        count += bottom < top
    return count


@inner
def rise_clear(spans: Floats, count: int, feet: float, height: float) -> tuple[float, int]:
    """The least height from `feet` up at which a body is free, and what has lifted it there."""
    footing = FLAT
    while True:
        highest = feet
        for row in range(count):
            top, own = spans[row, TOP], int(spans[row, FOOTING])
            if top > feet + HAIR and spans[row, BOTTOM] < feet + height - HAIR and top > highest - HAIR:
                footing = own if top > highest + HAIR else min(footing, own)
                highest = max(highest, top)
        if highest == feet:
            return feet, footing
        feet = highest


@inner
def top_under(spans: Floats, count: int, height: float, most_gap: float) -> int:
    """The row of the highest top that is no higher than this, or -1. Of equals, it is one that bears."""
    found, highest = -1, -math.inf
    for row in range(count):
        top = spans[row, TOP] - (HAIR if spans[row, FOOTING] == NO_FOOTING else 0.0)
        if highest < top and spans[row, TOP] <= height and spans[row, GAP] < most_gap:
            found, highest = row, top
    return found


@inner
def _is_squeezed(solids: Solids, gait: Gait, feet: Triple, radius: float, climb: float, skipped: int) -> bool:
    """Whether it brushes walls on both sides, and so could not slide away from either."""
    sole, radius = length(feet), radius + gait.radius - swept_radius(gait)
    least, first_way = math.inf, feet
    for turn in range(2):
        for index in range(solids.size):
            prism = load_prism(solids.room.prisms, index)
            low = sole + HAIR + (0.0 if prism.marks & THIN else climb)
            if prism.marks & skipped or is_ramp(prism):
                continue
            gap, way = gap_between(prism, feet, low, sole + gait.height - HAIR)
            if turn and least + gap < 2 * radius - HAIR and dot(way, first_way) < _OPPOSITE:
                return True
            if not turn and gap < least:
                least, first_way = gap, way
        if least >= radius:
            break
    return False


@inner
def _sweep(
    solids: Solids, gait: Gait, ends: tuple[Triple, Triple], radius: float, climb: float, skipped: int
) -> bool:
    (start, end), spans = ends, solids.room.spans
    lowest = min(length(start), length(end)) - max(climb, _LEAST_FALL) - HAIR
    count = touch(solids, start, radius, skipped)
    feet, footing = rise_clear(spans, count, length(start), gait.height)
    if feet > length(start) + most_lift(gait):
        return False
    level_end = scaled(end, length(start) / length(end))
    strides, place = int(distance_between(start, level_end) / min(_STRIDE, radius)) + 1, start
    last_step = 0.0
    for stride in range(1, strides + 1):
        roof = math.inf
        for row in range(count):
            if spans[row, TOP] > feet + HAIR:
                roof = min(roof, spans[row, BOTTOM])
        place = plus(start, minus(level_end, start), stride / strides)
        place = scaled(place, feet / length(place))
        count = touch(solids, place, radius, skipped)
        rest, new_footing = rise_clear(spans, count, feet, gait.height)
        if rest > feet:
            # Two steps within two strides have no tread between them.
            most = max(climb - last_step, _LEAST_FALL * (RAMP in (footing, new_footing)))
            if rest > feet + most + HAIR or rest + gait.height > roof + HAIR:
                return False
        else:
            row = top_under(spans, count, feet + HAIR, radius)
            if row < 0 or feet - spans[row, TOP] > max(gait.fall, _LEAST_FALL) + HAIR:
                return False
            rest, new_footing = spans[row, TOP], int(spans[row, FOOTING])
        if new_footing == NO_FOOTING:
            return False
        last_step = rest - feet if rest - feet > _LEAST_FALL else 0.0
        feet, footing = rest, new_footing
        if _is_squeezed(solids, gait, scaled(place, feet / length(place)), radius, climb, skipped):
            return False
        # A round foot slips through a gap that its rim would bridge.
        row = top_under(spans, count, feet + HAIR, radius / 2)
        if row < 0 or spans[row, TOP] < lowest:
            return False
    wanted = rise_clear(spans, count, length(end), gait.height)[0]
    return abs(feet - wanted) < 5 * HAIR and wanted <= length(end) + most_lift(gait)


@inner
def gather_along(walls: Walls, room: Room, start: Triple, end: Triple, climb: float) -> Solids:
    gait, first, last = walls.gait, length(start), length(end)
    low, high = min(first, last), max(first, last)
    start, end = scaled(start, high / first), scaled(end, high / last)
    reach = gait.radius + distance_between(start, end) / 2 + _STRIDE
    top = int(high + most_lift(gait) + climb + gait.height) + 2
    return gather(walls, room, scaled(plus(start, end), 0.5), reach, int(low - climb) - 2, top)


@inner
def way_between(walls: Walls, room: Room, start: Triple, end: Triple, radius: float, climb: float) -> int:
    """Whether a body can walk straight between two places on floors, by steps that it can take."""
    solids = gather_along(walls, room, start, end, climb)
    for way in range(FREE_WAY, WAY_BY_DOOR + 1 if solids.marks & SHUT else WAY_BY_DOOR):
        if _sweep(solids, walls.gait, (start, end), radius, climb, OPENED if way == FREE_WAY else SHUT):
            return way
    return NO_WAY
