"""Blocks' data in a .schem file, as block entities of our own."""

from collections.abc import Mapping
from typing import Any

import nbtlib
import numpy as np

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.structures.formats.contents import MAX_ITEMS, Index
from blocky_planet.structures.formats.minecraft.states import (
    OUR_NAMESPACE,
)
from blocky_planet.structures.formats.nbt import List
from blocky_planet.util.arrays import Blocks
from blocky_planet.world.records import MAX_DATA_BYTES, data_of, data_text

_OUR_ENTITY = f"{OUR_NAMESPACE}block_data"


def write_block_data(data: Mapping[Index, str]) -> Any:
    """The text is an array, since an NBT string holds only 65,535 bytes."""
    _check_data_count(len(data))
    return nbtlib.List[nbtlib.Compound](
        {
            "Pos": nbtlib.IntArray(index),
            "Id": nbtlib.String(_OUR_ENTITY),
            "Data": nbtlib.Compound({"Json": nbtlib.ByteArray(np.frombuffer(text.encode(), np.int8))}),
        }
        for index, text in sorted(data.items())
    )


def read_block_data(entities: List | None, cells: Blocks) -> dict[Index, str]:
    data: dict[Index, str] = {}
    count = 0
    for batch in entities.batches() if entities else ():
        ours = batch.where("Id", _OUR_ENTITY)
        _check_data_count(count := count + len(ours))
        if not ours:
            continue
        positions = ours.points("Pos")
        if (positions < 0).any() or (positions >= cells.shape).any():
            raise BlockyPlanetError("it is damaged: a block's data lies outside its box")
        texts = ours.compounds("Data").byte_strings("Json")
        for (x, y, z), text in zip(positions.tolist(), texts, strict=True):
            if cells[x, y, z] and (checked := _checked_json(text)):
                data[x, y, z] = checked
    return data


def _check_data_count(count: int) -> None:
    if count > MAX_ITEMS:
        raise BlockyPlanetError(f"it has more than the limit of {MAX_ITEMS:,} blocks with data")


def _checked_json(packed: bytes) -> str | None:
    """It must be data that a block could have been given in play."""
    if len(packed) > MAX_DATA_BYTES:
        raise BlockyPlanetError(f"a block's data is larger than the limit of {MAX_DATA_BYTES >> 10} KiB")
    return data_text(data_of(packed.decode(errors="replace")))
