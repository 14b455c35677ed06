"""The kernel that finds a cell for each block of a piece that has come to rest."""

from typing import NamedTuple

import numpy as np

from blocky_planet.collapse.codes import (
    DOWN,
    NONE,
    UP,
    WAYS,
    CodeMap,
    block_at,
    cell_of,
    clear,
    code_of,
    get,
    neighbor,
    put,
)
from blocky_planet.collapse.rules import Rules
from blocky_planet.grid.facing import EDGE_TURNS
from blocky_planet.grid.layout import Layout, shell_side
from blocky_planet.grid.steps import walk_from
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.util.arrays import Ints
from blocky_planet.world.storage.table import MISSES, ChunkTable

# The columns of a block. The first three are its offset. UPPER is the row of a door's other part, or NONE.
ID, ROLE, UPPER, WANTED, PLACE, PLACED_ID = range(3, 9)
COLUMNS = 9
# A fixture breaks if nothing near can carry it, unless it is KEPT. An upper part goes with its lower one.
PLAIN, FIXTURE, KEPT_FIXTURE, LEFT_OUT = range(4)
_REACH = 3
_AROUND = np.indices((2 * _REACH + 1,) * 3).reshape(3, -1).T - _REACH
_NEARBY = np.array(sorted(_AROUND[(_AROUND**2).sum(axis=1) <= _REACH**2], key=lambda it: (it @ it, it[1])))


class Site(NamedTuple):
    """`taken` and `wanted` give the rows of blocks by cell. Water carries a piece that `floats`."""

    rules: Rules
    occupied: CodeMap
    taken: CodeMap
    wanted: CodeMap
    blocks: Ints
    stack: Ints
    floats: bool


@inner
def _walk(layout: Layout, code: int, x: int, y: int, z: int) -> int:
    """It stops at the centre and at the ceiling."""
    layer, ceiling = code >> 48, shell_side(layout, layout.shell_count - 1)
    rise = min(max(layer + y, 0), ceiling - 1) - layer
    return code_of(walk_from(layout, cell_of(code), 0, (x, rise, z)).cell)


@inner
def _is_firm(layout: Layout, table: ChunkTable, site: Site, code: int) -> bool:
    """The centre is."""
    if code == NONE:
        return True
    row = get(site.taken, code)
    block = block_at(layout, table, code) if row == NONE else site.blocks[row, ID]
    return bool(site.rules.holds[block] or (site.floats and site.rules.is_water[block]))


@inner
def _is_empty(layout: Layout, table: ChunkTable, site: Site, code: int) -> bool:
    return code != NONE and site.rules.free[block_at(layout, table, code)] and get(site.taken, code) == NONE


@inner
def _fits(layout: Layout, table: ChunkTable, site: Site, row: int, code: int) -> bool:
    for _ in range(1 if site.blocks[row, UPPER] == NONE else 2):
        if not _is_empty(layout, table, site, code) or get(site.occupied, code) != NONE:
            return False
        code = neighbor(layout, code, UP)
    return True


@inner
def _lowest(layout: Layout, table: ChunkTable, site: Site, code: int, most: int) -> int:
    """Where a block would end if it fell from a cell, by `most` layers at most."""
    for _ in range(most):
        below = neighbor(layout, code, DOWN)
        if table.counts[MISSES] or _is_firm(layout, table, site, below):
            break
        if not _is_empty(layout, table, site, below):
            break
        code = below
    return code


@inner
def _aim(layout: Layout, site: Site, origin: int) -> None:
    clear(site.wanted)
    for row in range(len(site.blocks)):
        block = site.blocks[row]
        block[WANTED], block[PLACE] = _walk(layout, origin, block[0], block[1], block[2]), NONE
        if block[ROLE] == PLAIN:
            put(site.wanted, block[WANTED], row)


@inner
def _gap_under(layout: Layout, table: ChunkTable, site: Site, origin: int) -> int:
    """How far the whole piece can drop."""
    gap, has_any = origin >> 48, False
    for row in range(len(site.blocks)):
        code = site.blocks[row, WANTED]
        if site.blocks[row, ROLE] == PLAIN and get(site.wanted, neighbor(layout, code, DOWN)) == NONE:
            has_any, most = True, gap if _is_empty(layout, table, site, code) else 0
            gap = (code >> 48) - (_lowest(layout, table, site, code, most) >> 48)
    return gap if has_any else (origin >> 48) - (_lowest(layout, table, site, origin, gap) >> 48)


