"""Which chunks a viewer needs."""

import math

import numpy as np

from blocky_planet.arrays import Flags, Floats, Keys
from blocky_planet.checks import Triple
from blocky_planet.grid.chunks import CHUNK
from blocky_planet.grid.grid import sorted_unique
from blocky_planet.world import Planet
from blocky_planet.world.brushes import WHOLE_CHUNK


def is_among(keys: Keys, ordered: Keys) -> Flags:
    """Like np.isin, for sorted keys to look in."""
    if not len(ordered):
        return np.zeros(len(keys), np.bool_)
    found: Flags = ordered.take(ordered.searchsorted(keys), mode="clip") == keys
    return found


class View:
    """Finds the chunks that can have faces: those of the terrain's surface, and those near an edit."""

    def __init__(self, planet: Planet) -> None:
        self._grid = planet.grid
        self._sea_level = planet.settings.radius
        self._surface_layers = planet.terrain.bottom, planet.terrain.top
        edited = planet.store.edited_keys()
        self._near_edits = self._grid.chunks_around(edited, np.full((len(edited), 6), WHOLE_CHUNK, np.int64))

    def note_edit(self, stale: Keys) -> None:
        new = stale[~is_among(stale, self._near_edits)]
        if len(new):
            self._near_edits = np.insert(self._near_edits, self._near_edits.searchsorted(new), new)

    def candidates(self, viewers: list[Triple], reach: float) -> Keys:
        """Sorted keys that include all that are within `reach` by `ground_distances`."""
        found = [self._near_edits]
        for viewer in viewers:
            scale = self._sea_level / max(self._sea_level, math.hypot(*viewer))
            foot = viewer[0] * scale, viewer[1] * scale, viewer[2] * scale
            if math.hypot(*foot) + reach + CHUNK >= self._surface_layers[0]:
                found.append(self._grid.chunks_near(foot, reach, self._surface_layers))
        return sorted_unique(np.concatenate(found))

    def around(self, position: Triple, radius: float) -> Keys:
        """The chunks within a small distance that can have faces."""
        keys = self._grid.chunks_near(position, radius)
        on_surface = self._grid.chunks_near(position, radius, self._surface_layers)
        return keys[is_among(keys, on_surface) | is_among(keys, self._near_edits)]

    def ground_distances(self, keys: Keys, viewers: list[Triple]) -> Floats:
        """To the nearest viewer, ignoring height above the sea, so that ground stays in view from orbit."""
        return self._nearest(
            [self._grid.chunk_distances(keys, viewer, self._sea_level) for viewer in viewers], keys
        )

    def nearest_first(self, keys: Keys, viewers: list[Triple]) -> Keys:
        distances = self._nearest([self._grid.chunk_distances(keys, viewer) for viewer in viewers], keys)
        return keys[np.argsort(distances)]

    @staticmethod
    def _nearest(distances: list[Floats], keys: Keys) -> Floats:
        nearest = np.full(len(keys), np.inf)
        for to_viewer in distances:
            np.minimum(nearest, to_viewer, out=nearest)
        return nearest
