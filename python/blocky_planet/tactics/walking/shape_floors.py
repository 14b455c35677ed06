"""The floors near shaped blocks, which the survey of whole blocks leaves open.

A floor belongs to the cell whose layer is nearest to it, and a slab's to the slab's own. Its pose says where
in that cell the body has room, and how high the surface is there.
"""

import math
from typing import NamedTuple

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import cell_towards
from blocky_planet.grid.layout import shell_of_layer, shell_side
from blocky_planet.grid.sectors import NO_SECTOR, wrap
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.prisms import STEEPEST, load_prism
from blocky_planet.tactics.walking.floors import (
    AFLOAT,
    BY_SHAPE,
    MOVES,
    NO_MOVE,
    RAISED,
    STEPS,
    UNEVEN,
    middle_of,
    pack,
    point_on,
    raised_by,
    read_layers,
    unpack,
)
from blocky_planet.tactics.walking.graph import MOST_RAISED, can_have_floors
from blocky_planet.tactics.walking.poses import NO_POSE, POSE_STEPS, fine_pose, lift_of, place_of
from blocky_planet.tactics.walking.shapes import first_line
from blocky_planet.tactics.walking.solids import (
    DEEP_WATER,
    FILLS,
    FOOTING,
    HAIR,
    MARKS,
    NO_FOOTING,
    OPENED,
    RAMP,
    SHUT,
    TOP,
    Room,
    Solids,
    gather,
    most_lift,
    rise_clear,
    top_under,
    touch,
)
from blocky_planet.tactics.walking.walls import Walls, cache_slot
from blocky_planet.util.arrays import Floats, Ints, Keys
from blocky_planet.util.vec3 import distance_between, length, minus, plus, scaled, store_row
from blocky_planet.world.storage.table import MISSES

# From the middle of a floor, in its POSE_STEPS. Only a wide body needs the last two.
_OFFSETS = (4, 8, 2, 6, 12, 16, 24, 32)
_NARROW_OFFSETS = 6
# A pose keeps this much more than its radius from walls if it can.
_AMPLE = 0.04
_GIVE, _NUDGES = 0.6, 4


class Stance(NamedTuple):
    """A body at one place. `base` is the height of the floor under its middle, and 0 if there is none."""

    base: float
    lift: float
    footing: int
    fills: bool
    is_lifted: bool
    """Not by a ramp that it stands on, where the rim always rests higher than the middle."""


@inner
def stance_at(
    solids: Solids, walls: Walls, place: Triple, heights: tuple[float, float], radius: float, skipped: int
) -> Stance:
    """On the highest floor between two heights, if the body has room there."""
    gait, spans, none = walls.gait, solids.room.spans, Stance(0.0, 0.0, NO_FOOTING, False, False)
    count = touch(solids, scaled(place, heights[1]), 0.0, skipped)
    row = top_under(spans, count, heights[1], math.inf)
    if row < 0 or spans[row, TOP] <= heights[0] or spans[row, FOOTING] == NO_FOOTING:
        return none
    base, footing, fills = spans[row, TOP], int(spans[row, FOOTING]), int(spans[row, MARKS]) & FILLS != 0
    if rise_clear(spans, count, base, gait.height)[0] > base:
        return none
    count = touch(solids, scaled(place, base), radius, skipped)
    rest, on_rim = rise_clear(spans, count, base, gait.height)
    if rest > base + most_lift(gait) or on_rim == NO_FOOTING:
        return none
    least = STEEPEST * radius if footing == on_rim == RAMP else 0.0
    return Stance(base, rest - base, footing, fills, rest > base + least)


@inline
def _heights_of(layer: int) -> tuple[float, float]:
    return layer + MOST_RAISED - 1, layer + MOST_RAISED


@inline
def gather_round(walls: Walls, room: Room, floor: int, beyond: float, depth: int) -> Solids:
    """What a body can touch from any place on a floor, and so much farther to each side and up and down."""
    gait, middle, layer, across = walls.gait, middle_of(walls.layout, floor), unpack(floor)[3], 0.0
    for corner in range(2):
        across = max(across, distance_between(middle, point_on(walls.layout, floor, 1.0 * corner, 0.0)))
    reach = gait.radius + _AMPLE + (across if gait.is_wide else across / 2) + beyond
    return gather(
        walls, room, middle, reach, layer - 2 - depth, layer + depth + int(most_lift(gait) + gait.height) + 3
    )


