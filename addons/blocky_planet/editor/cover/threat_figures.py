"""The test threat and the test NPC, as figures to drag about in the 3D view."""

from addons.blocky_planet.editor.common import picking
from addons.blocky_planet.editor.cover.overlays import flat_material
from addons.blocky_planet.runtime.common.building import add
from blocky_planet.tactics import palette
from blocky_planet.tactics.body import HUMAN, Body
from godot import (
    MOUSE_BUTTON_LEFT,
    MOUSE_BUTTON_MASK_LEFT,
    BaseMaterial3D,
    Basis,
    Camera3D,
    CapsuleMesh,
    Color,
    EditorInterface,
    Geometry2D,
    InputEvent,
    InputEventMouseButton,
    InputEventMouseMotion,
    Label3D,
    MeshInstance3D,
    Node3D,
    Quaternion,
    Transform3D,
    Vector2,
    Vector3,
)

_THREAT, _NPC = Color(*palette.EXPOSED), Color(*palette.CHOSEN)
_GRAB_PIXELS = 12.0
_APART = 12.0
_STEEPEST_FLOOR, _LONGEST_DROP = 0.7, 64.0


def add_caption(parent: Node3D, text: str) -> Label3D:
    """Adds a label that has the same size from any distance, and shows through walls."""
    caption = add(parent, Label3D(), text=text, fixed_size=True, no_depth_test=True, pixel_size=0.0012)
    caption.billboard, caption.offset = BaseMaterial3D.BILLBOARD_ENABLED, Vector2(0, 24)
    caption.render_priority, caption.outline_render_priority = 11, 10
    return caption


class ThreatFigures:
    """Holds the two figures, and drags them over the ground with the mouse."""

    def __init__(self, parent: Node3D) -> None:
        self.threat, self.npc = _add_figure(parent, "Threat", _THREAT), _add_figure(parent, "NPC", _NPC)
        self._held: Node3D | None = None
        self._grip = Vector2()
        self._bodies = {"Threat": HUMAN, "NPC": HUMAN}

    @property
    def is_dragged(self) -> bool:
        return bool(self._held)

    def fit_npc(self, npc: Body) -> None:
        if npc != self._bodies["NPC"]:
            self._bodies["NPC"] = npc
            _resize(self.npc, npc.radius, npc.height)

    def put_in_view(self, camera: Camera3D) -> bool:
        """Puts both figures in the middle of the view. Returns False if no ground is there."""
        eye = camera.global_position
        middle = picking.cast(eye, -camera.global_basis.z)
        if not middle or middle.position.is_equal_approx(eye):
            return False
        half = min(_APART / 2, eye.distance_to(middle.position) / 2)
        for figure, side in (self.npc, -half), (self.threat, half):
            aim = eye.direction_to(middle.position + camera.global_basis.x * side)
            _stand(figure, picking.cast(eye, aim) or middle)
        return True

    def viewport_input(self, camera: Camera3D, event: InputEvent) -> bool:
        if isinstance(event, InputEventMouseButton) and event.button_index == MOUSE_BUTTON_LEFT:
            was_held = self._held
            self._held = self._under(camera, event.position) if event.pressed else None
            if self._held:
                self._grip = camera.unproject_position(self._held.global_position) - event.position
            return bool(self._held if event.pressed else was_held)
        if isinstance(event, InputEventMouseMotion) and self._held:
            if not event.button_mask & MOUSE_BUTTON_MASK_LEFT:
                self._held = None
            elif spot := picking.pick(camera, event.position + self._grip):
                _stand(self._held, spot)
            return bool(self._held)
        return False

    def _under(self, camera: Camera3D, mouse: Vector2) -> Node3D | None:
        near = []
        for figure in self.threat, self.npc:
            if not camera.is_position_behind(figure.global_position):
                size = self._bodies[figure.name]
                feet = camera.unproject_position(figure.global_position)
                head = camera.unproject_position(figure.to_global(Vector3.UP * size.height))
                side = camera.unproject_position(figure.global_position + camera.global_basis.x * size.radius)
                gap = Geometry2D.get_closest_point_to_segment(mouse, feet, head).distance_to(mouse)
                if gap <= max(_GRAB_PIXELS * EditorInterface.get_editor_scale(), side.distance_to(feet)):
                    near.append((gap, figure))
        return min(near, key=lambda found: found[0])[1] if near else None


def _add_figure(parent: Node3D, name: str, color: Color) -> Node3D:
    """A capsule with its name over it. It shows faintly through walls."""
    figure, capsule = add(parent, Node3D(), name=name), CapsuleMesh()
    capsule.material = flat_material(color)
    capsule.material.next_pass = flat_material(color.replace(a=0.35), on_top=True)
    outline = flat_material(Color(*palette.OUTLINE))
    outline.cull_mode, outline.grow, outline.grow_amount = BaseMaterial3D.CULL_FRONT, True, 0.05
    view = add(figure, MeshInstance3D(), mesh=capsule, material_overlay=outline)
    view.cast_shadow = MeshInstance3D.SHADOW_CASTING_SETTING_OFF
    add_caption(figure, name)
    _resize(figure, HUMAN.radius, HUMAN.height)
    return figure


def _resize(figure: Node3D, radius: float, height: float) -> None:
    """A capsule cannot be wider than it is high, so it is stretched instead."""
    capsule, caption = figure.get_child(0), figure.get_child(1)
    assert isinstance(capsule, Node3D) and isinstance(caption, Node3D)
    capsule.scale = Vector3(2 * radius, height / 2, 2 * radius)
    capsule.position, caption.position = Vector3.UP * height / 2, Vector3.UP * height


def _stand(figure: Node3D, spot: picking.GroundPoint) -> None:
    """Stands a figure on a spot, or at the foot of the wall that the spot is on."""
    if spot.normal.dot(spot.up) < _STEEPEST_FLOOR:
        spot = picking.cast(spot.position + spot.normal * HUMAN.radius, -spot.up, _LONGEST_DROP) or spot
    figure.global_transform = Transform3D(Basis(Quaternion(Vector3.UP, spot.up)), spot.position)
