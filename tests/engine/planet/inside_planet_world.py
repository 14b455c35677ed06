"""Bulk edits, water, light, the sky, and users' own blocks and terrain, through the nodes."""

import gc
import math
import tempfile

import pytest

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.planet_sky import PlanetSky
from addons.blocky_planet.resources.block_type import BlockType
from blocky_planet import BlockyPlanetError
from godot import KEY_F, KEY_T, KEY_Y, KEY_Z, Camera3D, Vector2i, Vector3, load

from ..demo.controls import key, start_demo, tap, turn_with_mouse
from .props import ASKEW, add_planet, loaded, up_at


def high_up(planet):
    """The centre of a block, well clear of the ground."""
    point = planet.to_global(Vector3(0.3, 1, 0.2).normalized() * (planet.get_terrain_top() + 14))
    return sum(planet.block_corners(point), Vector3.ZERO) / 8


async def test_bulk_edits_in_the_background_keep_their_order_and_undo(stage):
    planet, changes = add_planet(stage, radius=64), []
    planet.blocks_changed.connect(lambda: changes.append(1))
    center = high_up(planet)
    assert planet.fill_sphere(center, 10, "stone", True) == 0
    planet.fill_box(center, Vector3(30, 3, 3), "metal", ASKEW.basis.inverse(), True)
    await stage.until(lambda: not planet.is_editing(), pause_ms=2)
    along = ASKEW.basis.inverse().x * 13
    assert changes and planet.get_block(center) == planet.get_block(center + along) == "metal"
    assert planet.undo() and (planet.get_block(center), planet.get_block(center + along)) == ("stone", "air")
    assert planet.undo() and not planet.undo() and planet.get_block(center) == "air"
    assert planet.redo() and planet.blast(center, 6) > 100 and planet.get_block(center) == "air"
    for attempt in (
        lambda: planet.fill_sphere(center, 5, "ston", True),
        lambda: planet.blast(center, math.nan, 1, True),
    ):
        with pytest.raises(BlockyPlanetError):
            attempt()
    assert not planet.is_editing()


async def test_blocks_changed_follows_the_core_water_and_edits_that_a_save_waited_for(stage):
    planet, changes = add_planet(stage, radius=32), []
    planet.blocks_changed.connect(lambda: changes.append(1))
    center = high_up(planet)

    async def count():
        await stage.frames(2)
        found, changes[:] = len(changes), []
        return found

    assert await count() == 0
    planet.core.fill_sphere(planet.to_core(center), 2, "stone")
    assert await count() == 1
    with tempfile.TemporaryDirectory() as folder:
        planet.blast(center, 4, 100, True)
        assert planet.save_as(f"{folder}/home.planet") and await count() == 1
        planet.save_path = ""
    planet.set_block(center, "water")
    assert await count() == 1
    planet.water_flows = True
    await stage.until(lambda: changes, pause_ms=2)


async def test_the_player_blasts_undoes_and_skips_time(stage):
    demo = await start_demo(stage, smooth=True)
    turn_with_mouse(demo, 0, 8)
    await stage.frames(2)
    aim = demo.camera.get_look_at_point(), demo.camera.get_direction(), 100
    demo.planet.fill_sphere(aim[0] + aim[1] * 20, 3, "bricks")
    target = demo.planet.raycast(*aim)["center"]
    await tap(stage, key, KEY_F)
    await stage.until(lambda: demo.planet.get_block(target) == "air", pause_ms=2)
    await tap(stage, key, KEY_Z)
    assert demo.planet.get_block(target) == "bricks"
    await tap(stage, key, KEY_Y)
    assert demo.planet.get_block(target) == "air"
    hour = demo.sky.hour
    key(KEY_T)
    await stage.frames(60)
    assert (demo.sky.hour - hour) % 24 == pytest.approx(4, abs=0.2)


