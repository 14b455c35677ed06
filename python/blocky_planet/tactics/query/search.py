"""Finds the best point for one query.

Stored data gives every point the best score that it could have. A short flood finds the near ones, and these
are tried with rays, best first. The flood grows for as long as a farther point could win. Where that leaves
nothing good nearby, places in the threats' shadow join in.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.claims import Claim, as_offers
from blocky_planet.tactics.generation.space import level
from blocky_planet.tactics.points import POINT, new_points
from blocky_planet.tactics.query import routes
from blocky_planet.tactics.query.case import (
    CANDIDATE,
    FAILED,
    IMPROVISED,
    PARTS,
    PASSED,
    RECKLESS,
    SCORED,
    STEADINESS,
    TIER,
    UNREACHED,
    UNTESTED,
    Candidates,
    Case,
    packed,
)
from blocky_planet.tactics.query.prefilter import sift
from blocky_planet.tactics.query.results import Choice, Outcome, Score, Shot, shot_of
from blocky_planet.tactics.query.rules import REASONS, Query, UserTest, Verdict
from blocky_planet.tactics.query.selection import (
    AGAIN,
    BEST,
    EVERY,
    NEAR_ENOUGH,
    NONE,
    SCRATCH,
    Answer,
    list_ends,
    note_walks,
    try_best,
)
from blocky_planet.tactics.query.shadows import candidates_among
from blocky_planet.tactics.query.sight import Sight
from blocky_planet.tactics.query.trial import NEARER
from blocky_planet.tactics.store import Nearby
from blocky_planet.util.arrays import Floats, empty_rows, plain_floats
from blocky_planet.util.vec3_rows import lengths_of

Ring = tuple[float, float, float]
Steps = Iterator[bool]
"""A search in stretches. Each value says whether the next stretch runs users' tests."""

# The walk that each flood goes to.
_FLOODS = 10.0, 18.0, 28.0, 44.0
# If the first finds no good point, a farther one may still do, so the shadow gets only a glance, at places a
# metre apart within this radius. A second looks farther for a place that holds.
_GLANCE, _SECOND_GLANCE, _GLANCE_SPACING = 4.5, 8.0, 1.0
# If no stored point does, the shadow is searched in rings.
_RINGS = (4.0, 0.5, 10.0), (9.0, 0.5, 20.0), (16.0, 0.5, 34.0), (32.0, 1.0, 48.0)
# It looks no farther than this for a shot, or for something better than a last resort.
_NEARBY = 16.0
_PATIENCE = 12
# A walk with no more of a detour than this is taken to be straight, and needs no path.
_STRAIGHT_SHARE = 0.1
# Each path costs as much as the rest of a search, so only so many are looked at.
_MOST_EXPOSURES, _MOST_APPROACHES = 4, 8
# A place that slid is reached by at most this much more of a walk, or else is cut off from where it was.
_LONGEST_SLIDE = 4.0
_HUMAN_SIZED = 0.15
_NO_WALKS: Floats = np.empty(0)
_NOBODY: Floats = np.empty((0, 3))


class Querier(NamedTuple):
    """The NPC that asks for cover."""

    position: Triple
    holder: int = 0
    body: Body = HUMAN
    others: Callable[[], Floats] | None = None
    """Gives the feet of those who must not be shot."""
    taken: Sequence[Claim] = ()
    """What others have been given that the store does not know of yet."""


def _tag_masks(tags: Sequence[str], query: Query) -> tuple[int, int]:
    """A tag that no point has gets no bit, and requiring it fails every point."""
    required = excluded = 0
    for tag in query.required_tags:
        required |= 1 << tags.index(tag) if tag in tags else -1
    for tag in query.excluded_tags:
        excluded |= 1 << tags.index(tag) if tag in tags else 0
    return required, excluded


def _is_human_sized(body: Body) -> bool:
    return body is HUMAN or all(
        abs(size - usual) < _HUMAN_SIZED for size, usual in zip(body[:3], HUMAN[:3], strict=True)
    )


