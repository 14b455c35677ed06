"""A collider is only a surface. This makes the ground solid for the bodies and areas that get behind it."""

from collections.abc import Iterable

import numpy as np

from addons.blocky_planet.runtime.common.conversion import pose_of, triple
from addons.blocky_planet.runtime.planet.collision.static_bodies import GroundBodies, Placed
from addons.blocky_planet.runtime.planet.collision.tracked import Step
from addons.blocky_planet.runtime.planet.collision.tracked_bodies import TrackedBody
from addons.blocky_planet.runtime.planet.collision.tracked_probes import TrackedArea
from blocky_planet import Planet
from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3_rows import units_of
from blocky_planet.world.inside import are_buried, are_solid, way_out
from godot import PackedVector3Array, SphereShape3D, Vector3

_PLUG_RADIUS = 0.005


def buried_groups(planet: Planet, step: Step, bodies: list[TrackedBody]) -> set[int]:
    parts = [(body, part.origin) for body in bodies for part in body.parts()]
    points = on_planet(step, (point for _, point in parts))
    buried = np.flatnonzero(np.linalg.norm(points, axis=1) < planet.grid.ceiling)
    for lift in {0.0, step.leeway}:
        buried = buried[are_buried(planet, points[buried] + lift * units_of(points[buried]))]
    return {parts[index][0].group() for index in buried.tolist()}


def push_out(planet: Planet, step: Step, group: list[TrackedBody]) -> None:
    boxes = np.array([pose_of(step.planet_from_world * part) for body in group for part in body.parts()])
    if len(boxes) and np.isfinite(boxes).all():
        way = way_out(planet, boxes[:, 3].copy(), boxes[:, :3]) + step.leeway * units_of(boxes[:1, 3])[0]
        move = Vector3(*way.tolist())
        for body in group:
            body.push(move * step.planet_from_world.basis)


def on_planet(step: Step, points: Iterable[Vector3]) -> Floats:
    return np.asarray(step.planet_from_world * PackedVector3Array(list(points)), np.float64).reshape(-1, 3)


class Plugs:
    """Puts a tiny collider in the middle of each buried area, so that the area overlaps the planet.

    A plug stays where it is until the area has moved half its width. Being in a block, it is never wrong.
    """

    def __init__(self, planet: Planet, bodies: GroundBodies) -> None:
        self._planet, self._bodies = planet, bodies
        self._placed: dict[TrackedArea, Placed] = {}
        self._left_behind: list[Placed] = []
        self._shape = SphereShape3D()
        self._shape.radius = _PLUG_RADIUS

    def forget(self, area: TrackedArea) -> None:
        """Leaves the area's plug for the next `sweep` to remove, since the tree may be busy now."""
        if placed := self._placed.pop(area, None):
            self._left_behind.append(placed)

    def update(self, step: Step, areas: list[TrackedArea]) -> None:
        """Renews the plugs of the areas that have just looked around."""
        for area in areas:
            self.forget(area)
        middles = [(area, triple(middle)) for area in areas if (middle := area.middle(step)) is not None]
        if middles:
            inside = are_solid(self._planet, np.array([middle for _, middle in middles]))
            for area, point in (middles[index] for index in np.flatnonzero(inside).tolist()):
                self._placed[area] = self._bodies.add(area.needed[0], point, [self._shape])

    def sweep(self) -> None:
        while self._left_behind:
            self._bodies.remove(self._left_behind.pop())
