"""Placing with a click, gizmos, dragging, and standing the view on a spot."""

import numpy as np
import pytest

from addons.blocky_planet.editor.common import picking
from addons.blocky_planet.nodes.block_structure import BlockStructure
from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.runtime.cover.marks import shape_of
from blocky_planet import Structure
from godot import (
    KEY_ESCAPE,
    KEY_F,
    KEY_KP_1,
    KEY_R,
    KEY_SHIFT,
    KEY_W,
    MOUSE_BUTTON_MASK_LEFT,
    MOUSE_BUTTON_MASK_MIDDLE,
    MOUSE_BUTTON_MASK_RIGHT,
    MOUSE_BUTTON_MIDDLE,
    MOUSE_BUTTON_RIGHT,
    MOUSE_BUTTON_WHEEL_UP,
    PROPERTY_USAGE_EDITOR,
    BoxMesh,
    BoxShape3D,
    EditorInterface,
    GridMap,
    Input,
    InputEventKey,
    MeshLibrary,
    Transform3D,
    Vector2,
    Vector3,
    Vector3i,
)

LEVEL = """
    [gd_scene format=3]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/cover_map.py" id="map"]
    [sub_resource type="NavigationMesh" id="walk"]
    vertices = PackedVector3Array(-20, 0, -20, 20, 0, -20, 20, 0, 20, -20, 0, 20)
    polygons = [PackedInt32Array(0, 1, 2), PackedInt32Array(0, 2, 3)]
    [sub_resource type="BoxShape3D" id="shape"]
    size = Vector3(1.2, 1, 1)
    [sub_resource type="BoxMesh" id="mesh"]
    size = Vector3(1.2, 1, 1)
    [node name="Level" type="Node3D"]
    [node name="Region" type="NavigationRegion3D" parent="."]
    navigation_mesh = SubResource("walk")
    [node name="Floor" type="CSGBox3D" parent="Region"]
    position = Vector3(0, -1, 0)
    size = Vector3(40, 2, 40)
    use_collision = true
    [node name="Wall" type="CSGBox3D" parent="Region"]
    position = Vector3(-4, 1.5, -2)
    size = Vector3(3, 3, 1)
    use_collision = true
    [node name="Crate" type="StaticBody3D" parent="Region"]
    position = Vector3(1, 0.5, -2)
    [node name="Shape" type="CollisionShape3D" parent="Region/Crate"]
    shape = SubResource("shape")
    [node name="Mesh" type="MeshInstance3D" parent="Region/Crate"]
    mesh = SubResource("mesh")
    [node name="Bare" type="MeshInstance3D" parent="Region"]
    transform = Transform3D(2, 0, 0, 0, 2, 0, 0, 0, 2, 6, 1, -2)
    mesh = SubResource("mesh")
    [node name="Cover" type="Node3D" parent="Region"]
    position = Vector3(3, 0, 7)
    script = ExtResource("map")
"""
PLANET = """
    [gd_scene format=3]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/blocky_planet.py" id="planet"]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/cover_map.py" id="map"]
    [node name="World" type="Node3D"]
    [node name="Planet" type="Node3D" parent="."]
    position = Vector3(200, 30, 0)
    rotation = Vector3(0.3, 1, 0.2)
    script = ExtResource("planet")
    radius = 32
    preset = "desert"
    [node name="Cover" type="Node3D" parent="Planet"]
    script = ExtResource("map")
"""


def part(editor, name):
    return next(part for part in editor.tools.parts if type(part).__name__ == name)


def figure(editor, node):
    return part(editor, "Gizmos").drawn[node.get_instance_id()]


def selected():
    (node,) = EditorInterface.get_selection().get_selected_nodes()
    return node


def near(point, other, distance=0.06):
    return point.distance_to(other) < distance


def was_told(words):
    labels = EditorInterface.get_base_control().find_children("*", "Label", True, False)
    return any(words in label.text for label in labels)


def warnings(node):
    return " ".join(node._get_configuration_warnings())


def shown_properties(node):
    return {it["name"] for it in node.get_property_list() if it["usage"] & PROPERTY_USAGE_EDITOR}


async def place(editor, tool, *points):
    await editor.press(tool)
    nodes = []
    for point in points:
        await editor.click(point)
        nodes.append(selected())
    await editor.key(KEY_ESCAPE)
    return nodes


async def select(editor, node):
    EditorInterface.get_selection().clear()
    EditorInterface.get_selection().add_node(node)
    await editor.frames(3)


