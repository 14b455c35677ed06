import gc
import math
import threading
import weakref

import numpy as np
import pytest

from blocky_planet import BlockType, BlockyPlanetError, Planet, PlanetSettings
from blocky_planet.blocks.standard import STANDARD_BLOCKS
from blocky_planet.mass import MassField, block_mass
from blocky_planet.terrain import column_sampler, terrain_heights
from core.mass.mass_reference import DirectSum
from core.support.reference import unit

STONE = 2700


def ball_mass(radius):
    return 4 / 3 * math.pi * radius**3 * STONE


def stone_ball(radius, **options):
    return Planet(PlanetSettings(radius=radius), terrain=lambda at: {"stone": at.height < 0}, **options)


def directions(count, seed=0):
    return unit(np.random.default_rng(seed).normal(size=(count, 3)))


def points_between(low, high, count, seed=0):
    return directions(count, seed) * np.random.default_rng(seed + 1).uniform(low, high, (count, 1))


def lengths(vectors):
    return np.linalg.norm(vectors, axis=1)


def assert_matches_direct_sum(planet, field, seed):
    """Within 2% of the pull at each point; underground, where that falls to nothing, of the surface's."""
    radius, direct = planet.settings.radius, DirectSum(planet)
    assert field.total == pytest.approx(direct.total, rel=0.01)
    standing = np.array([planet.surface_point(up) + 0.9 * up for up in directions(10, seed)])
    outside = np.concatenate([standing, points_between(1.4 * radius, 4 * radius, 4, seed)])
    expected = direct.pull(outside)
    assert (lengths(field.pull(outside) - expected) < 0.02 * lengths(expected)).all()
    inside = points_between(0.15 * radius, radius, 10, seed)
    assert lengths(field.pull(inside) - direct.pull(inside)).max() < 0.02 * direct.total / radius**2


def dig_and_build(planet):
    radius = planet.settings.radius
    planet.fill_sphere((0, 0.8 * radius, 0), 0.5 * radius, "air")
    planet.fill_sphere((radius, 0, 0), 0.3 * radius, "metal")


@pytest.mark.parametrize(
    ("preset", "radius", "projection"),
    [
        ("earth", 28, "equiangular"),
        ("desert", 24, "normalized"),
        ("ice", 24, "equiangular"),
        ("ocean", 20, "equiangular"),
        ("moon", 22, "equiangular"),
    ],
)
def test_each_preset_matches_a_direct_sum_before_and_after_large_edits(preset, radius, projection):
    planet = Planet(PlanetSettings(preset=preset, radius=radius, projection=projection))
    field = MassField(planet)
    assert_matches_direct_sum(planet, field, seed=1)
    dig_and_build(planet)
    assert field.catch_up()
    assert_matches_direct_sum(planet, field, seed=2)


def test_the_smallest_planet_matches_a_direct_sum_beside_the_walls_of_its_caves():
    planet = Planet(PlanetSettings(seed=7, radius=16))
    direct, points = DirectSum(planet, parts=8), points_between(4.9, 6.1, 20)
    errors = lengths(MassField(planet).pull(points) - direct.pull(points))
    assert errors.max() < 0.015 * direct.total / 16**2


def test_a_planet_of_cells_larger_than_blocks_matches_a_direct_sum():
    planet = Planet(PlanetSettings(radius=64))
    dig_and_build(planet)
    assert_matches_direct_sum(planet, MassField(planet), seed=3)


def test_a_lopsided_terrain_function_matches_a_direct_sum():
    @terrain_heights(-24, 12)
    def lopsided(at):
        ground = 8 * at.up[0] + 3 * at.surface_noise(12)
        return {"metal": (at.position[1] > 6) & (at.height < -9), "dirt": at.height < ground}

    planet = Planet(PlanetSettings(radius=24), terrain=lopsided)
    field = MassField(planet)
    assert_matches_direct_sum(planet, field, seed=4)
    assert field.pull([(0, 0, 0)])[0, 1] > 0.1 * field.total / 24**2


