"""Tests whether a path can still be walked. Z is up here."""

import numpy as np

from blocky_planet.tactics.body import CROUCHED_HEAD, HUMAN, Body
from blocky_planet.tactics.navmesh.fitting import takes_steps
from blocky_planet.tactics.navmesh.floors import STEP_SPAN, Floors
from blocky_planet.tactics.navmesh.locating import HAS_FLOOR, LOOSE_REACH, MESH_ERROR, nearest_points
from blocky_planet.tactics.navmesh.mesh import Links
from blocky_planet.tactics.navmesh.surface import Walk, divided
from blocky_planet.util.arrays import Flags, Floats

_STRIDE = 0.25
# An NPC cuts corners, so the rest of its path may stray this far from the mesh.
_STRAY = 0.35
_OFF_A_LINK = 0.8


def is_clear(points: Floats, walk: Walk, floors: Floors, body: Body) -> bool:
    """Whether a path keeps to the body's mesh and links, has a floor, and has nothing across it."""
    legs = np.stack([points[:-1], points[1:]], axis=1)
    legs = legs[~_are_links(legs, walk.mesh.links)]
    strides = divided(legs, STEP_SPAN if walk.is_large or walk.climb is not None else _STRIDE)[2]
    starts, ends = strides[:, 0], strides[:, 1]
    if not floors.are_open(starts, ends, min(CROUCHED_HEAD, 0.9 * body.height)).all():
        return False
    homes, nearest = nearest_points(walk.mesh.tree, walk.mesh.triangles, ends, LOOSE_REACH, MESH_ERROR)
    if (homes < 0).any():
        return False
    strays = np.linalg.norm((nearest - ends)[:, :2], axis=1)
    is_at_an_end = np.linalg.norm(ends[:, None] - points[[0, -1]], axis=2).min(axis=1) <= LOOSE_REACH
    feet, has_floor = floors.dropped(ends)
    # A mesh may overhang a corner of its floor, so one stride in the air is no gap.
    has_floor[:-1] |= has_floor[1:].copy()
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
