"""Keeps a CoverMap's points in step with its level, hints, settings and bake."""

import math
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from addons.blocky_planet.resources import baked_cover
from addons.blocky_planet.runtime.common.conversion import triple
from addons.blocky_planet.runtime.common.warnings import IN_EDITOR
from addons.blocky_planet.runtime.cover.bake_plan import EVERYWHERE, BakePlan, in_metres, spheres_on
from addons.blocky_planet.runtime.cover.collider_watcher import Layers
from addons.blocky_planet.runtime.cover.frame_claims import FrameClaims
from addons.blocky_planet.runtime.cover.hints import MapHints
from addons.blocky_planet.runtime.cover.request_queue import RequestQueue
from addons.blocky_planet.runtime.cover.source import CoverSource, can_be_source, is_planet
from blocky_planet import BlockyPlanetError
from blocky_planet.checks import Triple
from blocky_planet.tactics.generation import CoverField, CoverSettings, Hint
from blocky_planet.tactics.generation.space import REGION_DIAGONAL, Sphere
from godot import Node3D, Vector3, instance_from_id, push_warning

if TYPE_CHECKING:
    from addons.blocky_planet.nodes.cover_map import CoverMap

# A reserved place that is this far from every region has lost its own, whether it is stored or not.
_OFF_THE_LEVEL = 2.5


