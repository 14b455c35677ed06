"""What every running game's save does: it holds the file, and writes it one save at a time."""

import sqlite3
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from blocky_planet.blocks import BlockType
from blocky_planet.collapse import finish_saved_falls
from blocky_planet.errors import BlockyPlanetError
from blocky_planet.planet import Planet
from blocky_planet.save_format import documents, files
from blocky_planet.save_format.documents import State
from blocky_planet.save_format.loading import Restored, check_terrain_kind
from blocky_planet.save_format.reading import Contents
from blocky_planet.save_format.writing import Writer
from blocky_planet.saves import copies
from blocky_planet.saves.staging import ChunkStaging
from blocky_planet.settings import PlanetSettings
from blocky_planet.terrain import TerrainSource
from blocky_planet.util.scheduler import Priority, TaskQueue


class SaveSession:
    """A save's planets, and their file, which it holds against other games until `close`.

    Attributes:
        path: The file, with links followed.
        is_new: Whether there was no file to load. The first save makes it.
        state: The player's state as last saved; empty if there is none.
        backup: The copy of the file that was made because its terrain has changed, or None.
    """

    def __init__(self, path: files.PathLike, *, is_blank: bool = False) -> None:
        """Checks the whole file, if there is one, and makes no planet. A blank one is for `save_as`."""
        self.path = files.real_path(path)
        self._lock = files.SaveLock(self.path)
        self._is_blank = is_blank
        self.staging, self._writer = ChunkStaging(), Writer(self.path)
        if not is_blank:
            with self._opening():
                self.staging, self._writer = _read(self.path)
        self.is_new = self._writer.saved is None
        self._newest_state = self._writer.saved.state if self._writer.saved else "{}"
        self.state: State = documents.parse(self._newest_state, "state", dict)
        self.backup: Path | None = None
        self._changes_backed_up = 0
        self._tasks = TaskQueue("save", Priority.SAVING)
        self._closed = False

    def load(self, name: str, blocks: Iterable[BlockType], terrain: TerrainSource | None) -> Restored[Planet]:
        """Makes a stored planet for the addon, and backs the file up if the terrain has changed."""
        restored = self.staging.load(name, blocks, terrain)
        if restored.terrain_changed and self._lock:
            # A full disk must not stop play. Each save tries again first, and says why not.
            with self.staging.turn, suppress(OSError, BlockyPlanetError):
                self._back_up()
        return restored

    def is_written(self, name: str) -> bool:
        """Tells the addon whether a save has put the planet of that name on the disk."""
        saved, staged = self._writer.saved, self.staging.planets[name]
        return saved is not None and any(entry.id == staged.entry.id for entry in saved.planets)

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
        return self._tasks.submit(self._write)

    def save_as(self, path: files.PathLike, state: State) -> None:
        """Saves to another file, which takes this one's place from now on. It replaces a sound save."""
        path = files.real_path(path)
        if path == self.path and not self._is_blank:
            self.save(state)
            return
        lock, writer = files.SaveLock(path), Writer(path)
        with self.staging.turn, files.explained("save", path), ExitStack() as on_failure:
            self._check_open()
            text = documents.state_text(state)
            files.exists(path)
            on_failure.callback(lock.release)
            _take(path, lock)
            if files.exists(path):
                with files.transaction(path) as database:
                    Contents(database).check_chunks()
            writer.write_whole(self.staging.gather(), text)
            on_failure.pop_all()
            self._lock.release()
            self.path, self._lock, self._writer, self._newest_state = path, lock, writer, text
            self.state = documents.parse(text, "state", dict)
            self._is_blank, self._changes_backed_up = False, len(self.staging.terrain_changed)

    def unlock(self) -> None:
        """Releases the file for the addon. A later save locks it again, unless the file has changed."""
        with self.staging.turn:
            self._lock.release()

    def note_deleted(self) -> None:
        """Records that the addon has deleted the file."""
        with self.staging.turn:
            self._writer, self.backup = Writer(self.path), None

    def close(self) -> None:
        """Waits for the saves that were asked for, and lets other games have the file. It does not save."""
        self._tasks.close()
        with self.staging.turn:
            self._closed = True
            self._lock.release()
            self.staging.abandon()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    @contextmanager
    def _opening(self) -> Iterator[None]:
        """Takes the lock while the file is read, and keeps it unless that fails."""
        with files.explained("open", self.path), ExitStack() as on_failure:
            files.exists(self.path)
            on_failure.callback(self._lock.release)
            # A read-only folder or a full disk must not stop play. Each save tries again, and says why not.
            with suppress(OSError):
                _take(self.path, self._lock)
            yield
            if self._lock and files.exists(self.path):
                with suppress(OSError, sqlite3.Error):
                    files.roll_back(self.path)
            on_failure.pop_all()

    def _claim(
        self,
        name: str,
        title: object,
        settings: PlanetSettings | None,
        blocks: Iterable[BlockType],
        terrain: TerrainSource | None,
    ) -> Planet:
        """Loads the planet of that name, or else starts one from `settings`. Warnings call it `title`."""
        if name not in self.staging.planets:
            self.staging.add(name, planet := Planet(settings, blocks=blocks, terrain=terrain))
            return planet
        check_terrain_kind(self.staging.planets[name].entry, terrain)
        restored = self.load(name, blocks, terrain)
        restored.warn(title, stacklevel=3)
        finish_saved_falls(restored.planet)
        return restored.planet

    def _request(self, state: State) -> None:
        with files.explained("save", self.path):
            self._check_open()
            self._newest_state = documents.state_text(state)

    def _write(self) -> None:
        with self.staging.turn, files.explained("save", self.path):
            self._check_open()
            # Always the newest, so that a save that waited its turn cannot bring back an older state.
            state = self._newest_state
            _take(self.path, self._lock)
            self._back_up()
            self._writer.write(self.staging.gather(), state)
            self.state = documents.parse(state, "state", dict)

    def _back_up(self) -> None:
        changes = len(self.staging.terrain_changed)
        if changes > self._changes_backed_up and files.exists(self.path):
            self.backup = copies.back_up(self.path)
        self._changes_backed_up = changes

    def _check_open(self) -> None:
        if self._closed:
            raise BlockyPlanetError("it has been closed")


def _read(path: Path) -> tuple[ChunkStaging, Writer]:
    if not files.exists(path):
        return ChunkStaging(), Writer(path)
    with files.transaction(path) as database:
        contents = Contents(database)
        staging = ChunkStaging(contents)
    checksums = {staged.entry.id: staged.checksums() for staged in staging.planets.values()}
    return staging, Writer(path, contents.summary, checksums)


def _take(path: Path, lock: files.SaveLock) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    lock.take()
