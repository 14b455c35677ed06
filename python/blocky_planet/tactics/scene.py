"""A level as kernels see it: a planet's blocks, props, or both. They ask it one ray or one body at a time.

A ray that meets a chunk which is not generated yet stops there, and `Ground.run` then calls the kernel again.
So a kernel must either give the same result when it is run twice, or keep nothing while `is_waiting`.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from blocky_planet.checks import Triple
from blocky_planet.grid.cells import Cell, cell_towards, corner_direction
from blocky_planet.grid.chunks import CHUNK_VOLUME
from blocky_planet.grid.layout import Layout, shell_side
from blocky_planet.grid.sectors import NO_SECTOR, wrap
from blocky_planet.grid.walk import make_ray
from blocky_planet.jit.decorators import inline, inner
from blocky_planet.tactics.body import Body
from blocky_planet.tactics.colliders.probes import (
    MATERIAL,
    PropArrays,
    props_block,
    props_obstruct,
    trace_props,
)
from blocky_planet.tactics.prisms import box_prism, gap_between, heights_near, is_ramp
from blocky_planet.tactics.stops import KINDS, SOLID
from blocky_planet.util.arrays import Flags, Floats, Ints
from blocky_planet.util.vec3 import distance_between, dot, length, minus, plus, scaled, unit
from blocky_planet.world.raycast.rays import MISSED, enter_blocks, normal_at, walk_blocks
from blocky_planet.world.storage.table import MISSES, ChunkTable, read_block

_NARROWEST_BLOCK = 0.5
# Places are often exactly a body's radius from a wall, and feet exactly on the top of a layer.
_SLACK = 0.01
_ANKLE = 0.1
# Most rays of cover hit within this.
_PLAIN_REACH = 0.8
_Y = (0.0, 1.0, 0.0)


Blocks = tuple[tuple[Any, ...], tuple[Any, ...], Flags]
"""A planet's Layout and ChunkTable, and whether each kind of ray is stopped by each block id.

They are plain tuples, since numba takes longer to check the names of fields than to cast thirty rays.
"""


class Scene(NamedTuple):
    """All that stops rays and bodies on a level."""

    blocks: Blocks
    top: int
    """No block is at or above this radius. It is 0 on an ordinary level."""
    props: PropArrays
    materials: tuple[Ints, Floats, Ints]
    """The material and toughness of each block id, and the ground's index of each prop material."""
    up: Triple
    """On a planet, up is away from the centre instead."""


class Hit(NamedTuple):
    """A miss has an infinite distance, and its other values mean nothing."""

    distance: float
    normal: Triple
    material: int
    health: float


_NO_INTS: Ints = np.zeros(0, np.int64)
_NO_CHUNKS = ChunkTable(
    np.zeros((0, 4), np.int64),
    np.zeros((0, CHUNK_VOLUME), np.uint16),
    _NO_INTS,
    _NO_INTS,
    np.zeros(MISSES + 1, np.int64),
    *(0, 0, 0, 0),
    np.zeros((0, 2), np.int64),
    np.zeros((0, 0)),
)
_NO_FLOATS: Floats = np.zeros(0)
_NO_BLOCKS = tuple(Layout(1, 1, _NO_FLOATS)), tuple(_NO_CHUNKS), np.zeros((len(KINDS), 0), np.bool_)


def flat_scene(props: PropArrays, material_count: int, up: Triple) -> Scene:
    """The scene of an ordinary level, whose materials are those of its props."""
    return Scene(_NO_BLOCKS, 0, props, (_NO_INTS, _NO_FLOATS, np.arange(material_count)), up)


@inline
def _named(blocks: Blocks) -> tuple[Layout, ChunkTable, Flags]:
    return Layout(*blocks[0]), ChunkTable(*blocks[1]), blocks[2]


@inline
def is_waiting(scene: Scene) -> bool:
    return bool(_named(scene.blocks)[1].counts[MISSES] > 0)


@inline
def up_at(scene: Scene, position: Triple) -> Triple:
    return unit(position, _Y) if scene.top else scene.up


@inner
def _trace_blocks(
    blocks: Blocks, top: int, kind: int, origin: Triple, direction: Triple, reach: float
) -> tuple[Cell, Cell, int, float]:
    """The step into the block that stops a ray. Its distance is infinite for a miss."""
    layout, table, stops = _named(blocks)
    ray = make_ray(origin, direction)
    state, first = enter_blocks(layout, ray, top, reach)
    if state != MISSED:
        state, last = walk_blocks(
            layout, table, stops[kind], top, ray, first[1], (first[3], reach), _PLAIN_REACH
        )
        if state != MISSED:
            return last if last[2] >= 0 else first
    return first[0], first[1], first[2], math.inf


