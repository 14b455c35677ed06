"""Turns keys, mouse and gamepad into the character's and the camera's controls."""

from addons.blocky_planet.nodes.physical_camera import PhysicalCamera
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from godot import DisplayServer, Input, InputEvent, InputEventMouseMotion, Vector2, export, exposed

# A tap is a plain jump.
_SECONDS_HELD_TO_THRUST = 0.25
_CROUCHED_PACE = 0.5


def has_the_mouse() -> bool:
    """Whether the mouse steers the game. With no window there is nothing else for it to do."""
    return Input.mouse_mode == Input.MOUSE_MODE_CAPTURED or DisplayServer.get_name() == "headless"


@exposed
class Player(PlanetCharacter):
    camera = export(PhysicalCamera, doc="The camera that the player turns.")
    mouse_sensitivity = export(float, 0.14, range=(0.01, 1), unit="°/px", doc="Turn for each pixel moved.")

    is_armed = is_crouching = is_down = False
    _seconds_jump_held = 0.0

    def _unhandled_input(self, event: InputEvent) -> None:
        if isinstance(event, InputEventMouseMotion) and has_the_mouse() and self.camera:
            self.camera.look(event.screen_relative * Vector2(1, -1) * self.mouse_sensitivity)
        elif event.is_action_pressed("jump") and not self.is_down:
            self.jump()

    def _physics_process(self, delta: float) -> None:
        pace = 0.0 if self.is_down else _CROUCHED_PACE if self.is_crouching else 1.0
        self.move_input = Input.get_vector("move_left", "move_right", "move_back", "move_forward") * pace
        self.running = Input.is_action_pressed("run") and not self.is_crouching
        self._seconds_jump_held = self._seconds_jump_held + delta if Input.is_action_pressed("jump") else 0.0
        self.thrusting = self._seconds_jump_held > _SECONDS_HELD_TO_THRUST and not self.is_down
        super()._physics_process(delta)

    def _process(self, delta: float) -> None:
        if self.camera:
            self.camera.look_input = Input.get_vector("look_left", "look_right", "look_down", "look_up")
