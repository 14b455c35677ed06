"""The collider's faces on shaped blocks, and on the cubes that touch them.

Whatever lies against another solid is cut out of each face. A hidden face that reached up to a level floor
would catch a body that slides over it.
"""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import BlockLibrary, Variant, models
from blocky_planet.blocks.models import BOTTOM, FACE_NORMALS, NO_FACE, TOP, BlockBox
from blocky_planet.blocks.tables import CUT, CUT_AT, HIGH, LOW
from blocky_planet.checks import Triple
from blocky_planet.grid.chunks import chunk_origin, chunk_size, first_cell
from blocky_planet.grid.layout import Layout, shell_floor
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.meshing.gather import LID, LID_SIDE, PADDED, has_lid
from blocky_planet.meshing.shapes import FACE_STEPS, Edges, bent, edges_of
from blocky_planet.util.arrays import Blocks, Flags, Floats, Floats32, Ints
from blocky_planet.util.vec3 import dot, load_row, minus, plus, store_row, unit

_MOST_PIECES, _MOST_CORNERS = 256, 24
# A face is tested this far in front of itself, so that a box which only touches it hides it.
_LIFT, _ROUNDING = 1e-4, 1e-7
_NORMALS = np.array(FACE_NORMALS, np.float64)
_Plane = tuple[Triple, float]
# From this cell to another: x and z are scaled, and then the point is moved.
_Mapping = tuple[float, Triple]
_SAME_CELL = 1.0, (0.0, 0.0, 0.0)


class Solids(NamedTuple):
    """`spans[id]` is a range of `boxes` and then one of `quads`, in the unit cell. A cube is one box.

    A quad is four corners and its normal. `faces` is the face of the cell that each lies in, if any.
    """

    is_shape: Flags
    spans: Ints
    boxes: Floats
    quads: Floats
    faces: Ints


class Pieces(NamedTuple):
    """Convex polygons. The last two rows are for working in."""

    corners: Floats
    sizes: Ints


def new_pieces() -> Pieces:
    return Pieces(np.zeros((_MOST_PIECES + 2, _MOST_CORNERS, 3)), np.zeros(_MOST_PIECES + 2, np.int64))


def solids_of(library: BlockLibrary) -> Solids:
    boxes: list[BlockBox] = []
    quads: list[models.Quad] = []
    spans: dict[tuple[BlockBox, ...], tuple[int, ...]] = {(): (0, 0, 0, 0)}

    def span(variant: Variant) -> tuple[int, ...]:
        own = (variant.model or models.CUBE).boxes if variant.block.solid else ()
        if own not in spans:
            surface = models.surface_of(own)
            spans[own] = len(boxes), len(boxes) + len(own), len(quads), len(quads) + len(surface)
            boxes.extend(own)
            quads.extend(surface)
        return spans[own]

    return Solids(
        library.solid & library.shaped,
        library.per_id(span, np.int64),
        np.array([(*box.low, *box.high, *(box.cut or (0, 0, 0, 1))) for box in boxes], np.float64),
        np.array([(*quad.corners, unit(quad.area, quad.area)) for quad in quads], np.float64),
        np.array([quad.face for quad in quads], np.int64),
    )


@inner
def _plane_of(boxes: Floats, box: int, side: int, mapping: _Mapping) -> _Plane:
    """One of the seven planes that bound a box of another cell, in this cell. It faces outwards."""
    if side == len(_NORMALS):
        normal, offset = (boxes[box, CUT], boxes[box, CUT + 1], boxes[box, CUT + 2]), boxes[box, CUT_AT]
    else:
        normal = load_row(_NORMALS, side)
        end = HIGH if normal[0] + normal[1] + normal[2] > 0 else LOW
        offset = dot(normal, (boxes[box, end], boxes[box, end + 1], boxes[box, end + 2]))
    scale, shift = mapping
    return (normal[0] * scale, normal[1], normal[2] * scale), offset - dot(normal, shift)


@inner
def _clip(pieces: Pieces, source: int, plane: _Plane, sign: float, target: int) -> bool:
    """Copies the part of a piece behind a plane, or before it for a sign of -1. Says if there is one."""
    corners, size, count, has_area = pieces.corners[source], pieces.sizes[source], 0, False
    for corner in range(size):
        start, end = load_row(corners, corner), load_row(corners, (corner + 1) % size)
        over_start, over_end = (
            sign * (dot(plane[0], start) - plane[1]),
            sign * (dot(plane[0], end) - plane[1]),
        )
        has_area |= over_start < -_ROUNDING
        if over_start <= _ROUNDING and count < _MOST_CORNERS:
            store_row(pieces.corners[target], count, start)
            count += 1
        crosses = min(over_start, over_end) < -_ROUNDING and max(over_start, over_end) > _ROUNDING
        if crosses and count < _MOST_CORNERS:
            crossing = plus(start, minus(end, start), over_start / (over_start - over_end))
            store_row(pieces.corners[target], count, crossing)
            count += 1
    pieces.sizes[target] = count
    return has_area


