"""The tops of props as floors, and the moves onto them, along them and off them.

A top belongs to the cell whose layer is nearest to it. Its pose says where in that cell the feet are best
held up, and how high. It takes the place of the cell's own floor, if there is one.
"""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import cell_towards, column_direction
from blocky_planet.grid.chunks import CHUNK, chunk_size, first_cell
from blocky_planet.grid.layout import shell_floor, shell_side
from blocky_planet.grid.sectors import NO_SECTOR, wrap
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.colliders.probes import PropArrays, props_obstruct, trace_props
from blocky_planet.tactics.colliders.tree import COUNT, SKIP, is_near
from blocky_planet.tactics.stops import SOLID
from blocky_planet.tactics.walking import obstacles
from blocky_planet.tactics.walking.floors import (
    AFLOAT,
    BRINK,
    MOVES,
    NO_MOVE,
    ON_PROP,
    STEPS,
    UNEVEN,
    floors_among,
    layers,
    middle_of,
    pack,
    point_on,
    raised_by,
    read_column,
    unpack,
)
from blocky_planet.tactics.walking.graph import BY_PROP, IN_PROP, MOST_RAISED, OPEN, Ways, can_have_floors
from blocky_planet.tactics.walking.poses import NO_POSE, new_pose, place_of
from blocky_planet.tactics.walking.shapes import feet_on
from blocky_planet.tactics.walking.surface import Tile, WalkableSurface
from blocky_planet.tactics.walking.walls import Walls, cache_slot, direction_to
from blocky_planet.util.arrays import Ints
from blocky_planet.util.vec3 import cross, distance_between, dot, length, minus, plus, scaled, unit
from blocky_planet.world.storage.table import MISSES

# In quarters of a cell, from the middle outwards.
_PLACES = (
    *((2, 2), (1, 2), (3, 2), (2, 1), (2, 3), (1, 1), (3, 3), (1, 3), (3, 1)),
    *((0, 2), (4, 2), (2, 0), (2, 4)),
)
# The upward part of the normal of the steepest top.
_STEEPEST = 0.7
# Feet are tried for support this far, and twice as far, to each of four sides.
_SOLE = 0.15
_FIRM, _BEST_HOLD = 6, 8
_STRIDE = 0.2
# What one stride may rise or fall on a slope, and how far a support may lie outside the heights of a move.
_SLOPE_STEP, _LEEWAY = 0.25, 0.3
_HAIR = 0.04
_ASKEW = (0.36, 0.8011, 0.4782)
# The store is locked for this many columns or moves at a time.
_COLUMNS_IN_SLICE, _MOVES_IN_SLICE = 64, 64
_KNOWN_TOPS = 4096


def ways_in(surface: WalkableSurface, key: int, tile: Tile) -> Ways:
    """The floors of a chunk's blocks and of the props in it, in the order of their cells."""
    floors, sides, moves = tile.survey
    states, cut = np.full(len(floors), OPEN, np.uint8), np.zeros(moves.shape, np.bool_)
    if tile.poses is not None:
        states[sides & UNEVEN != 0] = BY_PROP
        cut |= tile.poses[:, :MOVES] == NO_POSE
    if tile.obstacles:
        states[tile.obstacles.touched], states[tile.obstacles.covered] = BY_PROP, IN_PROP
        cut |= tile.obstacles.cut
    ways = Ways(floors, sides, moves, states, cut)
    if (near := surface.props_near(key)) is None:
        return ways
    props, known = near[0].arrays, np.zeros((_KNOWN_TOPS, 2), np.int64)
    tops, count = np.empty((CHUNK**3, 2), np.int64), 0
    for first in range(0, CHUNK**2, _COLUMNS_IN_SLICE):
        count = surface.with_walls(_find_tops, props, known, key, first, tops, count, reads=True)
    ways = _with_tops(ways, tops[:count])
    row = 0
    while row < len(ways.floors):
        row = surface.with_walls(_link, props, known, ways, row, obstacles.reach_of(surface.gait), reads=True)
    return ways


