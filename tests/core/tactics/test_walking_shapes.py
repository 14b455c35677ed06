"""Paths over slabs, stairs, ramps, doors and fences."""

import math

import numpy as np
import pytest

from blocky_planet import BlockType
from blocky_planet.blocks import BlockBox, BlockModel
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.walking import PlanetGround
from core.tactics.shapes_reference import SEAMS, Shapes, corridor, furnish, shaped_site
from core.tactics.walking_reference import Walker, flat_planet, unit

HALF_STEPPER = Body(step_height=0.5, max_drop=0.5)


def heights_along(site, body=HUMAN, up=0):
    """Of the path through a corridor, or None."""
    ground = PlanetGround(site.planet)
    path = ground.path(site.feet(0, 0, 0), site.feet(0, up, -9), body)
    if path is None:
        return None
    assert ground.is_clear(path, body) and path[-1] == pytest.approx(site.feet(0, up, -9))
    return np.linalg.norm(path, axis=1) - site.level


@pytest.mark.parametrize(
    ("name", "top"),
    [("slab", 0.5), ("trapdoor", 0.125), ("chest", 0.875), ("slab[half=top]", 1), ("ramp", 0.5)],
)
def test_a_floor_is_at_its_true_height(name, top):
    assert heights_along(corridor((0, 4, name))).max() == pytest.approx(top, abs=0.005)


@pytest.mark.parametrize(
    "name", ["carpet", "torch", "ladder[facing=east]", "gate[open=true]", "door[open=true]"]
)
def test_some_blocks_are_no_obstacle(name):
    assert heights_along(corridor((0, 4, name))) == pytest.approx(0, abs=1e-6)


@pytest.mark.parametrize(
    "name", ["fence", "wall", "pane", "bars", "gate", "door", "door[facing=east,open=true]"]
)
def test_barriers_stop_even_one_who_steps_higher(name):
    assert heights_along(corridor((0, 4, name)), Body(step_height=2)) is None


def test_a_fence_is_no_bridge():
    site = corridor((0, 2, "stone"), (0, 3, "fence"), (0, 4, "stone"))
    assert heights_along(site, Body(step_height=2)) is None


@pytest.mark.parametrize(
    ("name", "headroom"), [("slab", 1), ("slab[half=top]", 1.5), ("trapdoor[half=top]", 1.875)]
)
def test_headroom_is_true(name, headroom):
    site = corridor((1, 4, name))
    assert heights_along(site, Body(math.floor(headroom * 5) / 5)) is not None
    assert heights_along(site, Body(headroom + 0.01)) is None


@pytest.mark.parametrize(
    ("name", "passes"), [("stairs", True), ("ramp", True), ("stone", False), ("stairs[facing=south]", False)]
)
def test_half_a_step_takes_stairs_and_ramps_but_no_block(name, passes):
    under = [(up, ahead, "stone") for up in range(2) for ahead in range(4 + up, 10)]
    site = corridor((0, 3, name), (1, 4, name), *under)
    assert (heights_along(site, HALF_STEPPER, 2) is not None) == passes
    back = PlanetGround(site.planet).path(site.feet(0, 2, -9), site.feet(0, 0, 0), HALF_STEPPER)
    assert (back is not None) == passes
    assert (heights_along(site, Body(step_height=0), 2) is not None) == (name == "ramp")


def test_a_floor_of_slabs_is_crossed_straight_and_a_new_fence_breaks_the_path():
    site = shaped_site()
    site.fill((0, 0, 0), (6, 0, 3), "slab")
    ground = PlanetGround(site.planet)
    path = ground.path(site.feet(0, 1, 0), site.feet(6, 1, 3))
    assert np.linalg.norm(path, axis=1) == pytest.approx([site.level + 0.5] * 2) and ground.is_clear(path)
    site.fill((3, 0, 0), (3, 0, 3), "fence")
    assert not ground.is_clear(path)


def test_users_own_models_count():
    table = BlockModel((BlockBox((0, 0.625, 0), (1, 0.75, 1)), BlockBox((0.4, 0, 0.4), (0.6, 0.625, 0.6))))
    screen = BlockModel((BlockBox((0, 0, 0.4), (1, 0.8, 0.6)),))
    types = [BlockType("table", side="planks", model=table), BlockType("screen", side="planks", model=screen)]
    assert heights_along(corridor((0, 4, "table"), types=types)).max() == pytest.approx(0.75)
    assert heights_along(corridor((0, 4, "screen"), types=types)) is None


