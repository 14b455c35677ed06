"""Finds a chunk's floors: the cells that an NPC can have its feet in, and the moves from each.

A floor is named by its cell, packed into one integer. Its sides 0 to 3 face +x, +z, -x and -z, and its corner
4 + n lies between side n and the next.
"""

import math
from typing import NamedTuple

from blocky_planet.blocks import BlockLibrary, Variant
from blocky_planet.blocks.states import SIDES
from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell, column_direction
from blocky_planet.grid.chunks import (
    CHUNK,
    KEY_Y_MASK,
    chunk_key,
    chunk_size,
    first_cell,
    index_of_cell,
    key_of_cell,
)
from blocky_planet.grid.layout import Layout, shell_floor, shell_of_layer, shell_side, wall_slope
from blocky_planet.grid.sectors import NO_SECTOR, direction_of, wrap
from blocky_planet.jit.decorators import inline, inner, kernel, unsigned
from blocky_planet.tactics.passage import barriers, opened_doors
from blocky_planet.tactics.walking.gait import Gait
from blocky_planet.util.arrays import Ints, Keys
from blocky_planet.util.vec3 import scaled
from blocky_planet.world.storage.table import MISSING, ChunkTable, find_row

MOVES = 8
NO_MOVE = -1
MOST_FLOORS_IN_CHUNK = CHUNK**3
# Nearer to the centre, blocks are wedges and gravity turns with every step.
LOWEST_LAYER = 8
# A floor's `sides` has bit n if a block rises at side or corner n, and bit EDGE + n if side n is an edge.
EDGE = 8
# Bits 12 to 30 are its pose. Then come its kinds. At a BRINK, a prop holds up only a part of the feet.
# One BY_SHAPE is near a shaped block, and is UNEVEN unless it is level and free all over its cell.
AFLOAT, CROUCHED, ON_PROP, BRINK, BY_SHAPE, UNEVEN = (1 << bit for bit in range(31, 37))
# Bit LOW + n says that move n is made crouched, and bit OPENS + n that it leads through a shut door.
# With both, it leads up or down a ladder instead.
# From bit RAISED on are the millimetres from layer to feet.
LOW, OPENS, RAISED = 37, 45, 53
STEPS = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (-1, 1), (-1, -1), (1, -1))

# A column is a bit for each layer, from just under the chunk's deepest drop. The items of a column:
_SOLID, _FLOORS, _AFLOAT, _SHAPED = COLUMN_ITEMS = range(4)
_UNREAD = -1
_PADDED = CHUNK + 2
COLUMNS = _PADDED**2
# The bits of a block's kind. The first three are a chunk's height apart, so that one sum reads a column.
_FULL_KIND, _WET_KIND, _SHAPED_KIND = (1 << part * CHUNK for part in range(3))
SOLID_KIND, THIN_KIND = _FULL_KIND | _SHAPED_KIND, 1 << 3 * CHUNK
# Then comes the id of a door when it is open, or one more than the side that a ladder leans on.
_DETAIL, LADDER_KIND = 3 * CHUNK + 1, 1 << 62


class Survey(NamedTuple):
    """A row for each floor. `moves` holds the floor that is reached over each side and corner.

    A step up into a finer shell reaches two floors, and the second takes the place of the next corner.
    """

    floors: Keys
    sides: Ints
    moves: Keys


class _Chunk(NamedTuple):
    layout: Layout
    table: ChunkTable
    kinds: Ints
    gait: Gait
    first: Cell
    base: int
    columns: Ints


_Column = tuple[int, int, int, int]


def _kinds(library: BlockLibrary) -> Ints:
    solid = library.full * _FULL_KIND | (library.solid & library.shaped) * _SHAPED_KIND
    kinds: Ints = solid | (library.water_level > 0) * _WET_KIND | barriers(library) * THIN_KIND
    return kinds


