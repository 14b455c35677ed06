"""Shows what the streamer delivers, as one MeshInstance3D for each chunk.

Nodes follow a planet that moves at no cost in Python, which the rendering server's own instances would not.
"""

import time
from collections.abc import Iterable

import numpy as np

from addons.blocky_planet.runtime.planet.rendering.materials import BlockMaterials
from blocky_planet import Planet
from blocky_planet.checks import Triple
from blocky_planet.meshing import ChunkMesh, MeshSurface, quad_indices
from blocky_planet.streaming import ChunkStreamer
from blocky_planet.streaming.view import is_among
from godot import AABB, ArrayMesh, Mesh, MeshInstance3D, Node3D, PackedByteArray, RenderingServer, Vector3

_FORMAT = int(
    Mesh.ARRAY_FORMAT_VERTEX | Mesh.ARRAY_FORMAT_COLOR | Mesh.ARRAY_FORMAT_CUSTOM0 | Mesh.ARRAY_FORMAT_INDEX
) | int(RenderingServer.ARRAY_FLAG_FORMAT_VERSION_2)
_PLAIN_FORMAT = _FORMAT | Mesh.ARRAY_CUSTOM_R_FLOAT << Mesh.ARRAY_FORMAT_CUSTOM0_SHIFT
_FORMAT_WITH_EXTRAS = _FORMAT | Mesh.ARRAY_CUSTOM_RGBA_FLOAT << Mesh.ARRAY_FORMAT_CUSTOM0_SHIFT
_MOST_SHORT_INDEX_QUADS = 1 << 14
_SHORT_INDEX_BYTES_PER_QUAD = 12
# Shares of the budget. It is spent in full only when much is missing, so a moving view loads at an even pace.
_LEAST_SHARE, _SHARE_PER_BACKLOG = 0.1, 2.0


class ChunkMeshes:
    """Uploads a planet's chunk meshes within a time budget, and hides the ones that no viewer sees."""

    def __init__(self, planet: Planet, parent: Node3D, view_distance: float) -> None:
        self.materials = BlockMaterials(planet)
        self.streamer = ChunkStreamer(planet, view_distance)
        self._parent = parent
        self._instances: dict[int, MeshInstance3D] = {}
        self._hidden = np.empty(0, np.int64)
        self._hidden_set: set[int] = set()
        self.additions = 0
        """How many chunks have been given a mesh where they had none."""
        self._uploaded: dict[int, ArrayMesh] = {}
        self._short_indices = PackedByteArray(quad_indices(_MOST_SHORT_INDEX_QUADS).tobytes())

    def update(self, budget_seconds: float) -> None:
        """Applies whole updates until the time is up. Small edits come first, so they never wait."""
        start = time.perf_counter()
        share = min(max(_SHARE_PER_BACKLOG * self.streamer.backlog(), _LEAST_SHARE), 1.0)
        while update := self.streamer.next_update():
            for key in update.removed:
                self._instances.pop(key).free()
            if update.upcoming:
                self._uploaded[update.upcoming.key] = self.upload(update.upcoming)
            for chunk in update.meshes:
                self._show(
                    chunk, self._uploaded.pop(chunk.key) if update.ends_upcoming else self.upload(chunk)
                )
            if update.ends_upcoming:
                self._uploaded.clear()
            share = 1.0 if update.upcoming else share
            if time.perf_counter() - start >= budget_seconds * share:
                return

    def is_empty(self) -> bool:
        return not self._instances

    def drawn_among(self, keys: Iterable[int]) -> list[int]:
        """Returns the keys that have a mesh, in order, but with the hidden ones last."""
        return sorted(filter(self._instances.__contains__, keys), key=self._hidden_set.__contains__)

    def hide_from(self, eyes: list[Triple]) -> None:
        """Draws only what these eyes may see, or everything if there are none."""
        hidden = self.streamer.hidden_from(eyes)
        if hidden is None:
            return
        changed = {*hidden[~is_among(hidden, self._hidden)].tolist()}
        changed.update(self._hidden[~is_among(self._hidden, hidden)].tolist())
        self._hidden = hidden
        self._hidden_set ^= changed
        for key in changed & self._instances.keys():
            self._set_hidden(key, key in self._hidden_set)

    def _set_hidden(self, key: int, is_hidden: bool) -> None:
        """Ground that is out of sight still keeps the sun off what is in sight."""
        instance = self._instances[key]
        if self.streamer.is_deep(key):
            instance.visible = not is_hidden
        elif is_hidden:
            instance.cast_shadow = MeshInstance3D.SHADOW_CASTING_SETTING_SHADOWS_ONLY
        else:
            instance.cast_shadow = MeshInstance3D.SHADOW_CASTING_SETTING_ON

    def upload(self, chunk: ChunkMesh) -> ArrayMesh:
        box = AABB(Vector3(*chunk.box_corner), Vector3(*chunk.box_size))
        mesh = ArrayMesh()
        # Saved meshes load through this property. Unlike add_surface_from_arrays, it repacks nothing.
        mesh.set("_surfaces", [self._describe(surface, box) for surface in chunk.surfaces])
        return mesh

    def _show(self, chunk: ChunkMesh, mesh: ArrayMesh) -> None:
        if chunk.key in self._instances:
            self._instances[chunk.key].mesh = mesh
            return
        instance = self._instances[chunk.key] = MeshInstance3D()
        self.additions += 1
        instance.position = Vector3(*chunk.origin)
        instance.mesh = mesh
        if chunk.key in self._hidden_set:
            self._set_hidden(chunk.key, True)
        self._parent.add_child(instance)

    def _describe(self, surface: MeshSurface, box: AABB) -> dict[str, object]:
        quads = len(surface.positions) // 4
        indices: PackedByteArray | bytes
        if quads <= _MOST_SHORT_INDEX_QUADS:
            indices = self._short_indices.slice(0, quads * _SHORT_INDEX_BYTES_PER_QUAD)
        else:
            indices = quad_indices(quads).tobytes()
        words = surface.attributes.view(np.int32).reshape(-1, 2)
        if surface.extras is not None:
            words = np.hstack([words, surface.extras])
        return {
            "format": _PLAIN_FORMAT if surface.extras is None else _FORMAT_WITH_EXTRAS,
            "primitive": Mesh.PRIMITIVE_TRIANGLES,
            "vertex_data": surface.positions.tobytes(),
            "attribute_data": words.tobytes(),
            "vertex_count": 4 * quads,
            "index_data": indices,
            "index_count": 6 * quads,
            "aabb": box,
            "material": self.materials.by_look[surface.look],
        }
