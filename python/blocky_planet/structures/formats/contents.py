"""What a structure holds, and the limits that every reader keeps to."""

import math
from collections.abc import Mapping, Sequence
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.util.arrays import Blocks, Flags

Index = tuple[int, int, int]

VOID = "air[void=true]"
"""Air that leaves what is there, even where other air clears it."""

MAX_BYTES = 128 << 20
MAX_SIDE = 2048
MAX_VOLUME = 1 << 25
MAX_NAMES = 65_535
MAX_NESTING = 64
MAX_FRAME = 999_999_999
# Tags of NBT that are read one by one, or fields of a .vox file. Each costs a turn of a Python loop.
MAX_ITEMS = 1_000_000


class Contents(NamedTuple):
    """A box of blocks, as the reader of any structure format returns it.

    `cells[x, y, z]` is an index into `palette`, which begins with "air" and has no unused names. They
    are full names, with north along -z. `data` has the JSON text of each block that holds any.
    """

    cells: Blocks
    palette: tuple[str, ...]
    origin: Index
    stand_ins: Mapping[str, str]
    data: Mapping[Index, str] = MappingProxyType({})


def check_size(size: Sequence[int]) -> None:
    spelled = " x ".join(map(str, size))
    if min(size) < 1:
        raise BlockyPlanetError(f"a structure cannot be {spelled} blocks: each side must be at least 1")
    if max(size) > MAX_SIDE or math.prod(size) > MAX_VOLUME:
        raise BlockyPlanetError(
            f"{spelled} blocks is too large for a structure: "
            f"the limit is {MAX_SIDE:,} a side and {MAX_VOLUME:,} in all"
        )


def check_numbers(numbers: NDArray[np.integer], count: int) -> None:
    """Whether each is an index into a palette of this many blocks."""
    for number in (int(numbers.min()), int(numbers.max())):
        if not 0 <= number < count:
            raise BlockyPlanetError(f"it is damaged: block {number} is not in its palette")


def check_frame(frame: int, count: int) -> None:
    if frame >= count:
        held = f"its frames are 0 to {count - 1}" if count > 1 else "it is not an animation"
        raise BlockyPlanetError(f"it has no frame {frame}: {held}")


def is_block(contents: Contents) -> Flags:
    """For each name of the palette, whether it is more than air."""
    return np.array([name not in ("air", VOID) for name in contents.palette])


def bottom_middle(size: Sequence[int]) -> Index:
    return size[0] // 2, 0, size[2] // 2


def used_indices(cells: Blocks, count: int) -> list[int]:
    is_used = np.zeros(count, np.bool_)
    is_used[cells] = True
    used: list[int] = np.flatnonzero(is_used).tolist()
    return used


def tidy(cells: Blocks, names: Sequence[str], origin: Index | None = None) -> Contents:
    """Contents from indices into any list of names, which may repeat or go unused."""
    used = used_indices(cells, len(names))
    palette = ("air", *sorted({names[index] for index in used} - {"air"}))
    numbers = {name: number for number, name in enumerate(palette)}
    renumbered = np.zeros(len(names), np.uint16)
    renumbered[used] = [numbers[names[index]] for index in used]
    return Contents(
        np.ascontiguousarray(renumbered[cells]), palette, origin or bottom_middle(cells.shape), {}
    )
