"""What blasts and water do to a game's rigid bodies."""

from godot import RigidBody3D, Vector3

from ..gravity.props import add_ragdoll
from ..planet.props import with_box, with_sphere
from .props import SEA, Yard, add_flat, until_falling


def add_crate(stage, position, mass, size=(1, 1, 1), **properties):
    return stage.add(with_box(RigidBody3D(), size), position=position, mass=mass, **properties)


async def test_a_blast_pushes_by_distance_mass_and_power(stage):
    yard = Yard(planet := add_flat(stage, collapse=False))
    center = yard.at(0, 9, 0)
    ways = [yard.at(x, 9, z) - center for x, z in ((1, 0), (-1, 0), (0, 1), (0, -1))]
    ways = [way.normalized() for way in ways]
    places = [center + way * distance for way, distance in zip(ways, (2, 2, 5, 9), strict=True)]
    masses = 50, 2000, 50, 50
    crates = [add_crate(stage, *it, gravity_scale=0.0) for it in zip(places, masses, strict=True)]
    frozen = add_crate(stage, center, 1, freeze=True, collision_layer=0, collision_mask=0)
    await stage.frames(2)

    async def speeds(power, scale):
        planet.blast_push = scale
        for crate, place in zip(crates, places, strict=True):
            crate.position, crate.linear_velocity = place, Vector3.ZERO
        await stage.frames(2)
        planet.blast(center, 4, power)
        await stage.frames(2)
        return [crate.linear_velocity.dot(way) for crate, way in zip(crates, ways, strict=True)]

    near, heavy, far, beyond = await speeds(16, 1)
    assert 6 < near < 15 and 0.2 < heavy < 1 and 0.3 * near < far < 0.7 * near and beyond == 0
    assert abs((await speeds(8, 1))[0] - near / 2) < 0.1 and abs((await speeds(16, 2))[0] - near * 2) < 0.1
    assert (await speeds(1e6, 1))[0] < 50 and not any(await speeds(16, 0))
    planet.blast_push, new = 1, add_crate(stage, places[0] + ways[2] * 1.5, 2000, gravity_scale=0.0)
    planet.blast(center, 4)
    await stage.frames(2)
    assert 0.2 < new.linear_velocity.length() < 1
    new.free()
    assert frozen.position.is_equal_approx(center)
    crates[0].free()
    bone = add_ragdoll(stage, center + ways[0] * 2)
    await stage.frames(2)
    planet.blast(center, 4)
    await stage.frames(2)
    assert bone.linear_velocity.dot(ways[0]) > 5


async def test_a_blast_throws_what_it_cuts_off_and_what_is_falling(stage):
    yard = Yard(planet := add_flat(stage))
    yard.fill("planks", (0, 0, 0), (0, 9, 0))
    yard.fill("planks", (0, 9, 0), (4, 9, 0))
    way = (yard.at(4, 9, 0) - yard.at(3, 9, 0)).normalized()
    planet.blast(yard.at(1, 9, 0), 2.2)
    piece = await until_falling(stage, yard)
    await stage.frames(2)
    speed = piece.linear_velocity.dot(way)
    assert 0.5 < speed < 5
    planet.blast(piece.global_position + way * 2, 2, 100)
    await stage.frames(2)
    assert piece.linear_velocity.dot(way) < -speed


async def test_light_bodies_bob_up_and_rest_and_dense_ones_sink_slowly(stage):
    yard = Yard(planet := add_flat(stage, collapse=False), SEA)
    raft = add_crate(stage, yard.at(0, -6, 0), 1000, (2, 0.5, 2))
    ball = stage.add(with_sphere(RigidBody3D(), 0.5), position=yard.at(4, 4, 0))
    stone = add_crate(stage, yard.at(-4, -1, 0), 2700)
    await stage.frames(60)
    steps = stage.get_tree().physics_frame
    busy = len(steps.get_connections())
    assert 0.8 < stone.linear_velocity.length() < 1.6
    await stage.until(lambda: raft.sleeping and ball.sleeping and stone.sleeping, frames=1500)
    assert abs(yard.height_of(raft.position)) < 0.05 and 0.1 < yard.height_of(ball.position) < 0.4
    assert abs(raft.basis.y.dot((raft.position - planet.position).normalized())) > 0.99
    assert yard.height_of(stone.position) < -7
    await stage.frames(2)
    assert len(steps.get_connections()) == busy - 1, "nothing runs for bodies at rest"

    planet.water_flows = False
    planet.fill_sphere(raft.position, 3, "air")
    await stage.until(lambda: yard.height_of(raft.position) < -1.5, frames=120)


async def test_a_flood_lifts_a_body_that_sleeps_and_buoyancy_can_be_off(stage):
    yard = Yard(planet := add_flat(stage, collapse=False, water_flows=False, buoyancy=0))
    crate = add_crate(stage, yard.at(0, 0, 0), 300)
    await stage.until(lambda: crate.sleeping)
    yard.fill("water", (-4, 0, -4), (4, 2, 4))
    await stage.frames(30)
    assert crate.sleeping and yard.height_of(crate.position) < 1
    planet.buoyancy = 1
    yard.fill("water", (-4, 3, -4), (4, 3, 4))
    await stage.until(lambda: yard.height_of(crate.position) > 3.8, frames=240)
