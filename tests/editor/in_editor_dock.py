"""The Cover dock: bakes, counts, overlays and the test threat."""

import json
import os
import subprocess
import threading
from contextlib import contextmanager

import numpy as np
import pytest

from addons.blocky_planet.nodes.cover_evaluator import CoverEvaluator
from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.resources import brush_edits
from addons.blocky_planet.resources.cover_query import CoverQuery
from addons.blocky_planet.resources.npc_profile import NpcProfile
from blocky_planet import Structure
from blocky_planet.brush import places
from blocky_planet.brush.layer import BrushLayer
from blocky_planet.tactics import palette
from blocky_planet.tactics.generation import candidates
from godot import OS, EditorInterface, NavigationMesh, Resource, ResourceSaver, Vector3, load

from .cover_answers import answer_of, bake_of
from .dock_controls import add, bake, dock_control, drawn, select, show_page, status, table, vertices

NODES, QUERIES = "res://addons/blocky_planet/nodes", "res://addons/blocky_planet/queries"
LEVEL = """
    [gd_scene format=3]
    [sub_resource type="BoxShape3D" id="floor"]
    size = Vector3(30, 1, 30)
    [sub_resource type="BoxShape3D" id="wall"]
    size = Vector3(0.5, 2.5, 8)
    [node name="Level" type="Node3D"]
    [node name="Region" type="NavigationRegion3D" parent="."]
    [node name="Floor" type="StaticBody3D" parent="Region"]
    position = Vector3(0, -0.5, 0)
    [node name="Shape" type="CollisionShape3D" parent="Region/Floor"]
    shape = SubResource("floor")
    [node name="Wall" type="StaticBody3D" parent="Region"]
    position = Vector3(0, 1.25, 0)
    [node name="Shape" type="CollisionShape3D" parent="Region/Wall"]
    shape = SubResource("wall")
    [node name="Crate" type="CSGBox3D" parent="Region"]
    position = Vector3(-4, 0.55, 7)
    use_collision = true
    size = Vector3(3, 1.1, 3)
"""
PLANET = f"""
    [gd_scene format=3]
    [ext_resource type="Script" path="{NODES}/blocky_planet.py" id="planet"]
    [ext_resource type="Script" path="{NODES}/block_structure.py" id="structure"]
    [ext_resource type="Script" path="{NODES}/cover_map.py" id="map"]
    [node name="World" type="Node3D"]
    [node name="Planet" type="Node3D" parent="."]
    transform = Transform3D(0, 0, 1, 0, 1, 0, -1, 0, 0, 30, -160, 10)
    script = ExtResource("planet")
    view_distance = 48.0
    [node name="Ruin" type="Node3D" parent="Planet"]
    position = Vector3(0, 200, 0)
    script = ExtResource("structure")
    file = "res://ruin.schem"
    on_ground = true
    [node name="Crate" type="CSGBox3D" parent="Planet"]
    use_collision = true
    size = Vector3(3, 5, 3)
    metadata/cover_material = "crate"
    [node name="CoverMap" type="Node3D" parent="Planet"]
    script = ExtResource("map")
    bake_radius = 12.0
"""
# Each scene's path, the questions that the dock answered, its bake and its answers.
SEEN_IN_EDITOR = []


@contextmanager
def slow_bakes():
    """Holds every job at its first stage, as a large level would."""
    real, gate = candidates.along_edges, threading.Event()
    candidates.along_edges = lambda *arguments: gate.wait() and real(*arguments)
    try:
        yield
    finally:
        candidates.along_edges = real
        gate.set()


async def ask(editor, query):
    """Gives the question, and the point that the dock marks as the first."""
    picker = dock_control("CoverQueryPicker")
    picker.item_selected.emit(
        [picker.get_item_text(index) for index in range(picker.item_count)].index(query)
    )
    evaluator = drawn(editor, "Evaluator")
    await editor.frames(2)
    await editor.until(lambda: not evaluator.cover_map.is_busy())
    await editor.frames(2)
    shown = [outcome["position"] for outcome in evaluator.explain() if outcome["chosen"]]
    npc, threat = evaluator.global_position, drawn(editor, "Threat").global_position
    point = evaluator.find_cover(threat)
    assert shown == ([point["position"]] if point else [])
    if point:
        scores = table("CoverScores")
        total = float(scores.pop("Total")[0])
        parts = [float(name.split()[0]) * float(row[0]) for name, row in list(scores.items())[1:]]
        assert total == pytest.approx(point["score"], abs=0.006) == pytest.approx(sum(parts), abs=0.03)
    return [f"{QUERIES}/{query}.tres", list(npc), list(threat)], answer_of(point)


