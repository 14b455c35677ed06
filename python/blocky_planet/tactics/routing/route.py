"""What an NPC can do to get about, and the route that is planned for it."""

from collections.abc import Generator, Sequence
from enum import IntEnum
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.util.arrays import Floats, Ints

_Result = TypeVar("_Result")
Steps = Generator[None, None, _Result]
"""Work that pauses every millisecond or so, to let other work have a turn."""

HOVER = 3.5
"""A goal that is no higher than this above a floor means that floor."""
LONGEST_FALL = 128.0
"""A start in the air means the floor that is no farther than this below it."""
NEAR_ENOUGH = 1.0
"""A goal beside a floor, as on a ledge or in a wall, is reached from within this."""


class Move(IntEnum):
    """How a leg is made. Steps, hops and drops are short legs of their own."""

    WALK = 0
    CROUCH = 1
    SWIM = 2
    DIG = 3
    """Remove the leg's blocks from its start, and then walk it. One that fells a pillar has no length."""
    LINK = 4
    OPEN = 5
    """Open the doors that are in the leg's way, and walk it."""
    CLIMB = 6
    """Up or down a ladder, which stands on the floor at the leg's lower end."""


class Abilities(NamedTuple):
    """A body crouches through low gaps if its `crouch_height` is less than its `height`."""

    body: Body = HUMAN
    can_swim: bool = False
    dig_cost: float = 0.0
    """The metres of walking that one point of a block's toughness is worth. With 0, it cannot dig."""
    can_open_doors: bool = True
    can_climb: bool = False


class Route(NamedTuple):
    """Feet positions to go straight between."""

    points: Floats
    """At least one. The last is exactly the goal, if that is on a floor."""
    moves: Ints
    """The `Move` of the leg that ends at each point."""
    reaches_goal: bool
    """If False, it ends at the nearest approach."""
    digs: Floats
    """The middles of the blocks to remove, in order."""
    dig_legs: Ints
    """For each of those, the index of the point that it stands in the way of."""
    is_provisional: bool = False
    """A first part to set out on while a long search goes on. A later `poll` gives the whole route.

    So its end is no arrival, and its `reaches_goal` is True only because nothing is known against that.
    """


def route_along(points: Floats, move: int = Move.WALK, reaches_goal: bool = True) -> Route:
    """The route that makes every leg of a path in one way, and digs nothing."""
    moves = np.full(len(points), int(move))
    return Route(points, moves, reaches_goal, np.empty((0, 3)), np.empty(0, np.int64))


def joined(pieces: Sequence[Route]) -> Route:
    """Each piece begins where the one before it ends."""
    first, offsets = pieces[0], np.cumsum([0, *(len(piece.points) - 1 for piece in pieces[:-1])])
    return Route(
        np.concatenate([first.points[:1], *(piece.points[1:] for piece in pieces)]),
        np.concatenate([first.moves[:1], *(piece.moves[1:] for piece in pieces)]),
        pieces[-1].reaches_goal,
        np.concatenate([piece.digs for piece in pieces]),
        np.concatenate([piece.dig_legs + offset for piece, offset in zip(pieces, offsets, strict=True)]),
    )


def runs_of(values: Ints, longest: int) -> list[tuple[int, int]]:
    """The first index and the end of each run of equal values. A run that is too long is divided."""
    borders = [0, *(np.flatnonzero(np.diff(values)) + 1).tolist(), len(values)]
    return [
        (first, min(first + longest, end))
        for start, end in pairwise(borders)
        for first in range(start, end, longest)
    ]
