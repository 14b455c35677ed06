"""An NpcNavigator's orders and signals."""

import math

import pytest

from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.nodes.npc_navigator import NpcNavigator
from blocky_planet import BlockyPlanetError
from godot import (
    Curve3D,
    Marker3D,
    NavigationMesh,
    NavigationRegion3D,
    Node,
    Node3D,
    PackedInt32Array,
    PackedVector3Array,
    Path3D,
    Vector2,
    Vector3,
)

from ..character.props import heard
from .navigators import add_walker, finish, flat, globe, miss, place_of, play, point


async def take_orders(site):
    site.build((8, 4, 2), (0, 2, 0))
    # The order comes before there is a map.
    npc = add_walker(site, 0, 5, target_position=point(site, 0.3, -5.2), debug_draw=True)
    finished, reached, paths = map(heard, (npc.navigation_finished, npc.target_reached, npc.path_changed))
    assert not npc.is_navigation_finished()
    await site.finish()
    await play(site, 5, lambda: paths)
    assert len(npc.get_current_navigation_path()) > 2 and npc.is_target_reachable()
    assert npc.get_final_position().distance_to(point(site, 0.3, -5.2)) < 0.1
    await play(site, 0.3)
    assert npc.get_desired_velocity().length() == pytest.approx(4.5, abs=0.01)
    assert npc.get_desired_facing().dot(npc.get_desired_velocity().normalized()) > 0.99
    assert await finish(site, npc) < 4.5
    await play(site, 0.3)
    assert miss(site, npc, 0.3, -5.2) < 0.02 and npc.is_target_reached() and npc.distance_to_target() < 0.1
    assert (len(finished), len(reached), len(paths)) == (1, 1, 1)

    npc.crouching = True
    npc.step_to(point(site, 1.2, -5.2))
    assert await finish(site, npc) < 1
    await play(site, 0.2)
    assert miss(site, npc, 1.2, -5.2) < 0.02 and npc.get_parent().is_crouched() and len(paths) == 1

    npc.crouching, npc.running = False, True
    npc.go_to(point(site, 12, -5), [point(site, 0, 8)])
    await play(site, 2, lambda: npc.get_parent().velocity.length() > 7.9)
    npc.stop()
    await play(site, 0.3)
    assert npc.is_navigation_finished() and not npc.is_target_reached() and len(finished) == 2
    # With no order, the body is its own script's again.
    start, npc.get_parent().move_input = place_of(site, npc), Vector2(0, -1)
    await play(site, 0.5)
    assert place_of(site, npc).distance_to(start) > 1.5


async def test_it_goes_round_a_wall_and_arrives_exactly_on_a_level(stage):
    await take_orders(flat(stage))


async def test_it_goes_round_a_wall_and_arrives_exactly_on_a_planet(stage):
    await take_orders(globe(stage))


async def test_it_follows_a_node_and_a_position_that_is_set_in_every_frame(stage):
    site = flat(stage)
    await site.finish()
    leader, marker = add_walker(site, 0, 0), stage.add(Marker3D(), site.root)
    dog, cat = (
        add_walker(site, -4, 3, target=leader.get_parent()),
        add_walker(site, -4, -3, target_desired_distance=2.0),
    )
    paths = heard(dog.path_changed), heard(cat.path_changed)
    leader.go_to(Vector3(16, 0, 0))

    def has_caught_up():
        cat.target_position = leader.get_parent().position
        return (
            all(it.is_navigation_finished() for it in (leader, dog, cat)) and dog.distance_to_target() < 1.6
        )

    assert await play(site, 10, has_caught_up) < 6
    assert dog.distance_to_target() > 0.6 and 1.5 < cat.distance_to_target() < 2.6
    assert max(map(len, paths)) < 20
    counts = list(map(len, paths))
    for _ in range(30):
        assert has_caught_up()
        await play(site, 1 / 60)
    assert list(map(len, paths)) == counts

    marker.position, dog.target = Vector3(10, 0, 6), marker
    await finish(site, dog)
    marker.position = Vector3(6, 0, 6)
    await play(site, 0.5)
    finished = heard(dog.navigation_finished)
    marker.free()
    await play(site, 5, lambda: finished)
    assert miss(site, dog, 6, 6) < 0.02


