"""Cells packed into one number each, and a hash map of those. Sorted codes run from low blocks to high."""

from typing import NamedTuple

import numpy as np

from blocky_planet.grid.cells import Cell, cell_beside
from blocky_planet.grid.chunks import index_of_cell, key_of_cell
from blocky_planet.grid.grid import sorted_unique
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world import World
from blocky_planet.world.columns import cell_above, cell_below, count_above
from blocky_planet.world.storage.table import ChunkTable, home_slot, read_block

NONE = -1
# The ways to a neighbour: north, east, south and west, four up (where a shell ends), and down.
UP, DOWN, WAYS = 4, 8, 9
ONE_LAYER = 1 << 48
_SHIFTS = np.array([32, 40, 16, 48, 0])
_MASKS = np.array([0xFF, 0xFF, 0xFFFF, 0xFFFF, 0xFFFF])
_ERA, _CODE, _VALUE = range(3)


class CodeMap(NamedTuple):
    """Open addressing. A slot counts only in the era that `state` gives, so clearing takes no time.

    `state` is that era and the number of codes. It holds half as many as it has slots.
    """

    slots: Ints
    state: Ints


def new_map(room: int) -> CodeMap:
    return CodeMap(np.zeros((2 << max(room - 1, 1).bit_length(), 3), np.int64), np.array([1, 0], np.int64))


def map_of(codes: Ints) -> CodeMap:
    """Each code gives its index."""
    fill(made := new_map(len(codes)), codes)
    return made


@inline
def clear(found: CodeMap) -> None:
    found.state[0] += 1
    found.state[1] = 0


@inline
def _slot_of(found: CodeMap, code: int) -> int:
    slots = found.slots
    slot = home_slot(slots, code)
    while slots[slot, _ERA] == found.state[0] and slots[slot, _CODE] != code:
        slot = (slot + 1) & (len(slots) - 1)
    return slot


@inner
def get(found: CodeMap, code: int) -> int:
    slot = _slot_of(found, code)
    return int(found.slots[slot, _VALUE]) if found.slots[slot, _ERA] == found.state[0] else NONE


@inner
def put(found: CodeMap, code: int, value: int) -> None:
    """A full map takes no new code."""
    slot = _slot_of(found, code)
    if found.slots[slot, _ERA] != found.state[0]:
        if 2 * found.state[1] >= len(found.slots):
            return
        found.state[1] += 1
    found.slots[slot, _ERA], found.slots[slot, _CODE] = found.state[0], code
    found.slots[slot, _VALUE] = value


@kernel
def fill(found: CodeMap, codes: Ints) -> None:
    clear(found)
    for index in range(len(codes)):
        put(found, codes[index], index)


@inline
def code_of(cell: Cell) -> int:
    sector, shell, x, layer, z = cell
    return layer << 48 | shell << 40 | sector << 32 | x << 16 | z


@inline
def cell_of(code: int) -> Cell:
    return code >> 32 & 0xFF, code >> 40 & 0xFF, code >> 16 & 0xFFFF, code >> 48, code & 0xFFFF


def cells_of(codes: Ints) -> Ints:
    cells: Ints = codes[:, None] >> _SHIFTS & _MASKS
    return cells


def codes_of(cells: Ints) -> Ints:
    codes: Ints = (cells << _SHIFTS).sum(axis=1)
    return codes


@inner
def neighbor(layout: Layout, code: int, way: int) -> int:
    """NONE if there is no cell that way."""
    cell = cell_of(code)
    if way < UP:
        return code_of(cell_beside(layout, cell, (way & 1) * (2 - way), (1 - (way & 1)) * (way - 1)))
    if way == DOWN:
        return code_of(cell_below(layout, cell)) if cell[3] > 0 else NONE
    return code_of(cell_above(layout, cell, way - UP)) if way - UP < count_above(layout, cell) else NONE


@inner
def block_at(layout: Layout, table: ChunkTable, code: int) -> int:
    return read_block(layout, table, cell_of(code))


@kernel
def _find_neighbors(layout: Layout, codes: Ints, found: Ints) -> None:
    for row in range(len(codes)):
        for way in range(WAYS):
            found[row, way] = neighbor(layout, codes[row], way)


@kernel
def _read(layout: Layout, table: ChunkTable, codes: Ints, ids: Blocks) -> None:
    for row in range(len(codes)):
        ids[row] = block_at(layout, table, codes[row])


@kernel
def _locate(layout: Layout, codes: Ints, keys: Keys, indices: Ints) -> None:
    for row in range(len(codes)):
        cell = cell_of(codes[row])
        keys[row], indices[row] = key_of_cell(layout, cell), index_of_cell(layout, cell)


def neighbors_of(layout: Layout, codes: Ints) -> Ints:
    """[cell, way]"""
    _find_neighbors(layout, codes, found := np.empty((len(codes), WAYS), np.int64))
    return found


def border_of(layout: Layout, codes: Ints) -> Ints:
    """The sorted cells that share a face with these, and are not among them."""
    around = sorted_unique(neighbors_of(layout, codes).ravel())
    border: Ints = around[(around != NONE) & ~np.isin(around, codes)]
    return border


def ids_at(planet: World, codes: Ints) -> Blocks:
    ids = np.empty(len(codes), np.uint16)
    planet.store.run(lambda table: _read(planet.grid.layout, table, codes, ids))
    return ids


def spots_of(layout: Layout, codes: Ints) -> tuple[Keys, Ints]:
    keys, indices = np.empty((2, len(codes)), np.int64)
    _locate(layout, codes, keys, indices)
    return keys, indices
