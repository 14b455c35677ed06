"""The save of a running game."""

import sqlite3
import threading
from collections.abc import Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Self

from blocky_planet.blocks import BlockType
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.saves import documents, files, reading
from blocky_planet.saves.documents import State
from blocky_planet.saves.writing import Writer
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain import TerrainFunction
from blocky_planet.world import Planet


class SaveFile:
    """A planet and the file that keeps it, held against other games until `close`. Make one with `open`.

    Attributes:
        path: The file, with links followed.
        planet: The planet to play on.
        is_new: Whether there was no file to load. The first save makes it.
        state: The player's state as last saved; empty if there is none.
    """

    def __init__(self, path: Path, hold: files.Hold, planet: Planet, loaded: reading.Loaded | None) -> None:
        self.path = path
        self.planet = planet
        self.is_new = loaded is None
        self._newest_state = loaded.summary.state if loaded else "{}"
        self.state: State = documents.parse(self._newest_state, "state", dict)
        self._hold = hold
        self._writer = Writer(planet, path, loaded)
        self._writing = threading.Lock()
        self._worker = ThreadPoolExecutor(1, "blocky-planet-save")
        self._closed = False

    @classmethod
    def open(
        cls,
        path: files.PathLike,
        settings: PlanetSettings | None = None,
        *,
        blocks: Iterable[BlockType] = (),
        terrain: TerrainFunction | None = None,
    ) -> Self:
        """Loads the file, whose own settings then count, or else starts a new planet from `settings`."""
        path = files.real_path(path)
        with files.explained("open", path), ExitStack() as on_failure:
            files.exists(path)
            hold = files.Hold(path)
            on_failure.callback(hold.release)
            # A read-only folder or a full disk must not stop play. Each save tries again, and says why not.
            with suppress(OSError):
                _claim(path, hold)
            loaded = reading.load(path, blocks, terrain) if files.exists(path) else None
            planet = loaded.planet if loaded else Planet(settings, blocks=blocks, terrain=terrain)
            if hold and loaded:
                with suppress(OSError, sqlite3.Error):
                    files.roll_back(path)
            opened = cls(path, hold, planet, loaded)
            on_failure.pop_all()
        return opened

    def save(self, state: State) -> None:
        """Returns once the state, and every edit made before the call, is safe on the disk."""
        self._request(state)
        # On the caller's thread, since no worker can start while Python is shutting down.
        self._write()

    def save_in_background(self, state: State) -> Future[None]:
        """Copies the state and returns. Every failure is in the future, as a BlockyPlanetError."""
        try:
            self._request(state)
        except BlockyPlanetError as error:
            refused: Future[None] = Future()
            refused.set_exception(error)
            return refused
        return self._worker.submit(self._write)

    def close(self) -> None:
        """Waits for the saves that were asked for, and lets other games have the file. It does not save."""
        self._worker.shutdown()
        with self._writing:
            self._closed = True
            self._hold.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _request(self, state: State) -> None:
        with files.explained("save", self.path):
            self._check_open()
            self._newest_state = documents.state_text(state)

    def _write(self) -> None:
        with self._writing, files.explained("save", self.path):
            self._check_open()
            # Always the newest, so that a save that waited its turn cannot bring back an older state.
            state = self._newest_state
            _claim(self.path, self._hold)
            self._writer.write(state)
            self.state = documents.parse(state, "state", dict)

    def _check_open(self) -> None:
        if self._closed:
            raise BlockyPlanetError("it has been closed")


def _claim(path: Path, hold: files.Hold) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    hold.take()
