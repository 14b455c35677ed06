"""Lays a walk over the mesh on the real floor. Z is up here."""

import math
from typing import Any

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.colliders.probes import props_obstruct
from blocky_planet.tactics.navmesh.locating import Site, dropped, leads_to, site_of, turned, turned_back
from blocky_planet.tactics.navmesh.mesh import Graph
from blocky_planet.tactics.navmesh.tightening import LINK, STRAIGHT, TURN, cut_short
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.util.vec3 import distance_between, load_row, minus, plus, store_row

_STRIDE = 0.5
_TOLERANCE = 0.08


def laid(
    arrays: Any, body: Any, walk: tuple[Any, ...], length: float, wanted: tuple[Triple, Triple]
) -> Floats:
    """Feet positions in the source's space. They end at the wanted places if the body can get to those."""
    turns = 4 * len(walk[0]) + 64
    room = turns + int(length / _STRIDE)
    while True:
        cut, samples = ((np.empty((size, 3)), np.empty(size, np.int64)) for size in (turns, room))
        if (count := _lay_path(arrays, body, walk, wanted, cut, samples)) >= 0:
            return samples[0][:count].copy()
        room *= 2


@inline
def _as_near_as_can_be(
    site: Site, body: Body, probe: Body, home: int, on_mesh: Triple, wanted: Triple
) -> Triple:
    """Moves a path's end off the mesh to the wanted place, since cover lies nearer to walls."""
    x, y, _ = turned(site.axes, wanted)
    feet, has_floor = dropped(site, (x, y, on_mesh[2]))
    fits = has_floor and not props_obstruct(
        site.props, body, turned_back(site.axes, feet), load_row(site.axes, 2)
    )
    return feet if fits and leads_to(site, probe, home, on_mesh, feet) else dropped(site, on_mesh)[0]


@inline
def _mark_rise_and_fall(points: Floats, marks: Ints, count: int) -> None:
    """Between each two turns, marks as few more points as follow the floor."""
    first = 0
    while first < count - 1:
        last = first + 1
        while marks[last] == STRAIGHT:
            last += 1
        way = minus(load_row(points, last), load_row(points, first))
        slope, worst, most = way[2] / max(math.hypot(way[0], way[1]), 1e-9), -1, _TOLERANCE
        for at in range(first + 1, last):
            x, y, rise = minus(load_row(points, at), load_row(points, first))
            error = abs(rise - slope * math.hypot(x, y))
            if error > most:
                worst, most = at, error
        if worst < 0:
            first = last
        else:
            marks[worst] = TURN


@kernel
def _lay_path(
    arrays: Any,
    sizes: Any,
    walk: tuple[Floats, Ints, Ints],
    wanted: tuple[Triple, Triple],
    cut: tuple[Floats, Ints],
    samples: tuple[Floats, Ints],
) -> int:
    """Returns how many points the path has, or -1 if there is no room for the samples of the floor."""
    site, body, (points, marks) = site_of(arrays[0]), Body(*sizes), samples
    legs, homes, count = cut_short(Graph(*arrays[1]), site.mesh[3], walk, cut) - 1, walk[2], 1
    for leg in range(legs + 1):
        start, end, mark = load_row(cut[0], leg), load_row(cut[0], min(leg + 1, legs)), cut[1][leg]
        strides = 1 if mark == LINK else max(math.ceil(distance_between(start, end) / _STRIDE), 1)
        if count + strides >= len(points):
            return -1
        for stride in range(strides):
            store_row(points, count, dropped(site, plus(start, minus(end, start), stride / strides))[0])
            marks[count], count = STRAIGHT if stride else mark, count + 1
    height, radius, crouch_height, step, drop, layers = site.probe
    for side in range(2):
        # From its start, the body walks to the mesh, so its steps and drops change places.
        probe = site.probe if side else Body(height, radius, crouch_height, drop, step, layers)
        home, on_mesh = homes[side * (len(homes) - 1)], load_row(cut[0], side * legs)
        store_row(points, side * count, _as_near_as_can_be(site, body, probe, home, on_mesh, wanted[side]))
        marks[side * count] = TURN
    _mark_rise_and_fall(points, marks, count + 1)
    last, kept = load_row(points, 0), 1
    store_row(points, 0, turned_back(site.axes, last))
    for at in range(1, count + 1):
        is_needed = marks[at] != STRAIGHT and distance_between(load_row(points, at), last) > 1e-3
        if is_needed or (at == count and kept == 1):
            last = load_row(points, at)
            store_row(points, kept, turned_back(site.axes, last))
            kept += 1
    return kept
