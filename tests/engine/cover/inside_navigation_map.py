"""A CoverMap on a whole navigation map, against Godot's own navigation and shape casts."""

import itertools
import math

import numpy as np
import pytest

from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.resources.npc_profile import NpcProfile, body_of
from blocky_planet.tactics.stops import stops_of
from godot import (
    AABB,
    BoxMesh,
    CapsuleShape3D,
    CharacterBody3D,
    CSGBox3D,
    CylinderShape3D,
    GridMap,
    MeshInstance3D,
    MeshLibrary,
    NavigationAgent3D,
    NavigationLink3D,
    NavigationMesh,
    NavigationRegion3D,
    NavigationServer3D,
    Node3D,
    PackedFloat64Array,
    PackedInt32Array,
    PackedVector3Array,
    PhysicsShapeQueryParameters3D,
    Transform3D,
    Vector3,
    Vector3i,
)

from .levels import add_body, add_box, at, bake_navigation, made

MONSTER = {"height": 3.0, "radius": 0.8, "crouch_height": 2.0}
DOG = {"height": 0.6, "radius": 0.2, "crouch_height": 0.4}


def add_floor(stage, width=20, place=Transform3D.IDENTITY, **properties):
    NavigationServer3D.map_set_up(stage.get_world_3d().navigation_map, Vector3.UP)
    region = stage.add(NavigationRegion3D(), transform=place, **properties)
    add_box(region, (width, 1, width), at(0, -0.5, 0))
    return region


def add_yard(stage, place=Transform3D.IDENTITY, **properties):
    """A floor with one wall across its middle."""
    region = add_floor(stage, place=place, **properties)
    add_box(region, (6, 2.5, 0.5), at(0, 1.25, 0))
    bake_navigation(region)
    return region


def add_square(stage, x, y=0.0, z=0.0, **properties):
    """A mesh of one polygon, 4 m wide."""
    corners = [Vector3(-2, 0, -2), Vector3(2, 0, -2), Vector3(2, 0, 2), Vector3(-2, 0, 2)]
    mesh = made(NavigationMesh, vertices=PackedVector3Array(corners))
    mesh.add_polygon(PackedInt32Array([0, 1, 2, 3]))
    return stage.add(NavigationRegion3D(), navigation_mesh=mesh, position=Vector3(x, y, z), **properties)


async def settle(stage, cover_map):
    """Godot too takes a few frames to see a change."""
    for _ in range(2):
        frames = itertools.count()
        await stage.until(lambda frames=frames: next(frames) > 6 and not cover_map.is_busy(), pause_ms=3)


def godot_walks(stage, start, end, layers=2**32 - 1, within=0.3):
    navigation_map = stage.get_world_3d().navigation_map
    path = list(NavigationServer3D.map_get_path(navigation_map, start, end, True, layers))
    return bool(path) and all(
        (found - wanted).slide(Vector3.UP).length() < within and abs(found.y - wanted.y) < 1.2
        for found, wanted in ((path[0], start), (path[-1], end))
    )


def ids_near(cover_map, place, radius=9):
    return {it["id"] for it in cover_map.get_points() if it["position"].distance_to(Vector3(*place)) < radius}


def path_of(cover_map, start, end, **sizes):
    path = cover_map.find_path(Vector3(*start), Vector3(*end), made(NpcProfile, **sizes))
    assert not len(path) or cover_map.is_path_clear(path, made(NpcProfile, **sizes))
    return np.asarray(path).reshape(-1, 3)


