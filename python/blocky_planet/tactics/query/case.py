"""What the kernels of one search are given, and the candidates that they fill in."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.claims import ClaimRows
from blocky_planet.tactics.query.rules import Rules
from blocky_planet.tactics.query.threats import Threats
from blocky_planet.tactics.zones import Zones
from blocky_planet.util.arrays import Floats

PARTS = ("distance", "protection", "facing", "range", "flank", "hint", "steadiness")
DISTANCE, PROTECTION, FACING, RANGE, FLANK, HINT, STEADINESS = range(len(PARTS))
UNREACHED, UNTESTED, PASSED, SCORED, FAILED = range(5)
"""A candidate is reached by a flood, passes its rays, and is then scored by paths and users' tests."""
IMPROVISED = -1
TIER = 1e8
"""More than any score. A last resort loses this much for each tier, so it wins only where nothing else is."""
RECKLESS = 4
"""The tiers of a way that runs past a threat. A poor grade of hiding adds its own."""

CANDIDATE = np.dtype(
    [
        ("merit", np.float64),  # the most that it can still score, less its tiers
        ("state", np.int64),
        ("verdict", np.int64),
        ("id", np.int64),
        ("row", np.int64),  # of its stored point, or IMPROVISED
        ("position", np.float64, 3),
        ("walk", np.float64),  # the least that it can still be
        ("detour", np.float64),  # how much of that is more than a straight line
        ("has_moved", np.bool_),  # since a flood reached it
        ("safe_walk", np.float64),  # a shorter way cannot come near a threat
        ("tiers", np.int64),
        ("weight", np.float64),
        ("tags", np.int64),
        ("is_as_stored", np.bool_),  # whether its stored point's properties hold for it
        ("parts", np.float64, len(PARTS)),
    ],
    align=True,
)
Candidates = NDArray[Any]
"""An array of CANDIDATE."""


class Case(NamedTuple):
    """One NPC's question."""

    body: Body
    rules: Rules
    is_human_sized: bool
    """Whether what was stored for a HUMAN holds for this body."""
    start: Triple
    holder: int
    required_tags: int
    excluded_tags: int
    dear_weight: float
    """The most that paths and users' tests can add to a score."""
    threats: Threats
    zones: Zones
    claims: ClaimRows
    npcs: Floats
    """The feet of those who must not be shot."""


PackedCase = tuple[tuple[Any, ...], tuple[Any, ...]]
"""A Case as plain tuples, which cost a kernel's call far less than named ones."""


def packed(case: Case) -> PackedCase:
    return tuple(case.body), case[1:]


@inline
def unpacked(case: PackedCase) -> Case:
    return Case(Body(*case[0]), *case[1])
