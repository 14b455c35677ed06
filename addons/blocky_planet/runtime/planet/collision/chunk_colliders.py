"""The chunk colliders that exist, and the building of them: at once, or a piece at a time."""

import time
from collections.abc import Container, Iterable
from dataclasses import dataclass, field
from itertools import islice
from typing import NamedTuple

from addons.blocky_planet.runtime.planet.collision.static_bodies import GroundBodies, Placed
from blocky_planet import Planet
from blocky_planet.meshing.collision_mesher import CollisionMesh, CollisionMesher
from godot import ConcavePolygonShape3D

# This is roughly the time that Jolt takes. A collider that can wait is built in pieces that fit the budget.
_SECONDS_PER_TRIANGLE, _LEAST_TRIANGLES = 1.5e-6, 192
# With this much time in hand there is no need to wait for the worker that finds faces.
_AMPLE_SECONDS = 0.004
_MOST_CHUNKS_OF_A_SMALL_EDIT = 18


class _Collider(NamedTuple):
    """A chunk's finished collider. For a chunk without faces, `placed` is None."""

    digest: int
    placed: Placed | None


@dataclass
class _Unfinished:
    """A collider that is being built. Its shapes collide with nothing until they have all of the faces."""

    key: int
    solid: CollisionMesh
    digest: int
    shapes: list[ConcavePolygonShape3D] = field(default_factory=list)
    done: int = 0


