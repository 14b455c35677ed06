"""Registers Python classes as engine classes. Only the language's own machinery needs that."""

import ctypes
from collections.abc import Callable
from typing import Any, ClassVar

from godot._api import INDEX, Signature, describe
from godot._classes import construct
from godot._host import Pointer, host, interface, read_pointer, write_pointer
from godot._methods import BOXES
from godot._output import report
from godot._variant_types import NIL, OBJECT, STRING, TYPES, variant_type

_Create = ctypes.CFUNCTYPE(Pointer, Pointer, ctypes.c_bool)
_Get = ctypes.CFUNCTYPE(ctypes.c_bool, Pointer, Pointer, Pointer)
_Free = ctypes.CFUNCTYPE(None, Pointer, Pointer)
_FindVirtual = ctypes.CFUNCTYPE(Pointer, Pointer, Pointer, ctypes.c_uint32)
_Virtual = ctypes.CFUNCTYPE(None, Pointer, ctypes.POINTER(Pointer), Pointer)
_Vararg = ctypes.CFUNCTYPE(None, Pointer, Pointer, ctypes.POINTER(Pointer), ctypes.c_int64, Pointer, Pointer)


class PropertyInfo(ctypes.Structure):
    _fields_ = (
        ("type", ctypes.c_int), ("name", Pointer), ("class_name", Pointer), ("hint", ctypes.c_uint32),
        ("hint_string", Pointer), ("usage", ctypes.c_uint32),
    )  # fmt: skip


class _ClassInfo(ctypes.Structure):
    _fields_ = (
        ("is_virtual", ctypes.c_bool), ("is_abstract", ctypes.c_bool), ("is_exposed", ctypes.c_bool),
        ("is_runtime", ctypes.c_bool), ("icon", Pointer), ("set", Pointer), ("get", _Get),
        ("unused", Pointer * 9), ("create", _Create), ("free", _Free),
        ("recreate", Pointer), ("find_virtual", _FindVirtual), ("also_unused", Pointer * 3),
    )  # fmt: skip


class _ClassMethodInfo(ctypes.Structure):
    _fields_ = (
        ("name", Pointer), ("userdata", Pointer), ("call", _Vararg), ("ptrcall", Pointer),
        ("flags", ctypes.c_uint32), ("has_result", ctypes.c_bool), ("result", ctypes.POINTER(PropertyInfo)),
        ("no_arguments", Pointer * 5),
    )  # fmt: skip


def pack_property(info: Any, keep_alive: list[Any]) -> PropertyInfo:
    name, class_name = (BOXES["StringName"](info.get(key, "")) for key in ("name", "class_name"))
    hint_string = BOXES["String"](info.get("hint_string", ""))
    keep_alive += (name, class_name, hint_string)
    usage = info.get("usage", INDEX["enums"]["PropertyUsageFlags"][1]["PROPERTY_USAGE_DEFAULT"])
    address = host.address_of
    return PropertyInfo(
        info["type"], address(name), address(class_name), info.get("hint", 0), address(hint_string), usage
    )


class Extension:
    """Implements the virtual methods of `BASE`. A required one that is left out answers with zero."""

    NAME: ClassVar[str]
    BASE: ClassVar[str]
    NATIVE_VIRTUALS: ClassVar[dict[str, int]] = {}

    def __init__(self, object_id: int) -> None:
        self._id = object_id

    @property
    def object(self) -> Any:
        return host.object_from_id(self._id)

    def get(self, name: str) -> Any:
        """The value of an extra property, or None."""

    @classmethod
    def make(cls) -> Any:
        """A new engine object of this class."""
        return construct(cls.NAME)


_implementations: dict[int, Any] = {}
_registered: list[str] = []
_callbacks: list[Any] = []


def implementation_of(handle: Any) -> Any:
    return None if handle is None else _implementations.get(host.address_of(handle))


def _read(api_type: str, address: int) -> Any:
    if api_type.endswith("*"):
        return read_pointer(address)
    if variant_type(api_type) == OBJECT:
        return host.object_at(read_pointer(address))
    return host.read(variant_type(api_type), address)


