"""Bakes are saved in files beside their scene, and none is ever lost."""

import shutil

from addons.blocky_planet.nodes.cover_map import CoverMap
from godot import EditorInterface, NavigationRegion3D, ResourceLoader, ResourceSaver, load

from .dock_controls import add, bake, select, status

LEVEL = """
    [gd_scene format=3]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/cover_map.py" id="map"]
    [sub_resource type="NavigationMesh" id="walk"]
    vertices = PackedVector3Array(-9, 0, 0.8, 9, 0, 0.8, 9, 0, 9, -9, 0, 9)
    polygons = [PackedInt32Array(0, 1, 2), PackedInt32Array(0, 2, 3)]
    [sub_resource type="BoxShape3D" id="floor"]
    size = Vector3(30, 1, 30)
    [sub_resource type="BoxShape3D" id="wall"]
    size = Vector3(18, 4, 0.5)
    [node name="Region" type="NavigationRegion3D"]
    navigation_mesh = SubResource("walk")
    [node name="Body" type="StaticBody3D" parent="."]
    [node name="Floor" type="CollisionShape3D" parent="Body"]
    position = Vector3(0, -0.5, 0)
    shape = SubResource("floor")
    [node name="Wall" type="CollisionShape3D" parent="Body"]
    shape = SubResource("wall")
    [node name="CoverMap" type="Node3D" parent="."]
    script = ExtResource("map")
"""


def files(editor, scene_path):
    scene = editor.file(scene_path)
    return {path.name for path in scene.parent.glob(f"{scene.stem}.*.cover.res")}


def count_on_disk(path, name="CoverMap"):
    """The number of baked points that a game would load."""
    level = ResourceLoader.load(path, "", ResourceLoader.CACHE_MODE_IGNORE).instantiate()
    baked = level.get_node(name).baked
    level.free()
    if "::" not in baked.resource_path:
        baked = ResourceLoader.load(baked.resource_path, "", ResourceLoader.CACHE_MODE_IGNORE)
    return len(baked.columns["weight"])


async def bake_with(editor, spacing, name="CoverMap"):
    cover_map = editor.scene.get_node(name)
    cover_map.spacing = spacing
    await select(editor, cover_map)
    await editor.until(lambda: editor.control("Bake cover"))
    await bake(editor, cover_map)
    return len(cover_map.baked.columns["weight"])


async def test_a_bake_replaces_its_file_and_undo_brings_it_back(editor):
    path = (await editor.open_text(LEVEL)).scene_file_path
    dense = await bake_with(editor, 1)
    assert not files(editor, path)
    text = await editor.save()
    (first,) = files(editor, path)
    assert first in text and len(text) < 1500 and count_on_disk(path) == dense
    assert await editor.save() == text and files(editor, path) == {first}

    sparse = await bake_with(editor, 4)
    assert count_on_disk(path) == dense > sparse, "nothing is written until the scene is saved"
    await editor.save()
    assert len(files(editor, path) - {first}) == len(files(editor, path)) == 1
    assert count_on_disk(path) == sparse
    await editor.undo()
    assert "columns" not in await editor.save()
    assert count_on_disk(path) == dense and len(files(editor, path)) == 1

    editor.file(editor.scene.get_node("CoverMap").baked.resource_path).unlink()
    await editor.save()
    assert count_on_disk(path) == dense, "a file that was deleted under the editor is written again"

    await editor.press("Clear")
    await editor.save()
    assert not files(editor, path)
    await editor.undo()
    editor.scene.get_node("CoverMap").spacing = 1
    await editor.save()
    await select(editor, (await editor.reopen()).get_node("CoverMap"))
    await status(editor, f"Up to date: {dense} points")


async def test_copies_of_a_scene_and_of_a_map_keep_their_own_bakes(editor):
    path = (await editor.open_text(LEVEL)).scene_file_path
    dense = await bake_with(editor, 1)
    twin = add(editor, editor.scene, CoverMap(), name="Twin", baked=editor.scene.get_node("CoverMap").baked)
    await editor.save()
    assert len(files(editor, path)) == 1 and twin.baked
    sparse = await bake_with(editor, 4, "Twin")
    await editor.save()
    assert (count_on_disk(path), count_on_disk(path, "Twin"), len(files(editor, path))) == (dense, sparse, 2)

    ResourceSaver.save(load(path).duplicate(), "res://binary_copy.scn")
    await bake_with(editor, 8)
    await editor.save()
    assert count_on_disk("res://binary_copy.scn") == dense
    text = editor.file(path).read_text()
    editor.file("res://text_copy.tscn").write_text("[gd_scene format=3]\n" + text.partition("\n")[2])
    fewest = count_on_disk(path)
    await bake_with(editor, 1)
    EditorInterface.save_scene_as("res://saved_as.tscn", False)
    assert len(files(editor, "res://saved_as.tscn")) == 1 and count_on_disk("res://saved_as.tscn") == dense
    await bake_with(editor, 1, "Twin")
    await editor.save()
    assert count_on_disk(path) == count_on_disk("res://text_copy.tscn") == fewest < sparse
    assert count_on_disk(path, "Twin") == sparse


async def test_a_renamed_and_instanced_scene(editor):
    path = (await editor.open_text(LEVEL)).scene_file_path
    dense = await bake_with(editor, 1)
    await editor.save()
    outer_text = """
        [gd_scene format=3]
        [ext_resource type="PackedScene" path="res://renamed.tscn" id="level"]
        [node name="World" type="Node3D"]
        [node name="Level" parent="." instance=ExtResource("level")]
        [editable path="Level"]
    """
    EditorInterface.close_scene()
    await editor.frames(2)
    shutil.move(editor.file(path), editor.file("res://renamed.tscn"))
    for changed in path, "res://renamed.tscn":
        EditorInterface.get_resource_filesystem().update_file(changed)
    outer = (await editor.open_text(outer_text)).scene_file_path
    assert "cover.res" not in await editor.save() and count_on_disk(outer, "Level/CoverMap") == dense
    sparse = await bake_with(editor, 4, "Level/CoverMap")
    await editor.save()
    assert (count_on_disk(outer, "Level/CoverMap"), count_on_disk("res://renamed.tscn")) == (sparse, dense)

    await editor.open("res://renamed.tscn")
    await bake_with(editor, 2)
    await editor.save()
    assert [len(files(editor, it)) for it in (path, "res://renamed.tscn", outer)] == [0, 1, 1]


async def test_a_scene_that_was_never_saved(editor):
    level = await editor.open_text(LEVEL)
    copy = level.duplicate()
    EditorInterface.close_scene()
    await editor.frames(2)
    copy.scene_file_path = ""
    assert isinstance(copy, NavigationRegion3D)
    EditorInterface.add_root_node(copy)
    for node in copy.find_children("*", "", True, False):
        node.owner = copy
    count = await bake_with(editor, 1)
    EditorInterface.save_scene_as("res://first.tscn", False)
    assert len(files(editor, "res://first.tscn")) == 1 and count_on_disk("res://first.tscn") == count


async def test_a_bake_stays_in_the_scene_if_no_file_can_be_made(editor):
    """Tests may run as root, who can write to any folder. No one can make so long a name."""
    await editor.open_text(LEVEL)
    count = await bake_with(editor, 1)
    path = f"res://{'n' * 240}.tscn"
    editor.expect_error("Cannot create file")
    editor.expect_error("Cannot save config file")
    EditorInterface.save_scene_as(path, False)
    assert "columns" in editor.file(path).read_text() and count_on_disk(path) == count
