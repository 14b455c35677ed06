"""Keeps track of what is falling on a planet, and makes the edits that the searches call for.

All that it knows is in the planet's records, which change together with the blocks. So every save and every
undo has each block once: in a cell, or in a piece.
"""

import warnings
from collections.abc import Callable
from contextlib import closing
from functools import cached_property, partial
from itertools import islice
from typing import NamedTuple

import numpy as np

from blocky_planet.collapse import marks
from blocky_planet.collapse.change import Texts
from blocky_planet.collapse.codes import NONE, ids_at
from blocky_planet.collapse.landing import Landing, plan_landing
from blocky_planet.collapse.occupancy import NOBODY
from blocky_planet.collapse.piece import PREFIX, Piece, piece_of
from blocky_planet.collapse.rules import CAUSE, rules_of
from blocky_planet.collapse.search import Cut, Search, data_at, has_room_for
from blocky_planet.collapse.sliding import Slide, plan_slide
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid.grid import sorted_unique
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world import World
from blocky_planet.world.records import Records

# A survey looks at so many chunks. Fewer may have sand, since a frame has to commit all that it moves.
_MOST_CHUNKS, _MOST_SANDY_CHUNKS = 16, 3
_MOST_CUTS = 8
# With more marked chunks than this, each has its turn less often, so its sand falls further in one.
_CHUNKS_PER_STRIDE, _LONGEST_STRIDE = 6, 32


class Survey(NamedTuple):
    """What was found round some chunks' marks: pieces, or if there are none, a step of sand.

    The `unfinished` chunks have sand that has not had its turn.
    `is_of_all` says that there were no other marks, after so many `edits` from outside.
    """

    marks: dict[int, str]
    unfinished: set[int]
    cuts: list[Cut]
    slide: Slide | None
    is_of_all: bool
    edits: int


