"""The views of `play --screenshot`."""

from typing import Any

from blocky_planet.world.spawn import cave_view
from godot import OK, Camera3D, RenderingServer, Vector3, error_string, printerr

_FRAMES_TO_SETTLE = 4
_ORBIT_RADII = 3.6


def pose(demo: Any, view: str) -> None:
    demo.sky.day_length = 0
    if view == "cave":
        _enter_a_cave(demo)
    elif view == "skirmish":
        demo.get_node("Hud").hide()
        demo.skirmish().begin()
    elif view == "orbit":
        demo.get_node("Hud").hide()
        camera = Camera3D()
        demo.add_child(camera)
        up, right = demo.player.up_direction, demo.camera.global_basis.x
        distance = demo.planet.radius * _ORBIT_RADII
        camera.fov, camera.near, camera.far = 44.0, distance / 100, distance * 2
        camera.look_at_from_position((up + right * 0.25).normalized() * distance, demo.planet.global_position)
        camera.reset_physics_interpolation()
        camera.make_current()


def _enter_a_cave(demo: Any) -> None:
    found = cave_view(demo.planet.core, tuple(demo.player.up_direction))
    if found is None:
        printerr("This planet has no cave to show.")
        demo.get_tree().quit(2)
        return
    feet, direction = map(Vector3, found)
    demo.player.teleport(feet)
    demo.camera.ideal_distance = 3.5
    demo.camera.update_camera(demo.camera.ideal_distance, direction)
    demo.face_the_view()
    # A lamp, as a player would have put down.
    up, right = demo.player.up_direction, demo.camera.global_basis.x
    if floor := demo.planet.raycast(
        feet + up * 1.6, direction.slide(up).normalized() + right * 0.7 - up * 0.6, 8
    ):
        demo.planet.set_block(floor["adjacent"], "lamp")


async def save_and_quit(demo: Any, path: str) -> None:
    for _ in range(_FRAMES_TO_SETTLE):
        await RenderingServer.frame_post_draw
    error = demo.get_viewport().get_texture().get_image().save_png(path)
    if error != OK:
        printerr(f"Could not write {path}: {error_string(error)}")
    demo.get_tree().quit(int(error != OK))
