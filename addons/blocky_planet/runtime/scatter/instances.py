"""The nodes that show a scatter: an instance of a scene for each thing, or a multimesh for each tile."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, partial
from typing import Any

import numpy as np

from addons.blocky_planet.runtime.common.building import add, configured
from blocky_planet import BlockyPlanetError
from blocky_planet.scatter import Spots
from blocky_planet.util.arrays import Flags, Floats32
from godot import Basis, MultiMesh, MultiMeshInstance3D, Node3D, PackedFloat32Array, Transform3D, Vector3

_ROUNDING = 0.01


def transform_of(rows: Floats32) -> Transform3D:
    x, y, z, origin = (Vector3(*column) for column in rows.T.tolist())
    return Transform3D(Basis(x, y, z), origin)


@dataclass(eq=False)
class Tile:
    """`nodes` holds scene instances by their index among the spots, or the tile's multimesh under 0."""

    spots: Spots
    shown: Flags
    nodes: dict[int, Any] = field(default_factory=dict)

    @cached_property
    def ball(self) -> tuple[list[float], float]:
        """The centre and the radius of one round all its places."""
        places = self.spots.transforms[:, :, 3].astype(np.float64)
        center = places.mean(axis=0)
        return center.tolist(), float(np.linalg.norm(places - center, axis=1).max()) + _ROUNDING


class Instances(ABC):
    """Keeps nodes under `holder`, which is in the planet's space."""

    tile_side: int

    def __init__(self, scatter: Any, holder: Node3D) -> None:
        self._scatter, self._holder = scatter, holder

    @abstractmethod
    def show(self, tile: Tile, wanted: Flags) -> Iterator[None]:
        """Makes `tile.shown` what is wanted. It yields where the work may pause."""

    def node_of(self, tile: Tile, index: int) -> Node3D | None:
        return None

    def note_doomed(self, tile: Tile) -> None:  # noqa: B027
        """Counts as taken what the game has queued for deletion, without waiting for the end of the frame."""


class MultiMeshes(Instances):
    """Wide tiles, since each is a draw call."""

    tile_side = 32

    def show(self, tile: Tile, wanted: Flags) -> Iterator[None]:
        if np.array_equal(wanted, tile.shown):
            return
        tile.shown, scatter = wanted.copy(), self._scatter
        if not wanted.any():
            tile.nodes.pop(0).free()
            return
        multimesh = configured(MultiMesh(), transform_format=MultiMesh.TRANSFORM_3D, mesh=scatter.mesh)
        multimesh.instance_count = int(wanted.sum())
        multimesh.buffer = PackedFloat32Array(tile.spots.transforms[wanted].ravel())
        if not tile.nodes:
            tile.nodes[0] = add(
                self._holder,
                MultiMeshInstance3D(),
                # It moves with its planet. Its things never move by themselves.
                physics_interpolation_mode=Node3D.PHYSICS_INTERPOLATION_MODE_OFF,
                material_override=scatter.material_override,
                cast_shadow=int(scatter.casts_shadows),
            )
        tile.nodes[0].multimesh = multimesh
        yield


class Scenes(Instances):
    """An instance is taken when the game frees it, or gives it another parent."""

    tile_side = 16

    def __init__(self, scatter: Any, holder: Node3D, note_taken: Callable[[Tile, int], None]) -> None:
        super().__init__(scatter, holder)
        self._note_taken = note_taken

    def show(self, tile: Tile, wanted: Flags) -> Iterator[None]:
        for index in np.flatnonzero(tile.shown & ~wanted).tolist():
            self._note_if_doomed(tile, index)
            # It is forgotten first, so that its leaving is not mistaken for the game's doing.
            if node := tile.nodes.pop(index, None):
                node.queue_free()
            tile.shown[index] = False
        for index in np.flatnonzero(wanted & ~tile.shown).tolist():
            self._add(tile, index)
            yield

    def node_of(self, tile: Tile, index: int) -> Node3D | None:
        return tile.nodes.get(index)

    def note_doomed(self, tile: Tile) -> None:
        for index in list(tile.nodes):
            self._note_if_doomed(tile, index)

    def _add(self, tile: Tile, index: int) -> None:
        node = self._scatter.scene.instantiate()
        if not isinstance(node, Node3D):
            if node:
                node.free()
            raise BlockyPlanetError("the root of its scene must be a Node3D")
        node.transform = transform_of(tile.spots.transforms[index]) * node.transform
        tile.nodes[index], tile.shown[index] = node, True
        node.tree_exited.connect(partial(self._note_exit, tile, index, node), Node3D.CONNECT_ONE_SHOT)
        self._holder.add_child(node)
        if self._scatter and tile.nodes.get(index) is node:
            self._scatter.instance_added.emit(node)

    def _note_exit(self, tile: Tile, index: int, node: Node3D) -> None:
        """When an ancestor leaves the tree, the holder is out of it by now too."""
        if tile.nodes.get(index) is node and self._holder and self._holder.is_inside_tree():
            self._lose(tile, index)

    def _note_if_doomed(self, tile: Tile, index: int) -> None:
        if (node := tile.nodes.get(index)) and node.is_queued_for_deletion():
            self._lose(tile, index)

    def _lose(self, tile: Tile, index: int) -> None:
        del tile.nodes[index]
        tile.shown[index] = False
        self._note_taken(tile, index)
