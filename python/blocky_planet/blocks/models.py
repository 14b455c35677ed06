"""The shapes of blocks that are not cubes. A model is given in the unit cell, with y up, and faces -z."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blocky_planet import checks
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.util.vec3 import cross, dot, minus, plus

MAX_BOXES, MAX_TRIANGLES = 32, 2048
SIDE_TEXTURE, TOP_TEXTURE, BOTTOM_TEXTURE, FRONT_TEXTURE = range(4)
SOUTH, EAST, NORTH, WEST, TOP, BOTTOM = range(6)
"""The faces of a cell, in the mesher's order."""
NO_FACE = -1
FACE_NORMALS: tuple[Triple, ...] = ((0, 0, 1), (1, 0, 0), (0, 0, -1), (-1, 0, 0), (0, 1, 0), (0, -1, 0))
FACE_CORNERS: tuple[tuple[Triple, ...], ...] = (
    ((0, 1, 1), (1, 1, 1), (1, 0, 1), (0, 0, 1)),
    ((1, 1, 1), (1, 1, 0), (1, 0, 0), (1, 0, 1)),
    ((1, 1, 0), (0, 1, 0), (0, 0, 0), (1, 0, 0)),
    ((0, 1, 0), (0, 1, 1), (0, 0, 1), (0, 0, 0)),
    ((0, 1, 0), (1, 1, 0), (1, 1, 1), (0, 1, 1)),
    ((1, 0, 0), (0, 0, 0), (0, 0, 1), (1, 0, 1)),
)
"""Clockwise from the top left of each face's texture."""
_FACE_TEXTURES = (SIDE_TEXTURE, SIDE_TEXTURE, FRONT_TEXTURE, SIDE_TEXTURE, TOP_TEXTURE, BOTTOM_TEXTURE)
_MOST_OVERHANG = 0.5
_HAIR = 1e-6

Axes = tuple[Triple, Triple, Triple]
"""Where a model's x, y and z point in the cell. It turns about the cell's middle."""
UPRIGHT: Axes = ((1, 0, 0), (0, 1, 0), (0, 0, 1))


@dataclass(frozen=True)
class BlockBox:
    """A box in the unit cell. With a `cut` of (x, y, z, d), it has only the points p with (x, y, z)·p ≤ d."""

    low: Triple
    high: Triple
    cut: tuple[float, float, float, float] | None = None

    def __post_init__(self) -> None:
        low, high = checks.point("a box's low", self.low), checks.point("a box's high", self.high)
        if not all(-_HAIR <= start < stop <= 1 + _HAIR for start, stop in zip(low, high, strict=True)):
            raise BlockyPlanetError(
                f"a block's box must have a size and lie in its cell, from 0 to 1, unlike {low} to {high}"
            )
        object.__setattr__(self, "low", tuple(max(value, 0.0) for value in low))
        object.__setattr__(self, "high", tuple(min(value, 1.0) for value in high))
        if self.cut is not None:
            *normal, offset = self.cut
            checks.unit_vector("the direction of a box's cut", normal)
            offset = checks.number("the distance of a box's cut", offset, -1e6, 1e6)
            object.__setattr__(self, "cut", (*map(float, normal), offset))

    def holds(self, point: Triple) -> bool:
        (x, y, z), low, high = point, self.low, self.high
        is_in_box = low[0] <= x <= high[0] and low[1] <= y <= high[1] and low[2] <= z <= high[2]
        return is_in_box and not (self.cut and dot(self.cut[:3], point) > self.cut[3] + _HAIR)


class Quad(NamedTuple):
    """Four corners, clockwise from the front, and their places in a texture. A triangle repeats its last."""

    corners: tuple[Triple, ...]
    uvs: tuple[tuple[float, float], ...]
    texture: int

    @property
    def area(self) -> Triple:
        """Its normal, as long as it is large."""
        first, second, third, fourth = self.corners
        x, y, z = cross(minus(fourth, second), minus(third, first))
        return x / 2, y / 2, z / 2

    @property
    def face(self) -> int:
        """The face of the cell that it lies in and looks out of, or NO_FACE."""
        face = nearest_face(self.area)
        normal = FACE_NORMALS[face]
        level = max(sum(normal), 0)
        return face if all(abs(dot(normal, it) - level) < 1e-4 for it in self.corners) else NO_FACE


