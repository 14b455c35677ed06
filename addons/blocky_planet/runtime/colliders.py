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
        self._stale = planet.changes.watch(solid_only=True)
        self._built: dict[int, _Collider] = {}
        self._outdated: set[int] = set()

    def __contains__(self, key: int) -> bool:
        """Whether the chunk's collider is up to date, as of the last `note_edits`."""
        return key in self._built and key not in self._outdated

    def ensure(self, keys: Iterable[int]) -> set[int]:
        """Builds those that are missing or outdated, and returns the keys of those that changed."""
        return {key for key in keys if key not in self and self._build(key)}

    def any_ground(self, keys: Iterable[int]) -> bool:
        return any(self._built[key].body is not None for key in keys)

    def note_edits(self) -> bool:
        """Marks the colliders that edits have touched as outdated, and returns whether there were any."""
        if not self._stale:
            return False
        touched = self._built.keys() & self._stale.take().tolist()
        self._outdated |= touched
        return bool(touched)

    def rebuild_one(self) -> bool:
        """Returns whether there was an outdated collider."""
        if not self._outdated:
            return False
        self._build(next(iter(self._outdated)))
        return True

    def keep_only(self, keys: set[int]) -> None:
        for key in self._built.keys() - keys:
            self._remove(key)

    def _remove(self, key: int) -> None:
        self._outdated.discard(key)
        if (body := self._built.pop(key).body) is not None:
            # A script may be holding it, from a ray or a contact, so it lives to the end of the frame.
            self._parent.remove_child(body)
            body.queue_free()

    def _build(self, key: int) -> bool:
        """Returns whether anything changed. Finding the faces is quick; it is Jolt's part that costs."""
        origin, faces = self._mesher.collider(key)
        self._outdated.discard(key)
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
