"""Where a query puts a body: the whole outline, sliding, shadows, other sizes, threats and the way there."""

import math
from itertools import pairwise

import numpy as np
import pytest

from blocky_planet.tactics import stops
from blocky_planet.tactics.body import HUMAN, checked_body
from blocky_planet.tactics.navmesh import LevelGround, Link, Navigation, Region
from blocky_planet.tactics.query import CoverSearch, Querier, Query, Shield, Sight, Threat, UserTest
from blocky_planet.tactics.query.routes import sheltered_path
from blocky_planet.tactics.zones import new_zones
from core.tactics.yard import UP, Yard, turned

NORTH = (0.0, 0.0, -12.0)
MONSTER = checked_body(height=3.0, radius=0.8, crouch_height=2.0)
DOG = checked_body(height=0.6, radius=0.25, crouch_height=0.45)


def eye_of(threat):
    return np.add(threat, UP * 1.65)


def fence(kind):
    yard = Yard()
    if kind == "rails":
        for height in (0.5, 0.85):
            yard.box((0, height, 0), (8, 0.14, 0.05))
    elif kind == "pickets":
        for picket in range(-22, 22):
            yard.box((picket * 0.18, 0.6, 0), (0.12, 1.2, 0.03))
    else:
        yard.box((0, 0.85, 0), (8, 0.8, 0.2))
    return yard


@pytest.mark.parametrize("kind", ["rails", "pickets", "barrier"])
def test_what_can_be_seen_through_is_passed_over_for_a_wall(kind):
    yard = fence(kind).box((0, 0.65, 7), (8, 1.3, 0.4)).finish()
    for x in np.linspace(-5, 5, 21).tolist():
        choice = yard.choice((1, 0, 2), (x, 0, -12))
        assert choice.exposure == 0 == yard.seen(choice.point["position"], eye_of((x, 0, -12)))


@pytest.mark.parametrize("kind", ["rails", "pickets", "barrier"])
def test_exposure_is_the_share_of_the_outline_that_is_seen(kind):
    yard, random = fence(kind).finish(stored=False), np.random.default_rng(3)
    errors = []
    for x, z, threat_x in random.uniform((-6, 0.4, -5), (6, 2, 5), (40, 3)).tolist():
        sight = Sight(yard.ground, [(threat_x, 0, -12)])
        found = sight.exposure((x, 0.0, z), HUMAN, 0.85, stops.SIGHT)
        errors.append(found - yard.seen((x, 0, z), sight.eyes[0]))
    assert np.abs(errors).max() < 0.08 and abs(np.mean(errors)) < 0.02


def test_a_gap_at_the_ankles_is_a_last_resort_that_says_how_much_shows():
    yard = Yard().box((0, 0.74, 0), (8, 1.12, 0.2)).finish()
    choice = yard.choice((0, 0, 0.5), NORTH, max_distance=0.2)
    assert 0 < choice.exposure <= 0.1
    assert choice.exposure == pytest.approx(yard.seen(choice.point["position"], eye_of(NORTH)), abs=0.04)
    assert yard.choice((0, 0, 0.5), NORTH, max_distance=0.2, max_exposure=0) is None


@pytest.mark.parametrize("improvise", [False, True])
@pytest.mark.parametrize("angle", [0, 0.4])
def test_a_pillar_serves_on_every_bearing(angle, improvise):
    yard = Yard().box((0.13, 1.5, 0.21), (0.8, 3, 0.8), angle).finish()
    for bearing in np.linspace(0, math.tau, 37).tolist():
        threat, start = (tuple((np.array(place) @ turned(bearing)).tolist()) for place in (NORTH, (2, 0, 2)))
        choice = yard.choice(start, threat, improvise=improvise, line_of_fire=True)
        feet = choice.point["position"]
        assert yard.seen(feet, eye_of(threat), height=1.8) == 0 and not choice.crouch
        assert yard.room_at(feet) >= 0.295 and yard.room_at(np.array(choice.shot.peek)) >= 0.295
        assert not yard.blocked(np.array(choice.shot.muzzle), eye_of(threat))


