"""Kernels that find their way through NBT, and build nothing of what they pass."""

import numpy as np
from numpy.typing import NDArray

from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.util.arrays import Ints

Bytes = NDArray[np.uint8]

END, BYTE, SHORT, INT, LONG, FLOAT, DOUBLE, BYTE_ARRAY, STRING, LIST, COMPOUND, INT_ARRAY, LONG_ARRAY = range(
    13
)
# Of a number, or of an array's item.
SIZES = np.array([0, 1, 2, 4, 8, 4, 8, 1, 0, 0, 0, 4, 8])
# What a kernel returns in place of a position.
CUT_OFF, NEGATIVE_LENGTH, UNKNOWN_TYPE, TOO_DEEP = -1, -2, -3, -4


@inner
def _length(data: Bytes, at: int, size: int) -> int:
    """Two bytes are unsigned, and four are signed."""
    value = 0
    for byte in range(size):
        value = value << 8 | int(data[at + byte])
    return value - (1 << 32) if value >= 1 << 31 else value


@inner
def _past_name(data: Bytes, at: int) -> int:
    """It lies past the end of the data if the name does."""
    return at + 2 + (_length(data, at, 2) if at + 2 <= len(data) else 0)


@inner
def _past_value(data: Bytes, at: int, kind: int, stack: Ints) -> int:
    """Each row of `stack` is an open list's type and how many items it has left, or END for a compound."""
    depth = 0
    while True:
        if kind > LONG_ARRAY:
            return UNKNOWN_TYPE
        if kind <= DOUBLE:
            at += SIZES[kind]
        elif kind == STRING:
            at = _past_name(data, at)
        else:
            item, count = END, 0
            if kind != COMPOUND:
                at += 5 if kind == LIST else 4
                if at > len(data):
                    return CUT_OFF
                item, count = int(data[at - 5]) if kind == LIST else END, _length(data, at - 4, 4)
            if kind != LIST and kind != COMPOUND:
                if count < 0:
                    return NEGATIVE_LENGTH
                at += count * SIZES[kind]
            elif kind == LIST and item <= DOUBLE:
                at += max(count, 0) * SIZES[item]
            elif depth == len(stack):
                return TOO_DEEP
            else:
                stack[depth, 0], stack[depth, 1] = item, count
                depth += 1

        kind = END
        while kind == END:
            if at > len(data):
                return CUT_OFF
            if depth == 0:
                return at
            if stack[depth - 1, 0] != END:
                kind = stack[depth - 1, 0] if stack[depth - 1, 1] > 0 else END
                stack[depth - 1, 1] -= 1
            elif at == len(data):
                return CUT_OFF
            else:
                kind = int(data[at])
                at = at + 1 if kind == END else _past_name(data, at + 1)
            if kind == END:
                depth -= 1


@kernel
def list_members(data: Bytes, at: int, rows: Ints, stack: Ints) -> int:
    """Fills rows with where a compound's members and their values begin. Returns how many it has."""
    count = 0
    while at < len(data) and data[at] != END:
        value = _past_name(data, at + 1)
        if count < len(rows):
            rows[count, 0], rows[count, 1] = at, value
        count += 1
        at = _past_value(data, value, int(data[at]), stack)
        if at < 0:
            return at
    return count if at < len(data) else CUT_OFF


@kernel
def list_items(data: Bytes, at: int, kind: int, starts: Ints, stack: Ints) -> int:
    """Fills in where the next items of a sound list begin, and returns where they end."""
    for item in range(len(starts)):
        starts[item] = at
        at = _past_value(data, at, kind, stack)
    return at


@kernel
def find_member(data: Bytes, starts: Ints, head: Bytes, values: Ints, stack: Ints) -> None:
    """In each of some sound compounds, finds where a member goes on after these first bytes, or else -1."""
    for item in range(len(starts)):
        at, values[item] = starts[item], -1
        while at >= 0 and data[at] != END:
            same = 0
            while same < len(head) and at + same < len(data) and data[at + same] == head[same]:
                same += 1
            if same == len(head):
                values[item] = at + same
                break
            at = _past_value(data, _past_name(data, at + 1), int(data[at]), stack)
