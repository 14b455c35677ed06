"""One step of sand and gravel: a grain falls, or else runs off a side that is more than a block high."""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR
from blocky_planet.collapse.codes import (
    DOWN,
    NONE,
    UP,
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
from blocky_planet.collapse.rules import Rules, rules_of
from blocky_planet.grid.facing import EDGE_TURNS
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.util.arrays import Blocks, Ints
from blocky_planet.world import World
from blocky_planet.world.storage.table import ChunkTable

_MOST_CHANGES = 4096
_CODE, _OLD, _NEW, _SOURCE = range(4)


class Slide(NamedTuple):
    """Cells, with their old and new blocks, and the cells that the grains among those came from (or NONE).

    A grain that lies on a character is its own source. `is_whole` says that every grain had its turn.
    """

    codes: Ints
    old: Blocks
    new: Blocks
    sources: Ints
    is_whole: bool


class _Draft(NamedTuple):
    """The changes so far, which lie over the table. `rows` gives a cell's row of `changes`."""

    rows: CodeMap
    changes: Ints
    occupied: CodeMap


def plan_slide(planet: World, grains: Ints, occupied: Ints) -> Slide:
    """`grains` are sorted, and may be any blocks. None moves into an `occupied` cell."""
    draft = _Draft(new_map(_MOST_CHANGES), np.empty((_MOST_CHANGES, 4), np.int64), map_of(occupied))
    rules = planet.library.derived(rules_of)
    is_whole = planet.store.run(lambda table: _slide(planet.grid.layout, table, rules, grains, draft))
    codes, old, new, sources = draft.changes[: draft.rows.state[1]].T.copy()
    return Slide(codes, old.astype(np.uint16), new.astype(np.uint16), sources, is_whole)


@inner
def _block(layout: Layout, table: ChunkTable, draft: _Draft, code: int) -> int:
    row = get(draft.rows, code)
    return block_at(layout, table, code) if row == NONE else int(draft.changes[row, _NEW])


@inner
def _change(layout: Layout, table: ChunkTable, draft: _Draft, code: int, block: int, source: int) -> None:
    row = get(draft.rows, code)
    if row == NONE:
        row = draft.rows.state[1]
        put(draft.rows, code, row)
        draft.changes[row, _CODE], draft.changes[row, _OLD] = code, block_at(layout, table, code)
    draft.changes[row, _NEW], draft.changes[row, _SOURCE] = block, source


@inner
def _is_open(layout: Layout, table: ChunkTable, rules: Rules, draft: _Draft, code: int) -> bool:
    return (
        code != NONE and rules.free[_block(layout, table, draft, code)] and get(draft.occupied, code) == NONE
    )


@inner
def _goal(layout: Layout, table: ChunkTable, rules: Rules, draft: _Draft, code: int) -> int:
    below = neighbor(layout, code, DOWN)
    if below == NONE or _is_open(layout, table, rules, draft, below):
        return below
    # Each cell tries the sides in its own order, so that a heap grows evenly.
    first = (code ^ code >> 29) * 0x2545F4914F6CDD1D >> 40
    for turn in range(4):
        beside = neighbor(layout, code, (first + turn) & 3)
        goal = neighbor(layout, beside, DOWN)
        if _is_open(layout, table, rules, draft, beside) and _is_open(layout, table, rules, draft, goal):
            return goal
    return code if rules.free[_block(layout, table, draft, below)] else NONE


@inner
def _move(layout: Layout, table: ChunkTable, rules: Rules, draft: _Draft, code: int, goal: int) -> None:
    """The water that a grain displaces takes its place, unless that would lift it out of the rest."""
    displaced, left = _block(layout, table, draft, goal), AIR
    for way in range(UP + 1 if rules.is_water[displaced] else 0):
        other = neighbor(layout, code, way)
        if other != NONE and rules.is_water[_block(layout, table, draft, other)]:
            left = displaced
    turns = EDGE_TURNS[cell_of(code)[0], cell_of(goal)[0]]
    grain = int(rules.turns[turns, _block(layout, table, draft, code)])
    _change(layout, table, draft, code, left, NONE)
    _change(layout, table, draft, goal, grain, code)


@kernel
def _slide(layout: Layout, table: ChunkTable, rules: Rules, grains: Ints, draft: _Draft) -> bool:
    """A grain moves once at most. The stack on top of it comes down with it."""
    clear(draft.rows)
    for grain in grains:
        code = grain
        while code != NONE and get(draft.rows, code) == NONE and rules.slides[block_at(layout, table, code)]:
            if draft.rows.state[1] + 2 > len(draft.changes):
                return False
            goal = _goal(layout, table, rules, draft, code)
            if goal == NONE:
                break
            _move(layout, table, rules, draft, code, goal)
            code = neighbor(layout, code, UP) if goal != code else NONE
    return True
