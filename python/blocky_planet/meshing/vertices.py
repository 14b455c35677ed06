"""The bytes of a vertex, in the layout of a Godot surface with positions, COLOR and a one-float CUSTOM0.

A position is three float32. The attributes are one little-endian 64-bit word:

    bytes 0 to 2   the normal, from -1 at 0 to 1 at 255
    byte 3         occlusion (0 to 3), u and v in half blocks (0 to 2), and the texture's turns: two bits each
    bytes 4 and 5  sky light and block light, from level 0 at 0 to level 15 at 255
    bytes 6 and 7  the texture layer, plus 0x800 if its block has a tint, plus 0x4000

The upper four bytes reach the shader as the bits of one float, because the Compatibility renderer passes on
only the first byte of an RGBA8 attribute. The 0x4000 keeps it an ordinary number, which no driver alters.

A surface that has shapes, tints or coloured light has a CUSTOM0 of four floats. The three extra words are
kept ordinary numbers by their bit 30:

    word 0   u and v in 12 bits each, from -0.5 in steps of 1/2048, and 5 bits of occlusion in eighths
    word 1   the tint's red, green and blue, in bytes of sRGB
    word 2   the shares of red, green, blue and plain lamplight in the block light, in 7 bits each

A quad is four vertices, clockwise, split from its first to its third. Starting at another corner turns
that split, so all meshes can share one index buffer.
"""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import BlockLibrary
from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, unsigned
from blocky_planet.meshing.gather import PADDED
from blocky_planet.util.arrays import Floats32, Ints

NORMAL_BITS = 0xFFFFFF
DETAIL_SHIFT = 24
HALF_U = 1 << DETAIL_SHIFT + 2
HALF_V = 1 << DETAIL_SHIFT + 4
LIGHT_SHIFT = 32
_LAYER_SHIFT, _ORDINARY_FLOAT = 48, 0x4000
TINTED = 0x800 << _LAYER_SHIFT


class Vertices(NamedTuple):
    """The buffers that the mesher fills with a chunk's vertices."""

    positions: Floats32
    attributes: Ints
    faces: Ints


# Each quad notes its face, for the passes that follow: column << 7 | direction << 4 | y.
# Directions 0 to 3 are the sides. A QUARTER of a top on a seam has its x and z (0 or 1) in bits 16 and 17.
TOP, BOTTOM, QUARTER, SHEET = range(4, 8)
# A model's quad has its number, plus 1, from this bit on.
MODEL_SHIFT = 18
# The (x, y, z) of each direction's corners, clockwise from the top left.
FACE_CORNERS = np.array(
    [
        [(0, 1, 1), (1, 1, 1), (1, 0, 1), (0, 0, 1)],
        [(1, 1, 1), (1, 1, 0), (1, 0, 0), (1, 0, 1)],
        [(1, 1, 0), (0, 1, 0), (0, 0, 0), (1, 0, 0)],
        [(0, 1, 0), (0, 1, 1), (0, 0, 1), (0, 0, 0)],
        [(0, 1, 0), (1, 1, 0), (1, 1, 1), (0, 1, 1)],
        [(1, 0, 0), (0, 0, 0), (0, 0, 1), (1, 0, 1)],
    ]
)

# Clockwise from the top left: how far right and how far down each corner of a face is.
CORNERS = ((0, 0), (1, 0), (1, 1), (0, 1))
# A ring has a bit for each opaque block of the 3 x 3 in front of a face: left to right, bottom to top.
RINGS = 512


def _occlusion(ring: int, right: int, down: int) -> int:
    beside, level, diagonal = (
        ring >> bit & 1 for bit in (6 * right + 1, 5 - 2 * down, 6 * right + 2 - 2 * down)
    )
    return beside + level + (diagonal | beside & level)


def _shading_tables() -> tuple[Ints, Ints]:
    """For each ring: 1 if its quad starts a corner later, and byte 3 of that quad's four vertices.

    The split then runs between the lighter corners. A second set of rings, from RINGS on, is never turned.
    """
    turns, details = [], []
    for ring in range(2 * RINGS):
        occlusions = [_occlusion(ring, *corner) for corner in CORNERS]
        turns.append(ring < RINGS and occlusions[0] + occlusions[2] > occlusions[1] + occlusions[3])
        for corner in range(turns[-1] - 4, turns[-1]):
            right, down = CORNERS[corner]
            details.append(occlusions[corner] << DETAIL_SHIFT | 2 * right * HALF_U | 2 * down * HALF_V)
    return np.array(turns, np.int64), np.array(details, np.int64)


TURNS, DETAILS = _shading_tables()


@inline
def pack_normal(normal: Triple) -> int:
    x, y, z = (
        np.int32(normal[0] * 127.49 + 128),
        np.int32(normal[1] * 127.49 + 128),
        np.int32(normal[2] * 127.49 + 128),
    )
    return int(x | y << 8 | z << 16)


def texture_words(layers: Ints, turns: Ints | int, is_tinted: Ints | int) -> Ints:
    return (layers | _ORDINARY_FLOAT) << _LAYER_SHIFT | turns << DETAIL_SHIFT + 6 | is_tinted * TINTED


def face_words_of(library: BlockLibrary) -> Ints:
    """[id, direction] is the bits that a cube's face takes from its block."""
    faces, is_tinted = library.tables.cube_faces, library.per_id(lambda it: it.is_tinted, np.int64)
    return texture_words(faces[..., 0], faces[..., 1], is_tinted[:, None])


@inline
def pack_texture(face_words: Ints, block: int, direction: int) -> int:
    return int(face_words[unsigned(block), unsigned(direction)])


@inline
def block_of(face: int) -> int:
    """The index in its box of the block that a quad belongs to."""
    return (face >> 7 & 511) * PADDED + (face & 15) + 1


@inline
def uv_of(attributes: int) -> tuple[int, int]:
    return attributes >> DETAIL_SHIFT + 2 & 3, attributes >> DETAIL_SHIFT + 4 & 3


@inline
def mean_normal(first: int, second: int) -> int:
    """Averages all three bytes at once."""
    return (first & second) + (((first ^ second) & 0xFEFEFE) >> 1)


@inline
def write_vertex(out: Vertices, vertex: int, position: Triple, attributes: int) -> None:
    for axis in range(3):
        out.positions[unsigned(3 * vertex + axis)] = position[axis]
    out.attributes[unsigned(vertex)] = attributes
