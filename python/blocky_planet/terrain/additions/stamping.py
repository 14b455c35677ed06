"""Builds each box's share of the structures that reach it."""

import numpy as np

from blocky_planet.grid import Grid
from blocky_planet.grid.facing import EDGE_TURNS
from blocky_planet.grid.layout import Layout
from blocky_planet.grid.steps import turned, walk_from
from blocky_planet.jit.decorators import inline, inner, kernel
from blocky_planet.terrain.additions import sites as site_items
from blocky_planet.terrain.additions.boxes import LAYER, SECTOR, SHELL, SIZE_X, SIZE_Y, SIZE_Z, X, Z, place_in
from blocky_planet.terrain.additions.plans import AIR_RANK, SOLID_RANK, Plan, Shape
from blocky_planet.terrain.additions.sites import PLAN, TURNS, Sites
from blocky_planet.util.arrays import Blocks, Ints


def stamp(grid: Grid, plans: list[Plan], sites: Sites, boxes: Ints, blocks: Blocks) -> None:
    numbers = sites.rows[sites.pairs[:, 0], PLAN]
    for number in np.unique(numbers).tolist() if len(numbers) else ():
        pairs = sites.pairs[numbers == number]
        _stamp(grid.layout, plans[number].shape, sites.rows, pairs, boxes, blocks.reshape(-1))


@inline
def _footprint(shape: Shape, site: Ints, box: Ints) -> tuple[int, int, int, int]:
    """The ranges of x and z of the shape's columns that may land in a box. Beyond an edge, that is all."""
    size_x, _, size_z = shape.cells.shape
    if site[site_items.SECTOR] != box[SECTOR]:
        return 0, size_x, 0, size_z
    up, down = max(box[SHELL] - site[site_items.SHELL], 0), max(site[site_items.SHELL] - box[SHELL], 0)
    root_x, root_z, back = site[site_items.X], site[site_items.Z], -site[TURNS] & 3
    first_x, first_z = turned((box[X] << down >> up) - root_x, (box[Z] << down >> up) - root_z, back)
    last_x, last_z = (box[X] + box[SIZE_X] << down) - 1 >> up, (box[Z] + box[SIZE_Z] << down) - 1 >> up
    last_x, last_z = turned(last_x - root_x, last_z - root_z, back)
    return (
        max(min(first_x, last_x) + shape.pivot[0], 0),
        min(max(first_x, last_x) + shape.pivot[0] + 1, size_x),
        max(min(first_z, last_z) + shape.pivot[2], 0),
        min(max(first_z, last_z) + shape.pivot[2] + 1, size_z),
    )


@inner
def _stamp_ranks(
    layout: Layout, shape: Shape, site: Ints, box: Ints, ranks: tuple[int, int], blocks: Blocks
) -> None:
    """Builds the blocks whose ranks are in a range."""
    root = (
        site[site_items.SECTOR],
        site[site_items.SHELL],
        site[site_items.X],
        site[site_items.LAYER],
        site[site_items.Z],
    )
    bottom = root[3] - shape.pivot[1]
    low, high = max(bottom, box[LAYER]), min(bottom + shape.cells.shape[1], box[LAYER] + box[SIZE_Y])
    if low >= high:
        return
    first_x, end_x, first_z, end_z = _footprint(shape, site, box)
    for right in range(first_x, end_x):
        for back in range(first_z, end_z):
            offset = right - shape.pivot[0], low - root[3], back - shape.pivot[2]
            landing = walk_from(layout, root, site[TURNS], offset)
            sector, _, x, _, z = landing.cell
            if sector != box[SECTOR]:
                continue
            ids = shape.ids[site[TURNS] + EDGE_TURNS[root[0], sector] & 3]
            for cell_x in range(max(x, box[X]), min(x + landing.span, box[X] + box[SIZE_X])):
                for cell_z in range(max(z, box[Z]), min(z + landing.span, box[Z] + box[SIZE_Z])):
                    for layer in range(low, high):
                        kind, place = (
                            shape.cells[right, layer - bottom, back],
                            place_in(box, cell_x, layer, cell_z),
                        )
                        rank = shape.ranks[kind]
                        if ranks[0] <= rank <= ranks[1] and shape.replaces[rank, blocks[place]]:
                            blocks[place] = ids[kind]


@kernel
def _stamp(layout: Layout, shape: Shape, sites: Ints, pairs: Ints, boxes: Ints, blocks: Blocks) -> None:
    """Blocks share cells only beyond an edge or in a lower shell. There each rank has a turn of its own."""
    for index in range(len(pairs)):
        site, box = sites[pairs[index, 0]], boxes[pairs[index, 1]]
        is_plain = site[site_items.SECTOR] == box[SECTOR] and site[site_items.SHELL] <= box[SHELL]
        for rank in range(AIR_RANK, AIR_RANK + 1 if is_plain else SOLID_RANK + 1):
            _stamp_ranks(layout, shape, site, box, (rank, SOLID_RANK if is_plain else rank), blocks)
