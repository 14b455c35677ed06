"""Finds the best point for one query.

Stored data gives every point the best score that it could have. A short flood finds the near ones, and these
are tried with rays, best first. The flood grows for as long as a farther point could win. Where that leaves
nothing good nearby, places in the threats' shadow join in.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.claims import Claim, as_offers
from blocky_planet.tactics.points import POINT
from blocky_planet.tactics.query.case import (
    CANDIDATE,
    FAILED,
    IMPROVISED,
    PASSED,
    RECKLESS,
    SCORED,
    STEADINESS,
    TIER,
    UNREACHED,
    Candidates,
    Case,
    packed,
)
from blocky_planet.tactics.query.finals import Finals
from blocky_planet.tactics.query.prefilter import sift
from blocky_planet.tactics.query.results import Choice, Shot, shot_of
from blocky_planet.tactics.query.rules import Query, UserTest, Verdict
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
        self.nearby, self._tests = nearby, tests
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
        self.candidates = candidates[: sift(self._packed, nearby.points, nearby.rows, candidates)]
        self._slack = NEAR_ENOUGH * query.distance_weight / query.max_distance
        self.best, self._best_merit, self._patience = NONE, -math.inf, _PATIENCE
        self._has_a_lead = self._has_a_good_one = self._is_decided = False
        self._improvises, self._is_spent = query.improvise, False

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
        if not self._has_a_good_one and self._improvises and (query.hidden or query.line_of_fire):
            yield from self._search_the_shadow()
        if not self._is_decided and self._flood(query.max_walk):
            yield from self._try_in_order()
        if self.choice and query.open_fire_distance and not self.choice.shot:
            self.choice = self.choice._replace(shot=self._shot_from_the_open(self.choice))

    @cached_property
    def finals(self) -> Finals:
        return Finals(self.sight, self.query, self._case, self._tests)

    def judge_the_rest(self, places: int) -> None:
        """Tests the stored points that could not win too, and scores the best few. The choice stands."""
        self.is_complete, self._best_merit = True, -math.inf
        self._stop_improvising()
        self._flood(self.query.max_walk)
        self._ask(EVERY, -math.inf)
        candidates, finals = self.candidates, self.finals
        passed = [
            index
            for index in np.flatnonzero(candidates["state"] == PASSED).tolist()
            if finals.is_reached(candidates, index)
            if not self._tests or finals.pass_user_tests(candidates, index, self.choice_at(index))
        ]
        unmeasured, merit = set(passed), candidates["merit"].item
        passed += np.flatnonzero(candidates["state"] == SCORED).tolist()
        while due := unmeasured.intersection(sorted(passed, key=merit, reverse=True)[:places]):
            unmeasured -= due
            for index in due:
                finals.approaches_left = 1
                finals.look_at_path(candidates, index)

    def choice_at(self, index: int) -> Choice:
        """Describes a candidate that has passed its rays."""
        return self._described(*self._ask(index, -math.inf))

    def _described(self, answer: Answer, point: np.void) -> Choice:
        (_, merit, tiers, is_improvised, is_as_stored, _), _, _, _, stance = answer
        if not is_as_stored:
            material, names = int(point["material"]), self.sight.ground.materials
            point["material"] = self.nearby.material_index(names[material] if material >= 0 else "")
        score = merit + TIER * tiers
        return Choice(point, score, stance[0], stance[1], shot_of(stance), is_improvised, tiers >= RECKLESS)

    def _is_fickle(self) -> bool:
        """Whether the best is an improvised place that a threat's step would lay open."""
        return bool(
            self.choice and self.choice.is_improvised and self.candidates["parts"][self.best, STEADINESS] < 1
        )

    def _flood(self, limit: float) -> bool:
        """Finds the walks to the stored points that could win. Returns whether that may change the lead."""
        query, reached = self.query, 0
        is_last, limit = limit >= query.max_walk, min(limit, query.max_walk)
        ends, indices = SCRATCH.for_ends(len(self.candidates))
        to_beat = self._best_merit + self._slack
        if count := list_ends(self.candidates, math.inf if is_last else limit, to_beat, ends, indices):
            limit = limit if query.reachable else math.inf
            walks = self._walks_to(ends[:count], limit)
            reached = note_walks(self._case.rules, self.candidates, indices, walks, limit)
        return reached > 0 or self._has_a_lead

    def _walks_to(self, places: Floats, limit: float) -> Floats:
        if not self.query.reachable:
            return lengths_of(places - self._case.start)
        return self.sight.ground.path_distances(self._case.start, places, limit, self.asker.body)

    def _ask(self, task: int, to_beat: float) -> tuple[Answer, np.void]:
        result = empty_rows(1, POINT)
        rows = self.nearby.points, self.candidates, result
        while True:
            answer = self.sight.ground.run(
                try_best, self._packed, rows, SCRATCH.room, (task, to_beat, self._patience)
            )
            self._patience = answer[3]
            if answer[0][0] != AGAIN:
                return answer, result[0]

    def _try_in_order(self) -> Steps:
        """Scores the best of those reached in full, until no other of them could win."""
        while not self._is_spent:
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
                    candidate = self.candidates[index]
                    merit, tiers = float(candidate["merit"]), int(candidate["tiers"])
                    choice = choice._replace(score=merit + TIER * tiers, is_reckless=tiers >= RECKLESS)
                if merit > self._best_merit:
                    self.best, self._best_merit, self.choice = index, merit, choice
                self._has_a_good_one = self._best_merit > -TIER / 2
            if index == NONE or rest <= self._best_merit + self._slack:
                self._is_decided = self._has_a_good_one and unreached <= self._best_merit + self._slack
                return
        self._is_decided = True

    def _score(self, index: int, choice: Choice) -> Steps:
        finals, candidates = self.finals, self.candidates
        if not finals.is_reached(candidates, index):
            return
        if self._tests:
            yield True
            has_passed = finals.pass_user_tests(candidates, index, choice)
            yield False
            if finals.refusals_left <= 0:
                self._stop_improvising()
            if not has_passed:
                return
        finals.look_at_path(candidates, index)
        self._is_spent = not finals.exposures_left

    def _stop_improvising(self) -> None:
        candidates, self._improvises = self.candidates, False
        is_open = (candidates["state"] < SCORED) & (candidates["row"] == IMPROVISED)
        candidates["state"][is_open], candidates["id"][is_open] = FAILED, 0

    def _places(self, radius: float, spacing: float) -> Floats:
        radius = min(radius, self.query.max_distance)
        return self.sight.ground.standing_places(self._case.start, radius, spacing, self.asker.body)

    def _glance(self, inner: float, outer: float) -> bool:
        """Makes candidates of the places in a ring, and returns whether any is reached. Most find none."""
        places = self._places(outer, _GLANCE_SPACING)
        found, _ = candidates_among(self.sight.ground, self._case, places, _NO_WALKS, (inner, 0.0, 0.0))
        if len(found):
            self.candidates = _joined(self.candidates, found)
        return len(found) > 0 and self._flood(_FLOODS[0])

    def _add_places(self, ring: Ring, last: Ring | None) -> tuple[int, int]:
        """Makes candidates of a ring's new places. Gives their number, and that of the places reached."""
        places, limit = self._places(*ring[:2]), min(ring[2], self.query.max_walk)
        limits = (last[0], min(last[2], limit), limit) if last else (-1.0, -1.0, limit)
        # Many hidden places are on roofs and behind walls, and a flood costs less than their rays.
        found, reached = candidates_among(
            self.sight.ground, self._case, places, self._walks_to(places, limit), limits
        )
        self.candidates = _joined(self.candidates, found)
        return len(found), reached

    def _search_the_shadow(self) -> Steps:
        query, last = self.query, None
        for ring in _RINGS:
            farthest = min(query.max_distance, _NEARBY if self.choice or query.line_of_fire else math.inf)
            if self._has_a_good_one or not self._improvises or (last and last[0] >= farthest):
                return
            added, places_reached = self._add_places(ring, last)
            if added:
                yield from self._try_in_order()
            # An NPC that is shut in, or on a small island, has no new places in the next ring either.
            reached = self.candidates["state"] != UNREACHED
            is_cut_off = self.candidates["verdict"] == Verdict.UNREACHABLE
            if last and not (
                places_reached or (self.candidates["walk"][reached & ~is_cut_off] > ring[0]).any()
            ):
                return
            last = ring

    def _shot_from_the_open(self, cover: Choice) -> Shot | None:
        """The nearest place with a line of fire that the NPC can walk out to from its cover."""
        asker = self.asker._replace(position=tuple(cover.point["position"].tolist()))
        nothing_stored = self.nearby._replace(rows=self.nearby.rows[:0])
        choice = CoverSearch(nothing_stored, self.sight, self.query.open_fire, asker).run().choice
        return choice.shot._replace(side="open") if choice and choice.shot else None
