"""How dangerous a path is, and a less dangerous one.

A ground finds only shortest paths. So a search over places to stand picks a few to go by, and the ground
joins them up. That serves both sources and every body.
"""

import math
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics import body as human
from blocky_planet.tactics.body import Body, standing
from blocky_planet.tactics.generation.pairs import close_pairs
from blocky_planet.tactics.query.sight import Sight
from blocky_planet.tactics.scene import Scene, is_blocked, is_waiting, up_at
from blocky_planet.tactics.stops import SOLID
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.heap import remove_first, sift_up
from blocky_planet.util.vec3 import distance_between, dot, load_row, minus, plus
from blocky_planet.util.vec3_rows import lengths_of

_STRIDE = 1.0
# What a metre in a threat's sight, and a metre right beside one, cost on top of a metre's walk.
_SEEN_COST, _NEAR_COST = 1.5, 30.0
# Danger fades to nothing at this many times the clearance, so that a way keeps all of that.
_FADE = 1.5
_DETOUR, _WIDEST = 8.0, 32.0
_NEIGHBOURS = 2.0
_TOLERANCE = 0.6
_WORTH_A_DETOUR = 0.95


def strides(path: Floats) -> tuple[Floats, float]:
    """Places at even steps along a path, and the length of a step."""
    marks = np.concatenate([[0.0], np.cumsum(lengths_of(np.diff(path, axis=0)))])
    count = int(marks[-1] / _STRIDE) + 1
    samples = (np.arange(count) + 0.5) * (marks[-1] / count)
    return np.column_stack([np.interp(samples, marks, axis) for axis in path.T]), float(marks[-1] / count)


def seen_length(sight: Sight, body: Body, path: Floats) -> float:
    """The metres of a path along which some threat sees a running body's chest."""
    feet, step = strides(path)
    return int(np.count_nonzero(sight.sees(feet, _chest_of(body)))) * step


def nearest_approach(path: Floats, points: Floats) -> Floats:
    """For each point, how near the path comes."""
    legs, offsets = np.diff(path, axis=0), points[:, None] - path[:-1]
    shares = ((offsets * legs).sum(axis=2) / np.maximum((legs * legs).sum(axis=1), 1e-12)).clip(0, 1)
    return np.asarray(np.linalg.norm(offsets - legs * shares[..., None], axis=2).min(axis=1))


def sheltered_path(sight: Sight, body: Body, start: Triple, end: Triple, clearance: float) -> Floats | None:
    """A path that trades a longer walk for less time in the threats' sight, and for keeping clear of them."""
    ground = sight.ground
    if (shortest := ground.path(start, end, body)) is None:
        return None
    if (stops := sheltered_stops(sight, body, shortest, clearance)) is None:
        return shortest
    legs = [ground.path(*ends, body) for ends in pairwise([start, *stops, end])]
    found = [leg for leg in legs if leg is not None]
    if len(found) < len(legs):
        return shortest
    detour = np.concatenate([found[0], *(leg[1:] for leg in found[1:])])
    return detour if is_safer(sight, body, detour, shortest, clearance) else shortest


def sheltered_stops(sight: Sight, body: Body, shortest: Floats, clearance: float) -> list[Triple] | None:
    """Places to go by on the way between a path's ends, or None if it is safe enough as it is."""
    feet, _ = strides(shortest)
    costs = _costs(sight, body, feet, clearance)
    if costs.mean() * _WORTH_A_DETOUR <= 1:
        return None
    # A long path is mended round its worst part.
    middle = (shortest[0] + shortest[-1]) / 2
    radius = float(lengths_of(shortest - middle).max()) + _DETOUR
    if radius > _WIDEST:
        middle, radius = feet[np.convolve(costs, np.ones(8), "same").argmax()], _WIDEST
    # The shortest path's own places come first, since it may use links and gaps that the others do not join.
    known = _divided(shortest)
    near = np.flatnonzero(lengths_of(known - middle) <= radius - _DETOUR + _STRIDE)
    known, (x, y, z) = known[near[0] : near[-1] + 1], middle.tolist()
    places = np.concatenate([known, sight.ground.standing_places((x, y, z), radius, _STRIDE, body)])
    stops = _cheapest_stops(sight, body, places, _costs(sight, body, places, clearance), len(known) - 1)
    return [(x, y, z) for x, y, z in stops.tolist()]


def is_safer(sight: Sight, body: Body, detour: Floats, shortest: Floats, clearance: float) -> bool:
    by_detour, by_shortest = (
        _costs(sight, body, feet, clearance).sum() * step for feet, step in map(strides, (detour, shortest))
    )
    return bool(by_detour < _WORTH_A_DETOUR * by_shortest)


