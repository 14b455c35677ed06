"""The moves up and down ladders. Each joins the floor at a ladder's foot to one beside it, higher up."""

from blocky_planet.grid.layout import shell_floor, shell_side
from blocky_planet.jit.decorators import inner
from blocky_planet.tactics.walking.floors import (
    LADDER_KIND,
    LOW,
    MOVES,
    NO_MOVE,
    OPENS,
    pack,
    unpack,
    wall_of_ladder,
)
from blocky_planet.tactics.walking.poses import NO_POSE
from blocky_planet.tactics.walking.shape_floors import base_of, cell_past, pose_on
from blocky_planet.tactics.walking.solids import (
    HAIR,
    OPENED,
    Room,
    gather_along,
    rise_clear,
    swept_radius,
    touch,
)
from blocky_planet.tactics.walking.walls import Walls
from blocky_planet.util.arrays import Ints, Keys
from blocky_planet.util.vec3 import distance_between, length, minus, plus, scaled
from blocky_planet.world.storage.table import read_block

# So an edit of a ladder is never more than a chunk from either of its ends.
_LONGEST = 14
_CLIMBS = 1 << LOW | 1 << OPENS
# A lower floor than this is a step, and needs no ladder.
_LOWEST = 2


@inner
def _rungs(walls: Walls, cell: int, step: int) -> int:
    """How many blocks of ladder there are from a cell on, up or down within its shell."""
    layout, (sector, shell, x, layer, z), count = walls.layout, unpack(cell), 0
    while count < _LONGEST and shell_floor(layout, shell) <= layer < shell_side(layout, shell):
        if not walls.kinds[read_block(layout, walls.table, (sector, shell, x, layer, z))] & LADDER_KIND:
            break
        layer, count = layer + step, count + 1
    return count


@inner
def _can_climb(walls: Walls, room: Room, ends: tuple[int, int], poses: tuple[int, int]) -> bool:
    """From the floor at the foot to one at the top."""
    (foot, top), layout, gait = ends, walls.layout, walls.gait
    start, end = base_of(walls, foot, poses[0]), base_of(walls, top, poses[1])
    wall = wall_of_ladder(walls.kinds[read_block(layout, walls.table, unpack(foot))])
    # Only over its wall can a ladder end a block short, as under a hatch.
    is_over_wall = wall >= 0 and cell_past(walls, foot, max(wall, 0), unpack(top)[3], min(foot, 0)) == top
    if length(end) > unpack(foot)[3] + _rungs(walls, foot, min(foot, 1)) + is_over_wall + HAIR:
        return False
    solids, radius = gather_along(walls, room, start, end, 0.0), swept_radius(gait)
    count, rise = touch(solids, start, radius, int(OPENED)), length(end) - length(start)
    if rise_clear(room.spans, count, length(start), rise + gait.height)[0] > length(start):
        return False
    start = scaled(start, length(end) / length(start))
    strides = int(2 * distance_between(start, end) / radius) + 1
    for stride in range(1, strides + 1):
        count = touch(solids, plus(start, minus(end, start), stride / strides), radius, int(OPENED))
        if rise_clear(room.spans, count, length(end), gait.height)[0] > length(end):
            return False
    return True


@inner
def link_ladders(
    walls: Walls, room: Room, known: Ints, floor: int, sides: int, moves: Keys, poses: Ints
) -> int:
    """Adds a floor's moves by ladders, and returns its `sides`. Those upwards take the corners' places."""
    # Literals would have the helpers compiled twice.
    layer, first_half, up = unpack(floor)[3], min(floor, 0), min(floor, 1)
    way, rungs = 4, _rungs(walls, floor, up)
    for rise in range(rungs + 1 if rungs else 0, _LOWEST - 1, -1):
        for side in range(4 if way < MOVES else 0):
            top = cell_past(walls, floor, side, layer + rise, first_half)
            pose = NO_POSE if top == NO_MOVE else pose_on(walls, room, known, top)
            if pose != NO_POSE and _can_climb(walls, room, (floor, top), (sides, pose)):
                moves[way], poses[way], sides = top, pose, sides | _CLIMBS << way
                way += 1
                break
    for attempt in range(8):
        side, depth = attempt & 3, 1 + (attempt >> 2)
        below = cell_past(walls, floor, side, layer - depth, first_half)
        rungs = 0 if below == NO_MOVE else _rungs(walls, below, -up)
        is_taken = moves[side] != NO_MOVE and unpack(moves[side])[3] > layer - _LOWEST
        if not rungs or is_taken or depth + rungs - 1 < _LOWEST:
            continue
        sector, shell, x, highest, z = unpack(below)
        foot = pack((sector, shell, x, highest - rungs + 1, z))
        pose = pose_on(walls, room, known, foot)
        if pose != NO_POSE and _can_climb(walls, room, (foot, floor), (pose, sides)):
            moves[side], poses[side], sides = foot, pose, sides | _CLIMBS << side
    return sides
