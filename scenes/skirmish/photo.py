"""Stops a fight at a telling moment, for a screenshot."""

from typing import Any

import numpy as np

from blocky_planet.util.arrays import Floats
from blocky_planet.util.vec3_rows import lengths_of, units_of
from godot import Basis, Camera3D, Input, Transform3D, Vector3
from scenes.demo.player import Player
from scenes.skirmish.gunner import Gunner
from scenes.skirmish.skirmish import Skirmish

_EARLIEST, _PATIENCE = 6.0, 20.0
_MOST_ACTION = 8
_STEPS_OF_FLIGHT = 6
# From behind the squad, but far enough to one side that the tracers cross the picture.
_BEARINGS = np.radians([*range(115, 146, 5), *range(215, 246, 5)])
_FIELD_OF_VIEW, _SHARE_OF_PICTURE, _STEEPNESS = 45.0, 0.88, 0.5


async def catch_the_action(fight: Skirmish, gunner: Gunner, player: Player) -> None:
    """Plays the fight unseen, since a slow renderer would take minutes over it."""
    tree, viewport, seconds = fight.get_tree(), fight.get_viewport(), 0.0
    viewport.disable_3d = True
    # The threshold falls as time goes on.
    while seconds < _EARLIEST or _action_in(fight) < _MOST_ACTION * min(2 - seconds / _PATIENCE, 1.0):
        await tree.physics_frame
        seconds += fight.get_physics_process_delta_time()
        gunner.heal()
    shooters = _shooters(fight)
    for soldier in shooters:  # a last volley, so that tracers are near their guns
        soldier.get_node("NpcGun").shoot(soldier.get_node("NpcGun").global_position, _chest(player), 2.0)
    gunner.shoot_at(_chest((shooters or fight.soldiers)[0]) + player.up_direction)
    for _ in range(_STEPS_OF_FLIGHT):
        await tree.physics_frame
        gunner.heal()
    _frame(fight, gunner, player)
    viewport.disable_3d, tree.paused = False, True
    Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


def _chest(body: Any) -> Vector3:
    chest: Vector3 = body.global_position + body.up_direction * (body.get_height() * 0.7)
    return chest


def _shooters(fight: Skirmish) -> list[Any]:
    stances = ((it, it.get_node("NpcCoverBehavior").get_stance()) for it in fight.soldiers)
    return [it for it, stance in stances if any(word in stance for word in ("aim", "peek", "fire"))]


def _action_in(fight: Skirmish) -> int:
    stances = {soldier.get_node("NpcCoverBehavior").get_stance() for soldier in fight.soldiers}
    return min(len(stances), 4) + min(len(_shooters(fight)), 3) + min(fight.calls.count(), 1)


def _frame(fight: Skirmish, gunner: Gunner, player: Player) -> None:
    """Of many views that hold everyone, the one that shows the player and the soldiers largest."""
    bodies = [player, *fight.soldiers]
    chests = np.array([tuple(_chest(body)) for body in bodies])
    up = units_of(np.sum([tuple(body.up_direction) for body in bodies], axis=0))
    middle = (chests.min(axis=0) + chests.max(axis=0)) / 2
    ahead = units_of(np.cross(np.cross(up, chests[0] - middle), up))
    height = np.tan(np.radians(_FIELD_OF_VIEW / 2)) * _SHARE_OF_PICTURE

    def view(bearing: float) -> tuple[float, Floats, Floats]:
        level = ahead * np.cos(bearing) + np.cross(up, ahead) * np.sin(bearing)
        back, right = units_of(level + up * _STEEPNESS), np.cross(up, level)
        picture_up, center = np.cross(back, right), middle
        for _ in range(4):  # backs off until all fit, then centres them
            x, y, z = ((chests - center) @ axis for axis in (right, picture_up, back))
            distance = np.max(z + np.maximum((abs(y) + 1.2) / height, (abs(x) + 1) / (height * 16 / 9)))
            eye, x, y = center + back * distance, x / (distance - z), y / (distance - z)
            center = center + (right * (x.min() + x.max()) + picture_up * (y.min() + y.max())) * distance / 3
        spans = lengths_of(eye - chests)
        hits = (gunner.gun.intersect_shot(Vector3(*eye), Vector3(*chest)) for chest in chests)
        ends = np.array(
            [tuple(hit.get("position", Vector3(*chest))) for hit, chest in zip(hits, chests, strict=True)]
        )
        is_seen = lengths_of(eye - ends) > spans - 0.6
        return float((is_seen / np.sqrt(spans)).sum() + is_seen[0]), eye, -back

    _, eye, direction = max(map(view, _BEARINGS), key=lambda found: found[0])
    camera = Camera3D()
    fight.add_child(camera)
    camera.fov, camera.far = _FIELD_OF_VIEW, player.camera.far if player.camera else camera.far
    camera.transform = Transform3D(Basis.looking_at(Vector3(*direction), Vector3(*up)), Vector3(*eye))
    camera.reset_physics_interpolation()
    camera.make_current()