def _write(api_type: str, address: int, value: Any) -> None:
    type_number = variant_type(api_type)
    if api_type == "Script":
        if value is not None:
            interface("ref_set_object", None, Pointer, Pointer)(address, host.address_of(value))
    elif type_number == OBJECT:
        write_pointer(address, 0 if value is None else host.address_of(value))
    elif value is not None or type_number == NIL:
        host.write(type_number, address, value)
    elif type_number < STRING:
        host.write(type_number, address, 0)  # the engine leaves these uninitialised


def _make_virtual(function: Callable[..., Any] | None, signature: Signature) -> int:
    def call(owner: int, arguments: Any, result_address: int) -> None:
        result = None
        try:
            if function:
                values = [_read(api_type, arguments[index]) for index, api_type in enumerate(signature.types)]
                result = function(_implementations[owner], *values)
        except BaseException as error:
            report(error, function)
        if signature.result:
            _write(signature.result, result_address, result)

    _callbacks.append(_Virtual(call))
    return ctypes.cast(_callbacks[-1], Pointer).value or 0


def _get_property(owner: int, name_address: int, result_address: int) -> bool:
    value = _implementations[owner].get(host.read(TYPES["StringName"], name_address))
    host.write(NIL, result_address, value)
    return value is not None


def register(cls: type[Extension]) -> None:
    name, base = BOXES["StringName"](cls.NAME), BOXES["StringName"](cls.BASE)
    virtuals = dict(cls.NATIVE_VIRTUALS)
    for method, description in describe("classes", cls.BASE)["methods"].items():
        signature, function = Signature(*description), getattr(cls, method, None)
        if (
            method not in virtuals
            and "virtual" in signature.flags
            and (function or "required" in signature.flags)
        ):
            virtuals[method] = (
                _make_virtual(function, signature) if function or signature.result else host.do_nothing
            )

    def create(userdata: int, notify: bool) -> int:
        address: int = interface("classdb_construct_object2", Pointer, Pointer)(host.address_of(base))
        object_id = interface("object_get_instance_id", ctypes.c_int64, Pointer)(address)
        _implementations[address] = cls(object_id)
        interface("object_set_instance", None, Pointer, Pointer, Pointer)(
            address, host.address_of(name), address
        )
        return address

    info = _ClassInfo(
        is_exposed=True,
        get=_Get(_get_property),
        create=_Create(create),
        free=_Free(lambda userdata, address: _implementations.pop(address)),
        find_virtual=_FindVirtual(lambda _, method, __: virtuals.get(host.read(TYPES["StringName"], method))),
    )
    _callbacks.append(info)
    _registered.append(cls.NAME)
    register_class = interface("classdb_register_extension_class5", None, Pointer, Pointer, Pointer, Pointer)
    register_class(host.library, host.address_of(name), host.address_of(base), ctypes.byref(info))


def register_vararg_method(cls: type[Extension], method: str) -> None:
    def call(userdata: int, owner: int, arguments: Any, count: int, result: int, error: int) -> None:
        try:
            values = [host.read(NIL, arguments[index]) for index in range(count)]
            host.write(NIL, result, getattr(_implementations[owner], method)(*values))
        except BaseException as failure:
            report(failure, path=_implementations[owner].path)

    names = [BOXES["StringName"](cls.NAME), BOXES["StringName"](method)]
    usage = INDEX["enums"]["PropertyUsageFlags"][1]["PROPERTY_USAGE_NIL_IS_VARIANT"]
    info = _ClassMethodInfo(
        name=host.address_of(names[1]),
        call=_Vararg(call),
        flags=INDEX["enums"]["MethodFlags"][1]["METHOD_FLAG_VARARG"],
        has_result=True,
        result=ctypes.pointer(pack_property({"type": NIL, "usage": usage}, names)),
    )
    _callbacks.append(info)
    register_method = interface("classdb_register_extension_class_method", None, Pointer, Pointer, Pointer)
    register_method(host.library, host.address_of(names[0]), ctypes.byref(info))


def unregister_all() -> None:
    while _registered:
        name = BOXES["StringName"](_registered.pop())
        interface("classdb_unregister_extension_class", None, Pointer, Pointer)(
            host.library, host.address_of(name)
        )
