"""Deletes compiler output that has gone stale. Several checkouts and games share it, so only age can tell."""

import shutil
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_DAY = 24 * 3600
_KEPT_DAYS = 30


def prune_kernels(folder: Path) -> None:
    """Those that no game has used for a month. `note_use` keeps the others fresh."""
    # Markers go first and sooner, so that none is left to vouch for kernels that are gone.
    _delete_older(folder.glob("complete-*"), _KEPT_DAYS - 1)
    # An exported game's own functions are in game-*, and leave no trace of their use.
    _delete_older((entry for entry in folder.glob("*-*") if not entry.name.startswith("game-")), _KEPT_DAYS)


def prune_hosts(folder: Path) -> None:
    """Those built over a month ago. Projects run their own copies, and set-up builds one again at need."""
    _delete_older(folder.glob("*"), _KEPT_DAYS)


def _delete_older(entries: Iterable[Path], days: int) -> None:
    for entry in list(entries):
        with suppress(OSError):
            if time.time() - entry.lstat().st_mtime < days * _DAY:
                continue
            if entry.is_dir() and not entry.is_symlink():
                # Renamed first, so that a half-deleted folder never passes for a whole one.
                shutil.rmtree(entry.rename(entry.with_name(f"{entry.name}.stale")))
            else:
                entry.unlink()
