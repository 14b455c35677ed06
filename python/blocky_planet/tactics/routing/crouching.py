"""Adds the floors and moves of a crouched body to those of a standing one."""

import numpy as np

from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics.walking.floors import CROUCHED, LOW, MOVES, NO_MOVE
from blocky_planet.tactics.walking.graph import IN_PROP, Ways
from blocky_planet.tactics.walking.poses import lift_of

_PAST_ALL = 1 << 62


def with_crouching(standing: Ways, low: Ways) -> Ways:
    """Both list their floors in order."""
    if not len(low.floors):
        return standing
    room = len(standing.floors) + len(low.floors)
    both = Ways._make(np.empty((room, *column.shape[1:]), column.dtype) for column in standing)
    count = _merge(standing, low, both)
    return Ways._make(column[:count] for column in both)


@inline
def _copy(source: Ways, row: int, target: Ways, to: int) -> None:
    target.floors[to], target.sides[to] = source.floors[row], source.sides[row]
    target.states[to] = source.states[row]
    for way in range(MOVES):
        target.moves[to, way], target.cut[to, way] = source.moves[row, way], source.cut[row, way]


@inline
def _is_open(ways: Ways, row: int, way: int) -> bool:
    return bool(ways.moves[row, way] != NO_MOVE and not ways.cut[row, way])


@inline
def _add_low_moves(low: Ways, row: int, both: Ways, to: int) -> None:
    """Where a side has a step up as well as a gap under it, the gap takes the place of the next corner."""
    for side in range(4):
        is_taken = _is_open(both, to, side)
        if not _is_open(low, row, side) or (is_taken and both.moves[to, side] == low.moves[row, side]):
            continue
        way = side + 4 * is_taken
        if not _is_open(both, to, way):
            both.moves[to, way], both.cut[to, way] = low.moves[row, side], False
            both.sides[to] |= 1 << LOW + way


@kernel
def _merge(standing: Ways, low: Ways, both: Ways) -> int:
    high_row = low_row = count = 0
    while high_row < len(standing.floors) or low_row < len(low.floors):
        high_floor = standing.floors[high_row] if high_row < len(standing.floors) else _PAST_ALL
        low_floor = low.floors[low_row] if low_row < len(low.floors) else _PAST_ALL
        stands = high_floor <= low_floor and standing.states[high_row] != IN_PROP
        crouches = low_floor <= high_floor and low.states[low_row] != IN_PROP
        if crouches and not stands:
            _copy(low, low_row, both, count)
            both.sides[count] |= CROUCHED
        elif high_floor <= low_floor:
            _copy(standing, high_row, both, count)
            if crouches and not lift_of(both.sides[count]):
                _add_low_moves(low, low_row, both, count)
        count += crouches or high_floor <= low_floor
        high_row += high_floor <= low_floor
        low_row += low_floor <= high_floor
    return count
