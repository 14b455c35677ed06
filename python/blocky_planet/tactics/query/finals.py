"""The dearest tests, which only the leading candidates of a search get: a flood, users' tests and a path."""

import math
from collections.abc import Sequence

import numpy as np

from blocky_planet.tactics.query.case import FAILED, RECKLESS, TIER, Candidates, Case
from blocky_planet.tactics.query.results import Choice, Score
from blocky_planet.tactics.query.routes import nearest_approach, seen_length
from blocky_planet.tactics.query.rules import Query, UserTest, Verdict
from blocky_planet.tactics.query.selection import note_walks
from blocky_planet.tactics.query.sight import Sight
from blocky_planet.tactics.query.trial import NEARER
from blocky_planet.util.arrays import Floats

# A place that slid is reached by at most this much more of a walk, or else is cut off from where it was.
_LONGEST_SLIDE = 4.0
# A walk with no more of a detour than this is taken to be straight, and needs no path.
_STRAIGHT_SHARE = 0.1
# Each path costs as much as the rest of a search, so only so many are looked at.
_MOST_EXPOSURES, _MOST_APPROACHES = 4, 8
# A test that wants something rare would otherwise be asked about thousands of improvised places.
_MOST_REFUSALS = 32


def _fail(candidate: np.void, verdict: Verdict) -> None:
    candidate["verdict"], candidate["state"], candidate["merit"] = int(verdict), FAILED, -math.inf


class Finals:
    """Each test lowers a candidate's merit from the most that it could be, or fails it."""

    def __init__(self, sight: Sight, query: Query, case: Case, tests: Sequence[UserTest]) -> None:
        self._sight, self._query, self._case, self._tests = sight, query, case, tests
        self.scores: dict[int, list[Score]] = {}
        self.refusers: dict[int, str] = {}
        self.exposures_left, self.approaches_left = _MOST_EXPOSURES, _MOST_APPROACHES
        self.refusals_left = _MOST_REFUSALS

    def is_reached(self, candidates: Candidates, index: int) -> bool:
        candidate, case = candidates[index], self._case
        if candidate["has_moved"] and self._query.reachable:
            limit = min(float(candidate["walk"]) + _LONGEST_SLIDE, self._query.max_walk)
            walks = self._sight.ground.path_distances(
                case.start, candidate["position"][None], limit, case.body
            )
            if walks[0] > limit:
                _fail(candidate, Verdict.UNREACHABLE)
            else:
                note_walks(case.rules, candidates, np.array([index]), walks, limit)
        return bool(candidate["state"] != FAILED)

    def pass_user_tests(self, candidates: Candidates, index: int, choice: Choice) -> bool:
        scores = self.scores[index] = []
        for test in self._tests:
            if (score := test.judge(choice.point)) is None:
                _fail(candidates[index], Verdict.REFUSED)
                self.refusers[index] = test.name
                self.refusals_left -= choice.is_improvised
                return False
            scores.append(Score(test.name, test.weight, min(max(score, 0.0), 1.0)))
            candidates[index]["merit"] -= test.weight * (1 - scores[-1].value)
        return True

    def look_at_path(self, candidates: Candidates, index: int) -> None:
        """Finds out whether the shortest way runs past a threat, and how much of it is seen.

        A last resort's way is taken to be all in sight, which its merit allows for already.
        """
        query, candidate = self._query, candidates[index]
        is_measured = query.exposure_weight and not candidate["tiers"]
        may_be_reckless = query.reachable and candidate["walk"] > candidate["safe_walk"]
        seen = float(candidate["walk"])
        if is_measured or may_be_reckless:
            is_straight = candidate["detour"] <= _STRAIGHT_SHARE * candidate["walk"]
            path = self._path_to(candidate, is_straight, bool(is_measured))
            if may_be_reckless and not is_straight and (path is None or self._comes_near_a_threat(path)):
                candidate["tiers"] += RECKLESS
                candidate["merit"] -= RECKLESS * TIER
            if is_measured:
                self.exposures_left = max(self.exposures_left - (not candidate["tiers"]), 0)
                seen = seen if path is None else seen_length(self._sight, self._case.body, path)
                candidate["merit"] -= query.exposure_weight * seen / query.max_distance
        score = Score("exposure", query.exposure_weight, 1 - seen / query.max_distance)
        self.scores.setdefault(index, []).append(score)

    def _path_to(self, candidate: np.void, is_straight: bool, is_needed: bool) -> Floats | None:
        start, end = self._case.start, tuple(candidate["position"].tolist())
        if is_straight:
            return np.array([start, end])
        # Reckless ones use up no exposures, so they are counted here.
        self.approaches_left -= 1
        if self.approaches_left < -_MOST_EXPOSURES * is_needed:
            return None
        return self._sight.ground.path(start, end, self._case.body)

    def _comes_near_a_threat(self, path: Floats) -> bool:
        feet = self._sight.threats["feet"]
        least = np.minimum(
            self._query.threat_clearance, NEARER * np.linalg.norm(feet - self._case.start, axis=1)
        )
        return bool((nearest_approach(path, feet) < least).any())
