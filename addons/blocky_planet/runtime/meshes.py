"""Shows what the streamer delivers, as one MeshInstance3D for each chunk."""

import time

from addons.blocky_planet.runtime.materials import BlockMaterials
from blocky_planet import Planet
from blocky_planet.meshing import ChunkMesh, ChunkStreamer, Surface, quad_indices
from godot import AABB, ArrayMesh, Mesh, MeshInstance3D, Node3D, PackedByteArray, RenderingServer, Vector3

_FORMAT = int(
    Mesh.ARRAY_FORMAT_VERTEX | Mesh.ARRAY_FORMAT_COLOR | Mesh.ARRAY_FORMAT_CUSTOM0 | Mesh.ARRAY_FORMAT_INDEX
) | int(RenderingServer.ARRAY_FLAG_FORMAT_VERSION_2)
_FORMAT |= Mesh.ARRAY_CUSTOM_R_FLOAT << Mesh.ARRAY_FORMAT_CUSTOM0_SHIFT
_MOST_SHORT_INDEX_QUADS = 1 << 14
_SHORT_INDEX_BYTES_PER_QUAD = 12


class ChunkMeshes:
    def __init__(self, planet: Planet, parent: Node3D, view_distance: float) -> None:
        self.materials = BlockMaterials(planet)
        self.streamer = ChunkStreamer(planet, view_distance)
        self._parent = parent
        self._instances: dict[int, MeshInstance3D] = {}
        self._uploaded: dict[int, ArrayMesh] = {}
        self._short_indices = PackedByteArray(quad_indices(_MOST_SHORT_INDEX_QUADS).tobytes())

    def update(self, budget_seconds: float) -> None:
        """Applies whole updates until the time is up. Small edits come first, so they never wait."""
        deadline = time.perf_counter() + budget_seconds
        while update := self.streamer.next_update():
            for key in update.removed:
                self._instances.pop(key).free()
            if update.upcoming:
                self._uploaded[update.upcoming.key] = self._upload(update.upcoming)
            for chunk in update.meshes:
                self._show(
                    chunk, self._uploaded.pop(chunk.key) if update.ends_upcoming else self._upload(chunk)
                )
            if update.ends_upcoming:
                self._uploaded.clear()
            if time.perf_counter() >= deadline:
                return

    def _upload(self, chunk: ChunkMesh) -> ArrayMesh:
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
        instance.position = Vector3(*chunk.origin)
        instance.mesh = mesh
        self._parent.add_child(instance)

    def _describe(self, surface: Surface, box: AABB) -> dict[str, object]:
        quads = len(surface.positions) // 4
        indices: PackedByteArray | bytes
        if quads <= _MOST_SHORT_INDEX_QUADS:
            indices = self._short_indices.slice(0, quads * _SHORT_INDEX_BYTES_PER_QUAD)
        else:
            indices = quad_indices(quads).tobytes()
        return {
            "format": _FORMAT,
            "primitive": Mesh.PRIMITIVE_TRIANGLES,
            "vertex_data": surface.positions.tobytes(),
            "attribute_data": surface.attributes.tobytes(),
            "vertex_count": 4 * quads,
            "index_data": indices,
            "index_count": 6 * quads,
            "aabb": box,
            "material": self.materials.by_look[surface.look],
        }
