"""Works out how other blocks follow an edit: plants lose their ground, fences join, and doors go whole."""

import numpy as np

from blocky_planet.blocks import AIR, BlockLibrary
from blocky_planet.grid import Grid
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world.editing import differences, neighbors
from blocky_planet.world.editing.shapes import Paint
from blocky_planet.world.storage.store import ChunkStore

Painted = tuple[Keys, Blocks, Blocks]
"""Sorted chunks, with their blocks before and after they were painted."""


class Following:
    """Reads the store, and changes nothing in it."""

    def __init__(self, grid: Grid, library: BlockLibrary) -> None:
        self._layout, self._library = grid.layout, library
        self._rules = library.derived(neighbors.rules_of)

    def uproot(self, store: ChunkStore, painted: Painted, paint: Paint, whole: Keys) -> Painted:
        """Removes what rested on ground that is painted away, and adds the chunks that this takes.

        It leaves alone a plant that the edit itself replaces, in this slice or in another one of `whole`.
        """
        if not len(plants := self._find_uprooted(store, *painted)):
            return painted
        keys, before, after = _with_chunks_of(store, plants, *painted)
        final = after
        if len(whole) > len(painted[0]):
            inside = whole[np.minimum(whole.searchsorted(keys), len(whole) - 1)] == keys
            final, repainted = before.copy(), before[inside]
            paint(keys[inside], repainted)
            final[inside] = repainted
        places = keys.searchsorted(plants[:, 0]), plants[:, 1]
        left = (final[places] == before[places]) & self._library.rests[before[places]]
        after[places[0][left], places[1][left]] = AIR
        return keys, before, after

    def disturbed(self, store: ChunkStore, keys: Keys, before: Blocks, after: Blocks, room: int = 64) -> Ints:
        """The (key, index) of each block that may have to settle once the edit has ended."""
        found = np.empty((room, 2), np.int64)
        count = store.run(
            lambda table: neighbors.find_disturbed(
                self._layout, table, self._rules, keys, (before, after), found
            )
        )
        return found[:count] if count <= room else self.disturbed(store, keys, before, after, count)

    def settling(self, store: ChunkStore, spots: Ints) -> tuple[Keys, Paint, int]:
        """The chunks and the paint that settle some blocks, and how many of those it removes."""
        ids = np.empty_like(spots)
        store.run(lambda table: neighbors.settle(self._layout, table, self._rules, spots, ids))
        differs = ids[:, 0] != ids[:, 1]
        (holders, indices), (old, new) = spots[differs].T, ids[differs].T

        def paint(keys: Keys, blocks: Blocks) -> None:
            among = np.isin(holders, keys)
            places = keys.searchsorted(holders[among]), indices[among]
            blocks[places] = np.where(blocks[places] == old[among], new[among], blocks[places])

        return np.unique(holders), paint, int(np.count_nonzero(new == AIR))

    def _find_uprooted(self, store: ChunkStore, keys: Keys, before: Blocks, after: Blocks) -> Ints:
        kinds = self._library.solid, self._library.rests
        # At most every other block is a plant on ground, and four stand on each block of a shell's top.
        found = np.empty((len(keys) * (CHUNK_VOLUME // 2 + 4 * CHUNK**2), 2), np.int64)
        count = store.run(
            lambda table: differences.find_uprooted(self._layout, table, kinds, keys, (before, after), found)
        )
        return found[:count]


def _with_chunks_of(store: ChunkStore, plants: Ints, keys: Keys, before: Blocks, after: Blocks) -> Painted:
    extra = np.setdiff1d(plants[:, 0], keys)
    blocks = store.read(extra)
    keys = np.concatenate([keys, extra])
    order = np.argsort(keys)
    return keys[order], np.concatenate([before, blocks])[order], np.concatenate([after, blocks])[order]
