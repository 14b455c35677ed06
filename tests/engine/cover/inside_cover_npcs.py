"""Evaluators on real bodies: their sizes, threats as nodes, where they really stand, and requests."""

import math
import threading

import numpy as np
import pytest

from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.resources.cover_query import CoverQuery
from addons.blocky_planet.resources.npc_profile import NpcProfile
from blocky_planet import BlockyPlanetError
from blocky_planet.tactics.generation import field
from godot import (
    BoxShape3D,
    CapsuleShape3D,
    CharacterBody3D,
    CollisionShape3D,
    Marker3D,
    NavigationAgent3D,
    Node,
    PhysicsShapeQueryParameters3D,
    Resource,
    RigidBody3D,
    StaticBody3D,
    Transform3D,
    Vector3,
)

from ..inside_recipes import recipe
from .inside_cover_acceptance import Globe, Level
from .levels import add_body, add_box, at, made

NORTH = Vector3(0, 0, -12)
FLAT = Transform3D()


def add_figure(site, position, height=1.8, radius=0.3, centred=False):
    figure = site.stage.add(CharacterBody3D(), site.root, collision_layer=2)
    figure.global_transform = site.frame * at(position.x, position.y + height / 2 * centred, position.z)
    capsule = made(CapsuleShape3D, radius=radius, height=height)
    site.stage.add(
        CollisionShape3D(), figure, shape=capsule, position=Vector3.UP * (0 if centred else height / 2)
    )
    return figure


def add_npc(site, position, **sizes):
    return site.stage.add(CoverEvaluator(), add_figure(site, position, **sizes), cover_map=site.map)


def overlaps(site, feet, height, radius):
    capsule = made(CapsuleShape3D, radius=radius - 0.03, height=height - 0.1)
    place = Transform3D(site.frame.basis, feet + site.frame.basis.y * (height / 2 + 0.03))
    query = made(PhysicsShapeQueryParameters3D, shape=capsule, transform=place, collision_mask=1)
    return bool(site.stage.get_world_3d().direct_space_state.intersect_shape(query, 1))


async def test_each_body_gets_cover_of_its_own_size_on_both_sources(stage):
    for kind in Level, Globe:
        site = kind(stage)
        site.build((4, 1, 2), (0, 0.5, 0))
        site.build((8, 4, 2), (13, 2, 0))
        await site.finish()
        site.map.ensure(site.frame.origin, 24)
        monster = made(NpcProfile, height=3.0, radius=0.8, crouch_height=2.0)
        for sizes, profile, is_far in [
            ({"height": 0.6, "radius": 0.25}, None, False),
            ({"height": 3.0, "radius": 0.8, "centred": True}, None, True),
            ({}, monster, True),
        ]:
            npc = add_npc(site, Vector3(0, 0, 4), **sizes)
            npc.profile, npc.query = profile, made(CoverQuery, line_of_fire=is_far)
            point = npc.find_cover(site.frame * NORTH)
            where, (height, radius) = site.frame.affine_inverse() * point["position"], npc.runtime.body()[:2]
            assert (where.x > 7) == is_far and (height, radius) == ((3, 0.8) if is_far else (0.6, 0.25))
            assert not overlaps(site, point["position"], height, radius)
            assert not overlaps(site, point["peek"], height, radius)
            assert site.referee.ray(point["eye"], point["position"] + point["up"] * (1.4 if is_far else 0.28))
            assert npc.find_path(point["position"])[-1].distance_to(point["position"]) < 0.1
            npc.get_parent().free()
        site.root.free()


async def test_a_planet_character_gives_its_own_crouch_and_step(stage):
    site = Globe(stage)
    await site.finish()
    character = stage.add(
        PlanetCharacter(), site.root, transform=site.frame, crouch_height=1.2, step_height=0.5
    )
    npc = stage.add(CoverEvaluator(), character)
    await stage.frames()
    assert npc.runtime.body()[:4] == (1.8, 0.25, 1.2, 0.5)
    character.crouching = True
    await stage.until(character.is_crouched)
    await stage.frames(60)
    assert npc.runtime.body().height == 1.8
    with pytest.raises(BlockyPlanetError, match="radius"):
        NpcProfile().radius = 0.0


