"""One scatter on one set of blocks, from when it is first drawn until either changes or leaves the tree."""

import math
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.common.groups import SCATTER_PREVIEW_GROUP
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from addons.blocky_planet.runtime.scatter.instances import Instances, MultiMeshes, Scenes, Tile, transform_of
from blocky_planet import Planet
from blocky_planet.checks import Triple
from blocky_planet.scatter import ScatterField, ScatterRule, ScatterStreamer, TileChange
from blocky_planet.util.arrays import Floats, Ints
from godot import Node, Node3D, Transform3D


class Showing:
    """The game's own code runs inside these methods, through signals and scenes, and may close it."""

    def __init__(self, scatter: Any, planet: Planet, rule: ScatterRule) -> None:
        self._scatter = scatter
        self._field = ScatterField(planet, rule, (Scenes if scatter.scene else MultiMeshes).tile_side)
        self._streamer = ScatterStreamer(self._field, scatter.distance)
        self.holder = Node3D()
        self.holder.name = "Instances"
        if IN_EDITOR:
            self.holder.add_to_group(SCATTER_PREVIEW_GROUP)
        scatter.add_child(self.holder, False, Node.INTERNAL_MODE_BACK)
        self._instances: Instances = MultiMeshes(scatter, self.holder)
        if scatter.scene:
            self._instances = Scenes(scatter, self.holder, self._note_lost)
        self._tiles: dict[int, Tile] = {}
        self._work: Iterator[None] | None = None
        self._is_closed = False

    @property
    def is_busy(self) -> bool:
        return self._work is not None or self._streamer.is_busy

    def update(self, viewers: list[Triple]) -> None:
        """Does at least one step of any work that there is."""
        self._streamer.look_from(viewers)
        if not self.is_busy:
            return
        end = time.perf_counter() + self._scatter.frame_budget_ms / 1000
        while not self._is_closed:
            if self._work is None:
                if (change := self._streamer.next_change()) is None:
                    return
                self._work = self._apply(change)
            if next(self._work, True):
                self._work = None
            if time.perf_counter() > end:
                return

    def close(self) -> None:
        """The holder may be leaving the tree, when no child can be removed. So it goes at the frame's end."""
        self._is_closed = True
        self.note_doomed()
        for tile in self._tiles.values():
            tile.nodes.clear()
        self._tiles, self._work = {}, None
        self._streamer.close()
        if self.holder:
            self.holder.queue_free()

    def note_doomed(self) -> None:
        for tile in list(self._tiles.values()):
            self._instances.note_doomed(tile)

    def count(self) -> int:
        self.note_doomed()
        return sum(int(tile.shown.sum()) for tile in self._tiles.values())

    def within(self, center: Triple, radius: float) -> Iterator[tuple[Tile, Ints, Floats]]:
        """Each tile that shows things in a ball, with their indices and distances."""
        near = [it for it in self._tiles.values() if math.dist(center, it.ball[0]) <= radius + it.ball[1]]
        for tile in near:
            distances = np.linalg.norm(tile.spots.transforms[:, :, 3] - np.array(center), axis=1)
            if (distances <= radius).any():
                self._instances.note_doomed(tile)
                if len(indices := np.flatnonzero(tile.shown & (distances <= radius))):
                    yield tile, indices, distances[indices]

    def place_of(self, tile: Tile, index: int) -> Transform3D:
        """Where the seed put it, in global space."""
        return self.holder.global_transform * transform_of(tile.spots.transforms[index])

    def node_of(self, tile: Tile, index: int) -> Node3D | None:
        return self._instances.node_of(tile, index)

    def take(self, tile: Tile, indices: Ints) -> None:
        self._field.take(tile.spots, indices)
        wanted = tile.shown.copy()
        wanted[indices] = False
        list(self._instances.show(tile, wanted))
        self._tell(self._scatter.taken, tile, indices)

    def restore_all(self) -> int:
        self.note_doomed()
        self._streamer.refresh()
        return self._field.restore_all()

    def _note_lost(self, tile: Tile, index: int) -> None:
        if not IN_EDITOR:
            self._field.take(tile.spots, np.array([index]))
            self._tell(self._scatter.taken, tile, np.array([index]))

    def _tell(self, signal: Any, tile: Tile, indices: Ints) -> None:
        for index in indices.tolist() if signal.has_connections() else ():
            if not self._is_closed:
                signal.emit(self.place_of(tile, index))

    def _apply(self, change: TileChange) -> Iterator[None]:
        if change.spots is None:
            if tile := self._tiles.pop(change.tile, None):
                list(self._instances.show(tile, np.zeros_like(tile.shown)))
            return
        tile = self._tiles.setdefault(change.tile, Tile(change.spots, np.zeros_like(change.grounded)))
        if (tile.shown & ~change.grounded).any():
            self._instances.note_doomed(tile)
            self._tell(self._scatter.uprooted, tile, np.flatnonzero(tile.shown & ~change.grounded))
        # Only now, since those who were told may have taken some.
        if not self._is_closed:
            yield from self._instances.show(tile, change.grounded & ~self._field.taken(tile.spots))