async def test_regions_and_links_join_where_godots_do(stage):
    add_box(stage, (1, 2, 1), at(0, 1, 0))
    places = [(0, 0, 0), (4, 0, 0), (8.2, 0.1, 1), (12.6, 0, 1), (16.6, 0, 2), (16.6, 0, -2), (4, 0.4, 4)]
    places += [(0, 5, -9), (9, 0, -9), (18, 0, -9)]
    regions = [add_square(stage, *place) for place in places]
    regions[4].use_edge_connections = False
    regions[1].navigation_layers = 3
    regions[2].navigation_layers = 2
    ways = [((0, 5, -7.5), (-1, 0, -1.7), False, 1), ((1, 5, -9), (8, 0, -9), True, 2)]
    ways += [((10, 0, -9), (14.5, 0, -9), True, 1), ((13, 0, 1), (17, 0, -8), True, 1)]
    links = [
        stage.add(
            NavigationLink3D(), start_position=a, end_position=b, bidirectional=both, navigation_layers=bits
        )
        for a, b, both, bits in ways
    ]
    cover_map, seen = stage.add(CoverMap()), set()
    spots = [Vector3(*place) + Vector3(1.4, 0, 1.4) for place in places]
    for change in (
        lambda: None,
        lambda: setattr(links[3], "enabled", False),
        lambda: setattr(regions[3], "position", Vector3(12.4, 0, 1)),
        lambda: setattr(links[0], "bidirectional", True),
        lambda: setattr(regions[1], "enabled", False),
    ):
        change()
        await settle(stage, cover_map)
        answers = []
        for layers, (start, end) in itertools.product((1, 3), itertools.permutations(spots, 2)):
            profile = made(NpcProfile, navigation_layers=layers)
            (length,) = cover_map.ground.path_distances(
                tuple(start), np.array([tuple(end)]), 99, body_of(profile)
            )
            answers.append(godot_walks(stage, start, end, layers))
            if godot_walks(stage, start, start, layers) and godot_walks(stage, end, end, layers):
                assert np.isfinite(length) == answers[-1], (start, end, layers)
            if answers[-1]:
                path = cover_map.find_path(start, end, profile)
                assert cover_map.is_path_clear(path, profile)
                assert np.linalg.norm(np.diff(path, axis=0), axis=1).sum() == pytest.approx(length, abs=0.05)
        seen.add(tuple(answers))
    assert len(seen) == 5, "each change must matter"
    jump = cover_map.find_path(spots[7], spots[0])
    assert cover_map.is_path_clear(jump)
    links[0].free()
    await settle(stage, cover_map)
    assert not cover_map.is_path_clear(jump)


async def test_regions_stream_in_and_out_and_other_cover_keeps_its_ids(stage):
    first = add_yard(stage)
    cover_map = stage.add(CoverMap(), source=first)
    npc, lost = stage.add(CoverEvaluator(), position=Vector3(40, 0, 4)), []
    npc.cover_lost.connect(lost.append)
    assert cover_map.is_busy() and not len(cover_map.store), "only a call that asks for points waits for them"
    home = ids_near(cover_map, (0, 0, 0))
    second, third = add_yard(stage, at(40, 0, 0, 0.4)), add_yard(stage, at(80, 0, 0))
    await settle(stage, cover_map)
    assert len(cover_map.store) == 3 * len(home) > 12 and ids_near(cover_map, (0, 0, 0)) == home
    held = next(it for it in cover_map.get_points() if it["id"] in ids_near(cover_map, (40, 0, 0)))
    assert npc.reserve(held)
    before = ids_near(cover_map, (40, 0, 0), 5)
    add_box(second, (1, 1, 1), at(7, 0.5, 7))
    second.navigation_mesh.clear()
    second.bake_navigation_mesh(True)
    await stage.until(lambda: not second.is_baking(), pause_ms=2)
    third.enabled = False
    first.free()
    await settle(stage, cover_map)
    assert before <= ids_near(cover_map, (40, 0, 0), 5)
    assert len(ids_near(cover_map, second.to_global(Vector3(7, 0, 7)), 2)) == 4
    assert not ids_near(cover_map, (0, 0, 0)) | ids_near(cover_map, (80, 0, 0)) and not lost
    assert npc.get_reserved()["position"].is_equal_approx(held["position"])
    third.enabled, third.position = True, Vector3(80, 0, 50)
    second.free()
    await settle(stage, cover_map)
    assert len(ids_near(cover_map, (80, 0, 50))) == len(cover_map.store) == len(home) and len(lost) == 1


