"""Bodies of other sizes than a human's, and ends that lie off the floor."""

import gc
import math
import weakref
from itertools import chain, pairwise

import numpy as np
import pytest

from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.colliders import Prop, PropSet
from blocky_planet.tactics.walking import PlanetGround, walkers
from core.tactics.test_walking import PLACES, length_of, roughen
from core.tactics.test_walking_props import Box
from core.tactics.walking_reference import Site, Walker, flat_planet, unit

DOG, MONSTER = Body(0.6, 0.25), Body(3, 0.8)


def closet(size=4):
    """A sealed room, whose floor runs from 0 to `size` each way."""
    site = Site()
    site.fill((-1, 0, -1), (size + 1, 4, size + 1))
    site.fill((0, 0, 0), (size, 3, size), "air")
    return site


def check_sweep(walker, path):
    body = walker.body
    for start, end in pairwise(path):
        first, last = np.linalg.norm([start, end], axis=1).round()
        assert -body.max_drop <= last - first <= body.step_height
        points = unit(np.linspace(start, end, 2 + int(math.dist(start, end) / 0.4))) * max(first, last)
        assert all(walker.fits(feet, body.radius - 0.06) for feet in (start, *points, end))


@pytest.mark.parametrize(
    ("width", "height", "passing"),
    [
        (1, 1, [DOG]),
        (1, 2, [DOG, HUMAN]),
        (1, 3, [DOG, HUMAN]),
        (2, 2, [DOG, HUMAN]),
        (2, 3, [DOG, HUMAN, MONSTER]),
    ],
)
def test_each_body_goes_through_the_doors_that_fit_it(width, height, passing):
    site = closet()
    ground, outside, inside = PlanetGround(site.planet), site.feet(-5, 0, 5), site.feet(3, 0, 3)
    assert all(ground.path(outside, inside, body) is None for body in (DOG, HUMAN, MONSTER))
    site.fill((-1, 0, 1), (-1, height - 1, width), "air")
    dogs = ground.path(outside, inside, DOG)
    for body in DOG, HUMAN, MONSTER:
        path = ground.path(outside, inside, body)
        assert (path is not None) == (body in passing)
        assert np.isfinite(ground.path_distances(outside, inside[None], 30, body)[0]) == (body in passing)
        assert ground.is_clear(path, body) if body in passing else not ground.is_clear(dogs, body)


@pytest.mark.parametrize("radius", [0.2, 0.45, 0.8, 1.4])
def test_steps_and_drops_are_those_of_the_body(radius):
    site = Site()
    ground = PlanetGround(site.planet)
    for height in 1, 2, 3, 4:
        site.fill((0, height - 1, 0), (4, height - 1, 4))
        foot, top = site.feet(-4, 0, 2), site.feet(2, height, 2)
        for most in 0.5, 1, 2, 3.9, 4:
            for ends, sizes in ((foot, top), {"step_height": most}), ((top, foot), {"max_drop": most}):
                body = Body(radius=radius, **sizes)
                path = ground.path(*ends, body)
                assert (path is not None) == (height <= most)
                if path is not None:
                    assert ground.is_clear(path, body)
                    assert not ground.is_clear(path, body._replace(**dict.fromkeys(sizes, height - 1)))


def test_a_flood_measures_the_deepest_drop():
    site = Site()
    site.fill((0, 0, 0), (0, 7, 0))
    top, ends = site.feet(0, 8, 0), np.array([site.feet(1, 0, 0), site.feet(3, 0, 0)])
    drop = math.dist(top, ends[0])
    walks = PlanetGround(site.planet).path_distances(top, ends, 30, Body(max_drop=8))
    assert walks == pytest.approx([drop, drop + math.dist(*ends)], abs=1e-3)


