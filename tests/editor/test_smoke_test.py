"""The check that exported games carry, here without the export."""

import pytest

from editor.launch import project_with_addon

LEVEL = """
    [gd_scene format=3]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/blocky_planet.py" id="planet"]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/cover_hint.py" id="hint"]
    [node name="Planet" type="Node3D"]
    script = ExtResource("planet")
    radius = 32
    save_path = "res://player.planet"
"""
HINT_IN_THE_SKY = """
    [node name="Hint" type="Marker3D" parent="."]
    position = Vector3(0, 60, 0)
    script = ExtResource("hint")
"""


@pytest.fixture
def smoke_test(project, tmp_path):
    game = project_with_addon(tmp_path / "game")
    with (game.folder / "project.godot").open("a") as settings:
        settings.write('[autoload]\nSmoke="*res://addons/blocky_planet/smoke/starter.gd"\n')

    def run(scene, **options):
        game.write({"main.tscn": scene})
        return game.run("main.tscn", "--fixed-fps", "60", "--", "--smoke-test", **options)

    run.folder = game.folder
    return run


def test_it_brings_its_own_planet_to_a_menu(smoke_test):
    log = smoke_test('[gd_scene format=3]\n[node name="Menu" type="Control"]\n')
    assert "walked 3." in log and "dropped into the hole" in log and "'SmokeTestHint'" in log


def test_it_leaves_the_players_save_alone(smoke_test):
    (smoke_test.folder / "player.planet").write_bytes(b"not to be opened")
    assert "Smoke test passed" in smoke_test(LEVEL)
    assert (smoke_test.folder / "player.planet").read_bytes() == b"not to be opened"


def test_it_fails_if_the_levels_hint_cannot_be_used(smoke_test):
    log = smoke_test(LEVEL + HINT_IN_THE_SKY, code=1, expected=["'Hint' gives no cover"])
    assert "no NPC reached a hinted cover point: no hint gives a cover point" in log


def test_it_fails_without_python(smoke_test):
    (smoke_test.folder / ".godot/extension_list.cfg").unlink()
    assert "Python did not start" in smoke_test('[gd_scene format=3]\n[node name="A" type="Node"]\n', code=1)
