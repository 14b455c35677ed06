"""The walkable surface, surveyed a chunk at a time and kept until the blocks or props there change."""

import math
import threading
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.chunks import CHUNK, KEY_Y_MASK
from blocky_planet.tactics.colliders import PropSet
from blocky_planet.tactics.ground import Edges
from blocky_planet.tactics.walking import floors, obstacles, shape_floors, shape_moves, shapes, wide_bodies
from blocky_planet.tactics.walking.floors import BY_SHAPE, MOVES, Survey
from blocky_planet.tactics.walking.gait import Gait
from blocky_planet.tactics.walking.obstacles import Obstacles
from blocky_planet.tactics.walking.poses import ANY_POSE, NO_POSE
from blocky_planet.tactics.walking.solids import new_room
from blocky_planet.tactics.walking.walls import new_walls
from blocky_planet.util.arrays import Floats, Ints, Keys
from blocky_planet.util.vec3_rows import lengths_of
from blocky_planet.world import World

_Result = TypeVar("_Result")

# The store is locked for one batch at a time.
_BATCH = 8
# About 40 MB. Past that, everything is forgotten, and what is still in use comes back.
_MOST_FLOORS = 500_000
_FLOORS_PER_TILE, _PLACES_PER_FLOOR = 8, 3
_MOST_SPACINGS = 2
_KNOWN_POSES = 2048
# The blocks that a wide body's move and its room to spare span, beyond its radius.
_WIDE_MOVE = 2
# More than any edge is long.
_MARGIN = 2.5
_CUBE, _MOST_GATHERED = 5.0, 128
# After more or larger changes of props than these, it is quicker to start the graph afresh.
_MOST_BOXES, _LARGEST_BOX = 64, 64.0


@dataclass
class Tile:
    """One chunk's floors. `box` holds every prop that could matter to them."""

    survey: Survey
    poses: Ints | None = None
    """As `find_poses` gives them. Only a wide body has any, and one near shapes."""
    places: dict[float, Floats] = field(default_factory=dict)
    """The standing places, for the spacings that were last asked for."""
    box: Floats | None = None
    obstacles: Obstacles | None = None
    edges_by_props: Edges | None = None

    @property
    def size(self) -> int:
        """Its memory, counted in floors."""
        own = len(self.survey.floors) * (1 if self.poses is None else 2)
        return _FLOORS_PER_TILE + own + sum(map(len, self.places.values())) // _PLACES_PER_FLOOR

    @property
    def all_poses(self) -> Ints:
        return np.full((len(self.survey.floors), MOVES + 1), NO_POSE) if self.poses is None else self.poses


