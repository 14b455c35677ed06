"""Plans and checks the routes of many NPCs on a worker."""

import heapq
import itertools
import math
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache, partial
from typing import NamedTuple

from blocky_planet import checks
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.body import Body, checked_body
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.query.routes import is_safer, sheltered_stops
from blocky_planet.tactics.query.sight import Sight, check_threat_count
from blocky_planet.tactics.query.threats import Threat
from blocky_planet.tactics.routing.level_router import LevelRouter
from blocky_planet.tactics.routing.planet_router import PlanetRouter
from blocky_planet.tactics.routing.route import Abilities, Route, Steps, joined
from blocky_planet.tactics.routing.router import Lane, NotQuickError, Router
from blocky_planet.tactics.walking import PlanetGround
from blocky_planet.tactics.walking.navigator import EXACT_WITHIN
from blocky_planet.util.scheduler import Priority, TaskQueue

MOST_DIG_COST = 1e9
# After a task of this length, the scheduler may run something else.
_TURN_SECONDS = 0.003
# Some clocks tick too seldom to time a step.
_SHORTEST_STEP = 1e-5
# A poll shows that a frame's busiest part has begun. Each time that the two threads trade Python's lock holds
# that up, so a worker with a long search, or more than one turn of work, rests meanwhile.
_REST_SECONDS, _SECONDS_BETWEEN_RESTS = 0.005, 0.009
# Lanes that all have work share the time in these proportions.
_SHARES = {Lane.QUICK: 6.0, Lane.HARD: 2.0, Lane.FAR: 1.0}
# A far request that has waited this long is given a first part to set out on.
_WAIT_SECONDS = 0.1
# In a lane, a goal that is this much nearer goes before one that was asked for a second earlier.
_METRES_PER_SECOND = 200.0
# A goal that has moved by less than this share of its distance is the same, and the NPC is on its way.
_SAME_GOAL = 0.25


@dataclass(eq=False)
class _Ticket:
    """One request or check. Only the caller's thread cancels it."""

    key: int
    is_cancelled: bool = False


@dataclass(eq=False)
class _Job:
    """A piece of the work for a ticket. It is begun when its lane comes to it."""

    ticket: _Ticket
    begin: Callable[[], Steps[None]]
    steps: Steps[None] | None = None
    is_dropped: bool = False


@dataclass(eq=False)
class _Request:
    """What was asked for, and the first part of the route if the NPC has set out on one."""

    ticket: _Ticket
    start: Triple
    goal: Triple
    abilities: Abilities
    threats: tuple[Threat, ...]
    clearance: float
    asked_at: float
    job: _Job | None = None
    first_part: Route | None = None
    is_answered: bool = False


class _Question(NamedTuple):
    """The arguments of a check."""

    route: Route
    next_point: int
    abilities: Abilities


@dataclass(eq=False)
class _Check:
    """`stamp` is the router's answer, and `repeat` is what has been asked again in the meantime."""

    ticket: _Ticket
    question: _Question
    stamp: object = None
    repeat: _Question | None = None


