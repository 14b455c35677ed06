"""Plans and checks routes on a navigation map. Nobody swims or digs there."""

import math

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import kernel
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.colliders.geometry import corner, nearest_on_triangle
from blocky_planet.tactics.navmesh import LevelGround
from blocky_planet.tactics.navmesh.floors import UP
from blocky_planet.tactics.navmesh.locating import LOOSE_REACH, MESH_ERROR, nearest_points
from blocky_planet.tactics.navmesh.mesh import Graph
from blocky_planet.tactics.navmesh.surface import Walk, divided
from blocky_planet.tactics.routing.route import (
    HOVER,
    LONGEST_FALL,
    NEAR_ENOUGH,
    Abilities,
    Move,
    Route,
    Steps,
    route_along,
)
from blocky_planet.tactics.routing.router import Lane
from blocky_planet.tactics.walking.graph import SLOW_GOING
from blocky_planet.util.arrays import Flags, Floats, Ints
from blocky_planet.util.vec3 import distance_between, minus, plus
from blocky_planet.util.vec3_rows import lengths_of

# Feet may be this far inside a floor, and a mesh that has no colliders this far off it.
_KNEE, _SAME_FLOOR = 0.3, 0.6
# A body that has strayed this far off the mesh walks straight back to it.
_FARTHEST_STRAY = 8.0
_ON_A_LINK = 0.1
_STRIDE = 0.25
# A walk that is no more than this many times the straight line cannot be bettered by crouching.
_DIRECT_ENOUGH = 1.1


class LevelRouter:
    """Implements `Router`."""

    def __init__(self, ground: LevelGround) -> None:
        self._ground = ground

    def plan(self, start: Triple, goal: Triple, abilities: Abilities, lane: Lane) -> Steps[Route | None]:
        body = abilities.body
        upright = self._route(start, goal, body, body)
        yield
        if (
            upright
            and upright.reaches_goal
            and _cost(upright) <= _DIRECT_ENOUGH * math.dist(*upright.points[[0, -1]])
        ):
            return upright
        # Only a mesh that has been fitted to a large body has gaps that it lacks upright.
        if body.crouch_height == body.height or not self._walk(body).is_large:
            return upright
        low = self._route(start, goal, _crouched(body), body)
        if upright and low and upright.reaches_goal and low.reaches_goal:
            return low if _cost(low) < _cost(upright) - NEAR_ENOUGH else upright
        return low if not upright or (low and low.reaches_goal) else upright

    def set_out(self, start: Triple, goal: Triple, abilities: Abilities) -> Steps[Route | None]:
        """A search of a mesh is never long enough to need it."""
        yield
        return None

    def check(self, route: Route, next_point: int, abilities: Abilities, stamp: object) -> Steps[object]:
        first, body = max(next_point, 1), abilities.body
        points, moves = route.points[first - 1 :], route.moves[first:]
        yield
        if not len(moves):
            return True
        crouches = bool((moves == Move.CROUCH).any())
        return self._ground.is_clear(points, _crouched(body) if crouches else body) or None

    def _walk(self, body: Body) -> Walk:
        return self._ground.current_surface().walk_for(body)

    def _route(self, start: Triple, goal: Triple, body: Body, upright: Body) -> Route | None:
        """The route of a body, which crouches wherever the `upright` one has no room."""
        walk = self._walk(body)
        axes, find = walk.floors.axes, walk.pathfinder.path
        feet, floor = _dropped(walk, start, LONGEST_FALL) or start, _dropped(walk, goal, HOVER)
        # At the rim of a ledge, a body stands with its middle over the drop.
        entry = start if find(start, start) is not None else feet
        if has_strayed := find(entry, entry) is None:
            homes, places = nearest_points(
                walk.mesh.tree, walk.mesh.triangles, np.array([feet]) @ axes.T, _FARTHEST_STRAY
            )
            if homes[0] < 0:
                return None
            entry = _triple(places[0] @ axes)
        path = find(entry, floor or goal)
        is_searched = path is not None
        if path is None:
            path = find(entry, _nearest_reachable(walk, entry, floor or goal))
        if path is None and (path := find(entry, entry)) is None:
            return None
        x, y, rise = axes @ (np.array(floor or goal) - path[-1])
        is_beside = is_searched and math.hypot(x, y) <= NEAR_ENOUGH and abs(rise) <= _SAME_FLOOR
        is_under = floor is None and math.hypot(x, y) <= _ON_A_LINK and -_SAME_FLOOR <= rise <= HOVER
        route = route_along(
            np.vstack([feet, path]) if has_strayed else path, Move.WALK, is_beside or is_under
        )
        route.moves[1:][_are_links(walk, route.points @ axes.T)] = Move.LINK
        return _with_crouching(walk, route, upright) if upright.crouch_height < upright.height else route


