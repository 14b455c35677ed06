"""Obstacles to turn, and how to tell whether two of them have the same points."""

import numpy as np

# Each is boxes, as (size, x, z), or a round pillar's radius.
OBSTACLES = {
    "4 m wall": [((4, 2.5, 0.4), 0, 0)],
    "thin wall": [((6, 2.5, 0.1), 0, 0)],
    "thick low wall": [((7.3, 1.1, 1), 0, 0)],
    "short wall": [((1.5, 2, 0.3), 0, 0)],
    "wall in two parts": [((3, 2.5, 0.5), -1.52, 0), ((3, 2.5, 0.5), 1.52, 0)],
    "crate": [((1, 1, 1), 0, 0)],
    "large crate": [((2, 1.2, 2.5), 0, 0)],
    "L": [((5, 2.5, 0.4), 0, -1.5), ((0.4, 2.5, 3.4), -2.3, 0)],
    "low L": [((4, 1.1, 0.6), 0, -1.7), ((0.6, 1.1, 4), -1.7, 0)],
    "square pillar": [((0.8, 3, 0.8), 0, 0)],
    "round pillar": 0.4,
    "tower": 1.7,
}


def summary(positions, fires, is_round):
    """Positions are in the obstacle's own space. A round one's count only up to a turn about its axis."""
    places = np.array(positions).reshape(-1, 3)[:, [0, 2]]
    if is_round:
        angles = np.arctan2(*places.T)
        to_the_next = ((angles - angles[:, None] - 1e-9) % (2 * np.pi)).min(axis=1)
        places = np.column_stack([np.hypot(*places.T), to_the_next])
    return np.column_stack([places, fires])


def assert_same(found, expected, name, within=0.02):
    assert len(found) == len(expected) >= 2, (name, found, expected)
    gaps = np.linalg.norm(found[:, None] - expected, axis=2)
    assert max(gaps.min(axis=0).max(), gaps.min(axis=1).max()) < within, (name, found, expected)
