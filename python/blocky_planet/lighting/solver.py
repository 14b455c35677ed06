"""Works out the light of any chunks from the blocks round them.

Nothing is kept from one call to the next, so the order in which chunks load or edits come cannot matter,
and threads share nothing but the chunk store.
"""

from functools import partial

import numpy as np

from blocky_planet.grid.chunks import CHUNK_VOLUME
from blocky_planet.grid.grid import sorted_unique
from blocky_planet.lighting import colors, reach, walls
from blocky_planet.lighting.field import (
    CHUNK_COLUMNS,
    FIRST_SLOT,
    GLOWING,
    SHORT,
    Field,
    link_chunks,
    new_field,
)
from blocky_planet.lighting.sources import HAS_COLOR, HAS_WALLS, new_marks, new_optics, seed_chunks
from blocky_planet.lighting.spread import spread_light
from blocky_planet.util.arrays import Keys, collect
from blocky_planet.world import World
from blocky_planet.world.storage.table import ChunkTable

# The store is locked for well under a millisecond at a time.
_CHUNKS_PER_LOCK = 128
_NO_COLORS = np.zeros(0, np.uint16), np.zeros(0, np.uint16)


class LightSolver:
    """Holds working buffers, so each thread needs its own. `patient` is as in `ChunkStore.run`.

    `colors` go with the last field, and are empty if all of its light is plain.
    """

    def __init__(self, planet: World, *, patient: bool = False) -> None:
        self._store, self._layout, self._patient = planet.store, planet.grid.layout, patient
        self._grid, self._terrain_top = planet.grid, planet.terrain.top
        self._optics = new_optics(planet.library)
        self._make_room(0)
        self.colors: colors.Colors = _NO_COLORS
        # The chunks over the terrain that may hold blocks. The rest of the sky is never looked at.
        self._raised = np.empty(0, np.int64)
        self._stale = planet.changes.watch()
        self._note_raised(planet.store.edited_keys())

    def solve(self, keys: Keys) -> Field:
        """Light that is right in these chunks and in the blocks next to them, until the next call."""
        region = self._in_reach(keys)
        if FIRST_SLOT + len(region) > len(self._field.links):
            self._make_room(len(region) * 3 // 2)
        field = self._field._replace(keys=region)
        link_chunks(self._layout, region, field.links)
        for stop in range(len(region), 0, -_CHUNKS_PER_LOCK):
            chunks = max(stop - _CHUNKS_PER_LOCK, 0), stop
            self._store.run(partial(self._seed, field, chunks), patient=self._patient)
        flags = int(np.bitwise_or.reduce(self._marks.flags[: FIRST_SLOT + len(region)]))
        self._spread(field, flags, SHORT, 1)
        self.colors = _NO_COLORS
        if flags & HAS_COLOR:
            red_green, blue_plain = np.zeros((2, (FIRST_SLOT + len(region)) * CHUNK_VOLUME), np.uint16)
            self.colors = red_green, blue_plain
            colors.seed_colors(field, self._marks, self._optics, self.colors)
            for pairs in self.colors:
                self._spread(field._replace(light=pairs), flags, GLOWING, colors.STEP)
        return field

    def fetch_around(self, keys: Keys) -> None:
        """Has the store get all the chunks in reach at once, so that no slower kernel runs twice for them."""
        region = self._in_reach(keys)
        self._store.run(lambda table: reach.ask_for(self._layout, table, region), patient=self._patient)

    def affected_by(self, stale: Keys) -> Keys:
        """The chunks in or next to which light may have changed with an edit of some sorted ones."""
        shafts = np.empty(CHUNK_COLUMNS, np.bool_)

        def find(found: Keys) -> int:
            return self._store.run(
                lambda table: reach.find_beneath(
                    self._layout, table, self._optics.first_opaque, stale, shafts, found
                ),
                patient=self._patient,
            )

        return self._in_reach(np.concatenate([stale, sorted_unique(collect(find, 8 * len(stale)))]))

    def _make_room(self, chunks: int) -> None:
        self._field = new_field(chunks)
        self._marks, self._aside = new_marks(len(self._field.links)), walls.new_aside(len(self._field.light))

    def _spread(self, field: Field, flags: int, least_start: int, step: int) -> None:
        count = flags & HAS_WALLS and walls.set_aside(field, self._marks, self._optics.walls, self._aside)
        spread_light(field, least_start, step)
        if count:
            walls.spread_through_shapes(field, self._aside, count, step)

    def _in_reach(self, keys: Keys) -> Keys:
        return sorted_unique(collect(partial(reach.find_in_reach, self._layout, keys), 32 * len(keys)))

    def _seed(self, field: Field, chunks: tuple[int, int], table: ChunkTable) -> None:
        if self._stale:
            self._note_raised(self._stale.take())
        seed_chunks(self._layout, table, self._optics, self._raised, (field, self._marks), chunks)

    def _note_raised(self, keys: Keys) -> None:
        raised = keys[self._grid.chunk_floors(keys) >= self._terrain_top]
        if len(raised):
            self._raised = sorted_unique(np.concatenate([self._raised, raised]))
