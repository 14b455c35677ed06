"""Rovers that hold a straight course over natural ground, on plain and on smoothed colliders."""

import json
from collections import Counter
from collections.abc import Iterator
from itertools import islice

import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.radial_gravity import RadialGravity
from blocky_planet.util.vec3_rows import units_of
from godot import (
    OS,
    Basis,
    BoxShape3D,
    CollisionShape3D,
    Node3D,
    RayCast3D,
    Transform3D,
    Vector3,
    VehicleBody3D,
    VehicleWheel3D,
    exposed,
)

_PLANETS = ("earth", 71), ("earth", 72), ("desert", 73), ("ice", 74)
_COURSES, _LENGTH, _HALF_WIDTH, _LEAST_RISE = 15, 20, 2, 2
_MASS, _SPEED, _SECONDS = 400.0, 5.0, 10
_MASKS = {"plain": 1, "smooth": 2}
_ENDS = "flipped", "arrived", "stuck"


def _courses(planet: BlockyPlanet, *, only_steps: bool) -> Iterator[Transform3D]:
    """Random dry courses with a level start. With `only_steps`, they have steps but no wall, drop or tree."""
    core, random = planet.core, np.random.default_rng([planet.seed, only_steps])
    along, across = np.mgrid[-2 : _LENGTH + 2 : 0.5, -_HALF_WIDTH : _HALF_WIDTH + 0.1 : 0.5][..., None]
    while True:
        up = units_of(random.normal(size=3))
        ahead = units_of(np.cross(up, random.normal(size=3)))
        ups = units_of(up * planet.radius + ahead * along + np.cross(up, ahead) * across).reshape(-1, 3)
        top = core.terrain_top + 1
        heights = np.rint(top - core.raycast_many(ups * top, -ups, top).distances).reshape(along.shape[:2])
        highest_step = max(np.abs(np.diff(heights, axis=axis)).max() for axis in (0, 1))
        is_fit = not only_steps or (highest_step == 1 and np.ptp(heights) >= _LEAST_RISE)
        if is_fit and heights.min() >= planet.radius and np.ptp(heights[:8]) <= 1:
            basis = Basis.looking_at(Vector3(*-ahead), Vector3(*up))
            yield Transform3D(basis, Vector3(*up * (heights[:8].max() + 1)))


def _new_rover(place: Transform3D, mask: int) -> VehicleBody3D:
    rover, body = VehicleBody3D(), CollisionShape3D()
    rover.transform, rover.mass, rover.collision_mask = place, _MASS, mask
    body.shape, body.position = BoxShape3D(), Vector3(0, 0.25, 0)
    body.shape.size = Vector3(1.6, 0.5, 2.4)
    rover.add_child(body)
    # A game has plain colliders round its rover too, for the camera. This asks for them.
    rover.add_child(RayCast3D())
    for x, z in ((-0.9, -1), (0.9, -1), (-0.9, 1), (0.9, 1)):
        wheel = VehicleWheel3D()
        wheel.position, wheel.use_as_traction, wheel.use_as_steering = Vector3(x, 0.1, z), True, z > 0
        wheel.wheel_radius, wheel.wheel_rest_length, wheel.suspension_travel = 0.5, 0.4, 0.4
        wheel.suspension_stiffness, wheel.damping_compression, wheel.damping_relaxation = 20.0, 2.0, 3.0
        wheel.suspension_max_force, wheel.wheel_friction_slip = 20_000.0, 3.0
        rover.add_child(wheel)
    return rover


@exposed
class Rovers(Node3D):
    async def _ready(self) -> None:
        ends = {
            f"{ground} {name}": Counter(dict.fromkeys(_ENDS, 0))
            for ground in ("steps", "any")
            for name in _MASKS
        }
        for preset, seed in _PLANETS:
            planet = BlockyPlanet()
            planet.preset, planet.seed, planet.smooth_collision_layer = preset, seed, _MASKS["smooth"]
            planet.add_child(RadialGravity())
            self.add_child(planet)
            for ground in ("steps", "any"):
                places = list(islice(_courses(planet, only_steps=ground == "steps"), _COURSES))
                for name, mask in _MASKS.items():
                    ends[f"{ground} {name}"].update(await self._drive(places, mask))
            planet.free()
        print("RESULT", json.dumps(ends))
        self.get_tree().quit()

    async def _drive(self, places: list[Transform3D], mask: int) -> list[str]:
        """A rover that has neither flipped nor arrived in twice the time that it needs is stuck."""
        starts, ends = {_new_rover(place, mask): place for place in places}, []
        for rover in starts:
            self.add_child(rover)
        for step in range(1, 60 * _SECONDS + 1):
            await self.get_tree().physics_frame
            # Steps with no rest between them starve Jolt's threads.
            OS.delay_usec(500)
            for rover, start in list(starts.items()):
                here, lack = rover.position * start, _SPEED - rover.linear_velocity.dot(rover.basis.z)
                goal = (start * Vector3(0, here.y, here.z + 4)) * rover.transform
                rover.engine_force = 2 * _MASS * min(max(lack, -1.0), 1.0)
                rover.steering = min(max(goal.x / 4, -0.5), 0.5)
                conditions = (
                    rover.basis.y.dot(rover.position.normalized()) < 0.2,
                    here.z > _LENGTH,
                    step == 60 * _SECONDS,
                )
                if any(conditions):
                    ends.append(_ENDS[conditions.index(True)])
                    del starts[rover]
                    rover.queue_free()
        return ends
