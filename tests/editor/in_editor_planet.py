from godot import Vector3

PLANET = """
    [gd_scene format=3]
    [ext_resource type="Script" path="res://addons/blocky_planet/nodes/blocky_planet.py" id="1"]
    [node name="Planet" type="Node3D"]
    script = ExtResource("1")
    radius = 24
    save_path = "user://player.planet"
"""


async def test_the_preview_draws_and_leaves_the_save_alone(editor):
    planet = await editor.open_text(PLANET)
    await editor.until(lambda: planet.load_progress() == 1)
    assert planet.raycast(Vector3(0, 60, 0), Vector3.DOWN, 60)
    assert "Mesh" not in await editor.save() and not editor.file("user://player.planet").exists()
