"""The node that holds a level's cover."""

import math
from enum import IntEnum
from typing import Any

import numpy as np

from addons.blocky_planet.nodes.blocky_planet import BlockyPlanet
from addons.blocky_planet.nodes.cover_hint import HINT_GROUP, MAP_GROUP, CoverHint, for_the_core
from addons.blocky_planet.resources import baked_cover
from addons.blocky_planet.resources.baked_cover import BakedCover
from addons.blocky_planet.runtime.cover_points import describe
from addons.blocky_planet.runtime.cover_source import CoverSource, Sphere
from addons.blocky_planet.runtime.options import bounded
from addons.blocky_planet.runtime.surroundings import members_of, triple
from blocky_planet import BlockyPlanetError, checks
from blocky_planet.checks import Triple
from blocky_planet.tactics.generation import CoverField, CoverSettings
from blocky_planet.tactics.level import LevelGround
from blocky_planet.tactics.store import CoverStore
from blocky_planet.tactics.walking import PlanetGround
from godot import (
    PROPERTY_HINT_LAYERS_3D_PHYSICS,
    NavigationRegion3D,
    Node,
    Node3D,
    PackedVector3Array,
    Transform3D,
    Vector3,
    export,
    exposed,
    instance_from_id,
    push_warning,
    signal,
)

_EVERYWHERE: Sphere = (0.0, 0.0, 0.0), math.inf
_LARGEST_PLANET_BAKED_WHOLE = 96


def _setting(low: float, high: float, unit: str, doc: str) -> dict[str, Any]:
    return bounded("Generation", low, high, unit, doc, hard=True) | {"changed": "_disconnect"}


