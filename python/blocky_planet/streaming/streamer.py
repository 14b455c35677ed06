"""Keeps the meshes round some viewers up to date.

All the bookkeeping happens on the thread that calls it. Workers only turn keys into batches of meshes, so
they share no state but the chunk store, and run next to no Python.
"""

import time
from collections import deque
from collections.abc import Iterable
from concurrent.futures import Future
from itertools import compress, islice
from typing import NamedTuple

import numpy as np

from blocky_planet import checks
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid.grid import sorted_unique
from blocky_planet.meshing.mesher import BATCH_CHUNKS, ChunkMesh, MeshBatch, Mesher
from blocky_planet.streaming.occlusion_culling import OcclusionCuller
from blocky_planet.streaming.planner import BUILT, QUEUED, Planner
from blocky_planet.streaming.rebuilds import Rebuilds
from blocky_planet.streaming.view import View, is_among
from blocky_planet.streaming.visibility_flood import ALL_OPEN
from blocky_planet.util.arrays import Flags, Ints, Keys
from blocky_planet.util.scheduler import CORES, Priority, TaskQueue
from blocky_planet.world import World

DEFAULT_VIEW_DISTANCE = 320.0
MIN_VIEW_DISTANCE = 32.0
MAX_VIEW_DISTANCE = 1024.0
_READY_RADIUS = 8.0
# Enough to keep a worker busy through a slow frame, since jobs are only handed out between frames.
_BATCHES_PER_WORKER = 16
_REMOVALS_PER_UPDATE = 8
# An edit of up to so many chunks is meshed at once, which takes less time than a worker's round trip.
_MOST_IMMEDIATE_CHUNKS = 27
# Rebuilt meshes wait this many calls for a worker to find what they uncover. Then the caller's thread does.
_MOST_WAITS_FOR_CULLER = 3
# Coverage only grows between plans, so an old answer is safe.
_SECONDS_BETWEEN_COVERAGES = 0.5
# Until it reaches this far, an old one would leave far terrain over the ground at the viewer's feet.
_NEAR_COVERAGE = 80.0


class MeshUpdate(NamedTuple):
    """Changes that belong in one frame. A mesh replaces any earlier one with its key.

    A large change is announced first, one `upcoming` mesh at a time, to be uploaded but not yet shown. Those
    that are still wanted then come again among the `meshes` of one update that `ends_upcoming`.
    """

    meshes: list[ChunkMesh]
    removed: list[int]
    upcoming: ChunkMesh | None = None
    ends_upcoming: bool = False


class _Job(NamedTuple):
    ticket: int
    keys: Keys
    result: Future[tuple[list[MeshBatch], Ints]]


def _merged(old: Ints, new: Ints | int, is_old: Flags) -> Ints:
    merged = np.empty(len(is_old), np.int64)
    merged[is_old], merged[~is_old] = old, new
    return merged


