import math
import os

import numpy as np
import pytest

from blocky_planet import Planet, PlanetSettings
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.routing import Abilities, Move, legs, planet_router, searches
from blocky_planet.tactics.routing.ends import End
from blocky_planet.tactics.routing.graph import RouteGraph, gaits_of
from blocky_planet.tactics.routing.planet_router import PlanetRouter
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.tactics.walking.search import FOUND
from core.routing.routing_reference import (
    CRAWLER,
    SWIMMER,
    UPRIGHT,
    Traveller,
    finish,
    holds,
    length_of,
    plan,
    plan_far,
)
from core.tactics.test_walking import PLACES, roughen
from core.tactics.walking_reference import Site, flat_planet, unit

SEEDS = range(int(os.environ.get("BLOCKY_PLANET_ROUTE_SEEDS", "1")))
WIDE = Abilities(Body(radius=0.45), True)


def spy_on_chunks(monkeypatch):
    added, add = [], RouteGraph.add
    monkeypatch.setattr(RouteGraph, "add", lambda graph, keys: added.extend(keys) or add(graph, keys))
    return added


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("place", [name for name in PLACES if name != "narrow blocks"])
def test_crouching_and_swimming_match_the_reference(place, seed):
    level, direction, _ = PLACES[place]
    planet, center, random = flat_planet(level), unit(direction) * level, np.random.default_rng([level, seed])
    if level > 120:  # Across shells, the reference knows nothing of water that half covers a block.
        for _ in range(5):
            planet.fill_sphere(unit(center + random.uniform(-5, 5, 3)) * (level - 1), 2.6, "water")
    roughen(planet, center, random, 90)
    abilities = SWIMMER if level > 120 else Abilities(Body(radius=0.25))
    ground, traveller = PlanetGround(planet), Traveller(planet, abilities)
    graph, router = RouteGraph(ground, gaits_of(abilities)), PlanetRouter(ground)
    searcher, floors, costs = searches.Searcher(graph, 0), traveller.upright.floors_near(center, 3.5), {}
    while len(costs) < 40:
        start = floors[random.integers(len(floors))]
        costs = traveller.costs(start, 9)
    first = tuple(traveller.feet(start).tolist())
    special = [floor for floor in costs if traveller.floats(floor) or not traveller.stands(floor)]
    assert special
    for floor in [*special[-12:], *list(costs)[::9]]:
        last = tuple(traveller.feet(floor).tolist())
        source, goal = graph.floor_at(first)[0], End(*graph.floor_at(last))
        for steps in (
            searcher.over_floors(source, searcher.aim_at(goal, 1.0, 10**5)),
            searcher.through_regions(source, goal),
        ):
            way = finish(steps)
            assert way.outcome == FOUND
            assert legs.describe(graph, way.nodes)[1] == pytest.approx(costs[floor], abs=1e-3)
        route = plan_far(router, first, last, abilities)
        assert route.reaches_goal
        traveller.check_legs(route)
        assert finish(router.check(route, 1, abilities, None))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("preset", ["earth", "moon"])
def test_long_routes_reach_all_that_a_flood_does_and_are_nearly_as_short(preset, seed):
    planet, random = Planet(PlanetSettings(seed=40 + seed, preset=preset)), np.random.default_rng(seed)
    ground, start = PlanetGround(planet), planet.spawn_point(random.normal(size=3))
    router, ends = PlanetRouter(ground), ground.standing_places(start, 130, 9)
    walks = ground.path_distances(start, ends, 256)
    far = np.flatnonzero((walks > 70) & (walks < math.inf))
    assert len(far) > 20
    ratios = []
    for end in random.choice(far, 20):
        route = plan_far(router, start, ends[end], UPRIGHT)
        assert route.reaches_goal
        assert route.points[[0, -1]] == pytest.approx(np.array([start, ends[end]]), abs=0.01)
        assert ground.is_clear(route.points)
        ratios.append(length_of(route) / walks[end])
    assert np.mean(ratios) < 1.06 and max(ratios) < 1.4


@pytest.mark.parametrize("abilities", [SWIMMER, WIDE])
def test_a_route_leads_to_the_far_side_of_the_planet(abilities):
    planet = Planet()
    ground, start, goal = PlanetGround(planet), planet.spawn_point((0, 1, 0)), planet.spawn_point((0, -1, 0))
    route = plan(ground, start, goal, abilities)
    assert route.reaches_goal and not route.is_provisional
    assert route.points[-1] == pytest.approx(goal, abs=0.6 if abilities is WIDE else 1e-6)
    assert length_of(route) < 1.35 * math.pi * 160
    assert holds(ground, route, abilities)