async def test_a_scaled_region_has_its_cover_in_metres_and_takes_a_bake_in_its_own_units(stage):
    region = add_floor(stage, 10, at(3, 1, 2, 0.5).scaled_local(Vector3.ONE * 2))
    add_box(region, (3, 0.55, 0.4), at(0, 0.275, 0))
    bake_navigation(region, agent_radius=0.25, agent_max_climb=0.0)
    cover_map = stage.add(CoverMap(), source=region)
    hint = stage.add(CoverHint(), region, position=Vector3(0, 0, 0.45))
    assert cover_map.global_from_source.basis.get_scale().is_equal_approx(Vector3.ONE)
    assert cover_map.bake() > 4
    points = cover_map.get_points()
    assert all(it["height"] == pytest.approx(1.1, abs=0.1) for it in points)
    assert [it["position"].distance_to(hint.global_position) < 0.05 for it in points if it["hinted"]] == [
        True
    ]
    baked = cover_map.baked
    cover_map.free()
    baked.in_metres = False
    for name in "position", "peek_left", "peek_right", "height":
        baked.columns[name] = PackedFloat64Array(np.asarray(baked.columns[name]) / 2)
    again = stage.add(CoverMap(), source=region, baked=baked).get_points()
    for point in points:
        assert min(point["position"].distance_to(it["position"]) for it in again) < 1e-3


async def test_levels_with_maps_of_their_own_stay_apart_and_an_npc_uses_the_one_that_it_is_on(stage):
    places = at(0, 0, 0), at(200, 0, 0, 0.3, Vector3.BACK), at(-200, 0, 0, 1.2, Vector3.BACK)
    maps = [stage.add(CoverMap(), add_yard(stage, place)) for place in places]
    npc = stage.add(CoverEvaluator())
    for cover_map, place in zip(maps, places, strict=True):
        assert len(ids_near(cover_map, place.origin)) == len(cover_map.get_points()) > 4
        npc.global_position = place * Vector3(0, 0, 4)
        assert npc.find_cover(place * Vector3(0, 0, -8))["up"].is_equal_approx(place.basis.y)


def add_mesh(stage, parent, size, place):
    return stage.add(MeshInstance3D(), parent, mesh=made(BoxMesh, size=Vector3(*size)), transform=place)


async def test_a_level_without_colliders_gets_cover_from_its_meshes_but_not_from_its_characters(stage):
    region = stage.add(NavigationRegion3D(), navigation_mesh=NavigationMesh())
    add_mesh(stage, region, (40, 1, 40), at(0, -0.5, 0))
    wall = add_mesh(stage, region, (4, 2, 1), at(-12, 1, 0))
    cart = add_mesh(stage, region, (4, 2, 1), at(-12, 1, 12))
    stage.add(CSGBox3D(), region, size=Vector3(4, 2, 1), position=Vector3(0, 1, 0))
    library = MeshLibrary()
    library.create_item(0)
    library.set_item_mesh(0, made(BoxMesh, size=Vector3.ONE * 2))
    stage.add(GridMap(), region, mesh_library=library).set_cell_item(Vector3i(6, 0, 0), 0)
    await stage.frames(2)
    stage.expect_error("Source geometry parsing for navigation mesh baking had to parse RenderingServer")
    region.bake_navigation_mesh(False)
    add_mesh(stage, stage.add(CharacterBody3D(), region), (2, 2, 2), at(0, 1, 12))
    walker = stage.add(Node3D(), region)
    stage.add(NavigationAgent3D(), walker)
    add_mesh(stage, walker, (2, 2, 2), at(12, 1, 12))
    add_mesh(stage, region, (2, 2, 2), at(0, 1, -12)).visible = False
    cover_map = stage.add(CoverMap(), region)
    counts = [len(ids_near(cover_map, (x, 0, z), 5)) for z in (0, 12) for x in (-12, 0, 12)]
    assert min(counts[:4]) >= 4 and sum(counts[:4]) == len(cover_map.get_points())
    assert all(abs(it["position"].y) < 0.01 for it in cover_map.get_points())
    cart.position += Vector3.RIGHT * 0.1
    wall.free()
    await settle(stage, cover_map)
    assert len(cover_map.get_points()) == sum(counts[1:3])


