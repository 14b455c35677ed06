"""Fights, on the planet and on the flat level."""

import os

import numpy as np
import pytest

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.nodes.radial_gravity import RadialGravity
from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from godot import (
    JOY_BUTTON_DPAD_UP,
    KEY_CTRL,
    KEY_G,
    MOUSE_BUTTON_LEFT,
    Vector3,
    load,
)
from scenes.skirmish import ruins
from scenes.skirmish.planet_skirmish import Demolition
from scenes.skirmish.skirmish import Skirmish, Team

from ..npcs.yards import play
from .controls import aim_with_mouse, key, mouse_button, pad_button, start_demo, tap

ROUNDS, LONGEST_SECONDS = int(os.environ.get("SKIRMISH_ROUNDS", "1")), 60


def ruined_planet(stage):
    """It is moved and turned. Gives it, a fight, and a function for global points on the ruins' floor."""
    planet = stage.add(BlockyPlanet(), radius=64, position=Vector3(30, -20, 10), rotation=Vector3(1, 2, 0.5))
    stage.add(RadialGravity(), planet)
    site = ruins.site_at(planet.core, np.array([0.0, 0.0, 70.0]))
    ruins.build(planet.core, site)
    fight = stage.add(Skirmish(), cover_map=stage.add(CoverMap(), source=planet), respawn_seconds=0.0)
    return planet, fight, lambda right, back: planet.to_global(Vector3(*site.place(right, back)))


def flat_level(stage):
    return stage.add(load("res://scenes/skirmish/flat.tscn").instantiate(), starts_at_once=False)


@pytest.mark.slow
async def test_a_squad_in_cover_beats_one_that_uses_none(stage):
    """The fights go on at once, on ruins that hang over a planet, out of each other's hearing."""
    planet = stage.add(BlockyPlanet(), radius=160, preset="desert", far_terrain=False)
    stage.add(RadialGravity(), planet)
    ways = np.vstack([np.eye(3), -np.eye(3), [(x, 0, z) / np.sqrt(2) for x in (-1, 1) for z in (-1, 1)]])
    sites = [ruins.site_at(planet.core, way * 205) for way in ways]
    for site in sites:
        ruins.build(planet.core, site)
    cover_map, survivors = stage.add(CoverMap(), planet), []
    # Only those in cover would throw grenades.
    rules = {"respawn_seconds": 0.0, "grenade_seconds": 0.0, "has_models": False}
    fights = [stage.add(Skirmish(), cover_map=cover_map, **rules) for _ in sites]
    for _ in range(ROUNDS):
        for index, (fight, site) in enumerate(zip(fights, sites, strict=True)):
            cover_map.ensure(Vector3(*site.center), 26)
            ends = [[Vector3(*site.place(right, back)) for right in (-9, -3, 3, 9)] for back in (12, -12)]
            fight.seed, holders = len(survivors) + index, Team(ends[index % 2])
            fight.begin([holders, Team(ends[1 - index % 2], uses_cover=False)])
        for _ in range(LONGEST_SECONDS):
            if min(max(fight.losses) for fight in fights) < 4:
                await play(stage, 1)
        survivors += [fight.losses[1] - fight.losses[0] for fight in fights]
    print("the lead in survivors of the squad in cover:", survivors)
    assert sum(survivors) > 0


async def test_soldiers_use_every_move_and_break_the_ruins(stage):
    planet, fight, place = ruined_planet(stage)
    fight.respawn_seconds, fight.grenade_seconds, calls, states, craters = 3.0, 4.0, set(), set(), []
    demolition = Demolition(planet, fight)
    fight.called_out.connect(lambda soldier, text: calls.add(text))
    fight.exploded.connect(lambda position, radius: craters.append(position))
    fight.begin([Team([place(right, back) for right in range(-10, 11, 4)]) for back in (12, -12)])
    for soldier in fight.soldiers:
        soldier.get_node("NpcCoverBehavior").state_changed.connect(states.add)
    wanted_states = {"moving", "hiding", "peeking", "firing_blind", "reloading"}
    wanted_calls = {"Flanking!", "I'm flanked!", "Grenade!", "My cover's gone!", "Man down!"}

    def is_a_hole(crater):
        return planet.get_block(crater + (planet.global_position - crater).normalized() * 0.6) == "air"

    def has_seen_it_all():
        return wanted_states <= states and wanted_calls <= calls and craters and min(fight.losses)

    await stage.until(has_seen_it_all, frames=9000, pause_ms=1)
    assert demolition and all(map(is_a_hole, craters))
    fallen = fight.soldiers[0]
    fallen.take_damage(1000.0)
    await stage.until(fallen.is_alive, frames=200)
    assert fallen.global_position.distance_to(place(-10, 12)) < 1.1


