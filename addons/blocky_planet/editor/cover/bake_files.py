"""Moves the bakes of a saved scene into binary files beside it.

A file is never written twice, since a copy of the scene may use it. Each bake gets a new name, and
the file that it replaces is removed once nothing in the project names it.
"""

import re
import secrets
from pathlib import PurePosixPath

from addons.blocky_planet.editor.common.notices import tell
from addons.blocky_planet.editor.common.tool import EditorTool
from addons.blocky_planet.editor.common.toolbar import Toolbar
from addons.blocky_planet.editor.export.files import on_disk, project_files
from addons.blocky_planet.nodes.cover_map import CoverMap
from addons.blocky_planet.resources.baked_cover import BakedCover
from godot import (
    OK,
    EditorInterface,
    EditorPlugin,
    FileAccess,
    Node,
    PackedScene,
    ResourceLoader,
    ResourceSaver,
    ResourceUID,
    error_string,
)

_OUR_NAME = re.compile(r"\.[0-9a-f]{6}\.cover\.res$")
_BINARIES, _TEXTS = (".scn", ".res"), (".tscn", ".tres", ".gd", ".py", ".cs", ".cfg", ".json", ".godot")


class BakeFiles(EditorTool):
    """Acts after Godot has saved a scene with its new bakes inside, so a failure here loses nothing."""

    def __init__(self, plugin: EditorPlugin, toolbar: Toolbar) -> None:
        super().__init__(plugin, toolbar)
        self._used: dict[int, set[str]] = {}
        """The files that each open scene had when it was last seen on disk, by the id of its root."""
        plugin.scene_saved.connect(self._on_saved)
        plugin.scene_changed.connect(self._note_files)
        self._note_files(EditorInterface.get_edited_scene_root())

    def close(self) -> None:
        self.plugin.scene_saved.disconnect(self._on_saved)
        self.plugin.scene_changed.disconnect(self._note_files)

    def _note_files(self, root: Node | None) -> None:
        if root:
            self._used[root.get_instance_id()] = _bake_files_of(root.scene_file_path)

    def _on_saved(self, path: str) -> None:
        # A scene learns its new path only after this signal.
        roots = [
            root for root in EditorInterface.get_open_scene_roots() if root and root.scene_file_path == path
        ]
        if not (root := roots[0] if roots else EditorInterface.get_edited_scene_root()):
            return
        maps = [
            it for it in (root, *root.find_children("*", "Node3D", True, False)) if isinstance(it, CoverMap)
        ]
        bakes = [it.baked for it in maps if isinstance(it.baked, BakedCover)]
        written = {_write(baked, path) for baked in bakes if _needs_a_file(baked.resource_path, path)} - {""}
        if written:
            _save_again(root, path)
        key, used = root.get_instance_id(), _bake_files_of(path)
        _remove_unused((self._used.get(key, set()) | written) - used)
        self._used[key] = used


def _needs_a_file(bake: str, scene: str) -> bool:
    """Saving has named the bakes that are inside this scene, and not those of a scene that it instances."""
    return bake.startswith(f"{scene}::") or bool(_OUR_NAME.search(bake) and not FileAccess.file_exists(bake))


def _write(baked: BakedCover, scene: str) -> str:
    """Returns the new file, or "" if the bake has to stay in the scene."""
    while FileAccess.file_exists(path := f"{scene.rpartition('.')[0]}.{secrets.token_hex(3)}.cover.res"):
        pass
    if (error := ResourceSaver.save(baked, path, ResourceSaver.FLAG_COMPRESS)) != OK:
        tell(f"The baked cover stays in the scene, as no file can be made beside it: {error_string(error)}.")
        return ""
    baked.take_over_path(path)
    return path


def _save_again(root: Node, path: str) -> None:
    """The editor refuses to save a scene while it is saving it. Its nodes are still as it packed them."""
    scene, flags = PackedScene(), ResourceSaver.FLAG_REPLACE_SUBRESOURCE_PATHS
    if EditorInterface.get_editor_settings().get_setting("filesystem/on_save/compress_binary_resources"):
        flags |= ResourceSaver.FLAG_COMPRESS
    if scene.pack(root) == OK:
        ResourceSaver.save(scene, path, flags)


def _dependencies(path: str) -> list[str]:
    return list(ResourceLoader.get_dependencies(path)) if path and on_disk(path).is_file() else []


def _bake_files_of(scene: str) -> set[str]:
    """A file that the designer has named is theirs, and is left out."""
    paths = (dependency.rpartition("::")[2] for dependency in _dependencies(scene))
    return {path for path in paths if _OUR_NAME.search(path)}


def _remove_unused(paths: set[str]) -> None:
    for path in paths:
        if on_disk(path).is_file() and not _is_named_anywhere(path):
            try:
                on_disk(path).unlink()
            except OSError as error:
                tell(f"The former bake {path} is no longer used, but cannot be removed: {error.strerror}.")
                continue
            # Undo or another open scene may bring the bake back. With no path, it is saved anew.
            if baked := ResourceLoader.get_cached_ref(path):
                baked.resource_path = ""
            EditorInterface.get_resource_filesystem().update_file(path)


def _is_named_anywhere(path: str) -> bool:
    """Reads the disk, since the editor may not have noticed a new copy of a scene yet."""
    names = PurePosixPath(path).name, ResourceUID.path_to_uid(path)
    for file in project_files():
        if file.endswith(_BINARIES):
            text = "\n".join(_dependencies(file))
        elif file.endswith(_TEXTS):
            text = on_disk(file).read_text(encoding="utf-8", errors="replace")
        else:
            continue
        if any(name in text for name in names):
            return True
    return False