class RouteQueue:
    """All the work is done on a worker. Call the methods from one thread. A key names one NPC."""

    def __init__(self, ground: PlanetGround | LevelGround) -> None:
        self._ground = ground
        self._router: Router = (
            PlanetRouter(ground) if isinstance(ground, PlanetGround) else LevelRouter(ground)
        )
        # Its tasks are so short that they hardly delay a mesh, and they must not wait behind cover.
        self._tasks = TaskQueue("routes", Priority.REMESHING)
        self._requests: dict[int, _Request] = {}
        self._checks: dict[int, _Check] = {}
        self._last_checks: dict[int, _Check] = {}
        # The lock guards what follows, but for `_running` and `_used`, which are the worker's own.
        self._lock = threading.Lock()
        self._waiting: list[list[tuple[float, int, _Job]]] = [[] for _ in Lane]
        self._running: list[_Job | None] = [None for _ in Lane]
        self._used = [0.0 for _ in Lane]
        self._order = itertools.count()
        self._is_working = self._has_worked_long = False
        self._resting_until = 0.0
        # One thread adds to each of these, and the other takes from it.
        self._impatient: deque[_Request] = deque()
        self._routes: deque[tuple[_Ticket, Route | None]] = deque()
        self._verdicts: deque[_Check] = deque()
        self._errors: deque[Exception] = deque()

    def request(
        self,
        key: int,
        start: Triple,
        goal: Triple,
        abilities: Abilities,
        threats: Sequence[Threat] = (),
        clearance: float = 4.0,
    ) -> None:
        """Replaces the key's earlier request and check. Given threats, the way keeps out of their sight."""
        start, goal = checks.point("start", start), checks.point("goal", goal)
        abilities, clearance = _checked(abilities), checks.number("clearance", clearance, 0, math.inf)
        if len(threats):
            check_threat_count(len(threats))
        last, gap = self._requests.get(key), math.dist(start, goal)
        self.cancel(key)
        request = _Request(_Ticket(key), start, goal, abilities, tuple(threats), clearance, time.monotonic())
        self._requests[key] = request
        is_under_way = last and last.is_answered and math.dist(last.goal, goal) < _SAME_GOAL * gap
        if gap > EXACT_WITHIN and not (is_under_way or request.threats):
            self._impatient.append(request)
        self._queue_plan(request, Lane.QUICK if gap <= EXACT_WITHIN else Lane.FAR)

    def cancel(self, key: int) -> None:
        if request := self._requests.pop(key, None):
            request.ticket.is_cancelled = True
        if check := self._checks.pop(key, None):
            check.ticket.is_cancelled = True
        self._last_checks.pop(key, None)

    def poll(self) -> list[tuple[int, Route | None]]:
        """The routes that are ready. None means that there is no floor for the start.

        A long search may first give a route that `is_provisional`, and the whole one in a later call. That
        one begins with the very same points. An error on the worker is raised here.
        """
        if (now := time.monotonic()) > self._resting_until + _SECONDS_BETWEEN_RESTS:
            self._resting_until = now + _REST_SECONDS
        if self._errors:
            raise self._errors.popleft()
        ready = {}
        while self._routes:
            ticket, route = self._routes.popleft()
            if not ticket.is_cancelled:
                ready[ticket.key] = route
        return list(ready.items())

    def check(self, key: int, route: Route, next_point: int, abilities: Abilities) -> None:
        """Asks whether the route can still be followed, from the leg that ends at `next_point` on.

        When the same route is checked again, only its legs near what has changed are tried.
        """
        question = _Question(route, int(next_point), _checked(abilities))
        earlier = self._checks.get(key)
        if earlier and earlier.question.route is route:
            # It waits for the one before it. Otherwise edits in every frame would let no check end.
            earlier.repeat = question
            return
        if earlier:
            earlier.ticket.is_cancelled = True
        self._queue_check(key, question)

    def poll_broken(self) -> list[int]:
        """The keys whose checks have failed since the last call."""
        broken = []
        while self._verdicts:
            check = self._verdicts.popleft()
            if check.ticket.is_cancelled:
                continue
            key = check.ticket.key
            self._last_checks[key] = self._checks.pop(key)
            if check.stamp is None:
                broken.append(key)
            elif check.repeat:
                self._queue_check(key, check.repeat)
        return broken

    def wait(self) -> None:
        """Returns once all that has been asked for is ready to be polled."""
        self._tasks.wait()

    def close(self) -> None:
        """Returns once the worker has stopped, which is within a few milliseconds."""
        self._tasks.close(cancel=True)
        for key in {*self._requests, *self._checks}:
            self.cancel(key)
        self._waiting, self._running = [[] for _ in Lane], [None for _ in Lane]
        self._impatient.clear()
        self._is_working = False

    def _queue(self, job: _Job, lane: Lane, due: float) -> None:
        with self._lock:
            heapq.heappush(self._waiting[lane], (due, next(self._order), job))
            if not self._is_working:
                self._tasks.submit(self._work)
                self._is_working = True

    def _queue_plan(self, request: _Request, lane: Lane) -> None:
        request.job = _Job(request.ticket, lambda: self._plan(request, lane))
        self._queue(
            request.job, lane, request.asked_at + math.dist(request.start, request.goal) / _METRES_PER_SECOND
        )

    def _queue_check(self, key: int, question: _Question) -> None:
        last, stamp = self._last_checks.get(key), None
        if last and last.question.route is question.route and last.question.next_point <= question.next_point:
            stamp = last.stamp
        check = self._checks[key] = _Check(_Ticket(key), question)

        def judge() -> Steps[None]:
            check.stamp = yield from self._router.check(*question, stamp)
            self._verdicts.append(check)

        self._queue(_Job(check.ticket, judge), Lane.QUICK, time.monotonic())

    def _work(self) -> None:
        """One task. Each step goes to the lane that has had the least of its share."""
        now = time.monotonic()
        while self._impatient and self._impatient[0].asked_at + _WAIT_SECONDS <= now:
            request = self._impatient.popleft()
            self._queue(_Job(request.ticket, partial(self._set_out, request)), Lane.QUICK, now + 1.0)
        end, used = now + _TURN_SECONDS, self._used
        while now < end and (busy := [it for it in _SHARES if self._running[it] or self._waiting[it]]):
            lane = min(busy, key=used.__getitem__)
            if (rest := self._resting_until - now) > 0 and (self._has_worked_long or lane is not Lane.QUICK):
                time.sleep(rest)
                break
            # A lane saves nothing up while it is idle.
            used[:] = [max(it, used[lane]) for it in used]
            self._step(lane)
            before, now = now, time.monotonic()
            used[lane] += (now - before + _SHORTEST_STEP) / _SHARES[lane]
        with self._lock:
            self._is_working = self._has_worked_long = False
            if any(self._running) or any(self._waiting):
                with suppress(RuntimeError):  # The queue is closed, or Python is shutting down.
                    self._tasks.submit(self._work)
                    self._is_working = self._has_worked_long = True

    def _step(self, lane: Lane) -> None:
        if not (job := self._running[lane]):
            with self._lock:
                job = heapq.heappop(self._waiting[lane])[2]
        self._running[lane] = None
        if not (job.ticket.is_cancelled or job.is_dropped):
            try:
                job.steps = job.steps or job.begin()
                next(job.steps)
                self._running[lane] = job
            except StopIteration:
                pass
            except Exception as error:
                self._errors.append(error)

    def _plan(self, request: _Request, lane: Lane) -> Steps[None]:
        start, first_part = request.start, request.first_part
        if first_part:
            x, y, z = first_part.points[-1].tolist()
            start = x, y, z
        try:
            route = yield from self._router.plan(start, request.goal, request.abilities, lane)
        except NotQuickError:
            self._queue_plan(request, Lane.HARD)
            return
        if first_part:
            route = joined([first_part, route]) if route else first_part._replace(reaches_goal=False)
        if route and request.threats and route.reaches_goal and not len(route.digs):
            with suppress(NotQuickError):
                route = yield from self._sheltered(request, route, lane)
        request.is_answered, request.job = True, None
        self._routes.append((request.ticket, route))

    def _set_out(self, request: _Request) -> Steps[None]:
        """The search begins again from the end of the first part. It loses little, as the graph stays."""
        if request.is_answered:
            return
        route = yield from self._router.set_out(request.start, request.goal, request.abilities)
        if route and request.job:
            request.first_part, request.job.is_dropped = route, True
            self._routes.append((request.ticket, route._replace(is_provisional=True)))
            self._queue_plan(request, Lane.FAR)

    def _sheltered(self, request: _Request, shortest: Route, lane: Lane) -> Steps[Route]:
        abilities, clearance = request.abilities._replace(dig_cost=0.0), request.clearance
        if len(shortest.points) < 2:
            return shortest
        sight = Sight(self._ground, request.threats)
        if (stops := sheltered_stops(sight, abilities.body, shortest.points, clearance)) is None:
            return shortest
        pieces = []
        for start, end in itertools.pairwise([request.start, *stops, request.goal]):
            yield
            piece = yield from self._router.plan(start, end, abilities, lane)
            if not (piece and piece.reaches_goal):
                return shortest
            pieces.append(piece)
        detour = joined(pieces)
        return (
            detour if is_safer(sight, abilities.body, detour.points, shortest.points, clearance) else shortest
        )


def _checked(abilities: Abilities) -> Abilities:
    if not (isinstance(abilities, Abilities) and isinstance(abilities.body, Body)):
        raise BlockyPlanetError(f"abilities must be an Abilities with a Body, not {abilities!r}")
    return _checked_values(abilities)


@lru_cache(maxsize=256)
def _checked_values(abilities: Abilities) -> Abilities:
    dig_cost = checks.number("dig_cost", abilities.dig_cost, 0, MOST_DIG_COST)
    return Abilities(
        checked_body(**abilities.body._asdict()),
        bool(abilities.can_swim),
        dig_cost,
        bool(abilities.can_open_doors),
        bool(abilities.can_climb),
    )
