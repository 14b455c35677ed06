"""Evaluators on a small level that is steeply tilted: a pillar, a low wall and a long wall."""

import math

import pytest

from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.resources.cover_query import CoverQuery, for_the_core
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics import palette
from blocky_planet.tactics.query import Query
from godot import (
    BoxShape3D,
    CollisionShape3D,
    Mesh,
    NavigationMesh,
    NavigationRegion3D,
    Node3D,
    PhysicsRayQueryParameters3D,
    Resource,
    StaticBody3D,
    Vector3,
    load,
)

BOXES = {
    "floor": ((0, -0.5, 0), (44, 1, 44)),
    "pillar": ((0, 1.5, 0), (1.2, 3, 1.2)),
    "low": ((-7, 0.55, -6), (4, 1.1, 0.6)),
    "flank": ((12, 0.55, -13), (0.6, 1.1, 4)),
    "far": ((3, 1.5, 12), (8, 3, 0.6)),
}


class Level:
    async def build(self, stage):
        self.stage = stage
        self.root = stage.add(
            NavigationRegion3D(), position=Vector3(40, -7, 3), rotation=Vector3(0.8, 0.4, 1)
        )
        self.bodies = {}
        for name, (position, size) in BOXES.items():
            self.bodies[name] = stage.add(StaticBody3D(), self.root, position=Vector3(*position))
            shape = BoxShape3D()
            shape.size = Vector3(*size)
            stage.add(CollisionShape3D(), self.bodies[name], shape=shape)
        mesh = NavigationMesh()
        mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
        self.root.navigation_mesh = mesh
        self.root.bake_navigation_mesh(False)
        self.map = stage.add(CoverMap(), source=self.root)
        await stage.frames(3)
        self.map.bake()
        self.threat = self.at(0, -15)
        return self

    def at(self, x, z):
        return self.root.to_global(Vector3(x, 0, z))

    def npc(self, x=0, z=3, **properties):
        return self.stage.add(
            CoverEvaluator(), self.stage.add(Node3D(), position=self.at(x, z)), **properties
        )

    def blocked(self, start, end):
        space = self.stage.get_world_3d().direct_space_state
        return bool(space.intersect_ray(PhysicsRayQueryParameters3D.create(start, end)))


def ready_made(name):
    return load(f"res://addons/blocky_planet/queries/{name}.tres")


class ShunsPillar(Resource):
    def accepts(self, point, context):
        return point["position"].distance_to(context["position"]) > 5


async def test_each_ready_made_query_does_its_job(stage):
    level = await Level().build(stage)
    npc = level.npc()
    assert for_the_core(CoverQuery()) == for_the_core(ready_made("nearest")) == Query()
    expected = {"nearest": "pillar", "pillar": "pillar", "advance": "low", "flank": "flank", "retreat": "far"}
    for name, box in (expected | {"defend": "pillar"}).items():
        npc.query = ready_made(name)
        point = npc.find_cover(level.threat)
        assert point["position"].distance_to(level.bodies[box].global_position) < 5, name
        assert level.blocked(
            point["target"], point["position"] + point["up"] * (0.85 if point["crouch"] else 1.65)
        )
        assert point["crouch"] == (box in ("low", "flank"))
        if npc.query.line_of_fire:
            assert point["peek_side"] and not level.blocked(point["muzzle"], point["target"])
    assert npc.find_cover(level.threat + point["up"] * 1.6)["id"] == point["id"]
    assert npc.find_cover([level.threat, level.at(0, 8)])["id"] != point["id"]
    assert npc.find_cover(level.threat + point["up"] * 500) == npc.find_cover([]) == {}

    npc.query = ready_made("advance")
    point = npc.find_cover(level.threat)
    friend = level.npc()
    friend.global_position = point["peek"].lerp(level.threat, 0.9)
    assert not npc.find_cover(level.threat) or npc.find_cover(level.threat)["id"] != point["id"]
    assert "another NPC is in the line of fire" in [entry["reason"] for entry in npc.explain()]
    for bad in (None, "there", Vector3(math.nan, 0, 0), [level.threat, 3]):
        with pytest.raises(BlockyPlanetError, match="threat_position"):
            npc.find_cover(bad)


