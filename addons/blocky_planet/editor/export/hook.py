"""Makes every export, from the Export dialog or a command line, a complete game with its own Python."""

import json
import os
from pathlib import Path
from typing import Any

from addons.blocky_planet.editor.common.notices import tell
from addons.blocky_planet.editor.common.tool import EditorTool
from addons.blocky_planet.editor.common.toolbar import Toolbar
from addons.blocky_planet.editor.export import files
from addons.blocky_planet.editor.export.child_process import assemble_in_child
from addons.blocky_planet.editor.export.files import EXTENSION, EXTENSION_LIST, HOST_FOLDER, on_disk
from addons.blocky_planet.runtime.planet.view import editor_views
from blocky_planet import BlockyPlanetError
from blocky_planet.cli.export import debian_templates, targets, wheels
from blocky_planet.cli.export.command import PROGRESS_PREFIX, advice_on_sending
from blocky_planet.cli.export.delivery import Delivery, describe_failure
from blocky_planet.cli.export.runtime import Request
from blocky_planet.cli.export.targets import MACOS, Target
from blocky_planet.cli.export.templates import Templates
from blocky_planet.structures.formats.files import EXTENSIONS
from godot import (
    OS,
    PROPERTY_HINT_PLACEHOLDER_TEXT,
    TYPE_STRING,
    EditorExportPlatform,
    EditorExportPlugin,
    EditorExportPreset,
    EditorPlugin,
    Engine,
    PackedStringArray,
    SubViewport,
    exposed,
)

_NAME = "Blocky Planet"  # Plugins run in the order of their names, and this must come before "GDExtension".
_PACKAGES = "blocky_planet/pip_packages"
_ASSUMED = "blocky_planet/assumed_libraries"
_PLACEHOLDERS = {
    _PACKAGES: "That your scripts import: scipy, pillow",
    _ASSUMED: "That a package loads and players have: libcuda.so.1",
}
_EXTENSION_TEXT = """[configuration]
entry_symbol = "python_host_init"
compatibility_minimum = "4.6"

[libraries]
{target.name} = "{target.host_library}"
"""


class ExportHook(EditorTool):
    """Registers the PythonExporter while the plugin is enabled."""

    def __init__(self, plugin: EditorPlugin, toolbar: Toolbar) -> None:
        super().__init__(plugin, toolbar)
        self._exporter = PythonExporter()
        plugin.add_export_plugin(self._exporter)

    def close(self) -> None:
        self.plugin.remove_export_plugin(self._exporter)


