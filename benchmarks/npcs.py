"""What a hundred fighting NPCs cost a frame."""

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure


def measure() -> list[Figure]:
    result = run_in_engine("time_npcs.gd")
    what = "Mean frame time with 100 NPCs fighting among ruins on a planet, with no renderer"
    return [Figure("npc_frame_ms", what, result["frame_ms"], 1.0, "ms")]