@exposed(global_name=True, icon="../icons/cover_map.svg")
class CoverMap(Node3D):
    """Finds the cover of a BlockyPlanet or a NavigationRegion3D, and keeps it up to date.

    A flat level is baked when the game starts. On a planet, cover is made round the NPCs that ask for it.
    """

    class Method(IntEnum):
        EDGES = 0
        GRID = 1

    source = export(
        Node3D, doc="A BlockyPlanet or a NavigationRegion3D. If empty, its parent.", changed="_disconnect"
    )
    collision_mask = export(
        int,
        1,
        hint=PROPERTY_HINT_LAYERS_3D_PHYSICS,
        doc="The layers whose colliders give cover.",
        changed="_disconnect",
    )
    baked = export(BakedCover, doc="The last bake. Saved with the scene, it is there from the first frame.")
    bake_radius = export(
        float, 48.0, **bounded("", 1, 256, "m", "On a planet, how far bake() reaches.", hard=True)
    )
    method = export(
        Method, group="Generation", doc="Grid is slower, and more thorough than Edges.", changed="_disconnect"
    )
    spacing = export(float, CoverSettings.spacing, **_setting(1, 16, "m", "Between points along a wall."))
    min_edge_length = export(
        float, CoverSettings.min_edge_length, **_setting(0, 16, "m", "Shorter edges are skipped.")
    )
    min_protection = export(
        float,
        CoverSettings.min_protection,
        **_setting(0, 0.99, "", "The share of a point's scan that must be blocked."),
    )
    grid_spacing = export(float, CoverSettings.grid_spacing, **_setting(0.25, 2, "m", "For the grid method."))
    cover_changed = signal(doc="Points were added, changed or removed.")

    def __init__(self) -> None:
        self.store = CoverStore()
        self._source: CoverSource | None = None
        self._field: CoverField | None = None
        self._hints: list[CoverHint] = []
        self._are_hints_stale = True
        self._warnings: set[str] = set()
        self._announced_version = 0

    @property
    def ground(self) -> PlanetGround | LevelGround | None:
        """For batches of rays and for paths, in the source's space. None if the source is unusable."""
        return self._source.ground if self._ready_field() and self._source else None

    @property
    def global_from_source(self) -> Transform3D:
        node = self._source_node()
        return node.global_transform if node and node.is_inside_tree() else Transform3D()

    def bake(self) -> int:
        """Finds the cover now, puts it in `baked`, and returns how many points there are.

        On a planet it bakes round this node's place on the ground, or all of a small planet from its centre.
        """
        self._disconnect()
        field = self._ready_field(is_baking=True)
        if not (field and (area := self._area_to_bake())):
            return 0
        field.bake(*area)
        self.baked = baked_cover.pack(self.store, *area)
        self._tell_of_changes()
        return len(self.store)

    def get_points(self) -> list[dict[str, Any]]:
        """Every point that exists now."""
        self._ready_field()
        global_from_source = self.global_from_source
        return [describe(point, self.store, global_from_source) for point in self.store.all()]

    def get_stage_counts(self) -> dict[str, int]:
        """How many candidates each stage of generation has dropped."""
        field = self._ready_field()
        return field.dropped if field else {}

    def is_busy(self) -> bool:
        """Whether cover is being made or redone in the background."""
        field = self._ready_field()
        return bool(field and field.is_busy)

    def ensure(self, position: Vector3, radius: float) -> None:
        """Returns once the cover round a global point exists."""
        if field := self._ready_field():
            field.ensure(self._local("position", position), radius)

    def want(self, position: Vector3, radius: float) -> None:
        """Has the cover round a global point made in the background, and kept for half a minute."""
        if field := self._ready_field():
            field.want(self._local("position", position), radius)

    def find_path(self, start: Vector3, end: Vector3) -> PackedVector3Array:
        """Global feet positions to walk straight between. It is empty if there is no way."""
        ends, ground = (self._local("start", start), self._local("end", end)), self.ground
        path = ground.path(*ends) if ground else None
        return PackedVector3Array() if path is None else self.global_from_source * PackedVector3Array(path)

    def is_path_clear(self, path: PackedVector3Array) -> bool:
        """Whether a path from find_path, or the rest of one, can still be walked."""
        local, ground = self.global_from_source.affine_inverse() * PackedVector3Array(path), self.ground
        return bool(ground and len(local) and ground.is_clear(np.asarray(local, np.float64)))

    def up_at(self, position: Vector3) -> Vector3:
        """The up direction at a global point."""
        point, ground = np.array([self._local("position", position)]), self.ground
        return self.global_from_source.basis * (Vector3(ground.up_at(point)[0]) if ground else Vector3.UP)

    def _enter_tree(self) -> None:
        self.add_to_group(MAP_GROUP)

    def _exit_tree(self) -> None:
        self._disconnect()

    def _process(self, delta: float) -> None:
        if (field := self._ready_field()) and self._source:
            for sphere in self._source.changed_props():
                field.invalidate(*sphere)
            field.poll()
        self._tell_of_changes()

    def _on_hints_changed(self) -> None:
        self._are_hints_stale = True

    def _disconnect(self) -> None:
        if self._field:
            self._field.close()
            self.store.remove(self.store.all()["id"])
        if self._source and isinstance(region := self._source.node, NavigationRegion3D) and region:
            region.bake_finished.disconnect(self._disconnect)
        self._source = self._field = None

    def _source_node(self) -> Node3D | None:
        parent = self.get_parent()
        return self.source or (parent if isinstance(parent, BlockyPlanet | NavigationRegion3D) else None)

    def _ready_field(self, *, is_baking: bool = False) -> CoverField | None:
        """Everything asks through here, so that cover which an edit broke is gone within the same frame."""
        if self._source and not self._source.is_current():
            self._disconnect()
        if not self._source:
            self._connect(is_baking)
        if self._field and self._source:
            if self._are_hints_stale:
                self._read_hints(self._field)
            for sphere in self._source.changed_blocks():
                self._field.invalidate(*sphere)
        return self._field

    def _connect(self, is_baking: bool) -> None:
        if not self.is_inside_tree():
            return
        try:
            source = self._source = CoverSource(self._source_node(), self.collision_mask)
        except BlockyPlanetError as error:
            self._warn(f"The CoverMap '{self.name}' has no cover. {error}")
            return
        if isinstance(source.node, NavigationRegion3D):
            source.node.bake_finished.connect(self._disconnect)
        settings = CoverSettings(
            self.spacing,
            self.min_edge_length,
            self.min_protection,
            self.method.name.lower(),
            self.grid_spacing,
        )
        field = self._field = CoverField(source.ground, self.store, settings)
        self._read_hints(field)
        if not (is_baking or self._adopt_bake(field) or source.is_planet):
            field.bake(*_EVERYWHERE)

    def _adopt_bake(self, field: CoverField) -> bool:
        if not (baked := self.baked):
            return False
        try:
            points, center = baked_cover.unpack(baked), triple(baked.center)
            if math.isinf(baked.radius) == bool(self._source and self._source.is_planet):
                raise BlockyPlanetError("it was made for another kind of source")
            field.adopt(points, list(baked.materials), list(baked.tags), center, baked.radius)
        except BlockyPlanetError as error:
            self._warn(f"The CoverMap '{self.name}' cannot use its saved bake: {error}. Bake it again.")
            return False
        # The level may have changed since. What is broken goes now, and the rest is checked later.
        field.invalidate(center, baked.radius)
        return True

    def _area_to_bake(self) -> Sphere | None:
        planet = self._source_node()
        if not isinstance(planet, BlockyPlanet):
            return _EVERYWHERE
        here = planet.to_core(self.global_position)
        if math.hypot(*here) >= 1:
            if math.hypot(*here) > planet.get_terrain_top() + self.bake_radius / 2:
                here = triple(Vector3(planet.core.surface_point(here)))
            return here, self.bake_radius
        if planet.radius <= _LARGEST_PLANET_BAKED_WHOLE:
            return (0.0, 0.0, 0.0), planet.get_terrain_top()
        self._warn(
            f"The CoverMap '{self.name}' cannot bake so large a planet whole: move it to the spot to bake."
        )
        return None

    def _read_hints(self, field: CoverField) -> None:
        self._are_hints_stale, self._hints, described = False, [], []
        source_from_global = self.global_from_source.affine_inverse()
        for hint in members_of(HINT_GROUP, self):
            if _map_above(hint) in (None, self):
                try:
                    described.append(for_the_core(hint, source_from_global))
                    self._hints.append(hint)
                except BlockyPlanetError as error:
                    self._warn(f"The CoverHint '{hint.name}' is ignored: {error}.")
        field.set_hints(described)

    def _tell_of_changes(self) -> None:
        for holder, point_id in self.store.take_lost():
            if evaluator := instance_from_id(holder):
                evaluator._on_cover_lost(point_id)
        for index, problem in self._field.problems if self._field else ():
            if hint := self._hints[index]:
                self._warn(f"The CoverHint '{hint.name}' gives no cover. {problem}")
        if self._announced_version != self.store.version:
            self._announced_version = self.store.version
            self.cover_changed.emit()

    def _warn(self, message: str) -> None:
        if message not in self._warnings:
            self._warnings.add(message)
            push_warning(message)

    def _local(self, name: str, position: Vector3) -> Triple:
        return triple(self.global_from_source.affine_inverse() * Vector3(*checks.point(name, position)))


def _map_above(node: Node) -> Node | None:
    while node and not isinstance(node, CoverMap):
        node = node.get_parent()
    return node
