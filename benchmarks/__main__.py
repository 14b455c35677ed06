"""Runs every benchmark, and prints a table or one JSON object."""

import argparse
import json

from rich.console import Console
from rich.table import Table

from benchmarks import (
    characters,
    chunks,
    collapse,
    cover_bake,
    cover_query,
    edit_events,
    far_targets,
    first_compile,
    frames,
    hints,
    linked_kernels,
    meshing,
    npcs,
    physics,
    radius,
    rays,
    scripting,
    streaming,
    system,
    terrain,
    vehicles,
    warm_start,
)
from benchmarks.figures import Figure
from blocky_planet.warmup import compile_kernels

_BENCHMARKS = {
    "meshing": meshing.measure,
    "chunks": chunks.measure,
    "terrain": terrain.measure,
    "rays": rays.measure,
    "edit_events": edit_events.measure,
    "physics": physics.measure,
    "streaming": streaming.measure,
    "scripting": scripting.measure,
    "cover_query": cover_query.measure,
    "cover_bake": cover_bake.measure,
    "hints": hints.measure,
    "characters": characters.measure,
    "npcs": npcs.measure,
    "far_targets": far_targets.measure,
    "frames": frames.measure,
    "system": system.measure,
    "radius": radius.measure,
    "warm_start": warm_start.measure,
}
# Too slow for every run.
_ON_REQUEST = {
    "collapse": collapse.measure,
    "compile": first_compile.measure,
    "linked": linked_kernels.measure,
    "vehicles": vehicles.measure,
}


def _as_table(figures: list[Figure]) -> Table:
    table = Table("Key", "What", "Ours", "Baseline", "Unit", "Ratio")
    table.columns[0].no_wrap = True
    for figure in figures:
        rates = f"{figure.ours:,.1f}", f"{figure.baseline:,.1f}"
        table.add_row(figure.key, figure.what, *rates, figure.unit, f"{figure.ratio:.2f}")
    return table


def _as_json(figures: list[Figure]) -> str:
    """Each key holds its ratio; "details" has the two rates behind each."""
    ratios = {figure.key: figure.ratio for figure in figures}
    return json.dumps({**ratios, "details": {figure.key: figure._asdict() for figure in figures}}, indent=2)


def main() -> None:
    known = _BENCHMARKS | _ON_REQUEST
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--json", action="store_true", help="print one JSON object instead of a table")
    parser.add_argument(
        "--only",
        action="append",
        choices=known,
        metavar="NAME",
        help=f"run only this one, and any others so named: {', '.join(known)}",
    )
    arguments = parser.parse_args()
    figures = []
    with Console(stderr=True).status("Starting") as status:
        compile_kernels(status.update)
        for name in dict.fromkeys(arguments.only or _BENCHMARKS):
            status.update(f"Measuring {name}")
            figures += known[name]()
    if arguments.json:
        print(_as_json(figures))
    else:
        Console().print(_as_table(figures))


if __name__ == "__main__":
    main()
