"""Builds a BlockStructure on its planet, in a game and in the editor's preview."""

import weakref
from functools import lru_cache
from typing import Any

from addons.blocky_planet.runtime.common.groups import PLANET_GROUP
from addons.blocky_planet.runtime.common.lookup import nearest_in
from addons.blocky_planet.runtime.common.places import place_in
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from blocky_planet import BlockAddress, BlockyPlanetError, Structure, checks
from blocky_planet.brush.level_layers import Placement, origin_of
from blocky_planet.structures.formats.files import EXTENSIONS, EXTENSIONS_IN_WORDS, check_file
from godot import FileAccess, error_string

FILE_FILTER = ",".join(f"*{extension}" for extension in EXTENSIONS)
_PREVIEW_STEP = 0.01


class StructureBuilder:
    """Builds one BlockStructure, and tells its gizmo where the blocks go.

    Attributes:
        built_at: The block that took its origin when it was last built.
        is_lifted: While it is dragged it is left out of the preview, so that it cannot land on its own roof.
    """

    def __init__(self, node: Any) -> None:
        self._node = node
        self.built_at: BlockAddress | None = None
        self.is_lifted = False
        self._joined: weakref.ref[Any] | None = None
        self._failure = ""
        self._previewed: tuple[object, ...] | None = None

    def leave_preview(self) -> None:
        if self._previewed and (planet := nearest_in(PLANET_GROUP, self._node)):
            self._previewed = None
            planet.runtime.refresh_preview()

    def place(self) -> int:
        """Builds it now, and returns how many blocks that changed."""
        planet, structure = self.planet(), self.structure()
        core = planet.core
        self.built_at, self._failure = None, ""
        if self.is_lifted:
            return 0
        try:
            address = self.address()
            changed: int = core.place(structure, address, self._node.turns, air=self._node.clears_air)
        except BlockyPlanetError as error:
            self._failure = f"It cannot be built here: {error}. Move it onto the ground."
            raise
        self.built_at = address
        planet.runtime.announce_changes()
        return changed

    def problem(self) -> str:
        if not nearest_in(PLANET_GROUP, self._node):
            return "It is not under a planet. Drag it onto a BlockyPlanet in the Scene dock."
        if not self._node.file:
            return f"It has no file. Choose a {EXTENSIONS_IN_WORDS} file."
        try:
            self.structure()
        except BlockyPlanetError as error:
            other = "frame or file" if self._node.frame else "file"
            return f"Choose another {other}, or mend this one: {error}."
        return self._failure

    def keep_preview_current(self) -> None:
        node = self._node
        if not (IN_EDITOR and node.is_inside_tree() and (planet := nearest_in(PLANET_GROUP, node))):
            return
        position = place_in(planet, node).origin.snappedf(_PREVIEW_STEP)
        options = node.file, _stamp(node.file), node.frame, node.turns, node.on_ground, node.clears_air
        wanted = ("lifted",) if self.is_lifted else (position, *options)
        if wanted != self._previewed:
            self._previewed, self.built_at, self._failure = wanted, None, ""
            planet.runtime.refresh_preview()

    def join_the_level(self) -> None:
        """Builds the structure once on each set of blocks that its planet gets."""
        if not (self._node and self._node.is_inside_tree()):
            return
        planet = self.planet()
        world = planet.runtime.data()
        if self._joined and self._joined() is world:
            return
        self._joined = weakref.ref(world)
        point = checks.point("position", place_in(planet, self._node).origin)
        placement = Placement(
            self.structure(), point, self._node.turns, self._node.on_ground, self._node.clears_air
        )
        source = str(planet.get_path_to(self._node)) if self._is_designed_with(planet) else ""
        world.layers.lay_structure(placement, source, overwrites=not world.is_from_save)
        planet.runtime.announce_changes()

    def _is_designed_with(self, planet: Any) -> bool:
        """Whether the structure is in the planet's scene, so that its name means the same in each game."""
        owner = self._node.owner
        while owner and owner != planet and not owner.is_ancestor_of(planet):
            owner = owner.owner
        return bool(owner)

    def address(self) -> BlockAddress:
        planet = self.planet()
        return address_for(planet, tuple(place_in(planet, self._node).origin), self._node.on_ground)

    def structure(self) -> Structure:
        if not self._node.file:
            raise BlockyPlanetError(
                f"BlockStructure '{self._node.name}' has no file: choose a {EXTENSIONS_IN_WORDS}"
            )
        return (remembered_structure if IN_EDITOR else load_structure)(self._node.file, self._node.frame)

    def planet(self) -> Any:
        if not (self._node.is_inside_tree() and (planet := nearest_in(PLANET_GROUP, self._node))):
            raise BlockyPlanetError(
                f"BlockStructure '{self._node.name}' must be under a BlockyPlanet in the tree"
            )
        return planet


def address_for(planet: Any, local: tuple[float, ...], on_ground: bool = False) -> BlockAddress:
    """Returns the block that takes the origin of a structure whose node is at a point in a planet's space."""
    point = origin_of(planet.core, checks.point("position", local), on_ground=on_ground)
    address: BlockAddress = planet.core.grid.address_at(point)
    return address


def load_structure(path: str, frame: int = 0) -> Structure:
    """Reads a structure through Godot's file system, which reaches into an exported game's pack."""
    file = FileAccess.open(path, FileAccess.READ)
    if file is None:
        raise BlockyPlanetError(f"cannot load '{path}': {error_string(FileAccess.get_open_error())}")
    check_file(path, file.get_length())
    return Structure.from_bytes(bytes(file.get_buffer(file.get_length())), path, frame=frame)


def remembered_structure(path: str, frame: int = 0) -> Structure:
    """Returns a cached structure, for the editor. The file is read again when it changes."""
    found = _read(path, frame, _stamp(path))
    if isinstance(found, str):
        raise BlockyPlanetError(found)
    return found


def _stamp(path: str) -> tuple[int, int] | None:
    exists = path and FileAccess.file_exists(path)
    return (FileAccess.get_modified_time(path), FileAccess.get_size(path)) if exists else None


@lru_cache(maxsize=64)
def _read(path: str, frame: int, stamp: tuple[int, int] | None) -> Structure | str:
    if stamp is None:
        return f"there is no file '{path}'"
    try:
        return load_structure(path, frame)
    except BlockyPlanetError as error:
        return str(error)