@pytest.mark.parametrize("radius", [16, 160, 8192])
def test_a_uniform_ball_pulls_linearly_inside_and_by_the_inverse_square_outside(radius):
    field = MassField(stone_ball(radius))
    assert field.total == field.untouched_total == pytest.approx(ball_mass(radius), rel=1e-9)
    inside, outside = points_between(0, radius, 200), points_between(radius, 20 * radius, 200)
    assert field.pull(inside) == pytest.approx(-ball_mass(radius) / radius**3 * inside, rel=1e-9)
    expected = -ball_mass(radius) * outside / lengths(outside)[:, None] ** 3
    assert field.pull(outside) == pytest.approx(expected, rel=1e-9)


def test_a_ball_that_is_built_from_edits_follows_the_same_laws():
    planet = Planet(PlanetSettings(radius=24), terrain=terrain_heights(-24, 0)(lambda at: {}))
    field = MassField(planet)
    assert field.untouched_total == 0 and not field.pull([(1, 2, 3)]).any()
    planet.fill_sphere((0, 0, 0), 24, "stone")
    field.catch_up()
    assert field.total == pytest.approx(ball_mass(24), rel=1e-5)
    points = points_between(0, 72, 600)
    expected = -ball_mass(24) * points / np.maximum(lengths(points), 24)[:, None] ** 3
    assert lengths(field.pull(points) - expected).max() < 0.02 * ball_mass(24) / 24**2


@pytest.mark.parametrize("by_edit", [True, False])
def test_there_is_about_no_pull_inside_a_hollow_planet(by_edit):
    if by_edit:
        planet = stone_ball(48)
        planet.fill_sphere((0, 0, 0), 36, "air")
    else:
        crust = terrain_heights(-48, 0)(lambda at: {"stone": at.height > -12})
        planet = Planet(PlanetSettings(radius=48), terrain=crust)
    field, mass = MassField(planet), ball_mass(48) - ball_mass(36)
    assert field.total == pytest.approx(mass, rel=1e-5)
    inside = np.concatenate([points_between(0, 35.5, 1000), [(0, 0, 0)]])
    assert lengths(field.pull(inside)).max() < 0.02 * mass / 48**2
    assert lengths(field.pull(directions(50) * 49)) == pytest.approx(mass / 49**2, rel=0.01)


def test_a_cavity_off_the_centre_of_a_large_ball_has_an_even_pull():
    planet, center = stone_ball(1024), np.array([600.0, 620.0, 100.0])
    planet.fill_sphere(center, 40, "air")
    pulls = MassField(planet).pull(center + points_between(0, 32, 100))
    # Without the cavity, it would vary by as much as the pull of a ball of radius 32.
    assert lengths(pulls + ball_mass(1) * center).max() < 0.1 * ball_mass(32) / 32**2


def test_the_field_has_no_jumps():
    planet = stone_ball(32)
    dig_and_build(planet)
    field = MassField(planet)
    for start in points_between(0, 28, 6):
        path = start + np.arange(1500)[:, None] * 0.002 * unit(np.array([1.0, 2.0, 3.0]))
        # A jump shows in full in the second differences, where a smooth field hardly does.
        assert lengths(np.diff(field.pull(path), 2, axis=0)).max() < 2e-5 * field.total / 32**2


def test_the_pull_is_finite_everywhere():
    planet = Planet(PlanetSettings(radius=16, preset="moon"))
    planet.fill_sphere((0, 0, 0), 2, "metal")
    centers = [planet.grid.center(planet.grid.address_at(point)) for point in points_between(0, 20, 100)]
    field = MassField(planet)
    pulls = field.pull(
        [*centers, (0, 0, 0), (1e-300, 0, 0), (0, 16, 0), (0, planet.grid.ceiling, 0), (1e12, 0, 0)]
    )
    assert lengths(pulls).max() < 1.5 * field.total / 16**2