async def test_bare_meshes_among_colliders_are_decoration_and_a_bare_floor_gets_a_warning(stage):
    region = add_yard(stage)
    region.navigation_mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_BOTH
    add_mesh(stage, region, (2, 2, 2), at(6, 1, 6))
    cover_map = stage.add(CoverMap(), region)
    assert cover_map.get_points() and not ids_near(cover_map, (6, 0, 6), 3)
    region.free()
    region = add_floor(stage)
    add_box(region, (6, 2.5, 0.5), at(0, 1.25, 0), collision_layer=2)
    bake_navigation(region)
    stage.expect_error("'Bare' found nothing to hide behind.*collision_mask")
    await settle(stage, stage.add(CoverMap(), region, name="Bare"))


async def test_glass_and_leaves_are_told_by_layer(stage):
    region = add_yard(stage)
    cover_map = stage.add(CoverMap(), region)
    cover_map.bake()
    cover_map.see_through_layers, cover_map.shoot_through_layers = 2, 4
    assert not cover_map.runtime.is_bake_stale()
    for x, layers in (-6, 1 | 2), (0, 2), (6, 4), (9, 8):
        add_box(region, (2, 2, 0.2), at(x, 1, 6), collision_layer=layers)
    await settle(stage, cover_map)
    assert cover_map.runtime.is_bake_stale()
    assert [prop.stops for prop in cover_map.ground.props.props[2:]] == [
        stops_of(sight=False),
        stops_of(solid=False, sight=False),
        stops_of(solid=False, bullets=False),
    ]
    assert [len(path_of(cover_map, (x, 0, 4), (x, 0, 8))) > 2 for x in (-6, 0, 6)] == [True, False, False]


def touches_anything(stage, path, height, radius):
    """Sweeps a capsule along a path, high enough to clear a step."""
    capsule = made(CapsuleShape3D, radius=radius - 0.02, height=height - 0.32)
    space, cast = stage.get_world_3d().direct_space_state, made(PhysicsShapeQueryParameters3D, shape=capsule)
    for start, end in itertools.pairwise(path.tolist()):
        cast.transform = at(start[0], start[1] + height / 2 + 0.14, start[2])
        cast.motion = Vector3(*end) - Vector3(*start)
        if space.cast_motion(cast)[0] < 1:
            return True
    return False


async def test_a_monster_and_a_dog_share_a_mesh(stage):
    region = add_floor(stage, 40)
    # One wall has a narrow door at -10, a wide one under a beam at 0, and a gate at 12.
    for left, right in (-20, -10.75), (-9.25, -2), (2, 10.75), (13.25, 20):
        add_box(region, (right - left, 4, 0.5), at((left + right) / 2, 2, 0))
    add_box(region, (4, 0.5, 0.5), at(0, 2.45, 0))
    bake_navigation(region)
    cover_map = stage.add(CoverMap(), region)
    await settle(stage, cover_map)
    ground, monster = cover_map.ground, body_of(made(NpcProfile, **MONSTER))
    for x in -10, 0:
        start, end = (x, 0, -4), (x, 0, 4)
        assert godot_walks(stage, Vector3(*start), Vector3(*end))
        assert len(path_of(cover_map, start, end)) == len(path_of(cover_map, start, end, **DOG)) == 2
        assert not ground.is_clear(np.array([start, end]), monster)
        detour = path_of(cover_map, start, end, **MONSTER)
        assert detour[:, 0].max() > 11.5 and not touches_anything(stage, detour, 3.0, 0.8)
        lengths = ground.path_distances(start, np.array([end, (x, 0, 0)]), 99, monster)
        assert lengths == pytest.approx(
            [np.linalg.norm(np.diff(detour, axis=0), axis=1).sum(), np.inf], rel=0.05
        )
        assert (np.abs(detour[1:-1, 0] - 11.4) < 0.5).all(), "it turns only at the gate"
    assert len(ground.standing_places((0, 0, 0), 0.6, 0.5)) == 5
    assert not len(ground.standing_places((0, 0, 0), 0.6, 0.5, monster))
    add_box(region, (4, 0.5, 0.5), at(12, 2.8, 0))
    await settle(stage, cover_map)
    assert not len(path_of(cover_map, (12, 0, -4), (12, 0, 4), **MONSTER))
    assert len(path_of(cover_map, (12, 0, -4), (12, 0, 4))) == 2


