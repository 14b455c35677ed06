"""PlanetCharacters that a batch steps: beside those that step themselves, and as scripts see them."""

import itertools

import numpy as np
import pytest

from addons.blocky_planet.nodes.physical_camera import PhysicalCamera
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.runtime.character.batch import CROUCH, JUMP, CharacterBatch
from blocky_planet import BlockyPlanetError
from blocky_planet.npcs.motion.characters import ON_BLOCKS, ON_FLOOR, ON_ITS_OWN
from godot import (
    AnimatableBody3D,
    Area3D,
    Camera3D,
    CapsuleShape3D,
    CharacterBody3D,
    CollisionShape3D,
    Engine,
    Node,
    PhysicsRayQueryParameters3D,
    StaticBody3D,
    Vector2,
    Vector3,
)

from ..gravity.props import with_box
from ..planet.props import up_at
from ..system.props import add_system, ground_of, place_on
from .props import FORWARD, Yard, add_box, add_character, add_world, heard, make_smooth, put, record, ticks

ALWAYS, NEVER = PlanetCharacter.Batching.ALWAYS, PlanetCharacter.Batching.NEVER


def mode_of(character):
    return character.runtime.seat.mode


def new_yard(stage):
    planet = add_world(stage, 32)
    make_smooth(planet, 32)
    return Yard(planet, 32)


async def add_walker(stage, yard, right, up, ahead, kind=PlanetCharacter, batching=ALWAYS):
    character = stage.add(kind(), batching=batching, position=yard.center(right, up, ahead))
    return await yard.put(stage, character, right, up, ahead)


async def drive(stage, character, count, velocity, facing=Vector3.ZERO, actions=0):
    batch, places = CharacterBatch.of(character), []
    slots = np.array([batch.slot_of(character)])
    for _ in range(count):
        batch.drive(slots, np.array([tuple(velocity)]), np.array([tuple(facing)]), np.array([actions]))
        await ticks(stage)
        places.append(character.global_position)
    return places


async def test_it_takes_a_course_as_one_that_steps_itself_does(stage):
    """Stairs, a jump, a low tunnel, a drop into a pool, its bank, and a wall."""
    yard, lane = new_yard(stage), range(-1, 2)
    yard.fill("stone", lane, [0], range(-12, -8))
    yard.fill("stone", lane, [1], [-11, -10])
    yard.fill("stone", lane, [1], [0, 1])
    yard.fill("air", lane, [-1], range(4, 8))
    yard.fill("water", lane, range(-5, -1), range(4, 8))
    yard.fill("stone", lane, range(3), [11])
    character, runs = await add_walker(stage, yard, 0, 0, -14), []
    signals = [heard(it) for it in (character.jumped, character.landed, character.entered_water)]
    for character.batching, mode in ((ALWAYS, ON_BLOCKS), (NEVER, ON_ITS_OWN)):
        await yard.put(stage, character, 0, 0, -14)
        moments, states = await record(stage, character, 95), []
        character.jump()
        for count, character.crouching in ((100, False), (60, True), (90, False), (260, False)):
            moments += await record(stage, character, count)
            states.append((character.is_on_floor(), character.is_on_wall(), character.is_crouched()))
            assert mode_of(character) == mode
        runs.append((moments, states, [list(it) for it in signals]))
        [it.clear() for it in signals]
    (ours, our_states, our_signals), (its, its_states, its_signals) = runs
    assert our_states == its_states and our_states[-1] == (True, True, False)
    for mine, theirs in zip(our_signals, its_signals, strict=True):
        assert len(mine) == len(theirs) and mine[0] == pytest.approx(theirs[0], abs=0.1)
    assert max(a.shown.distance_to(b.shown) for a, b in zip(ours, its, strict=True)) < 0.6
    assert ours[-1].position.distance_to(its[-1].position) < 0.15


async def test_the_engines_own_answers_stay_true_with_no_collider(stage):
    yard = new_yard(stage)
    yard.fill("stone", range(-1, 2), range(3), [9])
    yard.fill("stone", range(-1, 2), [2], [8])
    character, other = await add_walker(stage, yard, 0, 0, 0), await add_walker(stage, yard, 4, 0, 2)
    assert character.is_on_floor_only() and character.get_real_velocity().length() < 0.1
    await record(stage, character, 80)
    up = up_at(yard.planet, character.global_position)
    assert character.get_floor_normal().angle_to(up) < 0.04 and character.up_direction.angle_to(up) < 1e-3
    assert character.velocity.length() == pytest.approx(4.5, abs=0.01)
    assert character.get_real_velocity().distance_to(character.velocity) < 0.4
    await record(stage, character, 70)
    assert character.is_on_wall() and character.get_wall_normal().dot(character.global_basis.z) > 0.99
    assert character.get_last_slide_collision().get_collider() == yard.planet
    character.jump()
    await stage.until(character.is_on_ceiling, frames=10)
    assert not character.is_on_floor()
    await yard.put(stage, character, 4, 0, 0)
    await record(stage, character, 24)
    hits = map(character.get_slide_collision, range(character.get_slide_collision_count()))
    assert other in [hit.get_collider(index) for hit in hits for index in range(hit.get_collision_count())]
    assert not yard.planet.find_children("*", "StaticBody3D", True, False)