def _kinds_with_doors(library: BlockLibrary) -> Ints:
    kinds, opened = library.derived(_kinds).copy(), opened_doors(library).astype("int64")
    kinds[opened > 0] = kinds[opened > 0] & ~_FULL_KIND | _SHAPED_KIND
    kinds |= opened << _DETAIL
    return kinds


def _ladder_kinds(library: BlockLibrary) -> Ints:
    def kind(variant: Variant) -> int:
        facing = variant.state.get("facing")
        wall = (SIDES.index(facing) + 1) % 4 if facing else -1
        is_ladder = variant.block.climbable and not variant.block.solid
        return (LADDER_KIND | _SHAPED_KIND | wall + 1 << _DETAIL) * is_ladder

    kinds: Ints = library.per_id(kind, "int64")
    return kinds


def block_kinds(library: BlockLibrary, gait: Gait) -> Ints:
    """For each block id. To a body that opens doors, even one that is a cube is a shape."""
    kinds = library.derived(_kinds_with_doors if gait.opens_doors else _kinds)
    return kinds | library.derived(_ladder_kinds) if gait.climbs_ladders else kinds


@inline
def opened_id(kind: int) -> int:
    """Air, unless it is a shut door's."""
    return 0 if kind & LADDER_KIND else kind >> _DETAIL


@inline
def wall_of_ladder(kind: int) -> int:
    """A side, or -1 for a rope."""
    return (kind >> _DETAIL & 7) - 1


@inline
def layers(count: int) -> int:
    """The bits of so many layers."""
    return (1 << count) - 1


@inline
def pack(cell: Cell) -> int:
    return chunk_key(cell[0], cell[1], cell[2], cell[3], cell[4])


@inline
def unpack(floor: int) -> Cell:
    return floor >> 56, floor >> 48 & 0xFF, floor >> 32 & 0xFFFF, floor & 0xFFFF, floor >> 16 & 0xFFFF


@inner
def point_on(layout: Layout, floor: int, along_x: float, along_z: float) -> Triple:
    """A point of a floor, which reaches from 0 to 1 each way."""
    sector, shell, x, layer, z = unpack(floor)
    slope_x = (1 - along_x) * wall_slope(layout, shell, x) + along_x * wall_slope(layout, shell, x + 1)
    slope_z = (1 - along_z) * wall_slope(layout, shell, z) + along_z * wall_slope(layout, shell, z + 1)
    return scaled(direction_of(sector, slope_x, slope_z), 1.0 * layer)


@inline
def middle_of(layout: Layout, floor: int) -> Triple:
    sector, shell, x, layer, z = unpack(floor)
    return scaled(column_direction(layout, sector, shell, x, z), 1.0 * layer)


@inner
def width_at(layout: Layout, floor: int, side: int, along: float) -> float:
    """Metres across a floor, square to a side, from a place 0 to 1 along it."""
    _, shell, x, layer, z = unpack(floor)
    across, beside = (z, x) if side & 1 else (x, z)
    low, high = wall_slope(layout, shell, across), wall_slope(layout, shell, across + 1)
    other = (1 - along) * wall_slope(layout, shell, beside) + along * wall_slope(layout, shell, beside + 1)
    square = 1 + (high * high if side < 2 else low * low)
    return layer * (high - low) / math.sqrt(square * (square + other * other))


