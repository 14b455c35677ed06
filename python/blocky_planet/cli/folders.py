"""Where the command line finds the checkout and keeps what it fetches."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
from filelock import FileLock, Timeout

from blocky_planet.cli.packaged import is_checkout, packaged_project
from blocky_planet.cli.progress import step
from blocky_planet.errors import BlockyPlanetError


def cache_folder() -> Path:
    """The user's cache, shared by all checkouts. It may not exist yet."""
    return platformdirs.user_cache_path("blocky-planet", appauthor=False).absolute()


def checkout_folder() -> Path:
    """The root of the checkout that this code runs from, which is also the demo's Godot project."""
    if not is_checkout():
        raise BlockyPlanetError(
            "This command needs a checkout of Blocky Planet: clone its repository, and use run.py there."
        )
    return packaged_project()


def demo_folder() -> Path:
    """The demo's Godot project. Godot writes into a project, so that of a wheel runs from a copy."""
    if is_checkout():
        return packaged_project()
    return platformdirs.user_data_path("blocky-planet", appauthor=False).absolute() / "demo"


@contextmanager
def exclusive(lock_file: Path) -> Iterator[None]:
    """Keeps other set-ups out. The system drops the lock if this process dies."""
    lock_file.parent.mkdir(parents=True, exist_ok=True)
    lock = FileLock(lock_file)
    try:
        lock.acquire(blocking=False)
    except Timeout:
        with step("Waiting for another set-up to finish"):
            lock.acquire()
    try:
        yield
    finally:
        lock.release()
