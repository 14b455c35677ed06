"""Finds the loaded chunks that no eye can see: those below the horizon, and those sealed in by rock."""

import math

import numpy as np

from blocky_planet.arrays import Flags, Ints, Keys
from blocky_planet.blocks import Look
from blocky_planet.checks import Triple
from blocky_planet.meshing import sight
from blocky_planet.meshing.view import CAVE_DISTANCE, View, is_among
from blocky_planet.world import Planet

# An answer holds for eyes that have moved this far since.
SLACK = 12.0


class Hiding:
    """It errs only towards showing. A chunk that is not yet known must be given as `sight.ALL_OPEN`."""

    def __init__(self, planet: Planet, view: View) -> None:
        self._grid, self._store, self._view = planet.grid, planet.store, view
        self._terrain = planet.terrain
        self._first_opaque = int(planet.library.first_ids[Look.OPAQUE])

    def openings(self, keys: Keys) -> Ints:
        """Which walls of these chunks a ray can pass. Any thread may ask."""
        found = np.empty(len(keys), np.int64)
        sight.find_openings(self._grid.layout, self._first_opaque, keys, self._store.read(keys), found)
        return found

    def hidden(self, keys: Keys, openings: Ints, eyes: list[Triple]) -> Keys:
        """Of some sorted keys. With no eye, nothing is hidden."""
        is_hidden = np.full(len(keys), bool(eyes))
        for eye in eyes if len(keys) else ():
            is_hidden &= ~self._seen_from(eye, keys, openings)
        return keys[is_hidden]

    def _seen_from(self, position: Triple, keys: Keys, openings: Ints) -> Flags:
        terrain, near = self._terrain, self._grid.chunks_near(position, SLACK)
        is_listed = is_among(near, keys)
        if (self._view.floors(near[~is_listed]) < terrain.top).any():
            return np.ones(len(keys), np.bool_)  # Nothing is known of the ground round this eye.
        states = np.full(len(keys), sight.UNSEEN, np.int64)
        states[keys.searchsorted(near[is_listed])] = sight.ENTERED
        occluder = self._occluder(math.hypot(*position))
        eye = sight.Eye(
            position, SLACK, CAVE_DISTANCE + 2 * SLACK, occluder, terrain.surface_bottom, terrain.top
        )
        sight.flood_sight(self._grid.layout, keys, openings, eye, states, np.empty(len(keys), np.int64))
        return states >= sight.SEEN

    def _occluder(self, height: float) -> float:
        """The radius of a ball of rock, which has only caves in it: none is seen through beyond their distance."""
        if self._terrain.is_custom and self._terrain.core_block < self._first_opaque:
            return 0.0
        radius = min(self._terrain.surface_bottom, self._view.lowest_edit)
        return float(radius if height - SLACK > radius else min(radius, height - SLACK) - CAVE_DISTANCE)
