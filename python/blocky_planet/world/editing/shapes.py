"""Turns the arguments of each kind of edit into an `Edit`. That checks them, and does none of the work."""

import math
from collections.abc import Callable, Iterable, Mapping
from functools import partial
from typing import NamedTuple

import numpy as np

from blocky_planet import checks
from blocky_planet.blocks import AIR, BlockLibrary
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import Grid
from blocky_planet.grid.cells import Cell, cell_at
from blocky_planet.grid.facing import EDGE_TURNS
from blocky_planet.util.arrays import Blocks, Keys
from blocky_planet.util.vec3_rows import lengths_of
from blocky_planet.world.block_states import UserState, id_at
from blocky_planet.world.editing import brushes
from blocky_planet.world.records import Spot

MAX_FILL_RADIUS = 256
MAX_BOX_SIZE = 512
DEFAULT_POWER = 16.0
MAX_POWER = 1e6
# Godot's bases are float32.
_SQUARE_WITHIN = 1e-3

Axes = Iterable[Iterable[float]]
Paint = Callable[[Keys, Blocks], object]


class Edit(NamedTuple):
    """One change to a planet: which chunks it touches, and how it paints them.

    `paint` changes copies of any of the chunks that `find_keys` lists, in order of urgency.

    It may be given a chunk more than once. It puts no block at or above radius `top`.
    `data` is for the blocks that it paints, and replaces any that they have.
    """

    find_keys: Callable[[], Keys]
    paint: Paint
    top: int
    cause: str
    data: Mapping[Spot, str | None] | None = None


class Shapes:
    """Makes the Edit for a block, a sphere, a box or a blast."""

    def __init__(self, grid: Grid, library: BlockLibrary) -> None:
        self._grid, self._library = grid, library

    def blocks(self, ids: Mapping[Cell, int]) -> Edit:
        spots = {brushes.locate(self._grid.layout, cell): block for cell, block in ids.items()}

        def paint(keys: Keys, blocks: Blocks) -> None:
            for (key, index), block in spots.items():
                blocks[keys == key, index] = block

        keys = np.array([*{key for key, _ in spots}], np.int64)
        return Edit(lambda: keys, paint, max((it[3] + 1) * (ids[it] != AIR) for it in ids), "set")

    def sphere(
        self, center: Iterable[float], radius: float, name: str, state: UserState | None = None
    ) -> Edit:
        ball = _checked_ball(center, radius)
        paint = self._filling(partial(brushes.paint_ball, self._grid.layout, ball), ball[0], name, state)
        return Edit(partial(self._keys_in, ball), paint, _top_of(ball) * (name != "air"), "fill")

    def box(
        self,
        center: Iterable[float],
        size: Iterable[float],
        name: str,
        axes: Axes | None,
        state: UserState | None = None,
    ) -> Edit:
        middle = checks.point("center", center)
        width, height, depth = (
            checks.number("each side of size", side, 0, MAX_BOX_SIZE) for side in checks.point("size", size)
        )
        halves = width / 2, height / 2, depth / 2
        box = middle, halves, _upright_axes(middle) if axes is None else _checked_axes(axes)
        ball = middle, math.hypot(*halves)
        paint = self._filling(partial(brushes.paint_box, self._grid.layout, box), middle, name, state)
        return Edit(partial(self._keys_in, ball, box), paint, _top_of(ball) * (name != "air"), "fill")

    def blast(self, center: Iterable[float], radius: float, power: float) -> Edit:
        ball, power = _checked_ball(center, radius), checks.number("power", power, 0, MAX_POWER)
        paint = partial(brushes.paint_blast, self._grid.layout, ball, power, self._library.toughness)
        return Edit(partial(self._keys_in, ball), paint, 0, "blast")

    def _filling(
        self, brush: Callable[[int, Keys, Blocks], None], center: Triple, name: str, state: UserState | None
    ) -> Paint:
        """The block keeps its heading over a sector's edge."""
        layout = self._grid.layout
        cell = cell_at(layout, center)
        if "part" in self._library.state_of(self._library.id_of(name)):
            raise BlockyPlanetError(f"{name} has two parts, so it cannot fill a shape: use set_block")
        by_sector = self._library.turns[EDGE_TURNS[cell[0]], id_at(self._library, layout, cell, name, state)]
        if (by_sector == by_sector[0]).all():
            return partial(brush, int(by_sector[0]))

        def paint(keys: Keys, blocks: Blocks) -> None:
            starts = (keys >> 56).searchsorted(range(7)).tolist()
            for block, start, stop in zip(by_sector.tolist(), starts, starts[1:], strict=False):
                brush(block, keys[start:stop], blocks[start:stop])

        return paint

    def _keys_in(self, ball: brushes.Ball, box: brushes.Box | None = None) -> Keys:
        """The chunks that may reach into a ball, and a box in it, nearest to the centre first."""
        keys = self._grid.chunks_near(*ball)
        centers, halves = self._grid.chunk_boxes(keys)
        offsets = centers - ball[0]
        reached = lengths_of(np.maximum(np.abs(offsets) - halves, 0)) <= ball[1] + 1e-6
        if box is not None:
            for half, axis in zip(box[1], np.array(box[2]), strict=True):
                gaps = np.abs((offsets * axis).sum(axis=1)) - (halves * np.abs(axis)).sum(axis=1)
                reached &= gaps <= half + 1e-6
        nearest_first: Keys = keys[reached][np.argsort(lengths_of(offsets[reached]), kind="stable")]
        return nearest_first


def _checked_ball(center: Iterable[float], radius: float) -> brushes.Ball:
    return checks.point("center", center), checks.number("radius", radius, 0, MAX_FILL_RADIUS)


def _top_of(ball: brushes.Ball) -> int:
    return math.ceil(math.hypot(*ball[0]) + ball[1]) + 1


def _checked_axes(axes: Axes) -> tuple[Triple, Triple, Triple]:
    try:
        first, second, third = axes
    except (TypeError, ValueError):
        raise BlockyPlanetError(f"axes must be three directions, not {axes!r}") from None
    x, y, z = (checks.unit_vector("each of axes", axis) for axis in (first, second, third))
    if max(abs(np.dot(x, y)), abs(np.dot(y, z)), abs(np.dot(z, x))) > _SQUARE_WITHIN:
        raise BlockyPlanetError(f"axes must be at right angles to each other, not {(x, y, z)!r}")
    # Made exactly square, so that no corner reaches past the ball round the box.
    z = checks.unit_vector("each of axes", np.cross(x, y))
    return checks.unit_vector("each of axes", np.cross(y, z)), y, z


def _upright_axes(center: Triple) -> tuple[Triple, Triple, Triple]:
    """Height is along gravity, and width along the sector's own x axis."""
    up = checks.unit_vector("center", center if any(center) else (0, 1, 0))
    facing_x = abs(up[0]) >= max(abs(up[1]), abs(up[2]))
    back = checks.unit_vector("center", np.cross((0, 0, 1) if facing_x else (1, 0, 0), up))
    return checks.unit_vector("center", np.cross(up, back)), up, back
