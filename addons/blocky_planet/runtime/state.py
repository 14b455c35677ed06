"""A game's own state, to and from the JSON that a save holds."""

import json
from typing import Any

from blocky_planet import BlockyPlanetError
from godot import JSON, Dictionary, Object


def _holds_an_object(value: Any) -> bool:
    if isinstance(value, Dictionary):
        return _holds_an_object(value.keys()) or _holds_an_object(value.values())
    if type(value).__name__ == "Array":
        return any(map(_holds_an_object, value))
    return isinstance(value, Object) or type(value).__name__ in ("Callable", "Signal", "RID")


def to_json(state: Dictionary) -> dict[str, Any]:
    """In Godot's own encoding, which keeps vectors and transforms, and whole numbers whole."""
    if _holds_an_object(state):
        raise BlockyPlanetError("saved_state can hold numbers, text, vectors and the like, but no objects")
    return {"godot": json.loads(JSON.stringify(JSON.from_native(state), "", False, True))}


def from_json(state: dict[str, Any]) -> Dictionary:
    """Never makes an object, so a save cannot run code."""
    native = JSON.to_native(state["godot"], False) if "godot" in state else Dictionary(state)
    return native if isinstance(native, Dictionary) else Dictionary()