@inner
def _id_in(site: Site, row: int, origin: int, code: int) -> int:
    return int(site.rules.turns[EDGE_TURNS[cell_of(origin)[0], cell_of(code)[0]], site.blocks[row, ID]])


@inner
def _take(layout: Layout, site: Site, row: int, origin: int, code: int) -> None:
    while row != NONE:
        site.blocks[row, PLACE], site.blocks[row, PLACED_ID] = code, _id_in(site, row, origin, code)
        put(site.taken, code, row)
        row, code = site.blocks[row, UPPER], neighbor(layout, code, UP)


@inner
def _build_from(layout: Layout, table: ChunkTable, site: Site, row: int, origin: int, code: int) -> None:
    """Places a block, and then all that hang together with it in the cells that they want."""
    _take(layout, site, row, origin, code)
    site.stack[0], size = code, 1
    while size:
        size -= 1
        code = site.stack[size]
        for way in range(WAYS):
            other = neighbor(layout, code, way)
            row = get(site.wanted, other)
            if row != NONE and site.blocks[row, PLACE] == NONE and _fits(layout, table, site, row, other):
                _take(layout, site, row, origin, other)
                site.stack[size] = other
                size += 1


@inner
def _floor_near(layout: Layout, table: ChunkTable, site: Site, row: int) -> int:
    """Where a block that has lost its place comes down. A buried one goes up until there is room."""
    code = site.blocks[row, WANTED]
    while code != NONE and not table.counts[MISSES]:
        for step in range(len(_NEARBY)):
            near = _walk(layout, code, _NEARBY[step, 0], _NEARBY[step, 1], _NEARBY[step, 2])
            if _fits(layout, table, site, row, near):
                near = _lowest(layout, table, site, near, near >> 48)
                has_floor = _is_firm(layout, table, site, neighbor(layout, near, DOWN))
                if has_floor and _fits(layout, table, site, row, near):
                    return near
        code = neighbor(layout, code, UP)
        while code != NONE and not _is_empty(layout, table, site, code):
            code = neighbor(layout, code, UP)
    return NONE


@inner
def _mount_near(layout: Layout, table: ChunkTable, site: Site, row: int, origin: int) -> int:
    for step in range(len(_NEARBY)):
        near = _walk(layout, site.blocks[row, WANTED], _NEARBY[step, 0], _NEARBY[step, 1], _NEARBY[step, 2])
        if _fits(layout, table, site, row, near):
            way = site.rules.mount[_id_in(site, row, origin, near)]
            mount = neighbor(layout, near, DOWN if way == NONE else way)
            if _is_firm(layout, table, site, mount) and not _is_empty(layout, table, site, mount):
                return near
    return NONE


@kernel
def place(layout: Layout, table: ChunkTable, site: Site, origin: int) -> None:
    """Fills in each block's PLACE, or NONE, and its PLACED_ID. The rows must run from low to high.

    The piece drops until it touches. What then hangs together with the ground keeps its shape, and the rest
    comes down as rubble. So nothing floats, and no block is lost while the planet has room.
    """
    blocks = site.blocks
    clear(site.taken)
    _aim(layout, site, origin)
    origin = _walk(layout, origin, 0, -_gap_under(layout, table, site, origin), 0)
    _aim(layout, site, origin)
    for row in range(len(blocks)):
        code = blocks[row, WANTED]
        if (
            blocks[row, ROLE] == PLAIN
            and blocks[row, PLACE] == NONE
            and _fits(layout, table, site, row, code)
        ):
            for way in range(WAYS):
                other = neighbor(layout, code, way)
                if (other != NONE or way == DOWN) and _is_firm(layout, table, site, other):
                    _build_from(layout, table, site, row, origin, code)
                    break
    for row in range(len(blocks)):
        if blocks[row, ROLE] == PLAIN and blocks[row, PLACE] == NONE:
            code = _floor_near(layout, table, site, row)
            if code != NONE:
                _build_from(layout, table, site, row, origin, code)
    for row in range(len(blocks)):
        if FIXTURE <= blocks[row, ROLE] <= KEPT_FIXTURE:
            code = _mount_near(layout, table, site, row, origin)
            if code == NONE and blocks[row, ROLE] == KEPT_FIXTURE:
                code = _floor_near(layout, table, site, row)
            if code != NONE:
                _take(layout, site, row, origin, code)
