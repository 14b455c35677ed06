"""Generating, meshing and uploading chunks inside the engine, beside the same in GDScript."""

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure

_MOST_DIFFERENCE_IN_QUADS = 0.2


def measure() -> list[Figure]:
    rounds = run_in_engine("time_chunks.gd")
    sides = rounds["ours"], rounds["plain"]
    ours, plain = (side["quads"] / side["chunks"] for side in sides)
    if abs(plain / ours - 1) > _MOST_DIFFERENCE_IN_QUADS:
        raise RuntimeError(f"the chunks must be alike, but have {ours:.0f} and {plain:.0f} quads each")
    ours, plain = (side["chunks"] / side["seconds"] for side in sides)
    what = "Generating, meshing and uploading chunks on one thread, over GDScript"
    return [Figure("chunk_vs_gdscript", what, ours, plain, "chunks/s")]
