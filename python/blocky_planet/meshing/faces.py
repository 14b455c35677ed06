"""Writes a quad for every face that culling left. This is the mesher's hot loop."""

from typing import NamedTuple

import numpy as np

from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, chunk_origin, chunk_size, first_cell
from blocky_planet.grid.layout import Layout, wall_slope
from blocky_planet.grid.sectors import direction_of, wall_normal
from blocky_planet.jit.decorators import inline, inner, kernel, unsigned
from blocky_planet.jit.simd import store_along, store_merged, trailing_zeros
from blocky_planet.meshing import culling, models, plants, seams, water
from blocky_planet.meshing.culling import COLUMNS, CUTOUT, LIQUID, OPAQUE, SIDE_STEPS, FirstIds
from blocky_planet.meshing.gather import PADDED, has_lid
from blocky_planet.meshing.models import Models
from blocky_planet.meshing.shapes import CHUNK_NUMBER
from blocky_planet.meshing.vertices import (
    DETAILS,
    FACE_CORNERS,
    NORMAL_BITS,
    RINGS,
    TOP,
    TURNS,
    Vertices,
    mean_normal,
    pack_normal,
    pack_texture,
)
from blocky_planet.util.arrays import Blocks, Floats, Floats32, Ints, Keys

# Every face of every block, and seven more for each block on a seam.
MOST_QUADS_PER_CHUNK = 6 * CHUNK_VOLUME + 7 * CHUNK * CHUNK

_STEPS = np.array([*SIDE_STEPS, SIDE_STEPS[0]])
# Twice round each face, so that a turned quad just starts one later.
_EDGE_OFFSETS = np.tile(FACE_CORNERS @ (8 * PADDED, 0, 8), 2).ravel()
_HEIGHTS = np.tile(FACE_CORNERS[..., 1], 2).ravel().astype(np.float32)


class Scratch(NamedTuple):
    """Tables for the chunk in hand, by column. A column's index is also that of its lowest corner.

    `edges` is the vertical line at each corner: where it meets the chunk's floor, and which way is up.
    With those a vertex costs one vector multiply and add, and no square root.
    """

    opaque: Ints
    sides: Ints
    flats: Ints
    slopes: Floats
    edges: Floats32
    up_normals: Ints
    wall_normals: Ints
    faces: Ints


def new_scratch() -> Scratch:
    opaque, sides, flats, up_normals = np.zeros((4, COLUMNS), np.int64)
    slopes, edges = np.zeros(2 * COLUMNS), np.zeros(8 * COLUMNS, np.float32)
    wall_normals, faces = np.zeros((2, PADDED), np.int64), np.empty(4 * CHUNK_VOLUME + 2, np.int64)
    return Scratch(opaque, sides, flats, slopes, edges, up_normals, wall_normals, faces)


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
            edges[8 * corner + axis] = up[axis] * floor - origin[axis]
            edges[8 * corner + 4 + axis] = up[axis]
        edges[8 * corner + 3] = edges[8 * corner + 7] = 0


@inline
def _write_quad(scratch: Scratch, face: int, ring: int, attributes: int, out: Vertices, quad: int) -> None:
    column, direction, y = face >> 7, face >> 4 & 7, face & 15
    first = 8 * direction + TURNS[unsigned(ring)]
    for vertex in range(4):
        edge = 8 * column + _EDGE_OFFSETS[unsigned(first + vertex)]
        height = np.float32(y) + _HEIGHTS[unsigned(first + vertex)]
        store_along(scratch.edges, edge, height, out.positions, 12 * quad + 3 * vertex)
    store_merged(DETAILS, 4 * ring, attributes, out.attributes, 4 * quad)
    out.faces[unsigned(quad)] = face


@inline
def _side_ring(opaque: Ints, column: int, y: int, side: int) -> int:
    front, right = column + _STEPS[unsigned(side)], _STEPS[unsigned(side + 1)]
    ring = 0
    for across in range(3):
        ring |= (opaque[unsigned(front + (across - 1) * right)] >> y & 7) << 3 * across
    return ring


@inline
def _flat_ring(opaque: Ints, column: int, level: int, right: int) -> int:
    ring = 0
    for across in range(2, -1, -1):
        for along in range(-1, 2):
            ring = 2 * ring + (opaque[unsigned(column + (across - 1) * right + along)] >> level & 1)
    return ring


@inline
def _list_faces(
    masks: Ints, wanted: int, size: tuple[int, int, int], first_direction: int, faces: Ints
) -> int:
    """Lists the face of each set bit, and returns how many there are.

    One is always written, whether it counts or not, which spares the CPU many wrong guesses.
    """
    count = 0
    for x in range(1, size[0] + 1):
        for column in range(x * PADDED + 1, x * PADDED + size[2] + 1):
            mask = masks[unsigned(column)] & wanted
            while True:
                faces[unsigned(count)] = (column << 7 | first_direction << 4) + trailing_zeros(mask)
                count += mask != 0
                mask &= mask - 1
                if not mask:
                    break
    return count


