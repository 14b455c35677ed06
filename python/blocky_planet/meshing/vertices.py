"""The bytes of a vertex, in the layout of a Godot surface with positions, COLOR and an RGBA8 CUSTOM0.

A position is three float32. The attributes are one little-endian 64-bit word:

    bytes 0 to 2   the normal, from -1 at 0 to 1 at 255
    byte 3         occlusion (0 to 3), then u and v in half blocks (0 to 2): two bits each
    bytes 4 and 5  the texture layer
    bytes 6 and 7  sky light and block light

A quad is four vertices, clockwise, split from its first to its third. Starting at another corner turns
that split, so all meshes can share one index buffer.
"""

from typing import NamedTuple

import numpy as np

from blocky_planet.arrays import Floats32, Ints
from blocky_planet.checks import Triple
from blocky_planet.jit import inline, unsigned

NORMAL_BITS = 0xFFFFFF
DETAIL_SHIFT = 24
HALF_U = 1 << DETAIL_SHIFT + 2
SIDE_TEXTURE, TOP_TEXTURE, BOTTOM_TEXTURE = range(3)
_FULL_SKY_LIGHT = 0xFF << 48


class Vertices(NamedTuple):
    positions: Floats32
    attributes: Ints


def _shade(ring: int) -> int:
    """Byte 3 of the corners, clockwise from the top left, and above those whether to turn the split.

    `ring` has a bit for each opaque block of the 3 x 3 in front of the face: left to right, bottom to top.
    """
    details, occlusions = 0, []
    for corner, (u, v) in enumerate([(0, 0), (2, 0), (2, 2), (0, 2)]):
        beside, level, diagonal = (ring >> bit & 1 for bit in (3 * u + 1, 5 - v, 3 * u + 2 - v))
        occlusions.append(beside + level + (diagonal | beside & level))
        details |= (occlusions[-1] | u << 2 | v << 4) << 8 * corner
    return details | (occlusions[0] + occlusions[2] > occlusions[1] + occlusions[3]) << 32


SHADES = np.array([_shade(ring) for ring in range(512)], np.int64)


@inline
def pack_normal(normal: Triple) -> int:
    x, y, z = (
        np.int32(normal[0] * 127.49 + 128),
        np.int32(normal[1] * 127.49 + 128),
        np.int32(normal[2] * 127.49 + 128),
    )
    return int(x | y << 8 | z << 16)


@inline
def pack_texture(texture_layers: Ints, block: int, texture: int) -> int:
    return int(texture_layers[unsigned(block), unsigned(texture)] << 32 | _FULL_SKY_LIGHT)


@inline
def corner_detail(shade: int, corner: int) -> int:
    return (shade >> 8 * corner & 0xFF) << DETAIL_SHIFT


@inline
def write_vertex(out: Vertices, vertex: int, position: Triple, attributes: int) -> None:
    for axis in range(3):
        out.positions[unsigned(3 * vertex + axis)] = position[axis]
    out.attributes[unsigned(vertex)] = attributes
