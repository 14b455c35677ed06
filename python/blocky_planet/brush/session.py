"""Lays a layer on a planet's terrain, and works out what a stroke of the brush does to it."""

from enum import Enum

import numpy as np

from blocky_planet.blocks import AIR
from blocky_planet.brush import places as placing
from blocky_planet.brush.layer import BrushLayer
from blocky_planet.grid.facing import EDGE_TURNS
from blocky_planet.util.arrays import Blocks, Ints, Keys, enumerate_groups
from blocky_planet.world import World
from blocky_planet.world.editing.events import BlockEdit


class Mode(Enum):
    """What a stroke of the brush does."""

    PLACE = "Place"
    DIG = "Dig"
    PAINT = "Paint"


class BrushSession:
    """Applies the brush's layer and strokes to one planet in the editor.

    For a planet that has no edits yet, and for one thread. Blocks that the planet lacks are left out.
    """

    def __init__(self, planet: World) -> None:
        self._planet = planet
        self._touched = planet.changes.watch()
        self.layer = BrushLayer(planet.settings)
        # A row for each block that is laid: its chunk, its index there, and its id.
        self._rows = np.empty((0, 3), np.int64)

    def lay(self, layer: BrushLayer) -> int:
        """Leaves just the terrain and this layer: later edits go too. Returns how many blocks changed."""
        planet = self._planet
        places, ids = layer.known_to(planet.library)
        rows = np.column_stack([*placing.locate(planet.grid, places), ids])
        overwritten = np.intersect1d(self._touched.take(), planet.store.edited_keys())
        keys = np.union1d(_chunks_that_differ(self._rows, rows), overwritten)
        self.layer, self._rows = layer, rows[np.argsort(rows[:, 0], kind="stable")]
        top = int(placing.split(places)[3].max(initial=0)) + 1
        changed = planet.apply_edit(
            keys, lambda some, blocks: np.copyto(blocks, self._laid(some)), top, "level"
        )
        # The layer is part of the level, so it cannot be undone.
        planet.editor.history.clear()
        self._touched.take()
        return changed

    def affected(self, places: Ints, mode: Mode, name: str) -> Ints:
        """Returns the places that the brush would change, except where a structure covers the layer."""
        library = self._planet.library
        keys, rows, indices = self._gather(places)
        shown = self._planet.store.read(keys)[rows, indices]
        if mode is Mode.DIG:
            wanted = (shown != AIR) & (library.water_level[shown] == 0)
        else:
            wanted = (library.solid[shown] == (mode is Mode.PAINT)) & (
                library.unjoined[shown] != library.id_of(name)
            )
        is_edited = np.isin(keys, self._planet.store.edited_keys())
        if is_edited.any():
            laid = self._laid(keys[is_edited])[(is_edited.cumsum() - 1)[rows], indices]
            wanted &= ~is_edited[rows] | (library.unjoined[shown] == library.unjoined[laid])
        found: Ints = places[wanted]
        return found

    def stroked(self, places: Ints, name: str, sector: int = 0) -> BrushLayer:
        """The layer with these blocks set. It keeps only what differs from the terrain.

        `name` may be a full one, in the axes of that sector. A block of two parts gets both.
        """
        library, grid, layer = self._planet.library, self._planet.grid, self.layer
        ids = np.full(len(places), block := library.id_of(name))
        if "part" in library.state_of(block):
            lowers = np.setdiff1d(places, placing.above(grid, places))
            places = np.concatenate([lowers, placing.above(grid, lowers)])
            upper = library.id_with(library.plain_name(block), library.state_of(block) | {"part": "upper"})
            ids = np.where(np.arange(len(places)) < len(lowers), block, upper)
        ids = library.turns[EDGE_TURNS[sector, placing.split(places)[0]], ids]
        for block in np.unique(ids).tolist():
            layer = self._setting(layer, places[ids == block], library.names[block])
        # What loses its hold is listed too, so that no chunk depends on another.
        return self._setting(layer, np.setdiff1d(self._taken_along(places, ids), places), "air")

    def _taken_along(self, places: Ints, ids: Blocks) -> Ints:
        """Tries the stroke, and gives the places of the laid blocks that it leaves as air."""
        planet = self._planet
        holders, indices = placing.locate(planet.grid, places)
        edits: list[BlockEdit] = []

        def paint(keys: Keys, blocks: Blocks) -> None:
            among = np.isin(holders, keys)
            blocks[keys.searchsorted(holders[among]), indices[among]] = ids[among]

        planet.changes.listen(edits.append)
        planet.apply_edit(np.unique(holders), paint, 0, "level")
        planet.changes.unlisten(edits.append)
        if not edits:
            return places[:0]
        planet.undo()
        sector, _, x, layer, z = edits[0].cells.T
        changed = placing.join(sector, x, z, layer)
        keys, rows, indices = self._gather(changed)
        found: Ints = changed[
            (edits[0].new_ids == AIR) & (self._laid(keys)[rows, indices] == edits[0].old_ids)
        ]
        return found

    def _setting(self, layer: BrushLayer, places: Ints, name: str) -> BrushLayer:
        keys, rows, indices = self._gather(places)
        is_natural = self._planet.terrain.generate(keys)[rows, indices] == self._planet.library.id_of(name)
        return layer.with_blocks(places, name).without(places[is_natural])

    def _gather(self, places: Ints) -> tuple[Keys, Ints, Ints]:
        """Returns the places' chunks, the row of each place's chunk, and each place's index in it."""
        keys, indices = placing.locate(self._planet.grid, places)
        chunks, rows = np.unique(keys, return_inverse=True)
        return chunks, rows, indices

    def _laid(self, keys: Keys) -> Blocks:
        """Some sorted chunks, as terrain and layer make them."""
        blocks, holders = self._planet.terrain.generate(keys), self._rows[:, 0]
        starts = holders.searchsorted(keys)
        chunks, offsets = enumerate_groups(holders.searchsorted(keys, side="right") - starts)
        rows = self._rows[starts[chunks] + offsets]
        blocks[chunks, rows[:, 1]] = rows[:, 2]
        return blocks


def _chunks_that_differ(old: Ints, new: Ints) -> Keys:
    rows = np.concatenate([old, new])
    rows = rows[np.lexsort(rows.T)]
    repeats = (rows[1:] == rows[:-1]).all(axis=1)
    is_alone = np.ones(len(rows), np.bool_)
    is_alone[1:] &= ~repeats
    is_alone[:-1] &= ~repeats
    return np.unique(rows[is_alone, 0])
