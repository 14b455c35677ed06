"""The demo game: sets the scene up from the command line, and waits for the ground to load."""

import math

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.physical_camera import PhysicalCamera
from blocky_planet import BlockyPlanetError
from godot import (
    OS,
    DirectionalLight3D,
    Input,
    InputEvent,
    Node3D,
    Vector2,
    Vector3,
    exposed,
    printerr,
    signal,
    start,
)
from scenes.demo import screenshots
from scenes.demo.options import parse_options
from scenes.demo.player import Player

_SPAWN_DIRECTION = Vector3(-0.5, -0.1, 1)
_LOADING_BUDGET_MS = 25.0
# The rest is beyond the horizon, and loads during play.
_SHARE_LOADED_TO_START = 0.35


@exposed
class Demo(Node3D):
    loaded = signal()

    def _ready(self) -> None:
        self.planet: BlockyPlanet = self.get_node("Planet")
        self.player: Player = self.get_node("Player")
        self.camera: PhysicalCamera = self.get_node("Camera")
        self.is_loaded = False
        try:
            options = parse_options(list(OS.get_cmdline_user_args()))
            self.planet.seed = self.planet.seed if options.seed is None else options.seed
            self.planet.radius = self.planet.radius if options.radius is None else options.radius
        except BlockyPlanetError as error:
            printerr(str(error))
            self.get_tree().quit(2)
            return
        self._place_player_and_sun()
        start(self._load(options.screenshot, options.view))

    def _unhandled_input(self, event: InputEvent) -> None:
        if event.is_action_pressed("release_mouse"):
            is_captured = Input.mouse_mode == Input.MOUSE_MODE_CAPTURED
            Input.mouse_mode = Input.MOUSE_MODE_VISIBLE if is_captured else Input.MOUSE_MODE_CAPTURED

    def _place_player_and_sun(self) -> None:
        self.player.teleport(self.planet.spawn_point(_SPAWN_DIRECTION))
        self.camera.snap()
        self._face_the_open()
        up, view = self.player.up_direction, self.camera.global_basis
        sun: DirectionalLight3D = self.get_node("Sun")
        sun.look_at_from_position(Vector3.ZERO, -(up * 0.85 - view.x * 0.65 + view.z.slide(up) * 0.3), up)
        sky = self.get_node("Environment").environment.sky.sky_material
        sky.set_shader_parameter("sea_level", self.planet.radius)
        sky.set_shader_parameter(
            "air_height", (self.planet.get_terrain_top() - self.planet.radius) * 1.6 + 10
        )
        self.camera.far = max(self.camera.far, self.planet.radius * 6)

    def _face_the_open(self) -> None:
        """Turns the camera by the least that leaves the view ahead and the room behind it clear."""
        up, ahead = self.player.up_direction, self.camera.get_direction().slide(self.player.up_direction)
        eye = self.camera.get_look_at_point()

        def openness(degrees: int) -> float:
            way = ahead.rotated(up, -math.radians(degrees))
            front, back = self.planet.raycast(eye, way, 25), self.planet.raycast(eye, up * 0.3 - way, 6)
            return float(front.get("distance", 25) + 4 * back.get("distance", 6))

        self.camera.look(Vector2(max(range(0, 360, 30), key=openness), 0))
        self.camera.snap()
        self.player.look_at(self.player.global_position + self.camera.get_direction().slide(up), up)
        self.player.reset_physics_interpolation()

    async def _load(self, screenshot: str | None, view: str) -> None:
        if screenshot:
            screenshots.pose(self, view)
        await self._wait_for_ground(1.0 if screenshot else _SHARE_LOADED_TO_START)
        if screenshot:
            await screenshots.save_and_quit(self, screenshot)
            return
        Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
        self.is_loaded = True
        self.loaded.emit()

    async def _wait_for_ground(self, share: float) -> None:
        screen, budget = self.get_node("Loading"), self.planet.frame_budget_ms
        self.planet.frame_budget_ms = _LOADING_BUDGET_MS
        self.get_viewport().disable_3d = self.get_tree().paused = True
        while self.planet.load_progress() < share or not self.planet.is_ready_at(self.player.global_position):
            screen.get_node("%Progress").value = self.planet.load_progress() / share
            await self.get_tree().process_frame
        self.get_viewport().disable_3d = self.get_tree().paused = False
        self.planet.frame_budget_ms = budget
        screen.hide()
