"""The node that builds a structure from a file."""

from functools import cached_property
from typing import Any

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.runtime.common.groups import STRUCTURE_GROUP
from addons.blocky_planet.runtime.common.main_thread import main_thread_only
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from addons.blocky_planet.runtime.placement.ground_probe import above
from addons.blocky_planet.runtime.placement.structure_builder import FILE_FILTER, StructureBuilder
from godot import PROPERTY_HINT_FILE_PATH, PROPERTY_USAGE_EDITOR, Node3D, export, exposed

_IGNORED = ("rotation", "quaternion", "basis", "scale", "rotation_edit_mode", "rotation_order")


def _option(doc: str) -> dict[str, Any]:
    return {"group": "Placing", "doc": doc, "changed": "runtime.keep_preview_current"}


@exposed(tool=True, global_name=True, icon="../icons/block_structure.svg")
@main_thread_only
class BlockStructure(Node3D):
    """Builds a structure's file on the BlockyPlanet above it in the tree, when the game starts.

    The structure's origin goes in the block that holds this node. A save that does not have it yet gets it,
    round whatever the player has built or dug there.
    """

    file = export(
        str,
        hint=PROPERTY_HINT_FILE_PATH,
        hint_string=FILE_FILTER,
        doc="A MagicaVoxel .vox model, or a Minecraft .schem, .schematic, .litematic or .nbt file.",
        changed="runtime.keep_preview_current",
    )
    frame = export(
        int,
        0,
        range=(0, 100),
        or_greater=True,
        doc="Which frame of a .vox animation to build.",
        changed="runtime.keep_preview_current",
    )
    turns = export(int, 0, range=(0, 3), **_option("Quarter turns, anticlockwise as seen from above."))
    on_ground = export(bool, False, **_option("Stands it on the highest block under or over this node."))
    clears_air = export(bool, False, **_option("Its air replaces what is there, so that rooms are empty."))

    runtime = cached_property(StructureBuilder)

    def place(self) -> int:
        """Builds it now, and returns how many blocks that changed."""
        return self.runtime.place()

    def _enter_tree(self) -> None:
        self.add_to_group(STRUCTURE_GROUP)
        if IN_EDITOR:
            self.set_notify_transform(True)
            self.runtime.keep_preview_current()

    def _exit_tree(self) -> None:
        self.runtime.leave_preview()

    def _notification(self, what: int) -> None:
        if what == self.NOTIFICATION_TRANSFORM_CHANGED:
            self.runtime.keep_preview_current()

    def _ready(self) -> None:
        # The scripts above this node are ready later, and may yet change the planet's seed or its save.
        if not IN_EDITOR:
            self.call_deferred("_join_the_level")
            if planet := above(self, BlockyPlanet):
                planet.loaded.connect(self._join_the_level)

    def _join_the_level(self) -> None:
        self.runtime.join_the_level()

    def _validate_property(self, info: dict[str, Any]) -> None:
        if info["name"] in _IGNORED:
            info["usage"] &= ~PROPERTY_USAGE_EDITOR

    def _get_configuration_warnings(self) -> list[str]:
        problem = self.runtime.problem()
        return [problem] if problem else []
