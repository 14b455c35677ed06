"""The planet's preview, its sky, its warnings and the block brush."""

import threading
import time
from contextlib import closing
from unittest.mock import patch

import pytest

from addons.blocky_planet.editor.brush.options import CLEAR, KEEP
from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.planet_scatter import PlanetScatter
from addons.blocky_planet.resources.block_type import BlockType
from addons.blocky_planet.resources.brush_edits import BrushEdits, unpack
from addons.blocky_planet.resources.planet_biome import PlanetBiome
from addons.blocky_planet.resources.planet_ore import PlanetOre
from addons.blocky_planet.runtime.common import kernel_compiler
from addons.blocky_planet.runtime.common.building import configured
from addons.blocky_planet.runtime.cover.collider_watcher import Layers
from addons.blocky_planet.runtime.cover.source import CoverSource
from blocky_planet import Planet, PlanetSettings
from godot import (
    KEY_D,
    KEY_ESCAPE,
    KEY_F,
    MOUSE_BUTTON_MASK_LEFT,
    BoxMesh,
    CSGBox3D,
    EditorInterface,
    PackedByteArray,
    PackedScene,
    RenderingServer,
    ResourceLoader,
    ResourceSaver,
    Vector3,
    load,
)

from .dialogs import inspected

LEVEL = """
    [gd_scene format=3]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/blocky_planet.py" id="1"]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/planet_sky.py" id="2"]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/radial_gravity.py" id="3"]
    [node name="Level" type="Node3D"]
    [node name="Planet" type="Node3D" parent="."]
    script = ExtResource("1")
    radius = 32
    save_path = "user://player.planet"
    [node name="Sky" type="WorldEnvironment" parent="Planet"]
    script = ExtResource("2")
    [node name="Gravity" type="Area3D" parent="Planet"]
    script = ExtResource("3")
"""
SYSTEM = """
    [gd_scene format=3]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/blocky_planet.py" id="1"]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/planet_sky.py" id="2"]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/radial_gravity.py" id="3"]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/planet_system.py" id="4"]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/planet_orbit.py" id="5"]
    [node name="System" type="Node3D"]
    script = ExtResource("4")
    [node name="Sky" type="WorldEnvironment" parent="."]
    script = ExtResource("2")
    [node name="Home" type="Node3D" parent="."]
    script = ExtResource("1")
    radius = 48
    [node name="Gravity" type="Area3D" parent="Home"]
    script = ExtResource("3")
    [node name="Moon" type="Node3D" parent="."]
    script = ExtResource("1")
    radius = 16
    preset = "moon"
    spin_period = 70.0
    [node name="Gravity" type="Area3D" parent="Moon"]
    script = ExtResource("3")
    [node name="Orbit" type="Node" parent="Moon" node_paths=PackedStringArray("around")]
    script = ExtResource("5")
    around = NodePath("../../Home")
    distance = 300.0
    eccentricity = 0.2
"""
LAWN = """
from blocky_planet.terrain import terrain_heights

@terrain_heights(-2, 2)
def terrain(at):
    return {"grass": at.height < 0}
"""


def on_lawn(x, z, height=0.0):
    """On the underside, and away from the walls between blocks."""
    return Vector3(x + 0.4, -32, z + 0.4).normalized() * (32 + height)


def chunks(planet):
    found = planet.find_children("*", "MeshInstance3D", True, False)
    return [node for node in found if node.name != "Globe" and node.get_parent().name != "FarTerrain"]


def workers():
    return sum(thread.name.startswith("blocky-planet") for thread in threading.enumerate())


def warnings(node):
    return " ".join(node._get_configuration_warnings())


def write_script(editor, name, source):
    editor.file(f"res://{name}.py").write_text(source)
    EditorInterface.get_resource_filesystem().update_file(f"res://{name}.py")
    return f"res://{name}.py"


async def drawn(editor, planet):
    await editor.until(lambda: planet.runtime.made_view and planet.load_progress() == 1)
    await editor.frames(3)