class Collapse:
    """For one thread, though the planet may be edited from any. Surveys may run on a worker, one at a time.

    Attributes:
        is_on: Whether edits start anything. What has begun goes on either way.
        pieces: Those that are falling, by label, as of the last `catch_up`.
        resting: The chunks whose sand has had its step. Clear it to let that move again.
    """

    def __init__(self, planet: World, *, is_on: bool = True) -> None:
        self._planet, self._rules = planet, planet.library.derived(rules_of)
        self.is_on = is_on
        self.pieces: dict[str, Piece] = {}
        self.resting: set[int] = set()
        self._marks: dict[int, str] = {}
        self._set_aside: set[str] = set()
        self._edits = 0
        self._stale = planet.changes.watch(records=True)
        self._stale.add([key for key, _ in unfinished_in(planet)], urgent=False)
        planet.editor.reaction = self._react

    def close(self) -> None:
        self._planet.editor.reaction = None

    @property
    def may_be_busy(self) -> bool:
        """If not, there is no need to `catch_up`."""
        return bool(self._stale or self._marks or self.pieces)

    def due_keys(self) -> Keys:
        """The chunks with the oldest marks, apart from those that rest."""
        return np.array(
            [*islice((key for key in self._marks if key not in self.resting), _MOST_CHUNKS)], np.int64
        )

    def catch_up(self) -> bool:
        """Reads the records that have changed, by undo too, and returns whether anything is under way."""
        if self._stale:
            with self._planet.store.lock:
                self._read(self._stale.take().tolist())
        return bool(self._marks or self.pieces)

    def surveyor(self, occupied: Ints = NOBODY) -> Callable[[], Survey]:
        """Gives the work of looking at the marks that are due."""
        return partial(self._survey, dict(self._marks), self.due_keys().tolist(), occupied, self._edits)

    def detach(self, cut: Cut) -> bool:
        """Takes a piece out of the planet, unless an edit has since changed it or propped it up."""
        planet, piece = self._planet, cut.piece

        def texts() -> Texts | None:
            is_propped = (self._rules.holds[ids_at(planet, cut.border)] > cut.border_holds).any()
            if is_propped or not np.array_equal(ids_at(planet, piece.codes), piece.ids):
                return None
            return ({}, {(piece.key, piece.label): piece.text()}) if has_room_for(planet, piece) else None

        if is_done := cut.change.apply(texts):
            self.pieces[piece.label] = piece
        return is_done

    def conclude(self, survey: Survey, occupied: Ints = NOBODY) -> bool:
        """Moves a survey's sand and clears its marks. Returns whether any sand moved.

        One that found pieces keeps its marks, so that they are looked at again once those are gone.
        """
        if (slide := survey.slide) is None:
            return False
        has_moved = slide.moves and slide.change.apply(partial(self._texts_of_slide, survey, slide, occupied))
        if not slide.moves:
            with self._planet.store.lock:
                self._planet.records.exchange(slide.change.with_marks(self._cleared(survey)))
        self.resting.update(slide.change.keys.tolist())
        if survey.is_of_all and survey.edits == self._edits and has_moved == slide.moves:
            self._search.forget()
        return has_moved

    def note_motion(self, piece: Piece) -> None:
        """Keeps `piece.motion` for the next save."""
        with self._planet.store.lock:
            if self._planet.records.get(piece.key, piece.label):
                self._planet.records.set(piece.key, piece.label, piece.text())

    def land(self, landing: Landing, occupied: Ints = NOBODY) -> bool:
        """Puts a piece back into the planet, unless something has taken a cell of its landing meanwhile."""
        planet, piece = self._planet, landing.piece
        rows = np.flatnonzero(landing.codes != NONE)
        codes = landing.codes[rows]

        def texts() -> Texts | None:
            is_taken = _any_among(codes, occupied) or not self._rules.free[ids_at(planet, codes)].all()
            if is_taken or not planet.records.get(piece.key, piece.label):
                return None
            placed = {row: text for row, text in piece.data.items() if landing.codes[row] != NONE}
            data: dict[int, str | None] = {int(rows.searchsorted(row)): text for row, text in placed.items()}
            return data, {(piece.key, piece.label): None}

        try:
            is_done = landing.change.apply(texts)
        except BlockyPlanetError as error:
            self._put_aside(piece.label, error)
            return False
        if is_done:
            del self.pieces[piece.label]
        return is_done

    def finish(self, occupied: Ints = NOBODY, buoyancy: float = 1.0) -> None:
        """Brings everything straight down at once, and breaks nothing. It stops if an edit is under way."""
        while self.catch_up() and self._planet.editor.history.is_quiet:
            for piece in [*self.pieces.values()]:
                self.land(
                    plan_landing(self._planet, piece, occupied, buoyancy=buoyancy, keeps_all=True), occupied
                )
            if not (self.catch_up() and self._finish_a_round(occupied)) and not self.pieces:
                return

    def _finish_a_round(self, occupied: Ints) -> bool:
        """Returns whether anything came of it. Sand that lies on a character stays marked."""
        self.resting.clear()
        has_changed = False
        while self.catch_up() and len(self.due_keys()) and self._planet.editor.history.is_quiet:
            survey = self.surveyor(occupied)()
            has_changed |= any([*map(self.detach, survey.cuts), self.conclude(survey, occupied)])
        return has_changed

    @cached_property
    def _search(self) -> Search:
        return Search(self._planet)

    def _react(self, keys: Keys, old: Blocks, new: Blocks, cause: str) -> Records:
        """Undo and redo bring back the marks that there were, and a `Change` brings its own."""
        if cause in ("undo", "redo", CAUSE) or not self.is_on:
            return {}
        self._edits += 1
        return marks.marks_for(self._planet.records, self._rules, keys, old, new)

    def _read(self, keys: list[int]) -> None:
        planet = self._planet
        for label, piece in [*self.pieces.items()]:
            if not planet.records.get(piece.key, label):
                del self.pieces[label]
        for key in keys:
            texts = planet.records.of_chunk(key)
            if text := texts.get(marks.LABEL):
                self._marks[key] = text
            else:
                self._marks.pop(key, None)
            for label in texts.keys() - self.pieces.keys() - self._set_aside:
                if label.startswith(PREFIX):
                    try:
                        self.pieces[label] = piece_of(planet, key, label, texts[label])
                    except BlockyPlanetError as error:
                        self._put_aside(label, error)

    def _put_aside(self, label: str, error: Exception) -> None:
        self._set_aside.add(label)
        self.pieces.pop(label, None)
        warnings.warn(f"A falling piece cannot land, and is kept in the save as it is: {error}", stacklevel=1)

    def _survey(self, texts: dict[int, str], due: list[int], occupied: Ints, edits: int) -> Survey:
        search, rims, sandy = self._search, {}, 0
        search.learn(texts)
        for key in due:
            rims[key] = search.rim_of(key, texts[key])
            sandy += bool(self._rules.slides[ids_at(self._planet, rims[key])].any())
            if sandy == _MOST_SANDY_CHUNKS:
                break
        seeds = sorted_unique(np.concatenate([NOBODY, *rims.values()]))
        cuts = [*islice(search.cuts_at(seeds), _MOST_CUTS)]
        stride = min(1 + len(texts) // _CHUNKS_PER_STRIDE, _LONGEST_STRIDE)
        slide = None if cuts else plan_slide(self._planet, seeds, occupied, stride)
        last = slide.last if slide else NONE
        unfinished = {key for key, rim in rims.items() if rim.max(initial=NONE) > last}
        is_of_all = len(rims) == len(texts) and not unfinished
        return Survey({key: texts[key] for key in rims}, unfinished, cuts, slide, is_of_all, edits)

    def _cleared(self, survey: Survey) -> Records:
        """A chunk that was marked again meanwhile stays so, and takes its next turn after the others."""
        for key in survey.marks:
            self._marks.pop(key, None)
        self._stale.add([*survey.marks], urgent=False)
        records = self._planet.records
        return {
            (key, marks.LABEL): None
            for key, text in survey.marks.items()
            if key not in survey.unfinished and records.get(key, marks.LABEL) == text
        }

    def _texts_of_slide(self, survey: Survey, slide: Slide, occupied: Ints) -> Texts | None:
        planet, free, codes = self._planet, self._rules.free, slide.change.codes
        now = ids_at(planet, codes)
        is_same = ((now == slide.old) | (free[now] & free[slide.old])).all()
        is_undone = not all(planet.records.get(key, marks.LABEL) for key in survey.marks)
        if is_undone or not is_same or _any_among(codes[free[now]], occupied):
            return None
        had = {int(codes[row]): text for row, text in data_at(planet, codes).items()}
        data = {row: had.get(source) for row, source in enumerate(slide.sources.tolist() if had else ())}
        return data, self._cleared(survey)


def _any_among(codes: Ints, occupied: Ints) -> bool:
    return bool(len(occupied) and (occupied.take(occupied.searchsorted(codes), mode="clip") == codes).any())


def unfinished_in(planet: World) -> Records:
    return {**planet.records.with_prefix(marks.LABEL), **planet.records.with_prefix(PREFIX)}


def finish_saved_falls(planet: World) -> None:
    """Lands what was falling when a planet was saved, for a game that does not simulate it."""
    if planet.records and unfinished_in(planet):
        with closing(Collapse(planet, is_on=False)) as collapse:
            collapse.finish()
