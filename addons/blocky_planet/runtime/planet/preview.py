"""What a planet does in the editor. As in a game, it lays terrain, brush edits and then structures."""

import time
from contextlib import suppress
from typing import Any

from addons.blocky_planet.resources.block_type import BlockType
from addons.blocky_planet.resources.brush_edits import BrushEdits
from addons.blocky_planet.runtime.common.groups import PLANET_GROUP, STRUCTURE_GROUP
from addons.blocky_planet.runtime.common.warnings import watch_warnings
from addons.blocky_planet.runtime.planet.block_types import contents_of
from addons.blocky_planet.runtime.planet.data import PlanetData
from addons.blocky_planet.runtime.planet.globe import Globe
from addons.blocky_planet.runtime.planet.terrain_rules import entries_of
from blocky_planet import BlockyPlanetError
from godot import FileAccess, Node

# Blocks are drawn once the settings have been left alone for so long.
_SETTLE_SECONDS = 0.3
_LOOK_OVER_SECONDS = 0.3
_LEAST_BUDGET_MS = 8.0


class Preview:
    """Draws a planet in the editor, and keeps it in step with its settings, brush edits and structures."""

    def __init__(self, planet: Any) -> None:
        self._planet = planet
        self._globe: Globe | None = None
        self._globe_is_stale = True
        self._settled_at = self._look_over_at = 0.0
        self._laid: object = None
        self._is_laying = False
        self._sources: object = None

    def start_over(self) -> None:
        """Is called when the planet has dropped its data."""
        self._laid, self._globe_is_stale, self._look_over_at = None, True, 0.0
        self._sources = None
        self._settled_at = time.monotonic() + _SETTLE_SECONDS
        if self._globe:
            self._globe.stand_in_for(self._planet.radius)

    def lay_again(self) -> None:
        if not self._is_laying:
            self._laid = None

    def catch_up(self, world: PlanetData) -> None:
        """Brings the brush's blocks and the structures up to date."""
        planet, edits = self._planet, self._planet.brush_edits
        if self._sources is None:
            self._sources = self._read_sources()
        # A tuple compares by identity first, so the data is not read while it stays the same.
        wanted = (edits, edits.format, edits.data) if isinstance(edits, BrushEdits) else (edits,)
        if self._is_laying or self._laid == wanted or not planet.is_inside_tree():
            return
        self._laid, self._is_laying, self._look_over_at = wanted, True, 0.0
        try:
            world.brush_loader.lay(edits)
            _place_structures(planet)
            world.planet.editor.history.clear()
        finally:
            self._is_laying = False
        planet.runtime.announce_changes()

    def update(self) -> None:
        planet, now = self._planet, time.monotonic()
        if now >= self._look_over_at:
            self._look_over()
            self._look_over_at = now + _LOOK_OVER_SECONDS
        watch_warnings(planet)
        if not planet.runtime.can_preview():
            self._drop_globe()
        elif now >= self._settled_at and planet.is_visible_in_tree():
            try:
                self._draw()
            except Exception as error:
                # The designer's own terrain code can raise anything, also on a worker. It becomes a warning.
                planet.runtime.close_view()
                planet.runtime.failure = error

    def _draw(self) -> None:
        planet = self._planet
        world, view = planet.runtime.data(), planet.runtime.view()
        if self._globe is None or self._globe_is_stale:
            self._drop_globe()
            self._globe, self._globe_is_stale = Globe(world.planet, planet.runtime.placed_holder()), False
        if not view.watch_from(None):
            return
        budget = max(planet.frame_budget_ms, _LEAST_BUDGET_MS) / 1000
        view.meshes.update(budget)
        view.update_scenes(budget)
        view.draw_far_terrain(planet.far_terrain, budget)
        planet.runtime.draw_scatters(world, view)
        if view.far is None or view.far.has_begun or view.far.is_settled():
            self._globe.hide()

    def _drop_globe(self) -> None:
        if self._globe:
            self._globe.close()
            self._globe = None

    def _look_over(self) -> None:
        """Polls for the changes that no signal announces."""
        planet, sources = self._planet, self._read_sources()
        if self._sources is not None and sources != self._sources:
            planet.runtime.start_over()
        self._sources = sources

    def _read_sources(self) -> object:
        script = self._planet.terrain_script
        path = script.resource_path if script else ""
        blocks = [block for block in self._planet.custom_blocks if isinstance(block, BlockType)]
        return (
            bytes(FileAccess.get_file_as_bytes(path)) if path and FileAccess.file_exists(path) else b"",
            [*map(contents_of, blocks)],
            list(entries_of(self._planet)),
        )


def _place_structures(parent: Node) -> None:
    """Builds the structures in the order that a game does. One that fails shows its own warning."""
    for node in parent.get_children():
        if node.is_in_group(PLANET_GROUP):
            continue
        _place_structures(node)
        if node.is_in_group(STRUCTURE_GROUP):
            with suppress(BlockyPlanetError):
                node.place()
