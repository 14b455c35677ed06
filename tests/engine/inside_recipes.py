"""The GDScript recipes of docs/guide, run as they are printed, mostly on the root of the starter project."""

import math
import re
import tempfile
from pathlib import Path

import numpy as np

from blocky_planet import Structure
from godot import MOUSE_BUTTON_MIDDLE, Input, InputEventMouseButton, Node3D, Vector3, load

ROOT = Path(__file__).parents[2]
_TEMPORARY = tempfile.TemporaryDirectory()
FOLDER = Path(_TEMPORARY.name)


def recipe(page, index=0):
    """The files that it names are in a temporary folder, which stands for the project and for user://."""
    text = (ROOT / f"docs/guide/{page}.md").read_text(encoding="utf-8")
    source = re.findall(r"```gdscript\n(.*?)```", text, re.DOTALL)[index]
    return relocated(re.sub(r"^class_name \w+ ", "", source))


def relocated(text):
    return re.sub(r"res://(?!addons)|user://", f"{FOLDER.as_posix()}/", text)


def starter(stage, page):
    for file in (ROOT / "starter").iterdir():
        if file.suffix in (".tscn", ".gd", ".py"):
            (FOLDER / file.name).write_text(relocated(file.read_text(encoding="utf-8")), encoding="utf-8")
    main = load(str(FOLDER / "main.tscn")).instantiate()
    planet = main.get_node("Planet")
    planet.view_distance, planet.far_terrain = 32, False
    main.set_script(stage.gdscript(recipe(page)))
    return main, planet


def blasts_of(planet):
    centers = []
    planet.blasted.connect(lambda center, radius: centers.append(center))
    return centers


def two_planets(stage):
    root = Node3D()
    root.set_script(stage.gdscript(recipe("system")))
    return stage.add(root).get_child(0)


def test_shapes_states_and_data(stage):
    main, planet = starter(stage, "blocks")
    stage.add(main)
    chest = planet.raycast(Vector3(-2, 9, -3), Vector3.DOWN, 20)["center"]
    assert dict(planet.get_block_data(chest)) == {"gold": 12}
    assert planet.get_block_state(planet.get_block_neighbor(chest, Vector3.RIGHT))["open"]
    camera = main.get_node("Camera")
    camera.update_camera(3, Vector3(0, -1, 1))
    stage.gdscript(recipe("blocks", 1)).new().place(planet, camera, "stairs")
    assert planet.undo() and planet.get_block_state(planet.get_block_neighbor(chest, Vector3.RIGHT))["open"]


def test_hearing_of_edits(stage):
    main, planet = starter(stage, "planet")
    main.set_script(stage.gdscript(recipe("planet", 1)))
    stage.add(main)
    dug = planet.blast(Vector3(0, -20, 0), 3)
    planet.undo()
    assert sum(main.mined.values()) == dug > 0 and "stone" in main.mined


async def test_digging_and_building(stage):
    main, planet = starter(stage, "planet")
    blasts = blasts_of(stage.add(main).get_node("Planet"))
    await stage.until(lambda: blasts)
    camera = main.get_node("Camera")
    assert planet.raycast(camera.get_look_at_point(), camera.get_direction(), 30)["block"] == "lamp"
    assert 15 < blasts[0].x < 25
    assert planet.get_block(blasts[0] + Vector3.DOWN) == "air"


async def test_dusk(stage):
    main = stage.add(starter(stage, "sky")[0])
    assert abs(main.get_node("Planet/Sky").get_local_hour(main.get_node("Player").position) - 18) < 0.01


async def test_a_tower_that_falls(stage):
    main, planet = starter(stage, "collapse")
    stage.add(main)
    await stage.until(lambda: not planet.is_collapsing(), frames=3000, pause_ms=1)
    await stage.frames(1)
    assert main.drops["glass"] > 5


async def test_the_bomb(stage):
    main, planet = starter(stage, "physics")
    blasts = blasts_of(planet)
    stage.add(main)
    await stage.until(lambda: blasts)
    assert planet.get_block(blasts[0] + Vector3.DOWN) == "air"


async def test_steering_a_character(stage):
    npc = stage.add(starter(stage, "movement")[0]).get_node("Npc")
    await stage.frames(30)
    start = npc.position
    Input.action_press("ui_up")
    await stage.frames(60)
    assert (npc.position - start).dot(-npc.basis.z) > 2


