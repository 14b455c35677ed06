from addons.blocky_planet.nodes.npc_gun import NpcGun
from addons.blocky_planet.runtime.common.building import add
from blocky_planet.tactics.body import MUZZLE_CROUCHED, MUZZLE_STANDING
from godot import CanvasLayer, Input, InputEvent, InputEventMouseButton, Vector3, exposed
from scenes.demo.player import Player, has_the_mouse
from scenes.skirmish.skirmish import PLAYER_GROUP, Skirmish, Team

FULL_HEALTH = 100.0
_HEALING_DELAY, _HEALING_PER_SECOND = 4.0, 12.0
_SHOT_SECONDS = 0.17
_BARREL = Vector3(0.3, 0, -0.9)


@exposed
class Gunner(CanvasLayer):
    """The player's part in a fight: shooting, health and respawning."""

    def _ready(self) -> None:
        self.hide()
        self.set_physics_process(False)
        self._is_trigger_held = False

    def begin(self, fight: Skirmish, player: Player, start: Vector3, squad: list[Vector3]) -> None:
        assert player.camera
        self._fight, self._player, self._camera = fight, player, player.camera
        self._is_trigger_held, self._since_shot = False, _SHOT_SECONDS
        fight.begin([Team([start], is_player=True), Team(squad)])
        self.gun = add(player, NpcGun(), spread=0.0)
        fight.enlist(self.gun, 0)
        player.hurt.connect(self._on_hurt)
        self._spawn()
        player.is_armed = self.visible = True
        self.set_physics_process(True)

    def end(self) -> None:
        player = self._player
        player.hurt.disconnect(self._on_hurt)
        player.remove_from_group(PLAYER_GROUP)
        self.gun.free()
        self._fight.end()
        player.is_armed = player.is_firing = player.is_down = self.visible = False
        self.set_physics_process(False)

    def heal(self) -> None:
        self.health, self._since_hurt = FULL_HEALTH, _HEALING_DELAY

    def shoot_at(self, mark: Vector3) -> None:
        player = self._player
        muzzle = Vector3.UP * (MUZZLE_CROUCHED if player.is_crouched() else MUZZLE_STANDING)
        self._since_shot, self.gun.position = 0.0, muzzle + _BARREL
        if (ahead := (mark - player.global_position).slide(player.up_direction)).length() > _BARREL.length():
            player.look_at(player.global_position + ahead, player.up_direction)
        self.gun.shoot(player.to_global(muzzle), mark)

    def _unhandled_input(self, event: InputEvent) -> None:
        if event.is_action_pressed("dig"):
            self._is_trigger_held = has_the_mouse() or not isinstance(event, InputEventMouseButton)

    def _physics_process(self, delta: float) -> None:
        player, self._since_hurt, self._since_shot = (
            self._player,
            self._since_hurt + delta,
            self._since_shot + delta,
        )
        # Firing from a crouch pops up over the cover, and can be answered. Under a roof it cannot stand up.
        is_ready = player.is_firing or not player.is_crouched()
        player.is_firing = self._is_trigger_held and not player.is_down
        self._is_trigger_held &= Input.is_action_pressed("dig")
        if player.is_firing and is_ready and self._since_shot >= _SHOT_SECONDS:
            self.shoot_at(self._under_the_crosshair())
        if not player.is_down and self._since_hurt > _HEALING_DELAY:
            self.health = min(self.health + _HEALING_PER_SECOND * delta, FULL_HEALTH)
        elif player.is_down and self._since_hurt >= self._fight.respawn_seconds > 0:
            self._spawn()
        self._show_state()

    def _under_the_crosshair(self) -> Vector3:
        eye, view = self._camera.get_look_at_point(), self._camera.get_direction()
        far = eye + view * self.gun.max_range
        mark: Vector3 = self.gun.intersect_shot(eye, far).get("position", far) + view * 0.05
        return mark

    def _on_hurt(self, amount: float) -> None:
        if not self._player.is_down:
            self.health, self._since_hurt = max(self.health - amount, 0.0), 0.0
            if not self.health:
                self._player.is_down = True
                self._player.remove_from_group(PLAYER_GROUP)
                self._fight.losses[0] += 1

    def _spawn(self) -> None:
        player = self._player
        self.heal()
        player.is_down = False
        player.add_to_group(PLAYER_GROUP)
        self._fight.put_at_start(player, 0, 0)
        ahead = -player.global_basis.z - player.up_direction * 0.15
        self._camera.update_camera(self._camera.ideal_distance, ahead)

    def _show_state(self) -> None:
        fight, is_down = self._fight, self._player.is_down
        self.get_node("Health").value = self.health
        self.get_node("Wound").modulate = (1, 1, 1, 1.0 if is_down else max(1 - 3 * self._since_hurt, 0.0))
        score = f"You {fight.losses[1]} : {fight.losses[0]} Squad"
        wait = f"Back in {fight.respawn_seconds - self._since_hurt:.0f} s"
        self.get_node("Score").text = wait if is_down else score
