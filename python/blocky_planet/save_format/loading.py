"""Makes a planet from what a save holds of it."""

import itertools
import warnings
from collections.abc import Iterable, Iterator
from typing import Generic, NamedTuple, TypeVar

from blocky_planet.blocks import BlockType, states
from blocky_planet.blocks.library import MAX_IDS
from blocky_planet.blocks.standard import STANDARD_BLOCKS
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.grid import Grid
from blocky_planet.save_format import documents, fingerprint
from blocky_planet.save_format.chunk_rows import ChunkRow, keys_of, records_of, split_names
from blocky_planet.save_format.schema import Entry
from blocky_planet.save_format.tracking import Tracker, entry_of
from blocky_planet.terrain import TerrainSource
from blocky_planet.world import World
from blocky_planet.world.storage.page_file import page_of

_World = TypeVar("_World", bound=World)
_CHUNKS_PER_BATCH = 256
# Stands for the default of a missing type's state, which a save leaves out.
_UNNAMED = "__default__"


class Stored(NamedTuple):
    """A planet as rows. `block_lists` is the `names` of each, which is needed before any chunk."""

    entry: Entry
    block_lists: Iterable[object]
    chunks: Iterable[ChunkRow]


class Restored(NamedTuple, Generic[_World]):
    """A loaded planet, with what has changed in the game since it was saved."""

    planet: _World
    missing_blocks: list[str]
    terrain_changed: bool

    def warn_of_missing_blocks(self, source: object, stacklevel: int) -> None:
        if self.missing_blocks:
            warnings.warn(
                f"{source} has blocks that this game does not define: {', '.join(self.missing_blocks)}. "
                "They are kept under their names, and drawn as a checkerboard.",
                stacklevel=stacklevel + 1,
            )

    def warn(self, source: object, stacklevel: int) -> None:
        self.warn_of_missing_blocks(source, stacklevel + 1)
        if self.terrain_changed:
            warnings.warn(
                f"{source} was saved with different terrain. Its edited chunks are as they were, and the "
                "rest has the new terrain.",
                stacklevel=stacklevel + 1,
            )


def check_terrain_kind(entry: Entry, terrain: TerrainSource | None) -> None:
    """Refuses terrain that is missing or not needed, which in Python is likely a mistake."""
    fingerprint.check_kind(_fingerprint_of(entry), terrain)


def snapshot(planet: World) -> Stored:
    """A planet's edits, packed in memory. It can be restored any number of times."""
    entry = entry_of(planet)
    rows = [row for batch in Tracker(planet, entry).rows(whole=True) for row in batch]
    rows = list({row.place: row for row in rows}.values())
    return Stored(entry, {row.names for row in rows}, rows)


def restore(
    kind: type[_World], stored: Stored, blocks: Iterable[BlockType], terrain: TerrainSource | None
) -> Restored[_World]:
    """Makes a planet of the class `kind`, with the stored edits."""
    types = list(blocks)
    known = {"air", *STANDARD_BLOCKS.types, *(it.name for it in types if isinstance(it, BlockType))}
    placeholders = _placeholders(
        it for it in _block_names(stored.block_lists) if states.plain_name(it) not in known
    )
    types, missing = types + placeholders, [block.name for block in placeholders]
    planet = kind(documents.parse_settings(stored.entry.settings), blocks=types, terrain=terrain)
    terrain_changed = not fingerprint.is_same_terrain(_fingerprint_of(stored.entry), planet)
    _adopt(planet, iter(stored.chunks))
    return Restored(planet, missing, terrain_changed)


def _fingerprint_of(entry: Entry) -> fingerprint.Fingerprint:
    return fingerprint.parse_fingerprint(entry.terrain, Grid(documents.parse_settings(entry.settings)))


def _block_names(block_lists: Iterable[object]) -> set[str]:
    found: set[str] = set()
    for names in block_lists:
        found.update(split_names(names))
        if len(found) > MAX_IDS:
            raise BlockyPlanetError(f"it has more than the {MAX_IDS} block types and states of a planet")
    return found


def _placeholders(full_names: Iterable[str]) -> list[BlockType]:
    """Types with all the states that these blocks have, so that the next save spells them alike."""
    found: dict[str, dict[str, set[str]]] = {}
    for name, state in map(states.parse, full_names):
        values = found.setdefault(name, {})
        for key, text in state.items():
            values.setdefault(key, set()).add(text)
    types = []
    for name, values in sorted(found.items()):
        colors = len(values.pop(states.COLOR, ()))
        listed = {key: states.FIXED_STATES.get(key, [_UNNAMED, *sorted(it)]) for key, it in values.items()}
        listed |= dict.fromkeys(states.SIDES if listed.keys() & states.SIDES else (), states.SWITCH)
        types.append(BlockType(name, side="missing", states=listed, colors=colors))
    return types


def _adopt(planet: World, chunks: Iterator[ChunkRow]) -> None:
    """Puts the packed chunks in the planet's page file, where they stay until they are needed.

    Reading the save itself on need would lose edits if it were deleted, replaced or saved over meanwhile.
    """
    while batch := list(itertools.islice(chunks, _CHUNKS_PER_BATCH)):
        keys = keys_of([row.place for row in batch])
        pages = [page_of([*map(planet.library.nearest_id, row.names.split())], row.packed) for row in batch]
        planet.store.adopt(keys, pages)
        for key, row in zip(keys.tolist(), batch, strict=True):
            planet.records.adopt(key, records_of(row))
        planet.editor.raise_top_over(keys[[row.names != "air" for row in batch]])
