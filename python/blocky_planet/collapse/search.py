"""Finds what edits have cut off, starting from the cells that they marked. It only reads the planet."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR
from blocky_planet.collapse import flood, marks
from blocky_planet.collapse.change import Change
from blocky_planet.collapse.codes import NONE, border_of, fill, ids_at, neighbors_of, spots_of
from blocky_planet.collapse.flood import DEALT_WITH, HELD, WITH_FOLIAGE, WITHOUT_FOLIAGE, Gone
from blocky_planet.collapse.marks import Bits
from blocky_planet.collapse.piece import Piece
from blocky_planet.collapse.rules import MAX_BLOCKS, MAX_RECORD_BYTES, rules_of, span_on
from blocky_planet.grid.grid import sorted_unique
from blocky_planet.util.arrays import Flags, Ints
from blocky_planet.world import World
from blocky_planet.world.records import MAX_CHUNK_BYTES

_NO_CODES = np.empty(0, np.int64)
_ROOM_FOR_MARKS = 4096


class Cut(NamedTuple):
    """A piece that is still in the planet, and which of the cells round it hold anything."""

    piece: Piece
    border: Ints
    border_holds: Flags
    change: Change


class Search:
    """Holds working buffers, so it is for one thread at a time."""

    def __init__(self, planet: World) -> None:
        self._planet, self._layout = planet, planet.grid.layout
        self._rules = planet.library.derived(rules_of)
        self._room = flood.new_room(span_on(planet.settings.radius))
        self._rim = np.empty(marks.RIM_ROOM, np.int64)
        self._none = flood.gone_of({})
        self._texts: dict[int, str] = {}
        self._marks: dict[int, Bits] = {}

    def learn(self, texts: dict[int, str]) -> None:
        """Takes in marks. Those of earlier calls still count as cells that used to hold something."""
        for key, text in texts.items() - self._texts.items():
            self._marks[key] = marks.bits_of(text) | self._marks.get(key, np.uint8(0))
            vars(self).pop("_gone", None)
        self._texts = texts

    def forget(self) -> None:
        self._texts, self._marks = {}, {}
        vars(self).pop("_gone", None)

    def rim_of(self, key: int, text: str) -> Ints:
        arguments = self._rules, key, marks.bits_of(text), self._room.seen, self._rim
        count = self._planet.store.run(lambda table: marks.find_rim(self._layout, table, *arguments))
        return self._rim[:count].copy()

    def cuts_at(self, seeds: Ints) -> Iterator[Cut]:
        """Yields the pieces that these blocks are in. No block is in two of them."""
        fill(self._room.known, _NO_CODES)
        taken = _NO_CODES
        for seed in self._loose_among(seeds):
            for cells in self._falling_with(seed):
                if not np.isin(cells, taken).any() and (cut := self._cut_of(cells)):
                    taken = np.concatenate([taken, cut.piece.codes])
                    yield cut

    @cached_property
    def _gone(self) -> Gone:
        return flood.gone_of(self._marks)

    def _loose_among(self, seeds: Ints) -> Iterator[int]:
        index, arguments = 0, (self._rules, self._none, self._room, seeds)
        while index < len(seeds):
            index, is_loose = self._planet.store.run(
                lambda table: flood.skip_held(self._layout, table, *arguments, index)  # noqa: B023
            )
            if is_loose:
                yield int(seeds[index])
                index += 1

    def _flood(self, start: int, through: int, gone: Gone | None = None) -> Ints | None:
        """None if it is held."""
        arguments = self._rules, gone or self._none, self._room, start, through
        count = self._planet.store.run(lambda table: flood.flood(self._layout, table, *arguments))
        return None if count == HELD else np.sort(self._room.cells[:count])

    def _falling_with(self, seed: int) -> list[Ints]:
        """What floated before the edit stays, apart from what the edit has split from its largest part."""
        through, part = WITH_FOLIAGE, self._flood(seed, WITH_FOLIAGE)
        if part is None:
            through, part = WITHOUT_FOLIAGE, self._flood(seed, WITHOUT_FOLIAGE)
        if part is None:
            return []
        parts = [part]
        if self._rules.slides[ids_at(self._planet, part)].all():
            flood.note(self._room.known, part, DEALT_WITH)
            return []
        if (before := self._flood(seed, through, self._gone)) is not None:
            passes = self._rules.holds if through == WITH_FOLIAGE else self._rules.bears
            left = np.setdiff1d(before[passes[ids_at(self._planet, before)]], part)
            while len(left) and (part := self._flood(int(left[0]), through)) is not None:
                parts.append(part)
                left = np.setdiff1d(left, part)
        flood.note(self._room.known, np.concatenate(parts), DEALT_WITH)
        if before is not None:
            parts = sorted(parts, key=lambda it: (-len(it), it[0]))[1:]
        return parts if through == WITH_FOLIAGE else [*map(self._with_foliage, parts)]

    def _with_foliage(self, frame: Ints) -> Ints:
        """Leaves go with the nearest wood, so a tree comes away from the crowns that touch its own."""
        rows = np.empty((2 * MAX_BLOCKS, 3), np.int64)
        arguments = self._rules, frame, self._room.seen, rows
        rows = rows[
            : self._planet.store.run(lambda table: flood.find_foliage(self._layout, table, *arguments))
        ]
        own: Ints = rows[rows[:, flood.OWN_DISTANCE] <= rows[:, flood.RIVAL_DISTANCE], flood.CODE]
        return own

    def _cut_of(self, cells: Ints) -> Cut | None:
        """Adds the torches and plants on them. Sand alone is left to slide."""
        planet, rules = self._planet, self._rules
        ids = ids_at(planet, cells)
        if rules.slides[ids].all() or not rules.holds[ids].all():
            return None
        border = border_of(self._layout, cells)
        around = ids_at(planet, border)
        fixed = np.flatnonzero((rules.mount[around] != NONE) & ~rules.holds[around])
        mounts = neighbors_of(self._layout, border[fixed])[np.arange(len(fixed)), rules.mount[around[fixed]]]
        fixed = fixed[np.isin(mounts, cells)]
        codes, ids = np.concatenate([cells, border[fixed]]), np.concatenate([ids, around[fixed]])
        order = codes.argsort()
        piece = Piece(planet, codes[order], ids[order])
        if not has_room_for(planet, piece):
            return None
        # Only foliage can be left behind, and that may have hung from this piece alone.
        stirred = cells if rules.holds[around].any() else _NO_CODES
        change = Change(planet, codes, np.full_like(ids, AIR), stirred)
        return Cut(piece, border, rules.holds[around], change)


def has_room_for(planet: World, piece: Piece) -> bool:
    """Reads a piece's data, and returns whether its record would fit."""
    piece.data = data_at(planet, piece.codes)
    kept = sum(map(len, planet.records.of_chunk(piece.key).values()))
    return len(piece.text()) < min(MAX_RECORD_BYTES, MAX_CHUNK_BYTES - kept - _ROOM_FOR_MARKS)


def data_at(planet: World, codes: Ints) -> dict[int, str]:
    """The data of those cells that have any, by their indices in `codes`."""
    keys, indices = spots_of(planet.grid.layout, codes)
    if not (held := planet.records.data_in(sorted_unique(keys))):
        return {}
    spots = enumerate(zip(keys.tolist(), indices.tolist(), strict=True))
    return {row: held[spot] for row, spot in spots if spot in held}
