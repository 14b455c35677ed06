"""Builds a structure on a planet."""

from functools import partial

import numpy as np

from blocky_planet import checks
from blocky_planet.blocks import AIR, BlockLibrary
from blocky_planet.blocks.states import plain_name
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import BlockAddress, Grid
from blocky_planet.grid.cells import Cell
from blocky_planet.grid.chunks import CHUNK_VOLUME
from blocky_planet.grid.facing import EDGE_TURNS
from blocky_planet.grid.steps import walk_from
from blocky_planet.jit.decorators import kernel
from blocky_planet.structures.formats.contents import VOID, Index, is_block
from blocky_planet.structures.formats.minecraft import stand_in
from blocky_planet.structures.overlay import (
    AIR_RANK,
    ID_MASK,
    LOOSE_RANK,
    SOLID_RANK,
    Overlay,
    Pose,
    cells_of,
    lay_out,
    row_for,
)
from blocky_planet.structures.structure import Structure, warn_of_stand_ins
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world import World
from blocky_planet.world.records import Spot


def place(
    planet: World, structure: Structure, address: BlockAddress, turns: int = 0, *, air: bool = False
) -> int:
    """Builds a structure with its origin at a block, and returns how many blocks that changed."""
    overlay = overlay_of(planet, structure, address, turns, air=air)
    warn_of_lacking_blocks(planet.library, structure)
    top = planet.grid.cell_of(address)[3] + structure.size[1] - structure.origin[1]
    data = data_of_placing(planet, structure, address, turns, overlay)
    return planet.apply_edit(np.sort(overlay.keys), partial(_paint_overlay, overlay), top, "structure", data)


def data_of_placing(
    planet: World, structure: Structure, address: BlockAddress, turns: int, overlay: Overlay
) -> dict[Spot, str]:
    """Where a block fills several cells, only the first gets its data, so that nothing is multiplied."""
    contents, kinds, data = structure.contents, planet.library.kinds, {}
    if contents.data:
        ids = ids_of(planet.library, structure)
        pose = _find_pose(
            planet.grid, Pose(planet.grid.cell_of(address), int(turns) % 4, structure.origin), structure.size
        )
        rows = dict(zip(overlay.keys.tolist(), overlay.marks, strict=True))
        for index, text in contents.data.items():
            kind = kinds[ids[contents.cells[index]]]
            for key, place in map(planet.spot_of, cells_of(planet.grid.layout, pose, index)[: int(kind > 0)]):
                if kinds[rows[key][place] & ID_MASK] == kind:
                    data[key, place] = text
    return data


def warn_of_lacking_blocks(library: BlockLibrary, structure: Structure) -> None:
    stand_ins = _stand_ins(library, structure)
    warn_of_stand_ins("the structure has blocks that this planet lacks", stand_ins, stacklevel=5)


def overlay_of(
    planet: World, structure: Structure, address: BlockAddress, turns: int, *, air: bool
) -> Overlay:
    if not isinstance(structure, Structure):
        raise BlockyPlanetError(f"expected a Structure, such as Structure.load gives, not {structure!r}")
    cell = planet.grid.cell_of(address)
    turns = checks.whole_number("turns", turns, -(2**31), 2**31) % 4
    _check_height(planet.grid, structure, cell[3])
    ids = ids_of(planet.library, structure)
    pose = _find_pose(planet.grid, Pose(cell, turns, structure.origin), structure.size)
    marks = marks_of(planet.library, pose.turns + EDGE_TURNS[pose.cell[0]])[ids]
    if not air:
        marks[np.equal(ids, AIR)] = 0
    marks[[name == VOID for name in structure.contents.palette]] = 0
    return lay_out(planet.grid.layout, pose, structure.contents.cells, marks)


def marks_of(library: BlockLibrary, turns: Ints) -> Blocks:
    """[id, sector] is the mark of a block after that sector's turns.

    Solids rank highest, so walls stay whole where blocks share a cell.
    """
    ranks = np.where(library.solid, SOLID_RANK, LOOSE_RANK)
    ranks[AIR] = AIR_RANK
    return np.ascontiguousarray((ranks + library.turns[turns % 4]).T, np.uint16)


