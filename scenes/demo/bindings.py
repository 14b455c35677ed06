"""Which key, mouse button and gamepad control does what. Each is known by a name, such as "Pad Back+A"."""

from collections.abc import Iterator, Mapping
from functools import cache

from blocky_planet import BlockyPlanetError
from godot import (
    KEY_CODE_MASK,
    KEY_SPECIAL,
    KEY_UNKNOWN,
    OS,
    DisplayServer,
    InputEvent,
    InputEventJoypadButton,
    InputEventJoypadMotion,
    InputEventKey,
    InputEventMouseButton,
    InputMap,
    ProjectSettings,
)

GROUPS = {
    "Move": {
        "move_forward": "Forward",
        "move_back": "Back",
        "move_left": "Left",
        "move_right": "Right",
        "run": "Sprint",
        "jump": "Jump; hold to fly",
        "crouch": "Crouch, descend",
    },
    "Camera": {
        "look_up": "Look up",
        "look_down": "Look down",
        "look_left": "Look left",
        "look_right": "Look right",
        "aim": "Aim",
        "swap_shoulder": "Swap shoulder",
        "zoom_in": "Zoom in",
        "zoom_out": "Zoom out",
        "recenter": "Recentre",
    },
    "Build": {
        "dig": "Dig, shoot",
        "place": "Place",
        "pick_block": "Pick block",
        "next_block": "Next block",
        "previous_block": "Previous block",
        "next_row": "Next row",
        "blast": "Blast",
        "undo": "Undo",
        "redo": "Redo",
    },
    "Copy": {
        "mark_corner": "Mark a corner",
        "paste": "Preview, paste",
        "turn_structure": "Turn the copy",
        "save_structure": "Save the copy",
        "cancel": "Cancel the copy",
    },
    "Game": {"skirmish": "Start or end a fight", "skip_time": "Skip time", "help": "Help", "debug": "Debug"},
    "Solar system": {"throw": "Throw a rock (hold)", "asteroid": "Call an asteroid"},
}
"""Every action that can be bound. "pause" and the menus' own are not, so the menu is always within reach."""
TITLES = {action: title for group in GROUPS.values() for action, title in group.items()}
SLOTS, PAD_SLOT = range(3), 2
"""An action has two slots for keys and mouse buttons, then one for the gamepad."""
PAD_SHIFT = "Pad Back"
"""A gamepad has too few buttons, so holding this one gives the others a second meaning."""

