"""A planet with room for a few chunks must behave as one with room for all."""

import gc
import os
import shutil
import threading
import warnings
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from blocky_planet.lighting import light_at
from blocky_planet.saves import SaveFile
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.world.storage import page_file, pool, store
from blocky_planet.world.water import WaterFlow
from core.saves.support import SMALL, edits_of, files_in, in_child, scatter
from core.saves.test_saves_failures import size_limit
from core.support.reference import all_keys

NAMES = "air", "bricks", "lamp", "water", "glass"


@pytest.fixture(autouse=True)
def straight_to_disk(monkeypatch):
    monkeypatch.setattr(page_file, "_HELD_BYTES", 0)


def cramped(planet, capacity=4):
    planet.store.set_capacity(capacity)
    return planet


def page_out(planet):
    """Only uniform chunks, which take no room, stay."""
    cramped(planet, 0).store.wait_for_paging()
    assert planet.store._pool.used_rows == 0


def random_point(planet, rng):
    """From the core to the ceiling, where chunks that were never edited have no entry."""
    way = rng.normal(size=3)
    return way / np.linalg.norm(way) * rng.uniform(0, planet.grid.ceiling - 1)


def play(planet, seed):
    """Edits at random, and returns all that it saw."""
    rng, water, seen = np.random.default_rng(seed), WaterFlow(planet), []
    for step in range(40):
        center = random_point(planet, rng)
        seen.append(planet.fill_sphere(center, rng.uniform(1, 7), NAMES[step % len(NAMES)]))
        if rng.random() < 0.3:
            seen.append([planet.undo(), planet.undo(), planet.redo()])
        hit = planet.raycast(random_point(planet, rng), rng.normal(size=3), 100)
        seen.append(hit and (hit.address, hit.distance))
        seen.append(light_at(planet, planet.grid.address_at(center * 0.85)))
    return seen, water


@pytest.mark.parametrize("seed", [1, 2])
def test_edits_undo_rays_light_and_saving_see_what_is_paged_out(seed, tmp_path):
    small, roomy = cramped(Planet(SMALL)), Planet(SMALL)
    assert play(small, seed)[0] == play(roomy, seed)[0]
    assert small.store._pool.used_rows <= 4 < 50 < len(small.store.edited_keys())
    assert np.array_equal(small.store.read(all_keys(small)), roomy.store.read(all_keys(roomy)))
    small.save(tmp_path / "copy.planet")
    assert edits_of(Planet.load(tmp_path / "copy.planet")) == edits_of(roomy)


def test_water_flows_out_of_chunks_that_are_paged_out():
    def poured(planet):
        water = WaterFlow(planet)
        planet.fill_sphere((3, planet.terrain_top + 12, 2), 2, "water")
        planet.fill_sphere(planet.surface_point((1, 0.2, 0)), 7, "air")
        changed = 0
        while not water.is_settled:
            changed += water.tick()
        assert changed > 100
        return planet.store.read(all_keys(planet))

    assert np.array_equal(poured(cramped(Planet(SMALL), 0)), poured(Planet(SMALL)))


def test_cover_sees_a_wall_that_is_paged_out():
    def edges(planet):
        center = np.array([0.3, planet.terrain_top + 20, 0.3])
        planet.fill_box(center, (12, 1, 12), "bricks")
        planet.fill_box(center * 1.03, (5, 3, 1), "bricks")
        return PlanetGround(planet).edges(tuple(center), 10.0).starts

    expected = edges(Planet(SMALL))
    assert len(expected) and np.array_equal(edges(cramped(Planet(SMALL), 0)), expected)


def test_threads_that_edit_read_and_save_lose_nothing(tmp_path):
    def build(planet, part):
        """Each has its own blocks, but they share chunks."""
        rng = np.random.default_rng(0)
        addresses = dict.fromkeys(planet.grid.address_at(random_point(planet, rng)) for _ in range(600))
        for index, address in enumerate(list(addresses)[part::4]):
            name = ("metal", "planks")[index % 2]
            planet.set_block(address, name)
            assert planet.get_block(address) == name

    roomy = Planet(SMALL)
    for part in range(4):
        build(roomy, part)
    with SaveFile.open(tmp_path / "home.planet", SMALL) as save, ThreadPoolExecutor(4) as threads:
        builders = [threads.submit(build, cramped(save.planet), part) for part in range(4)]
        while not all(builder.done() for builder in builders):
            save.save({})
        assert [builder.result() for builder in builders] == [None] * 4
        save.save({})
    assert edits_of(save.planet) == edits_of(roomy) == edits_of(Planet.load(save.path))


def test_a_chunk_that_is_edited_while_it_is_paged_in_or_out_keeps_the_edit(monkeypatch):
    planet = Planet(SMALL)
    address = planet.grid.address_at((0, 45, 0))

    def edit_after(method, name):
        real = getattr(page_file.PageFile, method)

        def interrupted(*arguments):
            monkeypatch.setattr(page_file.PageFile, method, real)
            result = real(*arguments)
            with planet.store.lock:
                assert planet.set_block(address, name)
            return result

        monkeypatch.setattr(page_file.PageFile, method, interrupted)

    planet.set_block(address, "lamp")
    page_out(planet)
    edit_after("read", "metal")
    assert cramped(planet, 100).get_block(address) == "metal"
    edit_after("put", "planks")
    cramped(planet, 0)
    assert planet.get_block(address) == planet.get_block(address) == "planks"


