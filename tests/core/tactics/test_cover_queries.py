"""Queries of stored points against a slow search of them all, whose rays share no code with the core."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics import body
from blocky_planet.tactics.claims import Claim
from blocky_planet.tactics.colliders import Prop, PropSet, shapes
from blocky_planet.tactics.points import Fire, new_points
from blocky_planet.tactics.query import CoverSearch, Move, Need, Querier, Query, Sight, UserTest, Verdict
from blocky_planet.tactics.query.case import PASSED
from blocky_planet.tactics.query.review import outcomes, review
from blocky_planet.tactics.scene import flat_scene
from blocky_planet.tactics.store import CoverStore

UP = np.array([0.0, 0.0, -1.0])
THREAT, START = (0.0, 20.0, 0.0), (0.0, -3.0, 0.0)


class Boxes:
    """Up is -Z, and the floor is at 0. Walks east of x = 12 are doubled, and none ends west of x = -15."""

    def __init__(self):
        self.boxes, self.store, self._props = [((-99, -99, 0), (99, 99, 1))], CoverStore(), PropSet()

    materials = PropSet().materials

    def wall(self, x, y, height=2.5, width=1.2, **stored):
        """Adds a wall and a point south of it, and gives the point's id."""
        self.boxes.append(((x - width / 2, y + 0.45, -height), (x + width / 2, y + 0.9, 0)))
        point = new_points(1)
        fields = {"position": (x, y, 0), "facing": (0, 1, 0), "up": UP, "openness": 9, "protection": 1}
        fields |= {"peek_left": (x + 0.9, y, 0), "peek_right": (x - 0.9, y, 0), "standing": height > 1.7}
        fields["fire"] = Fire.LEFT | Fire.RIGHT if height > 1.4 else Fire.OVER
        for name, value in (fields | stored).items():
            point[name] = value
        return int(self.store.add(point)[0])

    def up_at(self, points):
        return np.broadcast_to(UP, points.shape)

    def run(self, kernel, *arguments):
        if len(self._props) != len(self.boxes):
            boxes = np.array(self.boxes, float)
            self._props = PropSet(Prop(shapes.box(b - a) + (a + b) / 2, convex=True) for a, b in boxes)
        return kernel(flat_scene(self._props.arrays, len(self.materials), (0.0, 0.0, -1.0)), *arguments)

    def path(self, start, end, npc):
        return np.array([start, end])

    def path_distances(self, start, ends, limit, npc=None):
        walks = np.linalg.norm(ends - start, axis=1) * np.where(ends[:, 0] > 12, 2, 1)
        return np.where((walks <= limit) & (ends[:, 0] > -15), walks, np.inf)

    def blocked(self, starts, ends):
        steps = np.where(ends == starts, 1e-30, ends - starts)[:, None, None]
        crossings = (np.array(self.boxes) - starts) / steps
        enter, leave = crossings.min(axis=2).max(axis=2), crossings.max(axis=2).min(axis=2)
        return ((enter >= 0) & (enter <= leave) & (enter <= 1)).any(axis=1)

    def hides(self, feet, eye, margin):
        side = np.cross(eye - feet, UP)
        side *= (body.HALF_WIDTH + margin) / np.linalg.norm(side)
        across, upwards = np.meshgrid(np.linspace(-1, 1, 15), np.linspace(0.06, 1, 8))
        parts = feet + np.outer(upwards, UP) * (body.CROUCHED_HEAD + margin) + np.outer(across, side)
        return self.blocked(eye, parts).all()

    def has_room(self, feet):
        low, high = np.array(self.boxes[1:]).transpose(1, 0, 2)
        gaps = np.maximum(np.maximum(low - feet, feet - high), 0)[:, :2]
        return np.linalg.norm(gaps, axis=1).min() > body.RADIUS

    def claim(self, point_id, holder):
        return Claim(holder, point_id, (99.0, 99.0, 0.0), 0.3)

    def search(self, threats=(THREAT,), start=START, npcs=(), tests=(), taken=(), **query):
        asker = Querier(start, 1, others=lambda: npcs, taken=[self.claim(other, 2) for other in taken])
        query = Query(**{"improvise": False, "threat_clearance": 0} | query)
        return CoverSearch(self.store.nearby(start, 99), Sight(self, threats), query, asker, tests).run()

    def chosen(self, **options):
        choice = self.search(**options).choice
        return choice and choice.point["id"]

    def verdicts(self, **options):
        return {outcome.id: outcome.verdict for _, outcome in outcomes(self.search(**options))}


