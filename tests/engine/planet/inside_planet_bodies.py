"""Ordinary bodies on a planet, with no camera near. These run under both physics engines."""

import numpy as np
import pytest

from addons.blocky_planet.nodes.physical_camera import PhysicalCamera
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.nodes.radial_gravity import RadialGravity
from addons.blocky_planet.runtime.common.lookup import IS_JOLT
from blocky_planet import BlockyPlanetError
from godot import (
    AnimatableBody3D,
    Area3D,
    BoxMesh,
    CharacterBody3D,
    Engine,
    PhysicalBone3D,
    PhysicalBoneSimulator3D,
    PhysicsMaterial,
    RayCast3D,
    RigidBody3D,
    Skeleton3D,
    SoftBody3D,
    SpringArm3D,
    Transform3D,
    Vector3,
    VehicleBody3D,
    VehicleWheel3D,
)

from ..gravity.props import middle_of
from .props import (
    BALL_RADIUS,
    add_ball,
    add_planet,
    clearing,
    height_above_ground,
    is_solid,
    parts,
    physics_ray,
    with_box,
    with_sphere,
)

ASLANT = Vector3(0.3, -1, 0.2)


def with_radial_gravity(planet):
    planet.get_child(0).free()
    planet.add_child(RadialGravity())
    return planet


def add_ragdoll(stage, place, count=3):
    """A chain of balls along X."""
    skeleton, simulator, bones = Skeleton3D(), PhysicalBoneSimulator3D(), []
    skeleton.add_child(simulator)
    for index in range(count):
        skeleton.add_bone(f"bone{index}")
        skeleton.set_bone_parent(index, index - 1)
        skeleton.set_bone_rest(index, Transform3D.IDENTITY.translated(Vector3(0.7 * bool(index), 0, 0)))
        bone = with_sphere(PhysicalBone3D(), BALL_RADIUS)
        bone.set("bone_name", f"bone{index}")
        bone.joint_type, bone.angular_damp = PhysicalBone3D.JOINT_TYPE_PIN * bool(index), 5.0
        bones.append(bone)
        simulator.add_child(bone)
    skeleton.reset_bone_poses()
    stage.add(skeleton, transform=place)
    return simulator, bones


async def test_a_ragdoll_has_ground_once_it_is_limp(stage):
    planet = add_planet(stage)
    simulator, bones = add_ragdoll(stage, clearing(planet, ASLANT).translated_local(Vector3.UP * 3))
    await stage.frames(5)
    assert not parts(planet, "StaticBody3D")
    simulator.physical_bones_start_simulation()
    await stage.frames(120)
    assert all(abs(height_above_ground(planet, it.global_position) - BALL_RADIUS) < 0.1 for it in bones)


async def test_a_ragdoll_that_is_built_over_comes_out_in_one_piece(stage):
    planet = add_planet(stage)
    place = clearing(planet, ASLANT)
    simulator, bones = add_ragdoll(stage, place.translated_local(Vector3.UP * 0.4))
    await stage.frames(2)
    simulator.physical_bones_start_simulation()
    await stage.frames(90)
    planet.fill_box(place.origin, Vector3(12, 6, 12), "bricks")
    await stage.frames(2)
    assert not any(is_solid(planet, it.global_position) for it in bones)
    assert bones[0].global_position.distance_to(bones[-1].global_position) < 1.6
    await stage.frames(60)
    assert all(abs((it.global_position * place).y - 3.3) < 0.2 for it in bones)


async def test_a_soft_body_lands_and_comes_out_when_built_over(stage):
    planet = with_radial_gravity(add_planet(stage))
    place = clearing(planet, ASLANT)
    mesh = BoxMesh()
    mesh.subdivide_width = mesh.subdivide_height = mesh.subdivide_depth = 2
    body = stage.add(SoftBody3D(), mesh=mesh, position=place * Vector3(0, 4, 0))

    def height():
        """Of its middle. Under GodotPhysics it goes on bouncing."""
        return (middle_of(body) * place).y

    await stage.frames(150)
    assert 0 < height() < 1.5
    planet.fill_box(place.origin, Vector3(12, 6, 12), "bricks")
    await stage.frames(90)
    assert 3 < height() < 4.5
    planet.fill_box(place * Vector3(0, 3, 0), Vector3(14, 6, 14), "air")
    await stage.frames(90)
    assert 0 < height() < 1.5


