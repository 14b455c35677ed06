"""The tag of our own in a .schem file's Metadata, which says what its blocks really are.

Minecraft must accept the palette, so a ramp is written there as stairs, and paint as the nearest concrete.
"""

from typing import Any

import nbtlib
import numpy as np

from blocky_planet.structures.formats.minecraft.importing import our_block
from blocky_planet.structures.formats.minecraft.states import (
    OUR_NAMESPACE,
    BlockState,
    check_palette,
    parse_state,
)
from blocky_planet.structures.formats.nbt import Compound, List
from blocky_planet.structures.formats.varints import decode_varints, varint_tag
from blocky_planet.util.arrays import Blocks


def list_exact_blocks(cells: Blocks, names: tuple[str, ...], states: list[str]) -> dict[str, Any]:
    """`Names` are the blocks that are written as unclear `States`. `Data` picks one for each such cell."""
    pairs = list(zip(names, states, strict=True))
    unclear = {state for name, state in pairs if our_block(parse_state(state)) != (name, False)}
    is_listed = np.array([state in unclear for state in states])
    if not unclear:
        return {}
    listed = [pair for pair in pairs if pair[1] in unclear]
    return {
        "Names": nbtlib.List[nbtlib.String]([name for name, _ in listed]),
        "States": nbtlib.List[nbtlib.String]([state for _, state in listed]),
        "Data": varint_tag((is_listed.cumsum() - 1).astype(np.uint16)[cells[is_listed[cells]]]),
    }


def restore_exact_blocks(cells: Blocks, states: list[BlockState], exact: Compound) -> None:
    """If another program has changed the blocks and kept our tag, the tag no longer fits, and is ignored."""
    names, written = exact.need("Names", List), exact.need("States", List)
    check_palette(max(len(names), len(written)))
    positions = {repr(state): position for position, state in enumerate(states)}
    written_as = np.array([positions.get(repr(parse_state(str(text))), -1) for text in written], np.int32)
    is_unclear = np.isin(np.arange(len(states)), written_as)[cells]
    packed, count = exact.array("Data", 1), int(np.count_nonzero(is_unclear))
    if not count or len(names) != len(written) or np.count_nonzero(packed < 128) != count:
        return
    picks = decode_varints(packed, count)
    if picks.max() >= len(names) or (written_as[picks] != cells[is_unclear]).any():
        return
    # The first name of each state takes its place, so that the palette is no longer than the one saved.
    places, taken = [], set()
    for name, position in zip(names, written_as.tolist(), strict=True):
        state = parse_state(f"{OUR_NAMESPACE}{name}")
        if position < 0 or position in taken:
            position = len(states)
        taken.add(position)
        states[position : position + 1] = [state]
        places.append(position)
    check_palette(len(states))
    cells[is_unclear] = np.array(places, np.uint16)[picks]
