"""How Python nodes show in the editor: tool scripts, warnings, Create Node and help."""

import re

from godot import (
    EditorDock,
    EditorExportPlugin,
    EditorInspectorPlugin,
    EditorNode3DGizmoPlugin,
    Label,
    PackedScene,
    ProjectSettings,
    Vector2,
    Vector3,
    import_script,
    load,
)
from godot._scripting.extension import implementation_of

from .dialogs import (
    confirm,
    find,
    help_page,
    inspected,
    open_with,
    press_in_scene_dock,
    select,
    shown,
    texts_of,
    warns,
    write,
)
from .node_scenes import CAMERA, HERO, NODES, scene_of

LAMP = """
    from godot import PROPERTY_USAGE_STORAGE, Node3D, button, export, exposed

    @exposed(tool=True)
    class Lamp(Node3D):
        lit = export(bool, changed="_refresh")
        power = export(float, 1.0)
        secret = export(int, hidden=True)
        light = button("Light it", "switch")

        def switch(self, lit=True):
            self.lit = lit

        def _refresh(self):
            self.update_configuration_warnings()
            self.notify_property_list_changed()

        def _validate_property(self, info):
            if info["name"] == "power" and not self.lit:
                info["usage"] = PROPERTY_USAGE_STORAGE

        def _get_configuration_warnings(self):
            return [] if self.lit else ["It is dark."]
"""


async def test_a_tool_script_shapes_its_inspector(editor):
    write(editor, "res://lamp.py", LAMP)
    lamp = await open_with(editor, "res://lamp.py", values="secret = 7")
    await warns(editor, lamp, "It is dark.")
    assert {"lit", "power", "secret"} & set(await inspected(editor, lamp)) == {"lit"}
    await editor.press("Light it")
    await warns(editor, lamp, "")
    assert "power" in await inspected(editor, lamp)
    saved = await editor.save()
    assert "secret = 7" in saved and "light" not in saved

    history = editor.get_undo_redo()
    history.create_action("Switch off")
    history.add_do_method(lamp, "switch", False)
    history.add_undo_method(lamp, "switch", True)
    history.commit_action()
    assert not lamp.lit
    await editor.undo()
    assert lamp.lit


async def test_only_the_tool_part_of_a_subclass_runs(editor):
    write(editor, "res://lamp.py", LAMP)
    write(editor, "res://torch.py", """
        from godot import export, exposed
        from lamp import Lamp

        @exposed
        class Torch(Lamp):
            fuel = export(int, 3, changed="burn")

            def burn(self):
                raise RuntimeError("ran in the editor")

            __init__ = _ready = _process = _refresh = burn
    """)  # fmt: skip
    torch = await open_with(editor, "res://torch.py", values="fuel = 5")
    await warns(editor, torch, "It is dark.")
    assert "fuel" in await inspected(editor, torch)
    await editor.press("Light it")
    saved = await editor.save()
    assert "fuel = 5" in saved and "lit = true" in saved and "torch.py" in saved


async def test_editor_classes_can_be_extended(editor):
    drawn = []

    class Gizmos(EditorNode3DGizmoPlugin):
        def _get_gizmo_name(self):
            return "Probe"

        def _has_gizmo(self, node):
            return True

        def _redraw(self, gizmo):
            drawn.append(gizmo.get_node_3d())

    class Inspector(EditorInspectorPlugin):
        def _can_handle(self, thing):
            return True

        def _parse_begin(self, thing):
            label = Label()
            label.name = "ProbeLabel"
            self.add_custom_control(label)

    class Exporter(EditorExportPlugin):
        def _get_name(self):
            return "Probe"

    class Dock(EditorDock):
        def __init__(self):
            self.title, self.default_slot = "Probe", EditorDock.DOCK_SLOT_LEFT_UL
            self.name = "ProbeDock"

    parts = {
        "node_3d_gizmo_plugin": Gizmos(),
        "inspector_plugin": Inspector(),
        "export_plugin": Exporter(),
        "dock": Dock(),
    }
    for kind, part in parts.items():
        getattr(editor, f"add_{kind}")(part)
    node = await editor.open_text('[gd_scene format=3]\n[node name="Thing" type="Node3D"]')
    await inspected(editor, node)
    assert node in drawn and editor.control("ProbeLabel") and editor.control("ProbeDock")
    for kind, part in parts.items():
        getattr(editor, f"remove_{kind}")(part)
    parts["dock"].queue_free()


