"""Writing Python in the editor: attaching, typing, saving and reloading."""

from godot import (
    KEY_K,
    KEY_TAB,
    EditorInterface,
    EditorSettings,
    ProjectSettings,
)

from .dialogs import (
    attach_script,
    change_outside,
    confirm,
    edit,
    find,
    go_to_end_of,
    open_with,
    save_script,
    select,
    shown,
    texts_of,
    type_text,
    write,
)
from .node_scenes import CAMERA, HERO, scene_of


async def test_attach_and_extend_script(editor):
    level = await editor.open_text(scene_of(HERO, CAMERA))
    text = await attach_script(editor, level, "res://2nd level-é.py")
    assert "class My2ndLevelÉ(Node3D):\n    def _ready" in text and "super" not in text
    assert level.get_script().get_instance_base_type() == "Node3D"

    level.get_node("Camera").yaw_speed = 33
    for node in (level, level.get_node("Camera")):
        node.set_meta("_custom_type_script", node.get_script())  # as Create Node does, to offer Extend Script
    text = await attach_script(editor, level.get_node("Camera"), "res://physical_camera.py")
    assert "class MyPhysicalCamera(PhysicalCamera):" in text and "super()._process(delta)" in text
    camera = level.get_node("Camera")
    assert camera.get_script().get_base_script().get_global_name() == "PhysicalCamera"
    assert camera.yaw_speed == 33
    await editor.screenshot("extended")

    text = await attach_script(editor, level, "res://none.py", "Object: Empty")
    assert text.endswith("class MyNone(My2ndLevelÉ):\n    pass\n")
    assert level.get_script().get_base_script().resource_path == "res://2nd level-é.py"


async def test_a_signal_gets_a_method_inside_the_class(editor):
    source = "from godot import Area3D, exposed\n\n\n@exposed\nclass Trap(Area3D):\n  armed = True\n"
    source += "%s\n\ndef helper():\n  pass\n"
    write(editor, "res://trap.py", source % "")
    await select(editor, await open_with(editor, "res://trap.py", "Area3D"))
    (dock,) = find("ConnectionsDock")
    tree = next(tree for tree in find("Tree", dock) if tree.get_root() and "Area3D" in texts_of(tree))
    next(item for text, item in texts_of(tree).items() if text.startswith("body_entered")).select(0)
    tree.item_activated.emit()
    await confirm(editor, await shown(editor, "ConnectDialog"))
    method = "\n  def _on_body_entered(self, body: Node3D) -> None:\n    pass\n"
    assert editor.file("res://trap.py").read_text() == (source % method).replace("Area3D,", "Area3D, Node3D,")
    assert 'method="_on_body_entered"' in await editor.save()
    await editor.screenshot("connected")


SAMPLE = """\
from godot import Node3D, Vector3, export, exposed


@exposed(tool=False)
class Sample(Node3D):
    \'\'\'A docstring, # with no comment
    and if on a second line.\'\'\'

    speed = export(float, 1.5e3)  # it's a comment

    def move(self, goal: Vector3) -> None:
        if rb"a\\" else" or f'{goal}':
            print(0x1F, self.position)
"""


def color_of(code, word):
    line = next(index for index, line in enumerate(code.text.split("\n")) if word in line)
    colors = code.syntax_highlighter.get_line_syntax_highlighting(line)
    return colors[max(start for start in colors if start <= code.get_line(line).index(word))]["color"]


async def test_highlighting_follows_the_theme_and_the_typing(editor):
    write(editor, "res://sample.py", SAMPLE)
    code, settings = await edit(editor, "res://sample.py"), EditorInterface.get_editor_settings()
    await editor.screenshot("highlighting")

    def theme(role):
        return settings.get_setting(f"text_editor/theme/highlighting/{role}_color")

    roles = {
        "from": "keyword", "Node3D": "engine_type", "@exposed": "gdscript/annotation", "Sample": "user_type",
        "with no": "string", "if on": "string", "1.5e3": "number", "s a comment": "comment", "rb": "string",
        "move": "gdscript/function_definition", "else": "string", "if rb": "control_flow_keyword",
        "f'{": "string", "x1F": "number", "position": "member_variable",
    }  # fmt: skip
    assert {word: color_of(code, word) for word in roles} == {word: theme(roles[word]) for word in roles}
    code.insert_text('"""', 1, 0)
    assert color_of(code, "move") == theme("string")
    code.undo()
    assert color_of(code, "move") == theme("gdscript/function_definition")


