"""Saving through the BlockyPlanet node and the demo."""

import shutil
import tempfile
from pathlib import Path

import pytest

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.resources.block_type import BlockType
from blocky_planet import Planet
from godot import KEY_2, KEY_W, Basis, Node, Vector3

from .controls import key, start_demo, tap, turn_with_mouse

FOLDER = tempfile.TemporaryDirectory()
SAVE = Path(FOLDER.name, "my säves", "home.planet")
SPOT = Vector3(1, 50, 2)


def open_planet(stage, **properties):
    planet = stage.add(BlockyPlanet(), radius=32, save_path=str(SAVE), **properties)
    planet.failures = []
    planet.save_failed.connect(planet.failures.append)
    return planet


async def test_freeing_the_planet_saves_it_and_the_saves_settings_win(stage):
    planet = open_planet(stage, seed=3, preset="desert")
    assert not planet.is_from_save()
    planet.set_block(SPOT, "bricks")
    planet.fill_sphere(-SPOT, 5, "metal", background=True)
    state = {"at": SPOT, "turn": Basis(Vector3.UP, 1), "coins": 2**60, "name": "'; é", 4: [0.1]}
    planet.about_to_save.connect(lambda: planet.saved_state.update(state))
    planet.queue_free()
    await stage.frames(2)

    again = open_planet(stage, seed=99)
    assert again.is_from_save() and (again.seed, again.preset) == (3, "desert")
    assert (again.get_block(SPOT), again.get_block(-SPOT)) == ("bricks", "metal")
    assert again.saved_state["turn"].is_equal_approx(state.pop("turn"))
    assert {name: again.saved_state[name] for name in state} == state


async def test_autosave_writes_without_being_asked(stage):
    planet, saves = open_planet(stage, autosave_seconds=0.5), []
    planet.saved.connect(lambda: saves.append(1))
    planet.set_block(SPOT, "bricks")
    assert await stage.until(lambda: saves, pause_ms=2) >= 29
    copy = Planet.load(shutil.copy(SAVE, FOLDER.name))
    assert copy.get_block(copy.grid.address_at(SPOT)) == "bricks"


async def test_a_second_game_and_a_damaged_file_are_refused(stage):
    first = open_planet(stage)
    first.set_block(SPOT, "bricks")
    assert first.save()
    stage.expect_error("home.planet")
    second = open_planet(stage)
    assert second.get_block(SPOT) == "air" and second.failures == [second.get_save_error()] != [""]
    assert not second.save()
    for planet in (first, second):
        planet.free()

    damaged = SAVE.read_bytes()[:5000]
    SAVE.write_bytes(damaged)
    third = open_planet(stage, autosave_seconds=0.1)
    await stage.frames(20)
    assert "damaged" in third.get_save_error()
    third.free()
    assert SAVE.read_bytes() == damaged


def test_state_that_cannot_be_saved_keeps_the_last_save(stage):
    planet = open_planet(stage)
    planet.saved_state = {"level": 1}
    assert planet.save()
    stage.expect_error("no objects")
    planet.saved_state["friends"] = [stage.add(Node())]
    assert not planet.save() and len(planet.failures) == 1
    planet.free()
    assert open_planet(stage).saved_state == {"level": 1}


async def test_a_block_type_that_is_gone_comes_back(stage):
    ruby = BlockType()
    ruby.name = "ruby"
    planet = open_planet(stage, custom_blocks=[ruby])
    planet.set_block(SPOT, "ruby")
    planet.free()
    stage.expect_error("ruby")
    without = open_planet(stage)
    without.set_block(SPOT + Vector3.UP, "bricks")
    await stage.frames(2)
    without.free()
    assert open_planet(stage, custom_blocks=[ruby]).get_block(SPOT) == "ruby"


async def test_the_demo_goes_on_where_the_player_left_off(stage):
    demo = await start_demo(stage, save_path=str(SAVE))
    turn_with_mouse(demo, 70, -10)
    key(KEY_W)
    await stage.frames(40)
    key(KEY_W, False)
    await tap(stage, key, KEY_2)
    await stage.frames(60)
    position, view, hour = demo.player.global_position, demo.camera.get_direction(), demo.sky.hour
    demo.free()

    again = await start_demo(stage, save_path=str(SAVE))
    assert again.player.global_position.distance_to(position) < 0.05
    assert again.camera.get_direction().angle_to(view) < 0.01
    assert again.sky.hour == pytest.approx(hour, abs=0.05)
    assert again.get_node("Hud/Hotbar").selected_block == "bricks"
