"""The kernels that a search calls in turn: whom to flood to, what the flood found, and who is best."""

import math
import threading

import numpy as np

from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics.generation.probes import SPOT, Spots
from blocky_planet.tactics.points import Points
from blocky_planet.tactics.query.case import (
    CANDIDATE,
    IMPROVISED,
    PASSED,
    SCORED,
    TIER,
    UNREACHED,
    UNTESTED,
    Candidates,
    PackedCase,
    unpacked,
)
from blocky_planet.tactics.query.prefilter import IN_RUNNING, fail, note_walk
from blocky_planet.tactics.query.results import NO_STANCE, Stance, complete
from blocky_planet.tactics.query.rules import Rules, Verdict
from blocky_planet.tactics.query.trial import try_places
from blocky_planet.tactics.scene import Scene, is_waiting
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import load, store_row

NEAR_ENOUGH = 0.5
"""The search does not go on for a point that could win only by the score of a walk this much shorter."""
AGAIN, NONE, BEST, EVERY = -2, -1, -1, -2
_GOOD = -TIER / 2
# A planet's store is locked for one slice at a time.
_SLICE = 128

Room = tuple[Candidates, Spots]
Lead = tuple[int, float, int, bool, bool, bool]
"""A candidate, or NONE or AGAIN; its merit and tiers; and whether it is improvised, as stored, and settled.

One that is settled needs no flood to where it slid, and no look at whether its way is reckless.
"""
Answer = tuple[Lead, float, float, int, Stance]
"""The lead, the best merits of the rest and of the unreached, the patience that is left, and the stance."""


class _Scratch(threading.local):
    """Rows to work in. No search keeps anything in them from one step to the next."""

    def __init__(self) -> None:
        self.room: Room = np.empty(2, CANDIDATE), np.zeros(1, SPOT)
        self.ends: Floats = np.empty((0, 3))
        self.indices: Ints = np.empty(0, np.int64)

    def for_ends(self, count: int) -> tuple[Floats, Ints]:
        if count > len(self.indices):
            self.ends, self.indices = np.empty((2 * count, 3)), np.empty(2 * count, np.int64)
        return self.ends, self.indices


SCRATCH = _Scratch()


@inline
def is_good(merit: float) -> bool:
    return merit > _GOOD


@kernel
def list_ends(candidates: Candidates, limit: float, to_beat: float, ends: Floats, indices: Ints) -> int:
    """Lists the candidates that a flood to a limit may reach, and that could win."""
    count = 0
    for index in range(len(candidates)):
        candidate = candidates[index]
        if candidate.state == UNREACHED and candidate.walk <= limit and candidate.merit > to_beat:
            store_row(ends, count, load(candidate.position))
            indices[count] = index
            count += 1
    return count


@kernel
def note_walks(rules: Rules, candidates: Candidates, indices: Ints, walks: Floats, limit: float) -> int:
    """Returns how many were reached. The others have at least the limit to walk, or are out of reach."""
    reached = 0
    for row in range(len(walks)):
        candidate = candidates[indices[row]]
        # An improvised place is not worth a longer flood. A thorough search of the shadow finds it again.
        if walks[row] > limit and (limit >= rules[0].max_walk or candidate.row == IMPROVISED):
            fail(candidate, Verdict.UNREACHABLE.value)
            continue
        note_walk(rules[0], candidate, min(walks[row], limit))
        if walks[row] <= limit:
            candidate.state = UNTESTED if candidate.state == UNREACHED else candidate.state
            reached += 1
    return reached


@inline
def _leaders(candidates: Candidates, is_patient: bool) -> tuple[int, int, float, float]:
    """The best untested one, the best that has passed, and the best merits of the rest and the unreached."""
    untested, passed = NONE, NONE
    untested_merit = passed_merit = second = unreached = -math.inf
    for index in range(len(candidates)):
        candidate = candidates[index]
        if candidate.state == UNREACHED:
            unreached = max(unreached, candidate.merit)
        elif candidate.state == PASSED:
            second = max(second, min(candidate.merit, passed_merit))
            if candidate.merit > passed_merit:
                passed, passed_merit = index, candidate.merit
        elif candidate.state == UNTESTED and candidate.merit > untested_merit:  # noqa: SIM102
            if is_patient or candidate.row != IMPROVISED:
                untested, untested_merit = index, candidate.merit
    return untested, passed, max(second, untested_merit), unreached


@inline
def _lead(candidates: Candidates, index: int) -> Lead:
    if index < 0:
        return index, -math.inf, 0, False, False, False
    it = candidates[index]
    is_settled = not it.has_moved and it.walk <= it.safe_walk
    return index, it.merit, it.tiers, it.row == IMPROVISED, it.is_as_stored, is_settled


@kernel
def try_best(
    scene: Scene,
    packed: PackedCase,
    rows: tuple[Points, Candidates, Points],
    room: Room,
    task: tuple[int, float, int],
) -> Answer:
    """Tries reached candidates until one has passed that no other of them could beat, and describes it.

    `rows` are the stored points, the candidates and a row for the result. `task` starts with BEST, or with
    EVERY to try all, or with a candidate only to describe it. Then come the merit to beat, and the patience:
    improvised places come by the hundred, so only so many more are tried once something good has passed.
    """
    case, (points, candidates, result), (trials, spots) = unpacked(packed), rows, room
    wanted, to_beat, patience = task
    slack = NEAR_ENOUGH * case.rules[0].distance_weight / case.rules[0].max_distance
    found, rest, unreached = wanted, -math.inf, -math.inf
    for tried in range(_SLICE + 1 if wanted < 0 else 0):
        untested, found, rest, unreached = _leaders(candidates, patience > 0)
        leading = max(to_beat, candidates[found].merit if found >= 0 else -math.inf)
        if untested == NONE or (wanted == BEST and candidates[untested].merit <= leading + slack):
            break
        if tried < _SLICE:
            try_places(scene, case, points, candidates, untested, trials, spots[0])
        if tried == _SLICE or is_waiting(scene):
            return _lead(candidates, AGAIN), rest, unreached, patience, NO_STANCE
        candidates[untested] = trials[0]
        if trials[0].verdict == IN_RUNNING:
            candidates[untested].state = PASSED
        patience -= is_good(leading) and trials[0].row == IMPROVISED
    if wanted < 0 and found >= 0 and candidates[found].merit <= to_beat:
        found = NONE
    stance = NO_STANCE
    if wanted >= 0 or (wanted == BEST and found >= 0 and unreached <= candidates[found].merit + slack):
        stance = complete(scene, case, points, candidates[found], spots[0], result)
        if wanted == BEST and not is_waiting(scene):
            candidates[found].state = SCORED
    return _lead(candidates, found), rest, unreached, patience, stance