def _with_tops(ways: Ways, tops: Ints) -> Ways:
    """A copy, in which each top has no moves yet."""
    new = Ways(
        tops[:, 0],
        tops[:, 1],
        np.full((len(tops), MOVES), NO_MOVE),
        np.full(len(tops), BY_PROP, np.uint8),
        np.zeros((len(tops), MOVES), np.bool_),
    )
    rows = np.unique(np.concatenate([new.floors, ways.floors]), return_index=True)[1]
    pairs: Iterable[Any] = zip(new, ways, strict=True)
    return Ways._make(np.concatenate(pair)[rows] for pair in pairs)


@inner
def _is_by_a_prop(props: PropArrays, point: Triple, reach: float) -> bool:
    node = 0
    while node < len(props.top_links):
        if not is_near(props.top_boxes, node, point, reach):
            node = props.top_links[node, SKIP]
        elif props.top_links[node, COUNT]:
            return True
        else:
            node += 1
    return False


@inner
def _top_between(props: PropArrays, place: Triple, low: float, high: float) -> float:
    """The height of the first top on the way down a column, or 0 if there is none that can be stood on."""
    up = direction_to(place)
    gap, normal, prop = trace_props(props, SOLID, scaled(up, high), scaled(up, -1.0), high - low)
    return high - gap if prop >= 0 and gap > 0 and dot(normal, up) >= _STEEPEST else 0.0


@inner
def _is_covered(walls: Walls, props: PropArrays, feet: Triple) -> bool:
    body = Body(walls.gait.height, walls.gait.radius, 0.0, 0.0, 0.0, 0)
    return props_obstruct(props, body, feet, direction_to(feet))


@inner
def _blocks_from(walls: Walls, place: Triple, layer: int, count: int) -> tuple[int, int]:
    """The solid and the wet layers of a place's column."""
    bottom = cell_towards(walls.layout, place, layer)
    return read_column(walls.layout, walls.table, walls.kinds, bottom, count)


@inner
def _clears_blocks(walls: Walls, feet: Triple) -> bool:
    """Whether the body's axis and its rim are free of blocks, and its head is out of water."""
    height, up = length(feet), direction_to(feet)
    layer = int(height + _HAIR)
    count = int(height + walls.gait.height - _HAIR) + 1 - layer
    east, rim = unit(cross(up, _ASKEW), (1.0, 0.0, 0.0)), 0.7 * walls.gait.radius
    for way in range(-1, MOVES if walls.gait.is_wide else 4):
        place = feet
        if way >= 0:
            place = plus(plus(feet, east, rim * STEPS[way][0]), cross(up, east), rim * STEPS[way][1])
        solid, wet = _blocks_from(walls, place, layer, count)
        if solid or wet >> count - 1:
            return False
    return True


@inner
def _block_floor(walls: Walls, floor: int) -> int:
    """The `sides` that say how high the feet are, if blocks or water make the cell a floor. Otherwise -1."""
    gait, count = walls.gait, 1 + 2 * walls.gait.headroom
    sector, shell, x, layer, z = unpack(floor)
    solid, wet = read_column(walls.layout, walls.table, walls.kinds, (sector, shell, x, layer - 1, z), count)
    _, floors, afloat = floors_among(gait, solid, wet)
    return -1 if not floors & 2 else AFLOAT | raised_by(gait.afloat) if afloat & 2 else 0


@inline
def _hold_at(props: PropArrays, feet: Triple, axes: tuple[Triple, Triple]) -> int:
    """How many probes round the feet find the top too. It is 0 on an edge as thin as a fence."""
    height, hold = length(feet), 0
    for axis in axes:
        before = hold
        for soles in (-2.0, -1.0, 1.0, 2.0):
            reach = abs(soles) * _SOLE + _HAIR
            hold += _top_between(props, plus(feet, axis, soles * _SOLE), height - reach, height + reach) > 0
        if hold == before:
            return 0
    return hold


