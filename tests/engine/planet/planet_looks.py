"""Scenes for test_planet_looks.py. Each saves pictures to the folder in $PICTURES."""

import os

from godot import Camera3D, Color, DirectionalLight3D, Environment, RenderingServer, Vector3

from .props import add_planet, loaded, up_at

BACKGROUND = Color(1, 0, 1)


async def save_picture(stage, name):
    await stage.frames(2)
    await RenderingServer.frame_post_draw
    stage.get_viewport().get_texture().get_image().save_png(f"{os.environ['PICTURES']}/{name}.png")


async def small_planet(stage):
    """Lit from the camera and shown against magenta, which no block has."""
    planet = add_planet(stage, radius=40, frame_budget_ms=1000)
    environment = Environment()
    environment.background_mode, environment.background_color = Environment.BG_COLOR, BACKGROUND
    environment.ambient_light_source = Environment.AMBIENT_SOURCE_DISABLED
    environment.reflected_light_source = Environment.REFLECTION_SOURCE_DISABLED
    camera = stage.add(Camera3D(), environment=environment)
    camera.physics_interpolation_mode = Camera3D.PHYSICS_INTERPOLATION_MODE_OFF
    sun = stage.add(DirectionalLight3D(), camera)
    camera.look_at_from_position(planet.position + Vector3(0, 0, 85), planet.position)
    await loaded(stage, planet)
    await save_picture(stage, "day")
    sun.rotate_y(3.14159)
    await save_picture(stage, "night")
    sun.rotate_y(3.14159)

    block = planet.block_corners(planet.position + Vector3(3, 70, 2))
    center = sum(block, Vector3.ZERO) / 8
    up, across = up_at(planet, center), (block[1] - block[0]).normalized()
    camera.look_at_from_position(center + across * 1.1, center, up)
    sun.global_basis = sun.global_basis.looking_at(-across - up, up)
    for name in ("grass", "glass", "ice", "water"):
        planet.set_block(center, name)
        await save_picture(stage, name)
    camera.look_at_from_position(center, center + up, across)
    await save_picture(stage, "under_water")

    camera.look_at_from_position(center + across * 1.1, center, up)
    for name, state in (("slab", {}), ("log", {"axis": across.cross(up)}), ("paint", {"color": "20c0a0"})):
        planet.set_block(center, name, state)
        await save_picture(stage, name)
    sun.visible = False
    planet.set_block(center, "paint")
    planet.set_block(center + across * 2.5, "lamp", {"color": "2040ff"})
    await stage.until(planet.runtime.view().meshes.streamer.is_up_to_date, pause_ms=2)
    await save_picture(stage, "blue_light")
