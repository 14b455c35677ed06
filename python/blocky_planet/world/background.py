"""Runs edits on a worker, so that a large one holds up no frame."""

from collections.abc import Callable, Iterable
from concurrent.futures import Future
from typing import Self, TypeVar

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.util.scheduler import Priority, TaskQueue
from blocky_planet.world.block_states import UserState
from blocky_planet.world.changes import without_urgency
from blocky_planet.world.editing.shapes import DEFAULT_POWER, Axes, Edit
from blocky_planet.world.world import World

_Result = TypeVar("_Result")


class BackgroundEdits:
    """A queue of edits, done one at a time in the order in which they were given.

    The methods that are named after the planet's check their arguments at once, and queue nothing if they
    raise. Their futures give the number of blocks that changed. No edit in the queue is urgent, so workers
    remesh even the small ones.
    """

    def __init__(self, planet: World) -> None:
        self._planet = planet
        self._tasks = TaskQueue("edits", Priority.IMMEDIATE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def fill_sphere(
        self, center: Iterable[float], radius: float, name: str, state: UserState | None = None
    ) -> Future[int]:
        return self._queue(self._planet.shapes.sphere(center, radius, name, state))

    def fill_box(
        self,
        center: Iterable[float],
        size: Iterable[float],
        name: str,
        axes: Axes | None = None,
        state: UserState | None = None,
    ) -> Future[int]:
        return self._queue(self._planet.shapes.box(center, size, name, axes, state))

    def blast(self, center: Iterable[float], radius: float, power: float = DEFAULT_POWER) -> Future[int]:
        return self._queue(self._planet.shapes.blast(center, radius, power))

    def submit(self, work: Callable[[], _Result]) -> Future[_Result]:
        """Queues anything else, such as `planet.undo`. What it raises goes to its future."""
        if not callable(work):
            raise BlockyPlanetError(f"work must be a function such as planet.undo, not {work!r}")
        try:
            return self._tasks.submit(without_urgency, work)
        except RuntimeError:
            raise BlockyPlanetError("this queue of edits has been closed") from None

    def close(self, *, cancel: bool = False) -> None:
        """Returns once all edits are done. With `cancel`, those that have not begun are dropped."""
        self._tasks.close(cancel=cancel)

    def _queue(self, edit: Edit) -> Future[int]:
        return self.submit(lambda: self._planet.editor.apply(edit))