async def test_a_soft_body_lies_on_the_boxes_of_shapes(stage):
    planet = with_radial_gravity(add_planet(stage))
    place = clearing(planet, ASLANT)
    planet.fill_box(place * Vector3(0, 0.5, 0), Vector3(8, 1, 8), "slab")
    body, lowest = stage.add(SoftBody3D(), mesh=BoxMesh(), position=place * Vector3(0, 1.7, 0)), 9.0
    for _ in range(60):
        await stage.frames()
        lowest = min(lowest, *((body.get_point_transform(point) * place).y for point in range(8)))
    assert 0.35 < lowest < 0.65


async def test_a_vehicle_stands_on_wheels_that_reach_far_below_it_and_drives(stage):
    planet = add_planet(stage)
    place = clearing(planet, ASLANT)
    car = with_box(VehicleBody3D(), Vector3(1, 0.5, 1))
    for x, z in ((-6, -6), (-6, 6), (6, -6), (6, 6)):
        wheel = VehicleWheel3D()
        wheel.position, wheel.suspension_stiffness, wheel.use_as_traction = Vector3(x, -9, z), 100.0, True
        car.add_child(wheel)
    # Its chassis is in the middle of a chunk of air, and has no need of the ground's chunks.
    stage.add(car, transform=place.translated_local(Vector3.UP * 9.9), inertia=Vector3.ONE * 4000)
    await stage.frames(120)
    assert all(it.is_in_contact() for it in car.get_children()[1:])
    car.engine_force = 60.0
    await stage.frames(60)
    here = car.position * place
    assert abs(here.z) > 1 and 9 < here.y < 10


async def test_bodies_that_scripts_move_without_a_velocity_are_stopped(stage):
    planet = add_planet(stage)
    place = clearing(planet, ASLANT)
    for body in (AnimatableBody3D(), CharacterBody3D()):
        if isinstance(body, AnimatableBody3D):
            body.sync_to_physics = False
        stage.add(with_sphere(body, 0.2), position=place * Vector3(0, 62, 0))
        hit = None
        for _ in range(20):
            await stage.get_tree().physics_frame
            hit = hit or body.move_and_collide(place.basis.y * -6)
        assert hit.get_collider() == planet and abs((body.position * place).y - 0.2) < 0.1
        body.free()
        await stage.until(lambda: not parts(planet, "StaticBody3D"))


async def test_a_body_that_is_built_over_is_pushed_out(stage):
    planet = add_planet(stage)
    place = clearing(planet, ASLANT)
    crate = stage.add(
        with_box(RigidBody3D(), Vector3.ONE * 0.5), transform=place.translated_local(Vector3.UP)
    )
    await stage.until(lambda: crate.sleeping)
    planet.set_block(crate.position, "bricks")
    await stage.frames(90)
    assert not is_solid(planet, crate.position) and 0.2 < (crate.position * place).y < 1.4
    assert crate.position.distance_to(place.origin) < 2


async def test_a_tall_wall_pushes_a_body_aside_and_a_hill_lifts_it(stage):
    planet = add_planet(stage)
    place = clearing(planet, ASLANT)
    ball = add_ball(stage, place * Vector3(0, 0.4, 0))
    await stage.until(lambda: ball.sleeping)
    planet.fill_box(ball.position, Vector3(1.5, 30, 12), "bricks")
    await stage.frames(30)
    assert not is_solid(planet, ball.position) and abs((ball.position * place).y - BALL_RADIUS) < 0.1
    # So large that the body's own chunks have no faces, before or after.
    ball.position, ball.gravity_scale = place * Vector3(0, 120, 0), 0.0
    await stage.frames(2)
    planet.fill_sphere(ball.position, 40, "stone", True)
    planet.finish_edits()
    await stage.frames(3)
    assert not is_solid(planet, ball.position) and abs((ball.position * place).y - 160) < 2


