"""Where light begins: sky light that falls straight down, and glowing blocks."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.blocks import AIR, MAX_LIGHT, BlockLibrary, Look
from blocky_planet.blocks.models import BOTTOM, TOP
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME, KEY_Y_MASK, chunk_key, first_cell
from blocky_planet.grid.layout import Layout, shell_floor, shell_side
from blocky_planet.jit.decorators import inline, inner, kernel, unsigned
from blocky_planet.jit.simd import at_least, copy_run, differing, fill_where, leading_zeros, trailing_zeros
from blocky_planet.lighting import field as fields
from blocky_planet.lighting.field import CHUNK_COLUMNS, FIRST_SLOT, GLOW_SHIFT, SKY, VOID, Field
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world.storage.table import MISSING, ChunkTable, find_row

HAS_GLOW, HAS_COLOR, HAS_WALLS = 1, 2, 4


class Optics(NamedTuple):
    """By block id: the levels that falling sky light loses in it and past it, and the block's own light.

    Only ids in the two ranges of `special` shine or have `walls`, and none in `plants` dims. `stack` is room
    for following a column upwards.
    """

    shade: Ints
    dimming: Ints
    glow: Ints
    colors: NDArray[np.uint8]
    walls: Ints
    first_opaque: int
    special: tuple[int, int, int, int]
    plants: tuple[int, int]
    stack: Ints


class Marks(NamedTuple):
    """Flags for each slot of a field, and a copy of the blocks of those that have any."""

    flags: Ints
    ids: Blocks


def new_marks(slots: int) -> Marks:
    return Marks(np.zeros(slots, np.int64), np.empty(slots * CHUNK_VOLUME, np.uint16))


def closed_faces(library: BlockLibrary) -> Ints:
    """By id, a bit for each face of its cell that an opaque shape covers."""
    closed: Ints = library.tables.covers * (library.shaped & (library.look == Look.OPAQUE))
    return closed


def new_optics(library: BlockLibrary) -> Optics:
    shade = library.per_id(
        lambda it: it.block.look == Look.LIQUID or (it.block.material == "plant" and not it.block.plant),
        np.int64,
    )
    first_opaque, glow = library.first_ids[Look.OPAQUE], library.light.astype(np.int64)
    # A shape that shines does so through all of its faces.
    walls = library.derived(closed_faces) * (glow == 0)
    shade[first_opaque:] = shade[walls >> TOP & 1 > 0] = MAX_LIGHT
    dimming = np.where(walls >> BOTTOM & 1, MAX_LIGHT, shade)
    # Two ranges, so that neither takes in stone.
    ids = np.flatnonzero(glow | walls)
    clear, opaque = (part.tolist() or [0] for part in np.split(ids, [ids.searchsorted(first_opaque)]))
    special = clear[0], clear[-1] + bool(clear[0]), opaque[0], opaque[-1] + bool(opaque[0])
    plants = library.first_ids[Look.CUTOUT], library.first_ids[Look.CUTOUT] + int(library.plant.sum())
    stack = np.zeros((64, 4), np.int64)
    return Optics(shade, dimming, glow, library.light_colors, walls, first_opaque, special, plants, stack)


@inner
def _loss_in_shell(layout: Layout, table: ChunkTable, dimming: Ints, raised: Keys, key: int, run: int) -> int:
    """Returns the sky light that a column absorbs between its shell's top and the bottom of a chunk.

    It looks upwards, so under ground it ends at once. Over the terrain it visits only `raised` chunks.
    """
    loss = 0
    while loss < MAX_LIGHT:
        if first_cell(layout, key)[3] >= table.top:
            index = fields.count_before(raised, key)
            if index == len(raised) or raised[index] & ~KEY_Y_MASK != key & ~KEY_Y_MASK:
                break
            key = raised[index]
        _, shell, _, floor, _ = first_cell(layout, key)
        if floor >= shell_side(layout, shell):
            break
        row = find_row(layout, table, key)
        if row == MISSING:
            return MAX_LIGHT
        if row != AIR:
            for y in range(min(CHUNK, shell_side(layout, shell) - floor)):
                loss += dimming[table.pool[row, run + y]]
        key += 1
    return loss


@inner
def _sky_over(layout: Layout, table: ChunkTable, optics: Optics, raised: Keys, key: int, column: int) -> int:
    """The sky light that falls on a chunk's column. Of four columns in the next shell, the best counts."""
    sector, own_shell, first_x, _, first_z = first_cell(layout, key)
    stack, depth, best = optics.stack, 1, 0
    stack[0, 0], stack[0, 1] = own_shell, MAX_LIGHT
    stack[0, 2], stack[0, 3] = first_x + (column >> 4 & 15), first_z + (column & 15)
    while depth:
        depth -= 1
        shell, level, x, z = stack[depth, 0], stack[depth, 1], stack[depth, 2], stack[depth, 3]
        if level <= best:
            continue
        start = key + 1 if shell == own_shell else chunk_key(sector, shell, x >> 4, 0, z >> 4)
        level -= _loss_in_shell(layout, table, optics.dimming, raised, start, (x & 15) << 8 | (z & 15) << 4)
        if shell + 1 == layout.shell_count or (
            shell_floor(layout, shell + 1) >= table.top and not len(raised)
        ):
            best = max(best, level)
        elif level > best:
            for part in range(4):
                stack[depth, 0], stack[depth, 1] = shell + 1, level
                stack[depth, 2], stack[depth, 3] = 2 * x + (part >> 1), 2 * z + (part & 1)
                depth += 1
    return best


