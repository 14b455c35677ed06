"""Rovers that drive straight ahead from random dry places. They steer round nothing, not even trees."""

import json
import statistics
from collections import Counter

import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.radial_gravity import RadialGravity
from godot import (
    OS,
    Basis,
    BoxShape3D,
    CollisionShape3D,
    Node3D,
    Transform3D,
    Vector3,
    VehicleBody3D,
    VehicleWheel3D,
    exposed,
)

_PLANETS = (("desert", 1),)
_ROVERS, _SECONDS, _SPEED, _MASS = 12, 12, 6.0, 400.0
_SMOOTH_LAYER = 2
_ENDS = "flipped", "stuck", "in water", "still driving"


def _new_rover(place: Transform3D, mask: int) -> VehicleBody3D:
    rover, body = VehicleBody3D(), CollisionShape3D()
    rover.transform, rover.mass, rover.collision_mask = place, _MASS, mask
    body.shape, body.position = BoxShape3D(), Vector3(0, 0.25, 0)
    body.shape.size = Vector3(1.6, 0.5, 2.4)
    rover.add_child(body)
    for x, z in ((-0.9, -1), (0.9, -1), (-0.9, 1), (0.9, 1)):
        wheel = VehicleWheel3D()
        wheel.position, wheel.use_as_traction = Vector3(x, 0.1, z), True
        wheel.wheel_radius, wheel.wheel_rest_length, wheel.suspension_travel = 0.5, 0.4, 0.4
        wheel.suspension_stiffness, wheel.suspension_max_force, wheel.wheel_friction_slip = (
            40.0,
            20_000.0,
            3.0,
        )
        rover.add_child(wheel)
    return rover


@exposed
class Rovers(Node3D):
    async def _ready(self) -> None:
        trips: dict[str, list[tuple[str, float]]] = {"plain": [], "smooth": []}
        for preset, seed in _PLANETS:
            planet = BlockyPlanet()
            planet.preset, planet.seed, planet.smooth_collision_layer = preset, seed, _SMOOTH_LAYER
            planet.add_child(RadialGravity())
            self.add_child(planet)
            places = []
            for way, heading in np.random.default_rng(seed).normal(size=(_ROVERS, 2, 3)).tolist():
                up = (ground := planet.spawn_point(Vector3(*way))).normalized()
                places.append(Transform3D(Basis.looking_at(up.cross(Vector3(*heading)), up), ground + up * 2))
            for name, mask in (("plain", 1), ("smooth", _SMOOTH_LAYER)):
                trips[name] += await self._drive(planet, [_new_rover(place, mask) for place in places])
            planet.free()
        result = {
            name: {
                "ends": dict.fromkeys(_ENDS, 0) | Counter(end for end, _ in ended),
                "metres": statistics.median(metres for _, metres in ended),
            }
            for name, ended in trips.items()
        }
        print("TRIPS", trips)
        print("RESULT", json.dumps(result))
        self.get_tree().quit()

    async def _drive(self, planet: BlockyPlanet, rovers: list[VehicleBody3D]) -> list[tuple[str, float]]:
        """How each trip ended, and how far from its start. Stuck is less than a metre in three seconds."""
        tracks, trips = {rover: [rover.position] for rover in rovers}, []
        for rover in rovers:
            self.add_child(rover)
        for step in range(1, 60 * _SECONDS + 1):
            await self.get_tree().physics_frame
            # Steps with no rest between them starve Jolt's threads.
            OS.delay_usec(500)
            for rover, track in list(tracks.items()):
                lack = _SPEED - rover.linear_velocity.dot(rover.basis.z)
                rover.engine_force = 3 * _MASS * min(max(lack, -1.0), 1.0)
                track.append(rover.position)
                conditions = (
                    rover.basis.y.dot(rover.position.normalized()) < 0,
                    step > 240 and track[-1].distance_to(track[-180]) < 1,
                    planet.is_in_water(rover.position),
                    step == 60 * _SECONDS,
                )
                if any(conditions):
                    trips.append((_ENDS[conditions.index(True)], track[-1].distance_to(track[0])))
                    del tracks[rover]
                    rover.queue_free()
        return trips
