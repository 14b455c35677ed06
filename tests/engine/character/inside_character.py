"""PlanetCharacter on foot and in water."""

import itertools
import math
import random

import pytest

from godot import CapsuleShape3D, CollisionShape3D, Engine, Vector2, Vector3

from ..planet.props import up_at
from .props import (
    FORWARD,
    Yard,
    add_box,
    add_character,
    add_world,
    face,
    heard,
    make_smooth,
    put,
    record,
    ticks,
)


def greatest_jolt(heights):
    return max(abs(after - before) for before, after in itertools.pairwise(heights))


def on_a_flat_level(stage):
    add_box(stage, (0, -0.5, 0), (400, 1, 100))
    return add_character(stage)


async def test_it_climbs_stairs_and_gentle_slopes(stage):
    character = on_a_flat_level(stage)
    for step in range(8):
        add_box(stage, (0, 0.18 * step + 0.09, -3), (4, 0.18, 5 - 0.56 * step))
    for character_runs, ticks_needed in ((False, 100), (True, 62)):
        await put(stage, character, (0, 0, 0))
        character.running = character_runs
        moments = await record(stage, character, ticks_needed)
        assert max(moment.position.y for moment in moments) == pytest.approx(8 * 0.18, abs=0.04)
        assert all(moment.on_floor for moment in moments) and moments[-1].position.z < -6
        assert greatest_jolt(moment.shown.y for moment in moments) < 0.13
    for x, degrees in ((10, 30), (20, 60)):
        add_box(stage, (x, 0, -2), (4, 0.1, 12), rotation_degrees=Vector3(degrees, 0, 0))
        moments = await record(stage, await put(stage, character, (x, 0, 0)), 80)
        assert all(moment.on_floor for moment in moments)
        assert moments[-1].position.y > 1.3 if degrees == 30 else moments[-1].position.y < 0.05


async def test_it_steps_up_only_where_it_fits(stage):
    character = on_a_flat_level(stage)
    for x, height, roof, climbs in (
        (30, 1, 3, True),
        (40, 2, 9, False),
        (50, 1, 2.5, False),
        (60, 1.2, 9, False),
    ):
        add_box(stage, (x, height / 2, -4), (4, height, 6))
        add_box(stage, (x, roof + 0.5, -2), (4, 1, 8))
        moments = await record(stage, await put(stage, character, (x, 0, 0)), 30)
        assert moments[-1].position.y == pytest.approx(height * climbs, abs=0.01), x
    character.step_height = 0
    assert (await record(stage, await put(stage, character, (30, 0, 0)), 30))[-1].position.y < 0.01


async def test_it_crouches_under_a_roof_until_there_is_room(stage):
    character = on_a_flat_level(stage)
    add_box(stage, (70, 1.5, -2), (6, 1, 2))
    shared = CapsuleShape3D()
    shared.radius, shared.height = 0.4, 2.0
    own, twin = add_character(stage), add_character(stage)
    for body in (own, twin):
        stage.add(CollisionShape3D(), body, shape=shared, position=Vector3.UP)
    await put(stage, twin, (72, 0, 0))
    twin.move_input = FORWARD
    for x, body, height in ((68, character, 1.8), (70, own, 2.0)):
        assert (await record(stage, await put(stage, body, (x, 0, 0)), 20))[-1].position.z > -1
        body.crouching = body.running = True
        moments = await record(stage, body, 35)
        assert (moments[-11].position.z - moments[-1].position.z) * 6 == pytest.approx(
            body.crouch_speed, abs=0.02
        )
        body.crouching = False
        await ticks(stage, 10)
        assert body.is_crouched() and body.get_height() == 0.85 and abs(body.global_position.y) < 0.01
        assert shared.height == 2.0 and twin.get_height() == 2.0 and twin.global_position.z > -1
        await record(stage, body, 50)
        assert not body.is_crouched() and body.get_height() == height
        assert (await record(stage, body, 50, -FORWARD))[-1].position.z < -3