async def begin_drag(editor, start, end):
    await editor.move_mouse(start)
    await editor.mouse_button(True)
    for share in (0.5, 1):
        await editor.move_mouse(start.lerp(end, share), MOUSE_BUTTON_MASK_LEFT)


async def open_level(editor):
    await editor.open_text(LEVEL)
    await editor.look(Vector3(0, 6, 7), Vector3(0, 0, -1))


async def test_hints_on_a_flat_level(editor):
    await open_level(editor)
    cover, crate = editor.scene.get_node("Region/Cover"), editor.scene.get_node("Region/Crate")
    await editor.press("Cover hint")
    await editor.move_mouse(editor.on_screen(Vector3(-3, 2, -1.5)))
    hover = part(editor, "Placing").hover
    assert near(hover.figure.place.origin, Vector3(-3, 0, -0.9))
    await editor.screenshot("hover")
    await editor.key(KEY_ESCAPE)
    assert not hover.figure

    points = Vector3(-3, 2, -1.5), Vector3(1, 0, -1), Vector3(-2, 0, 2), Vector3(6, 1, -1)
    tall, low, open_, bare = hints = await place(editor, "Cover hint", *points)
    assert list(cover.get_children()) == hints and len({hint.name for hint in hints}) == 4
    assert near(tall.global_position, Vector3(-3, 0, -0.9)) and near(
        bare.global_position, Vector3(6, 0, -0.4)
    )
    assert all(near(hint.global_basis.z, Vector3.BACK) and hint.owner == editor.scene for hint in hints)
    assert [figure(editor, hint).label for hint in hints[:3]] == ["High cover", "Low cover", "No cover"]
    assert figure(editor, tall).remark == "Fires right."
    assert figure(editor, low).remark == "Fires left, right and over the top."
    ((_, mark),) = figure(editor, tall).marks
    across = shape_of(mark)[0][:, 0]
    assert across.min() > -0.35 and across.max() > 0.7, "its one arrow is on the right"
    assert not warnings(tall) and "within 1 m" in warnings(open_)
    await editor.undo()
    assert cover.get_child_count() == 3
    await editor.redo()

    bare.global_position += Vector3.UP * 2.5
    open_.mode, open_.radius = CoverHint.Mode.PREFER, 2
    await editor.frames(2)
    assert figure(editor, bare).label == "No cover" and "in the air" in warnings(bare)
    assert {"radius", "overrides"} & shown_properties(tall) == {"overrides"}
    assert {"radius", "overrides"} & shown_properties(open_) == {"radius"}
    await place(editor, "Spawn point", Vector3(3, 0, 2))
    await editor.click(tall.global_position + Vector3.UP)
    assert selected() == tall
    await editor.screenshot("hints")

    await select(editor, open_)
    await editor.drag(Vector3(0, 0, 2), Vector3(1, 0, 2), steps=2)
    assert open_.radius == pytest.approx(3, abs=0.1)
    await editor.undo()
    assert open_.radius == 2

    crate.position += Vector3.FORWARD * 5
    await editor.until(lambda: figure(editor, low).label == "No cover")
    await editor.save()
    cover = (await editor.reopen()).get_node("Region/Cover")
    assert cover.get_child_count() == 4 and near(cover.get_child(3).global_position, Vector3(6, 2.5, -0.4))