async def test_a_body_that_is_put_deep_in_the_ground_comes_out(stage):
    planet = add_planet(stage)
    planet.fill_sphere(planet.position, 31, "stone")
    ball = add_ball(stage, planet.position)
    frozen = add_ball(stage, planet.position + Vector3.LEFT, freeze=True)
    deaf = add_ball(stage, planet.position + Vector3.RIGHT, collision_mask=2, gravity_scale=0.0)
    await stage.frames(60)
    assert not is_solid(planet, ball.position) and ball.position.distance_to(planet.position) > 30
    assert planet.raycast(ball.position, planet.position - ball.position, 9)
    assert all(it.position.distance_to(planet.position) < 1.1 for it in (frozen, deaf))


async def test_a_plain_character_is_pushed_out_unless_its_script_holds_it_there(stage):
    planet = add_planet(stage)
    place = clearing(planet, ASLANT)
    walker = stage.add(with_sphere(CharacterBody3D(), 0.4), position=place * Vector3(0, 0.4, 0))
    planet.fill_sphere(planet.position, 20, "stone")
    mole = stage.add(with_sphere(CharacterBody3D(), 0.4), position=planet.position)
    await stage.frames(2)
    planet.fill_box(place.origin, Vector3(12, 4, 12), "bricks")
    await stage.frames(2)
    assert abs((walker.position * place).y - 2.4) < 0.4 and mole.position == planet.position
    walker.position, walker.velocity = place * Vector3(0, -3, 0), -place.basis.y
    await stage.frames(2)
    assert not is_solid(planet, walker.position)


async def test_a_thin_body_is_left_lying(stage):
    planet = add_planet(stage, radius=32)
    place = clearing(planet, Vector3(0.02, 1, 0.02))
    thickness = 0.01 if IS_JOLT else 0.1  # GodotPhysics lets a thinner one through the mesh.
    card = with_box(RigidBody3D(), Vector3(0.5, thickness, 0.5))
    stage.add(card, transform=place.translated_local(Vector3.UP * thickness))
    await stage.frames(60)
    before = card.position
    planet.set_block(place * Vector3(3, 1, 0), "bricks")
    for _ in range(10):
        await stage.frames(1)
        assert abs((card.position - before).dot(place.basis.y)) < 0.01


async def test_odd_nodes_do_no_harm(stage):
    planet = add_planet(stage)
    place = clearing(planet, ASLANT)
    kinds = RigidBody3D, CharacterBody3D, VehicleBody3D, PhysicalBone3D, Area3D, SpringArm3D
    shapeless = [stage.add(kind(), position=place * Vector3(0, -4, 0)) for kind in kinds]
    for target in (Vector3.ZERO, Vector3.ONE * 1e9, Vector3.ONE * 1e30):
        stage.add(RayCast3D(), transform=place, target_position=target, enabled=False)
    ball = add_ball(stage, place * Vector3(0, 1, 0))
    await stage.frames(3)
    Engine.time_scale = 0.0
    planet.fill_sphere(place * Vector3(0, -4, 0), 2, "bricks")
    await stage.frames(3)
    Engine.time_scale = 1.0
    for node in (*shapeless, ball):
        node.reparent(planet)
    await stage.frames(70)
    assert abs((ball.global_position * place).y - BALL_RADIUS) < 0.1


