"""Spreads light from its sources, one level weaker at each step.

Each column that may gain light takes it from its neighbours once. Those that did gain then hand it on, until
none gains any more. Levels only rise, so the order does not matter.
"""

from blocky_planet.grid.chunks import CHUNK
from blocky_planet.jit.decorators import inline, inner, kernel, unsigned
from blocky_planet.jit.simd import at_least, brighten, trailing_zeros
from blocky_planet.lighting import field as fields
from blocky_planet.lighting.field import CHUNK_COLUMNS, FIRST_SLOT, GLOW_SHIFT, SKY_BYTE, Field


@inline
def weakened(light: int, step: int) -> int:
    return max((int(light) & SKY_BYTE) - step, 0) | max((int(light) & ~SKY_BYTE) - (step << GLOW_SHIFT), 0)


@inline
def pass_on(field: Field, light: int, target: int, step: int) -> bool:
    """Spreads a block's light to a clear one beside it, and returns whether that one gained any."""
    offered, old = weakened(light, step), int(field.light[unsigned(target)])
    new = fields.brighter(old, offered)
    if new != old:  # A needless store would stall the next load of the whole column.
        field.light[unsigned(target)] = new
    return new != old


@inline
def wake(field: Field, column: int, tail: int, gained: bool) -> int:
    """Queues a column if it gained light, with no branch to guess. Returns the queue's new end."""
    was_queued = field.queued[unsigned(column)]
    field.queued[unsigned(column)] = was_queued | gained
    field.queue[unsigned(tail & len(field.queue) - 1)] = column
    return int(tail + (gained > was_queued))


@inline
def _take_light(field: Field, column: int, top: int, step: int) -> bool:
    links, run, clear = field.links, column * CHUNK, int(field.clear[unsigned(column)])
    gained = brighten(field.light, column, fields.columns_beside(links, column), clear, step)
    if clear & 1:
        under = fields.column_under(links, column) * CHUNK + links[unsigned(column >> 8), fields.UNDER_Y]
        gained |= pass_on(field, field.light[unsigned(under)], run, step)
    if clear >> top:
        for which in range(fields.count_over(links, column)):
            over = fields.column_over(links, column, which) * CHUNK
            gained |= pass_on(field, field.light[unsigned(over)], run + top, step)
    return gained


@inline
def _hand_on(field: Field, column: int, tail: int, step: int) -> int:
    links, light, run, slot = field.links, field.light, column * CHUNK, unsigned(column >> 8)
    while brighten(light, column, (column,), int(field.clear[unsigned(column)]), step):
        pass
    for other in fields.columns_beside(links, column):
        gained = brighten(light, other, (column,), int(field.clear[unsigned(other)]), step)
        tail = wake(field, other, tail, gained)
    if light[unsigned(run)]:
        under, y = fields.column_under(links, column), links[slot, fields.UNDER_Y]
        if field.clear[unsigned(under)] >> y & 1:
            tail = wake(field, under, tail, pass_on(field, light[unsigned(run)], under * CHUNK + y, step))
    top = run + links[slot, fields.SIZE_Y] - 1
    if light[unsigned(top)]:
        for which in range(fields.count_over(links, column)):
            over = fields.column_over(links, column, which)
            if field.clear[unsigned(over)] & 1 and over >> 8 != fields.SKY:
                tail = wake(field, over, tail, pass_on(field, light[unsigned(top)], over * CHUNK, step))
    return tail


@inner
def hand_on_all(field: Field, tail: int, step: int) -> None:
    """Empties the queue, which starts at its first item."""
    head = 0
    while head < tail:
        column = int(field.queue[unsigned(head & len(field.queue) - 1)])
        head += 1
        field.queued[unsigned(column)] = False
        tail = _hand_on(field, column, tail, step)


@kernel
def spread_light(field: Field, least_start: int, step: int) -> None:
    """Spreads each chunk's light in full before the next chunk's, while it is still in the CPU's cache.

    It begins in the columns that start at least so, and each byte of light loses `step` in a block.
    """
    for slot in range(FIRST_SLOT + len(field.keys) - 1, FIRST_SLOT - 1, -1):
        top, tail = field.links[slot, fields.SIZE_Y] - 1, 0
        for row in range(slot * CHUNK_COLUMNS, (slot + 1) * CHUNK_COLUMNS, CHUNK):
            glowing = at_least(field.starts, row, fields.GLOWING)
            waiting = at_least(field.starts, row, least_start)
            while waiting:
                z = trailing_zeros(waiting)
                waiting &= waiting - 1
                gained = _take_light(field, row + z, top, step) | bool(glowing >> z & 1)
                tail = wake(field, row + z, tail, gained)
        if tail:
            hand_on_all(field, tail, step)
