import math
import threading
from contextlib import closing

import numpy as np
import pytest

from blocky_planet import BlockyPlanetError
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.colliders import Prop, PropSet, shapes
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.navmesh.navigation import Agent, Link, Navigation, Region
from blocky_planet.tactics.query import Sight, Threat
from blocky_planet.tactics.query.routes import seen_length
from blocky_planet.tactics.routing import Abilities, Move, RouteQueue, queue
from blocky_planet.tactics.routing.graph import RouteGraph
from blocky_planet.tactics.walking import PlanetGround
from core.routing.routing_reference import CRAWLER, UPRIGHT, holds, length_of, plan
from core.tactics.test_walking import roughen
from core.tactics.walking_reference import Site


@pytest.fixture
def site():
    return Site()


@pytest.fixture
def routes(site):
    with closing(RouteQueue(PlanetGround(site.planet))) as routes:
        yield routes


def broken_after(routes):
    routes.wait()
    return routes.poll_broken()


def test_a_request_replaces_the_last_and_a_cancelled_one_gives_nothing(site, routes):
    for key in 1, 2:
        routes.request(key, site.feet(0, 0, 0), site.feet(90, 0, 0), CRAWLER)
    routes.wait()
    routes.request(1, site.feet(0, 0, 0), site.feet(5, 0, 0), CRAWLER)
    routes.cancel(2)
    routes.wait()
    ((key, route),) = routes.poll()
    assert key == 1 and route.points[-1] == pytest.approx(site.feet(5, 0, 0))
    assert routes.poll() == []


def test_a_short_request_overtakes_long_ones(site, routes):
    with site.planet.store.lock:
        for key in range(10):
            routes.request(key, site.feet(0, 0, key), -site.feet(0, 0, 9 * key), CRAWLER)
        routes.request(10, site.feet(0, 0, 0), site.feet(5, 0, 0), CRAWLER)
    routes.wait()
    whole = [ticket.key for ticket, route in routes._routes if not route.is_provisional]
    assert len(whole) == 11 and whole[0] == 10


def test_a_long_route_begins_with_its_provisional_part(site, routes, monkeypatch):
    monkeypatch.setattr(queue, "_WAIT_SECONDS", 0.0)
    start, goal = site.feet(0, 0, 0), -site.feet(0, 0, 40)
    routes.request(1, start, goal, CRAWLER)
    routes.wait()
    first, whole = (route for _, route in routes._routes)
    assert first.is_provisional and 15 < length_of(first) < 40
    assert np.array_equal(whole.points[: len(first.points)], first.points)
    assert routes.poll()[0][1] is whole and whole.reaches_goal and not whole.is_provisional
    # One that is on its way already keeps to its route until the new one is ready.
    routes.request(1, start, -site.feet(0, 0, 43), CRAWLER)
    routes.wait()
    assert len(routes._routes) == 1


def test_only_the_legs_near_an_edit_are_checked_again(site, routes, monkeypatch):
    routes.request(1, site.feet(-90, 0, 0), site.feet(90, 0, 0), CRAWLER)
    routes.wait()
    ((_, route),) = routes.poll()
    tried, allows = [], RouteGraph.allows
    monkeypatch.setattr(RouteGraph, "allows", lambda *all: tried.append(len(all[1]) - 1) or allows(*all))
    for z, most_legs, broken in (60, len(route.points), []), (70, 0, []), (5, 4, []), (0, 4, [1]):
        tried.clear()
        site.fill((5, 0, z - 2), (5, 2, z + 2))
        routes.check(1, route, 1, CRAWLER)
        assert broken_after(routes) == broken
        assert sum(tried) <= most_legs
    routes.check(1, route, len(route.points) - 2, CRAWLER)
    assert broken_after(routes) == []


def test_a_check_that_is_asked_for_again_sees_the_later_edit(site, routes):
    route = plan(PlanetGround(site.planet), site.feet(-5, 0, 0), site.feet(5, 0, 0))
    routes.check(1, route, 1, CRAWLER)
    routes.wait()
    site.fill((0, 0, -1), (0, 2, 1))
    routes.check(1, route, 1, CRAWLER)
    assert broken_after(routes) + broken_after(routes) == [1]


def test_routes_that_are_planned_during_edits_leave_nothing_stale(site, routes):
    editing = threading.Thread(
        target=roughen, args=(site.planet, site.feet(0, 0, 0), np.random.default_rng(1), 150)
    )
    ends = [(site.feet(-12 - 9 * key, 0, key), site.feet(12, 0, -key)) for key in range(8)]
    editing.start()
    while editing.is_alive():
        for key, (start, goal) in enumerate(ends):
            routes.request(key, start, goal, Abilities(HUMAN, True, key % 2))
        routes.wait()
        assert all(route for _, route in routes.poll())
    for key, (start, goal) in enumerate(ends):
        routes.request(key, start, goal, CRAWLER)
    routes.wait()
    assert [route.reaches_goal and holds(PlanetGround(site.planet), route) for _, route in routes.poll()] == [
        True
    ] * 8


