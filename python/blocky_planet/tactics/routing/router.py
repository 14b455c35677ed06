"""What the queue asks of the planner for each kind of ground."""

from enum import IntEnum
from typing import Protocol

from blocky_planet.checks import Triple
from blocky_planet.tactics.routing.route import Abilities, Route, Steps


class Lane(IntEnum):
    """Each lane works on one job at a time, and they take turns. So no job waits for a far longer one."""

    QUICK = 0
    """Checks, first parts, and the first try at a near goal."""
    HARD = 1
    """Near goals that need more than that."""
    FAR = 2


class NotQuickError(Exception):
    """A route needs more work than the quick lane gives it."""


class Router(Protocol):
    """It is used by one thread at a time."""

    def plan(self, start: Triple, goal: Triple, abilities: Abilities, lane: Lane) -> Steps[Route | None]:
        """None means that the start has no floor."""

    def set_out(self, start: Triple, goal: Triple, abilities: Abilities) -> Steps[Route | None]:
        """A few metres towards a goal that can be walked back, if there are any."""

    def check(self, route: Route, next_point: int, abilities: Abilities, stamp: object) -> Steps[object]:
        """Returns None if the route is broken, and otherwise a stamp that makes its next check cheaper."""
