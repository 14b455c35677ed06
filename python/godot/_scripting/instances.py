"""The callbacks of a script instance that are too rare to be worth C, mostly the inspector's."""

import ctypes
from typing import Any

from godot._binding.host import Pointer, host
from godot._binding.methods import BOXES
from godot._binding.variant_types import NIL, STRING, TYPES
from godot._scripting.declare import export, signal
from godot._scripting.extension import PropertyInfo, pack_property
from godot._scripting.output import report
from godot._scripting.script_class import describe_class, is_heading

_lent: dict[int, list[Any]] = {}
"""Lists that the engine is reading, by address."""
_NAME = TYPES["StringName"]
_Variant = ctypes.c_uint64 * 3


class _MethodInfo(ctypes.Structure):
    _fields_ = (
        ("name", Pointer), ("result", PropertyInfo), ("flags", ctypes.c_uint32), ("id", ctypes.c_int32),
        ("argument_count", ctypes.c_uint32), ("arguments", Pointer), ("default_count", ctypes.c_uint32),
        ("defaults", Pointer),
    )  # fmt: skip


def get_member(self: Any, name: str) -> Any:
    described = describe_class(type(self))
    if name in vars(self) or name in described.members:
        value = (
            described.constants[name]
            if name in described.constants and not hasattr(self, name)
            else getattr(self, name)
        )
        return None if isinstance(value, host.Handle) and not value else value
    value = self._get(name)
    return NotImplemented if value is None else value


def set_member(self: Any, name: str, value: Any) -> Any:
    described = describe_class(type(self))
    member = described.members.get(name)
    if name in described.methods or isinstance(member, signal):
        return NotImplemented
    if name not in vars(self) and name not in described.members:
        return True if self._set(name, value) else NotImplemented
    try:
        setattr(self, name, value)
    except Exception as error:
        if not isinstance(member, export):
            raise
        # A refused value has no line of its own; left unhandled, the engine would add a misleading error.
        report(error, path=member.file, line=member.line)
    return True


def set_callback_enabled(instance: Any, name: str, enabled: bool) -> None:
    """Hides one of a script's methods from the engine for one object, or shows it again.

    The engine then spends no time in Python on it, and Python can still call it.
    """
    described = describe_class(type(instance))
    if name not in described.methods:
        raise ValueError(f"{type(instance).__name__} has no method {name!r} of its own")
    hidden = vars(instance).get("__hidden_methods__", frozenset())
    hidden = vars(instance)["__hidden_methods__"] = hidden - {name} if enabled else hidden | {name}
    host.rebind_instance(
        host.id_of(instance), type(instance), described.methods_but(hidden), described.members
    )


def _ask(self: Any, method: str, *arguments: Any) -> Any:
    function = describe_class(type(self)).functions.get(method)
    return function(self, *arguments) if function else None


def _lend(kind: Any, items: list[Any], keep_alive: list[Any], count_address: int) -> int:
    array = (kind * (len(items) + 1))(*items)
    _lent[ctypes.addressof(array)] = [array, keep_alive]
    ctypes.c_uint32.from_address(count_address).value = len(items)
    return ctypes.addressof(array)


def _properties_of(self: Any) -> list[Any]:
    listed = [*describe_class(type(self)).properties(), *(_ask(self, "_get_property_list") or ())]
    # The engine validates only its own properties.
    for info in listed:
        _ask(self, "_validate_property", info)
    return listed


def _list_properties(self: Any, count_address: int) -> int:
    keep_alive: list[Any] = []
    packed = [pack_property(info, keep_alive) for info in _properties_of(self)]
    return _lend(PropertyInfo, packed, keep_alive, count_address)


def _list_methods(self: Any, count_address: int) -> int:
    keep_alive: list[Any] = []
    packed = []
    for method, info in describe_class(type(self)).method_infos.items():
        name, count, optional = BOXES["StringName"](method), len(info["args"]), len(info["default_args"])
        arguments = (PropertyInfo * count)(*(pack_property(entry, keep_alive) for entry in info["args"]))
        defaults = (_Variant * optional)()  # the engine reads Variants here, though its header says pointers
        keep_alive += (name, arguments, defaults)
        result = pack_property(info["return"], keep_alive)
        lists = (count, ctypes.addressof(arguments), optional, ctypes.addressof(defaults))
        packed.append(_MethodInfo(host.address_of(name), result, info["flags"], 0, *lists))
    return _lend(_MethodInfo, packed, keep_alive, count_address)


def _take_back(address: int) -> None:
    _lent.pop(address, None)


def _property_type(self: Any, name_address: int, valid_address: int) -> int:
    name = host.read(_NAME, name_address)
    types = [info["type"] for info in _properties_of(self) if info["name"] == name and not is_heading(info)]
    ctypes.c_bool.from_address(valid_address).value = bool(types)
    return int(types[-1]) if types else NIL


def _validate_property(self: Any, address: int) -> bool:
    if "_validate_property" not in describe_class(type(self)).functions:
        return False
    packed = PropertyInfo.from_address(address)
    texts = {"name": _NAME, "class_name": _NAME, "hint_string": STRING}
    numbers = ("type", "hint", "usage")
    info = {key: host.read(kind, getattr(packed, key)) for key, kind in texts.items()}
    info |= {key: getattr(packed, key) for key in numbers}
    before = info.copy()
    self._validate_property(info)
    # The Scene dock lists the properties of all of a node's siblings when its warning changes.
    if info == before:
        return True
    for key, kind in texts.items():
        host.write(kind, getattr(packed, key), info[key])
    for key in numbers:
        setattr(packed, key, info[key])
    return True


def _can_revert(self: Any, name_address: int) -> bool:
    return bool(_ask(self, "_property_can_revert", host.read(_NAME, name_address)))


def _get_revert(self: Any, name_address: int, result_address: int) -> bool:
    value = _ask(self, "_property_get_revert", host.read(_NAME, name_address))
    host.write(NIL, result_address, value)
    return value is not None


def _to_string(self: Any, result_address: int) -> bool:
    if (text := _ask(self, "_to_string") or _own_str(self)) is not None:
        host.write(STRING, result_address, text)
    return text is not None


def _own_str(self: Any) -> str | None:
    return str(self) if any("__str__" in vars(base) for base in type(self).__mro__[:-1]) else None


CALLBACKS = (
    _list_properties, _list_methods, _take_back, _property_type, _validate_property, _can_revert, _get_revert,
    _to_string,
)  # fmt: skip
