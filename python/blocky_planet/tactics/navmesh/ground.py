"""A navigation mesh and its level's colliders, as the ground that cover and paths are made on.

A baked mesh floats above the floor, keeps the agent's radius from walls, and knows nothing of what has
changed since. So it only says where to look, and the colliders say where the floor and the walls are.
"""

import itertools
import math
import threading
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np

from blocky_planet.checks import Triple, number, point, unit_vector
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.body import CROUCHED_CHEST, CROUCHED_HEAD, HUMAN, RADIUS, Body
from blocky_planet.tactics.colliders.geometry import area_vectors
from blocky_planet.tactics.colliders.props import Prop, PropSet
from blocky_planet.tactics.colliders.tree import bounds_of, build_tree
from blocky_planet.tactics.ground import Edges
from blocky_planet.tactics.hits import Hits
from blocky_planet.tactics.navmesh.carving import Hole, carved, fans, holes_for
from blocky_planet.tactics.navmesh.mesh import WalkMesh, facing_up
from blocky_planet.tactics.navmesh.pathfinding import route, route_lengths
from blocky_planet.tactics.scene import flat_scene
from blocky_planet.util.arrays import Flags, Floats, Ints, enumerate_groups

_Result = TypeVar("_Result")
_UP = np.array([0.0, 0.0, 1.0])
# The floor is looked for from this far above the mesh to this far below it.
_ABOVE, _BELOW = 0.7, 1.0
_EDGE_PIECE = 1.0
# An edge that is too far from its wall is moved in, if the wall is within reach.
_FARTHEST_WALL, _WALL_DISTANCE, _WALL_REACH = 0.6, 0.45, 1.6
_PATH_STRIDE = 0.5
_PATH_TOLERANCE = 0.08


class _Surface(NamedTuple):
    """The walkable mesh and its edges, as carved by one set of props."""

    props: PropSet
    mesh: WalkMesh
    edges: Floats


