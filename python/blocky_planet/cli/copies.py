"""Keeps a copy of packaged files up to date, without losing what the user did to it."""

import hashlib
import json
import os
import shutil
from collections.abc import Mapping
from datetime import date
from itertools import count
from pathlib import Path
from typing import NamedTuple

from blocky_planet.cli.packaged import shipped_files

# Godot does not look at names that start with a dot.
MANIFEST = ".installed.json"
BACKUPS = ".blocky_planet_backups"
_STAGING = ".blocky_planet_staging"
_WRITTEN_BY_GODOT = (".import", ".uid")


class Update(NamedTuple):
    """What happened to a copy. Names are relative to it."""

    written: list[str]
    removed: list[str]
    edited: list[str]
    """Replaced or removed, and now in `backup`."""
    backup: Path
    added: list[str]
    """The user's own, which stay where they are."""


def is_current(source: Path, copy: Path) -> bool:
    """Whether the copy is whole and of this version. The user may have edited it since."""
    digests = _digests(source)
    return _read_manifest(copy) == digests and all((copy / name).is_file() for name in digests)


def update_copy(source: Path, copy: Path, backups: Path) -> Update:
    """Makes `copy` hold the files of `source`. Edited files go to a new folder in `backups` first."""
    wanted, installed, found = _digests(source), _read_manifest(copy), _digests(copy)
    written = [
        name
        for name, digest in wanted.items()
        if found.get(name) != digest
        # Each Godot writes import settings in its own way, so those stand until ours change.
        and not (name.endswith(".import") and name in found and installed.get(name) == digest)
    ]
    dropped = installed.keys() - wanted.keys()
    removed = [name for name in found if name not in wanted and {name, _owner(name)} & dropped]
    edited = [
        name
        for name in (*written, *removed)
        if name in found
        and found[name] != installed.get(name)
        and (name in installed or _owner(name) == name)
    ]
    added = [name for name in found if name not in wanted and name not in removed and _owner(name) == name]

    backup = _unused_folder(backups)
    files = {backup / name: (copy / name).read_bytes() for name in edited}
    files |= {copy / name: (source / name).read_bytes() for name in written}
    write_files(files)
    for name in removed:
        _remove(copy / name, copy)
    # Last, so that running an interrupted update again finishes it.
    write_files({copy / MANIFEST: (json.dumps(wanted, indent=1) + "\n").encode()})
    return Update(written, removed, edited, backup, added)


def write_files(files: Mapping[Path, bytes]) -> None:
    """Writes each beside its place, then renames them in order. So a full disk changes none of them."""
    changed = {
        path.resolve(): content
        for path, content in files.items()
        if not (path.is_file() and path.read_bytes() == content)
    }
    staged = {path: path.with_name(f"{_STAGING}-{path.name}") for path in changed}
    try:
        for path, content in changed.items():
            path.parent.mkdir(parents=True, exist_ok=True)
            staged[path].write_bytes(content)
            if path.exists():
                shutil.copymode(path, staged[path])
        for path, temporary in staged.items():
            temporary.replace(path)
    finally:
        for temporary in staged.values():
            if os.path.lexists(temporary):
                temporary.unlink()


def _digests(folder: Path) -> dict[str, str]:
    # git changes line endings on Windows, and that is no edit.
    return {
        name: hashlib.sha256((folder / name).read_bytes().replace(b"\r\n", b"\n")).hexdigest()[:16]
        for name in shipped_files(folder)
    }


def _read_manifest(copy: Path) -> dict[str, str]:
    """With none to go by, every file that differs counts as edited, and so is kept."""
    try:
        manifest = json.loads((copy / MANIFEST).read_bytes())
    except (FileNotFoundError, ValueError):
        return {}
    return manifest if isinstance(manifest, dict) else {}


def _owner(name: str) -> str:
    """The file that Godot wrote this one for, or else itself."""
    return name.rpartition(".")[0] if name.endswith(_WRITTEN_BY_GODOT) else name


def _unused_folder(backups: Path) -> Path:
    folders = (backups / f"{date.today()}-{number}" for number in count(1))
    return next(folder for folder in folders if not folder.exists())


def _remove(file: Path, root: Path) -> None:
    file.unlink()
    for folder in file.parents:
        if folder == root or any(folder.iterdir()):
            return
        folder.rmdir()
