"""The files that an exported game needs in its pack, but that Godot cannot know it needs."""

import os
import re
from collections.abc import Iterator
from fnmatch import fnmatchcase
from pathlib import Path

from blocky_planet.cli.export.imports import imports_numba
from blocky_planet.structures.formats.files import EXTENSIONS
from godot import EditorExportPreset, ProjectSettings

HOST_FOLDER = "res://addons/blocky_planet/bin/"
EXTENSION = HOST_FOLDER + "python.gdextension"
EXTENSION_LIST = "res://.godot/extension_list.cfg"

_ADDON = "res://addons/blocky_planet/"
_LOADED_BY_PYTHON = (".py", *EXTENSIONS)
_ADDON_RESOURCES = (".gd", ".gdshader", ".gdshaderinc", ".tres", ".tscn")
# A folder with one of these is not part of the project.
_MARKS_OF_OTHER_FOLDERS = {".gdignore", "pyvenv.cfg", "project.godot"}
_IMPORTED_FILE = re.compile(r'^path[\w.]*="(res://.+)"$', re.MULTILINE)


def on_disk(path: str) -> Path:
    return Path(ProjectSettings.globalize_path(path))


def always_packed(with_addon_resources: bool) -> dict[str, list[str]]:
    """Maps each such file of the project to the files that stand for it in the pack."""
    packed = {}
    for path in project_files():
        if path.lower().endswith(_LOADED_BY_PYTHON):
            packed[path] = [path]
        elif with_addon_resources and path.startswith(_ADDON) and not path.startswith(_ADDON + "editor/"):
            if path.endswith(_ADDON_RESOURCES):
                packed[path] = [path]
            elif path.endswith(".import"):
                imported = _IMPORTED_FILE.findall(on_disk(path).read_text(encoding="utf-8"))
                packed[path.removesuffix(".import")] = [path, *imported]
    return packed


def script_that_imports_numba() -> str | None:
    scripts = (path for path in project_files() if path.endswith(".py") and not path.startswith(_ADDON))
    return next((path for path in scripts if imports_numba(on_disk(path).read_bytes())), None)


def extension_list(preset: EditorExportPreset) -> str:
    """Lists the addon's extension, and the project's other extensions that the preset exports."""

    def is_exported(path: str) -> bool:
        def matches(filters: str) -> bool:
            patterns = [pattern.strip().removeprefix("res://") for pattern in filters.lower().split(",")]
            return any(fnmatchcase(path.lower().removeprefix("res://"), pattern) for pattern in patterns)

        is_chosen = {
            preset.EXPORT_ALL_RESOURCES: True,
            preset.EXCLUDE_SELECTED_RESOURCES: not preset.has_export_file(path),
            preset.EXPORT_CUSTOMIZED: preset.get_file_export_mode(path) != preset.MODE_FILE_REMOVE,
        }.get(preset.get_export_filter(), preset.has_export_file(path))
        return (is_chosen or matches(preset.get_include_filter())) and not matches(
            preset.get_exclude_filter()
        )

    listed = on_disk(EXTENSION_LIST).read_text(encoding="utf-8").splitlines()
    return "".join(f"{path}\n" for path in listed if path == EXTENSION or is_exported(path))


def project_files() -> Iterator[str]:
    root = on_disk("res://")
    for folder, subfolders, names in os.walk(root, followlinks=True):
        subfolders[:] = [name for name in subfolders if not name.startswith(".")]
        if Path(folder) != root and _MARKS_OF_OTHER_FOLDERS.intersection(names):
            subfolders.clear()
            continue
        for file in (Path(folder, name) for name in names if not name.startswith(".")):
            path = f"res://{file.relative_to(root).as_posix()}"
            if file.is_file() and not path.startswith(HOST_FOLDER):
                yield path