async def test_sending_an_npc_to_a_place_and_after_the_player(stage):
    main = stage.add(starter(stage, "npc-navigation")[0])
    npc, navigator = main.get_node("Npc"), main.get_node("Npc/NpcNavigator")
    await stage.until(lambda: navigator.target, pause_ms=5)
    assert npc.position.replace(y=0).distance_to(Vector3(-6, 0, -4)) < 0.2
    await stage.until(navigator.is_target_reached, pause_ms=5)
    assert npc.position.distance_to(main.get_node("Player").position) < 1.2


async def test_the_camera(stage):
    main = stage.add(starter(stage, "camera")[0])
    await stage.frames(40)
    camera = main.get_node("Camera")
    assert camera.ideal_distance == camera.preset.ideal_distance < 5
    click = InputEventMouseButton()
    click.button_index, click.pressed = MOUSE_BUTTON_MIDDLE, True
    main.call("_unhandled_input", click)
    assert camera.aiming


async def test_a_hint_tags_a_wall(stage):
    cover = stage.add(starter(stage, "cover")[0]).get_node("Planet/CoverMap")
    await stage.frames(10)
    assert any("fort" in list(point["tags"]) for point in cover.get_points())


async def test_a_query_with_a_test_of_ones_own(stage):
    main = stage.add(starter(stage, "cover-queries")[0])
    await stage.until(lambda: len(main.get("path")), frames=120, pause_ms=5)
    evaluator, threat = main.get_node("Npc/CoverEvaluator"), main.get_node("Player").position
    assert evaluator.is_safe_from(threat)
    evaluator.query = evaluator.query.duplicate()
    evaluator.query.fallback = None
    evaluator.query.line_of_fire = False
    plain = evaluator.find_cover(threat)["score"]
    evaluator.query.tests = [stage.gdscript(recipe("cover-queries", 2)).new()]
    assert evaluator.find_cover(threat)["score"] > plain


async def test_respawning(stage):
    main = stage.add(starter(stage, "placing")[0])
    await stage.frames(5)
    point = main.get_node("NpcStart")
    point.tags = ["red"]
    main.call("respawn")
    assert main.get_node("Player").position.distance_to(point.position) < 1.5


async def test_a_hut(stage):
    Structure(np.full((5, 4, 5), "bricks", object)).save(FOLDER / "hut.schem")
    planet = stage.add(starter(stage, "structures")[0]).get_node("Planet")
    await stage.frames(3)
    place = Vector3(-10, 0, -10)
    assert planet.raycast(place * 2 - planet.position, planet.position - place, 200)["block"] == "bricks"


async def test_a_moon(stage):
    home, moon = two_planets(stage).get_planets()
    await stage.frames(3)
    start = moon.global_position
    await stage.frames(30)
    assert moon.global_position.distance_to(start) > 1
    assert math.isclose(moon.global_position.distance_to(home.global_position), 700, rel_tol=1e-4)


async def test_an_asteroid(stage):
    system, craters = two_planets(stage), []
    system.impacted.connect(lambda planet, other, position, radius, energy: craters.append(radius))
    system.add_child(stage.gdscript(recipe("impacts")).new())
    await stage.until(lambda: craters)
    assert craters[0] > 5


async def test_a_player_an_inventory_and_three_slots(stage):
    def play():
        return stage.add(starter(stage, "saves")[0])

    main = play()
    await stage.frames(5)
    main.get("inventory")["stone"] = 12
    main.get_node("Player").teleport(Vector3(9, 2, 3))
    await stage.frames(60)
    left_at = main.get_node("Player").position
    main.queue_free()
    await stage.frames(2)

    (FOLDER / "level.gd").write_text(recipe("saves"), encoding="utf-8")
    level = f'\nconst Level = preload("{FOLDER.as_posix()}/level.gd")\n'
    menu = stage.add(stage.gdscript(recipe("saves", 1) + level).new())
    texts = [button.text for button in menu.get_children()]
    assert texts == ["Slot 1: 12 stone", "Slot 2: new game", "Slot 3: new game"]

    main = play()
    await stage.frames(5)
    assert main.get("inventory")["stone"] == 12
    assert main.get_node("Player").position.distance_to(left_at) < 0.1


async def test_a_python_script(stage):
    text = (ROOT / "docs/guide/python-scripting.md").read_text(encoding="utf-8")
    (FOLDER / "spinner.py").write_text(re.findall(r"```python\n(.*?)```", text, re.DOTALL)[0], "utf-8")
    spinner = stage.add(load(str(FOLDER / "spinner.py")).new())
    await stage.frames(30)
    assert 40 < spinner.rotation_degrees.y < 50
