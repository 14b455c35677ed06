"""Squads against equal NPCs that use cover singly.

Short fights decide too little, so by default it only checks who is kept down.
With BATTLE_SEEDS, such as "5 6", it fights them out and counts the wins.
"""

import os

import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.nodes.npc_gun import NpcGun
from addons.blocky_planet.nodes.npc_squad import NpcSquad
from addons.blocky_planet.nodes.planet_character import PlanetCharacter
from addons.blocky_planet.nodes.radial_gravity import RadialGravity
from godot import Node3D, Vector3
from scenes.skirmish import ruins

from ..cover.levels import made
from .yards import arm, play

SEEDS = [int(seed) for seed in os.environ.get("BATTLE_SEEDS", "").split()]
DAMAGE = float(os.environ.get("BATTLE_DAMAGE", "25"))
SIDE, FIGHTS, APART = 4, 10, 95


class Trooper(PlanetCharacter):
    health = 100.0

    def take_damage(self, amount, shooter):
        self.health -= amount
        self.hits_on_side.append(amount)
        self.behavior.take_hit(shooter)
        if self.health <= 0:
            self.queue_free()


class Fight:
    """The sides start 24 m apart, and each NPC is told of the one opposite."""

    def __init__(self, stage, planet, site, random):
        name, turn = random.integers(2**31), random.uniform(0, 2 * np.pi)
        across, along = np.array([np.cos(turn), np.sin(turn)]), np.array([-np.sin(turn), np.cos(turn)])
        scale, self.sides, self.hits_on = np.linalg.norm(site.right), [], []
        for side, parent in ((1, NpcSquad()), (-1, Node3D())):
            stage.add(parent)
            self.sides.append([])
            self.hits_on.append(hits := [])
            for rank in range(SIDE):
                direction = site.place(*(across * (rank - 1.5) * 3 + along * 12 * side) / scale)
                body = made(Trooper, position=planet.spawn_point(Vector3(*direction.tolist())))
                body.hits_on_side = hits
                body.add_to_group(f"{name} {side}")
                body.add_child(
                    made(NpcGun, seed=int(random.integers(1, 2**29)), damage=DAMAGE, shows_shots=False)
                )
                self.sides[-1].append(arm(stage, body, parent, [f"{name} {-side}"]))
        for one, other in zip(*self.sides, strict=True):
            one.perception.notice(other), other.perception.notice(one)

    def left(self):
        return [sum(map(bool, side)) for side in self.sides]


def sites_on(planet, random):
    """Dry places, out of each other's hearing."""
    core, found = planet.core, []
    for direction in random.normal(size=(400, 3)):
        floor = np.array(core.surface_point(direction))
        if len(found) == FIGHTS or any(np.linalg.norm(floor - it.center) < APART for it in found):
            continue
        site = ruins.site_at(core, floor)
        corners = [core.surface_point(site.place(x, z)) for x in (-12, 0, 12) for z in (-12, 0, 12)]
        heights, is_at_a_fold = (
            np.linalg.norm(corners, axis=1),
            np.sort(np.abs(floor))[1] > 0.62 * planet.radius,
        )
        if heights.min() > planet.radius + 0.5 and np.ptp(heights) < 12 and not is_at_a_fold:
            found.append(site)
    return found


async def fight(stage, seed, seconds, *, among_ruins):
    """Gives the survivors of each fight, and how suppressed each side was, with the squad's first."""
    random = np.random.default_rng([seed, among_ruins])
    planet = stage.add(BlockyPlanet(), seed=seed, radius=320, water_flows=False, far_terrain=False)
    stage.add(RadialGravity(), planet)
    sites = sites_on(planet, random)
    assert len(sites) == FIGHTS
    for site in sites if among_ruins else ():
        ruins.build(planet.core, site)
    cover_map = stage.add(CoverMap(), planet)
    for site in sites:
        cover_map.ensure(Vector3(*site.center.tolist()), 24)
    fights = [Fight(stage, planet, site, random) for site in sites]
    suppression = np.zeros(2)
    for _ in range(seconds):
        await play(stage, 1)
        for it in fights:
            suppression += [
                sum(body.perception.get_suppression() for body in side if body) for side in it.sides
            ]
        if not any(all(it.left()) for it in fights):
            break
    left, hits = (
        np.array([it.left() for it in fights]),
        np.array([list(map(len, it.hits_on)) for it in fights]),
    )
    print(
        "Among ruins:" if among_ruins else "On wild ground:", *(f"{ours}:{theirs}" for ours, theirs in left)
    )
    print(f"The squads won {(left[:, 0] > left[:, 1]).sum()} of {FIGHTS}. Hits taken: {hits.sum(axis=0)}")
    for child in stage.get_children():
        child.free()
    return left, suppression[None]


async def test_a_squad_beats_npcs_that_use_cover_singly(stage):
    results = [
        await fight(stage, seed, 150 if SEEDS else 15, among_ruins=among_ruins)
        for seed in SEEDS or [0]
        for among_ruins in (True, False)
    ]
    left, suppression = map(np.concatenate, zip(*results, strict=True))
    of_squads, of_singles = suppression.sum(axis=0)
    print(f"The single NPCs were {of_singles / of_squads:.2f} times as suppressed as the squads.")
    assert of_singles > 1.15 * of_squads > 0
    assert not SEEDS or (left[:, 0] > left[:, 1]).mean() >= 0.7
