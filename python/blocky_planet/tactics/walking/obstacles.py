"""What props do to floors: which they cover, which moves they cut, and the edges round them."""

from typing import NamedTuple

import numpy as np

from blocky_planet.grid.layout import Layout
from blocky_planet.tactics import body
from blocky_planet.tactics.colliders import PropSet
from blocky_planet.tactics.ground import Edges
from blocky_planet.tactics.walking.floors import NO_MOVE, Survey
from blocky_planet.tactics.walking.shapes import points_on
from blocky_planet.util.arrays import Flags, Floats, Keys
from blocky_planet.util.vec3_rows import lengths_of, units_of

# From the middle of a floor, no prop that is farther off can touch a body on it or on a move from it.
REACH = 3.5
MIDDLE = np.array([[0.5, 0.5]])

_SQUARES = 4
_LATTICE = np.indices((_SQUARES + 1, _SQUARES + 1)).reshape(2, -1).T.copy() / _SQUARES
_ALONG_MOVE = np.linspace(0, 1, 7)[1:-1, None]
_BISECTIONS = 10
# Rays inside a body, as (to the right, up). They are well inside, so a way that was planned passes them.
_SWEEP = np.array([(right, up) for right in (-0.15, 0.0, 0.15) for up in (0.5, 0.9, 1.4)])


class Obstacles(NamedTuple):
    """The floors and the moves of one chunk that props block.

    For each floor of a survey: whether props cover its middle or any of it, and which moves they cut.
    """

    covered: Flags
    touched: Flags
    cut: Flags


def obstructed(props: PropSet, feet: Floats) -> Flags:
    """Flags the places where an NPC would overlap a prop. `feet` may have any shape that ends in 3."""
    rows = np.ascontiguousarray(feet.reshape(-1, 3))
    flags = props.obstruct(rows, units_of(rows)) if len(rows) else np.zeros(0, np.bool_)
    return flags.reshape(feet.shape[:-1])


def overlap(boxes: Floats, others: Floats) -> Flags:
    """(boxes, others), for boxes given as their lowest and highest corners."""
    apart = (boxes[:, None, 0] > others[:, 1]) | (boxes[:, None, 1] < others[:, 0])
    return np.asarray(~apart.any(axis=2))


def find_obstacles(layout: Layout, survey: Survey, props: PropSet, bounds: Floats) -> Obstacles:
    middles = points_on(layout, survey.floors, MIDDLE)
    near = np.flatnonzero(overlap(middles + np.array([[-REACH], [REACH]]), bounds).any(axis=1))
    covered, touched = np.zeros((2, len(middles)), np.bool_)
    lattice = obstructed(props, points_on(layout, survey.floors[near], _LATTICE))
    covered[near], touched[near] = lattice[:, len(_LATTICE) // 2], lattice.any(axis=1)

    cut = np.zeros(survey.moves.shape, np.bool_)
    rows, ways = np.nonzero(survey.moves[near] != NO_MOVE)
    rows = near[rows]
    starts, ends = middles[rows], points_on(layout, survey.moves[rows, ways], MIDDLE)
    heights = np.maximum(lengths_of(starts), lengths_of(ends))[..., None]
    cut[rows, ways] = obstructed(props, units_of(starts + (ends - starts) * _ALONG_MOVE) * heights).any(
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


def legs_blocked(props: PropSet, starts: Floats, ends: Floats) -> Flags:
    """Whether a prop stands on each straight leg, at the height of its higher end."""
    heights = np.maximum(lengths_of(starts), lengths_of(ends))[:, None, None] + _SWEEP[:, 1:]
    aside = units_of(np.cross(ends, starts))[:, None] * _SWEEP[:, :1]
    origins = (units_of(starts)[:, None] * heights + aside).reshape(-1, 3)
    offsets = (units_of(ends)[:, None] * heights + aside).reshape(-1, 3) - origins
    lengths = lengths_of(offsets)
    directions = np.where(lengths[:, None] > 0, units_of(offsets), units_of(origins))
    hits = props.cast(origins, directions, lengths)
    return np.asarray(np.isfinite(hits.distances).reshape(-1, len(_SWEEP)).any(axis=1))


def parted(props: PropSet, feet: Floats, others: Floats) -> Flags:
    """Whether a prop stands between each pair of places. It is a rough and quick `legs_blocked`."""
    offsets = others - feet
    lengths = lengths_of(offsets)
    origins = feet + units_of(feet) * body.CROUCHED_CHEST
    return np.isfinite(props.cast(origins, units_of(offsets), lengths).distances)
