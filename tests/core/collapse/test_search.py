"""What comes away, and what stays."""

import numpy as np
import pytest

from blocky_planet import Direction, Planet, PlanetSettings
from blocky_planet.brush.level_layers import LevelLayers, Placement
from blocky_planet.collapse import Collapse
from blocky_planet.collapse.hulls import MAX_HULLS, hulls_of
from blocky_planet.collapse.rules import MAX_BLOCKS
from blocky_planet.structures import Structure
from blocky_planet.world.water import WaterFlow
from core.collapse.building_site import PLACES, Site, addresses_of, loose_lumps, lumps_of, touching, tower
from core.support.reference import CUBE_CORNERS, CUBE_EDGES

# On a planet of radius 40, a shell begins at 56.
BELOW_A_SHELL = 53


@pytest.mark.parametrize("seam", range(20))
def test_what_falls_is_what_a_slow_flood_fill_finds_at_every_seam(seam):
    site = Site([*CUBE_CORNERS, *CUBE_EDGES][seam], ground=BELOW_A_SHELL)
    random, grid, planet = np.random.default_rng(seam), site.grid, site.planet
    grown = [site.at(0, 0, 0)]
    while len(grown) < 160:
        around = touching(grid, grown[-1 - random.integers(min(len(grown), 6))])
        other = around[random.integers(len(around))]
        if site.ground < grid.cell_of(other)[3] < site.ground + 7:
            grown.append(other)
    planet.set_parts({grid.cell_of(address): planet.library.id_of("bricks") for address in grown})
    site.start()
    standing, fallen = set(grown), set()
    for last in (False, False, True):
        dug = [grown[0]] if last else [grown[index] for index in random.integers(len(grown), size=3)]
        for address in dug:
            planet.set_block(address, "air")
        loose = loose_lumps(site, standing.difference(dug))
        standing = standing.difference(dug, *loose)
        fallen |= loose
        assert {addresses_of(site, piece) for piece in site.detach()} == fallen
        assert set(site.blocks()) == standing
    assert fallen and not standing


def test_a_floating_island_stays_when_it_is_dug_but_what_is_split_from_it_falls():
    site = Site()
    site.fill("bricks", (-3, 6, -1), (3, 7, 1))
    site.start().fill("air", (3, 7, 1))
    assert not site.detach()
    site.fill("air", (1, 6, -1), (1, 7, 1))
    assert [len(piece.ids) for piece in site.detach()] == [11]
    assert site.counts() == {"bricks": 24}


def test_digging_the_ground_in_the_same_moment_leaves_a_dug_island_alone():
    site = Site()
    site.fill("bricks", (-1, 4, -1), (1, 4, 1))
    site.start().fill("air", (1, 4, 1))
    site.fill("air", (0, -1, 0))
    assert not site.detach()


def test_a_post_that_is_dug_in_two_edits_falls_whenever_the_search_runs():
    site = Site()
    site.fill("bricks", (0, 0, 0), (0, 5, 0))
    site.start().fill("air", (0, 0, 0))
    site.collapse.catch_up()
    survey = site.collapse.surveyor()
    site.fill("air", (0, 1, 0))
    site.collapse.conclude(survey())
    assert [len(piece.ids) for piece in site.detach()] == [4]


def test_a_piece_that_is_propped_up_after_its_survey_stays():
    site = tower().start()
    site.fill("air", (0, 0, 0))
    site.collapse.catch_up()
    (cut,) = site.collapse.surveyor()().cuts
    site.fill("planks", (1, 0, 1))
    assert not site.collapse.detach(cut) and not site.detach()


def test_nothing_starts_while_it_is_off_or_from_a_level_or_water():
    site = tower()
    site.fill("air", (0, 0, 0))
    site.start()
    floating = Structure(np.array([[["air", "sand", "air"]]]))
    point = tuple(site.grid.center(site.at(0, 3, 0)))
    LevelLayers(site.planet, None, None).lay_structure(
        Placement(floating, point, 0, False, True), "", overwrites=True
    )
    site.fill("water", (3, 2, 0))
    water = WaterFlow(site.planet)
    assert sum(water.tick() for _ in range(8)) > 3
    assert not site.collapse.catch_up() and not site.planet.records


@pytest.mark.parametrize(("extra", "falls"), [(0, True), (1, False)])
def test_a_piece_of_more_blocks_than_the_limit_is_held(extra, falls):
    site = Site(ground=100, radius=100)
    site.fill("planks", (0, 0, 0))
    site.fill("bricks", (-8, 1, -8), (7, 32, 7))
    site.fill("bricks" if extra else "air", (0, 33, 0))
    site.start().fill("air", (0, 0, 0))
    assert [len(piece.ids) for piece in site.detach()] == [MAX_BLOCKS] * falls


@pytest.mark.parametrize(("height", "falls"), [(96, True), (97, False)])
def test_a_piece_that_is_taller_than_the_limit_is_held(height, falls):
    site = Site(ground=300, radius=300)
    site.fill("bricks", (0, 0, 0), (0, height, 0))
    site.start().fill("air", (0, 0, 0))
    assert bool(site.detach()) == falls


