"""What every running game's save does: it holds the file, and writes it one save at a time."""

import sqlite3
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Self

from blocky_planet.errors import BlockyPlanetError
from blocky_planet.saves import documents, files
from blocky_planet.saves.documents import State
from blocky_planet.saves.writing import Source, Writer
from blocky_planet.workers import worker_pool


@contextmanager
def opening(path: Path) -> Iterator[files.Hold]:
    """Takes the hold while the file is read, and keeps it unless that fails."""
    with files.explained("open", path), ExitStack() as on_failure:
        files.exists(path)
        hold = files.Hold(path)
        on_failure.callback(hold.release)
        # A read-only folder or a full disk must not stop play. Each save tries again, and says why not.
        with suppress(OSError):
            _take_hold(path, hold)
        yield hold
        if hold and files.exists(path):
            with suppress(OSError, sqlite3.Error):
                files.roll_back(path)
        on_failure.pop_all()


class HeldFile(ABC):
    def __init__(self, path: Path, hold: files.Hold, writer: Writer) -> None:
        self.path = path
        self.is_new = writer.saved is None
        self._newest_state = writer.saved.state if writer.saved else "{}"
        self.state: State = documents.parse(self._newest_state, "state", dict)
        self._hold = hold
        self._writer = writer
        self._writing = threading.Lock()
        self._worker = worker_pool("blocky-planet-save")
        self._closed = False

    @abstractmethod
    def _gather(self) -> Sequence[Source]:
        """The planets of the save that is about to be written."""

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
            _take_hold(self.path, self._hold)
            self._writer.write(self._gather(), state)
            self.state = documents.parse(state, "state", dict)

    def _check_open(self) -> None:
        if self._closed:
            raise BlockyPlanetError("it has been closed")


def _take_hold(path: Path, hold: files.Hold) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    hold.take()
