"""Throws rocks: the longer the key is held, the harder."""

import math
from typing import Any

from godot import Input, Node3D, Vector2, Vector3, exposed, load, signal
from scenes.demo.system import sights
from scenes.demo.system.rock import Rock

_SECONDS_TO_WIND_UP = 1.5
_GENTLEST = 9.0
# The hardest throw, in speeds of escape from the home planet. Jolt allows no body more than 500 m/s.
_ESCAPES, _LEAST_HARDEST, _MOST_HARDEST = 1.4, 70.0, 400.0
_MOST_ROCKS = 12
# Metres to the right of the eyes, and ahead of them.
_HAND = Vector2(0.6, 0.6)
_TUMBLE = 5.0


@exposed
class Thrower(Node3D):
    """A child of the SystemDemo, and the parent of the rocks."""

    struck = signal(planet=object, position=Vector3, doc="A rock has burst on a planet.")

    strength: float | None = None
    """From 0 to 1, while the key is held."""

    def _ready(self) -> None:
        self._demo: Any = self.get_parent()

    def rocks_in_flight(self) -> list[Rock]:
        return [rock for rock in self.get_children() if isinstance(rock, Rock) and not rock.has_landed]

    def start(self) -> Vector3:
        eyes: Vector3 = self._demo.player.eye_position()
        camera = self._demo.camera
        arm: Vector3 = camera.get_direction() * _HAND.y + camera.global_basis.x * _HAND.x
        return eyes if self._demo.planet.raycast(eyes, arm, 2 * arm.length()) else eyes + arm

    def velocity(self) -> Vector3:
        """Of a throw now. One that is aimed at another world leads it, so that a hard one hits."""
        demo, effort = self._demo, (self.strength or 0.0) ** 2
        escape = math.sqrt(2 * demo.home.get_node("Gravity").strength * demo.home.radius)
        hardest = min(max(_ESCAPES * escape, _LEAST_HARDEST), _MOST_HARDEST)
        view, carried = demo.camera.get_direction(), demo.player.velocity
        if (world := sights.world_in_sight(demo)) and world is not demo.planet:
            carried += (sights.drift_of(demo, world) - carried).slide(view) * effort
        velocity: Vector3 = carried + view * (_GENTLEST + (hardest - _GENTLEST) * effort)
        return velocity

    def throw(self) -> Rock:
        demo = self._demo
        rock: Rock = load("res://scenes/demo/system/rock.tscn").instantiate()
        rock.system, rock.position, rock.linear_velocity = demo.system, self.start(), self.velocity()
        rock.angular_velocity = -demo.camera.global_basis.x * _TUMBLE
        rock.get_node("Mesh").mesh.material.albedo_texture = demo.home.block_texture("cobblestone")
        rock.burst.connect(self._tell_of_burst)
        self.add_child(rock)
        for old in list(self.get_children())[:-_MOST_ROCKS]:
            old.queue_free()
        self.strength = None
        demo.player.get_node("Astronaut").swing_arm()
        self.get_tree().call_group("sounds", "throw")
        return rock

    def _physics_process(self, delta: float) -> None:
        if self._demo.player.is_down:
            self.strength = None
        elif Input.is_action_pressed("throw"):
            self.strength = min((self.strength or 0.0) + delta / _SECONDS_TO_WIND_UP, 1.0)
        elif self.strength is not None:
            self.throw()

    def _notification(self, what: int) -> None:
        if what == self.NOTIFICATION_PAUSED:
            self.strength = None

    def _tell_of_burst(self, planet: Any, position: Vector3, speed: float) -> None:
        self.struck.emit(planet, position)
        if planet is not self._demo.planet:
            self.get_tree().call_group("messages", "say", f"Your rock hit {planet.name} at {speed:.0f} m/s.")
