import math
from itertools import pairwise

import numpy as np
import pytest

from blocky_planet import BlockType, Planet, PlanetSettings
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.routing import Move, breaching
from blocky_planet.tactics.routing.ends import End
from blocky_planet.tactics.routing.graph import RouteGraph, gaits_of
from blocky_planet.tactics.routing.planet_router import PlanetRouter
from blocky_planet.tactics.routing.searches import Searcher
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.tactics.walking.search import FOUND
from blocky_planet.terrain import terrain_heights
from core.routing.routing_reference import Traveller, dig, digger, finish, holds, names_at, plan, plan_far
from core.routing.test_planet_routes import SEEDS
from core.tactics.test_walking import PLACES, roughen
from core.tactics.walking_reference import Site, Walker, flat_planet, unit

BODIES = [HUMAN, Body(2.6, 0.8, 2.6)]


def follow(planet, route, abilities):
    """Digs leg by leg. The rest of the route must hold all the while, and the body fit at every point."""
    router = PlanetRouter(PlanetGround(planet))
    assert all(planet.library.types[name].solid for name in names_at(planet, route.digs))
    assert len(np.unique(route.digs, axis=0)) == len(route.digs)
    assert (route.moves[route.dig_legs] == Move.DIG).all() and (np.diff(route.dig_legs) >= 0).all()
    for leg in np.unique(route.dig_legs):
        assert finish(router.check(route, leg, abilities, None))
        dig(planet, route, leg)
    # Stairs may cut through the walk that led to them, but not through each other.
    assert finish(router.check(route, route.dig_legs[0], abilities, None))
    walker = Walker(planet, abilities.body)
    for leg, (start, end) in enumerate(pairwise(route.points), 1):
        if route.moves[leg] == Move.DIG:
            assert walker.solid(walker.below(walker.floor_at(end)))
            top = max(np.linalg.norm([start, end], axis=1))
            assert walker.fits(end, abilities.body.radius - 0.05)
            assert walker.fits(unit(start + end) * top, abilities.body.radius - 0.15)


def hut(site, name="stone", half=2):
    site.fill((-half, 0, -half), (half, 3, half), name)
    site.fill((1 - half, 0, 1 - half), (half - 1, 2, half - 1), "air")


def test_a_wall_is_breached_only_if_that_is_cheaper_than_going_round():
    site = Site()
    site.fill((0, 0, -8), (0, 3, 8))
    ground, start, goal = PlanetGround(site.planet), site.feet(-3, 0, 0), site.feet(3, 0, 0)
    assert len(plan(ground, start, goal, digger(4)).digs) == 0
    route = plan(ground, start, goal, digger(1))
    assert route.digs == pytest.approx(
        np.array([site.planet.grid.center(site.address(0, y, 0)) for y in (1, 0)])
    )
    assert len(plan(ground, start, goal, digger(0.5, Body(2.0))).digs) == 3
    site.fill((0, 0, 3), (0, 1, 3), "dirt")
    assert names_at(site.planet, plan(ground, start, goal, digger(2)).digs) == ["dirt", "dirt"]


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("away", [8, 90])
def test_a_hut_is_broken_into_and_out_of(body, away):
    for is_inside in False, True:
        site, abilities = Site(), digger(5, body)
        hut(site, half=3)
        ends = [site.feet(-away, 0, 3), site.feet(0, 0, 0)][:: -1 if is_inside else 1]
        route = plan(PlanetGround(site.planet), *ends, abilities)
        assert route.reaches_goal and route.points[-1] == pytest.approx(ends[1])
        assert len(route.digs) == (2 if body is HUMAN else 9)
        follow(site.planet, route, abilities)


@pytest.mark.parametrize(
    ("place", "body"), [*((place, HUMAN) for place in PLACES), ("a sector's edge", BODIES[1])]
)
def test_stairs_lead_down_to_a_sealed_hole_and_up_from_it(place, body):
    level, direction, projection = PLACES[place]
    for is_inside in False, True:
        planet, up = flat_planet(level + 3, projection=projection), unit(np.add(direction, (0.03, 0, 0.05)))
        planet.fill_sphere(up * (level - 3), 1.4 if body is HUMAN else 3.0, "air")
        bottom = planet.raycast(up * (level - 3), -up, 5).position
        ends, abilities = [up * (level + 3), bottom][:: -1 if is_inside else 1], digger(4, body)
        route = plan(PlanetGround(planet), *ends, abilities)
        assert route.reaches_goal
        follow(planet, route, abilities)
        if body is HUMAN:
            assert PlanetGround(planet).path(*route.points[[0, -1]], Body(radius=0.25)) is not None


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("direction", [(0.01, 1, 0.02), (1, 0.05, -1)])
def test_what_digging_costs_matches_the_reference(direction, seed):
    planet, center, random = flat_planet(150), unit(direction) * 150, np.random.default_rng(seed)
    roughen(planet, center, random, 120)
    abilities = digger(0.4)
    traveller, graph = Traveller(planet, abilities), RouteGraph(PlanetGround(planet), gaits_of(abilities))
    start = traveller.upright.floors_near(center, 3)[0]
    costs, searcher, errors = traveller.costs(start, 9), Searcher(graph, 0), []
    source = graph.floor_at(tuple(traveller.feet(start).tolist()))[0]
    for floor in [floor for floor in costs if not traveller.stands(floor)][::3]:
        goal = End(0, tuple(traveller.feet(floor).tolist()))
        way = finish(breaching.dig_nearby(searcher, source, goal, math.inf, 0.4, 20_000))
        # Only the reference digs straight under its own start.
        cost = graph.search_in(0)[0].walked[way.nodes[-1]] if way.outcome == FOUND else math.inf
        errors.append(cost - costs[floor])
    assert len(errors) > 10 and min(errors) > -1e-3
    assert np.mean(np.array(errors) < 1e-3) > 0.8