@exposed(tool=True)
class PythonExporter(EditorExportPlugin):
    """Adds Python, the packages and the scripts to a game as Godot exports it."""

    def __init__(self) -> None:
        self._delivery: Delivery | None = None
        self._packed: set[str] = set()
        self._failure = ""
        self._earlier_messages = 0
        self._paused_views: dict[SubViewport, int] = {}

    def _get_name(self) -> str:
        return _NAME

    def _supports_platform(self, platform: EditorExportPlatform) -> bool:
        return platform.get_os_name() in targets.TARGETS

    def _get_export_options(self, platform: EditorExportPlatform) -> Any:
        text = {"type": TYPE_STRING, "hint": PROPERTY_HINT_PLACEHOLDER_TEXT}
        return [
            {"option": {"name": name, "hint_string": placeholder, **text}, "default_value": ""}
            for name, placeholder in _PLACEHOLDERS.items()
            if self._supports_platform(platform)
        ]

    def _get_export_option_warning(self, platform: EditorExportPlatform, option: str) -> str:
        try:
            if option == _PACKAGES:
                wheels.listed_packages(self._option(_PACKAGES, ""))
                self._target(platform)
        except BlockyPlanetError as error:
            return str(error)
        return ""

    def _get_export_options_overrides(self, platform: EditorExportPlatform) -> Any:
        """Supplies a template where the user has none. Overrides are not saved in the preset."""
        overrides = {}
        try:
            templates = Templates(Path(OS.get_executable_path()), _engine_version())
            for debug in (False, True):
                option = f"custom_template/{targets.build_kind(debug)}"
                if not self._option(option, "") and (
                    ours := templates.substitute(self._target(platform), debug)
                ):
                    overrides[option] = ours.as_posix()
        except (BlockyPlanetError, OSError) as error:
            # Godot goes on to say that the template is missing.
            print(f"{_NAME} has no export template to offer. {describe_failure(error)}")
        return overrides

    def _export_begin(self, features: PackedStringArray, is_debug: bool, path: str, flags: int) -> None:
        platform = self.get_export_platform()
        self._failure, self._earlier_messages = "", platform.get_message_count()
        # Godot redraws the editor for each file that it packs.
        self._paused_views = {view: view.render_target_update_mode for view in editor_views()}
        for view in self._paused_views:
            view.render_target_update_mode = SubViewport.UPDATE_DISABLED
        try:
            target = self._target(platform)
            if _is_whole_game(path, target):
                self._delivery = Delivery(on_disk("res://") / on_disk(path), target)
                try:
                    self._assemble(self._delivery, target, is_debug)
                finally:
                    # Nothing can stop Godot from writing its own files now.
                    self._delivery.set_aside()
            self._fill_pack(target)
        except Exception as error:
            self._fail(describe_failure(error))
            # A plugin cannot fail an export, but a missing library does, and that sets Godot's exit code.
            missing = "res://(Python could not be added to the game)"
            if platform.get_os_name() == MACOS.title:
                self.add_macos_plugin_file(missing)
            else:
                self.add_shared_object(missing, PackedStringArray(), "")
            if not isinstance(error, BlockyPlanetError | OSError):
                raise

    def _export_file(self, path: str, type: str, features: PackedStringArray) -> None:
        # What another plugin imports from a .vox file is still Godot's to export.
        is_imported_by_others = path.lower().endswith(EXTENSIONS) and bool(type)
        if path.startswith(HOST_FOLDER) or (path in self._packed and not is_imported_by_others):
            self.skip()

    def _export_end(self) -> None:
        for view, mode in self._paused_views.items():
            view.render_target_update_mode = mode
        delivery, self._delivery = self._delivery, None
        self._failure = self._failure or self._godots_failure()
        if delivery:
            try:
                if not self._failure:
                    delivery.commit()
                    advice = advice_on_sending(self._target(self.get_export_platform()))
                    tell(f"The game is exported. {advice or 'Send its whole folder.'}", is_warning=False)
            except (BlockyPlanetError, OSError) as error:
                self._fail(describe_failure(error))
            finally:
                delivery.abandon()
        if report := os.environ.get(targets.OUTCOME_VARIABLE):
            Path(report).write_text(json.dumps(self._failure))

    def _assemble(self, delivery: Delivery, target: Target, debug: bool) -> None:
        delivery.begin()
        if script := files.script_that_imports_numba():
            print(f"{PROGRESS_PREFIX}{script} imports numba, so the game carries numba and LLVM.")
        template = self._option(f"custom_template/{targets.build_kind(debug)}", "")
        assemble_in_child(
            Request(
                folder=str(delivery.parts),
                platform=self.get_export_platform().get_os_name(),
                debug=debug,
                engine=OS.get_executable_path(),
                engine_version=_engine_version(),
                carries_engine=debian_templates.is_launcher(template),
                api_file=str(on_disk(HOST_FOLDER + "api.json")),
                packages=self._option(_PACKAGES, ""),
                assumed_libraries=self._option(_ASSUMED, ""),
                uses_numba=bool(script),
            )
        )
        host, runtime = delivery.parts / target.host_library, delivery.parts / target.runtime_folder
        (runtime / "licenses/godot.txt").write_text(_godot_licenses(), encoding="utf-8")
        if target is MACOS:
            # Anything added after Godot has signed the app would break its signature.
            self.add_shared_object(host.as_posix(), PackedStringArray(), "Contents/Frameworks")
            self.add_shared_object(runtime.as_posix(), PackedStringArray(), "Contents/Resources")

    def _fill_pack(self, target: Target) -> None:
        preset = self.get_export_preset()
        is_filtered = preset.get_export_filter() != EditorExportPreset.EXPORT_ALL_RESOURCES
        is_filtered = is_filtered or bool(preset.get_exclude_filter())
        packed = files.always_packed(with_addon_resources=is_filtered)
        self._packed = set(packed)
        for paths in packed.values():
            for path in paths:
                self.add_file(path, on_disk(path).read_bytes(), False)
        self.add_file(EXTENSION, _EXTENSION_TEXT.format(target=target).encode(), False)
        if is_filtered:
            # Godot lists only the extensions that pass the preset's filters.
            self.add_file(EXTENSION_LIST, files.extension_list(preset).encode(), False)

    def _target(self, platform: EditorExportPlatform) -> Target:
        return targets.target_for(platform.get_os_name(), self._option("binary_format/architecture", ""))

    def _option(self, name: str, default: Any) -> Any:
        preset = self.get_export_preset()
        return preset.get(name) if preset and preset.has(name) else default

    def _fail(self, reason: str) -> None:
        self._failure = reason
        self.get_export_platform().add_message(EditorExportPlatform.EXPORT_MESSAGE_ERROR, _NAME, reason)

    def _godots_failure(self) -> str:
        platform = self.get_export_platform()
        return " ".join(
            platform.get_message_text(index)
            for index in range(self._earlier_messages, platform.get_message_count())
            if platform.get_message_type(index) == EditorExportPlatform.EXPORT_MESSAGE_ERROR
        )


def _is_whole_game(path: str, target: Target) -> bool:
    """Or else only a pack. Godot names a zip file for a whole game only on macOS, and then looks the same."""
    return not path.lower().endswith(".pck" if target is MACOS else (".pck", ".zip"))


def _engine_version() -> str:
    """Returns the engine's version as `godot --version` begins it."""
    info = Engine.get_version_info()
    number = f"{info['major']}.{info['minor']}" + (f".{info['patch']}" if info["patch"] else "")
    return f"{number}.{info['status']}{'.mono' if Engine.has_singleton('GodotSharp') else ''}.{info['build']}"


def _godot_licenses() -> str:
    lines = ["Godot Engine", "", Engine.get_license_text(), "Its parts", ""]
    for component in Engine.get_copyright_info():
        lines.append(component["name"])
        for part in component["parts"]:
            lines += [*(f"  Copyright {holder}" for holder in part["copyright"]), f"  {part['license']}"]
    for name, text in Engine.get_license_info().items():
        lines += ["", f"Licence: {name}", "", text]
    return "\n".join(lines)
