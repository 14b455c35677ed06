"""Works out what a piece at rest becomes. It only reads the planet."""

from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import BlockLibrary
from blocky_planet.collapse import placing
from blocky_planet.collapse.change import Change
from blocky_planet.collapse.codes import NONE, ONE_LAYER, codes_of, map_of, new_map, spots_of
from blocky_planet.collapse.piece import Motion, Piece
from blocky_planet.collapse.placing import ID, PLACE, PLACED_ID, ROLE, UPPER
from blocky_planet.collapse.rules import WATER_DENSITY, rules_of
from blocky_planet.collapse.turning import nearest_quarter_turns, turned_ids, turned_offsets
from blocky_planet.grid.cells import cell_at
from blocky_planet.grid.facing import EDGE_TURNS, upright_frame
from blocky_planet.util.arrays import Floats, Ints
from blocky_planet.world import World
from blocky_planet.world.editing.events import places_of
from blocky_planet.world.inside import are_solid


class Landing(NamedTuple):
    """The cell of each block of a piece. One that breaks has the cell NONE."""

    piece: Piece
    motion: Motion
    codes: Ints
    change: Change

    def center(self) -> Floats:
        """The middle of the placed blocks, or of the piece if there are none."""
        layout, codes = self.piece.layout, self.change.codes
        return (
            places_of(layout, *spots_of(layout, codes))[1].mean(axis=0) if len(codes) else self.motion.center
        )


def plan_landing(
    planet: World,
    piece: Piece,
    occupied: Ints,
    *,
    buoyancy: float = 1.0,
    keeps_all: bool = False,
    crushes: bool = False,
) -> Landing:
    """No block lands in an `occupied` cell. With `keeps_all`, none breaks.

    If it `crushes`, leaves that have ended in the ground break, where they would become rubble.
    """
    library, layout, motion = planet.library, planet.grid.layout, piece.motion
    if crushes:
        piece.crush(are_solid(planet, piece.positions(motion)))
    x, y, z = (piece.points[piece.pivot] @ motion.axes + motion.center).tolist()
    origin = cell_at(layout, (x, y, z))
    rotation = np.array(upright_frame(layout, origin)) @ motion.axes.T
    sectors = piece.cells[:, 0]
    ids = library.turns[EDGE_TURNS[sectors, sectors[piece.pivot]], piece.ids]

    blocks = np.zeros((len(ids), placing.COLUMNS), np.int64)
    blocks[:, :ID] = turned_offsets(piece.offsets, rotation)
    blocks[:, ID] = turned_ids(library, ids, nearest_quarter_turns(rotation))
    blocks[:, ROLE], blocks[:, UPPER] = _roles(piece, keeps_all)
    order = blocks[:, 1].argsort(kind="stable")
    rows = order.argsort()
    blocks = blocks[order]
    blocks[:, UPPER] = np.where(blocks[:, UPPER] == NONE, NONE, rows[blocks[:, UPPER]])

    maps = map_of(occupied), new_map(len(ids)), new_map(len(ids))
    floats = piece.mass < piece.volume * WATER_DENSITY * buoyancy
    site = placing.Site(library.derived(rules_of), *maps, blocks, np.empty(len(ids), np.int64), floats)
    start = int(codes_of(np.array([origin]))[0])
    planet.store.run(lambda table: placing.place(layout, table, site, start))
    codes, ids = blocks[rows, PLACE], blocks[rows, PLACED_ID].astype(np.uint16)
    placed, ids = codes[codes != NONE], ids[codes != NONE]
    return Landing(piece, motion, codes, Change(planet, placed, ids, placed[site.rules.slides[ids]]))


def _roles(piece: Piece, keeps_all: bool) -> tuple[Ints, Ints]:
    """Each block's role, and the index of its upper part. A door stands or breaks as one."""
    library, ids = piece.library, piece.ids
    parts = library.derived(parts_of)[ids]
    above = np.minimum(piece.codes.searchsorted(piece.codes + ONE_LAYER), len(ids) - 1)
    is_pair = (parts == 1) & (parts[above] == 2) & (piece.codes[above] == piece.codes + ONE_LAYER)
    is_kept = np.full(len(ids), keeps_all)
    is_kept[[*piece.data]] = True
    is_kept |= is_pair & is_kept[above]
    is_fixture = (library.derived(rules_of).mount[ids] != NONE) | (parts > 0)
    roles = np.where(is_fixture, np.where(is_kept, placing.KEPT_FIXTURE, placing.FIXTURE), placing.PLAIN)
    roles[(piece.broken() | ((parts > 0) & ~is_pair)) & ~is_kept] = placing.LEFT_OUT
    roles[above[is_pair]] = placing.LEFT_OUT
    return roles, np.where(is_pair, above, NONE)


def parts_of(library: BlockLibrary) -> Ints:
    """By id: 1 for the lower part of a block of two, 2 for the upper, and 0 for others."""
    return library.per_id(lambda it: (None, "lower", "upper").index(it.state.get("part")), np.int64)
