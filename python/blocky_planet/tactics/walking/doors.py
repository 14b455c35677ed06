"""Finds the shut doors that stand in a body's way."""

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell
from blocky_planet.jit.decorators import kernel
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.prisms import gap_between, load_prism
from blocky_planet.tactics.walking.floors import block_kinds, unpack
from blocky_planet.tactics.walking.gait import gait_of
from blocky_planet.tactics.walking.solids import HAIR, SHUT, Room, gather_along, new_room, swept_radius
from blocky_planet.tactics.walking.walls import Walls, new_walls
from blocky_planet.util.arrays import Keys
from blocky_planet.util.vec3 import distance_between, length, minus, plus
from blocky_planet.world import World

_MOST_DOORS = 256


@kernel
def _list_doors(walls: Walls, room: Room, start: Triple, end: Triple, doors: Keys) -> int:
    gait, count = walls.gait, 0
    solids, radius = gather_along(walls, room, start, end, 0.0), swept_radius(gait)
    low, high = min(length(start), length(end)) + 5 * HAIR, max(length(start), length(end)) + gait.height
    strides = int(2 * distance_between(start, end) / radius) + 1
    for index in range(solids.size):
        prism = load_prism(room.prisms, index)
        for stride in range(strides + 1 if prism.marks & SHUT and count < len(doors) else 0):
            if (
                gap_between(prism, plus(start, minus(end, start), stride / strides), low, high)[0]
                < gait.radius
            ):
                doors[count] = room.cells[index]
                count += 1
                break
    return count


def doors_in_way(planet: World, body: Body, start: Triple, end: Triple) -> list[Cell]:
    """For a short leg. A door of two blocks is there twice."""
    gait, room, doors = gait_of(body)._replace(opens_doors=True), new_room(), np.empty(_MOST_DOORS, np.int64)
    layout, kinds = planet.grid.layout, block_kinds(planet.library, gait)
    count = planet.store.run(
        lambda table: _list_doors(new_walls(layout, table, kinds, gait), room, start, end, doors)
    )
    return [unpack.py_func(door) for door in dict.fromkeys(doors[:count].tolist())]  # type: ignore[attr-defined]