async def comes_to_rest(editor):
    """Whether ten frames in a row come to need no drawing. A toast's countdown may have to end first."""
    deadline = time.monotonic() + 60
    while time.monotonic() < deadline:
        RenderingServer.force_draw()
        await editor.frames(10)
        if not RenderingServer.has_changed():
            return True
    return False


async def select(editor, node):
    EditorInterface.get_selection().clear()
    EditorInterface.get_selection().add_node(node)
    await editor.frames(3)


async def open_lawn(editor):
    path = write_script(editor, "lawn", LAWN)
    text = LEVEL.replace("    [node", f'    [ext_resource type="Script" path="{path}" id="4"]\n    [node', 1)
    text = text.replace("radius = 32", 'radius = 32\n    terrain_script = ExtResource("4")')
    planet = (await editor.open_text(text)).get_node("Planet")
    await drawn(editor, planet)
    await editor.look(Vector3(3, -41, 9), on_lawn(0, 0), Vector3.DOWN)
    editor.tools.toolbar.put_tool_away()
    await editor.frames(2)
    await editor.press("Block Brush")
    await set_brush(editor, "Place")
    return planet


async def set_brush(editor, mode, block="bricks", size=1, height=1):
    await editor.press(f"Brush{mode}")
    picker = editor.control("BrushBlock")
    index = [picker.get_item_text(index) for index in range(picker.item_count)].index(block)
    assert picker.get_item_icon(index)
    picker.get_popup().index_pressed.emit(index)
    editor.control("BrushSize").value, editor.control("BrushHeight").value = size, height


async def command(editor, which):
    editor.control("BrushEdits").get_popup().id_pressed.emit(which)
    await editor.frames(2)


def column(planet, x, z):
    return [planet.get_block(on_lawn(x, z, height)) for height in (-0.5, 0.5, 1.5, 2.5)]


async def test_a_planet_is_framed_and_drawn_and_nothing_of_that_is_saved(editor):
    planet = (await editor.open_text(LEVEL)).get_node("Planet")
    await drawn(editor, planet)
    assert chunks(planet) and not planet.find_children("*", "StaticBody3D", True, False)
    assert editor.camera.global_position.length() > planet.get_terrain_top()
    sky = planet.get_node("Sky")
    assert not warnings(planet) and not warnings(sky) and sky._preview._shown.sky
    assert planet.get_world_3d().environment == sky.environment  # or the engine itself warns
    await editor.screenshot("framed")

    assert await comes_to_rest(editor)

    saved = await editor.save()
    assert saved.count("[node") == 4 and "sub_resource" not in saved and "hour" not in saved
    assert not list(editor.file("user://").glob("*player.planet*"))
    sky.environment.glow_enabled = True
    await editor.until(lambda: sky._preview._shown.glow_enabled)
    saved = await editor.save()
    assert "glow_enabled = true" in saved and saved.count("[sub_resource") == 1 and "fog" not in saved

    await editor.look(Vector3(300, 0, 0), Vector3(300, 0, 9))
    await select(editor, planet)
    editor.camera.get_viewport().get_parent().get_parent().get_child(1).grab_focus()
    await editor.key(KEY_F)
    eye, away = editor.camera.global_position, editor.camera.global_basis.z
    assert planet.get_terrain_top() < eye.length() < 150 and eye.normalized().dot(away) > 0.999
    await editor.screenshot("night_side")


