"""Litematica's schematics: regions that each have a place, a palette and packed numbers."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats.contents import MAX_VOLUME, Contents, check_numbers, check_size
from blocky_planet.structures.formats.minecraft.importing import translate
from blocky_planet.structures.formats.minecraft.states import (
    STRUCTURE_VOID,
    check_palette,
    parse_state,
    read_palette,
)
from blocky_planet.structures.formats.nbt import Compound, List
from blocky_planet.util.arrays import Blocks

MAX_REGIONS = 10_000
_VERSIONS = range(1, 8)
_AIR = repr(parse_state("air"))
_NUMBERS_AT_ONCE = 1 << 16


class _Region(NamedTuple):
    tags: Compound
    low: list[int]
    size: list[int]


def read_litematic(root: Compound) -> Contents:
    """Where regions overlap, the later one's blocks win, but not its air. Between them is void."""
    if (version := root.need("Version", int)) not in _VERSIONS:
        raise BlockyPlanetError(f"Litematica version {version} is not supported, only 1 to {_VERSIONS[-1]}")
    regions = _find_regions(root.need("Regions", Compound))
    low = np.min([region.low for region in regions], axis=0)
    size = (np.max([np.add(region.low, region.size) for region in regions], axis=0) - low).tolist()
    check_size(size)
    if sum(math.prod(region.size) for region in regions) > MAX_VOLUME:
        raise BlockyPlanetError(f"its regions have more than the limit of {MAX_VOLUME:,} blocks")

    cells, states, numbers = np.zeros(size, np.uint16), [STRUCTURE_VOID], {repr(STRUCTURE_VOID): 0}
    for region in regions:
        palette = read_palette(region.tags.need("BlockStatePalette", List))
        for state in palette:
            if numbers.setdefault(repr(state), len(states)) == len(states):
                states.append(state)
        check_palette(len(states))
        width, height, depth = region.size
        own = _unpack(region.tags.array("BlockStates", 8), width * height * depth, len(palette))
        own = np.array([numbers[repr(state)] for state in palette], np.uint16)[own]
        own = own.reshape(height, depth, width).transpose(2, 0, 1)
        x, y, z = region.low - low
        part = cells[x : x + width, y : y + height, z : z + depth]
        np.copyto(part, own, where=(part == 0) | ((own > 0) & (own != numbers.get(_AIR, 0))))
    return translate(cells, states, data_version=root.get("MinecraftDataVersion", int))


def _find_regions(listed: Compound) -> list[_Region]:
    """A negative size reaches back from the position. The blocks still run up from the lowest corner."""
    if len(listed) > MAX_REGIONS:
        raise BlockyPlanetError(f"it has more than the limit of {MAX_REGIONS:,} regions")
    regions = []
    for name in listed:
        tags = listed.need(name, Compound)
        position, size = tags.need_point("Position"), tags.need_point("Size")
        if max(map(abs, position + size)) > 2**31:
            raise BlockyPlanetError("it is damaged: a region lies outside any world")
        if all(size):
            low = [start + min(side + 1, 0) for start, side in zip(position, size, strict=True)]
            regions.append(_Region(tags, low, [abs(side) for side in size]))
    if not regions:
        raise BlockyPlanetError("it has no regions with blocks in them")
    return regions


def _unpack(longs: NDArray[Any], count: int, kinds: int) -> Blocks:
    """Litematica gives a number two bits or more, and lets it straddle two longs.

    Other writers make do with one bit, or pad each long as Minecraft does. The length tells which it is,
    and where it fits both, Litematica's way wins.
    """
    has_one_bit = kinds <= 2 and len(longs) == math.ceil(count / 64) < math.ceil(count / 32)
    bits = 1 if has_one_bit else max(2, (kinds - 1).bit_length())
    to_a_long = 64 // bits
    needed = math.ceil(count * bits / 64)
    if len(longs) < needed:
        found = len(longs) * 64 // bits
        raise BlockyPlanetError(f"it is damaged: a region calls for {count:,} blocks, but it has {found:,}")
    is_padded = needed < len(longs) == math.ceil(count / to_a_long) and not longs.max() >> to_a_long * bits
    numbers = np.empty(count, np.uint16)
    for first in range(0, count, _NUMBERS_AT_ONCE):
        index = np.arange(first, min(first + _NUMBERS_AT_ONCE, count))
        start = index // to_a_long * 64 + index % to_a_long * bits if is_padded else index * bits
        long, shift = start >> 6, (start & 63).astype(np.uint64)
        spilled = longs[np.minimum(long + 1, len(longs) - 1)] << 1 << 63 - shift
        numbers[first : first + len(index)] = (longs[long] >> shift | spilled) & (1 << bits) - 1
    check_numbers(numbers, kinds)
    return numbers
