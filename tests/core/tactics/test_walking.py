import math
import threading
from itertools import pairwise

import numpy as np
import pytest

from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.walking import PlanetGround, surface
from core.tactics.walking_reference import Site, Walker, flat_planet, unit

# A shell of the default planet ends at 112, and a chunk at 144.
PLACES = {
    "the middle of a sector": (144, (0.01, 1, 0.02), "equiangular"),
    "a sector's edge": (150, (1, 0.3, -1), "equiangular"),
    "a corner": (150, (-1, -1, 1), "equiangular"),
    "the top of a shell": (111, (0.3, 0.2, 1), "equiangular"),
    "a shell's floor, on an edge": (112, (0.02, 1, 1), "equiangular"),
    "a shell's floor, at a corner": (111, (1, 1, 1), "equiangular"),
    "narrow blocks": (114, (1, -1, 0.9), "normalized"),
}


def length_of(path):
    return np.linalg.norm(np.diff(path, axis=0), axis=1).sum()


def roughen(planet, center, random, count=130):
    for _ in range(count):
        place = center + random.uniform(-7, 7, 3)
        place = unit(place) * (np.linalg.norm(center) + random.uniform(-2.5, 3))
        name = random.choice(["stone", "air", "water"], p=[0.45, 0.5, 0.05])
        planet.fill_sphere(place, random.uniform(0.5, 1.4), str(name))


def check_against_reference(ground, center, random, body=HUMAN):
    walker = Walker(ground.planet, body)
    floors = walker.floors_near(center, 7)
    feet = np.array([walker.feet(floor) for floor in floors])
    places = {walker.floor_at(place) for place in ground.standing_places(center, 8, 1, body)}
    assert {floor for floor in places if math.dist(walker.feet(floor), center) <= 7} <= set(floors)
    # The middle of a narrow floor may be too near the corner of a wall.
    assert len(places & set(floors)) >= 0.75 * len(floors)

    reached = 0
    for start in random.choice(len(floors), 3):
        walked = walker.distances(floors[start], 10)
        expected = np.array([walked.get(floor, math.inf) for floor in floors])
        assert ground.path_distances(feet[start], feet, 10, body) == pytest.approx(expected, abs=1e-3)
        reached += len(walked)
        for end in random.choice(np.flatnonzero(np.isfinite(expected)), 6):
            path = ground.path(feet[start], feet[end], body)
            assert path[[0, -1]] == pytest.approx(feet[[start, end]])
            # Narrow floors move a path a little off their middles.
            assert length_of(path) <= expected[end] * 1.03 + 0.2
            assert ground.is_clear(path, body)
            check_legs(walker, path)
    assert reached > (30 if body is HUMAN else 10)
    if body is HUMAN:
        check_edges(ground, walker, floors, center)


def check_legs(walker, path):
    for start, end in pairwise(path):
        if abs(np.linalg.norm(start) - np.linalg.norm(end)) > 0.5:
            assert walker.floor_at(end) in walker.moves(walker.floor_at(start))
        else:
            assert all(walker.is_floor(walker.floor_at(point)) for point in np.linspace(start, end, 24))


def check_edges(ground, walker, floors, center):
    expected = {
        (floor, other)
        for floor in floors
        for other in walker.beside(floor)
        if not any(0 <= walker.layer(floor) - walker.layer(to) <= 1 for to in walker.landings(floor, other))
    }
    found = []
    for start, end in zip(*ground.edges(center, 8.5), strict=True):
        middle = (start + end) / 2
        floor, right = walker.floor_at(middle), unit(np.cross(end - start, middle))
        if floor in floors:
            other = max(walker.beside(floor), key=lambda block: right @ walker.feet(block))
            found.append((floor, other))
            corners, others = (walker.grid.corners(block)[:4] for block in (floor, other))
            wall = corners[np.linalg.norm(corners[:, None] - others, axis=2).min(axis=1) < 1e-6]
            assert abs(np.array([start, end]) @ unit(np.cross(*wall))) == pytest.approx(0.35, abs=0.01)
    assert sorted(found) == sorted(expected)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.slow
