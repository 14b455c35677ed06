"""Values, engine classes and calls, as Python sees them."""

import copy
import enum
import json
import pickle
from pathlib import Path

import numpy as np
import pytest

import godot
from godot import (
    AABB,
    KEY_A,
    Array,
    ArrayMesh,
    Basis,
    Callable,
    ClassDB,
    Color,
    Control,
    Dictionary,
    EditorInterface,
    Engine,
    FileAccess,
    Image,
    Input,
    Key,
    Mesh,
    Node,
    Node3D,
    NodePath,
    PackedByteArray,
    PackedColorArray,
    PackedInt32Array,
    PackedStringArray,
    PackedVector3Array,
    RefCounted,
    Resource,
    String,
    Transform3D,
    Variant,
    Vector2,
    Vector3,
    Vector3i,
)
from godot._variant_types import BOXED_NAMES, PACKED_LAYOUTS, TYPE_NAMES

ECHO = "func echo(value): return value\nfunc kind(value): return typeof(value)"


def test_every_class_singleton_enum_and_function_is_reachable(stage):
    index = json.loads(FileAccess.get_file_as_string("res://addons/blocky_planet/bin/api.json"))
    assert len(index["classes"]) > 900
    for name in index["classes"]:
        found = getattr(godot, name)
        if name not in index["singletons"]:
            assert [base.__name__ for base in found.__mro__[:1]] == [name]
            assert name == "Object" or found.__base__.__name__ == ClassDB.get_parent_class(name)
    for name in Engine.get_singleton_list():
        assert getattr(godot, name) == Engine.get_singleton(name)
    for name in [*index["utilities"], *(name for name in index["enums"] if "." not in name)]:
        assert callable(getattr(godot, name))
    assert KEY_A == Key.KEY_A == 65
    assert Node.ProcessMode(Node.PROCESS_MODE_ALWAYS).name == "PROCESS_MODE_ALWAYS"
    assert Input.mouse_mode == Input.MOUSE_MODE_VISIBLE
    assert TYPE_NAMES.index("Vector3") == Variant.Type.TYPE_VECTOR3
    with pytest.raises(ImportError):
        from godot import Nod3D  # noqa: F401
    with pytest.raises(RuntimeError, match="EditorInterface does not exist"):
        EditorInterface.get_base_control()


def test_every_variant_type_crosses_to_gdscript_and_back(stage):
    other = stage.gdscript(ECHO).new()
    for name in BOXED_NAMES:
        value = getattr(godot, name)()
        assert other.kind(value) == TYPE_NAMES.index(name)
        assert other.echo(value) == value
    for value in (None, True, -(2**63), 2**63 - 1, 0.1, "", "żółć 🌍" * 200, stage):
        assert other.echo(value) == value
        assert type(other.echo(value)) is type(value)
    nested = {"a": [1, (2, 3)], Vector2(1, 2): {"b": b"\0\1"}}
    assert other.echo(nested)["a"] == [1, [2, 3]]
    assert bytes(other.echo(nested)[Vector2(1, 2)]["b"]) == b"\0\1"
    assert other.echo(enum.IntEnum("Mode", "A B").B) == 2
    assert list(map(other.echo, (np.float32(0.5), np.float64(2), np.int8(3), np.True_))) == [0.5, 2, 3, True]
    assert other.echo(Path("a")) == "a"


def test_values_that_godot_cannot_hold_are_refused(stage):
    other = stage.gdscript(ECHO).new()
    endless = []
    endless.append(endless)
    for value, error in (
        (2**64, OverflowError),
        (object(), TypeError),
        (1j, TypeError),
        (endless, RecursionError),
    ):
        with pytest.raises(error):
            other.echo([value])
    with pytest.raises(UnicodeError):
        other.echo("\ud800")


def test_maths_types(stage):
    vector = Vector3(1, 2, 3)
    assert vector + Vector3.UP * 2 == Vector3(1, 4, 3)
    assert 2 * vector == np.float64(2) * vector == vector / 0.5 == -vector * -2
    assert tuple(vector) == (vector.x, vector[1], vector.z) == (1, 2, 3)
    assert Vector3(np.array([1, 2, 3])) == Vector3((1, 2, 3)) == Vector3(Vector3i(1, 2, 3)) == vector
    assert np.asarray(vector).tolist() == [1, 2, 3]
    assert vector.replace(y=9) == Vector3(1, 9, 3) and vector.y == 2
    assert {vector: 1}[Vector3(1, 2, 3)] == 1
    assert vector != "text" and vector != object() and vector != (1, 2) and not Vector3.ZERO
    assert pickle.loads(pickle.dumps(vector)) == copy.deepcopy(vector) == vector
    turned = Transform3D(Basis(Vector3.UP, np.pi / 2), vector)
    assert (turned * Vector3.RIGHT).is_equal_approx(Vector3(1, 2, 2))
    assert copy.deepcopy(turned) == turned
    assert Color.from_hsv(0, 1, 1) == Color.RED == Color("red")
    assert AABB(Vector3.ZERO, vector).end == vector
    assert String("TwoWords").to_snake_case() == "two_words"
    assert repr(vector) == "Vector3(1.0, 2.0, 3.0)"
    with pytest.raises(AttributeError, match=r"replace\(x="):
        stage.position.x = 1
    with pytest.raises(TypeError, match=r"cannot make a Vector3 from \(int, int\)"):
        Vector3(1, 2)
    with pytest.raises(TypeError):
        vector + Vector2.ONE
    with pytest.raises(ZeroDivisionError):
        Vector3i.ONE / 0