def _divided(path: Floats) -> Floats:
    """The path's points, with more between those that are over a stride apart."""
    legs = (np.linspace(a, b, int(math.dist(a, b) / _STRIDE) + 1, endpoint=False) for a, b in pairwise(path))
    return np.concatenate([*legs, path[-1:]])


def _chest_of(body: Body) -> float:
    return float(standing.py_func(body, human.STANDING_CHEST))  # type: ignore[attr-defined]


def _costs(sight: Sight, body: Body, feet: Floats, clearance: float) -> Floats:
    """What a metre costs at each place."""
    distances = np.linalg.norm(feet[:, None] - sight.threats["feet"], axis=2).min(axis=1)
    nearness = np.maximum(1 - distances / max(_FADE * clearance, 1e-9), 0)
    return np.asarray(1 + _SEEN_COST * sight.sees(feet, _chest_of(body)) + _NEAR_COST * nearness)


class _Lattice(NamedTuple):
    """Places, of which those up to the goal are a way there. Each has `neighbours`, from its `firsts`."""

    places: Floats
    costs: Floats
    firsts: Ints
    neighbours: Ints
    goal: int


class _Search(NamedTuple):
    totals: Floats
    parents: Ints
    heap: Ints
    heap_keys: Floats
    heap_places: Ints
    size: Ints


def _cheapest_stops(sight: Sight, body: Body, places: Floats, costs: Floats, goal: int) -> Floats:
    count = len(places)
    rows, others = close_pairs(places, places, _NEIGHBOURS)
    order = np.argsort(rows, kind="stable")
    lattice = _Lattice(places, costs, np.searchsorted(rows[order], np.arange(count + 1)), others[order], goal)
    totals, (parents, heap_places) = np.full(count, np.inf), np.full((2, count), -1, np.int64)
    search = _Search(
        totals, parents, np.zeros(count, np.int64), np.zeros(count), heap_places, np.ones(1, np.int64)
    )
    totals[0] = heap_places[0] = 0
    while sight.ground.run(_spread, body, lattice, search):
        pass
    way = [goal]
    while parents[way[-1]] >= 0:
        way.append(int(parents[way[-1]]))
    return _corners(places[way[::-1]])


def _corners(line: Floats) -> Floats:
    """The few points between a line's ends that keep it within the tolerance (Douglas and Peucker)."""
    if len(line) < 3:
        return line[:0]
    errors = nearest_approach(line[[0, -1]], line)
    worst = int(errors.argmax())
    if errors[worst] < _TOLERANCE:
        return line[:0]
    return np.concatenate([_corners(line[: worst + 1]), line[worst, None], _corners(line[worst:])])


@inline
def _can_step(scene: Scene, body: Body, here: Triple, there: Triple) -> bool:
    up = up_at(scene, here)
    rise, run = dot(minus(there, here), up), distance_between(here, there)
    # A slope rises by less than it runs, whatever the body can step onto.
    if not -max(body.max_drop + 0.1, run / 2) <= rise <= max(body.step_height + 0.1, run / 2):
        return False
    knee = standing(body, human.CROUCHED_CHEST)
    return not is_blocked(
        scene, SOLID, plus(here, up, knee + max(rise, 0.0)), plus(there, up, knee - min(rise, 0.0))
    )


@kernel
def _spread(scene: Scene, body: Body, lattice: _Lattice, search: _Search) -> bool:
    """A* from the first place to the goal, for a slice of places. Returns whether there is more to do."""
    places, costs, firsts, neighbours, goal = lattice
    totals, parents, heap, heap_keys, heap_places, size = search
    for _ in range(128):
        if size[0] == 0 or heap[0] == goal:
            return False
        place, key = heap[0], heap_keys[0]
        here = load_row(places, place)
        for index in range(firsts[place], firsts[place + 1]):
            other = neighbours[index]
            there = load_row(places, other)
            total = totals[place] + distance_between(here, there) * (costs[place] + costs[other]) / 2
            if total < totals[other] - 1e-9 and (
                place + 1 == other <= goal or _can_step(scene, body, here, there)
            ):
                totals[other], parents[other], slot = total, place, heap_places[other]
                if slot < 0:
                    slot, size[0] = size[0], size[0] + 1
                # The place stays first in the heap until it is done, in case a ray has to wait.
                estimate = max(total + distance_between(there, load_row(places, goal)), key)
                sift_up(heap, heap_keys, heap_places, slot, other, estimate)
        if is_waiting(scene):
            break
        size[0] -= 1
        remove_first(heap, heap_keys, heap_places, size[0])
    return True
