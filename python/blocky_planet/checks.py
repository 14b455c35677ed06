"""Turns what users pass in into plain values, or says what is wrong with it."""

import math
from collections.abc import Iterable
from numbers import Real
from typing import Any

from blocky_planet.errors import BlockyPlanetError

Triple = tuple[float, float, float]

# Float64 still resolves a fraction of a millimetre here, and no square overflows.
_FARTHEST = 1e12


def _as_float(value: object) -> float:
    """The value as a float, or NaN if it is not a number."""
    if type(value) is float:
        return value
    if isinstance(value, bool) or not isinstance(value, float | int | Real):
        return math.nan
    try:
        return float(value)
    except OverflowError:
        return math.nan


def whole_number(name: str, value: Any, low: int, high: int) -> int:
    if not (_as_float(value).is_integer() and low <= int(value) <= high):
        raise BlockyPlanetError(f"{name} must be a whole number from {low} to {high}, not {value!r}")
    return int(value)


def number(name: str, value: object, low: float, high: float) -> float:
    checked = _as_float(value)
    if not low <= checked <= high:
        raise BlockyPlanetError(f"{name} must be a number from {low:g} to {high:g}, not {value!r}")
    return checked


def _finite_triple(name: str, value: Iterable[float]) -> Triple:
    try:
        x, y, z = map(_as_float, value)
    except (TypeError, ValueError):
        x = y = z = math.nan
    if isinstance(value, bytes) or not (math.isfinite(x) and math.isfinite(y) and math.isfinite(z)):
        raise BlockyPlanetError(f"{name} must be three finite numbers, not {value!r}")
    return x, y, z


def point(name: str, value: Iterable[float]) -> Triple:
    # Nearly every caller has three floats, and queries check several points each.
    if type(value) is tuple and len(value) == 3:
        x, y, z = value
        if type(x) is type(y) is type(z) is float and math.hypot(x, y, z) <= _FARTHEST:
            return x, y, z
    checked = _finite_triple(name, value)
    if math.hypot(*checked) > _FARTHEST:
        raise BlockyPlanetError(f"{name} must be within {_FARTHEST:g} m of the planet, not {value!r}")
    return checked


def unit_vector(name: str, value: Iterable[float]) -> Triple:
    x, y, z = _finite_triple(name, value)
    largest = max(abs(x), abs(y), abs(z))
    if largest == 0:
        raise BlockyPlanetError(f"{name} must not be zero")
    x, y, z = x / largest, y / largest, z / largest
    length = math.hypot(x, y, z)
    return x / length, y / length, z / length


def pair(name: str, value: Iterable[float]) -> tuple[float, float]:
    try:
        x, y = map(_as_float, value)
    except (TypeError, ValueError):
        x = y = math.nan
    if not (math.isfinite(x) and math.isfinite(y)):
        raise BlockyPlanetError(f"{name} must be two finite numbers, not {value!r}")
    return x, y
