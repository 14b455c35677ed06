"""What a character reads from the nearest planet's blocks: water, shapes, burial and the ground below."""

import math
import weakref
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.common.conversion import pose_of
from addons.blocky_planet.runtime.common.groups import PLANET_GROUP
from addons.blocky_planet.runtime.common.lookup import members_of
from blocky_planet import Planet
from blocky_planet.blocks import AIR, FULL_WATER, BlockLibrary
from blocky_planet.character.swimming import SHINS
from blocky_planet.tactics.passage import barriers
from blocky_planet.util.arrays import Flags
from blocky_planet.world.changes import StaleChunks
from blocky_planet.world.inside import way_out
from godot import CharacterBody3D, Transform3D, Vector3

_METRES_BETWEEN_LOOKS, _STEPS_BETWEEN_LOOKS = 0.3, 30
_WADING = 2.0
_SLICES, _UPRIGHT = 3, 0.7


def _ramps(library: BlockLibrary) -> Flags:
    has_slope = library.per_id(
        lambda it: bool(it.model and any(box.cut and box.cut[1] > 0 for box in it.model.boxes)), np.bool_
    )
    found: Flags = has_slope & library.solid
    return found


class NearbyBlocks:
    """Reads the blocks round a character.

    Blocks are slow to read one by one, so it reads them only after a move or an edit, or while the character
    is in water.
    """

    def __init__(self, body: CharacterBody3D) -> None:
        self._body = body
        # Weak, or it would keep the blocks of a planet that is gone.
        self._core: weakref.ref[Planet] | None = None
        self._edits = StaleChunks()
        self._looked_from, self._steps_left = Vector3.ZERO, 0
        self.planet: Any = None
        self.water_depth = 0.0
        """How far its feet are under the surface, counted to a little over its head."""

    def look(self, feet: Vector3, height: float) -> bool:
        """Reads the blocks if that is due, and returns whether an edit has buried the character."""
        self._steps_left -= 1
        has_moved = feet.distance_to(self._looked_from) > _METRES_BETWEEN_LOOKS
        if not (has_moved or self.water_depth or self._edits or self._steps_left <= 0):
            return False
        if self._steps_left <= 0 or not (self.planet and self.planet.is_inside_tree()):
            self.choose_planet(feet)
        self._looked_from, self.water_depth = feet, 0.0
        if not self.planet:
            return False
        was_edited = bool(self._edits) and len(self._edits.take()) > 0
        if not self._core or self.planet.core is not self._core():
            self._watch()
            was_edited = True
        self.water_depth = self._depth_at(feet, height + 2)
        if not (was_edited and self._body.collision_mask & self.planet.collision_layer):
            return False
        up, shins = self._body.global_basis.y, min(SHINS, height / 2)
        return bool(self.planet.raycast(feet + up * shins, up, max(height - shins - 0.1, 0.0)))

    def out_aside(self, feet: Vector3, height: float, radius: float) -> Vector3:
        """Returns a free place beside a buried character, if that is much nearer than the one above."""
        planet, basis = self.planet, self._body.global_basis
        heights = np.linspace(min(SHINS, height / 2), height - radius, _SLICES).tolist()
        to_planet = planet.global_transform.affine_inverse()
        slices = [Transform3D(basis * radius, feet + basis.y * above) for above in heights]
        boxes = np.array([pose_of(to_planet * it) for it in slices])
        move = planet.global_basis * Vector3(*way_out(planet.core, boxes[:, 3].copy(), boxes[:, :3]).tolist())
        # Downwards would put it through its floor, into whatever cave is there.
        return feet if abs(move.normalized().dot(basis.y)) > _UPRIGHT else feet + move

    def stop_watching(self) -> None:
        """Every edit is told to every watcher. The next look starts afresh, as after an edit."""
        self._core, self._edits, self._steps_left, self.water_depth = None, StaleChunks(), 0, 0.0

    def choose_planet(self, feet: Vector3) -> None:
        self._steps_left, self._looked_from = _STEPS_BETWEEN_LOOKS, Vector3.INF
        self.planet = min(
            members_of(PLANET_GROUP, self._body),
            key=lambda planet: planet.global_position.distance_to(feet) - planet.radius,
            default=None,
        )

    def clearance(self, feet: Vector3, down: Vector3, most: float) -> float:
        """Returns the distance to the ground or the sea. It needs no collider."""
        if not (planet := self.planet):
            return most
        clearance: float = planet.raycast(feet - down * SHINS, down, most + SHINS).get("distance", math.inf)
        above_sea: float = planet.global_position.distance_to(feet) - planet.radius
        if -_WADING < above_sea < min(clearance, most) and planet.is_in_water(
            feet + down * (above_sea + 0.5)
        ):
            return max(above_sea, 0.0)
        return min(clearance - SHINS, most)

    def is_barrier(self, point: Vector3) -> bool:
        block = self._id_at(point)
        return block != AIR and bool(barriers(self.planet.core.library)[block])

    def is_ramp(self, point: Vector3) -> bool:
        block = self._id_at(point)
        return block != AIR and bool(self.planet.core.library.derived(_ramps)[block])

    def is_climbable(self, point: Vector3, *, solid: bool = False) -> bool:
        if (block := self._id_at(point)) == AIR:
            return False
        library = self.planet.core.library
        return bool(library.climbable[block] and (library.solid[block] or not solid))

    def facing_at(self, point: Vector3) -> Vector3 | None:
        facing: Vector3 | None = self.planet.get_block_state(point).get("facing")
        return facing

    def _id_at(self, point: Vector3) -> int:
        if not (self.planet and self.planet.is_inside_tree()):
            return AIR
        block: int = self.planet.runtime.data().block_cache.id_at(self.planet.to_core(point))
        return block

    def _watch(self) -> None:
        self._core = weakref.ref(self.planet.core)
        self._edits = self.planet.core.changes.watch()

    def _depth_at(self, feet: Vector3, most: float) -> float:
        from_center: Vector3 = feet - self.planet.global_position
        radius, outwards = from_center.length(), from_center.normalized()
        layer, surface = math.floor(radius + SHINS), radius
        blocks = self.planet.runtime.data().block_cache
        while layer < radius + most:
            point = self.planet.to_core(feet + outwards * (layer + 0.5 - radius))
            if not (level := blocks.water_at(point)):
                break
            surface = max(layer + level / FULL_WATER, radius)
            layer += 1
        return surface - radius


def out_of_the_ground(planet: Any, feet: Vector3, up: Vector3, height: float, most_blocks: int) -> Vector3:
    """Returns the first place upwards with room, or else the surface. A buried body would fall for ever."""
    for rise in range(most_blocks):
        ankles = feet + up * (rise + 0.1)
        if not planet.raycast(ankles, up, max(height - 0.2, 0.0)):
            floor = planet.raycast(ankles, -up, 1.1) if rise else {}
            return floor["position"] if floor else feet + up * rise
    surface: Vector3 = planet.surface_point(up)
    return surface