@inner
def read_layers(
    layout: Layout, table: ChunkTable, kinds: Ints, bottom: Cell, count: int
) -> tuple[int, int, int]:
    """The full, the wet and the shaped ones of some layers. In a finer shell, any of four sets the bit."""
    sector, shell, x, lowest, z = bottom
    solid, wet, shaped, layer = 0, 0, 0, max(lowest, 0)
    while layer < lowest + count:
        other = shell_of_layer(layout, layer)
        if other >= layout.shell_count:
            break
        in_chunk = (layer - shell_floor(layout, other)) & 15
        run = min(lowest + count - layer, CHUNK - in_chunk, shell_side(layout, other) - layer)
        up, down = max(other - shell, 0), max(shell - other, 0)
        for part in range(1 << 2 * up):
            part_x, part_z = (x << up >> down) + (part >> up), (z << up >> down) + (part & (1 << up) - 1)
            cell = sector, other, part_x, layer, part_z
            row, index = (
                max(find_row(layout, table, key_of_cell(layout, cell)), 0),
                index_of_cell(layout, cell),
            )
            if row < table.uniform_rows:
                both = (kinds[row] & (SOLID_KIND | _WET_KIND)) * layers(run)
            else:
                both = 0
                for step in range(run):
                    both |= kinds[unsigned(table.pool[unsigned(row), unsigned(index + step)])] << step
            solid |= (both & layers(CHUNK)) << layer - lowest
            wet |= (both >> CHUNK & layers(CHUNK)) << layer - lowest
            shaped |= (both >> 2 * CHUNK & layers(CHUNK)) << layer - lowest
        layer += run
    return solid, wet, shaped


@inline
def read_column(layout: Layout, table: ChunkTable, kinds: Ints, bottom: Cell, count: int) -> tuple[int, int]:
    """The solid and the wet layers, if a shape counts as a whole block."""
    full, wet, shaped = read_layers(layout, table, kinds, bottom, count)
    return full | shaped, wet


@inner
def _cell(layout: Layout, first: Cell, x: int, layer: int, z: int) -> Cell:
    """x and z count from a chunk's first cell, and may be one step outside its sector."""
    sector, true_x, true_z = wrap(first[0], shell_side(layout, first[1]), first[2] + x, first[4] + z)
    return sector, first[1], true_x, layer, true_z


@inline
def floors_among(gait: Gait, solid: int, wet: int) -> tuple[int, int, int]:
    """A floor has a solid block below, none in the body, and the head out of water.

    To a swimmer, water is solid wherever its head would be under. Returns what is solid, the floors, and
    those of them that are afloat.
    """
    deep = wet & wet >> gait.headroom - 1 if gait.swims else 0
    solid |= deep
    floors = solid << 1 & ~(wet >> gait.headroom - 1)
    for layer in range(gait.headroom):
        floors &= ~(solid >> layer)
    return solid, floors, floors & deep << 1


@inline
def raised_by(metres: float) -> int:
    return math.floor(metres * 1000 + 0.5) << RAISED


@inner
def _survey_column(chunk: _Chunk, bottom: Cell) -> _Column:
    gait = chunk.gait
    count = gait.drop + CHUNK + gait.step + gait.headroom + 2 * gait.bank
    solid, wet, shaped = read_layers(chunk.layout, chunk.table, chunk.kinds, bottom, count)
    solid, floors, afloat = floors_among(gait, solid, wet)
    return solid, (floors | (shaped | shaped << 1) & ~solid) & layers(count), afloat, shaped


@inline
def _column(chunk: _Chunk, x: int, z: int) -> _Column:
    slot, columns = unsigned((x + 1) * _PADDED + z + 1), chunk.columns
    if columns[slot, _SOLID] == _UNREAD:
        bottom = _cell(chunk.layout, chunk.first, x, chunk.base, z)
        column = (0, 0, 0, 0) if bottom[0] == NO_SECTOR else _survey_column(chunk, bottom)
        columns[slot, _SOLID], columns[slot, _FLOORS], columns[slot, _AFLOAT], columns[slot, _SHAPED] = column
    return columns[slot, _SOLID], columns[slot, _FLOORS], columns[slot, _AFLOAT], columns[slot, _SHAPED]


@inline
def _is_in_the_way(gait: Gait, column: _Column, bit: int) -> bool:
    return column[_SOLID] >> bit & layers(gait.headroom) != 0


