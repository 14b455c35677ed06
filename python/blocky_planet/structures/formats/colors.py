"""The colours of the standard blocks, and the nearest block to any colour."""

import numpy as np
from numpy.typing import NDArray

from blocky_planet.arrays import Floats

# The mean of each texture. Only plain blocks are here: none that glows, is see-through or has two colours.
PLAIN_COLORS = {
    "stone": 0x858384,
    "cobblestone": 0x787679,
    "basalt": 0x3F3F47,
    "obsidian": 0x211935,
    "clay": 0xA0A5B0,
    "snow": 0xEEF3F8,
    "sand": 0xDFCB95,
    "sandstone": 0xD5BA84,
    "dirt": 0x835D3F,
    "bricks": 0xAE735E,
    "planks": 0xA67F4B,
    "log": 0x6A4B2E,
    "pine_log": 0x4D3226,
    "red_wool": 0xB13E3E,
    "orange_wool": 0xDC7D34,
    "yellow_wool": 0xE5BD43,
    "green_wool": 0x529646,
    "blue_wool": 0x3F65B1,
    "purple_wool": 0x7C4DA8,
    "white_wool": 0xE3E3E3,
    "black_wool": 0x282830,
}
_XYZ_FROM_RGB = np.array([[0.4124, 0.3576, 0.1805], [0.2126, 0.7152, 0.0722], [0.0193, 0.1192, 0.9505]])
# With so few blocks, a dark green had better be a lighter green than a grey that is as dark.
_LIGHTNESS_WEIGHT = 0.6


def _lab(colors: NDArray[np.uint8]) -> Floats:
    """Close to CIELAB, in which distance is how different two colours look."""
    x, y, z = np.cbrt((colors / 255) ** 2.2 @ _XYZ_FROM_RGB.T / _XYZ_FROM_RGB.sum(axis=1) + 0.002).T
    return np.stack([116 * y * _LIGHTNESS_WEIGHT, 500 * (x - y), 200 * (y - z)], axis=1)


def nearest_blocks(colors: NDArray[np.uint8]) -> list[str]:
    """A block for each (red, green, blue)."""
    names = list(PLAIN_COLORS)
    known = np.array([list(color.to_bytes(3)) for color in PLAIN_COLORS.values()], np.uint8)
    distances = np.linalg.norm(_lab(colors)[:, None] - _lab(known), axis=2)
    return [names[index] for index in distances.argmin(axis=1)]
