"""A level's props and ground, against slow references."""

import heapq
import itertools
import math
import threading
import time

import numpy as np
import pytest

from blocky_planet import BlockyPlanetError
from blocky_planet.tactics import body
from blocky_planet.tactics.colliders import Prop, PropSet, shapes
from blocky_planet.tactics.generation.level_watcher import LevelWatcher
from blocky_planet.tactics.generation.space import region_centers
from blocky_planet.tactics.navmesh import LevelGround, Link, Navigation, Region

UP = (0.0, 1.0, 0.0)


def random_turn(random):
    axes = np.linalg.qr(random.normal(size=(3, 3)))[0]
    return axes * np.linalg.det(axes)


def random_directions(random, count):
    directions = random.normal(size=(count, 3))
    return directions / np.linalg.norm(directions, axis=1, keepdims=True)


def block(size, center, **options):
    return Prop(shapes.box(size) + center, convex=True, **options)


def square(half, height=0.0):
    return np.array(
        [(-half, height, -half), (half, height, -half), (half, height, half), (-half, height, half)]
    )


def yard(*props, half=15):
    """The mesh floats, as a baked one does."""
    floor = block((2 * half + 2, 1, 2 * half + 2), (0, -0.5, 0))
    return LevelGround(square(half, 0.4), [range(4)], UP, PropSet([floor, *props]))


def slow_reach(triangles, origin, direction):
    """Against one convex solid, by solving for where the ray meets each triangle."""
    sides = triangles[:, 1:] - triangles[:, :1]
    if (np.sum(np.cross(sides[:, 0], sides[:, 1]) * (origin - triangles[:, 0]), axis=1) < 0).all():
        return 0.0
    systems = np.stack([sides[:, 0], sides[:, 1], np.broadcast_to(-direction, (len(sides), 3))], axis=2)
    u, v, reach = np.linalg.solve(systems, (origin - triangles[:, 0])[..., None])[..., 0].T
    return reach[(u >= 0) & (v >= 0) & (u + v <= 1) & (reach >= 0)].min(initial=np.inf)


def test_rays_match_a_brute_force_search():
    random = np.random.default_rng(0)
    solids = [
        shapes.box((1, 2, 3)),
        shapes.cylinder(1, 2),
        shapes.convex_hull(random.normal(size=(20, 3))),
    ] * 5
    solids = [solid @ random_turn(random) + random.uniform(-4, 4, 3) for solid in solids]
    props = PropSet(Prop(solid, f"kind {index}", index) for index, solid in enumerate(solids))
    rays = random.uniform(-5, 5, (400, 3)), random_directions(random, 400), random.uniform(0, 12, 400)
    hits = props.cast(*rays)
    for origin, direction, length, distance, normal, material, health in zip(*rays, *hits, strict=True):
        reaches = [slow_reach(prop.triangles, origin, direction) for prop in props.props]
        assert distance == pytest.approx(min(reaches) if min(reaches) <= length else np.inf)
        if 0 < distance < np.inf:
            assert health == np.argmin(reaches) and props.materials[material] == f"kind {health:.0f}"
            assert normal @ direction < 0 and normal @ normal == pytest.approx(1)
    assert (hits.distances == 0).sum() > 10 and 100 < np.isinf(hits.distances).sum() < 300


def test_no_ray_slips_through_a_seam():
    sheet = PropSet([Prop(shapes.height_map(np.zeros((9, 9))))])
    origins = np.array([(x / 2, 1.0, z / 2) for x in range(-8, 9) for z in range(-8, 9)])
    hits = sheet.cast(
        origins, np.broadcast_to((0.0, -1.0, 0.0), origins.shape), np.full(len(origins), np.inf)
    )
    assert np.allclose(hits.distances, 1)


@pytest.mark.parametrize("seed", range(4))
def test_a_hull_is_closed_and_holds_every_point_even_of_a_lattice(seed):
    points = np.random.default_rng(seed).integers(0, 4, (60, 3)).astype(float)
    hull = shapes.convex_hull(points)
    normals = np.cross(hull[:, 1] - hull[:, 0], hull[:, 2] - hull[:, 0])
    assert np.allclose(normals.sum(axis=0), 0) and len(hull) >= 4
    assert (points @ normals.T <= (normals * hull[:, 0]).sum(axis=1) + 1e-9).all()
    assert not len(shapes.convex_hull(points * (1, 0, 1)))


