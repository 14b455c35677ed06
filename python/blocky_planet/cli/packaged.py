"""Where the files are that come with Blocky Planet, in a checkout or an installed wheel.

Treat them as read-only. The host's C source is at `godot.build.sources.HOST_SOURCES`.
"""

import os
from pathlib import Path

ADDON = "addons/blocky_planet"
EXPORT_PRESETS = "export_presets.cfg"

_PACKAGE = Path(__file__).resolve().parents[1]
# Beside the package and not in it, so that an exported game does not carry them twice.
_IN_A_WHEEL = _PACKAGE.with_name("blocky_planet_files")


def is_checkout() -> bool:
    return not _IN_A_WHEEL.is_dir() and (_PACKAGE.parents[1] / "run.py").is_file()


def packaged_project() -> Path:
    """The demo's project.godot, export_presets.cfg, scenes and addon are in this folder."""
    return _PACKAGE.parents[1] if is_checkout() else _IN_A_WHEEL


def packaged_addon() -> Path:
    return packaged_project() / ADDON


def packaged_starter() -> Path:
    return packaged_project() / "starter"


def shipped_files(folder: Path) -> list[str]:
    """The relative names of all that is in a folder, but for hidden files and what set-up or Python wrote."""
    names = []
    for parent, subfolders, files in os.walk(folder):
        subfolders[:] = [name for name in subfolders if name[0] != "." and name not in ("__pycache__", "bin")]
        visible = (name for name in files if name[0] != "." or name in (".gdignore", ".gitignore"))
        names += [Path(parent, name).relative_to(folder).as_posix() for name in visible]
    return sorted(names)
