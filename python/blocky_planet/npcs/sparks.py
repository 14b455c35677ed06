"""Tracers, muzzle flashes and impacts, as glowing boxes that fly and shrink."""

import math

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.npcs.roster import NOBODY, Rows
from blocky_planet.util.arrays import Floats, Floats32
from blocky_planet.util.vec3 import cross, length, load, load_row, minus, plus, scaled, store, unit

_SPARK = np.dtype(
    [
        ("middle", np.float64, 3),
        ("direction", np.float64, 3),
        ("color", np.float64, 3),
        ("width", np.float64),
        ("length", np.float64),
        ("speed", np.float64),
        ("shrinking", np.float64),  # a rate, in 1/s
        ("seconds_left", np.float64),
    ],
    align=True,
)
_TRACER_SPEED, _TRACER_WIDTH, _TRACER_LENGTH = 65.0, 0.045, 3.0
# Width, length, speed, shrinking and seconds.
_FLASH, _IMPACT, _CHIP = (0.17, 0.36, 0.0, 9.0, 0.07), (0.2, 0.2, 0.0, 7.0, 0.12), (0.07, 0.1, 3.0, 4.0, 0.2)
_FLASH_COLOR = (1.0, 0.95, 0.65)
_ASKEW = (0.31, 0.83, 0.46)


class Sparks:
    """A fixed number of boxes. New ones replace the oldest."""

    def __init__(self, capacity: int) -> None:
        self._sparks, self._next = np.zeros(capacity, _SPARK), 0
        self.boxes: Floats32 = np.zeros((capacity, 4, 4), np.float32)
        """As a MultiMesh takes them: three rows of a transform, and a colour."""

    def add_shots(self, shots: Rows, looks: Floats) -> None:
        """Each shot has two rows in `looks`: where its barrel ends, and the colour of its tracer."""
        self._next = _add_shots(self._sparks, self._next, shots, looks)

    def fly(self, seconds: float) -> int:
        """Puts those that last at the start of `boxes`, moves them on, and returns how many there are."""
        return _fly(self._sparks, seconds, self.boxes)


@inner
def _add(
    sparks: Rows,
    slot: int,
    middle: Triple,
    direction: Triple,
    color: Triple,
    kind: tuple[float, float, float, float, float],
) -> int:
    spark = sparks[slot]
    store(spark.middle, middle)
    store(spark.direction, direction)
    store(spark.color, color)
    spark.width, spark.length, spark.speed, spark.shrinking, spark.seconds_left = kind
    return (slot + 1) % len(sparks)


@kernel
def _add_shots(sparks: Rows, slot: int, shots: Rows, looks: Floats) -> int:
    for index in range(len(shots)):
        shot, barrel, color = shots[index], load_row(looks, 2 * index), load_row(looks, 2 * index + 1)
        end = load(shot.end)
        way = minus(end, barrel)
        direction, streak = unit(way, load(shot.direction)), min(length(way), _TRACER_LENGTH)
        tracer = _TRACER_WIDTH, streak, _TRACER_SPEED, 0.0, (length(way) - streak) / _TRACER_SPEED + 1e-3
        slot = _add(sparks, slot, plus(barrel, direction, streak / 2), direction, color, tracer)
        slot = _add(sparks, slot, plus(barrel, direction, _FLASH[1] / 2), direction, _FLASH_COLOR, _FLASH)
        if shot.victim != NOBODY:
            slot = _add(sparks, slot, end, direction, _FLASH_COLOR, _IMPACT)
            for _ in range(2):
                # The slot is as good as a random number.
                aside = math.sin(slot * 2.1), math.sin(slot * 3.7), math.sin(slot * 5.3)
                slot = _add(sparks, slot, end, unit(minus(aside, direction), _ASKEW), color, _CHIP)
    return slot


@kernel
def _fly(sparks: Rows, seconds: float, boxes: Floats32) -> int:
    count = 0
    for spark in sparks:
        if spark.seconds_left <= 0:
            continue
        middle, direction = load(spark.middle), load(spark.direction)
        across = scaled(unit(cross(direction, _ASKEW), (1.0, 0.0, 0.0)), spark.width)
        upward = cross(direction, across)
        for axis in range(3):
            boxes[count, axis, 0], boxes[count, axis, 1] = across[axis], upward[axis]
            boxes[count, axis, 2], boxes[count, axis, 3] = direction[axis] * spark.length, middle[axis]
            boxes[count, 3, axis] = spark.color[axis]
        boxes[count, 3, 3] = 1
        count += 1
        store(spark.middle, plus(middle, direction, spark.speed * seconds))
        share = math.exp(-spark.shrinking * seconds)
        spark.width, spark.length = spark.width * share, spark.length * share
        spark.seconds_left -= seconds
    return count
