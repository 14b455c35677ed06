"""The kernel that steps characters, judged by the planet's own rays and by closed forms."""

import itertools
import math
import os

import numpy as np
import pytest

from blocky_planet import Planet, PlanetSettings
from blocky_planet.npcs.motion import characters
from blocky_planet.npcs.motion.characters import JUMPED, LANDED, LEAVES, ON_BLOCKS, ON_ITS_OWN, SPLASHED
from blocky_planet.npcs.motion.on_blocks import Site
from blocky_planet.npcs.motion.stepper import BlockStepper
from blocky_planet.world.inside import are_solid

SEEDS = range(int(os.environ.get("BLOCKY_PLANET_MOTION_SEEDS", 2)))
PULL, CENTER = 22.0, np.array([300.0, -20.0, 7.0])
AXES = np.linalg.qr(np.random.default_rng(0).normal(size=(3, 3)))[0]
AXES *= np.sign(np.linalg.det(AXES))
USUAL = {
    **{"walk_speed": 4.5, "run_speed": 8, "crouch_speed": 2.25, "swim_speed": 3, "acceleration": 50},
    **{"air_acceleration": 20, "max_speed": 80, "jump_height": 1.3, "jump_grace": 0.12, "step_height": 1.05},
    **{"crouch_height": 0.95, "radius": 0.25, "height": 1.8, "standing_height": 1.8, "layer": 1, "mask": 1},
    **{"mode": ON_BLOCKS, "site": 0, "can_process": True, "is_solid": True, "is_stirred": True},
}


def unit(vectors):
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-12)


class Walkers:
    """Characters on a planet that is turned and off the origin. Its methods speak the planet's own space."""

    def __init__(self, planet, feet, **columns):
        self.planet, self.rows, self.steps = planet, characters.new_characters(len(feet)), 0
        for name, value in (USUAL | columns).items():
            self.rows[name] = value
        self.rows["position"] = np.array(feet) @ AXES + CENTER
        self.stepper = BlockStepper(planet, tuple(map(tuple, AXES.tolist())))
        radius, ceiling = float(planet.settings.radius), planet.grid.ceiling - 16.0
        self.site = Site(0, tuple(CENTER.tolist()), radius, PULL, False, 16.0, ceiling, np.empty((0, 4)))

    @property
    def feet(self):
        return (self.rows["position"] - CENTER) @ AXES.T

    @property
    def heights(self):
        return np.linalg.norm(self.feet, axis=1)

    def step(self, velocities=None, actions=0, seconds=1 / 60):
        """Returns the events."""
        rows, self.steps = self.rows, self.steps + 1
        if velocities is not None:
            rows["drive_velocity"], rows["actions"] = np.array(velocities) @ AXES, actions
            rows["driven_in"], rows["was_driven"] = self.steps, True
        self.stepper.step(rows, self.site, self.steps, seconds)
        events, rows["events"] = rows["events"].copy(), 0
        return events

    def head_for(self, goals, steps, speed=4.5, actions=0):
        """Returns the heights in each step, and all events together."""
        heights, events = [], 0
        for _ in range(steps):
            ways, up = np.array(goals) - self.feet, unit(self.feet)
            ways -= up * (ways * up).sum(axis=1, keepdims=True)
            pace = np.minimum(np.linalg.norm(ways, axis=1, keepdims=True) * 8, speed)
            events |= self.step(unit(ways) * pace, actions)
            heights.append(self.heights)
        return np.array(heights), events

    def are_in_blocks(self):
        """Tries points just inside each cylinder's rim, from its sole to its crown."""
        up, rows = unit(self.feet), self.rows
        east = unit(np.cross(up, (0.3, 0.5, 0.81)))
        turns = np.linspace(0, math.tau, 12, endpoint=False)[:, None, None]
        rim = (np.cos(turns) * east + np.sin(turns) * np.cross(up, east)) * (rows["radius"] - 0.02)[:, None]
        lifts = np.linspace(0.01, rows["height"] - 0.01, 4)
        points = unit(self.feet + rim)[None] * (self.heights + lifts)[:, None, :, None]
        return are_solid(self.planet, points.reshape(-1, 3)).reshape(-1, len(up)).any(axis=0)

    def least_gap(self):
        gaps = np.linalg.norm(self.feet[:, None] - self.feet, axis=2)
        return gaps[np.triu_indices(len(gaps), 1)].min()


class Yard:
    """A smooth planet, with blocks named by columns right, layers up and columns ahead."""

    def __init__(self, radius=64):
        self.planet = Planet(PlanetSettings(radius=radius), terrain=lambda at: {"stone": at.height < 0})
        self.grid, self.layer = self.planet.grid, radius
        self.origin = self.grid.cell_of(self.grid.address_at((0.1, radius + 0.5, 0.1)))

    def address(self, right, up, ahead):
        sector, shell, x, layer, z = self.origin
        return self.grid.address_of((sector, shell, x + right, layer + up, z - ahead))

    def floor(self, right, up, ahead):
        return unit(self.grid.center(self.address(right, up, ahead))) * (self.layer + up)

    def fill(self, name, rights, ups, aheads):
        for place in itertools.product(rights, ups, aheads):
            self.planet.set_block(self.address(*place), name)


