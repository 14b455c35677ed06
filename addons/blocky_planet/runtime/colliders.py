"""The chunk colliders that exist: one StaticBody3D each, so that changing one rebuilds no other."""

import time
from collections.abc import Container, Iterable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from blocky_planet import Planet
from blocky_planet.arrays import Floats32
from blocky_planet.meshing.solids import Solids
from godot import ConcavePolygonShape3D, Node3D, StaticBody3D, Vector3

# Jolt takes about a microsecond for each triangle, so what can wait is given to it in pieces.
_PIECE_VERTICES = 3 * 192
# With this much time in hand there is no need to wait for the worker that finds faces.
_AMPLE_SECONDS = 0.004
_MOST_CHUNKS_OF_A_SMALL_EDIT = 18


class _Collider(NamedTuple):
    """A chunk without faces is remembered too, with no body."""

    faces: Floats32
    body: StaticBody3D | None


@dataclass
class _Unfinished:
    """Its body collides with nothing until it has all of the faces."""

    key: int
    faces: Floats32
    body: StaticBody3D
    done: int = 0


class ChunkColliders:
    def __init__(self, planet: Planet, parent: Node3D) -> None:
        self._parent = parent
        self._solids = Solids(planet)
        self._stale = planet.changes.watch(solid_only=True)
        self._built: dict[int, _Collider] = {}
        self._outdated: set[int] = set()
        self._tolerated: set[int] = set()  # Outdated, but good enough for what no body touches.
        self._unfinished: _Unfinished | None = None

    def __contains__(self, key: int) -> bool:
        """Whether the chunk's collider is up to date, as of the last `note_edits`."""
        return key in self._built and key not in self._outdated

    def ensure(self, keys: Iterable[int], touched: Container[int] = ()) -> set[int]:
        """Builds those that are missing or outdated, and returns the keys of those that changed.

        It leaves those that `note_edits` has let wait, unless they are `touched`.
        """
        keys = (key for key in keys if key not in self._tolerated or key in touched)
        lacking = [key for key in dict.fromkeys(keys) if key not in self]
        if lacking:
            self._solids.find_now(key for key in lacking if not self._is_under_way(key))
        return {key for key in lacking if self._build(key)}

    def lets_any_wait(self, keys: Iterable[int]) -> bool:
        return bool(self._tolerated) and not self._tolerated.isdisjoint(keys)

    def any_ground(self, keys: Iterable[int]) -> bool:
        return any(self._built[key].body is not None for key in keys)

    def note_edits(self, *, in_background: bool) -> bool:
        """Marks the colliders that edits have touched as outdated, and returns whether there were edits."""
        if not self._stale:
            return False
        stale = self._stale.take().tolist()
        changed = self._built.keys() & stale
        if in_background and len(stale) > _MOST_CHUNKS_OF_A_SMALL_EDIT:
            self._tolerated |= changed - self._outdated
        else:
            self._tolerated -= changed
        self._outdated |= changed
        self._solids.forget(stale)
        if self._unfinished and self._unfinished.key in stale:
            self._discard(self._unfinished.body)
            self._unfinished = None
        return True

    def is_up_to_date(self) -> bool:
        return not (self._stale or self._outdated)

    def has_any(self) -> bool:
        return bool(self._built or self._unfinished)

    def has_outdated(self) -> bool:
        return bool(self._outdated)

    def work_ahead(self, wanted: list[int], deadline: float) -> list[int]:
        """Builds these in order, and then the outdated ones, a piece at a time. Returns those still lacking.

        It does one piece whatever the time, so that none is lacking for good.
        """
        lacking = [key for key in dict.fromkeys((*wanted, *self._outdated)) if key not in self]
        unbegun = [key for key in lacking if not self._is_under_way(key)]
        has_ample_time = deadline - time.perf_counter() > _AMPLE_SECONDS
        if not has_ample_time:
            self._solids.find_soon(unbegun)
        for key in lacking:
            if has_ample_time and key not in self and not self._is_under_way(key):
                self._solids.find_now([key])
            while key not in self and (self._unfinished or key in self._solids):
                if self._unfinished is None:
                    self._unfinished = self._begin(key)[1]
                elif self._add_faces(self._unfinished, _PIECE_VERTICES):
                    self._unfinished = None
                if time.perf_counter() >= deadline:
                    return lacking
        return [key for key in lacking if key not in self]

    def close(self) -> None:
        self._solids.close()

    def _is_under_way(self, key: int) -> bool:
        return self._unfinished is not None and self._unfinished.key == key

    def keep_only(self, keys: set[int]) -> None:
        for key in self._built.keys() - keys:
            self._remove(key)
        self._solids.keep_only(keys)
        if self._unfinished and self._unfinished.key not in keys:
            self._discard(self._unfinished.body)
            self._unfinished = None

    def _note_current(self, key: int) -> None:
        self._outdated.discard(key)
        self._tolerated.discard(key)

    def _remove(self, key: int) -> None:
        self._note_current(key)
        if key in self._built and (body := self._built.pop(key).body) is not None:
            self._discard(body)

    def _discard(self, body: StaticBody3D) -> None:
        # A script may be holding it, from a ray or a contact, so it lives to the end of the frame.
        self._parent.remove_child(body)
        body.queue_free()

    def _build(self, key: int) -> bool:
        """Returns whether anything changed."""
        if self._unfinished and self._unfinished.key == key:
            self._add_faces(self._unfinished, len(self._unfinished.faces))
            self._unfinished = None
            return True
        has_changed, work = self._begin(key)
        if work:
            self._add_faces(work, len(work.faces))
        return has_changed

    def _begin(self, key: int) -> tuple[bool, _Unfinished | None]:
        """Whether the faces have changed, and what is left to do. It is Jolt's part that costs."""
        origin, faces = self._solids.take(key)
        if key in self._built and np.array_equal(faces, self._built[key].faces):
            self._note_current(key)
            return False, None
        if not len(faces):
            self._remove(key)
            self._built[key] = _Collider(faces, None)
            return True, None
        body = StaticBody3D()
        body.position, body.collision_layer, body.collision_mask = Vector3(*origin), 0, 0
        self._parent.add_child(body)
        return True, _Unfinished(key, faces, body)

    def _add_faces(self, work: _Unfinished, vertices: int) -> bool:
        """Returns whether that finished it, in which case it has taken the old one's place."""
        shape, body = ConcavePolygonShape3D(), work.body
        shape.set_faces(work.faces[work.done : work.done + vertices])
        body.shape_owner_add_shape(body.create_shape_owner(body), shape)
        work.done += vertices
        if work.done < len(work.faces):
            return False
        self._remove(work.key)
        body.collision_layer = body.collision_mask = 1
        self._built[work.key] = _Collider(work.faces, body)
        return True