class ChunkStreamer:
    """Loads, remeshes and drops the chunk meshes of one planet as its viewers move and its blocks change.

    Call `set_viewers` each frame, then apply `next_update` until it is None or the frame's time is up.
    Use it from one thread. The planet itself may be edited from any. At most `workers` threads load chunks.
    """

    def __init__(
        self, planet: World, view_distance: float = DEFAULT_VIEW_DISTANCE, workers: int | None = None
    ) -> None:
        if workers is None:
            workers = min(max(CORES - 1, 1), 8)
        workers = checks.whole_number("workers", workers, 1, 256)
        self.view_distance = view_distance
        self._planet = planet
        with planet.store.lock:
            self._stale = planet.changes.watch()
            self._view = View(planet)
        self._planning = TaskQueue("plans", Priority.FRAME)
        self._planner = Planner(self._view, self._planning)
        self._culler = OcclusionCuller(planet, self._view, self._planning)
        self._mesher = Mesher(planet)
        self._spare_meshers: list[Mesher] = []
        self._loading = TaskQueue("chunks", Priority.LOADING, workers)
        self._rebuilds = Rebuilds(planet)
        self._to_announce: list[tuple[MeshBatch, int]] | None = None
        self._announced: list[ChunkMesh] = []
        self._most_jobs = _BATCHES_PER_WORKER * workers
        self._jobs: deque[_Job] = deque()
        self._last_ticket = 0
        self._closed = False
        self._waits_for_culler = 0
        self._coverage: list[tuple[Triple, float]] | None = None
        self._coverage_holds_until, self._was_loading = 0.0, False
        self._keys = np.empty(0, np.int64)
        self._states = np.empty(0, np.int64)
        self._openings = np.empty(0, np.int64)
        self._queue = np.empty(0, np.int64)
        self._undelivered: dict[int, tuple[MeshBatch, int]] = {}
        self._shown: dict[int, int] = {}  # The digest of each one's light.
        self._to_remove: set[int] = set()

    @property
    def view_distance(self) -> float:
        """The range of loading in metres, from the point at sea level under a viewer."""
        return self._view_distance

    @view_distance.setter
    def view_distance(self, distance: float) -> None:
        self._view_distance = checks.number("view_distance", distance, MIN_VIEW_DISTANCE, MAX_VIEW_DISTANCE)

    def set_viewers(self, positions: Iterable[Iterable[float]]) -> None:
        self._planner.follow([checks.point("a viewer's position", position) for position in positions])

    def next_update(self, *, wait: bool = False) -> MeshUpdate | None:
        """Small edits first, then large ones and new light, then removals, then one new chunk, nearest first.

        None means that nothing is ready yet, or, with `wait`, that everything in view has been delivered.
        """
        if self._closed:
            raise BlockyPlanetError("this streamer has been closed")
        self._plan_if_needed(wait)
        if self._stale and (update := self._take_edits()):
            return update
        if update := self._advance_rebuilds(wait):
            return update
        self._start_jobs()
        if self._to_remove:
            removed = list(islice(self._to_remove, _REMOVALS_PER_UPDATE))
            self._to_remove.difference_update(removed)
            for key in removed:
                del self._shown[key]
            return MeshUpdate([], removed)
        while not self._undelivered and self._jobs and (wait or self._jobs[0].result.done()):
            self._collect(self._jobs.popleft())
            self._start_jobs()
        if not self._undelivered:
            return None
        key = next(iter(self._undelivered))
        batch, chunk = self._undelivered.pop(key)
        mesh = batch.mesh(chunk)
        self._shown[key] = mesh.light_digest
        return MeshUpdate([mesh], [])

    def progress(self) -> float:
        """The share of the chunks in view that have been delivered; 0 while there is no viewer."""
        self._plan_if_needed()
        if not len(self._keys):
            return 1.0 if self._planner.viewers else 0.0
        return (int(np.count_nonzero(self._states == BUILT)) - len(self._undelivered)) / len(self._keys)

    def is_up_to_date(self) -> bool:
        """Whether every edit so far has been delivered, with its light."""
        return not (self._stale or self._rebuilds.current or self._rebuilds.can_start())

    def backlog(self) -> float:
        """Roughly the share of the view that is still to be delivered. Quicker than `progress`."""
        missing = len(self._queue) + sum(len(job.keys) for job in self._jobs) + len(self._undelivered)
        return missing / max(len(self._keys), 1)

    def hidden_from(self, eyes: list[Triple]) -> Keys | None:
        """The sorted keys of the chunks that none of these eyes can see, or None if the last answer holds.

        Call it after the updates of each frame.
        """
        return self._culler.update(self._keys, self._openings, eyes)

    def loaded_keys(self) -> Keys:
        """The sorted chunks in view that have been meshed, whether they have faces or not."""
        loaded: Keys = self._keys[self._states == BUILT]
        return loaded

    def is_deep(self, key: int) -> bool:
        """Whether a chunk is under the surface, whose shadow covers its own."""
        return self._view.is_deep(key)

    def covered(self) -> list[tuple[Triple, float]]:
        """For each viewer, a point at sea level and a distance within which all the surface is delivered.

        The distance is to chunks' centres, as `View.ground_distances` measures it.
        """
        self._plan_if_needed()
        if self._coverage is None or (
            self._was_loading and (not self._is_loading or time.monotonic() >= self._coverage_holds_until)
        ):
            undelivered = np.fromiter(self._undelivered, np.int64, len(self._undelivered))
            missing = np.concatenate([self._keys[self._states != BUILT], undelivered])
            self._coverage = [
                self._view.covered(missing, at, self._view_distance) for at in self._planner.viewers
            ]
            is_far_off = all(distance >= _NEAR_COVERAGE for _, distance in self._coverage)
            self._coverage_holds_until = time.monotonic() + is_far_off * _SECONDS_BETWEEN_COVERAGES
            self._was_loading = bool(len(missing))
        return self._coverage

    def has_outgrown_coverage(self) -> bool:
        """Whether loading has ended since `covered` last gave its answer."""
        return (self._coverage is None or self._was_loading) and not self._is_loading and self.is_up_to_date()

    def is_ready_at(self, position: Iterable[float]) -> bool:
        """Whether every mesh within 8 m of a point has been delivered."""
        keys = self._view.around(checks.point("position", position), _READY_RADIUS)
        return bool(
            is_among(keys, self._keys).all()
            and (self._states[self._keys.searchsorted(keys)] == BUILT).all()
            and self._undelivered.keys().isdisjoint(keys.tolist())
        )

    def close(self) -> None:
        """Cancels the waiting tasks, and returns once the running ones have ended."""
        self._closed = True
        self._loading.close(cancel=True)
        self._planning.close(cancel=True)
        self._rebuilds.close()
        self._jobs.clear()
        self._undelivered.clear()

    @property
    def _is_loading(self) -> bool:
        return bool(self._jobs or self._undelivered)

    def _plan_if_needed(self, wait: bool = False) -> None:
        plan = self._planner.next_plan(self._keys, self._states, self._view_distance, wait=wait)
        if plan is None:
            return
        self._coverage = None
        self._withdraw_waiting_jobs()
        dropped = set(plan.dropped.tolist())
        for key in dropped & self._undelivered.keys():
            del self._undelivered[key]
        self._to_remove |= dropped & self._shown.keys()
        kept = np.ones(len(self._keys), np.bool_)
        kept[self._keys.searchsorted(plan.dropped)] = False
        self._keys, self._states, self._openings = self._keys[kept], self._states[kept], self._openings[kept]
        self._add_keys(plan.unbuilt)
        self._queue = plan.queue[self._states[self._keys.searchsorted(plan.queue)] == QUEUED]
        self._rebuilds.keep_only(self._keys)

    def _add_keys(self, keys: Keys) -> None:
        """Adds those of some sorted keys that are new, as queued."""
        new = keys[~is_among(keys, self._keys)]
        if len(new):
            is_old = np.ones(len(self._keys) + len(new), np.bool_)
            is_old[self._keys.searchsorted(new) + np.arange(len(new))] = False
            self._keys = _merged(self._keys, new, is_old)
            self._states = _merged(self._states, QUEUED, is_old)
            self._openings = _merged(self._openings, ALL_OPEN, is_old)

    def _withdraw_waiting_jobs(self) -> None:
        """Takes back the jobs that no worker has begun: what is nearest may have changed."""
        while self._jobs and self._jobs[-1].result.cancel():
            self._states[self._states == self._jobs.pop().ticket] = QUEUED

    def _start_jobs(self) -> None:
        while len(self._queue) and len(self._jobs) < self._most_jobs:
            keys, self._queue = self._queue[:BATCH_CHUNKS], self._queue[BATCH_CHUNKS:]
            places = self._keys.searchsorted(keys)
            unbuilt = self._states[places] == QUEUED
            self._last_ticket += 1
            self._states[places[unbuilt]] = self._last_ticket
            keys = keys[unbuilt]
            self._jobs.append(_Job(self._last_ticket, keys, self._loading.submit(self._build, keys)))

    def _build(self, keys: Keys) -> tuple[list[MeshBatch], Ints]:
        """Runs on a worker, which borrows a mesher so that there are no more meshers than running tasks."""
        try:
            mesher = self._spare_meshers.pop()
        except IndexError:
            mesher = Mesher(self._planet, patient=True)
        batches = list(mesher.batches(keys))
        self._spare_meshers.append(mesher)
        return batches, self._culler.openings(keys)

    def _collect(self, job: _Job) -> None:
        """Accepts the chunks that still hold this job's ticket. An edit or an unload takes it away."""
        batches, openings = job.result.result()
        held = self._keys[self._states == job.ticket]
        # Chunks near edits count as open for good, which spares each edit a look at their blocks.
        untouched = is_among(job.keys, held) & ~self._view.is_near_edit(job.keys)
        self._openings[self._keys.searchsorted(job.keys[untouched])] = openings[untouched]
        self._culler.note_loaded()
        for batch in batches:
            current = is_among(batch.keys, held)
            self._states[self._keys.searchsorted(batch.keys[current])] = BUILT
            chunks = np.flatnonzero(current & batch.quad_counts.any(axis=1))
            for key, chunk in zip(batch.keys[chunks].tolist(), chunks.tolist(), strict=True):
                self._undelivered[key] = batch, chunk

    def _take_edits(self) -> MeshUpdate | None:
        is_urgent, stale = self._stale.is_urgent, self._stale.take()
        is_new_ground = not self._view.is_near_edit(stale).all()
        self._view.note_edit(stale)
        in_view = self._view.ground_distances(stale, self._planner.viewers) <= self._view_distance
        keys = stale[in_view | is_among(stale, self._keys)]
        self._add_keys(keys)
        self._openings[self._keys.searchsorted(keys)] = ALL_OPEN
        if is_new_ground:
            self._planner.discard_coming()
            self._culler.note_opened()
        together = self._rebuilds.entangled_with(keys)
        if len(together) > _MOST_IMMEDIATE_CHUNKS or not is_urgent:
            self._rebuilds.add(stale, keys)
            return None
        self._rebuilds.overtake(together)
        self._rebuilds.add(stale)
        keys = together[is_among(together, self._keys)]
        update = self._replace(keys, [mesh for mesh in self._mesher.meshes(keys) if mesh.surfaces])
        return update if update.meshes or update.removed else None

    def _advance_rebuilds(self, wait: bool) -> MeshUpdate | None:
        while True:
            if self._rebuilds.can_start():
                self._rebuilds.start(self._keys, self._keys[self._states != QUEUED])
            current = self._rebuilds.current
            if current is None or not (wait or current.result.done()):
                return None
            batches = current.result.result()
            if self._to_announce is None:
                self._to_announce = self._differing(batches, current.edited)
            if self._to_announce:
                batch, chunk = self._to_announce.pop()
                self._announced.append(batch.mesh(chunk))
                return MeshUpdate([], [], upcoming=self._announced[-1])
            if self._culler.is_outdated and not wait and self._waits_for_culler < _MOST_WAITS_FOR_CULLER:
                self._waits_for_culler += 1
                return None
            self._waits_for_culler = 0
            announced, self._announced, self._to_announce = self._announced, [], None
            wanted = self._rebuilds.finish()
            keys = np.array([mesh.key for mesh in announced], np.int64)
            meshes = list(compress(announced, is_among(keys, wanted)))
            keys = sorted_unique(np.concatenate([keys, current.edited]))
            update = self._replace(keys[is_among(keys, wanted)], meshes)
            if announced or update.removed:
                return update._replace(ends_upcoming=True)

    def _differing(self, batches: list[MeshBatch], edited: Keys) -> list[tuple[MeshBatch, int]]:
        """The meshes with faces, but for those that are on show with the same blocks and the same light."""
        found = []
        for batch in batches:
            chunks = np.flatnonzero(batch.quad_counts.any(axis=1))
            keys = batch.keys[chunks]
            columns = chunks, keys, batch.light_digests[chunks], is_among(keys, edited)
            for chunk, key, digest, is_edited in zip(*(column.tolist() for column in columns), strict=True):
                if is_edited or self._shown.get(key) != digest or key in self._to_remove:
                    found.append((batch, chunk))
        return found

    def _replace(self, keys: Keys, meshes: list[ChunkMesh]) -> MeshUpdate:
        """Makes these the meshes of some chunks, of which the rest have no faces."""
        self._states[self._keys.searchsorted(keys)] = BUILT
        self._culler.note_shown()
        replaced = set(keys.tolist())
        for key in replaced & self._undelivered.keys():
            del self._undelivered[key]
        self._to_remove -= replaced
        digests = {mesh.key: mesh.light_digest for mesh in meshes}
        removed = [key for key in replaced if key in self._shown and key not in digests]
        for key in removed:
            del self._shown[key]
        self._shown.update(digests)
        return MeshUpdate(meshes, removed)
