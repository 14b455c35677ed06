"""The blocks of one planet, with the methods that check their arguments and then call the kernels."""

import math
from collections.abc import Iterable, Mapping
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blocky_planet import checks
from blocky_planet.blocks import AIR, BlockType
from blocky_planet.blocks.standard import STANDARD_BLOCKS
from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import BlockAddress, Direction, Grid
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.facing import upright_frame
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain import TerrainSource, make_terrain
from blocky_planet.util.arrays import Flags, Floats, Keys
from blocky_planet.util.vec3 import dot
from blocky_planet.world.block_states import UserState, id_at, state_at
from blocky_planet.world.editing.brushes import locate
from blocky_planet.world.editing.editor import BlockEditor
from blocky_planet.world.editing.history import MAX_HISTORY_BYTES
from blocky_planet.world.editing.shapes import DEFAULT_POWER, Axes, Edit, Paint, Shapes
from blocky_planet.world.raycast import rays
from blocky_planet.world.raycast.many_rays import RayHits, cast_many, checked_rays
from blocky_planet.world.records import Spot, data_of, data_text
from blocky_planet.world.spawn import dry_directions
from blocky_planet.world.storage.pool import CHUNK_BYTES
from blocky_planet.world.storage.store import ChunkStore
from blocky_planet.world.storage.table import read_block

DEFAULT_MEMORY_MB, MIN_MEMORY_MB, MAX_MEMORY_MB = 128, 16, 8192


class RayHit(NamedTuple):
    """Where a ray met a block. One that starts inside a block has distance 0, and a normal against itself."""

    address: BlockAddress
    position: Floats
    normal: Floats
    distance: float


