"""From blocks to triangles: chunk meshes, collider faces, and streaming them round viewers."""

from blocky_planet.meshing.mesher import ChunkMesh, Mesher, Surface, quad_indices
from blocky_planet.meshing.streamer import ChunkStreamer, MeshUpdate

__all__ = ["ChunkMesh", "ChunkStreamer", "MeshUpdate", "Mesher", "Surface", "quad_indices"]
