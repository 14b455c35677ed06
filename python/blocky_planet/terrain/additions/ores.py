"""Sows the veins of a game's ore.

Each cube of 16 x 16 x 16 cells starts its share of veins, which may reach into the next cubes. Only the
blocks of a vein that may be too high, too deep or under the wrong biome have their columns surveyed.
"""

import random
from functools import lru_cache, partial
from typing import NamedTuple

import numpy as np

from blocky_planet.grid.cells import column_direction
from blocky_planet.grid.layout import Layout
from blocky_planet.jit.decorators import inner, kernel
from blocky_planet.terrain.additions.boxes import LAYER, SECTOR, SHELL, SIZE_X, SIZE_Y, SIZE_Z, X, Z, place_in
from blocky_planet.terrain.names import biome_flags, block_flags, block_id
from blocky_planet.terrain.noise import chance, mix
from blocky_planet.terrain.protocol import Ground
from blocky_planet.terrain.rules import Ore
from blocky_planet.util.arrays import Blocks, Flags, Floats, Ints, collect
from blocky_planet.util.vec3 import store_row

_SHAPES = 32
_STEPS = ((1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1))
# The items of a block that is in doubt: its index, its layer, and its packed column.
_PLACE, _LAYER, _COLUMN = range(3)


class _Veins(NamedTuple):
    """`shapes[shape, block]` is (x, y, z), each from 0 to `reach`. In `sure` layers any column will do."""

    luck: int
    frequency: float
    shapes: Ints
    reach: int
    block: int
    replaces: Flags
    layers: tuple[int, int]
    sure: tuple[int, int]


@lru_cache(maxsize=64)
def _shapes_of(size: int) -> Ints:
    """Lumps that grow by one block at a time. Python promises that `random()` never changes."""
    draw, shapes = random.Random(size).random, []
    for _ in range(_SHAPES):
        cells, taken = [(0, 0, 0)], {(0, 0, 0)}
        while len(cells) < size:
            (x, y, z), step = cells[int(draw() * len(cells))], _STEPS[int(draw() * len(_STEPS))]
            if (cell := (x + step[0], y + step[1], z + step[2])) not in taken:
                cells.append(cell)
                taken.add(cell)
        shapes.append(np.array(cells) - np.min(cells, axis=0))
    return np.array(shapes, np.int64)


class Sower:
    """One ore on one planet. It can lie only in its `layers`."""

    def __init__(self, ground: Ground, ore: Ore, luck: int) -> None:
        self._ground, self.ore = ground, ore
        library, where, shapes = ground.library, f"the ore {ore.block!r}", _shapes_of(ore.vein_size)
        (lowest, highest), (least, most) = ground.ground_limits, ore.depth
        self.layers = range(max(lowest - 1 - most, 0), highest - least)
        self._biomes = biome_flags(ground.rules.biome_names, ore.biomes)
        self._veins = _Veins(
            luck,
            ore.frequency,
            shapes,
            int(shapes.max()),
            block_id(library, ore.block, where),
            block_flags(library, ore.replaces, where),
            (self.layers.start, self.layers.stop),
            (0, 0) if ore.biomes else (highest - 1 - most, lowest - least),
        )

    def sow(self, boxes: Ints, blocks: Blocks) -> None:
        flat, ore = blocks.reshape(-1), self.ore
        guess = int(1.5 * ore.frequency * ore.vein_size * blocks.size / 4096) + ore.vein_size
        doubts = collect(partial(_sow, self._veins, boxes, flat), min(guess, blocks.size), 3)
        if not len(doubts):
            return
        columns, column_of = np.unique(doubts[:, _COLUMN], return_inverse=True)
        directions = np.empty((len(columns), 3))
        _find_directions(self._ground.grid.layout, columns, directions)
        survey = self._ground.survey(directions)
        depths = survey.ground[column_of] - 1 - doubts[:, _LAYER]
        fits = (depths >= ore.depth[0]) & (depths <= ore.depth[1]) & self._biomes[survey.biome][column_of]
        flat[doubts[fits, _PLACE]] = self._veins.block


@inner
def _sow_cube(
    veins: _Veins, box: Ints, cube: tuple[int, int, int], blocks: Blocks, doubts: Ints, count: int
) -> int:
    stack = box[SECTOR] << 56 | box[SHELL] << 48
    cube_luck = mix(mix(mix(mix(veins.luck, stack), cube[0]), cube[1]), cube[2])
    low, high = max(box[LAYER], veins.layers[0]), min(box[LAYER] + box[SIZE_Y], veins.layers[1])
    end_x, end_z = box[X] + box[SIZE_X], box[Z] + box[SIZE_Z]
    for vein in range(int(veins.frequency + chance(cube_luck, 0))):
        luck = mix(cube_luck, vein + 1)
        first_x, first_z = 16 * cube[0] + (luck & 15), 16 * cube[2] + (luck >> 4 & 15)
        floor, shape = 16 * cube[1] + (luck >> 8 & 15), (luck >> 12) % _SHAPES
        is_beside = not (box[X] - veins.reach <= first_x < end_x and box[Z] - veins.reach <= first_z < end_z)
        if is_beside or not low - veins.reach <= floor < high:
            continue
        for part in range(veins.shapes.shape[1]):
            offset = veins.shapes[shape, part]
            x, layer, z = first_x + offset[0], floor + offset[1], first_z + offset[2]
            if not (box[X] <= x < end_x and box[Z] <= z < end_z and low <= layer < high):
                continue
            place = place_in(box, x, layer, z)
            if not veins.replaces[blocks[place]]:
                continue
            if veins.sure[0] <= layer < veins.sure[1]:
                blocks[place] = veins.block
                continue
            if count < len(doubts):
                doubts[count, _PLACE], doubts[count, _LAYER] = place, layer
                doubts[count, _COLUMN] = stack | x << 24 | z
            count += 1
    return count


@kernel
def _sow(veins: _Veins, boxes: Ints, blocks: Blocks, doubts: Ints) -> int:
    """Sets the blocks that are sure, lists the others, and returns how many those are."""
    count, reach = 0, veins.reach
    for index in range(len(boxes)):
        box = boxes[index]
        low, high = max(box[LAYER], veins.layers[0]), min(box[LAYER] + box[SIZE_Y], veins.layers[1])
        if low >= high:
            continue
        for cube_x in range(box[X] - reach >> 4, (box[X] + box[SIZE_X] - 1 >> 4) + 1):
            for cube_z in range(box[Z] - reach >> 4, (box[Z] + box[SIZE_Z] - 1 >> 4) + 1):
                for cube_y in range(low - reach >> 4, (high - 1 >> 4) + 1):
                    count = _sow_cube(veins, box, (cube_x, cube_y, cube_z), blocks, doubts, count)
    return count


@kernel
def _find_directions(layout: Layout, columns: Ints, directions: Floats) -> None:
    for index in range(len(columns)):
        column = columns[index]
        x, z = column >> 24 & 0xFFFFFF, column & 0xFFFFFF
        store_row(directions, index, column_direction(layout, column >> 56, column >> 48 & 0xFF, x, z))
