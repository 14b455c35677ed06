"""Solid blocks beside soft bodies. Under GodotPhysics, those miss any mesh that is off the origin."""

from functools import lru_cache
from itertools import product

import numpy as np

from addons.blocky_planet.runtime.planet.block import between_corners
from addons.blocky_planet.runtime.planet.collision.burial import on_planet
from addons.blocky_planet.runtime.planet.collision.static_bodies import GroundBodies, Placed
from addons.blocky_planet.runtime.planet.collision.tracked import Step
from addons.blocky_planet.runtime.planet.collision.tracked_bodies import TrackedSoftBody
from blocky_planet import Planet
from blocky_planet.blocks.models import CUBE, BlockBox, surface_of
from blocky_planet.grid.cells import Cell
from blocky_planet.util.arrays import Floats
from blocky_planet.world.inside import solid_cells
from godot import ConvexPolygonShape3D

_ROUND_A_POINT = np.array(list(product((-0.4, 0.4), repeat=3)))
_KEEP_STEPS = 30


@lru_cache(maxsize=1024)
def _points_of(box: BlockBox) -> Floats:
    return np.array(sorted({corner for quad in surface_of([box]) for corner in quad.corners}))


class SoftBodyBlocks:
    """Keeps convex colliders in each block beside a soft body."""

    def __init__(self, planet: Planet, bodies: GroundBodies) -> None:
        self._planet, self._bodies = planet, bodies
        self._placed: dict[Cell, Placed] = {}
        self._needed_in: dict[Cell, int] = {}

    def update(self, step: Step, soft_bodies: list[TrackedSoftBody]) -> None:
        for body in soft_bodies:
            points = on_planet(step, body.points())
            points = (
                points[np.linalg.norm(points, axis=1) < self._planet.grid.ceiling + 1, None] + _ROUND_A_POINT
            )
            for cell in solid_cells(self._planet, points.reshape(-1, 3)):
                self._needed_in[cell] = step.number
                if cell not in self._placed:
                    self._placed[cell] = self._place(cell, body.needed[0])
        self._drop([cell for cell, number in self._needed_in.items() if step.number - number > _KEEP_STEPS])

    def is_empty(self) -> bool:
        return not self._placed

    def clear(self) -> None:
        self._drop(list(self._placed))

    def _place(self, cell: Cell, key: int) -> Placed:
        planet, shapes = self._planet, []
        corners = planet.grid.corners(planet.grid.address_of(cell))
        x, y, z = corners[0].round().tolist()
        # An edit on another thread may have made it air just now.
        variant = planet.library.variant_of(planet.id_at(cell))
        for box in ((variant and variant.model) or CUBE).boxes:
            shapes.append(shape := ConvexPolygonShape3D())
            shape.set_points((between_corners(corners, _points_of(box)) - (x, y, z)).astype(np.float32))
        return self._bodies.add(key, (x, y, z), shapes)

    def _drop(self, cells: list[Cell]) -> None:
        for cell in cells:
            del self._needed_in[cell]
            self._bodies.remove(self._placed.pop(cell))