def _joined(first: Candidates, second: Candidates) -> Candidates:
    """numpy is slow to join rows that have fields, so they are joined as bytes."""
    return np.concatenate([first.view(np.uint8), second.view(np.uint8)]).view(CANDIDATE)


class CoverSearch:
    """Call `run`, or go through `steps`. `choice` is then None if no point will do."""

    def __init__(
        self, nearby: Nearby, sight: Sight, query: Query, asker: Querier, tests: Sequence[UserTest] = ()
    ) -> None:
        self.sight, self.query, self.asker = sight, query, asker
        self.choice: Choice | None = None
        self.is_complete = False
        """Whether every candidate has met or failed every condition."""
        self._nearby, self._tests = nearby, tests
        x, y, z = map(float, asker.position)
        self._case = Case(
            asker.body,
            query.rules,
            _is_human_sized(asker.body),
            (x, y, z),
            asker.holder,
            *_tag_masks(nearby.tags, query),
            float(
                query.exposure_weight + sum(test.weight for test in tests) if tests else query.exposure_weight
            ),
            sight.threats,
            nearby.zones,
            np.concatenate([nearby.claims, as_offers(list(asker.taken))]) if asker.taken else nearby.claims,
            plain_floats(asker.others()).reshape(-1, 3) if asker.others else _NOBODY,
        )
        self._packed, candidates = packed(self._case), empty_rows(len(nearby.rows), CANDIDATE)
        self._candidates = candidates[: sift(self._packed, nearby.points, nearby.rows, candidates)]
        self._slack = NEAR_ENOUGH * query.distance_weight / query.max_distance
        self._best, self._best_merit, self._patience = NONE, -math.inf, _PATIENCE
        self._has_a_lead = self._has_a_good_one = self._is_decided = False
        self._exposures_left, self._approaches_left = _MOST_EXPOSURES, _MOST_APPROACHES
        self._refusers: dict[int, str] = {}
        self._dear_scores: dict[int, list[Score]] = {}

    def run(self) -> "CoverSearch":
        for _ in self.steps():
            pass
        return self

    def steps(self) -> Steps:
        query, glances = self.query, self.query.improvise and self.query.hidden
        for limit in _FLOODS:
            has_news, glances_now = self._flood(limit), glances and limit == _FLOODS[0]
            # What is stored was not made for another body, so for that the shadow comes first.
            if has_news and (self._case.is_human_sized or not glances_now):
                yield from self._try_in_order()
            if glances_now and not self._has_a_good_one:
                if self._glance(-1.0, _GLANCE) or not self._case.is_human_sized:
                    yield from self._try_in_order()
                if self._is_fickle() and self._glance(_GLANCE, _SECOND_GLANCE):
                    yield from self._try_in_order()
            if self._is_decided:
                break
        if not self._has_a_good_one and query.improvise and (query.hidden or query.line_of_fire):
            yield from self._search_the_shadow()
        if not self._is_decided and self._flood(query.max_walk):
            yield from self._try_in_order()
        if self.choice and query.open_fire_distance and not self.choice.shot:
            self.choice = self.choice._replace(shot=self._shot_from_the_open(self.choice))

    def outcomes(self) -> Iterator[Outcome]:
        """Yields the winner, then the other candidates by score, then those that failed."""
        return (outcome for _, outcome in self.indexed_outcomes())

    def indexed_outcomes(self) -> Iterator[tuple[int, Outcome]]:
        """It leaves out the many improvised places that were never tried."""
        candidates = self._candidates
        order = np.lexsort(
            (candidates["walk"], -candidates["merit"], np.arange(len(candidates)) != self._best)
        )
        order = order[candidates["id"][order] != 0]
        rows, points = candidates["row"][order], new_points(len(order))
        points[rows != IMPROVISED] = self._nearby.points[rows[rows != IMPROVISED]]
        points["id"], points["position"] = candidates["id"][order], candidates["position"][order]
        if len(made := points["position"][rows == IMPROVISED]):
            ups = points["up"][rows == IMPROVISED] = self.sight.ground.up_at(made)
            points["facing"][rows == IMPROVISED] = level(self.sight.eyes[0] - made, ups)
        for index, point in zip(order.tolist(), points, strict=True):
            verdict = Verdict.CHOSEN if index == self._best else Verdict(int(candidates["verdict"][index]))
            reason = f"{REASONS[verdict]} {self._refusers.get(index, '')}".rstrip()
            score = self._score_of(index) if verdict <= Verdict.CHOSEN else math.nan
            yield index, Outcome(int(point["id"]), verdict, reason, score, point)

    def judge_the_rest(self, places: int) -> None:
        """Tests the stored points that could not win too, and scores the best few. The choice stands."""
        self.is_complete = True
        candidates = self._candidates
        candidates["state"][(candidates["state"] == UNTESTED) & (candidates["row"] == IMPROVISED)] = FAILED
        self._best_merit = -math.inf
        self._flood(self.query.max_walk)
        self._ask(EVERY, -math.inf)
        passed = np.flatnonzero(candidates["state"] == PASSED).tolist()
        passed = [index for index in passed if self._is_reached(index)]
        passed = [
            index
            for index in passed
            if self._pass_user_tests(index, self.choice_at(index) if self._tests else None)
        ]
        unmeasured, merit = set(passed), candidates["merit"].item
        passed += np.flatnonzero(candidates["state"] == SCORED).tolist()
        while due := unmeasured.intersection(sorted(passed, key=merit, reverse=True)[:places]):
            unmeasured -= due
            for index in due:
                self._approaches_left = 1
                self._look_at_path(index)

    def scores_of(self, index: int) -> list[Score]:
        """The weighted parts of the score of a candidate that was scored in full."""
        values = self._candidates["parts"][index].tolist()
        scores = [
            Score(name, getattr(self.query, f"{name}_weight"), value)
            for name, value in zip(PARTS, values, strict=True)
        ]
        return [score for score in scores + self._dear_scores.get(index, []) if score.weight]

    def choice_at(self, index: int) -> Choice:
        """Describes a candidate that has passed its rays."""
        return self._described(*self._ask(index, -math.inf))

    def _described(self, answer: Answer, point: np.void) -> Choice:
        (_, merit, tiers, is_improvised, is_as_stored, _), _, _, _, stance = answer
        if not is_as_stored:
            material, names = int(point["material"]), self.sight.ground.materials
            point["material"] = self._nearby.material_index(names[material] if material >= 0 else "")
        score = merit + TIER * tiers
        return Choice(point, score, stance[0], stance[1], shot_of(stance), is_improvised, tiers >= RECKLESS)

    def _is_fickle(self) -> bool:
        """Whether the best is an improvised place that a threat's step would lay open."""
        return bool(
            self.choice
            and self.choice.is_improvised
            and self._candidates["parts"][self._best, STEADINESS] < 1
        )

    def _score_of(self, index: int) -> float:
        candidate = self._candidates[index]
        return float(candidate["merit"] + TIER * candidate["tiers"])

    def _flood(self, limit: float) -> bool:
        """Finds the walks to the stored points that could win. Returns whether that may change the lead."""
        query, reached = self.query, 0
        is_last, limit = limit >= query.max_walk, min(limit, query.max_walk)
        ends, indices = SCRATCH.for_ends(len(self._candidates))
        to_beat = self._best_merit + self._slack
        if count := list_ends(self._candidates, math.inf if is_last else limit, to_beat, ends, indices):
            limit = limit if query.reachable else math.inf
            walks = self._walks_to(ends[:count], limit)
            reached = note_walks(self._case.rules, self._candidates, indices, walks, limit)
        return reached > 0 or self._has_a_lead

    def _walks_to(self, places: Floats, limit: float) -> Floats:
        if not self.query.reachable:
            return lengths_of(places - self._case.start)
        return self.sight.ground.path_distances(self._case.start, places, limit, self.asker.body)

    def _ask(self, task: int, to_beat: float) -> tuple[Answer, np.void]:
        result = empty_rows(1, POINT)
        rows = self._nearby.points, self._candidates, result
        while True:
            answer = self.sight.ground.run(
                try_best, self._packed, rows, SCRATCH.room, (task, to_beat, self._patience)
            )
            self._patience = answer[3]
            if answer[0][0] != AGAIN:
                return answer, result[0]

    def _try_in_order(self) -> Steps:
        """Scores the best of those reached in full, until no other of them could win."""
        while self._exposures_left:
            if not self._has_a_good_one:
                self._patience = _PATIENCE
            answer, point = self._ask(BEST, self._best_merit)
            (index, merit, tiers, _, _, is_settled), rest, unreached, _, stance = answer
            self._has_a_lead |= index != NONE
            if index != NONE and stance[1] < 0:  # It has passed, but waits for a longer flood.
                self._has_a_good_one, self._is_decided = self._has_a_good_one or not tiers, False
                return
            if index != NONE:
                choice = self._described(answer, point)
                if self._tests or self.query.exposure_weight or not is_settled:
                    yield from self._score(index, choice)
                    candidate = self._candidates[index]
                    merit, tiers = float(candidate["merit"]), int(candidate["tiers"])
                    choice = choice._replace(score=merit + TIER * tiers, is_reckless=tiers >= RECKLESS)
                if merit > self._best_merit:
                    self._best, self._best_merit, self.choice = index, merit, choice
                self._has_a_good_one = self._best_merit > -TIER / 2
            if index == NONE or rest <= self._best_merit + self._slack:
                self._is_decided = self._has_a_good_one and unreached <= self._best_merit + self._slack
                return
        self._is_decided = True

    def _score(self, index: int, choice: Choice) -> Steps:
        """The dearest tests: a flood to where it slid, users' tests, and its path."""
        if not self._is_reached(index):
            return
        if self._tests:
            yield True
            has_passed = self._pass_user_tests(index, choice)
            yield False
            if not has_passed:
                return
        self._look_at_path(index)

    def _is_reached(self, index: int) -> bool:
        candidate = self._candidates[index]
        if candidate["has_moved"] and self.query.reachable:
            limit = min(float(candidate["walk"]) + _LONGEST_SLIDE, self.query.max_walk)
            walks = self._walks_to(candidate["position"][None], limit)
            if walks[0] > limit:
                self._fail(index, Verdict.UNREACHABLE)
                return False
            note_walks(self.query.rules, self._candidates, np.array([index]), walks, limit)
            return bool(candidate["state"] != FAILED)
        return True

    def _places(self, radius: float, spacing: float) -> Floats:
        radius = min(radius, self.query.max_distance)
        return self.sight.ground.standing_places(self._case.start, radius, spacing, self.asker.body)

    def _glance(self, inner: float, outer: float) -> bool:
        """Makes candidates of the places in a ring, and returns whether any is reached. Most find none."""
        places = self._places(outer, _GLANCE_SPACING)
        found, _ = candidates_among(self.sight.ground, self._case, places, _NO_WALKS, (inner, 0.0, 0.0))
        if len(found):
            self._candidates = _joined(self._candidates, found)
        return len(found) > 0 and self._flood(_FLOODS[0])

    def _add_places(self, ring: Ring, last: Ring | None) -> tuple[int, int]:
        """Makes candidates of a ring's new places. Gives their number, and that of the places reached."""
        places, limit = self._places(*ring[:2]), min(ring[2], self.query.max_walk)
        limits = (last[0], min(last[2], limit), limit) if last else (-1.0, -1.0, limit)
        # Many hidden places are on roofs and behind walls, and a flood costs less than their rays.
        found, reached = candidates_among(
            self.sight.ground, self._case, places, self._walks_to(places, limit), limits
        )
        self._candidates = _joined(self._candidates, found)
        return len(found), reached

    def _search_the_shadow(self) -> Steps:
        query, last = self.query, None
        for ring in _RINGS:
            farthest = min(query.max_distance, _NEARBY if self.choice or query.line_of_fire else math.inf)
            if self._has_a_good_one or (last and last[0] >= farthest):
                return
            added, places_reached = self._add_places(ring, last)
            if added:
                yield from self._try_in_order()
            # An NPC that is shut in, or on a small island, has no new places in the next ring either.
            reached = self._candidates["state"] != UNREACHED
            is_cut_off = self._candidates["verdict"] == Verdict.UNREACHABLE
            if last and not (
                places_reached or (self._candidates["walk"][reached & ~is_cut_off] > ring[0]).any()
            ):
                return
            last = ring

    def _pass_user_tests(self, index: int, choice: Choice | None) -> bool:
        scores = self._dear_scores[index] = []
        for test in self._tests if choice else ():
            assert choice
            if (score := test.judge(choice.point)) is None:
                self._fail(index, Verdict.REFUSED)
                self._refusers[index] = test.name
                return False
            scores.append(Score(test.name, test.weight, min(max(score, 0.0), 1.0)))
            self._candidates["merit"][index] -= test.weight * (1 - scores[-1].value)
        return True

    def _look_at_path(self, index: int) -> None:
        """Finds out whether the shortest way runs past a threat, and how much of it is seen."""
        query, candidate = self.query, self._candidates[index]
        may_be_reckless = query.reachable and candidate["walk"] > candidate["safe_walk"]
        if not (may_be_reckless or query.exposure_weight):
            return
        start, end = self._case.start, tuple(candidate["position"].tolist())
        path: Floats | None = np.array([start, end])
        if candidate["detour"] > _STRAIGHT_SHARE * candidate["walk"]:
            is_affordable = query.exposure_weight or self._approaches_left
            path = self.sight.ground.path(start, end, self.asker.body) if is_affordable else None
            self._approaches_left = max(self._approaches_left - 1, 0)
            if may_be_reckless and (path is None or self._comes_near_a_threat(path)):
                candidate["tiers"] += RECKLESS
                candidate["merit"] -= RECKLESS * TIER
        if query.exposure_weight:
            # A last resort uses up none of the few paths, or it could keep a good point from being found.
            self._exposures_left = max(self._exposures_left - (not candidate["tiers"]), 0)
            seen = (
                query.max_distance if path is None else routes.seen_length(self.sight, self.asker.body, path)
            )
            candidate["merit"] -= query.exposure_weight * seen / query.max_distance
            self._dear_scores.setdefault(index, []).append(
                Score("exposure", query.exposure_weight, 1 - seen / query.max_distance)
            )

    def _comes_near_a_threat(self, path: Floats) -> bool:
        feet = self.sight.threats["feet"]
        least = np.minimum(
            self.query.threat_clearance, NEARER * np.linalg.norm(feet - self._case.start, axis=1)
        )
        return bool((routes.nearest_approach(path, feet) < least).any())

    def _fail(self, index: int, verdict: Verdict) -> None:
        candidate = self._candidates[index]
        candidate["verdict"], candidate["state"], candidate["merit"] = int(verdict), FAILED, -math.inf

    def _shot_from_the_open(self, cover: Choice) -> Shot | None:
        """The nearest place with a line of fire that the NPC can walk out to from its cover."""
        asker = self.asker._replace(position=tuple(cover.point["position"].tolist()))
        nothing_stored = self._nearby._replace(rows=self._nearby.rows[:0])
        choice = CoverSearch(nothing_stored, self.sight, self.query.open_fire, asker).run().choice
        return choice.shot._replace(side="open") if choice and choice.shot else None
