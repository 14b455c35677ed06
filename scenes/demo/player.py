from collections.abc import Callable

from addons.blocky_planet.nodes.physical_camera import PhysicalCamera
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from godot import (
    DisplayServer,
    Input,
    InputEvent,
    InputEventMouseMotion,
    Node,
    Vector2,
    Vector3,
    export,
    exposed,
    load,
    signal,
)

SPAWN_DIRECTION = Vector3(-0.5, -0.1, 1)
"""From the planet's centre, to where a new game starts."""
# A tap is a plain jump.
_SECONDS_HELD_TO_THRUST = 0.25
_EYES_UNDER_THE_CROWN = 0.15


def has_the_mouse() -> bool:
    """Whether the mouse steers the game. With no window there is nothing else for it to do."""
    return Input.mouse_mode == Input.MOUSE_MODE_CAPTURED or DisplayServer.get_name() == "headless"


@exposed
class Player(PlanetCharacter):
    """Turns keys, mouse and gamepad into the character's and the camera's controls."""

    camera = export(PhysicalCamera, doc="The camera that the player turns.")
    mouse_sensitivity = export(float, 0.14, range=(0.01, 1), unit="°/px", doc="Turn for each pixel moved.")

    hurt = signal(amount=float, doc="A shot or a grenade has hit.")

    is_armed = is_firing = is_down = is_hovering = False
    assist: Callable[[float], None] | None = None
    """Called in each physics step, with its seconds, to overrule the controls before they act."""
    _seconds_jump_held = 0.0

    def _ready(self) -> None:
        self.reaches_orbit = True
        self.add_child(load("res://scenes/demo/flight_hud.tscn").instantiate())

    def take_damage(self, amount: float, _attacker: Node | None) -> None:
        self.hurt.emit(amount)

    def eye_position(self) -> Vector3:
        return self.global_position + self.up_direction * (self.get_height() - _EYES_UNDER_THE_CROWN)

    def _unhandled_input(self, event: InputEvent) -> None:
        if event.is_action_pressed("jump") or event.is_action_pressed("crouch"):
            self.is_hovering = False
        if event.is_action_pressed("jump") and not self.is_down:
            self.jump()
        elif self.camera:
            self._steer_camera(self.camera, event)

    def _steer_camera(self, camera: PhysicalCamera, event: InputEvent) -> None:
        if isinstance(event, InputEventMouseMotion):
            if has_the_mouse():
                camera.look(event.screen_relative * Vector2(1, -1) * self.mouse_sensitivity)
        elif event.is_action_pressed("swap_shoulder"):
            camera.swap_shoulder()
        elif event.is_action_pressed("recenter"):
            camera.recenter()
        elif event.is_action_pressed("zoom_in", True):
            camera.zoom(1)
        elif event.is_action_pressed("zoom_out", True):
            camera.zoom(-1)

    def _physics_process(self, delta: float) -> None:
        is_up = not self.is_down
        jumps, crouches = (is_up and Input.is_action_pressed(action) for action in ("jump", "crouch"))
        self.move_input = Input.get_vector("move_left", "move_right", "move_back", "move_forward") * float(
            is_up
        )
        self.running = Input.is_action_pressed("run")
        self.crouching = crouches and not self.is_firing
        self._seconds_jump_held = self._seconds_jump_held + delta if jumps else 0.0
        # Both together hover, and that lasts until either is pressed again.
        self.is_hovering = is_up and self.is_flying() and (self.is_hovering or (jumps and crouches))
        delay = 0.0 if self.is_flying() or self.is_swimming() else _SECONDS_HELD_TO_THRUST
        self.thrusting = self.is_hovering or self._seconds_jump_held > delay
        self.descending = self.is_hovering or crouches
        if self.camera:
            self.faces_view = is_up and (self.camera.aiming or self.camera.is_first_person())
        if self.assist:
            self.assist(delta)
        super()._physics_process(delta)

    def _process(self, delta: float) -> None:
        if self.camera:
            self.camera.look_input = Input.get_vector("look_left", "look_right", "look_down", "look_up")
            self.camera.aiming = Input.is_action_pressed("aim") and not self.is_down