def test_a_point_slides_along_its_wall_and_keeps_its_id():
    yard = Yard().box((0, 1.5, 0), (3, 3, 0.3)).finish()
    threat = (11.0, 0.0, -8.0)
    choice = yard.choice((2, 0, 2), threat, improvise=False)
    stored = yard.store.get(int(choice.point["id"]))
    assert stored["position"][0] - choice.point["position"][0] > 0.2 and not choice.is_improvised
    assert stored["position"][2] == pytest.approx(choice.point["position"][2])
    assert stored["facing"] == pytest.approx(choice.point["facing"])
    aside = np.cross(np.subtract(threat, choice.point["position"]), UP)
    for step in (-1, 0, 1):
        assert yard.seen(choice.point["position"], eye_of(threat) + aside / np.linalg.norm(aside) * step) == 0


def test_cover_that_holds_when_the_threat_steps_aside_is_worth_a_longer_walk():
    yard = Yard().box((0, 1.5, -7), (0.45, 3, 0.1)).box((14, 0.65, 0), (3, 1.3, 0.3)).finish()
    fickle, steady = (yard.choice((0, 0, 0), NORTH, facing_weight=0, steadiness_weight=it) for it in (0, 1))
    assert abs(fickle.point["position"][0]) < 0.5 and steady.point["position"][0] > 7


@pytest.mark.parametrize("seed", range(3))
def test_a_place_is_improvised_wherever_a_slow_search_finds_one(seed):
    random, yard, found = np.random.default_rng(seed), Yard(), 0
    for x, z in random.uniform(-14, 14, (10, 2)):
        height = random.choice([1.0, 1.3, 2.5])
        yard.box(
            (x, height / 2, z), (random.uniform(0.7, 3), height, random.uniform(0.2, 1)), random.uniform(0, 3)
        )
    yard.finish(stored=False)
    for start, threat in (random.uniform(-12, 12, (25, 2, 3)) * (1, 0, 1)).tolist():
        if min(yard.room_at(start), yard.room_at(threat)) < 0.5:
            continue
        choice, eye = yard.choice(tuple(start), tuple(threat), max_distance=4), eye_of(threat)
        if choice:
            found += 1
            assert choice.is_improvised and yard.room_at(choice.point["position"]) >= 0.295
            assert yard.seen(choice.point["position"], eye) <= choice.exposure + 0.04 * (choice.exposure > 0)
            continue
        places = start + (random.uniform(-3.4, 3.4, (300, 3)) * (1, 0, 1))
        for place in places[yard.blocked(eye, places + UP * 0.91)]:
            assert (
                math.dist(place, start) > 3.4 or yard.room_at(place) < 0.5 or yard.seen(place, eye, 0.3, 0.91)
            )
    assert found > 5


def test_an_improvised_place_is_described_like_a_stored_point():
    yard = Yard().box((0, 0.6, 0), (8, 1.2, 0.4), 0.3).finish(stored=False)
    choice = yard.choice((0, 0, 1), NORTH, max_distance=0.6)
    point = choice.point
    assert point["facing"] == pytest.approx(np.array([0, 0, -1]) @ turned(0.3))
    assert (point["height"], point["protection"], point["standing"]) == (pytest.approx(1.2), 1, False)
    assert yard.store.materials[point["material"]] == "prop" and choice.shot.side == "over"
    assert point["id"] == yard.choice((0, 0, 1), NORTH, max_distance=0.6).point["id"]


def test_areas_forbid_and_tag_improvised_places():
    yard = Yard().box((0, 0.65, 0), (12, 1.3, 0.4)).finish(stored=False)
    zones = yard.store.zones = new_zones(2)
    zones["center"], zones["radius"] = [(0, 0, 0), (-5, 0, 1)], (3, 1)
    zones["forbids"], zones["tags"] = (True, False), (0, yard.store.tag_mask(["post"]))
    assert np.linalg.norm(yard.choice((0.5, 0, 1), NORTH).point["position"]) > 3
    tagged = yard.choice((0.5, 0, 1), NORTH, required_tags=("post",)).point
    assert math.dist(tagged["position"], (-5, 0, 1)) < 1.5 and tagged["tags"] == 1


def test_a_test_that_refuses_everything_is_asked_about_few_improvised_places():
    yard, asked = Yard().box((0, 1.5, 0), (20, 3, 0.4)).finish(), []
    test = UserTest("picky", lambda point: asked.append(point["id"]))
    sight, nearby = Sight(yard.ground, [NORTH]), yard.store.nearby((0, 0, 2), 30)
    assert CoverSearch(nearby, sight, Query(), Querier((0, 0, 2)), [test]).run().choice is None
    assert sum(yard.store.get(it) is None for it in asked) == 32 < len(asked)


