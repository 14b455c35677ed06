"""Controls for the dock, in the editor's theme and scale."""

from collections.abc import Callable

from addons.blocky_planet.runtime.common.building import add
from blocky_planet.tactics.palette import LEGEND
from godot import (
    HORIZONTAL_ALIGNMENT_RIGHT,
    Button,
    Color,
    ColorRect,
    Control,
    EditorInterface,
    GridContainer,
    HBoxContainer,
    HFlowContainer,
    Label,
    Node,
    StyleBoxEmpty,
    TextServer,
    Vector2,
)


def add_button(parent: Node, text: str, tip: str, action: Callable[[], object]) -> Button:
    button = add(parent, Button(), text=text, tooltip_text=tip)
    button.pressed.connect(action)
    return button


def add_paragraph(parent: Node, text: str = "") -> Label:
    # With no width at all, a wrapping label asks for a line for each letter until it is laid out.
    least = Vector2(120 * EditorInterface.get_editor_scale(), 0)
    label = add(parent, Label(), autowrap_mode=TextServer.AUTOWRAP_WORD_SMART, custom_minimum_size=least)
    say(label, text)
    return label


def say(label: Label, text: str, color_name: str = "font_color") -> None:
    """`color_name` is one of the editor theme's, such as "warning_color"."""
    if label.text != text:
        label.text = text
        color = EditorInterface.get_editor_theme().get_color(color_name, "Editor")
        label.add_theme_color_override("font_color", color)
    label.visible = bool(text)


def add_legend(parent: Node) -> None:
    """What each colour means, wherever cover is drawn."""
    legend, scale = add(parent, HFlowContainer(), name="CoverLegend"), EditorInterface.get_editor_scale()
    legend.add_theme_constant_override("v_separation", 0)
    legend.add_theme_constant_override("h_separation", round(6 * scale))
    for name, color, help_text in LEGEND:
        entry = add(legend, HBoxContainer(), tooltip_text=help_text)
        entry.add_theme_constant_override("separation", round(2 * scale))
        swatch = add(entry, ColorRect(), color=Color(*color), custom_minimum_size=Vector2.ONE * 10 * scale)
        swatch.size_flags_vertical, swatch.mouse_filter = (
            Control.SIZE_SHRINK_CENTER,
            Control.MOUSE_FILTER_IGNORE,
        )
        label = add(entry, Label(), text=name)
        label.add_theme_stylebox_override("normal", StyleBoxEmpty())
        label.add_theme_font_size_override("font_size", round(11 * scale))


class Table:
    """A table of names and figures. Its labels are reused, since it changes during drags."""

    def __init__(self, parent: Node, name: str) -> None:
        self._grid = add(parent, GridContainer(), name=name)
        self._grid.add_theme_constant_override("v_separation", 0)
        self._grid.add_theme_constant_override("h_separation", round(6 * EditorInterface.get_editor_scale()))
        self._labels: list[Label] = []
        self._shown: list[tuple[list[str], str]] = []

    def show(self, rows: list[tuple[list[str], str]]) -> None:
        """Each row is its cells and its tooltip."""
        if rows == self._shown:
            return
        self._shown, self._grid.columns = rows, len(rows[0][0]) if rows else 1
        cells = [(text, tip, column == 0) for texts, tip in rows for column, text in enumerate(texts)]
        while len(self._labels) < len(cells):
            self._labels.append(add(self._grid, Label(), mouse_filter=Control.MOUSE_FILTER_PASS))
            # The theme's padding would leave no room for five columns.
            self._labels[-1].add_theme_stylebox_override("normal", StyleBoxEmpty())
        for index, label in enumerate(self._labels):
            label.visible = index < len(cells)
            if label.visible:
                label.text, label.tooltip_text, is_first = cells[index]
                _align(label, is_first)


def _align(label: Label, is_first: bool) -> None:
    label.size_flags_horizontal = Control.SIZE_EXPAND_FILL if is_first else Control.SIZE_FILL
    label.horizontal_alignment = 0 if is_first else HORIZONTAL_ALIGNMENT_RIGHT
    label.text_overrun_behavior = (
        TextServer.OVERRUN_TRIM_ELLIPSIS if is_first else TextServer.OVERRUN_NO_TRIMMING
    )