@inline
def _landing(gait: Gait, here: _Column, there: _Column, bit: int) -> int:
    """The bit of the floor that a step into another column ends on, or NO_MOVE."""
    if _is_in_the_way(gait, there, bit):
        for above in range(bit + 1, bit + gait.step + gait.bank * (here[_AFLOAT] >> bit & 1) + 1):
            if _is_in_the_way(gait, here, above):
                break
            if there[_FLOORS] >> above & 1:
                return above
        return NO_MOVE
    for below in range(bit, bit - gait.drop - 1, -1):
        if there[_SOLID] >> below - 1 & 1:
            return below if there[_FLOORS] >> below & 1 else NO_MOVE
    return NO_MOVE


@inner
def _link_across_shells(chunk: _Chunk, x: int, bit: int, z: int, side: int, moves: Keys) -> None:
    """The move over a side, if it leads to a floor of another shell."""
    layout, gait, base = chunk.layout, chunk.gait, chunk.base
    next_x, next_z = x + STEPS[side][0], z + STEPS[side][1]
    here, there = _column(chunk, x, z), _column(chunk, next_x, next_z)
    sector, shell, own_x, layer, own_z = _cell(layout, chunk.first, x, base + bit, z)
    climbs = _is_in_the_way(gait, there, bit)
    highest = layer + gait.step + gait.bank
    if climbs and (highest < shell_side(layout, shell) or shell + 1 == layout.shell_count):
        return
    for half in range(2 if climbs else 1):
        if climbs:
            step_x, step_z = STEPS[side]
            fine_x = 2 * own_x + (half if step_x == 0 else (3 * step_x + 1) >> 1)
            fine_z = 2 * own_z + (half if step_z == 0 else (3 * step_z + 1) >> 1)
            bottom = _cell(layout, (sector, shell + 1, 0, 0, 0), fine_x, base, fine_z)
        else:
            fine = _cell(layout, chunk.first, next_x, base, next_z)
            bottom = fine[0], shell - 1, fine[2] >> 1, base, fine[4] >> 1
            if (bottom[0], bottom[2], bottom[4]) == (sector, own_x >> 1, own_z >> 1):
                return
        landing = _landing(gait, here, _survey_column(chunk, bottom), bit)
        if landing != NO_MOVE and shell_of_layer(layout, base + landing) == bottom[1]:
            moves[side + 4 * half] = pack((bottom[0], bottom[1], bottom[2], base + landing, bottom[4]))


@inline
def _link(chunk: _Chunk, x: int, bit: int, z: int, moves: Keys) -> int:
    """Fills in a floor's moves, and returns its `sides`. Near a shape, it only says so."""
    layout, gait, first = chunk.layout, chunk.gait, chunk.first
    base, here, sides = chunk.base, _column(chunk, x, z), 0
    lowest = max(0, max(shell_floor(layout, first[1]), LOWEST_LAYER) - base)
    side_length = shell_side(layout, first[1])
    roof = side_length - base
    may_climb_out, shaped = bit + gait.step + gait.bank >= roof, here[_SHAPED]
    for way in range(MOVES):
        moves[way] = NO_MOVE
    for way in range(MOVES):
        next_x, next_z = x + STEPS[way][0], z + STEPS[way][1]
        there = _column(chunk, next_x, next_z)
        sides, shaped = sides | _is_in_the_way(gait, there, bit) << way, shaped | there[_SHAPED]
        landing = _landing(gait, here, there, bit)
        fits = lowest <= landing < roof
        if way >= 4:
            # Cutting a corner brushes both floors beside it, so their heights must be those of the ends.
            low, high = min(bit, landing), max(bit, landing)
            fits = fits and high - low <= 1
            for side in (way - 4, (way - 3) & 3):
                beside = _column(chunk, x + STEPS[side][0], z + STEPS[side][1])
                fits = fits and low <= _landing(gait, here, beside, bit) <= high
                fits = fits and not _is_in_the_way(gait, beside, high)
        if fits:
            cell = first[0], first[1], first[2] + next_x, base + landing, first[4] + next_z
            is_in_sector = 0 <= cell[2] < side_length and 0 <= cell[4] < side_length
            moves[way] = pack(cell if is_in_sector else _cell(layout, first, next_x, base + landing, next_z))
        elif way < 4 and (may_climb_out or (landing != NO_MOVE and landing + base >= LOWEST_LAYER)):
            _link_across_shells(chunk, x, bit, z, way, moves)
        if way < 4 and (moves[way] == NO_MOVE or not bit - 1 <= landing <= bit):
            sides |= 1 << EDGE + way
    if shaped >> bit - gait.drop - 1 & layers(gait.drop + 1 + gait.step + gait.bank + gait.headroom):
        return BY_SHAPE
    return sides | AFLOAT | raised_by(gait.afloat) if here[_AFLOAT] >> bit & 1 else sides