def test_an_npc_is_obstructed_within_its_radius_of_a_box_turned_any_way():
    random = np.random.default_rng(2)
    turn, feet = random_turn(random), random.uniform(-2, 2, (500, 3)) * (1, 0, 1)
    props = PropSet([Prop((shapes.box((2, 4, 2)) + UP) @ turn), Prop((shapes.box((9, 2, 9)) - UP) @ turn)])
    gaps = np.linalg.norm(np.maximum(np.abs(feet) - 1, 0), axis=1)
    assert (props.obstruct(feet @ turn, np.tile(UP @ turn, (500, 1))) == (gaps < body.RADIUS)).all()


def shortest_walk(start, end, rectangles):
    """Dijkstra over the corners that see each other. A rectangle is its lowest and highest corner."""
    corners = [
        corner for low, high in rectangles for corner in itertools.product(*zip(low, high, strict=True))
    ]
    places = np.array([start, end, *corners])
    heap, done = [(0.0, 0)], set()
    while heap[0][1] != 1:
        cost, index = heapq.heappop(heap)
        if index not in done:
            done.add(index)
            for other, place in enumerate(places):
                if other not in done and not crosses(places[index], place, rectangles):
                    heapq.heappush(heap, (cost + math.dist(places[index], place), other))
    return heap[0][0]


def crosses(start, end, rectangles):
    with np.errstate(divide="ignore"):
        shares = (rectangles + np.array([[1e-6], [-1e-6]]) - start) / (end - start)
    return (shares.min(axis=1).max(axis=1).clip(0) < shares.max(axis=1).min(axis=1).clip(None, 1)).any()


@pytest.mark.parametrize("seed", range(5))
def test_walks_among_crates_are_clear_and_nearly_the_shortest_with_any_up(seed):
    random = np.random.default_rng(seed)
    centers, sizes, turn = (
        random.uniform(-10, 10, (12, 2)),
        random.uniform(1, 5, (12, 2)),
        random_turn(random),
    )
    crates = [
        shapes.box((w, 2, d)) + np.array([x, 1, z]) for (x, z), (w, d) in zip(centers, sizes, strict=True)
    ]
    props = PropSet(Prop(crate @ turn, convex=True) for crate in crates)
    ground = LevelGround(square(15) @ turn, [range(4)], UP @ turn, props)
    rectangles = np.stack([centers - sizes / 2 - 0.45, centers + sizes / 2 + 0.45], axis=1)
    start = np.array([-14.0, 0, random.uniform(-14, 14)])
    ends = np.column_stack([np.full(8, 14.0), np.zeros(8), random.uniform(-14, 14, 8)])
    flooded = ground.path_distances(start @ turn, ends @ turn, 100)
    for end, distance in zip(ends, flooded, strict=True):
        path = ground.path(start @ turn, end @ turn) @ turn.T
        assert np.allclose(path[[0, -1]], [start, end]) and np.allclose(path[:, 1], 0)
        assert not any(crosses(*leg, rectangles) for leg in itertools.pairwise(path[:, ::2]))
        best = shortest_walk(start[::2], end[::2], rectangles)
        for length in distance, np.linalg.norm(np.diff(path, axis=0), axis=1).sum():
            assert best - 1e-6 <= length <= best * 1.04
    limit = np.median(flooded)
    limited = ground.path_distances(start @ turn, ends @ turn, limit)
    assert np.allclose(limited, np.where(flooded <= limit, flooded, np.inf))


def test_walks_over_a_grid_of_squares_are_straight_even_from_corner_to_corner():
    vertices = np.array([(x, 0.0, z) for x in range(9) for z in range(9)])
    squares = [(at, at + 1, at + 10, at + 9) for at in range(71) if at % 9 < 8]
    ground = LevelGround(vertices, squares, UP)
    for start in vertices[::7]:
        distances = ground.path_distances(start, vertices, 50)
        assert np.allclose(distances, np.linalg.norm(vertices - start, axis=1), rtol=0.02, atol=1e-6)
    assert np.linalg.norm(np.subtract(*ground.edges((0, 0, 0), math.inf)), axis=1).sum() == pytest.approx(32)


def test_edges_follow_a_prop_as_it_comes_and_goes():
    ground = yard()
    bare = ground.props
    assert not len(ground.edges((0, 0, 0), 6).starts)
    ground.props = PropSet([*bare.props, block((4, 1, 2), (0, 0.5, 0))])
    starts, ends = ground.edges((0, 0, 0), 6)
    assert np.linalg.norm(ends - starts, axis=1).sum() == pytest.approx(12 + 8 * 0.45)
    assert np.allclose(starts[:, 1], 0) and (np.sum(np.cross(ends - starts, UP) * starts, axis=1) < 0).all()
    ground.props = bare
    assert not len(ground.edges((0, 0, 0), 6).starts)