async def test_errors_completion_and_comments_while_typing(editor):
    write(editor, "res://typed.py", SAMPLE)
    code = await edit(editor, "res://typed.py")
    tab = EditorInterface.get_script_editor().get_current_editor()

    async def offered(text):
        go_to_end_of(code, "print(0x1F")
        await type_text(editor, "\n" + text)
        code.request_code_completion(True)
        options = [option["display_text"] for option in code.get_code_completion_options()]
        await editor.screenshot("completion")
        code.cancel_code_completion()
        code.remove_line_at(code.get_caret_line())
        return options

    assert {"speed", "move", "global_position", "queue_free", "ready"} < set(await offered("self."))
    assert (await offered("goal.norm"))[0] == "normalized"
    assert "create_timer" in await offered("self.get_tree().cre")
    assert not await offered("# self.")
    code.symbol_validate.emit("position")

    go_to_end_of(code, "print(0x1F")
    await type_text(editor, "\nnaïve = = 1")
    await editor.until(
        lambda: any("Error at" in it.get_parsed_text() for it in find("RichTextLabel", tab)), 20
    )
    assert any("(14, 21): invalid syntax" in it.get_parsed_text() for it in find("RichTextLabel", tab))
    await editor.screenshot("error")
    await editor.key(KEY_K, ctrl_pressed=True)
    assert code.get_line(13).strip() == "#naïve = = 1"
    await save_script(editor)
    lists = find("ItemList", EditorInterface.get_script_editor())
    assert ["move"] in [[it.get_item_text(index) for index in range(it.item_count)] for it in lists]


async def test_saving_keeps_the_layout_and_new_lines_follow_it(editor):
    source = 'def f(a):\n>b = [1,\n>     2,\n\t\t3]\n\t# é\n>c = """\n\tx\n    y"""\n>return a\n'
    styles = [("    ", "\n", "utf-8"), ("\t", "\n", "utf-8"), ("  ", "\r\n", "utf-8-sig")]
    for number, (indent, line_end, encoding) in enumerate(styles):
        path = f"res://layout_{number}.py"
        edited = source.replace(">return", ">if a:\n>>a += 1\n>return")
        before, after = (
            it.replace(">", indent).replace("\n", line_end).encode(encoding) for it in (source, edited)
        )
        write(editor, path, before)
        code = await edit(editor, path)
        if number == 0:
            code.propagate_notification(EditorSettings.NOTIFICATION_EDITOR_SETTINGS_CHANGED)
        go_to_end_of(code, 'y"""')
        await type_text(editor, "\n")
        code.set_line(code.get_caret_line(), "")
        await editor.key(KEY_TAB)
        await type_text(editor, "if a:\na += 1")
        await save_script(editor)
        saved = editor.file(path).read_bytes()
        assert saved == after


COUNTER = """
    from godot import Node3D, export, exposed
    from NAME_rules import STEP

    @exposed(tool=TOOL)
    class Counter(Node3D):
        count = export(int, 1)
        step = export(int, STEP)
"""


async def test_changes_reload_and_values_survive(editor):
    editor.expect_error("SyntaxError.*counter_")
    for is_tool in (False, True):
        name = f"counter_{is_tool}".lower()
        path = f"res://{name}.py"
        write(editor, f"res://{name}_rules.py", "STEP = 2")
        write(editor, path, COUNTER.replace("TOOL", str(is_tool)).replace("NAME", name))
        node = await open_with(editor, path, values="count = 7")
        await change_outside(editor, path, "    count =", "    outer = export(int, 3)\n    count =")
        await change_outside(editor, f"res://{name}_rules.py", "2", "5")
        values = node.count, node.get("outer"), node.step
        assert values == (7, 3, 5)

        code = await edit(editor, path)
        go_to_end_of(code, "step =")
        await type_text(editor, "\ninner = = 4")
        await save_script(editor)
        for _ in range(2):
            saved = await editor.save()
            assert "count = 7" in saved and "null" not in saved
            await editor.reopen()
        code = await edit(editor, path)
        code.text = code.text.replace("= = 4", "= export(int, 4)")
        await save_script(editor)
        assert (editor.scene.count, editor.scene.inner) == (7, 4)
        assert (type(editor.scene).__name__ == "Counter") == is_tool

        await change_outside(editor, path, f"tool={is_tool}", f"tool={not is_tool}")
        assert editor.scene.count == 7 and (type(editor.scene).__name__ == "Counter") != is_tool


async def test_the_running_game_takes_a_saved_change(editor):
    write(editor, "res://greeting.py", "WORD = 'old'\n")
    write(editor, "res://game.py", """
        from pathlib import Path
        from godot import Node3D, export, exposed
        from greeting import WORD

        @exposed
        class Game(Node3D):
            count = export(int)

            def _process(self, delta):
                Path(f"said {WORD} {self.count}").touch()
    """)  # fmt: skip
    await open_with(editor, "res://game.py", values="count = 7")
    ProjectSettings.set_setting("editor/run/main_run_args", "--headless --max-fps 20")
    EditorInterface.get_editor_settings().set_setting("run/auto_save/save_before_running", False)
    await editor.frames(3)
    EditorInterface.play_current_scene()
    try:
        await editor.until(editor.file("res://said old 7").exists, 40)
        for path, old, new, said in (
            ("greeting", "old", "new", "new 7"),
            ("game", "count}", "count + 1}", "new 8"),
        ):
            code = await edit(editor, f"res://{path}.py")
            code.text = code.text.replace(old, new)
            await save_script(editor)
            await editor.until(editor.file(f"res://said {said}").exists, 30)
    finally:
        EditorInterface.stop_playing_scene()
