"""What a benchmark reports, and how it is timed."""

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple


class Figure(NamedTuple):
    """`ours` and `baseline` are in `unit`. For a rate a high ratio is good, and for a time a low one."""

    key: str
    what: str
    ours: float
    baseline: float
    unit: str

    @property
    def ratio(self) -> float:
        return self.ours / self.baseline


def best_seconds(tasks: Sequence[Callable[[], object]], rounds: int) -> list[float]:
    """The shortest time of each task. They take turns, so that a busy spell slows them all alike."""
    best = [float("inf")] * len(tasks)
    for _ in range(rounds):
        for index, task in enumerate(tasks):
            start = time.perf_counter()
            task()
            best[index] = min(best[index], time.perf_counter() - start)
    return best
