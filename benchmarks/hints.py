"""What it costs to move one cover hint among many."""

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure


def measure() -> list[Figure]:
    result = run_in_engine("time_hints.gd")
    what = "Time to move, judge and apply one of 2,000 hints and see that the bake is stale, over one of 20"
    return [Figure("hint_move_2000_vs_20", what, result["many_ms"], result["few_ms"], "ms")]