def test_a_monster_and_a_dog_share_the_points_of_one_map():
    yard = (
        Yard()
        .box((0, 0.3, 0), (3, 0.6, 0.4))
        .box((-7, 0.6, 0), (3, 1.2, 0.4))
        .box((12, 1.3, 0), (5, 2.6, 0.4))
    )
    yard.finish()
    for body, x, half_width in (DOG, 0, 0.18), (HUMAN, -7, 0.22), (MONSTER, 12, 0.72):
        choice = yard.choice((-1, 0, 2), NORTH, body, line_of_fire=True)
        feet = choice.point["position"]
        assert abs(feet[0] - x) < 4 and choice.crouch
        assert yard.seen(feet, eye_of(NORTH), half_width, body.crouch_height) == 0
        assert min(yard.room_at(feet), yard.room_at(np.array(choice.shot.peek))) >= body.radius - 0.02
        assert choice.shot.muzzle[1] <= body.height and not yard.blocked(
            np.array(choice.shot.muzzle), eye_of(NORTH)
        )


@pytest.mark.parametrize(
    ("shield", "x"), [(Shield.BULLETS, -4), (Shield.SIGHT, 4), (Shield.SIGHT_AND_BULLETS, 12)]
)
def test_glass_stops_only_bullets_and_leaves_only_sight(shield, x):
    yard = Yard().box((12, 1, 0), (3, 2, 0.4))
    yard.box((-4, 1, 0), (3, 2, 0.4), stops=stops.stops_of(sight=False))
    yard.box((4, 1, 0), (3, 2, 0.4), stops=stops.stops_of(solid=False, bullets=False))
    yard.finish()
    assert (yard.store.all()["position"][:, 0] > 9).all()
    assert abs(yard.choice((0, 0, 1), NORTH, shield=shield, max_distance=15).point["position"][0] - x) < 2.5


def test_a_tall_threat_sees_over_what_hides_from_a_short_one():
    yard = Yard().box((0, 0.5, 0), (6, 1, 0.3)).finish()
    assert yard.choice((0, 0, 2), Threat((0, 0, -6), 1.0, 0.3))
    assert yard.choice((0, 0, 2), Threat((0, 0, -6), 5.0, 0.3)) is None


@pytest.mark.parametrize(("low", "high", "aim"), [(3, 4, 0.67), (0, 1.45, 1.65 / 1.8), (1.0, 4, 0.45)])
def test_a_line_of_fire_goes_to_the_part_of_the_threat_that_shows(low, high, aim):
    yard = (
        Yard()
        .box((0, 0.6, 0), (6, 1.2, 0.3))
        .box((0, (low + high) / 2, -11.5), (9, high - low, 0.1))
        .finish()
    )
    shot = yard.choice((0, 0, 1), Threat(NORTH, 1.8, 0.3), max_distance=2, line_of_fire=True).shot
    assert shot.target[1] == pytest.approx(1.8 * aim) and not yard.blocked(np.array(shot.muzzle), shot.target)


def test_cover_with_no_shot_is_given_one_from_the_open():
    yard = Yard().box((0, 1.5, 0), (9, 3, 0.3)).finish()
    assert yard.choice((1, 0, 0.5), NORTH).shot is None
    choice = yard.choice((1, 0, 0.5), NORTH, open_fire_distance=8)
    assert yard.seen(choice.point["position"], eye_of(NORTH)) == 0 and choice.shot.side == "open"
    assert 4.3 < abs(choice.shot.peek[0]) < 6 and not yard.blocked(
        np.array(choice.shot.muzzle), eye_of(NORTH)
    )


@pytest.mark.parametrize("seed", range(3))
def test_a_shot_from_the_open_is_a_straight_walk_from_the_cover(seed):
    random, yard, count = np.random.default_rng(seed), Yard(), 0
    for x, z in random.uniform(-14, 14, (14, 2)):
        yard.box((x, 1.5, z), (random.uniform(3, 9), 3, 0.3), random.uniform(0, 3))
    yard.finish()
    for start, threat in (random.uniform(-14, 14, (40, 2, 3)) * (1, 0, 1)).tolist():
        choice = yard.choice(tuple(start), tuple(threat), open_fire_distance=12)
        if choice and choice.shot and choice.shot.side == "open":
            count += 1
            way = np.linspace(choice.point["position"], choice.shot.peek, 30)
            assert min(map(yard.room_at, way)) > 0.25 and math.dist(*way[[0, -1]]) <= 12
    assert count > 5


