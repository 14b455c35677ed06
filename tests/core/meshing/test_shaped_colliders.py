"""Colliders of shapes and smoothed steps, against what is solid by slow geometry."""

import numpy as np
import pytest

from blocky_planet import Direction, Planet, PlanetSettings
from blocky_planet.meshing.collision_mesher import CollisionMesher
from core.support import reference
from core.support.reference import CUBE_CORNERS, CUBE_EDGES, all_keys, cheese, unit
from core.support.shapes import crossings, depth_in_solid, flat_planet, scatter_shapes, seams


def collider(planet, keys, **options):
    mesher, keys = CollisionMesher(planet, **options), np.unique(keys).tolist()
    mesher.find_now(keys)
    return np.concatenate([faces + np.array(origin) for origin, faces in map(mesher.take, keys)]).reshape(
        -1, 3, 3
    )


def collider_round(planet, center, reach=6, **options):
    points = collider(planet, planet.grid.chunks_near(tuple(center), reach + 3), **options)
    return points[np.linalg.norm(points - center, axis=2).min(axis=1) < reach]


@pytest.mark.parametrize("seam", [0, 5, 9, 14, 19, 20, 27, 29, 33, 38])
def test_a_line_crosses_the_collider_as_often_as_it_enters_and_leaves_solids(seam):
    planet, random = flat_planet(), np.random.default_rng(seam)
    center = seams(planet)[seam]
    points = collider_round(scatter_shapes(planet, [center], seam, count=150), center)
    ends = center + random.uniform(-2.5, 2.5, (160, 3))
    depths = np.array(
        [
            [depth_in_solid(planet, end + off) for off in 0.03 * np.vstack([np.eye(3), -np.eye(3)])]
            for end in ends
        ]
    )
    inside, is_sure = depths[:, 0] > 0, np.ptp(np.sign(depths), axis=1) == 0
    assert (inside & is_sure).sum() > 5
    ends, inside, wrong = ends[is_sure], inside[is_sure], 0
    for first in range(len(ends) - 1):
        _, signs = crossings(points, ends[first], ends[first + 1])
        wrong += signs.sum() != int(inside[first + 1]) - int(inside[first])
    # Where shells meet, a coarse block's straight edge leaves a slit under the finer ones.
    assert wrong <= (seam >= 20)


@pytest.mark.parametrize("seam", [1, 10, 16])
def test_no_face_lies_between_solids(seam):
    planet = flat_planet()
    center = seams(planet)[seam]
    points = collider_round(scatter_shapes(planet, [center], seam, count=200, spread=2), center, 2.5)
    sides = np.linalg.norm(points - np.roll(points, 1, axis=1), axis=2)
    areas = np.linalg.norm(np.cross(points[:, 1] - points[:, 0], points[:, 2] - points[:, 0]), axis=1)
    points = points[areas / sides.max(axis=1) > 0.1]
    assert len(points) > 300
    for triangle, normal in zip(points, reference.outward_normals(points), strict=True):
        middle = triangle.mean(axis=0)
        assert (
            depth_in_solid(planet, middle + 0.02 * normal)
            < 0
            < depth_in_solid(planet, middle - 0.02 * normal)
        )


@pytest.mark.parametrize("radius", [16, 22])
def test_smoothed_colliders_are_watertight(radius):
    planet = cheese(radius)
    plain, smooth = (collider(planet, all_keys(planet), smooth=smooth) for smooth in (False, True))
    assert len(smooth) < 0.95 * len(plain)
    assert not reference.open_edges(smooth)


@pytest.mark.parametrize("layer", [40, 47, 48], ids=["in a shell", "under a seam", "over a seam"])
@pytest.mark.parametrize("up", [unit((1, 0.1, 0.2)), CUBE_EDGES[2], CUBE_CORNERS[3]], ids=str)
def test_steps_become_slopes_and_higher_walls_stay(up, layer):
    planet = Planet(PlanetSettings(radius=32), terrain=lambda at: {"stone": at.height < 0})
    grid = planet.grid
    assert grid.shell_radii(grid.shell_count - 1)[0] == 48
    planet.fill_sphere((0, 0, 0), layer, "stone")
    tops = {
        grid.address_at(point * (layer + 0.5))
        for point in unit(up * layer + np.mgrid[-2:2:12j, -2:2:12j, -2:2:12j].reshape(3, -1).T)
    }

    def steepest():
        points = collider_round(planet, up * layer, 8, smooth=True)
        assert np.ptp(np.linalg.norm(points, axis=2)) > 0.99
        areas = np.cross(points[:, 2] - points[:, 0], points[:, 1] - points[:, 0])
        is_steep = np.einsum("ij,ij->i", unit(areas), unit(points.mean(axis=1))) < 0.6
        return np.linalg.norm(areas[is_steep], axis=1).sum() / 2

    for block in tops:
        planet.set_block(block, "stone")
    # Under a seam, a riser has a vertex more at its top than at its foot, and leaves slivers.
    assert steepest() < (2.5 if layer == 47 else 1e-3)
    for block in tops:
        for above in grid.neighbors(block, Direction.UP):
            planet.set_block(above, "stone")
    assert steepest() > 30
