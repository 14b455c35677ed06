"""The blocks that two planets have in the same place."""

import numpy as np

from blocky_planet.blocks import AIR
from blocky_planet.grid.cells import cell_at, column_direction
from blocky_planet.grid.chunks import CHUNK_VOLUME, chunk_size, first_cell, index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.impacts.matter import reach_of
from blocky_planet.impacts.poses import Pose, lens_radius
from blocky_planet.jit.decorators import kernel
from blocky_planet.mass.weighing import solid_angle
from blocky_planet.util.arrays import Blocks, Flags, Floats, Keys
from blocky_planet.util.vec3 import dot, load, plus, scaled
from blocky_planet.world import World
from blocky_planet.world.storage.table import ChunkTable, find_row

# From the middle of a chunk to its corners, where blocks are widest.
_CHUNK_REACH = 32.0

_Chunk = tuple[int, Blocks, Flags, Floats]
"""Its key and its blocks, and by block id, what is solid and how dense."""
_Other = tuple[Floats, Floats, Flags, float]
"""Its axes, its centre, what is solid by block id, and its reach."""


class Overlap:
    """The solid blocks of one planet whose centres are in solid blocks of another, at a pose in its frame.

    Find those of both planets before removing either's.

    Attributes:
        mass: Theirs, in kg.
    """

    def __init__(self, planet: World, other: World, pose: Pose) -> None:
        self._planet, self.mass = planet, 0.0
        self._marks: dict[int, np.typing.NDArray[np.uint8]] = {}
        library = planet.library
        theirs = np.ascontiguousarray(pose.axes), np.array(pose.center), other.library.solid, reach_of(other)
        for key in _keys_in_lens(planet, pose.center, reach_of(other)).tolist():
            blocks, marks = planet.store.read(np.array([key], np.int64))[0], np.zeros(CHUNK_VOLUME, np.bool_)
            ours = key, blocks, library.solid, library.density
            self.mass += other.store.run(
                lambda table: _mark(planet.grid.layout, ours, other.grid.layout, table, theirs, marks)  # noqa: B023
            )
            if marks.any():
                self._marks[key] = np.packbits(marks)

    def remove(self) -> int:
        """Returns how many blocks that changed."""
        return self._planet.apply_edit(np.array(list(self._marks), np.int64), self._paint, 0, "impact")

    def _paint(self, keys: Keys, blocks: Blocks) -> None:
        blocks[np.unpackbits([self._marks[key] for key in keys.tolist()], axis=1).view(np.bool_)] = AIR


def _keys_in_lens(planet: World, center: Floats, other_reach: float) -> Keys:
    distance, reach = float(np.linalg.norm(center)), reach_of(planet)
    low, high = max(distance - other_reach, -reach), min(distance + other_reach, reach)
    if low >= high:
        return np.zeros(0, np.int64)
    x, y, z = (center * ((low + high) / 2 / max(distance, 1e-9))).tolist()
    radius = float(np.hypot(lens_radius(distance, reach, other_reach), (high - low) / 2))
    keys = planet.grid.chunks_near((x, y, z), radius, (max(int(low), 0), int(reach)))
    x, y, z = center.tolist()
    return keys[planet.grid.chunk_distances(keys, (x, y, z)) < other_reach + _CHUNK_REACH]


@kernel
def _mark(
    layout: Layout, chunk: _Chunk, other_layout: Layout, table: ChunkTable, other: _Other, marks: Flags
) -> float:
    """Returns the mass of the blocks that it marked."""
    key, blocks, solid, density = chunk
    axes, center, other_solid, reach = other
    sector, shell, first_x, floor, first_z = first_cell(layout, key)
    size_x, size_y, size_z = chunk_size(layout, key)
    mass, last_key, row = 0.0, -1, 0
    for x in range(size_x):
        for z in range(size_z):
            up = column_direction(layout, sector, shell, first_x + x, first_z + z)
            column_mass = 0.0
            for y in range(size_y):
                index, radius = x << 8 | z << 4 | y, floor + y + 0.5
                offset = plus(scaled(up, radius), load(center), -1.0)
                if not solid[blocks[index]] or dot(offset, offset) >= reach * reach:
                    continue
                point = dot(offset, load(axes[0])), dot(offset, load(axes[1])), dot(offset, load(axes[2]))
                cell = cell_at(other_layout, point)
                if key_of_cell(other_layout, cell) != last_key:
                    last_key = key_of_cell(other_layout, cell)
                    row = max(find_row(other_layout, table, last_key), AIR)
                marks[index] = other_solid[table.pool[row, index_of_cell(other_layout, cell)]]
                column_mass += marks[index] * density[blocks[index]] * (radius * radius + 1 / 12)
            if column_mass:
                mass += column_mass * solid_angle(layout, shell, first_x + x, first_z + z)
    return mass