async def test_a_line_and_a_box_are_shaped_by_their_handles(editor):
    await open_level(editor)
    (hint,) = await place(editor, "Cover hint", Vector3(-4, 1, -1.5))
    optional = {"radius", "length", "width", "size", "spacing", "faces_nearest", "weight"}
    for mode, shape, shown in [
        (CoverHint.Mode.FORBID, CoverHint.Shape.BOX, {"size"}),
        (CoverHint.Mode.AVOID, CoverHint.Shape.LINE, {"length", "width", "weight"}),
        (CoverHint.Mode.ADD, CoverHint.Shape.BOX, {"size", "spacing", "weight"}),
        (CoverHint.Mode.ADD, CoverHint.Shape.LINE, {"length", "spacing", "faces_nearest", "weight"}),
    ]:
        hint.mode, hint.shape = mode, shape
        assert optional & shown_properties(hint) == shown
    hint.length, hint.spacing = 2, 1
    await editor.frames(3)
    start = hint.transform
    assert figure(editor, hint).label == "3 points"
    await editor.drag(Vector3(-3, 0, -0.9), Vector3(1, 0.5, -1.5), steps=2)
    assert hint.length == pytest.approx(6, abs=0.05) and near(hint.global_position, Vector3(-2, 0, -0.9))
    hint.spacing, hint.faces_nearest = 1.4, False
    await editor.frames(3)
    assert figure(editor, hint).remark == "2 of high cover and 1 of low cover."
    await editor.undo()
    assert (hint.length, hint.transform) == (2, start)

    hint.mode, hint.shape, hint.size = CoverHint.Mode.PREFER, CoverHint.Shape.BOX, Vector3(2, 2, 2)
    hint.global_position, hint.scale = Vector3(0, 0, 1), Vector3(2, 1, 1)
    await editor.frames(3)
    await editor.drag(Vector3(-2, 0, 1), Vector3(-4, 0, 1), steps=2)
    assert near(hint.size, Vector3(3, 2, 2)) and near(hint.global_position, Vector3(-1, 0, 1))
    await editor.undo()
    assert hint.size == Vector3(2, 2, 2) and near(hint.global_position, Vector3(0, 0, 1))
    hint.shape = CoverHint.Shape.LINE
    await editor.frames(3)
    await editor.drag(Vector3(0, 0, 2), Vector3(0, 0, 3), steps=2)
    assert hint.width == pytest.approx(4, abs=0.11)


async def test_a_hint_goes_under_a_map_that_has_no_source(editor):
    await open_level(editor)
    cover = editor.scene.get_node("Region/Cover")
    cover.reparent(editor.scene)
    await editor.frames(3)
    (hint,) = await place(editor, "Cover hint", Vector3(1, 0, -1))
    assert hint.get_parent() == cover and figure(editor, hint).label == "Low cover"


async def test_a_hint_follows_its_maps_ground_as_that_goes_and_returns(editor):
    await open_level(editor)
    (hint,), region = await place(editor, "Cover hint", Vector3(1, 0, -1)), editor.scene.get_node("Region")
    mesh, region.navigation_mesh = region.navigation_mesh, None
    await editor.until(lambda: "has no ground" in figure(editor, hint).problem, seconds=20)
    region.navigation_mesh = mesh
    await editor.until(lambda: figure(editor, hint).label == "Low cover", seconds=20)


async def test_the_selected_hints_card_is_clear_of_the_move_gizmo(editor):
    await open_level(editor)
    (hint,) = await place(editor, "Cover hint", Vector3(1, 0, -1))
    card, view = part(editor, "Gizmos").card, editor.camera.get_viewport().get_visible_rect()
    for target in Vector3(0, 0, -1), Vector3(-3, 0, 3):
        await editor.look(Vector3(0, 6, 7), target)
        await editor.frames(2)
        feet = editor.camera.unproject_position(hint.global_position)
        assert card.figure.label == "Low cover" and view.encloses(card.rect)
        assert 140 < feet.distance_to(feet.clamp(card.rect.position, card.rect.end)) < 170
    await select(editor, editor.scene)
    assert not card.figure


async def test_dragging_ends_on_the_ground_in_one_action(editor):
    await open_level(editor)
    (hint,) = await place(editor, "Cover hint", Vector3(3, 0, 1))
    start = hint.transform
    await editor.drag(hint.global_position, Vector3(-4, 1, -1.5), steps=2)
    assert near(hint.global_position, Vector3(-4, 0, -0.9)) and near(hint.global_basis.z, Vector3.BACK)
    await editor.undo()
    assert hint.transform == start

    for cancel in (lambda: editor.key(KEY_ESCAPE), lambda: editor.mouse_button(True, MOUSE_BUTTON_RIGHT)):
        await select(editor, hint)
        await begin_drag(editor, editor.on_screen(hint.global_position), editor.on_screen(Vector3(1, 1, -2)))
        assert near(hint.global_position, Vector3(1, 1, -2))
        await cancel()
        await editor.mouse_button(False, MOUSE_BUTTON_RIGHT)
        await editor.mouse_button(False)
        assert hint.transform == start

    # Godot's own arrow, which leads along Z into the bare mesh.
    hint.global_position = Vector3(6, 0, 1)
    await editor.frames(3)
    foot = editor.on_screen(hint.global_position)
    arrow = foot + foot.direction_to(editor.on_screen(Vector3(6, 0, 2))) * 135
    grip = picking.pick(editor.camera, arrow - foot + editor.camera.unproject_position(Vector3(6, 0, 1)))
    await editor.drag(grip.position, grip.position + Vector3.FORWARD * 3, steps=2)
    assert near(hint.global_position, Vector3(6, 2, -2), 0.2)
    await editor.undo()
    assert near(hint.global_position, Vector3(6, 0, 1))
    await editor.redo()
    assert near(hint.global_position, Vector3(6, 2, -2), 0.2)


