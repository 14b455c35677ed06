"""Lets water flow where edits have disturbed it. docs/reference/editing.md gives the rules."""

from itertools import islice

import numpy as np

from blocky_planet.grid.chunks import CHUNK, CHUNK_VOLUME
from blocky_planet.util.arrays import Blocks, Ints, Keys
from blocky_planet.world import flow
from blocky_planet.world.soaking import Soak, rules_for, with_soak
from blocky_planet.world.world import World

# In each tick, so many chunks are searched for water, flow, and may have terrain generated round them.
_SCREENED, _FLOWING, _GENERATING = 256, 24, 2
# The longest row of shapes that water passes goes through no more chunks than this.
_CHUNKS_IN_A_ROW = 5


class WaterFlow:
    """Simulates the flowing water of one planet.

    Call `tick` a few times a second, from one thread at a time. The planet may be edited from any.

    `sea` says whether the planet has a sea that fills what is dug beside it. By default its terrain decides.
    """

    def __init__(self, planet: World, *, sea: bool | None = None) -> None:
        self._planet = planet
        self._rules = rules_for(planet, sea)
        self._around = np.zeros((CHUNK + 2,) * 3, np.int8)
        self._stale = planet.changes.watch()
        # Dicts serve as queues without repeats.
        self._woken: dict[int, None] = {}
        self._wet: dict[int, None] = {}
        self._lacking: dict[int, None] = {}
        # Nothing but blocks is saved, so flow may have been under way in any chunk that is edited already.
        self._unvisited = planet.store.edited_keys()

    @property
    def is_settled(self) -> bool:
        """Whether ticks do nothing until the next edit."""
        return not (self._stale or self._woken or self._wet or self._lacking or len(self._unvisited))

    def tick(self) -> int:
        """Moves water one block further, and returns how many blocks changed."""
        if self.is_settled:
            return 0
        self._wake()
        self._screen(_take(self._woken, _SCREENED))
        # Newest first: these can wait long after a load, and the player is looking at the latest edit.
        lacking = [self._lacking.popitem()[0] for _ in range(min(_GENERATING, len(self._lacking)))]
        keys = np.array(sorted({*_take(self._wet, _FLOWING), *lacking}), np.int64)
        return self._flow(keys) if len(keys) else 0

    def _wake(self) -> None:
        self._woken.update(dict.fromkeys(self._stale.take().tolist()))
        if len(self._unvisited) and len(self._woken) < _SCREENED:
            keys, self._unvisited = np.split(self._unvisited, [_SCREENED // 4])
            self._woken.update(dict.fromkeys(self._planet.grid.chunks_around(keys).tolist()))

    def _screen(self, woken: list[int]) -> None:
        keys = self._beyond_shapes(np.array(woken, np.int64))
        layout, states = self._planet.grid.layout, np.empty(len(keys), np.int64)
        self._planet.store.run(lambda table: flow.screen(layout, table, self._rules, keys, states))
        self._wet.update(dict.fromkeys(keys[states == flow.WET].tolist()))
        self._lacking.update(dict.fromkeys(keys[states == flow.UNKNOWN].tolist()))

    def _beyond_shapes(self, keys: Keys) -> Keys:
        """Adds the chunks that these reach through shapes, in which no block changes to wake the next."""
        grid, newest = self._planet.grid, keys
        for _ in range(_CHUNKS_IN_A_ROW):
            boxes = self._box_shapes(newest)
            if not (has_any := boxes[:, 3] >= 0).any():
                break
            newest = np.setdiff1d(grid.chunks_around(newest[has_any], boxes[has_any]), keys)
            keys = np.concatenate([keys, newest])
        return keys

    def _box_shapes(self, keys: Keys) -> Ints:
        layout, boxes = self._planet.grid.layout, np.empty((len(keys), 6), np.int64)
        self._planet.store.run(lambda table: flow.box_shapes(layout, table, self._rules, keys, boxes))
        return boxes

    def _flow(self, keys: Keys) -> int:
        planet = self._planet
        before, after = np.empty((2, len(keys), CHUNK_VOLUME), np.uint16)

        def work(soak: Soak) -> None:
            layout, room = planet.grid.layout, (self._around, soak)
            planet.store.run(lambda table: flow.flow(layout, table, self._rules, keys, room, (before, after)))

        with_soak(work, 2048)
        moved = (before != after).any(axis=1)
        if not moved.any():
            return 0

        def paint(_keys: Keys, blocks: Blocks) -> None:
            # An edit that has come in between wins, and wakes the chunk again.
            np.copyto(blocks, after[moved], where=blocks == before[moved])

        return planet.editor.apply_unrecorded(keys[moved], paint, "water")


def _take(queue: dict[int, None], count: int) -> list[int]:
    oldest = list(islice(queue, count))
    for key in oldest:
        del queue[key]
    return oldest
