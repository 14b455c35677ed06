"""Turns batches of chunks into buffers that an engine can take as they are."""

from collections.abc import Iterator
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from blocky_planet.blocks import Look
from blocky_planet.checks import Triple
from blocky_planet.grid.chunks import find_frames
from blocky_planet.lighting.solver import LightSolver
from blocky_planet.meshing import faces
from blocky_planet.meshing.gather import GATHERED_LENGTH, gather_chunks
from blocky_planet.meshing.shading import shade_chunks
from blocky_planet.meshing.vertices import Vertices
from blocky_planet.util.arrays import Blocks, Floats, Floats32, Ints, Keys
from blocky_planet.world import World

BATCH_CHUNKS = 96
_BUFFER_QUADS = 3 * faces.MOST_QUADS_PER_CHUNK
_QUAD_TRIANGLES = np.array([0, 1, 2, 0, 2, 3])
_LOOKS = tuple(Look)


class MeshSurface(NamedTuple):
    """The quads of one look: (vertices, 3) positions, and the attribute words that `vertices` describes."""

    look: Look
    positions: Floats32
    attributes: Ints


class ChunkMesh(NamedTuple):
    """Positions, and the box round them, are relative to `origin`. A chunk with no faces has no surfaces."""

    key: int
    origin: Triple
    box_corner: Triple
    box_size: Triple
    surfaces: list[MeshSurface]
    light_digest: int = 0


class MeshBatch(NamedTuple):
    """Many chunks in a few arrays, so that a worker runs no Python for each chunk.

    Two meshes of the same blocks have the same light if their `light_digests` are equal.
    """

    keys: Keys
    frames: Floats
    first_quads: Ints
    quad_counts: Ints
    light_digests: Ints
    positions: Floats32
    attributes: Ints

    def mesh(self, chunk: int) -> ChunkMesh:
        surfaces = []
        start = 4 * int(self.first_quads[chunk])
        for look, quads in zip(_LOOKS, self.quad_counts[chunk].tolist(), strict=True):
            if quads:
                stop = start + 4 * quads
                surfaces.append(MeshSurface(look, self.positions[start:stop], self.attributes[start:stop]))
                start = stop
        frame = self.frames[chunk].tolist()
        key, digest = int(self.keys[chunk]), int(self.light_digests[chunk])
        return ChunkMesh(key, tuple(frame[:3]), tuple(frame[3:6]), tuple(frame[6:]), surfaces, digest)


def quad_indices(quads: int) -> NDArray[np.uint16] | NDArray[np.uint32]:
    """The triangles of any surface of so many quads, in the width that Godot expects for it."""
    indices: Ints = (4 * np.arange(quads)[:, None] + _QUAD_TRIANGLES).ravel()
    return indices.astype(np.uint16) if 4 * quads <= 1 << 16 else indices.astype(np.uint32)


class Mesher:
    """Holds working buffers, so each thread needs its own. `patient` is as in `ChunkStore.run`."""

    def __init__(self, planet: World, *, patient: bool = False) -> None:
        self._store, self._layout = planet.store, planet.grid.layout
        self._planet, self._patient = planet, patient
        library = planet.library
        first_ids = (*library.first_ids, library.first_ids[Look.CUTOUT] + int(library.plant.sum()))
        self._library = first_ids, library.tables.texture_layers, library.water_level.astype(np.int64)
        self._boxes = np.zeros((BATCH_CHUNKS, GATHERED_LENGTH), np.uint16)
        self._glow, self._light_box = library.light.astype(np.int64), np.zeros(GATHERED_LENGTH, np.uint16)
        self._scratch = faces.new_scratch()
        self._out = Vertices(
            np.empty(12 * _BUFFER_QUADS, np.float32),
            np.empty(4 * _BUFFER_QUADS, np.int64),
            np.empty(_BUFFER_QUADS, np.int64),
        )

    @cached_property
    def light(self) -> LightSolver:
        return LightSolver(self._planet, patient=self._patient)

    @property
    def quad_faces(self) -> Ints:
        """The face of each quad of the last batch, as `vertices` describes it."""
        return self._out.faces

    def meshes(self, keys: Keys) -> list[ChunkMesh]:
        return [batch.mesh(chunk) for batch in self.batches(keys) for chunk in range(len(batch.keys))]

    def batches(self, keys: Keys, *, lit: bool = True) -> Iterator[MeshBatch]:
        for start in range(0, len(keys), BATCH_CHUNKS):
            some = keys[start : start + BATCH_CHUNKS]
            if lit:
                self.light.fetch_around(some)
            yield from self.mesh_boxes(some, self.gather(some), lit=lit)

    def gather(self, keys: Keys) -> Blocks:
        """Up to a batch of chunks with their neighbours, in a buffer that the next call reuses."""
        boxes = self._boxes[: len(keys)]
        keys = keys[: len(boxes)]
        self._store.run(lambda table: gather_chunks(self._layout, table, keys, boxes), patient=self._patient)
        return boxes

    def mesh_boxes(self, keys: Keys, boxes: Blocks, *, lit: bool = False) -> Iterator[MeshBatch]:
        """Yields one batch, or more if the chunks have too many faces for the working buffer."""
        while len(keys):
            counts = np.empty((len(keys), len(_LOOKS)), np.int64)
            done = faces.mesh_chunks(
                self._layout, self._library, keys, boxes, self._scratch, self._out, counts
            )
            frames = np.empty((done, 9))
            find_frames(self._layout, keys[:done], frames)
            totals = counts[:done].sum(axis=1)
            ends = totals.cumsum()
            digests = np.zeros(done, np.int64)
            if lit and ends[-1]:
                field, chunks = self.light.solve(keys[:done][totals > 0]), (keys[:done], boxes, totals)
                shade_chunks(self._layout, field, self._glow, chunks, self._light_box, self._out, digests)
            vertices = self._copy_out(int(ends[-1]))
            yield MeshBatch(keys[:done], frames, ends - totals, counts[:done], digests, *vertices)
            keys, boxes = keys[done:], boxes[done:]

    def _copy_out(self, quads: int) -> tuple[Floats32, Ints]:
        """Copies both buffers in one allocation. With two, malloc keeps freeing and refaulting pages."""
        words = np.concatenate(
            [self._out.positions[: 12 * quads].view(np.int64), self._out.attributes[: 4 * quads]]
        )
        return words[: 6 * quads].view(np.float32).reshape(-1, 3), words[6 * quads :]
