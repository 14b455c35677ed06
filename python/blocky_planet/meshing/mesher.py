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
from blocky_planet.meshing import extras, faces
from blocky_planet.meshing.extras import Words
from blocky_planet.meshing.gather import GATHERED_LENGTH, gather_chunks
from blocky_planet.meshing.models import Models, models_of, no_models
from blocky_planet.meshing.shading import shade_chunks
from blocky_planet.meshing.shapes import CELL, CHUNK_NUMBER, INDEX, ShapeFinder, shaped_ids
from blocky_planet.meshing.vertices import Vertices, face_words_of
from blocky_planet.util.arrays import Blocks, Flags, Floats, Floats32, Ints, Keys
from blocky_planet.world import World
from blocky_planet.world.soaking import water_levels
from blocky_planet.world.water_rules import rules_of

BATCH_CHUNKS = 96
_BUFFER_QUADS = 3 * faces.MOST_QUADS_PER_CHUNK
_QUAD_TRIANGLES = np.array([0, 1, 2, 0, 2, 3])
_LOOKS = tuple(Look)
# A model may reach half a block out of its cell, which is up to two metres wide and skewed.
_OVERHANG = np.array([0, 0, 0, -1.5, -1.5, -1.5, 3, 3, 3])


class MeshSurface(NamedTuple):
    """The quads of one look: (vertices, 3) positions, and the words that `vertices` describes."""

    look: Look
    positions: Floats32
    attributes: Ints
    extras: Words | None = None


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
    extras: tuple[Flags, Words] | None = None
    """Which looks of each chunk have them, and the words of all vertices."""

    def mesh(self, chunk: int) -> ChunkMesh:
        surfaces = []
        start = 4 * int(self.first_quads[chunk])
        for look, quads in zip(_LOOKS, self.quad_counts[chunk].tolist(), strict=True):
            if quads:
                stop = start + 4 * quads
                more = self.extras[1][start:stop] if self.extras and self.extras[0][chunk, look] else None
                surfaces.append(
                    MeshSurface(look, self.positions[start:stop], self.attributes[start:stop], more)
                )
                start = stop
        frame = self.frames[chunk].tolist()
        key, digest = int(self.keys[chunk]), int(self.light_digests[chunk])
        return ChunkMesh(key, tuple(frame[:3]), tuple(frame[3:6]), tuple(frame[6:]), surfaces, digest)


def quad_indices(quads: int) -> NDArray[np.uint16] | NDArray[np.uint32]:
    """The triangles of any surface of so many quads, in the width that Godot expects for it."""
    indices: Ints = (4 * np.arange(quads)[:, None] + _QUAD_TRIANGLES).ravel()
    return indices.astype(np.uint16) if 4 * quads <= 1 << 16 else indices.astype(np.uint32)


def _new_vertices(quads: int) -> Vertices:
    return Vertices(
        np.empty(12 * quads, np.float32), np.empty(4 * quads, np.int64), np.empty(quads, np.int64)
    )


