"""Noise and hashes, the same on every machine. Released terrain rests on them, so they never change."""

from typing import NamedTuple

import numpy as np
from opensimplex.constants import GRADIENTS3
from opensimplex.internals import _init

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, inner, kernel, unsigned
from blocky_planet.terrain.simplex import (
    BATCH,
    SIMPLEX_ROOM,
    Tables,
    pack_gradients,
    read_point,
    simplex,
    simplex_batch,
    stay_out_of_line,
    write_point,
)
from blocky_planet.util.arrays import Floats, Ints

_FIRST_WEIGHT, _WEAKER, _FINER = 0.75, 0.47, 2.03
# The room for a batch: what `simplex_batch` needs, the points, each field's values, and which are known.
_FIELDS = 9
POINTS, _VALUES = SIMPLEX_ROOM, SIMPLEX_ROOM + 3 * BATCH
_KNOWN = _VALUES + _FIELDS * BATCH
BATCH_ROOM = _KNOWN + _FIELDS
ALONE = -1


class Noise(NamedTuple):
    """The seeded tables that the noise kernels read.

    `in_batch` makes one that serves a single point of a batch.
    """

    seed: int
    permutation: Ints
    gradients: Ints
    room: Floats
    member: int


class Field(NamedTuple):
    """One use of the noise. Its shift makes it unrelated to the others, and `row` is its place in a batch."""

    shift: float
    octaves: int
    row: int = 0


def seeded_noise(seed: int) -> Noise:
    permutation, starts = _init(seed)
    gradients = pack_gradients(GRADIENTS3[starts[:, None] + np.arange(3)])
    return Noise(seed, permutation, gradients, np.empty(0), ALONE)


@inline
def _in_octave(point: Triple, frequency: float, field: Field, octave: int) -> Triple:
    shift = field.shift + 5.77 * octave
    return point[0] * frequency + shift, point[1] * frequency - shift, point[2] * frequency + 0.5 * shift


@inner
def fractal_alone(tables: Tables, point: Triple, frequency: float, field: Field) -> float:
    stay_out_of_line()
    total, weight = 0.0, _FIRST_WEIGHT
    for octave in range(field.octaves):
        total += weight * simplex(tables, _in_octave(point, frequency, field, octave))
        frequency *= _FINER
        weight *= _WEAKER
    return total


@inner
def fractal_batch(noise: Noise, room: Floats, count: int, frequency: float, field: Field) -> int:
    """Works out `fractal` for the first points at room[POINTS], and returns where the values are."""
    stay_out_of_line()
    values, weight = _VALUES + field.row * BATCH, _FIRST_WEIGHT
    for index in range(count):
        room[unsigned(values + index)] = 0.0
    for octave in range(field.octaves):
        for index in range(count):
            write_point(room, index, _in_octave(read_point(room, POINTS + index), frequency, field, octave))
        simplex_batch((noise.permutation, noise.gradients), room, count)
        for index in range(count):
            room[unsigned(values + index)] += weight * room[index]
        frequency *= _FINER
        weight *= _WEAKER
    return values


@inline
def begin_batch(room: Floats) -> None:
    """Call it whenever room[POINTS] has been filled anew."""
    for row in range(_FIELDS):
        room[_KNOWN + row] = 0.0


@inline
def in_batch(noise: Noise, room: Floats, member: int) -> Noise:
    """The same noise, for use at one point of a full batch only, and with one frequency for each field.

    The first point that asks for a field has it worked out for all, which is many times quicker for each.
    """
    return Noise(noise.seed, noise.permutation, noise.gradients, room, member)


@inline
def fractal(noise: Noise, point: Triple, frequency: float, field: Field) -> float:
    """OpenSimplex noise, mostly within 0.6 of zero. Each octave is twice as fine and half as strong."""
    if noise.member == ALONE:
        return fractal_alone((noise.permutation, noise.gradients), point, frequency, field)
    if not noise.room[unsigned(_KNOWN + field.row)]:
        fractal_batch(noise, noise.room, BATCH, frequency, field)
        noise.room[unsigned(_KNOWN + field.row)] = 1.0
    return float(noise.room[unsigned(_VALUES + field.row * BATCH + noise.member)])


@kernel
def sample_fractal(noise: Noise, points: Floats, frequency: float, field: Field, values: Floats) -> None:
    for index in range(len(points)):
        point = points[index, 0], points[index, 1], points[index, 2]
        values[index] = fractal_alone((noise.permutation, noise.gradients), point, frequency, field)


@inline
def mix(state: int, value: int) -> int:
    """Hashes one more number into a state. Products wrap round, and the result is never negative."""
    state = (state ^ value) * 0x2545F4914F6CDD1D
    state = (state ^ state >> 32 ^ 0x632BE59BD9B4E019) * 0x5851F42D4C957F2D
    return state ^ state >> 29


@inline
def chance(state: int, draw: int) -> float:
    """A number from 0 to 1. Different draws from one state are unrelated."""
    return (mix(state, draw) >> 20 & 0xFFFFFF) / 0x1000000


@inline
def ramp(value: float, low: float, high: float) -> float:
    """Rises smoothly from 0 at `low` to 1 at `high`."""
    share = min(max((value - low) / (high - low), 0.0), 1.0)
    return share * share * (3 - 2 * share)