@pytest.mark.parametrize("obstacle", ["none", "rails", "chasm"])
def test_a_straight_way_crosses_no_fence_and_no_gap(obstacle):
    yard = Yard().box((0, 0.65, 0), (2, 1.3, 0.3))
    if obstacle == "rails":
        yard.box((4, 0.3, 1), (0.05, 0.1, 5)).box((4, 0.9, 1), (0.05, 0.1, 5))
    elif obstacle == "chasm":
        del yard.props[0]
        yard.box((-11, -0.5, 0), (28, 1, 50)).box((15, -0.5, 0), (20, 1, 50))
    choice = yard.finish().choice((8, 0, 0.6), NORTH, straight_way=True, reachable=False, max_distance=9)
    assert bool(choice) == (obstacle == "none")


def test_a_query_for_a_shot_alone_finds_one_in_the_open():
    choice = (
        Yard()
        .box((0, 1.5, 0), (1, 3, 1))
        .finish(stored=False)
        .choice((9, 0, 9), NORTH, hidden=False, line_of_fire=True)
    )
    assert math.dist(choice.point["position"], (9, 0, 9)) < 0.8
    assert (choice.shot.side, choice.exposure, choice.point["height"]) == ("open", 1, 0)


def test_cover_beyond_the_threat_is_the_last_resort():
    threat = (0.0, 0.0, -8.0)
    yard = Yard().box((0, 0.65, -14), (2, 1.3, 0.5)).finish()
    assert yard.choice((0, 0, 0), threat).is_reckless
    yard.box((0, 0.65, 22), (2, 1.3, 0.5)).finish()
    assert yard.choice((0, 0, 0), threat).point["position"][2] > 22
    assert yard.choice((0, 0, 0), threat, threat_clearance=0).point["position"][2] < -14


def test_a_way_that_bends_past_the_threat_is_reckless_too():
    yard = Yard().box((-10, 1.5, 0), (30, 3, 0.4)).finish()
    search = yard.search((-3, 0, 2), [(6.5, 0, 1.5)], max_distance=6)
    assert search.choice.point["position"][2] < 0 and search.choice.is_reckless


def length_of(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()


def along(path):
    return np.concatenate([np.linspace(a, b, int(math.dist(a, b) * 10) + 2) for a, b in pairwise(path)])


def test_a_sheltered_path_goes_round_the_threat():
    yard = Yard().box((20, 1, 20), (1, 2, 1)).finish(stored=False)
    path = sheltered_path(Sight(yard.ground, [(0, 0, 0.2)]), HUMAN, (-10.0, 0.0, 0.0), (10.0, 0.0, 0.0), 4.0)
    assert np.linalg.norm(along(path), axis=1).min() > 4 and length_of(path) < 28
    assert path[[0, -1]] == pytest.approx(np.array([(-10, 0, 0), (10, 0, 0)]))


def test_a_sheltered_path_goes_behind_a_wall_unless_that_is_far_round():
    start, end = (-10.0, 0.0, 0.0), (10.0, 0.0, 0.0)
    yard = Yard().box((0, 1.5, 1), (18, 3, 0.3)).finish(stored=False)
    path = sheltered_path(Sight(yard.ground, [(0, 0, -20)]), HUMAN, start, end, 4.0)
    assert yard.blocked(eye_of((0, 0, -20)), along(path) + UP * 1.2).mean() > 0.7 and length_of(path) < 24
    yard = Yard().box((0, 1.5, 7), (3, 3, 0.3)).finish(stored=False)
    assert length_of(
        sheltered_path(Sight(yard.ground, [(0, 0, -20)]), HUMAN, start, end, 4.0)
    ) == pytest.approx(20)


def test_a_sheltered_path_goes_round_the_threat_and_on_over_a_link():
    square = np.array([(-1, 0, -1), (1, 0, -1), (1, 0, 1), (-1, 0, 1)], float) * 10
    regions = Region(square, [range(4)]), Region(square / 4 + (17.5, 0, 0), [range(4)])
    ground = LevelGround.of_map(Navigation(regions, (Link((9.5, 0, 0), (15.5, 0, 0)),)), (0, 1, 0))
    path = sheltered_path(Sight(ground, [(0, 0, 0.2)]), HUMAN, (-9.0, 0.0, 0.0), (18.0, 0.0, 0.0), 4.0)
    assert np.linalg.norm(along(path), axis=1).min() > 4 and path[-1] == pytest.approx((18, 0, 0))
