"""Stops a fight at a telling moment, for a screenshot."""

import numpy as np

from godot import Camera3D, Input, Vector3
from scenes.demo.player import Player
from scenes.skirmish.fighters import FULL_HEALTH, units
from scenes.skirmish.gunner import ROW
from scenes.skirmish.skirmish import Skirmish

_STEP = 1 / 30
_EARLIEST, _PATIENCE = 4.0, 25.0
_CAMERA_RIGHT, _CAMERA_UP, _CAMERA_BACK = 5.0, 6.0, 5.0


async def catch_the_action(fight: Skirmish, player: Player) -> None:
    """Plays the fight unseen, in fixed steps, since a slow renderer would take minutes over it."""
    tree, viewport, fighters = fight.get_tree(), fight.get_viewport(), fight.fighters
    viewport.disable_3d = True
    fight.set_process(False)
    while not _is_telling(fight):
        await tree.process_frame
        for _ in range(3):
            fighters.health[ROW], fighters.hurt_at[ROW] = FULL_HEALTH * 0.8, -np.inf
            fight.step(_STEP)
    muzzles = fighters.muzzles()
    nearest = 1 + np.linalg.norm(muzzles[1:] - muzzles[ROW], axis=1).argmin()
    fight.fire(np.array([ROW]), units(muzzles[[nearest]] + fighters.up[ROW] * 0.5 - muzzles[ROW]))
    fight.step(_STEP)
    fighters.hurt_at[ROW] = -np.inf
    _frame(fight, player)
    await tree.process_frame
    viewport.disable_3d, tree.paused = False, True
    Input.mouse_mode = Input.MOUSE_MODE_VISIBLE


def _is_telling(fight: Skirmish) -> bool:
    """It asks for less as time goes on."""
    doings = [soldier.doing for soldier in fight.soldiers.values()]
    action = len(set(doings)) + sum(doing.startswith("firing") for doing in doings)
    action += min(fight.effects.count_tracers(), 3) + 2 * len(fight.grenades.positions)
    return fight.now > _EARLIEST and action >= 10 * min(2 - 2 * fight.now / (2 * _PATIENCE), 1.0)


def _frame(fight: Skirmish, player: Player) -> None:
    """From above the player's shoulder, with the squad beyond."""
    feet, up = player.global_position, player.up_direction
    squad = fight.to_global(Vector3(*fight.fighters.feet[1:].mean(axis=0).tolist()))
    ahead = (squad - feet).slide(up).normalized()
    camera = Camera3D()
    fight.add_child(camera)
    camera.fov, camera.far = 50.0, player.camera.far if player.camera else camera.far
    eye = feet + ahead.cross(up) * _CAMERA_RIGHT + up * _CAMERA_UP - ahead * _CAMERA_BACK
    camera.look_at_from_position(eye, feet.lerp(squad, 0.42) + up * 0.5, up)
    camera.make_current()
