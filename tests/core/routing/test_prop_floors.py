import math
from itertools import pairwise

import numpy as np
import pytest

from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.colliders import Prop, PropSet, shapes
from blocky_planet.tactics.routing import Abilities, Move
from blocky_planet.tactics.walking import PlanetGround
from core.routing.routing_reference import UPRIGHT, holds, length_of, plan
from core.routing.test_planet_routes import SEEDS
from core.tactics.walking_reference import Site, unit


def plank(start, end, width, thickness=0.2):
    """Its top runs between two points."""
    along = unit(end - start)
    side = unit(np.cross(along, start + end))
    axes = np.array([along, np.cross(side, along), side])
    box = shapes.box((math.dist(start, end), thickness, width)) - (0, thickness / 2, 0)
    return Prop(box @ axes + (start + end) / 2, convex=True)


def check_held_up(ground, points, within=0.3):
    """Along each leg, but for a crack, something is under the feet between the heights of its ends."""
    for start, end in pairwise(points):
        low, high = sorted(np.linalg.norm([start, end], axis=1))
        ups = unit(np.linspace(start, end, 12))
        gaps = ground.cast(ups * (high + 0.4), -ups, np.full(12, high - low + 0.4 + within)).distances
        assert (gaps > 0).all() and (np.isinf(gaps).sum() - 1) * math.dist(start, end) / 11 < 0.2


@pytest.fixture(scope="module")
def chasm():
    """A mesa in a pit that is too deep to drop into, across a corner of four chunks."""
    site = Site()
    site.fill((-9, -5, -9), (9, -1, 9), "air")
    site.fill((-2, -5, -2), (2, -1, 2))
    return site


@pytest.mark.parametrize("seed", range(8 * len(SEEDS)))
def test_a_plank_at_any_angle_bridges_a_chasm(chasm, seed):
    random = np.random.default_rng(seed)
    angle, above, width = random.uniform(0, math.tau), random.uniform(0.03, 0.6), random.uniform(0.6, 2)
    body = Body(radius=0.45) if seed % 4 == 3 else HUMAN
    goal, way = chasm.feet(0, 0, 0), np.array([math.cos(angle), 0, math.sin(angle)])
    way /= np.abs(way).max()
    inner, outer, start = (unit(goal + way * far) * 150 for far in (1.5, 11, 14))
    ground = PlanetGround(chasm.planet)
    assert ground.path(start, goal, body) is None
    ground.props = PropSet([plank(inner * (1 + above / 150), outer * (1 + above / 150), width)])
    path, route = ground.path(start, goal, body), plan(ground, start, goal, Abilities(body))
    assert route.reaches_goal and length_of(route) < 1.5 * math.dist(start, goal)
    for points in path, route.points:
        check_held_up(ground, points)
    assert ground.is_clear(path, body) and holds(ground, route, Abilities(body))
    for leg in range(1, len(path)):
        assert ground.is_clear(np.array([(path[leg - 1] + path[leg]) / 2, *path[leg:]]), body)
    assert ground.path_distances(start, goal[None], 60, body)[0] < 60
    ground.props = None
    assert not ground.is_clear(path, body) and not holds(ground, route, Abilities(body))
    assert ground.path(start, goal, body) is None


@pytest.mark.parametrize("step_height", [1.0, 0.3])
def test_a_ramp_leads_to_a_platform_with_a_floor_under_it(step_height):
    site, body = Site(), Body(step_height=step_height)
    foot, top, far = site.feet(-7, 0, 0), site.feet(0, 4, 0), site.feet(6, 4, 0)
    ground = PlanetGround(site.planet, PropSet([plank(foot, top, 1.5), plank(top, far, 5)]))
    under, upstairs = site.feet(3, 0, 1), np.add(site.feet(3, 4, 1), (0.2, 0, 0.1))
    for start, goal in (under, upstairs), (upstairs, under), (under, (foot + top) / 2):
        route = plan(ground, start, goal, Abilities(body._replace(max_drop=1.0)))
        assert route.reaches_goal and length_of(route) > 10
        assert route.points[[0, -1]] == pytest.approx(np.array([start, goal]), abs=0.06)
        check_held_up(ground, route.points)
    assert len(ground.path(under, site.feet(5, 0, 1), body)) < 5


def test_a_crate_is_a_step_to_a_higher_ledge():
    site = Site()
    site.fill((0, 0, -2), (4, 1, 2))
    ground, start, goal = PlanetGround(site.planet), site.feet(-6, 0, 0), site.feet(2, 2, 0)
    for height, reaches in (0.5, False), (1.0, True), (1.6, False):
        ends = (site.feet(x, 0, 0) * (1 + height / 150) for x in (-2, 0))
        ground.props = PropSet([plank(*ends, 1.2, height)])
        assert plan(ground, start, goal).reaches_goal == reaches
        assert (ground.path(start, goal) is not None) == reaches


def test_a_beam_is_crouched_under():
    site = Site()
    site.fill((0, 0, -12), (0, 3, 12))
    site.fill((0, 0, -1), (0, 3, 1), "air")
    ground = PlanetGround(site.planet, PropSet([plank(site.feet(0, 3, -2), site.feet(0, 3, 2), 0.4, 1.8)]))
    start, goal = site.feet(-4, 0, 0), site.feet(4, 0, 0)
    route = plan(ground, start, goal)
    assert length_of(route) < 9 and Move.CROUCH in route.moves and holds(ground, route)
    assert length_of(plan(ground, start, goal, UPRIGHT)) > 24