@inner
def trace(scene: Scene, kind: int, origin: Triple, direction: Triple, reach: float) -> Hit:
    """The first thing that stops a ray of this kind. A ray that starts inside something hits it at 0."""
    hit = Hit(math.inf, (0.0, 0.0, 0.0), 0, 0.0)
    if scene.top:
        before, cell, face, distance = _trace_blocks(scene.blocks, scene.top, kind, origin, direction, reach)
        if distance < math.inf:
            layout, table, _ = _named(scene.blocks)
            normal = normal_at(layout, table, make_ray(origin, direction), (before, cell, face, distance))
            block = read_block(layout, table, cell)
            hit = Hit(distance, normal, scene.materials[0][block], scene.materials[1][block])
    if len(scene.props.table):
        distance, normal, prop = trace_props(scene.props, kind, origin, direction, min(reach, hit.distance))
        if prop >= 0 and distance < hit.distance:
            material = scene.materials[2][scene.props.table[prop, MATERIAL]]
            hit = Hit(distance, normal, material, scene.props.health[prop])
    return hit


@inline
def is_blocked(scene: Scene, kind: int, start: Triple, end: Triple) -> bool:
    """Whether anything lies between two points. A one-sided wall counts only if it faces the start."""
    reach = distance_between(start, end)
    direction = unit(minus(end, start), _Y)
    # Cover is near the end, so the blocks are walked from there.
    if (
        scene.top
        and _trace_blocks(scene.blocks, scene.top, kind, end, scaled(direction, -1.0), reach)[3] <= reach
    ):
        return True
    return len(scene.props.table) > 0 and props_block(scene.props, kind, start, direction, reach)


@inline
def _distance_to_column(layout: Layout, cell: Cell, feet: Triple) -> float:
    """From a point outside a column of blocks to the nearest of its four walls."""
    sector, shell, x, _, z = cell
    height, least = length(feet), math.inf
    start = scaled(corner_direction(layout, sector, shell, x, z + 1), height)
    for corner in range(4):
        end = scaled(
            corner_direction(layout, sector, shell, x + (corner + 1 >> 1 & 1), z + (corner >> 1)), height
        )
        wall = minus(end, start)
        share = min(max(dot(minus(feet, start), wall) / dot(wall, wall), 0.0), 1.0)
        least, start = min(least, distance_between(plus(start, wall, share), feet)), end
    return least


@inner
def _boxes_obstruct(
    layout: Layout, table: ChunkTable, cell: Cell, block: int, body: Body, feet: Triple
) -> bool:
    """A body stands on a ramp with its middle, though its rim is then in the slope."""
    ankle, head = length(feet) + _ANKLE, length(feet) + body.height - _SLACK
    for row in range(table.box_spans[block, 0], table.box_spans[block, 1]):
        prism = box_prism(layout, cell, table.boxes, row, block)
        is_underfoot = is_ramp(prism) and heights_near(prism, feet, 0.0)[1] <= ankle
        if not is_underfoot and gap_between(prism, feet, ankle, head)[0] < body.radius - _SLACK:
            return True
    return False


@inner
def _blocks_obstruct(blocks: Blocks, top: int, body: Body, feet: Triple) -> bool:
    layout, table, stops = _named(blocks)
    height, columns = length(feet), math.ceil(body.radius / _NARROWEST_BLOCK)
    for layer in range(int(height + _ANKLE), min(int(height + body.height - _SLACK) + 1, top)):
        sector, shell, x, _, z = cell_towards(layout, feet, layer)
        for near_x in range(x - columns, x + columns + 1):
            for near_z in range(z - columns, z + columns + 1):
                other, other_x, other_z = wrap(sector, shell_side(layout, shell), near_x, near_z)
                cell = other, shell, other_x, layer, other_z
                if other == NO_SECTOR:
                    continue
                block = read_block(layout, table, cell)
                if not stops[SOLID, block]:
                    continue
                is_own = near_x == x and near_z == z
                if not (is_own or _distance_to_column(layout, cell, feet) < body.radius - _SLACK):
                    continue
                is_cube = table.box_spans[block, 0] == table.box_spans[block, 1]
                if is_cube or _boxes_obstruct(layout, table, cell, block, body, feet):
                    return True
    return False


@inline
def fits(scene: Scene, body: Body, feet: Triple) -> bool:
    """Whether a body can stand here without touching anything solid."""
    if scene.top and _blocks_obstruct(scene.blocks, scene.top, body, feet):
        return False
    return not (len(scene.props.table) and props_obstruct(scene.props, body, feet, up_at(scene, feet)))
