"""What frames cost in flight and after edits, on the largest planet."""

import numpy as np

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure


def measure() -> list[Figure]:
    result = run_in_engine("time_frames.gd")
    flight = (
        f"99th percentile of whole frames, flying at {result['speed']:.0f} m/s 10 m over new ground, "
        f"with no renderer and a view of {result['view_distance']:.0f} m, of which at least "
        f"{result['least_loaded']:.0%} stayed loaded; ground 64 m ahead was missing in "
        f"{result['frames_with_gaps']} of {len(result['flight_ms'])} frames"
    )
    dig = (
        "Most frames from a dig to its mesh and its collider, "
        f"with at most {result['most_loaded_at_edit']:.0%} of the view loaded"
    )
    blast = "Worst whole frame of three blasts of radius 32, seen from the rim, with no renderer"
    return [
        Figure("frame_ms_p99", flight, float(np.percentile(result["flight_ms"], 99)), 1.0, "ms"),
        Figure("edit_frames", dig, max(result["edit_frames"]), 1.0, "frames"),
        Figure("blast_frame_ms_max", blast, max(map(max, result["blast_ms"])), 1.0, "ms"),
    ]
