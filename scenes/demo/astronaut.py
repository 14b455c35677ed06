"""Moves the limbs and the flames of the player's figure."""

import math

from godot import Node3D, Vector3, exposed
from scenes.demo.player import Player

_STRIDE_RADIANS_PER_METRE = 2.1
_SWING_SECONDS = 0.22
_CROUCH_BEND, _CROUCH_SHIFT = 0.8, Vector3(0, -0.5, 0.25)
# Closer than this, the figure would fill the picture.
_NEAREST_CAMERA = 1.0


@exposed
class Astronaut(Node3D):
    def _ready(self) -> None:
        self._player: Player = self.get_parent()
        self._parts: dict[str, Node3D] = {part.name: part for part in self.get_children()}
        self._phase = self._stride = self._swing = self._clock = self._crouch = self._fall = 0.0
        self._rest = {name: part.position for name, part in self._parts.items()}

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
        self._parts["RightArm"].get_node("Gun").visible = player.is_armed
        if player.is_armed or self._crouch or self._fall:
            self._pose_for_a_fight(step, min(11 * delta, 1.0))

    def _pose_for_a_fight(self, step: float, ease: float) -> None:
        player, parts = self._player, self._parts
        self._crouch += (player.is_crouching - self._crouch) * ease if player.is_armed else -self._crouch
        self._fall += (player.is_down - self._fall) * ease if player.is_armed else -self._fall
        bend, hip = -_CROUCH_BEND * self._crouch, self._rest["LeftLeg"].replace(x=0)
        for name, part in parts.items():
            bent = hip + (self._rest[name] - hip).rotated(Vector3.RIGHT, bend)
            part.position = bent + _CROUCH_SHIFT * self._crouch
        parts["Body"].rotation = Vector3(bend, 0, 0)
        parts["LeftLeg"].rotation = Vector3(step + 1.25 * self._crouch, 0, 0)
        parts["RightLeg"].rotation = Vector3(-step - 1.25 * self._crouch, 0, 0)
        parts["LeftArm"].rotation = Vector3(math.pi / 2, -0.7, 0)
        parts["RightArm"].rotation = Vector3(math.pi / 2, 0, 0)
        self.rotation, self.position = Vector3(self._fall * math.pi / 2, 0, 0), Vector3.UP * self._fall * 0.3

    def _process(self, delta: float) -> None:
        if camera := self.get_viewport().get_camera_3d():
            self.visible = (
                camera.global_position.distance_to(self._parts["Head"].global_position) > _NEAREST_CAMERA
            )
