"""Cover behind shaped blocks."""

import numpy as np
import pytest

from blocky_planet.tactics.body import HUMAN, checked_body
from blocky_planet.tactics.generation import CoverField, CoverSettings, PlanetWatcher
from blocky_planet.tactics.query import CoverSearch, Querier, Query, Sight, Threat
from blocky_planet.tactics.store import CoverStore
from blocky_planet.tactics.walking import PlanetGround
from core.tactics.baking import finish, generate
from core.tactics.shapes_reference import shaped_site
from core.tactics.walking_reference import unit


def row_of(*names):
    """From x = -2 to 2, with one block on another."""
    site = shaped_site()
    for up, name in enumerate(names):
        site.fill((-2, up, 0), (2, up, 0), name)
    return site


def points_by(site, method="edges"):
    return generate(PlanetGround(site.planet), site.feet(0, 0, 0), 6, CoverSettings(method=method)).points


@pytest.mark.parametrize("method", ["edges", "grid"])
@pytest.mark.parametrize(
    ("names", "height"),
    [
        (("stone", "slab"), 1.5),
        (("stone", "trapdoor"), 1.125),
        (("chest",), 0.875),
        (("wall",), 0.875),
        (("stairs",), 1),
    ],
)
def test_low_cover_is_measured_at_its_true_height(names, height, method):
    points = points_by(row_of(*names), method)
    assert len(points) >= 2 and not points["standing"].any()
    # A wall's posts are a block high.
    assert (
        (abs(points["height"] - height) < 0.01) | ((names == ("wall",)) & (abs(points["height"] - 1) < 0.01))
    ).all()


@pytest.mark.parametrize(
    "names", [("slab",), ("fence",), ("fence", "fence"), ("bars", "bars"), ("pane", "pane"), ("gate",)]
)
def test_what_hides_no_crouching_human_gives_no_points(names):
    assert not len(points_by(row_of(*names)))


def test_one_who_stands_on_slabs_has_half_a_block_less_to_hide_behind():
    for names, heights in (("stone",), []), (("stone", "slab"), [1.0]):
        site = shaped_site()
        site.fill((-8, 0, -8), (8, 0, 8), "slab")
        for up, name in enumerate(names):
            site.fill((-2, up, 0), (2, up, 0), name)
        points = points_by(site)
        assert np.unique(points["height"].round(2)).tolist() == heights
        assert np.linalg.norm(points["position"], axis=1) == pytest.approx(site.level + 0.5, abs=0.01)


def hiding_place(site, body, store=None):
    ground, start, eye = PlanetGround(site.planet), tuple(site.feet(0, 0, 3)), site.feet(0, 0, -12)
    sight = Sight(ground, [Threat(tuple(eye + unit(eye) * 1.2))])
    nearby = (store or CoverStore()).nearby(start, 20)
    return CoverSearch(nearby, sight, Query(max_distance=5), Querier(start, 1, body)).run().choice


def test_a_slab_hides_a_body_that_crouches_lower_and_a_fence_hides_nobody():
    small = checked_body(height=0.8, radius=0.2, crouch_height=0.35)
    assert hiding_place(row_of("slab"), small) and not hiding_place(row_of("slab"), HUMAN)
    assert not hiding_place(row_of("fence"), small) and not hiding_place(row_of("fence", "fence"), HUMAN)


def test_shut_doors_are_cover_on_both_sides_until_they_open():
    site = shaped_site()
    doors = [site.address(x, 0, 0) for x in range(-2, 3)]
    for door in doors:
        site.planet.set_block(door, "door")
    ground, middle = PlanetGround(site.planet), site.feet(0, 0, 0)
    ahead = unit(site.feet(0, 0, -1) - middle)
    field, watcher = CoverField(ground, CoverStore()), PlanetWatcher(site.planet)
    field.ensure(tuple(middle), 6)
    finish(field)
    facings = field.store.all()["facing"] @ ahead
    assert (facings > 0.9).any() and (facings < -0.9).any() and field.store.all()["standing"].all()
    assert len(ground.path(site.feet(0, 0, 3), site.feet(0, 0, -3))) > 3
    for door in doors:
        site.planet.set_block_state(door, {"open": True})
    for sphere in watcher.poll():
        field.invalidate(*sphere)
    finish(field)
    field.close()
    assert (abs(field.store.all()["facing"] @ ahead) < 0.1).all(), "only their leaves are left, side on"
    path = ground.path(site.feet(0, 0, 3), site.feet(0, 0, -3))
    assert np.abs((path - middle) @ np.cross(ahead, unit(middle))).max() < 0.1
