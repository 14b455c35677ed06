"""The .nbt files of Minecraft's structure block: a list of positions, each with a number in a palette."""

import numpy as np

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats.contents import Contents, check_numbers, check_size
from blocky_planet.structures.formats.minecraft.importing import translate
from blocky_planet.structures.formats.minecraft.states import STRUCTURE_VOID, read_palette
from blocky_planet.structures.formats.nbt import Compound, List


def read_structure_block(root: Compound) -> Contents:
    """A position that is not listed is a structure void."""
    size = root.need_point("size")
    check_size(size)
    palette = read_palette(_first_palette(root))
    cells = np.full(size, len(palette), np.uint16)
    blocks, count = root.need("blocks", List), 0
    for batch in blocks.batches():
        positions, numbers = batch.points("pos"), batch.numbers("state")
        if (positions < 0).any() or (positions >= size).any():
            raise BlockyPlanetError("it is damaged: a block lies outside its box")
        check_numbers(numbers, len(palette))
        cells[tuple(positions.T)] = numbers
        count += len(batch)
    if count < len(blocks):
        raise BlockyPlanetError("it is damaged: its blocks tag is of the wrong type")
    return translate(cells, [*palette, STRUCTURE_VOID], data_version=root.get("DataVersion", int))


def _first_palette(root: Compound) -> List:
    """Shipwrecks have several, of which Minecraft picks one by chance."""
    first = next(iter(root.get("palettes", List) or ()), None)
    return first if isinstance(first, List) else root.need("palette", List)
