"""Points follow a prop's own faces, whatever the edges beside it are like."""

import numpy as np
import pytest

from blocky_planet.tactics.colliders import Prop, PropSet, shapes
from blocky_planet.tactics.generation.probes import fires_round
from blocky_planet.tactics.ground import Edges
from blocky_planet.tactics.walking import PlanetGround
from core.tactics.baking import generate
from core.tactics.box_ground import BoxGround, wall
from core.tactics.walking_reference import flat_planet, unit
from engine.cover.obstacle_shapes import OBSTACLES, assert_same, summary


@pytest.mark.parametrize("name", OBSTACLES)
def test_a_prop_on_a_planet_has_the_same_points_wherever_it_stands_and_however_it_is_turned(name):
    ground, random, parts = PlanetGround(flat_planet(150)), np.random.default_rng(15), OBSTACLES[name]
    if is_round := isinstance(parts, float):
        solids = [shapes.cylinder(parts, 3) + np.array([0, 1.4, 0])]
    else:
        solids = [shapes.box(size) + np.array([x, size[1] / 2 - 0.1, z]) for size, x, z in parts]
    summaries = []
    for up in unit([(0, 1, 0), (1, 1, 0), (1, 1, 1), *random.normal(size=(4, 3))]):
        right = unit(np.cross(up, random.normal(size=3)))
        axes = np.array([right, up, np.cross(right, up)])
        ground.props = PropSet(Prop(solid @ axes + up * 150, convex=True) for solid in solids)
        points = generate(ground, up * 150, 8).points
        summaries.append(summary((points["position"] - up * 150) @ axes.T, points["fire"], is_round))
        assert_same(summaries[-1], summaries[0], name)


def test_a_face_has_no_point_where_there_is_no_room_or_no_walkable_surface():
    ground = BoxGround([wall(0, 12, 3), wall(0, 4, 3, z=-0.9)])
    edges = ground.edges((0, 0, 0), 30)
    ground.edges = lambda *_: Edges(*(ends[edges.starts[:, 0] < 7] for ends in edges))
    points = generate(ground, (0, 0, 0), 20).points
    xs = points["position"][np.isclose(points["position"][:, 2], -0.4), 0]
    assert len(xs) == 2
    assert 4 < xs.min() < xs.max() < 9


def test_the_ends_of_a_wall_have_points_though_no_edge_faces_them():
    ground = BoxGround([wall(0, 5, 1, thickness=0.7)])
    ground.edges = lambda *_: Edges(
        np.array([[0.2, 0, -0.5], [3.8, 0, -0.5]]), np.array([[1.2, 0, -0.5], [4.8, 0, -0.5]])
    )
    points = generate(ground, (0, 0, 0), 20).points
    assert sorted(points["position"][np.isclose(points["position"][:, 2], 0.35), 0]) == pytest.approx(
        [-0.4, 5.4]
    )


def test_a_bevelled_wall_is_still_fired_round_at_its_ends():
    outline = [(2, 0.2), (1.9, 0.3), (-1.9, 0.3), (-2, 0.2)]
    corners = [(x, 149.9 + y, z * side) for x, z in outline for side in (-1, 1) for y in (0, 3)]
    ground = PlanetGround(
        flat_planet(150), PropSet([Prop(shapes.convex_hull(np.array(corners)), convex=True)])
    )
    points = generate(ground, (0, 150, 0), 8).points
    beside = points[abs(points["position"][:, 2]) > 0.1]
    assert abs(beside["position"][:, [0, 2]]) == pytest.approx(np.array([[1.45, 0.7]] * 4), abs=0.02)
    assert fires_round(beside).all()
