"""Where scattered things stand, against the planet's own blocks."""

import math
import time
from contextlib import closing

import numpy as np
import pytest

from blocky_planet import BlockyPlanetError, Planet, PlanetSettings, Structure, StructureRule, TerrainRules
from blocky_planet.scatter import ScatterField, ScatterRule, ScatterStreamer, Spots, Water
from core.support.ground import PLANTS
from core.support.reference import unit


def flat(at):
    return {"grass": at.height < 0}


def tiles_of(planet, side):
    radius = planet.settings.radius
    keys = planet.grid.chunks_near((0.0, 0.0, 0.0), planet.grid.ceiling, (radius, radius + 1)) & ~0xFFFF
    return [
        key
        for key in keys.tolist()
        if (key >> 32 & 0xFFFF) * 16 % side == (key >> 16 & 0xFFFF) * 16 % side == 0
    ]


def everywhere(planet, side=32, **rule):
    field = ScatterField(planet, ScatterRule(**rule), side)
    parts = zip(*map(field.spots_of, tiles_of(planet, side)), strict=True)
    return field, Spots(*(np.concatenate(it, axis) for it, axis in zip(parts, (0, 0, 1, 1, 0), strict=True)))


def places_of(spots):
    return {tuple(place) for place in spots.transforms[:, :, 3].tolist()}


def address_over(planet, transform, height):
    place = transform[:, 3].astype(float)
    return planet.grid.address_at(place + unit(place) * height)


@pytest.mark.parametrize("projection", ["equiangular", "normalized"])
@pytest.mark.parametrize("density", [8, 400])
def test_they_are_as_dense_at_a_corner_as_in_the_middle_of_a_sector(projection, density):
    planet = Planet(PlanetSettings(radius=48, projection=projection), terrain=flat)
    spots = everywhere(planet, density=density)[1]
    ups, expected = np.abs(unit(spots.transforms[:, :, 3])), density / 100 * 4 * math.pi * 48**2
    assert len(ups) == pytest.approx(expected, rel=0.05)
    cap = (1 - math.cos(0.35)) / 2 * expected
    assert (ups.max(axis=1) > math.cos(0.35)).sum() == pytest.approx(6 * cap, rel=0.15)
    assert (ups.sum(axis=1) / math.sqrt(3) > math.cos(0.35)).sum() == pytest.approx(8 * cap, rel=0.15)
    assert len(set(zip(spots.keys[0].tolist(), spots.numbers.tolist(), strict=True))) == len(ups)


def test_places_follow_the_seeds_and_nothing_else():
    planet = Planet(PlanetSettings(radius=32), terrain=flat)
    some = places_of(everywhere(planet, density=5)[1])
    assert some == places_of(everywhere(planet, 16, density=5, scale=(1, 3), tilt=20)[1])
    assert some < places_of(everywhere(planet, density=150)[1])
    for other in ({"seed": 1}, {"key": "rocks"}):
        assert not some & places_of(everywhere(planet, density=5, **other)[1])
    assert not some & places_of(
        everywhere(Planet(PlanetSettings(radius=32, seed=1), terrain=flat), density=5)[1]
    )
    # A change to these would bring back what players have taken.
    numbers = everywhere(planet, density=5)[1].numbers
    assert (len(numbers), int(numbers.sum())) == (599, 57367648)


def test_each_stands_upright_on_open_ground_that_fits():
    planet = Planet(PlanetSettings(radius=64))
    rule = {"biomes": ["forest", "beach"], "ground": "grass", "height": (2, 6), "scale": (0.5, 2)}
    spots = everywhere(planet, density=30, **rule)[1]
    assert len(spots.numbers) > 100
    for transform in spots.transforms.astype(float):
        basis, place = transform[:, :3], transform[:, 3]
        assert planet.get_block(address_over(planet, transform, -0.5)) == "grass"
        assert planet.get_block(address_over(planet, transform, 0.5)) in {"air", *PLANTS}
        assert planet.biome_at(place) == "forest" and round(np.linalg.norm(place), 3) in range(66, 71)
        scale = np.cbrt(np.linalg.det(basis))
        assert 0.5 <= scale <= 2 and np.allclose(basis.T @ basis, scale**2 * np.eye(3), atol=1e-5)
        assert np.allclose(basis[:, 1] / scale, unit(place), atol=1e-5)
    for water, names in (Water.UNDERWATER, {"water"}), (Water.EITHER, {"water", "air", *PLANTS}):
        wet = everywhere(planet, density=1, water=water)[1].transforms
        found = {planet.get_block(address_over(planet, it, 0.5)) for it in wet}
        assert names & {"water", "air"} <= found <= names


def test_none_stands_on_the_floor_of_a_structure():
    floors = StructureRule(Structure(np.full((9, 1, 9), "bricks")), spacing=16, chance=1)
    planet = Planet(PlanetSettings(radius=64), terrain=TerrainRules(structures=[floors]))
    ground = {planet.library.names[block] for block in everywhere(planet, density=50)[1].ground}
    assert "grass" in ground and "bricks" not in ground


