"""Carries edits out: paints copies of chunks with no lock held, then swaps them in and tells the watchers."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import BlockLibrary
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import Grid
from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world.changes import ChangeFeed
from blocky_planet.world.editing import differences
from blocky_planet.world.editing.events import BlockEdit
from blocky_planet.world.editing.following import Following
from blocky_planet.world.editing.history import History, Patch
from blocky_planet.world.editing.shapes import Edit, Paint
from blocky_planet.world.records import BlockData, ChunkRecords, Records, Spot
from blocky_planet.world.storage.store import ChunkStore

# An edit of up to so many chunks is one slice, so watchers never see half of it.
SMALL_EDIT_CHUNKS = 64
_SLICE_CHUNKS = 32
_NO_SPOTS = np.empty((0, 2), np.int64)

Reaction = Callable[[Keys, Blocks, Blocks, str], Records]
"""Gets changed chunks, their old blocks (`KEEP` where the same), their new ones and the cause."""


class _Slice(NamedTuple):
    """Ready to be stored, as long as the chunks of `read_keys` still hold `read_blocks`."""

    read_keys: Keys
    read_blocks: Blocks
    keys: Keys
    blocks: Blocks
    stale: Keys
    changed: int
    reshaped: bool
    old_blocks: Blocks
    """`KEEP` where nothing changes."""
    disturbed: Ints


class _Job:
    """An edit that is under way. `parts` is None unless somebody listens."""

    def __init__(self, cause: str, *, recorded: bool, is_heard: bool) -> None:
        self.cause, self.recorded = cause, recorded
        self.parts: list[tuple[Patch, Patch, int]] | None = [] if is_heard else None
        self.old_data: dict[Spot, str] = {}
        self.disturbed: list[Ints] = []


class BlockEditor:
    """Every change to a planet's blocks comes through here, from any thread."""

    def __init__(self, grid: Grid, library: BlockLibrary, store: ChunkStore, terrain_top: int) -> None:
        self._grid, self._library = grid, library
        self.store = store
        self.changes = ChangeFeed()
        self.history = History()
        self.records = ChunkRecords(store, self.changes)
        self._following = Following(grid, library)
        # Blocks with the same number here are solid in the same places.
        self._bodies = library.solid * (1 + library.shaped * (1 + library.tables.boxes.spans[:, 0]))
        self._recorded_count = 0
        self.reaction: Reaction | None = None
        """Gives records that are saved, and undone, with each slice of a recorded edit."""
        # Rays skip everything above this. It stays a layer clear of all blocks, up to the ceiling.
        self.empty_above = terrain_top + 1

    @property
    def edit_count(self) -> int:
        """Goes up with records and with edits that can be undone, so not with water or the level's blocks."""
        return self._recorded_count + self.records.change_count

    def apply(self, edit: Edit, *, recorded: bool = True) -> int:
        """Returns how many blocks changed. It is one step of the history, however many slices it takes."""
        keys = edit.find_keys()
        if not len(keys):
            return 0
        self._raise_top(edit.top)
        size = len(keys) if len(keys) <= SMALL_EDIT_CHUNKS else _SLICE_CHUNKS
        whole = np.sort(keys)
        with self._job(edit.cause, recorded=recorded) as job, self.history.step():
            changed = sum(
                self._commit(job, np.sort(keys[start : start + size]), edit.paint, whole, edit.data)
                for start in range(0, len(keys), size)
            )
            return changed + self._settle_neighbors(job)

    def apply_unrecorded(self, keys: Keys, paint: Paint, cause: str) -> int:
        """Applies an edit in one slice, outside the history. It must paint nothing that stops a ray."""
        with self._job(cause, recorded=False) as job:
            return self._commit(job, keys, paint, None)

    def lay_data(self, data: Mapping[Spot, str]) -> None:
        """Gives the level's own blocks their data, which does not count as an edit."""
        with self.store.lock:
            count = self.records.change_count
            self.records.put_data(data)
            self.records.change_count = count

    def apply_sequel(
        self, cause: str, make: Callable[[], tuple[Edit, Records] | None], near: tuple[Keys, Ints]
    ) -> bool:
        """Applies what follows from earlier edits, in one slice. See `History.sequel` for undo and `near`.

        `make` is called with the lock held, and may decline. Returns whether its edit was applied.
        """
        with self._job(cause, recorded=True) as job, self.store.lock, self.history.sequel(near) as is_quiet:
            if not (made := is_quiet and make()):
                return False
            edit, records = made
            self._raise_top(edit.top)
            keys = edit.find_keys()
            self._commit(job, keys, edit.paint, keys, edit.data, records)
            self._settle_neighbors(job)
        return True

    def replay(self, *, undo: bool) -> bool:
        with (
            self._job("undo" if undo else "redo", recorded=True) as job,
            self.history.replay(undo=undo) as step,
        ):
            for patch in reversed(step.patches if step else []):
                self._commit(job, patch.keys, patch.paint, None, patch.data, patch.records)
        return step is not None

    def raise_top_over(self, filled: Keys) -> None:
        roofs = self._grid.chunk_floors(filled) + CHUNK
        self._raise_top(int(roofs.max(initial=0)))

    def _raise_top(self, top: int) -> None:
        if top >= self.empty_above:
            with self.store.lock:
                self.empty_above = min(max(self.empty_above, top + 1), self._grid.ceiling)

    @contextmanager
    def _job(self, cause: str, *, recorded: bool) -> Iterator[_Job]:
        """Listeners also hear of an edit that failed half way."""
        job = _Job(cause, recorded=recorded, is_heard=bool(self.changes.listeners))
        try:
            yield job
        finally:
            if job.parts:
                edit = BlockEdit(self._grid, cause, job.parts, job.old_data)
                for listener in self.changes.listeners:
                    listener(edit)

    def _commit(
        self,
        job: _Job,
        keys: Keys,
        paint: Paint,
        whole: Keys | None,
        data: Mapping[Spot, str | None] | None = None,
        records: Records | None = None,
    ) -> int:
        """Neighbours follow only if `whole` is given: the sorted keys of all of the edit's slices."""
        ready = self._prepare(keys, paint, whole)
        if not (ready.changed or data or records):
            return 0
        self.store.reserve(len(ready.keys))
        undo = Patch(ready.keys, ready.old_blocks) if job.recorded and ready.changed else None
        with self.store.lock:
            if not np.array_equal(self.store.read(ready.read_keys), ready.read_blocks):
                # Another thread got in between. That is rare, and under the lock it cannot happen twice.
                ready, undo = self._prepare(keys, paint, whole), None
            old_records = self._exchange_records(job, ready, records or {})
            try:
                old_data = self._exchange_data(ready, data or {})
            except BlockyPlanetError:
                self.records.exchange(old_records)
                raise
            if ready.changed:
                self.store.write(ready.keys, ready.blocks)
                self.changes.publish(ready.stale, reshaped=ready.reshaped)
            if job.recorded and (ready.changed or old_data or old_records):
                undo = undo if undo and not old_data else _undoing(ready, old_data, old_records)
                undo.keep_records(old_records)
                self.history.record(undo)
                self._recorded_count += 1
        job.disturbed.append(ready.disturbed)
        if job.parts is not None and ready.changed:
            new_blocks = np.where(ready.old_blocks == differences.KEEP, ready.old_blocks, ready.blocks)
            job.parts.append(
                (Patch(ready.keys, ready.old_blocks), Patch(ready.keys, new_blocks), ready.changed)
            )
            job.old_data |= {spot: text for spot, text in old_data.items() if text}
        return ready.changed

    def _exchange_records(self, job: _Job, ready: _Slice, given: Records) -> Records:
        """Returns what the changed records were. The reaction comes on top of those that are given."""
        had = self.records.exchange(given) if given else {}
        if self.reaction and job.recorded and ready.changed:
            try:
                reaction = self.reaction(ready.keys, ready.old_blocks, ready.blocks, job.cause)
                had = self.records.exchange(reaction) | had
            except BlockyPlanetError:
                self.records.exchange(had)
                raise
        return had

    def _exchange_data(self, ready: _Slice, given: Mapping[Spot, str | None]) -> BlockData:
        """Data goes with its block, but outlasts a change of state. Returns what the changed spots had."""
        if not (self.records or given):
            return {}
        kinds, wanted = self._library.kinds, {}
        if held := self.records.data_in(ready.keys):
            keys, indices = np.array([*held]).T
            places = ready.keys.searchsorted(keys), indices
            old, new = ready.old_blocks[places], ready.blocks[places]
            is_gone = kinds[np.where(old == differences.KEEP, new, old)] != kinds[new]
            wanted = {spot: None for spot, goes in zip(held, is_gone.tolist(), strict=True) if goes}
        in_slice = set(ready.read_keys.tolist())
        changes: BlockData = {**wanted, **{spot: text for spot, text in given.items() if spot[0] in in_slice}}
        had = {spot: self.records.data_at(spot) for spot in changes}
        self.records.put_data(changes)
        return {spot: text for spot, text in had.items() if text != changes[spot]}

    def _prepare(self, keys: Keys, paint: Paint, whole: Keys | None) -> _Slice:
        before = self.store.read(keys)
        after, disturbed = before.copy(), _NO_SPOTS
        paint(keys, after)
        if whole is not None:
            keys, before, after = self._following.uproot(self.store, (keys, before, after), paint, whole)
            disturbed = self._following.disturbed(self.store, keys, before, after)
        undo, boxes = np.full_like(before, differences.KEEP), np.empty((len(keys), 6), np.int64)
        changed, reshaped = differences.compare(
            self._grid.layout, self._bodies, keys, before, after, undo, boxes
        )
        painted = boxes[:, 3] >= 0
        stale = self._grid.chunks_around(keys[painted], boxes[painted])
        return _Slice(
            keys, before, keys[painted], after[painted], stale, changed, reshaped, undo[painted], disturbed
        )

    def _settle_neighbors(self, job: _Job) -> int:
        """Returns how many blocks that took away. Those can disturb others in turn."""
        removed = 0
        while any(map(len, job.disturbed)):
            spots = np.unique(np.concatenate(job.disturbed), axis=0)
            job.disturbed.clear()
            whole, paint, count = self._following.settling(self.store, spots)
            for start in range(0, len(whole), SMALL_EDIT_CHUNKS):
                self._commit(job, whole[start : start + SMALL_EDIT_CHUNKS], paint, whole)
            removed += count
        return removed


def _undoing(ready: _Slice, old_data: BlockData, old_records: Records) -> Patch:
    """A chunk in which only data changed is in the patch too, with all of its blocks kept."""
    keys = np.union1d(ready.keys, np.array([key for key, _ in (*old_data, *old_records)], np.int64))
    blocks = np.full((len(keys), CHUNK_VOLUME), differences.KEEP, np.uint16)
    blocks[keys.searchsorted(ready.keys)] = ready.old_blocks
    return Patch(keys, blocks, old_data)