class CoverMapRuntime:
    """Owns a map's source and its cover field. In the editor, it makes each only when it is asked for."""

    def __init__(self, cover_map: "CoverMap") -> None:
        self._map, self._store = cover_map, cover_map.store
        self.source: CoverSource | None = None
        self.field: CoverField | None = None
        self.hints, self.claims = MapHints(cover_map, self.warn), FrameClaims(self._store.claims)
        self.requests = RequestQueue()
        self.failure = ""
        """Why there is no source."""
        self.level_version = 0
        """Grows with each change to the ground."""
        self.level_listeners: list[Callable[[list[Sphere]], None]] = []
        """Each is told where the ground has changed."""
        self.crowd: Any = None
        self._hints_space: object = None
        self._hints_in_field: list[Hint] | None = None
        self._is_level_complete = self._started_bare = False
        self._checked_bake: tuple[object, bool] = None, False
        self._known_npcs: set[int] = set()
        self._logged: set[str] = set()
        self._announced_version = 0

    def source_node(self) -> Node3D:
        """The map's `source`, or its parent if that can be one, or else the map, for its world's regions."""
        return self._map.source or (parent if can_be_source(parent := self._map.get_parent()) else self._map)

    def distance_to(self, position: Vector3) -> float:
        """How far a global point is from the map's level."""
        if not (source := self.ensure_source()):
            return math.inf
        place = triple(source.space.transform.affine_inverse() * position)
        return float(source.distances_to(np.array([place]))[0])

    def update(self) -> None:
        """Polls the level and the workers. The map calls it in every frame."""
        if IN_EDITOR and self.source and not self.source.is_current():
            self.reset()
        if self.field or not IN_EDITOR:
            self.ensure_field()
        elif self.source:
            self.ensure_source()
        if self.source:
            self._poll_level(self.source)
        if self.field:
            self._expect_npcs(self.field)
            self.field.poll()
            if self._started_bare and not self.field.is_busy:
                self._check_shelter()
        self.emit_changes()
        self.requests.poll()

    def want(self, position: Triple, radius: float) -> None:
        """Has the cover round a position in the source's space made in the background."""
        if self.field:
            self.field.want(position, radius)

    def drop_field(self) -> None:
        if self.field:
            self.field.close()
            self._store.remove(self._store.all()["id"])
        self.field, self._hints_in_field, self._is_level_complete = None, None, False
        self._known_npcs = set()

    def reset(self) -> None:
        """Drops the cover and the source, so that the level is read anew."""
        self.drop_field()
        if self.source:
            self.source.close()
        self._store.claims.lose(self._store.claims.rows["id"])
        self.source, self.failure = None, ""
        self.hints.invalidate()
        self.level_version += 1

    def ensure_source(self) -> CoverSource | None:
        """The source, with the latest block edits and regions. If it is None, `failure` says why."""
        if self.source and self.source.has_new_regions:
            self._poll_level(self.source, is_extra=True)
        if self.source and not self.source.is_current():
            self.reset()
        if not self.source and self._map.is_inside_tree():
            self._open_source()
        if self.source:
            self._invalidate(self.source.changed_blocks())
        return self.source

    def ensure_field(self, *, is_baking: bool = False) -> CoverField | None:
        """Every query goes through here, so that cover which an edit broke is gone in the same frame."""
        if not (source := self.ensure_source()):
            return None
        is_new = self.field is None
        field = self.field = self.field or CoverField(source.ground, self._store, self._settings())
        if (hints := self.hints.collect(source.space)) is not self._hints_in_field:
            self._hints_in_field = hints
            field.set_hints(hints)
        if is_new:
            self._is_level_complete = is_baking or self._adopt_bake(field) or source.is_planet
            if not (IN_EDITOR or source.is_planet):
                field.follow_level(is_known=self._is_level_complete)
        return field

    def complete_field(self, *, is_asked: bool = False) -> CoverField | None:
        """Waits for all of a flat level's cover. In the editor, that is made only if it `is_asked` for."""
        if not ((field := self.ensure_field()) and (source := self.source)) or source.is_planet:
            return field
        if not IN_EDITOR:
            self._poll_level(source, is_extra=True, checks_all=True)
            field.finish_level()
            self._check_shelter()
        elif is_asked and not self._is_level_complete:
            self._is_level_complete = True
            field.bake(*EVERYWHERE)
        return field

    def bake_plan(self) -> BakePlan | None:
        if not (source := self.ensure_source()):
            return None
        hints, spheres = self.hints.collect(source.space), [EVERYWHERE]
        if is_planet(planet := source.node):
            place = planet.to_core(self._map.global_position)
            spheres = spheres_on(planet, place, hints, self._map.bake_radius)
        return BakePlan(source, self._settings(), hints, spheres)

    def is_bake_stale(self) -> bool:
        """Whether the level, the hints or the settings differ from those that the bake was made from."""
        baked, radius = self._map.baked, self._map.bake_radius
        if not (baked and (source := self.ensure_source())):
            return False
        # While a hint is dragged, this spares reading the level.
        if baked.hints_fingerprint not in ("", self.hints.fingerprint(source.space)):
            return True
        made_from = self.level_version, self.hints.collect(source.space), self._settings(), radius
        state = *made_from, self._map.global_position, baked.get_instance_id()
        if state != self._checked_bake[0] and (plan := self.bake_plan()):
            spheres = plan.spheres or [(center, radius) for center, _ in baked_cover.spheres_of(baked)]
            self._checked_bake = state, plan._replace(spheres=spheres).fingerprint() != baked.fingerprint
        return self._checked_bake[1]

    def problem_with_bake(self) -> str:
        """Why the saved bake cannot be used, or "" if it can be or there is none."""
        if not (baked := self._map.baked):
            return ""
        try:
            baked_cover.check_format(baked)
        except BlockyPlanetError as error:
            return str(error)
        is_wrong_kind = math.isinf(baked.radius) == is_planet(self.source_node())
        return "it was made for another kind of source" if is_wrong_kind else ""

    def emit_changes(self) -> None:
        """Emits the evaluators' `cover_lost` and the map's `cover_changed`, and logs hints' problems."""
        for holder, point_id in self._store.claims.take_lost():
            if evaluator := instance_from_id(holder):
                evaluator.runtime.lose(point_id)
        if self.field and self._hints_in_field is self.hints.cached:
            for index, problem in self.field.problems:
                if hint := self.hints.nodes[index]:
                    self.warn(f"The CoverHint '{hint.name}' gives no cover. {problem}")
        if self._announced_version != self._store.version:
            self._announced_version = self._store.version
            self._map.cover_changed.emit()

    def warn(self, message: str) -> None:
        """Logs each message once, in the game. The editor shows configuration warnings instead."""
        if not IN_EDITOR and message not in self._logged:
            self._logged.add(message)
            push_warning(message)

    def _open_source(self) -> None:
        node = self._map
        layers = Layers(node.collision_mask, node.see_through_layers, node.shoot_through_layers)
        try:
            self.source = CoverSource(self.source_node(), layers)
        except BlockyPlanetError as error:
            self.failure = str(error)
            self.warn(f"The CoverMap '{self._map.name}' has no cover. {error}")
            return
        self.failure, self._started_bare = "", not (IN_EDITOR or self.source.has_shelter())
        self._hints_space = self.source.space.transform, self.source.space.of_node
        self.hints.invalidate()
        self.level_version += 1

    def _poll_level(self, source: CoverSource, *, is_extra: bool = False, checks_all: bool = False) -> None:
        navigation = source.navigation
        self._invalidate(source.changed_props(is_extra=is_extra, checks_all=checks_all))
        if source.navigation is not navigation:
            self.level_version += 1
            self._tell_listeners([EVERYWHERE])
            claims = self._store.claims.rows
            self._store.claims.lose(claims["id"][source.distances_to(claims["position"]) > _OFF_THE_LEVEL])
            # A source that moves leaves behind the hints that are not under it.
            if self._hints_space != (space := (source.space.transform, source.space.of_node)):
                self._hints_space = space
                self.hints.invalidate()
            if IN_EDITOR:
                self.drop_field()

    def _expect_npcs(self, field: CoverField) -> None:
        """Spares an NPC's first query the wait for a mesh that fits its body."""
        members = self.claims.members
        if IN_EDITOR or not self.source or self.source.is_planet or members.keys() == self._known_npcs:
            return
        newcomers, self._known_npcs = members.keys() - self._known_npcs, set(members)
        for holder in newcomers:
            field.expect(members[holder].runtime.body())

    def _check_shelter(self) -> None:
        """Warns of a level that starts with nothing to hide behind, once its cover has been looked for."""
        only_walks = self.crowd and not self.claims.members
        if not self._started_bare or not self.source or only_walks:
            return
        self._started_bare = False
        if not (len(self._store) or self.source.has_shelter()):
            self.warn(
                f"The CoverMap '{self._map.name}' found nothing to hide behind. Give the level's walls "
                "colliders on the layers of its collision_mask, or put their meshes under the "
                "NavigationRegion3D and bake that from mesh instances."
            )

    def _invalidate(self, changes: list[Sphere]) -> None:
        if not changes:
            return
        self.level_version += len(changes)
        if self.field:
            for sphere in changes:
                self.field.invalidate(*sphere)
        self.claims.drop_broken(changes)
        self._tell_listeners(changes)

    def _tell_listeners(self, changes: list[Sphere]) -> None:
        for listener in self.level_listeners:
            listener(changes)

    def _settings(self) -> CoverSettings:
        node, method = self._map, self._map.method.name.lower()
        return CoverSettings(
            node.spacing, node.min_edge_length, node.min_protection, method, node.grid_spacing
        )

    def _adopt_bake(self, field: CoverField) -> bool:
        if not (baked := self._map.baked):
            return False
        try:
            if problem := self.problem_with_bake():
                raise BlockyPlanetError(problem)
            points, spheres = baked_cover.unpack(baked), baked_cover.spheres_of(baked)
            if self.source and not baked.in_metres:
                in_metres(points, self.source.space)
            for index, sphere in enumerate(spheres):
                field.adopt(points[:0] if index else points, list(baked.materials), list(baked.tags), *sphere)
        except BlockyPlanetError as error:
            self.warn(f"The CoverMap '{self._map.name}' cannot use its saved bake: {error}. Bake it again.")
            return False
        # The level may have changed since the bake. Broken points go now, and the rest are checked later.
        if not IN_EDITOR or self.is_bake_stale():
            for center, radius in spheres:
                field.invalidate(center, radius + REGION_DIAGONAL)
        return True
