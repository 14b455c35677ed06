"""The shapes of trees and their like, as small structures."""

from collections.abc import Iterator
from itertools import product
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR, BlockLibrary
from blocky_planet.terrain.names import block_id
from blocky_planet.terrain.rules import TREES, Biome, TerrainRules
from blocky_planet.terrain.version1.biome_rules import recolouring
from blocky_planet.util.arrays import Flags, Ints

SIZES = 4
TREE_REACH = 3
TREE_HEIGHT = 11
_PLANTS = ("tall_grass", "red_flower", "yellow_flower", "dead_bush")

# Right, up and back from the block over the ground, and the block's name.
_Part = tuple[int, int, int, str]


class Species(NamedTuple):
    """The blocks of every kind of tree, packed for the kernels.

    `parts` has rows of (right, up, back, block, whether it is foliage).

    Those of one tree begin at `starts[kind * SIZES + size]`. `gives_way` says by block id what a tree grows
    through.
    """

    parts: Ints
    starts: Ints
    gives_way: Flags


def _trunk(height: int, name: str, x: int = 0, z: int = 0, start: int = 0) -> Iterator[_Part]:
    return ((x, y, z, name) for y in range(start, height))


def _discs(bottom: int, squared_radii: list[int], name: str) -> Iterator[_Part]:
    across = range(-TREE_REACH, TREE_REACH + 1)
    for (y, limit), x, z in product(enumerate(squared_radii, bottom), across, across):
        if x * x + z * z <= limit:
            yield x, y, z, name


def _oak(size: int) -> Iterator[_Part]:
    crown = ([5, 5, 2, 1], [4, 5, 5, 1], [5, 8, 5, 2], [5, 10, 10, 5, 2])[size]
    clear = 3 + size // 2
    yield from _trunk(clear + len(crown) - 2, "log")
    yield from _discs(clear, crown, "leaves")
    yield 1, clear + len(crown) - 1, 1, "leaves"


def _pine(size: int) -> Iterator[_Part]:
    crown = [8, 2, 5, 1, 4, 1, 1, 0][(3, 2, 2, 0)[size] :]
    crown[0] = max(crown[0], 4)
    clear = 2 + size // 2
    yield from _trunk(clear + len(crown) - 2, "pine_log")
    yield from _discs(clear, crown, "pine_leaves")


def _palm(size: int) -> Iterator[_Part]:
    top = 4 + size
    yield from _trunk(top, "log")
    yield from _discs(top, [2, 0], "leaves")
    for x, z in ((1, 0), (-1, 0), (0, 1), (0, -1)):
        for out, drop in ((2, 0), (2, 1), (3, 1)) if size > 1 else ((2, 0), (2, 1)):
            yield x * out, top - drop, z * out, "leaves"


def _cactus(size: int) -> Iterator[_Part]:
    yield from _trunk(2 + size, "cactus")
    for side, elbow in ((1, 1), (-1, 2))[: max(size - 1, 0)]:
        yield side, elbow, 0, "cactus"
        yield from _trunk(elbow + 2, "cactus", 2 * side, 0, elbow)


def _ice_spike(size: int) -> Iterator[_Part]:
    return _discs(0, [2] * size + [1] * (1 + size) + [0] * 3, "ice")


def _outcrop(size: int) -> Iterator[_Part]:
    yield from _trunk(1 + size, "crystal")
    yield from _trunk(size // 2, "crystal", 1, 0)
    yield from _trunk(size // 3, "crystal", 0, -1)


def tree_parts(library: BlockLibrary, kind: int, size: int, biome: Biome | None) -> list[tuple[int, ...]]:
    """The rows of one tree, in the blocks that a biome gives it."""
    own = (biome.trunk, biome.leaves) if biome else (None, None)
    where = f"the biome {biome.name!r}" if biome else "a tree"
    shape = (_oak, _pine, _palm, _cactus, _ice_spike, _outcrop)[kind]
    parts = [(x, y, z, name, name.endswith("leaves")) for x, y, z, name in shape(size)]
    return [
        (x, y, z, block_id(library, own[is_leaf] or name, where), is_leaf) for x, y, z, name, is_leaf in parts
    ]


def giving_way(library: BlockLibrary, rules: TerrainRules) -> Flags:
    """Air, and the plants that grow on the ground."""
    flags = np.zeros(len(library.names), np.bool_)
    flags[[library.id_of(name) for biome in rules.biomes for name in biome.plants or ()]] = True
    flags &= ~library.solid
    flags[[AIR, *map(library.id_of, _PLANTS)]] = True
    return flags


def plan_species(library: BlockLibrary, rules: TerrainRules) -> Species:
    rows: list[tuple[int, ...]] = []
    starts = [0]
    for biome, kind, size in product((None, *recolouring(rules)), range(len(TREES)), range(SIZES)):
        rows += tree_parts(library, kind, size, biome)
        starts.append(len(rows))
    return Species(np.array(rows, np.int64), np.array(starts, np.int64), giving_way(library, rules))
