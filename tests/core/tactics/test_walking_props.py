import math
from itertools import pairwise

import numpy as np
import pytest

from blocky_planet.tactics.colliders import Prop, PropSet, shapes
from blocky_planet.tactics.walking import PlanetGround
from core.tactics.walking_reference import Site, unit


class Box:
    """Stands on the ground near the +Y pole, turned by an angle."""

    def __init__(self, x, z, size, angle=0.0):
        up = unit((x, 150, z))
        right = unit(np.cross(up, (math.sin(angle), 0, math.cos(angle))))
        self.axes, self.half = np.array([right, up, np.cross(right, up)]), np.array(size) / 2
        self.center = up * (149.9 + self.half[1])
        self.prop = Prop(shapes.box(size) @ self.axes + self.center, "crate", 40, convex=True)

    def beside(self, x, z):
        return unit(self.center + np.array([x, 0, z]) @ self.axes) * 150

    def gaps(self, feet):
        local = (feet + unit(feet) * 0.6 - self.center) @ self.axes.T
        return np.linalg.norm(np.maximum(abs(local) - self.half, 0), axis=-1)


def test_a_ray_meets_the_nearer_of_a_prop_and_a_block():
    site, box = Site(), Box(0, 0, (2, 2, 2))
    ground = PlanetGround(site.planet, PropSet([box.prop]))
    origins = np.array([(0, 155, 0), (5, 155, 0), (0, 140, 0), (5, 170, 0)], float)
    hits = ground.cast(origins, -unit(origins), np.full(4, 9.0))
    assert hits.distances == pytest.approx([3.1, math.hypot(5, 155) - 150, 0, math.inf])
    assert [ground.materials[index] for index in hits.materials[:3]] == ["crate", "stone", "stone"]
    assert hits.health[:3].tolist() == [40, 3, 3]


@pytest.mark.parametrize("angle", [0, 0.4, 2.2])
def test_edges_go_all_round_a_prop_with_it_on_their_right(angle):
    box = Box(0.3, -0.6, (4, 1.2, 1), angle)
    ground = PlanetGround(Site().planet, PropSet([box.prop]))
    starts, ends = ground.edges(box.center, 10)
    assert box.gaps(starts) == pytest.approx(0.3, abs=0.01)
    assert np.linalg.norm(ends - starts, axis=1).sum() == pytest.approx(10 + 0.6 * math.pi, rel=0.02)
    middles = (starts + ends) / 2
    assert (box.gaps(middles + 0.2 * unit(np.cross(ends - starts, middles))) < 0.15).all()
    assert box.gaps(ground.standing_places(box.center, 5, 0.3)).min() == pytest.approx(0.35, abs=0.06)


def test_edges_of_blocks_stop_at_a_prop():
    site, box = Site(), Box(0, -0.5, (2, 2, 2))
    site.fill((-5, 0, 0), (5, 0, 0))
    starts, ends = PlanetGround(site.planet, PropSet([box.prop])).edges(box.center, 10)
    assert box.gaps(np.concatenate([starts, ends])).min() > 0.29


@pytest.mark.parametrize("seed", range(8))
def test_paths_go_round_a_thin_wall_and_end_on_the_right_side_of_it(seed):
    random = np.random.default_rng(seed)
    wall = Box(*random.uniform(-1, 1, 2), (8, 2, 0.05), random.uniform(0, 3) * (seed > 1))
    ground = PlanetGround(Site().planet, PropSet([wall.prop]))
    for along in random.uniform(-1, 1, 4):
        start, end = wall.beside(along, -0.34), wall.beside(along, 0.34)
        path = ground.path(start, end)
        assert path[[0, -1]] == pytest.approx(np.array([start, end]), abs=0.005)
        assert min(wall.gaps(np.linspace(*leg, 50)).min() for leg in pairwise(path)) > 0.2
        assert ground.is_clear(path)
        assert not ground.is_clear(np.array([start, end]))
        assert 5 < ground.path_distances(start, end[None], 30)[0] < 14


@pytest.mark.parametrize("tell_where", [False, True])
def test_props_that_come_and_go_change_the_way(tell_where):
    ground, wall = PlanetGround(Site().planet), Box(0, 0, (8, 2, 0.5))
    start, end = wall.beside(0, -4), wall.beside(0, 4)
    straight = ground.path(start, end)
    for props in PropSet([wall.prop]), PropSet(), PropSet([wall.prop]), None:
        if tell_where:
            ground.replace_props(props, [(wall.center, 4.2)])
        else:
            ground.props = props
        assert ground.is_clear(straight) == (not props)
        assert (len(ground.path(start, end)) > 2) == bool(props)
        assert (len(ground.edges(start, 10).starts) > 0) == bool(props)
