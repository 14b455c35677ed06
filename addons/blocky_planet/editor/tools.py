"""The editor plugin: it makes the parts, and passes frames and input to them."""

from addons.blocky_planet.editor.brush.tool import BlockBrush
from addons.blocky_planet.editor.common.tool import EditorTool
from addons.blocky_planet.editor.common.toolbar import Toolbar
from addons.blocky_planet.editor.cover.bake_files import BakeFiles
from addons.blocky_planet.editor.cover.dock import CoverDock
from addons.blocky_planet.editor.export.hook import ExportHook
from addons.blocky_planet.editor.export.smoke_hook import SmokeHook
from addons.blocky_planet.editor.gizmos.plugin import Gizmos
from addons.blocky_planet.editor.placement.dragging import Dragging
from addons.blocky_planet.editor.placement.tool import Placing
from addons.blocky_planet.editor.script_editing import ScriptEditing
from addons.blocky_planet.editor.viewport.framing import Framing
from addons.blocky_planet.editor.viewport.standing import Standing
from godot import Camera3D, Control, EditorPlugin, InputEvent, Node, exposed

# fmt: off
_PARTS: tuple[type[EditorTool], ...] = (
    Standing,
    Placing,
    Dragging,
    Gizmos,
    ScriptEditing,
    ExportHook,
    SmokeHook,
    CoverDock,
    BakeFiles,
    BlockBrush,
    Framing,
)
# fmt: on


@exposed(tool=True)
class EditorTools(Node):
    """Owns all of the plugin's tools."""

    def __init__(self, plugin: EditorPlugin) -> None:
        self.name = "BlockyPlanetTools"
        self.toolbar = Toolbar(plugin)
        self.parts = [part(plugin, self.toolbar) for part in _PARTS]

    def viewport_input(self, camera: Camera3D, event: InputEvent) -> bool:
        return self.toolbar.viewport_input(camera, event) or any(
            part.viewport_input(camera, event) for part in self.parts
        )

    def draw_over_viewport(self, overlay: Control) -> None:
        for part in self.parts:
            part.draw_over_viewport(overlay)

    def close(self) -> None:
        while self.parts:
            self.parts.pop().close()
        self.toolbar.close()

    def _process(self, delta: float) -> None:
        for part in self.parts:
            part.process(delta)