async def test_a_grid_map_and_clicks_that_cannot_work(editor):
    await editor.open_text('[gd_scene format=3]\n[node name="Level" type="Node"]')
    library, grid = MeshLibrary(), GridMap()
    library.create_item(0)
    library.set_item_mesh(0, BoxMesh())
    library.set_item_shapes(0, [BoxShape3D(), Transform3D()])
    grid.mesh_library = library
    grid.set_cell_item(Vector3i(), 0)
    editor.scene.add_child(grid)
    await editor.look(Vector3(1, 6, 6), Vector3.ONE)
    for tool, point, words in [
        ("Cover hint", Vector3(4, 0, 0), "no ground there"),
        ("Structure", Vector3(1, 1.5, 1), "needs a BlockyPlanet"),
    ]:
        await editor.press(tool)
        await editor.click(point)
        assert was_told(words) and editor.scene.get_child_count() == 1
    (hint,) = await place(editor, "Cover hint", Vector3(1, 1.5, 1))
    assert near(hint.position, Vector3(1, 1.5, 1)) and hint.get_parent() == editor.scene
    assert was_told("no CoverMap") and "no CoverMap" in warnings(hint)

    for is_enabled, count in (False, 1), (True, 2):
        EditorInterface.set_plugin_enabled("blocky_planet", is_enabled)
        await editor.frames(4)
        assert len(hint.get_gizmos()) == count


def level_the_ground(editor, planet, direction):
    names = np.full((25, 20, 25), "air", object)
    names[:, 0] = "sand"
    Structure(names).save(editor.file("res://clearing.schem"))
    clearing = BlockStructure()
    clearing.file, clearing.clears_air = "res://clearing.schem", True
    clearing.position = planet.to_local(planet.global_position + direction.normalized() * 36.5)
    planet.add_child(clearing)


async def test_the_underside_of_a_moved_and_turned_planet(editor):
    planet = (await editor.open_text(PLANET)).get_node("Planet")
    level_the_ground(editor, planet, Vector3(0.3, -1, 0.2))
    ground = planet.surface_point(Vector3(0.3, -1, 0.2))
    up = planet.global_position.direction_to(ground)
    side = up.cross(Vector3.RIGHT).normalized()
    beside = planet.surface_point(up + side / 40)
    await editor.look(ground + up * 14 + side * 5, ground, up)

    names = np.full((5, 3, 3), "bricks", object)
    names[4, 2] = "lamp"
    Structure(names).save(editor.file("res://guard_hut.schem"))
    await editor.press("Structure")
    await editor.click(ground)
    assert was_told("Choose a .vox")
    await editor.press("Structure file")
    dialog = editor.control("Structure file").get_parent().get_node("StructureFiles")
    assert dialog.visible
    dialog.hide()
    dialog.file_selected.emit("res://guard_hut.schem")
    await editor.click_at(editor.control("Quarter turn").get_global_rect().get_center())
    await editor.move_mouse(editor.on_screen(ground))
    await editor.key(KEY_R)
    await editor.click(ground)
    await editor.key(KEY_ESCAPE)
    hut, inside = selected(), ground + up * 1.5
    assert (hut.name, hut.get_parent(), hut.turns, warnings(hut)) == ("GuardHut", planet, 2, "")
    assert planet.get_block(inside) == "bricks"
    await editor.undo()
    assert planet.get_block(inside) == "air"
    await editor.redo()

    await select(editor, hut)
    await editor.drag(ground, beside, steps=2)
    assert near(hut.global_position, beside, 0.2), "it must not climb onto its own roof"
    assert planet.get_block(hut.global_position + up * 1.5) == "bricks"

    await editor.look(ground + up * 4 + side * 10, ground, up)
    wall = picking.cast(editor.camera.global_position, editor.camera.global_position.direction_to(inside))
    assert not wall.is_floor
    (hint,) = await place(editor, "Cover hint", wall.position)
    (spawn,) = await place(
        editor, "Spawn point", planet.surface_point(up + (side * 5 + side.cross(up) * 3) / 35)
    )
    for node in hint, spawn:
        radial = planet.global_position.direction_to(node.global_position)
        assert near(node.global_basis.y, radial, 0.001) and radial.y < -0.8
        assert planet.raycast(node.global_position + radial, -radial, 2)["distance"] == pytest.approx(1, 0.01)
    assert hint.get_parent().name == "Cover" and hint.global_basis.z.dot(wall.normal) > 0.99
    assert figure(editor, hint).label == "High cover" and not warnings(spawn)
    await editor.screenshot("underside")

    hut.file = "res://gone.vox"
    assert "no file 'res://gone.vox'" in warnings(hut) and "rotation" not in shown_properties(hut)
    await editor.until(lambda: figure(editor, hint).label != "High cover")
    spawn.global_position -= up * 9
    assert "Drag it onto the ground" in warnings(spawn)