async def test_crouching_keeps_it_from_edges(stage):
    character = on_a_flat_level(stage)
    add_box(stage, (80, 0.5, 0), (3, 1, 3))
    await put(stage, character, (80, 1, 0))
    character.crouching = True
    moments = await record(stage, character, 130, Vector2(0.5, 0.85))
    assert all(moment.on_floor and moment.position.y > 0.95 for moment in moments)
    assert moments[-1].position.distance_to(Vector3(81.5, 1, -1.5)) < 0.15, "it slides along to the corner"
    await put(stage, character, (80, 0, 2.5))
    character.crouching = True
    assert (await record(stage, character, 40))[-1].position.y < 0.01, "it does not climb its cover"


async def test_a_jump_may_be_a_little_early_or_late(stage):
    character = on_a_flat_level(stage)
    add_box(stage, (90, 1.5, 0), (3, 3, 3))
    jumps, landings = heard(character.jumped), heard(character.landed)
    for late, counts in ((4, True), (12, False)):
        await put(stage, character, (90, 3, -1))
        jumps.clear()
        character.move_input = FORWARD
        await stage.until(lambda: not character.is_on_floor())
        await stage.frames(late)
        for _ in range(2):
            character.jump()
            await stage.frames(2)
        assert len(jumps) == counts and (character.velocity.y > 0) == counts
    for early, counts in ((0.4, True), (1.5, False)):
        await put(stage, character, (100, 3, 0))
        jumps.clear(), landings.clear()
        await stage.until(lambda early=early: character.global_position.y < early)
        character.jump()
        await stage.frames(25)
        assert len(jumps) == counts
        assert landings == [(pytest.approx(math.sqrt(2 * 9.8 * 3), abs=0.3),)]


async def test_it_rests_in_corners(stage):
    character = on_a_flat_level(stage)
    for x, half_angle in ((110, 45), (125, 20), (140, 65)):
        for side in (-1, 1):
            add_box(stage, (x, 2, -2), (0.2, 4, 12), rotation_degrees=Vector3(0, side * half_angle, 0))
        await put(stage, character, (x + 0.1, 0, 0))
        character.running = True
        rest = [moment.shown for moment in await record(stage, character, 60, Vector2(0.1, 1))][-20:]
        assert max(place.distance_to(rest[0]) for place in rest) < 0.003, half_angle


def on_a_planet(stage):
    planet = add_world(stage, 32)
    return add_character(stage, position=planet.surface_point(Vector3.UP)), planet


def in_a_yard(stage):
    character, planet = on_a_planet(stage)
    make_smooth(planet, 32)
    return character, Yard(planet, 32)


async def test_a_random_walk_never_ends_in_a_block(stage):
    """Over hills, through trees, caves and water, with every control pressed at random."""
    character, planet = on_a_planet(stage)
    dice, lifts = random.Random(1), heard(character.teleported)
    Engine.physics_ticks_per_second = 30
    for turn in range(60):
        if turn % 10 == 0:
            await put(stage, character, planet.surface_point(Vector3(*(dice.gauss() for _ in range(3)))))
            lifts.clear()
        character.running, character.crouching = dice.random() < 0.7, dice.random() < 0.2
        character.thrusting, character.descending = dice.random() < 0.05, dice.random() < 0.5
        if dice.random() < 0.3:
            character.jump()
        for moment in await record(stage, character, 15, Vector2(dice.uniform(-1, 1), 1)):
            shins = moment.position + up_at(planet, moment.position) * 0.25
            assert not planet.block_info(planet.get_block(shins))["solid"] and not lifts


async def test_it_keeps_its_stride_over_seams(stage):
    """Over chunks, sectors and a corner, on a shell's top and inside a shell."""
    character, planet = on_a_planet(stage)
    boundary = next(top for _, top in map(planet.core.grid.shell_radii, range(9)) if top > 16)
    for radius in (boundary, 32):
        make_smooth(planet, radius)
        for start, way in (((1, 1, 0.2), (0, 0, 1)), ((1, 0.3, 0.4), (0, 1, 0.3)), ((0, 1, -0.5), (0, 0, 1))):
            feet = planet.surface_point(planet.global_basis * Vector3(*start))
            await put(stage, character, feet, planet.global_basis * Vector3(*way))
            character.running = True
            moments = (await record(stage, character, 170))[12:]
            strides = [a.position.distance_to(b.position) * 60 for a, b in itertools.pairwise(moments)]
            assert 7.8 < min(strides) <= max(strides) < 8.2, (radius, start)
            assert all(moment.on_floor and moment.shown == moment.position for moment in moments)