def ids_of(library: BlockLibrary, structure: Structure) -> list[int]:
    stand_ins, find = (
        _stand_ins(library, structure),
        library.nearest_id if structure.is_from_file else library.id_of,
    )
    names = structure.contents.palette
    return [AIR if name == VOID else find(stand_ins.get(plain_name(name), name)) for name in names]


def _stand_ins(library: BlockLibrary, structure: Structure) -> dict[str, str]:
    """A file may come from a game with other blocks. In code, an unknown name is more likely a slip."""
    names = map(plain_name, structure.contents.palette if structure.is_from_file else ())
    return {name: stand_in(name) for name in names if not library.knows(name)}


def _check_height(grid: Grid, structure: Structure, layer: int) -> None:
    bottom, cells = layer - structure.origin[1], structure.contents.cells
    counts = is_block(structure.contents)
    if counts[cells[:, grid.ceiling - bottom :]].any():
        raise BlockyPlanetError(f"here the structure would rise through the ceiling, at {grid.ceiling} m")
    if counts[cells[:, : max(0, -bottom)]].any():
        raise BlockyPlanetError("here the structure would reach below the planet's centre")


def _find_pose(grid: Grid, pose: Pose, size: Index) -> Pose:
    """The same placing, walked from the structure's middle: then a corner folds a quarter of it at most."""
    pose = pose._replace(cell=_wide_enough(grid, pose.cell, max(size[0], size[2])))
    # A walk goes up or down from any layer, so this one can stay in the shell whose columns it counts.
    sector, shell, x, layer, z = pose.cell
    start = sector, shell, x, grid.shell_radii(shell)[0], z
    right, back = size[0] // 2 - pose.pivot[0], size[2] // 2 - pose.pivot[2]
    if walk_from(grid.layout, start, pose.turns, (right, 0, back)).folded:
        # The corner lies between. Going along one axis only keeps the origin out of the fold.
        beyond_x = _steps_abroad(grid, start, pose.turns, right, 0)
        beyond_z = _steps_abroad(grid, start, pose.turns, 0, back)
        right, back = (right, 0) if beyond_x * size[2] >= beyond_z * size[0] else (0, back)
    middle = walk_from(grid.layout, start, pose.turns, (right, 0, back)).cell
    turns = pose.turns
    if middle[0] != sector:
        way_back = (-right, 0, -back)
        turns = next(n for n in range(4) if walk_from(grid.layout, middle, n, way_back) == (start, 1, False))
    pivot = pose.pivot[0] + right, pose.pivot[1], pose.pivot[2] + back
    return Pose((middle[0], shell, middle[2], layer, middle[4]), turns, pivot)


def _steps_abroad(grid: Grid, start: Cell, turns: int, right: int, back: int) -> int:
    """Counts the steps of a straight walk that lie beyond the sector in which it starts."""
    steps = abs(right + back)
    return sum(
        walk_from(grid.layout, start, turns, (right * step // steps, 0, back * step // steps)).cell[0]
        != start[0]
        for step in range(1, steps + 1)
    )


def _wide_enough(grid: Grid, cell: Cell, width: int) -> Cell:
    """A structure that would go more than half way round its shell counts the columns of a finer one."""
    sector, shell, x, layer, z = cell
    for finer in range(shell, grid.shell_count):
        if width // 2 <= grid.blocks_per_side(finer):
            return sector, finer, x << finer - shell, layer, z << finer - shell
    raise BlockyPlanetError(
        f"the structure is {width} blocks wide, but this planet has room for {2 * grid.ceiling + 1} at most"
    )


@kernel
def _paint_overlay(overlay: Overlay, keys: Keys, blocks: Blocks) -> None:
    for chunk in range(len(keys)):
        marks = overlay.marks[row_for(overlay, keys[chunk])]
        for index in range(CHUNK_VOLUME):
            if marks[index]:
                blocks[chunk, index] = marks[index] & ID_MASK
