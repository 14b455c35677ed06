"""Finds the best point for one query.

Stored data gives every point the best score that it could have. Points are then tried in that order, with
rays and then a flood, until no other could beat the best that has passed. Where that leaves nothing good
nearby, places in the threats' shadow join in.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.claims import Claim, as_offers
from blocky_planet.tactics.generation.space import level
from blocky_planet.tactics.points import POINT, new_points
from blocky_planet.tactics.query import routes, shadows
from blocky_planet.tactics.query.case import (
    CANDIDATE,
    FAILED,
    IMPROVISED,
    PARTS,
    RECKLESS,
    TIER,
    UNTESTED,
    Candidates,
    Case,
)
from blocky_planet.tactics.query.prefilter import sift
from blocky_planet.tactics.query.results import Choice, Outcome, Score, Shot, complete, shot_of
from blocky_planet.tactics.query.rules import REASONS, Query, UserTest, Verdict
from blocky_planet.tactics.query.sight import Sight
from blocky_planet.tactics.query.trial import NEARER, new_room, try_best
from blocky_planet.tactics.store import Nearby
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3_rows import lengths_of

Steps = Iterator[bool]
"""A search in stretches. Each value says whether the next stretch runs users' tests."""

# The first flood allows for this much of a detour, and a walk is expected to have a little.
_DETOUR_SHARE, _DETOUR, _USUAL_DETOUR = 1.3, 2.0, 0.15
# While a far stored point may still do, the shadow gets a glance: if none is within the first distance, at
# places a metre apart within the second.
_GLANCES, _GLANCE_SPACING = ((8.0, 3.5), (16.0, 8.0)), 1.0
# If none does, it is searched in rings. Each has a radius, the metres between its places, and a longest walk.
_RINGS = (4.0, 0.5, 10.0), (9.0, 0.5, 20.0), (16.0, 0.5, 34.0), (32.0, 1.0, 48.0)
# It looks no farther than this for a line of fire, or for something better than a last resort.
_NEARBY = 16.0
_PATIENCE = 12
# A way that no wall crosses may still have a gap in it. Then the walk is longer than this allows.
_STRAIGHT_DETOUR = 1.0
# The search does not go on for a point that could win only by the score of a walk this much shorter.
_NEAR_ENOUGH = 0.5
# Each path costs as much as the rest of a search, so only so many are looked at.
_MOST_EXPOSURES, _MOST_APPROACHES = 4, 8
_HUMAN_SIZED = 0.15
_NOBODY: Floats = np.empty((0, 3))


