"""The places on an even grid where a body can stand, made and kept in square tiles. Z is up here."""

import math
from itertools import product

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import kernel
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.colliders.tree import COUNT, FIRST, SKIP, bounds_of, overlapping
from blocky_planet.tactics.navmesh.floors import BELOW, Floors
from blocky_planet.tactics.navmesh.locating import Triangles, is_beside, nearest_in_plan
from blocky_planet.tactics.navmesh.mesh import WalkMesh
from blocky_planet.util.arrays import Floats, Ints, enumerate_groups
from blocky_planet.util.vec3 import dot, load_row, minus, store_row

# Places along a tile's side.
_TILE = 8
# A sphere that is wider than this many tiles is asked for by a bake, and only once.
_WIDEST_KEPT = 20
_MOST_TILES = 16384
# Regions may overlap, and a place on a shared side is found from both triangles.
_SAME_FLOOR = 0.3

_Key = tuple[float, int, int]
"""The spacing, and the tile's column and row."""


class Lattice:
    """The standing places of one body on one mesh, for any thread. They are in the source's space."""

    def __init__(self, mesh: WalkMesh, floors: Floors, body: Body) -> None:
        self._mesh, self._floors, self._body = mesh, floors, body
        self._east, self._north = ((x, y, z) for x, y, z in floors.axes[:2].tolist())
        self._tiles: dict[_Key, Floats] = {}

    def take_over(self, last: "Lattice", changes: Floats) -> None:
        """Keeps the tiles of an earlier mesh that are clear of these boxes in plan."""
        if tiles := last._tiles.copy():  # noqa: SLF001
            keys = np.array(list(tiles))
            widths, is_clear = keys[:, :1] * _TILE, np.ones(len(keys), np.bool_)
            lows, highs = (
                keys[:, 1:] * widths - self._body.radius,
                (keys[:, 1:] + 1) * widths + self._body.radius,
            )
            for low, high in changes:
                is_clear &= ((lows > high) | (highs < low)).any(axis=1)
            self._tiles = {
                key: tiles[key] for key, kept in zip(tiles, is_clear.tolist(), strict=True) if kept
            }

    def places(self, center: Triple, radius: float, spacing: float) -> Floats:
        width = spacing * _TILE
        if 2 * radius > _WIDEST_KEPT * width:
            places = self._made(self._tiles_under(center, radius, width), spacing)[0]
        else:
            columns, rows = (
                range(math.floor((middle - radius) / width), math.floor((middle + radius) / width) + 1)
                for middle in (dot(center, self._east), dot(center, self._north))
            )
            places = np.concatenate(self._kept(list(product((spacing,), columns, rows)), spacing))
        return places[: _keep_within(places, center, radius)]

    def _kept(self, keys: list[_Key], spacing: float) -> list[Floats]:
        tiles = self._tiles
        try:
            return list(map(tiles.__getitem__, keys))
        except KeyError:
            if len(tiles) > _MOST_TILES:
                tiles = self._tiles = {}
        missing = [key for key in keys if key not in tiles]
        places, owners = self._made(np.array([key[1:] for key in missing], np.int64).reshape(-1, 2), spacing)
        firsts = np.searchsorted(owners, np.arange(len(missing) + 1)).tolist()
        tiles.update({key: places[firsts[at] : firsts[at + 1]] for at, key in enumerate(missing)})
        return [tiles[key] for key in keys]

    def _tiles_under(self, center: Triple, radius: float, width: float) -> Ints:
        """Those that the triangles in a sphere may touch."""
        box = self._floors.axes @ center + np.array([[-1], [1]]) * (radius + BELOW)
        bounds = bounds_of(self._mesh.triangles[overlapping(self._mesh.tree, box[None])[1]], 1e-6)
        corners = np.floor(bounds.clip(*box)[..., :2] / width).astype(np.int64)
        sizes = corners[:, 1] - corners[:, 0] + 1
        owner, place = enumerate_groups(sizes.prod(axis=1))
        return np.unique(corners[owner, 0] + np.column_stack(np.divmod(place, sizes[owner, 1])), axis=0)

    def _made(self, tiles: Ints, spacing: float) -> tuple[Floats, Ints]:
        """The places of these tiles, and which tile each is in."""
        mesh, room = (*self._mesh.tree, self._mesh.triangles), len(tiles) * _TILE**2
        while True:
            places, owners = np.empty((room, 3)), np.empty(room, np.int64)
            near = np.empty(len(mesh[3]), np.int64)
            if (count := _lay(mesh, np.ascontiguousarray(tiles), spacing, near, places, owners)) <= room:
                break
            room = count
        places = self._floors.dropped(places[:count])[0]
        fits = ~self._floors.obstruct(places, self._body)
        return places[fits] @ self._floors.axes, owners[:count][fits]


@kernel
def _lay(mesh: Triangles, tiles: Ints, spacing: float, near: Ints, places: Floats, owners: Ints) -> int:
    """Finds where upright lines meet the triangles. It counts every place, and writes those that fit."""
    boxes, links, order, triangles = mesh
    count, half = 0, spacing * (_TILE - 1) / 2
    for tile in range(len(tiles)):
        west, south = tiles[tile, 0] * _TILE, tiles[tile, 1] * _TILE
        middle, node, leaves = (west * spacing + half, south * spacing + half, 0.0), 0, 0
        while node < len(links):
            is_near = is_beside(boxes, node, middle, half, np.inf)
            if is_near and links[node, COUNT]:
                near[leaves], leaves = node, leaves + 1
            node = node + 1 if is_near else links[node, SKIP]
        for column in range(_TILE * _TILE if leaves else 0):
            line, first = ((west + column // _TILE) * spacing, (south + column % _TILE) * spacing, 0.0), count
            for leaf in range(leaves):
                if not is_beside(boxes, near[leaf], line, 0.0, np.inf):
                    continue
                place, squared = nearest_in_plan(triangles, order[links[near[leaf], FIRST]], line)
                is_new = squared < 1e-16
                for other in range(first, min(count, len(places))):
                    is_new &= abs(places[other, 2] - place[2]) > _SAME_FLOOR
                if is_new and count < len(places):
                    store_row(places, count, (line[0], line[1], place[2]))
                    owners[count] = tile
                count += is_new
    return count


@kernel
def _keep_within(places: Floats, center: Triple, radius: float) -> int:
    """Moves the places in a sphere to the front, and counts them."""
    count = 0
    for index in range(len(places)):
        place = load_row(places, index)
        store_row(places, count, place)
        count += dot(minus(place, center), minus(place, center)) <= radius * radius
    return count