def test_the_nearest_hidden_point_on_foot_is_found_whenever_there_is_one():
    random, found = np.random.default_rng(2), 0
    for _ in range(120):
        level = Boxes()
        for _ in range(random.integers(1, 30)):
            level.wall(*random.uniform(-20, 20, 2), height=random.choice([0.6, 1.0, 2.5]))
        start, *threats = [(*random.uniform(-20, 20, 2), 0.0) for _ in range(random.integers(2, 4))]
        search = level.search(threats, start, facing_weight=0, steadiness_weight=0, max_walk=40)
        positions, eyes = level.store.all()["position"], search.sight.eyes
        good = [
            walk
            for feet, walk in zip(positions, level.path_distances(start, positions, 40), strict=True)
            if walk < np.inf and math.dist(feet, start) <= 30 and level.has_room(feet)
            if all(level.hides(feet, eye, 0.06) for eye in eyes)
        ]
        if good:
            found += 1
            # A point that has slid may be nearer than any that is stored.
            assert (1 - search.choice.score) * 30 - min(good) <= 0.5
        if search.choice and not search.choice.exposure:
            feet = search.choice.point["position"]
            assert all(level.hides(feet, eye, 0) for eye in eyes) and level.has_room(feet)
    assert 30 < found < 110


def test_only_the_best_few_are_tried():
    level = Boxes()
    ids = [level.wall(x, y) for y in range(-3, -24, -2) for x in range(-10, 11, 2)]
    search = level.search()
    assert search.choice.point["id"] == ids[5]
    assert sum(outcome.verdict != Verdict.OUTSCORED for _, outcome in outcomes(search)) == 1
    assert np.count_nonzero(search.candidates["state"] >= PASSED) < 5


def test_a_point_that_hides_with_little_to_spare_is_the_last_resort():
    level = Boxes()
    narrow = level.wall(0, -2, width=0.47)
    assert level.chosen() == narrow
    assert level.wall(5, -9) == level.chosen()


@pytest.mark.parametrize(("height", "eye"), [(0, 1.65), (-0.4, 1.65), (0.9, 1.65), (1.9, 1.65), (2.5, 2.5)])
def test_a_threat_near_the_ground_looks_from_standing_height(height, eye):
    assert Sight(Boxes(), [tuple(UP * height)]).eyes[0] == pytest.approx(UP * eye)


def test_a_threat_under_a_low_roof_does_not_look_from_inside_it():
    level = Boxes()
    level.boxes.append(((-1, -1, -2), (1, 1, -1)))
    assert 0.8 < Sight(level, [(0, 0, 0)]).eyes[0] @ UP < 1


def test_a_threat_with_its_feet_under_the_lip_of_a_step_still_stands():
    level = Boxes()
    level.boxes.append(((-1, -1, -0.3), (1, 1, -0.2)))
    assert Sight(level, [(0, 0, 0)]).eyes[0] @ UP == pytest.approx(1.65)


@pytest.mark.parametrize(
    ("wall", "query", "verdict"),
    [
        ({}, {"min_threat_distance": 21}, Verdict.THREAT_TOO_NEAR),
        ({}, {"max_threat_distance": 19}, Verdict.THREAT_TOO_FAR),
        ({}, {"move": Move.FARTHER}, Verdict.WRONG_WAY),
        ({"y": -9}, {"move": Move.CLOSER}, Verdict.WRONG_WAY),
        ({"x": 5}, {"min_flank_angle": 15}, Verdict.NOT_FLANKING),
        ({"height": 1}, {"standing": True}, Verdict.TOO_LOW),
        ({"height": 1, "standing": True}, {"standing": True}, Verdict.EXPOSED),
        ({}, {"fire_over": Need.REQUIRED}, Verdict.CANNOT_FIRE_OVER),
        ({"height": 1}, {"fire_over": Need.FORBIDDEN}, Verdict.CAN_FIRE_OVER),
        ({"height": 1}, {"fire_from_side": True}, Verdict.CANNOT_FIRE_FROM_SIDE),
        ({"width": 5, "hinted": True}, {"line_of_fire": True}, Verdict.NO_LINE_OF_FIRE),
        ({"fire": Fire.BLIND}, {"line_of_fire": True}, Verdict.CANNOT_FIRE),
        ({"height": 1, "hinted": True}, {"line_of_fire": True, "npcs": [(0, 9, 0)]}, Verdict.NPC_IN_THE_WAY),
        ({}, {"threats": [THREAT, (20, 0, 0)]}, Verdict.EXPOSED),
        ({}, {"max_walk": 2}, Verdict.UNREACHABLE),
        ({"tags": 1}, {"required_tags": ("roof", "sniper")}, Verdict.WRONG_TAGS),
        ({"tags": 3}, {"required_tags": ("unheard of",)}, Verdict.WRONG_TAGS),
        ({"tags": 2}, {"excluded_tags": ("sniper",)}, Verdict.WRONG_TAGS),
        ({}, {"taken": [1]}, Verdict.JUST_OFFERED),
        ({}, {"tests": [UserTest("mine", lambda point: None)]}, Verdict.REFUSED),
    ],
)
def test_each_condition_rules_a_point_out_and_says_so(wall, query, verdict):
    level = Boxes()
    level.store.tag_mask(["roof", "sniper"])
    point = level.wall(**{"x": 0, "y": 0} | wall)
    assert level.verdicts() == {point: Verdict.CHOSEN}
    assert level.verdicts(**query) == {point: verdict}


