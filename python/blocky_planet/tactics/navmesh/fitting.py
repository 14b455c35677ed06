"""Fits a navigation mesh to a body that it was not baked for. Z is up here.

A larger body gets a hole round each face that it would touch. For one that takes lower steps, the mesh is
divided along each riser, so that a step can be taken only through a portal, which can then be shut.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.colliders.geometry import area_vector, area_vectors, corner
from blocky_planet.tactics.colliders.props import Prop
from blocky_planet.tactics.colliders.tree import bounds_of, build_tree, overlapping
from blocky_planet.tactics.navmesh.carving import carved, clip, extent, is_outside
from blocky_planet.tactics.navmesh.floors import STEEP, STEP_SPAN, UP, Floors
from blocky_planet.tactics.navmesh.navigation import Agent
from blocky_planet.util.arrays import Flags, Floats, Ints
from blocky_planet.util.vec3 import dot, minus, plus, store_row

# What is lower than this may be the floor itself, since a baked mesh is rough on stairs and slopes.
_LOWEST_WALL = 0.6
# A bake rounds heights to its cells, so it takes steps and beams that are this much beyond its agent's.
_ROUNDING = 0.25
_RISER_MARGIN = 0.01
_ALONG_A_SIDE = np.array([0.1, 0.5, 0.9])[:, None]
# A walk often passes a portal at its very end, and the side of a ramp is highest at one.
_ALONG_A_PORTAL = np.array([0.001, 0.5, 0.999])[:, None]
# A hole's sides are square to its face, then at 45 degrees to it, then square to each of the face's edges.
_SQUARE_SIDES, _SIDES = 4, 14


class Fit(NamedTuple):
    """What a body asks of a mesh beyond what it was baked for. With the defaults, that is nothing."""

    radius: float = 0.0
    height: float = 0.0
    minds_steps: bool = False


def fit_of(body: Body, agent: Agent) -> Fit:
    """A body that is no larger than a HUMAN goes wherever Godot's own agents do."""
    is_larger = body.radius > max(agent.radius, HUMAN.radius) + 1e-3
    is_larger |= body.height > max(agent.height, HUMAN.height) + 1e-3
    minds_steps = min(body.step_height, body.max_drop) < agent.climb + _ROUNDING
    return Fit(body.radius, body.height, minds_steps) if is_larger else Fit(minds_steps=minds_steps)


def fitted(
    floor: Floats, floors: Floors, props: Sequence[Prop], agent: Agent, fit: Fit
) -> tuple[Floats, Ints]:
    """The triangles for this fit, and which each came from."""
    origins = np.arange(len(floor))
    if fit == Fit() or not (props and len(floor)):
        return floor, origins
    backs = [prop.triangles[:, ::-1] for prop in props if prop.two_sided]
    faces = np.concatenate([*(prop.triangles for prop in props), *backs]) @ floors.axes.T
    sheets = np.concatenate([faces[:0], *(prop.triangles for prop in props if not prop.closed)])
    faces = np.concatenate([faces, _rims(sheets @ floors.axes.T)])
    normals = area_vectors(faces)
    areas = np.linalg.norm(normals, axis=1)
    # Large holes go first, since they leave less for the others to cut.
    order = np.argsort(-areas, kind="stable")
    faces, normals = faces[order], normals[order] / areas[order, None]
    if fit.height:
        floor, origins = _with_room(floor, floors, faces, normals, agent, fit)
    if fit.minds_steps and len(floor):
        risers, reach = faces[np.abs(normals[:, 2]) < STEEP], agent.climb + 2 * _ROUNDING
        holes, floor_of_hole = _holes(floor, risers, np.full(len(risers), -reach), reach, _RISER_MARGIN)
        square = holes[:, :_SQUARE_SIDES].copy()
        floor, parts = carved(floor, square, np.arange(len(holes)), floor_of_hole, keeps_inside=True)
        origins = origins[parts]
    return floor, origins


