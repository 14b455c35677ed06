"""The parts of a game that are made once, and kept in the user's cache."""

import hashlib
import shutil
from collections.abc import Callable
from pathlib import Path

from blocky_planet.cli.folders import cache_folder, exclusive


def stored_path(name: str) -> Path:
    return cache_folder() / "export" / name


def stored(name: str, make: Callable[[Path], None]) -> Path:
    """The folder that `make` fills. It gets this name only once it is whole."""
    folder = stored_path(name)
    if not folder.is_dir():
        with exclusive(stored_path(f"{name}.lock")):
            if not folder.is_dir():
                unfinished = stored_path(f"{name}.part")
                shutil.rmtree(unfinished, ignore_errors=True)
                unfinished.mkdir()
                try:
                    make(unfinished)
                    unfinished.rename(folder)
                finally:
                    shutil.rmtree(unfinished, ignore_errors=True)
    return folder


def digest(*recipes: str | Path) -> str:
    """Of these texts and files. Naming a part after the code that makes it renews it when that changes."""
    contents = (item.read_bytes() if isinstance(item, Path) else item.encode() for item in recipes)
    return hashlib.sha256(b"\0".join(contents)).hexdigest()[:12]
