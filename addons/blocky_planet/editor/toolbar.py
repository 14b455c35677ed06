"""The buttons over the 3D view. At most one tool is chosen, and that one gets the view's input."""

from collections.abc import Callable
from typing import NamedTuple

from godot import (
    KEY_ESCAPE,
    Button,
    ButtonGroup,
    Camera3D,
    Color,
    Control,
    DPITexture,
    EditorInterface,
    EditorPlugin,
    FileAccess,
    HBoxContainer,
    InputEvent,
    InputEventKey,
    Texture2D,
)

InputHandler = Callable[[Camera3D, InputEvent], bool]


class _Tool(NamedTuple):
    button: Button
    on_input: InputHandler
    options: Control | None


def icon(name: str) -> Texture2D:
    """One of the addon's icons. Read from its source, since the plugin starts before the first import."""
    source = FileAccess.get_file_as_string(f"res://addons/blocky_planet/icons/{name}.svg")
    return DPITexture.create_from_string(source, EditorInterface.get_editor_scale())


class Toolbar:
    def __init__(self, plugin: EditorPlugin) -> None:
        self._plugin = plugin
        self._tools: list[_Tool] = []
        self._group = ButtonGroup()
        self._group.allow_unpress = True
        self._bar, self._buttons = HBoxContainer(), HBoxContainer()
        self._bar.name = "BlockyPlanetToolbar"
        self._bar.add_child(self._buttons)
        plugin.add_control_to_container(EditorPlugin.CONTAINER_SPATIAL_EDITOR_MENU, self._bar)

    def add_tool(
        self,
        name: str,
        picture: Texture2D,
        help_text: str,
        on_input: InputHandler,
        options: Control | None = None,
    ) -> Button:
        """`on_input` returns whether it used an event. `options` shows while the tool is chosen."""
        button = Button()
        button.name, button.icon, button.tooltip_text = name, picture, f"{name}\n{help_text}"
        button.toggle_mode, button.button_group = True, self._group
        button.theme_type_variation, button.focus_mode = "FlatButton", Control.FOCUS_NONE
        for state in ("icon_pressed_color", "icon_hover_pressed_color"):
            button.add_theme_color_override(state, Color.WHITE)  # The theme's blue would muddy our colours.
        self._buttons.add_child(button)
        if options:
            options.hide()
            self._bar.add_child(options)
            button.toggled.connect(options.set_visible)
        self._tools.append(_Tool(button, on_input, options))
        return button

    def put_tool_away(self) -> None:
        if button := self._group.get_pressed_button():
            button.button_pressed = False

    def viewport_input(self, camera: Camera3D, event: InputEvent) -> bool:
        chosen = next((tool for tool in self._tools if tool.button.button_pressed), None)
        if chosen and isinstance(event, InputEventKey) and event.pressed and event.keycode == KEY_ESCAPE:
            self.put_tool_away()
            return True
        return bool(chosen and chosen.on_input(camera, event))

    def close(self) -> None:
        self._plugin.remove_control_from_container(EditorPlugin.CONTAINER_SPATIAL_EDITOR_MENU, self._bar)
        self._bar.free()
