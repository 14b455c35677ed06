"""What a planet does in the editor."""

from contextlib import suppress

from blocky_planet import BlockyPlanetError
from godot import Camera3D, Engine, Node

_EDITOR_VIEWS = 4


def cameras() -> list[Camera3D]:
    """Those of the editor's 3D views that are on show."""
    editor = Engine.get_singleton("EditorInterface")
    views = [editor.get_editor_viewport_3d(index) for index in range(_EDITOR_VIEWS)]
    return [view.get_camera_3d() for view in views if view.get_parent().is_visible_in_tree()]


def place_structures(parent: Node) -> None:
    """In the order in which they get ready in a game. One that fails shows its own warning."""
    for node in parent.get_children():
        place_structures(node)
        if any(kind.__name__ == "BlockStructure" for kind in type(node).__mro__):
            with suppress(BlockyPlanetError):
                node.call("place")
