"""The player: walks, looks round, digs and builds. The actions are in Project Settings > Input Map."""

from typing import Any

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.physical_camera import PhysicalCamera
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from godot import Input, InputEvent, InputEventMouseMotion, Vector2, Vector3, export, exposed


@exposed
class Player(PlanetCharacter):
    planet = export(BlockyPlanet, doc="The planet to dig in and build on.")
    camera = export(PhysicalCamera, doc="The camera that the player turns, and aims with.")
    block = export(str, "bricks", doc="The block that the player places.")
    reach = export(float, 8.0, range=(1, 30), unit="m", doc="How far the player can dig and build.")
    mouse_sensitivity = export(float, 0.14, range=(0.01, 1), unit="°/px", doc="Turn for each pixel moved.")

    def _ready(self) -> None:
        Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
        self.teleported.connect(self._look_ahead)

    def _look_ahead(self) -> None:
        """Turns the camera to where the spawn point faces, and a little down."""
        if not self.camera:
            return
        self.camera.snap()
        self.camera.update_camera(self.camera.ideal_distance, self.global_basis * Vector3(0, -0.27, -1))

    def _physics_process(self, delta: float) -> None:
        self.move_input = Input.get_vector("move_left", "move_right", "move_back", "move_forward")
        self.running = Input.is_action_pressed("run")
        if self.camera:
            self.camera.look_input = Input.get_vector("look_left", "look_right", "look_down", "look_up")
        if Input.is_action_pressed("jump"):
            self.jump()
        if Input.is_action_just_pressed("dig"):
            self.dig()
        if Input.is_action_just_pressed("place"):
            self.place()
        super()._physics_process(delta)

    def _unhandled_input(self, event: InputEvent) -> None:
        has_the_mouse = Input.mouse_mode == Input.MOUSE_MODE_CAPTURED
        if isinstance(event, InputEventMouseMotion) and has_the_mouse and self.camera:
            self.camera.look(event.screen_relative * Vector2(1, -1) * self.mouse_sensitivity)
        elif event.is_action_pressed("release_mouse"):
            Input.mouse_mode = Input.MOUSE_MODE_VISIBLE if has_the_mouse else Input.MOUSE_MODE_CAPTURED

    def dig(self) -> None:
        hit = self._aim()
        if self.planet and hit:
            self.planet.set_block(hit["center"], "air")

    def place(self) -> None:
        hit = self._aim()
        # The planet refuses a block where a character stands.
        if self.planet and hit:
            self.planet.set_block(hit["adjacent"], self.block)

    def _aim(self) -> dict[str, Any]:
        """The block under the crosshair, or nothing."""
        if not (self.planet and self.camera):
            return {}
        return self.planet.raycast(self.camera.get_look_at_point(), self.camera.get_direction(), self.reach)