class Querier(NamedTuple):
    """The NPC that asks for cover."""

    position: Triple
    holder: int = 0
    body: Body = HUMAN
    others: Callable[[], Floats] = lambda: _NOBODY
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
            query.rules,
            asker.body,
            _is_human_sized(asker.body),
            (x, y, z),
            asker.holder,
            *_tag_masks(nearby.tags, query),
            float(query.exposure_weight + sum(test.weight for test in tests)),
            sight.threats,
            nearby.zones,
            np.concatenate([nearby.claims, as_offers(list(asker.taken))]) if asker.taken else nearby.claims,
            self._others if query.line_of_fire else _NOBODY,
        )
        candidates = np.empty(len(nearby.rows), CANDIDATE)
        self._use(candidates[: sift(self._case, nearby.points, nearby.rows, candidates)])
        self._room, self._is_shut_in = new_room(), False
        self._unreached: list[int] = []
        self._cost_per_metre = query.distance_weight / query.max_distance
        self._best, self._best_merit, self._limit = -1, -math.inf, 0.0
        self._exposures_left, self._approaches_left = _MOST_EXPOSURES, _MOST_APPROACHES
        self._refusers: dict[int, str] = {}
        self._dear_scores: dict[int, list[Score]] = {}
        self._paths: dict[int, Floats | None] = {}

    def run(self) -> "CoverSearch":
        for _ in self.steps():
            pass
        return self

    def steps(self) -> Steps:
        improvises, glanced = self.query.improvise and (self.query.hidden or self.query.line_of_fire), -1.0
        for within, radius in _GLANCES if improvises and self.query.hidden else ():
            # What is stored was not made for another body, so the shadow gets the first glance.
            if glanced < 0 and not self._case.is_human_sized:
                glanced = self._glance(glanced, radius)
            yield from self._try_in_order(within)
            if self._has_a_good_one or within >= self.query.max_distance:
                break
            glanced = self._glance(glanced, radius)
        if not self._has_a_good_one:
            yield from self._try_in_order()
        if improvises and not self._has_a_good_one:
            yield from self._search_the_shadow()
        if self._best >= 0:
            self._candidates["verdict"][self._best] = int(Verdict.CHOSEN)
            self.choice = self.choice_at(self._best)
            if not self.choice.shot and self.query.open_fire_distance:
                self.choice = self.choice._replace(shot=self._shot_from_the_open())

    def outcomes(self) -> Iterator[Outcome]:
        """Yields the winner, then the other candidates by score, then those that failed."""
        return (outcome for _, outcome in self.indexed_outcomes())

    def indexed_outcomes(self) -> Iterator[tuple[int, Outcome]]:
        """It leaves out the many improvised places that were never tried."""
        candidates = self._candidates
        order = np.lexsort((self._walks, -self._merits, candidates["verdict"] != Verdict.CHOSEN))
        order = order[candidates["id"][order] != 0]
        rows, points = candidates["row"][order], new_points(len(order))
        points[rows != IMPROVISED] = self._nearby.points[rows[rows != IMPROVISED]]
        points["id"], points["position"] = candidates["id"][order], candidates["position"][order]
        if len(made := points["position"][rows == IMPROVISED]):
            ups = points["up"][rows == IMPROVISED] = self.sight.ground.up_at(made)
            points["facing"][rows == IMPROVISED] = level(self.sight.eyes[0] - made, ups)
        for index, point in zip(order.tolist(), points, strict=True):
            verdict = Verdict(int(candidates["verdict"][index]))
            reason = f"{REASONS[verdict]} {self._refusers.get(index, '')}".rstrip()
            score = self._score_of(index) if verdict <= Verdict.CHOSEN else math.nan
            yield index, Outcome(int(point["id"]), verdict, reason, score, point)

    def judge_the_rest(self, places: int) -> None:
        """Tests the stored points that could not win too, and scores the best few. The choice stands."""
        self.is_complete = True
        candidates = self._candidates
        candidates["state"][(candidates["state"] == UNTESTED) & (candidates["row"] == IMPROVISED)] = FAILED
        while self._pass_rays(-math.inf, math.inf)[0]:
            pass
        unreached = np.flatnonzero(
            (candidates["verdict"] == Verdict.OUTSCORED) & (candidates["id"] != 0)
        ).tolist()
        # With no score to beat, floods go on until they have reached every point.
        self._best, reached = -1, []
        while unreached:
            found, unreached = self._walk_to(unreached)
            reached += found
        passed = [index for index in reached if index in self._dear_scores or self._pass_user_tests(index)]
        unmeasured = set(passed) - self._paths.keys()
        while due := unmeasured.intersection(sorted(passed, key=self._merits.item, reverse=True)[:places]):
            unmeasured -= due
            for index in due:
                self._approaches_left = 1
                self._look_at_path(index)

    def scores_of(self, index: int) -> list[Score]:
        """The weighted parts of the score of a candidate that was scored in full."""
        values = [
            1 - self._walks.item(index) / self.query.max_distance,
            *self._candidates["parts"][index][1:].tolist(),
        ]
        scores = [
            Score(name, getattr(self.query, f"{name}_weight"), value)
            for name, value in zip(PARTS, values, strict=True)
        ]
        return [score for score in scores + self._dear_scores[index] if score.weight]

    def choice_at(self, index: int) -> Choice:
        """Describes a candidate that has passed its rays."""
        result, ground, candidate = np.empty(1, POINT), self.sight.ground, self._candidates[index]
        case = self._case._replace(npcs=self._others) if len(self._others) else self._case
        crouch, seen, line = ground.run(
            complete, case, self._nearby.points, self._candidates, index, self._room, result
        )
        point = result[0]
        if not candidate["is_as_stored"]:
            material = point["material"]
            point["material"] = self._nearby.material_index(
                ground.materials[material] if material >= 0 else ""
            )
        is_improvised, is_reckless = (
            bool(candidate["row"] == IMPROVISED),
            bool(candidate["tiers"] >= RECKLESS),
        )
        return Choice(
            point, self._score_of(index), crouch, seen, shot_of(line, seen), is_improvised, is_reckless
        )

    @cached_property
    def _others(self) -> Floats:
        return np.array(self.asker.others(), np.float64, order="C").reshape(-1, 3)

    def _use(self, candidates: Candidates) -> None:
        self._candidates, self._merits, self._walks = candidates, candidates["merit"], candidates["walk"]

    def _score_of(self, index: int) -> float:
        return float(self._merits.item(index) + TIER * self._candidates["tiers"].item(index))

    @property
    def _has_a_good_one(self) -> bool:
        return self._best_merit > -TIER / 2

    def _try_in_order(self, within: float = math.inf) -> Steps:
        """Until something good is found, it keeps to candidates that are within a distance."""
        left, self._room.patience[0] = math.inf, _PATIENCE
        while self._exposures_left:
            to_beat = self._best_merit + _NEAR_ENOUGH * self._cost_per_metre
            longest = math.inf if self._has_a_good_one else within * _DETOUR_SHARE + _DETOUR
            waiting = [index for index in self._unreached if self._merits.item(index) > to_beat]
            batch = [index for index in waiting if self._walks.item(index) < longest]
            passed, left = self._pass_rays(to_beat, within) if left > to_beat else ([], left)
            if not (batch or passed):
                return
            reached, unreached = self._walk_to(batch + passed, longest)
            self._unreached = [index for index in waiting if index not in batch] + unreached
            yield from self._compare(reached)
            if not self._has_a_good_one:
                self._room.patience[0], left = _PATIENCE, math.inf
                if not reached and self._limit == self.query.max_walk:
                    self._rule_out_the_unreachable()

    def _rule_out_the_unreachable(self) -> None:
        """An NPC that is shut in would try every point in turn. One flood is quicker."""
        candidates = self._candidates
        untested = np.flatnonzero(candidates["state"] == UNTESTED)
        if len(untested):
            walks = self._walks_to(candidates["position"][untested], self.query.max_walk)
            cut_off = untested[np.isinf(walks)]
            candidates["state"][cut_off], candidates["verdict"][cut_off] = FAILED, int(Verdict.UNREACHABLE)
            self._merits[cut_off], self._is_shut_in = -math.inf, len(cut_off) == len(untested)

    def _glance(self, inner: float, outer: float) -> float:
        if (outer := min(outer, self.query.max_distance)) > inner:
            ground = self.sight.ground
            places = ground.standing_places(self._case.start, outer, _GLANCE_SPACING, self.asker.body)
            self._add(shadows.candidates_among(ground, self._case, places, inner, outer))
        return outer

    def _search_the_shadow(self) -> Steps:
        ground, query, start = self.sight.ground, self.query, self._case.start
        searched = walked = -1.0
        for ring, spacing, longest in _RINGS:
            is_near_only = query.line_of_fire or self._best >= 0
            radius = min(ring, query.max_distance, _NEARBY if is_near_only else math.inf)
            if self._has_a_good_one or radius <= searched:
                return
            places = ground.standing_places(start, radius, spacing, self.asker.body)
            is_new, limit = lengths_of(places - start) > searched, min(longest, query.max_walk)
            if query.reachable:
                # Many hidden places are on roofs and behind walls, and a flood costs less than their rays.
                walks = self._walks_to(places, limit)
                is_new = (walks <= limit) & (is_new | (walks > walked))
                if self._is_shut_in and not is_new.any():
                    return
            searched, walked, self._limit = radius, limit, 0.0
            if self._add(shadows.candidates_among(ground, self._case, places[is_new], -1.0, radius)):
                yield from self._try_in_order()

    def _add(self, found: Candidates) -> bool:
        if len(found):
            self._use(_joined(self._candidates, found))
        return len(found) > 0

    def _pass_rays(self, to_beat: float, within: float) -> tuple[list[int], float]:
        """Gives candidates that passed and could win, and the best merit that is left untested."""
        bounds, points = (to_beat, _USUAL_DETOUR * self._cost_per_metre, within), self._nearby.points
        while True:
            count, left = self.sight.ground.run(
                try_best, self._case, points, self._candidates, bounds, self._room
            )
            passed = [
                index
                for index in self._room.listed[: max(count, 0)].tolist()
                if self._merits.item(index) > to_beat
            ]
            if passed or not count:
                return passed, left

    def _walks_to(self, places: Floats, limit: float) -> Floats:
        return self.sight.ground.path_distances(self._case.start, places, limit, self.asker.body)

    def _walk_to(self, batch: list[int], longest: float = math.inf) -> tuple[list[int], list[int]]:
        """Gives those reached, and those that a longer flood may reach. Scores fall by the detours."""
        if not self.query.reachable:
            return batch, []
        limit = self._limit = min(self._next_limit(batch), longest, self.query.max_walk)
        walks = self._walks_to(self._candidates["position"][batch], limit).tolist()
        reached, unreached, is_straight = [], [], self.query.straight_way
        for index, walk in zip(batch, walks, strict=True):
            detour = min(walk, limit) - self._walks.item(index)
            if detour > 0:
                self._walks[index] += detour
                self._merits[index] -= detour * self._cost_per_metre
            straight = (
                math.dist(self._case.start, self._candidates["position"][index]) if is_straight else math.inf
            )
            if min(walk, limit) > straight * _DETOUR_SHARE + _STRAIGHT_DETOUR:
                self._fail(index, Verdict.NO_STRAIGHT_WAY)
            elif walk <= limit:
                reached.append(index)
            elif limit < self.query.max_walk:
                unreached.append(index)
            else:
                self._fail(index, Verdict.UNREACHABLE)
        return reached, unreached

    def _next_limit(self, batch: list[int]) -> float:
        """Floods start short and double, so that one point out of reach does not make them vast."""
        merit, walk = self._merits.item, self._walks.item
        limit = max(walk(max(batch, key=merit)) * _DETOUR_SHARE + _DETOUR, 2 * self._limit)
        if self._best >= 0 and self._cost_per_metre:
            could_win = (
                walk(index) + (merit(index) - self._best_merit) / self._cost_per_metre for index in batch
            )
            return float(min(limit, max(could_win)))
        return float(limit)

    def _compare(self, reached: list[int]) -> Steps:
        """The dearest tests, a point at a time."""
        for index in sorted(reached, key=self._merits.item, reverse=True):
            if self._merits.item(index) <= self._best_merit or not self._exposures_left:
                return
            if self._tests:
                yield True
            has_passed = self._pass_user_tests(index)
            if self._tests:
                yield False
            if has_passed:
                self._look_at_path(index)
                if self._merits.item(index) > self._best_merit:
                    self._best, self._best_merit = index, self._merits.item(index)

    def _pass_user_tests(self, index: int) -> bool:
        scores = self._dear_scores[index] = []
        point = self.choice_at(index).point if self._tests else None
        for test in self._tests:
            assert point is not None
            if (score := test.judge(point)) is None:
                self._fail(index, Verdict.REFUSED)
                self._refusers[index] = test.name
                return False
            scores.append(Score(test.name, test.weight, min(max(score, 0.0), 1.0)))
            self._merits[index] -= test.weight * (1 - scores[-1].value)
        return True

    def _look_at_path(self, index: int) -> None:
        """Finds out whether the shortest way runs past a threat, and how much of it is seen."""
        query, candidate = self.query, self._candidates[index]
        may_be_reckless = query.reachable and candidate["walk"] > candidate["safe_walk"]
        path = None
        if query.exposure_weight or (may_be_reckless and self._approaches_left):
            path = self.sight.ground.path(
                self._case.start, tuple(candidate["position"].tolist()), self.asker.body
            )
        self._paths[index] = path
        if may_be_reckless:
            self._approaches_left = max(self._approaches_left - 1, 0)
            if path is None or self._comes_near_a_threat(path):
                candidate["tiers"] += RECKLESS
                self._merits[index] -= RECKLESS * TIER
        if query.exposure_weight:
            # A last resort uses up none of the few paths, or it could keep a good point from being found.
            self._exposures_left = max(self._exposures_left - (not candidate["tiers"]), 0)
            seen = (
                query.max_distance if path is None else routes.seen_length(self.sight, self.asker.body, path)
            )
            self._merits[index] -= query.exposure_weight * seen / query.max_distance
            self._dear_scores[index].append(
                Score("exposure", query.exposure_weight, 1 - seen / query.max_distance)
            )

    def _comes_near_a_threat(self, path: Floats) -> bool:
        feet = self.sight.threats["feet"]
        least = np.minimum(
            self.query.threat_clearance, NEARER * np.linalg.norm(feet - self._case.start, axis=1)
        )
        return bool((routes.nearest_approach(path, feet) < least).any())

    def _fail(self, index: int, verdict: Verdict) -> None:
        self._candidates["verdict"][index], self._merits[index] = int(verdict), -math.inf

    def _shot_from_the_open(self) -> Shot | None:
        """The nearest place with a line of fire that the NPC can walk out to from its cover."""
        asker = self.asker._replace(
            position=tuple(self._candidates["position"][self._best].tolist()), others=lambda: self._others
        )
        nothing_stored = self._nearby._replace(rows=self._nearby.rows[:0])
        choice = CoverSearch(nothing_stored, self.sight, self.query.open_fire, asker).run().choice
        return choice.shot._replace(side="open") if choice and choice.shot else None
