"""How long the demo takes to start, once its kernels are compiled."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from statistics import median

from benchmarks.figures import Figure
from blocky_planet import BlockyPlanetError
from blocky_planet.cli.engine import find_engine
from blocky_planet.cli.folders import checkout_folder
from blocky_planet.cli.project import prepare

_ROUNDS = 5
_EMPTY_PROJECT = {
    "project.godot": 'config_version=5\n[application]\nrun/main_scene="res://main.tscn"\n',
    "main.tscn": '[gd_scene format=3]\n[node name="Main" type="Node"]\n',
}


def _seconds(command: list[str | Path], folder: Path, until: str | None = None) -> float:
    """From its launch until it prints that line, or else until it ends."""
    # The player's settings and saves must play no part.
    variables = os.environ | {"XDG_DATA_HOME": str(folder), "APPDATA": str(folder)}
    start, seconds, output = time.perf_counter(), None, ""
    with subprocess.Popen(
        command, env=variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    ) as process:
        for line in process.stdout or ():
            output += line
            if line.strip() == until:
                seconds = time.perf_counter() - start
    if process.returncode or "ERROR" in output or (until and not seconds):
        raise BlockyPlanetError(f"The benchmark of the start failed:\n{output}")
    return seconds or time.perf_counter() - start


def measure() -> list[Figure]:
    engine, project = find_engine(), checkout_folder()
    prepare(project, engine)
    ours, floors = [], []
    for _ in range(_ROUNDS):
        with tempfile.TemporaryDirectory() as temporary:
            folder = Path(temporary)
            for name, text in _EMPTY_PROJECT.items():
                (folder / name).write_text(text)
            godot: list[str | Path] = [engine.path, "--headless", "--path"]
            empty = _seconds([*godot, folder, "--quit"], folder)
            floors.append(empty + _seconds([sys.executable, "-c", "import numba"], folder))
            demo = ["--script", "res://benchmarks/in_engine/time_start.gd", "--quit-after", "9000"]
            save = ["--", "--save", str(folder / "new.planet")]
            ours.append(_seconds([*godot, project, *demo, *save], folder, until="READY"))
    what = "From launch to standing on a new planet, against an empty Godot project plus `import numba`"
    return [Figure("warm_start_vs_floor", what, 1000 * median(ours), 1000 * median(floors), "ms")]