@inner
def _subtract(
    solids: Solids, block: int, mapping: _Mapping, normal: Triple, pieces: Pieces, count: int
) -> int:
    """Cuts a block's boxes out of the pieces of a face. Returns how many rows are in use now."""
    for box in range(solids.spans[block, 0], solids.spans[block, 1]):
        for piece in range(count):
            rest, added, overlaps = piece, count, count + len(_NORMALS) < _MOST_PIECES
            for side in range(len(_NORMALS) + 1):
                if overlaps:
                    outwards, offset = _plane_of(solids.boxes, box, side, mapping)
                    plane, inside = (
                        (outwards, offset - _LIFT * dot(outwards, normal)),
                        _MOST_PIECES + side % 2,
                    )
                    added += _clip(pieces, rest, plane, -1.0, added)
                    overlaps, rest = _clip(pieces, rest, plane, 1.0, inside), inside
            if overlaps:
                pieces.sizes[piece], count = 0, added
    return count


@inner
def _write_pieces(
    pieces: Pieces, count: int, frame: tuple[Edges, int, Triple], triangles: Floats32, vertex: int
) -> int:
    for piece in range(count):
        for second in range(1, pieces.sizes[piece] - 1):
            for corner in (0, second, second + 1):
                if vertex < len(triangles):
                    point = bent(frame[0], frame[1], frame[2], load_row(pieces.corners[piece], corner))
                    store_row(triangles, vertex, point)
                vertex += 1
    return vertex


@inner
def _beyond(
    layout: Layout, key: int, place: tuple[int, int, int], face: int, part: int
) -> tuple[int, _Mapping]:
    """The index in the box of a block beyond a face, and the way into its cell. A lid has four parts."""
    x, y, z = place
    _, shell, _, floor, _ = first_cell(layout, key)
    if face == TOP and y + 1 == chunk_size(layout, key)[1] and has_lid(layout, key):
        index = LID + (2 * x + 1 + (part & 1)) * LID_SIDE + 2 * z + 1 + (part >> 1)
        return index, (2.0, (-1.0 * (part & 1), -1.0, -1.0 * (part >> 1)))
    index = ((x + 1) * PADDED + z + 1) * PADDED + y + 1 + FACE_STEPS[face]
    if face == BOTTOM and floor + y == shell_floor(layout, shell) and shell > 0:
        return index, (0.5, (0.5 * (x & 1), 1.0, 0.5 * (z & 1)))
    return index, (1.0, minus((0.0, 0.0, 0.0), load_row(_NORMALS, face)))


@inner
def _write_block(
    layout: Layout,
    solids: Solids,
    chunk: tuple[int, Blocks],
    place: tuple[int, int, int],
    pieces: Pieces,
    triangles: Floats32,
    vertex: int,
) -> int:
    (key, box), (x, y, z) = chunk, place
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    block = int(box[((x + 1) * PADDED + z + 1) * PADDED + y + 1])
    edges = edges_of(layout, (sector, shell, first_x + x, floor + y, first_z + z))
    frame = edges, floor + y, chunk_origin(layout, key)
    for quad in range(solids.spans[block, 2], solids.spans[block, 3]):
        face, normal = solids.faces[quad], load_row(solids.quads[quad], 4)
        parts = 0 if face == NO_FACE else 4 if _beyond(layout, key, place, face, 0)[0] >= LID else 1
        if solids.is_shape[block]:
            pieces.sizes[0] = size = (
                3 if load_row(solids.quads[quad], 2) == load_row(solids.quads[quad], 3) else 4
            )
            for corner in range(size):
                store_row(pieces.corners[0], corner, load_row(solids.quads[quad], corner))
            count = _subtract(solids, block, _SAME_CELL, normal, pieces, 1)
            for part in range(parts):
                index, mapping = _beyond(layout, key, place, face, part)
                count = _subtract(solids, int(box[index]), mapping, normal, pieces, count)
            vertex = _write_pieces(pieces, count, frame, triangles, vertex)
            continue
        for part in range(parts):
            index, mapping = _beyond(layout, key, place, face, part)
            if solids.is_shape[box[index]]:
                pieces.sizes[0] = 4
                for corner in range(4):
                    point = load_row(solids.quads[quad], corner)
                    if parts > 1:
                        point = (point[0] + (part & 1)) / 2, point[1], (point[2] + (part >> 1)) / 2
                    store_row(pieces.corners[0], corner, point)
                count = _subtract(solids, int(box[index]), mapping, normal, pieces, 1)
                vertex = _write_pieces(pieces, count, frame, triangles, vertex)
    return vertex


@inline
def _is_near_shape(solids: Solids, box: Blocks, index: int) -> bool:
    is_near = solids.is_shape[box[index]]
    for step in FACE_STEPS:
        is_near |= solids.is_shape[box[index + step]]
    return bool(is_near)


@kernel
def write_box_faces(
    layout: Layout, solids: Solids, key: int, box: Blocks, pieces: Pieces, triangles: Floats32
) -> int:
    """Returns how many vertices there are, even if `triangles` is too short."""
    size_x, size_y, size_z = chunk_size(layout, key)
    seam, vertex = size_y - 1 if has_lid(layout, key) else -1, 0
    for x in range(size_x):
        for z in range(size_z):
            for y in range(size_y):
                index = ((x + 1) * PADDED + z + 1) * PADDED + y + 1
                if solids.spans[box[index], 1] and (y == seam or _is_near_shape(solids, box, index)):
                    vertex = _write_block(layout, solids, (key, box), (x, y, z), pieces, triangles, vertex)
    return vertex