@inline
def _is_pinched(layout: Layout, gait: Gait, floor: int, sides: int) -> bool:
    """A wide body is fitted to its floors afterwards."""
    for side in range(0 if gait.is_wide else 2):
        if sides >> side & 5 == 5 and width_at(layout, floor, side, 0.5) < 2 * gait.radius:
            return True
    return False


@inline
def _may_have_floor(
    table: ChunkTable, kinds: Ints, row: int, row_below: int, column: int, bears: int
) -> bool:
    """Whether a column has a shape, or a free block on one that bears. Most have none, and this is quick."""
    below, found = kinds[table.pool[row_below, column + CHUNK - 1]] if row_below >= 0 else 1, 0
    for y in range(CHUNK):
        kind = kinds[unsigned(table.pool[unsigned(row), unsigned(column + y)])]
        found, below = found | (below & bears != 0) & ~kind | kind & _SHAPED_KIND, kind
    return found != 0


@kernel
def survey_chunks(
    layout: Layout,
    kinds: Ints,
    gait: Gait,
    keys: Keys,
    columns: Ints,
    survey: Survey,
    stops: Ints,
    table: ChunkTable,
) -> bool:
    """Lists the floors of each chunk, up to row `stops[chunk]`. `columns` is room to work in.

    A row that is BY_SHAPE is only a cell that may be a floor, and `shape_moves.refine` must settle it.
    Returns whether there is such a row.
    """
    count, below, bears = 0, gait.drop + 1, SOLID_KIND | gait.swims * _WET_KIND
    all_sides = 0
    for index in range(len(keys)):
        first = first_cell(layout, keys[index])
        size_x, size_y, size_z = chunk_size(layout, keys[index])
        row = find_row(layout, table, keys[index])
        # The chunk under a shell's lowest has other columns.
        row_below = find_row(layout, table, keys[index] - 1) if keys[index] & KEY_Y_MASK else MISSING
        is_over_air = 0 <= row_below < table.uniform_rows and not kinds[row_below] & bears
        is_empty = is_over_air and 0 <= row < table.uniform_rows and not kinds[row] & bears
        if row < 0 or (row < table.uniform_rows and (kinds[row] & 1 != 0 or is_empty)):
            size_x = 0
        chunk = _Chunk(layout, table, kinds, gait, first, first[3] - below, columns)
        for slot in range(COLUMNS):
            columns[slot, _SOLID] = _UNREAD
        for x in range(size_x):
            for z in range(size_z):
                if not _may_have_floor(table, kinds, row, row_below, (x * CHUNK + z) * CHUNK, bears):
                    continue
                found = _column(chunk, x, z)[_FLOORS] >> below
                for y in range(max(0, LOWEST_LAYER - first[3]), size_y if found else 0):
                    if found >> y & 1:
                        floor = pack((first[0], first[1], first[2] + x, first[3] + y, first[4] + z))
                        sides = _link(chunk, x, below + y, z, survey.moves[count])
                        survey.floors[count], survey.sides[count] = floor, sides
                        count += not _is_pinched(layout, gait, floor, sides)
                        all_sides |= sides
        stops[index] = count
    return all_sides & BY_SHAPE != 0
