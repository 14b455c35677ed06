"""A structure bent onto the grid: scratch chunks that hold what lands in each cell.

Placing, previewing and copying all go through one, so they cannot disagree about where a block goes.
"""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks.library import MAX_IDS
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.chunks import CHUNK_VOLUME, index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.grid.steps import Landing, walk_from
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.structures.formats.contents import Index
from blocky_planet.util.arrays import Blocks, Ints, Keys

# A mark is a block's id, under a rank. Where several land in one cell, the greatest stays. 0 is no mark.
ID_MASK = MAX_IDS - 1
_OWN_COLUMN = MAX_IDS
AIR_RANK, LOOSE_RANK, SOLID_RANK = 2 * MAX_IDS, 4 * MAX_IDS, 6 * MAX_IDS

MAX_CHUNKS = 32_768
NO_ROW = -1


class Pose(NamedTuple):
    """The structure's block `pivot` lies in `cell`, with so many turns from the axes of that sector."""

    cell: Cell
    turns: int
    pivot: Index


class Overlay(NamedTuple):
    """The cells of the grid that a placed structure covers, and the block for each.

    `marks[row]` is the chunk `keys[row]`. `slots` is a hash table of those rows.
    """

    keys: Keys
    marks: Blocks
    slots: Ints


def lay_out(layout: Layout, pose: Pose, cells: Blocks, marks: Blocks) -> Overlay:
    """The overlay in which each of `cells` leaves `marks[cell, sector]`, for the sector where it lands."""
    for room in (64, 512, 4096, MAX_CHUNKS):
        overlay = Overlay(
            np.empty(room, np.int64),
            np.zeros((room, CHUNK_VOLUME), np.uint16),
            np.full(2 * room, NO_ROW, np.int64),
        )
        if (rows := _stamp(layout, pose, cells, marks, overlay)) != NO_ROW:
            return Overlay(overlay.keys[:rows], overlay.marks[:rows], overlay.slots)
    raise BlockyPlanetError(f"here the structure would cover more than the limit of {MAX_CHUNKS:,} chunks")


@inline
def _slot_for(overlay: Overlay, key: int) -> int:
    slot = (key % 2147483629 * 48271 >> 8) % len(overlay.slots)
    while overlay.slots[slot] != NO_ROW and overlay.keys[overlay.slots[slot]] != key:
        slot = (slot + 1) % len(overlay.slots)
    return slot


@inner
def row_for(overlay: Overlay, key: int) -> int:
    row: int = overlay.slots[_slot_for(overlay, key)]
    return row


@inner
def mark_at(layout: Layout, overlay: Overlay, cell: Cell) -> int:
    row = row_for(overlay, key_of_cell(layout, cell))
    return 0 if row == NO_ROW else int(overlay.marks[row, index_of_cell(layout, cell)])


def cells_of(layout: Layout, pose: Pose, index: Index) -> list[Cell]:
    """The cells that one block lands in."""
    x, y, z = (value - pivot for value, pivot in zip(index, pose.pivot, strict=True))
    (sector, shell, x, layer, z), span, _ = walk_from(layout, pose.cell, pose.turns, (x, y, z))
    return [(sector, shell, x + right, layer, z + back) for right in range(span) for back in range(span)]


@inline
def _land(layout: Layout, pose: Pose, x: int, y: int, z: int) -> Landing:
    return walk_from(layout, pose.cell, pose.turns, (x - pose.pivot[0], y - pose.pivot[1], z - pose.pivot[2]))


@inline
def _covered(landing: Landing, part: int) -> Cell:
    sector, shell, x, layer, z = landing.cell
    return sector, shell, x + part // landing.span, layer, z + part % landing.span


@kernel
def _stamp(layout: Layout, pose: Pose, cells: Blocks, marks: Blocks, overlay: Overlay) -> int:
    """Returns how many rows it used, or NO_ROW if there are too few."""
    rows, row, last_key = 0, 0, -1
    for x, y, z in np.ndindex(cells.shape):
        if marks[cells[x, y, z], 0] == 0:
            continue
        landing = _land(layout, pose, x, y, z)
        ranked = marks[cells[x, y, z], landing.cell[0]] + (0 if landing.folded else _OWN_COLUMN)
        for part in range(landing.span * landing.span):
            cell = _covered(landing, part)
            key = key_of_cell(layout, cell)
            if key != last_key:
                slot = _slot_for(overlay, key)
                if overlay.slots[slot] == NO_ROW:
                    if rows == len(overlay.keys):
                        return NO_ROW
                    overlay.slots[slot], overlay.keys[rows] = rows, key
                    rows += 1
                row, last_key = overlay.slots[slot], key
            index = index_of_cell(layout, cell)
            overlay.marks[row, index] = max(overlay.marks[row, index], ranked)
    return rows


@kernel
def pick_up(layout: Layout, pose: Pose, overlay: Overlay, marks: Blocks, cells: Blocks) -> None:
    """The reverse, from an overlay of block ids: each of `cells` gets the id with the greatest mark."""
    for x, y, z in np.ndindex(cells.shape):
        landing = _land(layout, pose, x, y, z)
        greatest = 0
        for part in range(landing.span * landing.span):
            greatest = max(
                greatest, marks[mark_at(layout, overlay, _covered(landing, part)), landing.cell[0]]
            )
        cells[x, y, z] = greatest & ID_MASK