def test_containers_are_shared_with_the_engine(stage):
    other = stage.gdscript("func grow(items, table): items.append(3); table.b = 2").new()
    items, table = Array([1, 2]), Dictionary({"a": 1})
    other.grow(items, table)
    assert list(items) == [1, 2, 3] and items[-1] == 3 and items[1:] == [2, 3] and 2 in items
    assert dict(table) == {"a": 1, "b": 2} and table.get("c", 5) == 5
    items[0] = "x"
    del items[1], table["a"]
    assert items == ["x", 3] and table.items() == [("b", 2)]
    assert list(PackedStringArray(["a", "b"])) == ["a", "b"]
    with pytest.raises(IndexError):
        items[2]
    with pytest.raises(KeyError):
        table["size"]
    with pytest.raises(TypeError):
        PackedInt32Array([1])[0] = "x"


def test_numpy_arrays_cross_whole(stage):
    random = np.random.default_rng(1)
    for name, (dtype, shape) in PACKED_LAYOUTS.items():
        for count in (0, 1, 1000):
            array = random.uniform(0, 200, (count * 2, *shape)).astype(dtype)[::2]
            packed = getattr(godot, name)(array)
            back = np.asarray(packed)
            assert len(packed) == count and back.dtype == dtype and np.array_equal(back, array)
            if count:
                assert np.array_equal(np.asarray(packed[count - 1]), array[-1])
                back[...] = 201
                assert np.array_equal(np.asarray(packed), array)
    corners = np.eye(3)
    arrays = [None] * Mesh.ARRAY_MAX
    arrays[Mesh.ARRAY_VERTEX] = corners
    arrays[Mesh.ARRAY_COLOR] = PackedColorArray(np.ones((3, 4)))
    arrays[Mesh.ARRAY_INDEX] = np.arange(3, dtype=np.int32)
    mesh = ArrayMesh()
    mesh.add_surface_from_arrays(Mesh.PRIMITIVE_TRIANGLES, arrays)
    assert np.array_equal(mesh.surface_get_arrays(0)[Mesh.ARRAY_VERTEX], corners)
    image = Image.create_from_data(1, 1, False, Image.FORMAT_RGB8, np.array([255, 0, 0]))
    assert image.get_pixel(0, 0) == Color.RED
    with pytest.raises(TypeError, match=r"shape \('n', 3\), not \(4, 2\)"):
        PackedVector3Array(np.zeros((4, 2)))
    with pytest.raises(OverflowError):
        PackedByteArray(np.array([256]))
    with pytest.raises(TypeError, match="cannot hold float64"):
        PackedInt32Array(np.array([0.5]))


def test_methods_and_properties(stage):
    node = stage.add(Node3D(), name="Child", position=(1, 2, 3))
    assert stage.get_node("Child") == stage.get_node(NodePath("Child")) == node
    assert type(stage.get_child(0)) is Node3D and node.get_parent() is stage
    assert node.position == Vector3(1, 2, 3)
    stage.add_child(Node(), internal=Node.INTERNAL_MODE_BACK)
    assert (stage.get_child_count(), stage.get_child_count(include_internal=True)) == (1, 2)
    control = stage.add(Control(), offset_left=4, anchor_right=1)
    assert (control.offset_left, control.get_anchor(godot.SIDE_RIGHT)) == (4, 1)
    assert Callable(lambda a, b: a + b).bind(2)(1) == 3
    assert godot.lerp(Vector2.ZERO, Vector2.ONE, 0.5) == Vector2(0.5, 0.5)
    assert godot.str_to_var(godot.var_to_str([1, "a"])) == [1, "a"]
    assert godot.clampi(9, 0, 3) == 3 and godot.instance_from_id(node.get_instance_id()) == node


def test_wrong_calls_raise(stage):
    wrong = {
        r"Node.add_child: argument 1 \(node\) must be Node, not Resource": lambda: stage.add_child(
            Resource()
        ),
        r"argument 1 \(position\) must be Vector3, not str": lambda: setattr(stage, "position", "here"),
        "takes at least 1 arguments, but got 0": stage.add_child,
        "takes at most 0 arguments, but got 1": lambda: stage.get_name(1),
        "Vector3.dot.. takes at least 1": Vector3.ONE.dot,
        "must be called on an instance": lambda: Node3D.get_position(RefCounted()),
        "unknown or repeated argument 'nod'": lambda: stage.add_child(nod=None),
        "abstract": godot.Viewport,
        "never by free": RefCounted().free,
        "expected float, not str": lambda: godot.sin("x"),
    }
    for message, call in wrong.items():
        with pytest.raises(TypeError, match=message):
            call()
    with pytest.raises(AttributeError, match="Resource has no property, method or signal 'nope'"):
        _ = Resource().nope
    with pytest.raises(AttributeError, match="no property 'nope'"):
        Resource().nope = 1


def test_a_freed_object_raises(stage):
    node = Node3D()
    holder = Array([node])
    node.free()
    assert not node and not godot.is_instance_valid(node) and holder[0] is None
    for use in (lambda: node.position, lambda: stage.add_child(node), node.free, lambda: node.anything):
        with pytest.raises(ReferenceError, match="this Node3D has been freed"):
            use()