def test_a_route_of_kilometres_is_made_in_stages_on_small_graphs(monkeypatch):
    for module in searches, planet_router:
        monkeypatch.setattr(module, "MOST_NODES", 8000)
    sizes, add = [], RouteGraph.add
    monkeypatch.setattr(RouteGraph, "add", lambda graph, keys: sizes.append(graph.size) or add(graph, keys))
    ground, goal = PlanetGround(flat_planet(2000, radius=2000)), unit((1, 1.2, 0.3)) * 2000
    route = plan_far(PlanetRouter(ground), (0, 2000, 0), goal)
    assert route.reaches_goal and route.points[-1] == pytest.approx(goal)
    assert length_of(route) == pytest.approx(2000 * math.acos(goal[1] / 2000), rel=0.06)
    assert max(sizes) < 40_000


def test_many_with_nearly_one_goal_share_the_search(monkeypatch):
    site, counts, cross = Site(), [], searches.cross_regions
    # A long wall makes the search spread.
    for z in range(-70, 71, 3):
        site.planet.fill_sphere(site.feet(30, 1, z), 3.2, "stone")

    def counting(graph, search, *arguments):
        before = search.counts[2]
        outcome = cross(graph, search, *arguments)
        counts[-1] += search.counts[2] - before
        return outcome

    monkeypatch.setattr(searches, "cross_regions", counting)
    router = PlanetRouter(PlanetGround(site.planet))
    for npc in range(8):
        counts.append(0)
        goal = site.feet(50 + npc % 3, 0, 5)
        route = plan_far(router, site.feet(-40 - npc, 0, 2 * npc), goal)
        assert route.reaches_goal and route.points[-1] == pytest.approx(goal)
    assert counts[0] > 25 and np.mean(counts[1:]) < counts[0] / 5


def test_a_walled_in_goal_gives_the_near_side_without_a_search_of_the_planet(monkeypatch):
    site, added = Site(), spy_on_chunks(monkeypatch)
    site.fill((-2, 0, -2), (2, 2, 2))
    site.fill((-1, 0, -1), (1, 1, 1), "air")
    router, goal = PlanetRouter(PlanetGround(site.planet)), site.feet(0, 0, 0)
    for far in 20, 90:
        route = plan_far(router, site.feet(-far, 0, 0), goal)
        assert not route.reaches_goal
        assert route.points[-1] == pytest.approx(site.feet(-3, 0, 0), abs=1e-3)
    assert len(added) < 200
    site.fill((2, 0, 0), (2, 1, 0), "air")
    assert plan_far(router, site.feet(-90, 0, 0), goal).reaches_goal


def test_a_pit_that_can_be_dropped_into_is_not_taken_for_shut():
    site = Site()
    site.fill((0, -3, 0), (2, -1, 2), "air")
    for z in range(-60, 61, 3):
        site.planet.fill_sphere(site.feet(-12, 1, z), 3.2, "stone")
    ground = PlanetGround(site.planet)
    assert plan(ground, site.feet(-20, 0, 0), site.feet(1, -3, 1)).reaches_goal
    route = plan(ground, site.feet(1, -3, 1), site.feet(80, 0, 1))
    assert not route.reaches_goal and route.points[-1] == pytest.approx(site.feet(2, -3, 1), abs=1e-3)


def test_a_first_part_takes_a_drop_only_if_there_is_a_way_back():
    site = Site()
    site.fill((-3, 0, -3), (5, 2, 3))
    router = PlanetRouter(PlanetGround(site.planet))
    ends = tuple(site.feet(0, 3, 0).tolist()), tuple(site.feet(100, 0, 0).tolist())
    assert np.linalg.norm(finish(router.set_out(*ends, CRAWLER)).points, axis=1) == pytest.approx(153)
    for step in range(2):
        site.fill((-5 + step, 0, 0), (-5 + step, step, 0))
    assert length_of(finish(router.set_out(*ends, CRAWLER))) > 20