def test_slope_tilt_and_lift():
    planet = Planet(
        PlanetSettings(radius=48), terrain=lambda at: {"stone": at.height < np.clip(at.up[1] * 48, -9, 9)}
    )
    gentle, steep = (everywhere(planet, density=20, slope=it)[1].transforms for it in ((0, 10), (35, 90)))
    assert np.abs(unit(gentle[:, :, 3])[:, 1]).min() * 48 > 9 > np.abs(unit(steep[:, :, 3])[:, 1]).max() * 48
    leaning = everywhere(planet, density=20, height=(9, 9), tilt=30, lift=0.25, scale=(2, 2))[1].transforms
    angles = np.degrees(
        np.arccos(np.clip((unit(leaning[:, :, 1]) * unit(leaning[:, :, 3])).sum(axis=1), -1, 1))
    )
    assert 29 < angles.max() < 30.1 and np.allclose(np.linalg.norm(leaning[:, :, 3], axis=1), 57.5)


def test_they_go_with_their_ground_and_come_back_on_undo():
    planet = Planet(PlanetSettings(radius=25), terrain=flat)
    field, spots = everywhere(planet, density=40)
    planet.fill_sphere(unit((1, 1, 1)) * 25, 6, "air")
    planet.fill_sphere(unit((1, 0, -1)) * 27, 4, "stone")
    planet.fill_sphere(unit((0, -1, 0)) * 27, 2.4, "water")
    expected = [
        [planet.get_block(address_over(planet, it, height)) for height in (-0.5, 0.5)] == ["grass", "air"]
        for it in spots.transforms
    ]
    assert field.grounded(spots).tolist() == expected and expected.count(False) > 40
    assert places_of(everywhere(planet, density=40)[1]) == places_of(spots)
    while planet.undo():
        pass
    assert field.grounded(spots).all()


def test_what_was_taken_stays_gone_in_a_save_and_only_for_its_own_scatter(tmp_path):
    planet = Planet(PlanetSettings(radius=25), terrain=flat)
    field, spots = everywhere(planet, density=200, key="berries")
    chosen = np.random.default_rng(0).choice(len(spots.numbers), 60, replace=False)
    field.take(spots, chosen[:30])
    field.take(spots, chosen[25:])
    planet.save(tmp_path / "a.planet")
    loaded = Planet.load(tmp_path / "a.planet", terrain=flat)
    field, spots = everywhere(loaded, density=200, key="berries")
    assert np.flatnonzero(field.taken(spots)).tolist() == sorted(chosen)
    other, its_spots = everywhere(loaded, density=200, key="rocks")
    assert not other.taken(its_spots).any() and other.restore_all() == 0
    assert field.restore_all() == 60 and not field.taken(spots).any()


def settle(streamer, shown, viewers):
    streamer.look_from(viewers)
    changes = 0
    while streamer.is_busy:
        if change := streamer.next_change():
            changes += 1
            shown[change.tile] = (
                change.spots.transforms[change.grounded, :, 3] if change.spots else np.empty((0, 3))
            )
        else:
            time.sleep(0.001)
    return changes


@pytest.mark.parametrize("side", [16, 32])
def test_all_within_the_distance_of_any_viewer_are_shown_and_little_more(side):
    planet = Planet(PlanetSettings(radius=160), terrain=flat)
    field, spots = everywhere(planet, side, density=3)
    shown, random = {}, np.random.default_rng(side)
    with closing(ScatterStreamer(field, 30)) as streamer:
        for ups in ([(1, 1, 1)], [(1, 0, -1), (0, -1, 0)], random.normal(size=(3, 3))):
            viewers = unit(ups) * 162
            settle(streamer, shown, list(map(tuple, viewers.tolist())))
            found = np.concatenate(list(shown.values()))
            near = np.linalg.norm(spots.transforms[:, None, :, 3] - viewers, axis=2).min(axis=1) <= 30
            assert set(map(tuple, spots.transforms[near, :, 3].tolist())) <= set(map(tuple, found.tolist()))
            assert np.linalg.norm(found[:, None] - viewers, axis=2).min(axis=1).max() < 54 + 1.5 * side
        assert settle(streamer, shown, list(map(tuple, (viewers + 0.5).tolist()))) == 0
        planet.fill_sphere(viewers[0], 9, "air")
        assert 0 < settle(streamer, shown, list(map(tuple, viewers.tolist()))) < 12
        assert np.linalg.norm(np.concatenate(list(shown.values())) - viewers[0], axis=1).min() > 7.5
        settle(streamer, shown, [(0.0, 0.0, 0.0), (0.0, 1e9, 0.0)])
        assert not sum(map(len, shown.values()))


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ({"biomes": ["forrest"]}, "unknown biome 'forrest'"),
        ({"ground": ["gras"]}, "did you mean 'grass'"),
        ({"slope": (50, 10)}, "slope must run from low to high"),
        ({"density": 1e9}, "density must be a number from 0 to 400"),
    ],
)
def test_bad_rules_are_refused(rule, cause):
    with pytest.raises(BlockyPlanetError, match=cause):
        ScatterField(Planet(PlanetSettings(radius=16), terrain=flat), ScatterRule(**rule), 16)
