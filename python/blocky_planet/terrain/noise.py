"""Noise and hashes, the same on every machine. Released terrain rests on them, so they never change."""

from typing import NamedTuple

import numpy as np
from opensimplex.constants import GRADIENTS3
from opensimplex.internals import _init

from blocky_planet.arrays import Floats, Ints
from blocky_planet.checks import Triple
from blocky_planet.jit import inline, inner, kernel
from blocky_planet.terrain.simplex import pack_gradients, simplex


class Noise(NamedTuple):
    seed: int
    permutation: Ints
    gradients: Ints


class Field(NamedTuple):
    """One use of the noise. Its shift makes it unrelated to the others."""

    shift: float
    octaves: int


def seeded_noise(seed: int) -> Noise:
    permutation, starts = _init(seed)
    return Noise(seed, permutation, pack_gradients(GRADIENTS3[starts[:, None] + np.arange(3)]))


@inner
def fractal(noise: Noise, point: Triple, frequency: float, field: Field) -> float:
    """OpenSimplex noise, mostly within 0.6 of zero. Each octave is twice as fine and half as strong."""
    total, weight = 0.0, 0.75
    for octave in range(field.octaves):
        shift = field.shift + 5.77 * octave
        x, y, z = point[0] * frequency, point[1] * frequency, point[2] * frequency
        total += weight * simplex((noise.permutation, noise.gradients), x + shift, y - shift, z + 0.5 * shift)
        frequency *= 2.03
        weight *= 0.47
    return total


@kernel
def sample_fractal(noise: Noise, points: Floats, frequency: float, field: Field, values: Floats) -> None:
    for index in range(len(points)):
        point = points[index, 0], points[index, 1], points[index, 2]
        values[index] = fractal(noise, point, frequency, field)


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
