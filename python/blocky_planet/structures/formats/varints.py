"""Numbers of seven bits to a byte, as Sponge schematics hold them."""

import math
from typing import Any

import nbtlib
import numpy as np
from numpy.typing import NDArray

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.util.arrays import Blocks

_VARINT_BYTES = 3


def decode_varints(packed: NDArray[np.uint8], count: int) -> NDArray[np.uint32]:
    """Takes the first byte of every number at once, then the second of those that have one, and so on."""
    goes_on = packed >= 128
    found = len(packed) - np.count_nonzero(goes_on)
    if found != count or goes_on[-1:].any():
        raise BlockyPlanetError(f"it is damaged: its size calls for {count:,} blocks, but it has {found:,}")
    is_next = ~np.roll(goes_on, 1)
    numbers = (packed[is_next] & 127).astype(np.uint32)
    is_longer = goes_on[is_next]
    for shift in range(7, 7 * _VARINT_BYTES, 7):
        is_next = np.roll(is_next & goes_on, 1)
        numbers[is_longer] |= (packed[is_next] & 127).astype(np.uint32) << shift
        is_longer[is_longer.copy()] = goes_on[is_next]
    if is_longer.any():
        raise BlockyPlanetError("it is damaged: a block's number is too large for any palette")
    return numbers


def varint_tag(numbers: Blocks) -> Any:
    width = max(1, math.ceil(int(numbers.max(initial=0)).bit_length() / 7))
    packed = np.empty((len(numbers), width), np.uint8)
    for byte in range(width):
        rest = numbers >> 7 * byte
        packed[:, byte] = rest & 127
        packed[:, byte] |= (rest > 127).view(np.uint8) << 7
    is_needed = np.ones(packed.shape, np.bool_)
    is_needed[:, 1:] = packed[:, :-1] >= 128
    return nbtlib.ByteArray(packed[is_needed].view(np.int8))