async def test_a_threat_s_height_and_stance_count(stage):
    site = Level(stage)
    site.build((6, 1.0, 0.3), (0, 0.5, 0))
    site.build((6, 1.45, 0.2), (0, 0.725, -5.4))
    await site.finish()
    npc, threat = add_npc(site, Vector3(0, 0, 0.6)), add_figure(site, Vector3(0, 0, -6), height=5.0)
    shape = threat.get_child(0)
    npc.query = made(CoverQuery, max_distance=2.0)
    assert not npc.find_cover(threat) and not npc.is_hidden_from(threat)
    for height, has_shot in (1.8, True), (1.0, False):
        shape.shape.height, shape.position = height, Vector3.UP * height / 2
        point = npc.find_cover([threat])
        assert npc.is_hidden_from(threat) and bool(point["peek_side"]) == has_shot
        assert (site.frame.affine_inverse() * point["eye"]).y == pytest.approx(height * 11 / 12, abs=0.01)
    marker = stage.add(Marker3D(), site.root, position=site.frame * Vector3(9, 0, -9))
    assert npc.find_cover(marker) == npc.find_cover(marker.global_position) != {}
    marker.free()
    for bad in marker, stage.add(Node()), Resource():
        with pytest.raises(BlockyPlanetError, match="a Node3D in the scene"):
            npc.find_cover(bad)


async def test_a_turret_s_own_collider_neither_blinds_nor_shields_it(stage):
    site = Level(stage)
    site.build((6, 1.2, 0.3), (0, 0.6, 0))
    turret = add_box(site.source, (1, 2, 1), at(0, 1, -10))
    await site.finish()
    npc = add_npc(site, Vector3(5, 0, 3))
    assert npc.get_exposure(turret) == 1
    assert npc.find_cover(turret)["peek_side"]


async def test_an_npc_s_own_collider_is_not_its_cover(stage):
    site = Level(stage)
    site.build((1, 2, 1), (22, 1, 22))
    await site.finish()
    drone = add_body(site.source, made(BoxShape3D, size=Vector3(0.6, 1.8, 0.6)), at(0, 0.9, 0), StaticBody3D)
    await stage.frames(3)
    npc = stage.add(CoverEvaluator(), drone)
    await stage.frames(3)
    assert npc.get_exposure(site.frame * NORTH) == 1 and not npc.find_cover(site.frame * NORTH)


async def test_exposure_is_of_the_npc_where_it_really_stands(stage):
    site = Level(stage)
    site.build((4, 1.2, 0.3), (-2, 0.6, 0))
    await site.finish()
    npc, threat = add_npc(site, Vector3(-2, 0, 0.5), centred=True), site.frame * NORTH
    assert npc.reserve(npc.find_cover(threat)) and npc.is_hidden_from(threat) and npc.is_hidden_from([])
    assert npc.get_exposure(threat, False) == pytest.approx(1 / 3, abs=0.06)
    npc.get_parent().global_position = site.frame * Vector3(0, 0.9, 0.5)
    assert npc.is_safe_from(threat) and not npc.is_hidden_from(threat)
    assert npc.get_exposure(threat) == pytest.approx(0.5, abs=0.05)


async def test_leaves_and_glass_are_no_cover_unless_the_query_asks_for_less(stage):
    site = Globe(stage)
    for x, block in (-7, "glass"), (0, "leaves"), (14, "bricks"):
        site.build((4, 3, 2), (x, 1.5, 0), block)
    await site.finish()
    site.map.ensure(site.frame.origin, 24)
    npc, threat = add_npc(site, Vector3(0, 0, 2.5)), site.frame * Vector3(0, 0, -24)
    assert npc.is_hidden_from(threat)
    for shield, x in (
        (CoverQuery.Shield.SIGHT_AND_BULLETS, 14),
        (CoverQuery.Shield.SIGHT, 0),
        (CoverQuery.Shield.BULLETS, -7),
    ):
        npc.query = made(CoverQuery, shield=shield)
        npc.get_parent().global_position = site.frame * Vector3(-3, 0, 2.5)
        point = npc.find_cover(threat)
        assert abs((site.frame.affine_inverse() * point["position"]).x - x) < 3.5
        assert npc.reserve(point) and npc.is_safe_from(threat)
    npc.query = None
    assert not npc.is_safe_from(threat)


