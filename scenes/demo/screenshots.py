"""The views of `play --screenshot`."""

from typing import Any

from godot import OK, Camera3D, RenderingServer, error_string, printerr

_FRAMES_TO_SETTLE = 4
_ORBIT_RADII = 3.6


def pose(demo: Any, view: str) -> None:
    if view == "orbit":
        demo.get_node("Hud").hide()
        camera = Camera3D()
        demo.add_child(camera)
        up, right = demo.player.up_direction, demo.camera.global_basis.x
        distance = demo.planet.radius * _ORBIT_RADII
        camera.fov, camera.near, camera.far = 44.0, distance / 100, distance * 2
        camera.look_at_from_position((up + right * 0.25).normalized() * distance, demo.planet.global_position)
        camera.reset_physics_interpolation()
        camera.make_current()


async def save_and_quit(demo: Any, path: str) -> None:
    for _ in range(_FRAMES_TO_SETTLE):
        await RenderingServer.frame_post_draw
    error = demo.get_viewport().get_texture().get_image().save_png(path)
    if error != OK:
        printerr(f"Could not write {path}: {error_string(error)}")
    demo.get_tree().quit(int(error != OK))