async def test_water_falls_and_the_camera_sees_it_from_inside(stage):
    planet = add_planet(stage, radius=48, water_flows=False)
    sky, source = stage.add(PlanetSky(), planet), high_up(planet)
    below = source - up_at(planet, source) * 3
    stage.add(Camera3D(), position=below)
    planet.set_block(source, "water")
    await stage.frames(60)
    assert not planet.is_in_water(below) and not sky.environment.fog_enabled
    planet.water_flows = True
    await stage.until(sky.is_under_water, frames=90, pause_ms=5)
    assert sky.environment.fog_enabled


async def test_a_sealed_room_is_dark_until_a_lamp_lights_it(stage):
    planet = add_planet(stage, radius=64)
    sky, center = stage.add(PlanetSky(), planet, day_length=0), high_up(planet)
    stage.add(Camera3D(), position=center)
    sky.set_local_hour(center, 12)

    async def ambient():
        await stage.frames(60)
        return sky.environment.ambient_light_color.srgb_to_linear().get_luminance()

    assert planet.get_light(center) == Vector2i(15, 0) and await ambient() > 0.25
    planet.fill_sphere(center, 8, "stone")
    planet.fill_sphere(center, 4, "air")
    assert planet.get_light(center) == Vector2i(0, 0) and await ambient() < 0.03
    planet.set_block(center - up_at(planet, center) * 2, "lamp")
    assert planet.get_light(center) == Vector2i(0, 13) and await ambient() > 0.25


async def test_day_and_night_follow_from_where_you_stand(stage):
    planet = add_planet(stage, radius=32)
    sky = stage.add(PlanetSky(), planet, day_length=4, sun_latitude=0)
    here, opposite = planet.to_global(Vector3(20, 0, -25)), planet.to_global(Vector3(-20, 0, 25))
    for hour, sun_height in ((12, 1), (18, 0), (0, -1), (8, 0.5)):
        sky.set_local_hour(here, hour)
        assert sky.get_sun_direction().dot(up_at(planet, here)) == pytest.approx(sun_height, abs=1e-4)
    assert sky.get_local_hour(opposite) == pytest.approx(20, abs=1e-3)
    await stage.frames(60)
    assert sky.get_local_hour(here) == pytest.approx(14, abs=0.11)


async def test_the_custom_block_example(stage):
    example = stage.add(load("res://scenes/examples/custom_block.tscn").instantiate())
    planet = example.get_node("Planet")
    await loaded(stage, planet)
    hit = planet.raycast(Vector3.UP * 100, Vector3.DOWN, 100)
    assert hit["block"] == "ruby" and "ruby" in planet.block_names()
    ruby = {"solid": True, "light": 12, "material": "gem", "toughness": 6, "density": 4000, "shelter": 0}
    assert planet.block_info("ruby").items() >= ruby.items()
    air = {"solid": False, "light": 0, "material": "air", "toughness": 0.0, "density": 0.0}
    assert repr({key: planet.block_info("air")[key] for key in air}) == repr(air)
    assert planet.block_info("air").keys() == planet.block_info("ruby").keys()
    assert planet.get_light(hit["adjacent"]).y == 11
    assert planet.block_texture("ruby", "top") == planet.custom_blocks[0].texture


async def test_the_custom_terrain_example(stage):
    planet = stage.add(load("res://scenes/examples/custom_terrain.tscn").instantiate()).get_node("Planet")
    await loaded(stage, planet)
    assert planet.core.terrain.is_custom and planet.surface_point(Vector3.UP).length() > 16


async def test_a_full_garbage_collection_in_play_has_little_to_visit(stage):
    planet = add_planet(stage, radius=32)
    stage.add(Camera3D())
    await loaded(stage, planet)
    assert len(gc.get_objects()) < gc.get_freeze_count() / 3


async def test_a_bad_block_type_is_reported_once(stage):
    block = BlockType()
    block.name = "Red Ruby"
    stage.expect_error("lower-case letters.*'Red Ruby'")
    planet = stage.add(BlockyPlanet(), radius=16, custom_blocks=[block])
    await stage.frames(3)
    block.name = "red_ruby"
    planet.custom_blocks = [block]
    assert "red_ruby" in planet.block_names()
