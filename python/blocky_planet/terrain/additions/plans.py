"""What the kernels need to know of each structure rule on one planet."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR, BlockLibrary
from blocky_planet.terrain.names import biome_flags, lucks_of
from blocky_planet.terrain.protocol import Ground
from blocky_planet.terrain.rules import MAX_HEIGHT, TREES, Biome, SiteRule, Template
from blocky_planet.terrain.version1.species import SIZES, TREE_HEIGHT, TREE_REACH, giving_way, tree_parts
from blocky_planet.util.arrays import Blocks, Flags, Ints

# Where several blocks land in one cell, the highest rank wins.
SKIPPED, AIR_RANK, LOOSE_RANK, SOLID_RANK = range(-1, 3)
# Each size of tree has a plot of its own, and together they are as dense as the presets' plots of 5 x 5.
_TREE_SPACING = 10
# Blocks are rhombi at a corner of the cube, and their long diagonal is so much longer than a square's.
_SKEW = 1.2


class Lattice(NamedTuple):
    """Each shell is cut into square plots of `spacing` columns, and each plot has one chance of a site.

    Its blocks and its circle lie within `reach` steps of its site. The ground is probed `half` its size
    from there.
    """

    luck: int
    spacing: int
    chance: float
    depth: tuple[int, int]
    turn_mask: int
    reach: float
    half: tuple[int, int]


class Shape(NamedTuple):
    """`cells` index `ranks` and `ids[turns]`. The cell at `pivot` goes on the site.

    `replaces[rank]` says by block id what a block of that rank takes the place of.
    """

    cells: Blocks
    ids: Blocks
    ranks: Ints
    pivot: tuple[int, int, int]
    replaces: Flags


@dataclass(frozen=True, kw_only=True)
class _TreeRule(SiteRule):
    """One size of a biome's tree, on ground that a function made."""

    biome: Biome
    size: int

    def template(self, library: BlockLibrary) -> Template:
        parts = tree_parts(library, TREES.index(str(self.biome.tree)), self.size, self.biome)
        ids = [AIR, *sorted({part[3] for part in parts} - {AIR})]
        cells = np.zeros((2 * TREE_REACH + 1, TREE_HEIGHT, 2 * TREE_REACH + 1), np.uint16)
        for x, y, z, block, _ in sorted(parts, key=lambda part: not part[4]):
            cells[x + TREE_REACH, y, z + TREE_REACH] = ids.index(block)
        return Template(cells, ids, 0)


class Plan:
    """One rule on one planet.

    Attributes:
        below: The layers that it has under its site's, and `above` those from there up.
        roots: The layers that its sites can be in, and `layers` those that its blocks can be in.
        radius: In columns, of a circle round it.
        lowest_in_view: No block of it under this layer sees the sky.
    """

    def __init__(self, ground: Ground, rule: SiteRule, luck: int) -> None:
        self.rule, self.is_tree = rule, isinstance(rule, _TreeRule)
        template = rule.template(ground.library)
        size_x, size_y, size_z = template.cells.shape
        self.width, self.radius = max(size_x, size_z), _SKEW * math.sqrt(size_x**2 + size_z**2) / 2
        self.below, self.above = template.base, size_y - template.base
        (lowest, highest), (least, most) = ground.ground_limits, rule.depth
        self.roots = range(max(lowest - most, 0), highest - least + 1)
        self.layers = range(max(self.roots.start - self.below, 0), self.roots.stop - 1 + self.above)
        self.lowest_in_view = (
            max(lowest - min(most, self.above) - self.below - 1, 0) if least <= self.above else lowest
        )
        self.biomes = biome_flags(ground.rules.biome_names, rule.biomes)
        # Closer plots would only propose sites that overlap, and a great many of them.
        spacing = max(rule.spacing, self.width)
        half = (0, 0) if self.is_tree else (size_x // 2, size_z // 2)
        reach = max(size_x // 2 + size_z // 2 + 1.0, self.radius + 1)
        self.lattice = Lattice(luck, spacing, rule.chance, rule.depth, 3 * rule.random_turns, reach, half)
        self.shape = _shape_of(ground, rule, template)


def _shape_of(ground: Ground, rule: SiteRule, template: Template) -> Shape:
    library, ids = ground.library, np.array(template.ids)
    ranks = np.where(library.solid[ids], SOLID_RANK, LOOSE_RANK)
    ranks[ids == AIR] = AIR_RANK if rule.clears_air else SKIPPED
    replaces = np.ones((SOLID_RANK + 1, len(library.names)), np.bool_)
    replaces[AIR_RANK] = library.water_level == 0
    if isinstance(rule, _TreeRule):
        replaces[:] = giving_way(library, ground.rules) | library.plant
        replaces[
            :, [library.id_of(name) for name in ("leaves", "pine_leaves", rule.biome.leaves) if name]
        ] = True
    size_x, _, size_z = template.cells.shape
    pivot = size_x // 2, template.base, size_z // 2
    cells, turned = (
        np.array(template.cells, np.uint16, order="C"),
        np.ascontiguousarray(library.turns[:, ids]),
    )
    return Shape(cells, turned, ranks.astype(np.int64), pivot, replaces)


def plan_structures(seed: int, ground: Ground) -> list[Plan]:
    """The game's rules, and then the trees of its biomes if there is no preset to grow those."""
    rules = list(ground.rules.structures)
    for biome in ground.rules.biomes if ground.is_custom else ():
        rules += [
            _TreeRule(
                name=f"trees of {biome.name}",
                spacing=_TREE_SPACING,
                chance=biome.tree_density,
                biomes=[biome.name],
                max_rise=MAX_HEIGHT,
                clears_air=False,
                biome=biome,
                size=size,
            )
            for size in range(SIZES if biome.tree in TREES else 0)
        ]
    lucks = lucks_of(seed, "structure", (rule.name for rule in rules))
    return [Plan(ground, rule, luck) for rule, luck in zip(rules, lucks, strict=True)]
