"""A navigation map and its level's colliders, as the ground that cover and paths are made on.

A baked mesh floats above the floor, keeps the agent's radius from walls, and knows nothing of what has
changed since. So it only says where to look, and the colliders say where the floor and the walls are.
"""

import math
import threading
from collections.abc import Callable, Sequence
from typing import Any, Self, TypeVar

import numpy as np

from blocky_planet.checks import Triple, number, point, unit_vector
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.colliders.props import PropSet
from blocky_planet.tactics.ground import Edges
from blocky_planet.tactics.hits import Hits
from blocky_planet.tactics.navmesh import clearance
from blocky_planet.tactics.navmesh.floors import Floors, upright_axes
from blocky_planet.tactics.navmesh.locating import MESH_ERROR, REACH, nearest_points
from blocky_planet.tactics.navmesh.navigation import Navigation, Polygons, Region
from blocky_planet.tactics.navmesh.patch import facing_up
from blocky_planet.tactics.navmesh.surface import EDGE_PIECE, Surface, Walk
from blocky_planet.tactics.scene import flat_scene
from blocky_planet.util.arrays import Flags, Floats, plain_floats

_Result = TypeVar("_Result")


class LevelGround:
    """Implements `Ground`, for one mesh or, by `of_map`, for many. Set `props` or `navigation` to change it.

    Rays see a change at once. The walkable surface is made anew when it is next needed.
    """

    def __init__(
        self, vertices: Floats, polygons: Polygons, up: Triple, props: PropSet | None = None
    ) -> None:
        self._open(Navigation((Region(vertices, polygons),)), up, props)
        if not len(self.navigation_triangles):
            raise BlockyPlanetError(
                "the navigation mesh has nothing to stand on: bake it again, with its Y up"
            )

    @classmethod
    def of_map(cls, navigation: Navigation, up: Triple, props: PropSet | None = None) -> Self:
        ground = cls.__new__(cls)
        ground._open(navigation, up, props)  # noqa: SLF001
        return ground

    def _open(self, navigation: Navigation, up: Triple, props: PropSet | None) -> None:
        self.navigation, self.props = navigation, PropSet() if props is None else props
        self.hurried_thread: int | None = None
        """While a worker keeps the surface up to date, this thread uses the last one rather than wait."""
        self._up = np.array(unit_vector("up", up))
        self._axes = upright_axes(self._up)
        self._built: Surface | None = None
        self._lock = threading.Lock()

    @property
    def materials(self) -> Sequence[str]:
        return self.props.materials

    @property
    def navigation_triangles(self) -> Floats:
        """Those of all regions, as they were baked."""
        triangles = np.concatenate([np.empty((0, 3, 3)), *(it.triangles for it in self.navigation.regions)])
        return facing_up(triangles @ self._axes.T) @ self._axes

    def cast(self, origins: Floats, directions: Floats, lengths: Floats) -> Hits:
        return self.props.cast(origins, directions, lengths)

    def run(self, kernel: Callable[..., _Result], *arguments: Any) -> _Result:
        props, (x, y, z) = self.props, self._up.tolist()
        return kernel(flat_scene(props.arrays, len(props.materials), (x, y, z)), *arguments)

    def up_at(self, points: Floats) -> Floats:
        return np.full(np.shape(points), self._up)

    def edges(self, center: Triple, radius: float, box: Floats | None = None) -> Edges:
        edges = self._surface().edges
        near = np.linalg.norm(edges[:, 0] - point("center", center), axis=1) <= radius + 2 * EDGE_PIECE
        return Edges(edges[near, 0], edges[near, 1])

    def walkable_triangles(self) -> Floats:
        """Returns the walkable mesh, with its corners dropped onto the floor."""
        surface = self._surface()
        corners: Floats = surface.floors.dropped(surface.mesh.triangles.reshape(-1, 3))[0] @ self._axes
        return corners.reshape(-1, 3, 3)

    def is_by_the_mesh(self, places: Floats) -> Flags:
        """False for places that no region comes near, such as those of a region that was switched off."""
        mesh = self._surface().mesh
        reach = mesh.traits[:, REACH].max(initial=0) + 0.75
        return nearest_points(mesh.tree, mesh.triangles, places @ self._axes.T, reach, 2 * MESH_ERROR)[0] >= 0

    def standing_places(self, center: Triple, radius: float, spacing: float, body: Body = HUMAN) -> Floats:
        sizes = number("radius", radius, 0, math.inf), number("spacing", spacing, 0.05, math.inf)
        return self._walk(body).lattice.places(point("center", center), *sizes)

    def path(self, start: Triple, end: Triple, body: Body = HUMAN) -> Floats | None:
        """It waits for a surface that is being made only if the last one gives no path that still holds."""
        ends, walk = (point("start", start), point("end", end)), self._walk(body)
        path = walk.pathfinder.path(*ends)
        if self.is_current(walk) or self._still_holds(path, walk, body):
            return path
        return self.current_surface().walk_for(body).pathfinder.path(*ends)

    def path_distances(self, start: Triple, ends: Floats, limit: float, body: Body = HUMAN) -> Floats:
        """An end counts only if the body can walk straight to it from the mesh, which must be near."""
        pathfinder = self._walk(body).pathfinder
        return pathfinder.lengths(point("start", start), plain_floats(ends).reshape(-1, 3), float(limit))

    def is_clear(self, path: Floats, body: Body = HUMAN) -> bool:
        """Whether a path can still be walked: it keeps to the mesh and the floor, and is not blocked."""
        points = np.asarray(path, np.float64).reshape(-1, 3) @ self._axes.T
        return clearance.is_clear(points, self._walk(body), Floors(self.props, self._axes), body)

    def is_current(self, made: Surface | Walk | None) -> bool:
        return bool(made and made.floors.props is self.props and made.navigation is self.navigation)

    def current_surface(self) -> Surface:
        """Makes the surface anew if the level has changed, or waits for the thread that is doing so."""
        with self._lock:
            if not (self._built and self.is_current(self._built)):
                self._built = Surface(self.navigation, Floors(self.props, self._axes), self._built)
            return self._built

    def _surface(self) -> Surface:
        built = self._built
        if built and (self.hurried_thread == threading.get_ident() or self.is_current(built)):
            return built
        return self.current_surface()

    def _walk(self, body: Body) -> Walk:
        surface = self._surface()
        is_hurried = self.hurried_thread == threading.get_ident()
        return surface.last_walk_for(body) if is_hurried else surface.walk_for(body)

    def _still_holds(self, path: Floats | None, walk: Walk, body: Body) -> bool:
        """A region that was only baked again has one of the same layers in its place."""
        then, now = walk.navigation, self.navigation
        if path is None:
            return then is now
        low, high = path.min(axis=0) - MESH_ERROR, path.max(axis=0) + MESH_ERROR
        layers_then, layers_now = (
            [it.layers for it in each.regions if (it.bounds[0] <= high).all() and (it.bounds[1] >= low).all()]
            for each in (then, now)
        )
        return layers_then == layers_now and then.links == now.links and self.is_clear(path, body)