@inner
def _let_fall(blocks: Blocks, optics: Optics, field: Field, slot: int) -> None:
    """Lights a chunk's columns from their tops, and notes those that this leaves short of full sky light."""
    whole, dimmed, dimmed_from = (1 << field.links[slot, fields.SIZE_Y]) - 1, -1, 0
    for column in range(slot * CHUNK_COLUMNS, (slot + 1) * CHUNK_COLUMNS):
        run, clear = (column & 255) * CHUNK, int(field.clear[unsigned(column)])
        level, stop = int(field.fallen[unsigned(column)]), 64 - leading_zeros(whole & ~clear)
        exposed = whole >> stop << stop
        fill_where(field.light, column * CHUNK, exposed, level)
        plants = at_least(blocks, run, optics.plants[0]) & ~at_least(blocks, run, optics.plants[1])
        if at_least(blocks, run, AIR + 1) & ~plants & exposed and level:
            # In the sea, most columns are like the last.
            if level == dimmed_from and not differing(blocks, run, blocks, (dimmed & 255) * CHUNK):
                copy_run(field.light, dimmed * CHUNK, field.light, column * CHUNK)
                field.fallen[unsigned(column)] = field.fallen[unsigned(dimmed)]
                field.starts[unsigned(column)] = field.starts[unsigned(dimmed)]
                continue
            dimmed, dimmed_from = column, level
            for y in range(63 - leading_zeros(whole), stop - 1, -1):
                block = unsigned(blocks[unsigned(run + y)])
                field.light[unsigned(column * CHUNK + y)] = max(level - optics.shade[block], 0)
                level = max(level - optics.dimming[block], 0)
        field.fallen[unsigned(column)] = level * (stop == 0)
        field.starts[unsigned(column)] = fields.SHORT * (clear != exposed * (level == MAX_LIGHT))


@inner
def _fill_plain(field: Field, slot: int, clear: int, level: int) -> None:
    """Lights a chunk that is all rock, or all air under the open sky."""
    first = slot * CHUNK_COLUMNS
    for index in range(CHUNK_VOLUME):
        field.light[unsigned(first * CHUNK + index)] = level
    for index in range(CHUNK_COLUMNS):
        column = unsigned(first + index)
        field.clear[column], field.fallen[column], field.starts[column] = clear, level, fields.SETTLED


@inner
def _has_open_sky(layout: Layout, table: ChunkTable, raised: Keys, key: int) -> bool:
    """Whether a glance at whole chunks shows nothing but air over this one. Most of the surface is so."""
    sector, shell, x, floor, z = first_cell(layout, key)
    side, last_shell = shell_side(layout, shell), layout.shell_count - 1
    if shell + 1 < last_shell or (shell < last_shell and side < table.top):
        return False
    over = key + 1
    for _ in range(floor + CHUNK, min(table.top, side), CHUNK):
        if find_row(layout, table, over) != AIR:
            return False
        over += 1
    for part in range(5 if shell < last_shell else 1):
        if part:
            over = chunk_key(sector, shell + 1, (x >> 3) + (part & 1), 0, (z >> 3) + (part >> 1 & 1))
        index = fields.count_before(raised, over)
        if index < len(raised) and raised[index] & ~KEY_Y_MASK == over & ~KEY_Y_MASK:
            return False
    return True


