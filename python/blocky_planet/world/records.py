"""Small texts that are kept, and saved, with a chunk: blocks' data, and what features must remember there."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.util.arrays import Keys
from blocky_planet.world.changes import ChangeFeed
from blocky_planet.world.storage.store import ChunkStore

MAX_DATA_BYTES = 64 << 10
MAX_CHUNK_BYTES = 8 << 20
_MOST_NESTING = 64
_BLOCK = "block:"

Spot = tuple[int, int]
"""A chunk's key, and a block's index in it."""
BlockData = dict[Spot, str | None]
Records = dict[tuple[int, str], str | None]
"""By key and label. None stands for no record."""


class ChunkRecords:
    """Texts by chunk and label. They stay in memory. Any thread may call.

    They share the store's lock, so that a save has all or none of what was done while that was held.
    """

    def __init__(self, store: ChunkStore, changes: ChangeFeed) -> None:
        self.change_count = 0
        self._store, self._changes = store, changes
        self._by_chunk: dict[int, dict[str, str]] = {}

    def __bool__(self) -> bool:
        return bool(self._by_chunk)

    def get(self, key: int, label: str) -> str | None:
        return self._by_chunk.get(key, {}).get(label)

    def of_chunk(self, key: int) -> dict[str, str]:
        with self._store.lock:
            return dict(self._by_chunk.get(key, ()))

    def with_prefix(self, prefix: str) -> dict[tuple[int, str], str]:
        """By key and label. It looks through every record of the planet."""
        with self._store.lock:
            return {
                (key, label): text
                for key, texts in self._by_chunk.items()
                for label, text in texts.items()
                if label.startswith(prefix)
            }

    def set(self, key: int, label: str, text: str | None) -> None:
        """None removes the record."""
        self.update(key, {label: text})

    def update(self, key: int, changes: Mapping[str, str | None]) -> None:
        store, keys = self._store, np.array([key], np.int64)
        with store.lock:
            old = self._by_chunk.get(key, {})
            new = {label: text for label, text in {**old, **changes}.items() if text is not None}
            if new == old:
                return
            if sum(map(len, new.values())) > MAX_CHUNK_BYTES:
                raise BlockyPlanetError(
                    f"one chunk's blocks hold at most {MAX_CHUNK_BYTES >> 20} MiB of data"
                )
            # Only edited chunks are saved.
            if not len(store.edited_among(keys)):
                store.write(keys, store.read(keys))
            self.adopt(key, new)
            self.change_count += 1
            self._changes.publish_records(keys)

    def exchange(self, changes: Records) -> Records:
        """Makes all of the changes or none, and returns what the changed records were."""
        had: Records = {}
        with self._store.lock:
            try:
                for place, text in changes.items():
                    if (old := self.get(*place)) != text:
                        self.set(*place, text)
                        had[place] = old
            except BlockyPlanetError:
                self.exchange(dict(reversed(had.items())))
                raise
        return had

    def adopt(self, key: int, texts: dict[str, str]) -> None:
        """Takes those of a chunk that was loaded."""
        if texts:
            self._by_chunk[key] = texts
        else:
            self._by_chunk.pop(key, None)

    def data_at(self, spot: Spot) -> str | None:
        return self.get(spot[0], f"{_BLOCK}{spot[1]}")

    def data_in(self, keys: Keys) -> dict[Spot, str]:
        """The data of every block in some chunks that has any."""
        with self._store.lock:
            return {
                (key, int(label.removeprefix(_BLOCK))): text
                for key in (self._by_chunk.keys() & keys.tolist() if self._by_chunk else ())
                for label, text in self._by_chunk[key].items()
                if label.startswith(_BLOCK)
            }

    def put_data(self, data: Mapping[Spot, str | None]) -> None:
        by_chunk: dict[int, dict[str, str | None]] = {}
        for (key, index), text in data.items():
            by_chunk.setdefault(key, {})[f"{_BLOCK}{index}"] = text
        for key, changes in by_chunk.items():
            self.update(key, changes)


def is_label(label: str) -> bool:
    """Whether a label that was read from a file is safe to use."""
    index = label.removeprefix(_BLOCK)
    return index == label or (index.isascii() and index.isdigit() and len(index) < 5 and int(index) < 4096)


def data_text(data: Mapping[str, Any]) -> str | None:
    """A block's data as it is kept. Empty data is none."""
    if not isinstance(data, Mapping):
        raise BlockyPlanetError(f"a block's data must be a dict, not a {type(data).__name__}")
    level: list[Any] = [data]
    for _ in range(_MOST_NESTING):
        if any(
            isinstance(group, Mapping) and not all(isinstance(key, str) for key in group) for group in level
        ):
            raise BlockyPlanetError("the keys of a block's data must be strings")
        members = [it for group in level for it in (group.values() if isinstance(group, Mapping) else group)]
        level = [member for member in members if isinstance(member, Mapping | list | tuple)]
        if not level or len(members) > MAX_DATA_BYTES:
            break
    else:
        raise BlockyPlanetError(f"a block's data must be nested at most {_MOST_NESTING} deep")
    try:
        text = "" if level else json.dumps(dict(data), allow_nan=False, separators=(",", ":"))
    except (TypeError, ValueError) as error:
        raise BlockyPlanetError(f"a block's data must be fit for JSON: {error}") from None
    if not 0 < len(text) <= MAX_DATA_BYTES:
        raise BlockyPlanetError(f"a block's data must be at most {MAX_DATA_BYTES >> 10} KiB as JSON")
    return text if data else None


def data_of(text: str | None) -> dict[str, Any]:
    try:
        data = json.loads(text or "{}")
    except (ValueError, RecursionError):
        data = None
    if not isinstance(data, dict):
        raise BlockyPlanetError("this block's data is damaged: it is not a JSON object")
    return data
