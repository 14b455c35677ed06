"""MagicaVoxel files: everything that the scene shows, as one box of blocks."""

from bisect import bisect_right
from typing import NamedTuple

import numpy as np

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats.contents import MAX_NESTING, Contents, check_frame, check_size, tidy
from blocky_planet.structures.formats.vox_chunks import (
    Keyframe,
    Model,
    Node,
    VoxFile,
    check_voxel_count,
    read_chunks,
)
from blocky_planet.util.arrays import Ints

MAX_NODES = 50_000
# The file has z up. This turns it onto our axes without mirroring it.
_UPRIGHT = np.array([[1, 0, 0], [0, 0, 1], [0, -1, 0]])
_VOXELS_AT_ONCE = 1 << 18


class _Instance(NamedTuple):
    """Voxel v of the model is at `rotation @ v + start`."""

    model: Model
    rotation: Ints
    start: Ints


def read_vox(data: bytes, frame: int) -> tuple[Contents, int]:
    """Returns one frame, and how many there are."""
    file = read_chunks(data)
    check_frame(frame, frame_count := _count_frames(file))
    instances = [instance for instance in _find_instances(file, frame) if len(instance.model.voxels)]
    if not instances:
        raise BlockyPlanetError("it has no visible voxels")
    check_voxel_count(sum(len(instance.model.voxels) for instance in instances))
    corners = np.array([(start, rotation @ (model.size - 1) + start) for model, rotation, start in instances])
    low = corners.min(axis=(0, 1))
    size = (corners.max(axis=(0, 1)) - low + 1).tolist()
    check_size(size)

    cells = np.zeros(size, np.uint16)
    strides = np.array(cells.strides) // cells.itemsize
    for model, rotation, start in instances:
        for first in range(0, len(model.voxels), _VOXELS_AT_ONCE):
            voxels = model.voxels[first : first + _VOXELS_AT_ONCE]
            cells.put(voxels[:, :3] @ (strides @ rotation) + strides @ (start - low), voxels[:, 3])
    colors = enumerate(map(bytes, file.colors), 1)
    names = [f"{file.materials.get(number, 'paint')}[color={color.hex()}]" for number, color in colors]
    return tidy(cells, ["air", *names]), frame_count


def _count_frames(file: VoxFile) -> int:
    if file.nodes:
        return 1 + max(
            (node.keyframes[-1].frame for node in file.nodes.values() if node.keyframes), default=0
        )
    return max(len(file.models), 1) if file.is_animation else 1


def _find_instances(file: VoxFile, frame: int) -> list[_Instance]:
    still = np.zeros(3, np.int64)
    if not file.nodes:
        models = file.models[frame : frame + 1] if file.is_animation else file.models
        return [_Instance(model, _UPRIGHT, still) for model in models]
    instances = []
    waiting = [(0 if 0 in file.nodes else min(file.nodes), _UPRIGHT, still, 1)]
    reached = 1
    while waiting:
        number, rotation, translation, depth = waiting.pop()
        if number not in file.nodes:
            raise BlockyPlanetError(f"it is damaged: its scene has no node {number}")
        node = file.nodes[number]
        if node.hidden or node.layer in file.hidden_layers:
            continue
        reached += len(node.children)
        if depth > MAX_NESTING:
            raise BlockyPlanetError(f"its scene loops, or is nested deeper than the limit of {MAX_NESTING}")
        if reached > MAX_NODES:
            raise BlockyPlanetError(f"its scene has more than the limit of {MAX_NODES:,} nodes")
        if node.keyframes:
            last, following, share = _keyframes_round(node, frame)
            if last.model is not None:
                instances.append(_instance(file, last.model, rotation, translation))
            else:
                moved = _translation(last) + (_translation(following) - _translation(last)) * share
                translation = translation + rotation @ moved.astype(np.int64)
                rotation = rotation @ _rotation(last.attributes.get(b"_r", b"4"))
        waiting += [(child, rotation, translation, depth + 1) for child in reversed(node.children)]
    return instances


def _keyframes_round(node: Node, frame: int) -> tuple[Keyframe, Keyframe, float]:
    """Returns those before and after a frame, and how far on it is. Only a position changes gradually."""
    keyframes = node.keyframes
    first, end = keyframes[0].frame, keyframes[-1].frame + 1
    frame = first + (frame - first) % (end - first) if node.loops else min(max(frame, first), end - 1)
    index = bisect_right(keyframes, frame, key=lambda keyframe: keyframe.frame) - 1
    last = keyframes[index]
    if last.frame == frame:
        return last, last, 0.0
    return last, keyframes[index + 1], (frame - last.frame) / (keyframes[index + 1].frame - last.frame)


def _instance(file: VoxFile, number: int, rotation: Ints, translation: Ints) -> _Instance:
    """A model turns about the corner between voxels that is nearest below its middle."""
    if not 0 <= number < len(file.models):
        raise BlockyPlanetError(f"it is damaged: its scene shows model {number}, which it lacks")
    model = file.models[number]
    return _Instance(model, rotation, translation + (rotation @ (1 - model.size // 2 * 2)) // 2)


def _whole_numbers(text: bytes, count: int) -> list[int]:
    try:
        numbers = [int(word) for word in text.split()]
    except ValueError:
        numbers = []
    if len(numbers) != count or max(map(abs, numbers)) >= 2**31:
        raise BlockyPlanetError(f"it is damaged: {text.decode('latin-1')!r} is not a transform")
    return numbers


def _translation(keyframe: Keyframe) -> Ints:
    return np.array(_whole_numbers(keyframe.attributes.get(b"_t", b"0 0 0"), 3))


def _rotation(text: bytes) -> Ints:
    """Two bits each give the columns of the first two rows, and three more the signs of all three."""
    (bits,) = _whole_numbers(text, 1)
    columns = [bits & 3, bits >> 2 & 3]
    columns.append(3 - sum(columns))
    if sorted(columns) != [0, 1, 2]:
        raise BlockyPlanetError(f"it is damaged: {bits} is not a rotation")
    rotation = np.zeros((3, 3), np.int64)
    for row, column in enumerate(columns):
        rotation[row, column] = -1 if bits >> (4 + row) & 1 else 1
    return rotation