def test_floors_edges_and_ways_match_the_reference_before_and_after_digging(place):
    level, direction, projection = PLACES[place]
    planet, center = flat_planet(level, projection=projection), unit(direction) * level
    ground, random = PlanetGround(planet), np.random.default_rng(level)
    for count in (130, 30):
        roughen(planet, center, random, count)
        check_against_reference(ground, center, random)


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.slow
def test_narrow_bodies_of_every_height_step_and_drop_match_the_reference(place):
    level, direction, projection = PLACES[place]
    planet, center = flat_planet(level, projection=projection), unit(direction) * level
    ground, random = PlanetGround(planet), np.random.default_rng(level + 1)
    roughen(planet, center, random, 90)
    for body in (
        Body(0.6, 0.2, max_drop=1),
        Body(2.5, step_height=2, max_drop=8),
        Body(step_height=0, max_drop=2),
    ):
        check_against_reference(ground, center, random, body)


def test_natural_ground_matches_the_reference():
    planet = Planet()
    check_against_reference(PlanetGround(planet), planet.spawn_point((0.3, 1, 0.2)), np.random.default_rng(1))


@pytest.mark.parametrize("level", [111, 112, 114, 128, 130, 143])
def test_each_single_edit_is_noticed_wherever_chunks_and_shells_meet(level):
    planet, center = flat_planet(level), unit((0, 1, 1)) * level
    ground, random = PlanetGround(planet), np.random.default_rng(level)
    ends = ground.standing_places(center, 5, 1)
    for _ in range(40):
        roughen(planet, center, random, 4)
        fresh = PlanetGround(planet)
        assert np.array_equal(ground.edges(center, 9), fresh.edges(center, 9))
        assert np.array_equal(ground.path_distances(center, ends, 15), fresh.path_distances(center, ends, 15))


def test_an_edit_three_blocks_under_a_chunk_is_noticed_in_it():
    site = Site(level=141)
    ground = PlanetGround(site.planet)
    site.fill((5, 0, 5), (5, 3, 5))
    top, foot = site.feet(5, 4, 5), site.feet(8, 0, 5)
    assert ground.path(top, foot) is None
    site.fill((6, 0, 5), (6, 0, 5))
    assert ground.path(top, foot) is not None


def test_open_ground_has_no_edges_and_straight_paths():
    site = Site()
    ground = PlanetGround(site.planet)
    start, end = np.add(site.feet(-3, 0, -2), (0.2, 0, 0.1)), site.feet(4, 0, 1)
    assert len(ground.edges(start, 20).starts) == 0
    assert ground.path(start * 1.008, end) == pytest.approx(np.array([unit(start) * 150, end]))
    assert ground.path(start * 1.02, end) is None
    assert len(ground.standing_places(end, 10, 0.5)) == pytest.approx(400 * math.pi / 1.05**2, rel=0.03)
    assert ground.up_at(np.array([end, (0, 0, 0)])) == pytest.approx(np.array([unit(end), (0, 1, 0)]))


def test_a_step_has_edges_on_its_lower_side_that_join_up():
    site = Site()
    site.fill((0, 0, 0), (4, 0, 1))
    starts, ends = PlanetGround(site.planet).edges(site.feet(0, 0, 0), 12)
    assert np.linalg.norm(starts, axis=1) == pytest.approx([150] * 14)
    assert np.count_nonzero(np.linalg.norm(starts[:, None] - ends, axis=2) < 1e-9) == 10


