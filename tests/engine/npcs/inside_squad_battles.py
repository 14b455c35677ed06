"""Squads against equal NPCs that use cover singly. BATTLE_SEED and BATTLE_ROUNDS choose other fights."""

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

SEED, ROUNDS = int(os.environ.get("BATTLE_SEED", "0")), int(os.environ.get("BATTLE_ROUNDS", "1"))
SIDE, FIGHTS, SECONDS, APART = 4, 10, 60, 95


class Trooper(PlanetCharacter):
    health = 100.0

    def take_damage(self, amount, shooter):
        self.health -= amount
        self.behavior.take_hit(shooter)
        if self.health <= 0:
            self.queue_free()


class Fight:
    """The sides start 24 m apart, and each NPC is told of the one opposite."""

    def __init__(self, stage, planet, site, random):
        name, turn = random.integers(2**31), random.uniform(0, 2 * np.pi)
        across, along = np.array([np.cos(turn), np.sin(turn)]), np.array([-np.sin(turn), np.cos(turn)])
        scale, self.sides = np.linalg.norm(site.right), []
        for side, parent in ((1, NpcSquad()), (-1, Node3D())):
            stage.add(parent)
            self.sides.append([])
            for rank in range(SIDE):
                direction = site.place(*(across * (rank - 1.5) * 3 + along * 12 * side) / scale)
                body = made(Trooper, position=planet.spawn_point(Vector3(*direction.tolist())))
                body.add_to_group(f"{name} {side}")
                body.add_child(made(NpcGun, seed=int(random.integers(1, 2**29)), shows_shots=False))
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


async def wins(stage, seed, *, among_ruins):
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
    for _ in range(SECONDS):
        await play(stage, 1)
        if not any(all(fight.left()) for fight in fights):
            break
    left = [fight.left() for fight in fights]
    print(
        "among ruins" if among_ruins else "on wild ground",
        seed,
        *(f"{ours}:{theirs}" for ours, theirs in left),
    )
    for child in stage.get_children():
        child.free()
    return sum(ours > theirs for ours, theirs in left)


async def test_a_squad_beats_npcs_that_use_cover_singly(stage):
    won = {True: 0, False: 0}
    for seed in range(SEED, SEED + ROUNDS):
        for among_ruins in won:
            won[among_ruins] += await wins(stage, seed, among_ruins=among_ruins)
    print(
        f"Of {FIGHTS * ROUNDS} each, the squad won {won[True]} among ruins and {won[False]} on wild ground."
    )
    assert sum(won.values()) >= 0.6 * 2 * FIGHTS * ROUNDS