async def test_scattered_bodies_cannot_use_up_the_engines_bodies(stage):
    planet, random = add_planet(stage, radius=2000, buoyancy=0), np.random.default_rng(3)
    spots = [planet.surface_point(Vector3(*axes)) for axes in random.normal(size=(500, 3))]
    ups = [(spot - planet.position).normalized() for spot in spots]
    for spot, up in zip(spots[10:], ups[10:], strict=True):
        stage.add(with_sphere(CharacterBody3D(), 0.4), position=spot + up * 3, collision_layer=2)
    await stage.frames(2)
    balls = [add_ball(stage, spot + up * 0.5) for spot, up in zip(spots[:10], ups[:10], strict=True)]
    await stage.frames(30)
    bodies = parts(planet, "StaticBody3D")
    assert len(bodies) < 1150 and sum(len(it.get_shape_owners()) for it in bodies) > 2000
    assert all(ball.position.distance_to(spot) < 1 for ball, spot in zip(balls, spots[:10], strict=True))
    # The last of them share bodies, which an edit changes in place.
    for spot, up in zip(spots[-40:], ups[-40:], strict=True):
        assert physics_ray(stage, spot + up, spot - up * 0.5)["position"].distance_to(spot) < 0.01
        planet.set_block(spot - up * 0.5, "air")
        planet.prepare_ground(spot, 1)
        assert not physics_ray(stage, spot + up, spot - up * 0.5)
        assert physics_ray(stage, spot + up, spot - up * 9) or not planet.raycast(spot, -up, 9)


async def test_the_layer_and_mask_can_change_in_play(stage):
    planet = add_planet(stage, collision_layer=4, collision_mask=0)
    place = clearing(planet, ASLANT)
    held = add_ball(stage, place * Vector3(-2, 1, 0), collision_mask=4)
    later = add_ball(stage, place * Vector3(0, 0.3, 0), collision_mask=8, gravity_scale=0.0)
    lost = add_ball(stage, place * Vector3(2, 1, 0))
    await stage.until(lambda: held.sleeping)
    assert (held.position * place).y > 0.2 and (lost.position * place).y < -2
    planet.collision_layer, planet.collision_mask, later.gravity_scale = 8, 16, 1.0
    await stage.frames(40)
    assert (held.position * place).y < -2 and (later.position * place).y > 0.2
    assert {(it.collision_layer, it.collision_mask) for it in parts(planet, "StaticBody3D")} == {(8, 16)}
    with pytest.raises(BlockyPlanetError, match="collision_layer must be a whole number from 0"):
        planet.collision_layer = -1


async def test_the_material_can_change_in_play(stage):
    planet = add_planet(stage)
    place = clearing(planet, ASLANT)
    ball = add_ball(stage, place.origin)

    async def rebound():
        ball.position, ball.linear_velocity = place * Vector3(0, 2.3, 0), Vector3.ZERO
        await stage.frames(52)
        return (ball.position * place).y - BALL_RADIUS

    assert await rebound() < 0.1
    planet.physics_material = PhysicsMaterial()
    planet.physics_material.bounce = 1.0
    assert await rebound() > 0.5
    planet.physics_material = None
    assert await rebound() < 0.1


async def test_the_character_and_the_camera_meet_ground_on_another_layer(stage):
    planet = with_radial_gravity(add_planet(stage, collision_layer=4, view_distance=32, far_terrain=False))
    place = clearing(planet, ASLANT)
    character = stage.add(PlanetCharacter(), position=place * Vector3(0, 0.5, 0), collision_mask=4)
    camera = stage.add(PhysicalCamera(), target=character, collision_mask=4)
    await stage.until(character.is_on_floor)
    planet.fill_box(place.origin, Vector3(30, 6, 30), "bricks")
    await stage.frames(30)
    assert character.is_on_floor() and (character.position * place).y > 2.8
    planet.fill_sphere(character.position, 12, "stone")
    planet.fill_sphere(character.position + place.basis.y * 1.2, 2.2, "air")
    for _ in range(20):
        await stage.frames(2)
        assert not is_solid(planet, camera.global_position)
    assert camera.global_position.distance_to(character.position) < 4