class LevelGround:
    """Implements `Ground`. Polygons are convex, and list indices of vertices, either way round."""

    def __init__(
        self, vertices: Floats, polygons: Iterable[Sequence[int]], up: Triple, props: PropSet | None = None
    ) -> None:
        self.props = PropSet() if props is None else props
        self._up = np.array(unit_vector("up", up))
        east = np.eye(3)[np.abs(self._up).argmin()]
        north = np.cross(self._up, east) / np.linalg.norm(np.cross(self._up, east))
        # Private methods work with Z up: points go there by `@ self._axes.T`, and back by `@ self._axes`.
        self._axes = np.array([np.cross(north, self._up), north, self._up])
        self._floor = _triangles(np.asarray(vertices, np.float64).reshape(-1, 3) @ self._axes.T, polygons)
        self.navigation_triangles = self._floor @ self._axes
        self._floor[..., 2] -= self._usual_gap()
        self._floor_tree = build_tree(bounds_of(self._floor))
        self._holes: dict[Prop, list[Hole]] = {}
        self._built: _Surface | None = None
        self._lock = threading.Lock()

    @property
    def materials(self) -> Sequence[str]:
        return self.props.materials

    def cast(self, origins: Floats, directions: Floats, lengths: Floats) -> Hits:
        return self.props.cast(origins, directions, lengths)

    def run(self, kernel: Callable[..., _Result], *arguments: Any) -> _Result:
        props, (x, y, z) = self.props, self._up.tolist()
        return kernel(flat_scene(props.arrays, len(props.materials), (x, y, z)), *arguments)

    def up_at(self, points: Floats) -> Floats:
        return np.full(np.shape(points), self._up)

    def edges(self, center: Triple, radius: float) -> Edges:
        edges = self._surface().edges
        near = np.linalg.norm(edges[:, 0] - point("center", center), axis=1) <= radius + 2 * _EDGE_PIECE
        return Edges(edges[near, 0], edges[near, 1])

    def walkable_triangles(self) -> Floats:
        """Returns the walkable mesh, with its corners dropped onto the floor."""
        props, mesh, _ = self._surface()
        corners: Floats = self._dropped(props, mesh.triangles.reshape(-1, 3))[0] @ self._axes
        return corners.reshape(-1, 3, 3)

    def standing_places(self, center: Triple, radius: float, spacing: float, body: Body = HUMAN) -> Floats:
        props, mesh, _ = self._surface()
        middle = self._axes @ point("center", center)
        places = mesh.grid_points(middle, radius + _BELOW, number("spacing", spacing, 0.05, math.inf))
        places = self._dropped(props, places)[0]
        places = places[np.linalg.norm(places - middle, axis=1) <= radius] @ self._axes
        return np.asarray(places[~props.obstruct(places, self._up)])

    def path(self, start: Triple, end: Triple, body: Body = HUMAN) -> Floats | None:
        props, mesh, _ = self._surface()
        ends = np.array([point("start", start), point("end", end)]) @ self._axes.T
        if (found := route(mesh, ends[0], ends[1])) is None:
            return None
        points, turns = found
        ends = self._as_near_as_can_be(props, points[[0, -1]], ends)
        points, turns = np.concatenate([ends[:1], points, ends[1:]]), np.r_[True, turns, True]
        leg, place, samples = _divided(np.stack([points[:-1], points[1:]], axis=1), _PATH_STRIDE)
        samples = self._dropped(props, np.concatenate([samples[:, 0], points[-1:]]))[0]
        return np.asarray(_simplified(samples, np.r_[turns[leg] & (place == 0), True]) @ self._axes)

    def path_distances(self, start: Triple, ends: Floats, limit: float, body: Body = HUMAN) -> Floats:
        places = np.asarray(ends, np.float64).reshape(-1, 3) @ self._axes.T
        return route_lengths(self._surface().mesh, self._axes @ point("start", start), places, limit)

    def is_clear(self, path: Floats, body: Body = HUMAN) -> bool:
        """Whether a path can still be walked: it has a floor, and nothing stands across it."""
        points = np.asarray(path, np.float64).reshape(-1, 3) @ self._axes.T
        props = self.props
        strides = _divided(np.stack([points[:-1], points[1:]], axis=1), _PATH_STRIDE)[2]
        if not self._are_open(props, strides[:, 0], strides[:, 1]).all():
            return False
        return bool(self._dropped(props, strides[:, 1])[1].all()) or not self._has_floor(props)

    def _surface(self) -> _Surface:
        """Made when first needed after the props were replaced, which is usually on a worker thread."""
        with self._lock:
            props = self.props
            if self._built is None or self._built.props is not props:
                mesh = WalkMesh(self._walkable(props))
                self._built = _Surface(props, mesh, self._fitted(props, mesh.boundary) @ self._axes)
            return self._built

    def _walkable(self, props: PropSet) -> Floats:
        known, floor = self._holes, (self._floor, self._floor_tree)
        self._holes = {
            prop: known[prop]
            if prop in known
            else holes_for(prop.triangles @ self._axes.T, prop.convex, *floor)
            for prop in props.props
            if prop.solid
        }
        triangles = facing_up(carved(*floor, [hole for holes in self._holes.values() for hole in holes]))
        # Godot also bakes a floor inside large solids, and the floor of a prop may have gone.
        gaps = self._gaps(props, triangles.mean(axis=1))
        buried = (gaps == -_ABOVE) & (self._gaps(props, triangles.mean(axis=1) + _UP / 2) == -_ABOVE)
        return np.asarray(triangles[~buried & (np.isfinite(gaps) | (not self._has_floor(props)))])

    def _has_floor(self, props: PropSet) -> bool:
        """Whether colliders lie under most of the mesh. If not, the mesh is taken at its word."""
        areas, gaps = area_vectors(self._floor)[:, 2], self._gaps(props, self._floor.mean(axis=1))
        return bool(areas[np.isinf(gaps)].sum() < areas[gaps > -_ABOVE].sum() / 2)

    def _usual_gap(self) -> float:
        gaps = self._gaps(self.props, self._floor.mean(axis=1))
        found = np.isfinite(gaps) & (gaps > -_ABOVE)
        if not (found.any() and self._has_floor(self.props)):
            return 0.0
        areas = area_vectors(self._floor)[found, 2]
        return float(np.quantile(gaps[found], 0.5, weights=areas, method="inverted_cdf"))

    def _reach(self, props: PropSet, origins: Floats, directions: Floats, lengths: Floats | float) -> Floats:
        rays = np.broadcast_to(directions @ self._axes, origins.shape), np.full(len(origins), lengths)
        return props.cast(origins @ self._axes, *rays).distances

    def _gaps(self, props: PropSet, points: Floats) -> Floats:
        """Measures down to the floor. The gap is infinite if there is none, and -_ABOVE inside a solid."""
        return self._reach(props, points + _UP * _ABOVE, -_UP, _ABOVE + _BELOW) - _ABOVE

    def _dropped(self, props: PropSet, points: Floats) -> tuple[Floats, Flags]:
        """The points on the floor, and whether each has one. Those with none stay where they are."""
        gaps = self._gaps(props, points)
        found = np.isfinite(gaps) & (gaps > -_ABOVE)
        return points - np.outer(np.where(found, gaps, 0), _UP), found

    def _are_open(self, props: PropSet, starts: Floats, ends: Floats) -> Flags:
        lengths = np.linalg.norm(ends - starts, axis=1)
        directions = (ends - starts) / np.maximum(lengths, 1e-9)[:, None]
        return np.isinf(self._reach(props, starts + _UP * CROUCHED_HEAD, directions, lengths))

    def _as_near_as_can_be(self, props: PropSet, on_mesh: Floats, wanted: Floats) -> Floats:
        """Moves a path's ends off the mesh to the wanted places, since cover lies nearer to walls."""
        places, found = self._dropped(props, np.column_stack([wanted[:, :2], on_mesh[:, 2]]))
        found &= self._are_open(props, on_mesh, places) & ~props.obstruct(places @ self._axes, self._up)
        found &= self._dropped(props, (places + on_mesh) / 2)[1] & (np.abs(places - on_mesh)[:, 2] < _ABOVE)
        return np.where(found[:, None], places, on_mesh)

    def _fitted(self, props: PropSet, boundary: Floats) -> Floats:
        """Short pieces of the boundary, on the floor and near their walls. Those of one edge stay in line."""
        edge, _, pieces = _divided(boundary, _EDGE_PIECE)
        rights = np.cross(pieces[:, 1] - pieces[:, 0], _UP)
        rights /= np.linalg.norm(rights, axis=1, keepdims=True)
        middles = self._dropped(props, pieces.mean(axis=1))[0]
        walls = np.full(len(boundary), np.inf)
        np.minimum.at(walls, edge, self._reach(props, middles + _UP * CROUCHED_CHEST, rights, _WALL_REACH))
        shifts = np.where(np.isfinite(walls) & (walls > _FARTHEST_WALL), walls - _WALL_DISTANCE, 0)
        moved, found = self._dropped(props, middles + rights * shifts[edge, None])
        shifts[edge[~found | (np.abs(moved - middles)[:, 2] > RADIUS)]] = 0
        pieces += (rights * shifts[edge, None])[:, None]
        return self._dropped(props, pieces.reshape(-1, 3))[0].reshape(-1, 2, 3)


