"""The editor plugin: it makes the parts, and passes frames and input to them."""

from addons.blocky_planet.editor.brush import BlockBrush
from addons.blocky_planet.editor.cover_dock import CoverDock
from addons.blocky_planet.editor.dragging import Dragging
from addons.blocky_planet.editor.export_hook import ExportHook
from addons.blocky_planet.editor.framing import Framing
from addons.blocky_planet.editor.gizmos import Gizmos
from addons.blocky_planet.editor.part import Part
from addons.blocky_planet.editor.placing import Placing
from addons.blocky_planet.editor.script_editing import ScriptEditing
from addons.blocky_planet.editor.smoke_hook import SmokeHook
from addons.blocky_planet.editor.standing import Standing
from addons.blocky_planet.editor.toolbar import Toolbar
from godot import Camera3D, EditorPlugin, InputEvent, Node, exposed

# fmt: off
_PARTS: tuple[type[Part], ...] = (
    Standing,
    Placing,
    Dragging,
    Gizmos,
    ScriptEditing,
    ExportHook,
    SmokeHook,
    CoverDock,
    BlockBrush,
    Framing,
)
# fmt: on


@exposed(tool=True)
class EditorTools(Node):
    def __init__(self, plugin: EditorPlugin) -> None:
        self.name = "BlockyPlanetTools"
        self.toolbar = Toolbar(plugin)
        self.parts = [part(plugin, self.toolbar) for part in _PARTS]

    def viewport_input(self, camera: Camera3D, event: InputEvent) -> bool:
        return self.toolbar.viewport_input(camera, event) or any(
            part.viewport_input(camera, event) for part in self.parts
        )

    def close(self) -> None:
        while self.parts:
            self.parts.pop().close()
        self.toolbar.close()

    def _process(self, delta: float) -> None:
        for part in self.parts:
            part.process(delta)