@pytest.mark.parametrize("seed", SEEDS)
def test_nobody_ever_enters_a_block(seed):
    """In rubble over a corner of three sectors, over an edge, and at the top of a shell."""
    dice = np.random.default_rng(seed)
    projection = ("equiangular", "normalized")[seed % 2]
    planet = Planet(
        PlanetSettings(radius=40, projection=projection), terrain=lambda at: {"stone": at.height < 0}
    )
    boundary = next(top for _, top in map(planet.grid.shell_radii, range(9)) if top > 20)
    places = unit(np.array([(1.0, 1, 1), (1, -1, 0.1), (0.1, 0.2, -1)])) * np.array([[40], [40], [boundary]])
    feet = []
    for place in places:
        planet.fill_sphere(place, 7, "air")
        for point in place + dice.normal(size=(130, 3)) * 3.5:
            planet.set_block(planet.grid.address_at(point), "stone")
        feet += list(place + dice.normal(size=(40, 3)) * 2)
    sizes = {"radius": dice.uniform(0.12, 0.45, len(feet)), "mask": 0, "max_speed": 150}
    walkers = Walkers(planet, feet, **sizes)
    walkers.rows = walkers.rows[~walkers.are_in_blocks()]
    count, start, left = len(walkers.rows), walkers.feet, 0
    assert count > 30
    for step in range(400):
        if step % 20 == 0:
            ways = unit(start - walkers.feet) + dice.normal(size=(count, 3))
            velocities = unit(ways) * dice.choice([0.5, 4.5, 8, 30], (count, 1))
            actions = characters.CROUCH * (dice.random(count) < 0.2)
            walkers.rows["jump_asked_ago"][dice.random(count) < 0.3] = 0
            walkers.rows["velocity"] += dice.normal(size=(count, 3)) * 15 * (dice.random((count, 1)) < 0.1)
        leaves = walkers.step(velocities, actions, dice.choice([1 / 120, 1 / 60, 1 / 20])) & LEAVES != 0
        walkers.rows["mode"][leaves] = ON_ITS_OWN
        left += np.count_nonzero(leaves & (walkers.heights < planet.terrain_top + 8) & (walkers.heights > 16))
        assert not (walkers.are_in_blocks() & (walkers.rows["mode"] == ON_BLOCKS)).any(), step
    assert left <= count // 5 and np.median(np.linalg.norm(walkers.feet - start, axis=1)) > 1


def test_no_speed_takes_it_through_a_wall_a_floor_or_a_roof():
    yard, dice = Yard(), np.random.default_rng(1)
    yard.fill("stone", range(-2, 3), range(4, 10), range(-2, 3))
    yard.fill("air", range(-1, 2), range(5, 9), range(-1, 2))
    middle = yard.floor(0, 6, 0)
    walkers = Walkers(yard.planet, [middle] * 40, mask=0, max_speed=450)
    for _ in range(60):
        walkers.rows["velocity"] = unit(dice.normal(size=(40, 3))) * dice.uniform(5, 450, (40, 1))
        assert not (walkers.step() & LEAVES).any()
        assert np.linalg.norm(walkers.feet - middle, axis=1).max() < 2.6 and not walkers.are_in_blocks().any()


@pytest.mark.parametrize("rate", [30, 60, 144])
def test_a_jump_is_as_high_at_any_rate_and_lands_at_the_speed_of_its_fall(rate):
    yard = Yard()
    walkers = Walkers(yard.planet, [yard.floor(0, 0, 0)])
    walkers.step()
    walkers.rows["jump_asked_ago"] = 0
    events, heights = zip(
        *((walkers.step(seconds=1 / rate)[0], walkers.heights[0]) for _ in range(rate)), strict=True
    )
    assert max(heights) - yard.layer == pytest.approx(1.3, abs=0.01) and heights[-1] == pytest.approx(
        yard.layer
    )
    assert [it for it in events if it] == [JUMPED, LANDED]


def test_it_takes_steps_of_one_block_where_it_fits_and_hides_them():
    yard = Yard()
    for up in range(3):
        yard.fill("stone", [0], [up], range(2 + up, 9 - up))
    yard.fill("stone", [3], range(2), [2])
    yard.fill("stone", [6], [0, 2], [2])
    yard.fill("stone", [9], [0], [2])
    walkers = Walkers(
        yard.planet, [yard.floor(x, 0, 0) for x in (0, 3, 6, 9)], step_height=[1.05] * 3 + [0.9]
    )
    goals, shown = [yard.floor(x, 0, 11) for x in (0, 3, 6, 9)], []
    for _ in range(200):
        shown.append(walkers.head_for(goals, 1)[0][0] + walkers.rows["offset"] - yard.layer)
        assert walkers.rows["is_on_floor"].all()
    assert np.max(shown, axis=0) == pytest.approx([3, 0, 0, 0], abs=0.02)
    assert np.abs(np.diff(shown, axis=0)).max() < 0.22 and walkers.feet[0] == pytest.approx(
        goals[0], abs=0.01
    )
    assert (walkers.rows["contacts"] & characters.WALL != 0).tolist() == [False, True, True, True]


