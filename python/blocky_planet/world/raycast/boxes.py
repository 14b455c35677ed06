"""Where a ray meets the boxes of a shaped block, bent to its cell. Only a slope is approximated."""

import math

from blocky_planet.blocks.tables import CUT, CUT_AT, HIGH, LOW
from blocky_planet.checks import Triple
from blocky_planet.grid.bending import bent_normal, cell_axes, slope_within, to_cell
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.layout import Layout
from blocky_planet.grid.sectors import into_sector, wall_normal
from blocky_planet.grid.walk import FLOOR, LOW_Z, NO_FACE, ROOF, Ray
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3 import dot, plus, scaled, unit

# A face of a box is FIRST_BOX_FACE + 8 * box + one of a cell's faces, or _SLOPE.
FIRST_BOX_FACE = NO_FACE + 1
_SLOPE = 6
_PARALLEL = 1e-12
# A box that lies against its cell's wall is entered there, whatever rounding says.
_ROUNDING = 1e-9


@inline
def _cut_of(boxes: Floats, box: int) -> Triple:
    return boxes[box, CUT], boxes[box, CUT + 1], boxes[box, CUT + 2]


@inline
def _wall_slope(layout: Layout, cell: Cell, boxes: Floats, box: int, wall: int) -> float:
    share = boxes[box, (HIGH if wall & 1 else LOW) + (wall & 2)]
    return slope_within(layout, cell[1], cell[2] if wall < LOW_Z else cell[4], share)


@inline
def _chord(ray: Ray, radius: float) -> float:
    return math.sqrt(max(0.0, (radius - ray.miss) * (radius + ray.miss)))


@inner
def _enter_box(
    layout: Layout, ray: Ray, cell: Cell, boxes: Floats, box: int, span: tuple[float, float]
) -> tuple[float, int]:
    """The distance, which is infinite for a miss, and the face. That is -1 if the span starts inside."""
    (start, stop), face = span, -1
    origin, direction = into_sector(cell[0], ray.origin), into_sector(cell[0], ray.direction)
    for wall in range(4):
        across, pace = (origin[0], direction[0]) if wall < LOW_Z else (origin[2], direction[2])
        slope, outwards = _wall_slope(layout, cell, boxes, box, wall), 1.0 if wall & 1 else -1.0
        outside, leaving = outwards * (across - slope * origin[1]), outwards * (pace - slope * direction[1])
        if leaving > _PARALLEL:
            stop = min(stop, -outside / leaving)
        elif leaving < -_PARALLEL:
            if -outside / leaving > start + _ROUNDING:
                start, face = -outside / leaving, wall
        elif outside > _ROUNDING:
            return math.inf, -1
    bottom, top = cell[3] + boxes[box, LOW + 1], cell[3] + boxes[box, HIGH + 1]
    if ray.miss >= top:
        return math.inf, -1
    if ray.nearest - _chord(ray, top) > start + _ROUNDING:
        start, face = ray.nearest - _chord(ray, top), ROOF
    stop = min(stop, ray.nearest + _chord(ray, top) - _ROUNDING)
    if abs(start - ray.nearest) < _chord(ray, bottom) - _ROUNDING:
        start, face = ray.nearest + _chord(ray, bottom), FLOOR
    elif start < ray.nearest and ray.miss < bottom:
        stop = min(stop, max(start, ray.nearest - _chord(ray, bottom)))
    if start > stop:
        return math.inf, -1
    cut = _cut_of(boxes, box)
    if dot(cut, cut) > 0:
        first = dot(cut, to_cell(layout, cell, plus(ray.origin, ray.direction, start))) - boxes[box, CUT_AT]
        last = dot(cut, to_cell(layout, cell, plus(ray.origin, ray.direction, stop))) - boxes[box, CUT_AT]
        if first > 0:
            return (start + (stop - start) * first / (first - last) if last <= 0 else math.inf), _SLOPE
    return start, face


@inner
def enter_boxes(
    layout: Layout, ray: Ray, cell: Cell, boxes: Floats, rows: tuple[int, int], span: tuple[float, float]
) -> tuple[float, int]:
    """Like `_enter_box`, for the nearest of some boxes."""
    nearest, found = math.inf, -1
    for box in range(rows[0], rows[1]):
        distance, face = _enter_box(layout, ray, cell, boxes, box, span)
        if distance < nearest:
            nearest, found = distance, FIRST_BOX_FACE + 8 * box + face if face >= 0 else -1
    return nearest, found


@inner
def box_normal(layout: Layout, cell: Cell, boxes: Floats, box_face: int, position: Triple) -> Triple:
    box, face = divmod(box_face - FIRST_BOX_FACE, 8)
    if face == _SLOPE:
        return bent_normal(cell_axes(layout, cell), _cut_of(boxes, box))
    if face >= FLOOR:
        return scaled(unit(position, position), 1.0 if face == ROOF else -1.0)
    normal = wall_normal(cell[0], face & 2, _wall_slope(layout, cell, boxes, box, face))
    return scaled(normal, 1.0 if face & 1 else -1.0)