def test_a_huge_planet_is_estimated_from_a_fixed_number_of_samples_and_no_chunks(monkeypatch):
    def samples_at(radius):
        counts = []

        def hills(at):
            counts.append(at.up[0].size * at.height.size)
            return {"stone": at.height < 9 * at.up[0]}

        planet = Planet(PlanetSettings(radius=radius), terrain=hills)
        MassField(planet)
        return sum(counts)

    assert samples_at(8192) <= samples_at(256) < 2_000_000

    planet, generated = Planet(PlanetSettings(radius=8192)), []
    generate = planet.terrain.generate
    monkeypatch.setattr(planet.terrain, "generate", lambda keys: generated.extend(keys) or generate(keys))
    field, ups = MassField(planet), directions(200)
    pulls = field.pull(ups * (planet.terrain.ground_radii(ups)[:, None] + 1))
    assert not generated and planet.store._pool.used_rows == 0
    assert 0.9 * ball_mass(8192) < field.total < 1.1 * ball_mass(8192)
    assert lengths(unit(pulls) + ups).max() < math.radians(0.5)

    planet.fill_sphere((0, 8100, 0), 3, "metal")
    generated.clear()
    assert field.catch_up()
    assert sorted(generated) == planet.store.edited_keys().tolist()


def test_the_deep_rock_of_a_large_planet_is_as_dense_as_its_chunks():
    planet, random = Planet(PlanetSettings(radius=600)), np.random.default_rng(5)
    points = directions(400) * 480 * random.uniform(0, 1, (400, 1)) ** (1 / 3)
    keys = np.array([planet.grid.chunks_near(tuple(point), 0.0)[0] for point in points.tolist()])
    density = planet.library.density[planet.terrain.generate(keys)].mean()
    pull = lengths(MassField(planet).pull(directions(50) * 480)).mean()
    assert pull == pytest.approx(4 / 3 * math.pi * 480 * density, rel=0.02)


@pytest.mark.parametrize("preset", ["earth", "desert", "moon"])
def test_drilled_columns_hold_the_generated_ground_ores_and_caves(preset):
    planet = Planet(PlanetSettings(radius=40, preset=preset))
    grid, shell = planet.grid, planet.grid.shell_count - 2
    floor = grid.shell_radii(shell)[0]
    cells = [(2, shell, x, floor, z) for x in range(16, 32) for z in range(16, 32)]
    ups = unit(np.array([grid.center(grid.address_of(cell)) for cell in cells]))
    blocks = planet.terrain.columns(ups, range(floor, floor + 16), ores=True).reshape(1, 16, 16, 16)
    column_sampler.cut_caves(planet.terrain, ups.reshape(1, 16, 16, 3), np.array([floor]), blocks)
    generated = planet.terrain.generate(np.array([2 << 56 | shell << 48 | 1 << 32 | 1 << 16]))[0]
    left_out = [
        planet.library.id_of(name)
        for name in ("crystal", "leaves", "log", "pine_leaves", "pine_log", "cactus")
    ]
    compared = ~(np.isin(generated, left_out) | planet.library.plant[generated])
    assert (blocks.ravel() == generated)[compared].all()


@pytest.mark.parametrize("radius", [20, 160, 8192])
def test_one_block_adds_its_true_mass_and_pulls_like_a_point(radius):
    planet = stone_ball(radius, blocks=[BlockType("neutronium", density=1e9)])
    field, place = MassField(planet), unit(np.array([1.0, 0.9, 0.4])) * (radius + 9)
    address = planet.grid.address_at(place)
    corners, center = planet.grid.corners(address), planet.grid.center(address)
    areas = [
        np.linalg.norm(np.cross(ring[2] - ring[0], ring[3] - ring[1])) / 2
        for ring in (corners[:4], corners[4:])
    ]
    mass = block_mass(planet, "neutronium", place)
    assert mass == pytest.approx(1e9 * np.mean(areas), rel=0.002)
    ups = directions(20)
    before = field.pull(center + 4 * ups)
    planet.set_block(address, "neutronium")
    field.catch_up()
    assert field.total - field.untouched_total == pytest.approx(mass, rel=1e-5)
    assert lengths(field.pull(center + 4 * ups) - before + mass / 16 * ups).max() < 0.01 * mass / 16


