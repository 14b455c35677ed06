import math

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from godot import (
    HORIZONTAL_ALIGNMENT_CENTER,
    KEY_0,
    KEY_9,
    Color,
    Control,
    InputEvent,
    InputEventKey,
    Rect2,
    StyleBoxFlat,
    Vector2,
    export,
    exposed,
)
from scenes.demo.block_icons import BlockIcons

_ROW_LENGTH, _SLOT, _GAP = 10, 52, 4
_FIRST_BLOCKS = (
    "planks",
    "bricks",
    "stone_bricks",
    "cobblestone",
    "log",
    "glass",
    "lamp",
    "leaves",
    "grass",
    "sand",
    *("slab", "stairs", "ramp", "door", "fence", "pane", "torch", "ladder", "carpet", "chest"),
)


def _slot_style(fill: Color, border: Color, width: int) -> StyleBoxFlat:
    style = StyleBoxFlat()
    style.bg_color, style.border_color = fill, border
    style.set_border_width_all(width)
    style.set_corner_radius_all(6)
    return style


@exposed
class Hotbar(Control):
    """A row of ten blocks to build with. The rows together hold every block."""

    planet = export(BlockyPlanet)

    def _ready(self) -> None:
        assert self.planet
        self.blocks: list[str] = list(dict.fromkeys((*_FIRST_BLOCKS, *self.planet.block_names())))
        self._index = 0
        self._icons = BlockIcons(self.planet)
        self._plain = _slot_style(Color(0.05, 0.07, 0.12, 0.62), Color(1, 1, 1, 0.14), 1)
        self._chosen = _slot_style(Color(0.16, 0.2, 0.3, 0.85), Color(1, 0.86, 0.45), 3)

    @property
    def selected_block(self) -> str:
        return self.blocks[self._index]

    def select(self, block: str) -> None:
        if block in self.blocks:
            self._choose(self.blocks.index(block))

    def _choose(self, index: int) -> None:
        self._index = index % len(self.blocks)
        self.queue_redraw()

    def _row_count(self) -> int:
        return math.ceil(len(self.blocks) / _ROW_LENGTH)

    def _unhandled_input(self, event: InputEvent) -> None:
        row, column = divmod(self._index, _ROW_LENGTH)
        if event.is_action_pressed("next_block"):
            self._choose(self._index + 1)
        elif event.is_action_pressed("previous_block"):
            self._choose(self._index - 1)
        elif event.is_action_pressed("next_row"):
            self._choose(min((row + 1) % self._row_count() * _ROW_LENGTH + column, len(self.blocks) - 1))
        elif isinstance(event, InputEventKey) and event.pressed and KEY_0 <= event.physical_keycode <= KEY_9:
            column = (event.physical_keycode - KEY_0 - 1) % _ROW_LENGTH
            self._choose(min(row * _ROW_LENGTH + column, len(self.blocks) - 1))

    def _draw(self) -> None:
        row = self._index // _ROW_LENGTH
        left = (self.size.x - _ROW_LENGTH * (_SLOT + _GAP) + _GAP) / 2
        top = self.size.y - _SLOT
        for column in range(_ROW_LENGTH):
            index = row * _ROW_LENGTH + column
            slot = Rect2(left + column * (_SLOT + _GAP), top, _SLOT, _SLOT)
            self.draw_style_box(self._chosen if index == self._index else self._plain, slot)
            if index < len(self.blocks):
                self._icons.draw(self, self.blocks[index], slot.get_center(), _SLOT)
                self._draw_text(str((column + 1) % _ROW_LENGTH), slot.position + Vector2(9, 14), 10)
        self._draw_text(
            self.selected_block.replace("_", " ").capitalize(), Vector2(self.size.x / 2, top - 10), 17
        )
        for other in range(self._row_count()):
            dot = Vector2(self.size.x - left + 10, top + (other + 0.5) * _SLOT / self._row_count())
            self.draw_circle(
                dot, 3, Color(1, 0.86, 0.45) if other == row else Color(1, 1, 1, 0.5), True, -1, True
            )

    def _draw_text(self, text: str, middle: Vector2, size: int) -> None:
        font, width = self.get_theme_default_font(), 300
        start = middle - Vector2(width / 2, 0)
        self.draw_string_outline(
            font, start, text, HORIZONTAL_ALIGNMENT_CENTER, width, size, 4, Color(0, 0, 0, 0.7)
        )
        self.draw_string(font, start, text, HORIZONTAL_ALIGNMENT_CENTER, width, size)
