"""Kernels that follow blocks from face to face, to find out whether anything holds them."""

from typing import NamedTuple

import numpy as np

from blocky_planet.collapse.codes import (
    NONE,
    WAYS,
    CodeMap,
    block_at,
    cell_of,
    clear,
    get,
    map_of,
    neighbor,
    new_map,
    put,
)
from blocky_planet.collapse.marks import BYTES, Bits, is_marked
from blocky_planet.collapse.rules import MAX_BLOCKS, Rules
from blocky_planet.grid.cells import cell_center
from blocky_planet.grid.chunks import index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.world.storage.table import MISSES, ChunkTable

HELD = -1
# What is known of a block. The last two also say what a flood goes through: all that holds, or no foliage.
DEALT_WITH, WITH_FOLIAGE, WITHOUT_FOLIAGE = range(3)
FOLIAGE_REACH = 5
CODE, OWN_DISTANCE, RIVAL_DISTANCE = range(3)
# The store is locked for about a millisecond at a time.
_CELLS_PER_CALL = 4096
_KNOWN_ROOM = 1 << 15


class Gone(NamedTuple):
    """The marked cells, which held something until lately. `rows` gives a chunk's row of `bits`."""

    rows: CodeMap
    bits: Bits


class Room(NamedTuple):
    """A search's buffers. `bounds` are the lowest and highest x, y, z and radius, which `span` limits."""

    seen: CodeMap
    known: CodeMap
    cells: Ints
    stack: Ints
    bounds: Floats
    span: float


def new_room(span: float) -> Room:
    cells, stack = np.empty((2, MAX_BLOCKS), np.int64)
    return Room(new_map(2 * MAX_BLOCKS), new_map(_KNOWN_ROOM), cells, stack, np.empty((4, 2)), span)


def gone_of(marks: dict[int, Bits]) -> Gone:
    bits = np.array([*marks.values()], np.uint8).reshape(-1, BYTES)
    return Gone(map_of(np.array([*marks], np.int64)), bits)


@inner
def _was_there(layout: Layout, gone: Gone, code: int) -> bool:
    row = get(gone.rows, key_of_cell(layout, cell_of(code)))
    return row != NONE and is_marked(gone.bits[row], index_of_cell(layout, cell_of(code)))


@inner
def _takes(layout: Layout, room: Room, code: int, through: int) -> bool:
    """Adds a cell to a flood, unless that shows the flood to be held."""
    count, layer = room.seen.state[1], code >> 48
    if count == MAX_BLOCKS or layer == 0 or get(room.known, code) >= through:
        return False
    room.cells[count] = code
    put(room.seen, code, count)
    x, y, z = cell_center(layout, cell_of(code))
    is_within = True
    for axis, value in enumerate((x, y, z, 1.0 * layer)):
        room.bounds[axis, 0] = min(room.bounds[axis, 0], value) if count else value
        room.bounds[axis, 1] = max(room.bounds[axis, 1], value) if count else value
        is_within &= room.bounds[axis, 1] - room.bounds[axis, 0] < room.span
    return is_within


@kernel
def flood(
    layout: Layout, table: ChunkTable, rules: Rules, gone: Gone, room: Room, start: int, through: int
) -> int:
    """Lists the blocks that hang together with one in `room.cells` and counts them, or returns HELD.

    It goes depth first and down first, which in the ground passes the span within a few hundred blocks.
    """
    passes = rules.bears if through == WITHOUT_FOLIAGE else rules.holds
    clear(room.seen)
    if not _takes(layout, room, start, through):
        return HELD
    room.stack[0], size = start, 1
    while size and not table.counts[MISSES]:
        size -= 1
        code = room.stack[size]
        for way in range(WAYS):
            other = neighbor(layout, code, way)
            if other == NONE or get(room.seen, other) != NONE:
                continue
            if passes[block_at(layout, table, other)] or (len(gone.bits) and _was_there(layout, gone, other)):
                if not _takes(layout, room, other, through):
                    return HELD
                room.stack[size] = other
                size += 1
    return int(room.seen.state[1])


@kernel
def skip_held(
    layout: Layout, table: ChunkTable, rules: Rules, none: Gone, room: Room, seeds: Ints, first: int
) -> tuple[int, bool]:
    """Goes through the seeds for a while. Returns how far it got, and whether that is a loose one."""
    work = 0
    for index in range(first, len(seeds)):
        block = block_at(layout, table, seeds[index])
        through = WITHOUT_FOLIAGE if rules.bears[block] else WITH_FOLIAGE
        known = get(room.known, seeds[index])
        if work > _CELLS_PER_CALL:
            return index, False
        if not rules.holds[block] or known == DEALT_WITH or known >= through:
            continue
        if flood(layout, table, rules, none, room, seeds[index], through) != HELD or table.counts[MISSES]:
            return index, True
        work += room.seen.state[1] + 1
        note(room.known, room.cells[: room.seen.state[1]], through)
    return len(seeds), False


@kernel
def note(known: CodeMap, codes: Ints, verdict: int) -> None:
    """It starts afresh when it is full, which costs only time."""
    if known.state[1] + len(codes) > _KNOWN_ROOM:
        clear(known)
    for code in codes:
        put(known, code, max(verdict, get(known, code)))


@kernel
def find_foliage(
    layout: Layout, table: ChunkTable, rules: Rules, frame: Ints, seen: CodeMap, rows: Ints
) -> int:
    """Lists a frame and the foliage round it, with the steps to that frame and to any other that bears."""
    clear(seen)
    count, head = len(frame), 0
    for row in range(count):
        rows[row, CODE], rows[row, OWN_DISTANCE], rows[row, RIVAL_DISTANCE] = frame[row], 0, FOLIAGE_REACH
        put(seen, frame[row], row)
    while head < count:
        for way in range(WAYS):
            other = neighbor(layout, rows[head, CODE], way)
            if other == NONE or get(seen, other) != NONE:
                continue
            block = block_at(layout, table, other)
            if rules.bears[block]:
                rows[head, RIVAL_DISTANCE] = 1
            elif rules.holds[block] and rows[head, OWN_DISTANCE] < 2 * FOLIAGE_REACH and count < len(rows):
                rows[count, CODE], rows[count, RIVAL_DISTANCE] = other, FOLIAGE_REACH
                rows[count, OWN_DISTANCE] = rows[head, OWN_DISTANCE] + 1
                put(seen, other, count)
                count += 1
        head += 1
    for distance in range(1, FOLIAGE_REACH):
        for row in range(len(frame), count):
            for way in range(WAYS if rows[row, RIVAL_DISTANCE] == distance else 0):
                other = get(seen, neighbor(layout, rows[row, CODE], way))
                if other >= len(frame):
                    rows[other, RIVAL_DISTANCE] = min(rows[other, RIVAL_DISTANCE], distance + 1)
    return count
