"""Shades the chunks that have shapes, tints or coloured light, and gives their vertices three more words.

It lights cubes as `shading` does, but one vertex at a time, and no light passes a face that a shape closes.
A model's vertex is shaded as a point on the face of a cube would be, so shapes match the cubes beside them.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.blocks import MAX_LIGHT
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.lighting.colors import WEIGHTS, Colors
from blocky_planet.lighting.field import GLOW_SHIFT, Field
from blocky_planet.meshing.gather import LID, LID_SIDE, has_lid
from blocky_planet.meshing.models import CLOSED, Models, corner_of
from blocky_planet.meshing.shading import CLEAR, PER_LEVEL, front_of, gather_light, mixed
from blocky_planet.meshing.shapes import OPPOSITE
from blocky_planet.meshing.vertices import (
    DETAIL_SHIFT,
    FACE_CORNERS,
    LIGHT_SHIFT,
    MODEL_SHIFT,
    QUARTER,
    TINTED,
    Vertices,
    block_of,
    uv_of,
)
from blocky_planet.util.arrays import Blocks, Flags, Floats, Ints, Keys
from blocky_planet.util.vec3 import cross, dot, load_row, minus

Words = NDArray[np.int32]
_ORDINARY_FLOAT = 1 << 30
_CORNERS = FACE_CORNERS.astype(np.float64)
# By direction: the faces of a cell that a quad looks out of, and that lie to its right and down it.
_FACES = np.array([(0, 1, 5), (1, 2, 5), (2, 3, 5), (3, 0, 5), (4, 1, 0), (5, 3, 0), (4, 1, 0), (4, 1, 0)])
# What is summed for a vertex.
_SKY, _GLOW, _OCCLUSION, _RED, _GREEN, _BLUE, _PLAIN = range(7)
_ALL_PLAIN = 127 << 21


class Palette(NamedTuple):
    """What shading needs to know of blocks, by id."""

    models: Models
    glow: Ints
    tints: NDArray[np.uint8]
    first_opaque: int


class Room(NamedTuple):
    """Boxes to gather the light and its two arrays of colour in, and the sums for one vertex."""

    light: Blocks
    red_green: Blocks
    blue_plain: Blocks
    sums: Floats


def new_room(length: int) -> Room:
    light, red_green, blue_plain = np.zeros((3, length), np.uint16)
    return Room(light, red_green, blue_plain, np.zeros(_PLAIN + 1))


@inline
def _is_open(models: Models, blocks: Blocks, light: Blocks, start: int, step: int, face: int) -> bool:
    closed = (
        models.blocks[blocks[start], CLOSED] >> face
        | models.blocks[blocks[start + step], CLOSED] >> OPPOSITE[face]
    )
    return bool(light[start + step] != 0 and not closed & 1)


@inline
def _add_corner(
    palette: Palette, blocks: Blocks, room: Room, front: int, ways: tuple[int, int, int, int], share: float
) -> None:
    """`ways` is the step and the face towards the corner across the quad, and then those along it."""
    across, across_face, along, along_face = ways
    models, light, sums = palette.models, room.light, room.sums
    beside = _is_open(models, blocks, light, front, across, across_face)
    level = _is_open(models, blocks, light, front, along, along_face)
    diagonal = (beside and _is_open(models, blocks, light, front + across, along, along_face)) or (
        level and _is_open(models, blocks, light, front + along, across, across_face)
    )
    each = share / (1 + beside + level + diagonal)
    for which, counts in enumerate((True, bool(beside), bool(level), bool(diagonal))):
        index = front + across * (which & 1) + along * (which >> 1)
        if counts:
            sums[_SKY] += each * (light[index] & MAX_LIGHT)
            if light[index] >> GLOW_SHIFT:
                sums[_GLOW] += each * (light[index] >> GLOW_SHIFT)
                red_green, blue_plain = room.red_green[index], room.blue_plain[index]
                sums[_RED] += each * WEIGHTS[red_green & 255]
                sums[_GREEN] += each * WEIGHTS[red_green >> GLOW_SHIFT]
                sums[_BLUE] += each * WEIGHTS[blue_plain & 255]
                sums[_PLAIN] += each * WEIGHTS[blue_plain >> GLOW_SHIFT]
    first, second = (
        blocks[front + across] >= palette.first_opaque,
        blocks[front + along] >= palette.first_opaque,
    )
    third = blocks[front + across + along] >= palette.first_opaque or (first and second)
    sums[_OCCLUSION] += share * (int(first) + int(second) + int(third))


@inline
def _place_on_face(models: Models, face: int, attributes: int, corner: int) -> tuple[float, float, bool]:
    """How far right and down a cube's face a vertex is, and whether it lies in that face or behind it."""
    direction = face >> 4 & 7
    if face >> MODEL_SHIFT:
        start = load_row(_CORNERS[direction], 0)
        right, down = (
            minus(load_row(_CORNERS[direction], 1), start),
            minus(load_row(_CORNERS[direction], 3), start),
        )
        offset = minus(corner_of(models, (face >> MODEL_SHIFT) - 1, corner), start)
        is_on_face = dot(offset, cross(down, right)) > -1e-3
        return min(max(dot(offset, right), 0.0), 1.0), min(max(dot(offset, down), 0.0), 1.0), is_on_face
    u, v = uv_of(attributes)
    if direction == QUARTER:
        return 1.0 * (u - (face >> 16 & 1)), 1.0 * (v - (face >> 17 & 1)), True
    return u / 2, v / 2, True


