"""The shapes and textures of a library's blocks, as arrays by id. Each is made when it is first needed."""

from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import DTypeLike, NDArray

from blocky_planet.blocks import models
from blocky_planet.blocks.block_type import Variant
from blocky_planet.blocks.models import FACE_CORNERS, FACE_NORMALS, BlockModel
from blocky_planet.util.arrays import Floats, Floats32, Ints

LOW, HIGH, CUT, CUT_AT = 0, 3, 6, 9
"""The columns of a box. One with no cut has zeros from CUT on."""
_WHOLE = 0b111111


class Boxes(NamedTuple):
    """Block `id` has `rows[spans[id, 0]:spans[id, 1]]`. A cube has none."""

    spans: Ints
    rows: Floats


class Quads(NamedTuple):
    """Block `id` has the quads from `spans[id, 0]` up to `spans[id, 1]`. A cube has none.

    `vertices[quad, corner]` is x, y, z, u and v. `faces[quad]` is the cell's face that it lies in, or -1.
    """

    spans: Ints
    vertices: Floats32
    layers: Ints
    faces: Ints


class Tables:
    """Never changes, so libraries of the same types share one. `variants` are in the order of their ids."""

    def __init__(self, variants: Sequence[Variant], texture_names: Sequence[str]) -> None:
        self._variants = variants
        self._layer_of = {name: layer for layer, name in enumerate(texture_names)}
        self.id_counts = np.array([1, *(it.type.colors if it.is_tinted else 1 for it in variants)])

    def per_id(self, value_of: Callable[[Variant], Any], dtype: DTypeLike, of_air: Any = 0) -> NDArray[Any]:
        values = np.array([*map(value_of, self._variants)], dtype)
        return np.concatenate([np.full_like(values[:1], of_air), values]).repeat(self.id_counts, axis=0)

    @cached_property
    def texture_layers(self) -> Ints:
        """The side, top, bottom and front."""
        return self.per_id(self._layers, np.int64)

    @cached_property
    def cube_faces(self) -> Ints:
        """[id, face] is a layer, and by how many quarter turns clockwise the texture lies on that face."""

        def faces(variant: Variant) -> list[tuple[int, int]]:
            layers = self._layers(variant)
            return [(layers[texture], turns) for texture, turns in self._turned_cubes[variant.axes]]

        return self.per_id(faces, np.int64)

    @cached_property
    def covers(self) -> Ints:
        return self.per_id(
            lambda it: it.model.covers if it.model else _WHOLE * (not it.block.plant), np.int64
        )

    @cached_property
    def boxes(self) -> Boxes:
        rows: list[tuple[float, ...]] = []
        spans: dict[BlockModel | None, tuple[int, int]] = {None: (0, 0)}

        def span(variant: Variant) -> tuple[int, int]:
            if (model := variant.model) and model not in spans:
                spans[model] = len(rows), len(rows) + len(model.boxes)
                rows.extend((*box.low, *box.high, *(box.cut or (0, 0, 0, 0))) for box in model.boxes)
            return spans[model]

        return Boxes(self.per_id(span, np.int64), np.array(rows, np.float64).reshape(-1, CUT_AT + 1))

    @cached_property
    def quads(self) -> Quads:
        parts: list[tuple[Floats32, Ints, Ints]] = []
        arrays: dict[BlockModel, tuple[Floats32, Ints, Ints]] = {}
        count = 0

        def span(variant: Variant) -> tuple[int, int]:
            nonlocal count
            if not (model := variant.model):
                return 0, 0
            if model not in arrays:
                arrays[model] = _arrays_of(model)
            vertices, textures, faces = arrays[model]
            parts.append((vertices, np.take(self._layers(variant), textures), faces))
            count += len(faces)
            return count - len(faces), count

        spans = self.per_id(span, np.int64)
        return Quads(spans, *map(np.concatenate, zip(*parts, strict=True)))

    @cached_property
    def _turned_cubes(self) -> dict[models.Axes, list[tuple[int, int]]]:
        return {axes: _turned_cube(axes) for axes in {variant.axes for variant in self._variants}}

    def _layers(self, variant: Variant) -> list[int]:
        return [self._layer_of[name] for name in variant.block.textures]


def _arrays_of(model: BlockModel) -> tuple[Floats32, Ints, Ints]:
    quads = model.drawn
    vertices = [[(*point, *uv) for point, uv in zip(it.corners, it.uvs, strict=True)] for it in quads]
    textures, faces = [it.texture for it in quads], [it.face for it in quads]
    return (
        np.array(vertices, np.float32).reshape(-1, 4, 5),
        np.array(textures, np.int64),
        np.array(faces, np.int64),
    )


def _turned_cube(axes: models.Axes) -> list[tuple[int, int]]:
    """For each face of the cell: the texture that lands there, and the corner that has its top left."""
    found = [(0, 0)] * len(FACE_NORMALS)
    for quad in models.oriented(models.CUBE.with_fixed_textures(), axes).drawn:
        found[quad.face] = quad.texture, FACE_CORNERS[quad.face].index(quad.corners[quad.uvs.index((0, 0))])
    return found