async def test_it_takes_steps_of_blocks_smoothly(stage):
    character, yard = in_a_yard(stage)
    for up in range(3):
        yard.fill("stone", range(-1, 2), [up], range(2 + up, 9 - up))
    for runs, count in ((False, 150), (True, 90)):
        await yard.put(stage, character, 0, 0, 0)
        character.running = runs
        moments = await record(stage, character, count)
        heights = [yard.height(moment.position) for moment in moments]
        jolt = greatest_jolt(yard.height(moment.shown) for moment in moments)
        print(f"Running {runs}: a step moves it {greatest_jolt(heights):.2f} m, and shows as {jolt:.2f} m")
        assert max(heights) == pytest.approx(3, abs=0.03) and abs(heights[-1]) < 0.03
        assert all(moment.on_floor for moment in moments) and jolt < 0.22
    yard.fill("stone", range(-1, 2), range(2), [-3])
    await yard.put(stage, character, 0, 0, -5)
    assert abs(yard.height((await record(stage, character, 40))[-1].position)) < 0.03
    # Into the corner of two walls.
    yard.fill("stone", [1], range(2), range(-6, -3))
    rest = [moment.shown for moment in await record(stage, character, 50, Vector2(0.7, 0.7))][-20:]
    assert max(place.distance_to(rest[0]) for place in rest) < 0.003


async def test_it_swims_beside_a_ladder_under_water(stage):
    character, yard = in_a_yard(stage)
    yard.fill("water", range(6, 9), range(-7, 0), range(5))
    yard.fill("ladder", [7], range(-7, -2), [2])
    for batching in (character.Batching.NEVER, character.Batching.ALWAYS):
        character.batching = batching
        await yard.put(stage, character, 7, -6, 2)
        assert character.is_swimming(), batching


async def test_it_swims_dives_and_climbs_out(stage):
    character, yard = in_a_yard(stage)
    pool, splashes = (range(6, 9), range(0, 5)), heard(character.entered_water)
    yard.fill("air", pool[0], [-1], pool[1])
    yard.fill("water", pool[0], range(-7, -1), pool[1])
    await yard.put(stage, character, 7, 2, 1)
    await ticks(stage, 200)
    afloat = [yard.height(moment.position) for moment in await record(stage, character, 20, Vector2.ZERO)]
    assert afloat == pytest.approx([-1 - 1.3] * 20, abs=0.03) and character.is_swimming()
    assert len(splashes) == 1 and splashes[0][0] > 10
    character.descending = character.crouching = True
    await ticks(stage, 120)
    assert yard.height(character.global_position) < -6.9 and not character.is_crouched()
    character.descending = character.crouching = False
    await stage.until(lambda: yard.height(character.global_position) > -2.4, frames=300)
    yard.fill("stone", pool[0], [0], [5])
    too_high = await record(stage, character, 110)
    assert max(yard.height(moment.position) for moment in too_high) < -2.2
    moments = await record(stage, character, 175, -FORWARD)
    assert abs(yard.height(moments[-1].position)) < 0.03 and not character.is_swimming()
    assert greatest_jolt(yard.height(moment.shown) for moment in moments) < 0.1

    yard.fill("stone", pool[0], [-3], pool[1])
    await yard.put(stage, character, 7, -2, 1)
    assert character.is_on_floor() and not character.is_swimming(), "one block of water is waded"
    assert abs(yard.height((await record(stage, character, 70, -FORWARD))[-1].position)) < 0.03
    yard.fill("water", pool[0], [-3], pool[1])
    await yard.put(stage, character, 7, -3, 1)
    character.thrusting = True
    await stage.until(
        lambda: character.is_flying() and yard.height(character.global_position) > 1, frames=120
    )