async def note_for_the_game(editor, cover_map):
    asked = [await ask(editor, query) for query in ("nearest", "retreat", "flank", "defend")]
    assert sum(bool(answer) for _, answer in asked) >= 2
    text = await editor.save()
    assert "ArrayMesh" not in text and "Threat" not in text and ".cover.res" in text
    questions, answers = map(list, zip(*asked, strict=True))
    SEEN_IN_EDITOR.append((editor.scene.scene_file_path, questions, bake_of(cover_map), answers))


async def test_a_flat_level_from_no_map_to_a_bake(editor):
    scene = await editor.open_text(LEVEL)
    await editor.look(Vector3(0, 16, 14), Vector3(0, 0, 1))
    EditorInterface.get_base_control().find_child("BlockyPlanetCover", True, False).make_visible()
    await editor.until(lambda: "has no CoverMap" in dock_control("CoverHeading").text)
    await editor.frames(2)
    await editor.press("Add a CoverMap")
    cover_map = scene.get_node("Region/CoverMap")
    await editor.undo()
    assert not cover_map.is_inside_tree()
    await editor.redo()
    await status(editor, "needs a navigation mesh")
    assert "no navigation mesh" in cover_map._get_configuration_warnings()[0]
    for own_mesh in None, NavigationMesh():
        if own_mesh:
            await editor.undo()
            await status(editor, "needs a navigation mesh")
            own_mesh.geometry_parsed_geometry_type = NavigationMesh.PARSED_GEOMETRY_STATIC_COLLIDERS
            scene.get_node("Region").navigation_mesh = own_mesh
        await editor.press("Bake navigation mesh")
        await status(editor, "Not baked")
    assert own_mesh.get_polygon_count() and not len(cover_map.store)

    hint = add(editor, scene, CoverHint(), position=Vector3(0, 1, 0))
    assert "inside a wall" in cover_map.check_hint(hint)["problem"]
    hint.position = Vector3(-0.7, 0.3, 1)
    checked = cover_map.check_hint(hint)
    assert not checked["problem"] and checked["point"]["standing"] and checked["point"]["facing"].x > 0.99

    await editor.save()
    await bake(editor, cover_map)
    assert any(str(tab).endswith("(*)") for tab in scene_tabs())
    counts = {name: int(row[0]) for name, row in table("CoverCounts").items()}
    kept, hinted = counts.pop("Kept"), counts.pop("Added by hints")
    assert (sum(counts.values()), hinted) == (kept, 1) and 8 < kept == len(cover_map.get_points()) - 1
    baked = cover_map.baked
    await editor.press("Clear")
    await status(editor, "Not baked")
    assert not cover_map.baked and not cover_map.get_points()[1:]
    await editor.undo()
    assert cover_map.baked == baked
    await editor.undo()
    assert not cover_map.baked
    await editor.redo()

    wall, crate = scene.get_node("Region/Wall"), scene.get_node("Region/Crate")
    changes = [(wall, "position", Vector3(1, 1, 0)), (crate, "size", Vector3.ONE), (hint, "weight", 2)]
    for node, name, value in [*changes, (cover_map, "spacing", 3)]:
        await status(editor, "Up to date")
        former = getattr(node, name)
        setattr(node, name, value)
        await status(editor, "Out of date")
        assert "out of date" in cover_map._get_configuration_warnings()[0]
        setattr(node, name, former)
    await editor.save()
    cover_map = (await editor.reopen()).get_node("Region/CoverMap")
    await status(editor, "Up to date")
    assert not cover_map._get_configuration_warnings()


def scene_tabs():
    bars = EditorInterface.get_base_control().find_children("*", "TabBar", True, False)
    return [bar.get_tab_title(index) for bar in bars for index in range(bar.tab_count)]