@inner
def _find_top(walls: Walls, props: PropArrays, floor: int) -> int:
    """The `sides` of the cell's top, or NO_POSE."""
    layout, layer, middle = walls.layout, unpack(floor)[3], middle_of(walls.layout, floor)
    to_corner = max(
        distance_between(middle, point_on(layout, floor, 0.0, 0.0)),
        distance_between(middle, point_on(layout, floor, 1.0, 0.0)),
    )
    if not _is_by_a_prop(props, middle, math.hypot(to_corner, 0.5) + _HAIR):
        return NO_POSE
    best, most = NO_POSE, 0
    for x, z in _PLACES:
        pose = new_pose(x, z, 0)
        place = place_of(layout, floor, pose)
        height = _top_between(props, place, layer - 0.5, layer + 0.5)
        if height == 0:
            continue
        # A floor of blocks gives way only to a top that lies over its middle, or that leaves it no room.
        if _block_floor(walls, floor) == 0 and (
            height < layer + _HAIR / 2 or ((x != 2 or z != 2) and not _is_covered(walls, props, middle))
        ):
            return NO_POSE
        along = direction_to(minus(place_of(layout, floor, new_pose(3, 2, 0)), direction_to(middle)))
        feet = scaled(place, height)
        hold = _hold_at(props, feet, (along, cross(place, along)))
        if hold > most and _clears_blocks(walls, feet) and not _is_covered(walls, props, feet):
            above = min(max(height - layer, MOST_RAISED - 0.995), 0.495)
            best, most = pose | ON_PROP | raised_by(above) | (BRINK if hold < _FIRM else 0), hold
        if most == _BEST_HOLD:
            break
    return best


@inner
def _top_in(walls: Walls, props: PropArrays, known: Ints, floor: int) -> int:
    slot = cache_slot(known, floor)
    if known[slot, 0] != floor:
        known[slot, 1] = _find_top(walls, props, floor)
        # What was found while a chunk was missing must be found again.
        known[slot, 0] = 0 if walls.table.counts[MISSES] else floor
    top: int = known[slot, 1]
    return top


@kernel
def _find_tops(
    walls: Walls, props: PropArrays, known: Ints, key: int, first: int, tops: Ints, count: int
) -> int:
    """Adds the cell and the `sides` of each top in a slice of a chunk's columns, and returns the count."""
    sector, shell, first_x, lowest, first_z = first_cell(walls.layout, key)
    size_x, size_y, size_z = chunk_size(walls.layout, key)
    for column in range(first, first + _COLUMNS_IN_SLICE):
        x, z = column // CHUNK, column % CHUNK
        for layer in range(lowest, lowest + size_y if x < size_x and z < size_z else 0):
            floor = pack((sector, shell, first_x + x, layer, first_z + z))
            if can_have_floors(walls.layout, layer):
                tops[count, 0], tops[count, 1] = floor, _top_in(walls, props, known, floor)
                count += tops[count, 1] != NO_POSE
    return count


@inner
def _support(walls: Walls, props: PropArrays, place: Triple, low: float, high: float) -> float:
    """The height of the highest top, block or floor afloat in a range of a column, or 0."""
    height, lowest = _top_between(props, place, low, high), math.ceil(low)
    count = int(high) + 1 - lowest
    solid, wet = _blocks_from(walls, place, lowest - 1, count + walls.gait.headroom)
    bearing = floors_among(walls.gait, solid, wet)[0] & layers(count)
    for bit in range(count):
        if bearing >> bit & 1:
            height = max(height, 1.0 * (lowest + bit))
    return height


