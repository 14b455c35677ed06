"""A character that walks on the default planet, alone or in a system of five, for time_system.gd."""

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.physical_camera import PhysicalCamera
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.nodes.planet_orbit import PlanetOrbit
from addons.blocky_planet.nodes.planet_sky import PlanetSky
from addons.blocky_planet.nodes.planet_system import PlanetSystem
from addons.blocky_planet.nodes.radial_gravity import RadialGravity
from godot import Node, Node3D, Vector2, Vector3, exposed

_MOONS = (
    ("moon", 48, 700, PlanetOrbit.Mode.CLOCKWORK),
    ("ice", 64, 1200, PlanetOrbit.Mode.CLOCKWORK),
    ("desert", 96, 2200, PlanetOrbit.Mode.SIMULATED),
    ("moon", 32, 3600, PlanetOrbit.Mode.SIMULATED),
)


@exposed
class Stroll(Node3D):
    def build(self, has_moons: bool) -> None:
        parent = PlanetSystem() if has_moons else Node3D()
        self.add_child(parent)
        home = self._add_planet(parent, "earth", 160, 20.0)
        self._planets = [home]
        (parent if has_moons else home).add_child(PlanetSky())
        home.spin_period = 1200 * has_moons
        for index, (preset, radius, distance, mode) in enumerate(_MOONS if has_moons else ()):
            moon, orbit = self._add_planet(parent, preset, radius, 5.0), PlanetOrbit()
            orbit.around, orbit.distance, orbit.mode, orbit.phase = home, distance, mode, 80 * index
            moon.spin_period = 200
            moon.add_child(orbit)
            self._planets.append(moon)
        self._character, camera = PlanetCharacter(), PhysicalCamera()
        self._character.position, camera.target = home.spawn_point(Vector3(0.3, 1.0, 0.2)), self._character
        self.add_child(self._character)
        self.add_child(camera)

    def is_loaded(self) -> bool:
        return all(planet.load_progress() == 1 and planet.is_far_terrain_ready() for planet in self._planets)

    def walk(self) -> None:
        self._character.move_input = Vector2(0, 1)

    @staticmethod
    def _add_planet(parent: Node, preset: str, radius: int, strength: float) -> BlockyPlanet:
        planet, gravity = BlockyPlanet(), RadialGravity()
        planet.preset, planet.radius, gravity.strength = preset, radius, strength
        planet.add_child(gravity)
        parent.add_child(planet)
        return planet