async def test_movement_nodes_warn_and_stay_still(editor):
    planet = ("Planet", "Node3D", "blocky_planet", ".", "radius = 16")
    level = await editor.open_text(
        scene_of(planet, ("Pull", "Area3D", "radial_gravity", ".", "reach = 5.0"), HERO, CAMERA)
    )
    planet, pull, hero, camera = level.get_children()
    hero.position = Vector3(30, 0, 0)
    await warns(editor, pull, "child of a BlockyPlanet")
    await warns(editor, hero, "No RadialGravity reaches it")
    await warns(editor, camera, "nothing to follow")
    await inspected(editor, camera)
    await editor.screenshot("warnings")
    pull.reparent(planet)
    await warns(editor, pull, "Raise Reach")
    pull.reach, camera.target = 500, hero
    for node in (pull, hero, camera):
        await warns(editor, node, "")
    assert hero.position == Vector3(30, 0, 0) and camera.position == Vector3.ZERO
    assert not re.search("gravity_|floor_snap|priority|interpolation", await editor.save())


async def test_a_warning_that_came_and_went_between_two_polls_is_taken_down(editor):
    planet = ("Planet", "Node3D", "blocky_planet", ".", "radius = 16")
    pull = ("Pull", "Area3D", "radial_gravity", "Planet", "reach = 50.0")
    planet, hero = (await editor.open_text(scene_of(planet, pull, HERO))).get_children()
    await editor.until(lambda: "_warning_poll" in vars(hero))
    hero.set_physics_process(False)
    hero.position = Vector3(300, 0, 0)  # Godot reads a body's warnings when it moves.
    await warns(editor, hero, "No RadialGravity reaches it")
    planet.get_child(0).reach = 500
    hero.set_physics_process(True)
    await warns(editor, hero, "")


def help_of(path):
    """What the editor is given. It keeps scripts' help only when it has a window."""
    return str(implementation_of(load(path))._get_documentation())


async def test_create_node_and_help_describe_every_node(editor):
    level = await editor.open_text(scene_of())
    await select(editor, level)
    await press_in_scene_dock(editor, "Add/Create")
    dialog = await shown(editor, "CreateDialog")
    tree = max(find("Tree", dialog), key=lambda tree: len(texts_of(tree)) if tree.get_root() else 0)
    listed = {text.split()[0]: item for text, item in texts_of(tree).items()}
    nodes = [it for it in ProjectSettings.get_global_class_list() if "blocky_planet/nodes/" in it["path"]]
    assert len(nodes) >= 9
    for node in nodes:
        item, summary = listed[node["class"]], import_script(node["path"]).__exposed__.__doc__
        assert item.get_icon(0).resource_path == node["icon"]
        assert summary[:12] in (item.get_tooltip_text(0) if editor.has_window else help_of(node["path"]))
    search = next(field for field in find("LineEdit", dialog) if field.has_focus())
    search.text = "PhysicalCamera"
    search.text_changed.emit(search.text)
    await editor.screenshot("create_node")
    await confirm(editor, dialog)

    rows = await inspected(editor, level.get_child(0))
    (slider,) = find("EditorSpinSlider", rows["ideal_distance"])
    limit = slider.max_value, slider.suffix.strip()
    assert limit == (30, "m")
    if editor.has_window:
        await editor.move_mouse(rows["ideal_distance"].global_position + Vector2(30, 10))
        await editor.get_tree().create_timer(1.5).timeout
        await editor.screenshot("tooltip")
    assert rows["ideal_distance"].tooltip_text == "property|PhysicalCamera|ideal_distance"

    text = (
        await help_page(editor, "PlanetCharacter")
        if editor.has_window
        else help_of(f"{NODES}planet_character.py")
    )
    for part in (
        "upright wherever it stands",
        "Speed on the ground.",
        "Puts its feet",
        "Emitted after teleport",
        "move_input",
    ):
        assert part in text, part


async def test_the_ready_soldier_says_what_its_level_lacks_and_saves_nothing_of_its_own(editor):
    planet = ("Planet", "Node3D", "blocky_planet", ".", "radius = 16")
    level = await editor.open_text(
        scene_of(planet, ("Gravity", "Area3D", "radial_gravity", "Planet", ""), HERO)
    )
    soldier = load("res://addons/blocky_planet/npcs/soldier.tscn").instantiate(
        PackedScene.GEN_EDIT_STATE_INSTANCE
    )
    cover_map = load(f"{NODES}cover_map.py").new()
    level.add_child(soldier)
    soldier.owner, soldier.position = level, Vector3(0, 20, 0)
    await editor.frames(3)
    await warns(editor, soldier, "no CoverMap")
    level.get_node("Planet").add_child(cover_map)
    await warns(editor, soldier, "in the group player")
    level.get_node("Hero").add_to_group("player", True)
    await warns(editor, soldier, "")
    saved = (await editor.save()).partition('[node name="Soldier"')[2]
    assert re.findall(r"^(\w+) = ", saved, re.MULTILINE) == ["transform"] and "enemies" not in saved
