"""Joins the pieces of edge that are in line into runs, which may bend as gently as a planet does."""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics.generation.pairs import close_pairs
from blocky_planet.tactics.generation.space import REGION, Area, outside_by
from blocky_planet.tactics.ground import Edges, Ground
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import distance_between, dot, length, load_row, minus, store_row
from blocky_planet.util.vec3_rows import lengths_of

_JOINT_GAP = 0.1
# Starts are hashed by cubes of this size, whose borders are not at round numbers.
_CELL, _CELL_SHIFT = 1.3, 0.37
_NONE, _LAID = -1, -2
_IN_LINE = math.cos(math.radians(12))
_LOOK_BEYOND, _BOX_BEYOND = 4.0, 8.0
_FOLLOW_RADIUS, _MOST_FOLLOWS = 12.0, 12


class Runs(NamedTuple):
    """The pieces of all runs, laid end to end on one tape."""

    pieces: Edges
    tape: Floats
    """Where each piece begins on the tape, then where the last one ends."""
    bounds: Ints
    """The first piece of each run, then the number of pieces."""

    @property
    def lengths(self) -> Floats:
        return np.diff(self.tape[self.bounds])

    def pieces_at(self, runs: Ints, distances: Floats) -> Ints:
        rows = np.searchsorted(self.tape, self.tape[self.bounds[runs]] + distances + 1e-6) - 1
        return np.clip(rows, self.bounds[runs], self.bounds[runs + 1] - 1)

    def at(self, runs: Ints, distances: Floats) -> tuple[Floats, Floats]:
        """The position and heading at a distance along each of these runs."""
        marks, rows = self.tape[self.bounds[runs]] + distances, self.pieces_at(runs, distances)
        starts = self.pieces.starts.take(rows, axis=0)
        headings = self.pieces.ends.take(rows, axis=0) - starts
        headings /= lengths_of(headings)[:, None]
        return starts + headings * (marks - self.tape[rows])[:, None], headings


def find_runs(ground: Ground, area: Area, margin: float) -> Runs:
    """Runs that come near the area are followed to their ends, so every area spaces their points alike."""
    # Most runs end within a few metres, and the sphere round many regions reaches that far already.
    beyond = _LOOK_BEYOND if area.regions is None or area.radius < 2 * REGION else 0
    searched = [(area.center, area.radius + margin + beyond)]
    # Most of that sphere is far above or below them, though.
    box = area.box(margin + _BOX_BEYOND)
    runs = _join(_edges_in(ground, *searched[0], box))
    for _ in range(_MOST_FOLLOWS):
        ends = _ends_of_runs_near(runs, area, margin)
        for index, (center, radius) in enumerate(searched):
            beyond_it = lengths_of(ends - center) - radius
            if index == 0 and box is not None:
                beyond_it = np.maximum(beyond_it, outside_by(box, ends))
            ends = ends[beyond_it > -2 * _JOINT_GAP]
        if not len(ends):
            break
        pieces = runs.pieces
        while len(ends):
            searched.append((ends[0], _FOLLOW_RADIUS))
            pieces = _united(pieces, _edges_in(ground, *searched[-1]))
            ends = ends[lengths_of(ends - ends[0]) > _FOLLOW_RADIUS / 2]
        runs = _join(pieces)
    return runs


def _edges_in(ground: Ground, center: Floats, radius: float, box: Floats | None = None) -> Edges:
    starts, ends = ground.edges((center[0], center[1], center[2]), radius, box)
    lengths = lengths_of(ends - starts)
    real = lengths > 1e-4
    if box is not None:
        real &= outside_by(box, starts) <= lengths
    return Edges(starts.compress(real, axis=0), ends.compress(real, axis=0))


def _united(known: Edges, more: Edges) -> Edges:
    if not len(more.starts):
        return known
    box = np.array([more.starts.min(axis=0), more.starts.max(axis=0)])
    beside = np.flatnonzero(outside_by(box, known.starts) < 1e-4)
    rows, others = close_pairs(more.starts, known.starts[beside], 1e-4)
    new = np.ones(len(more.starts), np.bool_)
    new[rows[lengths_of(more.ends[rows] - known.ends[beside[others]]) < 1e-4]] = False
    return Edges(
        np.concatenate([known.starts, more.starts[new]]), np.concatenate([known.ends, more.ends[new]])
    )


