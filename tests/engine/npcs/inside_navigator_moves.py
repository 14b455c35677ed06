"""How navigators get over the ground, with every kind of body."""

from collections import Counter

import pytest

from addons.blocky_planet.resources.npc_profile import NpcProfile
from godot import Basis, CharacterBody3D, NavigationLink3D, Node3D, RigidBody3D, Transform3D, Vector3

from ..character.props import heard
from ..cover.levels import add_box, at, made
from ..inside_recipes import recipe
from .navigators import add_walker, finish, flat, globe, miss, place_of, play, point, set_blocks, yard

BARE = """
extends Node3D
func _physics_process(delta: float) -> void:
	global_position += $NpcNavigator.get_desired_velocity() * delta
"""
RIGID = """
extends RigidBody3D
func _physics_process(_delta: float) -> void:
	apply_central_force(($NpcNavigator.get_desired_velocity() - linear_velocity).slide(Vector3.UP) * 40.0)
"""


def scripted(stage, kind, source, **properties):
    body = made(kind, **properties)
    body.set_script(stage.gdscript(source))
    return body


async def test_every_kind_of_body_climbs_and_drops_on_a_planet(stage):
    site = yard(stage)
    for step in range(3):
        set_blocks(site, (-9, 9), (0, step), (-2 * step - 1, -2 * step))
    set_blocks(site, (-10, -10), (0, 5), (-12, 5))
    set_blocks(site, (10, 10), (0, 5), (-12, 5))
    set_blocks(site, (-10, 10), (0, 5), (5, 5))
    await site.finish()
    own = scripted(stage, CharacterBody3D, recipe("npc-navigation", 1))
    npcs = [add_walker(site, x, 3, body) for x, body in [(-6, None), (-3, None), (0, None), (3, own)]]
    npcs.append(add_walker(site, 6, 3, scripted(stage, Node3D, BARE)))
    npcs[1].crouching, npcs[2].get_parent().step_height = True, 0.0
    npcs[2].profile = NpcProfile()
    jumps, tops = [heard(it.get_parent().jumped) for it in npcs[:3]], [0.0] * 5
    for index, npc in enumerate(npcs):
        npc.target_position = point(site, 3 * index - 6, -9)

    def have_finished():
        tops[:] = [max(top, place_of(site, npc).y) for top, npc in zip(tops, npcs, strict=True)]
        return all(npc.is_navigation_finished() for npc in npcs)

    assert await play(site, 15, have_finished) < 8
    await play(site, 0.2)
    for index, npc in enumerate(npcs):
        assert npc.is_target_reached() and miss(site, npc, 3 * index - 6, -9) < 0.02, index
        assert tops[index] > 2.8 and abs(place_of(site, npc).y) < 0.3, index
    assert list(map(len, jumps)) == [0, 0, 3] and npcs[1].get_parent().is_crouched()


async def test_other_bodies_arrive_without_overshooting_on_a_level(stage):
    site = flat(stage)
    site.build((12, 3, 1), (0, 1.5, 0))
    await site.finish()
    bodies = [
        scripted(stage, CharacterBody3D, recipe("npc-navigation", 1)),
        scripted(stage, RigidBody3D, RIGID, lock_rotation=True, can_sleep=False),
        scripted(stage, Node3D, BARE),
    ]
    npcs, farthest = (
        [add_walker(site, 3 * index - 3, 4, it, max_speed=6.0) for index, it in enumerate(bodies)],
        [],
    )
    for index, npc in enumerate(npcs):
        npc.target_position = Vector3(3 * index - 3, 0, -8)
    await play(
        site,
        10,
        lambda: (
            farthest.extend(it.position.z for it in bodies) or all(it.is_navigation_finished() for it in npcs)
        ),
    )
    assert min(farthest) > -8.03
    assert all(
        it.is_target_reached() and miss(site, it, 3 * index - 3, -8) < 0.05 for index, it in enumerate(npcs)
    )


async def test_it_crouches_through_a_gap_and_swims_a_moat(stage):
    site = yard(stage)
    set_blocks(site, (-3, 3), (0, 4), (-14, 5))
    set_blocks(site, (-2, 2), (0, 4), (-13, 4), "air")
    set_blocks(site, (-2, 2), (0, 4), (-1, 0))
    set_blocks(site, (1, 1), (0, 0), (-1, 0), "air")
    set_blocks(site, (-2, 2), (-3, -1), (-9, -4), "water")
    await site.finish()
    npc, seen = add_walker(site, -1, 3, target_position=point(site, 0, -12)), set()
    body = npc.get_parent()
    await play(
        site, 20, lambda: seen.add((body.is_crouched(), body.is_swimming())) or npc.is_navigation_finished()
    )
    assert npc.is_target_reached() and seen == {(False, False), (True, False), (False, True)}
    npc.profile = made(NpcProfile, can_swim=False)
    npc.target_position = point(site, -1, 3)
    await finish(site, npc)
    assert not npc.is_target_reachable() and miss(site, npc, -1, -10) < 1.1


