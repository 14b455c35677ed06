"""The moves between the floors near shaped blocks."""

from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.tactics.walking.floors import (
    AFLOAT,
    BY_SHAPE,
    EDGE,
    MOVES,
    NO_MOVE,
    OPENS,
    UNEVEN,
    Survey,
    unpack,
)
from blocky_planet.tactics.walking.ladders import link_ladders
from blocky_planet.tactics.walking.poses import NO_POSE
from blocky_planet.tactics.walking.shape_floors import base_height, base_of, cell_past, gather_round, pose_on
from blocky_planet.tactics.walking.solids import (
    FREE_WAY,
    HAIR,
    NO_WAY,
    WAY_BY_DOOR,
    Room,
    swept_radius,
    way_between,
)
from blocky_planet.tactics.walking.walls import Walls
from blocky_planet.util.arrays import Ints, Keys

# A lower step than this hides nobody, and so makes no edge.
_LEAST_LEDGE = 0.3
# Beyond its radius, this is as far as a wide body's move leads from the middle of its floor.
_WIDE_MOVE = 2.2
# The store is locked for this many floors at a time.
_FLOORS_IN_SLICE = 32


@inner
def _find_move(
    walls: Walls, room: Room, known: Ints, floor: int, own: int, way: int, half: int
) -> tuple[int, int, int]:
    """The floor that is nearest in height of those that can be reached, its pose, and the kind of way."""
    gait, layer, start = walls.gait, unpack(floor)[3], base_of(walls, floor, own)
    climb = gait.climb + (gait.bank if own & AFLOAT else 0)
    above, below = (int(climb) + 1, gait.drop + 1) if way < 4 else (1, 1)
    for turn in range(2 * max(above, below) + 1):
        rise = (turn + 1) // 2 * (-1 if turn & 1 else 1)
        target = cell_past(walls, floor, way, layer + rise, half) if -below <= rise <= above else NO_MOVE
        pose = NO_POSE if target == NO_MOVE else pose_on(walls, room, known, target)
        if pose == NO_POSE:
            continue
        # From one even floor to the next, a narrow body meets nothing.
        if way < 4 and not (gait.is_wide or rise or own & UNEVEN or own != pose):
            return target, pose, FREE_WAY
        found = way_between(walls, room, start, base_of(walls, target, pose), swept_radius(gait), climb)
        if found == FREE_WAY or (found != NO_WAY and way < 4):
            return target, pose, found
    return NO_MOVE, NO_POSE, NO_WAY


@inner
def _link(walls: Walls, room: Room, known: Ints, floor: int, own: int, moves: Keys, poses: Ints) -> int:
    """Fills in a floor's moves and the poses at their ends, and returns its `sides`."""
    sides, base = own, base_height(floor, own)
    for way in range(MOVES):
        moves[way], poses[way] = NO_MOVE, NO_POSE
    for attempt in range(MOVES):
        side, half = attempt & 3, attempt >> 2
        moves[attempt], poses[attempt], found = _find_move(walls, room, known, floor, own, side, half)
        sides |= (found == WAY_BY_DOOR) << OPENS + attempt
        if not half and (
            found != FREE_WAY or not -1 - HAIR <= base_height(moves[side], poses[side]) - base < _LEAST_LEDGE
        ):
            sides |= 1 << EDGE + side
    for way in range(4, MOVES):
        first, second = way - 4, (way - 3) & 3
        is_shut = (sides >> OPENS + first | sides >> OPENS + second) & 1
        if moves[way] != NO_MOVE or moves[first] == NO_MOVE or moves[second] == NO_MOVE or is_shut:
            continue
        # A literal would have it compiled twice.
        target, pose, _ = _find_move(walls, room, known, floor, own, way, min(way, 0))
        # Cutting a corner brushes both floors beside it, so their heights must lie between those of the ends.
        end, fits = base_height(target, pose), target != NO_MOVE
        for side in (first, second):
            beside = base_height(moves[side], poses[side])
            fits = fits and min(base, end) - HAIR <= beside <= max(base, end) + HAIR
        if fits and abs(end - base) <= 1 + HAIR:
            moves[way], poses[way] = target, pose
    return (
        link_ladders(walls, room, known, floor, sides, moves, poses) if walls.gait.climbs_ladders else sides
    )


@kernel
def refine(walls: Walls, room: Room, known: Ints, survey: Survey, poses: Ints, first: int) -> int:
    """Settles a slice of the floors that are near shapes, and returns the row to go on from.

    `poses` are as `find_poses` gives them, and `known` is a cache with a power of two of rows.
    """
    gait, done = walls.gait, 0
    for row in range(first, len(survey.floors)):
        if done == _FLOORS_IN_SLICE:
            return row
        floor, is_near = survey.floors[row], survey.sides[row] & BY_SHAPE != 0
        if gait.is_wide and not is_near:
            is_near = gather_round(walls, room, floor, _WIDE_MOVE, max(gait.drop, gait.step)).has_shapes
        if is_near:
            own = poses[row, MOVES] = pose_on(walls, room, known, floor)
            if own != NO_POSE:
                survey.sides[row] = _link(walls, room, known, floor, own, survey.moves[row], poses[row])
        done += is_near or gait.is_wide
    return len(survey.floors)
