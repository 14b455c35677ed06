"""The kernel that steps characters, among shaped blocks."""

import numpy as np
import pytest

from blocky_planet.npcs.motion import characters
from blocky_planet.npcs.motion.characters import LEAVES, ON_BLOCKS, ON_ITS_OWN
from core.npcs.test_motion_on_blocks import Walkers, unit
from core.support.shapes import flat_planet, scatter_shapes, seams
from core.tactics.shapes_reference import corridor

# Blocks are 0.8 m wide at the first level, and 1.4 m at the second.
LEVELS = 113, 200


def walk(site, goal=(0, 0, -9), start=(0, 0, 0), steps=240, **columns):
    """The walker, and the heights at which it was and at which it was shown."""
    walkers, heights, shown = Walkers(site.planet, [site.feet(*start)], **columns), [], []
    for _ in range(steps):
        now, events = walkers.head_for([site.feet(*goal)], 1)
        assert not events[0] & LEAVES and walkers.rows["is_on_floor"][0] and not walkers.are_in_blocks()[0]
        heights.append(now[0, 0] - site.level)
        shown.append(heights[-1] + walkers.rows["offset"][0])
    return walkers, np.array(heights), np.array(shown)


def has_reached(walkers, feet):
    return np.linalg.norm(walkers.feet[0] - feet) < 0.02


@pytest.mark.parametrize("level", LEVELS)
@pytest.mark.parametrize(("name", "step_height"), [("stairs", 0.5), ("stairs", 1.05), ("ramp", 0)])
def test_it_goes_smoothly_up_and_down(name, step_height, level):
    under = [(up, ahead, "stone") for up in range(3) for ahead in range(4 + up, 10)]
    site = corridor(*((up, 3 + up, name) for up in range(3)), *under, level=level)
    for start, goal in ((0, 0, 0), (0, 3, -9)), ((0, 3, -9), (0, 0, 0)):
        walkers, heights, shown = walk(site, goal, start, step_height=step_height)
        assert has_reached(walkers, site.feet(*goal)) and np.abs(np.diff(shown)).max() < 0.16
        assert np.abs(np.diff(heights)).max() < (0.1 if name == "ramp" else 0.501)


def test_on_a_ramp_it_stays_put_and_is_shown_on_the_slope():
    site = corridor((0, 3, "ramp"))
    walkers, _, shown = walk(site, (0, 0, -3))
    before = walkers.feet
    walkers.step(np.zeros((1, 3)))
    assert shown[-1] == pytest.approx(0.5, abs=0.02) and walkers.feet == pytest.approx(before, abs=1e-4)


@pytest.mark.parametrize(
    ("name", "top"),
    [
        ("slab", 0.5),
        ("trapdoor", 0.125),
        ("chest", 0.875),
        ("carpet", 0),
        ("door[open=true]", 0),
        ("gate[open=true]", 0),
    ],
)
def test_it_passes_at_the_true_height(name, top):
    site = corridor((0, 4, name), level=113)
    walkers, heights, _ = walk(site, radius=0.32)
    assert has_reached(walkers, site.feet(0, 0, -9)) and heights.max() == pytest.approx(top, abs=1e-6)


@pytest.mark.parametrize("name", ["door", "gate", "fence", "wall", "pane", "bars"])
def test_a_barrier_stops_it(name):
    site = corridor((0, 4, name))
    walkers, heights, _ = walk(site, steps=90)
    assert heights.max() < 1e-6 and walkers.rows["contacts"][0] & characters.WALL
    assert 0.25 < np.linalg.norm(walkers.feet[0] - site.feet(0, 0, -4)) < 0.8


def test_it_slides_along_a_fence():
    site = corridor()
    site.fill((1, 0, -10), (1, 5, 1), "air")
    site.fill((1, 0, -10), (1, 0, 1), "fence")
    walkers, heights, _ = walk(site, (3, 0, -8))
    assert heights.max() < 1e-6 and np.linalg.norm(walkers.feet[0] - site.feet(1, 0, -8)) < 0.6


def test_one_who_falls_onto_a_ladder_or_is_sent_up_it_is_left_to_its_motor():
    site = corridor((0, 5, "stone"), (1, 5, "stone"), *((up, 4, "ladder[facing=south]") for up in range(2)))
    walkers = Walkers(site.planet, [site.feet(0, 0, 0)])
    assert not walkers.head_for([site.feet(0, 0, -9)], 90)[1] & LEAVES
    assert walkers.head_for([site.feet(0, 0, -9)], 1, actions=characters.ASCEND)[1] & LEAVES
    falling = Walkers(site.planet, [site.feet(0, 1, -3), site.feet(0, 1, -4)])
    assert (falling.step() & LEAVES != 0).tolist() == [False, True]


def test_nobody_ever_enters_a_shape():
    planet, dice = flat_planet(), np.random.default_rng(5)
    places = np.array(seams(planet))[dice.choice(40, 8, replace=False)]
    places = np.concatenate([places, unit(places) * 41])
    places = places[np.linalg.norm(places, axis=1) < planet.grid.ceiling - 24]
    scatter_shapes(planet, places, 5, count=60)
    feet = np.repeat(places, 16, axis=0) + dice.normal(size=(16 * len(places), 3)) * 1.5
    walkers = Walkers(planet, feet, radius=dice.uniform(0.12, 0.4, len(feet)), mask=0)
    walkers.rows = walkers.rows[~walkers.are_in_blocks()]
    count, start, left = len(walkers.rows), walkers.feet, 0
    assert count > 40
    for step in range(300):
        if step % 20 == 0:
            velocities = unit(unit(start - walkers.feet) + dice.normal(size=(count, 3))) * dice.choice(
                [1, 4.5, 8, 20], (count, 1)
            )
            actions = characters.CROUCH * (dice.random(count) < 0.2)
            walkers.rows["jump_asked_ago"][dice.random(count) < 0.3] = 0
        leaves = walkers.step(velocities, actions, dice.choice([1 / 120, 1 / 60, 1 / 20])) & LEAVES != 0
        walkers.rows["mode"][leaves] = ON_ITS_OWN
        left += np.count_nonzero(leaves & walkers.rows["is_on_floor"]) * (step > 0)
        assert not (walkers.are_in_blocks() & (walkers.rows["mode"] == ON_BLOCKS)).any(), step
    assert left <= count // 5 and np.median(np.linalg.norm(walkers.feet - start, axis=1)) > 1
