"""A slow, direct sum over every block of a planet. It shares no code with blocky_planet.mass."""

import itertools

import numpy as np

from blocky_planet.grid.sectors import AXES

_NEAR = 3.0


def _pieces(planet, sectors, sides, corners, size):
    """The centres and volumes of pieces that start at (x, layer, z) and are `size` blocks a side."""

    def direction(step_x, step_z):
        across = 2 * (corners[:, ::2] + size * np.array([step_x, step_z])) / sides[:, None] - 1
        x, z = (np.tan(across * np.pi / 4) if planet.settings.projection == "equiangular" else across).T
        return np.stack([x, np.ones_like(x), z], axis=1) / np.sqrt(1 + x * x + z * z)[:, None]

    def triangle(a, b, c):
        """Van Oosterom and Strackee's solid angle."""
        return 2 * np.arctan2(abs((a * np.cross(b, c)).sum(1)), 1 + (a * b + b * c + c * a).sum(1))

    a, b, c, d = direction(0, 0), direction(1, 0), direction(1, 1), direction(0, 1)
    low, high = corners[:, 1], corners[:, 1] + size
    ups = np.einsum("na,nab->nb", direction(0.5, 0.5), AXES[sectors])
    return ups * (low + size / 2)[:, None], (triangle(a, b, c) + triangle(a, c, d)) * (high**3 - low**3) / 3


class DirectSum:
    """Each block is a point. Those near to where the pull is asked for are cut into `parts`³ small balls."""

    def __init__(self, planet, parts=4):
        self._parts, found = parts, []
        for sector, shell in itertools.product(range(6), range(planet.grid.shell_count)):
            floor, side = planet.grid.shell_radii(shell)
            layers = min(side, planet.editor.empty_above) - floor
            if layers <= 0:
                continue
            across, up = -(-side // 16), -(-layers // 16)
            x, z, y = np.indices((across, across, up)).reshape(3, -1)
            blocks = planet.store.read(sector << 56 | shell << 48 | x << 32 | z << 16 | y)
            blocks = blocks.reshape(across, across, up, 16, 16, 16).transpose(0, 3, 2, 5, 1, 4)
            blocks = blocks.reshape(across * 16, up * 16, across * 16)[:side, :layers, :side]
            x, y, z = np.nonzero(blocks)
            found.append(
                np.stack(np.broadcast_arrays(sector, side, x, floor + y, z, blocks[x, y, z]), axis=1)
            )
        self._planet, self._rows = planet, np.concatenate(found)
        by_id = [
            0,
            *(planet.library.types[name.partition("[")[0]].density for name in planet.library.names[1:]),
        ]
        self._densities = np.array(by_id)[self._rows[:, 5]]
        self._centers, volumes = _pieces(planet, *self._rows[:, :2].T, self._rows[:, 2:5], 1)
        self._masses = self._densities * volumes
        self.total = self._masses.sum()

    def pull(self, points):
        return np.array([self._pull_at(point) for point in np.asarray(points, float)])

    def _pull_at(self, point):
        parts, offsets = self._parts, self._centers - point
        squares = np.einsum("na,na->n", offsets, offsets)
        near = np.flatnonzero(squares < _NEAR**2)
        squares[near] = np.inf
        far_pull = (self._masses / (squares * np.sqrt(squares))) @ offsets
        rows = np.repeat(self._rows[near], parts**3, axis=0)
        steps = np.tile(np.indices((parts,) * 3).reshape(3, -1).T / parts, (len(near), 1))
        centers, volumes = _pieces(self._planet, *rows[:, :2].T, rows[:, 2:5] + steps, 1 / parts)
        cubes = np.maximum(np.linalg.norm(centers - point, axis=1) ** 3, volumes * 3 / (4 * np.pi))
        return far_pull + (np.repeat(self._densities[near], parts**3) * volumes / cubes) @ (centers - point)
