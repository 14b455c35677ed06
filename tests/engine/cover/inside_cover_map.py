"""CoverMap and CoverHint: bakes, hints, changes to the level, and warnings."""

import tempfile
from pathlib import Path

import pytest

from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.nodes.cover_map import CoverMap
from godot import (
    BoxShape3D,
    CollisionShape3D,
    NavigationMesh,
    NavigationRegion3D,
    Node3D,
    PackedScene,
    ResourceSaver,
    StaticBody3D,
    Vector3,
    load,
)

from ..planet.props import ASKEW, add_planet, up_at

FOLDER = tempfile.TemporaryDirectory()
NORTH, SOUTH = Vector3(0, 0, -10), Vector3(0, 0, 5)


def add_box(stage, parent, position, size):
    body = stage.add(StaticBody3D(), parent, position=position)
    stage.add(CollisionShape3D(), body, shape=BoxShape3D()).shape.size = size
    return body


async def add_level(stage, transform=ASKEW):
    """A wall 8 m long across the middle of a floor."""
    level = stage.add(Node3D(), transform=transform)
    region = stage.add(NavigationRegion3D(), level, navigation_mesh=NavigationMesh())
    region.navigation_mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
    add_box(stage, region, (0, -0.5, 0), (30, 1, 30))
    wall = add_box(stage, region, (0, 1.25, 0), (8, 2.5, 0.5))
    region.bake_navigation_mesh(False)
    await stage.frames(2)
    return level, wall, stage.add(CoverMap(), level, source=region)


def summary(cover_map):
    local = cover_map.global_from_source.affine_inverse()
    return sorted(
        (
            tuple((local * point["position"]).snappedf(0.01)),
            point["fire_left"],
            point["hinted"],
            list(point["tags"]),
        )
        for point in cover_map.get_points()
    )


async def settle(stage, cover_map):
    await stage.frames(2)
    await stage.until(lambda: not cover_map.is_busy(), pause_ms=2)
    await stage.frames(1)


async def test_hints_add_weigh_and_forbid_through_every_rebake(stage):
    level, _, cover_map = await add_level(stage)
    assert {point[0][2] > 0 for point in summary(cover_map)} == {True, False}
    added = stage.add(
        CoverHint(), level, position=(0.3, 0, 0.7), tags=["boss"], overrides={"material": "gold"}
    )
    stage.add(CoverHint(), level, position=(0, 0, -10), mode=CoverHint.Mode.FORBID, radius=10.3)
    stage.add(CoverHint(), level, position=(4, 0, 1), mode=CoverHint.Mode.PREFER, radius=2, weight=2)
    for _ in range(2):
        await settle(stage, cover_map)
        points = {tuple(level.to_local(point["position"])): point for point in cover_map.get_points()}
        (hinted,) = [point for point in points.values() if point["hinted"]]
        assert hinted["position"].distance_to(added.global_position) < 0.1
        assert (list(hinted["tags"]), hinted["material"]) == (["boss"], "gold")
        assert hinted["facing"].dot(-level.global_basis.z) > 0.95
        assert all(Vector3(place).distance_to(NORTH) > 10.3 for place in points)
        assert {point["weight"] for place, point in points.items() if place[0] > 3 and place[2] > 0} == {3}
        assert cover_map.bake() == len(points)
    added.free()
    await settle(stage, cover_map)
    assert not any(point["hinted"] for point in cover_map.get_points())


async def test_a_bake_is_saved_with_the_scene_and_checked_against_the_level(stage):
    level, _, cover_map = await add_level(stage)
    stage.add(CoverHint(), level, position=(0.3, 0, 0.7), tags=["boss"])
    assert cover_map.bake() > 6 and sum(cover_map.get_stage_counts().values()) > 0
    before, scene, path = summary(cover_map), PackedScene(), f"{FOLDER.name}/level.tscn"
    for node in level.find_children("*", "", True, False):
        node.owner = level
    scene.pack(level)
    ResourceSaver.save(scene, path)
    level.free()

    again = stage.add(load(path).instantiate())
    cover_map = again.get_child(1)
    assert cover_map.baked.format == 1 and summary(cover_map) == before
    assert not any(cover_map.get_stage_counts().values()), "nothing had to be generated first"
    await settle(stage, cover_map)
    assert summary(cover_map) == before
    again.free()

    without_wall = load(path).instantiate()
    without_wall.get_child(0).get_child(1).free()
    assert not [point for point in stage.add(without_wall).get_child(1).get_points() if not point["hinted"]]
    without_wall.get_child(1).baked.format = 2
    stage.expect_error("format 2.*Bake it again")
    without_wall.get_child(1).spacing = 3
    await stage.frames(2)


async def test_the_released_bake_and_hints_open_whole(stage):
    """The scene was baked and saved by the first release, with the points that it had as its metadata."""
    level = stage.add(load(str(Path(__file__).with_name("baked_format_1.tscn"))).instantiate())
    cover_map, released = level.get_node("Region/CoverMap"), level.get_meta("points")
    points = cover_map.get_points()
    assert len(points) == len(released) > 10 and not any(cover_map.get_stage_counts().values())
    for old in released:
        new = min(points, key=lambda point: point["position"].distance_to(old["position"]))
        for key in set(old) - {"id", "global_from_source"}:
            is_numbers = key.startswith("openness") or isinstance(old[key], Vector3)
            expected = list(old[key]) if is_numbers or key == "tags" else old[key]
            found = list(new[key]) if is_numbers or key == "tags" else new[key]
            assert found == pytest.approx(expected, abs=1e-3), key
    assert not cover_map.runtime.is_bake_stale()


