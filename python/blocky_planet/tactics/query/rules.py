"""What an NPC wants of its cover, and the reasons why a point may not do."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet import checks
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics import stops
from blocky_planet.tactics.points import Fire

MOST_DISTANCE = 1000.0
_MOST = 1e6

Rules = NDArray[Any]
"""A query as kernels take it: one row, with a float for each number and switch. `shield` is a kind of ray."""


class Need(IntEnum):
    """Whether a query requires something, forbids it or does not mind."""

    EITHER = 0
    REQUIRED = 1
    FORBIDDEN = 2


class Move(IntEnum):
    """The way in which a query wants the NPC to move, relative to the threat."""

    ANYWHERE = 0
    CLOSER = 1
    FARTHER = 2


class Shield(IntEnum):
    """What cover must shelter an NPC from. Leaves only block sight, and glass only stops bullets."""

    SIGHT_AND_BULLETS = 0
    SIGHT = 1
    BULLETS = 2

    @property
    def kind(self) -> int:
        """The kind of ray that it must stop."""
        return int((stops.BOTH, stops.SIGHT, stops.BULLETS)[self])


class Verdict(IntEnum):
    """The reason why a point lost. A point that is still a candidate also has OUTSCORED."""

    OUTSCORED = 0
    CHOSEN = 1
    TOO_FAR = 2
    RESERVED = 3
    JUST_OFFERED = 4
    WRONG_TAGS = 5
    TOO_LOW = 6
    CANNOT_FIRE_OVER = 7
    CAN_FIRE_OVER = 8
    CANNOT_FIRE_FROM_SIDE = 9
    THREAT_TOO_NEAR = 10
    THREAT_TOO_FAR = 11
    WRONG_WAY = 12
    NOT_FLANKING = 13
    EXPOSED = 14
    NO_LINE_OF_FIRE = 15
    NPC_IN_THE_WAY = 16
    UNREACHABLE = 17
    REFUSED = 18
    CANNOT_FIRE = 19
    NO_ROOM = 20
    NO_STRAIGHT_WAY = 21


REASONS = {
    Verdict.OUTSCORED: "another point scored better",
    Verdict.CHOSEN: "chosen",
    Verdict.TOO_FAR: "out of range",
    Verdict.RESERVED: "reserved by another NPC",
    Verdict.JUST_OFFERED: "given to another NPC in this frame",
    Verdict.WRONG_TAGS: "lacks a required tag, or has an excluded one",
    Verdict.TOO_LOW: "too low to stand behind",
    Verdict.CANNOT_FIRE: "has no way to take an aimed shot",
    Verdict.CANNOT_FIRE_OVER: "cannot fire over it",
    Verdict.CAN_FIRE_OVER: "can be fired over",
    Verdict.CANNOT_FIRE_FROM_SIDE: "cannot fire from a side",
    Verdict.THREAT_TOO_NEAR: "too near a threat",
    Verdict.THREAT_TOO_FAR: "too far from the threat",
    Verdict.WRONG_WAY: "does not move the NPC the right way",
    Verdict.NOT_FLANKING: "not far enough round the threat",
    Verdict.EXPOSED: "not hidden from a threat",
    Verdict.NO_LINE_OF_FIRE: "no clear line of fire",
    Verdict.NPC_IN_THE_WAY: "another NPC is in the line of fire",
    Verdict.UNREACHABLE: "not reachable on foot",
    Verdict.REFUSED: "refused by",
    Verdict.NO_STRAIGHT_WAY: "not reachable in a straight line",
    Verdict.NO_ROOM: "too narrow or too low for the body",
}


class UserTest(NamedTuple):
    """A test that a game has written, which filters or scores cover points.

    `judge` gives None to refuse a point, or else a score from 0 to 1.
    """

    name: str
    judge: Callable[[np.void], float | None]
    weight: float = 0.0


@dataclass(frozen=True)
class Query:
    """Lengths are in metres and angles in degrees. docs/guide/cover-queries.md explains each field."""

    max_distance: float = 30.0
    min_threat_distance: float = 0.0
    max_threat_distance: float = 0.0
    move: Move = Move.ANYWHERE
    min_flank_angle: float = 0.0
    hidden: bool = True
    shield: Shield = Shield.SIGHT_AND_BULLETS
    max_exposure: float = 0.1
    standing: bool = False
    fire_over: Need = Need.EITHER
    fire_from_side: bool = False
    line_of_fire: bool = False
    reachable: bool = True
    max_walk: float = 90.0
    straight_way: bool = False
    unreserved: bool = True
    threat_clearance: float = 4.0
    improvise: bool = True
    open_fire_distance: float = 0.0
    distance_weight: float = 1.0
    protection_weight: float = 0.0
    facing_weight: float = 0.25
    range_weight: float = 0.0
    preferred_range: float = 15.0
    flank_weight: float = 0.0
    exposure_weight: float = 0.0
    hint_weight: float = 0.5
    steadiness_weight: float = 0.25
    required_tags: tuple[str, ...] = ()
    excluded_tags: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for field in fields(self):
            if field.type is float:
                checks.number(field.name, getattr(self, field.name), 0, _MOST)
        checks.number("max_distance", self.max_distance, 0.1, MOST_DISTANCE)
        checks.number("max_walk", self.max_walk, 0.1, MOST_DISTANCE)
        checks.number("min_flank_angle", self.min_flank_angle, 0, 180)
        checks.number("max_exposure", self.max_exposure, 0, 1)
        if 0 < self.max_threat_distance < self.min_threat_distance:
            raise BlockyPlanetError("max_threat_distance must be 0, or at least min_threat_distance")

    @cached_property
    def rules(self) -> Rules:
        numbers = {name: getattr(self, name) for name in _RULE_NAMES} | {
            "max_threat_distance": self.max_threat_distance or math.inf,
            "shield": Shield(self.shield).kind,
            "min_flank_angle": math.radians(self.min_flank_angle),
        }
        return np.array([tuple(numbers.values())], _RULES)

    @cached_property
    def ways_to_fire(self) -> int:
        """If it asks for some ways to fire, a line of fire counts only from those."""
        sides, over = Fire.LEFT | Fire.RIGHT, Fire.OVER
        asked = sides * self.fire_from_side | over * (self.fire_over == Need.REQUIRED)
        return int(asked or (sides if self.fire_over == Need.FORBIDDEN else sides | over))

    @cached_property
    def open_fire(self) -> "Query":
        """The query for a place to fire from, to which an NPC walks out from its cover."""
        reach = min(max(self.open_fire_distance, 0.1), MOST_DISTANCE / 2)
        return Query(
            max_distance=reach,
            max_walk=2 * reach,
            min_threat_distance=self.min_threat_distance,
            hidden=False,
            straight_way=True,
            line_of_fire=True,
            threat_clearance=self.threat_clearance,
            facing_weight=0.0,
            steadiness_weight=0.0,
            excluded_tags=self.excluded_tags,
        )


_RULE_NAMES = (*(field.name for field in fields(Query) if "tags" not in field.name), "ways_to_fire")
_RULES = np.dtype([(name, np.float64) for name in _RULE_NAMES])