async def test_the_player_shoots_is_shot_and_respawns_on_the_flat_level(stage):
    level = flat_level(stage)
    level.player, level.camera = level.get_node("Player"), level.get_node("Camera")
    await tap(stage, key, KEY_G)
    fight, gunner, start = level.fight, level.get_node("Gunner"), level.player.global_position
    mouse_button(MOUSE_BUTTON_LEFT)

    def has_felled_one():
        gunner.heal()
        eye = level.camera.get_look_at_point()
        for soldier in fight.soldiers:
            head = soldier.global_position + Vector3.UP * (soldier.get_height() - 0.3)
            if gunner.gun.intersect_shot(eye, head).get("body") == soldier:
                aim_with_mouse(level, head - eye)
                break
        return fight.losses[1]

    await stage.until(has_felled_one, frames=3000, pause_ms=1)
    mouse_button(MOUSE_BUTTON_LEFT, False)
    level.player.teleport(Vector3(3, 0, -1))
    await stage.until(lambda: level.player.is_down, frames=3000, pause_ms=1)
    assert not level.player.is_in_group("player")
    await stage.until(lambda: not level.player.is_down, frames=400)
    assert fight.losses[0] == 1 and level.player.global_position.distance_to(start) < 0.5


def test_the_ruins_spare_what_the_player_has_built(stage):
    planet = Planet(PlanetSettings(radius=96))
    near = np.array([0.0, 0.0, 96.0])
    best = ruins.find_site(planet, near)
    planet.fill_sphere(best + best / np.linalg.norm(best), 3, "gold_ore")
    keys = planet.store.edited_keys()
    before = planet.store.read(keys)
    ruins.build(planet, ruins.site_at(planet, ruins.find_site(planet, near)))
    assert np.array_equal(planet.store.read(keys), before) and len(planet.store.edited_keys()) > len(keys)

    crowded = Planet(PlanetSettings(radius=16))
    crowded.fill_sphere((0, 0, 0), 20, "gold_ore")
    with pytest.raises(BlockyPlanetError, match="buildings all round"):
        ruins.find_site(crowded, near)


async def test_the_demo_builds_ruins_once_and_a_wall_hides_the_crouching_player(stage):
    demo = await start_demo(stage, radius=64)
    assert not demo.has_node("Skirmish") and not demo.planet.undo()
    await tap(stage, key, KEY_G)
    skirmish, planet = demo.get_node("Skirmish"), demo.planet
    fight = skirmish.fight
    assert len(fight.soldiers) == 5 and demo.player.global_position.distance_to(skirmish.place(-1, 11)) < 0.5

    def victim_of_a_shot():
        player = demo.player
        head = player.global_position + player.up_direction * (player.get_height() - 0.2)
        start = skirmish.place(-1, 7) + player.up_direction * 1.2
        return fight.soldiers[0].get_node("NpcGun").intersect_shot(start, head)["body"]

    assert victim_of_a_shot() == demo.player
    key(KEY_CTRL)
    await stage.until(lambda: victim_of_a_shot() is None, frames=20)

    aim_with_mouse(demo, -demo.player.up_direction - demo.player.global_basis.z)
    key(KEY_CTRL, False)
    await stage.frames(20)
    under_the_crosshair, shots = demo.get_node("Builder").aim()["center"], []
    skirmish.gunner.gun.level_hit.connect(lambda position, direction: shots.append(position))
    await tap(stage, mouse_button, MOUSE_BUTTON_LEFT)
    await stage.until(lambda: shots, frames=5)
    assert min(shot.distance_to(under_the_crosshair) for shot in shots) < 1
    assert planet.get_block(under_the_crosshair) != "air"

    await tap(stage, pad_button, JOY_BUTTON_DPAD_UP)
    assert not skirmish.get_child_count() and not demo.player.is_armed
    wall = skirmish.place(-1, 10) - demo.player.up_direction * 0.5
    assert planet.set_block(wall, "gold_ore")
    await tap(stage, key, KEY_G)
    assert skirmish.fight.is_on and planet.get_block(wall) == "gold_ore"

    skirmish.end()
    while planet.undo():
        pass
    skirmish.begin()
    assert planet.undo(), "ruins that were undone are built again"
