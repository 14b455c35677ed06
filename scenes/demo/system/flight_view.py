"""Keeps the goal of a flight in the picture, and the player's figure out of the way of the worlds."""

import math
from typing import Any

from godot import Input, InputEvent, InputEventMouseMotion, Node, Vector2, Vector3, exposed
from scenes.demo.system.pilot import Stage

_SECONDS_HANDS_OFF, _TREMOR_PIXELS = 1.5, 3.0
_LOWEST_VIEW, _LANDING_VIEW = math.radians(-50), math.radians(-15)
_VIEW_RATE, _LANDING_VIEW_RATE, _FASTEST_VIEW = 5.0, 1.2, math.radians(100)
# Looking straight up, the camera would see only the player's soles in flight, and its back on the ground.
_SHIFT_IN_FLIGHT, _SHIFT_ON_THE_GROUND, _SHIFT_RATE = Vector3(0, 0, 2.0), Vector3(0, 2.2, 0), 2.5


@exposed
class FlightView(Node):
    """A child of the SystemDemo. It lets go of the camera whenever the player turns that."""

    def _ready(self) -> None:
        demo: Any = self.get_parent()
        self._player, self._camera, self._pilot = demo.player, demo.camera, demo.get_node("Pilot")
        self._usual_offset, self._seconds_since_look = self._camera.offset, math.inf
        self._shift = Vector3.ZERO

    def _unhandled_input(self, event: InputEvent) -> None:
        if isinstance(event, InputEventMouseMotion) and event.screen_relative.length() > _TREMOR_PIXELS:
            self._seconds_since_look = 0.0

    def _process(self, delta: float) -> None:
        self._seconds_since_look += delta
        if Input.get_vector("look_left", "look_right", "look_down", "look_up", self._camera.dead_zone):
            self._seconds_since_look = 0.0
        if self._pilot.is_flying_the_player() and self._seconds_since_look > _SECONDS_HANDS_OFF:
            self._watch_the_goal(delta)
        self._look_past_the_figure(delta)

    def _look_past_the_figure(self, delta: float) -> None:
        camera, shift = self._camera, Vector3.ZERO
        if (self._player.is_flying() or self._pilot.in_sight) and not camera.is_first_person():
            shift = _SHIFT_IN_FLIGHT if self._player.is_flying() else _SHIFT_ON_THE_GROUND
        if self._shift == shift == Vector3.ZERO:
            return
        is_there = self._shift.distance_to(shift) < 1e-3
        self._shift = shift if is_there else self._shift.lerp(shift, -math.expm1(-_SHIFT_RATE * delta))
        upwards = max(camera.get_direction().dot(self._player.up_direction), 0.0)
        camera.offset = self._usual_offset + self._shift * upwards

    def _watch_the_goal(self, delta: float) -> None:
        """The camera turns over with the player, and would otherwise end up looking back."""
        camera, up = self._camera, self._player.up_direction
        view, way = camera.get_direction(), self._pilot.goal.global_position - self._player.global_position
        is_landing = self._pilot.stage is Stage.LANDING
        height = math.pi / 2 - way.angle_to(up)
        pitch = max(height, _LANDING_VIEW if is_landing else _LOWEST_VIEW) - (math.pi / 2 - view.angle_to(up))
        # Straight above or below, the goal has no bearing.
        yaw = -view.slide(up).signed_angle_to(way.slide(up), up) * math.cos(height) ** 2
        eased = -math.expm1(-(_LANDING_VIEW_RATE if is_landing else _VIEW_RATE) * delta)
        turn = (Vector2(yaw, pitch) * eased).limit_length(_FASTEST_VIEW * delta) * math.degrees(1)
        camera.look(turn * Vector2(-1 if camera.invert_x else 1, -1 if camera.invert_y else 1))
