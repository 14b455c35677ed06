"""The old .schematic of MCEdit, WorldEdit and Schematica: a numeric id and a data value for each block."""

import math

import numpy as np

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats.contents import Contents, used_indices
from blocky_planet.structures.formats.minecraft.importing import translate_new_names
from blocky_planet.structures.formats.minecraft.numbered import numbered_state
from blocky_planet.structures.formats.minecraft.states import parse_state
from blocky_planet.structures.formats.nbt import Compound
from blocky_planet.structures.formats.nbt_walk import Bytes
from blocky_planet.structures.formats.schematic_box import box_size, origin_inside, worldedit_offset
from blocky_planet.util.arrays import Blocks

_KEYS = 1 << 16


def read_mcedit(root: Compound) -> Contents:
    materials = root.get("Materials", str) or "Alpha"
    if materials != "Alpha":
        raise BlockyPlanetError(
            f"it is an MCEdit schematic of {materials[:64]!r} blocks, a variant that is not supported"
        )
    size = box_size(root)
    count = math.prod(size)
    keys = _bytes(root, "Blocks", count).astype(np.uint16)
    keys <<= 4
    keys |= _bytes(root, "Data", count) & 15
    keys |= _high_bits(root, count) << 12

    used, mods = used_indices(keys, _KEYS), _names_from_mods(root)
    states = [
        parse_state(mods[key >> 4]) if key >> 4 in mods else numbered_state(key >> 4, key & 15)
        for key in used
    ]
    numbers = np.zeros(_KEYS, np.uint16)
    numbers[used] = range(len(used))
    cells = numbers[keys].reshape(size[1], size[2], size[0]).transpose(2, 0, 1)
    return translate_new_names(cells, states, origin_inside(worldedit_offset(root), size), is_incomplete=True)


def _bytes(root: Compound, name: str, count: int) -> Bytes:
    array = root.array(name, 1)
    if len(array) != count:
        raise BlockyPlanetError(
            f"it is damaged: its size calls for {count:,} blocks, but its {name} tag has {len(array):,}"
        )
    return array


def _high_bits(root: Compound, count: int) -> Blocks:
    """Ids over 255 have four more bits. WorldEdit fills the low half of a byte first, the others the high."""
    bits = np.zeros(count + count % 2, np.uint16)
    if "AddBlocks" in root:
        pairs = root.array("AddBlocks", 1)[: len(bits) // 2]
        first = 0 if "WEOffsetX" in root or "WEOriginX" in root else 1
        bits[first : 2 * len(pairs) : 2], bits[1 - first : 2 * len(pairs) : 2] = pairs & 15, pairs >> 4
    elif "Add" in root:
        bits[:count] = _bytes(root, "Add", count) & 15
    return bits[:count]


def _names_from_mods(root: Compound) -> dict[int, str]:
    """Mods number their blocks anew in each world, so Schematica and MCEdit list the names."""
    names: dict[int | None, str | None] = {}
    if by_name := root.get("SchematicaMapping", Compound):
        names = {by_name.get(name, int): name for name in by_name}
    elif by_number := root.get("BlockIDs", Compound):
        names = {int(key): by_number.get(key, str) for key in by_number if key.isdecimal() and len(key) < 5}
    return {
        number: name for number, name in names.items() if number and name and ":" in parse_state(name).name
    }
