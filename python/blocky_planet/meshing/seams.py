"""The faces of a shell's top layer, cut to meet the four times as many blocks above them.

The finer shell's extra vertices are on the sphere, not on the coarse block's straight edge. So a top
becomes up to four quads, and a side gains a fifth vertex. That leaves no gap and no T-junction.
"""

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import corner_direction
from blocky_planet.grid.chunks import chunk_origin, chunk_size, first_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inner
from blocky_planet.meshing.culling import OPAQUE, FirstIds, cubes_with_look, has_gap, uncovered
from blocky_planet.meshing.gather import LID, LID_SIDE, PADDED
from blocky_planet.meshing.vertices import (
    CORNERS,
    DETAIL_SHIFT,
    DETAILS,
    HALF_U,
    HALF_V,
    QUARTER,
    TOP,
    TURNS,
    Vertices,
    pack_normal,
    pack_texture,
    write_vertex,
)
from blocky_planet.util.arrays import Blocks, Ints
from blocky_planet.util.vec3 import plus, scaled

_OCCLUSION = 3 << DETAIL_SHIFT


@inner
def _seam_vertex(layout: Layout, key: int, fine_x: int, fine_z: int) -> tuple[Triple, Triple]:
    """The position and the up direction of a corner of the finer grid on top of a chunk."""
    sector, shell, x, floor, z = first_cell(layout, key)
    up = corner_direction(layout, sector, shell + 1, 2 * x + fine_x, 2 * z + fine_z)
    return plus(scaled(up, 1.0 * (floor + chunk_size(layout, key)[1])), chunk_origin(layout, key), -1.0), up


@inner
def _copy_vertex(out: Vertices, source: int, target: int) -> None:
    position = out.positions[3 * source], out.positions[3 * source + 1], out.positions[3 * source + 2]
    write_vertex(out, target, position, out.attributes[source])


@inner
def split_side(layout: Layout, key: int, fine_x: int, fine_z: int, out: Vertices, quad: int) -> None:
    """Adds a vertex in the middle of an unturned quad's top edge, making the next quad a triangle."""
    top_left, top_right, bottom_right, triangle = 4 * quad, 4 * quad + 1, 4 * quad + 2, 4 * quad + 4
    left, right = out.attributes[top_left], out.attributes[top_right]
    occlusion = ((left & _OCCLUSION) + (right & _OCCLUSION)) >> 1 & _OCCLUSION
    write_vertex(
        out, triangle, _seam_vertex(layout, key, fine_x, fine_z)[0], left & ~_OCCLUSION | occlusion | HALF_U
    )
    _copy_vertex(out, top_right, triangle + 1)
    _copy_vertex(out, bottom_right, triangle + 2)
    _copy_vertex(out, bottom_right, triangle + 3)
    _copy_vertex(out, triangle, top_right)
    out.faces[quad + 1] = out.faces[quad]


@inner
def write_split_tops(
    layout: Layout,
    key: int,
    box: Blocks,
    library: tuple[FirstIds, Ints, Ints],
    look: int,
    out: Vertices,
    quad: int,
) -> int:
    """Writes the quarter of a top under each lid block that leaves it in view. Returns the next free quad."""
    first_ids, face_words, water_levels = library
    size_x, size_y, size_z = chunk_size(layout, key)
    for x in range(2 * size_x):
        for z in range(2 * size_z):
            block = (((x >> 1) + 1) * PADDED + (z >> 1) + 1) * PADDED + size_y
            over = LID + (x + 1) * LID_SIDE + z + 1
            if not cubes_with_look(box, block, first_ids, look) & 1:
                continue
            if not (
                uncovered(box, block, over, first_ids, look) & 1
                or has_gap(water_levels, box[block], box[over])
            ):
                continue
            ring = 0
            for bit in range(9):
                ring |= (box[over + (bit // 3 - 1) * LID_SIDE + 1 - bit % 3] >= first_ids[OPAQUE]) << bit
            texture = pack_texture(face_words, box[block], TOP)
            for vertex in range(4):
                right, down = CORNERS[vertex + TURNS[ring] & 3]
                position, up = _seam_vertex(layout, key, x + right, z + down)
                uv = ((x & 1) + right) * HALF_U | ((z & 1) + down) * HALF_V
                occlusion = DETAILS[4 * ring + vertex] & _OCCLUSION
                write_vertex(out, 4 * quad + vertex, position, pack_normal(up) | occlusion | uv | texture)
            out.faces[quad] = (x & 1) << 16 | (z & 1) << 17 | block // PADDED << 7 | QUARTER << 4 | size_y - 1
            quad += 1
    return quad
