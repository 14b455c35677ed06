"""Writes the quads of shaped blocks, and hides the faces of cubes and of water that those cover."""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import FULL_WATER, BlockLibrary
from blocky_planet.blocks.models import FACE_NORMALS, NO_FACE
from blocky_planet.checks import Triple
from blocky_planet.grid.bending import bent_normal, cell_axes
from blocky_planet.grid.chunks import CHUNK, chunk_origin, chunk_size, first_cell
from blocky_planet.grid.layout import Layout, shell_floor
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.lighting.sources import closed_faces
from blocky_planet.meshing.culling import LIQUID, OPAQUE
from blocky_planet.meshing.gather import LID, PADDED, has_lid
from blocky_planet.meshing.shapes import FACE_STEPS, INDEX, OPPOSITE, bent, edges_of, is_within, place_of
from blocky_planet.meshing.vertices import (
    BOTTOM,
    MODEL_SHIFT,
    TOP,
    Vertices,
    pack_normal,
    texture_words,
    write_vertex,
)
from blocky_planet.util.arrays import Blocks, Floats, Floats32, Ints
from blocky_planet.util.vec3 import cross, dot, load_row, minus
from blocky_planet.world.water_rules import rules_of

# The columns of `Models.blocks`. CLOSED and COVERS have a bit for each face, and there are six SILLS.
FIRST_QUAD, END_QUAD, _LOOK, _KIND, _COVERS, CLOSED, _WORD, _LEVEL, _SILLS = range(9)
# The columns of `Models.quads`: the face of the cell that it lies in, and the one that it looks most like.
_FACE, DIRECTION, _TEXTURE = range(3)
_NORMALS = np.array(FACE_NORMALS, np.int64)
_HAIR = 1e-5


class Models(NamedTuple):
    """`blocks` is by id, and the rest by quad. `vertices[quad, corner]` is x, y, z, u and v."""

    blocks: Ints
    quads: Ints
    vertices: Floats32
    normals: Floats


def no_models(library: BlockLibrary) -> Models:
    """Serves chunks without shapes, so that a planet which has none never works the models out."""
    blocks, vertices = np.zeros((len(library.names), _SILLS + 6), np.int64), np.zeros((0, 4, 5), np.float32)
    return Models(blocks, np.zeros((0, 3), np.int64), vertices, np.zeros((0, 3)))


def models_of(library: BlockLibrary) -> Models:
    spans, vertices, layers, faces = library.tables.quads
    corners = vertices[..., :3].astype(np.float64)
    areas = np.cross(corners[:, 3] - corners[:, 1], corners[:, 2] - corners[:, 0])
    # As in `nearest_face`, a slope of 45 degrees counts as a top or a bottom.
    directions = (areas * (1, 1 + _HAIR, 1) @ _NORMALS.T).argmax(axis=1)
    faces = np.where((np.abs(corners - 0.5) < 0.5 + _HAIR).all(axis=(1, 2)), faces, NO_FACE)
    words = texture_words(np.zeros_like(library.look), 0, library.per_id(lambda it: it.is_tinted, np.int64))
    own = library.look, library.kinds, library.tables.covers, library.derived(closed_faces), words
    blocks = np.column_stack([spans, *own, library.water_level, library.derived(rules_of).sills])
    normals = areas / np.maximum(np.linalg.norm(areas, axis=1, keepdims=True), 1e-30)
    return Models(
        blocks, np.column_stack([faces, directions, texture_words(layers, 0, 0)]), vertices, normals
    )


@inline
def corner_of(models: Models, quad: int, corner: int) -> Triple:
    vertex = models.vertices[quad, corner]
    return 1.0 * vertex[0], 1.0 * vertex[1], 1.0 * vertex[2]


@inline
def count_quads(models: Models, box: Blocks, shapes: Ints) -> int:
    count = 0
    for shape in range(len(shapes)):
        block = box[shapes[shape, INDEX]]
        count += models.blocks[block, END_QUAD] - models.blocks[block, FIRST_QUAD]
    return count