@dataclass(frozen=True)
class BlockModel:
    """What a block looks like, and where it is solid.

    Attributes:
        boxes: They stop bodies and rays. Those of a block that is not solid serve for picking it.
        quads: What is drawn. By default it is the boxes, with textures that line up with those of cubes.
    """

    boxes: tuple[BlockBox, ...]
    quads: tuple[Quad, ...] | None = None

    def __post_init__(self) -> None:
        boxes = tuple(self.boxes) if isinstance(self.boxes, Iterable) else ()
        if not (0 < len(boxes) <= MAX_BOXES and all(isinstance(box, BlockBox) for box in boxes)):
            raise BlockyPlanetError(f"a block's model needs 1 to {MAX_BOXES} BlockBoxes")
        object.__setattr__(self, "boxes", boxes)

    @staticmethod
    def from_mesh(
        triangles: ArrayLike, uvs: ArrayLike, boxes: Iterable[BlockBox] = (), textures: ArrayLike = 0
    ) -> "BlockModel":
        """Makes a model of (n, 3, 3) clockwise triangles and their (n, 3, 2) places in the texture.

        `textures` is 0 to 3 for each, for the side, top, bottom or front. The default box fits the mesh.
        """
        try:
            points = np.array(triangles, np.float64).reshape(-1, 3, 3)
            places = np.array(uvs, np.float64).reshape(len(points), 3, 2)
            slots = np.broadcast_to(np.array(textures, np.int64), len(points))
        except (TypeError, ValueError):
            raise BlockyPlanetError("a block's mesh needs three points and three uvs a triangle") from None
        if not 0 < len(points) <= MAX_TRIANGLES:
            raise BlockyPlanetError(
                f"a block's mesh has 1 to {MAX_TRIANGLES:,} triangles, not {len(points):,}"
            )
        if not (np.abs(points - 0.5) <= 0.5 + _MOST_OVERHANG + _HAIR).all():
            raise BlockyPlanetError("a block's mesh may reach at most half a block out of its cell")
        if not (np.isfinite(places).all() and ((slots >= 0) & (slots <= FRONT_TEXTURE)).all()):
            raise BlockyPlanetError("a block's mesh needs finite uvs, and textures from 0 to 3")
        corners, places = points[:, [0, 1, 2, 2]].tolist(), places[:, [0, 1, 2, 2]].tolist()
        quads = [
            Quad(tuple(map(tuple, ring)), tuple(map(tuple, ring_uvs)), slot)
            for ring, ring_uvs, slot in zip(corners, places, slots.tolist(), strict=True)
        ]
        # A sheet gets some thickness, so that it can be hit.
        low = np.clip(points.min(axis=(0, 1)), 0, 15 / 16)
        high = np.clip(points.max(axis=(0, 1)), low + 1 / 16, 1)
        return BlockModel(tuple(boxes) or (BlockBox(low.tolist(), high.tolist()),), tuple(quads))

    @cached_property
    def drawn(self) -> tuple[Quad, ...]:
        return surface_of(self.boxes) if self.quads is None else self.quads

    @cached_property
    def covers(self) -> int:
        """A bit for each face of the cell that its quads fill."""
        areas = [0.0] * (len(FACE_NORMALS) + 1)
        for quad in self.drawn:
            areas[quad.face] += math.hypot(*quad.area)
        return sum((area > 0.999) << face for face, area in enumerate(areas[:NO_FACE]))

    def with_fixed_textures(self) -> "BlockModel":
        """The same model, with textures that turn with it."""
        return BlockModel(self.boxes, self.drawn)

    def __add__(self, other: "BlockModel") -> "BlockModel":
        is_plain = self.quads is None and other.quads is None
        return BlockModel(self.boxes + other.boxes, None if is_plain else self.drawn + other.drawn)


CUBE = BlockModel((BlockBox((0, 0, 0), (1, 1, 1)),))


def nearest_face(direction: Triple) -> int:
    """A slope of 45 degrees counts as a top or a bottom."""
    x, y, z = direction
    if abs(y) >= max(abs(x), abs(z)) - _HAIR:
        return TOP if y > 0 else BOTTOM
    return (EAST if x > 0 else WEST) if abs(x) > abs(z) else (SOUTH if z > 0 else NORTH)


def axes_for(facing: int, is_flipped: bool = False, axis: str = "y") -> Axes:
    """`facing` counts quarter turns clockwise from north."""
    axes: Axes = {
        "y": UPRIGHT,
        "x": ((0, -1, 0), (1, 0, 0), (0, 0, 1)),
        "z": ((1, 0, 0), (0, 0, 1), (0, -1, 0)),
    }[axis]

    def moved(vector: Triple) -> Triple:
        x, y, z = vector
        for _ in range(facing):
            x, z = -z, x
        return x, -y if is_flipped else y, z

    return moved(axes[0]), moved(axes[1]), moved(axes[2])