def test_a_route_among_threats_keeps_behind_a_wall(site):
    site.fill((-8, 0, 2), (8, 2, 2))
    ground, start, goal = PlanetGround(site.planet), site.feet(-10, 0, 1), site.feet(10, 0, 1)
    threats = [Threat(tuple(site.feet(0, 0, -14).tolist()))]
    bold, wary = (plan(ground, start, goal, threats=it) for it in ((), threats))
    assert wary.reaches_goal and wary.points[-1] == pytest.approx(goal) and holds(ground, wary)
    sight = Sight(ground, threats)
    assert seen_length(sight, HUMAN, wary.points) < seen_length(sight, HUMAN, bold.points) / 2


def test_bad_input_is_refused_and_a_workers_error_is_raised(site, routes, monkeypatch):
    feet = site.feet(0, 0, 0)
    for cause, arguments in {
        "start": ((0, math.nan, 0), feet, CRAWLER),
        "goal": (feet, "there", CRAWLER),
        "abilities": (feet, feet, HUMAN),
        "dig_cost": (feet, feet, Abilities(dig_cost=-1)),
        "radius": (feet, feet, Abilities(Body(radius=50))),
    }.items():
        with pytest.raises(BlockyPlanetError, match=cause):
            routes.request(1, *arguments)
    with monkeypatch.context() as patch:
        patch.setattr(RouteGraph, "add", lambda *_: 1 / 0)
        routes.request(1, feet, feet, CRAWLER)
        routes.wait()
    with pytest.raises(ZeroDivisionError):
        routes.poll()
    routes.request(1, feet, feet, CRAWLER)
    routes.wait()
    assert routes.poll()[0][1].reaches_goal


def level(*spans, links=(), boxes=(), agent=Agent()):  # noqa: B008
    """Floors that are 8 m wide, each from one x to another."""
    corners = [np.array([(a, 0, -4), (b, 0, -4), (b, 0, 4), (a, 0, 4)], float) for a, b in spans]
    boxes = [*boxes, *(((b - a, 1, 8), ((a + b) / 2, -0.5, 0)) for a, b in spans)]
    props = PropSet(Prop(shapes.box(size) + center, convex=True) for size, center in boxes)
    regions = tuple(Region(it, [range(4)], agent=agent) for it in corners)
    return LevelGround.of_map(Navigation(regions, tuple(links)), (0, 1, 0), props)


def test_on_a_level_the_nearest_approach_is_on_the_starts_own_island():
    ground = level((0, 10), (15, 25))
    for goal, end, reaches in [
        ((8, 3, 1), (8, 0, 1), True),
        ((8, 30, 1), (8, 0, 1), False),
        ((20, 0, 1), (10, 0, 1), False),
        ((5, 0, 40), (5, 0, 4), False),
    ]:
        route = plan(ground, (1, 20, 0), goal)
        assert route.reaches_goal == reaches
        assert route.points[[0, -1]] == pytest.approx(np.array([(1, 0, 0), end]), abs=0.01)
    assert plan(ground, (-5, 0, 0), (8, 0, 0)).reaches_goal
    assert plan(ground, (-50, 0, 0), (8, 0, 0)) is None


def test_a_link_is_a_leg_of_its_own_and_may_lead_one_way():
    ground = level((0, 10), (15, 25), links=[Link((9, 0, 2), (16, 0, 2), is_two_way=False)])
    route = plan(ground, (1, 0, 0), (20, 0, 0))
    assert route.moves[1:].tolist() == [Move.WALK, Move.LINK, Move.WALK] and holds(ground, route)
    back = plan(ground, (20, 0, 0), (1, 0, 0))
    assert not back.reaches_goal and back.points[-1] == pytest.approx((15, 0, 0), abs=0.01)
    ground.navigation = ground.navigation._replace(links=())
    assert not holds(ground, route)


@pytest.mark.parametrize("height", [1.8, 2.4])
def test_a_mesh_that_runs_under_a_beam_is_crouched_along(height):
    ground = level((0, 20), boxes=[((1, 2, 9), (10, 2.4, 0))], agent=Agent(height=0.9))
    abilities = Abilities(Body(height))
    route = plan(ground, (1, 0, 0), (19, 0, 0), abilities)
    assert route.reaches_goal and route.moves[1:].tolist() == [Move.WALK, Move.CROUCH, Move.WALK]
    assert 1.6 < length_of(route, Move.CROUCH) < 3.5 and holds(ground, route, abilities)
    assert Move.CROUCH not in plan(ground, (1, 0, 0), (19, 0, 0), UPRIGHT).moves