@inline
def _color_word(sums: Floats) -> int:
    color = max(sums[_RED], sums[_GREEN], sums[_BLUE])
    if color == 0:
        return _ALL_PLAIN
    word = 0
    for channel in range(4):
        word |= int(127 * sums[_RED + channel] / (color + sums[_PLAIN]) + 0.5) << 7 * channel
    return word


@inner
def _shade_quads(
    palette: Palette, blocks: Blocks, room: Room, out: Vertices, extras: Words, quads: tuple[int, int]
) -> tuple[int, bool]:
    """Returns a hash of them, and whether any needs its extras."""
    models, sums, digest, needs_extras = palette.models, room.sums, 0, False
    for vertex in range(4 * quads[0], 4 * quads[1]):
        face, attributes = out.faces[vertex >> 2], out.attributes[vertex]
        own, model, direction = block_of(face), (face >> MODEL_SHIFT) - 1, face >> 4 & 7
        front, right, down = front_of(face)
        u, v, is_on_face = _place_on_face(models, face, attributes, vertex & 3)
        is_closed = models.blocks[blocks[front], CLOSED] >> OPPOSITE[_FACES[direction, 0]] & 1
        if is_closed or not (is_on_face and room.light[front]):
            front, right, down = own, right * (model >= 0), down * (model >= 0)
        for item in range(len(sums)):
            sums[item] = 0
        for corner in range(4):
            share = (u if corner & 1 else 1 - u) * (v if corner & 2 else 1 - v)
            if share > 0:
                sideways, lengthways = _FACES[direction, 1], _FACES[direction, 2]
                across = (right, sideways) if corner & 1 else (-right, OPPOSITE[sideways])
                along = (down, lengthways) if corner & 2 else (-down, OPPOSITE[lengthways])
                _add_corner(palette, blocks, room, front, (across[0], across[1], along[0], along[1]), share)
        glow = max(sums[_GLOW], palette.glow[blocks[own]])
        light = int(PER_LEVEL * sums[_SKY] + 0.5) | int(PER_LEVEL * glow + 0.5) << GLOW_SHIFT
        out.attributes[vertex] |= light << LIGHT_SHIFT
        occlusion, tint = 1.0 * (attributes >> DETAIL_SHIFT & 3), 0xFFFFFF
        u, v = uv_of(attributes)[0] / 2, uv_of(attributes)[1] / 2
        if model >= 0:
            u, v = 1.0 * models.vertices[model, vertex & 3, 3], 1.0 * models.vertices[model, vertex & 3, 4]
            occlusion = sums[_OCCLUSION]
        if attributes & TINTED:
            parts = palette.tints[blocks[own]]
            tint = parts[0] + 0x100 * parts[1] + 0x10000 * parts[2]
        place = int(min(max(2048 * u + 1024.5, 0), 4095)) | int(min(max(2048 * v + 1024.5, 0), 4095)) << 12
        color = _color_word(sums)
        for item, word in enumerate((place | int(8 * occlusion + 0.5) << 24, tint, color)):
            extras[vertex, item] = word | _ORDINARY_FLOAT
        needs_extras |= model >= 0 or attributes & TINTED != 0 or color != _ALL_PLAIN
        # The water round a shape can change with an edit far away, as light can.
        spot = int(
            4096
            * (
                out.positions[3 * vertex]
                + 3 * out.positions[3 * vertex + 1]
                + 7 * out.positions[3 * vertex + 2]
            )
        )
        digest = mixed(digest, light + (color << 16) + (spot << 40))
    return digest, needs_extras


@inner
def _gather_colors(layout: Layout, field: Field, colors: Colors, key: int, room: Room) -> bool:
    """Returns whether any is not plain."""
    for index in range(len(room.red_green)):
        room.red_green[index] = room.blue_plain[index] = 0
    found = 0
    if len(colors[0]):
        gather_light(layout, field, (colors[0], 0), key, room.red_green)
        gather_light(layout, field, (colors[1], 0), key, room.blue_plain)
        for index in range(LID + LID_SIDE**2 * has_lid(layout, key)):
            found |= room.red_green[index] | room.blue_plain[index] & 255
    return found != 0


@kernel
def shade_with_extras(
    layout: Layout,
    light: tuple[Field, Colors],
    palette: Palette,
    chunks: tuple[Keys, Blocks, Ints],
    room: Room,
    written: tuple[Vertices, Words],
    results: tuple[Flags, Flags, Ints],
) -> None:
    """`chunks` is their keys, gathered blocks and numbers of quads by look.

    `results` says which chunks it has shaded, which of their looks need extras, and gives hashes. The first
    must start by saying which have shapes.
    """
    (field, colors), (keys, boxes, quad_counts), (out, extras) = light, chunks, written
    is_shaded, has_extras, digests = results
    end = 0
    for chunk in range(len(keys)):
        first = end
        for look in range(quad_counts.shape[1]):
            end += quad_counts[chunk, look]
        if first == end:
            continue
        for quad in range(first, end):
            is_shaded[chunk] |= out.attributes[4 * quad] & TINTED != 0
        if is_shaded[chunk] or len(colors[0]):
            is_shaded[chunk] |= _gather_colors(layout, field, colors, keys[chunk], room)
        if is_shaded[chunk]:
            gather_light(layout, field, (field.light, CLEAR), keys[chunk], room.light)
            for look in range(quad_counts.shape[1]):
                quads = first, first + quad_counts[chunk, look]
                digest, has_extras[chunk, look] = _shade_quads(
                    palette, boxes[chunk], room, out, extras, quads
                )
                digests[chunk], first = mixed(digests[chunk], digest), quads[1]
