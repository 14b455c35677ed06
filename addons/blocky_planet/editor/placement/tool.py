"""The tools that put a cover hint, a spawn point or a structure where the designer clicks."""

from collections.abc import Callable
from functools import partial
from pathlib import PurePosixPath
from typing import Any, NamedTuple

from addons.blocky_planet.editor.common import undo
from addons.blocky_planet.editor.common.notices import NO_GROUND, tell
from addons.blocky_planet.editor.common.tool import EditorTool
from addons.blocky_planet.editor.common.toolbar import Toolbar, icon
from addons.blocky_planet.editor.gizmos import figures
from addons.blocky_planet.editor.gizmos.figures import Figure, Placeable
from addons.blocky_planet.editor.placement import landing
from addons.blocky_planet.editor.placement.hover import Hover
from addons.blocky_planet.editor.placement.structure_choice import StructureChoice
from addons.blocky_planet.nodes.block_structure import BlockStructure
from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.nodes.spawn_point import SpawnPoint
from addons.blocky_planet.runtime.common.building import configured
from addons.blocky_planet.runtime.common.groups import COVER_MAP_GROUP
from addons.blocky_planet.runtime.cover.source import is_planet
from addons.blocky_planet.runtime.placement.ground_probe import GroundPoint, GroundProbe
from addons.blocky_planet.runtime.placement.structure_builder import address_for, remembered_structure
from blocky_planet import BlockyPlanetError
from blocky_planet.structures.formats.files import EXTENSIONS_IN_WORDS
from blocky_planet.tactics import body
from godot import (
    KEY_R,
    MOUSE_BUTTON_LEFT,
    Camera3D,
    EditorInterface,
    EditorPlugin,
    Input,
    InputEvent,
    InputEventKey,
    InputEventMouse,
    InputEventMouseButton,
    InputEventMouseMotion,
    Node,
    Node3D,
    Transform3D,
    Vector3,
)

_SAME_WAY = 0.9
_NO_MAP = (
    "This ground has no CoverMap that can be edited, so the hint went under the scene's root. "
    "Add a CoverMap under the BlockyPlanet or the NavigationRegion3D."
)


class _Aim(NamedTuple):
    probe: GroundProbe
    spot: GroundPoint
    to_wall: Vector3 | None
    ahead: Vector3


class _Plan(NamedTuple):
    """What a click would add."""

    kind: type[Placeable]
    name: str
    parent: Node | None
    place: Transform3D
    figure: Figure
    properties: dict[str, Any]
    notice: str = ""


class Placing(EditorTool):
    """Adds the three placement tools to the toolbar, and turns their clicks into undoable actions."""

    def __init__(self, plugin: EditorPlugin, toolbar: Toolbar) -> None:
        super().__init__(plugin, toolbar)
        self.hover, self._choice = Hover(plugin), StructureChoice()
        self._pointer: tuple[Camera3D, InputEventMouse, Callable[[_Aim], _Plan]] | None = None
        self._is_hover_stale = False
        for name, picture, help_text, plan in [
            ("Cover hint", "cover_hint", "Click on the ground, or on the wall to hide behind.", _plan_hint),
            ("Spawn point", "spawn_point", "Click on the ground. It faces away from you.", _plan_spawn),
            ("Structure", "block_structure", "Choose a file, and click on a planet.", self._plan_structure),
        ]:
            options = self._choice.bar if name == "Structure" else None
            button = toolbar.add_tool(name, icon(picture), help_text, partial(self._on_input, plan), options)
            button.toggled.connect(self._forget_pointer)

    def process(self, delta: float) -> None:
        """A mouse can report many moves in a frame, so the hover is worked out here."""
        self.hover.hide_if_the_mouse_left()
        if self._is_hover_stale and self._pointer:
            self._is_hover_stale = False
            camera, event, plan = self._pointer
            try:
                self.hover.show(plan(_aim(camera, event)).figure)
            except BlockyPlanetError:
                self.hover.hide()

    def close(self) -> None:
        self.hover.close()

    def _forget_pointer(self, is_chosen: bool) -> None:
        self._pointer = None
        self.hover.hide()

    def _on_input(self, plan: Callable[[_Aim], _Plan], camera: Camera3D, event: InputEvent) -> bool:
        if isinstance(event, InputEventMouseMotion):
            self._pointer, self._is_hover_stale = (camera, event, plan), True
        elif plan == self._plan_structure and _is_turn_key(event):
            self._choice.turn()
            self._is_hover_stale = True
            return True
        elif isinstance(event, InputEventMouseButton) and is_plain_click(event):
            if event.pressed:
                self._click(plan, camera, event)
            return True
        return False

    def _click(self, plan: Callable[[_Aim], _Plan], camera: Camera3D, event: InputEventMouse) -> None:
        self.hover.hide()
        try:
            self._add(plan(_aim(camera, event)))
        except BlockyPlanetError as error:
            tell(str(error))

    def _plan_structure(self, aim: _Aim) -> _Plan:
        planet, file, turns = aim.spot.planet, self._choice.file, self._choice.turns
        if not planet:
            raise BlockyPlanetError(
                "A structure is made of blocks, so it needs a BlockyPlanet. Click on one."
            )
        if not undo.is_editable(planet):
            raise BlockyPlanetError(
                f"'{planet.name}' is part of another scene. Open that one, or turn on Editable Children."
            )
        if not file:
            raise BlockyPlanetError(
                f"Choose a {EXTENSIONS_IN_WORDS} file first, with the button beside the tools."
            )
        address = address_for(planet, planet.to_core(aim.spot.position))
        figure = figures.of_structure(planet, remembered_structure(file), address, turns)
        name = PurePosixPath(file).stem.title().replace("_", "").replace(" ", "") or "BlockStructure"
        return _Plan(
            BlockStructure, name, planet, aim.spot.facing(aim.ahead), figure, {"file": file, "turns": turns}
        )

    def _add(self, plan: _Plan) -> None:
        parent = plan.parent or EditorInterface.get_edited_scene_root()
        node = configured(plan.kind(), name=plan.name, **plan.properties)
        frame = parent.global_transform if isinstance(parent, Node3D) else Transform3D()
        node.transform = frame.affine_inverse() * plan.place
        undo.add_and_select(f"Place {plan.kind.__name__}", parent, node)
        if plan.notice:
            tell(plan.notice)