def test_a_hollow_prop_keeps_its_inside_and_its_doorway():
    walls = [((8, 2, 0.2), (0, 1, 4)), ((8, 2, 0.2), (0, 1, -4)), ((0.2, 2, 8), (4, 1, 0))]
    ground = yard(Prop(np.concatenate([shapes.box(size) + center for size, center in walls])))
    assert ground.path((8, 0, 0), (2, 0, 0))[:, 0].min() < -4


def test_floors_are_apart_and_one_goes_with_its_collider():
    balcony = block((6, 0.2, 6), (0, 2.9, 0))
    floor = block((22, 1, 22), (0, -0.5, 0))
    vertices = np.concatenate([square(10, 0.4), square(2.5, 3.4)])
    ground = LevelGround(vertices, [range(4), range(4, 8)], UP, PropSet([floor, balcony]))
    assert ground.path((0, 0, 0), (0, 3, 0)) is None and ground.path((0, 0, 0), (13, 0, 0)) is None
    heights = ground.standing_places((0, 0, 0), 50, 1)[:, 1].round(6)
    assert ((heights == 0).sum(), (heights == 3).sum(), len(heights)) == (441, 25, 466)
    stroll = ground.path((-2, 3, 0), (2, 3, 0))
    assert ground.is_clear(stroll)
    ground.props = PropSet([floor])
    assert len(ground.standing_places((0, 0, 0), 50, 1)) == 441 and not ground.is_clear(stroll)


def test_a_level_that_is_all_covered_has_nowhere_to_go():
    ground = yard(block((9, 2, 9), (0, 1, 0)), half=4.6)
    assert ground.path((0, 0, 0), (1, 0, 0)) is None
    assert not len(ground.edges((0, 0, 0), math.inf).starts) + len(ground.standing_places((0, 0, 0), 9, 1))


@pytest.mark.parametrize(
    ("prop", "end", "is_reached"),
    [
        (None, (4.7, 0, 0), True),
        (None, (4.8, 0, 0), False),
        (block((0.2, 3, 9), (4.9, 1.5, 0)), (4.7, 0, 0), True),
        (block((0.02, 3, 9), (4.3, 1.5, 0)), (4.7, 0, 0), False),
        (block((0.03, 1, 0.05), (4.3, 0.5, 0.06)), (4.7, 0, 0), False),
        (block((2, 0.2, 9), (5.4, 0.1, 0)), (4.7, 0.2, 0), True),
        (block((2, 0.6, 9), (5.4, 0.3, 0)), (4.7, 0.6, 0), False),
        (block((2, 0.6, 9), (5.4, -0.9, 0)), (0, 0, 0), True),
        (block((2, 0.1, 2), (0, 1.9, 0)), (0, 1.95, 0), False),
    ],
)
def test_an_end_beside_the_mesh_counts_only_if_it_can_be_walked_to(prop, end, is_reached):
    props = PropSet([block((20, 1, 20), (0, -0.5, 0)), *([prop] if prop else [])])
    ground = LevelGround(square(4, 0.4), [range(4)], UP, props)
    (length,) = ground.path_distances((-2, 0, 0), np.array([end]), 50)
    assert length == pytest.approx(end[0] + 2 if is_reached else np.inf)


def test_an_end_below_a_ledge_is_not_reached_from_its_top():
    props = PropSet([block((20, 1, 20), (0, -1.1, 0)), block((8.6, 1, 8.6), (0, -0.5, 0))])
    ground = LevelGround(square(4, 0.4), [range(4)], UP, props)
    lengths = ground.path_distances((0, 0, 0), np.array([(4.2, 0, 0), (4.7, -0.6, 0)]), 50)
    assert lengths == pytest.approx([4.2, np.inf])


def test_the_edge_of_a_floor_with_no_thickness_is_a_step():
    sheet = Prop(shapes.height_map(np.full((5, 5), 0.2)))
    ground, dog = yard(sheet), body.Body(0.6, 0.2, 0.4, step_height=0.1)
    assert (
        ground.path((-5, 0, 0), (0, 0.2, 0)) is not None and ground.path((-5, 0, 0), (0, 0.2, 0), dog) is None
    )
    assert ground.is_clear(ground.path((0, 0.2, 0), (-5, 0, 0), dog), dog)
    assert np.abs(ground.path((-5, 0, 0), (5, 0, 0), dog)[:, 2]).max() == pytest.approx(2, abs=0.02)