@inner
def _write_flats(
    count: int, box: Blocks, face_words: Ints, scratch: Scratch, out: Vertices, quad: int
) -> int:
    """Writes the listed tops and bottoms. Returns the next free quad."""
    for index in range(count):
        face = scratch.faces[index]
        column, is_bottom, y = face >> 7, face >> 4 & 1, face & 15
        if is_bottom:
            ring = _flat_ring(scratch.opaque, column, y, -PADDED)
        else:
            ring = _flat_ring(scratch.opaque, column, y + 2, PADDED)
        up = mean_normal(
            scratch.up_normals[unsigned(column)], scratch.up_normals[unsigned(column + PADDED + 1)]
        )
        texture = pack_texture(face_words, box[unsigned(column * PADDED + y + 1)], TOP + is_bottom)
        _write_quad(scratch, face, ring, texture | up ^ NORMAL_BITS * is_bottom, out, quad + index)
    return quad + count


@inner
def _write_faces(
    layout: Layout, key: int, box: Blocks, face_words: Ints, scratch: Scratch, out: Vertices, quad: int
) -> int:
    """Writes all faces but the tops on a seam. Returns the next free quad."""
    size = chunk_size(layout, key)
    seam = size[1] - 1 if has_lid(layout, key) else -1
    flats = _list_faces(scratch.flats, ~(1 << seam) if seam >= 0 else -1, size, TOP, scratch.faces)
    quad = _write_flats(flats, box, face_words, scratch, out, quad)
    for index in range(_list_faces(scratch.sides, -1, size, 0, scratch.faces)):
        face = scratch.faces[index]
        column, side, y = face >> 7, face >> 4 & 3, face & 15
        x, z = column // PADDED, column % PADDED
        across_x, is_low = side & 1, side >> 1
        wall = z + across_x * (x - z) + 1 - is_low
        normal = scratch.wall_normals[unsigned(across_x), unsigned(wall)] ^ NORMAL_BITS * is_low
        texture = pack_texture(face_words, box[unsigned(column * PADDED + y + 1)], side)
        ring = _side_ring(scratch.opaque, column, y, side) + RINGS * (y == seam)
        _write_quad(scratch, face, ring, texture | normal, out, quad)
        quad += 1
        if y == seam:
            fine_x, fine_z = (2 * wall - 2, 2 * z - 1) if across_x else (2 * x - 1, 2 * wall - 2)
            seams.split_side(layout, key, fine_x, fine_z, out, quad - 1)
            quad += 1
    return quad


@kernel
def mesh_chunks(
    layout: Layout,
    library: tuple[FirstIds, Ints, Ints],
    keys: Keys,
    boxes: Blocks,
    shaped: tuple[Models, Ints, Blocks],
    scratch: Scratch,
    out: Vertices,
    quad_counts: Ints,
) -> int:
    """Writes each chunk's quads, look by look, and counts them in quad_counts[chunk, look].

    `shaped` is the models, the list of shapes, and the boxes with water in the place of wet shapes.
    It stops before a chunk that might not fit in `out`, and returns how many are done.
    """
    first_ids, face_words, water_levels = library
    textured = first_ids, face_words
    all_models, all_shapes, wet_boxes = shaped
    quad = end = 0
    for chunk in range(len(keys)):
        first = end
        while end < len(all_shapes) and all_shapes[end, CHUNK_NUMBER] == chunk:
            end += 1
        key, dry, shapes = keys[chunk], boxes[chunk], all_shapes[first:end]
        if 4 * (quad + MOST_QUADS_PER_CHUNK + models.count_quads(all_models, dry, shapes)) > len(
            out.attributes
        ):
            return chunk
        size = chunk_size(layout, key)
        size_y = size[1]
        looks = culling.find_opaque(dry, first_ids, scratch.opaque) | -(first < end)
        if has_lid(layout, key):  # The lid can uncover a box that is opaque throughout.
            looks |= 1 << OPAQUE
        if looks:
            _find_edges(layout, key, scratch)
        for look in range(OPAQUE + 1):
            first_quad = quad
            if looks >> look & 1:
                box = wet_boxes[chunk] if look == LIQUID else dry
                if look == OPAQUE:
                    culling.cull_opaque(scratch.opaque, size_y, scratch.sides, scratch.flats)
                else:
                    culling.cull_see_through(
                        box, first_ids, water_levels, look, size_y, scratch.sides, scratch.flats
                    )
                if first < end:
                    masks = scratch.sides, scratch.flats
                    models.hide_covered(layout, key, all_models, (dry, box, shapes), look, masks)
                    quad = models.write_models(layout, key, all_models, (dry, shapes), look, out, quad)
                quad = _write_faces(layout, key, box, face_words, scratch, out, quad)
                if has_lid(layout, key):
                    quad = seams.write_split_tops(layout, key, box, library, look, out, quad)
                if look == CUTOUT:
                    frame = scratch.edges, scratch.up_normals
                    quad = plants.write_plants(box, size, textured, frame, out, quad)
                elif look == LIQUID:
                    origin, seam = chunk_origin(layout, key), size_y - 1 if has_lid(layout, key) else -1
                    water.lower_flowing(box, water_levels, origin, seam, out, (first_quad, quad))
            quad_counts[chunk, look] = quad - first_quad
    return len(keys)
