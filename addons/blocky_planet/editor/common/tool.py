"""What the editor's tools have in common."""

from addons.blocky_planet.editor.common.toolbar import Toolbar
from godot import Camera3D, Control, EditorPlugin, InputEvent


class EditorTool:
    """One feature of the plugin. `close` takes out of the editor all that `__init__` put in."""

    def __init__(self, plugin: EditorPlugin, toolbar: Toolbar) -> None:
        self.plugin = plugin
        self.toolbar = toolbar

    def process(self, delta: float) -> None:
        """Called in each of the editor's frames."""

    def viewport_input(self, camera: Camera3D, event: InputEvent) -> bool:
        """Sees the 3D view's input that the chosen tool left. True keeps it from the editor."""
        return False

    def draw_over_viewport(self, overlay: Control) -> None:
        """Draws in 2D over a 3D view. `plugin.update_overlays()` asks for it."""

    def close(self) -> None:
        """Called when the plugin is disabled, or the editor quits."""