def _triple(row: Floats) -> Triple:
    x, y, z = row.tolist()
    return x, y, z


def _crouched(body: Body) -> Body:
    return body._replace(height=max(body.crouch_height, 0.2))


def _cost(route: Route) -> float:
    rates = np.where(route.moves[1:] == Move.CROUCH, SLOW_GOING, 1.0)
    return float(lengths_of(np.diff(route.points, axis=0)) @ rates)


def _dropped(walk: Walk, point: Triple, depth: float) -> Triple | None:
    """The place on the collider below a point."""
    place = walk.floors.axes @ point + UP * _KNEE
    gap = float(walk.floors.cast(place[None], -UP, depth + _KNEE).distances[0])
    if abs(gap - _KNEE) < 1e-6:
        return point
    return _triple((place - UP * gap) @ walk.floors.axes) if 0 < gap < math.inf else None


def _nearest_reachable(walk: Walk, start: Triple, goal: Triple) -> Triple:
    mesh, axes = walk.mesh, walk.floors.axes
    homes, _ = nearest_points(mesh.tree, mesh.triangles, np.array([start]) @ axes.T, LOOSE_REACH, MESH_ERROR)
    if homes[0] < 0:
        return start
    room = np.empty(len(mesh.triangles), np.int64), np.zeros(len(mesh.triangles), np.bool_)
    ends = _triple(axes @ start), _triple(axes @ goal)
    return _triple(np.array(_flood(mesh.graph, mesh.triangles, int(homes[0]), *ends, *room)) @ axes)


@kernel
def _flood(
    graph: Graph, triangles: Floats, home: int, start: Triple, goal: Triple, queue: Ints, seen: Flags
) -> Triple:
    """The place that is nearest to the goal, on all the triangles that one leads to."""
    queue[0], seen[home] = home, True
    nearest, least, done, count = start, math.inf, 0, 1
    while done < count:
        triangle, done = queue[done], done + 1
        place = nearest_on_triangle(triangles, triangle, goal)
        # Of two places that are about as near, that on the start's side is better.
        score = distance_between(place, goal) + 0.02 * distance_between(place, start)
        if score < least:
            # On the very edge, it could belong to a triangle that cannot be reached.
            nearest, least = place, score
            for which in range(3):
                nearest = plus(nearest, minus(corner(triangles, triangle, which), place), 1e-4)
        for index in range(graph.first_exits[triangle], graph.first_exits[triangle + 1]):
            beyond = graph.portal_triangles[graph.exits[index] >> 1, 1 - (graph.exits[index] & 1)]
            if not seen[beyond]:
                queue[count], seen[beyond], count = beyond, True, count + 1
    return nearest


def _are_links(walk: Walk, points: Floats) -> Flags:
    """Whether each leg runs from one end of a link to the other. Z is up here."""
    links = walk.mesh.links
    ways = np.concatenate([links.ends[links.ways[:, 0]], links.ends[links.ways[:, 1], ::-1]])
    offsets = np.abs(np.stack([points[:-1], points[1:]], axis=1)[:, None] - ways)
    matches = np.asarray((offsets < (_ON_A_LINK, _ON_A_LINK, MESH_ERROR)).all(axis=(2, 3)))
    return np.asarray(matches.any(axis=1))


def _with_crouching(walk: Walk, route: Route, body: Body) -> Route:
    """Divides the legs that pass under something too low, and marks those parts."""
    points = route.points @ walk.floors.axes.T
    leg, _, strides = divided(np.stack([points[:-1], points[1:]], axis=1), _STRIDE)
    # A mesh only follows its floor roughly, so what counts is the room above the real one.
    feet, has_floor = walk.floors.dropped(strides.mean(axis=1))
    room = walk.floors.cast(feet + UP * _KNEE, UP, max(body.height - _KNEE - 0.02, 0.0)).distances
    is_low = has_floor & (room > 0) & (room < math.inf)
    if not is_low.any():
        return route
    # It ducks before its head gets there.
    margin = math.ceil(body.radius / _STRIDE) + 1
    is_low = np.convolve(is_low, np.ones(2 * margin + 1))[margin:-margin] > 0
    moves = np.where(is_low & (route.moves[1:][leg] == Move.WALK), int(Move.CROUCH), route.moves[1:][leg])
    is_last = np.append((np.diff(leg) != 0) | (np.diff(moves) != 0), True)
    ends = np.vstack([route.points[0], strides[is_last, 1] @ walk.floors.axes])
    return route._replace(points=ends, moves=np.append(moves[0], moves[is_last]))
