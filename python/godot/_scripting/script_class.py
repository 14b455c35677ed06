"""What a Python class offers the engine: its methods, exports, signals and constants."""

import inspect
import sys
from enum import Enum
from functools import cached_property, wraps
from types import FunctionType
from typing import Any

from godot._binding.api import INDEX
from godot._binding.classes import ObjectBase, engine_class, is_engine_class
from godot._binding.host import host
from godot._binding.variant_types import NIL, OBJECT
from godot._scripting.declare import USAGES, Exposure, button, export, property_info, signal, variant_type_of

_METHOD_FLAGS: dict[str, int] = INDEX["enums"]["MethodFlags"][1]
_POSITIONAL = (inspect.Parameter.POSITIONAL_ONLY, inspect.Parameter.POSITIONAL_OR_KEYWORD)


class ScriptClass:
    """The engine's view of one Python class, which all its instances share."""

    def __init__(self, cls: Any) -> None:
        self.cls = cls
        self.base_type: str = cls.__engine_class__
        self.exposure: Exposure = vars(cls).get("__exposure__", Exposure())
        module = sys.modules.get(cls.__module__)
        self.path: str = getattr(module, "__resource_path__", "") if "__exposure__" in vars(cls) else ""
        self.stands_for = self
        self._narrowed: dict[type, type] = {}
        self._fewer_methods: dict[frozenset[str], dict[str, Any]] = {}
        self.members: dict[str, Any] = {}
        for base in reversed(cls.__mro__):
            if not is_engine_class(base) and base not in ObjectBase.__mro__:
                self.members |= {
                    name: value for name, value in vars(base).items() if not name.startswith("__")
                }
        self.constants = _constants_among(self.members)
        self.members = self.constants | self.members
        self.functions = self._members_of(FunctionType)
        self.exports = self._members_of(export)
        self.signals = self._members_of(signal)
        self.methods = {name: (function, _result_type(function)) for name, function in self.functions.items()}
        for name, member in self._members_of(staticmethod | classmethod).items():
            self.methods[name] = (_without_self(member.__get__(None, cls)), NIL)

    def _members_of(self, kind: Any) -> dict[str, Any]:
        return {name: member for name, member in self.members.items() if isinstance(member, kind)}

    def methods_but(self, hidden: frozenset[str]) -> dict[str, Any]:
        if hidden not in self._fewer_methods:
            self._fewer_methods[hidden] = {
                name: it for name, it in self.methods.items() if name not in hidden
            }
        return self._fewer_methods[hidden]

    def class_for(self, owner: Any) -> Any:
        """A script for Node3D may sit on a Camera3D, and then has the camera's members too."""
        actual = engine_class(owner.__engine_class__)
        if issubclass(self.cls, actual):
            return self.cls
        if actual not in self._narrowed:
            names = {"__module__": self.cls.__module__, "__script_class__": self}
            self._narrowed[actual] = type(self.cls.__name__, (self.cls, actual), names)
        return self._narrowed[actual]

    def defaults(self) -> dict[str, Any]:
        return {name: declared.default() for name, declared in self.exports.items()}

    @cached_property
    def parent(self) -> "ScriptClass | None":
        """The exposed class that this one extends."""
        bases = (base for base in self.cls.__mro__[1:] if "__exposure__" in vars(base))
        return next(map(describe_class, bases), None)

    def own(self, members: dict[str, Any]) -> dict[str, Any]:
        """Those that the parent script does not have."""
        inherited = self.parent.members if self.parent else {}
        return {name: member for name, member in members.items() if name not in inherited}

    def properties(self) -> list[dict[str, Any]]:
        """The exports under a heading for each script, which is where the inspector looks for their help."""
        return [info.copy() for info in self._properties]

    @cached_property
    def _properties(self) -> list[dict[str, Any]]:
        listed: list[dict[str, Any]] = []
        script: ScriptClass | None = self
        while script:
            exports = [self.exports[name] for name in script.own(script.members) if name in self.exports]
            if exports and script.path:
                listed.append(_heading(script.path.rpartition("/")[2], "CATEGORY", script.path))
            listed += _in_groups(exports)
            script = script.parent
        return listed

    @cached_property
    def in_editor(self) -> "ScriptClass | None":
        """What runs in the editor: a tool script, or else only the tool script that this one extends."""
        if self.exposure.tool:
            return self
        if not (self.parent and (tool := self.parent.in_editor)):
            return None
        names: dict[str, Any] = {"__module__": self.cls.__module__, "__exposure__": self.exposure}
        names |= self.signals
        for name, declared in self.exports.items():
            if declared is not self.parent.members.get(name) and not isinstance(declared, button):
                names[name] = declared.inert()
        # The editor offers a node's methods when a signal is connected.
        names |= {
            name: _idle(method) for name, method in self.functions.items() if not hasattr(tool.cls, name)
        }
        stand_in = describe_class(type(self.cls.__name__, (tool.cls,), names))
        stand_in.stands_for = self
        return stand_in

    @cached_property
    def method_infos(self) -> dict[str, dict[str, Any]]:
        return {name: _method_info(name, *method) for name, method in self.methods.items()}

    def constructor_info(self) -> dict[str, Any] | None:
        initialiser = self.cls.__init__
        if not isinstance(initialiser, FunctionType):
            return None
        info = _method_info("_init", initialiser, NIL)
        flags = info["flags"] | _METHOD_FLAGS["METHOD_FLAG_STATIC"]
        return info | {"flags": flags, "return": property_info("", self.cls)}

    @property
    def doc_name(self) -> str:
        return self.exposure.global_name or f'"{self.path.removeprefix("res://")}"'


