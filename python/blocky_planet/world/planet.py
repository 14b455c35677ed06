"""A planet: the checked front of the world's kernels."""

import math
import os
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from blocky_planet import checks
from blocky_planet.arrays import Blocks, Floats, Ints, Keys
from blocky_planet.blocks import STANDARD_BLOCKS, BlockType
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import BlockAddress, Grid
from blocky_planet.grid.grid import sorted_unique
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain import TerrainFunction, make_terrain
from blocky_planet.world import brushes, rays
from blocky_planet.world.changes import ChangeFeed
from blocky_planet.world.spawn import dry_directions
from blocky_planet.world.store import ChunkStore
from blocky_planet.world.table import read_block

if TYPE_CHECKING:
    from blocky_planet.structures import Structure

MAX_FILL_RADIUS = 256
_CHUNKS_PER_STROKE = 256


class RayHit(NamedTuple):
    """Where a ray met a block. One that starts inside a block has distance 0, and a normal against itself."""

    address: BlockAddress
    position: Floats
    normal: Floats
    distance: float


class Planet:
    """A world of blocks. Positions are in metres from its centre. Any thread may call any method.

    Attributes:
        settings: What it was made from.
        grid: Where its blocks are.
        block_names: Every block that it can hold, "air" first.
        terrain_top: The radius that no untouched terrain rises above.
    """

    def __init__(
        self,
        settings: PlanetSettings | None = None,
        *,
        blocks: Iterable[BlockType] = (),
        terrain: TerrainFunction | None = None,
    ) -> None:
        if settings is not None and not isinstance(settings, PlanetSettings):
            raise BlockyPlanetError(f"settings must be a PlanetSettings, not {settings!r}")
        self.settings = settings or PlanetSettings()
        self.grid = Grid(self.settings)
        # These four serve the layers above, and are not for users.
        self.library = STANDARD_BLOCKS.extended(blocks)
        self.terrain = make_terrain(self.settings, self.grid, self.library, terrain)
        self.store = ChunkStore(self.grid, self.terrain, len(self.library.names))
        self.changes = ChangeFeed()

        self.block_names = ("air", *self.library.listed_names)
        self.terrain_top = self.terrain.top
        # Rays skip everything above this. It stays a layer clear of all blocks, up to the ceiling.
        self._empty_above = self.terrain_top + 1

    def get_block(self, address: BlockAddress) -> str:
        cell = self.grid.cell_of(address)
        return self.library.names[self.store.run(lambda table: read_block(self.grid.layout, table, cell))]

    def set_block(self, address: BlockAddress, name: str) -> bool:
        """Returns whether that changed the block."""
        layout, cell, block = self.grid.layout, self.grid.cell_of(address), self.library.id_of(name)

        def paint(_keys: Keys, blocks: Blocks, boxes: Ints) -> int:
            return brushes.paint_cell(layout, cell, block, blocks, boxes)

        return self.apply_edit(np.array([brushes.key_of(layout, cell)], np.int64), paint, top=cell[3] + 1) > 0

    def fill_sphere(self, center: Iterable[float], radius: float, name: str) -> int:
        """Sets every block whose centre is in the sphere, and returns how many that changed."""
        ball = checks.point("center", center), checks.number("radius", radius, 0, MAX_FILL_RADIUS)
        block = self.library.id_of(name)

        def paint(keys: Keys, blocks: Blocks, boxes: Ints) -> int:
            return brushes.paint_ball(self.grid.layout, ball, block, keys, blocks, boxes)

        return self.apply_edit(
            self.grid.chunks_near(*ball), paint, top=math.ceil(math.hypot(*ball[0]) + ball[1]) + 1
        )

    def place(
        self, structure: "Structure", address: BlockAddress, turns: int = 0, *, air: bool = False
    ) -> int:
        """Builds a structure with its origin at a block, and returns how many blocks that changed."""
        from blocky_planet.structures import place

        return place(self, structure, address, turns, air=air)

    def copy(self, first: BlockAddress, second: BlockAddress) -> "Structure":
        """The blocks of the box that has these two in opposite corners."""
        from blocky_planet.structures import copy

        return copy(self, first, second)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the planet to one file. If that fails, the file is as it was."""
        from blocky_planet.saves import save_planet

        save_planet(self, path)

    @staticmethod
    def load(
        path: str | os.PathLike[str],
        *,
        blocks: Iterable[BlockType] = (),
        terrain: TerrainFunction | None = None,
    ) -> "Planet":
        from blocky_planet.saves import load_planet

        return load_planet(path, blocks=blocks, terrain=terrain)

    def restore(self, keys: Keys, blocks: Blocks) -> None:
        """Puts saved chunks into a planet that nothing watches yet. Not for users."""
        self.store.write(keys, blocks)
        self._empty_above = self.grid.ceiling

    def raycast(
        self, origin: Iterable[float], direction: Iterable[float], max_distance: float
    ) -> RayHit | None:
        """The first solid block within `max_distance`, which may be infinite. Rays pass through water."""
        return self.trace(origin, direction, max_distance)[0]

    def surface_point(self, direction: Iterable[float]) -> Floats:
        """The top of the highest solid block that way, or the centre if all of them are dug away."""
        up = np.array(checks.unit_vector("direction", direction))
        # Scaling by a power of two is exact, so a direction along a wall stays on it.
        height = float(1 << self.grid.ceiling.bit_length())
        hit = self.raycast(up * height, -up, height - 0.5)
        ground: Floats = up * (self.grid.cell_of(hit.address)[3] + 1 if hit else 0)
        return ground

    def spawn_point(self, direction: Iterable[float]) -> Floats:
        """The middle of the top of a dry block near a direction; `surface_point` if there is no dry land."""
        up = checks.unit_vector("direction", direction)
        sea_level = self.settings.radius
        for candidate in dry_directions(self.terrain, sea_level, up):
            ground = self.surface_point(self.grid.center(self.grid.address_at(candidate * (sea_level + 0.5))))
            radius = round(math.hypot(*ground))
            if sea_level < radius < self.grid.ceiling:
                above = self.grid.address_at(ground * (1 + 0.5 / radius))
                if self.get_block(above) == "air":
                    return ground
        return self.surface_point(up)

    def trace(
        self, origin: Iterable[float], direction: Iterable[float], max_distance: float
    ) -> tuple[RayHit, BlockAddress] | tuple[None, None]:
        """`raycast`, and the block that the ray was in before: the hit one, if there was no other."""
        start: Triple = checks.point("origin", origin)
        heading = checks.unit_vector("direction", direction)
        reach = checks.number("max_distance", max_distance, 0, math.inf)
        batch = rays.new_batch(np.array([start]), np.array([heading]), np.array([reach]))
        top = self._empty_above
        self.store.run(
            lambda table: rays.advance_rays(self.grid.layout, table, self.library.solid, top, batch)
        )
        if batch.states[0] != rays.HIT:
            return None, None
        address, before = map(self.grid.address_of, batch.cells[0].tolist())
        distance = float(batch.distances[0])
        return RayHit(
            address, batch.origins[0] + batch.directions[0] * distance, batch.normals[0], distance
        ), before

    def apply_edit(self, keys: Keys, paint: Callable[[Keys, Blocks, Ints], int], top: int) -> int:
        """Every edit comes through here. It paints copies of chunks, and reports them stale as one."""
        changed = 0
        stale = []
        with self.store.lock:
            for start in range(0, len(keys), _CHUNKS_PER_STROKE):
                stroke = keys[start : start + _CHUNKS_PER_STROKE]
                blocks, boxes = self.store.read(stroke), brushes.empty_boxes(len(stroke))
                changed += paint(stroke, blocks, boxes)
                painted = boxes[:, 3] >= 0
                self.store.write(stroke[painted], blocks[painted])
                stale.append(self.grid.chunks_around(stroke[painted], boxes[painted]))
            if changed:
                self._empty_above = min(max(self._empty_above, top + 1), self.grid.ceiling)
                self.changes.publish(sorted_unique(np.concatenate(stale)))
        return changed
