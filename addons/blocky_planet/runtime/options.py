"""Shorthand for the nodes' many numeric settings."""

import math
from typing import Any

from blocky_planet import BlockyPlanetError


def bounded(
    group: str, low: float, high: float, unit: str, doc: str, *, hard: bool = False
) -> dict[str, Any]:
    """Options for `export`. `high` only ends the slider, unless it is `hard`."""

    def check(value: float) -> None:
        if not (math.isfinite(value) and low <= value and (value <= high or not hard)):
            allowed = f"from {low:g} to {high:g}" if hard else f"of at least {low:g}"
            raise BlockyPlanetError(f"this setting needs a finite number {allowed} {unit}, not {value}")

    return {
        "group": group,
        "range": (low, high),
        "or_greater": not hard,
        "unit": unit,
        "doc": doc,
        "check": check,
    }
