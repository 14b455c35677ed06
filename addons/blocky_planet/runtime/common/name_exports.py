"""Exports that name blocks or biomes. The inspector offers the standard names, and takes any other."""

from collections.abc import Iterable
from typing import Any

from blocky_planet.blocks.standard import STANDARD_BLOCKS
from blocky_planet.terrain.rules import BUILT_IN_BIOMES
from godot import PROPERTY_HINT_ENUM_SUGGESTION, PROPERTY_HINT_TYPE_STRING, TYPE_STRING

BLOCKS, BIOMES = STANDARD_BLOCKS.listed_names, BUILT_IN_BIOMES


def one_of(names: Iterable[str]) -> dict[str, Any]:
    """The options for an export of `str`."""
    return {"hint": PROPERTY_HINT_ENUM_SUGGESTION, "hint_string": ",".join(sorted(names))}


def some_of(names: Iterable[str]) -> dict[str, Any]:
    """The options for an export of `list[str]`."""
    element = f"{TYPE_STRING:d}/{PROPERTY_HINT_ENUM_SUGGESTION:d}:{','.join(sorted(names))}"
    return {"hint": PROPERTY_HINT_TYPE_STRING, "hint_string": element}
