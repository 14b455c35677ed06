"""The scenes that blocks bring with them. They come and go with their chunks."""

import time
from collections.abc import Mapping
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.planet.block import transform_of
from blocky_planet import Planet
from blocky_planet.grid.cells import Cell
from blocky_planet.save_format.chunk_rows import place_of, size_at
from blocky_planet.streaming import ChunkStreamer
from blocky_planet.streaming.view import is_among
from blocky_planet.util.arrays import Ints, Keys
from blocky_planet.world.editing.events import places_of
from godot import Engine, Node3D, PackedScene

_SECONDS_BETWEEN_LOOKS = 0.1
_CHUNKS_AT_ONCE = 16
_CHANGED = "_block_state_changed"


class BlockScenes:
    """Keeps one instance for each loaded block whose type has a scene."""

    def __init__(
        self,
        node: Any,
        planet: Planet,
        scenes: Mapping[str, PackedScene],
        streamer: ChunkStreamer,
        parent: Node3D,
    ) -> None:
        self._node, self._planet, self._scenes, self._streamer, self._parent = (
            node,
            planet,
            scenes,
            streamer,
            parent,
        )
        self._has_scene = planet.library.per_id(
            lambda it: it.type.name in scenes and it.state.get("part") != "upper", np.bool_
        )
        self._stale = planet.changes.watch()
        self._loaded: Keys = np.empty(0, np.int64)
        self._look_at = 0.0
        # Dicts serve as queues. By chunk and index: the instances with their ids, and the ids that lack one.
        self._unread: dict[int, None] = {}
        self._made: dict[int, dict[int, tuple[int, Node3D]]] = {}
        self._waiting: dict[int, dict[int, int]] = {}

    def update(self, budget_seconds: float) -> None:
        now = time.perf_counter()
        if self._stale or now >= self._look_at:
            self._look_at = now + _SECONDS_BETWEEN_LOOKS
            self._follow_streamer()
        while self._waiting or self._unread:
            if self._waiting:
                key = next(reversed(self._waiting))
                self._make(key, next(iter(self._waiting[key])))
            else:
                self._read(
                    [self._unread.popitem()[0] for _ in range(min(_CHUNKS_AT_ONCE, len(self._unread)))]
                )
            if time.perf_counter() - now >= budget_seconds:
                return

    def scene_at(self, cell: Cell) -> Node3D | None:
        """It is made now if its chunk is loaded, so a script can use it straight after setting the block."""
        key, index = self._planet.spot_of(cell)
        self._follow_streamer()
        if key in self._loaded:
            self._read([key])
            if index in self._waiting.get(key, ()):
                self._make(key, index)
        return self._made.get(key, {}).get(index, (0, None))[1] or None

    def _follow_streamer(self) -> None:
        loaded = self._streamer.loaded_keys()
        if not np.array_equal(loaded, self._loaded):
            for key in self._loaded[~is_among(self._loaded, loaded)].tolist():
                self._unread.pop(key, None)
                self._replace(key, {})
            # At the front, since the queue is taken from its end and edits matter more.
            self._unread = dict.fromkeys(loaded[~is_among(loaded, self._loaded)].tolist()) | self._unread
            self._loaded = loaded
        if self._stale:
            stale = self._stale.take()
            self._unread.update(dict.fromkeys(stale[is_among(stale, self._loaded)].tolist()))

    def _read(self, keys: list[int]) -> None:
        array = np.array(keys, np.int64)
        blocks = self._planet.store.read(array)
        has_scene = self._has_scene[blocks]
        for row, key in enumerate(keys):
            if has_scene[row].any() or key in self._made or key in self._waiting:
                indices = self._inside_shell(key, np.flatnonzero(has_scene[row]))
                self._replace(key, dict(zip(indices.tolist(), blocks[row, indices].tolist(), strict=True)))

    def _inside_shell(self, key: int, indices: Ints) -> Ints:
        """Where a shell ends inside a chunk, the blocks beyond mean nothing."""
        size_x, size_y, size_z = size_at(self._planet.grid, place_of(key))
        inside: Ints = indices[
            (indices >> 8 < size_x) & (indices & 15 < size_y) & (indices >> 4 & 15 < size_z)
        ]
        return inside

    def _replace(self, key: int, wanted: dict[int, int]) -> None:
        """`wanted` is the id of each block in the chunk that has a scene."""
        kinds, made, changed = self._planet.library.kinds, self._made.pop(key, {}), []
        for index, (old, instance) in [*made.items()]:
            new = wanted.pop(index, 0)
            if kinds[new] != kinds[old]:
                del made[index]
                if instance:
                    instance.queue_free()
            elif new != old:
                made[index] = new, instance
                changed.append((index, new, instance))
        self._waiting.pop(key, None)
        if made:
            self._made[key] = made
        if wanted:
            self._waiting[key] = wanted
        for index, block, instance in changed:
            if instance:
                instance.transform = transform_of(self._planet, self._cell(key, index), block)
                if instance.has_method(_CHANGED) and not Engine.is_editor_hint():
                    instance.call(_CHANGED, self._node.get_block_state(instance.global_position))

    def _make(self, key: int, index: int) -> None:
        block = self._waiting[key].pop(index)
        if not self._waiting[key]:
            del self._waiting[key]
        instance: Any = self._scenes[self._planet.library.plain_name(block)].instantiate()
        instance.transform = transform_of(self._planet, self._cell(key, index), block)
        instance.set_meta("planet", self._node)
        self._made.setdefault(key, {})[index] = block, instance
        self._parent.add_child(instance)

    def _cell(self, key: int, index: int) -> Cell:
        return tuple(places_of(self._planet.grid.layout, np.array([key]), np.array([index]))[0][0].tolist())
