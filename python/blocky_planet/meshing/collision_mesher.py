"""The triangles of colliders, for many chunks at once, and ahead of time on a worker."""

from collections.abc import Iterable
from concurrent.futures import Future
from functools import cached_property
from typing import NamedTuple

import numpy as np

from blocky_planet.blocks import AIR, Look
from blocky_planet.checks import Triple
from blocky_planet.jit.decorators import inline, kernel
from blocky_planet.meshing import box_faces
from blocky_planet.meshing.mesher import BATCH_CHUNKS, MeshBatch, Mesher
from blocky_planet.meshing.shapes import CHUNK_NUMBER, ShapeFinder
from blocky_planet.meshing.smoothing import smooth_steps
from blocky_planet.meshing.vertices import block_of
from blocky_planet.util.arrays import Blocks, Floats32, Ints
from blocky_planet.util.scheduler import Priority, TaskQueue
from blocky_planet.world import World
from blocky_planet.world.storage.table import ChunkTable


class CollisionMesh(NamedTuple):
    """A chunk's origin, and from there the triangles between solid blocks and others, (vertices, 3)."""

    origin: Triple
    faces: Floats32


@inline
def _are_same(points: Floats32, one: int, other: int) -> bool:
    return bool(
        points[one, 0] == points[other, 0]
        and points[one, 1] == points[other, 1]
        and points[one, 2] == points[other, 2]
    )


@kernel
def _split_quads(corners: Floats32, quad_counts: Ints, triangles: Floats32, ends: Ints) -> None:
    """Splits quads into triangles, and leaves out those with no area, found at seams and the centre."""
    first = count = 0
    for chunk in range(len(quad_counts)):
        for _ in range(quad_counts[chunk]):
            for second in (first + 1, first + 2):
                third = second + 1
                if not (
                    _are_same(corners, first, second)
                    or _are_same(corners, second, third)
                    or _are_same(corners, third, first)
                ):
                    for corner in (first, second, third):
                        for axis in range(3):
                            triangles[count, axis] = corners[corner, axis]
                        count += 1
            first += 4
        ends[chunk] = count


class CollisionMesher:
    """Use it from one thread, and tell it of every edit with `forget`.

    With `smooth`, steps of one block become slopes. Those depend on blocks up to five layers from the chunk.
    """

    def __init__(self, planet: World, *, smooth: bool = False) -> None:
        library = planet.library
        self._is_smooth, self._shapes = smooth, ShapeFinder(library, planet.grid.layout)
        self._planet, self._mesher = planet, Mesher(planet)
        self._as_solid = np.where(library.solid, library.first_ids[Look.OPAQUE], AIR).astype(np.uint16)
        self._tasks = TaskQueue("colliders", Priority.FRAME)
        self._found: dict[int, CollisionMesh] = {}
        self._search: Future[dict[int, CollisionMesh]] | None = None
        self._sought: set[int] = set()

    def __contains__(self, key: int) -> bool:
        return key in self._found

    def take(self, key: int) -> CollisionMesh:
        """Removes and returns a mesh that has been found."""
        return self._found.pop(key)

    def find_now(self, keys: Iterable[int]) -> None:
        self._collect()
        self._found |= self._find(self._mesher, [key for key in keys if key not in self._found])

    def find_soon(self, keys: Iterable[int]) -> None:
        """Takes in what the worker has found, and if it is idle, gives it the first of these. Ask again."""
        self._collect()
        if self._search is None and (lacking := [key for key in keys if key not in self._found]):
            batch = lacking[:BATCH_CHUNKS]
            self._sought = set(batch)
            self._search = self._tasks.submit(lambda: self._find(self._workers_mesher, batch))

    def forget(self, keys: Iterable[int]) -> None:
        for key in keys:
            self._found.pop(key, None)
            self._sought.discard(key)

    def keep_only(self, keys: set[int]) -> None:
        self.forget(self._found.keys() - keys)

    def close(self) -> None:
        self._tasks.close(cancel=True)

    @cached_property
    def _workers_mesher(self) -> Mesher:
        return Mesher(self._planet, patient=True)

    def _collect(self) -> None:
        if self._search and self._search.done():
            ended, self._search = self._search, None
            self._found |= {key: solid for key, solid in ended.result().items() if key in self._sought}

    def _find(self, mesher: Mesher, keys: list[int]) -> dict[int, CollisionMesh]:
        found: dict[int, CollisionMesh] = {}
        for start in range(0, len(keys), BATCH_CHUNKS):
            some = np.array(keys[start : start + BATCH_CHUNKS], np.int64)
            shapes, boxes = self._shapes.find(some, mesher.gather(some))
            left = boxes
            for batch in mesher.mesh_boxes(some, self._as_solid.take(boxes)):
                corners = self._smoothed(batch, mesher) if self._is_smooth else batch.positions
                if len(shapes):
                    self._drop_shapes(corners, batch, mesher.quad_faces, left)
                found |= _meshes_of(batch, corners)
                left = left[len(batch.keys) :]
            for chunk in np.unique(shapes[:, CHUNK_NUMBER]).tolist() if len(shapes) else ():
                origin, faces = found[key := keys[start + chunk]]
                found[key] = CollisionMesh(
                    origin, np.concatenate([faces, self._box_faces(key, boxes[chunk])])
                )
        return found

    def _smoothed(self, batch: MeshBatch, mesher: Mesher) -> Floats32:
        planet, moved = self._planet, np.empty_like(batch.positions)
        kinds, chunks = (planet.library.solid, planet.library.shaped), (batch.keys, batch.quad_counts.sum(1))

        def smooth(table: ChunkTable) -> None:
            moved[:] = batch.positions
            smooth_steps(planet.grid.layout, table, kinds, chunks, batch.positions, moved)

        planet.store.run(smooth, patient=mesher is not self._mesher)
        return moved

    def _drop_shapes(self, corners: Floats32, batch: MeshBatch, faces: Ints, boxes: Blocks) -> None:
        """Shapes were meshed as cubes, to hide their neighbours' faces. Their own quads shrink to nothing."""
        chunks = np.repeat(np.arange(len(batch.keys)), batch.quad_counts.sum(axis=1))
        blocks = boxes[chunks, block_of.py_func(faces[: len(chunks)])]  # type: ignore[attr-defined]
        corners.reshape(-1, 12)[self._planet.library.shaped[blocks]] = 0

    def _box_faces(self, key: int, box: Blocks, room: int = 4096) -> Floats32:
        solids, triangles = self._planet.library.derived(box_faces.solids_of), np.empty((room, 3), np.float32)
        layout = self._planet.grid.layout
        count = box_faces.write_box_faces(layout, solids, key, box, box_faces.new_pieces(), triangles)
        return triangles[:count] if count <= room else self._box_faces(key, box, count)


def _meshes_of(batch: MeshBatch, corners: Floats32) -> dict[int, CollisionMesh]:
    triangles, ends = np.empty((len(corners) // 4 * 6, 3), np.float32), np.empty(len(batch.keys), np.int64)
    _split_quads(corners, batch.quad_counts.sum(axis=1), triangles, ends)
    found, first = {}, 0
    for key, frame, end in zip(batch.keys.tolist(), batch.frames.tolist(), ends.tolist(), strict=True):
        found[key], first = CollisionMesh(tuple(frame[:3]), triangles[first:end].copy()), end
    return found