def _ends_of_runs_near(runs: Runs, area: Area, margin: float) -> Floats:
    starts, ends = runs.pieces
    near = area.is_near((starts + ends) / 2, margin + np.diff(runs.tape) / 2)
    chosen = np.flatnonzero(np.logical_or.reduceat(near, runs.bounds[:-1]))
    firsts, lasts = runs.bounds[chosen], runs.bounds[chosen + 1] - 1
    return np.concatenate([starts.take(firsts, axis=0), ends.take(lasts, axis=0)])


def _join(pieces: Edges) -> Runs:
    count = len(pieces.starts)
    following, previous, sharing = np.full((3, count), _NONE)
    _link(pieces, np.full(2 << count.bit_length(), _NONE), sharing, following, previous)
    laid = Edges(np.empty((count, 3)), np.empty((count, 3)))
    tape, bounds = np.zeros(count + 1), np.zeros(count + 1, np.int64)
    return Runs(laid, tape, bounds[: _lay_out(pieces, following, previous, laid, tape, bounds) + 1])


@inline
def _cell_of(position: Triple, shift: float) -> tuple[int, int, int]:
    x, y, z = position
    shift += _CELL_SHIFT
    return math.floor((x + shift) / _CELL), math.floor((y + shift) / _CELL), math.floor((z + shift) / _CELL)


@inline
def _slot_of(slots: Ints, x: int, y: int, z: int) -> int:
    return (((x << 21) + y << 21) + z) * 0x2545F4914F6CDD1D >> 43 & len(slots) - 1


@kernel
def _link(pieces: Edges, slots: Ints, sharing: Ints, following: Ints, previous: Ints) -> None:
    """Links each piece to the nearest that goes on from it in line. `sharing` chains those of one slot."""
    starts, ends = pieces
    for row in range(len(starts)):
        x, y, z = _cell_of(load_row(starts, row), 0.0)
        slot = _slot_of(slots, x, y, z)
        sharing[row], slots[slot] = slots[slot], row
    for row in range(len(starts)):
        end, least = load_row(ends, row), _JOINT_GAP
        line, low, high = minus(end, load_row(starts, row)), _cell_of(end, -least), _cell_of(end, least)
        for x in range(low[0], high[0] + 1):
            for y in range(low[1], high[1] + 1):
                for z in range(low[2], high[2] + 1):
                    other = slots[_slot_of(slots, x, y, z)]
                    while other != _NONE:
                        gap = distance_between(load_row(starts, other), end)
                        if gap < least and other != row and previous[other] == _NONE:
                            next_line = minus(load_row(ends, other), load_row(starts, other))
                            if dot(line, next_line) > _IN_LINE * length(line) * length(next_line):
                                following[row], least = other, gap
                        other = sharing[other]
        if following[row] != _NONE:
            previous[following[row]] = row


@inline
def _start_of_ring(starts: Floats, following: Ints, member: int) -> int:
    """A run round a tower has no first piece, so it begins at the one that is least in x, then y, then z."""
    first, row = member, following[member]
    while row != member:
        if load_row(starts, row) < load_row(starts, first):
            first = row
        row = following[row]
    return first


@kernel
def _lay_out(pieces: Edges, following: Ints, previous: Ints, laid: Edges, tape: Floats, bounds: Ints) -> int:
    """Copies the pieces run by run, and returns how many runs there are. It uses the links up."""
    runs = count = 0
    for are_rings in (False, True):
        for member in range(len(previous)):
            if following[member] == _LAID or not (are_rings or previous[member] == _NONE):
                continue
            row = _start_of_ring(pieces.starts, following, member) if are_rings else member
            if are_rings:
                following[previous[row]] = _NONE
            while row != _NONE:
                start, end = load_row(pieces.starts, row), load_row(pieces.ends, row)
                store_row(laid.starts, count, start)
                store_row(laid.ends, count, end)
                tape[count + 1] = tape[count] + distance_between(start, end)
                after = following[row]
                following[row], count = _LAID, count + 1
                row = after
            runs += 1
            bounds[runs] = count
    return runs
