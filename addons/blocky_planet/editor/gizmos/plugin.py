"""The gizmos of hints, spawn points and structures, and what keeps them current."""

import time
from collections import deque
from collections.abc import Iterable
from typing import Any

from addons.blocky_planet.editor.common.tool import EditorTool
from addons.blocky_planet.editor.common.toolbar import Toolbar
from addons.blocky_planet.editor.gizmos.card import HintCard, hint_with_card
from addons.blocky_planet.editor.gizmos.figures import Figure, Placeable, figure_of
from addons.blocky_planet.editor.gizmos.handles import Handle, handles_of
from addons.blocky_planet.editor.gizmos.labels import Labels
from addons.blocky_planet.editor.gizmos.mesh import paint
from addons.blocky_planet.editor.placement import dragging
from addons.blocky_planet.nodes.block_structure import BlockStructure
from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.runtime.common.groups import COVER_MAP_GROUP
from addons.blocky_planet.runtime.common.warnings import is_dragging
from addons.blocky_planet.runtime.cover.marks import MarkMeshes
from godot import (
    ArrayMesh,
    Basis,
    Camera3D,
    Color,
    Control,
    EditorInterface,
    EditorNode3DGizmo,
    EditorNode3DGizmoPlugin,
    EditorPlugin,
    Node3D,
    PackedInt32Array,
    PackedVector3Array,
    Transform3D,
    UndoRedo,
    Vector2,
    Vector3,
    instance_from_id,
    is_instance_id_valid,
)

_Built = tuple[ArrayMesh, PackedVector3Array, Vector3]
"""A figure's mesh, the segments by which it is picked, and the position of its label."""

_THROUGH_A_MARK = PackedVector3Array([Vector3(0, 0, -0.2), Vector3(0, 0.85, -0.2)])
_MOST_LOOKS = 64
_SECONDS_A_FRAME = 0.004
_POLL_SECONDS = 0.25


class _GizmoPlugin(EditorNode3DGizmoPlugin):
    def __init__(self) -> None:
        self.drawn: dict[int, Figure] = {}
        self.not_hints: set[int] = set()
        self.with_new_warnings: list[Node3D] = []
        self._labels, self._solid, self._ghost = Labels(), paint(), paint(Color(1, 1, 1, 0.25), on_top=True)
        self._marks = MarkMeshes()
        self._looks: dict[object, _Built] = {}
        self._before: dict[str, Any] = {}
        self._gizmo_nodes: dict[int, int] = {}
        self.create_handle_material("handles")

    def rehome_orphans(self, home: Node3D) -> None:
        """Gives a live node to gizmos whose own has been freed, as freeing the plugin would touch it.

        The editor keeps the last gizmo under the mouse for longer than its node.
        """
        for gizmo, node in self._gizmo_nodes.items():
            if is_instance_id_valid(gizmo) and not is_instance_id_valid(node):
                instance_from_id(gizmo).set_node_3d(home)

    def _get_gizmo_name(self) -> str:
        return "Blocky Planet"

    def _has_gizmo(self, node: Node3D) -> bool:
        return isinstance(node, Placeable)

    def _redraw(self, gizmo: EditorNode3DGizmo) -> None:
        gizmo.clear()
        node = gizmo.get_node_3d()
        self._gizmo_nodes[gizmo.get_instance_id()] = node.get_instance_id()
        if not _can_be_drawn(node) or not isinstance(node, Placeable):
            return
        former, figure = self.drawn.get(node.get_instance_id()), figure_of(node)
        self.drawn[node.get_instance_id()] = figure
        if not isinstance(node, CoverHint):
            self.not_hints.add(node.get_instance_id())
        if not former or former.problem != figure.problem:
            self.with_new_warnings.append(node)

        local = node.global_transform.affine_inverse()
        place, (mesh, segments, label_at) = local * figure.place, self._built(figure, node)
        gizmo.add_mesh(mesh, self._solid, place)
        gizmo.add_collision_segments(place * segments)
        for mark_place, mark in figure.marks:
            gizmo.add_mesh(self._marks.mesh(mark), None, local * mark_place)
            gizmo.add_collision_segments(local * mark_place * _THROUGH_A_MARK)
        is_selected = node in EditorInterface.get_selection().get_selected_nodes()
        if is_selected:
            gizmo.add_mesh(mesh, self._ghost, place)
            handles = local * PackedVector3Array([handle.position for handle in handles_of(node)])
            gizmo.add_handles(handles, self.get_material("handles", gizmo), PackedInt32Array())
        # The move gizmo would hide the label, so the card says it instead.
        if figure.label and not (is_selected and node == hint_with_card()):
            gizmo.add_mesh(self._labels.mesh(figure.label), None, Transform3D(Basis(), place * label_at))

    def _built(self, figure: Figure, node: Placeable) -> _Built:
        """Thousands of hints share a few looks."""
        key = (figure.draw, figure.details) if isinstance(node, CoverHint) else None
        if not (built := self._looks.pop(key, None)):
            builder, label_at = figure.build()
            built = builder.mesh(), builder.segments, label_at
        if key:
            self._looks[key] = built
            if len(self._looks) > _MOST_LOOKS:
                del self._looks[next(iter(self._looks))]
        return built

    def _get_handle_name(self, gizmo: EditorNode3DGizmo, handle: int, secondary: bool) -> str:
        return _handle(gizmo, handle).name

    def _get_handle_value(self, gizmo: EditorNode3DGizmo, handle: int, secondary: bool) -> Any:
        return gizmo.get_node_3d().get(_handle(gizmo, handle).changes[0])

    def _begin_handle_action(self, gizmo: EditorNode3DGizmo, handle: int, secondary: bool) -> None:
        dragging.begin_slide(gizmo.get_node_3d())
        self._before = {name: gizmo.get_node_3d().get(name) for name in _handle(gizmo, handle).changes}

    def _set_handle(
        self, gizmo: EditorNode3DGizmo, handle: int, secondary: bool, camera: Camera3D, mouse: Vector2
    ) -> None:
        _handle(gizmo, handle).drag(gizmo.get_node_3d(), camera, mouse)

    def _commit_handle(
        self, gizmo: EditorNode3DGizmo, handle: int, secondary: bool, restore: Any, cancel: bool
    ) -> None:
        node = gizmo.get_node_3d()
        changed = {name: before for name, before in self._before.items() if node.get(name) != before}
        if cancel:
            for name, before in changed.items():
                node.set(name, before)
        elif changed:
            history = EditorInterface.get_editor_undo_redo()
            history.create_action(f"Drag {node.name}", UndoRedo.MERGE_DISABLE, node)
            for name, before in changed.items():
                history.add_do_property(node, name, node.get(name))
                history.add_undo_property(node, name, before)
            history.commit_action()
        if isinstance(node, Placeable):
            dragging.end_slide(node)


