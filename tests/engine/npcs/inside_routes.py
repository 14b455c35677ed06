"""Real NPCs on the routes that a planet gives them. Set BLOCKY_PLANET_WAVE_SEEDS=5,6 for other planets."""

import math
import os

import numpy as np

from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.resources.npc_profile import NpcProfile
from blocky_planet import Structure
from godot import Basis, Transform3D, Vector3
from scenes.skirmish import ruins

from ..character.props import heard
from ..cover.levels import add_box, at, made
from .navigators import add_walker, finish, globe, miss, place_of, play, point, set_blocks, yard

SEEDS = [int(seed) for seed in os.environ.get("BLOCKY_PLANET_WAVE_SEEDS", "1").split(",")]


async def watch(site, npcs, note, seconds):
    """Plays until all have finished, and returns what `note` says of each body in each frame."""
    notes = []

    def are_finished():
        notes.append([note(npc.get_parent()) for npc in npcs])
        return all(npc.is_navigation_finished() for npc in npcs)

    await play(site, seconds, are_finished)
    assert all(npc.is_target_reached() for npc in npcs)
    return np.array(notes)


async def test_they_swim_a_lake_and_crawl_a_tunnel(stage):
    site = yard(stage)
    set_blocks(site, (-10, -2), (-3, -2), (-15, 15), "water")
    set_blocks(site, (-10, -2), (-1, -1), (-15, 15), "air")
    for z in -16, 16:
        set_blocks(site, (-10, -2), (0, 2), (z, z))
    set_blocks(site, (3, 7), (0, 2), (-16, 16))
    set_blocks(site, (3, 5), (0, 0), (0, 0), "air")
    set_blocks(site, (5, 5), (0, 0), (0, 2), "air")
    set_blocks(site, (5, 7), (0, 0), (2, 2), "air")
    await site.finish()
    npcs = [add_walker(site, -13, z, target_position=point(site, 12, z)) for z in (-4, 0, 4)]
    dry = add_walker(
        site, -14, 9, profile=made(NpcProfile, can_swim=False), target_position=point(site, 0, 9)
    )
    notes = await watch(site, npcs, lambda body: (body.is_swimming(), body.is_crouched()), 45)
    assert (notes.sum(axis=0) > 60).all()
    assert dry.is_navigation_finished() and not dry.is_target_reachable() and miss(site, dry, -11, 9) < 0.5


async def test_they_climb_a_ramp_and_cross_a_plank_over_a_chasm(stage):
    site = yard(stage)
    set_blocks(site, (-3, 3), (-4, -1), (-16, 16), "air")
    set_blocks(site, (4, 14), (0, 1), (-16, 16))
    frame = Transform3D(site.frame.basis.orthonormalized(), site.frame.origin)
    scale, slope = site.frame.basis.x.length(), math.atan2(2, 5)
    plank = add_box(site.root, (10.5 * scale, 0.2, 1.2), frame * at(0.25 * scale, 1.93, 0.3))
    ramp = at(-5 * scale - 2.5, 0.93, 0.3, slope, Vector3.BACK)
    add_box(site.root, (math.hypot(5, 2), 0.2, 2), frame * ramp)
    await site.finish()
    npcs = [add_walker(site, -13, z, target_position=point(site, 10, z, 2)) for z in (-5, 1, 6)]
    heights = await watch(site, npcs, lambda body: (frame.affine_inverse() * body.global_position).y, 30)
    assert heights.min() > -0.6 and all(place_of(site, npc).x > 9 for npc in npcs)
    assert len(site.map.find_path(point(site, -13, 0), point(site, 10, 0, 2))) > 10

    npcs[0].target_position = point(site, -13, -5)
    await play(site, 0.2)
    plank.free()
    await finish(site, npcs[0])
    assert not npcs[0].is_target_reachable() and place_of(site, npcs[0]).y > 1.5


def shut_in(core, feet, how):
    """Returns where the player's feet are then."""
    up = feet / np.linalg.norm(feet)
    depth = 7 if how == "hole" else 0
    names = np.full((5, 7, 5), "stone", object)
    names[1:4, 3:6, 1:4] = "air"
    if how == "pillar":
        names[:, 3:], depth = "air", -6
        names = np.concatenate([names, np.full((5, 6, 5), "air", object)], axis=1)
        names[2, 3:9, 2] = "planks"
    address = core.grid.address_at(feet + up * (0.5 - max(depth, 0)))
    core.place(Structure(names, origin=(2, 3, 2)), address, air=True)
    return core.grid.center(address) + up * (max(-depth, 0) - 0.45)


async def send_wave(stage, seed, how, among_ruins):
    site = globe(stage, radius=160, levelled=False, seed=seed)
    planet, random = site.source, np.random.default_rng(seed)
    core = planet.core
    feet = core.spawn_point(random.normal(size=3))
    if among_ruins:
        ruins.build(core, plot := ruins.site_at(core, ruins.find_site(core, feet)))
        feet = plot.center
    await site.finish()
    places = site.map.ground.standing_places(feet, 28, 2)
    places = places[np.linalg.norm(places - feet, axis=1) > 12]
    places = places[np.isfinite(site.map.ground.path_distances(feet, places, 60))]

    def placed(place):
        position = planet.global_transform * Vector3(*place.tolist())
        return Transform3D(Basis(), position + site.map.up_at(position) * 0.05)

    player = stage.add(PlanetCharacter(), site.root, transform=placed(shut_in(core, feet, how)))
    profile, npcs = made(NpcProfile, dig_cost=4.0), []
    for place in random.choice(places, 8, replace=False):
        npcs.append(add_walker(site, 0, 0, profile=profile, target=player, dig_speed=8.0))
        npcs[-1].get_parent().teleport(placed(place).origin)
    dug = [heard(npc.block_dug) for npc in npcs]
    seconds = await play(site, 60, lambda: any(npc.is_target_reached() for npc in npcs))
    nearest = min(npc.get_parent().global_position.distance_to(player.global_position) for npc in npcs)
    assert nearest < 1.5 and any(dug)
    print(f"seed {seed}, {how}, ruins {among_ruins}: {seconds:.1f} s, {sum(map(len, dug))} blocks")
    site.root.free()


async def test_a_wave_reaches_a_player_who_is_walled_in_on_wild_ground(stage):
    for seed in SEEDS:
        for how in "hut", "hole":
            await send_wave(stage, seed, how, False)


async def test_a_wave_reaches_a_player_who_is_walled_in_among_ruins(stage):
    for seed in SEEDS:
        for how in "hut", "pillar":
            await send_wave(stage, seed, how, True)