async def test_a_system_draws_its_orbits_places_its_moons_and_warns(editor):
    system = await editor.open_text(SYSTEM)
    home, moon = system.get_node("Home"), system.get_node("Moon")
    orbit, lines = moon.get_node("Orbit"), system.find_child("OrbitLines", False, False)
    await editor.until(lambda: moon.position.is_equal_approx(Vector3(240, 0, 0)) and lines.mesh)

    def line():
        return lines.mesh.surface_get_arrays(0)[0], lines.mesh.surface_get_material(0).albedo_color

    points, usual = line()
    assert min(point.x for point in points) == pytest.approx(-360) and points[0] == Vector3(240, 0, 0)
    assert not any(map(warnings, (system, home, moon, orbit)))
    for planet in (home, moon):
        await drawn(editor, planet)
        await editor.until(planet.is_far_terrain_ready)
    assert await comes_to_rest(editor)
    await select(editor, orbit)
    await editor.look(Vector3(230, 150, 260), Vector3(40, -30, 0))
    await editor.screenshot("system")

    home.position, system.time = Vector3(0, 50, 0), orbit.get_period() / 2
    await editor.until(lambda: moon.position.distance_to(Vector3(-360, 50, 0)) < 1e-3)
    assert line()[0][0] == Vector3(240, 50, 0) and moon.basis == home.basis
    orbit.distance = 60
    await editor.until(lambda: "starts overlapped with 'Home'" in warnings(moon))
    assert "would hit 'Home'. Raise Distance to" in warnings(orbit) and line()[1] != usual
    orbit.around = system
    assert "is no planet of this system" in warnings(orbit)
    text = await editor.save()
    assert "ArrayMesh" not in text and "OrbitLines" not in text and "top_level" not in text


async def test_the_preview_follows_settings_and_can_be_switched_off(editor):
    planet = (await editor.open_text(LEVEL)).get_node("Planet")
    await drawn(editor, planet)
    for radius in range(33, 41):
        planet.radius = radius
        await editor.frames()
    assert workers() == 0 and planet.find_child("Globe", True, False).visible
    await editor.screenshot("globe")
    await drawn(editor, planet)
    assert planet.core.settings.radius == 40 and not planet.find_child("Globe", True, False).visible

    path = editor.scene.scene_file_path
    editor.file("res://other.tscn").write_text('[gd_scene format=3]\n[node name="Other" type="Node3D"]\n')
    EditorInterface.open_scene_from_path("res://other.tscn")
    await editor.frames(3)
    assert workers() == 0
    await editor.open(path)
    assert planet.get_script().reload(True) == 0
    await drawn(editor, planet)

    planet.preview = False
    await editor.get_tree().create_timer(0.5).timeout
    assert not planet.runtime.made_data and not planet.find_children("*", "MeshInstance3D", True, False)
    assert workers() == 0


async def test_warnings_give_the_remedy_and_go_once_it_is_taken(editor):
    planet = await open_lawn(editor)
    ruby = BlockType()
    ruby.name, ruby.texture = "ruby", planet.block_texture("bricks")
    for name, value, remedy in (
        ("scale", Vector3(2, 2, 2), "change radius instead"),
        ("save_path", "res://home.planet", "user://"),
        ("custom_blocks", [ruby, ruby], "a name of its own"),
        ("custom_blocks", [BlockType()], "Mend entry 0"),
        ("custom_blocks", [None], "remove the entry"),
    ):
        before = planet.get(name)
        planet.set(name, value)
        assert remedy in warnings(planet)
        planet.set(name, before)
        assert not warnings(planet)
    planet.custom_blocks = [ruby]
    await drawn(editor, planet)
    ruby.name = "garnet"
    await editor.until(lambda: "garnet" in planet.block_names())

    write_script(editor, "lawn", LAWN.replace("at.height", "at.hight"))
    await editor.until(lambda: "hight" in warnings(planet) and "Mend terrain_script" in warnings(planet))
    await editor.click(on_lawn(0, 0))
    write_script(editor, "lawn", LAWN.replace("grass", "sand"))
    await editor.until(lambda: not warnings(planet))
    assert planet.get_block(on_lawn(0, 0, -0.5)) == "sand" and not planet.brush_edits

    planet.get_node("Gravity").free()
    (sky := planet.get_node("Sky")).reparent(editor.scene)
    await editor.frames(2)
    assert "Add a RadialGravity" in warnings(planet) and "child of a BlockyPlanet" in warnings(sky)


