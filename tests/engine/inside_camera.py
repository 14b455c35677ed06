"""PhysicalCamera on a flat level, where the right answers are easy to work out."""

import math

import pytest

from addons.blocky_planet.nodes.physical_camera import PhysicalCamera
from blocky_planet import BlockyPlanetError
from godot import BoxShape3D, CharacterBody3D, CollisionShape3D, StaticBody3D, Vector2, Vector3

from .planet_props import with_sphere

LOOK_AT = Vector3(0, 2, 0)


async def add_camera(stage, **properties):
    target = with_sphere(CharacterBody3D(), 3)
    stage.add(target, physics_interpolation_mode=stage.PHYSICS_INTERPOLATION_MODE_OFF)
    camera = stage.add(PhysicalCamera(), target=target, offset=LOOK_AT, ideal_distance=5, **properties)
    await stage.frames(2)
    return camera, target


def assert_at(camera, *position):
    assert tuple(camera.global_position) == pytest.approx(position, abs=1e-3)


def pitch_of(camera):
    return math.degrees(math.asin(-camera.global_basis.z.y))


async def test_look_turns_it_and_pitch_is_held(stage):
    camera, _ = await add_camera(stage, min_pitch=-30, max_pitch=90, yaw_speed=90, pitch_speed=20)
    assert_at(camera, 0, 2, 5)
    camera.look(Vector2(450, -100))
    await stage.frames()
    assert_at(camera, -5 * math.cos(math.pi / 6), 4.5, 0)
    camera.look_input = Vector2(-1, 1)
    await stage.frames(60)
    assert pitch_of(camera) == pytest.approx(-10, abs=0.01)
    assert camera.global_position.x == pytest.approx(0, abs=1e-3)
    camera.look_input = Vector2.ZERO
    camera.look(Vector2(0, 500))
    await stage.frames()
    assert_at(camera, 0, -3, 0)
    assert camera.global_basis.x.is_equal_approx(Vector3.RIGHT)


async def test_update_camera_stops_at_what_it_hits(stage):
    camera, _ = await add_camera(stage)
    wall = stage.add(StaticBody3D(), position=(4.5, 0, 0))
    stage.add(CollisionShape3D(), wall, shape=BoxShape3D()).shape.size = Vector3(1, 50, 50)
    await stage.frames(2)
    camera.update_camera(10, Vector3.LEFT)
    assert tuple(camera.global_position) == pytest.approx((3.8, 2, 0), abs=0.004)
    camera.update_camera(10, Vector3(3, -4, 0))
    assert_at(camera, -6, 10, 0)
    camera.collision_mask = 2
    camera.update_camera(10, Vector3.LEFT)
    assert_at(camera, 10, 2, 0)


async def test_translate_moves_with_the_target(stage):
    camera, target = await add_camera(stage)
    target.position = Vector3(5, 1, 0)
    await stage.frames()
    assert_at(camera, 5, 3, 5)


async def test_rotate_re_aims_from_where_it_was(stage):
    camera, target = await add_camera(stage, follow_mode=PhysicalCamera.FollowMode.ROTATE)
    camera.look(Vector2(0, -math.degrees(math.asin(0.6))))
    await stage.frames()
    assert_at(camera, 0, 5, 4)
    target.position = Vector3(3, 0, 0)  # 3 across and 4 ahead of the camera, which stays 4 behind and 3 up
    await stage.frames(3)
    assert_at(camera, 3 - 2.4, 5, 3.2)
    camera.look(Vector2(180, 0))
    await stage.frames(3)
    assert_at(camera, 3 + 2.4, 5, -3.2)


async def test_the_distance_stretches_with_speed(stage):
    settings = {"speed_threshold": 2, "bounce_duration": 0.5, "bounce_distance": 2}
    camera, target = await add_camera(stage, bounce_easing=PhysicalCamera.Easing.QUADRATIC, **settings)
    for velocity, frames, radius in (
        ((9, 0, -1.9), 20, 5),
        ((0, 0, -3), 15, 6.5),
        ((0, 0, -3), 40, 7),
        ((0, 0, 0), 15, 6.5),
        ((0, 0, 0), 40, 5),
        ((0, 0, 3), 50, 3),
    ):
        target.velocity = velocity
        await stage.frames(frames)
        assert_at(camera, 0, 2, radius)
    camera.snap()
    assert_at(camera, 0, 2, 5)


async def test_bad_input_and_a_freed_target_leave_it_in_place(stage):
    camera, target = await add_camera(stage)
    for attempt in (
        lambda: camera.look(Vector2(math.nan, 0)),
        lambda: camera.update_camera(3, Vector3.ZERO),
        lambda: camera.update_camera(math.inf, Vector3.LEFT),
        lambda: setattr(camera, "max_pitch", 91),
    ):
        with pytest.raises(BlockyPlanetError):
            attempt()
    await stage.frames(2)
    target.free()
    await stage.frames(2)
    assert_at(camera, 0, 2, 5)
    with pytest.raises(BlockyPlanetError, match="needs a target"):
        camera.snap()
