from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from blocky_planet import Planet, PlanetSettings
from blocky_planet.world.background import BackgroundEdits
from blocky_planet.world.storage.store import ChunkStore
from core.support.reference import CUBE_CORNERS, all_meshes, layer_addresses, unit


def test_every_block_can_be_set_and_read_back():
    planet = Planet()
    address = planet.grid.address_at((0, 0, 100))
    assert {"air", "water", "stone", "tall_grass"} < set(planet.block_names)
    planet.set_block(address, "stone")
    for name in planet.block_names:
        assert planet.set_block(address, name)
        assert planet.get_block(address) == name
        assert not planet.set_block(address, name)


@pytest.mark.parametrize(
    ("center", "radius"),
    [((0, 0, 0), 4), ((1, 2, -1), 6.5), (CUBE_CORNERS[2] * 11, 5), ((7, 7, 0), 3), ((0, 30, 0), 21)],
)
def test_a_sphere_sets_exactly_the_blocks_whose_centres_are_in_it(center, radius):
    planet = Planet(PlanetSettings(radius=16))
    changed = planet.fill_sphere(center, radius, "bricks")
    grid, inside = planet.grid, 0
    for shell in range(3):
        for y in range(np.ptp(grid.shell_radii(shell))):
            for address in layer_addresses(grid, shell, y):
                expected = np.linalg.norm(grid.center(address) - center) <= radius
                assert (planet.get_block(address) == "bricks") == expected
                inside += expected
    assert inside > 0
    assert changed == inside or np.linalg.norm(center) + radius > grid.shell_radii(2)[1]


def test_a_small_planet_can_be_dug_away():
    planet = Planet(PlanetSettings(radius=16))
    planet.fill_sphere((0, 0, 0), 40, "air")
    assert all_meshes(planet) == []
    assert planet.raycast((50, 1, 2), (-50, -1, -2), 100) is None
    assert planet.surface_point((1, 2, 3)) == pytest.approx((0, 0, 0))
    assert planet.spawn_point((1, 2, 3)) == pytest.approx((0, 0, 0))


def test_nothing_is_stored_for_untouched_sky():
    planet = Planet(PlanetSettings(radius=8192))
    for up in unit(np.random.default_rng(6).normal(size=(50, 3))):
        assert planet.get_block(planet.grid.address_at(up * 9000)) == "air"
        planet.set_block(planet.grid.address_at(up * 9000), "air")
    assert planet.store._pool.used_rows == 0
    planet.set_block(planet.grid.address_at((9000, 0, 0)), "lamp")
    assert planet.store._pool.used_rows == 1


def test_a_small_cache_forgets_terrain_but_never_edits():
    planet, untouched = Planet(), Planet()
    planet.store = planet.editor.store = ChunkStore(planet.grid, planet.terrain, capacity=40)
    addresses = [
        planet.grid.address_at(up * 160) for up in unit(np.random.default_rng(7).normal(size=(400, 3)))
    ]
    for address in addresses[:60]:
        planet.set_block(address, "lamp")
    for address in addresses[60:]:
        assert planet.get_block(address) == untouched.get_block(address)
    assert {planet.get_block(address) for address in addresses[:60]} == {"lamp"}
    assert planet.store._pool.used_rows < 100


def test_edits_from_several_threads_all_arrive():
    planet = Planet(PlanetSettings(radius=16))
    addresses = layer_addresses(planet.grid, 3, 4)[:1200]
    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(lambda address: planet.set_block(address, "metal"), addresses))
    assert {planet.get_block(address) for address in addresses} == {"metal"}


def test_a_direct_edit_is_urgent_on_any_thread_and_a_background_edit_is_not():
    planet = Planet()
    address, stale = planet.grid.address_at((0, 0, 100)), planet.changes.watch()
    with BackgroundEdits(planet) as edits, ThreadPoolExecutor(1) as pool:
        assert edits.submit(lambda: planet.set_block(address, "lamp")).result()
        assert stale and not stale.is_urgent
        assert pool.submit(planet.set_block, address, "metal").result()
        assert edits.submit(planet.undo).result()
    assert stale.is_urgent
    stale.take()
    assert not stale.is_urgent


def test_each_watcher_hears_of_an_edit_once():
    planet = Planet()
    planet.set_block(planet.grid.address_at((0, 0, 100)), "stone")
    first, second = planet.changes.watch(), planet.changes.watch()
    planet.set_block(planet.grid.address_at((0, 0, 100)), "stone")
    assert not first
    planet.set_block(planet.grid.address_at((0, 0, 100)), "air")
    assert first.take().tolist() == second.take().tolist() != []
    assert not first
