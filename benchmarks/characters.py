"""What a hundred navigating characters cost a frame, beside as many plain bodies."""

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure


def measure() -> list[Figure]:
    result = run_in_engine("time_characters.gd")
    what = (
        "Frame time with 100 navigating characters on wild ground, over 100 GDScript bodies that only slide"
    )
    return [Figure("characters_vs_gdscript", what, result["characters_ms"], result["gdscript_ms"], "ms")]
