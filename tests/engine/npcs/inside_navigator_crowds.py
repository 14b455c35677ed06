"""Crowds of navigators with real bodies. Run with -s to see the figures, and set NPC_SEEDS for other runs."""

import math
import os
from functools import partial

import numpy as np

from addons.blocky_planet.nodes.cover_map import CoverMap
from godot import Basis, CharacterBody3D, Transform3D, Vector3
from scenes.skirmish import ruins

from ..cover.levels import bake_navigation
from ..inside_recipes import recipe
from .navigators import add_walker, finish, flat, globe, point, set_blocks, yard

SEEDS = [int(it) for it in os.environ.get("NPC_SEEDS", "1").split(",")]


async def cross(site, name, starts, goals):
    """Takes global points, and returns how many arrive."""
    npcs, arrived = [], set()

    def note_arrival(npc, goal):
        if npc.get_parent().global_position.distance_to(goal) < 0.6:
            arrived.add(npc)

    for start, goal in zip(starts, goals, strict=True):
        x, y, z = site.frame.affine_inverse() * start
        npcs.append(add_walker(site, x, z, y=y + 0.05, target_position=goal))
        npcs[-1].target_reached.connect(partial(note_arrival, npcs[-1], goal))
    seconds = await finish(site, *npcs, seconds=90)
    searches = npcs[0].runtime._system.steering.search_count
    print(f"{name}: {len(arrived)} of {len(npcs)} arrived in {seconds:.1f} s, with {searches} searches")
    for npc in set(npcs) - arrived:
        print(f"  {npc.runtime.order.outcome.name}, {npc.distance_to_target():.2f} m short")
    return len(arrived)


def places_round(site, center, radii, random):
    """A hundred places on a ring, between which there are walks both ways, and those across from them."""
    ground, space = site.map.ground, site.map.global_from_source
    middle, up = (
        space.affine_inverse() * center,
        np.array(tuple((space.affine_inverse() * center).normalized())),
    )
    places = ground.standing_places(tuple(middle), radii[1] + 8, 1.0)
    offsets = places - tuple(middle)
    reaches = np.linalg.norm(offsets - np.outer(offsets @ up, up), axis=1)
    hub = tuple(places[np.linalg.norm(offsets, axis=1).argmin()].tolist())
    places = places[(radii[0] < reaches) & (reaches < radii[1])]
    places = random.permutation(places[ground.path_distances(hub, places, 4 * radii[1]) < math.inf])
    chosen = []
    for place in places:
        if len(chosen) < 100 and all(math.dist(place, it) > 0.9 for it in chosen):
            chosen += [place] * (ground.path(tuple(place.tolist()), hub) is not None)
    assert len(chosen) == 100
    starts = [space * Vector3(*it.tolist()) for it in chosen]
    local = site.frame.affine_inverse()
    starts.sort(key=lambda it: math.atan2((local * it).x, (local * it).z))
    return starts, starts[50:] + starts[:50]


async def test_a_hundred_cross_wild_ground(stage):
    for seed in SEEDS:
        site = globe(stage, radius=200, levelled=False, seed=seed)
        site._reach = 26
        await site.finish()
        places = places_round(site, site.frame.origin, (11, 16), np.random.default_rng(seed))
        assert await cross(site, f"wild ground {seed}", *places) >= 97
        site.root.free()


async def test_a_hundred_cross_among_ruins(stage):
    for seed in SEEDS:
        site = globe(stage, radius=200, levelled=False, seed=seed)
        planet = site.source
        plot = ruins.site_at(
            planet.core, ruins.find_site(planet.core, np.array(planet.to_core(site.frame.origin)))
        )
        ruins.build(planet.core, plot)
        center = planet.to_global(Vector3(*plot.center.tolist()))
        up = (center - planet.global_position).normalized()
        site.frame = Transform3D(Basis.looking_at(site.frame.basis.z.slide(up), up), center)
        site._reach = 24
        await site.finish()
        places = places_round(site, center, (9, 13), np.random.default_rng(seed))
        assert await cross(site, f"ruins {seed}", *places) >= 97
        site.root.free()


async def two_way_traffic(site, name, length, count):
    """Through a gap in a wall that runs along x from z = 0 back. Every third has a user's own script."""
    script = site.stage.gdscript(recipe("npc-navigation", 1))
    for seed in SEEDS:
        random, npcs = np.random.default_rng(seed), []
        for side, mouth in (1, 0), (-1, 1 - length):
            spots = [(x, mouth + side * z) for x in range(-4, 5) for z in range(2, 7)]
            far = [(x, 1 - length - z) for x, z in spots if abs(z - mouth) > 2]
            for start, goal in zip(
                random.permutation(spots)[:count].tolist(), random.permutation(far).tolist(), strict=False
            ):
                body = None if len(npcs) % 3 else CharacterBody3D()
                body and body.set_script(script)
                npcs.append(add_walker(site, *start, body, target_position=point(site, *goal)))
        seconds = await finish(site, *npcs, seconds=90)
        print(
            f"{name} {seed}: {sum(it.is_target_reached() for it in npcs)} of {len(npcs)} in {seconds:.1f} s"
        )
        assert all(it.is_target_reached() for it in npcs)
        for npc in npcs:
            npc.get_parent().free()


async def test_two_way_traffic_through_a_doorway_and_a_corridor_on_a_planet(stage):
    site = yard(stage)
    set_blocks(site, (-7, 7), (0, 3), (-15, 9))
    set_blocks(site, (-6, 6), (0, 3), (-14, 8), "air")
    await site.finish()
    for name, length, count in ("planet doorway", 1, 8), ("planet corridor", 6, 3):
        set_blocks(site, (-6, 6), (0, 3), (1 - length, 0))
        set_blocks(site, (0, 0), (0, 1), (1 - length, 0), "air")
        await two_way_traffic(site, name, length, count)


async def test_two_way_traffic_through_a_doorway_on_a_level(stage):
    site = flat(stage)
    for side in -1, 1:
        site.build((19.5, 3, 1), (side * 10.25, 1.5, 0))
    bake_navigation(site.source, agent_radius=0.25)
    site.map = stage.add(CoverMap(), site.root, source=site.source)
    await two_way_traffic(site, "level doorway", 1, 8)
