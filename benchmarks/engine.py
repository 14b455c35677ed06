"""Runs a benchmark inside Godot."""

import json
import subprocess
from typing import Any

from blocky_planet import BlockyPlanetError
from blocky_planet.cli.engine import find_engine
from blocky_planet.cli.folders import checkout_folder
from blocky_planet.cli.project import prepare

_MOST_SECONDS = 600


def run_in_engine(script: str) -> Any:
    """Gives the JSON that a main-loop script in in_engine/ prints after the word RESULT."""
    engine, project = find_engine(), checkout_folder()
    prepare(project, engine)
    options = ["--headless", "--fixed-fps", "60", "--script", f"res://benchmarks/in_engine/{script}"]
    command = [str(engine.path), "--path", str(project), *options]
    try:
        done = subprocess.run(command, capture_output=True, text=True, timeout=_MOST_SECONDS)
    except subprocess.TimeoutExpired as error:
        # A script error leaves Godot running.
        raise BlockyPlanetError(f"The benchmark {script} did not end:\n{error.stderr!r}") from None
    if "RESULT " not in done.stdout or done.stderr:
        raise BlockyPlanetError(f"The benchmark {script} failed:\n{done.stderr}")
    return json.loads(done.stdout.partition("RESULT ")[2].splitlines()[0])
