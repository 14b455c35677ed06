"""How users name a block, and a step from it."""

from enum import IntEnum
from typing import NamedTuple


class Direction(IntEnum):
    """A step along a sector's own axes. As in Godot, right is +x, up is +y and forward is -z."""

    LEFT = 0
    RIGHT = 1
    DOWN = 2
    UP = 3
    BACK = 4
    FORWARD = 5


class BlockAddress(NamedTuple):
    """One block: `chunk` is its chunk's (x, y, z) in the shell, and `block` its own in that chunk."""

    sector: int
    shell: int
    chunk: tuple[int, int, int]
    block: tuple[int, int, int]
