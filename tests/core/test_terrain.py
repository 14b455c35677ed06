import hashlib
from collections import Counter

import numpy as np
import opensimplex
import pytest

from blocky_planet import Planet, PlanetSettings
from blocky_planet.terrain import version1
from core.reference import unit


@pytest.fixture(scope="module")
def planet():
    return Planet()


def column(planet, direction):
    """The names of the blocks from under the deepest soil to over the highest peak, and the first's layer."""
    layers = range(planet.terrain.bottom - 1, planet.terrain_top + 1)
    return [planet.get_block(planet.grid.address_at(direction * (layer + 0.5))) for layer in layers], layers[
        0
    ]


def surface_checksum(settings):
    planet = Planet(settings)
    keys = planet.grid.chunks_near(
        (settings.radius, 9.0, 5.0), 80, (planet.terrain.bottom, planet.terrain_top)
    )
    alphabetical = np.argsort(np.argsort(planet.library.names))
    used = alphabetical[planet.terrain.generate(keys)]
    return hashlib.sha256(np.unique(used, return_inverse=True)[1].astype("u1").tobytes()).hexdigest()[:16]


def test_the_private_noise_function_is_the_public_one():
    permutation, gradients = version1._init(7)
    public = opensimplex.OpenSimplex(7)
    for x, y, z in np.random.default_rng(0).uniform(-300, 300, (200, 3)):
        assert version1._noise3(x, y, z, permutation, gradients) == public.noise3(x, y, z)


def test_columns_are_stone_then_soil_then_sea_then_air(planet):
    covers = Counter()
    for direction in unit(np.random.default_rng(2).normal(size=(250, 3))):
        names, first_layer = column(planet, direction)
        ground = min(index for index, name in enumerate(names) if name in ("air", "water", "ice"))
        sea = planet.settings.radius - first_layer
        assert set(names[: ground - 4]) == {"stone"}
        assert set(names[max(ground, sea) :]) == {"air"}
        if ground < sea:
            assert names[ground - 1] == "sand"
            assert set(names[ground : sea - 1]) <= {"water"}
        if names[ground - 1] == "grass":
            assert names[ground - 4 : ground - 1] == ["dirt"] * 3
        covers[names[max(ground, sea) - 1]] += 1
    assert set(covers) == {"grass", "sand", "water", "ice", "snow", "snowy_grass", "stone"}
    assert 0.2 < covers["water"] / covers.total() < 0.6


@pytest.mark.parametrize("seed", [0, 7, -5, 2**63 - 1])
def test_it_is_arctic_at_the_poles_and_never_icy_at_the_equator(seed):
    planet = Planet(PlanetSettings(seed=seed))

    def cover(direction):
        return planet.get_block(planet.raycast(unit(direction) * 300, -unit(direction), 300).address)

    for angle in np.linspace(0, 6.2, 20):
        x, z = np.cos(angle), np.sin(angle)
        assert {cover((x, 9, z)), cover((x, -9, z))} <= {"snow", "snowy_grass", "ice"}
        assert cover((x, 0, z)) not in ("ice", "snowy_grass")


def test_no_shell_boundary_cuts_the_surface():
    for radius in [*range(64, 200), *range(200, 8192, 211), 8192]:
        planet = Planet(PlanetSettings(radius=radius))
        floor, roof = planet.grid.shell_radii(planet.grid.address_at((radius, 0, 0)).shell)
        assert floor < planet.terrain.bottom + 4 and planet.terrain_top < roof, radius


def test_a_seed_always_gives_the_same_blocks():
    assert surface_checksum(PlanetSettings(seed=7, radius=160)) == "e8cf0ce4d6535268"
    assert (
        surface_checksum(PlanetSettings(seed=-1, radius=8192, projection="normalized")) == "4a2095099703e76f"
    )
    assert surface_checksum(PlanetSettings(seed=8)) != surface_checksum(PlanetSettings(seed=7))


@pytest.mark.parametrize("radius", [16, 160, 8192])
def test_a_spawn_point_is_on_dry_ground(radius):
    planet = Planet(PlanetSettings(radius=radius))
    for direction in unit(np.random.default_rng(3).normal(size=(12, 3))):
        point = planet.spawn_point(direction)
        assert np.linalg.norm(point) > radius
        assert planet.get_block(planet.grid.address_at(point + 0.5 * unit(point))) == "air"
        assert planet.get_block(planet.grid.address_at(point - 0.5 * unit(point))) not in (
            "air",
            "water",
            "ice",
        )
        if np.linalg.norm(planet.surface_point(direction)) > radius + 2:
            assert np.linalg.norm(unit(point) - direction) * radius < 2


def test_a_spawn_point_avoids_a_flooded_place():
    planet = Planet()
    first = planet.spawn_point((1, 0, 0))
    planet.fill_sphere(first, 5, "water")
    second = planet.spawn_point((1, 0, 0))
    assert planet.get_block(planet.grid.address_at(second + 0.5 * unit(second))) == "air"
    assert np.linalg.norm(second - first) > 3
