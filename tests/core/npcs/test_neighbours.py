"""The spatial hash of steering. It needs a kernel of its own, since Python cannot call an inner function."""

import numpy as np

from blocky_planet.jit.decorators import kernel
from blocky_planet.npcs.roster import Roster
from blocky_planet.npcs.steering.agents import AGENT
from blocky_planet.npcs.steering.neighbours import NEIGHBOUR, RANGE, fill_hash, find_neighbours, new_hash


@kernel
def _find(bodies, row, buffers, size, near):
    return find_neighbours(bodies, row, buffers, size, near)


def test_the_hash_finds_the_nearest_bodies():
    random, roster = np.random.default_rng(0), Roster()
    table, near = roster.add_table(AGENT), np.zeros(8, NEIGHBOUR)
    rows = [roster.add() for _ in range(120)]
    bodies, up = roster.bodies[: len(rows)], np.array([0.6, 0.0, 0.8])
    flat, storeys = random.uniform(-14, 14, (len(rows), 2)), random.integers(0, 2, len(rows))
    bodies["feet"] = flat @ [(0, 1, 0), (0.8, 0, -0.6)] + np.outer(storeys, up) * 4 - 1000
    bodies["up"], bodies["radius"], bodies["is_here"] = up, random.uniform(0.2, 0.8, len(rows)), True
    bodies["is_solid"] = random.random(len(rows)) < 0.9
    buffers = tuple(new_hash(len(roster.bodies)))
    size = fill_hash(table.rows, roster.bodies, buffers)
    for row in rows:
        gaps = np.linalg.norm(flat - flat[row], axis=1) - bodies["radius"] - bodies["radius"][row]
        counts = (gaps <= RANGE) & bodies["is_solid"] & (storeys == storeys[row])
        expected = [it for it in gaps.argsort().tolist() if counts[it] and it != row][:8]
        assert near["row"][: _find(roster.bodies, row, buffers, size, near)].tolist() == expected
