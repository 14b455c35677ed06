"""Keeps hints, spawn points and structures on the ground while they are dragged."""

from addons.blocky_planet.editor.common.tool import EditorTool
from addons.blocky_planet.editor.common.toolbar import Toolbar
from addons.blocky_planet.editor.gizmos.figures import Placeable
from addons.blocky_planet.editor.placement import landing
from addons.blocky_planet.nodes.block_structure import BlockStructure
from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.nodes.spawn_point import SpawnPoint
from addons.blocky_planet.runtime.placement.ground_probe import GroundPoint, GroundProbe
from godot import (
    MOUSE_BUTTON_LEFT,
    Camera3D,
    EditorInterface,
    EditorPlugin,
    Input,
    InputEvent,
    InputEventMouseButton,
    Node,
    Transform3D,
    Vector2,
    Vector3,
)


class Dragging(EditorTool):
    """Snaps nodes to the ground while Godot's own move gizmo drags them.

    The editor records the nodes' transforms when the button is released, and a plugin gets that event first.
    So the editor's own undo action holds the snapped transform, and no second action is needed.
    """

    def __init__(self, plugin: EditorPlugin, toolbar: Toolbar) -> None:
        super().__init__(plugin, toolbar)
        self._held: list[tuple[Placeable, Vector3]] = []
        self._grounded: dict[int, Transform3D] = {}

    def viewport_input(self, camera: Camera3D, event: InputEvent) -> bool:
        if isinstance(event, InputEventMouseButton) and event.button_index == MOUSE_BUTTON_LEFT:
            self._settle()
            self._let_go()
            if event.pressed:
                selected = EditorInterface.get_selection().get_top_selected_nodes()
                self._held = [(node, node.position) for node in selected if isinstance(node, Placeable)]
        return False

    def process(self, delta: float) -> None:
        if self._held and Input.is_mouse_button_pressed(MOUSE_BUTTON_LEFT):
            self._settle()
        elif self._held:
            self._let_go()

    def close(self) -> None:
        self._let_go()

    def _settle(self) -> None:
        for node, start in self._held:
            if not (node and node.is_inside_tree()) or node.position.is_equal_approx(start):
                continue
            if self._grounded.get(node.get_instance_id()) != node.transform and not _is_sliding(node):
                _drop(node)
                self._grounded[node.get_instance_id()] = node.transform

    def _let_go(self) -> None:
        for node, _ in self._held:
            if node:
                lift(node, False)
        self._held, self._grounded = [], {}


_sliding: set[int] = set()


def begin_slide(node: Node) -> None:
    """Leaves a node to the handle that is dragged, which may move it off the ground or turn it."""
    _sliding.add(node.get_instance_id())


def slide(node: Placeable, camera: Camera3D, mouse: Vector2) -> None:
    """Moves a node to the ground under the mouse, for the gizmo's handle. Over the sky, it stays put."""
    lift(node, True)
    probe = _probe_for(node)
    spot, to_wall = landing.aim(probe, camera, mouse)
    if spot:
        _stand(node, probe, spot, to_wall)


def end_slide(node: Placeable) -> None:
    _sliding.discard(node.get_instance_id())
    lift(node, False)


def lift(node: Placeable, is_lifted: bool) -> None:
    if isinstance(node, BlockStructure):
        node.runtime.is_lifted = is_lifted
        node.runtime.keep_preview_current()
    node.update_gizmos()


def _is_sliding(node: Placeable) -> bool:
    return node.get_instance_id() in _sliding


def _drop(node: Placeable) -> None:
    lift(node, True)
    if isinstance(node, SpawnPoint) and not node.on_ground:
        return
    probe = _probe_for(node)
    here = probe.spot_at(node.global_position, node)
    if spot := probe.floor_at(here.position, here.up):
        _stand(node, probe, spot, None)


def _probe_for(node: Placeable) -> GroundProbe:
    return GroundProbe(EditorInterface.get_edited_scene_root(), node)


def _stand(node: Placeable, probe: GroundProbe, spot: GroundPoint, to_wall: Vector3 | None) -> None:
    place = spot.upright(node.global_basis)
    if isinstance(node, CoverHint) and node.mode == CoverHint.Mode.ADD and node.shape != CoverHint.Shape.BOX:
        facing = to_wall or (landing.towards_obstacle(probe, spot) if node.faces_nearest else None)
        place = spot.facing(facing) if facing else place
    node.global_transform = place.scaled_local(node.global_basis.get_scale())
