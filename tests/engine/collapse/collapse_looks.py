"""Scenes for test_collapse_looks.py. Each saves pictures to the folder in $PICTURES."""

from addons.blocky_planet.nodes.planet_sky import PlanetSky
from godot import Camera3D, Engine, Transform3D

from ..planet.planet_looks import save_picture
from ..planet.props import loaded
from .props import Yard, add_flat, until_falling, until_settled


async def watch(stage, planet, eye, target):
    stage.add(PlanetSky(), planet, hour=11.0, day_length=0.0)
    camera = stage.add(Camera3D(), fov=55.0)
    camera.physics_interpolation_mode = Camera3D.PHYSICS_INTERPOLATION_MODE_OFF
    camera.look_at_from_position(eye, target, planet.position.direction_to(target))
    await loaded(stage, planet)


def build_tower(yard):
    """With slabs, stairs, a fence, a torch and colours."""
    planet, east = yard.planet, yard.at(1, 0, 0) - yard.at(0, 0, 0)
    yard.fill("planks", (0, 0, 0))
    yard.fill("stone_bricks", (-1, 1, -1), (1, 11, 1))
    yard.fill("red_wool", (-1, 8, -1), (1, 8, 1))
    yard.fill("paint[color=20c0b0]", (-1, 10, -1), (1, 10, 1))
    yard.fill("glass[color=40a0ff]", (-1, 5, 1), (1, 6, 1))
    yard.fill("log", (-1, 1, 1), (-1, 4, 1))
    yard.fill("slab", (-2, 11, -1), (-2, 11, 1))
    yard.fill("fence", (-1, 12, 1), (1, 12, 1))
    planet.set_block(yard.at(2, 10, 1), "stairs", {"facing": -east, "half": "top"})
    planet.set_block(yard.at(0, 12, 0), "torch")
    planet.set_block(yard.at(0, 2, 1), "air")


async def a_tower_as_blocks_and_as_a_body(stage):
    """Time stands still, so the body is where the blocks were. Then it is turned half round."""
    yard = Yard(planet := add_flat(stage, transform=Transform3D(), frame_budget_ms=1000), (0, 0.01, 1))
    build_tower(yard)
    planet.finish_collapse()
    await watch(stage, planet, yard.at(4, 7, 14), yard.at(0, 6, 0))
    planet.collapse = False
    yard.fell()
    await save_picture(stage, "blocks")
    planet.undo()
    planet.collapse, Engine.time_scale = True, 0.0
    yard.fell()
    piece = await until_falling(stage, yard)
    await stage.frames(6)
    await save_picture(stage, "body")
    piece.freeze, piece.physics_interpolation_mode = True, piece.PHYSICS_INTERPOLATION_MODE_OFF
    piece.global_rotate(yard.at(0, 0, 0).direction_to(yard.at(0, 0, 1)), 3.14159)
    await save_picture(stage, "upside_down")
    Engine.time_scale = 1.0
    await until_settled(stage, planet)