def test_crouched_it_fits_under_a_block_and_keeps_from_edges():
    yard = Yard()
    yard.fill("stone", range(-1, 2), [1], range(2, 5))
    yard.fill("stone", range(5, 8), [0], range(3))
    walkers = Walkers(yard.planet, [yard.floor(0, 0, 0), yard.floor(6, 1, 0)])
    heights, _ = walkers.head_for([yard.floor(0, 0, 3), yard.floor(12, 1, 9)], 150, 2.25, characters.CROUCH)
    assert heights[:, 1] == pytest.approx(yard.layer + 1)
    assert np.linalg.norm(walkers.feet[1] - yard.floor(7, 1, 2)) > 0.6, "it slid along to the corner"
    walkers.head_for(walkers.feet, 5)
    assert walkers.rows["height"].tolist() == [0.95, 1.8]
    walkers.head_for([yard.floor(0, 0, 7), yard.floor(12, 0, 9)], 90)
    assert walkers.rows["height"].tolist() == [1.8, 1.8] and walkers.heights == pytest.approx(yard.layer)


def test_it_floats_dives_and_climbs_out():
    yard = Yard()
    yard.fill("air", range(3), [-1], range(5))
    yard.fill("water", range(3), range(-6, -1), range(5))
    walkers = Walkers(yard.planet, [yard.floor(1, 2, 2)])
    heights, events = walkers.head_for(walkers.feet, 240)
    assert heights[-1, 0] == pytest.approx(yard.layer - 1 - 0.72 * 1.8, abs=0.02) and events[0] == SPLASHED
    for _ in range(120):
        walkers.step(unit(walkers.feet) * -3)
    assert walkers.heights[0] == pytest.approx(yard.layer - 6)
    heights, _ = walkers.head_for([yard.floor(1, 0, 7)], 400, 3)
    assert heights[-1, 0] == pytest.approx(yard.layer) and np.diff(heights[:, 0]).max() < 0.1


def test_an_edit_wakes_one_that_rests():
    yard = Yard()
    walkers = Walkers(yard.planet, [yard.floor(0, 0, 0), yard.floor(3, 0, 0)])
    walkers.head_for(walkers.feet, 5)
    walkers.rows["is_unwritten"] = False
    walkers.step()
    assert not walkers.rows["is_unwritten"].any()
    yard.fill("air", [0], range(-3, 0), [0])
    yard.fill("stone", [3], [0], [0])
    assert (walkers.step() & LEAVES != 0).tolist() == [False, True], "the buried one must free itself"
    walkers.rows["mode"][1] = ON_ITS_OWN
    assert walkers.head_for(walkers.feet, 60)[0][-1, 0] == pytest.approx(yard.layer - 3)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_ring_crosses_through_its_middle_and_nobody_overlaps(seed):
    """The first ring is perfectly even, which jams the worst."""
    yard, dice = Yard(), np.random.default_rng(seed)
    turns = np.linspace(0, math.tau, 40, endpoint=False) + bool(seed) * dice.uniform(0, 0.05, 40)
    feet = unit(np.stack([8 * np.cos(turns), np.full(40, 64), 8 * np.sin(turns)], axis=1)) * 64
    walkers, goals = Walkers(yard.planet, feet), feet * (-1, 1, -1)
    for _ in range(600):
        walkers.head_for(goals, 1)
        assert walkers.least_gap() > 0.499
    assert np.linalg.norm(walkers.feet - goals, axis=1).max() < 0.02


def test_layers_decide_who_blocks_whom_and_those_on_one_spot_part():
    yard = Yard()
    feet = [yard.floor(x, 0, z) for x in (0, 4) for z in (0, 2)] + [yard.floor(9, 0, 0)] * 5
    walkers = Walkers(yard.planet, feet, layer=[1, 1, 1, 2] + [1] * 5)
    walkers.rows["mode"][[1, 3]] = ON_ITS_OWN
    walkers.head_for([feet[1], feet[1], feet[3], feet[3], *feet[4:]], 60)
    gaps = np.linalg.norm(walkers.feet[[0, 2]] - walkers.feet[[1, 3]], axis=1)
    assert gaps == pytest.approx([0.5, 0], abs=0.01) and walkers.rows["wall_body"][0] == 1
    walkers.rows = walkers.rows[4:]
    assert walkers.least_gap() > 0.49