@pytest.mark.parametrize("level", [110, 111, 113, 150, 215])
@pytest.mark.parametrize("x", [112, 222])
def test_a_wide_body_needs_a_gap_of_its_own_width_on_blocks_of_any_width(level, x):
    """The passage runs along z. From x = 222 it straddles two sectors, and under 112 two shells."""
    planet, shell = flat_planet(level), 5 if level >= 112 else 4
    grid, ground, walker = planet.grid, PlanetGround(planet), Walker(planet)
    first = grid.address_of((2, shell, (x + 1) >> 5 - shell, level, 90 >> 5 - shell))
    planet.fill_sphere(walker.feet(first), 9, "stone")

    def dig(block, count, side):
        for _ in range(count):
            for part in chain(*walker.stack(block, 3)):
                planet.set_block(part, "air")
            yield block
            block = min(walker.beside(block), key=lambda other: -side @ walker.feet(other))

    across = unit(np.cross(walker.feet(first), (0, 0, 1)))
    row = [first]
    for count in 1, 2, 3:
        mouth = list(dig(row[-1], 18, unit(np.cross(across, walker.feet(first)))))[-1]
        walls = [
            grid.corners(block)[:4][np.argsort(grid.corners(block)[:4] @ across * sign)[:2]]
            for block, sign in ((row[0], 1), (row[-1], -1))
        ]
        middle = unit(np.mean(walls, axis=(0, 1))) * level
        width = sum(abs(unit(np.cross(*wall)) @ middle) for wall in walls)
        for radius, passes in (width / 2 - 0.08, True), (width / 2 + 0.02, False):
            body = Body(3, radius)
            if radius > 0.3:
                path = ground.path(walker.feet(mouth), middle, body)
                assert (path is not None) == passes, (count, width)
                assert not passes or ground.is_clear(path, body)
        row.append(max(walker.beside(row[-1]), key=lambda other: across @ walker.feet(other)))


@pytest.mark.parametrize("place", PLACES)
@pytest.mark.slow
def test_a_wide_body_touches_no_block_and_goes_wherever_there_is_room(place):
    level, direction, projection = PLACES[place]
    planet, center = flat_planet(level, projection=projection), unit(direction) * level
    ground, random = PlanetGround(planet), np.random.default_rng(level + 2)
    for body in Body(1.8, 0.45), MONSTER, Body(2, 1.3, step_height=2):
        roughen(planet, center, random, 14)
        walker, places = Walker(planet, body), ground.standing_places(center, 9, 0.5, body)
        for feet in random.choice(places, 40):
            assert walker.fits(feet, body.radius - 1e-3) and walker.is_floor(walker.floor_at(feet))
        paths = [ground.path(*random.choice(places, 2), body) for _ in range(60)]
        paths = [path for path in paths if path is not None]
        assert len(paths) > 30
        for path in paths[:3]:
            check_sweep(walker, path)
        for path in paths:
            assert ground.is_clear(path.astype(np.float32), body)
            for leg in range(1, len(path)):
                here = path[leg - 1] + (path[leg] - path[leg - 1]) * random.uniform()
                assert ground.is_clear(np.array([here, *path[leg:]]), body)

        roomy = {
            it for it in walker.floors_near(center, 5) if walker.fits(walker.feet(it), body.radius + 0.4)
        }
        for floor in sorted(roomy)[::3]:
            ends = [walker.feet(other) for other in walker.beside(floor) if other in roomy]
            assert (ground.path_distances(walker.feet(floor), np.array(ends), 5, body) < 1.7).all()


@pytest.mark.parametrize("radius", [32, 160])
def test_a_monster_crosses_wild_terraced_ground(radius):
    planet, random = Planet(PlanetSettings(radius=radius)), np.random.default_rng(radius)
    ground, reached = PlanetGround(planet), []
    for _ in range(8):
        center = planet.spawn_point(random.normal(size=3))
        places = ground.standing_places(center, 14, 1, MONSTER)
        start = places[np.linalg.norm(places - center, axis=1).argmin()]
        walks = np.isfinite([ground.path_distances(start, places, 40, body) for body in (HUMAN, MONSTER)])
        reached += walks[1, walks[0]].tolist()
    assert np.mean(reached) > 0.95


@pytest.mark.parametrize("level", [111, 128, 143])
def test_an_edit_in_the_next_chunk_is_noticed_as_far_as_a_body_reaches(level):
    planet, center = flat_planet(level), unit((0, 1, 1)) * level
    ground, random, body = PlanetGround(planet), np.random.default_rng(level), Body(4, 2, max_drop=5)
    ends = ground.standing_places(center, 6, 1)
    for _ in range(8):
        roughen(planet, center, random, 1)
        answers = [
            (it.standing_places(center, 9, 1, body), it.path_distances(ends[0], ends, 15, body))
            for it in (ground, PlanetGround(planet))
        ]
        assert all(map(np.array_equal, *answers))


