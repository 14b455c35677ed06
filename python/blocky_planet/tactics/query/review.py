"""Why a search chose what it did, for tools."""

import math
from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from blocky_planet.tactics.generation.space import level
from blocky_planet.tactics.points import new_points
from blocky_planet.tactics.query.case import IMPROVISED, PARTS, TIER
from blocky_planet.tactics.query.results import Choice, Score
from blocky_planet.tactics.query.rules import REASONS, Verdict
from blocky_planet.tactics.query.search import CoverSearch


class Outcome(NamedTuple):
    """What a search decided about one candidate, and why."""

    id: int
    verdict: Verdict
    reason: str
    score: float
    """The most that it could have scored, as far as it was tested. NaN if it failed a condition."""
    point: np.void
    """Its stored point where it slid to. An improvised one has only its id, position, up and facing."""


class Finalist(NamedTuple):
    """One of a search's best points, with each part of its score."""

    id: int
    total: float
    scores: list[Score]
    choice: Choice

    @property
    def point(self) -> np.void:
        return self.choice.point


class Review(NamedTuple):
    """A search's best points, how many points passed, and why the others failed."""

    finalists: list[Finalist]
    """The winner, then the runners-up."""
    passed: int
    rejected: list[tuple[str, int]]
    """Of the points in range, by the first condition that each failed. The commonest comes first."""


def outcomes(search: CoverSearch) -> Iterator[tuple[int, Outcome]]:
    """Each candidate's index and outcome: the winner, then the others by score, then those that failed.

    It leaves out the many improvised places that were never tried.
    """
    candidates = search.candidates
    order = np.lexsort((candidates["walk"], -candidates["merit"], np.arange(len(candidates)) != search.best))
    order = order[candidates["id"][order] != 0]
    rows, points = candidates["row"][order], new_points(len(order))
    points[rows != IMPROVISED] = search.nearby.points[rows[rows != IMPROVISED]]
    points["id"], points["position"] = candidates["id"][order], candidates["position"][order]
    if len(made := points["position"][rows == IMPROVISED]):
        ups = points["up"][rows == IMPROVISED] = search.sight.ground.up_at(made)
        points["facing"][rows == IMPROVISED] = level(search.sight.eyes[0] - made, ups)
    for index, point in zip(order.tolist(), points, strict=True):
        candidate = candidates[index]
        verdict = Verdict.CHOSEN if index == search.best else Verdict(int(candidate["verdict"]))
        reason = f"{REASONS[verdict]} {search.finals.refusers.get(index, '')}".rstrip()
        score = (
            float(candidate["merit"] + TIER * candidate["tiers"]) if verdict <= Verdict.CHOSEN else math.nan
        )
        yield index, Outcome(int(point["id"]), verdict, reason, score, point)


def _scores_of(search: CoverSearch, index: int) -> list[Score]:
    values = zip(PARTS, search.candidates["parts"][index].tolist(), strict=True)
    scores = [Score(name, getattr(search.query, f"{name}_weight"), value) for name, value in values]
    return [score for score in scores + search.finals.scores.get(index, []) if score.weight]


def review(search: CoverSearch, places: int) -> Review:
    search.judge_the_rest(places)
    judged = list(outcomes(search))
    passed = [(index, outcome) for index, outcome in judged if outcome.verdict <= Verdict.CHOSEN]
    finalists = []
    for index, outcome in passed[:places]:
        choice = (
            search.choice if search.choice and outcome.verdict == Verdict.CHOSEN else search.choice_at(index)
        )
        finalists.append(Finalist(outcome.id, outcome.score, _scores_of(search, index), choice))
    rejected = Counter(outcome.reason for _, outcome in judged if outcome.verdict > Verdict.CHOSEN)
    return Review(finalists, len(passed), rejected.most_common())