def test_an_end_by_a_fence_belongs_to_its_own_side():
    site = corridor((0, 4, "fence"))
    ground, near, far = PlanetGround(site.planet), site.feet(0, 0, 0), site.feet(0, 0, -9)
    for share in (-0.4, -0.2, 0.2, 0.4):
        point = site.feet(0, 0, -4) + (site.feet(0, 0, -5) - site.feet(0, 0, -4)) * share
        assert [ground.path(point, end) is not None for end in (near, far)] == [share < 0, share > 0]
        assert np.isfinite(ground.path_distances(point, np.array([near, far]), 20)).tolist() == [
            share < 0,
            share > 0,
        ]


def check_paths(ground, shapes, places, body, random):
    """Every path can be walked by a body that is a little slimmer."""
    found = 0
    for start, end in random.choice(places, (4, 2)):
        if (path := ground.path(start, end, body)) is not None:
            found += 1
            assert (
                ground.is_clear(path, body) and np.linalg.norm(path[[0, -1]] - (start, end), axis=1).max() < 2
            )
            heights = shapes.walk([start, *path, end], np.linalg.norm(start), body.radius - 0.05, body.height)
            assert -body.max_drop - 0.03 < np.diff(heights).min(initial=0)
            assert np.diff(heights).max(initial=0) < body.step_height + 0.03
            assert -0.01 < heights[-1] - np.linalg.norm(end) < 2 * body.radius
    return found


def check_reach(ground, shapes, center, body, random):
    """Wherever a stouter body walks from the middle of a block to that of the next, there is a way."""
    walker, found, stout = Walker(ground.planet), 0, (body.radius + 0.03, body.height + 0.03)
    near = sorted(it for it in shapes.addresses if math.dist(walker.feet(it), center) < 3)
    for index in random.choice(len(near), 25):
        start, end = (walker.feet(it) for it in (near[index], walker.beside(near[index])[random.integers(4)]))
        base, is_on_barrier = shapes.rest(start, np.linalg.norm(start), 0, body.height)
        heights = shapes.walk([start, end], base, *stout)
        if (
            is_on_barrier
            or not -body.max_drop - 0.01
            < np.diff(heights).min()
            <= np.diff(heights).max()
            < body.step_height + 0.01
        ):
            continue
        if all(is_plain_floor(shapes, *it) for it in ((start, heights[0]), (end, heights[-1]))):
            found += 1
            assert ground.path(unit(start) * heights[0], unit(end) * heights[-1], body) is not None
    return found


def is_plain_floor(shapes, place, height):
    _, tops, is_thin = shapes.spans(unit(place) * height, 0)
    return (np.abs(tops - height) < 0.01)[~is_thin].any()


@pytest.mark.parametrize("seam", SEAMS)
@pytest.mark.slow
def test_places_and_paths_match_the_reference(seam):
    level, direction = SEAMS[seam]
    planet, center, random = flat_planet(level), unit(direction) * level, np.random.default_rng(len(seam))
    furnish(planet, center, random, 40)
    ground, shapes = PlanetGround(planet), Shapes(planet, center, 6.5)
    paths = moves = 0
    for body in HUMAN, Body(1.2, 0.2, step_height=0.5, max_drop=0.5), Body(radius=0.45):
        places = ground.standing_places(center, 3, 0.5, body)
        for feet in random.permutation(places)[:40]:
            assert is_plain_floor(shapes, feet, np.linalg.norm(feet))
            assert not shapes.touches(feet, body.radius - 0.01, 2.2 * body.radius, body.height - 0.01)
        paths += check_paths(ground, shapes, places, body, random)
        moves += check_reach(ground, shapes, center, body, random)
    assert paths >= 5 and moves >= 5


@pytest.mark.parametrize("seam", ["chunks", "a shell's floor, on an edge"])
def test_each_edit_of_a_shape_is_noticed(seam):
    level, direction = SEAMS[seam]
    planet, center, random = flat_planet(level), unit(direction) * level, np.random.default_rng(1)
    ground = PlanetGround(planet)
    ends = ground.standing_places(center, 4, 1)
    for _ in range(20):
        furnish(planet, center, random, 2)
        fresh = PlanetGround(planet)
        assert np.array_equal(ground.edges(center, 6), fresh.edges(center, 6))
        assert np.array_equal(ground.path_distances(center, ends, 9), fresh.path_distances(center, ends, 9))
