"""Lays a walk on the real floor, and tests whether a path can still be walked. Z is up here."""

import itertools

import numpy as np

from blocky_planet.tactics.body import CROUCHED_HEAD, HUMAN, Body
from blocky_planet.tactics.navmesh.fitting import takes_steps
from blocky_planet.tactics.navmesh.floors import ABOVE, STEP_SPAN, UP, Floors
from blocky_planet.tactics.navmesh.locating import HAS_FLOOR, LOOSE_REACH, MESH_ERROR, nearest_points
from blocky_planet.tactics.navmesh.mesh import Links
from blocky_planet.tactics.navmesh.surface import Walk, divided
from blocky_planet.tactics.navmesh.tightening import LINK, STRAIGHT, TURN
from blocky_planet.util.arrays import Flags, Floats, Ints

_PATH_STRIDE = 0.5
_PATH_TOLERANCE = 0.08
# An NPC cuts corners, so the rest of its path may stray this far from the mesh.
_STRAY = 0.35
_OFF_A_LINK = 0.8


def laid(points: Floats, marks: Ints, wanted: Floats, floors: Floors, body: Body) -> Floats:
    """Feet positions along a route. It ends at the two wanted places if the body can get to them."""
    ends = _as_near_as_can_be(points[[0, -1]], wanted, floors, body)
    points, marks = np.concatenate([ends[:1], points, ends[1:]]), np.r_[TURN, marks, TURN]
    leg, place, strides = divided(np.stack([points[:-1], points[1:]], axis=1), _PATH_STRIDE)
    walked = (marks[leg] != LINK) | (place == 0)
    samples = floors.dropped(np.concatenate([strides[walked, 0], points[-1:]]))[0]
    return _simplified(samples, np.r_[((marks[leg] != STRAIGHT) & (place == 0))[walked], True])


def is_clear(points: Floats, walk: Walk, floors: Floors, body: Body) -> bool:
    """Whether a path keeps to the body's mesh and links, has a floor, and has nothing across it."""
    legs = np.stack([points[:-1], points[1:]], axis=1)
    legs = legs[~_are_links(legs, walk.mesh.links)]
    strides = divided(legs, STEP_SPAN if walk.is_large or walk.climb is not None else _PATH_STRIDE / 2)[2]
    starts, ends = strides[:, 0], strides[:, 1]
    if not floors.are_open(starts, ends, min(CROUCHED_HEAD, 0.9 * body.height)).all():
        return False
    homes, nearest = nearest_points(walk.mesh.tree, walk.mesh.triangles, ends, LOOSE_REACH, MESH_ERROR)
    if (homes < 0).any():
        return False
    strays = np.linalg.norm((nearest - ends)[:, :2], axis=1)
    is_at_an_end = np.linalg.norm(ends[:, None] - points[[0, -1]], axis=2).min(axis=1) <= LOOSE_REACH
    feet, has_floor = floors.dropped(ends)
    is_walkable = (has_floor | (walk.mesh.traits[homes, HAS_FLOOR] == 0)) & (
        is_at_an_end | (strays <= _STRAY)
    )
    if walk.is_large:
        slimmer = body._replace(radius=max(body.radius - 0.05, HUMAN.radius / 2))
        is_walkable[strays > 0.01] &= ~floors.obstruct(feet[strays > 0.01], slimmer)
    if walk.climb is not None:
        is_walkable &= takes_steps(floors.rises(starts, ends, walk.climb), body)
    return bool(is_walkable.all())


def _are_links(legs: Floats, links: Links) -> Flags:
    """Whether each leg is a link, or the rest of one, in a direction that may be taken."""
    ways = np.concatenate([links.ends[links.ways[:, 0]], links.ends[links.ways[:, 1], ::-1]])
    leg, way = np.nonzero(np.linalg.norm(legs[:, None, 1] - ways[:, 1], axis=2) < _OFF_A_LINK)
    steps, offsets = ways[way, 1] - ways[way, 0], legs[leg, 0] - ways[way, 0]
    shares = ((offsets * steps).sum(axis=1) / np.maximum((steps * steps).sum(axis=1), 1e-9)).clip(0, 1)
    are_links = np.zeros(len(legs), np.bool_)
    are_links[leg[np.linalg.norm(offsets - steps * shares[:, None], axis=1) < _OFF_A_LINK]] = True
    return are_links


def _as_near_as_can_be(on_mesh: Floats, wanted: Floats, floors: Floors, body: Body) -> Floats:
    """Moves a path's ends off the mesh to the wanted places, since cover lies nearer to walls."""
    places, found = floors.dropped(np.column_stack([wanted[:, :2], on_mesh[:, 2]]))
    middles, has_floor = floors.dropped((places + on_mesh) / 2)
    found &= floors.are_open(on_mesh, places, min(CROUCHED_HEAD, 0.9 * body.height)) & has_floor
    found &= ~floors.obstruct(np.concatenate([places, middles + UP * 0.05]), body).reshape(2, -1).any(axis=0)
    found &= np.abs(places - on_mesh)[:, 2] < ABOVE
    if min(body.step_height, body.max_drop) < ABOVE:
        feet = floors.dropped(on_mesh)[0]
        rises = floors.rises(np.array([places[0], feet[1]]), np.array([feet[0], places[1]]), ABOVE)
        found &= takes_steps(rises, body)
    return np.where(found[:, None], places, on_mesh)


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
