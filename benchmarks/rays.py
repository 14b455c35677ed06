"""The planet node's batched rays beside Jolt's single ones, both called from GDScript."""

from benchmarks.engine import run_in_engine
from benchmarks.figures import Figure

_LEAST_AGREEMENT = 0.995


def measure() -> list[Figure]:
    result = run_in_engine("time_rays.gd")
    rays = result["rays"]
    if result["agreeing"] < _LEAST_AGREEMENT * rays:
        raise RuntimeError(f"the answers must agree, but only {result['agreeing']} of {rays} do")
    ours, jolt = (rays / result[side] / 1e6 for side in ("ours", "jolt"))
    return [
        Figure("rays_vs_jolt", "Batched rays, over Jolt's on the same ground", ours, jolt, "million rays/s")
    ]