async def test_each_stroke_is_one_action_and_is_saved_with_the_scene(editor):
    planet = await open_lawn(editor)
    bare, wall = ["grass", "air", "air", "air"], ["grass", "bricks", "bricks", "air"]
    await set_brush(editor, "Place", height=2)
    await editor.drag(on_lawn(-4, 0), on_lawn(4, 0), steps=2)
    assert all(column(planet, x, 0) == wall for x in range(-4, 5)) and column(planet, 0, 2) == bare
    history = editor.get_undo_redo()
    history = history.get_history_undo_redo(history.get_object_history_id(planet))
    assert history.get_history_count() == 1

    await set_brush(editor, "Paint", "sand", size=3, height=2)
    await editor.click(on_lawn(0, 0, 2))
    assert column(planet, 0, 0) == ["grass", "sand", "sand", "air"] and column(planet, 0, 1) == bare
    await set_brush(editor, "Dig", size=3)
    await editor.click(on_lawn(2, 4))
    assert column(planet, 3, 5) == ["air"] * 4
    cursor = editor.get_tree().root.find_child("BlockyPlanetCursor", True, False)
    await editor.move_mouse(editor.on_screen(on_lawn(-3, 3)))
    assert (cursor.global_transform * cursor.get_aabb()).has_point(on_lawn(-3, 3, -0.5))
    await editor.screenshot("brush")
    await editor.mouse_button(True)
    await editor.move_mouse(editor.on_screen(on_lawn(-2, 3)), MOUSE_BUTTON_MASK_LEFT)
    await editor.key(KEY_ESCAPE)
    await editor.mouse_button(False)
    assert column(planet, -3, 3) == bare and not cursor.mesh and history.get_history_count() == 3

    for _ in range(3):
        await editor.undo()
    assert column(planet, 0, 0) == column(planet, 3, 5) == bare and not planet.brush_edits
    planet.preview = False
    planet.preview = True
    await editor.redo()
    assert column(planet, 0, 0) == wall
    assert "bricks" not in await editor.save()
    planet = (await editor.reopen()).get_node("Planet")
    assert column(planet, 0, 0) == wall and column(planet, 3, 5) == bare


async def test_edits_outlast_other_settings_until_they_are_cleared(editor):
    planet = await open_lawn(editor)
    await editor.click(on_lawn(0, 0))
    edits = planet.brush_edits
    planet.radius = 33
    await editor.until(lambda: "made for radius 32" in warnings(planet))
    await editor.click(on_lawn(2, 2, 1))
    assert planet.brush_edits == edits and not len(planet.core.store.edited_keys())
    planet.radius, planet.seed = 32, 8
    await editor.until(lambda: "made for seed 7" in warnings(planet))
    await command(editor, KEEP)
    assert column(planet, 0, 0)[1] == "bricks" and not warnings(planet)
    await command(editor, CLEAR)
    assert column(planet, 0, 0)[1] == "air" and not planet.brush_edits
    await editor.undo()
    assert column(planet, 0, 0)[1] == "bricks"

    planet.brush_edits = newer = BrushEdits()
    newer.format, newer.data = 2, PackedByteArray(b"to come")
    await editor.click(on_lawn(2, 2))
    assert "update Blocky Planet" in warnings(planet)
    assert planet.brush_edits == newer and bytes(newer.data) == b"to come"


async def test_a_duplicate_goes_its_own_way_and_a_file_is_written_with_the_scene(editor):
    planet = await open_lawn(editor)
    await editor.click(on_lawn(0, 0))
    await select(editor, planet)
    await editor.key(KEY_D, ctrl_pressed=True)
    copy = editor.scene.get_child(1)
    assert isinstance(copy, BlockyPlanet) and copy.get_child_count(True) == planet.get_child_count(True)
    assert "same save_path" in warnings(copy)
    copy.position, copy.preview = Vector3(0, 200, 0), False
    assert not chunks(copy)
    await editor.click(on_lawn(2, 2))
    assert [len(unpack(it.brush_edits)) for it in (planet, copy)] == [2, 1]

    assert ResourceSaver.save(planet.brush_edits, "res://walls.res") == 0
    planet.brush_edits = copy.brush_edits = load("res://walls.res")
    assert "Make Unique" in warnings(planet)
    await editor.click(on_lawn(-2, 2))
    await editor.click(on_lawn(-2, -2))
    await editor.undo()
    assert column(planet, -2, 2)[1] == "bricks" and column(planet, -2, -2)[1] == "air"
    await editor.save()
    assert len(unpack(ResourceLoader.load("res://walls.res", "", ResourceLoader.CACHE_MODE_IGNORE))) == 3