def test_ends_in_the_air_mean_the_floor_below():
    site = Site()
    ground, start, goal = PlanetGround(site.planet), site.feet(0, 0, 0), site.feet(7, 0, 3)
    site.fill((8, 0, 3), (8, 1, 3))
    for height, reaches in (0.9, True), (1.9, True), (3.2, True), (20, False):
        route = plan(ground, start + unit(start) * 30, goal + unit(goal) * height)
        assert route.reaches_goal == reaches
        assert route.points[0] == pytest.approx(start, abs=1e-3)
        assert route.points[-1] == pytest.approx(goal, abs=1e-3 if reaches else 2)
    assert plan(ground, start * 0.8, goal) is None
    moon = PlanetGround(flat_planet(30, radius=30))
    for nowhere in (0, 0, 0), (0, 1e9, 0):
        assert plan(moon, nowhere, (30, 0, 0)) is None
        assert not (route := plan(moon, (30, 0, 0), nowhere)).reaches_goal
    assert route.points[-1] == pytest.approx((0, 30, 0), abs=2)


@pytest.fixture(scope="module")
def moat():
    """An island in a lake, whose surface is one block under its banks."""
    site = Site()
    site.fill((-7, -1, -7), (7, -1, 7), "air")
    site.fill((-7, -5, -7), (7, -2, 7), "water")
    site.fill((-1, -5, -1), (1, -1, 1))
    return site


@pytest.mark.parametrize("abilities", [SWIMMER, WIDE])
def test_a_swimmer_crosses_at_the_surface_and_climbs_the_bank(moat, abilities):
    ground = PlanetGround(moat.planet)
    route = plan(ground, moat.feet(-12, 0, 0), moat.feet(0, 0, 0), abilities)
    assert route.reaches_goal and 6 < length_of(route, Move.SWIM) < 12
    assert np.linalg.norm(route.points, axis=1).min() == pytest.approx(149 - 0.72 * 1.8, abs=0.01)
    assert holds(ground, route, abilities)
    clumsy = abilities._replace(body=abilities.body._replace(step_height=0.0))
    assert not plan(ground, moat.feet(-12, 0, 0), moat.feet(0, 0, 0), clumsy).reaches_goal


def test_water_is_gone_round_if_that_is_not_much_farther(moat):
    route = plan(PlanetGround(moat.planet), moat.feet(-9, 0, 5), moat.feet(9, 0, 5), SWIMMER)
    assert route.reaches_goal and Move.SWIM not in route.moves


def test_who_cannot_swim_stops_at_the_shore_but_gets_out_of_the_water(moat):
    ground = PlanetGround(moat.planet)
    for goal in moat.feet(0, 0, 0), moat.feet(-4, -2, 0):
        route = plan(ground, moat.feet(-12, 0, 0), goal)
        assert not route.reaches_goal and route.points[-1] == pytest.approx(moat.feet(-8, 0, 0), abs=1e-3)
    for abilities in CRAWLER, SWIMMER:
        for depth in -2, -5:
            route = plan(ground, moat.feet(-6, depth, 0), moat.feet(-12, 0, 0), abilities)
            assert route.reaches_goal and route.moves[1] == Move.SWIM
            assert holds(ground, route, abilities)


@pytest.mark.parametrize("abilities", [CRAWLER, WIDE])
def test_a_low_tunnel_is_crawled_if_that_saves_enough(abilities):
    site = Site()
    site.fill((0, 0, -9), (3, 2, 9))
    site.fill((0, 0, 0), (3, 0, 1), "air")
    ground, start, goal = PlanetGround(site.planet), site.feet(-4, 0, 0), site.feet(7, 0, 0)
    route = plan(ground, start, goal, abilities)
    assert length_of(route) < 13 and 4 < length_of(route, Move.CROUCH) < 7
    assert holds(ground, route, abilities)
    assert length_of(plan(ground, start, goal, UPRIGHT)) > 20
    assert Move.CROUCH not in plan(ground, site.feet(-2, 0, 6), site.feet(5, 0, 6), abilities).moves
    site.fill((0, 1, 0), (3, 1, 1), "air")
    assert holds(ground, route, abilities)
    upright = plan(ground, start, goal, abilities)
    assert Move.CROUCH not in upright.moves
    site.fill((2, 1, 0), (2, 1, 1))
    assert not holds(ground, upright, abilities)
    site.fill((2, 0, 0), (2, 0, 1))
    assert not holds(ground, route, abilities)
