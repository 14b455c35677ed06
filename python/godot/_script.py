"""The Script resource of a .py file."""

import ast
import ctypes
import sys
import threading
import weakref
from typing import Any, ClassVar

from godot import _importer, _instances, _scan
from godot._classes import construct, singleton
from godot._declare import HINTS
from godot._extension import Extension, implementation_of
from godot._host import Pointer, host, interface
from godot._methods import BOXES
from godot._output import report
from godot._script_class import ScriptClass, describe_class

OK, ERR_PARSE_ERROR = 0, 43


class _Constructing(threading.local):
    object_id = 0
    """The object that Python itself is making, and whose __init__ it will call."""


_constructing = _Constructing()


class PythonScript(Extension):
    NAME, BASE = "PythonScript", "ScriptExtension"
    language: ClassVar[Any] = None
    alive: ClassVar["weakref.WeakSet[PythonScript]"] = weakref.WeakSet()

    def __init__(self, object_id: int) -> None:
        super().__init__(object_id)
        self.path = ""
        self.source = ""
        self.described: ScriptClass | None = None
        self._is_broken = False
        self._placeholders: set[int] = set()
        self.alive.add(self)

    def compile(self) -> bool:
        """Runs the source, if it declares a class. A plain module runs only when something imports it."""
        try:
            tree = ast.parse(self.source, self.path or "<script>")
            cls = (
                _importer.run_script(self.path, self.source).__exposed__
                if _scan.find_declaration(tree)
                else None
            )
            self.use_class(cls)
        except BaseException as error:
            self._is_broken = True
            report(error, path=self.path)
        return not self._is_broken

    def use_class(self, cls: Any) -> None:
        previous = self.described
        self.described, self._is_broken = cls and describe_class(cls), False
        if previous and self.described and previous is not self.described:
            _rebind_instances(previous, self.described)
        self._update_exports()

    def new(self, *arguments: Any) -> Any:
        if self._is_broken or not self.described:
            raise TypeError(f"{self.path} has errors, or no @exposed class")
        made = instantiate(self.described.cls, self.object)
        _initialise(made, *arguments)
        return made

    def get(self, name: str) -> Any:
        return self._get_constants().get(name)

    def _can_instantiate(self) -> bool:
        if self._is_broken:
            return False
        return not singleton("Engine").is_editor_hint() or self._running_class() is not None

    def _running_class(self) -> ScriptClass | None:
        if self.described and singleton("Engine").is_editor_hint() and not _constructing.object_id:
            return self.described.in_editor
        return self.described

    def _instance_create(self, owner: Any) -> int:
        described = self._running_class()
        if not described:
            raise TypeError(f"{self.path} cannot be attached: mark its class with @exposed")
        if not owner.is_class(described.base_type):
            raise TypeError(
                f"{self.path} extends {described.base_type}, so it does not fit a {owner.get_class()}"
            )
        callbacks = ctypes.addressof(_instances.callbacks)
        tables = (described.class_for(owner), described.methods, described.members, described.defaults())
        instance: int = host.create_instance(callbacks, owner, self.object, *tables)
        # Attached at once, so that __init__ can use the script's own signals and methods.
        interface("object_set_script_instance", None, Pointer, Pointer)(host.address_of(owner), instance)
        if _constructing.object_id == host.id_of(owner):
            _constructing.object_id = 0
        else:
            _initialise(host.object_from_id(host.id_of(owner)))
        return instance

    def _placeholder_instance_create(self, owner: Any) -> int:
        create = interface("placeholder_script_instance_create", Pointer, Pointer, Pointer, Pointer)
        placeholder: int = create(*map(host.address_of, (self.language, self.object, owner)))
        self._placeholders.add(placeholder)
        self._update_placeholder(placeholder)
        return placeholder

    def _placeholder_erased(self, placeholder: int) -> None:
        self._placeholders.discard(placeholder)

    def _update_placeholder(self, placeholder: int) -> None:
        if self.described and not self._is_broken:
            is_button = HINTS["PROPERTY_HINT_TOOL_BUTTON"].__eq__
            properties = BOXES["Array"](
                [info for info in self.described.properties() if not is_button(info["hint"])]
            )
            values = BOXES["Dictionary"](self.described.defaults())
            update = interface("placeholder_script_instance_update", None, Pointer, Pointer, Pointer)
            update(placeholder, host.address_of(properties), host.address_of(values))

    def _update_exports(self) -> None:
        for placeholder in list(self._placeholders):
            self._update_placeholder(placeholder)

    def _is_placeholder_fallback_enabled(self) -> bool:
        """While the script is broken, the editor keeps the values that scenes hold for it."""
        return self._is_broken

    def _reload(self, keep_state: bool) -> int:
        self.path = self.object.resource_path or self.path
        return OK if self.compile() else ERR_PARSE_ERROR

    def _editor_can_reload_from_file(self) -> bool:
        return True

    def _get_language(self) -> Any:
        return self.language

    def _has_source_code(self) -> bool:
        return bool(self.source)

    def _get_source_code(self) -> str:
        return self.source

    def _set_source_code(self, source: str) -> None:
        self.source = source

    def _is_valid(self) -> bool:
        return not self._is_broken

    def _is_tool(self) -> bool:
        return bool(self.described and self.described.exposure.tool)

    def _get_global_name(self) -> str:
        return self.described.exposure.global_name if self.described else ""

    def _get_class_icon_path(self) -> str:
        return _scan.resolve_path(self.path, self.described.exposure.icon) if self.described else ""

    def _get_instance_base_type(self) -> str:
        return self.described.base_type if self.described else ""

    def _get_base_script(self) -> Any:
        parent = self.described and self.described.parent
        return script_for(parent.cls) if parent else None

    def _inherits_script(self, script: Any) -> bool:
        other = getattr(implementation_of(script), "described", None)
        return bool(self.described and other and issubclass(self.described.cls, other.cls))

    def _instance_has(self, owner: Any) -> bool:
        return owner is not None and owner.get_script() == self.object

    def _has_method(self, name: str) -> bool:
        return self._get_method_info(name) is not None

    def _get_method_info(self, name: str) -> dict[str, Any] | None:
        if name == "_init" and self.described:  # GDScript checks calls of new() against this
            return self.described.constructor_info()
        return self.described.method_infos.get(name) if self.described else None

    def _get_script_method_list(self) -> list[dict[str, Any]]:
        return list(self.described.method_infos.values()) if self.described else []

    def _has_script_signal(self, name: str) -> bool:
        return self.described is not None and name in self.described.signals

    def _get_script_signal_list(self) -> list[dict[str, Any]]:
        return [declared.info() for declared in self.described.signals.values()] if self.described else []

    def _get_script_property_list(self) -> list[dict[str, Any]]:
        return self.described.properties() if self.described else []

    def _has_property_default_value(self, name: str) -> bool:
        return self.described is not None and name in self.described.exports

    def _get_property_default_value(self, name: str) -> Any:
        return self.described and self.described.exports[name].default()

    def _get_constants(self) -> dict[str, Any]:
        return self.described.constants if self.described else {}

    def _get_member_line(self, name: str) -> int:
        member = self.described.members.get(name) if self.described else None
        code = getattr(member, "__code__", None)
        return int(code.co_firstlineno if code else getattr(member, "line", -1))

    def _get_doc_class_name(self) -> str:
        return self._get_global_name() or f'"{self.path.removeprefix(_importer.ROOT)}"'

    def _get_documentation(self) -> list[dict[str, Any]]:
        return [self.described.documentation(self._get_doc_class_name(), self.path)] if self.described else []