def hold(code, pressed):
    event = InputEventKey()
    event.keycode, event.physical_keycode, event.pressed = code, code, pressed
    Input.parse_input_event(event)


async def test_standing_the_view_on_the_underside(editor):
    planet = (await editor.open_text(PLANET)).get_node("Planet")
    camera, center, saved = editor.camera, planet.global_position, await editor.save()
    ground = planet.spawn_point(Vector3(0.6, -1, 0.5))
    up = center.direction_to(ground)
    pivot = ground + up

    def is_upright_at(point):
        radial = center.direction_to(point)
        return abs(camera.global_basis.x.dot(radial)) < 0.002 and camera.global_basis.y.dot(radial) > 0.05

    async def steer(button, mask, pixels):
        start = editor.on_screen(camera.global_position - camera.global_basis.z)
        await editor.move_mouse(start)
        await editor.mouse_button(True, button)
        await editor.move_mouse(start + pixels, mask)

    await editor.look(ground + up * 20, ground)
    before = camera.global_transform
    await editor.press("Stand here")
    await editor.click(ground)
    await editor.frames(5)
    assert is_upright_at(pivot) and near(camera.global_position - camera.global_basis.z * 12, pivot, 0.1)
    (spawn,) = await place(editor, "Spawn point", ground)
    assert near(spawn.global_position, ground)
    await editor.screenshot("standing")

    right = camera.global_basis.x
    await steer(MOUSE_BUTTON_MIDDLE, MOUSE_BUTTON_MASK_MIDDLE, Vector2(360, 10))
    await editor.mouse_button(False, MOUSE_BUTTON_MIDDLE)
    assert is_upright_at(pivot) and near(camera.global_basis.x, right.cross(up))
    await editor.mouse_button(True, MOUSE_BUTTON_WHEEL_UP)
    await editor.mouse_button(False, MOUSE_BUTTON_WHEEL_UP)
    distance = 12 / 1.08
    assert camera.global_position.distance_to(pivot) == pytest.approx(distance, abs=0.1)

    hold(KEY_SHIFT, True)
    await steer(MOUSE_BUTTON_MIDDLE, MOUSE_BUTTON_MASK_MIDDLE, Vector2(300, 0))
    await editor.mouse_button(False, MOUSE_BUTTON_MIDDLE)
    hold(KEY_SHIFT, False)
    panned = camera.global_position - camera.global_basis.z * distance
    assert is_upright_at(panned) and near(panned, pivot - right.cross(up) * distance / 2, 0.3)
    await editor.key(KEY_F)
    assert is_upright_at(ground) and near(camera.global_position - camera.global_basis.z * distance, ground)

    eye = camera.global_position
    await steer(MOUSE_BUTTON_RIGHT, MOUSE_BUTTON_MASK_RIGHT, Vector2(100, -100))
    assert near(camera.global_position, eye, 0.001)
    hold(KEY_W, True)
    await editor.until(lambda: (eye - camera.global_position).dot(camera.global_basis.z) > 3)
    hold(KEY_W, False)
    await editor.mouse_button(False, MOUSE_BUTTON_RIGHT)
    assert is_upright_at(camera.global_position)

    await editor.press("See the whole planet")
    assert near(camera.global_position.direction_to(center), -camera.global_basis.z, 0.001)
    assert editor.on_screen(center + camera.global_basis.y * planet.get_terrain_top())
    await editor.screenshot("whole")
    await editor.press("Leave the upright view")
    assert near(camera.global_position, before.origin) and near(camera.global_basis.y, before.basis.y)

    await editor.press("Fly to the surface")
    await editor.frames(2)
    assert is_upright_at(pivot) and camera.global_position.distance_to(pivot) < 12.1
    await editor.key(KEY_KP_1)
    await editor.until(lambda: near(camera.global_basis.y, Vector3.UP))
    await editor.undo()
    assert await editor.save() == saved
