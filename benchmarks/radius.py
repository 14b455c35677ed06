"""What ten times the radius costs, in peak memory and in time to the ground."""

import json
import subprocess
import time
from statistics import mean

from benchmarks.figures import Figure
from blocky_planet import BlockyPlanetError
from blocky_planet.cli.engine import find_engine
from blocky_planet.cli.folders import checkout_folder
from blocky_planet.cli.project import prepare

_RADII = 8192, 800
# The cost follows the hills round the player, so no single landscape would be fair.
_SEEDS = 1, 2


def _land(command: list[str], radius: int, seed: int) -> tuple[float, float]:
    launched_at = time.time()
    done = subprocess.run(
        [*command, f"--radius={radius}", f"--seed={seed}"], capture_output=True, text=True, timeout=120
    )
    if "RESULT " not in done.stdout or done.stderr:
        raise BlockyPlanetError(f"The demo did not start at radius {radius}:\n{done.stderr}")
    result = json.loads(done.stdout.partition("RESULT ")[2].splitlines()[0])
    return result["landed_at"] - launched_at, result["peak_mb"]


def measure() -> list[Figure]:
    engine, project = find_engine(), checkout_folder()
    prepare(project, engine)
    command = [str(engine.path), "--path", str(project), "--headless", "--max-fps", "60"]
    command += ["--script", "res://benchmarks/in_engine/time_landing.gd", "--"]
    runs = [[_land(command, radius, seed) for radius in _RADII] for seed in _SEEDS]
    seconds, peaks = ([mean(run[size][part] for run in runs) for size in range(2)] for part in range(2))
    against = "at radius 8,192, against radius 800"
    return [
        Figure("memory_8192_vs_800", f"The demo's peak memory {against}", peaks[0], peaks[1], "MiB"),
        Figure("start_8192_vs_800", f"Launch to standing on land {against}", seconds[0], seconds[1], "s"),
    ]
