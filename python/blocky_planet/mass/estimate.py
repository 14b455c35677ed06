"""The mass of an untouched planet, from about the same number of columns at any radius."""

import itertools
import math

import numpy as np

from blocky_planet.mass.pulling import pull_of_layers
from blocky_planet.mass.tree import MassTree
from blocky_planet.mass.weighing import find_column_directions
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain import Terrain
from blocky_planet.terrain.column_sampler import cut_caves, plain_rock_top, raise_trees
from blocky_planet.terrain.function import trial_directions
from blocky_planet.util.arrays import Floats

# A pull errs by about a cell's size over the radius, so cells can grow with the planet.
_CELLS_PER_RADIUS = 32
# Columns further apart than this would miss whole tunnels, and take others for vast halls.
_WIDEST_CELL_FOR_CAVES = 4
# Then caves only thin the rock, by a share that short probes find for each zone of depth.
_ZONES, _PROBES, _PROBE_LAYERS = 8, 256, 54
# Bounds the memory for a terrain function of great height.
_SLAB_LAYERS = 128
_COLUMNS_FOR_A_MEDIAN = 1000


def cell_size(radius: int) -> int:
    """The finest detail that matters on a planet, in blocks: a power of two."""
    return 1 << max((radius // _CELLS_PER_RADIUS).bit_length() - 1, 0)


class Estimate:
    """Round layers, each of its usual density, and a tree of all that differs from them."""

    def __init__(self, settings: PlanetSettings, terrain: Terrain) -> None:
        self._terrain, self._cell = terrain, cell_size(settings.radius)
        self._tree = MassTree(terrain.grid, 1, self._cell)
        self._densities = np.zeros(terrain.top + 1)
        self._sees_caves = not terrain.is_custom and self._cell <= _WIDEST_CELL_FOR_CAVES
        bottom = 0 if self._sees_caves else plain_rock_top(terrain)
        self._weigh_plain_rock(bottom)
        slab = max(_SLAB_LAYERS, self._cell)
        for shell in range(terrain.grid.shell_count):
            floor, roof = terrain.grid.shell_radii(shell)
            for start in range(floor, roof, slab):
                if layers := range(max(start, bottom), min(start + slab, roof, terrain.top)):
                    self._weigh_layers(shell, layers)
        volumes = 4 / 3 * math.pi * np.diff(np.arange(terrain.top + 1.0) ** 3)
        self._enclosed = np.concatenate([[0.0], np.cumsum(volumes * self._densities[:-1])])
        self.mass = max(float(self._enclosed[-1]) + self._tree.mass, 0.0)

    def find_pull(self, points: Floats, pulls: Floats) -> int:
        """Fills `pulls` and returns -1, or returns the index of a point that is out of range."""
        refused = pull_of_layers(self._densities, self._enclosed, points, pulls)
        if refused < 0:
            self._tree.add_pull(points, pulls)
        return refused

    def _weigh_layers(self, shell: int, layers: range) -> None:
        terrain = self._terrain
        # Walls line up between shells, so the columns of a lower one are cells of this one.
        coarse = max(shell - (self._cell.bit_length() - 1), 0)
        side = terrain.grid.blocks_per_side(coarse)
        directions = np.empty((6, side, side, 3))
        find_column_directions(terrain.grid.layout, coarse, directions)
        # Veins and trees matter only on the smallest planets, and a larger cell cannot tell their shapes.
        is_fine = self._cell == 1 and not terrain.is_custom
        blocks = terrain.columns(directions.reshape(-1, 3), layers, ores=is_fine)
        if is_fine and layers.stop > terrain.surface_bottom:
            raise_trees(terrain, directions.reshape(-1, 3), layers, blocks)
        blocks = blocks.reshape(6, side, side, len(layers))
        if self._sees_caves:
            cut_caves(terrain, directions, np.full(6, layers.start, np.int64), blocks)
        densities = terrain.library.density.astype(np.float32)[blocks]
        # Any density would do, but the median leaves the least for the tree.
        some = densities.reshape(-1, len(layers))[:: 6 * side**2 // _COLUMNS_FOR_A_MEDIAN | 1]
        usual = np.sort(some, axis=0)[len(some) // 2]
        self._densities[layers.start : layers.stop] = usual
        densities -= usual
        boxes = np.array([(sector, shell, coarse, 0, 0, layers.start) for sector in range(6)], np.int64)
        self._tree.weigh(boxes, densities)

    def _weigh_plain_rock(self, top: int) -> None:
        terrain, density = self._terrain, self._terrain.library.density
        ups = np.array([[0.0, 1.0, 0.0]]) if terrain.is_layered else trial_directions(_PROBES)
        self._densities[:top] = density[terrain.columns(ups, range(top))].mean(axis=0)
        if terrain.is_custom or not top:
            return
        random = np.random.RandomState(0)  # Unlike numpy's newer generators, it never changes.
        for low, high in itertools.pairwise(top * zone // _ZONES for zone in range(_ZONES + 1)):
            depth = min(high - low, _PROBE_LAYERS)
            floors = random.randint(low, high - depth + 1, _PROBES, np.int64)
            directions = random.normal(size=(_PROBES, 1, 1, 3))
            directions /= np.linalg.norm(directions, axis=-1, keepdims=True)
            blocks = np.full((_PROBES, 1, 1, depth), terrain.core_block, np.uint16)
            cut_caves(terrain, directions, floors, blocks)
            self._densities[low:high] *= np.count_nonzero(blocks) / blocks.size