async def test_steps_that_are_too_high_are_refused_but_slopes_are_not(stage):
    region = add_floor(stage, 40)
    add_box(region, (8, 2, 24), at(10, 1, 0))
    for step in range(10):
        add_box(region, (0.3, 0.2 * (step + 1), 4), at(3.15 + 0.3 * step, 0.1 * (step + 1), -8))
    add_box(region, (math.hypot(4, 2), 0.2, 4), at(4.05, 0.91, 8, math.atan2(2, 4), Vector3.BACK))
    bake_navigation(region)
    cover_map = stage.add(CoverMap(), region)
    foot, top = (-2, 0, -8), (10, 2, -8)

    def takes_the_stairs(start, end, **sizes):
        path = path_of(cover_map, start, end, **sizes)
        assert np.allclose(path[[0, -1]], [start, end], atol=0.01)
        return path[:, 2].max() < -5

    for sizes in {}, MONSTER, {"step_height": 0.2, "max_drop": 0.2}:
        assert takes_the_stairs(foot, top, **sizes) and takes_the_stairs(top, foot, **sizes)
    assert not takes_the_stairs(foot, top, step_height=0.1) and takes_the_stairs(top, foot, step_height=0.1)
    assert takes_the_stairs(foot, top, max_drop=0.1) and not takes_the_stairs(top, foot, max_drop=0.1)
    assert not cover_map.is_path_clear(path_of(cover_map, foot, top), made(NpcProfile, step_height=0.1))


async def test_on_baked_chunks_a_human_goes_where_godot_does_and_a_monster_touches_nothing(stage):
    random, level = np.random.default_rng(0), stage.add(Node3D())
    level.add_to_group("clutter")
    add_box(level, (32, 1, 32), at(0, -0.5, 0))
    for x, z, turn, length, height in random.uniform(
        (-15, -15, 0, 1, 1), (15, 15, 6, 9, 4), (26, 5)
    ).tolist():
        add_box(level, (length, height, 0.2 + 3 * (length < 3)), at(x, height / 2, z, turn))
    for x, z, height in random.uniform((-15, -15, 1.9), (15, 15, 3.4), (6, 3)).tolist():
        add_box(level, (5, 0.3, 1), at(x, height + 0.15, z, x))
        add_body(level, made(CylinderShape3D, radius=0.4, height=3.0), at(z, 1.5, x))
    for x, z in itertools.product((-18, -2), repeat=2):
        bake_navigation(
            stage.add(NavigationRegion3D()),
            geometry_source_geometry_mode=NavigationMesh.SOURCE_GEOMETRY_GROUPS_WITH_CHILDREN,
            geometry_source_group_name="clutter",
            filter_baking_aabb=AABB(Vector3(x, -2, z), Vector3(20, 8, 20)),
            border_size=2.0,
        )
    cover_map = stage.add(CoverMap())
    await settle(stage, cover_map)
    ground, agreed, walked = cover_map.ground, [], 0
    places = ground.standing_places((0, 0, 0), 30, 0.5)
    for start in random.choice(places, 12):
        ends = random.choice(places, 25)
        for end, length in zip(ends, ground.path_distances(start, ends, 200), strict=True):
            lifted = Vector3(*start) + Vector3.UP * 0.3, Vector3(*end) + Vector3.UP * 0.3
            agreed.append(np.isfinite(length) == godot_walks(stage, *lifted))
    assert np.mean(agreed) >= 0.99
    for start, end in random.choice(
        ground.standing_places((0, 0, 0), 30, 0.5, body_of(made(NpcProfile, **MONSTER))), (60, 2)
    ):
        path = path_of(cover_map, start, end, **MONSTER)
        assert not touches_anything(stage, path, 3.0, 0.8)
        walked += len(path) > 2
    assert walked > 15
