"""Moves the models of many characters by their step offsets."""

from typing import Any, ClassVar

import numpy as np

from addons.blocky_planet.runtime.character.batch import CharacterBatch
from blocky_planet.npcs.motion.characters import ON_FLOOR
from blocky_planet.util.arrays import Floats, Ints
from godot import Node, Node3D, Vector3

# After any character, also one that steps itself.
_PRIORITY = 50
_UNNOTICED = 0.002


class StepOffsets(Node):
    """An internal child of the root, for one batch. A character on level ground costs it no call."""

    _by_batch: ClassVar[dict[CharacterBatch, "StepOffsets"]] = {}

    def __init__(self, batch: CharacterBatch) -> None:
        self.name, self.process_physics_priority = "StepOffsets", _PRIORITY
        self._batch = batch
        self._models: dict[int, Node3D] = {}
        self._slots: Ints = np.empty(0, np.int64)
        self._shown: Floats = np.empty(0)
        self._is_stale = False
        # The root may be busy with its own children.
        self.call_deferred("_attach")

    @classmethod
    def follow(cls, character: Any, model: Node3D) -> None:
        """Sets the position of a character's child, until the character leaves the tree."""
        batch = CharacterBatch.of(character)
        if batch not in cls._by_batch:
            cls._by_batch[batch] = cls(batch)
        cls._by_batch[batch].add(character, model)

    def add(self, character: Any, model: Node3D) -> None:
        slot = self._batch.slot_of(character)
        self._models[slot], self._is_stale = model, True
        character.tree_exiting.connect(lambda: self._remove(slot), self.CONNECT_ONE_SHOT)

    def _remove(self, slot: int) -> None:
        del self._models[slot]
        self._is_stale = True
        if not self._models:
            del self._by_batch[self._batch]
            self.queue_free()

    def _attach(self) -> None:
        if self._models:
            self._batch.tree.root.add_child(self, False, self.INTERNAL_MODE_BACK)

    def _physics_process(self, delta: float) -> None:
        if self._is_stale:
            self._slots, self._is_stale = np.fromiter(self._models, np.int64), False
            self._shown = np.full(len(self._slots), np.inf)
        batch, slots = self._batch, self._slots
        offsets = batch.rows["offset"][slots]
        # The row of one that steps itself is out of date.
        for index in np.flatnonzero(batch.rows["mode"][slots] < ON_FLOOR).tolist():
            offsets[index] = batch.seats[int(slots[index])].body.get_step_offset()
        offsets[np.abs(offsets) < _UNNOTICED] = 0
        for index in np.flatnonzero(offsets != self._shown).tolist():
            if model := self._models[int(slots[index])]:
                model.position = Vector3(0, offsets[index], 0)
        self._shown = offsets
