"""Answers NPCs' requests for cover on a worker, a few in each frame."""

from concurrent.futures import Future
from dataclasses import dataclass
from typing import TYPE_CHECKING

from addons.blocky_planet.runtime.cover.request import CoverRequest
from blocky_planet.tactics.query.search import Steps
from blocky_planet.util.scheduler import Priority, TaskQueue

if TYPE_CHECKING:
    from addons.blocky_planet.runtime.cover.evaluator_runtime import CoverEvaluatorRuntime

# Starting one and handing over its answer cost the main thread about as much as a quick query does.
_MOST_UNDER_WAY = 8


@dataclass
class _Job:
    npc: "CoverEvaluatorRuntime"
    request: CoverRequest
    steps: Steps
    future: Future[bool]


def _advance(steps: Steps) -> bool:
    """Returns whether the search has paused for users' tests, which only the main thread may run."""
    return any(steps)


class RequestQueue:
    """Requests run one after another, so that each keeps clear of what the earlier ones found."""

    def __init__(self) -> None:
        self._waiting: dict[int, CoverEvaluatorRuntime] = {}
        self._jobs: dict[int, _Job] = {}
        self._tasks = TaskQueue("cover queries", Priority.FRAME, 1)

    def has(self, holder: int) -> bool:
        return holder in self._waiting or holder in self._jobs

    def add(self, npc: "CoverEvaluatorRuntime") -> None:
        """One that is under way goes on, or an NPC that asks in every frame would never get an answer."""
        if npc.holder not in self._jobs:
            self._waiting[npc.holder] = npc

    def cancel(self, holder: int) -> None:
        self._waiting.pop(holder, None)
        if job := self._jobs.pop(holder, None):
            job.future.cancel()

    def abandon(self) -> None:
        """Answers every request with no point, since a map that leaves the scene polls no more."""
        for npc in [*self._waiting.values(), *(job.npc for job in self._jobs.values())]:
            self.cancel(npc.holder)
            npc.answer_with_nothing()

    def poll(self) -> None:
        """The map calls it in every frame."""
        for holder, job in list(self._jobs.items()):
            # An earlier NPC's signal may have cancelled this job.
            if self._jobs.get(holder) is job and job.future.done():
                self._carry_on(self._jobs.pop(holder))
        for _ in range(min(len(self._waiting), _MOST_UNDER_WAY - len(self._jobs))):
            if self._waiting:
                self._start(self._waiting.pop(next(iter(self._waiting))))

    def _start(self, npc: "CoverEvaluatorRuntime") -> None:
        with npc.answering():
            if request := npc.new_request(npc.requested_threats, in_background=True):
                steps = request.steps([job.request for job in self._jobs.values()])
                self._jobs[npc.holder] = _Job(npc, request, steps, self._tasks.submit(_advance, steps))

    def _carry_on(self, job: _Job) -> None:
        npc = job.npc
        with npc.answering() as answer:
            if job.future.result():
                next(job.steps)
                job.future = self._tasks.submit(_advance, job.steps)
                self._jobs[npc.holder] = job
            elif npc.is_still_good(job.request):
                answer.update(npc.take(job.request))
            else:
                self._waiting[npc.holder] = npc
