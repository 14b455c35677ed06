"""Lets one driver steer many characters, through arrays."""

from typing import Any, ClassVar

import numpy as np

from addons.blocky_planet.runtime.character.motor import Drive
from blocky_planet.util.arrays import Floats, Ints
from godot import Engine

JUMP, CROUCH = 1, 2
_SETTINGS = ("walk_speed", "run_speed", "crouch_speed", "swim_speed", "step_height", "jump_height")
_FLAGS = ("is_on_floor", "is_swimming", "is_crouched", "running", "crouching")
_READING = np.dtype(
    [(name, np.float64) for name in ("height", *_SETTINGS)] + [(name, np.bool_) for name in _FLAGS],
    align=True,
)


class CharacterBatch:
    """The PlanetCharacters of one World3D."""

    _of_worlds: ClassVar[dict[int, "CharacterBatch"]] = {}

    def __init__(self, world_id: int) -> None:
        self._world_id = world_id
        self._characters: dict[int, Any] = {}

    @classmethod
    def of(cls, character: Any) -> "CharacterBatch":
        world_id = character.get_world_3d().get_instance_id()
        return cls._of_worlds.setdefault(world_id, cls(world_id))

    def slot_of(self, character: Any) -> int:
        """It stays the same while the character is in the tree."""
        motor = character.runtime
        if motor.batch is None:
            motor.batch, motor.slot = self, min({*range(len(self._characters) + 1)} - self._characters.keys())
            self._characters[motor.slot] = character
        return int(motor.slot)

    def remove(self, slot: int) -> None:
        self._characters.pop(slot).runtime.batch = None
        if not self._characters:
            self._of_worlds.pop(self._world_id, None)

    def drive(self, slots: Ints, velocities: Floats, facings: Floats, actions: Ints) -> None:
        """Steers characters for this one step, in global space. A facing of zero keeps the present one."""
        step = Engine.get_physics_frames()
        rows = zip(slots.tolist(), velocities.tolist(), facings.tolist(), actions.tolist(), strict=True)
        for slot, velocity, facing, action in rows:
            motor = self._characters[slot].runtime
            motor.drive, motor.driven_in = Drive(tuple(velocity), tuple(facing), bool(action & CROUCH)), step
            if action & JUMP:
                motor.ask_to_jump()

    def read(self, slots: Ints) -> Any:
        """A structured array of the characters' states and settings."""
        rows = [
            (
                it.get_height(),
                *(getattr(it, name) for name in _SETTINGS),
                *(it.is_on_floor(), it.is_swimming(), it.is_crouched(), it.running, it.crouching),
            )
            for it in map(self._characters.__getitem__, slots.tolist())
        ]
        return np.array(rows, _READING)
