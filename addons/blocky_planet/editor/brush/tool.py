"""The block brush. A stroke only gathers blocks until the button is let go, so it never builds on itself."""

import math
from dataclasses import dataclass, replace

import numpy as np

from addons.blocky_planet.editor.brush.cursor import BrushCursor
from addons.blocky_planet.editor.brush.options import CLEAR, KEEP, BrushOptions
from addons.blocky_planet.editor.common import picking, undo
from addons.blocky_planet.editor.common.notices import tell
from addons.blocky_planet.editor.common.tool import EditorTool
from addons.blocky_planet.editor.common.toolbar import Toolbar, icon
from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.resources.brush_edits import own_file, pack
from addons.blocky_planet.runtime.common.conversion import triple
from blocky_planet import BlockAddress, BlockyPlanetError, RayHit
from blocky_planet.brush import places as placing
from blocky_planet.brush.layer import BrushLayer
from blocky_planet.brush.session import Mode
from blocky_planet.util.arrays import Ints
from blocky_planet.world.block_states import id_at
from blocky_planet.world.placing_states import placing_state
from godot import (
    MOUSE_BUTTON_LEFT,
    Camera3D,
    Color,
    EditorInterface,
    EditorPlugin,
    InputEvent,
    InputEventMouseButton,
    InputEventMouseMotion,
    Vector2,
)

_HELP = "Click or drag on a planet to place, dig or paint blocks. Escape drops the stroke and the brush."
_COLORS = {
    Mode.PLACE: Color(0.5, 0.9, 1.0),
    Mode.DIG: Color(1.0, 0.3, 0.2),
    Mode.PAINT: Color(1.0, 0.85, 0.2),
}
# A drag is sampled this finely, so that a quick one leaves no gaps.
_STEP_PIXELS, _MOST_STEPS = 2.0, 256


@dataclass
class _Stroke:
    planet: BlockyPlanet
    mouse: Vector2
    reached: Ints
    changed: Ints
    block: str
    """Its full name, in the axes of `sector`. It is turned for where the stroke began."""
    sector: int


