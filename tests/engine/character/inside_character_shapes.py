"""A character that the engine moves, and its camera, among shaped blocks."""

import pytest

from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from godot import Vector2

from ..camera.props import add_camera, distance_of
from .plots import RADIUS, Plot
from .props import add_world, face, put, record, ticks

BACK = Vector2(0, -1)


async def test_it_takes_stairs_and_ramps_smoothly_even_where_they_are_steep(stage):
    planet = add_world(stage, RADIUS)
    for place in "middle", "narrow":
        plot = Plot(planet, place)
        for x, name in (-3, "stairs"), (-5, "ramp"):
            for y in range(3):
                plot.fill("stone", [x], [y], range(y + 1, 6))
                plot.fill(name, [x], [y], [y], facing=(0, 1))
            player = await plot.add_player(stage, x, 0, -2, step_height=0.5 if name == "stairs" else 0.0)
            usual = player.floor_max_angle
            for goal in (x, 3, 4), (x, 0, -2):
                moments = await plot.steer(stage, player, goal)
                await ticks(stage, 10)
                assert plot.miss(player, *goal) < 0.4, (place, name, goal)
                assert plot.height(player.global_position) == pytest.approx(goal[1], abs=0.03)
                assert plot.biggest_jolt(moments) < 0.2 and len(moments) < 120, (place, name, goal)
                assert sum(not it.on_floor for it in moments) <= 2, (place, name, goal)
            assert player.floor_max_angle == usual
            player.free()


async def test_barriers_keep_it_in_until_it_jumps(stage):
    plot = Plot(add_world(stage, RADIUS), "middle")
    player = await plot.add_player(stage, 0, 0, -2)
    for name in "fence", "wall", "pane", "gate":
        plot.fill(name, range(-3, 6), [0], [0], **({"facing": (0, 1)} if name == "gate" else {}))
        await put(stage, player, plot.feet(0, 0, -2))
        moments = await plot.steer(stage, player, (2, 0, 3), steps=60)
        assert max(plot.height(it.position) for it in moments) < 0.05, name
        assert plot.miss(player, 2, 0, 3) > 3.3, name
    player.jump()
    await plot.steer(stage, player, (2, 0, 3))
    assert plot.miss(player, 2, 0, 3) < 0.2


async def test_it_climbs_a_ladder_rests_gets_off_at_the_top_and_climbs_down(stage):
    plot = Plot(add_world(stage, RADIUS), "edge")
    plot.fill("stone", range(-1, 2), range(5), range(1, 4))
    plot.fill("ladder", [0], range(5), [0], facing=(0, -1))
    for batching in PlanetCharacter.Batching.NEVER, PlanetCharacter.Batching.ALWAYS:
        player = await plot.add_player(stage, -2, 0, 0, batching=batching)
        moments = await plot.steer(stage, player, (2, 0, 0), (0, 0, -2))
        assert max(plot.height(it.position) for it in moments) < 0.05, "it walks past"
        await plot.steer(stage, player, (0, 5, 2), steps=80)
        player.crouching = True
        await ticks(stage, 3)
        halfway = plot.height(player.global_position)
        await ticks(stage, 20)
        assert player.is_climbing() and 1 < halfway < 4
        assert plot.height(player.global_position) == pytest.approx(halfway, abs=0.01)
        player.crouching = False
        moments = await plot.steer(stage, player, (0, 5, 2))
        await ticks(stage, 10)
        assert player.is_on_floor() and not player.is_climbing() and plot.miss(player, 0, 5, 2) < 0.4
        assert plot.height(player.global_position) == pytest.approx(5, abs=0.03)
        assert plot.biggest_jolt(moments) < 0.1
        face(player, plot.feet(0, 5, 2) - plot.feet(0, 5, 0))
        moments = await record(stage, player, 160, BACK)
        assert plot.biggest_jolt(moments) < 0.1, "it does not fall"
        assert plot.height(player.global_position) < 0.05 and not player.is_climbing()
        player.free()


async def test_it_leaves_a_ladder_through_a_hatch_or_by_a_jump(stage):
    plot = Plot(add_world(stage, RADIUS), "middle")
    plot.fill("stone", range(-1, 2), range(4), [1])
    plot.fill("stone", range(-1, 2), [3], range(-1, 4))
    plot.fill("ladder", [0], range(3), [0], facing=(0, -1))
    plot.fill("trapdoor", [0], [3], [0], facing=(0, -1), half="top", open=True)
    player = await plot.add_player(stage, 0, 0, -1)
    await plot.steer(stage, player, (0, 4, 3), steps=30)
    assert player.is_climbing()
    player.jump()
    await ticks(stage, 3)
    assert not player.is_climbing()
    await record(stage, player, 90, BACK)
    assert player.is_on_floor() and plot.miss(player, 0, 0, 0) > 1
    await plot.steer(stage, player, (0, 4, 3), steps=240)
    await ticks(stage, 10)
    assert (
        plot.height(player.global_position) == pytest.approx(4, abs=0.03) and plot.miss(player, 0, 4, 3) < 0.4
    )


async def test_it_steps_off_backwards_at_the_top_of_a_shaft_and_goes_down_again(stage):
    plot = Plot(add_world(stage, RADIUS), "middle")
    plot.fill("stone", range(-1, 2), range(7), [1])
    plot.fill("stone", range(-1, 2), [3], range(-3, 1))
    plot.fill("ladder", [0], range(4), [0], facing=(0, -1))
    player = await plot.add_player(stage, 0, 0, -1)
    await plot.steer(stage, player, (0, 4, 1), steps=130)
    await plot.steer(stage, player, (0, 4, -2))
    await ticks(stage, 10)
    assert player.is_on_floor() and plot.height(player.global_position) == pytest.approx(4, abs=0.03)
    await plot.steer(stage, player, (0, 4, 1), steps=60)
    moments = await record(stage, player, 100, Vector2.ZERO)
    assert plot.biggest_jolt(moments) < 0.1 and plot.height(player.global_position) < 0.05


async def test_a_camera_keeps_out_of_boxes_and_uses_the_rest_of_their_cells(stage):
    plot = Plot(add_world(stage, RADIUS), "edge")
    camera, target = await add_camera(stage, offset=(0, 0.75, 0))
    up = plot.feet(0, 0, 0).direction_to(plot.center(0, 0, 0))

    async def look():
        target.global_position = plot.feet(0, 1, 0)
        camera.snap()
        await stage.frames(3)
        return distance_of(camera)

    free, around = await look(), range(-7, 8)
    start = camera.global_position
    for name in "carpet", "torch", "slab":
        plot.fill("stone", around, [0], around)
        plot.fill(name, around, [1], around)
        assert await look() == pytest.approx(free, abs=0.02), name
        assert camera.global_position.distance_to(start) < 0.1, name
    ring = [(x, z) for x in range(-2, 3) for z in range(-2, 3) if max(abs(x), abs(z)) == 2]
    for x, z in ring:
        plot.fill("pane", [x], range(1, 6), [z])
    assert 1.2 < await look() < 2.9
    assert not plot.planet.raycast(
        camera.global_position, target.global_position + up - camera.global_position, 1.0
    )
