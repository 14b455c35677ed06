"""Drawing on a tile whose edges wrap, so that nothing drawn leaves a seam.

A texture is first drawn as shades, which are indices into a palette, and coloured last.
"""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

SIZE = 16
CLEAR = -1

Shades = NDArray[np.int64]
Mask = NDArray[np.bool_]
Pixels = NDArray[np.uint8]
Point = tuple[int, int]


def filled(shade: int) -> Shades:
    return np.full((SIZE, SIZE), shade, dtype=np.int64)


def sketch(rows: str) -> Shades:
    """Read rows of hex digits, split by white space. A dot is clear."""
    return np.array([[CLEAR if mark == "." else int(mark, 16) for mark in row] for row in rows.split()])


def mirrored(quarter: Shades) -> Shades:
    """Complete a symmetrical tile from its top left quarter."""
    return np.pad(quarter, (0, SIZE // 2), mode="symmetric")


def stamp(shades: Shades, rows: str, corners: Iterable[Point] = ((0, 0),)) -> None:
    """Draw a sketch with its top left at each of the (x, y) corners."""
    shape = sketch(rows)
    ys, xs = np.nonzero(shape != CLEAR)
    for x, y in corners:
        shades[(ys + y) % SIZE, (xs + x) % SIZE] = shape[ys, xs]


def shifted(mask: Mask, right: int, down: int) -> Mask:
    return np.roll(mask, (down, right), axis=(0, 1))


def paint(shades: Shades, palette: str, alpha: float = 1.0) -> Pixels:
    """Colour the shades from a palette of hex colours, split by spaces."""
    colours = np.array([[*bytes.fromhex(code), round(alpha * 255)] for code in palette.split()], np.uint8)
    pixels: Pixels = colours[shades]
    clear = shades == CLEAR
    # Mipmaps mix in the colour of clear pixels, so it must match the rest.
    pixels[clear] = [*pixels[~clear][:, :3].mean(axis=0).round(), 0]
    return pixels


def overlay(base: Pixels, top: Pixels, shadow: float = 1.0) -> Pixels:
    """Lay a cut-out over a base, and scale the brightness just below it by `shadow`."""
    covered = top[..., 3] > 0
    below = shifted(covered, 0, 1)
    pixels = base.copy()
    pixels[below, :3] = (base[below, :3] * shadow).round()
    pixels[covered] = top[covered]
    return pixels