@inner
def _can_move(
    walls: Walls, props: PropArrays, start: Triple, end: Triple, climb: float, is_diagonal: bool
) -> bool:
    """Whether the body is held up all the way, by steps that it can take, with room at the upper height."""
    first, last = length(start), length(end)
    low, high, drop = min(first, last), max(first, last), 1.0 * walls.gait.drop
    start, end = scaled(start, high / first), scaled(end, high / last)
    span = distance_between(start, end)
    if not -max(drop, span) - _HAIR <= last - first <= max(climb, span) + _HAIR:
        return False
    lower = start if first < last else end
    for depth in (0.3, (high - low) / 2):
        if high - low > 2 * _LEEWAY and _is_covered(walls, props, scaled(lower, 1 - depth / high)):
            return False
    aside = scaled(unit(cross(start, minus(end, start)), _ASKEW), _SOLE if is_diagonal else 0.0)
    strides, height = max(math.ceil(span / _STRIDE), 1), first
    for stride in range(1, strides + 1):
        place, next_height = plus(start, minus(end, start), stride / strides), last
        if stride < strides:
            if not _clears_blocks(walls, place) or _is_covered(walls, props, place):
                return False
            for lane in range(3 if is_diagonal else 1):
                beside = plus(place, aside, lane - 1.0)
                next_height = _support(walls, props, beside, low - 2 * _LEEWAY, high + _LEEWAY)
                if next_height == 0 and is_diagonal:
                    return False
            # Feet span a crack that is narrower than a stride, as between a plank and its bank.
            for half in range(2 if next_height == 0 else 0):
                beside = plus(place, minus(end, start), (half - 0.5) / strides)
                if _support(walls, props, beside, low - 2 * _LEEWAY, high + _LEEWAY) == 0:
                    return False
        if next_height:
            next_height = max(next_height, low)
            if not -max(drop, _SLOPE_STEP) - _HAIR <= next_height - height <= max(climb, _SLOPE_STEP) + _HAIR:
                return False
            height = next_height
    return True


@inline
def _link_towards(walls: Walls, props: PropArrays, known: Ints, ways: Ways, row: int, way: int) -> bool:
    """The move goes to the floor in the next column that is nearest in height. False if no top matters."""
    layout, gait, sides = walls.layout, walls.gait, ways.sides[row]
    sector, shell, x, layer, z = unpack(ways.floors[row])
    sector, x, z = wrap(sector, shell_side(layout, shell), x + STEPS[way][0], z + STEPS[way][1])
    if sector == NO_SECTOR:
        return False
    # In a finer shell, this picks a column on the near side.
    column = plus(
        middle_of(layout, ways.floors[row]), column_direction(layout, sector, shell, x, z), 9.0 * layer
    )
    climb = gait.climb + (gait.bank - gait.afloat if sides & AFLOAT else 0.0)
    reach = range(layer + int(climb) + 2, layer - gait.drop - 3, -1)
    has_top = sides & ON_PROP != 0
    for other in reach:
        if not has_top and can_have_floors(layout, other):
            is_own_shell = shell_floor(layout, shell) <= other < shell_side(layout, shell)
            cell = (sector, shell, x, other, z) if is_own_shell else cell_towards(layout, column, other)
            has_top = _top_in(walls, props, known, pack(cell)) != NO_POSE
    if not has_top:
        return False
    start = feet_on(layout, ways.floors[row], sides, gait.radius)
    by_blocks, best, least, is_past_top = ways.moves[row, way], NO_MOVE, math.inf, sides & ON_PROP != 0
    for other in reach:
        if not can_have_floors(layout, other):
            continue
        target = pack(cell_towards(layout, column, other))
        pose = _top_in(walls, props, known, target)
        if pose != NO_POSE:
            is_past_top |= other <= layer or target == by_blocks
        elif sides & ON_PROP or target == by_blocks:
            pose = _block_floor(walls, target)
        else:
            continue
        if pose == -1:
            continue
        end = feet_on(layout, target, pose, gait.radius)
        rise = abs(length(end) - length(start))
        if rise >= least or (not pose & ON_PROP and _is_covered(walls, props, end)):
            continue
        if pose & ON_PROP or is_past_top:
            if _can_move(walls, props, start, end, climb, way >= 4):
                best, least = target, rise
        elif not ways.cut[row, way]:
            best, least = target, rise
    if not walls.table.counts[MISSES] and (best != NO_MOVE or is_past_top):
        ways.moves[row, way], ways.cut[row, way] = best, False
    return True


@kernel
def _link(walls: Walls, props: PropArrays, known: Ints, ways: Ways, first: int, reach: float) -> int:
    """Sets the moves of a slice of the floors that are near props, and returns the row to go on from."""
    linked = 0
    for row in range(first, len(ways.floors)):
        if linked >= _MOVES_IN_SLICE:
            return row
        if _is_by_a_prop(props, middle_of(walls.layout, ways.floors[row]), reach):
            for way in range(MOVES):
                linked += _link_towards(walls, props, known, ways, row, way)
    return len(ways.floors)
