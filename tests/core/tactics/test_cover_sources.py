"""Cover on a real planet, and on a level of colliders."""

import math
from itertools import product

import numpy as np
import pytest

from blocky_planet import Planet
from blocky_planet.tactics import body
from blocky_planet.tactics.colliders import Prop, PropSet
from blocky_planet.tactics.generation import CoverField, CoverSettings, PlanetWatcher
from blocky_planet.tactics.generation.pairs import close_pairs
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.points import Fire
from blocky_planet.tactics.store import CoverStore
from blocky_planet.tactics.walking import PlanetGround
from core.tactics.baking import generate

# Above all terrain.
DECK = 215


def build_wall(planet, sector, first_x, length, height):
    """A wall of bricks on a deck in the sky. Returns the middle of its foot."""

    def address(x, layer, z):
        return planet.grid.address_of((sector, 5, first_x + x, layer, 112 + z))

    for x, z in product(range(-4, length + 4), range(-4, 5)):
        planet.set_block(address(x, DECK - 1, z), "stone")
    for x, y in product(range(length), range(height)):
        planet.set_block(address(x, DECK + y, 0), "bricks")
    return (planet.grid.center(address(0, DECK, 0)) + planet.grid.center(address(length - 1, DECK, 0))) / 2


def count(points, ways):
    return np.count_nonzero(points["fire"] & int(ways))


@pytest.fixture(scope="module")
def planet():
    return Planet()


@pytest.mark.parametrize(("sector", "first_x"), [(0, 110), (3, 110), (4, 30)])
def test_a_wall_of_blocks_has_the_same_cover_anywhere(planet, sector, first_x):
    middle = build_wall(planet, sector, first_x, length=4, height=3)
    bake = generate(PlanetGround(planet), middle, 6)
    points = bake.points
    # Each of the four faces is fired round both ways, and the two long ones have a point in the middle.
    assert (count(points, Fire.LEFT), count(points, Fire.RIGHT), np.sum(points["fire"] == 0)) == (4, 4, 2)
    assert points["standing"].all()
    assert np.linalg.norm(points["position"], axis=1) == pytest.approx(DECK, abs=0.01)
    assert bake.materials == [planet.library.types["bricks"].material]


def test_a_wall_of_one_block_is_fired_over_until_it_is_blasted(planet):
    middle = build_wall(planet, 1, 110, length=5, height=1)
    field, watcher = CoverField(PlanetGround(planet), CoverStore()), PlanetWatcher(planet)
    field.ensure(middle, 6)
    points = field.store.near(tuple(middle), 6)
    assert len(points) == count(points, Fire.OVER) >= 8
    assert points["height"] == pytest.approx(1, abs=0.02)
    assert watcher.poll() == []
    planet.fill_sphere(middle, 4, "air")
    for sphere in watcher.poll():
        field.invalidate(*sphere)
    assert len(field.store.near(tuple(middle), 6)) == 0
    field.close()


@pytest.mark.parametrize("method", ["edges", "grid"])
def test_natural_cover_keeps_its_promises(planet, method):
    center = planet.spawn_point((1, 0.2, 0.1))
    bake = generate(PlanetGround(planet), center, 20, CoverSettings(method=method))
    scanned = len(bake.points) + bake.dropped["scan"]
    assert len(bake.points) > 50
    assert scanned < 0.15 * (len(bake.points) + sum(bake.dropped.values()))
    for point in bake.points:
        feet, up, facing = point["position"], point["up"], point["facing"]
        head = body.STANDING_HEAD if point["standing"] else body.CROUCHED_HEAD
        assert planet.raycast(feet + up * head, facing, 1.7).distance > 0
        assert planet.raycast(feet + up * 0.1, -up, 0.15).distance > 0
        for way, place in [
            (Fire.LEFT_STANDING, point["peek_left"]),
            (Fire.RIGHT_STANDING, point["peek_right"]),
            (Fire.OVER, feet),
        ]:
            if point["fire"] & way:
                assert planet.raycast(place + up * body.MUZZLE_STANDING, facing, 2.9) is None


def test_regions_of_a_planet_add_up_to_one_bake(planet):
    center, ground = planet.spawn_point((-1, 0.6, 0.9)), PlanetGround(planet)
    field = CoverField(ground, CoverStore())
    for offset in product((-16, 0, 16), repeat=3):
        field.ensure(center + offset, 7)
    field.ensure(center, 24)
    field.close()
    pieces, whole = field.store.near(tuple(center), 24), generate(ground, center, 24).points
    assert len(pieces) == len(whole) == len(close_pairs(pieces["position"], whole["position"], 1e-6)[0]) > 100


@pytest.mark.parametrize("height", [1.4, 1.5, 1.6, 1.7])
def test_a_wall_of_any_height_has_cover(height):
    vertices = np.array([(-9, 0, -9), (9, 0, -9), (9, 0, 9), (-9, 0, 9)], float)
    solids = [box((-10, -1, -10), (10, 0, 10)), box((-3, 0, 0), (3, height, 0.3))]
    points = generate(LevelGround(vertices, [range(4)], (0, 1, 0), PropSet(solids)), (0, 0, 0), 99).points
    assert (count(points, Fire.LEFT), count(points, Fire.RIGHT)) == (2, 2)
    assert count(points, Fire.OVER) == (len(points) if height < 1.5 else 0)


def box(low, high, **options):
    corners = np.array(list(product(*zip(low, high, strict=True))), float)
    quads = np.array([(0, 1, 3, 2), (4, 6, 7, 5), (0, 4, 5, 1), (2, 3, 7, 6), (0, 2, 6, 4), (1, 5, 7, 3)])
    return Prop(corners[quads[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)], convex=True, **options)


@pytest.mark.parametrize("method", ["edges", "grid"])
def test_a_level_has_cover_at_its_wall_its_crate_and_its_pillar(method):
    solids = [
        box((-12, -1, -12), (12, 0, 12)),
        box((-8, 0, 0), (-2, 3, 0.3)),
        box((2, 0, 4), (3, 1, 5), material="wood", health=30),
        box((4, 0, -6), (4.7, 3, -5.3)),
    ]
    vertices = np.array([(-11, 0, -11), (11, 0, -11), (11, 0, 11), (-11, 0, 11)], float)
    ground = LevelGround(vertices, [(0, 1, 2, 3)], (0, 1, 0), PropSet(solids))
    bake = generate(ground, (0, 0, 0), math.inf, CoverSettings(method=method))
    x, _, z = bake.points["position"].T
    wall, crate, pillar = bake.points[x < 0], bake.points[(x > 0) & (z > 0)], bake.points[(x > 0) & (z < 0)]
    assert (count(wall, Fire.LEFT), count(wall, Fire.RIGHT), count(wall, Fire.OVER)) == (2, 2, 0)
    assert crate["fire"].tolist() == [Fire.LEFT | Fire.RIGHT | Fire.OVER | Fire.BLIND] * 4
    assert {(bake.materials[point["material"]], point["health"]) for point in crate} == {("wood", 30)}
    assert pillar["fire"].tolist() == [Fire.LEFT | Fire.RIGHT | Fire.BLIND] * 4
