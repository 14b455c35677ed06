import math

import numpy as np
import pytest

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.claims import Claim, Claims
from blocky_planet.tactics.points import MOST_TAGS, new_points
from blocky_planet.tactics.store import CoverStore


def points_at(positions):
    points = new_points(len(positions))
    points["position"] = positions
    return points


def test_the_index_agrees_with_a_plain_list_through_any_changes():
    random, store, plain, ever = np.random.default_rng(1), CoverStore(), {}, set()
    for _ in range(60):
        positions = random.uniform(-80, 80, (random.integers(0, 40), 3))
        ids = store.add(points_at(positions)).tolist()
        assert ever.isdisjoint(ids)
        ever.update(ids)
        plain.update(zip(ids, positions, strict=True))
        moved = store.all()[::7]
        moved["position"] += random.uniform(-30, 30, 3)
        gone = [point_id for point_id in ever if random.random() < 0.1]
        store.remove(gone + gone)
        store.update(moved)
        plain.update(zip(moved["id"].tolist(), moved["position"], strict=True))
        plain = {point_id: position for point_id, position in plain.items() if point_id not in gone}
        center = tuple(random.uniform(-20, 20, 3))
        for radius in (0, 20, 45, 500, math.inf):
            expected = sorted(key for key, position in plain.items() if math.dist(position, center) <= radius)
            assert store.near(center, radius)["id"].tolist() == expected
    assert len(store) == len(plain) > 50


def claim(holder, point_id, x, radius=0.3):
    return Claim(holder, point_id, (float(x), 0.0, 0.0), radius)


def test_a_point_has_one_holder_and_a_holder_one_point():
    claims = Claims()
    assert (
        claims.reserve(claim(7, 1, 0)) and claims.reserve(claim(7, 1, 0)) and claims.reserve(claim(8, 2, 5))
    )
    assert not claims.reserve(claim(7, 2, 9)) and claims.held_by(7) == claim(7, 1, 0)
    claims.release(8)
    assert claims.reserve(claim(7, 2, 5)) and claims.is_free(claim(8, 1, 0)) and claims.held_by(8) is None


def test_bodies_never_overlap_and_an_offer_counts_until_it_is_withdrawn():
    claims = Claims()
    claims.reserve(claim(7, 1, 0, radius=0.8))
    assert not claims.is_free(claim(8, 2, 1.05)) and claims.is_free(claim(8, 2, 1.15))
    claims.offer(claim(9, 3, 4))
    claims.offer(claim(10, 4, 8))
    assert not claims.reserve(claim(8, 3, 4)) and claims.is_free(claim(9, 3, 4))
    claims.withdraw_offers(9)
    assert claims.is_free(claim(8, 3, 4)) and not claims.is_free(claim(8, 4, 8))
    claims.withdraw_offers()
    assert claims.is_free(claim(8, 4, 8)) and not claims.is_free(claim(8, 1, 0))


def test_a_removed_point_is_reported_once_and_leaves_nothing_to_its_successor():
    store = CoverStore()
    (old,) = store.add(new_points(1)).tolist()
    store.claims.reserve(claim(7, old, 0))
    store.remove([old])
    (new,) = store.add(new_points(1)).tolist()
    assert store.claims.take_lost() == [(7, old)] and store.claims.take_lost() == []
    assert store.get(old) is None and store.claims.is_free(claim(8, new, 0))


def test_bad_points_and_too_many_tags_are_refused():
    store = CoverStore()
    with pytest.raises(BlockyPlanetError, match="finite"):
        store.add(points_at([(0, math.nan, 0)]))
    assert len(store) == 0
    assert store.tag_mask(map(str, range(MOST_TAGS))) == 2**MOST_TAGS - 1
    with pytest.raises(BlockyPlanetError, match="'extra' is too many"):
        store.tag_mask(["extra"])
