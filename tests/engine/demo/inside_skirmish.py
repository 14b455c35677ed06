"""Fights, on the planet and on the flat level."""

import numpy as np
import pytest

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_map import CoverMap
from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from godot import (
    JOY_BUTTON_DPAD_UP,
    KEY_CTRL,
    KEY_G,
    MOUSE_BUTTON_LEFT,
    Engine,
    Vector3,
    load,
)
from scenes.skirmish import rifles, ruins
from scenes.skirmish.fighters import FULL_HEALTH
from scenes.skirmish.planet_skirmish import Demolition
from scenes.skirmish.skirmish import Skirmish, Team

from .controls import aim_with_mouse, key, mouse_button, pad_button, start_demo, tap


def ruined_planet(stage):
    """It is moved and turned. Gives it, a fight, and a function for global points on the ruins' floor."""
    planet = stage.add(BlockyPlanet(), radius=64, position=Vector3(30, -20, 10), rotation=Vector3(1, 2, 0.5))
    site = ruins.site_at(planet.core, np.array([0.0, 0.0, 70.0]))
    ruins.build(planet.core, site)
    fight = stage.add(Skirmish(), cover_map=stage.add(CoverMap(), source=planet), respawn_seconds=0.0)
    return planet, fight, lambda right, back: planet.to_global(Vector3(*site.place(right, back)))


def flat_level(stage):
    return stage.add(load("res://scenes/skirmish/flat.tscn").instantiate(), starts_at_once=False)


def feet_of(fight, row):
    return fight.to_global(Vector3(*fight.fighters.feet[row]))


@pytest.mark.slow
async def test_a_squad_that_uses_cover_beats_one_that_does_not(stage):
    _, fight, place = ruined_planet(stage)
    fight.grenade_seconds = 0.0  # only those in cover would throw them
    ends = [[place(right, back) for right in (-9, -3, 3, 9)] for back in (12, -12)]
    fight.cover_map.ensure(place(0, 0), 60)  # or the fights would depend on how fast the workers are
    Engine.time_scale, survivors = 4.0, []
    for fight.seed in range(30):
        fight.begin([Team(ends[fight.seed % 2]), Team(ends[1 - fight.seed % 2], uses_cover=False)])
        await stage.until(lambda: max(fight.losses) == 4, frames=2000)
        survivors.append(fight.losses[1] - fight.losses[0])
    print("survivors, negative for the squad in the open:", survivors)
    assert sum(count > 0 for count in survivors) >= 21


async def test_a_soldier_hops_a_step_and_replans_when_its_way_is_dug_up(stage):
    planet, fight, place = ruined_planet(stage)
    start, end, up = place(-11, 12), place(11, 12), (place(0, 12) - planet.global_position).normalized()
    planet.set_block(end + up * 0.5, "stone")
    end, calls = end + (end - planet.global_position).normalized(), []
    fight.called_out.connect(lambda row, text: calls.append(text))
    fight.begin([Team([start])])
    fight.soldiers[0].go_to(end)
    await stage.frames(30)
    pit = place(2, 12)
    assert min(point.distance_to(pit) for point in fight.map.find_path(start, pit)) < 1
    planet.fill_box(pit, Vector3(4, 8, 4), "air")
    nearest = np.inf
    for _ in range(500):
        await stage.frames()
        feet = feet_of(fight, 0)
        nearest = min(nearest, feet.distance_to(pit))
        assert planet.get_block(feet + up * 0.6) == "air"
    assert calls == ["The way's cut!"] and nearest > 1.5 and feet.distance_to(end) < 0.3


async def test_soldiers_use_every_move_and_break_the_ruins(stage):
    planet, fight, place = ruined_planet(stage)
    fight.respawn_seconds, calls, doings, craters = 3.0, set(), set(), []
    demolition = Demolition(planet, fight)
    fight.called_out.connect(lambda row, text: calls.add(text))
    fight.exploded.connect(lambda position, radius: craters.append(position))
    fight.begin([Team([place(right, back) for right in range(-10, 11, 4)]) for back in (12, -12)])
    wanted_doings = {"running", "hiding", "firing left", "firing right", "firing over", "firing blind"}
    wanted_calls = {"Flanking!", "I'm flanked!", "Grenade!", "My cover's gone!", "Man down!"}

    def has_seen_it_all():
        doings.update(soldier.doing for soldier in fight.soldiers.values())
        return wanted_doings <= doings and wanted_calls <= calls and craters

    Engine.time_scale = 4.0
    await stage.until(has_seen_it_all, frames=3000, pause_ms=1)
    down = (planet.global_position - craters[0]).normalized()
    assert demolition and planet.get_block(craters[0] + down * 0.6) == "air"


async def test_the_player_shoots_is_shot_and_respawns_on_the_flat_level(stage):
    level = flat_level(stage)
    level.player, level.camera = level.get_node("Player"), level.get_node("Camera")
    await tap(stage, key, KEY_G)
    fight, start = level.fight, level.player.global_position
    fighters = fight.fighters
    mouse_button(MOUSE_BUTTON_LEFT)

    def has_felled_one():
        fighters.health[0] = FULL_HEALTH
        row = 1 + fighters.sees_target[1:].argmax()
        aim_with_mouse(level, Vector3(*fighters.heads()[row]) - level.camera.get_look_at_point())
        return fight.losses[1]

    await stage.until(has_felled_one, frames=1500)
    mouse_button(MOUSE_BUTTON_LEFT, False)
    level.player.teleport(Vector3(3, 0, -1))
    Engine.time_scale = 3.0
    await stage.until(lambda: level.player.is_down, frames=1500)
    await stage.until(lambda: not level.player.is_down, frames=200)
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
        start = fight.to_source(skirmish.place(-1, 7) + demo.player.up_direction * 1.2)
        direction = fight.fighters.heads()[:1] - start
        direction /= np.linalg.norm(direction)
        return rifles.trace(fight.fighters, fight.ground, np.array([1]), start[None], direction).victims[0]

    assert victim_of_a_shot() == 0
    key(KEY_CTRL)
    await stage.frames(20)
    assert victim_of_a_shot() == rifles.LEVEL

    aim_with_mouse(demo, -demo.player.up_direction - demo.player.global_basis.z)
    key(KEY_CTRL, False)
    await stage.frames(20)
    under_the_crosshair, shots = demo.get_node("Builder").aim()["center"], []
    fight.level_shot.connect(lambda position, direction: shots.append(position))
    await tap(stage, mouse_button, MOUSE_BUTTON_LEFT)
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
