"""Plays the demo in real time, flying, blasting and fighting, and checks its memory and its log."""

import argparse
import json
import subprocess
import sys
import tempfile
from pathlib import Path

from rich.console import Console
from rich.table import Table

from blocky_planet.cli.engine import find_engine
from blocky_planet.cli.folders import checkout_folder
from blocky_planet.cli.project import prepare

Sample = dict[str, float]

_RADIUS = 2000
_LEAST_MINUTES = 6
_SECONDS_TO_START_AND_QUIT = 300
# By how much the peak of the last third may pass that of the rest of the run, in which the caches fill.
# Resident memory gets more room than the heap, since it keeps the mark of the roughest ground flown over.
_ALLOWED_GROWTH = {
    "MiB": 1.08,
    "heap MiB": 1.02,
    "objects": 1.03,
    "nodes": 1.03,
    "Python objects": 1.05,
    "threads": 1.15,
}
# Each must go up in every third, or the soak has not done its work.
_WORK = ("km flown", "blasts", "shots", "saves")
_SHOWN = (*_ALLOWED_GROWTH, "chunks", "edited", *_WORK)


def _peak(samples: list[Sample], name: str) -> float | None:
    return max((it[name] for it in samples if name in it), default=None)


def faults_of(samples: list[Sample], minutes: float) -> list[str]:
    """Why these samples are not those of a busy game with level memory."""
    thirds = [[it for it in samples if it["seconds"] // (20 * minutes) == third] for third in range(3)]
    if not all(thirds) or samples[-1]["seconds"] < 60 * minutes - 10:
        return ["the game did not run to the end"]
    faults = [
        f"no {name} in a third of the run"
        for name in _WORK
        if any(third[-1][name] <= third[0][name] for third in thirds)
    ]
    for name, allowed in _ALLOWED_GROWTH.items():
        before, last = _peak(thirds[0] + thirds[1], name), _peak(thirds[2], name)
        if before is None or last is None:
            faults.append(f"too few counts of {name}")
        elif last > before * allowed:
            faults.append(f"{name} grew from {before:,.0f} to {last:,.0f}, by more than {allowed - 1:.0%}")
    return faults


def _play(minutes: float, folder: Path) -> tuple[list[Sample], list[str]]:
    """The samples, and all that went wrong in the engine."""
    engine, project = find_engine(), checkout_folder()
    prepare(project, engine)
    command = [str(engine.path), "--path", str(project), "--headless", "--max-fps", "60"]
    command += ["--script", "res://benchmarks/in_engine/soak.gd", "--", f"--minutes={minutes}"]
    command += [f"--radius={_RADIUS}", f"--save={folder / 'soak.planet'}"]
    faults = []
    with (folder / "out").open("w") as out, (folder / "log").open("w") as log:
        try:
            timeout = 60 * minutes + _SECONDS_TO_START_AND_QUIT
            if code := subprocess.run(command, stdout=out, stderr=log, timeout=timeout).returncode:
                faults.append(f"the engine ended with code {code}")
        except subprocess.TimeoutExpired:
            faults.append("the engine hung")
    if logged := (folder / "log").read_text(errors="replace").splitlines():
        faults.append("\n".join([f"the log has {len(logged)} lines of errors and warnings:", *logged[:40]]))
    lines = (folder / "out").read_text(errors="replace").splitlines()
    return [json.loads(line.removeprefix("SAMPLE ")) for line in lines if line.startswith("SAMPLE ")], faults


def _as_table(samples: list[Sample]) -> Table:
    table = Table("Minute", *_SHOWN, title="The peak of each minute", box=None)
    for minute in sorted({int(it["seconds"] // 60) for it in samples}):
        within = [it for it in samples if it["seconds"] // 60 == minute]
        peaks = (_peak(within, name) for name in _SHOWN)
        table.add_row(str(minute + 1), *("" if peak is None else f"{round(peak, 1):,}" for peak in peaks))
    return table


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.soak", description=__doc__)
    parser.add_argument("--minutes", type=int, default=20, help="how long to play (default: 20)")
    minutes = parser.parse_args().minutes
    if minutes < _LEAST_MINUTES:
        parser.error(f"--minutes must be at least {_LEAST_MINUTES}")
    with tempfile.TemporaryDirectory(prefix="blocky-planet-soak-") as folder:
        print(
            f"Playing for {minutes} minutes. The samples and the log are in {folder} meanwhile.", flush=True
        )
        samples, faults = _play(minutes, Path(folder))
    Console(width=120).print(_as_table(samples))
    faults += faults_of(samples, minutes)
    print("\n".join(f"FAILED: {fault}" for fault in faults) or "Memory is level, and the log is clean.")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
