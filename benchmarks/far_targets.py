"""The worst frame when a hundred NPCs all get a far target at once."""

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure


def measure() -> list[Figure]:
    results = run_in_engine("time_far_targets.gd")
    what = "The worst frame when 100 NPCs get a target 250 to 500 m away at once: the same one, or one each"
    return [Figure("npc_frame_ms_max", what, max(it["worst_ms"] for it in results.values()), 1.0, "ms")]
