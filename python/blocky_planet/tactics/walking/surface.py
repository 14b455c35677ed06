"""The walkable surface, surveyed a chunk at a time and kept until the blocks or props there change."""

import math
import threading
from dataclasses import dataclass
from functools import partial

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.chunks import CHUNK, KEY_Y_MASK
from blocky_planet.tactics.colliders import PropSet
from blocky_planet.tactics.ground import Edges
from blocky_planet.tactics.walking import floors, obstacles, shapes
from blocky_planet.tactics.walking.floors import Survey
from blocky_planet.tactics.walking.obstacles import Obstacles
from blocky_planet.util.arrays import Floats, Ints, Keys
from blocky_planet.util.vec3_rows import lengths_of
from blocky_planet.world import World

# The store is locked for one batch at a time.
_BATCH = 8
# About 40 MB. Past that, everything is forgotten, and what is still in use comes back.
_MOST_FLOORS = 500_000
_FLOORS_PER_TILE = 8
# More than any edge is long.
_MARGIN = 2.5


@dataclass
class Tile:
    """One chunk's floors. `box` holds every prop that could matter to them."""

    survey: Survey
    box: Floats | None = None
    obstacles: Obstacles | None = None
    edges_by_props: Edges | None = None


class WalkableSurface:
    """Caches the floors on which an NPC can stand on a planet.

    Safe to use from any thread. No lock is held while a chunk is surveyed.
    """

    def __init__(self, planet: World) -> None:
        self.layout = planet.grid.layout
        self.props: PropSet | None = None
        self._bounds = np.empty((0, 2, 3))
        self._planet = planet
        self._kinds = floors.block_kinds(planet.library.solid, planet.library.water_level > 0)
        # Not only solid blocks: deep water ends a way too.
        self._edits = planet.changes.watch()
        self._lock = threading.Lock()
        self._tiles: dict[int, Tile] = {}
        self._size = 0
        self._version = 0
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
            version, props, bounds = self._version, self.props, self._bounds
        missing = [key for key in keys if key not in found]
        for first in range(0, len(missing), _BATCH):
            batch = missing[first : first + _BATCH]
            for key, survey in zip(batch, self._survey(batch), strict=True):
                tile = found[key] = Tile(survey)
                if props is not None and len(bounds) and len(survey.floors):
                    near = bounds[obstacles.overlap(self._box_of(tile)[None], bounds)[0]]
                    if len(near):
                        tile.obstacles = obstacles.find_obstacles(self.layout, survey, props, near)
        if missing:
            self._keep({key: found[key] for key in missing}, version)
        return [found[key] for key in keys]

    def edges(self, center: Triple, radius: float) -> Edges:
        props, tiles = self.props, self._tiles_near(center, radius + _MARGIN)
        plain = [_floors_of(tile, by_props=None if props is None else False) for tile in tiles]
        parts = [self._block_edges(*_joined(plain), center, radius)]
        for tile in tiles:
            if props is not None and tile.obstacles and tile.obstacles.touched.any():
                starts, ends = tile.edges_by_props = tile.edges_by_props or self._edges_by_props(tile, props)
                near = lengths_of(starts - center) <= radius + lengths_of(ends - starts)
                parts.append(Edges(starts[near], ends[near]))
        return _all_of(parts)

    def standing_places(self, center: Triple, radius: float, spacing: float) -> Floats:
        tiles = self._tiles_near(center, radius + _MARGIN)
        cells, sides = _joined([_floors_of(tile, by_props=None) for tile in tiles])
        places = np.empty((len(cells) * (int(1 / spacing) + 1) ** 2, 3))
        places = places[: shapes.find_places(self.layout, cells, sides, spacing, places)]
        places = places[lengths_of(places - center) <= radius]
        props = self.props
        return places if props is None else places[~obstacles.obstructed(props, places)]

    def _tiles_near(self, center: Triple, radius: float) -> list[Tile]:
        height = math.hypot(*center)
        layers = math.floor(height - radius), min(math.ceil(height + radius), self._planet.editor.empty_above)
        keys = self._planet.grid.chunks_near(center, radius, layers)
        return [tile for tile in self.tiles(keys.tolist()) if len(tile.survey.floors)]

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

    def _survey(self, keys: list[int]) -> list[Survey]:
        room = len(keys) * floors.MOST_FLOORS_IN_CHUNK
        found = Survey(
            np.empty(room, np.int64), np.empty(room, np.int64), np.empty((room, floors.MOVES), np.int64)
        )
        columns, stops = np.empty(floors.COLUMNS, np.int64), np.empty(len(keys), np.int64)
        chunks = np.array(keys, np.int64)
        self._planet.store.run(
            partial(floors.survey_chunks, self.layout, self._kinds, chunks, columns, found, stops)
        )
        rows = map(slice, [0, *stops.tolist()], stops.tolist())
        return [Survey(found.floors[r].copy(), found.sides[r].copy(), found.moves[r].copy()) for r in rows]

    def _box_of(self, tile: Tile) -> Floats:
        if tile.box is None:
            middles = shapes.points_on(self.layout, tile.survey.floors, obstacles.MIDDLE)[:, 0]
            tile.box = np.array(
                [middles.min(axis=0) - obstacles.REACH, middles.max(axis=0) + obstacles.REACH]
            )
        return tile.box

    def _keep(self, tiles: dict[int, Tile], version: int) -> None:
        with self._lock:
            if version != self._version:  # Something changed during the survey, perhaps here.
                self._drop(list(tiles))
                return
            for key in tiles.keys() - self._tiles.keys():
                self._tiles[key] = tiles[key]
                self._size += _FLOORS_PER_TILE + len(tiles[key].survey.floors)
            if self._size > _MOST_FLOORS:
                self._tiles, self._size, self._dropped = {}, 0, None

    def _catch_up(self) -> None:
        if not self._edits:
            return
        # Edits name the chunks within a block of them, but a floor depends on blocks farther up and down.
        keys = self._edits.take()
        side = self.layout.core_side << (keys >> 48 & 0xFF)
        depth = np.where(side == self.layout.core_side, side, side // 2)
        firsts = np.stack([keys >> 32 & 0xFFFF, keys & KEY_Y_MASK, keys >> 16 & 0xFFFF], axis=1) * CHUNK
        left = np.stack([side, depth, side], axis=1) - firsts
        ends_shell = (firsts[:, 1] == 0) | (left[:, 1] <= CHUNK)
        boxes = np.hstack([np.zeros_like(left), np.minimum(left, CHUNK) - 1])
        around = self._planet.grid.chunks_around(keys[ends_shell], boxes[ends_shell])
        inside = keys[~ends_shell]
        self._drop(np.concatenate([keys, around, inside - 1, inside + 1]).tolist())

    def _drop(self, keys: list[int]) -> None:
        self._version += 1
        for key in keys:
            if tile := self._tiles.pop(key, None):
                self._size -= _FLOORS_PER_TILE + len(tile.survey.floors)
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