def _handle(gizmo: EditorNode3DGizmo, index: int) -> Handle:
    node = gizmo.get_node_3d()
    assert isinstance(node, Placeable)
    return handles_of(node)[index]


class Gizmos(EditorTool):
    """Redraws gizmos when the level round them changes, which Godot rarely announces.

    It checks hints after a cover map's level has changed, and the others after each editor action, a few in
    each frame. In between it polls one at a time.
    """

    def __init__(self, plugin: EditorPlugin, toolbar: Toolbar) -> None:
        super().__init__(plugin, toolbar)
        self._gizmo_plugin = _GizmoPlugin()
        self._urgent: deque[int] = deque()
        self._in_turn: deque[int] = deque()
        self._wait, self._needs_recheck = 0.0, False
        self._levels: object = None
        self.card = HintCard(plugin, self.drawn)
        plugin.add_node_3d_gizmo_plugin(self._gizmo_plugin)
        plugin.get_undo_redo().history_changed.connect(self._after_action)
        plugin.get_undo_redo().version_changed.connect(self._after_action)
        _ask_for_gizmos_again()

    @property
    def drawn(self) -> dict[int, Figure]:
        """The figure of each gizmo, by the instance id of its node."""
        return self._gizmo_plugin.drawn

    def process(self, delta: float) -> None:
        self.card.process()
        while self._gizmo_plugin.with_new_warnings and not is_dragging():
            if node := self._gizmo_plugin.with_new_warnings.pop():
                node.update_configuration_warnings()
        self._wait -= delta
        if self._wait <= 0 and not self._urgent:
            self._wait = _POLL_SECONDS
            self._in_turn = self._in_turn or deque(self.drawn)
            if self._levels != (levels := self._states_of_levels()):
                self._urgent, self._levels = self._selected_first(self.drawn), levels
            elif self._needs_recheck:
                # Physics notices a moved prop some frames late.
                self._urgent, self._needs_recheck = deque(self._gizmo_plugin.not_hints), False
            elif self._in_turn:
                self._urgent.append(self._in_turn.popleft())
        deadline = time.perf_counter() + _SECONDS_A_FRAME
        while self._urgent and time.perf_counter() < deadline:
            self._refresh(self._urgent.popleft())

    def draw_over_viewport(self, overlay: Control) -> None:
        self.card.draw(overlay)

    def close(self) -> None:
        self.plugin.get_undo_redo().history_changed.disconnect(self._after_action)
        self.plugin.get_undo_redo().version_changed.disconnect(self._after_action)
        self.plugin.remove_node_3d_gizmo_plugin(self._gizmo_plugin)
        home = Node3D()
        self._gizmo_plugin.rehome_orphans(home)
        del self._gizmo_plugin  # Its gizmos go when it is freed.
        home.free()

    def _after_action(self) -> None:
        self._urgent = self._selected_first({*self._gizmo_plugin.not_hints, *self._urgent})
        self._wait, self._needs_recheck = _POLL_SECONDS, True

    def _selected_first(self, keys: Iterable[int]) -> deque[int]:
        selected = {node.get_instance_id() for node in EditorInterface.get_selection().get_selected_nodes()}
        return deque(sorted(keys, key=lambda key: key not in selected))

    def _states_of_levels(self) -> list[object]:
        """All that a hint's verdict depends on, besides the hint."""
        maps: list[Any] = list(self.plugin.get_tree().get_nodes_in_group(COVER_MAP_GROUP))
        return [
            (it.get_instance_id(), it.runtime.level_version, it.runtime.failure, it.global_from_source)
            for it in maps
        ]

    def _refresh(self, key: int) -> None:
        node = instance_from_id(key) if is_instance_id_valid(key) else None
        if not (isinstance(node, Placeable) and node.is_inside_tree()):
            self.drawn.pop(key, None)
            self._gizmo_plugin.not_hints.discard(key)
        elif _can_be_drawn(node):
            if isinstance(node, BlockStructure):
                node.runtime.keep_preview_current()
            if figure_of(node) != self.drawn.get(key):
                node.update_gizmos()


def _can_be_drawn(node: Node3D) -> bool:
    return node.is_inside_tree() and bool(node.global_basis.determinant())


def _ask_for_gizmos_again() -> None:
    """A node asks only once, so those of a scene that is already open would get none."""
    if root := EditorInterface.get_edited_scene_root():
        for node in root, *root.find_children("*", "Node3D"):
            if isinstance(node, Placeable):
                node.clear_gizmos()
                node.update_gizmos()
