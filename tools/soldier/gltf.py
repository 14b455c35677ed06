"""Packs the figure and its animations as a binary glTF file."""

import itertools
import json
import struct
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .animations import Animation
from .figure import BONES, BOXES, PAINTS, TINTED, Box
from .posing import Matrix, places_in, rest_places

_COMPONENTS = {"u1": 5121, "<u2": 5123, "<f4": 5126}
_TYPES = {1: "SCALAR", 3: "VEC3", 4: "VEC4", 16: "MAT4"}
_DECIMALS = 4
_RED = "e0382e"


class _Buffer:
    """The file's binary part. Equal arrays are stored once."""

    def __init__(self) -> None:
        self.data = b""
        self.views: list[dict[str, Any]] = []
        self.accessors: list[dict[str, Any]] = []
        self._known: dict[object, int] = {}

    def add(self, values: ArrayLike, dtype: str = "<f4", has_bounds: bool = False, **more: Any) -> int:
        rows = (np.asarray(values).round(_DECIMALS) + 0).astype(dtype)  # Adding 0 removes the sign of a zero.
        rows = rows.reshape(len(rows), -1)
        if (key := (rows.tobytes(), rows.shape)) not in self._known:
            self._known[key] = len(self.accessors)
            if has_bounds:
                more |= {"min": rows.min(axis=0).tolist(), "max": rows.max(axis=0).tolist()}
            kind = {"componentType": _COMPONENTS[dtype], "type": _TYPES[rows.shape[1]], "count": len(rows)}
            self.accessors.append({"bufferView": len(self.views), **kind, **more})
            self.views.append({"buffer": 0, "byteOffset": len(self.data), "byteLength": rows.nbytes})
            self.data += rows.tobytes() + bytes(-rows.nbytes % 4)
        return self._known[key]


def _linear(color: str) -> Matrix:
    return np.append(((np.array(list(bytes.fromhex(color))) / 255 + 0.055) / 1.055) ** 2.4, 1)


def _surface(buffer: _Buffer, boxes: list[Box], material: int) -> dict[str, Any]:
    corners, normals, rests = [], [], rest_places()
    for axis, sign in itertools.product(range(3), (-1, 1)):
        normal, across, along = np.roll(np.eye(3), -axis, axis=0) * [[sign], [sign], [1]]
        corners += [(normal + across * x + along * y) / 2 for x, y in ((-1, -1), (1, -1), (1, 1), (-1, 1))]
        normals += [normal] * 4
    points = np.vstack(
        [np.multiply(corners, box.size) + box.middle + rests[box.bone][:3, 3] for box in boxes]
    )
    colors = np.round([_linear(PAINTS[box.paint]) * 255 for box in boxes]).repeat(24, axis=0)
    bones = np.repeat([(list(BONES).index(box.bone), 0, 0, 0) for box in boxes], 24, axis=0)
    attributes = {
        "POSITION": buffer.add(points, has_bounds=True),
        "NORMAL": buffer.add(np.tile(normals, (len(boxes), 1))),
        "COLOR_0": buffer.add(colors, "u1", normalized=True),
        "JOINTS_0": buffer.add(bones, "u1"),
        "WEIGHTS_0": buffer.add(np.tile((255, 0, 0, 0), (len(points), 1)), "u1", normalized=True),
    }
    indices = np.add.outer(np.arange(0, len(points), 4), (0, 1, 2, 0, 2, 3)).ravel()
    return {"attributes": attributes, "indices": buffer.add(indices, "<u2"), "material": material}


def _quaternion(basis: Matrix) -> Matrix:
    """The rows of this table are all multiples of it, and the longest is the most exact."""
    spin = np.array([basis[2, 1] - basis[1, 2], basis[0, 2] - basis[2, 0], basis[1, 0] - basis[0, 1]])
    products = basis + basis.T + np.eye(3) * (1 - basis.trace())
    table = np.block([[products, spin[:, None]], [spin, 1 + basis.trace()]])
    row: Matrix = table[table.diagonal().round(6).argmax()]
    return row / float(np.linalg.norm(row))


def _animation(buffer: _Buffer, name: str, animation: Animation) -> dict[str, Any]:
    shares = np.linspace(0, 1, animation.keys)
    frames = [places_in(animation.pose_at(share)) for share in shares]
    channels: list[dict[str, Any]] = []
    samplers: list[dict[str, Any]] = []
    for node, (bone, (parent, offset)) in enumerate(BONES.items()):
        local = np.array([np.linalg.inv(places[parent]) @ places[bone] for places in frames])
        tracks = {"rotation": np.array([_quaternion(place[:3, :3]) for place in local])}
        if not np.allclose(local[:, :3, 3], offset, atol=1e-4):
            tracks["translation"] = local[:, :3, 3]
        for path, keys in tracks.items():
            times = shares * animation.seconds
            if np.allclose(keys, keys[0], atol=1e-4):
                times, keys = times[:1], keys[:1]
            channels.append({"sampler": len(samplers), "target": {"node": node, "path": path}})
            samplers.append({"input": buffer.add(times, has_bounds=True), "output": buffer.add(keys)})
    # Godot's importer drops this ending, and makes the animation loop.
    return {"name": name + "-loop" * animation.loops, "channels": channels, "samplers": samplers}


def _material(name: str, color: str) -> dict[str, Any]:
    factor = _linear(color).round(_DECIMALS).tolist()
    return {"name": name, "pbrMetallicRoughness": {"baseColorFactor": factor, "metallicFactor": 0}}


def packed(animations: dict[str, Animation]) -> bytes:
    """The mesh's second surface is the one to tint."""
    buffer, names, rests = _Buffer(), list(BONES), rest_places()
    nodes: list[dict[str, Any]] = [{"name": name, "translation": bone.offset} for name, bone in BONES.items()]
    for index, bone in enumerate(BONES.values()):
        if bone.parent:
            nodes[names.index(bone.parent)].setdefault("children", []).append(index)
    surfaces = [
        _surface(buffer, [it for it in BOXES if (it.paint in TINTED) == kind], kind) for kind in (0, 1)
    ]
    binds = buffer.add([np.linalg.inv(rests[name]).T for name in names])
    document = {
        "asset": {"version": "2.0", "generator": "tools/soldier"},
        "scene": 0,
        "scenes": [{"nodes": [0, len(nodes)]}],
        "nodes": [*nodes, {"name": "Mesh", "mesh": 0, "skin": 0}],
        "skins": [{"joints": list(range(len(nodes))), "inverseBindMatrices": binds}],
        "meshes": [{"primitives": surfaces}],
        "materials": [_material("Gear", "ffffff"), _material("Uniform", _RED)],
        "animations": [_animation(buffer, *item) for item in animations.items()],
        "accessors": buffer.accessors,
        "bufferViews": buffer.views,
        "buffers": [{"byteLength": len(buffer.data)}],
    }
    text = json.dumps(document, separators=(",", ":")).encode()
    chunks = (b"JSON", text + b" " * (-len(text) % 4)), (b"BIN\0", buffer.data)
    body = b"".join(struct.pack("<I", len(data)) + kind + data for kind, data in chunks)
    return b"glTF" + struct.pack("<II", 2, 12 + len(body)) + body
