"""Bodies on shaped blocks and on smoothed colliders, and the node's answers about water and light."""

from godot import Color, PhysicsMaterial, PhysicsRayQueryParameters3D, RigidBody3D, Vector3

from .props import BALL_RADIUS, add_ball, add_planet, clearing, parts, with_box

EDGE, SMOOTH = Vector3(1, 1, 0.03), 4


def height_of(planet, place, point):
    return (point - planet.position).length() - (place.origin - planet.position).length()


def fill_layer(planet, place, layer, name, state=None, *, xs=(-6, 6)):
    """Sets the blocks of one layer over a clearing, which is flat and so meets several."""
    for x in range(2 * xs[0], 2 * xs[1]):
        for z in range(-6, 7):
            up = (place * Vector3(x / 2, 0, z / 2) - planet.position).normalized()
            point = planet.position + up * ((place.origin - planet.position).length() + layer + 0.5)
            planet.set_block(point, name, state)


async def test_balls_rest_on_a_slab_fall_through_a_carpet_and_roll_down_a_ramp(stage):
    planet = add_planet(stage)
    place = clearing(planet, Vector3(0.2, 1, 0.1))
    balls = []
    for x, name in ((-3, "slab"), (0, "carpet"), (3, "ramp")):
        middle = sum(planet.block_corners(place * Vector3(x, 0.5, 0)), Vector3.ZERO) / 8
        planet.set_block(middle, name, {"facing": -place.basis.x} if name == "ramp" else None)
        balls.append(add_ball(stage, middle + place.basis.y * 1.2))
    balls[2].lock_rotation, start = False, balls[2].position
    await stage.frames(70)
    for ball, height in zip(balls, (0.5, 0, 0), strict=True):
        assert abs(height_of(planet, place, ball.position) - BALL_RADIUS - height) < 0.05
    assert (balls[2].position - start).dot(place.basis.x) > 1


async def test_a_crate_slides_over_a_floor_of_cubes_slabs_and_stairs_without_a_jolt(stage):
    slippery = PhysicsMaterial()
    slippery.friction = 0.0
    planet = add_planet(stage, physics_material=slippery)
    # In the middle of a chunk, since the engine may catch a box where two colliders meet.
    place = clearing(planet, Vector3(0.056, 1, 0.056))
    for x, name in zip(range(-6, 6), ("stone", "slab", "stone", "stairs") * 3, strict=True):
        fill_layer(planet, place, 0, name, None if name == "stone" else {"half": "top"}, xs=(x, x + 1))
    crate = with_box(RigidBody3D(), Vector3(0.6, 0.6, 0.6))
    stage.add(
        crate,
        transform=place.translated_local(Vector3(-4.5, 1.3, 0)),
        linear_damp_mode=RigidBody3D.DAMP_MODE_REPLACE,
    )
    await stage.frames(30)
    crate.linear_velocity = place.basis.x * 4
    await stage.frames(120)
    assert crate.linear_velocity.dot(place.basis.x) > 3.8


async def test_smoothed_colliders_exist_only_for_bodies_that_ask_and_follow_edits(stage):
    planet = add_planet(stage)
    place = clearing(planet, EDGE)
    fill_layer(planet, place, 0, "stone", xs=(0, 6))
    planet.smooth_collision_layer = SMOOTH
    plain = add_ball(stage, place * Vector3(-4, 1, 2))
    await stage.frames(5)
    assert {body.collision_layer for body in parts(planet, "StaticBody3D")} == {1}

    async def highest_after_a_push():
        ball = add_ball(
            stage, place * Vector3(-4, 0.3, 0), collision_mask=SMOOTH, linear_velocity=place.basis.x * 10
        )
        ball.lock_rotation, highest = False, 0
        for _ in range(50):
            await stage.frames()
            highest = max(highest, height_of(planet, place, ball.position))
        ball.free()
        return highest

    assert await highest_after_a_push() > 1.2
    query = PhysicsRayQueryParameters3D.create(place * Vector3(4, 5, 0), place * Vector3(4, -5, 0), SMOOTH)
    assert stage.get_world_3d().direct_space_state.intersect_ray(query)["collider"] == planet
    fill_layer(planet, place, 1, "stone", xs=(0, 6))
    assert await highest_after_a_push() < 0.6

    buried = add_ball(stage, place * Vector3(-4, -4, 0), collision_mask=SMOOTH)
    await stage.frames(60)
    for ball in (plain, buried):
        assert abs(height_of(planet, place, ball.position) - BALL_RADIUS) < 0.05
    buried.free()
    await stage.until(lambda: {body.collision_layer for body in parts(planet, "StaticBody3D")} == {1})


def test_water_and_coloured_light_round_shapes(stage):
    planet = add_planet(stage)
    place = clearing(planet, EDGE)
    wet, dry = place * Vector3(0, 1.5, 0), place * Vector3(8, 0.5, 0)
    planet.fill_sphere(wet, 3, "water")
    for point in (wet, dry):
        planet.set_block(point, "fence")
    assert planet.is_in_water(wet) and not planet.is_in_water(dry)
    assert planet.get_light_color(dry) == Color.BLACK == planet.get_light_color(place * Vector3(0, 1e5, 0))
    planet.set_block(dry + place.basis.y, "lamp", {"color": Color(0, 0.5, 1)})
    color = planet.get_light_color(dry)
    assert planet.get_light(dry).y == 14 and (color.r, round(color.g, 1), round(color.b, 3)) == (0, 0.5, 1)
