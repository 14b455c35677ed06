"""Adds to the wheel all that is not a Python package: the addon, the demo, the starter and the host."""

import platform
import sys
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

_PROJECT_FILES = ("project.godot", "export_presets.cfg", "icon.svg", "icon.svg.import")
_PROJECT_FOLDERS = ("addons/blocky_planet", "scenes", "starter")
_PROJECT, _HOST = "blocky_planet_files", "godot/build/host"
# The oldest systems that the compiler builds for. The host fits any Python, since it links to none.
_PLATFORM_TAGS = {"linux": "manylinux_2_28_{}", "darwin": "macosx_13_0_{}", "win32": "win_{}"}


class PackageEverything(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version == "editable":
            return
        root = Path(self.root)
        sys.path.insert(0, str(root / "python"))
        from blocky_planet.cli.packaged import shipped_files

        names = [f"{folder}/{name}" for folder in _PROJECT_FOLDERS for name in shipped_files(root / folder)]
        files = {root / name: f"{_PROJECT}/{name}" for name in (*_PROJECT_FILES, *names)}
        files |= {file: f"{_HOST}/{file.name}" for file in (root / "python/host").glob("*.[ch]")}
        if library := self._compiled_host():
            files[library] = f"{_HOST}/{library.name}"
            tag = _PLATFORM_TAGS[sys.platform].format(platform.machine().lower())
            build_data.update(pure_python=False, tag=f"py3-none-{tag}")
        build_data["force_include"] |= {str(file): name for file, name in files.items()}

    def _compiled_host(self) -> Path | None:
        """The host includes a header that only Godot can write, and a build should not download an engine."""
        from blocky_planet.cli.engine import installed_engine
        from blocky_planet.cli.folders import cache_folder
        from godot.build.install import build_host, library_name

        if engine := installed_engine():
            return build_host(engine.path, cache_folder(), self.app.display_info) / library_name()
        self.app.display_warning("No Godot was found, so this wheel compiles the host at its first use.")
        return None
