"""What one edit changed, for those who listen."""

from functools import cached_property

import numpy as np

from blocky_planet.grid import Grid
from blocky_planet.grid.cells import column_direction
from blocky_planet.grid.chunks import first_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import kernel
from blocky_planet.util.arrays import Blocks, Floats, Ints, Keys
from blocky_planet.util.vec3 import scaled, store_row
from blocky_planet.world.editing.differences import KEEP
from blocky_planet.world.editing.history import Patch
from blocky_planet.world.records import Spot


class BlockEdit:
    """The blocks that one edit changed, each once. It holds them packed until an array is asked for.

    Attributes:
        cause: Such as "set", "blast" or "water".
        keys: The sorted chunks that it changed.
        old_data: The data that it took from blocks.
    """

    def __init__(
        self, grid: Grid, cause: str, parts: list[tuple[Patch, Patch, int]], old_data: dict[Spot, str]
    ) -> None:
        """Each part has the old and the new blocks of a slice, and their number."""
        self.cause, self.old_data = cause, old_data
        self.layout, self._parts = grid.layout, parts
        keys = np.concatenate([old.keys for old, _, _ in parts])
        self.keys: Keys = np.unique(keys)
        self._may_repeat = len(self.keys) < len(keys)

    @property
    def count(self) -> int:
        return len(self.old_ids) if self._may_repeat else sum(count for _, _, count in self._parts)

    @property
    def spots(self) -> tuple[Keys, Ints]:
        """Each block's chunk, and its index there."""
        return self._unpacked[:2]

    @property
    def old_ids(self) -> Blocks:
        return self._unpacked[2]

    @property
    def new_ids(self) -> Blocks:
        return self._unpacked[3]

    @property
    def cells(self) -> Ints:
        return self._places[0]

    @property
    def positions(self) -> Floats:
        """The blocks' centres."""
        return self._places[1]

    @cached_property
    def _places(self) -> tuple[Ints, Floats]:
        return places_of(self.layout, *self.spots)

    @cached_property
    def _unpacked(self) -> tuple[Keys, Ints, Blocks, Blocks]:
        columns = []
        for old, new, _ in self._parts:
            before = old.unpack()
            rows, indices = np.nonzero(before != KEEP)
            columns.append((old.keys[rows], indices, before[rows, indices], new.unpack()[rows, indices]))
        keys, indices, old_ids, new_ids = map(np.concatenate, zip(*columns, strict=True))
        if not self._may_repeat:
            return keys, indices, old_ids, new_ids
        # A block that changed twice, as a fence does when it is placed and then joined, counts once.
        numbers = self.keys.searchsorted(keys) << 12 | indices
        firsts = np.unique(numbers, return_index=True)[1]
        lasts = len(numbers) - 1 - np.unique(numbers[::-1], return_index=True)[1]
        differs = old_ids[firsts] != new_ids[lasts]
        firsts, lasts = firsts[differs], lasts[differs]
        return keys[firsts], indices[firsts], old_ids[firsts], new_ids[lasts]


def places_of(layout: Layout, keys: Keys, indices: Ints) -> tuple[Ints, Floats]:
    """The (n, 5) cells and the centres of some blocks."""
    cells, centers = np.empty((len(keys), 5), np.int64), np.empty((len(keys), 3))
    _find_places(layout, np.ascontiguousarray(keys), np.ascontiguousarray(indices), cells, centers)
    return cells, centers


@kernel
def _find_places(layout: Layout, keys: Keys, indices: Ints, cells: Ints, centers: Floats) -> None:
    for row in range(len(keys)):
        sector, shell, x, layer, z = first_cell(layout, keys[row])
        x, layer, z = x + (indices[row] >> 8), layer + (indices[row] & 15), z + (indices[row] >> 4 & 15)
        for item, value in enumerate((sector, shell, x, layer, z)):
            cells[row, item] = value
        store_row(centers, row, scaled(column_direction(layout, sector, shell, x, z), layer + 0.5))
