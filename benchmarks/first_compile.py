"""How long the first run takes to compile every kernel."""

import os
import subprocess
import sys
import tempfile
import time

from benchmarks.figures import Figure
from blocky_planet import BlockyPlanetError

_PROGRAM = """
from blocky_planet import warmup
assert not warmup.kernels_are_compiled(), "the cache could not be moved on this system"
warmup.compile_kernels()
"""


def _processor_seconds() -> float:
    times = os.times()
    return times.children_user + times.children_system


def measure() -> list[Figure]:
    with tempfile.TemporaryDirectory() as folder:
        # numba's own folder is where opensimplex's functions go.
        caches = dict.fromkeys(("XDG_CACHE_HOME", "NUMBA_CACHE_DIR"), folder)
        start, used = time.perf_counter(), _processor_seconds()
        done = subprocess.run(
            [sys.executable, "-c", _PROGRAM], env=os.environ | caches, capture_output=True, text=True
        )
        seconds, used = time.perf_counter() - start, _processor_seconds() - used
    if done.returncode:
        raise BlockyPlanetError(f"The benchmark of compiling failed:\n{done.stderr}")
    return [
        Figure("first_compile_seconds", "Compiling every kernel into an empty cache", seconds, 1.0, "s"),
        Figure("first_compile_cpu_seconds", "Processor time for that, on all cores together", used, 1.0, "s"),
    ]