def describe_class(cls: Any) -> ScriptClass:
    if "__script_class__" not in vars(cls):
        cls.__script_class__ = ScriptClass(cls)
    described: ScriptClass = cls.__script_class__
    return described


def is_heading(info: Any) -> bool:
    return any(
        info.get("usage", 0) & USAGES[f"PROPERTY_USAGE_{kind}"] for kind in ("CATEGORY", "GROUP", "SUBGROUP")
    )


def _heading(name: str, kind: str, hint_string: str = "") -> dict[str, Any]:
    return property_info(name, bool, USAGES[f"PROPERTY_USAGE_{kind}"]) | {
        "type": NIL,
        "hint_string": hint_string,
    }


def _in_groups(exports: list[export]) -> list[dict[str, Any]]:
    """With a heading wherever the group changes."""
    listed, current = [], ""
    for declared in exports:
        if declared.group != current and not declared.hidden:
            group, _, subgroup = declared.group.partition("/")
            if group != current.partition("/")[0]:
                listed.append(_heading(group, "GROUP"))
            if subgroup or "/" in current:
                listed.append(_heading(subgroup, "SUBGROUP"))
            current = declared.group
        listed.append(declared.info())
    return listed


def _idle(function: Any) -> Any:
    return wraps(function)(lambda *arguments, **keywords: None)


def _constants_among(members: dict[str, Any]) -> dict[str, Any]:
    """Upper-case attributes, and the values of nested enums, as engine classes have them."""
    constants: dict[str, Any] = {}
    for name, value in members.items():
        if isinstance(value, type) and issubclass(value, Enum) and issubclass(value, int):
            constants |= value.__members__
        elif name.isupper() and isinstance(value, int | float | str | host.Box):
            constants[name] = value
    return constants


def _without_self(function: Any) -> Any:
    return lambda self, *arguments: function(*arguments)


def _result_type(function: FunctionType) -> int:
    """The annotated result, for typed GDScript. Objects stay untyped: nothing checks their class."""
    annotation = function.__annotations__.get("return")
    if isinstance(annotation, str):
        name = annotation.partition("[")[0] if "|" not in annotation else ""
        annotation = function.__globals__.get(name) or vars(sys.modules["builtins"]).get(name)
    result = variant_type_of(annotation)
    return NIL if result == OBJECT or inspect.iscoroutinefunction(function) else result


def _method_info(name: str, function: Any, result_type: int) -> dict[str, Any]:
    parameters = list(inspect.signature(function).parameters.values())
    positional = [parameter for parameter in parameters if parameter.kind in _POSITIONAL][1:]
    is_vararg = any(parameter.kind is parameter.VAR_POSITIONAL for parameter in parameters)
    result = property_info("", object)
    if result_type != NIL:
        result |= {"type": result_type, "usage": USAGES["PROPERTY_USAGE_DEFAULT"]}
    return {
        "name": name,
        "args": [property_info(parameter.name, object) for parameter in positional],
        # Python fills in the real defaults; the engine only counts them.
        "default_args": [None for parameter in positional if parameter.default is not parameter.empty],
        "flags": _METHOD_FLAGS["METHOD_FLAG_NORMAL"] | is_vararg * _METHOD_FLAGS["METHOD_FLAG_VARARG"],
        "return": result,
    }