@inner
def _best_stance(solids: Solids, walls: Walls, floor: int, skipped: int) -> tuple[int, Stance]:
    """The pose that is least lifted, and then nearest to the middle.

    The two steps of stairs lie in different cells. Only the better one is a floor, since a move leads to one
    floor of each column.
    """
    layout, gait, (_, shell, _, layer, _) = walls.layout, walls.gait, unpack(floor)
    places, middle = 1 + MOVES * (len(_OFFSETS) if gait.is_wide else _NARROW_OFFSETS), POSE_STEPS // 2
    best_pose, best, is_own = NO_POSE, Stance(0.0, math.inf, NO_FOOTING, False, True), False
    for attempt in range(2 * places):
        index, radius = attempt % places - 1, gait.radius + _AMPLE * (attempt < places)
        offset, (step_x, step_z) = _OFFSETS[index // MOVES] if index >= 0 else 0, STEPS[index % MOVES]
        pose = fine_pose(middle + offset * step_x, middle + offset * step_z, 0)
        place = place_of(layout, floor, pose)
        for other in (layer, layer + 1, layer - 1):
            if shell_of_layer(layout, other) != shell:
                continue
            stance = stance_at(solids, walls, place, _heights_of(other), radius, skipped)
            if not stance.base or abs(stance.base - layer) > gait.height + 0.5:
                continue
            if not stance.is_lifted:
                return pose if other == layer else NO_POSE, stance
            if attempt >= places and stance.lift < best.lift - 5 * HAIR:
                best_pose, best, is_own = pose, stance, other == layer
    return best_pose if is_own else NO_POSE, best


@inner
def _is_even(solids: Solids, floor: int, stance: Stance, height: float) -> bool:
    sector, shell, x, _, z = unpack(floor)
    for index in range(solids.size):
        prism, its = load_prism(solids.room.prisms, index), unpack(solids.room.cells[index])
        is_over_it = its[1] != shell or (its[0], its[2], its[4]) == (sector, x, z)
        if is_over_it and prism.top > stance.base + HAIR and prism.bottom < stance.base + height - HAIR:
            return False
    return stance.fills and stance.lift == 0


@inner
def _find_pose(walls: Walls, room: Room, floor: int) -> int:
    """The `sides` of a floor but for its edges, or NO_POSE."""
    layout, gait, (sector, shell, x, layer, z) = walls.layout, walls.gait, unpack(floor)
    full, wet, shaped = read_layers(
        layout, walls.table, walls.kinds, (sector, shell, x, layer - 1, z), gait.headroom + 3
    )
    if full & 2 or not (full & 1 or shaped & 3 or (gait.swims and wet & 1)):
        return NO_POSE
    solids = gather_round(walls, room, floor, 0.0, 0)
    # It stands clear of a door in both its states if it can.
    for attempt in range(3 if solids.marks & SHUT else 1):
        pose, stance = _best_stance(solids, walls, floor, (0, SHUT, OPENED)[attempt])
        if pose != NO_POSE:
            if wet >> int(stance.base + gait.height - HAIR) - layer + 1 & 1:
                return NO_POSE
            is_afloat = stance.footing == DEEP_WATER
            pose |= fine_pose(0, 0, int(stance.lift + HAIR)) | raised_by(
                gait.afloat if is_afloat else stance.base - layer
            )
            return (
                pose
                | BY_SHAPE
                | AFLOAT * is_afloat
                | UNEVEN * (not _is_even(solids, floor, stance, gait.height))
            )
    return NO_POSE


@inner
def pose_on(walls: Walls, room: Room, known: Ints, floor: int) -> int:
    slot = cache_slot(known, floor)
    if known[slot, 0] != floor:
        known[slot, 1] = _find_pose(walls, room, floor)
        # What was found while a chunk was missing must be found again.
        known[slot, 0] = 0 if walls.table.counts[MISSES] else floor
    pose: int = known[slot, 1]
    return pose


@inline
def base_height(floor: int, sides: int) -> float:
    return unpack(floor)[3] + (0.0 if sides & AFLOAT else (sides >> RAISED) / 1000)


@inner
def base_of(walls: Walls, floor: int, sides: int) -> Triple:
    """The surface under the middle of a body in its pose. Afloat, that is where deep water ends."""
    return scaled(place_of(walls.layout, floor, sides), base_height(floor, sides))


@inner
def cell_past(walls: Walls, floor: int, way: int, layer: int, half: int) -> int:
    """The cell over a side or a corner, or NO_MOVE. In a finer shell, a side has two halves."""
    layout, (sector, shell, x, _, z), (step_x, step_z) = walls.layout, unpack(floor), STEPS[way]
    up = shell_of_layer(layout, layer) - shell
    if not can_have_floors(layout, layer) or abs(up) > (way < 4) or (half and up != 1):
        return NO_MOVE
    if up == 1:
        x = 2 * x + (half if step_x == 0 else (3 * step_x + 1) >> 1)
        z = 2 * z + (half if step_z == 0 else (3 * step_z + 1) >> 1)
    else:
        x, z = x + step_x, z + step_z
    sector, x, z = wrap(sector, shell_side(layout, shell + max(up, 0)), x, z)
    down = max(-up, 0)
    return NO_MOVE if sector == NO_SECTOR else pack((sector, shell + up, x >> down, layer, z >> down))


@kernel
def find_places(walls: Walls, room: Room, floors: Keys, sides: Ints, spacing: float, places: Floats) -> int:
    """Like `shapes.find_places`, for floors that are BY_SHAPE. A point gives way towards the floor's pose."""
    layout, radius, count = walls.layout, walls.gait.radius, 0
    for row in range(len(floors)):
        floor = floors[row]
        if lift_of(sides[row]):
            continue
        _, _, x, layer, z = unpack(floor)
        solids = gather_round(walls, room, floor, 0.5, 0)
        posed = scaled(place_of(layout, floor, sides[row]), 1.0 * layer)
        for line_x in range(first_line(x, spacing), first_line(x + 1, spacing)):
            for line_z in range(first_line(z, spacing), first_line(z + 1, spacing)):
                along_x, along_z = (line_x + 0.5) * spacing - x, (line_z + 0.5) * spacing - z
                wanted = point_on(layout, floor, max(along_x, 1e-3), max(along_z, 1e-3))
                most = min(_GIVE * spacing / max(distance_between(wanted, posed), HAIR), 1.0)
                for nudge in range(_NUDGES + 1):
                    place = plus(wanted, minus(posed, wanted), most * nudge / _NUDGES)
                    place = scaled(place, 1 / length(place))
                    stance = stance_at(solids, walls, place, _heights_of(layer), radius, int(OPENED))
                    if stance.base and not stance.is_lifted:
                        store_row(places, count, scaled(place, stance.base))
                        count += pack(cell_towards(layout, place, layer)) == floor
                        break
    return count