@inner
def _find_sky(
    layout: Layout, table: ChunkTable, optics: Optics, raised: Keys, field: Field, slot: int
) -> None:
    """Puts into `fallen`, for the time being, the sky light that reaches the top of each column."""
    links, key, first = field.links, field.keys[slot - FIRST_SLOT], slot * CHUNK_COLUMNS
    over, top = links[slot, fields.OVER], links[slot, fields.SIZE_Y] - 1
    has_clear_top = 0
    for index in range(CHUNK_COLUMNS):
        has_clear_top |= field.clear[unsigned(first + index)] >> top
    if over == VOID and has_clear_top and _has_open_sky(layout, table, raised, key):
        over = SKY * CHUNK_COLUMNS
    elif has_clear_top and (over == VOID or links[slot, fields.FINER]):
        for column in range(first, first + CHUNK_COLUMNS):
            level = 0
            for which in range(fields.count_over(links, column) if field.clear[column] >> top else 0):
                other = fields.column_over(links, column, which)
                if other >> 8 == VOID:
                    level = _sky_over(layout, table, optics, raised, key, column)
                    break
                level = max(level, int(field.fallen[other]))
            field.fallen[column] = level
        return
    for index in range(CHUNK_COLUMNS):
        field.fallen[unsigned(first + index)] = field.fallen[unsigned(over + index)]


@inline
def _special_blocks(blocks: Blocks, run: int, special: tuple[int, int, int, int]) -> int:
    clear = at_least(blocks, run, special[0]) ^ at_least(blocks, run, special[1])
    return clear | at_least(blocks, run, special[2]) ^ at_least(blocks, run, special[3])


@inner
def _note_special(blocks: Blocks, optics: Optics, field: Field, marks: Marks, slot: int) -> None:
    """Lights the blocks that glow, and marks the chunk for the passes that follow."""
    (size_x, size_y, size_z), flags = fields.size_of(field.links, slot), 0
    for x in range(size_x):
        for run in range(x * CHUNK_COLUMNS, x * CHUNK_COLUMNS + size_z * CHUNK, CHUNK):
            special = _special_blocks(blocks, run, optics.special) & (1 << size_y) - 1
            while special:
                index = run + trailing_zeros(special)
                special &= special - 1
                block = blocks[index]
                flags |= HAS_WALLS * (optics.walls[block] != 0)
                if optics.glow[block]:
                    field.light[slot * CHUNK_VOLUME + index] |= optics.glow[block] << GLOW_SHIFT
                    field.starts[slot * CHUNK_COLUMNS + (index >> 4)] = fields.GLOWING
                    color = optics.colors[block, 0] | optics.colors[block, 1] | optics.colors[block, 2]
                    flags |= HAS_GLOW | HAS_COLOR * (color != 0)
    marks.flags[slot] = flags
    for run in range(0, CHUNK_VOLUME if flags else 0, CHUNK):
        copy_run(blocks, run, marks.ids, slot * CHUNK_VOLUME + run)


@inline
def _is_all_sky(field: Field, slot: int) -> bool:
    shade = 0
    for index in range(CHUNK_COLUMNS):
        shade |= field.fallen[unsigned(slot * CHUNK_COLUMNS + index)] ^ MAX_LIGHT
    return shade == 0


@kernel
def seed_chunks(
    layout: Layout,
    table: ChunkTable,
    optics: Optics,
    raised: Keys,
    out: tuple[Field, Marks],
    chunks: tuple[int, int],
) -> None:
    """Gives a range of the field's chunks their sources, and marks the columns that may gain more.

    Call it for later ranges first: a chunk's key is lower than those of the chunks over it.
    """
    field, marks = out
    for slot in range(FIRST_SLOT + chunks[1] - 1, FIRST_SLOT + chunks[0] - 1, -1):
        marks.flags[slot] = 0
        row = find_row(layout, table, field.keys[slot - FIRST_SLOT])
        blocks, first = table.pool[optics.first_opaque if row == MISSING else row], slot * CHUNK_COLUMNS
        size_x, size_y, size_z = fields.size_of(field.links, slot)
        if optics.first_opaque <= row < table.uniform_rows and not optics.glow[row]:
            _fill_plain(field, slot, 0, 0)
            continue
        special = 0
        for index in range(CHUNK_COLUMNS):
            run, whole = index * CHUNK, ((1 << size_y) - 1) * ((index >> 4 < size_x) & (index & 15 < size_z))
            field.clear[unsigned(first + index)] = whole & ~at_least(blocks, run, optics.first_opaque)
            special |= _special_blocks(blocks, run, optics.special)
        _find_sky(layout, table, optics, raised, field, slot)
        if row == AIR and size_x * size_y * size_z == CHUNK_VOLUME and _is_all_sky(field, slot):
            _fill_plain(field, slot, (1 << CHUNK) - 1, MAX_LIGHT)
            continue
        _let_fall(blocks, optics, field, slot)
        if special:
            _note_special(blocks, optics, field, marks, slot)
