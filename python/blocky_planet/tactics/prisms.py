"""Blocks and their boxes as an upright cylinder meets them.

A prism is the wedge between four planes through the planet's centre, from one height to another. A height is
a distance from that centre. A ramp's prism is cut by a fifth plane.
"""

import math
from typing import NamedTuple

from blocky_planet.blocks.tables import CUT, CUT_AT, HIGH, LOW
from blocky_planet.checks import Triple
from blocky_planet.grid.bending import from_cell, slope_within
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.layout import Layout
from blocky_planet.grid.sectors import wall_normal
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3 import dot, length, load_row, minus, plus, scaled, store_row, unit

STEEPEST = 2.2
"""The most that a ramp may rise in a metre. Where blocks are narrow, the standard one is nearly so steep."""
PRISM_ROWS = 7
"""So many rows of three numbers hold a prism."""
_UNCUT = (0.0, 0.0, 0.0)

Sides = tuple[Triple, Triple, Triple, Triple]
"""Outward normals: low x, high x, low z and high z."""


class Prism(NamedTuple):
    """A place in the direction d and at the height h is `lean·d + run * h + offset` metres outside its cut.

    `marks` is for whoever gathers it.
    """

    sides: Sides
    bottom: float
    top: float
    marks: int
    lean: Triple
    run: float
    offset: float


@inner
def _sides_of(layout: Layout, cell: Cell, low: tuple[float, float], high: tuple[float, float]) -> Sides:
    sector, shell, x, _, z = cell
    return (
        scaled(wall_normal(sector, 0, slope_within(layout, shell, x, low[0])), -1.0),
        wall_normal(sector, 0, slope_within(layout, shell, x, high[0])),
        scaled(wall_normal(sector, 2, slope_within(layout, shell, z, low[1])), -1.0),
        wall_normal(sector, 2, slope_within(layout, shell, z, high[1])),
    )


@inline
def cube_prism(layout: Layout, cell: Cell, marks: int) -> Prism:
    sides = _sides_of(layout, cell, (0.0, 0.0), (1.0, 1.0))
    return Prism(sides, 1.0 * cell[3], cell[3] + 1.0, marks, _UNCUT, 0.0, 0.0)


@inner
def box_prism(layout: Layout, cell: Cell, boxes: Floats, row: int, marks: int) -> Prism:
    box, layer = boxes[row], cell[3]
    low, high = (box[LOW], box[LOW + 2]), (box[HIGH], box[HIGH + 2])
    sides, bottom, top = _sides_of(layout, cell, low, high), layer + box[LOW + 1], layer + box[HIGH + 1]
    cut_x, cut_y, cut_z = box[CUT], box[CUT + 1], box[CUT + 2]
    if cut_y:
        least = min(cut_x * low[0], cut_x * high[0]) + min(cut_z * low[1], cut_z * high[1])
        end = layer + (box[CUT_AT] - least) / cut_y
        bottom, top = (bottom, min(top, end)) if cut_y > 0 else (max(bottom, end), top)
    if not (cut_x or cut_z):
        return Prism(sides, bottom, top, marks, _UNCUT, 0.0, 0.0)
    walls, middle = _sides_of(layout, cell, (0.0, 0.0), (1.0, 1.0)), from_cell(layout, cell, (0.5, 0.5, 0.5))
    across_x = scaled(minus(walls[0], walls[1]), 0.5 / dot(plus(walls[0], walls[1]), middle))
    across_z = scaled(minus(walls[2], walls[3]), 0.5 / dot(plus(walls[2], walls[3]), middle))
    outwards = plus(scaled(across_x, cut_x), across_z, cut_z)
    size = length(outwards)
    offset = (cut_x + cut_z) / 2 - dot(outwards, middle) - cut_y * layer - box[CUT_AT]
    return Prism(
        sides, bottom, top, marks, scaled(outwards, (layer + 0.5) / size), cut_y / size, offset / size
    )


@inner
def store_prism(rows: Floats, index: int, prism: Prism) -> None:
    first = PRISM_ROWS * index
    for side in range(4):
        store_row(rows, first + side, prism.sides[side])
    store_row(rows, first + 4, (prism.bottom, prism.top, 1.0 * prism.marks))
    store_row(rows, first + 5, prism.lean)
    store_row(rows, first + 6, (prism.run, prism.offset, 0.0))


@inline
def load_sides(rows: Floats, first: int) -> Sides:
    return (
        load_row(rows, first),
        load_row(rows, first + 1),
        load_row(rows, first + 2),
        load_row(rows, first + 3),
    )


@inline
def load_prism(rows: Floats, index: int) -> Prism:
    first = PRISM_ROWS * index
    (bottom, top, marks), (run, offset, _) = load_row(rows, first + 4), load_row(rows, first + 6)
    return Prism(load_sides(rows, first), bottom, top, int(marks), load_row(rows, first + 5), run, offset)


@inline
def is_cut(prism: Prism) -> bool:
    return dot(prism.lean, prism.lean) > 0


@inline
def is_ramp(prism: Prism) -> bool:
    return prism.run * STEEPEST >= 1


@inline
def gap_to_sides(sides: Sides, point: Triple) -> tuple[float, Triple]:
    """How far outside some sides a point is, and the way out. They need not meet squarely."""
    normal_x = sides[1] if dot(sides[1], point) > dot(sides[0], point) else sides[0]
    normal_z = sides[3] if dot(sides[3], point) > dot(sides[2], point) else sides[2]
    gap_x, gap_z, cosine = dot(normal_x, point), dot(normal_z, point), dot(normal_x, normal_z)
    along_x, along_z = gap_x - cosine * gap_z, gap_z - cosine * gap_x
    if along_x > 0 and along_z > 0:
        from_edge = scaled(plus(scaled(normal_x, along_x), normal_z, along_z), 1 / (1 - cosine * cosine))
        return length(from_edge), unit(from_edge, normal_x)
    return (gap_x, normal_x) if gap_x > gap_z else (gap_z, normal_z)


@inner
def gap_between(prism: Prism, point: Triple, low: float, high: float) -> tuple[float, Triple]:
    """`gap_to_sides` for the part of a prism between two heights. With no such part, it is infinite."""
    if prism.top <= low or prism.bottom >= high:
        return math.inf, _UNCUT
    gap, way = gap_to_sides(prism.sides, point)
    if is_cut(prism):
        widest_at = max(low, prism.bottom) if prism.run > 0 else min(high, prism.top)
        outside = dot(prism.lean, point) / length(point) + prism.run * widest_at + prism.offset
        if outside > gap:
            return outside, unit(prism.lean, way)
    return gap, way


@inline
def heights_near(prism: Prism, point: Triple, reach: float) -> tuple[float, float]:
    """Its bottom and its top within reach of a point. If the cut leaves nothing there, they are reversed."""
    if not is_cut(prism):
        return prism.bottom, prism.top
    inside = reach - dot(prism.lean, point) / length(point) - prism.offset
    if prism.run > 0:
        return prism.bottom, min(prism.top, inside / prism.run)
    if prism.run < 0:
        return max(prism.bottom, inside / prism.run), prism.top
    return prism.bottom, prism.top if inside > 0 else -math.inf
