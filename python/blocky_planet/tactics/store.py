"""Holds a map's cover points, and finds those near a place."""

from collections.abc import Callable, Iterable, Iterator
from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from blocky_planet.checks import Triple
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.claims import ClaimRows, Claims
from blocky_planet.tactics.points import MOST_TAGS, Points, new_points
from blocky_planet.tactics.zones import Zones, new_zones
from blocky_planet.util.arrays import Ints

_CELL, _FARTHEST = 16.0, 1e15
# NPCs near each other ask for the same cells, so the rows of this many boxes of cells are remembered.
_MOST_GATHERED = 256
_NO_ROWS: Ints = np.empty(0, np.int64)
_Cell = tuple[int, ...]


class Nearby(NamedTuple):
    """The points round an NPC, at `rows`, with the rest of what a query needs from a store."""

    points: Points
    rows: Ints
    zones: Zones
    claims: ClaimRows
    tags: list[str]
    material_index: Callable[[str], int]


class CoverStore:
    """The spatial index of a map's cover points, with the claims on them. For the main thread only."""

    def __init__(self) -> None:
        self.materials: list[str] = []
        self.tags: list[str] = []
        self.rows = new_points(0)
        self.claims = Claims()
        self.zones = new_zones(0)
        """The hints' areas, for places that queries make. Replace the array, since workers read it."""
        self.version = 0
        """Grows whenever points are added, changed or removed."""
        self._next_id = 1
        self._row_of: dict[int, int] = {}
        self._free_rows: list[int] = []
        self._cells: dict[_Cell, Ints] = {}
        self._gathered: dict[tuple[float, ...], Ints] = {}

    def __len__(self) -> int:
        return len(self._row_of)

    def material_index(self, name: str) -> int:
        if name not in self.materials:
            self.materials.append(name)
        return self.materials.index(name)

    def tag_mask(self, names: Iterable[str]) -> int:
        """Gives each new name a bit."""
        mask = 0
        for name in names:
            if name not in self.tags:
                if len(self.tags) == MOST_TAGS:
                    raise BlockyPlanetError(f"A cover map takes {MOST_TAGS} tags, so {name!r} is too many")
                self.tags.append(name)
            mask |= 1 << self.tags.index(name)
        return mask

    def add(self, points: Points) -> Ints:
        """Stores copies of the points under new ids."""
        _check_positions(points)
        ids = np.arange(self._next_id, self._next_id + len(points), dtype=np.int64)
        self._next_id += len(points)
        rows = self._take_rows(len(points))
        self.rows[rows] = points
        self.rows["id"][rows] = ids
        self._row_of.update(zip(ids.tolist(), rows.tolist(), strict=True))
        self._index(rows)
        return ids

    def remove(self, ids: ArrayLike) -> None:
        """Removes points. Like `update`, it ignores ids that are already gone."""
        rows = np.unique(self._rows_of(ids))
        self._unindex(rows)
        self.claims.lose(self.rows["id"][rows])
        for point_id in self.rows["id"][rows].tolist():
            del self._row_of[point_id]
        self._free_rows += rows.tolist()

    def update(self, points: Points) -> None:
        """Replaces the points of the same ids. They stay reserved."""
        _check_positions(points)
        points = points[np.array([point_id in self._row_of for point_id in points["id"].tolist()], np.bool_)]
        rows = self._rows_of(points["id"])
        self._unindex(rows)
        self.rows[rows] = points
        self._index(np.unique(rows))

    def near(self, center: Triple, radius: float) -> Points:
        """Returns copies of the points within a radius, in the order of their ids."""
        rows = self.rows_around(center, radius)
        return self._copies(rows[np.linalg.norm(self.rows["position"][rows] - center, axis=1) <= radius])

    def all(self) -> Points:
        return self._copies(np.fromiter(self._row_of.values(), np.int64, len(self)))

    def get(self, point_id: int) -> np.void | None:
        """A copy of one point, or None if it is gone."""
        row = self._row_of.get(point_id)
        return None if row is None else self.rows[row].copy()

    def row_of(self, point_id: int) -> int | None:
        return self._row_of.get(point_id)

    def rows_around(self, center: Triple, radius: float) -> Ints:
        """Returns at least the rows within the radius. The array may be shared, so do not change it."""
        (x, y, z), radius = center, min(radius, _FARTHEST)
        box = (
            (x - radius) // _CELL,
            (y - radius) // _CELL,
            (z - radius) // _CELL,
            (x + radius) // _CELL,
            (y + radius) // _CELL,
            (z + radius) // _CELL,
        )
        if (rows := self._gathered.get(box)) is not None:
            return rows
        if not 2 * radius / _CELL < max(len(self._cells) ** (1 / 3), 4):
            return np.concatenate([_NO_ROWS, *self._cells.values()])
        if len(self._gathered) == _MOST_GATHERED:
            self._gathered.clear()
        spans = (range(int(low), int(high) + 1) for low, high in zip(box[:3], box[3:], strict=True))
        found = (rows for rows in map(self._cells.get, product(*spans)) if rows is not None)
        self._gathered[box] = np.concatenate([_NO_ROWS, *found])
        return self._gathered[box]

    def nearby(self, center: Triple, radius: float, *, copy: bool = False) -> Nearby:
        """What a query reads. Only a copy may be used on another thread, or after the store has changed."""
        points, rows, claims = self.rows, self.rows_around(center, radius), self.claims.rows
        if copy:
            rows = rows[np.linalg.norm(points["position"][rows] - center, axis=1) <= radius]
            points, rows, claims = points.take(rows), np.arange(len(rows)), claims.copy()
        return Nearby(points, rows, self.zones, claims, self.tags, self.material_index)

    def _copies(self, rows: Ints) -> Points:
        return self.rows[rows[np.argsort(self.rows["id"][rows])]]

    def _rows_of(self, ids: ArrayLike) -> Ints:
        rows = map(self._row_of.get, np.asarray(ids, np.int64).ravel().tolist())
        return np.array([row for row in rows if row is not None], np.int64)

    def _take_rows(self, count: int) -> Ints:
        if count > len(self._free_rows):
            old_size = len(self.rows)
            extra = max(count - len(self._free_rows), old_size)
            grown = new_points(old_size + extra)
            grown[:old_size] = self.rows
            self.rows = grown
            self._free_rows += range(old_size + extra - 1, old_size - 1, -1)
        return np.array([self._free_rows.pop() for _ in range(count)], np.int64)

    def _by_cell(self, rows: Ints) -> Iterator[tuple[_Cell, Ints]]:
        if not len(rows):
            return
        self.version += 1
        self._gathered.clear()
        cells = np.floor(self.rows["position"][rows] / _CELL).astype(np.int64)
        order = np.lexsort(cells.T)
        cells = cells[order]
        starts = np.flatnonzero((cells[1:] != cells[:-1]).any(axis=1)) + 1
        yield from zip(map(tuple, cells[[0, *starts]].tolist()), np.split(rows[order], starts), strict=True)

    def _index(self, rows: Ints) -> None:
        for cell, added in self._by_cell(rows):
            self._cells[cell] = np.concatenate([self._cells.get(cell, _NO_ROWS), added])

    def _unindex(self, rows: Ints) -> None:
        for cell, removed in self._by_cell(rows):
            kept = np.setdiff1d(self._cells.pop(cell), removed)
            if len(kept):
                self._cells[cell] = kept


def _check_positions(points: Points) -> None:
    if not np.isfinite(points["position"]).all():
        raise BlockyPlanetError("A cover point's position must be finite")
