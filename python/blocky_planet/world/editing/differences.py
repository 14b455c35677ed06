"""Kernels that compare chunks before and after they were painted."""

from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, chunk_size, first_cell, index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import kernel
from blocky_planet.util.arrays import Blocks, Flags, Ints, Keys
from blocky_planet.world.columns import cell_above, count_above
from blocky_planet.world.storage.table import ChunkTable, read_block

# In a patch, a block that stays as it is.
KEEP = 0xFFFF


@kernel
def compare(
    layout: Layout, bodies: Ints, keys: Keys, before: Blocks, after: Blocks, undo: Blocks, boxes: Ints
) -> tuple[int, bool]:
    """Notes each changed block's old id in `undo`, and the box round them in each chunk.

    Returns how many changed, and whether any is solid in other places now, which is if its `bodies` differ.
    """
    count, reshaped = 0, False
    for chunk in range(len(keys)):
        size_x, size_y, size_z = chunk_size(layout, keys[chunk])
        old, new = before[chunk], after[chunk]
        low_x, low_y, low_z, high_x, high_y, high_z = CHUNK, CHUNK, CHUNK, -1, -1, -1
        variety = 0
        for x in range(size_x):
            for z in range(size_z):
                for y in range(size_y):
                    index = x << 8 | z << 4 | y
                    variety |= new[index] ^ new[0]
                    if old[index] != new[index]:
                        count += 1
                        reshaped |= bodies[old[index]] != bodies[new[index]]
                        undo[chunk, index] = old[index]
                        low_x, low_y, low_z = min(low_x, x), min(low_y, y), min(low_z, z)
                        high_x, high_y, high_z = max(high_x, x), max(high_y, y), max(high_z, z)
        for item, value in enumerate((low_x, low_y, low_z, high_x, high_y, high_z)):
            boxes[chunk, item] = value
        if not variety:
            # Where a shell ends inside the chunk, the unused rest must match for it to take no memory.
            for index in range(CHUNK_VOLUME):
                new[index] = new[0]
    return count, reshaped


@kernel
def find_uprooted(
    layout: Layout,
    table: ChunkTable,
    kinds: tuple[Flags, Flags],
    keys: Keys,
    painted: tuple[Blocks, Blocks],
    found: Ints,
) -> int:
    """Lists the (key, index) of each resting block whose ground is painted away, and counts them."""
    solid, rests = kinds
    before, after = painted
    count = 0
    for chunk in range(len(keys)):
        sector, shell, first_x, floor, first_z = first_cell(layout, keys[chunk])
        size_x, size_y, size_z = chunk_size(layout, keys[chunk])
        old, new = before[chunk], after[chunk]
        for x in range(size_x):
            for z in range(size_z):
                for y in range(size_y):
                    index = x << 8 | z << 4 | y
                    if y + 1 < size_y and not rests[old[index + 1]]:
                        continue
                    if not solid[old[index]] or solid[new[index]] or rests[new[index]]:
                        continue
                    cell = sector, shell, first_x + x, floor + y, first_z + z
                    for which in range(count_above(layout, cell)):
                        above = cell_above(layout, cell, which)
                        if rests[read_block(layout, table, above)]:
                            found[count, 0] = key_of_cell(layout, above)
                            found[count, 1] = index_of_cell(layout, above)
                            count += 1
    return count