class Mesher:
    """Holds working buffers, so each thread needs its own. `patient` is as in `ChunkStore.run`."""

    def __init__(self, planet: World, *, patient: bool = False) -> None:
        self._store, self._layout = planet.store, planet.grid.layout
        self._planet, self._patient = planet, patient
        library = planet.library
        first_ids = (*library.first_ids, *library.derived(shaped_ids))
        self._library = first_ids, library.derived(face_words_of), library.water_level.astype(np.int64)
        self._shapes = ShapeFinder(library, self._layout)
        self._boxes = np.zeros((BATCH_CHUNKS, GATHERED_LENGTH), np.uint16)
        self._glow, self._room = library.light.astype(np.int64), extras.new_room(GATHERED_LENGTH)
        self._scratch = faces.new_scratch()
        self._out = _new_vertices(_BUFFER_QUADS)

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
            yield from self.mesh_boxes(some, self.gather(some), lit=lit, wet=True)

    def gather(self, keys: Keys) -> Blocks:
        """Up to a batch of chunks with their neighbours, in a buffer that the next call reuses."""
        boxes = self._boxes[: len(keys)]
        keys = keys[: len(boxes)]
        self._store.run(lambda table: gather_chunks(self._layout, table, keys, boxes), patient=self._patient)
        return boxes

    def mesh_boxes(
        self, keys: Keys, boxes: Blocks, *, lit: bool = False, wet: bool = False
    ) -> Iterator[MeshBatch]:
        """Yields one batch, or more if the chunks have too many faces for the working buffer.

        Only `lit` meshes have extras. With `wet`, shapes have the water that the planet has round them.
        """
        shapes, boxes = self._shapes.find(keys, boxes)
        models = self._planet.library.derived(models_of if len(shapes) else no_models)
        soaked = self._with_water(boxes, shapes) if wet and len(shapes) else boxes
        while len(keys):
            counts, shaped = np.empty((len(keys), len(_LOOKS)), np.int64), (models, shapes, soaked)
            done = faces.mesh_chunks(
                self._layout, self._library, keys, boxes, shaped, self._scratch, self._out, counts
            )
            if not done:
                self._out = _new_vertices(2 * len(self._out.faces))
                continue
            frames, has_shapes = np.empty((done, 9)), np.zeros(done, np.bool_)
            find_frames(self._layout, keys[:done], frames)
            if len(shapes):
                own, shapes = np.split(shapes, [shapes[:, CHUNK_NUMBER].searchsorted(done)])
                has_shapes[own[:, CHUNK_NUMBER]] = True
                frames[has_shapes] += _OVERHANG
                shapes[:, CHUNK_NUMBER] -= done
            totals = counts[:done].sum(axis=1)
            ends = totals.cumsum()
            digests, more = np.zeros(done, np.int64), None
            if lit and ends[-1]:
                more = self._shade(models, (keys[:done], boxes, counts[:done]), has_shapes, digests)
            positions, attributes = self._copy_out(int(ends[-1]))
            yield MeshBatch(
                keys[:done], frames, ends - totals, counts[:done], digests, positions, attributes, more
            )
            keys, boxes, soaked = keys[done:], boxes[done:], soaked[done:]

    def _with_water(self, boxes: Blocks, shapes: Ints) -> Blocks:
        levels = water_levels(self._planet, shapes[:, CELL:].copy(), patient=self._patient)
        if len(wet := shapes[levels > 0]):
            boxes, ids = boxes.copy(), self._planet.library.derived(rules_of).ids
            boxes[wet[:, CHUNK_NUMBER], wet[:, INDEX]] = ids[levels[levels > 0]]
        return boxes

    def _shade(
        self, models: Models, chunks: tuple[Keys, Blocks, Ints], is_special: Flags, digests: Ints
    ) -> tuple[Flags, Words] | None:
        (keys, boxes, counts), library, more = chunks, self._planet.library, None
        totals = counts.sum(axis=1)
        field = self.light.solve(keys[totals > 0])
        if library.color_count or len(self.light.colors[0]) or is_special.any():
            more = np.zeros(counts.shape, np.bool_), np.empty((4 * int(totals.sum()), 3), np.int32)
            palette = extras.Palette(models, self._glow, library.tints, library.first_ids[Look.OPAQUE])
            light, written, results = (
                (field, self.light.colors),
                (self._out, more[1]),
                (is_special, more[0], digests),
            )
            extras.shade_with_extras(self._layout, light, palette, chunks, self._room, written, results)
        plain = keys, boxes, totals, is_special
        shade_chunks(self._layout, field, self._glow, plain, self._room.light, self._out, digests)
        return more if more and more[0].any() else None

    def _copy_out(self, quads: int) -> tuple[Floats32, Ints]:
        """Copies both buffers in one allocation. With two, malloc keeps freeing and refaulting pages."""
        words = np.concatenate(
            [self._out.positions[: 12 * quads].view(np.int64), self._out.attributes[: 4 * quads]]
        )
        return words[: 6 * quads].view(np.float32).reshape(-1, 3), words[6 * quads :]