def test_kept_standing_places_follow_the_props():
    random, ground = np.random.default_rng(3), yard()
    floor, crates = ground.props.props[0], []
    for x, z in random.uniform(-12, 12, (6, 2)):
        crates = [*crates[-1:], block((2, 1, 1), (x, 0.5, z))]
        ground.props = PropSet([floor, *crates])
        kept, fresh = (it.standing_places((1, 0, 2), 13, 0.5) for it in (ground, yard(*crates)))
        everything = yard(*crates).standing_places((0, 0, 0), math.inf, 0.5)
        assert np.array_equal(kept, fresh) and len(kept) > 1900
        assert len(kept) == (np.linalg.norm(everything - (1, 0, 2), axis=1) <= 13).sum()


def test_a_ladder_is_climbed_one_way_and_a_map_may_be_empty():
    regions = tuple(Region(square(3, height), [range(4)]) for height in (0, 5))
    ground = LevelGround.of_map(Navigation(regions, (Link((2, 0, 2), (2, 5, 2), is_two_way=False),)), UP)
    up = ground.path((-1, 0, 2), (2, 5, -2))
    assert np.allclose(up, [(-1, 0, 2), (2, 0, 2), (2, 5, 2), (2, 5, -2)])
    assert ground.is_clear(up) and not ground.is_clear(up[::-1]) and ground.path(up[-1], up[0]) is None
    ground.navigation = Navigation()
    assert ground.path(up[0], up[1]) is None and not len(ground.standing_places((0, 0, 0), 9, 1))


def test_a_watched_level_is_rebuilt_on_a_worker_and_only_what_changed_is_reported():
    near, far = (Region(square(4) + np.array([x, 0, 0]), [range(4)]) for x in (0, 200))
    ground = LevelGround.of_map(Navigation((near,)), UP)
    watcher = LevelWatcher(ground, is_known=False)
    assert np.abs(region_centers(watcher.wait())).max() < 16
    patch, asked = ground.current_surface().patches[0], threading.Event()
    # The worker cannot start while another thread holds the lock.
    holder = threading.Thread(target=lambda: (asked.wait(20), ground._lock.release()))
    ground._lock.acquire()
    holder.start()
    ground.navigation = Navigation((near, far))
    assert not len(watcher.poll()) and watcher.is_busy
    assert ground.path_distances((0, 0, 0), np.array([(3.0, 0, 0)]), 9) == pytest.approx([3])
    assert len(ground.path((0, 0, 0), (3, 0, 0))) == 2 and holder.is_alive()
    asked.set()
    holder.join()
    assert np.abs(region_centers(watcher.wait()) - (200, 0, 0)).max() < 24
    assert ground.current_surface().patches[0] is patch and not watcher.is_busy
    watcher.close()


def test_a_worker_fits_the_mesh_to_each_body_and_a_blocked_path_is_never_given():
    ground, monster, ends = yard(), body.Body(3.0, 0.8), np.array([(5.0, 0, 0)])
    watcher = LevelWatcher(ground, is_known=True)

    def settle():
        while len(watcher.poll()) or watcher.is_busy:
            time.sleep(0.001)

    watcher.expect(monster)
    settle()
    assert monster in ground.current_surface().walks
    for side, others in (1, ground.props.props), (2, ground.props.props):
        before = ground.path_distances((-5, 0, 0), ends, 50, monster)
        ground.props = PropSet([*others, block((1, 2, 4 * side), (0, 1, 0))])
        ground.current_surface()
        assert ground.path_distances((-5, 0, 0), ends, 50, monster) == before
        if side == 1:
            assert np.abs(ground.path((-5, 0, 0), ends[0], monster)[:, 2]).max() == pytest.approx(2.8)
        settle()
        assert ground.path_distances((-5, 0, 0), ends, 50, monster) > before + 1
    watcher.close()


@pytest.mark.parametrize(
    ("vertices", "polygon", "cause"),
    [
        (square(1), (0, 1, 7), "no vertex 7"),
        (square(1), (0, 1, 1), "nothing to stand on"),
        (square(np.nan), (0, 1, 2), "not finite"),
    ],
)
def test_a_broken_mesh_is_refused(vertices, polygon, cause):
    with pytest.raises(BlockyPlanetError, match=cause):
        LevelGround(vertices, [polygon], UP)
