"""Writes light into finished quads. A vertex gets the mean of the clear blocks that touch its front."""

import numpy as np

from blocky_planet.blocks import MAX_LIGHT
from blocky_planet.grid.chunks import CHUNK, chunk_size, first_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inline, inner, kernel, unsigned
from blocky_planet.jit.simd import copy_where, store_merged
from blocky_planet.lighting import field as fields
from blocky_planet.lighting.field import CHUNK_COLUMNS, GLOW_SHIFT, Field
from blocky_planet.meshing.culling import SIDE_STEPS
from blocky_planet.meshing.gather import LID, LID_SIDE, PADDED, has_lid
from blocky_planet.meshing.vertices import FACE_CORNERS, LIGHT_SHIFT, QUARTER, Vertices, block_of, uv_of
from blocky_planet.util.arrays import Blocks, Flags, Ints, Keys

# In a box of light, a clear block has this bit and any other is 0. Adding up four levels leaves the bit's
# place free, so one sum gives both kinds of light and how many blocks they came from.
CLEAR = 0x40
_COUNT = 3 * CLEAR
PER_LEVEL = 255 // MAX_LIGHT
_MEANS = np.array(
    [min(round(PER_LEVEL * (total % CLEAR) / (1 + total // CLEAR)), 255) for total in range(256)], np.int64
)
_FACES = FACE_CORNERS @ (PADDED * PADDED, 1, PADDED)
# For each direction, the steps in a box to the front of a face, to its right and down it.
_STEPS = np.array(
    [
        *zip(
            [*(step * PADDED for step in SIDE_STEPS), 1, -1],
            _FACES[:, 1] - _FACES[:, 0],
            _FACES[:, 3] - _FACES[:, 0],
            strict=True,
        ),
        (0, LID_SIDE, 1),
        (0, 0, 0),
    ]
)


@inline
def _marked(field: Field, source: tuple[Blocks, int], column: int, y: int) -> int:
    clear = field.clear[unsigned(column)] >> y & 1
    return int(clear * (source[0][unsigned(column * CHUNK + y)] | source[1]))


@inner
def gather_light(layout: Layout, field: Field, source: tuple[Blocks, int], key: int, box: Blocks) -> None:
    """Fills a box, in the layout of the blocks' own. `source` is the light, and bits for each clear block."""
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    size_x, size_y, size_z = chunk_size(layout, key)
    links, first = field.links, fields.slot_of(field.keys, key) * CHUNK_COLUMNS
    for x in range(-1, size_x + 1):
        for z in range(-1, size_z + 1):
            if 0 <= x < size_x and 0 <= z < size_z:
                column = first + x * CHUNK + z
            elif 0 <= z < size_z:
                column = links[first >> 8, fields.BESIDE + CHUNK * (x > 0) + z]
            elif 0 <= x < size_x:
                column = links[first >> 8, fields.BESIDE + CHUNK * (2 + (z > 0)) + x]
            else:
                column = fields.column_at(layout, field.keys, sector, shell, first_x + x, floor, first_z + z)
            run = ((x + 1) * PADDED + z + 1) * PADDED
            copy_where(source[0], column * CHUNK, field.clear[unsigned(column)], source[1], box, run + 1)
            under = fields.column_under(links, column), links[unsigned(column >> 8), fields.UNDER_Y]
            box[unsigned(run)] = _marked(field, source, *under)
            over = _marked(field, source, fields.column_over(links, column, 0), 0)
            for which in range(1, fields.count_over(links, column)):
                over = fields.brighter(
                    over, _marked(field, source, fields.column_over(links, column, which), 0)
                )
            box[unsigned(run + size_y + 1)] = over
    if has_lid(layout, key):
        for x in range(2 * size_x + 2):
            for z in range(2 * size_z + 2):
                fine_x, fine_z = 2 * first_x + x - 1, 2 * first_z + z - 1
                column = fields.column_at(
                    layout, field.keys, sector, shell + 1, fine_x, floor + size_y, fine_z
                )
                box[LID + x * LID_SIDE + z] = _marked(field, source, column, 0)


@inline
def _corner_light(box: Blocks, front: int, across: int, along: int, least_glow: int) -> int:
    beside, level = int(box[unsigned(front + across)]), int(box[unsigned(front + along)])
    # No light comes through the crack between two opaque blocks.
    diagonal = int(box[unsigned(front + across + along)]) * (beside + level != 0)
    total = (box[unsigned(front)] & ~CLEAR) + beside + level + diagonal
    glow = _MEANS[unsigned(total >> GLOW_SHIFT | total & _COUNT)]
    return int(_MEANS[unsigned(total & 255)] | max(glow, least_glow) << GLOW_SHIFT)


@inline
def front_of(face: int) -> tuple[int, int, int]:
    """The index in the box of the block in front of a quad, and the steps to its right and down it."""
    column, direction = face >> 7 & 511, face >> 4 & 7
    front, right, down = block_of(face) + _STEPS[direction, 0], _STEPS[direction, 1], _STEPS[direction, 2]
    if direction == QUARTER:
        x, z = 2 * (column // PADDED) - 1 + (face >> 16 & 1), 2 * (column % PADDED) - 1 + (face >> 17)
        front = LID + x * LID_SIDE + z
    return front, right, down


@inline
def mixed(digest: int, value: int) -> int:
    return (digest ^ digest >> 29) * 0x2545F4914F6CDD1D + value


@inline
def _shade_quad(blocks: Blocks, glow: Ints, box: Blocks, out: Vertices, quad: int) -> int:
    """Returns the light of its four corners, 16 bits each."""
    face = out.faces[unsigned(quad)]
    own, direction, half_x, half_z = block_of(face), face >> 4 & 7, face >> 16 & 1, face >> 17
    front, right, down = front_of(face)
    if not box[unsigned(front)]:  # The top of low water, under a roof.
        front, right, down = own, 0, 0
    least_glow = glow[unsigned(blocks[unsigned(own)])] * PER_LEVEL
    # In the open and in the dark, all the clear blocks in front are alike, and there is nothing to smooth.
    lit = dimmest = int(box[unsigned(front)])
    for row in range(-1, 2):
        for place in range(-1, 2):
            other = int(box[unsigned(front + place * right + row * down)])
            lit, dimmest = max(lit, other), min(dimmest, (other - 1 & 0xFFFF) + 1)
    if lit == dimmest:
        light = (lit & MAX_LIGHT) * PER_LEVEL | max((lit >> GLOW_SHIFT) * PER_LEVEL, least_glow) << GLOW_SHIFT
        store_merged(out.attributes, 4 * quad, light << LIGHT_SHIFT, out.attributes, 4 * quad)
        return light * 0x0001_0001_0001_0001
    corners = 0
    for corner in range(4):
        across, along = right if corner & 1 else -right, down if corner & 2 else -down
        corners |= _corner_light(box, front, across, along, least_glow) << 16 * corner
    for vertex in range(4 * quad, 4 * quad + 4):
        u, v = uv_of(out.attributes[unsigned(vertex)])
        if direction == QUARTER:
            u, v = 2 * (u - half_x), 2 * (v - half_z)
        light = corners >> 8 * u + 16 * v & 0xFFFF
        if u == 1:  # The fifth vertex of a side on a seam.
            light = ((corners & 0xFEFE) + (corners >> 16 & 0xFEFE) >> 1) + ((corners | corners >> 16) & 0x101)
        out.attributes[unsigned(vertex)] |= light << LIGHT_SHIFT
    return corners


@kernel
def shade_chunks(
    layout: Layout,
    field: Field,
    glow: Ints,
    chunks: tuple[Keys, Blocks, Ints, Flags],
    box: Blocks,
    out: Vertices,
    digests: Ints,
) -> None:
    """`chunks` is their keys, gathered blocks, numbers of quads, and which are shaded already.

    Each of the others gets a hash of its light.
    """
    keys, boxes, quad_counts, is_shaded = chunks
    first = 0
    for chunk in range(len(keys)):
        if quad_counts[chunk] and not is_shaded[chunk]:
            gather_light(layout, field, (field.light, CLEAR), keys[chunk], box)
            blocks, digest = boxes[chunk], 0
            for quad in range(first, first + quad_counts[chunk]):
                digest = mixed(digest, _shade_quad(blocks, glow, box, out, quad))
            digests[chunk] = digest
        first += quad_counts[chunk]
