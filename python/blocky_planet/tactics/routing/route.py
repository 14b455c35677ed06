"""What an NPC can do to get about, and the route that is planned for it."""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.util.arrays import Floats, Ints


class Move(IntEnum):
    """How a leg is made. Steps, hops and drops are short legs of their own."""

    WALK = 0
    CROUCH = 1
    SWIM = 2
    DIG = 3
    """Remove the leg's blocks from its start, and then walk it."""
    LINK = 4


class Abilities(NamedTuple):
    """A body crouches through low gaps if its `crouch_height` is less than its `height`."""

    body: Body = HUMAN
    can_swim: bool = False
    dig_cost: float = 0.0
    """The metres of walking that one point of a block's toughness is worth. With 0, it cannot dig."""


class Route(NamedTuple):
    """Feet positions to go straight between. Several NPCs may be given one route, so do not write to it."""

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
    """A first part to set out on while a long search goes on. A later `poll` gives the route that replaces it.

    So its end is no arrival, and its `reaches_goal` is True only because nothing is known against that.
    """


def walked(points: Floats, reaches_goal: bool = True) -> Route:
    """The route that only walks a path."""
    return Route(
        points, np.zeros(len(points), np.int64), reaches_goal, np.empty((0, 3)), np.empty(0, np.int64)
    )