async def test_the_test_threat_is_dragged_and_explained(editor):
    cover_map = editor.scene.get_node("Region/CoverMap")
    await editor.look(Vector3(0, 16, 14), Vector3(0, 0, 1))
    await show_page(editor, 1)
    for name in "Walkable surface", "Edges":
        await editor.press(name)
        await editor.until(lambda name=name: drawn(editor, name))
    assert np.ptp(vertices(drawn(editor, "Walkable surface"))[:, 0]) > 28
    for name in "Walkable surface", "Edges":
        await editor.press(name)
        assert not drawn(editor, name)

    await show_page(editor, 2)
    await editor.press("Test threat")
    threat, npc = drawn(editor, "Threat"), drawn(editor, "NPC")
    assert (await ask(editor, "nearest"))[1][0] < 0 < threat.global_position.x
    for figure, place in (npc, Vector3(4, 0, -6)), (threat, Vector3(-8, 0, 0)):
        await editor.drag(figure.global_position, place)
        assert figure.global_position.distance_to(place) < 0.1
    assert (await ask(editor, "nearest"))[1][0] > 0
    assert int(table("CoverRejections")["not hidden from a threat"][0]) >= 4
    await note_for_the_game(editor, cover_map)

    editor.file("res://picky.gd").write_text("extends Resource\nfunc accepts(p, c):\n\treturn false\n")
    query = CoverQuery()
    query.required_tags, query.fallback = ["roof"], load(f"{QUERIES}/nearest.tres")
    query.tests = [Resource()]
    query.tests[0].set_script(load("res://picky.gd"))
    ResourceSaver.save(query, "res://mine.tres")
    picker = dock_control("CoverQueryPicker")
    picker.item_selected.emit(picker.item_count - 1)
    dialog = dock_control("CoverQueryDialog")
    dialog.hide()
    dialog.file_selected.emit("res://picky.gd")
    assert "is not a CoverQuery" in dock_control("NotAQuery").dialog_text
    dock_control("NotAQuery").free()
    dialog.file_selected.emit("res://mine.tres")
    await editor.frames(3)
    answer = dock_control("CoverAnswer").text
    assert "Nothing suits mine, so it falls back to nearest" in answer and "only tool scripts" in answer

    guard = add(editor, editor.scene, CoverEvaluator(), name="Guard", query=CoverQuery())
    guard.query.min_threat_distance, guard.query.max_threat_distance = 9, 3
    assert "max_threat_distance must be" in guard._get_configuration_warnings()[0]
    picker.get_popup().about_to_popup.emit()
    picker.item_selected.emit(picker.item_count - 2)
    await editor.until(lambda: "max_threat_distance must be" in dock_control("CoverAnswer").text)
    guard.query = None
    other = add(editor, editor.scene, CoverMap(), name="Other", source=guard)
    assert "Set Cover Map" in guard._get_configuration_warnings()[0]
    await select(editor, other)
    await status(editor, "Set its source")
    assert "Other" in dock_control("CoverHeading").text and not drawn(editor, "Threat")


def tint_at(editor, place):
    """The colour of the sight overlay's nearest tile."""
    view = drawn(editor, "Sight")
    gaps = {}
    for index in range(view.mesh.get_surface_count() if view else 0):
        corners = np.asarray(view.mesh.surface_get_arrays(index)[0])
        color = tuple(round(part, 2) for part in view.mesh.surface_get_material(index).albedo_color)[:3]
        gaps[color] = np.linalg.norm(corners - tuple(view.to_local(place)), axis=1).min()
    return min((color for color in gaps if gaps[color] < 0.8), key=gaps.get, default=None)


