"""Steering, with simulated bodies. Set NPC_SEEDS for other crowds."""

import math
import os

import numpy as np
import pytest

from blocky_planet.npcs.steering import Notice, Outcome
from core.npcs.walkers import RADIUS, Walkers, ground_of

SEEDS = [int(it) for it in os.environ.get("NPC_SEEDS", "1,2").split(",")]


@pytest.fixture
def walkers():
    made = []
    yield lambda *arguments, **options: made.append(Walkers(*arguments, **options)) or made[-1]
    for it in made:
        it.steering.close()


def passage(length, width=1.0):
    return [(-length / 2, width / 2, length / 2, 31), (-length / 2, -31, length / 2, -width / 2)]


def spots(random, count, near, far):
    grid = [(x, z) for x in np.arange(near, far, 1.2) for z in np.arange(-5, 5, 1.2)]
    return random.permutation(grid)[:count] + random.uniform(-0.15, 0.15, (count, 2))


def send_both_ways(crowd, seed, count, length):
    random = np.random.default_rng(seed)
    for side in 1, -1:
        starts, goals = (spots(random, count, length / 2 + gap, length / 2 + 9) for gap in (1, 3))
        for start, goal in zip(starts, goals, strict=True):
            crowd.add(start * (side, 1), goal * (-side, 1))


@pytest.mark.parametrize("speed", [0.3, 4.5, 12.0])
def test_it_arrives_exactly_and_never_overshoots(walkers, speed):
    crowd, xs = walkers(), []
    row = crowd.add((0, 0), (speed, 0), walk_speed=speed)
    assert crowd.run(5, lambda: xs.append(crowd.places[0, 0]) or crowd.heard(row)) < 1.6
    crowd.run(0.2, lambda: xs.append(crowd.places[0, 0]))
    assert max(xs) < speed + 0.01 and xs[-1] > speed - 0.01 and crowd.outcomes() == [Outcome.REACHED]


def test_those_that_could_pass_through_each_other_keep_apart(walkers):
    crowd = walkers(collide=False)
    for angle in np.arange(16) * math.tau / 16:
        start = np.array([math.cos(angle), math.sin(angle)]) * 8
        crowd.add(start, -start)
    assert crowd.run(20) < 9 and set(crowd.outcomes()) == {Outcome.REACHED} and crowd.deepest < 0.2


def test_it_walks_round_a_player_unless_avoidance_is_off(walkers):
    for avoids in True, False:
        crowd = walkers(collide=False)
        crowd.add((-4, 0), (4, 0), avoids=avoids)
        crowd.add((0, 0), steered=False)
        assert crowd.run(5) < 2.3 and (crowd.deepest == 0) == avoids


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize(("count", "length"), [(1, 12), (4, 6), (10, 1)])
def test_they_take_turns_in_a_passage_one_body_wide(walkers, seed, count, length):
    crowd = walkers(passage(length))
    send_both_ways(crowd, seed, count, length)
    crowd.run(60)
    assert set(crowd.outcomes()) == {Outcome.REACHED}
    assert all(crowd.heard(row) == 1 for row in range(2 * count))


@pytest.mark.parametrize("seed", SEEDS)
def test_nobody_is_steered_off_a_bridge(walkers, seed):
    crowd = walkers(floors=[(-20, -20, -3, 20), (3, -20, 20, 20), (-3, -0.25, 3, 0.25)])
    send_both_ways(crowd, seed, 4, 6)
    crowd.run(60)
    assert set(crowd.outcomes()) == {Outcome.REACHED} and not crowd.has_fallen


@pytest.mark.parametrize("seed", SEEDS)
def test_two_small_rooms_swap_their_crowds(walkers, seed):
    outer = [(-6, -6, 6, -5), (-6, 5, 6, 6), (-7, -6, -6, 6), (6, -6, 7, 6)]
    crowd, random = walkers([*outer, (-1.5, 0.5, 1.5, 5), (-1.5, -5, 1.5, -0.5)]), np.random.default_rng(seed)
    for side in 1, -1:
        for start, goal in zip(spots(random, 8, 2, 5.5), spots(random, 8, 2, 5.5), strict=True):
            crowd.add(start * (side, 0.9), goal * (-side, 0.9))
    crowd.run(60)
    assert set(crowd.outcomes()) == {Outcome.REACHED}


