"""Writes a quad for every face that culling left. This is the mesher's hot loop."""

from typing import NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros

from blocky_planet.arrays import Blocks, Floats, Floats32, Ints, Keys
from blocky_planet.checks import Triple
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, chunk_origin, chunk_size, first_cell
from blocky_planet.grid.layout import Layout, wall_slope
from blocky_planet.grid.sectors import direction_of, wall_normal
from blocky_planet.jit import inline, inner, kernel, unsigned
from blocky_planet.meshing import culling, seams
from blocky_planet.meshing.culling import COLUMNS, OPAQUE, SIDE_STEPS, FirstIds
from blocky_planet.meshing.gather import PADDED, has_lid
from blocky_planet.meshing.vertices import (
    NORMAL_BITS,
    SHADES,
    SIDE_TEXTURE,
    TOP_TEXTURE,
    Vertices,
    corner_detail,
    pack_normal,
    pack_texture,
    write_vertex,
)

# Every face of every block, and seven more for each block on a seam.
MOST_QUADS_PER_CHUNK = 6 * CHUNK_VOLUME + 7 * CHUNK * CHUNK

# For each side: the steps from a column to the one in front and to the one on its right, and to the
# corners on its left and right. A column's index is also that of its corner of lowest x and z.
_CORNER_STEPS = (1, PADDED + 1, PADDED, 0)
_SIDES = np.array(
    [
        (SIDE_STEPS[side], SIDE_STEPS[side - 3], _CORNER_STEPS[side], _CORNER_STEPS[side - 3])
        for side in range(4)
    ]
)


class Scratch(NamedTuple):
    """Tables for the chunk in hand, by column.

    `edges` is the vertical line at each corner: where it meets the chunk's floor (rows 0 to 2) and which way
    is up (rows 3 to 5). With those a vertex costs three multiply-adds, and no square root.
    """

    opaque: Ints
    sides: Ints
    flats: Ints
    slopes: Floats
    edges: Floats32
    up_normals: Ints
    wall_normals: Ints


def new_scratch() -> Scratch:
    opaque, sides, flats, up_normals = np.zeros((4, COLUMNS), np.int64)
    slopes, edges = np.zeros(2 * COLUMNS), np.zeros(6 * COLUMNS, np.float32)
    return Scratch(opaque, sides, flats, slopes, edges, up_normals, np.zeros((2, PADDED), np.int64))


@inner
def _find_edges(layout: Layout, key: int, scratch: Scratch) -> None:
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    size_x, _, size_z = chunk_size(layout, key)
    origin = chunk_origin(layout, key)
    slopes, edges, up_normals = scratch.slopes, scratch.edges, scratch.up_normals
    for wall in range(1, PADDED):
        slope_x = wall_slope(layout, shell, first_x + min(wall - 1, size_x))
        slope_z = wall_slope(layout, shell, first_z + min(wall - 1, size_z))
        scratch.wall_normals[0, wall] = pack_normal(wall_normal(sector, 2, slope_z))
        scratch.wall_normals[1, wall] = pack_normal(wall_normal(sector, 0, slope_x))
        for other in range(PADDED):
            slopes[unsigned(wall * PADDED + other)] = slope_x
            slopes[unsigned(COLUMNS + other * PADDED + wall)] = slope_z
    # One long loop without branches, so that the square roots vectorise.
    for corner in range(COLUMNS):
        up = direction_of(sector, slopes[corner], slopes[COLUMNS + corner])
        up_normals[corner] = pack_normal(up)
        for axis in range(3):
            edges[axis * COLUMNS + corner] = up[axis] * floor - origin[axis]
            edges[(3 + axis) * COLUMNS + corner] = up[axis]


@inline
def _on_edge(edges: Floats32, corner: int, y: int) -> Triple:
    height = np.float32(y)
    return (
        edges[unsigned(corner)] + edges[unsigned(3 * COLUMNS + corner)] * height,
        edges[unsigned(COLUMNS + corner)] + edges[unsigned(4 * COLUMNS + corner)] * height,
        edges[unsigned(2 * COLUMNS + corner)] + edges[unsigned(5 * COLUMNS + corner)] * height,
    )


@inline
def _write_side(
    scratch: Scratch, face: tuple[int, int, int], attributes: int, turns: int, out: Vertices, quad: int
) -> None:
    column, y, side = face
    steps = _SIDES[unsigned(side)]
    front, right = column + steps[0], steps[1]
    ring = 0
    for across in range(3):
        ring |= (scratch.opaque[unsigned(front + (across - 1) * right)] >> y & 7) << 3 * across
    shade = SHADES[unsigned(ring)]
    turn = shade >> 32 & turns
    left_corner, right_corner = column + steps[2], column + steps[3]
    edges = scratch.edges
    positions = (
        _on_edge(edges, left_corner, y + 1),
        _on_edge(edges, right_corner, y + 1),
        _on_edge(edges, right_corner, y),
        _on_edge(edges, left_corner, y),
    )
    for corner in range(4):
        write_vertex(
            out, 4 * quad + (corner + turn & 3), positions[corner], attributes | corner_detail(shade, corner)
        )