def _initialise(made: Any, *arguments: Any) -> None:
    """Runs __init__. As in GDScript, an error there is logged, and the object stays."""
    initialiser = type(made).__init__
    try:
        if arguments and initialiser is object.__init__:
            raise TypeError(f"{type(made).__name__} has no __init__, so new() takes no arguments")
        initialiser(made, *arguments)
    except Exception as error:
        report(error, initialiser, path=made.get_script().resource_path)


def _rebind_instances(previous: ScriptClass, current: ScriptClass) -> None:
    """Objects that are alive keep their attributes, and take the reloaded class."""
    for object_id in list(host.instances):
        instance = host.object_from_id(object_id)
        if describe_class(type(instance)) is previous and instance.is_class(current.base_type):
            cls = instance.__class__ = current.class_for(instance)
            vars(instance).update(current.defaults() | vars(instance))
            host.rebind_instance(object_id, cls, current.methods, current.members)
            instance.notify_property_list_changed()


def script_for(cls: Any) -> Any:
    """The script resource of a class: its file's, if it is the exposed one there."""
    if "__script_resource__" not in vars(cls):
        names = vars(sys.modules[cls.__module__]) if cls.__module__ in sys.modules else {}
        path = names.get("__resource_path__", "")
        script = None
        if names.get("__exposed__") is cls and names.get("__source__") and path.startswith(_importer.ROOT):
            script = singleton("ResourceLoader").load(path)
        if script is None or implementation_of(script).described is not describe_class(cls):
            script = PythonScript.make()
            implementation_of(script).use_class(cls)
        cls.__script_resource__ = script
    return cls.__script_resource__


def instantiate(cls: Any, script: Any = None) -> Any:
    """A new object of a script's class, before its __init__."""
    script = script or script_for(cls)
    if not implementation_of(script)._is_valid():
        raise TypeError(f"{implementation_of(script).path} has errors")
    owner = construct(cls.__engine_class__)
    _constructing.object_id = host.id_of(owner)
    try:
        owner.set_script(script)
    finally:
        _constructing.object_id = 0
    return host.object_from_id(host.id_of(owner))
