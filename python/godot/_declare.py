"""`exposed`, `export`, `button` and `signal`: what a script declares to the engine."""

import copy
import sys
import typing
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from enum import IntEnum, IntFlag
from typing import Any

from godot._api import INDEX
from godot._classes import engine_class, is_engine_class, singleton
from godot._host import host
from godot._methods import BOXES, type_name
from godot._variant_types import ARRAY, BOOL, DICTIONARY, FLOAT, INT, NIL, OBJECT, STRING, TYPE_NAMES, TYPES

HINTS: dict[str, int] = INDEX["enums"]["PropertyHint"][1]
USAGES: dict[str, int] = INDEX["enums"]["PropertyUsageFlags"][1]
_PYTHON_TYPES = {
    bool: BOOL, int: INT, float: FLOAT, str: STRING, list: ARRAY,
    dict: DICTIONARY, bytes: TYPES["PackedByteArray"],
}  # fmt: skip


@dataclass(frozen=True)
class Exposure:
    tool: bool = False
    global_name: str = ""
    icon: str = ""


def exposed(
    cls: Any = None, /, *, tool: bool = False, global_name: bool | str = False, icon: str = ""
) -> Any:
    """Marks the class that a script file stands for."""

    def mark(cls: Any) -> Any:
        if not (isinstance(cls, type) and issubclass(cls, host.Handle)):
            raise TypeError("@exposed needs a class that extends an engine class, such as Node")
        name = cls.__name__ if global_name is True else global_name or ""
        cls.__exposure__ = Exposure(tool, name, icon)  # type: ignore[attr-defined]
        vars(sys.modules[cls.__module__])["__exposed__"] = cls
        return cls

    return mark if cls is None else mark(cls)


def variant_type_of(kind: Any) -> int:
    """The Variant type for a Python type; NIL if no single one fits."""
    kind = typing.get_origin(kind) or kind
    if isinstance(kind, str):
        return OBJECT
    if not isinstance(kind, type):
        return NIL
    if issubclass(kind, host.Handle):
        return OBJECT
    if issubclass(kind, host.Box):
        return TYPES[kind.__name__]
    return INT if issubclass(kind, IntEnum | IntFlag) else _PYTHON_TYPES.get(kind, NIL)


def property_info(name: str, kind: Any, usage: int = USAGES["PROPERTY_USAGE_DEFAULT"]) -> dict[str, Any]:
    type_number = variant_type_of(kind)
    if type_number == NIL:
        usage |= USAGES["PROPERTY_USAGE_NIL_IS_VARIANT"]
    class_name = _class_name(kind) if type_number == OBJECT else ""
    return {
        "name": name,
        "type": type_number,
        "class_name": class_name,
        "hint": 0,
        "hint_string": "",
        "usage": usage,
    }


def _class_name(kind: Any) -> str:
    """The closest name that the engine knows the class by."""
    if isinstance(kind, str):
        return kind
    for cls in kind.__mro__:
        if name := vars(cls).get("__engine_class__") or vars(cls).get("__exposure__", Exposure()).global_name:
            return str(name)
    return "Object"


def _is_resource(kind: Any) -> bool:
    if isinstance(kind, str):
        bases = {
            entry["class"]: entry["base"] for entry in singleton("ProjectSettings").get_global_class_list()
        }
        while kind in bases:
            kind = bases.pop(kind)
        return bool(
            singleton("ClassDB").class_exists(kind) and singleton("ClassDB").is_parent_class(kind, "Resource")
        )
    return issubclass(kind, engine_class("Resource"))


def _hint_for(kind: Any) -> tuple[str, str]:
    """The hint that a type implies."""
    if variant_type_of(kind) == OBJECT:
        return "RESOURCE_TYPE" if _is_resource(kind) else "NODE_TYPE", _class_name(kind)
    if typing.get_origin(kind) is list:
        (element,) = typing.get_args(kind)
        hint, text = _hint_for(element)
        return "TYPE_STRING", f"{variant_type_of(element)}/{HINTS['PROPERTY_HINT_' + hint]}:{text}"
    if isinstance(kind, type) and issubclass(kind, IntEnum | IntFlag):
        choices = ",".join(f"{str(member.name).replace('_', ' ').title()}:{member.value}" for member in kind)
        return "FLAGS" if issubclass(kind, IntFlag) else "ENUM", choices
    return "NONE", ""


