import textwrap

from godot import (
    EditorDock,
    EditorExportPlugin,
    EditorInspectorPlugin,
    EditorInterface,
    EditorNode3DGizmoPlugin,
    Label,
)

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


def write(editor, path, content):
    data = content if isinstance(content, bytes) else textwrap.dedent(content).lstrip().encode()
    editor.file(path).write_bytes(data)
    EditorInterface.get_resource_filesystem().update_file(path)


async def open_with(editor, path, node_type="Node3D", values=""):
    return await editor.open_text(
        f'[gd_scene format=3]\n[ext_resource type="Script" path="{path}" id="1"]\n'
        f'[node name="Thing" type="{node_type}"]\nscript = ExtResource("1")\n{values}\n'
    )


def find(kind, under=None):
    return list((under or EditorInterface.get_base_control()).find_children("*", kind, True, False))


def items_of(item):
    yield item
    for child in item.get_children():
        yield from items_of(child)


async def warnings_shown(editor, node):
    """The tooltip of the warning icon in the Scene dock."""
    await editor.get_tree().create_timer(0.6).timeout
    (dock,) = find("SceneTreeDock")
    tree = next(tree for tree in find("Tree", dock) if tree.is_visible_in_tree())
    item = next(item for item in items_of(tree.get_root()) if item.get_text(0) == node.name)
    tips = [item.get_button_tooltip_text(0, index) for index in range(item.get_button_count(0))]
    return " ".join(" ".join(tip for tip in tips if "configuration warning" in tip).split())


async def inspected(editor, node):
    EditorInterface.inspect_object(node)
    await editor.frames(4)
    return {
        str(row.get_edited_property()): row for row in find("EditorProperty", EditorInterface.get_inspector())
    }


async def test_a_tool_script_shapes_its_inspector(editor):
    write(editor, "res://lamp.py", LAMP)
    lamp = await open_with(editor, "res://lamp.py", values="secret = 7")
    assert "It is dark." in await warnings_shown(editor, lamp)
    assert {"lit", "power", "secret"} & set(await inspected(editor, lamp)) == {"lit"}
    await editor.press("Light it")
    assert lamp.lit and not await warnings_shown(editor, lamp)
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
    assert "It is dark." in await warnings_shown(editor, torch)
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
