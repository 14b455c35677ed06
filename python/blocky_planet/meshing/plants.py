"""Plants: two sheets that cross between a block's opposite edges, each drawn from both sides."""

import numpy as np

from blocky_planet.jit.decorators import inner
from blocky_planet.jit.simd import at_least, store_along, store_merged, trailing_zeros
from blocky_planet.meshing.culling import CUTOUT, FIRST_SHAPE, FirstIds
from blocky_planet.meshing.gather import PADDED
from blocky_planet.meshing.vertices import (
    CORNERS,
    DETAILS,
    SHEET,
    Vertices,
    mean_normal,
    pack_texture,
)
from blocky_planet.util.arrays import Blocks, Floats32, Ints

# From a column to the edges on the left and the right of each quad.
_SHEET_EDGES = np.array([(0, PADDED + 1), (PADDED + 1, 0), (1, PADDED), (PADDED, 1)])


@inner
def write_plants(
    box: Blocks,
    size: tuple[int, int, int],
    library: tuple[FirstIds, Ints],
    frame: tuple[Floats32, Ints],
    out: Vertices,
    quad: int,
) -> int:
    """Returns the next free quad. `frame` is the scratch's edges and up normals."""
    first_ids, face_words = library
    edges, up_normals = frame
    for x in range(1, size[0] + 1):
        for column in range(x * PADDED + 1, x * PADDED + size[2] + 1):
            run = column * PADDED + 1
            plants = at_least(box, run, first_ids[CUTOUT]) & ~at_least(box, run, first_ids[FIRST_SHAPE])
            plants &= (1 << size[1]) - 1
            while plants:
                y = trailing_zeros(plants)
                plants &= plants - 1
                up = mean_normal(up_normals[column], up_normals[column + PADDED + 1])
                attributes = up | pack_texture(face_words, box[run + y], 0)
                for sheet in range(4):
                    for vertex in range(4):
                        right, down = CORNERS[vertex]
                        edge, height = 8 * (column + _SHEET_EDGES[sheet, right]), np.float32(y + 1 - down)
                        store_along(edges, edge, height, out.positions, 12 * quad + 3 * vertex)
                    store_merged(DETAILS, 0, attributes, out.attributes, 4 * quad)
                    out.faces[quad] = column << 7 | SHEET << 4 | y
                    quad += 1
    return quad
