"""The dock's page of overlays. Their nodes are the plugin's, so they never enter the scene."""

import math
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial

import numpy as np

from addons.blocky_planet.editor.cover.focus import editor_camera, spot_in_view
from addons.blocky_planet.editor.cover.layers import COVER, LAYERS, OverlayLayer, Sketch, Subject
from addons.blocky_planet.editor.cover.widgets import add_paragraph, say
from addons.blocky_planet.editor.gizmos.mesh import paint
from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.runtime.common.building import add, add_surface
from addons.blocky_planet.runtime.cover.marks import Marks
from blocky_planet.checks import Triple
from blocky_planet.tactics.points import new_points
from blocky_planet.util.scheduler import Priority, TaskQueue
from godot import (
    ArrayMesh,
    CheckBox,
    Color,
    Control,
    HFlowContainer,
    Mesh,
    MeshInstance3D,
    Node3D,
    StandardMaterial3D,
)

_POLL_SECONDS = 0.15
_STRIDE = 6.0
_HIDDEN_LINE_OPACITY = 0.3
_SIGHT_HELP = (
    "During a test, marks the ground within about 30 m of the threat.\n"
    "Red dots are seen, light blue is hidden if the NPC crouches, and dark blue is hidden."
)


class SketchView:
    """Shows the latest sketch that a worker has made. It has one job at a time, so none pile up."""

    def __init__(self, holder: Node3D, name: str, worker: TaskQueue) -> None:
        self._holder, self._name, self._worker = holder, name, worker
        self._state: object = None
        self._job: Future[Sketch] | None = None
        self._view: tuple[MeshInstance3D, Marks] | None = None

    def wants(self, state: object) -> bool:
        return state != self._state and not self._job

    def start(self, state: object, sketch: Callable[[], Sketch]) -> None:
        self._state, self._job = state, self._worker.submit(sketch)

    def collect(self) -> None:
        if self._job and self._job.done():
            job, self._job = self._job, None
            if not self._view:
                node = add(self._holder, MeshInstance3D(), name=self._name)
                node.cast_shadow = MeshInstance3D.SHADOW_CASTING_SETTING_OFF
                self._view = node, Marks(node)
            (node, marks), sketch = self._view, job.result()
            node.mesh = _mesh_of(sketch)
            marks.show(sketch.marks or {})

    def clear(self) -> None:
        if self._view:
            self._view[0].free()
        self._view = self._job = self._state = None


class _Overlay(SketchView):
    def __init__(self, layer: OverlayLayer, page: Control, holder: Node3D, worker: TaskQueue) -> None:
        super().__init__(holder, layer.name, worker)
        self.layer = layer
        self.switch = add(page, CheckBox(), text=layer.name, tooltip_text=layer.help_text)


