"""Scenes of the addon's nodes, as text."""

NODES = "res://addons/blocky_planet/nodes/"


def scene_of(*nodes):
    """Each is a name, an engine class, a script of the addon, a parent and values."""
    text = "[gd_scene format=3]\n"
    for script in {node[2] for node in nodes}:
        text += f'[ext_resource type="Script" path="{NODES}{script}.py" id="{script}"]\n'
    text += '[node name="Level" type="Node3D"]\n'
    for name, kind, script, parent, values in nodes:
        text += f'[node name="{name}" type="{kind}" parent="{parent}"]\n'
        text += f'script = ExtResource("{script}")\n{values}\n'
    return text


HERO = ("Hero", "CharacterBody3D", "planet_character", ".", "")
CAMERA = ("Camera", "Camera3D", "physical_camera", ".", "")