async def test_scripts_may_push_move_turn_and_stop_it(stage):
    yard = new_yard(stage)
    character = await add_walker(stage, yard, 0, 0, 0)
    start, landings = character.global_position, heard(character.landed)
    character.velocity = character.up_direction * 8 + character.global_basis.x * 6
    await stage.until(lambda: landings, frames=60)
    assert landings[0][0] == pytest.approx(8, abs=0.5)
    assert (character.global_position - start).dot(character.global_basis.x) == pytest.approx(0.68, abs=0.1)
    character.global_position = yard.center(6, 1, 0)
    await ticks(stage, 40)
    assert character.global_position.distance_to(yard.center(6, 0, 0)) == pytest.approx(0.5, abs=0.01)
    character.look_at(yard.center(9, 0, 0))
    character.walk_speed = 3.0
    end = (await record(stage, character, 62))[-1].position
    assert end.distance_to(yard.center(9, 0, 0)) < 0.65 and mode_of(character) == ON_BLOCKS
    assert not character.has_method("_physics_process"), "it costs no call of its own"
    for stop, go in (
        (lambda: character.set_process_mode(4), lambda: character.set_process_mode(0)),
        (lambda: character.set_physics_process(False), lambda: character.set_physics_process(True)),
        (lambda: Engine.set_time_scale(0), lambda: Engine.set_time_scale(1)),
        (lambda: stage.get_tree().set_pause(True), lambda: stage.get_tree().set_pause(False)),
    ):
        await stage.frames()
        stop()
        start = character.global_position
        assert (await record(stage, character, 10))[-1].position == start
        await stage.frames()
        go()
        assert (await record(stage, character, 15))[-1].position.distance_to(start) > 0.5
        assert mode_of(character) == ON_BLOCKS
    character.jumped.connect(character.queue_free)
    character.jump()
    await stage.until(lambda: not character, frames=3)


class Runner(PlanetCharacter):
    is_frozen = False

    def _physics_process(self, delta):
        self.move_input = FORWARD
        if not self.is_frozen:
            super()._physics_process(delta)


async def test_a_subclass_is_stepped_while_it_calls_super(stage):
    runner = await add_walker(stage, new_yard(stage), 0, 0, 0, Runner)
    await ticks(stage, 10)
    assert mode_of(runner) == ON_BLOCKS and runner.velocity.length() == pytest.approx(4.5, abs=0.01)
    runner.is_frozen = True
    moments = await record(stage, runner, 10)
    assert moments[1].position == moments[-1].position
    runner.is_frozen = False
    assert (await record(stage, runner, 20))[-1].position.distance_to(moments[-1].position) > 1


async def test_a_crowd_is_batched_and_rays_areas_and_the_player_meet_it(stage):
    yard = new_yard(stage)
    crowd = [await add_walker(stage, yard, 2 * x, 0, 3, batching=0) for x in range(7)]
    assert {mode_of(it) for it in crowd} == {ON_ITS_OWN}
    player = await add_walker(stage, yard, 0, 0, 0, batching=0)
    stage.add(PhysicalCamera(), target=player, current=True)
    area = stage.add(with_box(Area3D(), (3, 3, 3)), position=yard.center(6, 1, 7))
    entries = heard(area.body_entered)
    await ticks(stage, 10)
    assert {mode_of(it) for it in crowd} == {ON_BLOCKS} and mode_of(player) == ON_ITS_OWN
    await record(stage, crowd[3], 55)
    await ticks(stage, 10)
    assert entries.count((crowd[3],)) == 1 and area.overlaps_body(crowd[3])
    ray = PhysicsRayQueryParameters3D.create(yard.center(3, 1, 3), yard.center(5, 1, 3))
    assert stage.get_world_3d().direct_space_state.intersect_ray(ray)["collider"] == crowd[2]
    for mover, still in itertools.permutations((crowd[0], player)):
        await yard.put(stage, mover, 0, 0, 0)
        await yard.put(stage, still, 0, 0, 3)
        places = await drive(stage, mover, 50, mover.global_basis.z * -4.5)
        assert min(map(still.global_position.distance_to, places)) == pytest.approx(0.5, abs=0.02)