async def test_structures_stand_over_the_brushs_blocks_and_are_never_among_them(editor):
    planet = await open_lawn(editor)
    source = Planet(PlanetSettings(radius=16))
    source.set_block(address := source.grid.address_at((0, 30, 0)), "metal")
    source.copy(address, address).save(editor.file("res://post.schem"))
    post = load("res://addons/blocky_planet/nodes/block_structure.py").new()
    post.file, post.position = "res://post.schem", on_lawn(0, 0, 0.5)
    planet.add_child(post)
    planet.runtime.refresh_preview()
    await set_brush(editor, "Paint", size=3, height=2)
    await editor.click(on_lawn(0, 0, 1))
    assert column(planet, 0, 0) == ["bricks", "metal", "air", "air"]
    assert len(edits := unpack(planet.brush_edits)) == 9 and edits.names == ("bricks",)
    post.free()
    planet.runtime.refresh_preview()
    assert column(planet, 0, 0) == ["bricks", "air", "air", "air"]


async def test_the_editor_goes_on_while_another_process_compiles_kernels(editor):
    kernel_compiler._compiler.cache_clear()
    with patch.object(kernel_compiler, "kernels_are_compiled", return_value=False):
        planet = (await editor.open_text(LEVEL)).get_node("Planet")
    assert "compiling its kernels" in warnings(planet) and not planet.runtime.made_data
    await drawn(editor, planet)
    assert kernel_compiler._compiler().returncode == 0 and not warnings(planet)


async def test_the_preview_follows_ores_biomes_and_scatters(editor):
    planet = await open_lawn(editor)
    ore, biome = PlanetOre(), PlanetBiome()
    planet.ores, planet.biomes = [ore], [biome]
    await editor.until(lambda: "entry 0 of ores has no block" in warnings(planet))
    await drawn(editor, planet)
    biome.name, biome.surface, ore.block = "bog", "clay", "metl"
    await editor.until(lambda: "did you mean 'metal'" in warnings(planet))
    assert "terrain_script" not in warnings(planet) and "min_height" in await inspected(editor, biome)
    ore.block = "metal"
    await editor.until(lambda: not warnings(planet))
    assert planet.get_block(on_lawn(0, 0, -0.5)) == "clay"

    scatter = configured(PlanetScatter(), name="Stones", density=20.0, biomes=["bog"])
    planet.add_child(scatter)
    scatter.owner = editor.scene
    assert "nothing to scatter" in warnings(scatter)
    scatter.mesh = BoxMesh()
    await editor.until(lambda: scatter.get_instance_count() > 100)
    for shown in (scatter, biome, ore):
        await inspected(editor, shown)
        await editor.screenshot(shown.get_script().get_global_name())
    saved = await editor.save()
    assert "MultiMesh" not in saved and 'block = "metal"' in saved and "plants" not in saved
    scatter.scene, scatter.density, rock = PackedScene(), 1.0, CSGBox3D()
    rock.name, rock.use_collision = "Rock", True
    scatter.scene.pack(rock)
    rock.free()
    await editor.until(lambda: scatter.find_children("*", "CSGBox3D", True, False))
    await editor.frames(3)
    with closing(CoverSource(planet, Layers())) as source:
        source.changed_props(checks_all=True)
        assert not source.ground.props.props
    scatter.preview = False
    await editor.until(lambda: not scatter.get_instance_count())

    biome.min_height = 100.0
    await editor.until(lambda: "little or none of the biome 'bog'" in warnings(planet))
    biome.name = "beach"
    assert "min_height" not in await inspected(editor, biome)
    scatter.preview = True
    await editor.until(lambda: "unknown biome 'bog'" in warnings(scatter))