class WalkableSurface:
    """Caches the floors of a planet on which a body of one gait can stand.

    Safe to use from any thread. No lock is held while a chunk is surveyed.
    """

    def __init__(self, planet: World, gait: Gait) -> None:
        self.layout, self.gait = planet.grid.layout, gait
        self.props: PropSet | None = None
        self._bounds = np.empty((0, 2, 3))
        self.grid, self._planet = planet.grid, planet
        self._kinds = floors.block_kinds(planet.library, gait)
        self.shaped_chunks: frozenset[int] = frozenset()
        """Those that have been found to have floors near shapes."""
        # Not only solid blocks: deep water ends a way too.
        self._edits = planet.changes.watch()
        self._lock = threading.Lock()
        self._tiles: dict[int, Tile] = {}
        self._prop_reach = obstacles.reach_of(gait) + gait.lift + max(gait.drop - 2, 0)
        self.size = 0
        self._version = 0
        self._gathered: dict[tuple[object, float], Floats] = {}
        self._dropped: set[int] | None = set()

    @property
    def props_if_any(self) -> PropSet | None:
        return self.props if len(self._bounds) else None

    def set_props(self, props: PropSet | None, changed: Floats | None) -> None:
        """`changed` is boxes outside which the props are as before. Without it, all of them count as new."""
        bounds = np.empty((0, 2, 3)) if props is None else props.bounds()
        with self._lock:
            if changed is None:
                changed = np.concatenate([self._bounds, bounds])
            self.props, self._bounds = props, bounds
            keys = [key for key, tile in self._tiles.items() if len(tile.survey.floors)]
            boxes = np.array([self._box_of(self._tiles[key]) for key in keys]).reshape(-1, 2, 3)
            self._drop(np.array(keys, np.int64)[obstacles.overlap(boxes, changed).any(axis=1)].tolist())
            self._note_near(changed)

    def props_near(self, key: int) -> tuple[PropSet, Floats] | None:
        """The props and the bounds of those that could give a chunk floors or moves, if there are any."""
        with self._lock:
            props, bounds = self.props, self._bounds
        if props is None or not len(bounds):
            return None
        middles, halves = self.grid.chunk_boxes(np.array([key], np.int64))
        halves += self._prop_reach
        near = bounds[obstacles.overlap(np.stack([middles - halves, middles + halves], axis=1), bounds)[0]]
        return (props, near) if len(near) else None

    def is_unchanged(self) -> bool:
        """Whether `take_dropped` would give nothing."""
        return not (self._edits or self._dropped or self._dropped is None)

    def take_dropped(self) -> set[int] | None:
        """The chunks whose tiles went out of date since the last call, or None for all of them."""
        with self._lock:
            self._catch_up()
            dropped, self._dropped = self._dropped, set()
        return dropped

    def tiles(self, keys: list[int]) -> list[Tile]:
        with self._lock:
            self._catch_up()
            found = {key: self._tiles[key] for key in keys if key in self._tiles}
            version = self._version
        if len(found) == len(keys):
            return list(found.values())
        missing = [key for key in keys if key not in found]
        new = dict(zip(missing, self.new_tiles(missing), strict=True))
        self._keep(new, version)
        found |= new
        return [found[key] for key in keys]

    def new_tiles(self, keys: list[int]) -> list[Tile]:
        """Surveys chunks, and keeps nothing of them."""
        with self._lock:
            props, bounds = self.props, self._bounds
        tiles = []
        for first in range(0, len(keys), _BATCH):
            batch = keys[first : first + _BATCH]
            surveys, has_shapes = self._survey(batch)
            for key, survey in zip(batch, surveys, strict=True):
                tiles.append(
                    tile := self._fitted(key, survey) if self.gait.is_wide or has_shapes else Tile(survey)
                )
                if props is not None and len(bounds) and len(tile.survey.floors):
                    near = bounds[obstacles.overlap(self._box_of(tile)[None], bounds)[0]]
                    if len(near):
                        tile.obstacles = obstacles.find_obstacles(
                            self.layout, self.gait, tile.survey, tile.all_poses, props, near
                        )
        return tiles

    def edges(self, center: Triple, radius: float, box: Floats | None) -> Edges:
        props, tiles = self.props, self._tiles_near(center, radius + _MARGIN, box).values()
        plain = [_floors_of(tile, by_props=None if props is None else False) for tile in tiles]
        parts = [self._block_edges(*_joined(plain), center, radius)]
        for tile in tiles:
            if props is not None and tile.obstacles and tile.obstacles.touched.any():
                starts, ends = tile.edges_by_props = tile.edges_by_props or self._edges_by_props(tile, props)
                near = lengths_of(starts - center) <= radius + lengths_of(ends - starts)
                parts.append(Edges(starts[near], ends[near]))
        return _all_of(parts)

    def standing_places(self, center: Triple, radius: float, spacing: float) -> Floats:
        cube = math.floor(center[0] / _CUBE), math.floor(center[1] / _CUBE), math.floor(center[2] / _CUBE)
        if radius > _CUBE or self._edits or (gathered := self._gathered.get((cube, spacing))) is None:
            gathered = self._gather(center, radius, spacing, cube)
        found = np.empty_like(gathered)
        return found[: shapes.copy_within(gathered, center, radius, found)]

    def _gather(self, center: Triple, radius: float, spacing: float, cube: tuple[int, int, int]) -> Floats:
        """NPCs glance round all the time, so the places for small balls are kept by their centre's cube."""
        if is_small := radius <= _CUBE:
            x, y, z = ((index + 0.5) * _CUBE for index in cube)
            center, radius = (x, y, z), _CUBE * (1 + math.sqrt(3) / 2)
        with self._lock:
            self._catch_up()
            version = self._version
        parts = [
            places
            if (places := tile.places.get(spacing)) is not None
            else self._places_on(key, tile, spacing)
            for key, tile in self._tiles_near(center, radius).items()
        ]
        gathered: Floats = np.concatenate([np.empty((0, 3)), *parts])
        if is_small:
            gathered = gathered[: shapes.copy_within(gathered, center, radius, gathered)].copy()
            with self._lock:
                if version == self._version:
                    kept = self._gathered if len(self._gathered) < _MOST_GATHERED else {}
                    self._gathered = kept | {(cube, spacing): gathered}
        return gathered

    def with_walls(self, kernel: Callable[..., _Result], *arguments: Any, reads: bool = False) -> _Result:
        """Calls a kernel with the planet's `Walls`. With `reads`, it may read blocks for any body."""
        store, layout, kinds, gait = self._planet.store, self.layout, self._kinds, self.gait
        if gait.is_wide or reads:
            return store.run(lambda table: kernel(new_walls(layout, table, kinds, gait), *arguments))
        # No block is read for a narrow body, so a long path does not hold up the store.
        return kernel(store.run(lambda table: new_walls(layout, table, kinds, gait)), *arguments)

    def _tiles_near(self, center: Triple, radius: float, box: Floats | None = None) -> dict[int, Tile]:
        height = math.hypot(*center)
        layers = (
            math.floor(height - radius),
            min(math.floor(height + radius), self._planet.editor.empty_above) + 1,
        )
        near = self._planet.grid.chunks_near(center, radius, layers)
        if box is not None:
            middles, halves = self._planet.grid.chunk_boxes(near)
            near = near[((middles + halves >= box[0]) & (middles - halves <= box[1])).all(axis=1)]
        keys = near.tolist()
        return {
            key: tile for key, tile in zip(keys, self.tiles(keys), strict=True) if len(tile.survey.floors)
        }

    def _places_on(self, key: int, tile: Tile, spacing: float) -> Floats:
        cells, sides, _ = tile.survey
        places = np.empty((len(cells) * (int(1 / spacing) + 1) ** 2, 3))
        by_shapes = np.empty((0, 3))
        if key in self.shaped_chunks:
            near = sides & BY_SHAPE != 0
            arguments = new_room(), cells[near], sides[near], spacing, places
            by_shapes = places[: self.with_walls(shape_floors.find_places, *arguments, reads=True)].copy()
            cells, sides = cells[~near], sides[~near]
        if self.gait.is_wide:
            count = self.with_walls(wide_bodies.find_places, cells, spacing, places)
        else:
            count = shapes.find_places(self.layout, cells, sides, self.gait.radius, spacing, places)
        places, props = np.concatenate([places[:count], by_shapes]), self.props
        if props is not None and tile.obstacles is not None:
            places = places[~obstacles.obstructed(props, places, self.gait.body)]
        with self._lock:
            if self._tiles.get(key) is tile:
                self.size -= tile.size
                tile.places = dict([*tile.places.items(), (spacing, places)][-_MOST_SPACINGS:])
                self._grow(tile.size)
        return places

    def _fitted(self, key: int, survey: Survey) -> Tile:
        """The tile of a wide body, or one near shapes, without the floors that have no room for the body."""
        has_shapes, is_wide = bool((survey.sides & BY_SHAPE).any()), self.gait.is_wide
        if not (has_shapes or is_wide):
            return Tile(survey)
        poses = np.full((len(survey.floors), MOVES + 1), ANY_POSE)
        if is_wide and len(poses):
            known = np.empty((_KNOWN_POSES, 2), np.int64)
            has_shapes |= self.with_walls(wide_bodies.find_poses, survey, known, poses)
        if has_shapes:
            with self._lock:
                self.shaped_chunks |= {key}
            room, known, row = new_room(), np.zeros((_KNOWN_POSES, 2), np.int64), 0
            while row < len(poses):
                row = self.with_walls(shape_moves.refine, room, known, survey, poses, row, reads=True)
        kept = poses[:, MOVES] != NO_POSE
        sides = survey.sides | poses[:, MOVES] & ~ANY_POSE
        return Tile(Survey(survey.floors[kept], sides[kept], survey.moves[kept]), poses[kept])

    def _block_edges(self, cells: Keys, sides: Ints, center: Triple, radius: float) -> Edges:
        starts, ends = np.empty((2, 4 * len(cells), 3))
        count = shapes.find_edges(self.layout, cells, sides, center, radius, starts, ends)
        return Edges(starts[:count], ends[:count])

    def _edges_by_props(self, tile: Tile, props: PropSet) -> Edges:
        cells, sides = _floors_of(tile, by_props=True)
        of_blocks = self._block_edges(cells, sides, (0.0, 0.0, 0.0), math.inf)
        return _all_of(
            [obstacles.outside_props(of_blocks, props), obstacles.outline(self.layout, cells, props)]
        )

    def _survey(self, keys: list[int]) -> tuple[list[Survey], bool]:
        """Also says whether any floor is near a shape."""
        room = len(keys) * floors.MOST_FLOORS_IN_CHUNK
        found = Survey(
            np.empty(room, np.int64), np.empty(room, np.int64), np.empty((room, floors.MOVES), np.int64)
        )
        columns = np.empty((floors.COLUMNS, len(floors.COLUMN_ITEMS)), np.int64)
        stops = np.empty(len(keys), np.int64)
        chunks = np.array(keys, np.int64)
        has_shapes = self._planet.store.run(
            partial(floors.survey_chunks, self.layout, self._kinds, self.gait, chunks, columns, found, stops)
        )
        rows = map(slice, [0, *stops.tolist()], stops.tolist())
        return [
            Survey(found.floors[r].copy(), found.sides[r].copy(), found.moves[r].copy()) for r in rows
        ], has_shapes

    def _box_of(self, tile: Tile) -> Floats:
        if tile.box is None:
            stances = shapes.stances_on(self.layout, tile.survey.floors, tile.all_poses[:, MOVES])
            reach = obstacles.reach_of(self.gait) + self.gait.lift
            tile.box = np.array([stances.min(axis=0) - reach, stances.max(axis=0) + reach])
        return tile.box

    def _note_near(self, changed: Floats) -> None:
        """Props have floors of their own, also in chunks whose tiles are empty or are not kept."""
        radii = lengths_of(changed[:, 1] - changed[:, 0]) / 2 + self._prop_reach
        if self._dropped is None or len(radii) > _MOST_BOXES or (radii > _LARGEST_BOX).any():
            self._dropped = None
            return
        for (x, y, z), radius in zip(changed.mean(axis=1).tolist(), radii.tolist(), strict=True):
            self._dropped.update(self.grid.chunks_near((x, y, z), radius).tolist())

    def _keep(self, tiles: dict[int, Tile], version: int) -> None:
        with self._lock:
            if version != self._version:  # Something changed during the survey, perhaps here.
                self._drop(list(tiles))
                return
            new = {key: tile for key, tile in tiles.items() if key not in self._tiles}
            self._tiles.update(new)
            self._grow(sum(tile.size for tile in new.values()))

    def _grow(self, size: int) -> None:
        self.size += size
        if self.size > _MOST_FLOORS:
            self._tiles, self.size, self._dropped = {}, 0, None

    def _catch_up(self) -> None:
        if not self._edits:
            return
        # Edits name the chunks within a block of them, but a floor depends on blocks farther up and down.
        keys = self._edits.take()
        left = self._blocks_left(keys)
        if self.gait.is_wide:  # Farther to each side too.
            spreads = np.ones(len(keys), np.bool_)
        else:
            spreads = (keys & KEY_Y_MASK == 0) | (left[:, 1] <= CHUNK)
        inside = keys[~spreads]
        stale = np.concatenate([keys, self._chunks_around(keys[spreads]), inside - 1, inside + 1])
        if self.shaped_chunks:  # A move there depends on the blocks round the floor that it leads to.
            around = self.shaped_chunks.intersection(self._chunks_around(keys).tolist())
            stale = np.concatenate([stale, np.fromiter(around, np.int64)])
        gait = self.gait
        reach = max(gait.drop + 1, gait.step + gait.lift + gait.headroom + 2 * gait.bank)
        across = math.ceil(2 * gait.radius) + _WIDE_MOVE if gait.is_wide else 0
        for _ in range(2):
            # A chunk at the end of a shell may be too thin to keep an edit from the one beyond it.
            sizes = np.minimum(self._blocks_left(stale), CHUNK)
            thin = (sizes < (across, reach - 1, across)).any(axis=1) & (sizes > 0).all(axis=1)
            if thin.any():
                stale = np.union1d(stale, self._chunks_around(stale[thin]))
        self._drop(stale.tolist())

    def _blocks_left(self, keys: Keys) -> Ints:
        """From the first cell of each chunk to the end of its shell, along x, y and z."""
        side = self.layout.core_side << (keys >> 48 & 0xFF)
        depth = np.where(side == self.layout.core_side, side, side // 2)
        firsts = np.stack([keys >> 32 & 0xFFFF, keys & KEY_Y_MASK, keys >> 16 & 0xFFFF], axis=1) * CHUNK
        left: Ints = np.stack([side, depth, side], axis=1) - firsts
        return left

    def _chunks_around(self, keys: Keys) -> Keys:
        lasts = np.minimum(self._blocks_left(keys), CHUNK) - 1
        return self._planet.grid.chunks_around(keys, np.hstack([np.zeros_like(lasts), lasts]))

    def _drop(self, keys: list[int]) -> None:
        self._version, self._gathered = self._version + 1, {}
        for key in keys:
            if tile := self._tiles.pop(key, None):
                self.size -= tile.size
        if self._dropped is not None:
            self._dropped.update(keys)


def _floors_of(tile: Tile, *, by_props: bool | None) -> tuple[Keys, Ints]:
    """Returns the floors that props touch if `by_props` is True, the others if False, and all if None."""
    cells, sides, _ = tile.survey
    if by_props is None or tile.obstacles is None:
        return cells, sides
    chosen = tile.obstacles.touched == by_props
    return cells[chosen], sides[chosen]


def _joined(parts: list[tuple[Keys, Ints]]) -> tuple[Keys, Ints]:
    nothing = np.empty(0, np.int64)
    cells, sides = zip((nothing, nothing), *parts, strict=True)
    return np.concatenate(cells), np.concatenate(sides)


def _all_of(parts: list[Edges]) -> Edges:
    starts, ends = zip(*parts, strict=True)
    return Edges(np.concatenate(starts), np.concatenate(ends))
