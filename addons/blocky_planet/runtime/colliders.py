"""The chunk colliders that exist: one StaticBody3D each, so that changing one rebuilds no other."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from blocky_planet import Planet
from blocky_planet.arrays import Floats32
from blocky_planet.meshing import Mesher
from godot import ConcavePolygonShape3D, Node3D, StaticBody3D, Vector3


class _Collider(NamedTuple):
    """A chunk without faces is remembered too, with no body."""

    faces: Floats32
    body: StaticBody3D | None


class ChunkColliders:
    def __init__(self, planet: Planet, parent: Node3D) -> None:
        self._parent = parent
        self._mesher = Mesher(planet)
        self._stale = planet.changes.watch()
        self._built: dict[int, _Collider] = {}

    def __contains__(self, key: int) -> bool:
        return key in self._built

    def ensure(self, keys: Iterable[int]) -> None:
        for key in keys:
            if key not in self._built:
                self._build(key)

    def any_ground(self, keys: Iterable[int]) -> bool:
        return any(self._built[key].body is not None for key in keys)

    def apply_edits(self) -> set[int]:
        """Rebuilds the colliders that edits have touched, and returns the keys of those that changed."""
        if not self._stale:
            return set()
        return {key for key in self._stale.take().tolist() if key in self._built and self._build(key)}

    def keep_only(self, keys: set[int]) -> None:
        for key in self._built.keys() - keys:
            self._remove(key)

    def _remove(self, key: int) -> None:
        if (body := self._built.pop(key).body) is not None:
            # A script may be holding it, from a ray or a contact, so it lives to the end of the frame.
            self._parent.remove_child(body)
            body.queue_free()

    def _build(self, key: int) -> bool:
        """Returns whether anything changed. Finding the faces is quick; it is Jolt's part that costs."""
        origin, faces = self._mesher.collider(key)
        if key in self._built:
            if np.array_equal(faces, self._built[key].faces):
                return False
            self._remove(key)
        body = None
        if len(faces):
            shape = ConcavePolygonShape3D()
            shape.set_faces(faces)
            body = StaticBody3D()
            body.position = Vector3(*origin)
            body.shape_owner_add_shape(body.create_shape_owner(body), shape)
            self._parent.add_child(body)
        self._built[key] = _Collider(faces, body)
        return True