async def test_the_threats_sight_follows_it_and_the_profile(editor):
    region = (await editor.open_text(LEVEL)).get_node("Region")
    cover_map = add(editor, region, CoverMap(), name="CoverMap")
    add(editor, region, CoverHint(), mode=CoverHint.Mode.FORBID, radius=40)
    await editor.look(Vector3(0, 16, 14), Vector3(0, 0, 1))
    await select(editor, cover_map)
    await editor.press("Bake navigation mesh")
    await status(editor, "Not baked")
    await show_page(editor, 2)
    await editor.press("Test threat")
    threat, behind_the_wall, behind_the_crate = (
        drawn(editor, "Threat"),
        Vector3(-3, 0, 0),
        Vector3(-6.3, 0, 7),
    )
    await editor.drag(threat.global_position, Vector3(8, 0, 7))
    await editor.until(lambda: tint_at(editor, behind_the_crate) == palette.LOW, seconds=20)
    await editor.until(lambda: tint_at(editor, behind_the_wall) == palette.HIGH, seconds=20)
    assert tint_at(editor, Vector3(5, 0, 0)) == palette.EXPOSED
    await editor.until(lambda: "no cover within" in dock_control("CoverAnswer").text, seconds=20)

    region.get_child(-1).free()
    drawn(editor, "NPC").global_position = Vector3(-12, 0, -3)
    await editor.until(lambda: "#1 is no stored point" in dock_control("CoverAnswer").text, seconds=20)
    assert drawn(editor, "NPC").global_position.distance_to(drawn(editor, "Rank1").global_position) < 3

    profile = NpcProfile()
    profile.height, profile.crouch_height = 0.6, 0.4
    dock_control("CoverProfile").edited_resource = profile
    await editor.until(lambda: tint_at(editor, behind_the_crate) == palette.HIGH, seconds=20)
    profile.height = profile.crouch_height = 4
    await editor.until(lambda: tint_at(editor, behind_the_wall) == palette.EXPOSED, seconds=20)
    assert drawn(editor, "Evaluator").profile == profile
    dock_control("CoverProfile").edited_resource = None
    await show_page(editor, 1)
    await editor.press("Threat's sight")
    assert not drawn(editor, "Sight")
    await editor.press("Threat's sight")
    await show_page(editor, 2)
    await editor.press("Test threat")


async def test_the_editor_hears_of_a_warning_that_another_node_causes(editor):
    level, heard = await editor.open_text(LEVEL), []
    add(editor, level, CoverMap(), name="First")
    guard = add(editor, level, CoverEvaluator(), name="Guard")
    changed = level.get_tree().node_configuration_warning_changed

    def listen(node):
        if node == guard:
            heard.append(len(guard._get_configuration_warnings()))

    changed.connect(listen)
    await editor.until(lambda: heard)
    add(editor, level, CoverMap(), name="Second")
    await editor.until(lambda: heard[-1] == 1)
    changed.disconnect(listen)
    assert heard[0] == 0


async def test_a_large_planet_is_baked_round_its_hints(editor):
    Structure(np.full((7, 3, 1), "bricks")).save(editor.file("res://ruin.schem"))
    planet = (await editor.open_text(PLANET)).get_node("Planet")
    cover_map, home = planet.get_node("CoverMap"), planet.surface_point(Vector3(0.03, 1, 0.03))
    planet.get_node("Crate").global_position = planet.surface_point(Vector3(-0.03, 1, 0.04))
    await editor.look(home + Vector3(0, 18, 14), home)
    await select(editor, cover_map)
    await status(editor, "Not baked")
    await bake(editor, cover_map)
    assert planet.to_global(cover_map.baked.center).distance_to(home) < 8, "with no hint, round the view"

    far_side = planet.spawn_point(Vector3.DOWN)
    for place in home, far_side:
        add(editor, planet, CoverHint(), name="CoverHint", global_position=place)
    await status(editor, "Out of date")
    await bake(editor, cover_map)
    grid, beside = planet.core.grid, planet.to_core(planet.surface_point(Vector3(0.03, 1, -0.03)))
    tower = places.box(grid, grid.address_at(beside), 3, 3)
    planet.brush_edits = brush_edits.pack(BrushLayer(planet.core.settings).with_blocks(tower, "metal"))
    await status(editor, "Out of date")
    await bake(editor, cover_map)
    points = cover_map.get_points()
    distances = np.array([[point["position"].distance_to(at) for at in (home, far_side)] for point in points])
    assert distances.min(axis=1).max() < 40 and np.bincount(distances.argmin(axis=1)).min() > 3
    assert {"crate", "metal"} < {point["material"] for point in points}

    await show_page(editor, 2)
    await editor.press("Test threat")
    await note_for_the_game(editor, cover_map)
    await editor.press("Test threat")


