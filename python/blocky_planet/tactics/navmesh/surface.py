"""The walkable surface of a whole navigation map among one set of props. Z is up here."""

from typing import NamedTuple

import numpy as np

from blocky_planet.tactics.body import CROUCHED_CHEST, HUMAN, RADIUS, Body
from blocky_planet.tactics.colliders.tree import bounds_of, build_tree
from blocky_planet.tactics.navmesh.fitting import Fit, fit_of, open_ways
from blocky_planet.tactics.navmesh.floors import UP, Floors
from blocky_planet.tactics.navmesh.joining import Joins, Origins, join
from blocky_planet.tactics.navmesh.lattice import Lattice
from blocky_planet.tactics.navmesh.locating import TRAITS, nearest_points
from blocky_planet.tactics.navmesh.mesh import Links, WalkMesh
from blocky_planet.tactics.navmesh.navigation import Navigation
from blocky_planet.tactics.navmesh.patch import Patch, props_near
from blocky_planet.tactics.navmesh.pathfinding import Pathfinder
from blocky_planet.util.arrays import Floats, Ints, enumerate_groups

EDGE_PIECE = 1.0
# An edge that is too far from its wall is moved in, if the wall is within reach.
_FARTHEST_WALL, _WALL_DISTANCE, _WALL_REACH = 0.6, 0.45, 1.6
# A bake's edge may lie this much farther from a wall than its agent's radius.
_EDGE_ERROR = 0.25
# A link still serves if a hole has taken this much of the mesh from its end.
_LINK_SLACK = 0.5
# Thick enough that no fence lets it through, with its places a stride apart.
_PROBE_RADIUS, _PROBE_HEIGHT = 0.11, 1.0
_MOST_BODIES, _MOST_CHANGES = 64, 4096


class Walk(NamedTuple):
    """The surface as one body has it."""

    navigation: Navigation
    floors: Floors
    mesh: WalkMesh
    pathfinder: Pathfinder
    lattice: Lattice
    is_large: bool
    """Whether the body is larger than a region was baked for."""
    climb: float | None
    """The highest step that the regions were baked for, if the body cannot take that."""