def test_an_upper_floor_is_reached_only_by_stairs():
    site = Site()
    ground = PlanetGround(site.planet)
    site.fill((0, 3, 0), (5, 3, 5), "planks")
    under, upstairs = site.feet(3, 0, 3), site.feet(3, 4, 3)
    assert ground.path(under, upstairs) is None
    assert ground.path(upstairs, under) is None
    assert ground.path_distances(under, np.array([upstairs, under]), 60).tolist() == [math.inf, 0]
    for step in range(3):
        site.fill((-3 + step, 0, 0), (-3 + step, step, 0))
    path = ground.path(under, upstairs)
    assert sorted(set(np.linalg.norm(path, axis=1).round())) == [150, 151, 152, 153, 154]
    assert ground.is_clear(path)
    site.fill((-2, 0, 0), (-1, 2, 0), "air")
    assert not ground.is_clear(path)
    assert ground.path(under, upstairs) is None


@pytest.mark.parametrize(("name", "low", "high"), [("air", -2, -1), ("stone", 1, 1), ("water", 0, 1)])
def test_a_way_that_is_dug_up_barred_or_flooded_is_planned_anew(name, low, high):
    site = Site()
    ground = PlanetGround(site.planet)
    start, end = site.feet(-4, 0, 0), site.feet(4, 0, 0)
    path = ground.path(start, end)
    site.fill((0, 0, -3), (0, 0, 3), "water")
    assert ground.is_clear(path)
    site.fill((0, low, -3), (0, high, 3), name)
    assert not ground.is_clear(path)
    detour = ground.path(start, end)
    assert ground.is_clear(detour)
    assert 11 < length_of(detour) < 13.5


def test_the_rest_of_a_path_is_clear_from_anywhere_along_it():
    planet, center, random = flat_planet(150), unit((1, 1, 1)) * 150, np.random.default_rng(3)
    roughen(planet, center, random)
    ground = PlanetGround(planet)
    places = ground.standing_places(center, 9, 0.4)  # Some lie exactly between two blocks.
    paths = [ground.path(*places[random.choice(len(places), 2)]) for _ in range(400)]
    paths = [path for path in paths if path is not None]
    assert len(paths) > 200
    for path in paths:
        assert ground.is_clear(path.astype(np.float32))
        for leg in range(1, len(path)):
            here = path[leg - 1] + (path[leg] - path[leg - 1]) * random.uniform()
            assert ground.is_clear(np.array([here, *path[leg:]], np.float32))


@pytest.mark.parametrize(("level", "passes"), [(113, False), (150, True)])
def test_a_gap_of_one_block_must_be_as_wide_as_a_body(level, passes):
    planet = flat_planet(level)
    grid, ground = planet.grid, PlanetGround(planet)
    planet.fill_sphere(grid.center(grid.address_of((2, 5, 220, level, 112))), 2.5, "stone")
    tunnel = [[grid.address_of((2, 5, x, level + y, 112)) for y in (0, 1)] for x in range(214, 224)]
    for feet, head in tunnel:
        planet.set_block(feet, "air")
        planet.set_block(head, "air")
    inside = Walker(planet).feet(tunnel[6][0])
    assert (len(ground.standing_places(inside, 0.4, 1)) == 1) == passes


def test_a_path_leads_to_the_far_side_of_the_planet():
    planet = Planet()
    ground = PlanetGround(planet)
    start, end = planet.spawn_point((0, 1, 0)), planet.spawn_point((0, -1, 0))
    path = ground.path(start, end)
    assert path[[0, -1]] == pytest.approx(np.array([start, end]))
    assert length_of(path) < 1.3 * math.pi * 160
    assert ground.is_clear(path)
    check_legs(Walker(planet), path)


def test_a_search_for_no_way_stays_near_on_the_largest_planet():
    planet = flat_planet(8192, radius=8192)
    planet.fill_box((0, 8197, 0), (3, 2, 3), "stone")
    ground, generated = PlanetGround(planet), []
    generate = planet.terrain.generate
    planet.terrain.generate = lambda keys: generated.extend(keys) or generate(keys)
    assert ground.path((10, 8192, 0), (0, 8198, 0)) is None
    assert 0 < len(generated) < 1000