async def test_overlays_follow_the_view_and_edits(editor):
    planet = editor.scene.get_node("Planet")
    names = "Walkable surface", "Edges", "Sectors", "Shells", "Chunks"
    await show_page(editor, 1)
    for name in names:
        await editor.press(name)
        await editor.until(lambda name=name: drawn(editor, name) and len(vertices(drawn(editor, name))))
    spot = planet.spawn_point(Vector3(1, 1, 0))
    up = planet.global_position.direction_to(spot)
    await editor.look(spot + up * 22 + Vector3(0, 0, 14), spot, up)

    def has_floor_at(place):
        view = drawn(editor, "Walkable surface")
        return np.linalg.norm(vertices(view) - tuple(view.to_local(place)), axis=1).min(initial=9) < 1

    await editor.until(lambda: has_floor_at(spot))
    planet.fill_sphere(spot, 4, "stone")
    await editor.until(lambda: has_floor_at(planet.surface_point(up)) and not has_floor_at(spot))
    planet.undo()
    await editor.look(spot + up * 330, spot, Vector3.BACK)
    await editor.until(lambda: np.ptp(vertices(drawn(editor, "Shells")), axis=0).max() > 800)
    for name in *names, "Cover":
        await editor.press(name)
        assert not drawn(editor, name)


async def test_an_interrupted_bake_leaves_the_earlier_one(editor):
    planet = editor.scene.get_node("Planet")
    cover_map = planet.get_node("CoverMap")
    earlier = cover_map.baked
    await editor.look(planet.surface_point(Vector3.UP) + Vector3(0, 18, 14), planet.surface_point(Vector3.UP))

    async def cancel():
        await editor.press("Cancel")

    async def reseed():
        planet.seed += 1
        await status(editor, "The level changed")
        assert "Out of date" in dock_control("CoverStatus").text

    async def disable():
        EditorInterface.set_plugin_enabled("blocky_planet", False)
        await editor.frames(2)
        assert not editor.get_tree().root.find_child("BlockyPlanetCover*", True, False)
        EditorInterface.set_plugin_enabled("blocky_planet", True)
        await editor.frames(2)
        await select(editor, planet.get_node("CoverHint"))

    async def close():
        nonlocal cover_map, earlier
        cover_map = (await editor.reopen()).get_node("Planet/CoverMap")
        earlier = cover_map.baked
        assert len(earlier.more_centers) == 1

    for interrupt in cancel, reseed, disable, close:
        with slow_bakes():
            await editor.press("Bake cover")
            assert editor.control("CoverProgress").value < 1
            await interrupt()
        await editor.until(lambda: not any("bake" in thread.name for thread in threading.enumerate()))
        await editor.frames(3)
        assert cover_map.baked == earlier


async def test_the_game_bakes_and_chooses_as_the_editor_did(editor):
    """Compares with the two bakes that the tests above made, so it cannot run without them."""
    editor.file("res://answers.tscn").write_text(
        "[gd_scene format=3]\n"
        '[ext_resource type="Script" path="res://addons/driver/cover_answers.py" id="1"]\n'
        '[node name="Answers" type="Node"]\nscript = ExtResource("1")\n'
    )
    game = subprocess.run(
        [OS.get_executable_path(), "--headless", "--path", editor.file("res://"), "answers.tscn"],
        env=os.environ | {"QUESTIONS": json.dumps([seen[:2] for seen in SEEN_IN_EDITOR])},
        capture_output=True,
        text=True,
        timeout=200,
    )
    assert "> " in game.stdout, game.stderr
    results = json.loads(game.stdout.partition("> ")[2].splitlines()[0])
    assert len(results) == 2
    for (*_, baked, answers), (game_bake, game_answers) in zip(SEEN_IN_EDITOR, results, strict=True):
        for name in baked:
            # A scene's text rounds the last digits.
            assert baked[name] == pytest.approx(game_bake[name], abs=1e-6), name
        for answer, game_answer in zip(answers, game_answers, strict=True):
            assert answer == pytest.approx(game_answer, abs=1e-3)
