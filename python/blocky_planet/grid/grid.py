"""The checked front of the grid's kernels."""

import bisect
import math
import operator
from collections.abc import Iterable
from functools import partial

import numpy as np

from blocky_planet import checks
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import cells, chunks
from blocky_planet.grid.address import BlockAddress, Direction
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.chunks import CHUNK
from blocky_planet.grid.layout import plan_layout
from blocky_planet.settings import PlanetSettings
from blocky_planet.util.arrays import Floats, Ints, Keys, collect

_SIDE_STEPS = {
    Direction.LEFT: (-1, 0),
    Direction.RIGHT: (1, 0),
    Direction.BACK: (0, 1),
    Direction.FORWARD: (0, -1),
}


class Grid:
    """Where a planet's blocks are, whatever they hold. Positions are in metres from its centre.

    Attributes:
        shell_count: How many shells each sector has.
        ceiling: The radius under which every point is in exactly one block.
    """

    def __init__(self, settings: PlanetSettings) -> None:
        self.layout = plan_layout(settings.radius, settings.projection)
        self.shell_count = self.layout.shell_count
        self._sides = [self.layout.core_side << shell for shell in range(self.shell_count)]
        self._floors = [0, *self._sides[:-1]]
        self.ceiling = self._sides[-1]
        self._floor_array = np.array(self._floors)

    def blocks_per_side(self, shell: int) -> int:
        """How many blocks lie along each side of a sector in this shell."""
        return self._sides[checks.whole_number("shell", shell, 0, self.shell_count - 1)]

    def shell_radii(self, shell: int) -> tuple[int, int]:
        """The radii at which a shell begins and ends."""
        shell = checks.whole_number("shell", shell, 0, self.shell_count - 1)
        return self._floors[shell], self._sides[shell]

    def address_at(self, position: Iterable[float]) -> BlockAddress:
        """The block round a point under the ceiling."""
        point = checks.point("position", position)
        if math.hypot(*point) >= self.ceiling:
            raise BlockyPlanetError(
                f"position is {math.hypot(*point):g} m from the planet's centre, "
                f"but blocks end at its ceiling, {self.ceiling} m"
            )
        return self.address_of(cells.cell_at(self.layout, point))

    def center(self, address: BlockAddress) -> Floats:
        return np.array(cells.cell_center(self.layout, self.cell_of(address)))

    def corners(self, address: BlockAddress) -> Floats:
        """Eight points: the four lower corners in ring order, then those above them."""
        corners = np.empty((8, 3))
        cells.cell_corners(self.layout, self.cell_of(address), corners)
        return corners

    def neighbors(self, address: BlockAddress, direction: Direction) -> list[BlockAddress]:
        """The blocks that share this face: four in the next shell up, none past the ceiling or centre."""
        if not isinstance(direction, Direction):
            raise BlockyPlanetError(f"direction must be a Direction such as Direction.UP, not {direction!r}")
        cell = self.cell_of(address)
        if direction in _SIDE_STEPS:
            return [self.address_of(cells.cell_beside(self.layout, cell, *_SIDE_STEPS[direction]))]
        sector, shell, x, layer, z = cell
        layer += 1 if direction == Direction.UP else -1
        if not 0 <= layer < self.ceiling:
            return []
        if layer < self._floors[shell]:
            return [self.address_of((sector, shell - 1, x // 2, layer, z // 2))]
        if layer < self._sides[shell]:
            return [self.address_of((sector, shell, x, layer, z))]
        return [
            self.address_of((sector, shell + 1, 2 * x + i, layer, 2 * z + j)) for i in (0, 1) for j in (0, 1)
        ]

    def key_of(self, address: BlockAddress) -> int:
        """A number for a block, small enough for JSON to keep it exactly."""
        sector, _, x, layer, z = self.cell_of(address)
        return sector << 48 | layer << 32 | x << 16 | z

    def address_of_key(self, key: int) -> BlockAddress:
        key = checks.whole_number("key", key, 0, (6 << 48) - 1)
        x, layer, z = key >> 16 & 0xFFFF, key >> 32 & 0xFFFF, key & 0xFFFF
        shell = bisect.bisect_right(self._sides, layer)
        if shell == self.shell_count or max(x, z) >= self._sides[shell]:
            raise BlockyPlanetError(f"this planet has no block with the key {key}")
        return self.address_of((key >> 48, shell, x, layer, z))

    # The rest serves the layers above, which work in cells and chunk keys. It is not for users.

    def address_of(self, cell: Cell) -> BlockAddress:
        sector, shell, x, layer, z = cell
        y = layer - self._floors[shell]
        return BlockAddress(
            sector, shell, (x // CHUNK, y // CHUNK, z // CHUNK), (x % CHUNK, y % CHUNK, z % CHUNK)
        )

    def cell_of(self, address: BlockAddress) -> Cell:
        try:
            sector, shell, chunk, block = address
            sector, shell = operator.index(sector), operator.index(shell)
            x, y, z = (
                operator.index(c) * CHUNK + operator.index(b) for c, b in zip(chunk, block, strict=True)
            )
        except (TypeError, ValueError):
            raise BlockyPlanetError(
                f"expected a BlockAddress, such as grid.address_at(position) gives, not {address!r}"
            ) from None
        if 0 <= sector < 6 and 0 <= shell < self.shell_count and 0 <= min(block) <= max(block) < CHUNK:
            layer = self._floors[shell] + y
            if min(x, y, z) >= 0 and max(x, layer, z) < self._sides[shell]:
                return sector, shell, x, layer, z
        raise BlockyPlanetError(f"this planet has no block at {address!r}")

    def chunks_near(self, center: Triple, radius: float, layers: tuple[int, int] | None = None) -> Keys:
        """Sorted keys of the chunks that a ball may reach, or of those in `layers` above and below it."""
        if layers is None:
            distance = min(math.hypot(*center), self.ceiling + radius)
            layers = math.floor(distance - radius), math.floor(distance + radius) + 1
        return collect(partial(chunks.find_chunks_near, self.layout, center, float(radius), layers), 64)

    def chunks_around(self, keys: Keys, boxes: Ints | None = None) -> Keys:
        """Returns the sorted keys of these chunks and their neighbours, or of those near a box in each."""
        if boxes is None:
            boxes = np.tile((0, 0, 0, CHUNK - 1, CHUNK - 1, CHUNK - 1), (len(keys), 1))
        around = np.empty((len(keys), chunks.KEYS_AROUND_BOX), np.int64)
        chunks.find_chunks_around(self.layout, keys, boxes, around)
        return sorted_unique(around.ravel())

    def chunk_floors(self, keys: Keys) -> Ints:
        """Returns the radius at which each chunk begins."""
        floors: Ints = self._floor_array[keys >> 48 & 0xFF] + CHUNK * (keys & chunks.KEY_Y_MASK)
        return floors

    def chunk_boxes(self, keys: Keys) -> tuple[Floats, Floats]:
        """Returns the centre and the half size of each chunk's bounding box."""
        frames = np.empty((len(keys), 9))
        chunks.find_frames(self.layout, keys, frames)
        halves = frames[:, 6:] / 2
        return frames[:, :3] + frames[:, 3:6] + halves, halves

    def chunk_distances(self, keys: Keys, point: Triple, level: float = 1e13) -> Floats:
        """How far each chunk's centre is from a point, not counting any height above radius `level`."""
        distances = np.empty(len(keys))
        chunks.find_distances(self.layout, keys, point, float(level), distances)
        return distances


def sorted_unique(keys: Keys) -> Keys:
    """Returns what np.unique would. That function hashes first, and is many times slower on keys."""
    ordered = np.sort(keys)
    first = np.ones(len(ordered), np.bool_)
    first[1:] = ordered[1:] != ordered[:-1]
    return ordered[first]
