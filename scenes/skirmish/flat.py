from godot import (
    OS,
    Input,
    InputEvent,
    Node3D,
    PhysicsRayQueryParameters3D,
    Vector3,
    export,
    exposed,
    start,
)
from scenes.demo.options import parse_options
from scenes.demo.screenshots import save_and_quit
from scenes.skirmish import photo
from scenes.skirmish.skirmish import Skirmish

_HEALTH = "cover_health"
_SHOT_DAMAGE, _BLAST_DAMAGE = 14.0, 500.0
_BLAST_HEARD_WITHIN = 40.0
_LOWEST_FALL = -20.0


@exposed
class FlatSkirmish(Node3D):
    """The skirmish on an ordinary level: a navmesh and colliders, with no planet."""

    starts_at_once = export(bool, True, doc="Otherwise the fight waits for G.")

    def _enter_tree(self) -> None:
        self.fight: Skirmish = self.get_node("Skirmish")

    def _ready(self) -> None:
        self.get_node("Level").bake_navigation_mesh(False)
        self.fight.level_shot.connect(self._chip)
        self.fight.exploded.connect(self._blast)
        Input.mouse_mode = Input.MOUSE_MODE_CAPTURED
        if self.starts_at_once:
            self._toggle_fight()
        if path := parse_options(list(OS.get_cmdline_user_args())).screenshot:
            start(self._take_picture(path))

    def _physics_process(self, delta: float) -> None:
        if (player := self.get_node("Player")).position.y < _LOWEST_FALL:
            player.teleport(self.get_node("PlayerStart").global_position)

    def _unhandled_input(self, event: InputEvent) -> None:
        if event.is_action_pressed("skirmish"):
            self._toggle_fight()
        elif event.is_action_pressed("pause"):
            Input.mouse_mode = Input.MOUSE_MODE_VISIBLE
        elif event.is_action_pressed("dig"):
            Input.mouse_mode = Input.MOUSE_MODE_CAPTURED

    def planets(self) -> list[Node3D]:
        """Those that a screenshot must wait for."""
        return []

    def _toggle_fight(self) -> None:
        if self.fight.is_on:
            self.get_node("Gunner").end()
            return
        squad = [marker.global_position for marker in self.get_node("SquadStarts").get_children()]
        player, first = self.get_node("Player"), self.get_node("PlayerStart").global_position
        self.get_node("Gunner").begin(self.fight, player, first, squad)

    def _chip(self, position: Vector3, direction: Vector3) -> None:
        ray = PhysicsRayQueryParameters3D.create(position - direction * 0.1, position + direction * 0.1, 1)
        if hit := self.get_world_3d().direct_space_state.intersect_ray(ray):
            _damage(hit["collider"], _SHOT_DAMAGE)

    def _blast(self, position: Vector3, radius: float) -> None:
        self.fight.map.make_noise(position, _BLAST_HEARD_WITHIN)
        for prop in self.get_node("Level").get_children():
            if prop.global_position.distance_to(position) < radius + 1:
                _damage(prop, _BLAST_DAMAGE)

    async def _take_picture(self, path: str) -> None:
        self.get_node("Hud").hide()
        await photo.catch_the_action(self.fight, self.get_node("Gunner"), self.get_node("Player"))
        await save_and_quit(self, path)


def _damage(prop: Node3D, amount: float) -> None:
    """The cover map sees the metadata change, and the prop go."""
    if prop.has_meta(_HEALTH):
        prop.set_meta(_HEALTH, max(prop.get_meta(_HEALTH) - amount, 0.0))
        if prop.get_meta(_HEALTH) <= 0:
            prop.queue_free()