async def test_no_query_waits_for_cover_and_an_improvised_place_is_kept_and_lost(stage):
    site, gate, survey = Globe(stage), threading.Event(), field.survey
    site.build((4, 2, 2), (0, 1, 0))
    field.survey = lambda *job: gate.wait(20) and survey(*job)
    try:
        await site.finish()
        first, second = (add_npc(site, Vector3(0, 0, 3)) for _ in range(2))
        threat, lost = site.frame * NORTH, []
        point = first.find_cover(threat)
        assert point["improvised"] and point["material"] == "stone" and not site.map.store
        assert not second.reserve(point) and first.reserve(point)
        await stage.frames()
        other = second.find_cover(threat)
        assert other["position"].distance_to(point["position"]) >= 0.6 and not second.reserve(point)
    finally:
        field.survey = survey
        gate.set()
    first.cover_lost.connect(lambda gone: lost.append(gone["id"]))
    site.build((1, 1, 1), (8, 0.5, 8))
    await stage.frames(3)
    assert first.get_reserved()["id"] == point["id"] and first.is_safe_from(threat)
    site.build((6, 4, 4), (0, 2, 0), "air")
    assert not second.reserve(other)
    await stage.frames(2)
    assert lost == [point["id"]] and not first.get_reserved()


class _OnTheMainThread(Resource):
    threads = set()  # noqa: RUF012

    def accepts(self, point, context):
        self.threads.add(threading.current_thread())
        return point["position"].x > 0


async def test_requests_are_answered_in_later_frames_each_with_a_place_of_its_own(stage):
    site = Level(stage, FLAT)
    for z in 0, 4, 8:
        site.build((30, 1.3, 0.3), (0, 0.65, z))
    await site.finish()
    site.map.ensure(Vector3.ZERO, 30)
    npcs, answers = [add_npc(site, Vector3(index / 10, 0, 6)) for index in range(20)], {}
    npcs[3].query = made(CoverQuery, tests=[_OnTheMainThread()])
    expected = npcs[0].find_cover(NORTH)
    for npc in npcs:
        npc.cover_found.connect(
            lambda point, npc=npc: answers.setdefault(npc, []).append(npc.reserve(point) and point)
        )
        npc.request_cover(NORTH)
        npc.request_cover(NORTH)
    npcs.pop().get_parent().free()
    assert not answers and npcs[0].is_searching()
    await stage.frames(2)
    npcs.pop(1).get_parent().free()
    await stage.until(lambda: not any(npc.is_searching() for npc in npcs), pause_ms=1)
    points = [point for npc in npcs for point in answers[npc]]
    assert len(points) == len(npcs) and all(points) and points[0]["id"] == expected["id"]
    assert (
        min(a["position"].distance_to(b["position"]) for at_, a in enumerate(points) for b in points[:at_])
        >= 0.6
    )
    assert _OnTheMainThread.threads == {threading.main_thread()} and npcs[2].get_reserved()["position"].x > 0
    assert npcs[0].explain()[0]["chosen"]


async def test_a_request_is_answered_even_if_it_fails(stage):
    stage.expect_error("has no CoverMap")
    npc, answers = stage.add(CoverEvaluator()), []
    npc.cover_found.connect(lambda point: answers.append(dict(point)))
    npc.request_cover(NORTH)
    await stage.until(lambda: answers)
    site = Level(stage, FLAT)
    site.build((1, 2, 1), (23, 1, 23))
    await site.finish()
    stage.expect_error("could not finish its request")
    npc.query = made(CoverQuery, tests=[Resource()])
    npc.request_cover(NORTH)
    await stage.until(lambda: len(answers) == 2)
    npc.query = made(CoverQuery, max_distance=5.0)
    npc.request_cover(NORTH)
    await stage.until(lambda: len(answers) == 3, pause_ms=1)
    npc.request_cover(NORTH)
    site.root.free()
    await stage.until(lambda: len(answers) == 4)
    assert answers == [{}] * 4 and not npc.is_searching()


async def test_a_request_outlives_a_new_parent_and_ends_with_the_scene_or_a_freed_threat(stage):
    site = Level(stage, FLAT)
    site.build((6, 1.3, 0.3), (0, 0.65, 0))
    await site.finish()
    moved, removed, misled = npcs = [add_npc(site, Vector3(x, 0, 3)) for x in (-2, 0, 2)]
    answers = {}
    for npc in npcs:
        npc.cover_found.connect(lambda point, npc=npc: answers.setdefault(npc, []).append(bool(point)))
    moved.request_cover(NORTH)
    removed.request_cover(NORTH)
    with pytest.raises(BlockyPlanetError, match="freed"):
        misled.request_cover([NORTH, None])
    moved.get_parent().reparent(stage)
    site.root.remove_child(removed.get_parent())
    await stage.until(lambda: len(answers) == 3, pause_ms=1)
    assert answers == {moved: [True], removed: [False], misled: [False]}
    removed.get_parent().free()