def test_answers_survive_a_full_cache(monkeypatch):
    site = Site()
    start, end = site.feet(-40, 0, 0), site.feet(40, 0, 9)
    expected = PlanetGround(site.planet).path(start, end)
    monkeypatch.setattr(surface, "_MOST_FLOORS", 600)
    ground = PlanetGround(site.planet)
    assert np.array_equal(ground.path(start, end), expected)
    site.planet.fill_sphere(expected[3], 3, "stone")
    assert not ground.is_clear(expected)


def test_nothing_stale_is_kept_when_threads_survey_during_edits():
    planet, center = flat_planet(150), unit((1, 1, 0)) * 150
    ground, done = PlanetGround(planet), threading.Event()
    ends = ground.standing_places(center, 8, 1)

    def keep_asking(ask):
        while not done.is_set():
            ask()

    asks = lambda: ground.edges(center, 12), lambda: ground.path_distances(center, ends, 20)
    threads = [threading.Thread(target=keep_asking, args=[ask]) for ask in asks]
    for thread in threads:
        thread.start()
    roughen(planet, center, np.random.default_rng(5), 60)
    done.set()
    for thread in threads:
        thread.join()
    fresh = PlanetGround(planet)
    assert np.array_equal(ground.edges(center, 12), fresh.edges(center, 12))
    assert np.array_equal(ground.path_distances(center, ends, 20), fresh.path_distances(center, ends, 20))


def test_a_batch_of_rays_agrees_with_single_ones():
    planet, random = Planet(), np.random.default_rng(2)
    ground = PlanetGround(planet)
    origins = planet.spawn_point((1, 1, 1)) + random.uniform(-9, 9, (700, 3))
    directions, lengths = unit(random.normal(size=(700, 3))), random.uniform(0, 60, 700)
    hits = ground.cast(origins, directions, lengths)
    assert 200 < np.isfinite(hits.distances).sum() < 650
    for ray, (distance, normal, material, health) in enumerate(zip(*hits, strict=True)):
        hit = planet.raycast(origins[ray], directions[ray], lengths[ray])
        assert distance == pytest.approx(hit.distance if hit else math.inf)
        if hit:
            block = planet.library.types[planet.get_block(hit.address)]
            assert (ground.materials[material], health) == (block.material, block.toughness)
            assert normal == pytest.approx(hit.normal)


def test_bad_input_is_refused_and_empty_places_give_nothing():
    ground = PlanetGround(Planet(PlanetSettings(radius=16)))
    up, nothing = np.array([[0.0, 1, 0]]), np.empty((0, 3))
    for message, call in {
        "finite origin": lambda: ground.cast(up * math.nan, up, np.ones(1)),
        "each ray": lambda: ground.cast(up, up, np.ones(2)),
        "lengths must be an array of numbers": lambda: ground.cast(up, up, "abc"),
        "path must be an array of numbers": lambda: ground.is_clear([(0, 1, 0), (0, 1)]),
        "rows of three": lambda: ground.up_at(np.ones(4)),
        "radius": lambda: ground.edges((0, 16, 0), math.inf),
        "spacing": lambda: ground.standing_places((0, 16, 0), 5, 0),
        "start": lambda: ground.path((0, math.nan, 0), (0, 16, 0)),
        "limit": lambda: ground.path_distances((0, 16, 0), up, -1),
    }.items():
        with pytest.raises(BlockyPlanetError, match=message):
            call()
    assert len(ground.cast(nothing, nothing, np.empty(0)).distances) == 0
    assert len(ground.path_distances((0, 16, 0), nothing, 5)) == 0
    assert not ground.is_clear(up * math.nan)
    for point in (0, 0, 0), (0, 1e9, 0):
        assert ground.path(point, point) is None
        assert len(ground.edges(point, 3).starts) == len(ground.standing_places(point, 3, 1)) == 0
        assert ground.path_distances(point, np.array([point, up[0] * math.nan]), math.inf).min() == math.inf