def _rims(sheets: Floats) -> Floats:
    """A floor with no thickness has no face at its edge, so each of its open edges gets a low one."""
    edges = np.stack([sheets, np.roll(sheets, -1, axis=1)], axis=2)
    normals = area_vectors(sheets)
    own = edges[normals[:, 2] > STEEP * np.linalg.norm(normals, axis=1)].reshape(-1, 2, 3)
    mine, opposed = (
        np.round(it.reshape(-1, 6) / _RISER_MARGIN).astype(np.int64, order="C").view("V48").ravel()
        for it in (own, edges[:, :, ::-1])
    )
    starts, ends = own[~np.isin(mine, opposed)].transpose(1, 0, 2)
    return np.stack([starts, starts - UP * _RISER_MARGIN, ends], axis=1)


def takes_steps(rises: Floats, body: Body) -> Flags:
    return (rises <= body.step_height + 0.01) & (-rises <= body.max_drop + 0.01)


def open_ways(portals: Floats, floors: Floors, body: Body, climb: float) -> Flags:
    """Whether a body can step through each portal forwards, and whether backwards."""
    along = portals[:, 1] - portals[:, 0]
    onwards = np.cross(along, UP)
    onwards *= STEP_SPAN / 2 / np.linalg.norm(onwards, axis=1, keepdims=True)
    places = portals[:, None, 0] + along[:, None] * _ALONG_A_PORTAL
    starts, ends = ((places + onwards[:, None] * sign).reshape(-1, 3) for sign in (-1, 1))
    rises = floors.rises(starts, ends, climb).reshape(places.shape[:2])
    return np.column_stack([takes_steps(rises * sign, body).all(axis=1) for sign in (1, -1)])


def _with_room(
    floor: Floats, floors: Floors, faces: Floats, normals: Floats, agent: Agent, fit: Fit
) -> tuple[Floats, Ints]:
    lowest = _LOWEST_WALL if fit.radius > agent.radius else max(agent.height - _ROUNDING, _LOWEST_WALL)
    # Slopes and stairs rise within the body's radius, and are no walls.
    is_floor = (normals[:, 2] > STEEP) | _are_risers(faces, normals, floors, agent.climb + _ROUNDING)
    lows = np.where(is_floor, max(lowest, _LOWEST_WALL + _ROUNDING + fit.radius), lowest)
    gaps = floors.gaps(floor.mean(axis=1))
    on_the_floor = floor - np.where(np.abs(gaps) < 2 * _ROUNDING, gaps, 0)[:, None, None] * UP
    holes, floor_of_hole = _holes(on_the_floor, faces, lows, fit.height - 1e-3, fit.radius)
    return carved(floor, holes, np.arange(len(holes)), floor_of_hole)


def _are_risers(faces: Floats, normals: Floats, floors: Floors, climb: float) -> Flags:
    """Whether each face is steep, with a floor in front of it that is within a step of its top."""
    are_risers: Flags = np.abs(normals[:, 2]) < STEEP
    faces, outwards = faces[are_risers], normals[are_risers] * (1, 1, 0)
    outwards /= np.linalg.norm(outwards, axis=1, keepdims=True)
    along = np.cross(UP, outwards)
    reaches, depths = (np.einsum("ijk,ik->ij", faces, direction) for direction in (along, outwards))
    firsts = outwards * (depths.max(axis=1)[:, None] + 0.05) + along * reaches.min(axis=1)[:, None]
    firsts[:, 2] = faces[:, :, 2].max(axis=1)
    places = firsts[:, None] + (along * np.ptp(reaches, axis=1)[:, None])[:, None] * _ALONG_A_SIDE
    hits = floors.cast(places.reshape(-1, 3), -UP, climb)
    has_floor = np.isfinite(hits.distances) & (hits.distances > 0) & (hits.normals[:, 2] > STEEP)
    are_risers[are_risers.copy()] = has_floor.reshape(places.shape[:2]).all(axis=1)
    return are_risers