@inline
def _write_flat(
    scratch: Scratch, face: tuple[int, int, int], attributes: int, out: Vertices, quad: int
) -> None:
    """A top, or a bottom, which is a top mirrored in x."""
    column, y, is_bottom = face
    level = y + 2 - 2 * is_bottom
    right = PADDED - 2 * PADDED * is_bottom
    ring = 0
    for across in range(3):
        for along in range(3):
            neighbor = column + (across - 1) * right + 1 - along
            ring |= (scratch.opaque[unsigned(neighbor)] >> level & 1) << 3 * across + along
    shade = SHADES[unsigned(ring)]
    left = column + PADDED * is_bottom
    corners = left, left + right, left + right + 1, left + 1
    for corner in range(4):
        position = _on_edge(scratch.edges, corners[corner], y + 1 - is_bottom)
        normal = scratch.up_normals[unsigned(corners[corner])] ^ NORMAL_BITS * is_bottom
        vertex = 4 * quad + (corner + (shade >> 32) & 3)
        write_vertex(out, vertex, position, attributes | normal | corner_detail(shade, corner))


@inner
def _write_faces(
    layout: Layout, key: int, box: Blocks, texture_layers: Ints, scratch: Scratch, out: Vertices, quad: int
) -> int:
    """Returns the next free quad."""
    size_x, size_y, size_z = chunk_size(layout, key)
    seam = size_y - 1 if has_lid(layout, key) else -1
    whole_flats = ~(1 << seam) if seam >= 0 else -1
    for x in range(1, size_x + 1):
        for z in range(1, size_z + 1):
            column = x * PADDED + z
            faces = scratch.flats[unsigned(column)] & whole_flats
            while faces:
                bit = trailing_zeros(faces)
                faces &= faces - 1
                y, is_bottom = bit & 15, bit >> 4
                texture = pack_texture(
                    texture_layers, box[unsigned(column * PADDED + y + 1)], TOP_TEXTURE + is_bottom
                )
                _write_flat(scratch, (column, y, is_bottom), texture, out, quad)
                quad += 1
            faces = scratch.sides[unsigned(column)]
            while faces:
                bit = trailing_zeros(faces)
                faces &= faces - 1
                y, side = bit & 15, bit >> 4
                across_x, is_low = side & 1, side >> 1
                wall = (x if across_x else z) + 1 - is_low
                normal = scratch.wall_normals[unsigned(across_x), unsigned(wall)] ^ NORMAL_BITS * is_low
                texture = pack_texture(texture_layers, box[unsigned(column * PADDED + y + 1)], SIDE_TEXTURE)
                _write_side(scratch, (column, y, side), texture | normal, int(y != seam), out, quad)
                quad += 1
                if y == seam:
                    fine_x, fine_z = (2 * wall - 2, 2 * z - 1) if across_x else (2 * x - 1, 2 * wall - 2)
                    seams.split_side(layout, key, fine_x, fine_z, out, quad - 1)
                    quad += 1
    return quad


@kernel
def mesh_chunks(
    layout: Layout,
    library: tuple[FirstIds, Ints],
    keys: Keys,
    boxes: Blocks,
    scratch: Scratch,
    out: Vertices,
    quad_counts: Ints,
) -> int:
    """Writes each chunk's quads, look by look, and counts them in quad_counts[chunk, look].

    Stops while `out` could still hold any chunk, and returns how many are done.
    """
    first_ids, texture_layers = library
    quad = 0
    for chunk in range(len(keys)):
        if 4 * (quad + MOST_QUADS_PER_CHUNK) > len(out.attributes):
            return chunk
        key, box = keys[chunk], boxes[chunk]
        size_y = chunk_size(layout, key)[1]
        looks = culling.find_opaque(box, first_ids, scratch.opaque)
        if has_lid(layout, key):  # The lid can uncover a box that is opaque throughout.
            looks |= 1 << OPAQUE
        if looks:
            _find_edges(layout, key, scratch)
        for look in range(OPAQUE + 1):
            first_quad = quad
            if looks >> look & 1:
                if look == OPAQUE:
                    culling.cull_opaque(scratch.opaque, size_y, scratch.sides, scratch.flats)
                else:
                    culling.cull_see_through(box, first_ids, look, size_y, scratch.sides, scratch.flats)
                quad = _write_faces(layout, key, box, texture_layers, scratch, out, quad)
                if has_lid(layout, key):
                    quad = seams.write_split_tops(layout, key, box, library, look, out, quad)
            quad_counts[chunk, look] = quad - first_quad
    return len(keys)