class World:
    """The blocks of a planet. The layers above work on this class, and users make its subclass, `Planet`.

    Positions are in metres from the centre. Any thread may call any method.

    Attributes:
        settings: What it was made from.
        grid: Where its blocks are.
        block_names: Every block that it can hold, "air" first.
        biome_names: The built-in biomes, and then those that its terrain adds.
        terrain_top: The radius that no untouched terrain rises above.
    """

    def __init__(
        self,
        settings: PlanetSettings | None = None,
        *,
        blocks: Iterable[BlockType] = (),
        terrain: TerrainSource | None = None,
    ) -> None:
        if settings is not None and not isinstance(settings, PlanetSettings):
            raise BlockyPlanetError(f"settings must be a PlanetSettings, not {settings!r}")
        self.settings = settings or PlanetSettings()
        self.grid = Grid(self.settings)
        # These serve the layers above, and are not for users.
        self.library = STANDARD_BLOCKS.extended(blocks)
        self.terrain = make_terrain(self.settings, self.grid, self.library, terrain)
        self.store = ChunkStore(self.grid, self.terrain)
        self.shapes = Shapes(self.grid, self.library)
        self.editor = BlockEditor(self.grid, self.library, self.store, self.terrain.top)
        self.changes, self.records = self.editor.changes, self.editor.records

        self.block_names = ("air", *self.library.listed_names)
        self.biome_names = self.terrain.rules.biome_names
        self.terrain_top = self.terrain.top
        self._pickable = self.library.solid | self.library.plant | self.library.shaped
        self.memory_mb = DEFAULT_MEMORY_MB

    @property
    def memory_mb(self) -> float:
        """The cap on its blocks and undo history together, in MiB. Edits that do not fit go to the disk."""
        return self._memory_mb

    @memory_mb.setter
    def memory_mb(self, megabytes: float) -> None:
        megabytes = checks.number("memory_mb", megabytes, MIN_MEMORY_MB, MAX_MEMORY_MB)
        total = int(megabytes * 2**20)
        history = min(total // 2, MAX_HISTORY_BYTES)
        try:
            self.store.set_capacity((total - history) // CHUNK_BYTES)
        except MemoryError:
            raise BlockyPlanetError(
                f"memory_mb is {megabytes:g}, which is more than this computer has"
            ) from None
        self.editor.history.set_limit(history)
        self._memory_mb = megabytes

    def get_block(self, address: BlockAddress) -> str:
        return self.library.plain_name(self.id_at(self.grid.cell_of(address)))

    def get_block_state(self, address: BlockAddress) -> dict[str, Any]:
        """Every state that the block has. `facing` and `axis` are directions."""
        cell = self.grid.cell_of(address)
        return state_at(self.library, self.grid.layout, cell, self.id_at(cell))

    def set_block(self, address: BlockAddress, name: str, state: UserState | None = None) -> bool:
        """Returns whether that changed the block. One of two parts, such as a door, needs room for both."""
        cell = self.grid.cell_of(address)
        return self.set_parts(self.parts_of(cell, id_at(self.library, self.grid.layout, cell, name, state)))

    def set_block_state(self, address: BlockAddress, state: UserState) -> bool:
        """Changes some of a block's states, keeps the others, and returns whether that changed it."""
        return self.set_block(address, self.library.names[self.id_at(self.grid.cell_of(address))], state)

    def get_block_data(self, address: BlockAddress) -> dict[str, Any]:
        """A copy of what the block holds."""
        return data_of(self.records.data_at(self.spot_of(self.lowest_part(self.grid.cell_of(address)))))

    def set_block_data(self, address: BlockAddress, data: Mapping[str, Any]) -> None:
        """Keeps a copy of some JSON with the block, until that becomes another type."""
        cell, text = self.lowest_part(self.grid.cell_of(address)), data_text(data)
        with self.store.lock:
            if text and self.id_at(cell) == AIR:
                raise BlockyPlanetError("air cannot hold data: set a block there first")
            self.records.put_data({self.spot_of(cell): text})

    def fill_sphere(
        self, center: Iterable[float], radius: float, name: str, state: UserState | None = None
    ) -> int:
        """Sets every block whose centre is in the sphere, and returns how many that changed."""
        return self.editor.apply(self.shapes.sphere(center, radius, name, state))

    def fill_box(
        self,
        center: Iterable[float],
        size: Iterable[float],
        name: str,
        axes: Axes | None = None,
        state: UserState | None = None,
    ) -> int:
        """Sets every block whose centre is in a straight box, and returns how many that changed.

        `size` is its width, height and depth, and `axes` their three directions. By default it is upright.
        """
        return self.editor.apply(self.shapes.box(center, size, name, axes, state))

    def blast(self, center: Iterable[float], radius: float, power: float = DEFAULT_POWER) -> int:
        """Removes the blocks that are less tough than a power that falls to nothing at `radius`.

        Returns how many that changed.
        """
        return self.editor.apply(self.shapes.blast(center, radius, power))

    def undo(self) -> bool:
        """Takes back the last edit, and returns whether there was one."""
        return self.editor.replay(undo=True)

    def redo(self) -> bool:
        """Takes back the last undo, and returns whether there was one since the last edit."""
        return self.editor.replay(undo=False)

    def undo_group(self) -> AbstractContextManager[None]:
        """The edits that this thread makes inside the `with` block are undone as one."""
        return self.editor.history.step()

    def raycast(
        self, origin: Iterable[float], direction: Iterable[float], max_distance: float
    ) -> RayHit | None:
        """The first solid block within `max_distance`, which may be infinite. Rays pass through water."""
        return self.trace(origin, direction, max_distance)[0]

    def raycast_many(self, origins: ArrayLike, directions: ArrayLike, max_distances: ArrayLike) -> RayHits:
        """`raycast` for (rays, 3) arrays, and far faster. One origin, direction or distance may serve all."""
        return self.cast(self.library.solid, origins, directions, max_distances)

    def cast(
        self,
        stops: Flags,
        origins: ArrayLike,
        directions: ArrayLike,
        reaches: ArrayLike,
        *,
        as_cubes: bool = False,
    ) -> RayHits:
        """Casts rays for the layers above. `stops` says by block id which blocks stop a ray."""
        checked = checked_rays(origins, directions, reaches)
        return cast_many(
            self.store, self.grid.layout, stops, self.editor.empty_above, checked, as_cubes=as_cubes
        )

    def surface_point(self, direction: Iterable[float]) -> Floats:
        """The top of the highest solid block that way, or the centre if all of them are dug away."""
        up = np.array(checks.unit_vector("direction", direction))
        # Scaling by a power of two is exact, so a direction along a wall stays on it.
        height = float(1 << self.grid.ceiling.bit_length())
        hit = self.raycast(up * height, -up, height - 0.5)
        # Rounded, so that the top of a cube is at a whole radius.
        ground: Floats = up * (round(height - hit.distance, 6) if hit else 0)
        return ground

    def biome_at(self, position: Iterable[float]) -> str:
        """The name of the biome under or over a point. Edits do not change it."""
        point = checks.point("position", position)
        up = np.array(checks.unit_vector("position", point) if any(point) else (0.0, 1.0, 0.0))
        middle = self.grid.center(self.grid.address_at(up * (self.settings.radius + 0.5)))
        return self.biome_names[int(self.terrain.survey(middle[None] / math.hypot(*middle)).biome[0])]

    def spawn_point(self, direction: Iterable[float]) -> Floats:
        """The middle of the top of a dry block near a direction; `surface_point` if there is no dry land."""
        up = checks.unit_vector("direction", direction)
        sea_level = self.settings.radius
        for candidate in dry_directions(self.terrain, sea_level, up):
            ground = self.surface_point(self.grid.center(self.grid.address_at(candidate * (sea_level + 0.5))))
            radius = math.ceil(math.hypot(*ground) - 1e-6)
            if sea_level < radius < self.grid.ceiling:
                above = self.grid.address_at(ground * ((radius + 0.5) / math.hypot(*ground)))
                name = self.get_block(above)
                if name == "air" or self.library.types[name].plant:
                    return ground
        return self.surface_point(up)

    def trace(
        self,
        origin: Iterable[float],
        direction: Iterable[float],
        max_distance: float,
        *,
        plants: bool = False,
    ) -> tuple[RayHit, BlockAddress] | tuple[None, None]:
        """`raycast`, and the block in front of the face that was hit: the hit one, if the ray began in it.

        With `plants`, those and the shapes that are not solid stop the ray too.
        """
        start: Triple = checks.point("origin", origin)
        heading = checks.unit_vector("direction", direction)
        reach = checks.number("max_distance", max_distance, 0, math.inf)
        batch = rays.new_batch(np.array([start]), np.array([heading]), np.array([reach]))
        stops, top = self._pickable if plants else self.library.solid, self.editor.empty_above
        self.store.run(lambda table: rays.advance_rays(self.grid.layout, table, stops, top, batch))
        if batch.states[0] != rays.HIT:
            return None, None
        address, before = map(self.grid.address_of, batch.cells[0].tolist())
        distance = float(batch.distances[0])
        hit = RayHit(address, batch.origins[0] + batch.directions[0] * distance, batch.normals[0], distance)
        is_shape = distance > 0 and self.library.shaped[self.id_at(self.grid.cell_of(address))]
        return hit, self._in_front_of(hit) if is_shape else before

    def apply_edit(
        self,
        keys: Keys,
        paint: Paint,
        top: int,
        cause: str = "fill",
        data: Mapping[Spot, str | None] | None = None,
    ) -> int:
        """An edit of any shape, for the layers above. It puts no block at or above radius `top`.

        `paint` gets some of the keys, sorted, with copies of their chunks, and may get a chunk twice.
        """
        return self.editor.apply(Edit(lambda: keys, paint, top, cause, data))

    def id_at(self, cell: Cell) -> int:
        return self.store.run(lambda table: read_block(self.grid.layout, table, cell))

    def spot_of(self, cell: Cell) -> Spot:
        return locate(self.grid.layout, cell)

    def lowest_part(self, cell: Cell) -> Cell:
        """Of a block in two parts, the lower one has the data and the scene of both."""
        if self.library.state_of(self.id_at(cell)).get("part") != "upper":
            return cell
        below = self.grid.neighbors(self.grid.address_of(cell), Direction.DOWN)
        lower = self.grid.cell_of(below[0]) if below else cell
        return (
            lower if self.library.kinds[self.id_at(lower)] == self.library.kinds[self.id_at(cell)] else cell
        )

    def set_parts(self, ids: Mapping[Cell, int], *, recorded: bool = True) -> bool:
        """A fence that is there already keeps its arms."""
        unjoined = self.library.unjoined
        is_new = any(unjoined[self.id_at(cell)] != unjoined[block] for cell, block in ids.items())
        return is_new and self.editor.apply(self.shapes.blocks(ids), recorded=recorded) > 0

    def parts_of(self, cell: Cell, block: int) -> dict[Cell, int]:
        """The ids that setting a block sets. There are none if its other part has no room."""
        library, state = self.library, self.library.state_of(block)
        if "part" not in state:
            return {cell: block}
        address, name, ids = self.grid.address_of(cell), library.plain_name(block), {}
        lowers = self.grid.neighbors(address, Direction.DOWN) if state["part"] == "upper" else [address]
        for lower in lowers:
            for upper in self.grid.neighbors(lower, Direction.UP):
                ids[self.grid.cell_of(lower)] = library.id_with(name, state | {"part": "lower"})
                ids[self.grid.cell_of(upper)] = library.id_with(name, state | {"part": "upper"})
        for other in ids.keys() - {cell}:
            old = self.id_at(other)
            if (
                library.solid[old]
                and library.variant_of(old).state.get("part")
                != (library.variant_of(ids[other]).state["part"])
            ):
                return {}
        return ids

    def _in_front_of(self, hit: RayHit) -> BlockAddress:
        """A box's face may be inside its cell, so the normal decides. A slope counts as a top."""
        normal, frame = (
            tuple(hit.normal.tolist()),
            upright_frame(self.grid.layout, self.grid.cell_of(hit.address)),
        )
        right, up, back = (dot(normal, axis) for axis in frame)
        shares = -right, right, -1.5 * up, 1.5 * up, back, -back
        found = self.grid.neighbors(hit.address, Direction(shares.index(max(shares)))) or [hit.address]
        return min(found, key=lambda address: math.dist(self.grid.center(address), hit.position))
