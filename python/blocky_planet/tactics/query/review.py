"""Why a search chose what it did, for tools. It takes far longer than the search."""

from collections import Counter
from typing import NamedTuple

import numpy as np

from blocky_planet.tactics.query.results import Choice, Score
from blocky_planet.tactics.query.rules import Verdict
from blocky_planet.tactics.query.search import CoverSearch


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


def review(search: CoverSearch, places: int) -> Review:
    search.judge_the_rest(places)
    outcomes = list(search.indexed_outcomes())
    passed = [(index, outcome) for index, outcome in outcomes if outcome.verdict <= Verdict.CHOSEN]
    finalists = []
    for index, outcome in passed[:places]:
        choice = (
            search.choice if search.choice and outcome.verdict == Verdict.CHOSEN else search.choice_at(index)
        )
        finalists.append(Finalist(outcome.id, outcome.score, search.scores_of(index), choice))
    rejected = Counter(outcome.reason for _, outcome in outcomes if outcome.verdict > Verdict.CHOSEN)
    return Review(finalists, len(passed), rejected.most_common())