def test_a_point_that_meets_every_condition_passes():
    level = Boxes()
    point = level.wall(5, 3, width=1.0, tags=level.store.tag_mask(["roof"]))
    ranges = {
        "min_threat_distance": 17,
        "max_threat_distance": 19,
        "min_flank_angle": 16,
        "move": Move.CLOSER,
    }
    firing = {"fire_over": Need.FORBIDDEN, "fire_from_side": True, "line_of_fire": True, "standing": True}
    assert level.chosen(required_tags=("roof",), excluded_tags=("wet",), **ranges, **firing) == point


def test_reserved_points_are_not_offered():
    level = Boxes()
    theirs, mine = (level.wall(x, 0) for x in (0, 6))
    level.store.claims.reserve(level.claim(theirs, 2))
    level.store.claims.reserve(level.claim(mine, 1))
    assert level.verdicts() == {theirs: Verdict.RESERVED, mine: Verdict.CHOSEN}
    assert level.chosen(unreserved=False) == theirs


@pytest.mark.parametrize(
    "query",
    [
        {"protection_weight": 2},
        {"range_weight": 3, "preferred_range": 10},
        {"flank_weight": 3},
        {"hint_weight": 2},
        {"tests": [UserTest("mine", lambda point: float(point["position"][0] > 0), 1.0)]},
    ],
)
def test_each_score_can_outweigh_a_longer_walk(query):
    level = Boxes()
    near, far = level.wall(0, 0, protection=0.6), level.wall(6, 9, width=2, weight=1.3)
    assert level.chosen(facing_weight=0) == near
    assert level.chosen(**{"facing_weight": 0} | query) == far


def test_a_sheltered_way_can_outweigh_a_shorter_one():
    level = Boxes()
    near, sheltered = level.wall(-6, -3), level.wall(9, -3)
    level.boxes.append(((0, -1, -3), (10, 0, 0)))
    assert (level.chosen(), level.chosen(exposure_weight=2)) == (near, sheltered)


def test_the_shot_is_taken_from_a_side_that_is_clear_of_walls_and_friends():
    level = Boxes()
    level.wall(0, 0, hinted=True)
    choice = level.search(npcs=[THREAT]).choice
    assert not choice.crouch and choice.shot.side == "left"
    assert choice.shot.peek + choice.shot.muzzle == pytest.approx((0.9, 0, 0, 0.9, 0, -body.MUZZLE_STANDING))
    assert level.search(npcs=[(0.9, 2, 0)]).choice.shot.side == "right"
    level.boxes.append(((0, 3, -3), (3, 4, 0)))
    assert level.search().choice.shot.side == "right"
    assert level.search(npcs=[(-0.9, 2, 0)]).choice.shot is None


def test_low_cover_needs_a_crouch_and_is_fired_over():
    level = Boxes()
    level.wall(0, 0, height=1)
    choice = level.search(fire_over=Need.REQUIRED, line_of_fire=True).choice
    assert choice.crouch and choice.shot.side == "over"


def test_an_empty_store_has_no_cover():
    assert Boxes().verdicts() == {}


@pytest.mark.parametrize(
    "bad", [{"max_distance": 0}, {"flank_weight": -1}, {"max_walk": math.nan}, {"max_threat_distance": 2}]
)
def test_a_bad_query_names_its_field(bad):
    with pytest.raises(BlockyPlanetError, match=next(iter(bad))):
        replace(Query(min_threat_distance=3), **bad)


def test_a_review_judges_every_point_as_a_search_for_it_alone_would():
    random, runners_up = np.random.default_rng(5), 0
    picky = UserTest("picky", lambda point: None if point["id"] % 5 == 0 else point["id"] % 3 / 2, 0.3)
    query = {"protection_weight": 0.4, "flank_weight": 0.7, "range_weight": 0.2, "exposure_weight": 0.5}
    for _ in range(15):
        level = Boxes()
        ids = [
            level.wall(*random.uniform(-20, 15, 2), random.choice([0.6, 2.5]), weight=random.uniform(0.5, 2))
            for _ in range(25)
        ]
        search = level.search(tests=[picky], **query)
        choice, (finalists, passed, rejected) = search.choice, review(search, 3)
        scores, reasons = {}, Counter()
        for point_id in ids:
            alone = level.search(tests=[picky], taken=[other for other in ids if other != point_id], **query)
            if not (outcome := next((it for _, it in outcomes(alone) if it.id == point_id), None)):
                continue
            if outcome.verdict == Verdict.CHOSEN:
                scores[point_id] = -alone.candidates["tiers"][alone.best], outcome.score
            else:
                reasons[outcome.reason] += 1
        assert (passed, sum(dict(rejected).values())) == (len(scores), reasons.total())
        assert finalists[0].id == choice.point["id"] and finalists[0].total == choice.score
        del scores[finalists[0].id]
        assert [it.total for it in finalists[1:]] == pytest.approx(
            [score for _, score in sorted(scores.values())[::-1][:2]]
        )
        for finalist in finalists:
            assert sum(part.weight * part.value for part in finalist.scores) == pytest.approx(finalist.total)
        runners_up += len(finalists) - 1
    assert runners_up > 20
