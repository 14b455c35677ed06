"""What props do to floors: which they cover, which moves they cut, and the edges round them."""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import kernel
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.colliders import PropSet
from blocky_planet.tactics.colliders.probes import PropArrays, props_obstruct, trace_props
from blocky_planet.tactics.ground import Edges
from blocky_planet.tactics.stops import SOLID
from blocky_planet.tactics.walking.floors import MOVES, NO_MOVE, Survey
from blocky_planet.tactics.walking.gait import Gait
from blocky_planet.tactics.walking.shapes import points_on, stances_on
from blocky_planet.util.arrays import Flags, Floats, Ints, Keys
from blocky_planet.util.vec3 import distance_between, length, load_row, minus, plus, scaled, unit
from blocky_planet.util.vec3_rows import lengths_of, units_of

# From the middle of a floor, no prop that is farther off can touch a HUMAN on it or on a move from it.
_REACH = 3.5
_SQUARES = 4
_LATTICE = np.indices((_SQUARES + 1, _SQUARES + 1)).reshape(2, -1).T.copy() / _SQUARES
_STRIDES = 6
_BISECTIONS = 10
# An end of a leg may be nearer to a prop than a body could stand, so this much of it is tried by a ray alone.
_TIP = 0.15
_Y = (0.0, 1.0, 0.0)


class Obstacles(NamedTuple):
    """The floors and the moves of one chunk that props block.

    For each floor of a survey: whether props cover its middle or any of it, and which moves they cut.
    """

    covered: Flags
    touched: Flags
    cut: Flags


def reach_of(gait: Gait) -> float:
    """How far from where a body stands on a floor a prop can matter to that floor."""
    larger = gait.radius - HUMAN.radius, gait.height - HUMAN.height, gait.step - HUMAN.step_height
    return _REACH + sum(max(more, 0.0) for more in larger) + gait.is_wide


def obstructed(props: PropSet, feet: Floats, body: Body = HUMAN) -> Flags:
    """Flags the places where an NPC would overlap a prop. `feet` may have any shape that ends in 3."""
    rows = np.ascontiguousarray(feet.reshape(-1, 3))
    flags = props.obstruct(rows, units_of(rows), body) if len(rows) else np.zeros(0, np.bool_)
    return flags.reshape(feet.shape[:-1])


def overlap(boxes: Floats, others: Floats) -> Flags:
    """(boxes, others), for boxes given as their lowest and highest corners."""
    apart = (boxes[:, None, 0] > others[:, 1]) | (boxes[:, None, 1] < others[:, 0])
    return np.asarray(~apart.any(axis=2))


def find_obstacles(
    layout: Layout, gait: Gait, survey: Survey, poses: Ints, props: PropSet, bounds: Floats
) -> Obstacles:
    """`poses` has those at the end of each floor's moves, and then its own."""
    stances, reach, body = stances_on(layout, survey.floors, poses[:, MOVES]), reach_of(gait), gait.body
    near = np.flatnonzero(overlap(stances[:, None] + np.array([[-reach], [reach]]), bounds).any(axis=1))
    covered, touched = np.zeros((2, len(stances)), np.bool_)
    covered[near] = obstructed(props, stances[near], body)
    # A thin prop could slip between the points of the lattice, were a slim body tried there.
    stout = body._replace(radius=max(body.radius, HUMAN.radius))
    touched[near] = obstructed(props, points_on(layout, survey.floors[near], _LATTICE), stout).any(axis=1)

    cut = np.zeros(survey.moves.shape, np.bool_)
    rows, ways = np.nonzero(survey.moves[near] != NO_MOVE)
    rows = near[rows]
    starts = stances[rows, None]
    ends = stances_on(layout, survey.moves[rows, ways], poses[rows, ways])[:, None]
    heights = np.maximum(lengths_of(starts), lengths_of(ends))[..., None]
    # Poses may be twice as far apart as middles.
    strides = math.ceil(_STRIDES * (1 + gait.is_wide) * (HUMAN.radius / gait.radius))
    shares = np.linspace(0, 1, max(strides, _STRIDES) + 1)[1:-1, None]
    cut[rows, ways] = obstructed(props, units_of(starts + (ends - starts) * shares) * heights, body).any(
        axis=1
    )
    return Obstacles(covered, touched, cut)


def outline(layout: Layout, floors: Keys, props: PropSet) -> Edges:
    """Marching squares over the floors, so that edges follow a prop however it is turned."""
    points = points_on(layout, floors, _LATTICE).reshape(-1, _SQUARES + 1, _SQUARES + 1, 3)
    inside = obstructed(props, points)
    low, high = slice(None, -1), slice(1, None)
    ring = (low, low), (high, low), (high, high), (low, high)
    corners = np.stack([points[:, x, z] for x, z in ring], axis=3).reshape(-1, 4, 3)
    blocked = np.stack([inside[:, x, z] for x, z in ring], axis=3).reshape(-1, 4)
    following = np.roll(blocked, -1, axis=1)
    squares, entries = np.nonzero(~blocked & following)
    exits = (entries + 1) % 4
    for _ in range(2):
        exits = (exits + following[squares, exits]) % 4
    free = np.stack([corners[squares, entries], corners[squares, (exits + 1) % 4]])
    taken = np.stack([corners[squares, (entries + 1) % 4], corners[squares, exits]])
    ends, starts = _last_free(props, free, taken)
    long_enough = lengths_of(ends - starts) > 1e-6
    return Edges(starts[long_enough], ends[long_enough])


def _last_free(props: PropSet, free: Floats, taken: Floats) -> Floats:
    for _ in range(_BISECTIONS):
        middle = (free + taken) / 2
        inside = obstructed(props, middle)[..., None]
        free, taken = np.where(inside, free, middle), np.where(inside, middle, taken)
    return free


def outside_props(edges: Edges, props: PropSet) -> Edges:
    """The edges in short pieces, without those that run into a prop."""
    shares = np.linspace(0, 1, _SQUARES + 1)[:, None]
    points = edges.starts[:, None] * (1 - shares) + edges.ends[:, None] * shares
    inside = obstructed(props, points)
    free = ~(inside[:, :-1] | inside[:, 1:])
    return Edges(points[:, :-1][free], points[:, 1:][free])


@kernel
def props_allow(props: PropArrays, gait: Gait, path: Floats) -> bool:
    """Sweeps each leg at the height of its higher end, with a body so shrunk that a planned way passes."""
    margin = min(gait.radius / 2, gait.height / 4, max(_TIP, gait.radius / 6))
    core = Body(gait.height - 2 * margin, gait.radius - margin, 0.0, 0.0, 0.0, 0)
    for row in range(1, len(path)):
        start, end = load_row(path, row - 1), load_row(path, row)
        height = max(length(start), length(end))
        start, end = scaled(unit(start, _Y), height), scaled(unit(end, _Y), height)
        span, heading = distance_between(start, end), unit(minus(end, start), _Y)
        if trace_props(props, SOLID, plus(start, unit(start, _Y), gait.height / 2), heading, span)[2] >= 0:
            return False
        strides = math.ceil((span - 2 * _TIP) / core.radius)
        for stride in range(strides + 1 if strides > 0 else 0):
            up = unit(plus(start, heading, _TIP + (span - 2 * _TIP) * stride / strides), _Y)
            if props_obstruct(props, core, scaled(up, height + margin), up):
                return False
    return True
