"""How near a wide body comes to the faces of blocks, whatever their width, sector or shell.

The body is an upright cylinder. Places are unit vectors, so distances are metres over the height. A `level`
is the layer that its feet are in, and a set of layers is a bit for each, from the lowest that was gathered.
"""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell, cell_towards, corner_direction
from blocky_planet.grid.layout import Layout, shell_of_layer, shell_side, wall_slope
from blocky_planet.grid.sectors import NO_SECTOR, out_of_sector, wrap
from blocky_planet.jit.decorators import inline, inner, unsigned
from blocky_planet.tactics.walking.floors import layers, pack, read_layers, width_at
from blocky_planet.tactics.walking.gait import Gait
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import cross, dot, length, load_row, minus, plus, scaled, store_row
from blocky_planet.world.storage.table import ChunkTable, home_slot

NO_ROOM = -1
_CACHED, _MOST_FACES = 1024, 2048
# A column is read from a multiple of this many layers, so that floors of like height share it.
_ALIGN = 8
_LONGEST_PIECE = 2.0


class Walls(NamedTuple):
    """A planet's blocks, a cache of their columns, and the faces that were last gathered.

    A shape counts as a whole block, and the last column of the cache notes that there was one.
    Face n runs from row 2n of `corners` to the next, and is there in the layers of `faces[n]`.
    """

    layout: Layout
    table: ChunkTable
    kinds: Ints
    gait: Gait
    columns: Ints
    corners: Floats
    faces: Ints


class Gathered(NamedTuple):
    """How many faces were gathered, in which layers, and the shell whose columns they part."""

    faces: int
    low: int
    high: int
    shell: int


def new_walls(layout: Layout, table: ChunkTable, kinds: Ints, gait: Gait) -> Walls:
    """They serve one call of a kernel, since the cache does not follow edits."""
    cached, faces = (_CACHED, _MOST_FACES) if gait.is_wide else (0, 0)
    room = np.zeros((cached, 3), np.int64), np.empty((2 * faces, 3)), np.empty(faces, np.int64)
    return Walls(layout, table, kinds, gait, *room)


@inline
def cache_slot(cache: Ints, key: int) -> int:
    return unsigned(home_slot(cache, key))


@inline
def direction_to(point: Triple) -> Triple:
    return scaled(point, 1 / length(point))


@inner
def _read(walls: Walls, bottom: Cell, slot: int) -> int:
    gait = walls.gait
    count = _ALIGN + gait.drop + gait.step + gait.bank + gait.lift + gait.headroom
    full, _, shaped = read_layers(walls.layout, walls.table, walls.kinds, bottom, count)
    walls.columns[slot, 2] |= shaped
    return full | shaped


@inner
def has_met_shapes(walls: Walls) -> bool:
    shaped = 0
    for slot in range(len(walls.columns)):
        shaped |= walls.columns[slot, 2]
    return shaped != 0


@inline
def _column(walls: Walls, sector: int, x: int, z: int, near: Gathered) -> int:
    """The solid layers of a column, which may be outside the sector."""
    sector, x, z = wrap(sector, shell_side(walls.layout, near.shell), x, z)
    if sector == NO_SECTOR:
        return 0
    bottom = sector, near.shell, x, near.low & -_ALIGN, z
    key = pack(bottom)
    slot = cache_slot(walls.columns, key)
    if walls.columns[slot, 0] != key:
        walls.columns[slot, 0], walls.columns[slot, 1] = key, _read(walls, bottom, slot)
    solid: int = walls.columns[slot, 1] >> near.low - bottom[3] & layers(near.high - near.low)
    return solid


@inline
def _corner(layout: Layout, sector: int, shell: int, x: int, z: int) -> Triple:
    """A corner of a column. Past the sector's edge, the grid bends down the cube's next face."""
    side = shell_side(layout, shell)
    inside_x, inside_z = min(max(x, 0), side), min(max(z, 0), side)
    overhang = min(abs(x - inside_x) + abs(z - inside_z), side)
    if not overhang:
        return corner_direction(layout, sector, shell, x, z)
    up = wall_slope(layout, shell, side - overhang)
    on_cube = wall_slope(layout, shell, inside_x), up, wall_slope(layout, shell, inside_z)
    return direction_to(out_of_sector(sector, on_cube))


@inline
def _cell_in(layout: Layout, place: Triple, shell: int) -> Cell:
    return cell_towards(layout, place, shell_side(layout, shell) - 1)


@inner
def gather(walls: Walls, center: Triple, reach: float, low: int, high: int) -> Gathered:
    """Lists at least the faces within so many metres, from layer `low` to just under `high`."""
    layout = walls.layout
    shell = min(shell_of_layer(layout, high - 1), shell_of_layer(layout, low) + 1, layout.shell_count - 1)
    near = Gathered(0, low, high, shell)
    sector, _, own_x, _, own_z = _cell_in(layout, center, shell)
    own = pack((sector, shell, own_x, low, own_z))
    # Blocks a little way off may be narrower.
    width = 0.85 * min(width_at(layout, own, 0, 0.5), width_at(layout, own, 1, 0.5))
    span, count = min(math.ceil(reach / width), shell_side(layout, shell) - 1), 0
    for x in range(own_x - span, own_x + span + 1):
        before = _column(walls, sector, x, own_z - span, near)
        for z in range(own_z - span, own_z + span + 1):
            here = _column(walls, sector, x, z, near)
            behind = _column(walls, sector, x - 1, z, near) if x > own_x - span else here
            for axis in range(2):
                face = here ^ (before if axis else behind)
                if face and count < len(walls.faces):
                    store_row(walls.corners, 2 * count, _corner(layout, sector, shell, x, z))
                    end = _corner(layout, sector, shell, x + axis, z + 1 - axis)
                    store_row(walls.corners, 2 * count + 1, end)
                    walls.faces[count] = face
                    count += 1
            before = here
    return Gathered(count, low, high, shell)


