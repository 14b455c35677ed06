"""Lifts a box of blocks off a planet."""

import numpy as np

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import BlockAddress, Grid
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.facing import EDGE_TURNS
from blocky_planet.grid.sectors import AXES
from blocky_planet.grid.steps import walk_from
from blocky_planet.structures.formats.contents import Index, check_size, tidy
from blocky_planet.structures.overlay import SOLID_RANK, Overlay, Pose, lay_out, pick_up
from blocky_planet.structures.placing import marks_of
from blocky_planet.structures.structure import Structure, from_contents
from blocky_planet.util.arrays import Blocks, Keys
from blocky_planet.world import World
from blocky_planet.world.editing.events import places_of


def copy(planet: World, first: BlockAddress, second: BlockAddress) -> Structure:
    """The blocks of the box that has these two in opposite corners."""
    pose, size = find_box(planet.grid, first, second)
    overlay = overlay_of_box(planet.grid, pose, size)
    overlay = overlay._replace(marks=planet.store.read(overlay.keys))
    cells = np.empty(size, np.uint16)
    pick_up(planet.grid.layout, pose, overlay, marks_of(planet.library, -EDGE_TURNS[pose.cell[0]]), cells)
    data = _data_in(planet, pose, cells, overlay.keys)
    return from_contents(tidy(cells, planet.library.names, pose.pivot)._replace(data=data))


def _data_in(planet: World, pose: Pose, cells: Blocks, keys: Keys) -> dict[Index, str]:
    grid, kinds, data = planet.grid, planet.library.kinds, {}
    held = planet.records.data_in(keys)
    places, _ = places_of(grid.layout, *np.array([*held], np.int64).reshape(-1, 2).T)
    for (sector, shell, x, layer, z), text in zip(places.tolist(), held.values(), strict=True):
        finer = shell - pose.cell[1]
        if finer >= 0 and (sector == pose.cell[0] or sector // 2 != pose.cell[0] // 2):
            right, back = _offset(grid, pose.cell, (sector, pose.cell[1], x >> finer, layer, z >> finer))
            index = right + pose.pivot[0], layer - pose.cell[3], back + pose.pivot[2]
            is_inside = all(0 <= value < size for value, size in zip(index, cells.shape, strict=True))
            if is_inside and kinds[cells[index]] == kinds[planet.id_at((sector, shell, x, layer, z))]:
                data[index] = text
    return data


def overlay_of_box(grid: Grid, pose: Pose, size: Index) -> Overlay:
    return lay_out(grid.layout, pose, np.zeros(size, np.uint16), np.full((1, 6), SOLID_RANK, np.uint16))


def find_box(grid: Grid, first: BlockAddress, second: BlockAddress) -> tuple[Pose, Index]:
    """Returns a box's pose and size, in the columns of its lowest shell and its middle sector's axes."""
    corners = grid.cell_of(first), grid.cell_of(second)
    (_, shell, _, bottom, _), (_, _, _, top, _) = sorted(corners, key=lambda cell: cell[3])
    ends = sorted(
        (sector, shell, x >> own - shell, bottom, z >> own - shell) for sector, own, x, _, z in corners
    )
    right, back = _offset(grid, ends[0], ends[1])
    middle = walk_from(grid.layout, ends[0], 0, ((right + 1) // 2, 0, (back + 1) // 2)).cell
    xs, zs = zip(*(_offset(grid, middle, end) for end in ends), strict=True)
    size = max(xs) - min(xs) + 1, top - bottom + 1, max(zs) - min(zs) + 1
    check_size(size)
    return Pose(middle, 0, (-min(xs), 0, -min(zs))), size


def _offset(grid: Grid, start: Cell, end: Cell) -> tuple[int, int]:
    """The steps along x and z from one column to another, with the second's sector bent up flat."""
    side = grid.blocks_per_side(start[1])
    # In half blocks from the cube's centre, where all values are whole.
    on_cube = np.array([2 * end[2] + 1 - side, side, 2 * end[4] + 1 - side]) @ AXES[end[0]]
    x, up, z = (int(value) for value in AXES[start[0]] @ on_cube)
    if up == -side:
        raise BlockyPlanetError("the two corners are too far apart: they lie on opposite sides of the planet")
    x, z = (value + (side - up) * (value // side) if abs(value) == side else value for value in (x, z))
    return (x + side) // 2 - start[2], (z + side) // 2 - start[4]