class CoverOverlays:
    """Shows a switch for each overlay, and redraws those that are on when the level or view changes."""

    def __init__(self, page: Control, holder: Node3D) -> None:
        """`holder` is kept in the source's space."""
        self._worker = TaskQueue("overlays", Priority.LOADING)
        switches = add(page, HFlowContainer())
        self._overlays = [_Overlay(layer, switches, holder, self._worker) for layer in LAYERS]
        self.sight_switch = add(switches, CheckBox(), text="Threat's sight", tooltip_text=_SIGHT_HELP)
        self.sight_switch.button_pressed, self.sight_switch.disabled = True, True
        self._address = add_paragraph(page)
        self._shown: list[_Overlay] = []
        self._map: CoverMap | None = None
        self._is_planet = self._is_testing = False
        self._seconds = 0.0
        self._focus: Triple = (0.0, 0.0, 0.0)
        self._eye: Triple = (0.0, 0.0, 0.0)
        for overlay in self._overlays:
            overlay.switch.toggled.connect(lambda _: self._choose())

    def show(self, cover_map: CoverMap | None) -> None:
        is_planet = bool(cover_map and isinstance(cover_map.runtime.source_node(), BlockyPlanet))
        if cover_map is not self._map or is_planet != self._is_planet:
            self._map, self._is_planet = cover_map, is_planet
            self._clear()
            self._choose()

    def make_way(self, is_testing: bool) -> None:
        """The test draws the points itself, where they have slid to."""
        if is_testing != self._is_testing:
            self._is_testing, self.sight_switch.disabled = is_testing, not is_testing
            self._choose()

    def switch_cover_on(self) -> None:
        self._overlays[LAYERS.index(COVER)].switch.button_pressed = True

    def process(self, delta: float) -> None:
        if not (self._shown and self._map):
            return
        for overlay in self._shown:
            overlay.collect()
        self._seconds += delta
        if self._seconds >= _POLL_SECONDS:
            self._seconds = 0.0
            self._redraw_what_changed(self._map)

    def close(self) -> None:
        self._worker.close(cancel=True, wait=False)
        self._clear()

    def _clear(self) -> None:
        for overlay in self._overlays:
            overlay.clear()

    def _choose(self) -> None:
        self._shown, self._seconds = [], math.inf
        say(self._address, "")
        for overlay in self._overlays:
            overlay.switch.visible = applies = self._is_planet or not overlay.layer.is_of_grid
            overlay.switch.disabled = self._is_testing and overlay.layer is COVER
            if applies and overlay.switch.button_pressed and not overlay.switch.disabled:
                self._shown.append(overlay)
            else:
                overlay.clear()

    def _redraw_what_changed(self, cover_map: CoverMap) -> None:
        if not (source := cover_map.runtime.ensure_source()):
            self._clear()
            return
        if isinstance(source.node, BlockyPlanet):
            self._follow_view(source.node)
        for overlay in self._shown:
            is_cover = overlay.layer is COVER
            if is_cover:
                cover_map.runtime.ensure_field()
            state = (
                cover_map.runtime.level_version,
                self._focus,
                is_cover and cover_map.store.version,
                overlay.layer.is_of_grid and self._eye,
            )
            if overlay.wants(state):
                points = cover_map.store.all() if is_cover else new_points(0)
                subject = Subject(source.ground, self._focus, self._eye, points)
                overlay.start(state, partial(overlay.layer.sketch, subject))

    def _follow_view(self, planet: BlockyPlanet) -> None:
        focus, eye = spot_in_view(planet), planet.to_core(editor_camera().global_position)
        if math.dist(focus, self._focus) > _STRIDE:
            self._focus = focus
        if math.dist(eye, self._eye) > _STRIDE:
            self._eye = eye
        grid = planet.core.grid
        if any(overlay.layer.is_of_grid for overlay in self._shown) and math.hypot(*focus) < grid.ceiling:
            sector, shell, chunk, _ = grid.address_at(focus)
            low, high = grid.shell_radii(shell)
            say(self._address, f"In view: sector {sector}, shell {shell} ({low} to {high} m), chunk {chunk}.")


def _mesh_of(sketch: Sketch) -> ArrayMesh:
    mesh = ArrayMesh()
    for shapes, color in sketch.shapes:
        if len(shapes):
            is_lines = shapes.shape[1] == 2
            material = flat_material(Color(*color))
            if is_lines:
                # Most of the grid is underground, so it shows faintly through.
                material.next_pass = flat_material(Color(*color[:3], _HIDDEN_LINE_OPACITY), on_top=True)
            primitive = Mesh.PRIMITIVE_LINES if is_lines else Mesh.PRIMITIVE_TRIANGLES
            add_surface(mesh, primitive, material, vertex=shapes.reshape(-1, 3).astype(np.float32))
    return mesh


def flat_material(color: Color, *, on_top: bool = False) -> StandardMaterial3D:
    material = paint(color, on_top=on_top)
    if color.a < 1:
        # After ice and water, and the faintest first.
        material.render_priority = 1 + round(4 * color.a)
    return material
