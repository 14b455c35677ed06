"""An edit of collapse's own, which a worker gets ready so that the main thread has little to do."""

from collections.abc import Callable

import numpy as np

from blocky_planet.collapse import marks
from blocky_planet.collapse.codes import border_of, spots_of
from blocky_planet.collapse.rules import CAUSE
from blocky_planet.grid.grid import sorted_unique
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world import World
from blocky_planet.world.editing.shapes import Edit
from blocky_planet.world.records import Records

Texts = tuple[dict[int, str | None], Records]
"""The data that goes into some cells, by their indices, and the records that change with them."""


class Change:
    """New blocks for some cells. The `stirred` cells get marks, so that what is round them is looked at."""

    def __init__(self, planet: World, codes: Ints, ids: Blocks, stirred: Ints) -> None:
        layout = planet.grid.layout
        self._planet, self.codes, self._ids = planet, codes, ids
        self._spots = spots_of(layout, codes)
        self.keys = sorted_unique(self._spots[0])
        self._near = spots_of(layout, np.concatenate([codes, border_of(layout, codes)]))
        keys, indices = spots_of(layout, stirred)
        self._marks = {
            key: marks.text_of(marks.bits_at(indices[keys == key])) for key in sorted_unique(keys).tolist()
        }

    def with_marks(self, records: Records) -> Records:
        """Adds its marks to those that the chunks have, or will have with these records."""
        merged = dict(records)
        for key, text in self._marks.items():
            old = records.get(place := (key, marks.LABEL), self._planet.records.get(key, marks.LABEL))
            merged[place] = marks.text_of(marks.bits_of(old) | marks.bits_of(text)) if old else text
        return merged

    def apply(self, make_texts: Callable[[], Texts | None]) -> bool:
        """`make_texts` is called with the lock held, and calls the edit off by giving None."""
        keys, indices = self._spots

        def make() -> tuple[Edit, Records] | None:
            if (texts := make_texts()) is None:
                return None
            data = {(keys.item(row), indices.item(row)): text for row, text in texts[0].items()}
            top = int(self.codes.max(initial=0) >> 48) + 1
            return Edit(lambda: self.keys, self._paint, top, CAUSE, data), self.with_marks(texts[1])

        return self._planet.editor.apply_sequel(CAUSE, make, self._near)

    def _paint(self, some: Keys, blocks: Blocks) -> None:
        keys, indices = self._spots
        if len(some):
            rows = np.minimum(some.searchsorted(keys), len(some) - 1)
            among = some[rows] == keys
            blocks[rows[among], indices[among]] = self._ids[among]