@inline
def _offset_from(start: Triple, end: Triple, place: Triple) -> Triple:
    """From the nearest point of a line to a place."""
    line, offset = minus(end, start), minus(place, start)
    return plus(offset, line, -min(max(dot(offset, line) / max(dot(line, line), 1e-30), 0.0), 1.0))


@inline
def _is_within(start: Triple, end: Triple, place: Triple, distance: float) -> bool:
    offset = _offset_from(start, end, place)
    return dot(offset, offset) < distance * distance


@inline
def _parts(start: Triple, end: Triple, first: Triple, second: Triple) -> bool:
    normal = cross(start, minus(end, start))
    return dot(normal, minus(first, start)) * dot(normal, minus(second, start)) < 0


@inner
def touched(walls: Walls, near: Gathered, place: Triple, radius: float) -> int:
    """The layers in which a disc overlaps a block."""
    sector, _, x, _, z = _cell_in(walls.layout, place, near.shell)
    solid = _column(walls, sector, x, z, near)
    for face in range(near.faces):
        if walls.faces[face] & ~solid and _is_within(
            load_row(walls.corners, 2 * face), load_row(walls.corners, 2 * face + 1), place, radius
        ):
            solid |= walls.faces[face]
    return solid


@inner
def nearest_face(walls: Walls, near: Gathered, place: Triple, level: int) -> Triple:
    """The offset to a place from the nearest face beside a body there. With none, it is very long."""
    body, nearest = layers(walls.gait.headroom) << level - near.low, (1.0, 1.0, 1.0)
    for face in range(near.faces):
        if walls.faces[face] & body:
            start, end = load_row(walls.corners, 2 * face), load_row(walls.corners, 2 * face + 1)
            offset = _offset_from(start, end, place)
            if dot(offset, offset) < dot(nearest, nearest):
                nearest = offset
    return nearest


@inline
def lift_over(gait: Gait, solid: int) -> int:
    """The least rise that frees a body of these layers, or NO_ROOM."""
    for lift in range(gait.lift + 1):
        if not solid >> lift & layers(gait.headroom):
            return lift
    return NO_ROOM


@inner
def is_free(
    walls: Walls, near: Gathered, ends: tuple[Triple, Triple], levels: tuple[int, int], radius: float
) -> bool:
    """Whether a body can rise at the start to the higher level, cross at it, and sink at the end.

    Neither end may be inside a block.
    """
    start, end = ends
    headroom, low, top = walls.gait.headroom, min(levels), max(levels)
    lower_end = start if levels[0] == low else end
    if low < top and touched(walls, near, lower_end, radius / low) >> low - near.low & layers(
        top - low + headroom
    ):
        return False
    body, radius = layers(headroom) << top - near.low, radius / top
    middle, reach = scaled(plus(start, end), 0.5), radius + length(minus(end, start)) / 2
    for face in range(near.faces):
        if walls.faces[face] & body:
            first, second = load_row(walls.corners, 2 * face), load_row(walls.corners, 2 * face + 1)
            if _is_within(first, second, middle, reach) and (
                _is_within(first, second, start, radius)
                or _is_within(first, second, end, radius)
                or _is_within(start, end, first, radius)
                or _is_within(start, end, second, radius)
                or (_parts(start, end, first, second) and _parts(first, second, start, end))
            ):
                return False
    return True


@inner
def can_cross(walls: Walls, start: Triple, end: Triple, levels: tuple[int, int], radius: float) -> bool:
    """`is_free` for a leg of any length."""
    start, end, top = direction_to(start), direction_to(end), max(levels)
    leg = minus(end, start)
    pieces = int(length(leg) * top / _LONGEST_PIECE) + 1
    for piece in range(pieces):
        first = direction_to(plus(start, leg, piece / pieces))
        last = direction_to(plus(start, leg, (piece + 1) / pieces))
        own = levels[0] if piece == 0 else top, levels[1] if piece == pieces - 1 else top
        reach = radius + length(minus(last, first)) * top / 2
        near = gather(walls, plus(first, last), reach, min(own), top + walls.gait.headroom)
        is_buried = touched(walls, near, last, 0.0) >> top - near.low
        if is_buried or not is_free(walls, near, (first, last), own, radius):
            return False
    return True


@inner
def touched_at(walls: Walls, point: Triple, low: int, radius: float) -> int:
    """`touched` for one point alone, from a layer up to as high as a body can rest above it."""
    near = gather(walls, point, radius, low, low + walls.gait.lift + walls.gait.headroom)
    return touched(walls, near, direction_to(point), radius / low)
