"""Wrapping patterns that several textures share. Integer maths keeps them the same on every machine."""

from collections.abc import Sequence
from random import Random

import numpy as np

from .canvas import SIZE, Mask, Point, Shades, filled, shifted


def blotches(seed: int, shares: Sequence[int]) -> Shades:
    """Small soft patches, in which shade `i` covers an area in proportion to `shares[i]`."""
    random = Random(seed)
    noise = np.array([int(random.random() * 256) for _ in range(SIZE * SIZE)]).reshape(SIZE, SIZE)
    # Broad patches would show as a grid over a landscape, so keep only the fine ones.
    height = _blurred(noise, 1) * 16**2 - _blurred(noise, 3)
    rank = height.ravel().argsort(kind="stable").argsort().reshape(SIZE, SIZE)
    limits = np.cumsum(shares) * SIZE * SIZE // sum(shares)
    return np.searchsorted(limits, rank, side="right").astype(np.int64)


def _blurred(values: Shades, passes: int) -> Shades:
    """Each pass also multiplies the values by 16."""
    for axis in (0, 1) * passes:
        values = np.roll(values, 1, axis) + 2 * values + np.roll(values, -1, axis)
    return values


def cells(centres: Sequence[Point], widen: int = 1) -> Shades:
    """Number each pixel by its nearest centre. A larger `widen` makes flatter cells."""
    ys, xs = np.indices((SIZE, SIZE))
    half = SIZE // 2
    distances = [
        ((xs - x + half) % SIZE - half) ** 2 + widen * ((ys - y + half) % SIZE - half) ** 2
        for x, y in centres
    ]
    return np.array(np.argmin(distances, axis=0), dtype=np.int64)


def top_left_edge(mask: Mask) -> Mask:
    return mask & ~(shifted(mask, 1, 0) & shifted(mask, 0, 1))


def bottom_right_edge(mask: Mask) -> Mask:
    return mask & ~(shifted(mask, -1, 0) & shifted(mask, 0, -1))


def stones(numbers: Shades, tones: Sequence[int]) -> Shades:
    """Make each cell a stone lit from the top left, with joints of shade 0. The tones are used in turn."""
    shades = filled(0)
    for number in range(int(numbers.max()) + 1):
        cell = numbers == number
        face = cell & ~bottom_right_edge(cell)
        tone = tones[number % len(tones)]
        shades[face] = tone
        shades[top_left_edge(face)] += 1
        shades[bottom_right_edge(face)] -= 1
    return shades
