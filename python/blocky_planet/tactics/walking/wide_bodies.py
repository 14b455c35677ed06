"""Fits a body that reaches past its own block to the floors and moves of a survey.

Such a body has one pose on each floor: the place there where it rests lowest, and clear of walls. On narrow
terraces its rim lies on the next step up, which lifts it above the floor under its middle.
"""

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import cell_towards
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.tactics.walking.floors import (
    AFLOAT,
    MOVES,
    NO_MOVE,
    Survey,
    middle_of,
    pack,
    point_on,
    unpack,
)
from blocky_planet.tactics.walking.poses import NO_POSE, lift_of, new_pose, place_of
from blocky_planet.tactics.walking.shapes import first_line
from blocky_planet.tactics.walking.walls import (
    NO_ROOM,
    Gathered,
    Walls,
    cache_slot,
    direction_to,
    gather,
    has_met_shapes,
    is_free,
    lift_over,
    nearest_face,
    touched,
)
from blocky_planet.util.arrays import Floats, Ints, Keys
from blocky_planet.util.vec3 import distance_between, length, plus, scaled, store_row

# In quarters of a floor. The middle of any gap between blocks is one of these, and the first is preferred.
_PLACES = ((2, 2), (4, 2), (2, 4), (0, 2), (2, 0), (4, 4), (0, 4), (0, 0), (4, 0))
# A pose keeps this much more than its radius from walls if it can, so that moves clear their corners.
_AMPLE, _ENOUGH = 0.35, 0.2
_PUSHES = 3
_GIVE = 0.6


@inner
def _gather_round(walls: Walls, floor: int, reach: float, height: int) -> Gathered:
    """The faces that are within reach of any part of a floor."""
    middle, layer, across = middle_of(walls.layout, floor), unpack(floor)[3], 0.0
    for corner in range(2):
        across = max(across, distance_between(middle, point_on(walls.layout, floor, 1.0 * corner, 0.0)))
    return gather(walls, middle, reach + across, layer, layer + height)


@inner
def _try_place(walls: Walls, near: Gathered, floor: int, x: int, z: int) -> tuple[int, float]:
    """The lift there, and the metres that the body has to spare."""
    place, radius = place_of(walls.layout, floor, new_pose(x, z, 0)), walls.gait.radius
    lift = lift_over(walls.gait, touched(walls, near, place, radius / near.low))
    if lift == NO_ROOM:
        return lift, 0.0
    return lift, min(length(nearest_face(walls, near, place, near.low + lift)) * near.low - radius, _AMPLE)


@inner
def _find_pose(walls: Walls, floor: int) -> int:
    gait = walls.gait
    near = _gather_round(walls, floor, gait.radius + _AMPLE, gait.lift + gait.headroom)
    best_x, best_z, least_lift, most_spare = 2, 2, gait.lift + 1, 0.0
    for x, z in _PLACES:
        lift, spare = _try_place(walls, near, floor, x, z)
        if lift != NO_ROOM and (lift < least_lift or (lift == least_lift and spare > most_spare + 0.01)):
            best_x, best_z, least_lift, most_spare = x, z, lift, spare
        if least_lift == 0 and most_spare == _AMPLE:
            break
    if least_lift > gait.lift:
        return NO_POSE
    # The border of a floor may be the brink of a cliff.
    x, z = best_x // 2 + 1, best_z // 2 + 1
    if (x, z) != (best_x, best_z):
        lift, spare = _try_place(walls, near, floor, x, z)
        if lift == least_lift and spare >= _ENOUGH:
            return new_pose(x, z, lift)
    return new_pose(best_x, best_z, least_lift)


@inline
def _pose_on(walls: Walls, known: Ints, floor: int) -> int:
    slot = cache_slot(known, floor)
    if known[slot, 0] != floor:
        known[slot, 0], known[slot, 1] = floor, _find_pose(walls, floor)
    pose: int = known[slot, 1]
    return pose


@kernel
def find_poses(walls: Walls, survey: Survey, known: Ints, poses: Ints) -> bool:
    """Fills poses[floor] with the pose at the end of each move that can be made, and last with its own.

    `known` is room for a cache, with a power of two of rows. Returns whether any shape was near.
    """
    layout, gait = walls.layout, walls.gait
    for slot in range(len(known)):
        known[slot, 0] = NO_MOVE
    for row in range(len(survey.floors)):
        floor = survey.floors[row]
        own = poses[row, MOVES] = _pose_on(walls, known, floor)
        if own == NO_POSE:
            continue
        start, level = place_of(layout, floor, own), unpack(floor)[3] + lift_of(own)
        low, top, longest = level, level, 0.0
        step = gait.step + (gait.bank if survey.sides[row] & AFLOAT else 0)
        for way in range(MOVES):
            target, poses[row, way] = survey.moves[row, way], NO_POSE
            pose = NO_POSE if target == NO_MOVE else _pose_on(walls, known, target)
            other = unpack(target)[3] + lift_of(pose)
            if pose != NO_POSE and -gait.drop <= other - level <= step:
                poses[row, way], low, top = pose, min(low, other), max(top, other)
                longest = max(longest, distance_between(start, place_of(layout, target, pose)) * level)
        near = gather(walls, start, gait.radius + longest, low, top + gait.headroom)
        for way in range(MOVES if near.faces else 0):
            target, pose = survey.moves[row, way], poses[row, way]
            if pose != NO_POSE:
                ends, other = (start, place_of(layout, target, pose)), unpack(target)[3] + lift_of(pose)
                if not is_free(walls, near, ends, (level, other), gait.radius):
                    poses[row, way] = NO_POSE
    return has_met_shapes(walls)


@inner
def _pushed_off_walls(walls: Walls, near: Gathered, place: Triple) -> Triple:
    radius = (walls.gait.radius + 1e-3) / near.low
    for _ in range(_PUSHES):
        offset = nearest_face(walls, near, place, near.low)
        if 0 < length(offset) < radius:
            place = direction_to(plus(place, offset, radius / length(offset) - 1))
    return place


@kernel
def find_places(walls: Walls, floors: Keys, spacing: float, places: Floats) -> int:
    """Like `shapes.find_places`. The body stands on the floor itself at each, and touches no block."""
    layout, gait, count = walls.layout, walls.gait, 0
    for floor in floors:
        _, _, x, layer, z = unpack(floor)
        near = _gather_round(walls, floor, gait.radius, gait.headroom)
        for line_x in range(first_line(x, spacing), first_line(x + 1, spacing)):
            for line_z in range(first_line(z, spacing), first_line(z + 1, spacing)):
                along_x, along_z = (line_x + 0.5) * spacing - x, (line_z + 0.5) * spacing - z
                wanted = direction_to(point_on(layout, floor, max(along_x, 1e-3), max(along_z, 1e-3)))
                place = _pushed_off_walls(walls, near, wanted)
                store_row(places, count, scaled(place, 1.0 * layer))
                count += (
                    distance_between(place, wanted) * layer <= _GIVE * spacing
                    and pack(cell_towards(layout, place, layer)) == floor
                    and not touched(walls, near, place, gait.radius / layer)
                )
    return count
