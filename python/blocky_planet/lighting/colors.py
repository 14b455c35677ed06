"""The colour of block light. Levels say how bright it is, and this says only what it is mixed of.

Red, green, blue and plain lamplight each spread as light does, in bytes that count sixteenths of a level. A
byte stands for a weight that grows by a fixed factor with each level, so a hue holds with distance.
"""

import math

import numpy as np

from blocky_planet.grid.chunks import CHUNK_VOLUME
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.lighting.field import FIRST_SLOT, GLOW_SHIFT, Field
from blocky_planet.lighting.sources import Marks, Optics
from blocky_planet.util.arrays import Blocks, Floats

LAMP_COLOR = 1.55, 1.15, 0.72
"""Plain lamplight in linear red, green and blue, as the shaders have it."""
STEP = 16
# About as fast as brightness falls with the level.
_PER_LEVEL = 1.35
WEIGHTS = _PER_LEVEL ** (np.arange(256) / STEP) - 1
Colors = tuple[Blocks, Blocks]
"""By block of the field: red and green, and blue and plain."""


def _linear(parts: Floats) -> Floats:
    return np.where(parts > 0.04045, ((parts + 0.055) / 1.055) ** 2.4, parts / 12.92)


LINEAR = _linear(np.arange(256) / 255)
"""From a byte of sRGB."""


@inline
def _byte_of(level: int, share: float) -> int:
    return int(STEP * math.log(1 + share * WEIGHTS[STEP * level]) / math.log(_PER_LEVEL) + 0.5)


@kernel
def seed_colors(field: Field, marks: Marks, optics: Optics, colors: Colors) -> None:
    """The colours must be 0 before."""
    for slot in range(FIRST_SLOT, FIRST_SLOT + len(field.keys)):
        for block in range(slot * CHUNK_VOLUME, (slot + 1) * CHUNK_VOLUME if marks.flags[slot] else 0):
            level, color = optics.glow[marks.ids[block]], optics.colors[marks.ids[block]]
            # The unused part of a chunk may hold any block, but has no light.
            if level and field.light[block] >> GLOW_SHIFT:
                red, green, blue = LINEAR[color[0]], LINEAR[color[1]], LINEAR[color[2]]
                most = max(red, green, blue)
                if most == 0:
                    colors[1][block] = STEP * level << GLOW_SHIFT
                else:
                    colors[0][block] = (
                        _byte_of(level, red / most) | _byte_of(level, green / most) << GLOW_SHIFT
                    )
                    colors[1][block] = _byte_of(level, blue / most)
