"""Vectors as tuples, which kernels can make without allocating."""

import math
from typing import Any

from blocky_planet.checks import Triple
from blocky_planet.jit import inner


@inner
def of(row: Any) -> Triple:
    return row[0], row[1], row[2]


@inner
def along(start: Triple, step: Triple, count: float) -> Triple:
    return start[0] + step[0] * count, start[1] + step[1] * count, start[2] + step[2] * count


@inner
def between(start: Triple, end: Triple) -> Triple:
    return end[0] - start[0], end[1] - start[1], end[2] - start[2]


@inner
def dot(a: Triple, b: Triple) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@inner
def cross(a: Triple, b: Triple) -> Triple:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@inner
def length(vector: Triple) -> float:
    return math.sqrt(dot(vector, vector))


@inner
def unit(vector: Triple, otherwise: Triple) -> Triple:
    size = length(vector)
    return along((0.0, 0.0, 0.0), vector, 1 / size) if size > 1e-9 else otherwise


@inner
def level(vector: Triple, up: Triple) -> Triple:
    return along(vector, up, -dot(vector, up))
