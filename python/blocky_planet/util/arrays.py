"""The array types that kernels take, and helpers that prepare such arrays."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Flags = NDArray[np.bool_]
Blocks = NDArray[np.uint16]
Ints = NDArray[np.int64]
Keys = NDArray[np.int64]
Floats = NDArray[np.float64]
Floats32 = NDArray[np.float32]


def plain_floats(values: Floats) -> Floats:
    """Returns a contiguous, writeable float64 array. numba would compile a kernel again for other kinds."""
    array = np.ascontiguousarray(values, np.float64)
    return array if array.flags.carray else array.copy()


def empty_rows(count: int, dtype: np.dtype[Any]) -> NDArray[Any]:
    """Like `np.empty`, which is slower by a step for each field of a row."""
    return np.ndarray(count, dtype, np.empty(count * dtype.itemsize, np.uint8))


def collect(fill: Callable[[Ints], int], guess: int, *columns: int) -> Ints:
    """Returns all rows of a kernel that fills as many as fit, and returns how many there are."""
    rows = np.empty((guess, *columns), np.int64)
    while (count := fill(rows)) > len(rows):
        rows = np.empty((count, *columns), np.int64)
    return rows[:count]


def enumerate_groups(counts: Ints) -> tuple[Ints, Ints]:
    """For groups of these sizes, returns each member's group and its index in that group."""
    groups = np.repeat(np.arange(len(counts)), counts)
    return groups, np.arange(len(groups)) - (counts.cumsum() - counts)[groups]