class Surface:
    """Any thread may use it. It takes over what still holds of the `last` one."""

    def __init__(self, navigation: Navigation, floors: Floors, last: "Surface | None") -> None:
        self.navigation, self.floors = navigation, floors
        known, bounds = {patch.region: patch for patch in last.patches} if last else {}, floors.props.bounds()
        self.patches: list[Patch] = []
        for region in navigation.regions:
            patch, props = known.get(region), props_near(region, floors, bounds)
            patch = patch if patch and patch.props == props else Patch(region, floors, props, patch)
            self.patches.append(patch)
        self._link_ends, self._link_layers = self._place_links()
        fits = (Fit(),) * len(self.patches)
        self.mesh, joins = self._join(fits, HUMAN, None)
        """Of all regions, as they were baked."""
        self.edges: Floats = _fitted_edges(joins.boundary, floors) @ floors.axes
        self._meshes = {self._mesh_key(fits, HUMAN, None): self.mesh}
        self.walks: dict[Body, Walk] = {}
        self.earlier: dict[Body, tuple[Walk, Floats]] = {}
        """The last walk of each body that has none here yet, and boxes round what has changed since."""
        if last:
            changes = self._changes_since(last)
            walks = last.earlier | {body: (walk, changes[:0]) for body, walk in last.walks.copy().items()}
            for body, (walk, older) in list(walks.items())[-_MOST_BODIES:]:
                if len(older) < _MOST_CHANGES:
                    self.earlier[body] = walk, np.concatenate([older, changes])

    def last_walk_for(self, body: Body) -> Walk:
        """Like `walk_for`, but it gives the walk of an earlier surface rather than make one."""
        earlier = self.earlier.get(body)
        return earlier[0] if earlier else self.walk_for(body)

    def walk_for(self, body: Body) -> Walk:
        """Made when it is first asked for. Bodies that the mesh suits as it is all share it."""
        if (walk := self.walks.get(body)) is not None:
            return walk
        if len(self.walks) >= _MOST_BODIES:
            self.walks, self._meshes = {}, {}
        regions = [region for region in self.navigation.regions if region.layers & body.navigation_layers]
        fit_for = {region: fit_of(body, region.agent) for region in regions}
        fits = tuple(map(fit_for.get, self.navigation.regions))
        climb = max((region.agent.climb for region, fit in fit_for.items() if fit.minds_steps), default=None)
        if (mesh := self._meshes.get(key := self._mesh_key(fits, body, climb))) is None:
            mesh = self._meshes[key] = self._join(fits, body, climb)[0]
        is_large = any(fit.height for fit in fit_for.values())
        radius, height = (body.radius, body.height - 0.2) if is_large else (0.0, _PROBE_HEIGHT)
        probe = body._replace(radius=max(radius - 0.02, _PROBE_RADIUS), height=min(height, 0.9 * body.height))
        pathfinder, lattice = Pathfinder(mesh, self.floors, body, probe), Lattice(mesh, self.floors, body)
        if earlier := self.earlier.get(body):
            lattice.take_over(earlier[0].lattice, earlier[1])
        walk = self.walks[body] = Walk(
            self.navigation, self.floors, mesh, pathfinder, lattice, is_large, climb
        )
        self.earlier.pop(body, None)
        return walk

    def _mesh_key(self, fits: tuple[Fit | None, ...], body: Body, climb: float | None) -> object:
        steps = None if climb is None else (body.step_height, body.max_drop)
        return fits, steps, (self._link_layers & body.navigation_layers).all(axis=1).tobytes()

    def _join(self, fits: tuple[Fit | None, ...], body: Body, climb: float | None) -> tuple[WalkMesh, Joins]:
        """The mesh of the regions that have a fit."""
        chosen = [(patch, fit) for patch, fit in zip(self.patches, fits, strict=True) if fit is not None]
        triangles, baked = [np.empty((0, 3, 3))], [np.empty((0, 3, 3))]
        for patch, fit in chosen:
            parts, origins = patch.triangles_for(fit, self.floors)
            triangles.append(parts)
            baked.append(patch.baked[origins])
        numbers = np.repeat(np.arange(len(chosen)), np.array([len(it) for it in triangles[1:]], np.int64))
        margins = np.array([patch.region.margin for patch, _ in chosen], np.float64)
        traits = np.array([_traits_of(patch) for patch, _ in chosen]).reshape(-1, len(TRAITS))
        floor = np.concatenate(triangles)
        joins = join(floor, Origins(numbers, margins[numbers], np.concatenate(baked)))
        tree = build_tree(bounds_of(floor))
        ways = np.ones((len(joins.portals), 2), np.bool_)
        if climb is not None:
            ways = open_ways(joins.portals, self.floors, body, climb)
        reach = _LINK_SLACK + max((fit.radius for _, fit in chosen), default=0)
        homes, ends = nearest_points(tree, floor, self._link_ends.reshape(-1, 3), reach)
        homes, ends = homes.reshape(-1, 2), ends.reshape(-1, 2, 3)
        link_ways = np.array([(True, it.is_two_way) for it in self.navigation.links], np.bool_).reshape(-1, 2)
        serves = (self._link_layers & body.navigation_layers).all(axis=1) & (homes >= 0).all(axis=1)
        serves &= homes[:, 0] != homes[:, 1]
        links = Links(ends[serves], homes[serves], link_ways[serves])
        return WalkMesh(floor, tree, traits[numbers], joins, ways, links), joins

    def _place_links(self) -> tuple[Floats, Ints]:
        """Each link's ends on the nearest regions, and the layers of those two, if any, and of the link."""
        links, reach = self.navigation.links, self.navigation.link_reach
        places = np.array([link[:2] for link in links], np.float64).reshape(-1, 3) @ self.floors.axes.T
        ends, least, layers = places.copy(), np.full(len(places), np.inf), np.zeros(len(places), np.int64)
        for patch in self.patches if links else ():
            lowered = places - UP * patch.gap
            homes, points = nearest_points(patch.tree, patch.lowered, lowered, reach)
            distances = np.linalg.norm(points - lowered, axis=1)
            nearer = (homes >= 0) & (distances < least)
            ends[nearer], least[nearer], layers[nearer] = (
                points[nearer],
                distances[nearer],
                patch.region.layers,
            )
        own_layers = np.array([link.layers for link in links], np.int64)
        return ends.reshape(-1, 2, 3), np.column_stack([layers.reshape(-1, 2), own_layers])

    def _changes_since(self, last: "Surface") -> Floats:
        """Boxes in plan round the regions and props that came or went, and round the props' holes."""
        mine, theirs = ({(it.region, it.has_floor) for it in each.patches} for each in (self, last))
        boxes = [region.bounds for region, _ in mine ^ theirs if len(region.triangles)]
        boxes += [prop.tree.boxes[0] for prop in {*self.floors.props.props} ^ {*last.floors.props.props}]
        bounds = np.array(boxes).reshape(-1, 2, 3)
        middles = bounds.mean(axis=1) @ self.floors.axes[:2].T
        reaches = np.linalg.norm(bounds[:, 1] - bounds[:, 0], axis=1, keepdims=True) * 0.75 + 1
        return np.stack([middles - reaches, middles + reaches], axis=1)


def _traits_of(patch: Patch) -> tuple[float, float, float]:
    agent = patch.region.agent
    return agent.radius * agent.stretch + _EDGE_ERROR, agent.climb + 0.05, float(patch.has_floor)


def divided(lines: Floats, longest: float) -> tuple[Ints, Ints, Floats]:
    """Equal pieces of each line: which line, which of its pieces, and the piece."""
    steps = lines[:, 1] - lines[:, 0]
    counts = np.ceil(np.linalg.norm(steps, axis=1) / longest - 1e-4).astype(np.int64).clip(1)
    line, place = enumerate_groups(counts)
    shares = (place[:, None] + np.arange(2)) / counts[line, None]
    return line, place, lines[line, :1] + steps[line, None] * shares[:, :, None]


def _fitted_edges(boundary: Floats, floors: Floors) -> Floats:
    """Short pieces of the boundary, on the floor and near their walls. Those of one edge stay in line."""
    edge, _, pieces = divided(boundary, EDGE_PIECE)
    rights = np.cross(pieces[:, 1] - pieces[:, 0], UP)
    rights /= np.linalg.norm(rights, axis=1, keepdims=True)
    middles = floors.dropped(pieces.mean(axis=1))[0]
    walls = np.full(len(boundary), np.inf)
    np.minimum.at(walls, edge, floors.cast(middles + UP * CROUCHED_CHEST, rights, _WALL_REACH).distances)
    shifts = np.where(np.isfinite(walls) & (walls > _FARTHEST_WALL), walls - _WALL_DISTANCE, 0)
    moved, found = floors.dropped(middles + rights * shifts[edge, None])
    shifts[edge[~found | (np.abs(moved - middles)[:, 2] > RADIUS)]] = 0
    pieces += (rights * shifts[edge, None])[:, None]
    return floors.dropped(pieces.reshape(-1, 3))[0].reshape(-1, 2, 3)
