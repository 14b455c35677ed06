"""What the signal blocks_edited carries."""

from typing import Any

import numpy as np

from addons.blocky_planet.runtime.common.conversion import pose_of
from addons.blocky_planet.runtime.planet.block import global_state
from addons.blocky_planet.runtime.saves.state import unpack
from blocky_planet import checks
from blocky_planet.blocks import BlockLibrary
from blocky_planet.util.arrays import Blocks
from blocky_planet.world.block_states import state_at
from blocky_planet.world.editing.events import BlockEdit
from blocky_planet.world.raycast.many_rays import transformed
from blocky_planet.world.records import data_of
from godot import Dictionary, PackedStringArray, PackedVector3Array, RefCounted, Transform3D, exposed


@exposed(global_name=True, icon="../icons/block_brush.svg", tool=True)
class PlanetEdit(RefCounted):
    """The blocks that one edit changed. A planet's signal blocks_edited gives it.

    Its arrays have an item for each block, in the same order, and are made only when they are asked for.
    """

    def __init__(self, *source: Any) -> None:
        # The editor makes one with no edit, to read its members.
        if source:
            self._edit: BlockEdit = source[0]
            self._library: BlockLibrary = source[1]
            self._placement: Transform3D = source[2]

    @property
    def cause(self) -> str:
        """One of set, fill, blast, structure, level, impact, water, collapse, undo and redo."""
        return self._edit.cause

    def get_count(self) -> int:
        """How many blocks changed. This makes no array."""
        return self._edit.count

    def get_positions(self) -> PackedVector3Array:
        """The global centres of the blocks, for where the planet was when the signal came."""
        return PackedVector3Array(transformed(self._edit.positions, pose_of(self._placement), True))

    def get_old_names(self) -> PackedStringArray:
        """What each block was. It equals the new name if only a state changed."""
        return self._names(self._edit.old_ids)

    def get_new_names(self) -> PackedStringArray:
        """What each block became."""
        return self._names(self._edit.new_ids)

    def get_old_state(self, index: int) -> dict[str, Any]:
        """The states that one of the blocks had."""
        return self._state(self._edit.old_ids, index)

    def get_new_state(self, index: int) -> dict[str, Any]:
        """The states that one of the blocks got."""
        return self._state(self._edit.new_ids, index)

    def get_old_data(self, index: int) -> Dictionary:
        """The data that went with one of the blocks, such as the items of a chest that was dug."""
        (keys, indices), index = self._edit.spots, self._checked(index)
        return unpack(data_of(self._edit.old_data.get((keys.item(index), indices.item(index)))))

    def _names(self, ids: Blocks) -> PackedStringArray:
        names = np.empty(len(self._library.names), object)
        used = np.flatnonzero(np.bincount(ids)).tolist()
        names[used] = [*map(self._library.plain_name, used)]
        return PackedStringArray(names[ids].tolist())

    def _state(self, ids: Blocks, index: int) -> dict[str, Any]:
        index = self._checked(index)
        cell = tuple(self._edit.cells[index].tolist())
        state = state_at(self._library, self._edit.layout, cell, ids.item(index))
        return global_state(state, self._placement.basis)

    def _checked(self, index: int) -> int:
        return checks.whole_number("index", index, 0, self._edit.count - 1)
