"""A planet's scene, against the planet's own rays and against sampling its blocks."""

import numpy as np
import pytest

from blocky_planet import BlockType, BlockyPlanetError, Look, Planet, PlanetSettings, Shelter
from blocky_planet.tactics.body import checked_body
from blocky_planet.tactics.query.sight import can_stand
from blocky_planet.tactics.walking import PlanetGround


def rough_planet(random, place):
    planet = Planet(PlanetSettings(radius=32), terrain=lambda at: {"stone": at.height < 0})
    top = planet.surface_point(place)
    for offset in random.uniform(-5, 5, (60, 3)):
        planet.set_block(planet.grid.address_at(top + offset), "bricks")
    return planet, top


@pytest.mark.parametrize("place", [(0, 1, 0), (1, 1, 0), (1, 1, 1)])
@pytest.mark.parametrize(("height", "radius"), [(0.6, 0.25), (1.8, 0.3), (3.0, 0.8)])
def test_a_body_fits_where_no_sample_of_it_is_in_a_block(place, height, radius):
    random = np.random.default_rng(1)
    planet, top = rough_planet(random, place)
    ground, body, answers = PlanetGround(planet), checked_body(height=height, radius=radius), []
    angles = np.linspace(0, 2 * np.pi, 48)

    def is_free(feet, reach):
        up = feet / np.linalg.norm(feet)
        east = np.cross(up, (0.3, 0.1, 0.9))
        east /= np.linalg.norm(east)
        ring = np.outer(np.cos(angles), east) + np.outer(np.sin(angles), np.cross(up, east))
        columns = (feet + np.concatenate([ring * reach, ring * reach / 2])) / np.linalg.norm(feet)
        heights = np.linalg.norm(feet) + np.arange(0.5, np.ceil(height))
        samples = (columns * heights[:, None, None]).reshape(-1, 3)
        return (
            ground.cast(samples, np.tile(up, (len(samples), 1)), np.zeros(len(samples))).distances > 0
        ).all()

    for offset in random.uniform(-5, 5, (60, 3)):
        feet = (top + offset) * np.linalg.norm(top) / np.linalg.norm(top + offset)
        answers.append(fits := can_stand(ground, body, tuple(feet.tolist())))
        assert is_free(feet, radius - 0.02) if fits else not is_free(feet, radius * 1.08)
    assert 2 < sum(answers) < 58


def test_rays_end_where_the_planet_s_own_do():
    random = np.random.default_rng(2)
    planet, top = rough_planet(random, (1, 1, 1))
    origins, directions = top * 1.05 + random.uniform(-3, 3, (400, 3)), random.normal(size=(400, 3))
    directions /= np.linalg.norm(directions, axis=1, keepdims=True)
    found = PlanetGround(planet).cast(origins, directions, np.full(400, 12.0)).distances
    expected = [
        planet.raycast(origin, direction, 12) for origin, direction in zip(origins, directions, strict=True)
    ]
    assert found == pytest.approx([hit.distance if hit else np.inf for hit in expected])
    assert 100 < np.isfinite(found).sum() < 390


@pytest.mark.parametrize(
    ("block", "sight", "bullets"),
    [
        (BlockType("rock"), True, True),
        (BlockType("pane", Look.CUTOUT), False, True),
        (BlockType("mist", solid=False), False, False),
        (BlockType("smoke", solid=False, shelter=Shelter.SIGHT), True, False),
        (BlockType("paper", shelter=Shelter.NOTHING), False, False),
    ],
)
def test_what_a_block_shelters_from(block, sight, bullets):
    assert (block.blocks_sight, block.stops_bullets) == (sight, bullets)


def test_an_unknown_shelter_is_refused():
    with pytest.raises(BlockyPlanetError, match="shelter of rock"):
        BlockType("rock", shelter=9)


def test_the_places_that_are_kept_for_glances_follow_edits():
    planet, top = rough_planet(np.random.default_rng(3), (0, 1, 0))
    ground, center = PlanetGround(planet), tuple(top.tolist())
    counts = set()
    for radius in 1.5, 2.5:
        near, far = (ground.standing_places(center, reach, 1.0) for reach in (4.5, 9.0))
        assert sorted(near.tolist()) == sorted(far[np.linalg.norm(far - top, axis=1) <= 4.5].tolist())
        counts.add(near.tobytes())
        planet.fill_sphere(top, radius, "air")
    assert len(counts) == 2