async def test_check_hint_gives_what_the_map_holds(stage):
    level, wall, cover_map = await add_level(stage)
    behind = stage.add(CoverHint(), level, position=(0.3, 0, 0.7))
    in_the_open = stage.add(CoverHint(), level, position=SOUTH)
    line = stage.add(CoverHint(), level, position=(0, 0, -0.7), shape=CoverHint.Shape.LINE, scale=(3, 1, 1))
    box = stage.add(CoverHint(), level, position=(2.8, 0, 1), shape=CoverHint.Shape.BOX, size=(4, 2, 1.4))
    stage.add(CoverHint(), level, mode=CoverHint.Mode.PREFER, shape=CoverHint.Shape.LINE, tags=["wall"])

    def verdicts():
        answers = [cover_map.check_hint(hint) for hint in (behind, in_the_open, line, box)]
        said = [point for answer in answers for point in answer["points"]]
        held = [point for point in cover_map.get_points() if point["hinted"]]
        said, held = (
            sorted((*it["position"], it["weight"], *it["tags"]) for it in side) for side in (said, held)
        )
        assert said == held
        return [(len(answer["points"]), bool(answer["problem"])) for answer in answers]

    line.length = 2
    await settle(stage, cover_map)
    assert verdicts() == [(1, False), (1, True), (4, False), (2, False)]
    assert cover_map.check_hint(behind)["point"]["weight"] == 2
    problem = cover_map.check_hint(in_the_open)["problem"]
    assert "no obstacle" in problem
    wall.free()
    await settle(stage, cover_map)
    assert verdicts() == [(0, True), (1, True), (0, True), (0, True)]
    assert cover_map.check_hint(behind)["problem"] == problem


async def test_only_a_changed_hint_is_read_again(stage):
    level, _, cover_map = await add_level(stage)
    hints = [stage.add(CoverHint(), level, position=(x, 0, 0.7)) for x in range(-3, 4)]
    cover_map.bake()
    before = cover_map.runtime.hints.cached
    hints[2].position = Vector3(-1, 0, -0.7)
    assert ((-1, 0, pytest.approx(-0.7)), True) in [(it[0], it[2]) for it in summary(cover_map)]
    assert [new is old for new, old in zip(cover_map.runtime.hints.cached, before, strict=True)].count(
        False
    ) == 1
    assert cover_map.runtime.is_bake_stale()
    hints[2].position = Vector3(-1, 0, 0.7)
    assert not cover_map.runtime.is_bake_stale()


async def test_a_freed_prop_takes_its_cover_along_and_tells_the_holder(stage):
    level, wall, cover_map = await add_level(stage)
    npc, lost = stage.add(CoverEvaluator(), level, position=SOUTH), []
    npc.cover_lost.connect(lost.append)
    point = npc.find_cover(level.to_global(NORTH))
    assert npc.reserve(point)
    path = cover_map.find_path(level.to_global(SOUTH), level.to_global(NORTH))
    assert len(path) > 2 and cover_map.is_path_clear(path)
    assert cover_map.up_at(point["position"]).is_equal_approx(level.global_basis.y)
    wall.free()
    await stage.frames(2)
    assert [gone["id"] for gone in lost] == [point["id"]] and npc.find_cover(level.to_global(NORTH)) == {}


async def test_on_a_planet_cover_comes_on_demand_and_goes_with_its_blocks(stage):
    planet = add_planet(stage, radius=2000)
    cover_map = stage.add(CoverMap(), planet)
    center = planet.to_global(Vector3(0.2, 1, 0.1).normalized() * (planet.get_terrain_top() + 20))
    planet.fill_box(center, Vector3(24, 2, 24), "stone")
    up = up_at(planet, center)
    floor = planet.surface_point(up)
    planet.fill_box(floor + up * 1.5, Vector3(3, 3, 3), "bricks")
    await stage.frames(2)
    assert cover_map.get_points() == []
    side = up.cross(Vector3.RIGHT).normalized()
    npc, lost = stage.add(CoverEvaluator(), position=floor + side * 5), []
    npc.cover_lost.connect(lost.append)
    point = npc.find_cover(floor - side * 9)
    assert point["material"] == "stone" and point["position"].distance_to(floor) < 3.5 and npc.reserve(point)
    assert point["up"].dot(up) == pytest.approx(1, abs=1e-3)
    planet.undo()
    assert npc.find_cover(floor - side * 9) == {}, "not even in the same frame"
    await stage.frames(2)
    assert len(lost) == 1


async def test_a_small_planet_is_baked_whole(stage):
    planet = add_planet(stage, radius=24)
    cover_map = stage.add(CoverMap(), source=planet, position=planet.position)
    assert cover_map.bake() > 30
    ups = [point["up"] for point in cover_map.get_points()]
    assert all(any(up.dot(axis) > 0.5 for up in ups) for axis in (Vector3.UP, Vector3.DOWN, Vector3.LEFT))


async def test_mistakes_get_a_warning_that_says_what_to_change(stage):
    stage.expect_error("'Lost' has no cover. Set its source to a BlockyPlanet or a NavigationRegion3D")
    assert stage.add(CoverMap(), name="Lost").bake() == 0
    stage.expect_error("is empty.*press Bake NavigationMesh")
    stage.add(CoverMap(), stage.add(NavigationRegion3D(), navigation_mesh=NavigationMesh()))
    level, _, cover_map = await add_level(stage)
    stage.expect_error("'Buried' gives no cover.*[Mm]ove")
    stage.add(CoverHint(), cover_map, name="Buried", position=(0, 0, 0))
    stage.expect_error("'Typo' is ignored: a hint cannot override 'fire_lfet'")
    stage.add(CoverHint(), cover_map, name="Typo", overrides={"fire_lfet": True})
    await stage.frames(3)
    assert level and cover_map.get_points()
