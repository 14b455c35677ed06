"""Steps all the PlanetCharacters of a world together, and lets one driver steer many through arrays."""

import heapq
from typing import Any, ClassVar

import numpy as np

from addons.blocky_planet.runtime.character.batch_step import BatchStep
from addons.blocky_planet.runtime.character.seat import Seat
from addons.blocky_planet.runtime.character.sites import PlanetSite
from addons.blocky_planet.runtime.character.watchers import followed_ids
from addons.blocky_planet.runtime.common.conversion import pose_of
from blocky_planet import BlockyPlanetError
from blocky_planet.npcs.motion import driving
from blocky_planet.npcs.motion.characters import (
    CROUCH,
    JUMP,
    LONG_AGO,
    ON_ITS_OWN,
    UNDECIDED,
    Characters,
    new_characters,
)
from blocky_planet.util.arrays import Floats, Floats32, Ints, empty_rows, plain_floats
from godot import Engine, Transform3D

__all__ = ["CROUCH", "JUMP", "CharacterBatch"]

_FIRST_CAPACITY = 16


class CharacterBatch:
    """The PlanetCharacters of one World3D, each with a row. It lasts while there is any."""

    _by_world: ClassVar[dict[int, "CharacterBatch"]] = {}

    def __init__(self, character: Any) -> None:
        self.world, self.tree = character.get_world_3d(), character.get_tree()
        self._use_rows(new_characters(_FIRST_CAPACITY))
        self.seats: dict[int, Seat] = {}
        self.seats_by_id: dict[int, Seat] = {}
        self.undecided: dict[Seat, None] = {}
        self.with_plain_controls: dict[Seat, None] = {}
        self.in_charge_of = 0
        """How many do not step themselves."""
        self.driven_in, self.has_driver = LONG_AGO, False
        self._free = list(range(_FIRST_CAPACITY))
        self._step: BatchStep | None = None
        self._followed: tuple[int, set[int]] = LONG_AGO, set()

    @classmethod
    def of(cls, character: Any) -> "CharacterBatch":
        if not character.is_inside_tree():
            raise BlockyPlanetError(
                f"add {character.name} to the scene tree first: outside it, it has no batch"
            )
        identity = character.get_world_3d().get_instance_id()
        if identity not in cls._by_world:
            cls._by_world[identity] = cls(character)
            cls._by_world[identity].slot_of(character)
        return cls._by_world[identity]

    def slot_of(self, character: Any) -> int:
        """It stays the same while the character is in the tree."""
        motor = character.runtime
        if motor.seat is None:
            if not self._free:
                self._free = list(range(len(self.rows), 2 * len(self.rows)))
                self._use_rows(np.concatenate([self.rows, new_characters(len(self.rows))]))
            seat = motor.seat = Seat(self, heapq.heappop(self._free), character)
            self.seats[seat.slot] = self.seats_by_id[character.get_instance_id()] = seat
            character.tree_exiting.connect(lambda: self._remove(seat), character.CONNECT_ONE_SHOT)
            if seat.has_plain_controls:
                self.with_plain_controls[seat] = None
            seat.take()
            self.link(seat)
        return int(motor.seat.slot)

    def drive(self, slots: Ints, velocities: Floats, facings: Floats, actions: Ints) -> None:
        """Steers characters for this one step, in global space. A facing of zero keeps the present one."""
        count = len(slots)
        if not (velocities.shape == facings.shape == (count, 3) and len(actions) == count):
            raise BlockyPlanetError("each slot that is driven needs a velocity, a facing and its actions")
        self.driven_in, self.has_driver = Engine.get_physics_frames(), True
        drives = _plain_ints(slots), plain_floats(velocities), plain_floats(facings), _plain_ints(actions)
        if not driving.drive(self.rows, *drives, self.driven_in):
            raise BlockyPlanetError("a drive needs the slot of a character, and a finite velocity and facing")

    def read(self, slots: Ints) -> Characters:
        """The characters' heights, states and settings, as rows of `driving.READING`."""
        readings = empty_rows(len(slots), driving.READING)
        if not driving.read(self.rows, _plain_ints(slots), readings):
            raise BlockyPlanetError("only the slots of this batch can be read")
        return readings

    def catch_up(self, slots: Ints, space_from_global: Transform3D, readings: Floats32) -> None:
        """Far nodes lag. This corrects a pair of feet and forward for each slot that is not negative."""
        if self._step and self._step.lets_any_lag:
            driving.catch_up(self.rows, slots, pose_of(space_from_global), readings)

    def followed(self) -> set[int]:
        """The ids of the nodes that a camera follows or hangs from, as of this step."""
        if self._followed[0] != (step := Engine.get_physics_frames()):
            self._followed = step, followed_ids(self.tree, self.world)
        return self._followed[1]

    def is_followed(self, character: Any) -> bool:
        return character.get_instance_id() in self.followed()

    def count_mode(self, seat: Seat, mode: int) -> None:
        """Is called before a seat changes to a mode."""
        self.in_charge_of += (mode != ON_ITS_OWN) - (seat.mode != ON_ITS_OWN)
        self.undecided.pop(seat, None)
        if mode == UNDECIDED:
            self.undecided[seat] = None
        if self.in_charge_of:
            self._started()

    def link(self, seat: Seat) -> None:
        if self._step:
            self._step.link(seat)

    def note_shape(self, seat: Seat) -> None:
        if self._step:
            self._step.note_shape(seat)

    def has_props_near(self, seat: Seat) -> bool:
        return self._started().has_props_near(seat)

    def open_site(self, planet: Any, step: int) -> PlanetSite | None:
        return self._started().open_site(planet, step)

    def _use_rows(self, rows: Characters) -> None:
        """`rows` is replaced when it grows. The offsets are at hand, since every model asks for its own."""
        self.rows = rows
        self.offsets: Any = rows["offset"].data
        self.last_offsets: Any = rows["last_offset"].data

    def _started(self) -> BatchStep:
        """A world with only a few characters never pays for the step."""
        if self._step is None:
            self._step = BatchStep(self)
        return self._step

    def _remove(self, seat: Seat) -> None:
        seat.vacate()
        self.with_plain_controls.pop(seat, None)
        del self.seats[seat.slot], self.seats_by_id[seat.body.get_instance_id()]
        seat.motor.seat, self.rows[seat.slot] = None, new_characters(1)[0]
        heapq.heappush(self._free, seat.slot)
        if self._step:
            self._step.unlink(seat.slot)
        if not self.seats:
            del self._by_world[self.world.get_instance_id()]
            if step := self._step:
                self._step = None
                step.close()


def _plain_ints(values: Ints) -> Ints:
    return np.ascontiguousarray(values, np.int64)