async def test_it_passes_props_and_other_bodies_with_no_hitch(stage):
    yard = new_yard(stage)
    character = await add_walker(stage, yard, 0, 0, -12)
    upright = {
        "basis": (await add_walker(stage, yard, 0, 0, -4)).global_basis,
        "position": yard.center(0, 0, -4),
    }
    stage.get_children()[-1].free()
    stage.add(with_box(StaticBody3D(), (3, 0.6, 2)), **upright)
    character.move_input, modes, moments = FORWARD, [], []
    for _ in range(210):
        moments += await record(stage, character, 1)
        modes.append(mode_of(character))
    assert modes[0] == modes[-1] == ON_BLOCKS and ON_FLOOR in modes
    assert max(yard.height(it.position) for it in moments) == pytest.approx(0.8, abs=0.05)
    strides = [a.position.distance_to(b.position) for a, b in itertools.pairwise(moments[8:])]
    assert all(it.on_floor for it in moments) and min(strides) > 0.045
    assert sum(stride > 0.09 for stride in strides) <= 3, "only the steps up and down are longer"
    body = stage.add(with_box(CharacterBody3D(), (3, 3, 1)), transform=character.global_transform)
    body.translate(Vector3(0, 1.4, -4))
    end = (await record(stage, character, 70))[-1].position
    assert 0.7 < body.to_local(end).z < 1


async def test_gravity_areas_flight_and_burial_are_left_to_its_motor(stage):
    yard = new_yard(stage)
    character = await add_walker(stage, yard, 0, 0, 0)
    lifts = heard(character.teleported)
    yard.planet.fill_sphere(yard.center(0, 0, 0), 3.2, "bricks")
    await ticks(stage, 20)
    assert len(lifts) == 1 and yard.height(character.global_position) == pytest.approx(4, abs=0.05)
    character.thrusting = True
    await stage.until(character.is_flying, frames=10)
    character.thrusting = False
    await stage.until(lambda: mode_of(character) == ON_BLOCKS, frames=90)
    await yard.put(stage, character, 8, 0, 0)
    up = up_at(yard.planet, yard.center(8, 0, 4))
    lift = with_box(Area3D(), (3, 3, 3))
    stage.add(lift, position=yard.center(8, 0, 4), gravity_space_override=3, gravity_direction=up, priority=5)
    assert max(yard.height(it.position) for it in await record(stage, character, 70)) > 1


async def test_far_ones_are_written_less_often_and_end_in_the_same_place(stage):
    yard, ends = new_yard(stage), []
    character, camera = await add_walker(stage, yard, 0, 0, 0), stage.add(Camera3D(), current=True)
    for distance, camera.fov, writes in ((20, 75, 40), (100, 75, 10), (100, 10, 40)):
        await yard.put(stage, character, 0, 0, 0)
        camera.global_position = character.global_position + character.up_direction * distance
        await drive(stage, character, 4, Vector3.ZERO)
        places = await drive(stage, character, 41, -character.global_basis.z * 4)
        assert sum(a != b for a, b in itertools.pairwise(places)) == writes
        ends.append((await drive(stage, character, 15, Vector3.ZERO))[-1])
    assert ends[0].distance_to(ends[1]) < 1e-3
    character.reparent(yard.planet)
    camera.fov, way = 75, -(await yard.put(stage, character, 0, 0, 0)).global_basis.z
    for _ in range(41):
        character.look_at(yard.center(5, 0, 0), character.up_direction)
        await drive(stage, character, 1, way * 4)
    assert (await drive(stage, character, 15, Vector3.ZERO))[-1].distance_to(ends[0]) < 0.02


