"""The node that builds a structure from a file."""

import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.runtime.structure_files import load_structure
from blocky_planet import BlockyPlanetError
from godot import PROPERTY_HINT_FILE_PATH, Node3D, export, exposed

# So that a node which stands exactly on the ground builds on it, however its position was rounded.
_LIFT = 0.01


@exposed(global_name=True, icon="../icons/block_structure.svg")
class BlockStructure(Node3D):
    """Builds a .vox or .schem file on the BlockyPlanet above it in the tree, when the game starts.

    The structure's origin goes in the block that holds this node. A planet that was loaded from a save is
    left as the player left it.
    """

    file = export(
        str,
        hint=PROPERTY_HINT_FILE_PATH,
        hint_string="*.vox,*.schem",
        doc="A MagicaVoxel model or a Sponge schematic.",
    )
    turns = export(int, default=0, range=(0, 3), doc="Quarter turns, anticlockwise as seen from above.")
    on_ground = export(bool, default=False, doc="Stands it on the highest block under or over this node.")
    clears_air = export(bool, default=False, doc="Its air replaces what is there, so that rooms are empty.")

    def place(self) -> int:
        """Builds it now, and returns how many blocks that changed."""
        planet = self._planet()
        if not self.file:
            raise BlockyPlanetError(f"BlockStructure '{self.name}' has no file: choose a .vox or .schem")
        structure, core = load_structure(self.file), planet.core
        point = np.array(planet.to_core(self.global_position))
        if self.on_ground:
            point = core.surface_point(point)
        address = core.grid.address_at(point * (1 + _LIFT / max(float(np.linalg.norm(point)), 1.0)))
        changed = core.place(structure, address, self.turns, air=self.clears_air)
        if changed:
            planet.blocks_changed.emit()
        return changed

    def _ready(self) -> None:
        # The scripts above this node are ready later, and may yet change the planet's seed or its save.
        self.call_deferred("_place_on_a_new_planet")

    def _place_on_a_new_planet(self) -> None:
        if not self.is_inside_tree() or self._planet().is_from_save():
            return
        self.place()
        # It is part of the level, not the player's work to undo.
        self._planet().core.editor.history.clear()

    def _planet(self) -> BlockyPlanet:
        node = self.get_parent() if self.is_inside_tree() else None
        while node and not isinstance(node, BlockyPlanet):
            node = node.get_parent()
        if not isinstance(node, BlockyPlanet):
            raise BlockyPlanetError(f"BlockStructure '{self.name}' must be under a BlockyPlanet in the tree")
        return node
