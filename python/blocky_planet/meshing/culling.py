"""Decides which faces show, for a whole column of 16 blocks at a time."""

from blocky_planet.blocks import FULL_WATER, Look
from blocky_planet.grid.chunks import CHUNK
from blocky_planet.jit.decorators import inline, inner, unsigned
from blocky_planet.jit.simd import at_least, differing, trailing_zeros
from blocky_planet.meshing.gather import PADDED
from blocky_planet.util.arrays import Blocks, Ints

# The first id of each look, and then those of the shapes and of the cut-out cubes, which follow the plants.
FirstIds = tuple[int, int, int, int, int, int]
FIRST_SHAPE, FIRST_CUTOUT_CUBE = 4, 5

LIQUID, BLENDED, CUTOUT, OPAQUE = map(int, Look)
COLUMNS = PADDED * PADDED
# From a column to the one that its side faces look at: +z, +x, -z and -x. Each is to the right of the last.
SIDE_STEPS = (1, PADDED, -1, -PADDED)


@inline
def blocks_with_look(box: Blocks, run: int, first_ids: FirstIds, look: int) -> int:
    denser = at_least(box, run, first_ids[look + 1]) if look < OPAQUE else 0
    return at_least(box, run, first_ids[look]) & ~denser


@inline
def cubes_with_look(box: Blocks, run: int, first_ids: FirstIds, look: int) -> int:
    blocks = blocks_with_look(box, run, first_ids, look)
    return blocks & at_least(box, run, first_ids[FIRST_CUTOUT_CUBE]) if look == CUTOUT else blocks


@inline
def has_gap(levels: Ints, block: int, over: int) -> bool:
    """Whether a block is water that falls short of the one over it, which then cannot hide its top."""
    return bool(0 < levels[block] < FULL_WATER and not levels[over])


@inline
def uncovered(box: Blocks, run: int, facing: int, first_ids: FirstIds, look: int) -> int:
    """The blocks of a run whose faces the facing run leaves in view.

    An opaque block hides any face, and every block hides those of its own kind. Liquid also has no face
    against liquid or blended blocks, where two blended faces would fight.
    """
    hidden = at_least(box, facing, first_ids[OPAQUE])
    if look == LIQUID:
        hidden |= at_least(box, facing, first_ids[LIQUID]) & ~at_least(box, facing, first_ids[CUTOUT])
    return differing(box, run, box, facing) & ~hidden


@inner
def find_opaque(box: Blocks, first_ids: FirstIds, opaque: Ints) -> int:
    """Fills opaque[column] with a bit for each of its 18 blocks. Returns a bit for each look worth a pass."""
    any_opaque, all_opaque = 0, -1
    liquid = blended = cutout = 0
    for column in range(COLUMNS):
        run = column * PADDED
        mask = at_least(box, run, first_ids[OPAQUE]) | at_least(box, run + 2, first_ids[OPAQUE]) << 2
        opaque[unsigned(column)] = mask
        any_opaque |= mask
        all_opaque &= mask
        if at_least(box, run + 1, first_ids[LIQUID]) & ~(mask >> 1):
            liquid |= blocks_with_look(box, run + 1, first_ids, LIQUID)
            blended |= blocks_with_look(box, run + 1, first_ids, BLENDED)
            cutout |= blocks_with_look(box, run + 1, first_ids, CUTOUT)
    mixed = any_opaque != 0 and all_opaque != (1 << PADDED) - 1
    return (liquid != 0) << LIQUID | (blended != 0) << BLENDED | (cutout != 0) << CUTOUT | mixed << OPAQUE


@inner
def cull_opaque(opaque: Ints, size_y: int, sides: Ints, flats: Ints) -> None:
    """Gives each column 16 bits for each of its four sides, and 16 each for its tops and bottoms.

    The loop has no branch and runs over the padding too, so that it vectorises.
    """
    for index in range(COLUMNS - 2 * PADDED):
        column = index + PADDED
        mask = opaque[unsigned(column)]
        blocks = mask >> 1 & (1 << size_y) - 1
        faces = 0
        for side in range(4):
            faces |= (blocks & ~(opaque[unsigned(column + SIDE_STEPS[side])] >> 1)) << CHUNK * side
        sides[unsigned(column)] = faces
        flats[unsigned(column)] = blocks & ~(mask >> 2) | (blocks & ~mask) << CHUNK


@inner
def cull_see_through(
    box: Blocks, first_ids: FirstIds, levels: Ints, look: int, size_y: int, sides: Ints, flats: Ints
) -> None:
    """Does the work of `cull_opaque` for the blocks of another look."""
    for column in range(PADDED, COLUMNS - PADDED):
        run = column * PADDED + 1
        blocks = cubes_with_look(box, run, first_ids, look) & (1 << size_y) - 1
        side_faces = flat_faces = 0
        if blocks:
            for side in range(4):
                facing = run + SIDE_STEPS[side] * PADDED
                side_faces |= (blocks & uncovered(box, run, facing, first_ids, look)) << CHUNK * side
            flat_faces = blocks & uncovered(box, run, run + 1, first_ids, look)
            covered = blocks & ~flat_faces & differing(box, run, box, run + 1) if look == LIQUID else 0
            while covered:
                y = trailing_zeros(covered)
                covered &= covered - 1
                flat_faces |= has_gap(levels, box[run + y], box[run + y + 1]) << y
            flat_faces |= (blocks & uncovered(box, run, run - 1, first_ids, look)) << CHUNK
        sides[unsigned(column)], flats[unsigned(column)] = side_faces, flat_faces
