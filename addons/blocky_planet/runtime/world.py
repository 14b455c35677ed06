"""A planet node's blocks, with what keeps and changes them. It outlasts the node's stays in the tree."""

import tempfile
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache, cached_property
from pathlib import Path
from typing import Any, NamedTuple

from addons.blocky_planet import smoke
from addons.blocky_planet.resources.block_type import BlockType, for_the_core
from addons.blocky_planet.runtime.brushwork import Brushwork
from addons.blocky_planet.runtime.first_run import load_kernels
from addons.blocky_planet.runtime.state import to_json
from addons.blocky_planet.runtime.textures import BlockTextures
from blocky_planet import BlockyPlanetError, Planet, PlanetSettings
from blocky_planet.saves import SaveFile
from blocky_planet.terrain import TerrainFunction
from blocky_planet.world.background import BackgroundEdits
from blocky_planet.world.changes import StaleChunks
from blocky_planet.world.peeking import Peeker
from blocky_planet.world.water import WaterFlow
from godot import Dictionary, ProjectSettings, Script, import_script

_WATER_TICK_SECONDS = 1 / 8


@cache
def _scratch_folder() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="blocky-planet-", ignore_cleanup_errors=True)


def file_of(save_path: str) -> str:
    path = ProjectSettings.globalize_path(save_path)
    # The smoke test digs and builds, and must not do that in the player's world.
    return str(Path(_scratch_folder().name, f"{hash(path):x}.planet")) if smoke.is_requested() else path


def _terrain_function(script: Script | None) -> TerrainFunction | None:
    if script is None:
        return None
    path = script.resource_path
    function = getattr(import_script(path), "terrain", None) if path.endswith(".py") else None
    if not callable(function):
        raise BlockyPlanetError(f"terrain_script must be a .py file with a function `terrain`, unlike {path}")
    return function  # type: ignore[no-any-return]


class Kept(NamedTuple):
    """A planet that its system's save keeps, until `release`."""

    planet: Planet
    state: dict[str, Any]
    is_from_save: bool
    release: Callable[[], None]


Keeper = Callable[[PlanetSettings, dict[str, Any]], Kept | None]


class World:
    def __init__(
        self,
        settings: PlanetSettings,
        custom_blocks: Sequence[BlockType | None],
        terrain_script: Script | None,
        save_path: str,
        keeper: Keeper | None = None,
    ) -> None:
        """If the save cannot be opened, `save_error` says why, and the planet is a new one, never saved."""
        load_kernels()
        described = [for_the_core(block) for block in custom_blocks if block is not None]
        self._contents: dict[str, Any] = {
            "blocks": [block for block, _ in described],
            "terrain": _terrain_function(terrain_script),
        }
        self.planet = Planet(settings, **self._contents)
        self.save_error = ""
        self._file: SaveFile | None = None
        self.state: dict[str, Any] = {}
        self.is_from_save = False
        self._kept: Kept | None = None
        if keeper:
            self._claim(keeper)
        elif save_path:
            self._open(file_of(save_path))
        self._images = {name: texture for _, textures in described for name, texture in textures.items()}
        self._water = WaterFlow(self.planet)
        self._seconds_since_flow = 0.0
        self._water_tick: Future[int] | None = None
        self._background: BackgroundEdits | None = None
        self._edits: list[Future[int]] = []
        self._autosave: Future[None] | None = None
        self._saved_state: dict[str, Any] | None = None
        self._unsaved: StaleChunks | None = None

    def _open(self, path: str) -> None:
        try:
            self._file = SaveFile.open(path, self.planet.settings, **self._contents)
        except BlockyPlanetError as error:
            self.save_error = str(error)
        else:
            self.planet, self.state = self._file.planet, dict(self._file.state)
            self.is_from_save = not self._file.is_new

    def _claim(self, keeper: Keeper) -> None:
        try:
            self._kept = keeper(self.planet.settings, self._contents)
        except BlockyPlanetError as error:
            self.save_error = str(error)
        if self._kept:
            self.planet, self.state, self.is_from_save, _ = self._kept

    @cached_property
    def textures(self) -> BlockTextures:
        return BlockTextures(self.planet.library, self._images)

    @cached_property
    def peeker(self) -> Peeker:
        return Peeker(self.planet)

    @cached_property
    def brushwork(self) -> Brushwork:
        """For the editor, which lays the brush's edits again and again."""
        return Brushwork(self.planet)

    @property
    def can_save(self) -> bool:
        return self._file is not None

    @property
    def is_editing(self) -> bool:
        return bool(self._edits)

    def edit_in_background(self, method: str, *arguments: Any) -> None:
        self._edits.append(getattr(self._worker(), method)(*arguments))

    def in_background(self, work: Callable[[], Any]) -> Future[Any]:
        return self._worker().submit(work)

    def _worker(self) -> BackgroundEdits:
        self._background = self._background or BackgroundEdits(self.planet)
        return self._background

    def collect_edits(self, *, wait: bool = False) -> int:
        """How many blocks the background edits that ended since the last call have changed."""
        changed = 0
        while self._edits and (wait or self._edits[0].done()):
            changed += self._edits.pop(0).result()
        return changed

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

    def save(self, state: dict[str, Any]) -> None:
        if self._file is None:
            raise BlockyPlanetError(self.save_error or "set save_path before saving")
        self.collect_edits(wait=True)
        self._saved_state, self._unsaved = None, self.planet.changes.watch()
        self._file.save(state)
        self._saved_state = state

    def is_saved(self, state: Dictionary) -> bool:
        """Whether the last `save` was of this state, and nothing has been edited since."""
        try:
            return to_json(state) == self._saved_state and not (self._unsaved or self._edits)
        except BlockyPlanetError:
            return False  # The save will report it.

    def begin_autosave(self, state: dict[str, Any]) -> None:
        if self._file and not self._autosave:
            self._saved_state = self._unsaved = None
            self._autosave = self._file.save_in_background(state)

    def collect_autosave(self) -> bool:
        """Whether an autosave has just ended well. One that failed raises its error here."""
        if not (self._autosave and self._autosave.done()):
            return False
        ended, self._autosave = self._autosave, None
        ended.result()
        return True

    def stop_workers(self) -> None:
        self.collect_edits(wait=True)
        if self._background:
            self._background.close()
            self._background = None
        self.planet.store.wait_for_paging()

    def close(self) -> None:
        if self._file:
            self._file.close()
            self._file = None
        self.stop_workers()
        if kept := self._kept:
            self._kept = None
            kept.release()
