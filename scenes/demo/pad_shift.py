"""Gives the gamepad's buttons their second meanings while Back is held."""

from godot import InputEvent, InputEventJoypadButton, Node, exposed
from scenes.demo import bindings, settings


@exposed
class PadShift(Node):
    def _input(self, event: InputEvent) -> None:
        if isinstance(event, InputEventJoypadButton) and bindings.name_of(event) == bindings.PAD_SHIFT:
            settings.current().bindings.shift_pad(event.pressed)

    def _exit_tree(self) -> None:
        settings.current().bindings.shift_pad(False)