@pytest.mark.parametrize("seed", SEEDS)
def test_a_wave_finds_its_way_to_a_deep_hole_in_wild_ground(seed):
    planet, random = Planet(PlanetSettings(seed=60 + seed)), np.random.default_rng(seed)
    top = planet.spawn_point(random.normal(size=3))
    middle = top - unit(top) * 12
    planet.fill_sphere(middle, 4, "stone")
    planet.fill_sphere(middle, 1.6, "air")
    ground, abilities = PlanetGround(planet), digger(6)._replace(can_swim=True)
    places = ground.standing_places(top, 40, 5)
    places = places[np.isfinite(ground.path_distances(top, places, 60))]
    router = PlanetRouter(ground)
    routes = [plan_far(router, start, middle, abilities) for start in random.choice(places, 6)]
    assert all(route.reaches_goal for route in routes)
    follow(planet, routes[-1], abilities)


@pytest.mark.parametrize(("depth", "most_blocks"), [(3, 6), (4, 9), (5, 12), (30, 110)])
def test_one_who_has_dug_down_and_put_a_lid_on_is_reached_from_that_lid(depth, most_blocks):
    site, abilities = Site(), digger(4)
    site.fill((0, -depth, 0), (0, 1 - depth, 0), "air")
    route = plan(PlanetGround(site.planet), site.feet(0, 0, 0), site.feet(0, -depth, 0), abilities)
    assert route.reaches_goal and len(route.digs) <= most_blocks
    follow(site.planet, route, abilities)


def test_a_dear_breach_is_shared_and_joined_where_the_digging_has_got_to(monkeypatch):
    site, abilities = Site(), digger(6)
    site.fill((0, -9, 0), (0, -8, 0), "air")
    router, goal = PlanetRouter(PlanetGround(site.planet)), site.feet(0, -9, 0)
    first = plan_far(router, site.feet(-20, 0, 0), goal, abilities)
    legs = np.unique(first.dig_legs)
    for leg in legs[:4]:
        dig(site.planet, first, leg)
    monkeypatch.setattr(breaching, "_BREACH_SECONDS", math.inf)
    monkeypatch.setattr(Searcher, "by_digging", None)
    for start in site.feet(15, 0, 9), first.points[legs[3]]:
        route = plan_far(router, start, goal, abilities)
        assert route.reaches_goal and np.array_equal(route.digs, first.digs[first.dig_legs >= legs[4]])
    assert len(route.points) == len(first.points) - legs[3]


def test_nothing_unbreakable_is_dug():
    site = Site()
    terrain = terrain_heights(-11, -9)(lambda at: {"stone": at.height < -10})
    site.planet = Planet(blocks=[BlockType("bedrock", toughness=math.inf)], terrain=terrain)
    hut(site, "bedrock")
    ground, start, goal = PlanetGround(site.planet), site.feet(-8, 0, 0), site.feet(0, 0, 0)
    route = plan(ground, start, goal, digger(3))
    assert route.reaches_goal and set(names_at(site.planet, route.digs)) == {"stone"}
    site.fill((-2, -1, -2), (2, -1, 2), "bedrock")
    assert not holds(ground, route, digger(3))
    route = plan(ground, start, goal, digger(3))
    assert not route.reaches_goal and len(route.digs) == 0
    assert route.points[-1] == pytest.approx(site.feet(-3, 0, 0), abs=1e-3)


def test_a_pillar_is_felled_from_the_top():
    site = Site()
    site.fill((0, 0, 0), (0, 7, 0), "dirt")
    for step in range(5):  # These stairs lead nearer to its top than its foot is.
        site.fill((step - 8, 0, 3), (step - 8, step, 3))
    ground = PlanetGround(site.planet)
    route = plan(ground, site.feet(-9, 0, 0), site.feet(0, 8, 0), digger(3))
    assert not route.reaches_goal and route.points[-1] == pytest.approx(site.feet(-1, 0, 0), abs=1e-3)
    assert [site.planet.grid.address_at(it) for it in route.digs] == [
        site.address(0, y, 0) for y in range(7, -1, -1)
    ]
    assert set(route.dig_legs) == {len(route.points) - 1} and holds(ground, route, digger(3))


def test_a_dug_route_breaks_on_a_new_block_or_a_lost_floor():
    for low, name in (0, "stone"), (-1, "air"):
        site = Site()
        hut(site)
        ground = PlanetGround(site.planet)
        route = plan(ground, site.feet(-8, 0, 0), site.feet(0, 0, 0), digger(5))
        site.fill((-1, low, 0), (-1, low, 0), name)
        assert not holds(ground, route, digger(5))
