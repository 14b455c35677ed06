"""The evaluators that share a cover map, and the points that they were given in this frame."""

from typing import Any

import numpy as np

from blocky_planet.tactics.claims import Claims
from blocky_planet.tactics.generation.space import Sphere
from blocky_planet.util.arrays import Floats
from godot import Engine, PackedVector3Array, Transform3D

# What hides an improvised place is seldom farther off than this.
_SHADOW = 16.0


class FrameClaims:
    """Keeps two NPCs from being given one place in a frame. A holder is an evaluator's instance id."""

    def __init__(self, claims: Claims) -> None:
        self.members: dict[int, Any] = {}
        self._claims, self._frame = claims, -1

    def current(self) -> Claims:
        """The map's claims, without the offers of earlier frames."""
        if (frame := Engine.get_process_frames()) != self._frame:
            self._frame = frame
            self._claims.withdraw_offers()
        return self._claims

    def leave(self, holder: int) -> None:
        del self.members[holder]
        self._claims.withdraw_offers(holder)

    def drop_broken(self, changes: list[Sphere]) -> None:
        """Ends the reservations of places that are not stored, and that these changes have laid open."""
        for center, radius in changes:
            for holder in self._claims.holders_near(center, radius + _SHADOW):
                if (npc := self.members[holder].runtime).has_lost_its_place():
                    self._claims.lose(np.array([npc.reserved["id"]]))

    def others(self, holder: int, source_from_global: Transform3D) -> Floats:
        positions = [member.global_position for key, member in self.members.items() if key != holder]
        return np.asarray(source_from_global * PackedVector3Array(positions), np.float64)