async def test_it_replans_waits_at_the_nearest_approach_and_tries_again(stage):
    site = yard(stage)
    await site.finish()
    npc = add_walker(site, 0, 8, target_position=point(site, 0, -6))
    finished, stuck = heard(npc.navigation_finished), heard(npc.stuck)
    await play(site, 3, lambda: place_of(site, npc).z < 7)
    set_blocks(site, (-2, 2), (0, 2), (-8, -4))
    set_blocks(site, (-1, 1), (0, 2), (-7, -5), "air")
    set_blocks(site, (-3, 3), (0, 2), (2, 2))
    await finish(site, npc, seconds=60)
    assert not (npc.is_target_reached() or npc.is_target_reachable() or stuck)
    assert place_of(site, npc).distance_to(Vector3(0, 0, -6)) < 3.1
    set_blocks(site, (0, 0), (0, 1), (-8, -8), "air")
    await play(site, 15, lambda: len(finished) == 2)
    assert npc.is_target_reached() and miss(site, npc, 0, -6) < 0.02


async def test_a_wave_digs_through_to_one_who_is_walled_in(stage):
    site = yard(stage)
    set_blocks(site, (-2, 2), (0, 3), (-2, 2))
    set_blocks(site, (-1, 1), (0, 2), (-1, 1), "air")
    await site.finish()
    player, digger = add_walker(site, 0, 0, holds_position=True).get_parent(), made(NpcProfile, dig_cost=1.0)
    first = add_walker(site, 0, 4, profile=digger, target=player)
    dug, struck, edits = heard(first.block_dug), heard(first.block_struck), heard(site.source.blocks_changed)
    await play(site, 10, lambda: struck)
    assert await play(site, 3, lambda: dug) == pytest.approx(1.25, abs=0.1)
    assert dug[0][1] == "stone" and site.source.get_block(dug[0][0]) == "air" and len(edits) == 1
    await finish(site, first)
    assert first.is_target_reached() and first.distance_to_target() < 1.1
    first.get_parent().free()
    assert all(site.source.undo() for _ in dug) and site.source.get_block(dug[0][0]) == "stone"

    wave = [add_walker(site, x, 6, profile=digger, target=player) for x in range(-4, 4)]
    blows = [heard(it.block_struck) for it in wave]
    await play(site, 20, lambda: any(it.is_target_reached() for it in wave))
    # Stone takes six blows, of which the last breaks it, whoever gives them.
    counts = Counter(tuple(position) for own in blows for position, _ in own)
    strikers = Counter(block for own in blows for block in {tuple(position) for position, _ in own})
    assert max(counts.values()) == 5 and max(strikers.values()) > 1
    await finish(site, *wave, seconds=30)
    assert max(it.distance_to_target() for it in wave) < 5


async def test_it_leaps_a_link_and_says_when_it_is_stuck(stage):
    site = flat(stage)
    for x in -4.75, 4.75:
        site.build((8, 3, 6), (x, 1.5, 0))
    stage.add(
        NavigationLink3D(), site.source, start_position=Vector3(-1.4, 3, 0), end_position=Vector3(1.4, 3, 0)
    )
    await site.finish()
    npc = add_walker(site, -6, 2, y=3.05, target_position=Vector3(6, 3, -2))
    links, stuck, finished = heard(npc.link_reached), heard(npc.stuck), heard(npc.navigation_finished)
    await finish(site, npc)
    assert npc.is_target_reached() and len(links) == 1 and links[0][1].distance_to(Vector3(1.4, 3, 0)) < 0.3

    # The map does not see this layer.
    npc.get_parent().collision_mask = 3
    add_box(site.root, (0.5, 6, 8), at(4, 6, 0), collision_layer=2)
    npc.target_position = Vector3(2, 3, -2)
    assert await play(site, 6, lambda: stuck) > 2.5 and not npc.is_navigation_finished()
    await finish(site, npc, seconds=8)
    assert len(stuck) == 1 and len(finished) == 2 and not npc.is_target_reached()


async def test_a_script_takes_it_up_a_ladder(stage):
    site = flat(stage)
    site.build((6, 6, 6), (0, 3, 0))
    stage.add(
        NavigationLink3D(), site.source, start_position=Vector3(0, 0, 3.7), end_position=Vector3(0, 6, 2.3)
    )
    await site.finish()
    npc = add_walker(site, 4, 8, target_position=Vector3(1, 6, -1))
    npc.link_reached.connect(lambda start, end: npc.get_parent().teleport(end))
    assert await finish(site, npc) < 3.5
    assert npc.is_target_reached() and npc.distance_to_target() < 0.1


async def test_a_goal_moves_with_its_planet(stage):
    site = globe(stage)
    await site.finish()
    planet, local = site.source, site.source.to_local(point(site, 5, -4))
    npc = add_walker(site, 0, 0, scripted(stage, Node3D, BARE), target_position=point(site, 5, -4))
    npc.get_parent().reparent(planet)
    paths = heard(npc.path_changed)
    await play(site, 3, lambda: paths)

    def move_planet():
        planet.transform = Transform3D(Basis(Vector3.RIGHT, 0.01), Vector3(0.1, 0, 0)) * planet.transform
        return npc.is_navigation_finished()

    await play(site, 4, move_planet)
    assert npc.get_parent().position.distance_to(local) < 0.1 and len(paths) == 1
