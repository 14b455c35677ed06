"""A block's states, and its full name, which spells them: `stairs[facing=east,half=top]`.

Values are text here. North is -z and east is +x, of the sector or the structure that holds the block.
"""

import re
from collections.abc import Mapping

from blocky_planet.errors import BlockyPlanetError

State = Mapping[str, str]

WORD = re.compile(r"[a-z0-9_]{1,64}")
MAX_STATES = 16
FULL_NAME = re.compile(
    rf"{WORD.pattern}(?:\[{WORD.pattern}={WORD.pattern}(?:,{WORD.pattern}={WORD.pattern}){{0,{MAX_STATES}}}\])?"
)
COLOR = "color"
HEX_COLOR = re.compile(r"[0-9a-f]{6}")
SIDES = ("north", "east", "south", "west")
"""Clockwise, seen from above."""
SWITCH = ("false", "true")
FIXED_STATES = {
    "facing": SIDES,
    "half": ("bottom", "top"),
    "axis": ("y", "x", "z"),
    "part": ("lower", "upper"),
    **dict.fromkeys(SIDES, SWITCH),
}
"""The states that the planet itself acts on, so that their values cannot be chosen."""
_QUARTER_TURN = {
    "facing": dict(zip(SIDES, SIDES[-1:] + SIDES[:-1], strict=True)),
    "axis": {"x": "z", "y": "y", "z": "x"},
}


def spell(name: str, state: State) -> str:
    return f"{name}[{','.join(map('='.join, sorted(state.items())))}]" if state else name


def parse(full_name: str) -> tuple[str, dict[str, str]]:
    if not FULL_NAME.fullmatch(full_name):
        raise BlockyPlanetError(f"{full_name[:200]!r} is not a block, such as 'stone' or 'door[open=true]'")
    name, _, pairs = full_name.removesuffix("]").partition("[")
    return name, dict(pair.split("=") for pair in pairs.split(",") if pair)


def plain_name(full_name: str) -> str:
    return full_name.partition("[")[0]


def text_of(value: object) -> str:
    """Spells a value that a user gave. Godot's JSON turns whole numbers into floats, so those count too."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).lower() if isinstance(value, bool) else str(value)


def value_of(text: str) -> bool | int | str:
    if text in SWITCH:
        return text == "true"
    return int(text) if text.isdigit() and str(int(text)) == text else text


def turned(state: State) -> dict[str, str]:
    """A whole state after a quarter turn anticlockwise, seen from above."""
    sides = _QUARTER_TURN["facing"]
    return {sides.get(key, key): _QUARTER_TURN.get(key, {}).get(text, text) for key, text in state.items()}