async def test_a_wall_that_is_disabled_is_no_cover_but_a_paused_one_is(stage):
    site = Level(stage, FLAT)
    wall = add_box(site.source, (6, 1.3, 0.3), at(0, 0.65, 0))
    await site.finish()
    npc = add_npc(site, Vector3(0, 0, 0.6))
    assert npc.reserve(npc.find_cover(NORTH))
    site.map.process_mode, stage.get_tree().paused = Node.PROCESS_MODE_ALWAYS, True
    await stage.frames(5)
    stage.get_tree().paused = False
    assert npc.is_safe_from(NORTH)
    wall.process_mode = Node.PROCESS_MODE_DISABLED
    await stage.until(lambda: not npc.get_reserved(), pause_ms=1)
    assert not npc.is_hidden_from(NORTH)
    wall.process_mode = Node.PROCESS_MODE_INHERIT
    await stage.until(lambda: npc.is_hidden_from(NORTH), pause_ms=1)


async def test_a_rigid_body_looks_from_its_height_until_it_falls_over(stage):
    site = Level(stage, FLAT)
    site.build((6, 3, 0.3), (0, 1.5, 0))
    await site.finish()
    npc, capsule = add_npc(site, Vector3(0, 0, 1)), made(CapsuleShape3D, height=3.0)
    for place, eye in (at(0, 1.5, -9), 2.75), (at(3, 0.5, -9, math.pi / 2, Vector3.BACK), 0.5):
        threat = add_body(site.root, capsule, place, RigidBody3D)
        await stage.frames(4)
        assert npc.find_cover(threat)["eye"].y == pytest.approx(eye, abs=0.05)


async def test_a_path_keeps_clear_of_the_threat_on_both_sources(stage):
    for kind in Level, Globe:
        site = kind(stage)
        site.build((1, 2, 1), (22, 1, 22))
        await site.finish()
        npc, end = add_npc(site, Vector3(-10, 0, 0)), site.frame * Vector3(10, 0, 0)
        gaps = []
        for path in npc.find_path(end), npc.find_path(end, site.frame.origin):
            assert site.map.is_path_clear(path) and path[-1].distance_to(end) < 0.1
            steps = (
                path[leg].lerp(path[leg + 1], it / 40) for leg in range(len(path) - 1) for it in range(40)
            )
            gaps.append(min(step.distance_to(site.frame.origin) for step in steps))
        assert gaps[0] < 1 and gaps[1] > 4
        site.root.free()


async def test_the_guide_s_navigation_agent_ends_up_hidden(stage):
    site, random = Level(stage, FLAT), np.random.default_rng(5)
    site.source.enabled = True
    for x, z in random.uniform(-14, 14, (14, 2)):
        add_box(site.source, (random.uniform(1, 4), 1.3, 0.6), at(x, 0.65, z, random.uniform(0, math.tau)))
    await site.finish()
    await stage.frames(10)
    script, threat, bodies = (
        stage.gdscript(recipe("cover-queries", 1)),
        add_figure(site, Vector3(0, 0, -22)),
        [],
    )
    for x, z in random.uniform(-14, 14, (16, 2)):
        if not overlaps(site, Vector3(x, 0, z), 1.8, 0.6):
            figure = add_figure(site, Vector3(x, 0, z))
            site.root.remove_child(figure)
            figure.add_child(made(NavigationAgent3D, name="NavigationAgent3D"))
            figure.add_child(made(CoverEvaluator, name="CoverEvaluator"))
            figure.set_script(script)
            figure.request_ready()
            bodies.append(stage.add(figure, site.root))
            figure.take_cover(threat)
    npcs = [figure.get_node("CoverEvaluator") for figure in bodies]
    await stage.until(lambda: all(npc.get_reserved() for npc in npcs), pause_ms=1)
    await stage.until(
        lambda: all(npc.global_position.distance_to(npc.get_reserved()["position"]) < 0.05 for npc in npcs)
    )
    assert len(npcs) > 10 and all(npc.is_hidden_from(threat) for npc in npcs)
    assert all(
        site.referee.hides(npc.global_position, site.referee.eye(threat.position), True) for npc in npcs
    )
