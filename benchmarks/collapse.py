"""What frames cost while things fall, against the same edits with collapse off."""

from statistics import mean, median

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure


def measure() -> list[Figure]:
    result = run_in_engine("time_collapse.gd")
    idle, digs = result["idle"], result["digs"]
    figures = [
        Figure("collapse_idle", "Median frame at rest", median(idle["on_ms"]), median(idle["off_ms"]), "ms"),
        Figure("collapse_dig", "One set_block", median(digs["on_us"]), median(digs["off_us"]), "µs"),
    ]
    for name, what in (
        ("hundred", "the posts of 100 cubes are cut"),
        ("tower", "a tower of 13 x 42 x 13 m is blasted"),
        ("sand", "20 x 20 x 20 m of sand is dropped"),
        ("blast", "a blast of radius 68"),
    ):
        on, off, blocks, pieces = (result[name][key] for key in ("on_ms", "off_ms", "blocks", "pieces"))
        what = f"frame of {len(on)} after {what} ({blocks:,} blocks edited, {pieces} pieces landed)"
        figures.append(Figure(f"collapse_{name}_mean", f"Mean {what}", mean(on), mean(off), "ms"))
        figures.append(Figure(f"collapse_{name}_max", f"Worst {what}", max(on), max(off), "ms"))
    return figures