@inline
def _drop_face(masks: tuple[Ints, Ints], index: int, face: int) -> None:
    masks[face >> 2][index // PADDED] &= ~(1 << CHUNK * (face & 3) + index % PADDED - 1)


@inner
def _dams(models: Models, wet: Blocks, water: int, face: int, sill: int) -> bool:
    """Whether a sill is as high as one face of a block of water."""
    level = FULL_WATER if models.blocks[wet[water + 1], _LEVEL] else models.blocks[wet[water], _LEVEL]
    return bool(sill >= level and (face != TOP or level == FULL_WATER))


@inner
def hide_covered(
    layout: Layout,
    key: int,
    models: Models,
    blocks: tuple[Blocks, Blocks, Ints],
    look: int,
    masks: tuple[Ints, Ints],
) -> None:
    """Takes faces out of what culling left. `blocks` is the box, the same with its water, and its shapes.

    Where shells meet, cubes keep their faces: they have vertices there that a shape's straight edges lack.
    """
    (box, wet, shapes), size = blocks, chunk_size(layout, key)
    _, shell, _, floor, _ = first_cell(layout, key)
    seam = size[1] - 1 if has_lid(layout, key) else CHUNK
    lowest = 0 if floor == shell_floor(layout, shell) else -1
    for shape in range(len(shapes)):
        index = shapes[shape, INDEX]
        (x, y, z), traits = place_of(index), models.blocks[box[index]]
        for face in range(len(_NORMALS) if index < LID else 0):
            other, back = index + FACE_STEPS[face], OPPOSITE[face]
            place = x + _NORMALS[face, 0], y + _NORMALS[face, 1], z + _NORMALS[face, 2]
            if look != LIQUID:
                if is_within(place, size) and traits[CLOSED] >> face & 1 and y >= lowest and place[1] != seam:
                    _drop_face(masks, other, back)
                continue
            if is_within(place, size) and _dams(models, wet, other, back, traits[_SILLS + face]):
                _drop_face(masks, other, back)
            if is_within((x, y, z), size) and _dams(models, wet, index, face, traits[_SILLS + face]):
                _drop_face(masks, index, face)


@inner
def _lies_within(models: Models, quad: int, other: int) -> bool:
    """Seen along the other's normal."""
    for edge in range(4):
        start = corner_of(models, other, edge)
        outwards = cross(
            load_row(models.normals, other), minus(corner_of(models, other, (edge + 1) & 3), start)
        )
        for corner in range(4):
            if dot(outwards, minus(corner_of(models, quad, corner), start)) > _HAIR:
                return False
    return True


@inner
def _is_hidden_by(models: Models, block: int, quad: int, other: int) -> bool:
    """An opaque block hides what it covers. Any other hides only its own kind, as glass does."""
    own, its, back = models.blocks[block], models.blocks[other], OPPOSITE[models.quads[quad, _FACE]]
    if its[_LOOK] != OPAQUE and (its[_KIND] != own[_KIND] or its[_LOOK] != own[_LOOK]):
        return False
    if its[_COVERS] >> back & 1:
        return True
    for facing in range(its[FIRST_QUAD], its[END_QUAD]):
        if models.quads[facing, _FACE] == back and _lies_within(models, quad, facing):
            return True
    return False


@inner
def write_models(
    layout: Layout, key: int, models: Models, blocks: tuple[Blocks, Ints], look: int, out: Vertices, quad: int
) -> int:
    """Writes the quads of one look that are in view. Returns the next free quad."""
    (box, shapes), size, origin = blocks, chunk_size(layout, key), chunk_origin(layout, key)
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    for shape in range(len(shapes)):
        index = shapes[shape, INDEX]
        (x, y, z), block = place_of(index), int(box[index])
        if models.blocks[block, _LOOK] != look or not is_within((x, y, z), size):
            continue
        cell = sector, shell, first_x + x, floor + y, first_z + z
        edges, axes = edges_of(layout, cell), cell_axes(layout, cell)
        is_under_lid, is_on_seam = (
            y + 1 == size[1] and has_lid(layout, key),
            cell[3] == shell_floor(layout, shell),
        )
        for own in range(models.blocks[block, FIRST_QUAD], models.blocks[block, END_QUAD]):
            face = models.quads[own, _FACE]
            if face != NO_FACE and not (face == TOP and is_under_lid):
                other = int(box[index + FACE_STEPS[face]])
                is_coarse_shape = face == BOTTOM and is_on_seam and models.blocks[other, END_QUAD] > 0
                if not is_coarse_shape and _is_hidden_by(models, block, own, other):
                    continue
            word = pack_normal(bent_normal(axes, load_row(models.normals, own)))
            word |= models.quads[own, _TEXTURE] | models.blocks[block, _WORD]
            for corner in range(4):
                position = bent(edges, cell[3], origin, corner_of(models, own, corner))
                write_vertex(out, 4 * quad + corner, position, word)
            out.faces[quad] = (
                (own + 1) << MODEL_SHIFT | index // PADDED << 7 | models.quads[own, DIRECTION] << 4 | y
            )
            quad += 1
    return quad
