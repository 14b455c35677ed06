"""What a Python script costs the engine, beside the same script in GDScript."""

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure


def measure() -> list[Figure]:
    microseconds = run_in_engine("time_movers.gd")
    what = "Frame time for each node whose _process moves it, over GDScript's"
    return [
        Figure("script_call_vs_gdscript", what, microseconds["py"] * 1000, microseconds["gd"] * 1000, "ns")
    ]
