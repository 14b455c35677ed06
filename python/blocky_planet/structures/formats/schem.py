"""Sponge schematics: versions 1 to 3 are read, and 3 is written."""

import math

import nbtlib
import numpy as np
from numpy.typing import NDArray

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats.contents import MAX_NAMES, Contents, tidy
from blocky_planet.structures.formats.minecraft.exporting import DATA_VERSION, their_state
from blocky_planet.structures.formats.minecraft.importing import translate
from blocky_planet.structures.formats.minecraft.states import (
    check_palette,
    parse_state,
)
from blocky_planet.structures.formats.nbt import Compound, List, write_nbt
from blocky_planet.structures.formats.schem_data import read_block_data, write_block_data
from blocky_planet.structures.formats.schem_exact import list_exact_blocks, restore_exact_blocks
from blocky_planet.structures.formats.schematic_box import SIDES, box_size, origin_inside, worldedit_offset
from blocky_planet.structures.formats.varints import decode_varints, varint_tag
from blocky_planet.util.arrays import Blocks

_OUR_TAG = "BlockyPlanet"


def read_schem(root: Compound) -> Contents:
    # The first files of version 1 did not give it.
    version = root.need("Version", int) if "Version" in root else 1
    if version not in (1, 2, 3):
        raise BlockyPlanetError(f"Sponge schematic version {version} is not supported, only 1 to 3")
    size = box_size(root)
    if version == 3 and "Blocks" not in root:
        return tidy(np.zeros(size, np.uint16), ["air"])
    blocks = root.need("Blocks", Compound) if version == 3 else root
    if version == 1 and "Palette" not in root:
        raise BlockyPlanetError("it is a Sponge 1 schematic with no palette, a variant that is not supported")
    palette, metadata = blocks.need("Palette", Compound), root.get("Metadata", Compound)
    packed = blocks.array("Data" if version == 3 else "BlockData", 1)
    cells = _palette_positions(decode_varints(packed, math.prod(size)), palette)
    states = [parse_state(text) for text in palette]
    if exact := metadata and metadata.get(_OUR_TAG, Compound):
        restore_exact_blocks(cells, states, exact)

    # Before version 3, Offset is a position in the world.
    offset = root.point("Offset") or [] if version == 3 else worldedit_offset(metadata)
    cells = cells.reshape(size[1], size[2], size[0]).transpose(2, 0, 1)
    contents = translate(cells, states, origin_inside(offset, size), root.get("DataVersion", int))
    return contents._replace(data=read_block_data(blocks.get("BlockEntities", List), contents.cells))


def write_schem(contents: Contents) -> bytes:
    cells = contents.cells.transpose(1, 2, 0).ravel()
    states = [their_state(name) for name in contents.palette]
    numbers = {state: number for number, state in enumerate(dict.fromkeys(states))}
    blocks = {
        "Palette": nbtlib.Compound({state: nbtlib.Int(number) for state, number in numbers.items()}),
        "Data": varint_tag(np.array([numbers[state] for state in states], np.uint16)[cells]),
    }
    if contents.data:
        blocks["BlockEntities"] = write_block_data(contents.data)
    schematic = {
        "Version": nbtlib.Int(3),
        "DataVersion": nbtlib.Int(DATA_VERSION),
        **{side: nbtlib.Short(length) for side, length in zip(SIDES, contents.cells.shape, strict=True)},
        "Offset": nbtlib.IntArray([-index for index in contents.origin]),
        "Blocks": nbtlib.Compound(blocks),
    }
    if exact := list_exact_blocks(cells, contents.palette, states):
        schematic["Metadata"] = nbtlib.Compound({_OUR_TAG: nbtlib.Compound(exact)})
    return write_nbt({"Schematic": nbtlib.Compound(schematic)})


def _palette_positions(numbers: NDArray[np.uint32], palette: Compound) -> Blocks:
    """The file numbers its palette as it likes, perhaps with gaps."""
    check_palette(len(palette))
    positions = np.full(int(numbers.max()) + 1, MAX_NAMES, np.uint16)
    for position, name in enumerate(palette):
        if (number := palette.get(name, int)) is not None and 0 <= number < len(positions):
            positions[number] = position
    cells = positions[numbers]
    if cells.max() == MAX_NAMES:
        raise BlockyPlanetError(f"it is damaged: block {numbers[cells.argmax()]} is not in its palette")
    return cells