def test_two_swap_places_in_a_bent_dead_end(walkers):
    crowd = walkers([(0, 0.5, 3, 31), (0, -31, 31, -0.5), (4, -0.5, 31, 31), (3, 5, 4, 31)])
    crowd.add((3.5, 4.4), (1, 0))
    crowd.add((1, 0), (3.5, 4.4))
    crowd.run(40)
    assert set(crowd.outcomes()) == {Outcome.REACHED}


def test_an_idle_one_steps_aside_and_comes_back_unless_it_holds_its_place(walkers):
    crowd = walkers(passage(4))
    idle, walker = crowd.add((0, 0)), crowd.add((-5, 0), (6, 0))
    assert crowd.run(20) < 6 and crowd.outcomes()[walker] is Outcome.REACHED
    crowd.run(5, lambda: False)
    assert math.hypot(*crowd.places[idle]) < 0.02 and not crowd.heard(idle)
    crowd.steering.agents["holds_position"][idle] = True
    crowd.send(walker, (-5, 0))
    assert 7 < crowd.run(30) < 15 and crowd.outcomes()[walker] is Outcome.STUCK
    assert math.hypot(*crowd.places[idle]) < 0.02
    assert crowd.heard(walker, Notice.STUCK) == 1 and crowd.heard(walker) == 2


def test_many_with_one_goal_gather_round_it(walkers):
    crowd = walkers()
    for start in spots(np.random.default_rng(1), 30, -14, -6):
        crowd.add(start, (4, 0))
    assert crowd.run(20) < 9 and crowd.outcomes().count(Outcome.REACHED) == 1
    assert np.linalg.norm(crowd.places - (4, 0), axis=1).max() < 14 * RADIUS
    crowd.run(2, lambda: False)
    assert not crowd.steering.agents["velocity"].any() and all(crowd.heard(row) == 1 for row in range(30))


def test_every_order_ends(walkers):
    crowd = walkers([(2, -31, 3, 31)])
    lame, lost, stepper = (
        crowd.add((0, 0), (-5, 0), walk_speed=0.0),
        crowd.add((99, 0), (0, 5)),
        crowd.add((1, 9)),
    )
    crowd.steering.step_to(stepper, (5.0, 0.0, 9.0))
    assert crowd.run(20) < 8
    assert crowd.outcomes() == [Outcome.STUCK, Outcome.UNREACHABLE, Outcome.HALTED]
    assert crowd.heard(lame) == crowd.heard(lost) == crowd.heard(stepper) == 1


def test_only_a_change_near_its_route_brings_a_new_search(walkers):
    crowd = walkers()
    crowd.add((-12, 0), (12, 0))
    crowd.run(0.5)
    crowd.changes = [((0.0, 0.0, 20.0), 2.0)]
    crowd.step()
    assert not crowd.steering.agents["next_check_at"].any()
    crowd.walls = np.array([(0.0, -3, 1, 3)])
    crowd.ground.props = ground_of(crowd.walls, crowd.floors).props
    crowd.changes = [((0.5, 1.5, 0.0), 4.0)]
    crowd.run(20)
    assert crowd.outcomes() == [Outcome.REACHED] and crowd.steering.search_count > 1


def test_routes_outlast_the_compaction_of_their_array(walkers):
    crowd = walkers([(0, -3, 1, 3)])
    crowd.add((-5, 0), (5, 0))
    other = crowd.add((-5, 9), (5, 9))
    crowd.run(0.5)
    steering, rows = crowd.steering, crowd.steering.waypoints.rows
    while steering.waypoints.rows is rows:
        steering.waypoints.lay(steering.agents, crowd.roster.bodies, other, steering.orders[other].route)
    assert crowd.run(5) < 3 and steering.search_count == 2
    assert np.abs(crowd.places - [(5, 0), (5, 9)]).max() < 0.02
