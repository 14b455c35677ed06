"""Stages 2 to 5 for batches of spots. Each fills in what it learns, and says which of the spots pass."""

import math
from typing import Any

import numpy as np

from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.tactics import body
from blocky_planet.tactics.body import HUMAN, Body
from blocky_planet.tactics.generation import scan, spot_tests
from blocky_planet.tactics.generation.crowding import ELBOW_ROOM
from blocky_planet.tactics.generation.probes import Spots, above, find_rim, is_clear
from blocky_planet.tactics.ground import Ground
from blocky_planet.tactics.points import Points, new_points
from blocky_planet.tactics.scene import Scene, is_waiting
from blocky_planet.tactics.stops import SOLID
from blocky_planet.util.arrays import Flags, Floats, Ints
from blocky_planet.util.vec3 import load, plus, scaled, store

_LEAST_DEPTH = 0.15
_RIM_STEP, _RIM_STEPS = 0.44, 3
_RIM_INSET = 0.45
# From the middle of this width, a step to either side clears the obstacle by about 0.15 m.
_NARROW = 2 * body.ARM - 0.29
_END_GAP = ELBOW_ROOM + 0.02
# A planet's store is locked for one slice at a time. The first stages cast few rays for each spot.
_SLICE, _QUICK_SLICE = 256, 1024
_OPEN, _OPEN_OR_TURN, _STANCE, _KINKS, _SHOULDERS, _HILLS, _SIDES, _RIMS, _SLIDE, _SCAN, _DESCRIBE = range(11)
_NO_POINTS = new_points(0)


def find_obstacle(
    ground: Ground, spots: Spots, *, may_turn: bool, least_depth: float = _LEAST_DEPTH
) -> Flags:
    return _run(
        ground, _OPEN_OR_TURN if may_turn else _OPEN, spots, np.full((len(spots), 2), float(least_depth))
    )


def measure_stance(ground: Ground, spots: Spots) -> Flags:
    return _run(ground, _STANCE, spots)


def avoids_kinks(ground: Ground, spots: Spots) -> Flags:
    return _run(ground, _KINKS, spots)


def avoids_hillsides(ground: Ground, spots: Spots) -> Flags:
    return _run(ground, _HILLS, spots)


def hides_shoulders(ground: Ground, spots: Spots) -> Flags:
    return _run(ground, _SHOULDERS, spots)


def try_sides(ground: Ground, spots: Spots) -> Flags:
    return _run(ground, _SIDES, spots)


def measure_protection(ground: Ground, spots: Spots) -> Floats:
    _run(ground, _SCAN, spots)
    return np.array(spots["protection"])


def describe(ground: Ground, spots: Spots) -> Points:
    """Finished points, whose materials are the ground's."""
    points = new_points(len(spots))
    _run(ground, _DESCRIBE, spots, points=points)
    return points


def slide_to_ends(ground: Ground, spots: Spots) -> Spots:
    """Moves spots near an obstacle's end to where they are hidden, yet one step from a shot.

    A spot near both ends goes to the middle if it can fire round both from there. If not, it becomes two.
    """
    rims = np.empty((len(spots), 2))
    _run(ground, _RIMS, spots, rims)
    rims[spots["on_ring"]] = math.inf
    left, right = rims.T
    widths = left + right
    insets = np.where(widths < _NARROW, widths / 2, np.minimum((widths - _END_GAP) / 2, _RIM_INSET))
    shifts = np.where(np.isfinite(left), insets - left, right - insets)
    twins = np.isfinite(widths) & (widths >= _NARROW)
    spots = spots.take(np.append(np.arange(len(spots)), np.flatnonzero(twins)))
    shifts = np.append(shifts, (right - insets)[twins])
    spots["counted"][len(twins) :] = False

    rows = np.flatnonzero(np.isfinite(shifts) & (np.abs(shifts) > 1e-3))
    moved = spots.take(rows)
    good = _run(ground, _SLIDE, moved, np.repeat(shifts[rows, None], 2, axis=1))
    spots.put(rows[good], moved.compress(good))
    return spots


def _run(
    ground: Ground, stage: int, spots: Spots, lengths: Floats | None = None, points: Points = _NO_POINTS
) -> Flags:
    """`lengths` has two for each spot, which the stage reads or writes."""
    passed, done = np.empty(len(spots), np.bool_), np.zeros(1, np.int64)
    lengths = np.empty((len(spots), 2)) if lengths is None else lengths
    while done[0] < len(spots):
        ground.run(_test_slice, HUMAN, stage, (spots, spots[:1].copy(), points), lengths, passed, done)
    return passed


@inner
def _slide(scene: Scene, npc: Body, spot: Any, shift: float) -> bool:
    right = load(spot.right)
    way = scaled(right, math.copysign(1.0, shift))
    if not is_clear(scene, SOLID, above(spot, body.CROUCHED_CHEST), way, abs(shift) + body.RADIUS):
        return False
    store(spot.position, plus(load(spot.position), right, shift))
    return spot_tests.find_obstacle(scene, npc, spot, False, _LEAST_DEPTH) and spot_tests.measure_stance(
        scene, npc, spot
    )


@kernel
def _test_slice(
    scene: Scene,
    npc: Body,
    stage: int,
    rows: tuple[Spots, Spots, Points],
    lengths: Floats,
    passed: Flags,
    done: Ints,
) -> None:
    """One kernel serves every stage, since each kernel would compile the rays anew.

    It works on a copy of each spot, which it keeps only if no ray had to wait for a chunk.
    """
    spots, copy, points = rows
    for row in range(done[0], min(done[0] + (_QUICK_SLICE if stage <= _HILLS else _SLICE), len(spots))):
        copy[0] = spots[row]
        spot = copy[0]
        passed[row] = True
        if stage <= _OPEN_OR_TURN:
            passed[row] = spot_tests.find_obstacle(scene, npc, spot, stage == _OPEN_OR_TURN, lengths[row, 0])
        elif stage == _STANCE:
            passed[row] = spot_tests.measure_stance(scene, npc, spot)
        elif stage == _KINKS:
            passed[row] = spot_tests.avoids_kinks(scene, spot)
        elif stage == _SHOULDERS:
            passed[row] = spot_tests.hides_shoulders(scene, spot)
        elif stage == _HILLS:
            passed[row] = spot_tests.avoids_hillsides(scene, spot)
        elif stage == _SIDES:
            passed[row] = spot_tests.try_sides(scene, npc, spot)
        elif stage == _RIMS:
            for side in range(2):
                head, along = (
                    above(spot, spot_tests.head_height(npc, spot)),
                    scaled(load(spot.right), 2.0 * side - 1),
                )
                lengths[row, side] = find_rim(scene, spot, head, along, _RIM_STEP, _RIM_STEPS)
        elif stage == _SLIDE:
            passed[row] = _slide(scene, npc, spot, lengths[row, 0])
        elif stage == _SCAN:
            scan.measure_protection(scene, npc, spot)
        else:
            scan.describe(scene, npc, spot, points[row])
        if is_waiting(scene):
            return
        spots[row] = copy[0]
        done[0] = row + 1