async def test_no_solid_block_is_placed_inside_it(stage):
    character, yard = in_a_yard(stage)
    planet = yard.planet
    await yard.put(stage, character, -6, 0, 0)
    around = itertools.product((-7, -6, -5), range(-1, 3), (-1, 0, 1))
    assert {place for place in around if planet.is_occupied(yard.center(*place))} == {(-6, 0, 0), (-6, 1, 0)}
    head, next_door = yard.center(-6, 1, 0), yard.center(-6, 1, 1)
    assert not planet.set_block(head, "bricks") and planet.get_block(head) == "air"
    assert planet.set_block(yard.center(-6, 0, 0), "red_flower") and planet.set_block(next_door, "bricks")
    await record(stage, character, 20)
    assert planet.set_block(next_door, "air") and planet.set_block(next_door, "glass"), (
        "leaning is not inside"
    )
    character.crouching = True
    await ticks(stage, 2)
    assert planet.set_block(head, "bricks")
    character.teleport((yard.center(-6, 0, 4) + yard.center(-6, 0, 5)) / 2)
    assert planet.is_occupied(yard.center(-6, 0, 4)) and planet.is_occupied(yard.center(-6, 0, 5))


async def test_it_is_lifted_when_buried(stage):
    character, yard = in_a_yard(stage)
    planet, center = yard.planet, yard.center(-8, 0, -8)

    async def is_lifted(edit, height):
        edit()
        planet.finish_edits()
        await ticks(stage, 20)
        return character.is_on_floor() and abs(yard.height(character.global_position) - height) < 0.1

    await yard.put(stage, character, -8, 0, -8)
    assert await is_lifted(lambda: planet.fill_sphere(center, 3.2, "bricks", background=True), 4)
    assert await is_lifted(lambda: planet.core.fill_sphere(planet.to_core(center), 4.2, "stone"), 5)
    up = up_at(planet, center)
    planet.fill_sphere(center - up * 5, 10.2, "air")
    await put(stage, character, center - up * 13)
    assert await is_lifted(planet.undo, 5)


async def test_it_falls_down_the_narrowest_shaft(stage):
    """In the middle of a sector's edge, at the foot of a shell."""
    character, yard = in_a_yard(stage)
    planet, grid = yard.planet, yard.grid
    floor = next(low for low, high in map(grid.shell_radii, range(9)) if high > 32)
    outwards = planet.global_basis * Vector3(1, 0.995, 0.01).normalized()
    for layer in range(floor, 32):
        planet.set_block(planet.global_position + outwards * (layer + 0.5), "air")
    corners = list(planet.block_corners(planet.global_position + outwards * (floor + 0.5)))[:4]
    assert min(a.distance_to(b) for a, b in itertools.pairwise(corners)) < 0.6
    await put(stage, character, planet.global_position + up_at(planet, sum(corners, Vector3.ZERO) / 4) * 33)
    await ticks(stage, 90)
    assert character.global_position.distance_to(planet.global_position) == pytest.approx(floor, abs=0.05)


async def test_it_does_not_tunnel_at_top_speed(stage):
    """At a floor and a wall that are one block thick."""
    character, yard = in_a_yard(stage)
    yard.fill("stone", range(10, 15), [8], range(-14, -9))
    yard.fill("stone", range(10, 15), range(9, 14), [-10])
    for Engine.physics_ticks_per_second, character.max_speed, lead in itertools.product(
        (60, 30), (80, 200), (0, 1, 2)
    ):
        await yard.put(stage, character, 12, 13 + lead, -12)
        character.velocity = -character.up_direction * character.max_speed
        await ticks(stage, 6)
        assert yard.height(character.global_position) == pytest.approx(9, abs=0.05)
        await yard.put(stage, character, 12, 11, -13 - lead)
        wall = yard.center(12, 11, -10)
        face(character, wall - character.global_position)
        ahead = -character.global_basis.z
        character.velocity = ahead * character.max_speed
        await stage.until(character.is_on_wall, frames=6)
        assert 0.6 < (wall - character.global_position).dot(ahead) < 1.3