class ChunkColliders:
    """Builds, renews and drops the colliders of one planet's chunks."""

    def __init__(self, planet: Planet, bodies: GroundBodies, *, smooth: bool = False) -> None:
        self._bodies, self._grid, self._is_smooth = bodies, planet.grid, smooth
        self._solids = CollisionMesher(planet, smooth=smooth)
        self._stale = planet.changes.watch(solid_only=True)
        self._built: dict[int, _Collider] = {}
        self._outdated: set[int] = set()
        self._tolerated: set[int] = set()  # Outdated, but good enough for what no body touches.
        self._unwanted: set[int] = set()
        self._unfinished: _Unfinished | None = None

    def __contains__(self, key: int) -> bool:
        """Whether the chunk's collider is up to date, as of the last `note_edits`."""
        return key in self._built and key not in self._outdated

    def ensure(self, keys: list[int], touched: Container[int] = ()) -> set[int]:
        """Builds the colliders that are missing or outdated, and returns the keys of those that changed.

        It leaves those that `note_edits` has let wait, unless they are `touched`.
        """
        lacking = [key for key in self.lacking(keys) if key not in self._tolerated or key in touched]
        if lacking:
            self._solids.find_now(key for key in lacking if not self._is_under_way(key))
        return {key for key in lacking if self._build(key)}

    def lacking(self, keys: list[int]) -> list[int]:
        """Returns the keys whose colliders are missing or outdated, in order and once each.

        It also marks all the keys as wanted again.
        """
        if self._unwanted:
            self._unwanted.difference_update(keys)
        built, outdated = self._built, self._outdated
        return [key for key in dict.fromkeys(keys) if key not in built or key in outdated]

    def lets_any_wait(self) -> bool:
        return bool(self._tolerated)

    def lets_wait(self, keys: Iterable[int]) -> bool:
        return bool(self._tolerated) and not self._tolerated.isdisjoint(keys)

    def any_ground(self, keys: Iterable[int]) -> bool:
        return any(self._built[key].placed is not None for key in keys)

    def note_edits(self, *, in_background: bool) -> set[int]:
        """Marks the colliders that edits have touched as outdated, and returns all the touched chunks."""
        if not self._stale:
            return set()
        keys = self._stale.take()
        # A slope depends on blocks further away than a face does.
        stale = set((self._grid.chunks_around(keys) if self._is_smooth else keys).tolist())
        changed = self._built.keys() & stale
        if in_background and len(stale) > _MOST_CHUNKS_OF_A_SMALL_EDIT:
            self._tolerated |= changed - self._outdated
        else:
            self._tolerated -= changed
        self._outdated |= changed
        self._solids.forget(stale)
        if self._unfinished and self._unfinished.key in stale:
            self._unfinished = None
        return stale

    def is_up_to_date(self) -> bool:
        return not (self._stale or self._outdated)

    def has_any(self) -> bool:
        return bool(self._built or self._unfinished)

    def outdated(self, most: int) -> list[int]:
        return list(islice(self._outdated, most))

    def work_ahead(self, wanted: list[int], deadline: float) -> list[int]:
        """Builds these colliders in order, a piece at a time, and returns the keys that still lack one.

        It does one piece whatever the time, so that none is lacking for good.
        """
        lacking = self.lacking(wanted)
        has_ample_time = deadline - time.perf_counter() > _AMPLE_SECONDS
        if not has_ample_time:
            self._solids.find_soon(key for key in lacking if not self._is_under_way(key))
        for key in lacking:
            if has_ample_time and key not in self and not self._is_under_way(key):
                self._solids.find_now([key])
            while key not in self and (self._unfinished or key in self._solids):
                self._unfinished = work = self._unfinished or self._begin(key)[1]
                triangles = int((deadline - time.perf_counter()) / _SECONDS_PER_TRIANGLE)
                if work and self._add_faces(work, 3 * max(triangles, _LEAST_TRIANGLES)):
                    self._unfinished = None
                if time.perf_counter() >= deadline:
                    return lacking
        return [key for key in lacking if key not in self]

    def want_only(self, keys: set[int]) -> None:
        """Marks all other colliders for `drop_unwanted`. A collider that is asked for before then is kept."""
        self._unwanted = self._built.keys() - keys
        self._solids.keep_only(keys)
        if self._unfinished and self._unfinished.key not in keys:
            self._unfinished = None

    def drop_unwanted(self, steps_left: int) -> None:
        """Drops this step's share of the unwanted colliders."""
        for key in list(islice(self._unwanted, -(-len(self._unwanted) // steps_left))):
            self._unwanted.remove(key)
            self._replace(key, None)

    def close(self) -> None:
        self._solids.close()

    def _is_under_way(self, key: int) -> bool:
        return self._unfinished is not None and self._unfinished.key == key

    def _note_current(self, key: int) -> None:
        self._outdated.discard(key)
        self._tolerated.discard(key)

    def _replace(self, key: int, new: _Collider | None) -> None:
        self._note_current(key)
        if (old := self._built.pop(key, None)) and old.placed:
            self._bodies.remove(old.placed)
        if new:
            self._built[key] = new

    def _build(self, key: int) -> bool:
        """Returns whether anything changed."""
        if self._is_under_way(key):
            has_changed, work, self._unfinished = True, self._unfinished, None
        else:
            has_changed, work = self._begin(key)
        if work:
            self._add_faces(work, len(work.solid.faces))
        return has_changed

    def _begin(self, key: int) -> tuple[bool, _Unfinished | None]:
        """Returns whether the faces have changed, and the work that is left. Jolt's part is the slow one."""
        solid = self._solids.take(key)
        digest = hash(solid.faces.tobytes())
        if key in self._built and self._built[key].digest == digest:
            self._note_current(key)
            return False, None
        if not len(solid.faces):
            self._replace(key, _Collider(digest, None))
            return True, None
        return True, _Unfinished(key, solid, digest)

    def _add_faces(self, work: _Unfinished, vertices: int) -> bool:
        """Returns whether the collider is now finished, in which case it has replaced the old one."""
        shape, (origin, faces) = ConcavePolygonShape3D(), work.solid
        shape.set_faces(faces[work.done : work.done + vertices])
        work.shapes.append(shape)
        work.done += vertices
        if work.done < len(faces):
            self._bodies.cook(shape)
            return False
        self._replace(work.key, _Collider(work.digest, self._bodies.add(work.key, origin, work.shapes)))
        return True
