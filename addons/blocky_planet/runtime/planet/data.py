"""A planet node's blocks, with what changes them. It outlasts the node's stays in the tree."""

from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, wait
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any

from addons.blocky_planet.runtime.common.kernel_loading import load_kernels
from addons.blocky_planet.runtime.planet.block_types import for_the_core
from addons.blocky_planet.runtime.planet.brush_loader import BrushLoader
from addons.blocky_planet.runtime.planet.rendering.textures import BlockTextures
from addons.blocky_planet.runtime.planet.terrain_rules import rules_of
from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from blocky_planet.brush.level_layers import LevelLayers
from blocky_planet.collapse import Collapse, finish_saved_falls
from blocky_planet.terrain import absent_biomes
from blocky_planet.world.background import BackgroundEdits
from blocky_planet.world.editing.events import BlockEdit
from blocky_planet.world.storage.block_cache import BlockCache
from blocky_planet.world.water import WaterFlow
from godot import Dictionary

if TYPE_CHECKING:
    from addons.blocky_planet.runtime.saves.lease import SaveLease

_WATER_TICK_SECONDS = 1 / 8


class PlanetContent:
    """The blocks and the terrain that a game defines for a planet. No save holds them."""

    def __init__(self, node: Any) -> None:
        load_kernels()
        described = [for_the_core(block) for block in node.custom_blocks if block is not None]
        self.blocks = [block for block, _ in described]
        self.scenes = {block.name: block.scene for block in node.custom_blocks if block and block.scene}
        self.images = {name: texture for _, textures in described for name, texture in textures.items()}
        self.terrain = rules_of(node)

    def make(self, settings: PlanetSettings) -> Planet:
        return Planet(settings, blocks=self.blocks, terrain=self.terrain)


class PlanetData:
    """A planet node's blocks and state, and the workers that change them.

    Attributes:
        changes: The chunks that have changed since the node last emitted blocks_changed.
        edits: Those that have ended since it last emitted blocks_edited, if they are kept.
        collapse: What is falling on it, once the node's collapse has been on.
        state: The node's saved_state.
        lease: Its place in a save, if it has one.
        is_fresh: Whether the node has yet to lay its brush edits on it.
        is_outdated: Whether the node's content has changed since it was made.
        is_of_another_save: Whether the node has moved on to another slot, which must not get this world.
    """

    def __init__(self, planet: Planet, content: PlanetContent, layers: bytes | None = None) -> None:
        """`layers` are those of the edits that the planet has already."""
        self.planet = planet
        self.changes = planet.changes.watch()
        self.edits: deque[BlockEdit] = deque()
        self._keeps_edits = False
        self.layers = LevelLayers(planet, layers, partial(content.make, planet.settings))
        self.collapse: Collapse | None = None
        self.state = Dictionary()
        self.lease: SaveLease | None = None
        self.is_from_save = self.terrain_changed = self.is_outdated = self.is_of_another_save = False
        self.is_fresh = True
        self._came_edited = layers is not None
        self._saved_edit_count = 0
        self._images, self.scenes = content.images, content.scenes
        self._water = WaterFlow(self.planet)
        self._seconds_since_flow = 0.0
        self._water_tick: Future[int] | None = None
        self._background: BackgroundEdits | None = None
        self._under_way: list[Future[int]] = []

    @cached_property
    def textures(self) -> BlockTextures:
        return BlockTextures(self.planet.library, self._images)

    @cached_property
    def absent_biomes(self) -> list[str]:
        try:
            return absent_biomes(self.planet.terrain)
        except BlockyPlanetError:  # Drawing the planet brings a faulty terrain function to light.
            return []

    @cached_property
    def block_cache(self) -> BlockCache:
        return BlockCache(self.planet)

    @cached_property
    def brush_loader(self) -> BrushLoader:
        """Only the editor keeps this, since it lays the brush's edits again and again."""
        return BrushLoader(self.planet)

    @property
    def is_untouched(self) -> bool:
        """Whether the planet has nothing but its terrain and the blocks that the scene lays on it."""
        return not (self._came_edited or self.planet.editor.edit_count or self._under_way)

    @property
    def has_unsaved_edits(self) -> bool:
        is_busy = not all(edit.done() for edit in self._under_way)
        return is_busy or self.planet.editor.edit_count != self._saved_edit_count

    def keep_edits(self, keeps: bool) -> None:
        if keeps != self._keeps_edits:
            self._keeps_edits, changes = keeps, self.planet.changes
            (changes.listen if keeps else changes.unlisten)(self.edits.append)

    def set_collapse(self, is_on: bool) -> None:
        if self.collapse:
            self.collapse.is_on = is_on
        elif is_on:
            self.collapse = Collapse(self.planet)
        elif self.is_fresh:
            finish_saved_falls(self.planet)

    def note_saved(self, edit_count: int | None = None) -> None:
        """Marks the first `edit_count` edits as saved, or by default all edits so far."""
        if edit_count is None:
            self.wait_for_edits()
        self._saved_edit_count = self.planet.editor.edit_count if edit_count is None else edit_count

    def note_unsaved(self) -> None:
        self._saved_edit_count = -1

    @property
    def is_editing(self) -> bool:
        return bool(self._under_way)

    def edit_in_background(self, method: str, *arguments: Any) -> None:
        self._under_way.append(getattr(self._worker(), method)(*arguments))

    def in_background(self, work: Callable[[], Any]) -> Future[Any]:
        return self._worker().submit(work)

    def _worker(self) -> BackgroundEdits:
        self._background = self._background or BackgroundEdits(self.planet)
        return self._background

    def collect_edits(self, *, wait: bool = False) -> None:
        """Forgets the background edits that have ended, and raises the error of any that failed."""
        while self._under_way and (wait or self._under_way[0].done()):
            self._under_way.pop(0).result()

    def flow(self, seconds: float) -> None:
        self._seconds_since_flow += seconds
        if self._seconds_since_flow >= _WATER_TICK_SECONDS:
            self._seconds_since_flow %= _WATER_TICK_SECONDS
            if self._water_tick and not self._water_tick.done():
                return
            if last := self._water_tick:
                self._water_tick = None
                last.result()
            # On the worker, since water that runs into a new place has its terrain generated.
            if not self._water.is_settled:
                self._water_tick = self._worker().submit(self._water.tick)

    def wait_for_edits(self) -> None:
        """Waits for the background edits, and leaves their results for `collect_edits`."""
        wait(self._under_way)

    def stop_workers(self) -> None:
        self.collect_edits(wait=True)
        if self._background:
            self._background.close()
            self._background = None
        self.planet.store.wait_for_paging()
