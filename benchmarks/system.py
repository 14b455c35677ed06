"""What four more bodies add to a frame."""

from statistics import mean

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure


def measure() -> list[Figure]:
    rounds = run_in_engine("time_system.gd")
    single, system = (min(map(mean, rounds[name])) for name in ("single", "system"))
    what = (
        "Mean whole frame, with no renderer, of a walk on the default planet as it spins among four orbiting "
        "bodies, against the same walk on that planet alone and in no system"
    )
    return [Figure("system_frame_vs_single", what, system, single, "ms")]