_SHIFTED, _UNBOUND = f"{PAD_SHIFT}+", "none"
_RESERVED = {
    "Escape": "opens the menu",
    "Pad Start": "opens the menu",
    PAD_SHIFT: "gives other buttons a second meaning",
    **dict.fromkeys("0123456789", "chooses a block"),
}
# project.godot cannot hold two buttons as one event.
_SECOND_LAYER = {
    "swap_shoulder": "RS",
    "recenter": "LS",
    "pick_block": "X",
    "redo": "Down",
    "mark_corner": "Left",
    "paste": "Right",
    "turn_structure": "Up",
    "save_structure": "A",
    "cancel": "B",
    "skip_time": "Y",
    "help": "LB",
    "debug": "RB",
    "throw": "RT",
    "asteroid": "LT",
}
# These three are in the engine's order.
_MOUSE = (
    *("Left click", "Right click", "Middle click"),
    *("Wheel up", "Wheel down", "Wheel left", "Wheel right", "Mouse 4", "Mouse 5"),
)
_BUTTONS = (
    *("A", "B", "X", "Y", "Back", "Guide", "Start", "LS", "RS", "LB", "RB", "Up", "Down", "Left", "Right"),
    *("Share", "Paddle 1", "Paddle 2", "Paddle 3", "Paddle 4", "Touchpad"),
)
_AXES = {
    **{
        f"{stick} stick {way}": (first + index // 2, index % 2 * 2 - 1.0)
        for stick, first in (("L", 0), ("R", 2))
        for index, way in enumerate(("left", "right", "up", "down"))
    },
    "LT": (4, 1.0),
    "RT": (5, 1.0),
}
_TRIGGERS = ("LT", "RT")
_PAD_NAMES = (
    *(f"Pad {name}" for name in (*_BUTTONS, *_AXES)),
    *(_SHIFTED + name for name in (*_BUTTONS, *_TRIGGERS)),
)
_SPELLINGS = {name.casefold().replace(" ", ""): name for name in (*_MOUSE, *_PAD_NAMES)}
_EVERY_DEVICE = -1


def name_of(event: InputEvent, shifted: bool = False) -> str:
    """Empty if it cannot be bound."""
    if isinstance(event, InputEventKey):
        return _key_name(event.physical_keycode)
    if isinstance(event, InputEventMouseButton) and 1 <= event.button_index <= len(_MOUSE):
        return _MOUSE[event.button_index - 1]
    if isinstance(event, InputEventJoypadButton) and 0 <= event.button_index < len(_BUTTONS):
        return (_SHIFTED if shifted else "Pad ") + _BUTTONS[event.button_index]
    if isinstance(event, InputEventJoypadMotion):
        for name, (axis, sign) in _AXES.items():
            if axis == event.axis and sign * event.axis_value > 0:
                return (_SHIFTED if shifted and name in _TRIGGERS else "Pad ") + name
    return ""


def is_pad(name: str) -> bool:
    return name in _PAD_NAMES


def caption(name: str) -> str:
    """As the player knows it: a key by what their own layout prints on it."""
    if is_pad(name):
        *shift, control = name.removeprefix("Pad ").split("+")
        return " + ".join([*shift, f"D-pad {control.lower()}" if control in _BUTTONS[11:15] else control])
    if not name or name in _MOUSE or (code := OS.find_keycode_from_string(name)) & KEY_SPECIAL:
        return name
    if DisplayServer.get_name() != "headless":
        code = DisplayServer.keyboard_get_label_from_physical(code) or code
    return chr(code) if ord(" ") < code < KEY_SPECIAL else name


def check(name: str, slot: int) -> None:
    if reason := _RESERVED.get(name.replace(_SHIFTED, "Pad ")):
        raise BlockyPlanetError(f"{caption(name)} always {reason}")
    if name and is_pad(name) != (slot == PAD_SLOT):
        raise BlockyPlanetError(f"{name} does not fit in this slot")


def _key_name(code: int) -> str:
    if code in (0, KEY_UNKNOWN) or code & ~KEY_CODE_MASK:
        return ""
    name = str(OS.get_keycode_string(code))
    return name if OS.find_keycode_from_string(name) == code else ""


def _parse(text: str) -> str:
    if text.casefold() in ("", _UNBOUND):
        return ""
    name = _SPELLINGS.get(text.casefold().replace(" ", ""))
    if not name and "+" not in text and text.isprintable():
        name = _key_name(OS.find_keycode_from_string(text))
    if not name:
        raise BlockyPlanetError(f"{text[:40]!r} is no key or button")
    return name


def _event_of(name: str) -> InputEvent:
    control = name.removeprefix(_SHIFTED).removeprefix("Pad ")
    event: InputEvent
    if name in _MOUSE:
        event = InputEventMouseButton()
        event.button_index = _MOUSE.index(name) + 1
    elif not is_pad(name):
        event = InputEventKey()
        event.physical_keycode = OS.find_keycode_from_string(name)
    elif control in _AXES:
        event = InputEventJoypadMotion()
        event.axis, event.axis_value = _AXES[control]
    else:
        event = InputEventJoypadButton()
        event.button_index = _BUTTONS.index(control)
    event.device = _EVERY_DEVICE
    return event


@cache
def _default(action: str) -> tuple[str, ...]:
    names = [name_of(event) for event in ProjectSettings.get_setting(f"input/{action}")["events"]]
    keys = [name for name in names if not is_pad(name)]
    shifted = _SHIFTED + _SECOND_LAYER[action] if action in _SECOND_LAYER else ""
    return *[*keys, "", ""][:PAD_SLOT], next(filter(is_pad, names), shifted)


class Bindings:
    """No name is ever in two slots."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self.names = {action: list(_default(action)) for action in TITLES}

    def describe(self, action: str, pad: bool = False) -> str:
        """Such as "W or Up"."""
        names = self.names[action][PAD_SLOT:] if pad else self.names[action][:PAD_SLOT]
        return " or ".join(caption(name) for name in names if name)

    def holder(self, name: str) -> tuple[str, int] | None:
        """The action and slot that have it."""
        places = ((action, names.index(name)) for action, names in self.names.items() if name in names)
        return next(places, None) if name else None

    def bind(self, action: str, slot: int, name: str) -> None:
        """Whichever slot had that name gets this slot's old one in exchange."""
        check(name, slot)
        if other := self.holder(name):
            self.names[other[0]][other[1]] = self.names[action][slot]
        self.names[action][slot] = name

    def apply(self) -> None:
        for action, names in self.names.items():
            InputMap.action_erase_events(action)
            for name in names:
                if name and not name.startswith(_SHIFTED):
                    InputMap.action_add_event(action, _event_of(name))

    def shift_pad(self, shifted: bool) -> None:
        """Leaves keys and sticks alone, since changing an action's events lets go of it."""
        for action, names in self.names.items():
            name = names[PAD_SLOT]
            if is_pad(name) and "stick" not in name:
                event, is_live = _event_of(name), name.startswith(_SHIFTED) == shifted
                (InputMap.action_add_event if is_live else InputMap.action_erase_event)(action, event)

    def changes(self) -> dict[str, str]:
        """As text, for `read`. Only these are kept, so that the rest follow the game's defaults."""
        return {
            action: ", ".join(name or _UNBOUND for name in names)
            for action, names in self.names.items()
            if tuple(names) != _default(action)
        }

    def read(self, changes: Mapping[str, str]) -> Iterator[str]:
        """Takes each sound line, and yields what is wrong with the others."""
        taken: dict[str, str] = {}
        robbed = []
        for action, text in changes.items():
            try:
                names = _parse_line(text, taken)
            except BlockyPlanetError as error:
                yield f"{action}: {error}"
                continue
            self.names[action] = [""] * len(SLOTS)
            for slot, name in enumerate(names):
                if other := self.holder(name):
                    robbed.append((other[0], name, action))
                self.bind(action, slot, name)
                taken[name] = action
        yield from (f"{old} has lost {name} to {new}" for old, name, new in robbed if old not in changes)


def _parse_line(text: str, taken: Mapping[str, str]) -> list[str]:
    names = [_parse(part.strip()) for part in text.split(",")]
    keys = [name for name in dict.fromkeys(names) if name and not is_pad(name)]
    pads = [name for name in dict.fromkeys(names) if is_pad(name)]
    if len(keys) > PAD_SLOT or len(pads) > 1:
        raise BlockyPlanetError("an action has at most two keys and one gamepad control")
    names = [*[*keys, "", ""][:PAD_SLOT], *pads]
    for slot, name in enumerate(names):
        check(name, slot)
        if name and name in taken:
            raise BlockyPlanetError(f"{name} is already bound to {taken[name]}")
    return names