def _holes(floor: Floats, faces: Floats, lows: Floats, high: float, radius: float) -> tuple[Floats, Ints]:
    """A hole for each face and triangle, round what lies between the face's low and `high` above that."""
    boxes = bounds_of(faces, radius)
    boxes[:, 0, 2] -= high + radius
    boxes[:, 1, 2] -= lows
    pairs, room = overlapping(build_tree(bounds_of(floor)), boxes), 4 * len(floor)
    while True:
        holes, floor_of_hole = np.empty((room + 1, _SIDES, 3)), np.empty(room + 1, np.int64)
        sizes = float(high), float(radius)
        count = _find_holes(floor, faces, lows, sizes, pairs, np.empty((2, 8, 3)), holes, floor_of_hole)
        if count <= room:
            return holes[:count], floor_of_hole[:count]
        room = count


@inline
def _is_in_front(floor: Floats, index: int, faces: Floats, face: int, low: float, high: float) -> bool:
    """Whether any of the space above a triangle is on the outer side of a face."""
    normal = area_vector(faces, face)
    for at in range(3):
        place = plus(corner(floor, index, at), (0.0, 0.0, high if normal[2] > 0 else low))
        if dot(minus(place, corner(faces, face, 0)), normal) > 0:
            return True
    return False


@inner
def _set_sides(hole: Floats, side: int, x: float, y: float, part: Floats, count: int, radius: float) -> None:
    """Sets two opposite sides of a hole."""
    size = math.hypot(x, y)
    x, y = (x / size, y / size) if size > 1e-9 else (hole[0, 0], hole[0, 1])
    least, most = extent(part, count, x, y)
    store_row(hole, side, (x, y, most + radius))
    store_row(hole, side + 1, (-x, -y, radius - least))


@inline
def _outline(faces: Floats, face: int, part: Floats, count: int, radius: float, hole: Floats) -> None:
    x, y, z = area_vector(faces, face)
    if math.hypot(x, y) < 1e-4 * abs(z):
        x, y, z = minus(corner(faces, face, 1), corner(faces, face, 0))
    store_row(hole, 0, (1.0, 0.0, 0.0))
    for turn, (across, along) in enumerate(((-y, x), (x, y), (x - y, x + y), (x + y, y - x))):
        _set_sides(hole, 2 * turn, across, along, part, count, radius)
    for at in range(3):
        edge = minus(corner(faces, face, (at + 1) % 3), corner(faces, face, at))
        _set_sides(hole, 8 + 2 * at, edge[1], -edge[0], part, count, radius)


@kernel
def _find_holes(
    floor: Floats,
    faces: Floats,
    lows: Floats,
    sizes: tuple[float, float],
    pairs: tuple[Ints, Ints],
    scratch: Floats,
    holes: Floats,
    floor_of_hole: Ints,
) -> int:
    """Counts every hole, and writes those that fit. The last row is spare."""
    (high, radius), total = sizes, 0
    for pair in range(len(pairs[0])):
        face, index = pairs[0][pair], pairs[1][pair]
        if not _is_in_front(floor, index, faces, face, lows[face], high):
            continue
        x, y, z = area_vector(floor, index)
        level = dot((x / z, y / z, 1.0), corner(floor, index, 0))
        count = clip(faces[face], 3, (x / z, y / z, 1.0), level + lows[face], scratch[0])
        # On a slope, a round head reaches higher above the floor that is beside it.
        top = level + high + radius * (math.sqrt(x * x + y * y + z * z) / z - 1)
        count = clip(scratch[0], count, (-x / z, -y / z, -1.0), -top, scratch[1])
        if count:
            row = min(total, len(holes) - 1)
            _outline(faces, face, scratch[1], count, radius, holes[row])
            floor_of_hole[row] = index
            total += not is_outside(floor[index], 3, holes[row])
    return total