def test_each_body_passes_the_props_that_leave_it_room():
    ground = PlanetGround(Site().planet)
    left, right, beam = (
        Box(-3.05, 0.5, (6, 3.5, 0.05)),
        Box(4.1, 0.5, (6, 3.5, 0.05)),
        Box(0.5, 0.5, (4, 2, 0.3)),
    )
    beam.prop = Prop(beam.prop.triangles + np.array([0, 0.9, 0]), convex=True)
    start, end = unit((0.52, 150, -4)) * 150, unit((0.52, 150, 5)) * 150
    for boxes, passing in ([left, right], [DOG, HUMAN]), ([left, right, beam], [DOG]):
        ground.props = PropSet([box.prop for box in boxes])
        for body in DOG, HUMAN, MONSTER:
            path = ground.path(start, end, body)
            assert (
                (length_of(path) < 9.5) == ground.is_clear(np.array([start, end]), body) == (body in passing)
            )
            assert ground.is_clear(path, body)
            assert (ground.path_distances(start, end[None], 40, body)[0] < 10) == (body in passing)
            assert min(left.gaps(np.linspace(*leg, 30)).min() for leg in pairwise(path)) > 0.8 * body.radius
            assert left.gaps(ground.standing_places(start, 9, 0.3, body)).min() > 0.9 * body.radius


def test_bodies_that_walk_alike_share_a_survey_and_few_are_kept(monkeypatch):
    site = Site()
    ground, feet = PlanetGround(site.planet), site.feet(0, 0, 0)
    of = ground._walkers.of
    assert of(Body(np.float32(1.75), np.float32(0.3), 1.0, 1.4, 3.5, 1)) is of(HUMAN)
    assert of(Body(2.9, 0.78)) is of(MONSTER) is not of(DOG)
    monkeypatch.setattr(walkers, "_MOST_GAITS", 5)
    kept = weakref.WeakSet()
    for height, most_floors, left in (1, 10**6, 5), (2, 1100, 2):
        monkeypatch.setattr(walkers, "_MOST_FLOORS", most_floors)
        for step in range(8):
            body = Body(height, 0.35 + step / 20)
            assert ground.path(feet, site.feet(3, 0, 0), body) is not None
            kept.add(of(body).surface)
        gc.collect()
        assert 0 < len(kept) <= left


@pytest.mark.parametrize(
    ("body", "cause"),
    [
        (Body(radius=3.1), "radius .* to 3"),
        (Body(9), "height"),
        (Body(max_drop=math.nan), "max_drop"),
        (2, "Body"),
    ],
)
def test_a_body_past_the_limits_is_refused(body, cause):
    ground, feet = PlanetGround(flat_planet(16, radius=16)), np.array([[0.0, 16, 0]])
    for call in (
        lambda: ground.path(feet[0], feet[0], body),
        lambda: ground.path_distances(feet[0], feet, 5, body),
        lambda: ground.standing_places(feet[0], 5, 1, body),
        lambda: ground.is_clear(feet, body),
    ):
        with pytest.raises(BlockyPlanetError, match=cause):
            call()


def test_the_largest_body_walks_on_the_smallest_planet():
    ground, body = PlanetGround(flat_planet(16, radius=16)), Body(8, 3, 8, 4, 8)
    assert ground.is_clear(ground.path((0, 16, 0), unit((1, -1, 1)) * 16, body), body)


@pytest.mark.parametrize("body", [HUMAN, MONSTER])
def test_an_end_in_a_sealed_room_is_not_reached_through_its_walls(body):
    site, random = closet(0), np.random.default_rng(4)
    site.fill((0, 1, 0), (0, 1, 0))  # No floor is left in it, but a hole below and a shaft above.
    ground, start = PlanetGround(site.planet), site.feet(-4, 0, 0)
    ends = np.array([site.feet(0, y, 0) for y in (0, 2, 3) * 20])
    # Some lie a little way into its walls.
    ends += random.uniform((-0.6, 0, -0.6), (0.6, 0.4, 0.6), ends.shape)
    ends = ends[(np.linalg.norm(ends, axis=1) < 151) | (body is MONSTER)]
    assert np.isinf(ground.path_distances(start, ends, 30, body)).all()
    assert all(ground.path(start, end, body) is None for end in ends[::4])
    # From outside, the same depth into a wall still leads to the floor before it.
    outside = site.feet(-1, 0, 0) + np.array([-0.4, 0.2, 0])
    assert ground.path_distances(start, outside[None], 30, body)[0] < 4


def test_an_end_between_two_props_is_not_reached_through_either():
    walls = [Box(0, z, (12, 3, 0.05)) for z in (0.2, 0.7)]
    ground, end = PlanetGround(Site().planet, PropSet([wall.prop for wall in walls])), (0.3, 150.1, 0.45)
    for start in walls[0].beside(0, -3), walls[1].beside(0, 3):
        assert ground.path(start, end) is None
        assert ground.path_distances(start, np.array([end]), 30)[0] == math.inf