def test_the_crust_of_a_small_hollow_planet_stays():
    site = Site(ground=16, radius=16)
    site.start().planet.fill_sphere((0, 0, 0), 14.9, "air")
    assert not site.detach()


def test_a_felled_tree_comes_away_from_the_crown_that_touches_its_own():
    site = Site()
    site.fill("leaves", (-2, 3, -2), (7, 5, 2))
    for x in (0, 5):
        site.fill("log", (x, 0, 0), (x, 4, 0))
    site.start().fill("air", (0, 0, 0))
    (piece,) = site.detach()
    assert addresses_of(site, piece) == {
        *(site.at(x - 2, y + 3, z - 2) for x, y, z in np.ndindex(5, 3, 5)),
        *(site.at(0, y, 0) for y in (1, 2)),
    }
    assert site.counts() == {"leaves": 73, "log": 5}


def test_trees_of_the_real_terrain_fall_unless_a_bank_holds_their_trunks():
    planet = Planet(PlanetSettings(radius=100, seed=3))
    grid, library, collapse = planet.grid, planet.library, Collapse(planet)
    keys = grid.chunks_near((0.0, 100.0, 0.0), 50, (100, planet.terrain_top))
    blocks = planet.store.read(keys)
    is_log = np.isin(blocks, [library.id_of("log"), library.id_of("pine_log")])
    roots = np.argwhere(is_log[:, 1:] & (blocks[:, :-1] == library.id_of("grass")))
    roots = roots[roots[:, 1] & 15 != 15][:12]
    assert len(roots) > 5
    for row, index in roots.tolist():
        key, index = int(keys[row]), index + 1
        chunk = key >> 32 & 0xFFFF, key & 0xFFFF, key >> 16 & 0xFFFF
        root = key >> 56, key >> 48 & 0xFF, chunk, (index >> 8, index & 15, index >> 4 & 15)
        planet.set_block(root, "air")
        collapse.catch_up()
        cuts = collapse.surveyor()().cuts
        fallen = {library.plain_name(block).removeprefix("pine_") for cut in cuts for block in cut.piece.ids}
        is_by_a_bank = "grass" in map(planet.get_block, touching(grid, *grid.neighbors(root, Direction.UP)))
        assert fallen == (set() if is_by_a_bank else {"log", "leaves"})
        planet.undo()


@pytest.mark.parametrize("place", PLACES)
def test_torches_and_plants_go_with_what_they_are_on(place):
    site = tower(PLACES[place])
    site.planet.set_block(site.at(0, 7, 0), "red_flower")
    wall, beside = site.grid.center(site.at(0, 3, 1)), site.grid.center(site.at(0, 3, 2))
    site.planet.set_block(site.at(0, 3, 2), "torch", {"wall": True, "facing": beside - wall})
    site.planet.set_block(site.at(1, 0, 0), "torch")
    site.start().fill("air", (0, 0, 0))
    (piece,) = site.detach()
    assert {*map(site.planet.library.plain_name, piece.ids)} == {"bricks", "red_flower", "torch"}
    assert site.counts() == {"torch": 1}


@pytest.mark.parametrize("place", PLACES)
def test_hulls_hold_every_block_and_reach_no_further_than_they_do(place):
    site = Site(PLACES[place], ground=BELOW_A_SHELL)
    site.fill("bricks", (0, 0, 0), (0, 4, 0))
    site.fill("bricks", (-2, 2, 0), (2, 2, 0))
    site.start().fill("air", (0, 0, 0))
    (piece,) = site.detach()
    hulls, ways = hulls_of(piece), np.random.default_rng(0).normal(size=(200, 3))
    ways /= np.linalg.norm(ways, axis=1, keepdims=True)
    reaches = np.array([(hull @ ways.T).max(axis=0) for hull in hulls])
    assert all((point @ ways.T <= reaches).all(axis=1).any() for point in piece.points)
    corners = np.concatenate([site.grid.corners(address) for address in addresses_of(site, piece)])
    true_reach = ((corners - piece.start.center) @ piece.start.axes.T @ ways.T).max(axis=0)
    assert (reaches.max(axis=0) < true_reach).all() and (reaches.max(axis=0) > true_reach - 0.2).all()


def test_an_intricate_piece_has_few_hulls():
    site = Site()
    site.fill("bricks", (0, 0, 0))
    site.fill("bricks", (-6, 1, -6), (6, 1, 6))
    cells = [site.grid.cell_of(site.at(2 * x - 6, 2, 2 * z - 6)) for x, z in np.ndindex(7, 7)]
    site.planet.set_parts(dict.fromkeys(cells, site.planet.library.id_of("bricks")))
    site.start().fill("air", (0, 0, 0))
    (piece,) = site.detach()
    assert len(lumps_of(site.grid, addresses_of(site, piece))) == 1 and len(hulls_of(piece)) <= MAX_HULLS