async def test_npcs_never_share_a_point_and_hear_when_it_is_lost(stage):
    level = await Level().build(stage)
    first, second, third = npcs = [level.npc() for _ in range(3)]
    points = [npc.find_cover(level.threat) for npc in npcs]
    assert len({point["id"] for point in points}) == 3
    best = points[0]
    assert not second.reserve(best) and not second.reserve({})
    await stage.frames()
    assert second.find_cover(level.threat)["id"] == best["id"]
    assert second.reserve(best) and second.get_reserved() == best
    assert second.is_safe_from(level.threat) and not second.is_safe_from(level.at(0, 8))
    await stage.frames()
    assert first.find_cover(level.threat)["id"] != best["id"] and not first.is_safe_from(level.threat)
    second.get_parent().free()
    assert third.reserve(best)
    third.release()
    assert third.get_reserved() == {} and first.reserve(best)

    lost = []
    first.cover_lost.connect(lambda point: lost.append(point["id"]))
    level.bodies["pillar"].free()
    await stage.until(lambda: lost, pause_ms=10)
    assert lost == [best["id"]] and first.get_reserved() == {} and not first.reserve(best)


async def test_users_tests_fallbacks_and_explanations(stage):
    level = await Level().build(stage)
    npc = level.npc(query=CoverQuery(), debug_draw=True)
    nearest = npc.find_cover(level.threat)
    beams = npc.get_children(True)[-1].multimesh
    colors = {tuple(round(part, 2) for part in beam[12:15]) for beam in _rows(list(beams.buffer), 16)}
    assert {palette.FIRE, palette.CHOSEN} <= colors
    view, marks = npc.get_children(True)[-1], {}
    for child in view.get_children():
        red, green, blue, _ = child.multimesh.mesh.surface_get_arrays(0)[Mesh.ARRAY_COLOR][0]
        color = max(
            (it.color for it in palette.LEGEND),
            key=lambda it: Vector3(*it).normalized().dot((red, green, blue)),
        )
        places = [Vector3(*row[3::4]) for row in _rows(list(child.multimesh.buffer), 12)]
        marks[color] = marks.get(color, []) + [view.to_global(place) for place in places]
    (chosen,) = marks[palette.CHOSEN]
    assert chosen.distance_to(nearest["position"]) < 0.01 and marks[palette.EXPOSED]
    npc.debug_draw = False

    shuns = ShunsPillar()
    shuns.resource_name = "shuns pillar"
    npc.query.tests = [None, shuns]
    assert npc.find_cover(level.threat)["position"].distance_to(npc.global_position) > 5
    reasons = {entry["id"]: entry["reason"] for entry in npc.explain()}
    assert reasons[nearest["id"]] == "refused by shuns pillar" and npc.explain()[0]["chosen"]

    likes_low = stage.gdscript("""
        extends Resource
        var weight := 3.0
        func score(point: Dictionary, context: Dictionary) -> float:
            return 1.0 if point.fire_over and context.threats.size() == 1 else 0.0
    """).new()
    npc.query.tests = [likes_low]
    assert npc.find_cover(level.threat)["fire_over"] and not nearest["fire_over"]
    npc.query.tests = [Resource()]
    with pytest.raises(BlockyPlanetError, match="accepts"):
        npc.find_cover(level.threat)

    npc.query.tests, npc.query.required_tags = [], ["sniper"]
    npc.query.fallback = npc.query
    assert npc.find_cover(level.threat) == {}
    npc.query.fallback = ready_made("nearest")
    assert npc.find_cover(level.threat)["id"] == nearest["id"]
    assert [entry["query"] for entry in npc.explain() if entry["chosen"]] == ["nearest"]


def _rows(values, width):
    return [values[start : start + width] for start in range(0, len(values), width)]


async def test_a_missing_map_is_explained_and_a_late_one_is_found(stage):
    stage.expect_error("has no CoverMap: add a CoverMap to the scene")
    npc = stage.add(CoverEvaluator())
    assert npc.find_cover(Vector3.ZERO) == {} and npc.explain() == [] and not npc.reserve({"id": 1})
    level = await Level().build(stage)
    npc.global_position = level.at(0, 3)
    assert npc.find_cover(level.threat)