async def test_it_patrols_until_it_gets_an_order(stage):
    site, stops = flat(stage), [Vector3(0, 0, 0), Vector3(4, 0, 0), Vector3(4, 0, 4)]
    await site.finish()
    markers, path = stage.add(Node3D(), site.root), stage.add(Path3D(), site.root, curve=Curve3D())
    for stop in stops:
        stage.add(Marker3D(), markers, position=stop)
        path.curve.add_point(stop + Vector3(-9, 0, 0))
    npc, visits = add_walker(site, 5, -1, patrol_route=markers, patrol_wait=0.2), []
    npc.target_reached.connect(lambda: visits.append(npc.get_parent().position.round()))
    await play(site, 12, lambda: len(visits) == 4)
    assert visits == [stops[1], stops[2], stops[0], stops[1]]
    npc.go_to(Vector3(-1, 0, 0))
    await finish(site, npc)
    await play(site, 0.5)
    assert miss(site, npc, -1, 0) < 0.02
    npc.resume_patrol()
    await play(site, 3, lambda: len(visits) == 6)
    npc.patrol_route = path
    await play(site, 5, lambda: len(visits) == 7)
    assert visits[5:] == [stops[0], Vector3(-5, 0, 0)]


async def test_an_order_outlasts_a_pause_a_new_parent_a_teleport_and_a_new_ground(stage):
    site = flat(stage)
    await site.finish()
    npc = add_walker(site, -12, 0)
    body, finished = npc.get_parent(), heard(npc.navigation_finished)
    npc.target_position = Vector3(8, 0, 0)
    await play(site, 3, lambda: body.position.x > -11)
    npc.process_mode = Node.PROCESS_MODE_DISABLED
    await play(site, 0.5)
    assert not body.velocity.x and not npc.get_desired_velocity()
    npc.process_mode = Node.PROCESS_MODE_INHERIT
    await play(site, 3, lambda: body.position.x > -9)
    body.reparent(stage.add(Node3D(), site.root))
    await play(site, 3, lambda: body.position.x > -7)
    body.teleport(Vector3(0, 0, 12))
    await play(site, 3, lambda: body.position.z < 10)
    site.map.collision_mask = 3
    await finish(site, npc)
    assert miss(site, npc, 8, 0) < 0.02 and len(finished) == 1

    # An answer to a signal may free the NPC.
    npc.target_reached.connect(lambda: body.get_parent().remove_child(body))
    npc.target_position = Vector3(7, 0, 0)
    await play(site, 3, lambda: not body.is_inside_tree())
    await play(site, 0.1)
    body.free()


async def test_bad_input_and_warnings(stage):
    site = flat(stage)
    await site.finish()
    npc = add_walker(site, 3, 3)
    twin = npc.duplicate()
    assert twin.is_navigation_finished()
    with pytest.raises(BlockyPlanetError, match="target_position"):
        npc.target_position = Vector3(math.nan, 0, 0)
    with pytest.raises(BlockyPlanetError, match="position"):
        npc.step_to("there")
    with pytest.raises(BlockyPlanetError, match="threat"):
        npc.go_to(Vector3.ZERO, [None])
    with pytest.raises(BlockyPlanetError, match="max_speed"):
        npc.max_speed = -1.0
    assert npc.is_navigation_finished() and not npc._get_configuration_warnings()
    assert npc.get_next_path_position() == npc.get_final_position() == npc.get_parent().global_position
    npc.patrol_route = stage.add(Node3D(), site.root)
    assert "no stops" in npc._get_configuration_warnings()[0]
    await play(site, 0.1)
    stage.expect_error("has two NpcNavigators")
    npc.add_sibling(twin)
    await play(site, 0.1)
    assert "only one" in twin._get_configuration_warnings()[0]


async def test_a_node_finds_its_way_back_to_a_path_on_a_mesh_that_has_no_colliders(stage):
    mesh = NavigationMesh()
    mesh.vertices = PackedVector3Array([Vector3(x, 0, z) for x, z in ((-9, -9), (9, -9), (9, 9), (-9, 9))])
    mesh.add_polygon(PackedInt32Array(range(4)))
    stage.add(CoverMap(), stage.add(NavigationRegion3D(), navigation_mesh=mesh))
    body = stage.add(Node3D(), position=Vector3(-8, 0, 0))
    navigator, stuck = stage.add(NpcNavigator(), body, target_position=Vector3(8, 0, 0)), []
    navigator.stuck.connect(lambda: stuck.append(body.position))
    await stage.until(navigator.get_desired_velocity, pause_ms=2)
    body.position += Vector3(0, 0, 1)
    for _ in range(260):
        await stage.frames()
        body.position += navigator.get_desired_velocity() / 60
    assert navigator.is_target_reached() and not stuck
