"""Moves the limbs and the flames of the player's figure."""

import math

from godot import Node3D, Vector3, exposed
from scenes.demo.player import Player

_STRIDE_RADIANS_PER_METRE = 2.1
_SWING_SECONDS = 0.22
# Closer than this, the figure would fill the picture.
_NEAREST_CAMERA = 1.0


@exposed
class Astronaut(Node3D):
    def _ready(self) -> None:
        self._player: Player = self.get_parent()
        self._parts: dict[str, Node3D] = {part.name: part for part in self.get_children()}
        self._phase = self._stride = self._swing = self._clock = 0.0

    def swing_arm(self) -> None:
        self._swing = _SWING_SECONDS

    def _physics_process(self, delta: float) -> None:
        player = self._player
        speed = player.velocity.slide(player.up_direction).length() if player.is_on_floor() else 0.0
        self._clock += delta
        self._phase += speed * delta * _STRIDE_RADIANS_PER_METRE
        self._stride += (min(speed / 6, 1.0) - self._stride) * min(12 * delta, 1.0)
        self._swing = max(self._swing - delta, 0.0)
        step = math.sin(self._phase) * self._stride * 0.9
        work = math.sin(self._swing / _SWING_SECONDS * math.pi) * 1.6
        spread = 0.06 if player.is_on_floor() else 0.35
        self._parts["LeftLeg"].rotation = Vector3(step, 0, 0)
        self._parts["RightLeg"].rotation = Vector3(-step, 0, 0)
        self._parts["LeftArm"].rotation = Vector3(-step, 0, -spread)
        self._parts["RightArm"].rotation = Vector3(work or step, 0, spread)
        self._parts["Flames"].visible = player.thrusting
        self._parts["Flames"].scale = Vector3(1, 1 + 0.3 * math.sin(self._clock * 45), 1)

    def _process(self, delta: float) -> None:
        if camera := self.get_viewport().get_camera_3d():
            self.visible = (
                camera.global_position.distance_to(self._parts["Head"].global_position) > _NEAREST_CAMERA
            )