def _triangles(vertices: Floats, polygons: Iterable[Sequence[int]]) -> Floats:
    if not np.isfinite(vertices).all():
        raise BlockyPlanetError("the navigation mesh has a vertex that is not finite: bake it again")
    corners = dict(enumerate(vertices.tolist()))
    try:
        triangles = facing_up(fans([corners[index] for index in polygon] for polygon in polygons))
    except KeyError as missing:
        raise BlockyPlanetError(f"the navigation mesh has no vertex {missing}: bake it again") from None
    if not len(triangles):
        raise BlockyPlanetError("the navigation mesh has nothing to stand on: bake it again, with its Y up")
    return triangles


def _divided(lines: Floats, longest: float) -> tuple[Ints, Ints, Floats]:
    """Equal pieces of each line: which line, which of its pieces, and the piece."""
    steps = lines[:, 1] - lines[:, 0]
    counts = np.ceil(np.linalg.norm(steps, axis=1) / longest - 1e-4).astype(np.int64).clip(1)
    line, place = enumerate_groups(counts)
    shares = (place[:, None] + np.arange(2)) / counts[line, None]
    return line, place, lines[line, :1] + steps[line, None] * shares[:, :, None]


def _simplified(points: Floats, kept: Flags) -> Floats:
    """Keeps the turns, and as few more points as follow the floor's rise and fall."""
    runs = list(itertools.pairwise(np.flatnonzero(kept).tolist()))
    while runs:
        first, last = runs.pop()
        run = points[first : last + 1]
        walked = np.linalg.norm(run[:, :2] - run[0, :2], axis=1)
        errors = np.abs(run[:, 2] - np.interp(walked, walked[[0, -1]], run[[0, -1], 2]))[1:-1]
        if len(errors) and errors.max() > _PATH_TOLERANCE:
            worst = first + 1 + int(errors.argmax())
            kept[worst] = True
            runs += [(first, worst), (worst, last)]
    points = points[kept]
    distinct = np.r_[True, np.linalg.norm(np.diff(points, axis=0), axis=1) > 1e-3]
    return np.asarray(points[distinct] if distinct.sum() > 1 else points[[0, -1]])