def test_a_loaded_planet_starts_paged_out_and_outlives_its_file(tmp_path):
    path, built = tmp_path / "home.planet", Planet(SMALL)
    scatter(built, 100)
    built.save(path)
    with SaveFile.open(path) as save:
        assert save.planet.store._pool.used_rows == 0
        before = files_in(tmp_path)
        for planet in (cramped(save.planet), built):
            scatter(planet, 30, seed=1)
        assert files_in(tmp_path) == before
        Planet(SMALL).save(tmp_path / "other")
        shutil.copyfile(tmp_path / "other", path)
        assert edits_of(save.planet) == edits_of(built)
        path.unlink()
        save.save({})
    assert edits_of(Planet.load(path)) == edits_of(built)


def test_a_full_disk_keeps_edits_in_memory_and_says_so_once():
    def work():
        planet = cramped(Planet(SMALL))
        with size_limit(20_000), warnings.catch_warnings(record=True) as warned:
            warnings.simplefilter("always")
            scatter(planet, 100)
            assert edits_of(planet) == expected
        assert ["None is lost" in str(warning.message) for warning in warned] == [True]
        assert planet.store._spill._held
        planet.fill_sphere((0, 0, 0), 3, "lamp")
        page_out(planet)
        assert not planet.store._spill._held and expected.items() < edits_of(planet).items()

    roomy = Planet(SMALL)
    scatter(roomy, 100)
    expected = edits_of(roomy)
    in_child(work)


def test_a_damaged_page_is_reported_and_never_saved_over_the_good_chunk(tmp_path):
    with SaveFile.open(tmp_path / "home.planet", SMALL) as save:
        planet = save.planet
        address = planet.grid.address_at((0, 45, 0))
        planet.set_block(address, "lamp")
        save.save({})
        planet.set_block(address, "metal")
        page_out(planet)
        os.pwrite(planet.store._spill._file.fileno(), b"junk", 12)
        for use in (planet.get_block, lambda at: planet.set_block(at, "air"), lambda _: save.save({})):
            with pytest.raises(BlockyPlanetError, match=r"edited chunk \(.*came back damaged"):
                use(address)
    assert Planet.load(save.path).get_block(address) == "lamp"


def test_the_spill_uses_its_space_again():
    planet, sizes = cramped(Planet(SMALL)), []
    for seed in range(4):
        scatter(planet, 40, seed)
        page_out(planet)
        sizes.append(os.fstat(planet.store._spill._file.fileno()).st_size)
    assert sizes[-1] < 1.5 * sizes[0]


def test_the_pool_grows_in_steps_and_keeps_what_is_written_meanwhile():
    planet, rng = Planet(SMALL), np.random.default_rng(3)
    chunks, keys = pool.ChunkPool(planet.terrain, 300), np.arange(280)
    blocks = rng.integers(0, 8, (280, 4096), np.uint16)
    blocks[-1] = 5
    chunks.write(keys, blocks, edited=True)
    steps, larger = 0, pool.new_rows(chunks.table.uniform_rows + 500)
    while not chunks.move_into(larger):
        steps += 1
        blocks[:5] = rng.integers(0, 8, (5, 4096))
        chunks.write(keys[:5], blocks[:5], edited=True)
    assert steps > 280 / pool.CHUNKS_PER_LOCK
    assert np.array_equal(chunks.table.pool[chunks.look_up(keys)[:, pool.ROW]], blocks)


def test_one_read_may_be_larger_than_the_pool(monkeypatch):
    monkeypatch.setattr(store, "_HEADROOM_ROWS", 8)
    small = Planet(SMALL)
    small.store = small.editor.store = store.ChunkStore(small.grid, small.terrain, capacity=4)
    keys = all_keys(small)
    blocks = np.random.default_rng(5).integers(0, 8, (len(keys), 4096), np.uint16)
    with small.store.lock:
        small.store.write(keys[:100], blocks[:100])
    small.store.write(keys[100:], blocks[100:])
    with ThreadPoolExecutor(3) as threads:
        assert all(np.array_equal(read, blocks) for read in threads.map(small.store.read, [keys] * 3))


def test_entries_are_found_after_any_others_are_dropped():
    rng, chunks, kept = np.random.default_rng(4), pool.ChunkPool(Planet(SMALL).terrain, 64), set()
    for _ in range(200):
        keys = rng.choice(120, 20, replace=False)
        chunks.write(keys, np.zeros((20, 4096), np.uint16), edited=False)
        dropped = rng.choice(120, 30, replace=False)
        chunks.drop(chunks.look_up(dropped))
        kept = (kept | set(keys)) - set(dropped)
        assert set(chunks.look_up(np.arange(120))[:, pool.KEY]) - {-1} == kept


def test_memory_mb_caps_blocks_and_undo():
    planet = Planet(PlanetSettings(radius=160))
    planet.memory_mb = 16
    scatter(planet, 1300)
    scatter(planet, 600, seed=1)
    planet.store.wait_for_paging()
    assert len(planet.store.edited_keys()) == 1300
    assert planet.store._pool.used_rows * 8192 <= 8 << 20 and not planet.undo()
    for wrong in (15, 1e9, "64", float("nan")):
        with pytest.raises(BlockyPlanetError, match="memory_mb"):
            planet.memory_mb = wrong
    assert planet.memory_mb == 16


def test_a_dropped_planet_goes_at_once_with_its_file_and_thread():
    threads = set(threading.enumerate())
    gc.disable()
    try:
        planet = cramped(Planet(SMALL), 40)
        play(planet, 3)
        planet.store.wait_for_paging()
        file, blocks = planet.store._spill._file, weakref.ref(planet.store._pool)
        del planet
        assert blocks() is None and file.closed and set(threading.enumerate()) <= threads
    finally:
        gc.enable()
