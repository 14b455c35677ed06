"""The card beside the selected hint. Godot's move gizmo covers the hint itself, whatever the zoom."""

from collections.abc import Mapping

from addons.blocky_planet.editor.gizmos.figures import Figure
from addons.blocky_planet.nodes.cover_hint import CoverHint
from addons.blocky_planet.runtime.cover.marks import Mark
from blocky_planet.tactics import palette
from blocky_planet.tactics.points import Fire
from godot import (
    HORIZONTAL_ALIGNMENT_LEFT,
    Basis,
    Camera3D,
    Color,
    Control,
    EditorInterface,
    EditorPlugin,
    PackedVector2Array,
    Rect2,
    Transform2D,
    Vector2,
)

_VIEWS = 4
_PLATE, _TEXT = Color(0.08, 0.09, 0.11, 0.92), Color(0.9, 0.9, 0.9)
# In pixels, at an editor scale of 1.
_MARGIN, _PLAN, _TEXT_WIDTH, _FONT_SIZE = 8, 76, 250, 14
# As a multiple of the editor's setting for the gizmo's size.
_GIZMO_REACH = 1.8


def hint_with_card() -> CoverHint | None:
    nodes = EditorInterface.get_selection().get_selected_nodes()
    return nodes[0] if len(nodes) == 1 and isinstance(nodes[0], CoverHint) else None


class HintCard:
    """Says the hint's verdict, beside a plan of its facing and lines of fire that turns with the view."""

    def __init__(self, plugin: EditorPlugin, figures: Mapping[int, Figure]) -> None:
        self._plugin, self._figures = plugin, figures
        self._state: object = None
        self.figure: Figure | None = None
        self.rect = Rect2()
        """Where it was last drawn in its view."""
        plugin.set_force_draw_over_forwarding_enabled()

    def process(self) -> None:
        hint = hint_with_card()
        is_shown = hint and hint.is_inside_tree() and hint.is_visible_in_tree()
        self.figure = self._figures.get(hint.get_instance_id()) if hint and is_shown else None
        state = self.figure and (self.figure, [camera.global_transform for camera in _cameras()])
        if state != self._state:
            self._state = state
            self._plugin.update_overlays()

    def draw(self, overlay: Control) -> None:
        middle = overlay.get_global_rect().get_center()
        camera = next((it for it in _cameras() if _frame_of(it).get_global_rect().has_point(middle)), None)
        if not (self.figure and camera and camera.is_position_in_frustum(self.figure.place.origin)):
            return
        figure, scale, theme = (
            self.figure,
            EditorInterface.get_editor_scale(),
            EditorInterface.get_editor_theme(),
        )
        font, bold = theme.get_font("main", "EditorFonts"), theme.get_font("bold", "EditorFonts")
        text, font_size, margin = figure.problem or figure.remark, round(_FONT_SIZE * scale), _MARGIN * scale
        style = HORIZONTAL_ALIGNMENT_LEFT, _TEXT_WIDTH * scale, font_size
        title, body = bold.get_string_size(figure.label, *style), font.get_multiline_string_size(text, *style)
        plan = _PLAN * scale if figure.plan else 0
        size = Vector2(plan + max(title.x, body.x) + 2 * margin, max(title.y + body.y + 2 * margin, plan))
        # A view may be rendered at half resolution.
        zoom = overlay.size / camera.get_viewport().get_visible_rect().size
        anchor = camera.unproject_position(figure.place.origin) * zoom
        rect = self.rect = _clear_of_the_gizmo(anchor, size, overlay.size)
        color = Color(*(palette.EXPOSED if figure.problem else palette.PLACED))
        overlay.draw_line(anchor, anchor.clamp(rect.position, rect.end), color, scale, True)
        overlay.draw_rect(rect, _PLATE)
        overlay.draw_rect(rect, color, False, 2 * scale)
        pen = rect.position + Vector2(
            plan + margin, (size.y - title.y - body.y) / 2 + bold.get_ascent(font_size)
        )
        overlay.draw_string(bold, pen, figure.label, *style)
        overlay.draw_multiline_string(font, pen + Vector2(0, title.y), text, *style, -1, _TEXT)
        if figure.plan:
            place, mark = figure.plan
            center = rect.position + Vector2(plan, size.y) / 2
            _draw_plan(
                overlay, Transform2D(_turn_in_view(place.basis, camera), Vector2.ONE * scale, 0, center), mark
            )


def _cameras() -> list[Camera3D]:
    cameras = (EditorInterface.get_editor_viewport_3d(index).get_camera_3d() for index in range(_VIEWS))
    return [camera for camera in cameras if _frame_of(camera).is_visible_in_tree()]


def _frame_of(camera: Camera3D) -> Control:
    frame = camera.get_viewport().get_parent()
    assert isinstance(frame, Control)
    return frame


def _clear_of_the_gizmo(anchor: Vector2, size: Vector2, view: Vector2) -> Rect2:
    """Above the gizmo if there is room, or else under it."""
    setting = EditorInterface.get_editor_settings().get_setting("editors/3d/manipulator_gizmo_size")
    reach = _GIZMO_REACH * setting * EditorInterface.get_editor_scale()
    top = anchor.y - reach - size.y
    corner = Vector2(anchor.x + reach / 4, top if top > 0 else anchor.y + reach)
    return Rect2(corner.min(view - size).max(Vector2.ZERO).round(), size)


def _turn_in_view(point: Basis, camera: Camera3D) -> float:
    """How far the point's facing is turned clockwise, seen from above with the view's ahead at the top."""
    right = point.transposed() * camera.global_basis.x
    return -Vector2(right.x, right.z).angle()


def _draw_plan(overlay: Control, place: Transform2D, mark: Mark) -> None:
    """In the plan's own pixels, the point faces up."""
    overlay.draw_set_transform_matrix(place)
    fire = Color(*palette.FIRE)
    for ways, x, y in (Fire.LEFT, -22, 6), (Fire.RIGHT, 22, 6), (Fire.OVER, 0, -12):
        if mark.fire & ways:
            overlay.draw_polyline(PackedVector2Array([(0, y), (x, y), (x, -14)][not x :]), fire, 3, True)
            tip = -24 if x else -29
            overlay.draw_colored_polygon(
                PackedVector2Array([(x - 6, tip + 12), (x + 6, tip + 12), (x, tip)]), fire
            )
    shield = PackedVector2Array([(-14, -1), (0, -10), (14, -1)])
    overlay.draw_polyline(shield, Color(*(mark.verdict or palette.of_cover(mark.standing))), 7, True)
    overlay.draw_circle(Vector2(0, 7), 7, Color(*palette.PLACED), True, -1, True)
    overlay.draw_set_transform_matrix(Transform2D())