def is_plain_click(event: InputEventMouseButton) -> bool:
    """Whether it is the left button without Alt, with which some navigation schemes orbit."""
    return event.button_index == MOUSE_BUTTON_LEFT and not event.alt_pressed


def _is_turn_key(event: InputEvent) -> bool:
    is_flying = Input.mouse_mode == Input.MOUSE_MODE_CAPTURED
    is_key = (
        isinstance(event, InputEventKey) and event.pressed and event.get_keycode_with_modifiers() == KEY_R
    )
    return is_key and not is_flying


def _aim(camera: Camera3D, event: InputEventMouse) -> _Aim:
    if root := EditorInterface.get_edited_scene_root():
        probe = GroundProbe(root)
        if (planet := probe.planet_round(camera.global_position)) is not None:
            raise BlockyPlanetError(f"The view is inside '{planet.name}'. Press Fly to the surface first.")
        spot, to_wall = landing.aim(probe, camera, event.position)
        if spot:
            return _Aim(probe, spot, to_wall, landing.away_from(camera, spot))
    raise BlockyPlanetError(NO_GROUND)


def _plan_hint(aim: _Aim) -> _Plan:
    nearest = landing.towards_obstacle(aim.probe, aim.spot)
    place = aim.spot.facing(aim.to_wall or nearest or aim.ahead)
    # In a corner, the wall that was clicked need not be the nearest.
    faces_nearest = not (aim.to_wall and nearest and nearest.dot(aim.to_wall) < _SAME_WAY)
    figure = Figure(place, figures.draw_pawn, (body.STANDING_CHEST, figures.PLACED))
    cover_map = _map_for(aim.spot)
    notice = "" if cover_map else _NO_MAP
    return _Plan(CoverHint, "CoverHint", cover_map, place, figure, {"faces_nearest": faces_nearest}, notice)


def _plan_spawn(aim: _Aim) -> _Plan:
    place = aim.spot.facing(aim.ahead)
    return _Plan(
        SpawnPoint, "SpawnPoint", None, place, Figure(place, figures.draw_spawn, (figures.PLACED,)), {}
    )


def _map_for(spot: GroundPoint) -> Node | None:
    """The map for a new hint: a selected one that suits the ground, or else the nearest."""
    maps: list[Any] = list(
        EditorInterface.get_edited_scene_root().get_tree().get_nodes_in_group(COVER_MAP_GROUP)
    )
    fitting = [it for it in maps if undo.is_editable(it) and _suits(it.runtime.source_node(), spot)]
    selected = EditorInterface.get_selection().get_selected_nodes()
    chosen = [it for it in fitting if any(node == it or it.is_ancestor_of(node) for node in selected)]
    if len(fitting := chosen or fitting) > 1:
        fitting.sort(key=lambda it: it.runtime.distance_to(spot.position))
    return fitting[0] if fitting else None


def _suits(source: Node3D, spot: GroundPoint) -> bool:
    return source == spot.planet if spot.planet else not is_planet(source)