class BlockBrush(EditorTool):
    """The editor tool that places, digs and paints blocks, with undo."""

    def __init__(self, plugin: EditorPlugin, toolbar: Toolbar) -> None:
        super().__init__(plugin, toolbar)
        self._options, self._cursor = BrushOptions(), BrushCursor(plugin)
        self._stroke: _Stroke | None = None
        self._pointed_at: BlockyPlanet | None = None
        self._view: Camera3D | None = None
        self._button = toolbar.add_tool(
            "Block Brush", icon("block_brush"), _HELP, self._take_input, self._options.bar
        )
        self._options.menu.about_to_popup.connect(self._prepare_menu)
        self._options.menu.get_popup().id_pressed.connect(self._run_command)

    def process(self, delta: float) -> None:
        planets = _drawn_planets() if self._button.button_pressed else []
        if self._stroke and self._stroke.planet not in planets:
            self._stroke = None
        if self._pointed_at not in planets:
            self._pointed_at = None
        if not (self._stroke or (self._pointed_at and self._is_mouse_in_view())):
            self._cursor.hide()
        # While a setting is being dragged there is no world, and asking for one would make it.
        if planets and (planet := self._pointed_at or planets[0]).runtime.made_data:
            self._options.list_blocks_of(planet)

    def close(self) -> None:
        self._cursor.close()

    def _is_mouse_in_view(self) -> bool:
        hovered = self.plugin.get_viewport().gui_get_hovered_control()
        frame = self._view and self._view.get_viewport().get_parent().get_parent()
        return bool(hovered and frame and frame.is_ancestor_of(hovered))

    def _take_input(self, camera: Camera3D, event: InputEvent) -> bool:
        if isinstance(event, InputEventMouseMotion):
            if self._stroke:
                self._drag(self._stroke, camera, event.position)
                return True
            self._hover(camera, event.position, is_navigating=bool(event.button_mask))
        elif isinstance(event, InputEventMouseButton) and event.button_index == MOUSE_BUTTON_LEFT:
            # Alt and the left button orbit, in some navigation schemes.
            if event.pressed and not event.alt_pressed:
                self._begin(camera, event.position)
                return True
            if stroke := self._stroke:
                self._stroke = self._pointed_at = None
                self._finish(stroke)
                return True
        return False

    def _hover(self, camera: Camera3D, mouse: Vector2, *, is_navigating: bool = False) -> _Stroke | None:
        """Shows what a click would do, and returns that."""
        hits = [] if is_navigating else [(self._aim(it, camera, mouse), it) for it in _drawn_planets()]
        self._view, self._pointed_at = camera, None
        found = [(hit[0], hit[1], planet) for hit, planet in hits if hit]
        if not found:
            return None
        hit, address, planet = min(found, key=lambda it: it[0].distance)
        self._pointed_at = planet
        self._options.list_blocks_of(planet)
        nothing, core = np.empty(0, np.int64), planet.core
        view = triple(planet.runtime.local_direction(camera.project_ray_normal(mouse)))
        face = tuple(hit.position.tolist()), tuple(hit.normal.tolist())
        state = placing_state(core.library.types[self._options.block], *face, view)
        block = id_at(core.library, core.grid.layout, core.grid.cell_of(address), self._options.block, state)
        stroke = _Stroke(planet, mouse, nothing, nothing, core.library.names[block], address.sector)
        self._extend(stroke, {address})
        return stroke

    def _begin(self, camera: Camera3D, mouse: Vector2) -> None:
        stroke = self._hover(camera, mouse)
        if not _drawn_planets():
            tell("The block brush needs a visible BlockyPlanet whose preview is on and has no error.")
        elif stroke and (
            reason := _why_locked(stroke.planet) or stroke.planet.runtime.data().brush_loader.obstacle
        ):
            tell(reason)
        else:
            self._stroke = stroke

    def _drag(self, stroke: _Stroke, camera: Camera3D, mouse: Vector2) -> None:
        steps = min(math.ceil(stroke.mouse.distance_to(mouse) / _STEP_PIXELS), _MOST_STEPS)
        hits = [self._aim(stroke.planet, camera, mouse.lerp(stroke.mouse, i / steps)) for i in range(steps)]
        stroke.mouse = mouse
        self._extend(stroke, {hit[1] for hit in hits if hit})

    def _aim(
        self, planet: BlockyPlanet, camera: Camera3D, mouse: Vector2
    ) -> tuple[RayHit, BlockAddress] | None:
        """Returns the ground under the mouse, and the block in the middle of the brush."""
        origin = planet.to_core(camera.project_ray_origin(mouse))
        direction = planet.runtime.local_direction(camera.project_ray_normal(mouse))
        hit, before = planet.core.trace(origin, direction, math.inf)
        if hit is None or before is None:
            return None
        return hit, before if self._options.mode is Mode.PLACE else hit.address

    def _extend(self, stroke: _Stroke, middles: set[BlockAddress]) -> None:
        options, world = self._options, stroke.planet.runtime.data()
        height = options.height if options.mode is Mode.PLACE else -options.height
        boxes = [placing.box(world.planet.grid, middle, options.width, height) for middle in middles]
        if boxes and len(new := np.setdiff1d(np.concatenate(boxes), stroke.reached)):
            changed = world.brush_loader.canvas.affected(new, options.mode, stroke.block)
            stroke.reached = np.concatenate([stroke.reached, new])
            stroke.changed = np.concatenate([stroke.changed, changed])
            self._cursor.show(stroke.planet, stroke.changed, _COLORS[options.mode])

    def _finish(self, stroke: _Stroke) -> None:
        mode, brush_loader = self._options.mode, stroke.planet.runtime.data().brush_loader
        if not len(stroke.changed):
            tell("Nothing there for the brush to change. It leaves the blocks of a BlockStructure alone.")
            return
        try:
            if brush_loader.obstacle:  # an undo can come in mid-stroke
                raise BlockyPlanetError(brush_loader.obstacle)
            layer = brush_loader.canvas.stroked(
                stroke.changed, "air" if mode is Mode.DIG else stroke.block, stroke.sector
            )
        except BlockyPlanetError as error:
            tell(str(error))
        else:
            self._commit(f"{mode.value} Blocks", stroke.planet, layer)

    def _prepare_menu(self) -> None:
        planet, popup = _chosen_planet(), self._options.menu.get_popup()
        popup.set_item_disabled(CLEAR, not (planet and planet.brush_edits))
        popup.set_item_disabled(KEEP, not (planet and _moved_to_its_terrain(planet)))

    def _run_command(self, command: int) -> None:
        if not (planet := _chosen_planet()):
            return
        if reason := _why_locked(planet):
            tell(reason)
        elif command == CLEAR:
            self._commit("Clear Brush Edits", planet, None)
        elif layer := _moved_to_its_terrain(planet):
            self._commit("Keep Brush Edits", planet, layer)

    def _commit(self, title: str, planet: BlockyPlanet, layer: BrushLayer | None) -> None:
        """An embedded resource is replaced and never changed, so a duplicate of the planet keeps its own."""
        old, new = planet.brush_edits, None if layer is None else pack(layer)
        if new and old and own_file(old):
            undo.set_properties(title, planet, old, format=new.format, data=new.data)
        else:
            undo.set_properties(title, planet, planet, brush_edits=new if layer else None)


def _drawn_planets() -> list[BlockyPlanet]:
    return [it for it in picking.edited_planets() if it.runtime.can_preview() and it.is_visible_in_tree()]


def _chosen_planet() -> BlockyPlanet | None:
    planets, selected = picking.edited_planets(), EditorInterface.get_selection().get_selected_nodes()
    chosen = [
        it for it in planets if any(it == node or it.is_ancestor_of(node) for node in selected)
    ] or planets
    return chosen[0] if len(chosen) == 1 else None


def _moved_to_its_terrain(planet: BlockyPlanet) -> BrushLayer | None:
    """Returns the edits marked for the planet's present seed and preset, or None if no move is possible."""
    stored = planet.runtime.data().brush_loader.stored if planet.runtime.can_preview() else None
    if stored and stored.settings != (settings := planet.core.settings) and stored.fits(settings):
        return replace(stored, settings=settings)
    return None


def _why_locked(planet: BlockyPlanet) -> str:
    if undo.is_editable(planet):
        return ""
    return "This planet belongs to another scene. Open that one, or turn on Editable Children."
