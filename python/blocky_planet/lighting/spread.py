"""Spreads light from its sources, one level weaker at each step.

Columns take light from their neighbours until none gains any. Levels only rise, so the order does not matter.
"""

from blocky_planet.grid.chunks import CHUNK
from blocky_planet.jit import inline, kernel, unsigned
from blocky_planet.lighting import field as fields
from blocky_planet.lighting.field import CHUNK_COLUMNS, FIRST_SLOT, GLOW_SHIFT, SKY_BYTE, Field
from blocky_planet.vectors import brighten


@inline
def _pass_on(field: Field, source: int, target: int) -> bool:
    """From one block to a clear one. Returns whether that gained any light."""
    offered, old = int(field.light[unsigned(source)]), int(field.light[unsigned(target)])
    offered -= (offered & SKY_BYTE != 0) + ((offered > SKY_BYTE) << GLOW_SHIFT)
    new = fields.brighter(old, offered)
    if new != old:
        field.light[unsigned(target)] = new
    return new != old


@inline
def _wake(field: Field, column: int, tail: int) -> int:
    """Queues a column that may gain light. Returns the queue's new end."""
    if field.states[unsigned(column)] != fields.SETTLED or not field.clear[unsigned(column)]:
        return tail
    field.states[unsigned(column)] = fields.QUEUED
    field.queue[unsigned(tail & len(field.queue) - 1)] = column
    return tail + 1


@kernel
def spread_light(field: Field) -> None:
    links, light = field.links, field.light
    head = tail = 0
    for column in range(FIRST_SLOT * CHUNK_COLUMNS, (FIRST_SLOT + len(field.keys)) * CHUNK_COLUMNS):
        field.queue[unsigned(tail)] = column
        tail += field.states[unsigned(column)] != fields.SETTLED
    while head < tail:
        column = int(field.queue[unsigned(head & len(field.queue) - 1)])
        head += 1
        gained = field.states[column] == fields.SHINING
        field.states[column] = fields.SETTLED
        clear, top = int(field.clear[column]), links[column >> 8, fields.SIZE_Y] - 1
        run, under = column * CHUNK, fields.column_under(links, column)
        if clear & 1:
            gained |= _pass_on(field, under * CHUNK + links[column >> 8, fields.UNDER_Y], run)
        if clear >> top:
            for which in range(fields.count_over(links, column)):
                gained |= _pass_on(field, fields.column_over(links, column, which) * CHUNK, run + top)
        beside = fields.columns_beside(links, column)
        while brighten(light, column, beside, clear):
            gained = True
        if gained:
            for other in beside:
                tail = _wake(field, other, tail)
            if light[run]:
                tail = _wake(field, under, tail)
            if light[run + top]:
                for which in range(fields.count_over(links, column)):
                    tail = _wake(field, fields.column_over(links, column, which), tail)
