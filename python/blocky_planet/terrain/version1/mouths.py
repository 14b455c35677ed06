"""Tells where the caves' entrances may have cut the top of the ground away."""

import numpy as np

from blocky_planet.jit.decorators import kernel
from blocky_planet.terrain.version1 import TerrainVersion1
from blocky_planet.terrain.version1.carving import is_near_cave
from blocky_planet.terrain.version1.presets import TerrainParameters
from blocky_planet.terrain.version1.tunnels import (
    KEPT_MOUTHS,
    MOST_JUNCTIONS,
    MOST_SHAPES,
    SHAPE_LENGTH,
    Caves,
    Cone,
    list_entrances,
)
from blocky_planet.util.arrays import Flags, Floats, Ints, plain_floats
from blocky_planet.util.vec3 import distance_between, load_row, scaled


def over_mouths(terrain: TerrainVersion1, directions: Floats, ground: Ints) -> Flags:
    """For groups of columns that lie close together, (groups, columns): whether any of each is in a mouth."""
    found, shapes = np.zeros(len(directions), np.bool_), np.empty((MOST_SHAPES, SHAPE_LENGTH))
    room = np.empty((MOST_JUNCTIONS, 3), np.int64), np.zeros((KEPT_MOUTHS, 2), np.int64)
    columns = plain_floats(directions), np.ascontiguousarray(ground)
    _find_mouths(terrain.parameters, terrain.caves, columns, shapes, room, found)
    return found


@kernel
def _find_mouths(
    world: TerrainParameters,
    caves: Caves,
    columns: tuple[Floats, Ints],
    shapes: Floats,
    room: tuple[Ints, Ints],
    found: Flags,
) -> None:
    directions, ground = columns
    for group in range(len(directions)):
        ups = directions[group]
        axis, spread = load_row(ups, 0), 0.0
        for column in range(len(ups)):
            spread = max(spread, distance_between(axis, load_row(ups, column)))
        count = list_entrances(world, caves, shapes, room, Cone(axis, spread, 0.0, np.inf))
        for column in range(len(ups)):
            found[group] |= is_near_cave(
                shapes[:count], scaled(load_row(ups, column), ground[group, column] - 0.5)
            )
