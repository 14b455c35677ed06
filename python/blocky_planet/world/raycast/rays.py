"""Casts batches of rays through stored chunks."""

import math
from typing import NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell, cell_towards
from blocky_planet.grid.chunks import index_of_cell, key_of_cell
from blocky_planet.grid.layout import Layout
from blocky_planet.grid.walk import (
    FLOOR,
    NO_FACE,
    ROOF,
    Ray,
    cell_beyond,
    find_exit,
    half_chord,
    inward_normal,
    make_ray,
)
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.util.arrays import Flags, Floats, Ints
from blocky_planet.util.vec3 import dot, plus
from blocky_planet.world.raycast.boxes import FIRST_BOX_FACE, box_normal, enter_boxes
from blocky_planet.world.raycast.skipping import skip_blocks, skip_chunk
from blocky_planet.world.storage.table import MISSING, ChunkTable, find_row

NEW, WAITING, HIT, MISSED = range(4)
_LEAST_LAYER_TO_SKIP = 16
# The cell that a ray left, the one that it entered, the face between them or of a box, and the distance.
_Step = tuple[Cell, Cell, int, float]


class RayBatch(NamedTuple):
    """Rays, and how far each has come. One that meets an ungenerated chunk waits there for the next call.

    `cells[ray]` holds the cell that it is in, and then the one before; both are the same if it began there.
    """

    origins: Floats
    directions: Floats
    max_distances: Floats
    states: Ints
    cells: Ints
    distances: Floats
    normals: Floats


def new_batch(origins: Floats, unit_directions: Floats, max_distances: Floats) -> RayBatch:
    count = len(origins)
    states, cells = np.full(count, NEW, np.int64), np.empty((count, 2, 5), np.int64)
    return RayBatch(
        origins, unit_directions, max_distances, states, cells, np.empty(count), np.empty((count, 3))
    )


@inline
def _load_cell(values: Ints) -> Cell:
    return values[0], values[1], values[2], values[3], values[4]


@inline
def normal_at(layout: Layout, table: ChunkTable, ray: Ray, step: _Step) -> Triple:
    before, cell, face, distance = step
    if face >= FIRST_BOX_FACE:
        return box_normal(layout, cell, table.boxes, face, plus(ray.origin, ray.direction, distance))
    return inward_normal(layout, ray, before, face, distance)


@inline
def _note_step(layout: Layout, table: ChunkTable, rays: RayBatch, index: int, ray: Ray, step: _Step) -> None:
    before, cell, _, distance = step
    normal = normal_at(layout, table, ray, step)
    rays.distances[index] = distance
    for item in range(5):
        rays.cells[index, 0, item], rays.cells[index, 1, item] = cell[item], before[item]
    for axis in range(3):
        rays.normals[index, axis] = normal[axis]


@inline
def enter_blocks(layout: Layout, ray: Ray, top: int, max_distance: float) -> tuple[int, _Step]:
    """Finds a ray's first cell, skipping the empty space above `top`. It is WAITING there, or MISSED."""
    radius = math.sqrt(dot(ray.origin, ray.origin))
    distance, face, layer = 0.0, NO_FACE, int(radius)
    if radius >= top:
        distance, face, layer = max(0.0, ray.nearest - half_chord(ray, top)), FLOOR, top - 1
        if ray.nearest <= 0 or ray.miss >= top or distance > max_distance:
            return MISSED, ((0, 0, 0, 0, 0), (0, 0, 0, 0, 0), face, distance)
    # A ray straight down keeps the column of its origin, even where that is exactly on a wall.
    entry = ray.origin if ray.miss < 1e-9 else plus(ray.origin, ray.direction, distance)
    cell = cell_towards(layout, entry if radius > 0 else ray.direction, layer)
    return WAITING, (cell, cell, face, distance)


@inline
def walk_blocks(
    layout: Layout,
    table: ChunkTable,
    stops: Flags,
    top: int,
    ray: Ray,
    cell: Cell,
    span: tuple[float, float],
    plain_reach: float,
) -> tuple[int, _Step]:
    """Walks a ray on from a cell, between two distances. The last step's face is -1 if it took none.

    It takes no short cuts within `plain_reach`, since they cost more than they save on a ray that soon hits.
    """
    distance, max_distance = span
    before, face, skips_from = cell, -1, distance + plain_reach
    key, row = -1, MISSING
    while True:
        if key != key_of_cell(layout, cell):
            key = key_of_cell(layout, cell)
            row = find_row(layout, table, key)
        if row == MISSING:
            return WAITING, (before, cell, face, distance)
        block = table.pool[row, index_of_cell(layout, cell)]
        if stops[block]:
            rows = table.box_spans[block, 0], table.box_spans[block, 1]
            if rows[0] == rows[1]:
                return HIT, (before, cell, face, distance)
            span = distance, min(find_exit(layout, ray, cell, distance)[0], max_distance)
            met, box_face = enter_boxes(layout, ray, cell, table.boxes, rows, span)
            if met < math.inf:
                return HIT, (before, cell, box_face if box_face >= 0 else face, met)
        # Near the centre, a chunk is too far from a box for these short cuts.
        elif cell[3] >= _LEAST_LAYER_TO_SKIP and distance >= skips_from:
            span = distance, max_distance
            if row < table.uniform_rows:
                cell, distance = skip_chunk(layout, ray, cell, span)
            else:
                cell, distance = skip_blocks(layout, ray, table.pool[row], stops, cell, span)
        distance, face = find_exit(layout, ray, cell, distance)
        if distance > max_distance or (face == ROOF and cell[3] + 1 >= top):
            return MISSED, (before, cell, face, distance)
        before, cell = cell, cell_beyond(layout, ray, cell, face, distance)


@kernel
def advance_rays(layout: Layout, table: ChunkTable, stops: Flags, top: int, rays: RayBatch) -> None:
    """Walks each ray to the first block that `stops` it. No block is at or above radius `top`."""
    for index in range(len(rays.states)):
        origin, direction = rays.origins[index], rays.directions[index]
        ray = make_ray((origin[0], origin[1], origin[2]), (direction[0], direction[1], direction[2]))
        if rays.states[index] == NEW:
            rays.states[index], step = enter_blocks(layout, ray, top, rays.max_distances[index])
            if rays.states[index] == WAITING:
                _note_step(layout, table, rays, index, ray, step)
        if rays.states[index] == WAITING:
            cell, span = _load_cell(rays.cells[index, 0]), (rays.distances[index], rays.max_distances[index])
            rays.states[index], step = walk_blocks(layout, table, stops, top, ray, cell, span, 0.0)
            if rays.states[index] != MISSED and step[2] >= 0:
                _note_step(layout, table, rays, index, ray, step)