@pytest.mark.parametrize(("seed", "radius"), [(0, 16), (1, 30), (2, 70), (3, 600)])
def test_the_order_of_edits_undoing_paging_and_reloading_leave_no_trace(seed, radius, tmp_path):
    settings, random = PlanetSettings(seed=seed, radius=radius), np.random.default_rng(seed)
    spot = directions(1, seed)[0] * (radius - 4)
    name = str(random.choice(["air", "metal", "water"]))
    edits = [(spot + random.uniform(-9, 9, 3), random.uniform(2, 7), name) for _ in range(5)]
    points = spot + points_between(0, 30, 50, seed)
    planet = Planet(settings)
    field = MassField(planet)
    untouched = field.pull(points)

    def state_after(order):
        made = 0
        for edit in order:
            made += planet.fill_sphere(*edit) > 0
            field.catch_up()
        return made, field.total, field.pull(points)

    made, total, pulls = state_after(edits)
    assert total != field.untouched_total and (pulls != untouched).any()
    for _ in range(made):
        assert planet.undo()
    planet.store.release()
    assert field.catch_up() and field.total == field.untouched_total
    assert (field.pull(points) == untouched).all()
    _, other_total, other_pulls = state_after(edits[::-1])
    assert other_total == total and (other_pulls == pulls).all()
    planet.save(tmp_path / "home.planet")
    loaded = MassField(Planet.load(tmp_path / "home.planet"))
    assert loaded.total == total and (loaded.pull(points) == pulls).all()


def test_edits_count_only_as_they_are_caught_up_with():
    planet = stone_ball(40)
    field, point = MassField(planet), [(0, 41, 0)]
    before = field.pull(point)
    assert not field.catch_up()
    planet.fill_sphere((0, 30, 0), 18, "air")
    assert field.total == field.untouched_total and (field.pull(point) == before).all()
    totals = [field.total]
    while field.catch_up(0):
        totals.append(field.total)
    assert len(totals) > 3 and totals == sorted(totals, reverse=True)
    assert field.total == MassField(planet).total

    planet.fill_sphere((0, -30, 0), 3, "air")
    planet.undo()
    assert not field.catch_up()


def test_a_field_leaves_no_thread_and_needs_no_collector():
    threads, planet = threading.active_count(), stone_ball(16)
    gc.disable()
    try:
        field = weakref.ref(MassField(planet))
        assert field() is None and threading.active_count() <= threads
    finally:
        gc.enable()


def test_densities_are_by_block():
    library = STANDARD_BLOCKS.extended([BlockType("lead", density=11_340)])
    names = ("air", "tall_grass", "flowing_water_4", "water", "stone", "lead")
    assert [library.density[library.id_of(name)] for name in names] == [0, 0, 500, 1000, STONE, 11_340]
    assert (library.density[library.solid] > 0).all()


def test_bad_input_is_named():
    planet = stone_ball(16)
    field = MassField(planet)
    assert field.pull([]).shape == (0, 3)
    assert (field.pull(np.eye(3, dtype=np.int32)[::-1]) == field.pull(np.eye(3))[::-1]).all()
    for call, cause in [
        (lambda: MassField(None), "needs a Planet"),
        (lambda: field.pull((1, 2, 3)), r"shape \(n, 3\)"),
        (lambda: field.pull([(1, 2, 3), (1, 2)]), r"shape \(n, 3\)"),
        (lambda: field.pull([("a", "b", "c")]), "must be numbers"),
        (lambda: field.pull([(0, 0, 0), (math.nan, 0, 0)]), "point 1 is"),
        (lambda: field.pull([(math.inf, 0, 0)]), "must be finite"),
        (lambda: field.catch_up(-1), "seconds"),
        (lambda: block_mass(planet, "stoen", (0, 1, 0)), "unknown block"),
        (lambda: block_mass(planet, "stone", (0, 999, 0)), "ceiling"),
        (lambda: BlockType("lead", density=-1), "density of lead"),
        (lambda: BlockType("lead", density=math.inf), "density of lead"),
    ]:
        with pytest.raises(BlockyPlanetError, match=cause):
            call()
