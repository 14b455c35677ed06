from typing import Any

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from godot import (
    ImmediateMesh,
    Input,
    InputEvent,
    InputEventMouseButton,
    Mesh,
    MeshInstance3D,
    PhysicsRayQueryParameters3D,
    Vector3,
    export,
    exposed,
    signal,
)
from scenes.demo.hotbar import Hotbar
from scenes.demo.player import Player, has_the_mouse

_REPEAT_SECONDS = 0.22
_BLAST_RANGE = 200.0
_EDGE_WIDTH = 0.025
_SIGHT_MARGIN = 0.01
# Corners 0 to 3 are the bottom ring, and 4 to 7 lie above them.
_FACES = (
    (0, 1, 2, 3),
    (4, 5, 6, 7),
    *((side, (side + 1) % 4, (side + 1) % 4 + 4, side + 4) for side in range(4)),
)


@exposed
class Builder(MeshInstance3D):
    """Outlines the block under the crosshair, and digs and places."""

    planet = export(BlockyPlanet)
    player = export(Player)
    hotbar = export(Hotbar)
    reach = export(float, 7.0, range=(1, 20), unit="m", doc="How far the player can dig and place.")
    blast_radius = export(float, 7.0, range=(1, 64), unit="m", doc="The size of a blast.")
    worked = signal(doc="A block was dug or placed.")
    dug = signal(block=str, position=Vector3, doc="The block that was there, and its centre.")
    placed = signal(block=str, position=Vector3, doc="The new block, and its centre.")

    def _ready(self) -> None:
        self.mesh = self._outline = ImmediateMesh()
        self._outlined: Vector3 | None = None
        self._held_action = ""
        self._cooldown = 0.0

    def _unhandled_input(self, event: InputEvent) -> None:
        if isinstance(event, InputEventMouseButton) and not has_the_mouse():
            if event.is_action_pressed("dig"):
                Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
            return
        for action in ("dig", "place", "pick_block"):
            # A trigger sends many events while it is held.
            if event.is_action_pressed(action) and action != self._held_action:
                self._act(action)
        if event.is_action_pressed("blast"):
            self._blast()
        for action in ("undo", "redo"):
            if event.is_action_pressed(action, True) and not getattr(self.planet, action)():
                self.get_tree().call_group("messages", "say", f"Nothing to {action}")

    def _blast(self) -> None:
        if self.planet and (hit := self.aim(_BLAST_RANGE, plants=False)):
            self.planet.blast(hit["position"], self.blast_radius, background=True)
            self.worked.emit()

    def _process(self, delta: float) -> None:
        self._cooldown -= delta
        if self._held_action and not Input.is_action_pressed(self._held_action):
            self._held_action = ""
        elif self._held_action and self._cooldown <= 0:
            self._act(self._held_action)
        hit = self.aim()
        self.visible = bool(hit) and not (self.player and self.player.is_armed)
        if hit and hit["center"] != self._outlined:
            self._draw_outline(hit["center"])

    def aim(self, reach: float = 0.0, plants: bool = True) -> dict[str, Any]:
        """The block under the crosshair, or else whatever hides that one from the player's own eyes."""
        if not (self.planet and self.player and (camera := self.player.camera)):
            return {}
        planet, eyes = self.planet, self.player.eye_position()
        hit = planet.raycast(camera.get_look_at_point(), camera.get_direction(), reach or self.reach, plants)
        if not hit:
            return {}
        # The camera looks over a shoulder, and may even see through walls.
        way = hit["position"] - eyes
        if way.length() > _SIGHT_MARGIN:
            hit = planet.raycast(eyes, way, way.length() - _SIGHT_MARGIN) or hit
        return {} if self._is_behind_a_prop(planet, self.player, hit["position"]) else hit

    def _is_behind_a_prop(self, planet: BlockyPlanet, player: Player, point: Vector3) -> bool:
        ray = PhysicsRayQueryParameters3D.create(player.eye_position(), point, player.collision_mask)
        ray.exclude = [player.get_rid()]
        blocker = self.get_world_3d().direct_space_state.intersect_ray(ray).get("collider")
        return bool(blocker) and blocker != planet

    def _act(self, action: str) -> None:
        self._held_action, self._cooldown = action, _REPEAT_SECONDS
        if not ((hit := self.aim()) and self.planet and self.hotbar):
            return
        if action == "dig" and self.player and self.player.is_armed:
            return
        if action == "pick_block":
            self.hotbar.select(hit["block"])
        elif action == "dig":
            self.planet.set_block(hit["center"], "air")
            self.dug.emit(hit["block"], hit["center"])
            self.worked.emit()
        elif "open" in (state := self.planet.get_block_state(hit["center"])):
            self._held_action = ""
            self.planet.set_block_state(hit["center"], {"open": not state["open"]})
            self.placed.emit(hit["block"], hit["center"])
        elif self.player and self.player.camera:
            # A plant makes way.
            info, block = self.planet.block_info(hit["block"]), self.hotbar.selected_block
            is_plant = not (info["solid"] or info["shaped"])
            place = hit["center" if is_plant else "adjacent"]
            has_room = is_plant or not self.planet.block_info(self.planet.get_block(place))["solid"]
            state = self.planet.get_placing_state(block, hit, self.player.camera.get_direction())
            if has_room and self.planet.set_block(place, block, state):
                self.placed.emit(block, place)
                self.worked.emit()

    def _draw_outline(self, center: Vector3) -> None:
        """A thin frame on each face, since lines are only ever one pixel wide."""
        assert self.planet
        self._outlined = self.global_position = center
        corners = [(corner - center) * 1.01 for corner in self.planet.block_corners(center)]
        self._outline.clear_surfaces()
        for face in _FACES:
            middle = (corners[face[0]] + corners[face[2]]) / 2
            self._outline.surface_begin(Mesh.PRIMITIVE_TRIANGLE_STRIP)
            for index in (*face, face[0]):
                self._outline.surface_add_vertex(corners[index])
                self._outline.surface_add_vertex(corners[index].move_toward(middle, _EDGE_WIDTH * 1.4))
            self._outline.surface_end()