class export:
    """A property that the inspector shows and scenes store. See docs/python-scripting.md for the options."""

    def __init__(
        self,
        kind: Any,
        default: Any = None,
        *,
        doc: str = "",
        group: str = "",
        range: Sequence[float] | None = None,
        unit: str = "",
        or_greater: bool = False,
        choices: Sequence[str] | None = None,
        hint: int | None = None,
        hint_string: str = "",
        check: Callable[[Any], object] | None = None,
        changed: str = "",
        hidden: bool = False,
    ) -> None:
        self._kind, self._type = kind, variant_type_of(kind)
        if self._type == NIL and kind not in (object, Any):
            raise TypeError(f"cannot export {kind!r}: Godot has no such type")
        self.name, self.doc, self.group, self.hidden = "the default", doc, group, hidden
        self.file, self.line = sys._getframe(1).f_code.co_filename, sys._getframe(1).f_lineno
        self._check, self._changed = check, changed
        self._hint: tuple[int, str] | None = None
        suffix = [f"suffix:{unit}"] if unit else []
        if hint is not None:
            self._hint = hint, hint_string
        elif range is not None:
            step = [] if len(range) > 2 else [1 if self._type == INT else 0.01]
            parts = [*range, *step, *(["or_greater"] if or_greater else []), *suffix]
            self._hint = HINTS["PROPERTY_HINT_RANGE"], ",".join(map(str, parts))
        elif choices is not None:
            self._hint = HINTS["PROPERTY_HINT_ENUM"], ",".join(choices)
        elif unit:
            self._hint = HINTS["PROPERTY_HINT_NONE"], suffix[0]
        self._default = self.coerce(self._empty_value(choices) if default is None else default)

    def _empty_value(self, choices: Sequence[str] | None) -> Any:
        if self._type in (NIL, OBJECT):
            return None
        if choices and self._type == STRING:
            return choices[0]
        if isinstance(self._kind, type) and issubclass(self._kind, IntEnum):
            return next(iter(self._kind))
        return (False, 0, 0.0)[self._type - BOOL] if self._type < STRING else BOXES[TYPE_NAMES[self._type]]()

    def __set_name__(self, owner: type, name: str) -> None:
        if any(is_engine_class(base) and name in vars(base) for base in owner.__mro__):
            raise TypeError(f"cannot export {name!r}: the engine class already has a member of that name")
        self.name = name

    # There is no __get__, so a read comes straight from the instance's attributes.
    def __set__(self, instance: Any, value: Any) -> None:
        value = self.coerce(value)
        if self._check:
            try:
                self._check(value)
            except Exception as error:
                error.add_note(f"{type(instance).__name__}.{self.name} keeps its value")
                raise
        vars(instance)[self.name] = value
        if self._changed:
            getattr(instance, self._changed)()

    def coerce(self, value: Any) -> Any:
        kind = self._kind
        if self._type == OBJECT:
            return self._coerce_object(value)
        try:
            coerced = host.coerce(value, self._type)
        except TypeError:
            raise TypeError(f"{self.name} must be {TYPE_NAMES[self._type]}, not {type_name(value)}") from None
        if self._type == INT and coerced != value:
            raise ValueError(f"{self.name} must be a whole number, not {value}")
        return kind(coerced) if self._type == INT and kind is not int else coerced

    def _coerce_object(self, value: Any) -> Any:
        if value is None:
            return None
        value = host.coerce(value, NIL) if isinstance(value, host.Handle) else value
        # The editor gives objects of non-tool scripts no Python class, so there the engine's will do.
        wanted = self._kind
        if isinstance(wanted, str):
            wanted = host.Handle
        elif singleton("Engine").is_editor_hint():
            wanted = engine_class(wanted.__engine_class__)
        if not isinstance(value, wanted):
            raise TypeError(f"{self.name} must be {_class_name(self._kind)}, not {type_name(value)}")
        return value

    def default(self) -> Any:
        """A value of its own for each instance."""
        if self._type in (ARRAY, DICTIONARY):
            return self._default.duplicate(True)
        return self._default.duplicate() if self._type > ARRAY else self._default

    def info(self) -> dict[str, Any]:
        implied, implied_text = _hint_for(self._kind)
        hint, text = self._hint or (HINTS["PROPERTY_HINT_" + implied], implied_text)
        usage = USAGES["PROPERTY_USAGE_STORAGE" if self.hidden else "PROPERTY_USAGE_DEFAULT"]
        usage |= USAGES["PROPERTY_USAGE_SCRIPT_VARIABLE"]
        return property_info(self.name, self._kind, usage) | {"hint": hint, "hint_string": text}

    def inert(self) -> "export":
        """The same property, without the code that an assignment runs."""
        twin = copy.copy(self)
        twin._check, twin._changed = None, ""
        return twin


class button(export):
    """A button in the inspector that calls a method of a tool script."""

    def __init__(
        self, text: str, method: str, *, icon: str = "Callable", doc: str = "", group: str = ""
    ) -> None:
        super().__init__(BOXES["Callable"], doc=doc, group=group)
        self.file, self.line = sys._getframe(1).f_code.co_filename, sys._getframe(1).f_lineno
        self._method = method
        self._hint = HINTS["PROPERTY_HINT_TOOL_BUTTON"], f"{text},{icon}"

    def __get__(self, instance: Any, owner: type) -> Any:
        return self if instance is None else BOXES["Callable"](instance, self._method)

    def info(self) -> dict[str, Any]:
        return super().info() | {"usage": USAGES["PROPERTY_USAGE_EDITOR"]}


class signal:
    """A signal. Name its arguments by position, or by keyword with their types."""

    def __init__(self, *names: str, doc: str = "", **typed: Any) -> None:
        self.name, self.doc = "", doc
        self._arguments = dict.fromkeys(names, object) | typed

    def __set_name__(self, owner: type, name: str) -> None:
        self.name = name

    def __get__(self, instance: Any, owner: type) -> Any:
        return self if instance is None else BOXES["Signal"](instance, self.name)

    def info(self) -> dict[str, Any]:
        return {"name": self.name, "args": [property_info(*argument) for argument in self._arguments.items()]}
