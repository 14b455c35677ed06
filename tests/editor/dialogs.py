"""Works the editor's docks, dialogs and script editor."""

import os
import textwrap

from godot import KEY_ENTER, KEY_S, EditorInterface, InputEventKey, Node, load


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


def warnings_shown(node):
    """The tooltip of the warning icon in the Scene dock."""
    (dock,) = find("SceneTreeDock")
    tree = next(tree for tree in find("Tree", dock) if tree.is_visible_in_tree())
    item = next(item for item in items_of(tree.get_root()) if item.get_text(0) == node.name)
    tips = [item.get_button_tooltip_text(0, index) for index in range(item.get_button_count(0))]
    return " ".join(" ".join(tip for tip in tips if "configuration warning" in tip).split())


async def warns(editor, node, text):
    """Waits for a warning with this text, or for there to be none."""
    await editor.until(lambda: text in warnings_shown(node) if text else not warnings_shown(node), seconds=30)


async def inspected(editor, node):
    EditorInterface.inspect_object(node)
    await editor.frames(4)
    return {
        str(row.get_edited_property()): row for row in find("EditorProperty", EditorInterface.get_inspector())
    }


def texts_of(tree):
    return {item.get_text(0): item for item in items_of(tree.get_root())}


async def shown(editor, kind):
    await editor.until(
        lambda: any(dialog.visible for dialog in find(kind, editor.get_tree().root)), seconds=20
    )
    await editor.frames(3)
    return next(dialog for dialog in find(kind, editor.get_tree().root) if dialog.visible)


async def confirm(editor, dialog):
    assert not dialog.get_ok_button().disabled
    dialog.get_ok_button().pressed.emit()
    await editor.frames(4)


async def select(editor, node):
    EditorInterface.get_selection().clear()
    EditorInterface.get_selection().add_node(node)
    await editor.frames(3)


async def press_in_scene_dock(editor, tooltip):
    (dock,) = find("SceneTreeDock")
    button = next(it for it in find("Button", dock) if it.tooltip_text.startswith(tooltip) and it.visible)
    await editor.click_at(button.get_global_rect().get_center())


def choose(dialog, text):
    menus = find("OptionButton", dialog)
    menu, index = next((it, n) for it in menus for n in range(it.item_count) if it.get_item_text(n) == text)
    menu.select(index)
    menu.item_selected.emit(index)


async def attach_script(editor, node, path, template=None):
    """Goes through Attach Script, or Extend Script if the node has one. Gives the new file's text."""
    await select(editor, node)
    await press_in_scene_dock(editor, "Extend" if node.get_script() else "Attach")
    dialog = await shown(editor, "ScriptCreateDialog")
    choose(dialog, "Python")
    field = next(
        it for it in find("LineEdit", dialog) if it.text.startswith("res://") and it.is_visible_in_tree()
    )
    field.text = path
    field.text_changed.emit(path)
    await editor.frames(3)
    if template:
        choose(dialog, template)
    assert [box.disabled for box in find("CheckBox", dialog) if box.text == "On"] == [True], (
        "built-in is offered"
    )
    await editor.screenshot("attach")
    await confirm(editor, dialog)
    return editor.file(path).read_text(encoding="utf-8")


async def help_page(editor, name):
    EditorInterface.get_script_editor().goto_help(f"class_name:{name}")
    EditorInterface.set_main_screen_editor("Script")
    await editor.frames(5)
    await editor.screenshot("help")
    page = next(page for page in find("EditorHelp") if page.is_visible_in_tree())
    return find("RichTextLabel", page)[0].get_parsed_text()


async def edit(editor, path):
    """Opens a file in the script editor, and gives its CodeEdit."""
    EditorInterface.edit_script(load(path))
    EditorInterface.set_main_screen_editor("Script")
    await editor.frames(3)
    code = EditorInterface.get_script_editor().get_current_editor().get_base_editor()
    code.grab_focus()
    return code


def go_to_end_of(code, text):
    line = next(index for index, line in enumerate(code.text.split("\n")) if text in line)
    code.deselect()
    code.set_caret_line(line)
    code.set_caret_column(len(code.get_line(line)))


async def type_text(editor, text):
    for letter in text:
        for pressed in (True, False):
            event = InputEventKey()
            event.pressed = pressed
            event.keycode, event.unicode = (KEY_ENTER, 0) if letter == "\n" else (0, ord(letter))
            editor.get_viewport().push_input(event)
    await editor.frames(2)


async def save_script(editor):
    await editor.key(KEY_S, ctrl_pressed=True, alt_pressed=True)


async def change_outside(editor, path, old, new):
    """As another editor would, after which the user comes back to Godot's window."""
    file = editor.file(path)
    text, later = file.read_text(), file.stat().st_mtime + 2  # Godot sees only whole seconds
    assert old in text
    file.write_text(text.replace(old, new))
    os.utime(file, (later, later))
    editor.get_tree().root.propagate_notification(Node.NOTIFICATION_APPLICATION_FOCUS_IN)
    await editor.frames(3)
    await editor.until(lambda: not EditorInterface.get_resource_filesystem().is_scanning())
    await editor.frames(3)