async def test_a_driver_steers_it_on_a_flat_level(stage):
    floor = add_box(stage, (0, -0.5, 0), (60, 1, 60))
    add_box(stage, (0, 0.4, -8), (4, 0.8, 4))
    character, runs = add_character(stage), []
    batch, jumps = CharacterBatch.of(character), heard(character.jumped)
    for character.batching in (NEVER, PlanetCharacter.Batching.AUTOMATIC):
        await put(stage, character, (0, 0, 0), Vector3.FORWARD)
        places = await drive(stage, character, 130, Vector3(0, 0, -6), Vector3.RIGHT)
        assert character.global_basis.z.distance_to(Vector3.LEFT) < 0.01
        places += await drive(stage, character, 1, Vector3.ZERO, actions=JUMP)
        places += await drive(stage, character, 80, Vector3.ZERO)
        places += await drive(stage, character, 20, Vector3.ZERO, actions=CROUCH)
        reading = batch.read(np.array([batch.slot_of(character)]))[0]
        assert (
            reading["is_crouched"]
            and reading["is_on_floor"]
            and reading["height"] == character.get_height() < 1
        )
        runs.append(places)
    assert mode_of(character) == ON_FLOOR and len(jumps) == 2 and max(it.y for it in runs[1][:130]) > 0.79
    assert max(a.distance_to(b) for a, b in zip(*runs, strict=True)) < 0.02
    with pytest.raises(BlockyPlanetError, match="finite"):
        await drive(stage, character, 1, Vector3.INF)

    await ticks(stage, 40)
    door = stage.add(
        with_box(AnimatableBody3D(), (0.2, 3, 3)), position=character.position + Vector3(-2, 1.6, 0)
    )
    for _ in range(70):
        door.position += Vector3(0.05, 0, 0)
        await ticks(stage)
        assert character.position.x > door.position.x + 0.2
    floor.free()
    await stage.until(lambda: not character.is_on_floor(), frames=3)


async def test_it_keeps_its_place_as_a_system_changes_its_centre(stage):
    system, home, moon = add_system(stage)
    await stage.frames(3)
    walkers = {it: add_character(stage, batching=ALWAYS, position=ground_of(it)) for it in (home, moon)}
    await stage.frames(30)
    await record(stage, walkers[home], 10, Vector2(0.5, 0))
    await stage.frames(30)
    starts = {planet: place_on(planet, walker) for planet, walker in walkers.items()}
    for center in (moon, home):
        system.center_on(center)
        await stage.frames(70)
        for planet, walker in walkers.items():
            assert place_on(planet, walker).distance_to(starts[planet]) < 0.05 and walker.is_on_floor()
            assert (mode_of(walker) == ON_BLOCKS) == (planet is center)


async def test_a_planet_that_is_moved_or_freed_lets_go_of_it(stage):
    yard = new_yard(stage)
    character = await add_walker(stage, yard, 0, 0, 0)
    character.reparent(yard.planet)
    await ticks(stage, 10)
    start = character.position
    for _ in range(20):
        yard.planet.position += Vector3(0.01, 0, 0)
        await ticks(stage)
    await stage.until(lambda: mode_of(character) == ON_BLOCKS, frames=60)
    assert character.position.distance_to(start) < 0.1
    character.reparent(stage.add(Node()))
    await ticks(stage, 10)
    yard.planet.free()
    await stage.until(lambda: not character.is_on_floor(), frames=5)


async def test_it_keeps_its_feet_down_a_step_wherever_its_stride_falls(stage):
    add_box(stage, (0, -0.5, 0), (60, 1, 60))
    add_box(stage, (0, 0.4, 0), (60, 0.8, 4))
    walkers = [add_character(stage, batching=(ALWAYS, NEVER)[index % 2]) for index in range(50)]
    for index, walker in enumerate(walkers):
        walker.teleport(Vector3(index - 25, 0.8, -0.003 * (index // 2)))
    await ticks(stage, 10)
    for walker in walkers:
        walker.move_input = FORWARD
    for _ in range(40):
        await ticks(stage)
        assert [index for index, it in enumerate(walkers) if not it.is_on_floor()] == []
    assert max(it.position.y for it in walkers) < 0.01


class Stroller(PlanetCharacter):
    walk_speed = 2.0


async def test_it_notices_a_new_size_a_lost_shape_and_a_subclasses_own_setting(stage):
    yard, capsule = new_yard(stage), CapsuleShape3D()
    yard.fill("stone", range(-1, 2), range(3), [3])
    character = stage.add(Stroller(), batching=ALWAYS, position=yard.center(0, 0, 0))
    collider = stage.add(CollisionShape3D(), character, shape=capsule, position=Vector3.UP)
    await yard.put(stage, character, 0, 0, 0)
    character.walk_speed = 3.0
    await record(stage, character, 10)
    assert character.velocity.length() == pytest.approx(3, abs=0.01)
    wide = (await record(stage, character, 60))[-1].position
    capsule.radius = 0.3
    narrow = (await record(stage, character, 150))[-1].position
    assert narrow.distance_to(wide) == pytest.approx(0.2, abs=0.02) and mode_of(character) == ON_BLOCKS
    collider.disabled = True
    await stage.until(lambda: yard.height(character.global_position) < -1, frames=60)
