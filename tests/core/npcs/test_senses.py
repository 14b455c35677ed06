"""Sight and hearing, against plain geometry."""

import numpy as np
import pytest

from blocky_planet.npcs.roster import Roster
from blocky_planet.npcs.senses.briefs import BRIEF_SIZE, NEWS_SIZE, settle
from blocky_planet.npcs.senses.hearing import NEAR_MISS, NOISE, hear
from blocky_planet.npcs.senses.knowledge import CONTACTS, add_tables
from blocky_planet.npcs.senses.sight import ALL_ROUND, LOOK_SECONDS, due_to_look, look, new_room
from blocky_planet.tactics.colliders import Prop, PropSet, shapes
from blocky_planet.tactics.navmesh import LevelGround

FLOOR = np.array([(-30, 0, -30), (30, 0, -30), (30, 0, 30), (-30, 0, 30)], np.float64)


class Field:
    """Two teams among walls that are higher than anybody."""

    def __init__(self, seed, watchers, enemies, squad_size=1):
        self.random = random = np.random.default_rng(seed)
        self.walls = [(random.uniform(-25, 25, 2), random.uniform(0.5, 4, 2)) for _ in range(14)]
        boxes = (
            shapes.box((2 * half[0], 8, 2 * half[1])) + np.array((x, 0, z)) for (x, z), half in self.walls
        )
        self.ground = LevelGround(
            FLOOR, [range(4)], (0, 1, 0), PropSet(Prop(box, convex=True) for box in boxes)
        )
        roster = Roster()
        minds, contacts = add_tables(roster)
        rows = [roster.add() for _ in range(watchers + enemies)]
        self.watchers, self.enemies = rows[:watchers], rows[watchers:]
        self.tables = self.bodies, self.minds, self.contacts = roster.bodies, minds.rows, contacts.rows
        for row in rows:
            places = random.uniform(-25, 25, (50, 2))
            place = next(
                it
                for it in places
                if not any((np.abs(it - at) < half + 0.5).all() for at, half in self.walls)
            )
            body, angle = self.bodies[row], random.uniform(0, 7)
            body["feet"], body["up"], body["forward"] = (
                (place[0], 0, place[1]),
                (0, 1, 0),
                (np.cos(angle), 0, np.sin(angle)),
            )
            body["is_here"], body["groups"], body["tallest"] = True, 1 + (row in self.enemies), 1.8
        for row in self.watchers:
            mind = self.minds[row]
            mind["is_on"], mind["enemy_groups"], mind["sight_range"], mind["memory"], mind["hearing"] = (
                True,
                2,
                30,
                20,
                1,
            )
            mind["least_cosine"], mind["next_mate"] = (
                np.cos(random.uniform(0.3, 3)),
                row - row % squad_size + (row + 1) % squad_size,
            )

    def watch(self, looks):
        briefs = np.full((len(self.bodies), BRIEF_SIZE), -1.0)
        for now in np.arange(1, 2 * looks + 1) * LOOK_SECONDS * 0.51:
            self.ground.run(look, self.tables, due_to_look(self.minds, now), now, new_room(len(self.bodies)))
            settle(self.tables, briefs, (now, 0.1), np.empty((len(briefs), NEWS_SIZE), np.int64))

    def known_to(self, row):
        return {int(it["who"]) for it in self.contacts[row] if it["who"] >= 0 and it["awareness"] >= 1}

    def could_see(self, row, other, margin):
        """Marches along the line, past walls that are grown by the margin."""
        start, way = (
            self.bodies["feet"][row, ::2],
            (self.bodies["feet"][other] - self.bodies["feet"][row])[::2],
        )
        far = np.linalg.norm(way)
        is_ahead = way @ self.bodies["forward"][row, ::2] >= self.minds["least_cosine"][row] * far
        line = start + way * np.linspace(0, 1, 3000)[:, None]
        is_clear = not any((np.abs(line - at) < half + margin).all(axis=1).any() for at, half in self.walls)
        return far <= 30 and (is_ahead or far < ALL_ROUND) and is_clear


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("squad_size", [1, 3])
def test_a_squad_knows_whom_its_members_can_see_and_nobody_else(seed, squad_size):
    field, count = Field(seed, 60, CONTACTS, squad_size), 0
    field.watch(6)
    for row in field.watchers:
        mates = range(row - row % squad_size, row - row % squad_size + squad_size)
        surely, perhaps = (
            {it for it in field.enemies if any(field.could_see(mate, it, margin) for mate in mates)}
            for margin in (0.02, -0.25)
        )
        assert surely <= field.known_to(row) <= perhaps
        count += len(surely)
    assert count > 20


@pytest.mark.parametrize("seed", range(3))
def test_among_many_enemies_it_comes_to_a_near_one_in_sight(seed):
    field = Field(seed, 12, 60)
    field.watch(30)
    for row in field.watchers:
        distances = np.linalg.norm(field.bodies["feet"] - field.bodies["feet"][row], axis=1)
        if seen := [distances[it] for it in field.enemies if field.could_see(row, it, 0.02)]:
            target = field.minds["target"][row]
            assert (
                target >= 0 and field.could_see(row, target, -0.25) and distances[target] <= min(seen) / 0.48
            )


@pytest.mark.parametrize("seed", range(3))
def test_a_shot_is_heard_in_its_radius_and_suppresses_those_that_it_passes(seed):
    field = Field(seed, 200, 1)
    start, end = field.bodies["feet"][200] + (0, 1.5, 0), field.random.uniform(-25, 25, 3) * (1, 0.04, 1)
    hear(*field.tables, np.array([(start, end, 15.0, 200, True)], NOISE), 1.0)
    line = np.linspace(start, end, 5000)
    for row in field.watchers:
        feet = field.bodies["feet"][row]
        is_missed = np.linalg.norm(line - feet - (0, 1.26, 0), axis=1).min() < NEAR_MISS
        assert (field.minds["suppression"][row] > 0) == is_missed
        assert field.known_to(row) == ({200} if is_missed or np.linalg.norm(feet - start) < 15 else set())
