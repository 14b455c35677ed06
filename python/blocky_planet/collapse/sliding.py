"""One step of sand and gravel: a grain falls, or else runs off a side that is more than a block high."""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR
from blocky_planet.collapse.change import Change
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

_MOST_CHANGES = 2048
_CODE, _OLD, _NEW, _SOURCE = range(4)


class Slide(NamedTuple):
    """A change, the blocks that its cells had, and the cells that its grains came from (or NONE).

    A grain that lies on a character is its own source. Grains above `last` have not had their turn.
    """

    change: Change
    old: Blocks
    sources: Ints
    moves: bool
    last: int


class _Draft(NamedTuple):
    """The changes so far, which lie over the table. `rows` gives a cell's row of `changes`."""

    rows: CodeMap
    changes: Ints
    occupied: CodeMap
    stride: int


def plan_slide(planet: World, grains: Ints, occupied: Ints, stride: int) -> Slide:
    """`grains` are any blocks, sorted. Each falls by up to `stride`, and into no `occupied` cell."""
    draft = _Draft(new_map(_MOST_CHANGES), np.empty((_MOST_CHANGES, 4), np.int64), map_of(occupied), stride)
    rules = planet.library.derived(rules_of)
    count = planet.store.run(lambda table: _slide(planet.grid.layout, table, rules, grains, draft))
    codes, old, new, sources = draft.changes[: draft.rows.state[1]].T.copy()
    change, moves = Change(planet, codes, new.astype(np.uint16), codes), bool((sources != codes).any())
    return Slide(change, old.astype(np.uint16), sources, moves, int(grains[count - 1]) if count else NONE)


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
        for _ in range(0 if below == NONE else draft.stride - 1):
            lower = neighbor(layout, below, DOWN)
            if not _is_open(layout, table, rules, draft, lower):
                break
            below = lower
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
def _slide(layout: Layout, table: ChunkTable, rules: Rules, grains: Ints, draft: _Draft) -> int:
    """Returns how many had their turn. A grain moves once at most, and the stack on it comes down too."""
    clear(draft.rows)
    for index in range(len(grains)):
        code = grains[index]
        while code != NONE and get(draft.rows, code) == NONE and rules.slides[block_at(layout, table, code)]:
            if draft.rows.state[1] + 2 > len(draft.changes):
                return index
            goal = _goal(layout, table, rules, draft, code)
            if goal == NONE:
                break
            _move(layout, table, rules, draft, code, goal)
            code = neighbor(layout, code, UP) if goal != code else NONE
    return len(grains)
