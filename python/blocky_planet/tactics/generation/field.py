"""Keeps a store of cover up to date, region by region, on worker threads."""

import math
import time
from collections import Counter, deque
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass

import numpy as np

from blocky_planet import checks
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.generation import space
from blocky_planet.tactics.generation.hints import Hint
from blocky_planet.tactics.generation.level_watcher import NO_REGIONS, LevelWatcher
from blocky_planet.tactics.generation.pipeline import STAGES, Outcome, checked_sphere, survey
from blocky_planet.tactics.generation.progress import Progress, Report
from blocky_planet.tactics.generation.scan import OPENNESS_RANGE
from blocky_planet.tactics.generation.settings import CoverSettings
from blocky_planet.tactics.generation.space import Area
from blocky_planet.tactics.generation.store_writer import StoreWriter
from blocky_planet.tactics.ground import Ground
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.points import POINT, Points
from blocky_planet.tactics.store import CoverStore
from blocky_planet.util.arrays import Keys
from blocky_planet.util.scheduler import CORES, Priority, TaskQueue

LARGEST_RADIUS = 512.0
FORGET_SECONDS = 30.0
_WORKERS = min(4, max(2, CORES // 2))
_REGIONS_WIDE = 4
# Few enough that storing their points costs the main thread a few milliseconds.
_LEVEL_REGIONS_A_ROUND = 32
# A point's floor and obstacle are within this of its feet.
_TOUCH = 2.5
# NPCs ask every frame. Requests from one cube of this size count as one, for a second.
_REQUEST_CUBE, _REQUEST_SECONDS = 2.0, 1.0


@dataclass
class _Job:
    area: Area
    future: Future[Outcome]
    fills: bool
    """Whether it makes its regions whole, rather than mending a part of them."""
    is_stale: bool = False


class CoverField:
    """Generates the cover of one map, and renews it when the level changes.

    For the main thread. Jobs run in rounds, and are applied in the order in which they were given.

    A round starts only when the last has been applied, so an older result never replaces a newer one.
    """

    def __init__(
        self,
        ground: Ground,
        store: CoverStore,
        settings: CoverSettings | None = None,
        *,
        clock: Callable[[], float] = time.monotonic,
        priority: Priority = Priority.COVER,
    ) -> None:
        self.ground, self.store, self.settings = ground, store, settings or CoverSettings()
        self._clock = clock
        self._writer = StoreWriter(ground, store, self.settings.spacing)
        self._tasks = TaskQueue("cover", priority, _WORKERS)
        self._jobs: deque[_Job] = deque()
        self._changed: list[Area] = []
        self._has_everything = False
        self._done: set[int] = set()
        self._missing: dict[int, None] = {}
        self._wanted_until: dict[int, float] = {}
        self._requests: dict[tuple[float, ...], set[int]] = {}
        self._next_tidy = clock() + _REQUEST_SECONDS
        self._dropped: Counter[str] = Counter()
        self._level: LevelWatcher | None = None
        self._outdated = NO_REGIONS
        self._last_wanted = 0.0, 0.0, 0.0

    @property
    def is_busy(self) -> bool:
        has_work = self._jobs or self._changed or self._missing or len(self._outdated)
        return bool(has_work or (self._level and self._level.is_busy))

    @property
    def dropped(self) -> dict[str, int]:
        """How many candidates each stage dropped, in the last bake and the regions made since."""
        return {stage: self._dropped[stage] for stage in (*STAGES, "hints")}

    @property
    def problems(self) -> list[tuple[int, str]]:
        """The index of each hint that gives no point, and what to change."""
        return sorted(self._writer.problems.items())

    @property
    def once_shielded(self) -> set[Hint]:
        """The hints whose points have had an obstacle."""
        return self._writer.once_shielded

    def set_hints(self, hints: Iterable[Hint]) -> None:
        """Takes effect at once, except that cover which the old hints kept away comes back by `poll`."""
        hints = list(hints)
        if hints != self._writer.hints:
            for area in self._writer.set_hints(hints):
                self._mend(area)

    def bake(self, center: Iterable[float], radius: float) -> None:
        """Makes the cover of every region that the sphere touches anew, and keeps it for good."""
        self.bake_spheres([(center, radius)])

    def bake_spheres(
        self, spheres: Iterable[tuple[Iterable[float], float]], progress: Progress | None = None
    ) -> None:
        """Like `bake`, for one or more spheres. Where they overlap, the work is done once."""
        areas = [_checked_area(*sphere) for sphere in spheres]
        self._apply_all()
        self._dropped.clear()
        for area in areas:
            self._writer.scan_added(area)
        if endless := [area for area in areas if math.isinf(area.radius)]:
            self._changed, self._missing, jobs = [], {}, endless[:1]
        else:
            keys = np.unique(np.concatenate([space.regions_touching(*area[:2]) for area in areas]))
            self._wanted_until.update(dict.fromkeys(keys.tolist(), math.inf))
            jobs = Area.batches(keys, _REGIONS_WIDE)
        self._start(jobs, fills=True, afresh=True, progress=progress)
        self._apply_all()

    def adopt(
        self,
        points: Points,
        materials: Sequence[str],
        tags: Sequence[str],
        center: Iterable[float],
        radius: float,
    ) -> None:
        """Takes a saved bake of a sphere, and keeps it for good. Its points get new ids."""
        area = _checked_area(center, radius)
        if points.dtype != POINT or not np.isin(points["material"], np.arange(len(materials))).all():
            raise BlockyPlanetError("this saved cover is damaged, or from another version: bake it again")
        self._apply_all()
        self._writer.adopt(points, materials, tags)
        if math.isinf(area.radius):
            self._has_everything, self._missing = True, {}
            return
        keys = space.regions_touching(area.center, area.radius)
        self._wanted_until.update(
            dict.fromkeys([*keys.tolist(), *space.region_of(points["position"]).tolist()], math.inf)
        )
        self._mark_done(keys[space.lies_within(keys, area.center, area.radius)])

    def follow_level(self, *, is_known: bool) -> None:
        """Makes all of a level's cover in the background, unless it `is_known`, and follows its meshes.

        The cover nearest to where it was last wanted comes first.
        """
        assert isinstance(self.ground, LevelGround)
        self._level, self._has_everything = LevelWatcher(self.ground, is_known=is_known), True

    def expect(self, body: Body) -> None:
        """Has a level that is followed make ready for a body's walks."""
        if self._level:
            self._level.expect(body)

    def finish_level(self) -> None:
        """Returns once the cover of a level that is followed agrees with its navigation meshes."""
        if self._level:
            self._outdate(self._level.wait())
        if len(self._outdated) or (self._level and any(job.fills for job in self._jobs)):
            self._apply_all()
            keys, self._outdated = self._outdated, NO_REGIONS
            self._fill(keys)
            self._apply_all()

    def want(self, position: Iterable[float], radius: float) -> None:
        """Has the cover round a position made in the background. It stays for as long as it is wanted."""
        self._request(position, radius)

    def ensure(self, position: Iterable[float], radius: float) -> None:
        """Like `want`, but returns only when that cover is in the store."""
        keys = self._request(position, radius)
        if not keys <= self._done:
            self._apply_all()
            if lacking := keys - self._done:
                self._fill(np.array(sorted(lacking), np.int64))
                self._apply_all()

    def invalidate(self, center: Iterable[float], radius: float) -> None:
        """Call it once the ground shows a change. Broken cover goes at once; the rest is redone by `poll`."""
        center, radius, _ = checked_sphere(center, radius)
        self._writer.drop_broken(Area(center, radius + _TOUCH))
        affected = Area(center, radius + OPENNESS_RANGE)
        self._writer.scan_added(affected)
        self._mend(affected)
        for job in self._jobs:
            job.is_stale |= math.dist(job.area.center, center) <= job.area.radius + radius + _TOUCH

    def poll(self) -> None:
        """Applies one finished job, and starts what is waiting. Call it every frame."""
        if self._level:
            self._outdate(self._level.poll())
        if self._jobs and self._jobs[0].future.done():
            self._apply_next()
        if not self._jobs:
            if self._clock() >= self._next_tidy:
                self._tidy()
            self._start_round()

    def close(self) -> None:
        """Cancels its jobs. The store keeps its points."""
        self._tasks.close(cancel=True)
        if self._level:
            self._level.close()
        self._changed, self._missing, self._outdated, self._level = [], {}, NO_REGIONS, None
        self._jobs.clear()

    def _outdate(self, keys: Keys) -> None:
        if len(keys):
            self._outdated = np.union1d(self._outdated, keys)

    def _request(self, position: Iterable[float], radius: float) -> set[int]:
        place = checks.point("position", position)
        radius = checks.number("radius", radius, 0, math.inf)
        if self._has_everything:
            self._last_wanted = place
            return set()
        request = *((value // _REQUEST_CUBE + 0.5) * _REQUEST_CUBE for value in place), radius
        if request not in self._requests:
            reach = checks.number("radius", radius, 0, LARGEST_RADIUS) + _REQUEST_CUBE * math.sqrt(3) / 2
            keys = self._requests[request] = set(
                space.regions_touching(np.array(request[:3]), reach).tolist()
            )
            until = self._clock() + FORGET_SECONDS
            self._wanted_until.update({key: max(until, self._wanted_until.get(key, 0)) for key in keys})
            if not self._tasks.is_closed:
                self._missing.update(dict.fromkeys(keys - self._done))
        return self._requests[request]

    def _mend(self, area: Area) -> None:
        if not self._tasks.is_closed:
            self._changed = space.merged([*self._changed, area])

    def _start_round(self) -> None:
        changed, self._changed = self._changed, []
        if changed and not self._has_everything:
            covered = [
                key for key, until in self._wanted_until.items() if key in self._done or math.isinf(until)
            ]
            changed = [part for area in changed for part in _parts_in(area, np.array(covered, np.int64))]
        self._start(changed, fills=False)
        if self._missing:
            self._fill(np.array(list(self._missing), np.int64), most=_WORKERS)
        if len(self._outdated):
            distances = np.abs(space.region_centers(self._outdated) - self._last_wanted).max(axis=1)
            keys = self._outdated[np.argsort(distances, kind="stable")]
            self._outdated = keys[_LEVEL_REGIONS_A_ROUND:]
            self._fill(keys[:_LEVEL_REGIONS_A_ROUND])

    def _fill(self, keys: Keys, *, most: int | None = None) -> None:
        self._start(Area.batches(keys, _REGIONS_WIDE)[:most], fills=True)

    def _start(
        self, areas: list[Area], *, fills: bool, afresh: bool = False, progress: Progress | None = None
    ) -> None:
        sizes = [1 if area.regions is None else len(area.regions) for area in areas]
        for area, report in zip(areas, (progress or Progress()).add_jobs(sizes), strict=True):
            if self._tasks.is_closed:
                raise BlockyPlanetError("this cover field has been closed")
            old = self._writer.generated_in(area)
            future = self._tasks.submit(_survey, self.ground, area, self.settings, old, afresh, report)
            self._jobs.append(_Job(area, future, fills))

    def _apply_all(self) -> None:
        while self._jobs:
            self._apply_next()

    def _apply_next(self) -> None:
        job = self._jobs.popleft()
        try:
            outcome = job.future.result()
        except Exception:
            # The error is raised once, not in every frame. The next request tries again.
            self._missing = {}
            raise
        self._writer.apply(job.area, outcome, is_stale=job.is_stale)
        if job.fills:
            self._dropped.update(outcome.dropped)
            if job.area.regions is None:
                self._has_everything = True
            else:
                self._mark_done(job.area.regions)

    def _mark_done(self, keys: Keys) -> None:
        for key in keys.tolist():
            self._done.add(key)
            self._missing.pop(key, None)

    def _tidy(self) -> None:
        """Drops the regions that nobody has wanted for a while, unless an NPC holds a point in them."""
        now = self._clock()
        self._next_tidy, self._requests = now + _REQUEST_SECONDS, {}
        unwanted = {key for key, until in self._wanted_until.items() if until < now}
        if not unwanted or self._has_everything:
            return
        for key in space.region_of(self.store.claims.reserved_places()).tolist():
            if key in unwanted:
                unwanted.remove(key)
                self._wanted_until[key] = now + FORGET_SECONDS
        for area in Area.batches(np.array(list(unwanted), np.int64), _REGIONS_WIDE):
            self.store.remove(self._writer.generated_in(area)["id"])
        self._done -= unwanted
        for key in unwanted:
            del self._wanted_until[key]
            self._missing.pop(key, None)


def _survey(
    ground: Ground, area: Area, settings: CoverSettings, old: Points, afresh: bool, report: Report
) -> Outcome:
    """A level's walls may outlast the region beside them, but their cover does not."""
    outcome = survey(ground, area, settings, old, afresh, report)
    if not isinstance(ground, LevelGround):
        return outcome
    kept, new = (points[ground.is_by_the_mesh(points["position"])] for points in (outcome.kept, outcome.new))
    return outcome._replace(kept=kept, new=new, gone=np.setdiff1d(old["id"], kept["id"]))


def _checked_area(center: Iterable[float], radius: float) -> Area:
    area = checked_sphere(center, radius)
    if not math.isinf(area.radius):
        checks.number("a radius that is not infinite", radius, 0, LARGEST_RADIUS)
    return area


def _parts_in(sphere: Area, keys: Keys) -> list[Area]:
    """Returns areas that cover the intersection of a sphere with some regions."""
    keys = keys[space.touches(keys, sphere.center, sphere.radius)]
    if sphere.radius > space.REGION * _REGIONS_WIDE:
        return Area.batches(keys, _REGIONS_WIDE)
    return [sphere._replace(regions=keys)] if len(keys) else []