def turn(axes: Axes, vector: Triple) -> Triple:
    x, y, z = vector
    return plus(plus(plus((0.0, 0.0, 0.0), axes[0], x), axes[1], y), axes[2], z)


@lru_cache(maxsize=1024)
def oriented(model: BlockModel, axes: Axes) -> BlockModel:
    if axes == UPRIGHT:
        return model
    shift = minus((0.5, 0.5, 0.5), turn(axes, (0.5, 0.5, 0.5)))

    def moved(point: Triple) -> Triple:
        return plus(shift, turn(axes, point), 1.0)

    boxes = []
    for box in model.boxes:
        (x, y, z), (other_x, other_y, other_z), cut = moved(box.low), moved(box.high), None
        if box.cut:
            normal = turn(axes, box.cut[:3])
            cut = *normal, box.cut[3] + dot(normal, shift)
        low = min(x, other_x), min(y, other_y), min(z, other_z)
        boxes.append(BlockBox(low, (max(x, other_x), max(y, other_y), max(z, other_z)), cut))
    if model.quads is None:
        return BlockModel(tuple(boxes))
    # A mirror reverses the winding.
    step = 1 if dot(cross(axes[0], axes[1]), axes[2]) > 0 else -1
    quads = [Quad(tuple(map(moved, it.corners))[::step], it.uvs[::step], it.texture) for it in model.quads]
    return BlockModel(tuple(boxes), tuple(quads))


@lru_cache(maxsize=1024)
def shared(model: BlockModel) -> BlockModel:
    """The first of equal models, so that their faces are worked out once."""
    return model


def surface_of(boxes: Sequence[BlockBox]) -> tuple[Quad, ...]:
    """The faces of some boxes, less those that are wholly inside another or against it."""
    quads = []
    for box in boxes:
        others = [other for other in boxes if other is not box]
        for ring, normal in _polygons(box):
            lifted = [plus(point, normal, _HAIR * 10) for point in ring]
            if not any(all(map(other.holds, lifted)) for other in others):
                face = nearest_face(normal)
                for first in range(1, len(ring) - 1, 2):
                    corners = ring[0], ring[first], ring[first + 1], ring[min(first + 2, len(ring) - 1)]
                    quads.append(
                        Quad(corners, tuple(uv_on(face, it) for it in corners), _FACE_TEXTURES[face])
                    )
    return tuple(quads)


def uv_on(face: int, point: Triple) -> tuple[float, float]:
    """Where a point falls in the texture of one of a cube's faces."""
    start, right, _, down = FACE_CORNERS[face]
    offset = minus(point, start)
    return dot(offset, minus(right, start)), dot(offset, minus(down, start))


def _polygons(box: BlockBox) -> list[tuple[list[Triple], Triple]]:
    ends = box.low, box.high
    rings = [[(ends[int(x)][0], ends[int(y)][1], ends[int(z)][2]) for x, y, z in it] for it in FACE_CORNERS]
    if not box.cut:
        return list(zip(rings, FACE_NORMALS, strict=True))
    normal, offset = box.cut[:3], box.cut[3]
    rings = [_clipped(ring, normal, offset) for ring in rings]
    rim = list({point for ring in rings for point in ring if abs(dot(normal, point) - offset) < _HAIR})
    if len(rim) > 2:
        middle = tuple(np.mean(rim, axis=0).tolist())
        across = minus(min(rim), middle)
        along = cross(across, normal)
        rim.sort(key=lambda it: math.atan2(dot(minus(it, middle), along), dot(minus(it, middle), across)))
    return [it for it in zip([*rings, rim], [*FACE_NORMALS, normal], strict=True) if len(it[0]) > 2]


def _clipped(ring: list[Triple], normal: Triple, offset: float) -> list[Triple]:
    kept = []
    for start, end in zip(ring, [*ring[1:], ring[0]], strict=True):
        over_start, over_end = dot(normal, start) - offset, dot(normal, end) - offset
        if over_start < _HAIR:
            kept.append(start)
        if min(over_start, over_end) < -_HAIR and max(over_start, over_end) > _HAIR:
            x, y, z = plus(start, minus(end, start), over_start / (over_start - over_end))
            kept.append((round(x, 9), round(y, 9), round(z, 9)))
    return kept
