"""Where things are on floors: their edges, and places to stand."""

import math

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inline, inner, kernel, unsigned
from blocky_planet.tactics import body
from blocky_planet.tactics.walking.floors import EDGE, RAISED, STEPS, UNEVEN, point_on, unpack, width_at
from blocky_planet.tactics.walking.poses import along_floor, is_posed, lift_of, place_of
from blocky_planet.util.arrays import Floats, Ints, Keys
from blocky_planet.util.vec3 import distance_between, dot, load_row, minus, scaled, store_row

_EDGE_INSET = body.RADIUS + 0.05


@inner
def _off_walls(layout: Layout, floor: int, sides: int, axis: int, along: float, radius: float) -> float:
    """The nearest place along an axis of a floor at which a body touches neither wall."""
    margin = radius / width_at(layout, floor, axis, 0.5)
    if sides >> axis & 1:
        along = min(along, 1 - margin)
    return max(along, margin) if sides >> axis + 2 & 1 else along


@kernel
def feet_on(layout: Layout, floor: int, sides: int, radius: float) -> Triple:
    """Its pose, if it has one. Otherwise the middle, or beside that if the floor is narrow and has a wall."""
    layer = unpack(floor)[3]
    height = layer + lift_of(sides) + (sides >> RAISED) / 1000
    if is_posed(sides):
        return scaled(place_of(layout, floor, sides), height)
    along_x = _off_walls(layout, floor, sides, 0, 0.5, radius)
    feet = point_on(layout, floor, along_x, _off_walls(layout, floor, sides, 1, 0.5, radius))
    return scaled(feet, height / layer)


@kernel
def _find_stances(layout: Layout, floors: Keys, poses: Ints, points: Floats) -> None:
    for row in range(len(floors)):
        store_row(points, row, feet_on(layout, floors[row], poses[row], 0.0))


def stances_on(layout: Layout, floors: Keys, poses: Ints) -> Floats:
    """Where a wide body's feet are in each pose, and the middle of each floor that has none."""
    points = np.empty((len(floors), 3))
    _find_stances(layout, floors, np.ascontiguousarray(poses), points)
    return points


@kernel
def find_points(layout: Layout, floors: Keys, places: Floats, points: Floats) -> None:
    """Fills points[floor] with each of the (x, z) places, from 0 to 1, on that floor."""
    for row in range(len(floors)):
        for place in range(len(places)):
            store_row(points[row], place, point_on(layout, floors[row], places[place, 0], places[place, 1]))


def points_on(layout: Layout, floors: Keys, places: Floats) -> Floats:
    points = np.empty((len(floors), len(places), 3))
    find_points(layout, floors, places, points)
    return points


@inner
def _edge_end(layout: Layout, floor: int, sides: int, side: int, other: int) -> Triple:
    """Returns the point where a side's edge meets another side, or that side's edge if it has one."""
    along = 1.0 if other < 2 else 0.0
    inset = _EDGE_INSET / width_at(layout, floor, side, along)
    across = 1 - inset if side < 2 else inset
    if sides & UNEVEN:  # What ends the floor may be inside its cell, as a door is.
        across = along_floor(sides, side & 1)
    if sides >> EDGE + other & 1:
        trim = min(_EDGE_INSET / width_at(layout, floor, other, across), 0.45)
        along = 1 - trim if other < 2 else trim
    end = point_on(layout, floor, along, across) if side & 1 else point_on(layout, floor, across, along)
    return scaled(end, 1 + (sides >> RAISED) / 1000 / unpack(floor)[3])


@kernel
def find_edges(
    layout: Layout, floors: Keys, sides: Ints, center: Triple, radius: float, starts: Floats, ends: Floats
) -> int:
    """Lists the edges of floors that come within a ball, and returns how many."""
    count = 0
    for row in range(len(floors)):
        for side in range(4):
            if sides[row] >> EDGE + side & 1:
                start = _edge_end(layout, floors[row], sides[row], side, (side + 1) & 3)
                end = _edge_end(layout, floors[row], sides[row], side, (side + 3) & 3)
                store_row(starts, count, start)
                store_row(ends, count, end)
                count += distance_between(start, center) <= radius + distance_between(start, end)
    return count


@inline
def _touches_corner(layout: Layout, floor: int, sides: int, point: Triple, radius: float) -> bool:
    for corner in range(4, 8):
        if sides >> corner & 1:
            tip = point_on(layout, floor, 0.5 + 0.5 * STEPS[corner][0], 0.5 + 0.5 * STEPS[corner][1])
            if distance_between(tip, point) < radius:
                return True
    return False


@inline
def first_line(block: int, spacing: float) -> int:
    """The first line of a grid of places that is not before a block."""
    return math.ceil(block / spacing - 0.5)


@kernel
def find_places(
    layout: Layout, floors: Keys, sides: Ints, radius: float, spacing: float, places: Floats
) -> int:
    """Lists the points of a grid, so many blocks apart, that lie on floors. Returns how many.

    A point that is too near a wall gives way by up to half the spacing, or else is left out.
    """
    count = 0
    for row in range(len(floors)):
        floor = floors[row]
        _, _, x, _, z = unpack(floor)
        for line_x in range(first_line(x, spacing), first_line(x + 1, spacing)):
            for line_z in range(first_line(z, spacing), first_line(z + 1, spacing)):
                wanted_x, wanted_z = (line_x + 0.5) * spacing - x, (line_z + 0.5) * spacing - z
                along_x = _off_walls(layout, floor, sides[row], 0, wanted_x, radius)
                along_z = _off_walls(layout, floor, sides[row], 1, wanted_z, radius)
                point = point_on(layout, floor, along_x, along_z)
                if max(abs(along_x - wanted_x), abs(along_z - wanted_z)) <= spacing / 2:
                    store_row(places, count, point)
                    count += not _touches_corner(layout, floor, sides[row], point, radius)
    return count


@kernel
def copy_within(places: Floats, center: Triple, radius: float, found: Floats) -> int:
    """Lists the places in a ball, and returns how many there are."""
    count = 0
    for row in range(len(places)):
        place = load_row(places, row)
        offset = minus(place, center)
        store_row(found, unsigned(count), place)
        count += dot(offset, offset) <= radius * radius
    return count
