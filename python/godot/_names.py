"""What `from godot import NAME` finds."""

import builtins
from types import SimpleNamespace
from typing import Any

from godot._binding import coroutines, utilities
from godot._binding.api import INDEX
from godot._binding.classes import engine_class, singleton
from godot._binding.enums import make_enum
from godot._binding.methods import BOXES
from godot._scripting import declare, importer, instances

_OWN = {
    "exposed": declare.exposed,
    "export": declare.export,
    "button": declare.button,
    "signal": declare.signal,
    "start": coroutines.start,
    "import_script": importer.import_script,
    "set_callback_enabled": instances.set_callback_enabled,
    "load": utilities.load,
    "is_instance_valid": utilities.is_instance_valid,
    "instance_from_id": utilities.instance_from_id,
}
_KINDS = ("singletons", "classes", "enums", "utilities")
_CONSTANTS = {name: value for _, values in INDEX["enums"].values() for name, value in values.items()}


def _public_names() -> list[str]:
    """What `import *` gives. Python's own `print`, `min`, `str` and the like are left as they are."""
    tables = (_OWN, BOXES, _CONSTANTS, ["Variant"], *(INDEX[kind] for kind in _KINDS))
    names = {name for table in tables for name in table if name.isidentifier()}
    return sorted(names - set(vars(builtins)))


def find_name(name: str) -> Any:
    if name == "__all__":
        return _public_names()
    for table in (_OWN, BOXES, _CONSTANTS):
        if name in table:
            return table[name]
    if name in INDEX["singletons"]:
        return singleton(name)
    if name in INDEX["classes"]:
        return engine_class(name)
    if name in INDEX["enums"]:
        return make_enum(name, INDEX["enums"][name])
    if name in INDEX["utilities"]:
        return utilities.utility(name)
    if name == "Variant":
        enums = {
            short: make_enum(short, INDEX["enums"][f"Variant.{short}"]) for short in ("Type", "Operator")
        }
        return SimpleNamespace(**enums)
    raise AttributeError(f"Godot has no class, singleton, constant or function {name!r}")
